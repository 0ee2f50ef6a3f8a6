//! What an evaluation gives.

use std::path::PathBuf;

use seatrial_source::Span;

/// A root module, evaluated with every module that it calls.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Configuration {
    /// The root module's directory.
    pub directory: PathBuf,
    /// Every `module` block, those of called modules included.
    pub module_calls: Vec<ModuleCall>,
    /// Every file that was read: source, variables, and what `file` and `templatefile` name.
    pub files: Vec<PathBuf>,
}

/// A `module` block.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ModuleCall {
    /// As Terraform writes it, without instance keys: `module.eks.module.irsa`.
    pub address: String,
    /// The `source` argument.
    pub source: String,
    /// The `version` constraint.
    pub version: Option<String>,
    /// The version that `modules.json` records, if that copy was read.
    pub installed_version: Option<String>,
    /// Why this very source and version was not read, as a clause. `None` when it was.
    pub unread: Option<String>,
    /// The `version` argument, else the `source` argument.
    pub span: Span,
}
