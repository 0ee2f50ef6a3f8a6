//! Files that are not on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::{Found, NEVER_WALKED, Reach, Store, fold};

/// A fixed set of files, such as those of a git revision.
pub trait Snapshot: Sync {
    /// Every file, relative to the current directory.
    fn paths(&self) -> Vec<PathBuf>;

    /// The bytes of one of those files.
    ///
    /// # Errors
    /// If they cannot be had.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// What messages call the file.
    fn name(&self, path: &Path) -> String {
        path.display().to_string()
    }
}

/// Texts in memory, by name.
pub(crate) struct Texts(pub(crate) BTreeMap<PathBuf, String>);

impl Snapshot for Texts {
    fn paths(&self) -> Vec<PathBuf> {
        self.0.keys().cloned().collect()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).map(|text| text.clone().into_bytes()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// A snapshot with its paths in order.
pub(crate) struct Indexed<'a> {
    snapshot: &'a dyn Snapshot,
    /// The folded path, and the snapshot's own spelling of it.
    paths: BTreeMap<PathBuf, PathBuf>,
    /// How many levels above the current directory the snapshot's root lies.
    levels_up: usize,
}

impl<'a> Indexed<'a> {
    pub(crate) fn new(snapshot: &'a dyn Snapshot) -> Self {
        let paths: BTreeMap<_, _> = snapshot.paths().into_iter().map(|path| (fold(&path), path)).collect();
        let levels_up = paths.keys().map(|path| levels_up(path)).max().unwrap_or(0);
        Self { snapshot, paths, levels_up }
    }

    /// The key of a path, which may be absolute or may leave the current directory and come back.
    fn key(&self, path: &Path) -> PathBuf {
        let folded = fold(path);
        if !(folded.is_absolute() || levels_up(&folded) > 0) || self.paths.contains_key(&folded) {
            return folded;
        }
        let Ok(current) = std::env::current_dir() else { return folded };
        let absolute = fold(&current.join(&folded));
        let mut up = PathBuf::new();
        for ancestor in current.ancestors().take(self.levels_up + 1) {
            if let Ok(rest) = absolute.strip_prefix(ancestor) {
                return fold(&up.join(rest));
            }
            up.push("..");
        }
        folded
    }

    /// The files under a directory, each with its path from there.
    fn under<'s>(&'s self, directory: &'s Path) -> impl Iterator<Item = (&'s PathBuf, &'s Path)> {
        let is_ancestor = directory.components().all(|part| part == Component::ParentDir);
        let from = if is_ancestor { PathBuf::new() } else { directory.to_owned() };
        let candidates = self.paths.range(from..).map(|(path, _)| path);
        candidates.take_while(move |path| is_ancestor || path.starts_with(directory)).filter_map(move |path| match path
            .strip_prefix(directory)
        {
            Ok(rest) => (levels_up(rest) == 0 && !rest.is_absolute()).then_some((path, rest)),
            Err(_) => (levels_up(path) < levels_up(directory)).then_some((path, path.as_path())),
        })
    }
}

fn levels_up(path: &Path) -> usize {
    path.components().take_while(|part| *part == Component::ParentDir).count()
}

impl Store for Indexed<'_> {
    fn find(&self, path: &Path) -> io::Result<Vec<Found>> {
        let path = self.key(path);
        if self.paths.contains_key(&path) {
            return Ok(vec![Found { path, reach: Reach::Named }]);
        }
        let walked = |rest: &Path| !rest.iter().any(|part| NEVER_WALKED.iter().any(|name| part == *name));
        let files = self.under(&path).filter(|(_, rest)| walked(rest));
        Ok(files.map(|(path, _)| Found { path: path.clone(), reach: Reach::Walked }).collect())
    }

    fn bytes(&self, path: &Path, _limit: usize) -> io::Result<Vec<u8>> {
        self.snapshot.read(self.paths.get(&self.key(path)).ok_or(io::ErrorKind::NotFound)?)
    }

    fn file_names(&self, directory: &Path) -> io::Result<Vec<String>> {
        let directory = self.key(directory);
        let files: BTreeSet<_> = self.under(&directory).map(|(path, _)| path).collect();
        if files.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let direct = files.into_iter().filter(|path| path.parent() == Some(&directory));
        Ok(direct.filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect())
    }

    fn confine(&self, _path: &Path) -> io::Result<()> {
        // It holds nothing but the repository.
        Ok(())
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.key(path)
    }

    fn name(&self, path: &Path) -> String {
        self.snapshot.name(self.paths.get(&self.key(path)).map_or(path, PathBuf::as_path))
    }
}
