//! A git revision and the work tree, as snapshots that read alike. Nothing here writes to the repository.

mod entries;
mod hook;
mod installed;
mod links;
mod repository;
mod tree;
mod work;

use std::io;
use std::path::{Path, PathBuf};

use seatrial_inputs::Snapshot;
use seatrial_source::InputError;

use self::entries::Entries;
pub use self::hook::staged_base;
use self::repository::Repository;
use self::tree::Tree;

/// The files of a commit, with those of its submodules.
pub struct Revision {
    name: String,
    tree: Tree,
}

/// The files that are, or could be, committed next.
pub struct WorkTree(Tree);

impl Revision {
    /// A revision of the repository around the current folder. Before the first commit, `HEAD` has no files.
    ///
    /// # Errors
    /// Outside a repository, or if it lacks the revision.
    pub fn open(name: &str) -> Result<Self, InputError> {
        Self::open_in(Path::new("."), name)
    }

    /// As [`Revision::open`], with paths that start from this folder.
    ///
    /// # Errors
    /// As [`Revision::open`].
    pub fn open_in(folder: &Path, name: &str) -> Result<Self, InputError> {
        let (repository, here) = Repository::around(folder)?;
        let mut entries = Entries::default();
        match repository.id(&format!("{name}^{{tree}}")) {
            Some(tree) => entries.add_tree(&repository, &tree, Path::new(""))?,
            None if name == "HEAD" && repository.id(name).is_none() => {}
            None => return Err(repository.lacks(name)),
        }
        Ok(Self { name: name.into(), tree: Tree::new(entries, repository.folder(), here)? })
    }

    /// A path as the snapshots spell it, so that a file has one name on both sides.
    pub fn respell(&self, path: PathBuf) -> PathBuf {
        self.tree.respell(path)
    }

    /// Whether a path lies in the repository.
    pub fn is_inside(&self, path: &Path) -> bool {
        self.tree.locate(path).is_some()
    }

    /// Whether it has this file, or any file in this folder.
    pub fn has(&self, path: &Path) -> bool {
        self.tree.has(path)
    }

    /// The paths that only one side has, or that read differently. One that cannot be read is among them unless it is
    /// known to be the same.
    ///
    /// # Errors
    /// If the two are of different repositories.
    pub fn changed(&self, work_tree: &WorkTree) -> Result<Vec<PathBuf>, InputError> {
        self.tree.changed(&work_tree.0)
    }
}

impl WorkTree {
    /// Tracked files that are not deleted, untracked ones that are not ignored, and installed Terraform modules.
    ///
    /// A file that is as git has it reads as git has it: before any filter or change of line endings.
    ///
    /// # Errors
    /// Outside a repository.
    pub fn open() -> Result<Self, InputError> {
        Self::open_in(Path::new("."))
    }

    /// The index, and installed Terraform modules.
    ///
    /// # Errors
    /// Outside a repository.
    pub fn staged() -> Result<Self, InputError> {
        Self::staged_in(Path::new("."))
    }

    /// As [`WorkTree::open`], with paths that start from this folder.
    ///
    /// # Errors
    /// Outside a repository.
    pub fn open_in(folder: &Path) -> Result<Self, InputError> {
        Self::listed(folder, Entries::add_work_tree)
    }

    /// As [`WorkTree::staged`], with paths that start from this folder.
    ///
    /// # Errors
    /// Outside a repository.
    pub fn staged_in(folder: &Path) -> Result<Self, InputError> {
        Self::listed(folder, Entries::add_index)
    }

    fn listed(
        folder: &Path,
        add: fn(&mut Entries, &Repository, &Path) -> Result<(), InputError>,
    ) -> Result<Self, InputError> {
        let (repository, here) = Repository::around(folder)?;
        let mut entries = Entries::default();
        add(&mut entries, &repository, Path::new(""))?;
        Tree::new(entries, repository.folder(), here).map(Self)
    }

    /// Whether it has this file, or any file in this folder.
    pub fn has(&self, path: &Path) -> bool {
        self.0.has(path)
    }
}

impl Snapshot for Revision {
    fn paths(&self) -> Vec<PathBuf> {
        self.tree.paths()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.tree.read(path)
    }

    fn name(&self, path: &Path) -> String {
        format!("{}:{}", self.name, path.display())
    }
}

impl Snapshot for WorkTree {
    fn paths(&self) -> Vec<PathBuf> {
        self.0.paths()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }
}
