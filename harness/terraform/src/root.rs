//! What a root module is applied with.

use std::path::PathBuf;

/// One way to apply a directory of source.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub directory: PathBuf,
    /// The file, of those that only `-var-file` would load, that tells it from the directory's other roots.
    pub variable_file: Option<PathBuf>,
    /// Whether each variable that no option gives is unknown, whatever its default.
    pub open_inputs: bool,
    /// Whether it declares variables, and has no back end, `provider` block or variable file.
    pub is_reusable: bool,
    /// Its own directory, and that of every local module that it calls, directly or not.
    pub modules: Vec<PathBuf>,
    /// Whether one of those may call a module that is not among them, such as a registry's.
    pub calls_elsewhere: bool,
    /// Every variable file that bears on it.
    pub variables: VariableFiles,
}

/// The variable files of one root.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableFiles {
    /// In Terraform's order: the last one wins.
    pub(crate) loaded: Vec<PathBuf>,
    /// The options' files among them: each as it was named, and where it was found.
    pub(crate) chosen: Vec<(PathBuf, PathBuf)>,
    /// Files that may be applied with those, since they set only other variables.
    pub(crate) possible: Vec<PathBuf>,
    pub(crate) are_too_many: bool,
}

impl VariableFiles {
    /// Each file that may give a variable its value.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.loaded.iter().chain(&self.possible)
    }
}
