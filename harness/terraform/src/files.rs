//! How the evaluator reaches files. It opens no file and no connection itself.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, File, Span, fold, or_current};

/// A tree of files: a disk, texts in memory, or a git revision.
///
/// Paths are the root module's directory, as given, joined with what the source names and with `.` and `..` folded
/// away where they can be. The source is not trusted: an implementation refuses a path that leaves the repository.
pub trait Files: Sync {
    /// The decoded text of a file.
    ///
    /// # Errors
    /// If it is missing, or may not or cannot be read.
    fn read(&self, path: &Path) -> Result<File, FileError>;

    /// The names of the files directly in a directory, in any order.
    ///
    /// # Errors
    /// If it is missing, or may not or cannot be read.
    fn list(&self, directory: &Path) -> Result<Vec<String>, FileError>;

    /// A digest of a file's content. An implementation that has the bytes gives one even where they are not text.
    fn digest(&self, path: &Path) -> Option<Digest> {
        self.read(path).ok().map(|file| Digest::of([file.text()]))
    }

    /// What gives the modules that are not installed, and the bodies of `data "http"`.
    fn remote(&self) -> Option<&dyn Remote> {
        None
    }
}

/// Why a path was not read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileError {
    /// Nothing is there.
    Missing,
    /// The cause, as a clause: "it lies outside the repository".
    Refused(String),
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "it does not exist",
            Self::Refused(cause) => cause,
        })
    }
}

/// What is not in the repository. `call` is where the source asks. The files that come back remember it.
pub trait Remote: Sync {
    /// The module that a `source` and a `version` name.
    ///
    /// # Errors
    /// If it cannot or may not be had.
    fn module(&self, source: &str, version: Option<&str>, call: &Span) -> Result<RemoteModule, NotFetched>;

    /// Says that these sources and versions are about to be asked for.
    fn expect(&self, modules: &[(&str, Option<&str>)]);

    /// The text behind a URL. `None` if it may be another by the time that Terraform runs.
    fn document(&self, url: &str, call: &Span) -> Option<Result<File, NotFetched>>;
}

pub struct RemoteModule {
    /// Its whole package, by paths from the top.
    pub files: Arc<dyn Files + Send>,
    /// Its own folder there.
    pub directory: PathBuf,
    /// Whether its address may give other text at any time, as that of a branch does. A registry's releases do not.
    pub is_floating: bool,
}

pub struct NotFetched {
    /// As a clause.
    pub cause: String,
    pub help: Option<String>,
}

/// Joins two paths, and folds `.` and `..` away without asking the disk.
pub(crate) fn join(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    or_current(&fold(&base.join(path))).to_owned()
}
