//! Which directory calls which as a module.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::outline::Outline;
use crate::{Files, limits, parallel};

pub(super) struct Calls(HashMap<PathBuf, Outline>);

impl Calls {
    /// Of these directories, and of any other that they lead to.
    pub(super) fn read(directories: &BTreeSet<PathBuf>, files: &dyn Files) -> Self {
        let (mut outlines, mut pending) = (HashMap::new(), Vec::from_iter(directories.iter().cloned()));
        // A link to a folder above itself gives new paths without end.
        for _ in 0..=limits::MODULE_DEPTH {
            let read = parallel::map(&pending, |directory| Outline::read(directory, files));
            let called: BTreeSet<_> = read.iter().flat_map(|it| &it.calls).map(|call| call.directory.clone()).collect();
            outlines.extend(pending.into_iter().zip(read));
            pending = called.into_iter().filter(|it| !outlines.contains_key(it)).take(limits::MODULES).collect();
        }
        Self(outlines)
    }

    pub(super) fn outline(&self, directory: &Path) -> Option<&Outline> {
        self.0.get(directory)
    }

    /// Those that none of the others calls, or that have a back end.
    pub(super) fn outermost(&self, directories: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let calls = directories.iter().filter_map(|directory| self.outline(directory)).flat_map(|it| &it.calls);
        let called: HashSet<_> = calls.map(|call| &call.directory).collect();
        let has_backend = |directory: &Path| self.outline(directory).is_some_and(|it| it.has_backend);
        directories.iter().filter(|it| !called.contains(it) || has_backend(it)).cloned().collect()
    }

    /// A root and all that it may call. The list ends one past the limit.
    pub(super) fn all_of(&self, root: &Path) -> Vec<PathBuf> {
        self.reach(root, false)
    }

    /// A root and all that it calls with no `count` or `for_each` on the way.
    pub(super) fn sure_of(&self, root: &Path) -> Vec<PathBuf> {
        self.reach(root, true)
    }

    fn reach(&self, root: &Path, only_sure: bool) -> Vec<PathBuf> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(directory) = pending.pop().filter(|_| reached.len() <= limits::MODULES) {
            if reached.insert(directory) {
                let calls = self.outline(directory).into_iter().flat_map(|it| &it.calls);
                pending.extend(calls.filter(|call| call.is_sure || !only_sure).map(|call| call.directory.as_path()));
            }
        }
        reached.into_iter().map(Path::to_owned).collect()
    }
}
