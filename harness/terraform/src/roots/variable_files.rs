//! Which variable files a root module is applied with, and which of them together.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::calls::Calls;
use super::outline::Outline;
use crate::files::join;
use crate::limits::{self, Budget};
use crate::module::assignments;
use crate::{Files, Options, Root, VariableFiles};

/// Names of a file that holds what several environments or root modules have in common.
const COMMON: [&str; 6] = ["common", "shared", "global", "globals", "base", "defaults"];
/// Words in the name of a file that no environment is applied with.
const NEVER_APPLIED: [&str; 6] = ["example", "examples", "sample", "samples", "template", "backend"];

/// The root modules, and the variable files that lie among them.
pub(super) struct Neighbourhood<'a> {
    files: &'a dyn Files,
    options: &'a Options,
    /// Every directory that has a root module in or under it, with the names of those root modules.
    above: HashMap<&'a Path, HashSet<&'a OsStr>>,
    /// The standalone files, by the directory whose root modules they serve.
    standalone: HashMap<Option<&'a Path>, Vec<PathBuf>>,
    names: std::cell::RefCell<HashMap<PathBuf, Names>>,
}

/// The variables that a file sets. `None` if it cannot be read.
type Names = Option<Rc<BTreeSet<String>>>;

fn stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    name.strip_suffix(".json").unwrap_or(name).strip_suffix(".tfvars")
}

fn is_common(path: &Path) -> bool {
    stem(path).is_some_and(|stem| COMMON.contains(&stem.trim_start_matches('_')))
}

fn may_be_applied(path: &Path) -> bool {
    stem(path).is_some_and(|stem| !stem.split(['.', '-', '_']).any(|word| NEVER_APPLIED.contains(&word)))
}

impl<'a> Neighbourhood<'a> {
    pub(super) fn of(roots: &'a BTreeSet<PathBuf>, calls: &Calls, files: &'a dyn Files, options: &'a Options) -> Self {
        let mut around =
            Self { files, options, above: HashMap::new(), standalone: HashMap::new(), names: Default::default() };
        for root in roots.iter().filter(|root| !calls.outline(root).is_some_and(|it| it.only_declares)) {
            root.ancestors().for_each(|above| around.above.entry(above).or_default().extend(root.file_name()));
        }
        for file in options.standalone_files.iter().map(|file| join(file, "")).filter(|file| may_be_applied(file)) {
            around.standalone.entry(around.served_by(&file)).or_default().push(file);
        }
        around
    }

    /// A variable file is for the root modules that lie nearest to it. `None` stands for all.
    fn served_by(&self, file: &Path) -> Option<&'a Path> {
        file.ancestors().find_map(|above| Some(*self.above.get_key_value(above)?.0))
    }

    fn names(&self, path: &Path) -> Names {
        let read = || {
            let assigned = assignments(path, self.files, &Budget::alone()).ok()?;
            Some(Rc::new(assigned.into_iter().map(|it| it.name).collect()))
        };
        self.names.borrow_mut().entry(path.into()).or_insert_with(read).clone()
    }

    /// Each way to apply a directory.
    pub(super) fn roots(&self, directory: &Path, calls: &Calls) -> Vec<Root> {
        let nothing = Outline::default();
        let outline = calls.outline(directory).unwrap_or(&nothing);
        let names = self.files.list(directory).unwrap_or_default();
        let mut beside: Vec<_> =
            names.iter().map(|name| join(directory, name)).filter(|it| stem(it).is_some()).collect();
        beside.sort_by_cached_key(|path| (stem(path) != Some("terraform"), path.clone()));
        let is_automatic =
            |path: &PathBuf| stem(path).is_some_and(|stem| stem == "terraform" || stem.ends_with(".auto"));
        let (mut loaded, beside): (Vec<_>, Vec<_>) = beside.into_iter().partition(is_automatic);
        let chosen = self.chosen(directory);
        loaded.extend(chosen.iter().map(|(_, path)| path.clone()));
        let optional = if chosen.is_empty() { self.optional(directory, outline, beside) } else { Vec::new() };
        let is_applied = outline.has_backend || outline.has_provider || !loaded.is_empty() || !optional.is_empty();
        let are_too_many = optional.len() > limits::VARIABLE_FILES;
        let modules = calls.all_of(directory);
        let bare = Root {
            directory: directory.into(),
            is_reusable: !is_applied && !outline.variables.is_empty(),
            calls_elsewhere: modules.iter().any(|module| calls.outline(module).is_none_or(|it| it.calls_elsewhere)),
            modules,
            variables: VariableFiles { loaded, chosen, possible: Vec::new(), are_too_many },
            ..Root::default()
        };
        if optional.is_empty() || are_too_many {
            return vec![bare];
        }
        let within = |common: &Path, file: &Path| common.parent().is_some_and(|folder| file.starts_with(folder));
        let goes_with = |common: &Path, file: &Path| is_common(common) && common != file && within(common, file);
        // Of `common.tfvars` and `prod/common.tfvars`, the second is an environment's.
        let is_narrower = |other: &Path, file: &Path| !is_common(other) || other.parent() != file.parent();
        let is_part = |file: &Path| optional.iter().any(|other| is_narrower(other, file) && goes_with(file, other));
        let with = |file: &PathBuf| {
            let mut own: Vec<_> = optional.iter().filter(|other| goes_with(other, file)).cloned().collect();
            own.sort_by_key(|path| path.components().count());
            own.push(file.clone());
            let mut root = Root { variable_file: Some(file.clone()), ..bare.clone() };
            let others = optional.iter().filter(|other| !own.contains(other));
            root.variables.possible = others.filter(|other| self.complements(other, file)).cloned().collect();
            root.variables.loaded.extend(own);
            root
        };
        let mut roots: Vec<_> = optional.iter().filter(|file| !is_part(file)).map(with).collect();
        if self.is_complete(outline, &bare.variables.loaded) {
            roots.push(bare);
        }
        roots
    }

    fn chosen(&self, directory: &Path) -> Vec<(PathBuf, PathBuf)> {
        let find = |name: &PathBuf| {
            let own = name.is_relative().then(|| join(directory, name));
            let shared =
                Some(join(name, "")).filter(|it| self.served_by(it).is_none_or(|it| directory.starts_with(it)));
            Some((name.clone(), own.into_iter().chain(shared).find(|path| self.files.read(path).is_ok())?))
        };
        self.options.variable_files.iter().filter_map(find).collect()
    }

    /// The files that only `-var-file` would load.
    fn optional(&self, directory: &Path, outline: &Outline, mut found: Vec<PathBuf>) -> Vec<PathBuf> {
        if outline.variables.is_empty() || outline.only_declares {
            return Vec::new();
        }
        let sets_one = |names: &BTreeSet<String>| outline.variables.keys().any(|name| names.contains(name));
        found.retain(|path| may_be_applied(path) && self.names(path).is_none_or(|it| it.is_empty() || sets_one(&it)));
        for above in directory.ancestors().map(Some).chain([None]) {
            let roots = above.and_then(|above| self.above.get(above));
            let is_anothers = |path: &Path| {
                let name = OsStr::new(stem(path).unwrap_or_default());
                !is_common(path) && directory.file_name() != Some(name) && roots.is_some_and(|all| all.contains(name))
            };
            let standalone = self.standalone.get(&above).into_iter().flatten().filter(|path| !is_anothers(path));
            let serving = standalone.filter(|path| self.names(path).is_none_or(|names| sets_one(&names)));
            found.extend(serving.take(limits::VARIABLE_FILES + 1).cloned());
        }
        found
    }

    /// Files of one folder that set the same variable are alternatives. Others may be parts of one whole.
    fn complements(&self, other: &Path, file: &Path) -> bool {
        let names = self.names(other).zip(self.names(file));
        other.parent() == file.parent() && names.is_some_and(|(other, own)| !own.is_empty() && other.is_disjoint(&own))
    }

    fn is_complete(&self, outline: &Outline, loaded: &[PathBuf]) -> bool {
        let in_files: Vec<_> = loaded.iter().map(|path| self.names(path)).collect();
        outline.variables.iter().filter(|(_, is_required)| **is_required).all(|(name, _)| {
            self.options.variables.iter().any(|(given, _)| given == name)
                || self.options.set_by_environment.contains(name)
                || in_files.iter().flatten().any(|names| names.contains(name))
        })
    }
}
