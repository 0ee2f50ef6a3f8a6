//! Where files come from: the disk, or a snapshot such as a git revision.

mod disk;
mod snapshot;

use std::io;
use std::path::{Path, PathBuf};

use seatrial_source::{Digest, File, fold, or_current};
use seatrial_terraform::{FileError, Files};

pub(crate) use self::disk::Disk;
pub use self::snapshot::Snapshot;
pub(crate) use self::snapshot::{Indexed, Texts};
use crate::decode::{FILE_BYTES, cause, decode_at};
use crate::opened;

/// Folders of other tools' downloads and bookkeeping, which a walk never enters.
const NEVER_WALKED: &[&str] = &[".git", ".terraform", ".terragrunt-cache", "node_modules"];

pub(crate) trait Store: Sync {
    /// The files that a path on the command line stands for.
    fn find(&self, path: &Path) -> io::Result<Vec<Found>>;

    /// At least the first `limit` bytes of a file.
    fn bytes(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;

    /// The names of the files directly in a directory.
    fn file_names(&self, directory: &Path) -> io::Result<Vec<String>>;

    /// Refuses a path that an input names, unless it is a file or folder inside the repository.
    fn confine(&self, path: &Path) -> io::Result<()>;

    /// One path for all the ways to reach a file.
    fn identity(&self, path: &Path) -> PathBuf;

    /// What messages call a file.
    fn name(&self, path: &Path) -> String;
}

pub(crate) struct Found {
    pub(crate) path: PathBuf,
    pub(crate) reach: Reach,
}

#[derive(Clone)]
pub(crate) enum Reach {
    /// The user gave this very file.
    Named,
    /// It lies in a folder that the user gave.
    Walked,
    /// A file that will not be opened, and why.
    RefusedFile(String),
    /// A folder that will not be entered, and why.
    RefusedFolder(String),
}

/// A store as Terraform source sees it.
pub(crate) struct Confined<'a>(pub(crate) &'a dyn Store);

impl Files for Confined<'_> {
    fn read(&self, path: &Path) -> Result<File, FileError> {
        let bytes = self.0.confine(path).and_then(|()| self.0.bytes(path, FILE_BYTES + 1)).map_err(file_error)?;
        opened::record(path);
        decode_at(self.0.name(path), &self.0.identity(path), bytes).map_err(|error| FileError::Refused(error.message))
    }

    fn digest(&self, path: &Path) -> Option<Digest> {
        let bytes = self.0.confine(path).and_then(|()| self.0.bytes(path, FILE_BYTES + 1)).ok()?;
        (bytes.len() <= FILE_BYTES).then(|| Digest::of([bytes]))
    }

    fn list(&self, directory: &Path) -> Result<Vec<String>, FileError> {
        self.0.confine(directory).and_then(|()| self.0.file_names(directory)).map_err(file_error)
    }
}

fn file_error(error: io::Error) -> FileError {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => FileError::Missing,
        _ => FileError::Refused(cause(&error)),
    }
}

/// The directory that holds a file, in a form that can be opened.
pub(crate) fn directory_of(file: &Path) -> &Path {
    or_current(file.parent().unwrap_or(file))
}
