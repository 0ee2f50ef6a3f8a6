//! A snapshot's files, as they are named from the current folder.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use seatrial_source::{InputError, fold};

use super::entries::{Content, Entries, under};

pub(super) struct Tree {
    /// The root of the repository, and the current folder, both absolute.
    root: PathBuf,
    here: PathBuf,
    /// By path from the root.
    files: BTreeMap<PathBuf, Content>,
}

impl Tree {
    pub(super) fn new(mut entries: Entries, root: &Path, here: PathBuf) -> Result<Self, InputError> {
        entries.add_installed_modules(root);
        Ok(Self { files: entries.followed(root)?, root: root.to_owned(), here })
    }

    /// The path from the root, unless it lies outside the repository.
    pub(super) fn locate(&self, path: &Path) -> Option<PathBuf> {
        let from_root = fold(&self.here.join(path)).strip_prefix(&self.root).ok()?.to_owned();
        (path != Path::new("-")).then_some(from_root)
    }

    fn seen_from_here(&self, from_root: &Path) -> PathBuf {
        let here = self.here.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let shared = from_root.iter().zip(here).take_while(|(a, b)| a == b).count();
        here.iter().skip(shared).map(|_| "..".as_ref()).chain(from_root.iter().skip(shared)).collect()
    }

    pub(super) fn respell(&self, path: PathBuf) -> PathBuf {
        match self.locate(&path).map(|path| self.seen_from_here(&path)) {
            Some(spelt) if spelt.as_os_str().is_empty() => ".".into(),
            spelt => spelt.unwrap_or(path),
        }
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        self.locate(path).is_some_and(|path| under(&self.files, &path).next().is_some())
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.files.keys().map(|path| self.seen_from_here(path)).collect()
    }

    pub(super) fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Here `-` is a file like any other.
        let path = self.locate(&Path::new(".").join(path));
        path.and_then(|path| self.files.get(&path)).ok_or(io::ErrorKind::NotFound)?.read()
    }

    pub(super) fn changed(&self, other: &Self) -> Result<Vec<PathBuf>, InputError> {
        if self.root != other.root {
            return Err(InputError::new("the revision and the work tree are of different repositories"));
        }
        let differs = |(path, own): &(&PathBuf, &Content)| other.files.get(*path).is_none_or(|it| !own.is_same(it));
        let added = other.files.keys().filter(|path| !self.files.contains_key(*path));
        let mut changed: Vec<_> = self.files.iter().filter(differs).map(|(path, _)| path).chain(added).collect();
        changed.sort();
        Ok(changed.into_iter().map(|path| self.seen_from_here(path)).collect())
    }
}
