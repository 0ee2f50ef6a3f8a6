//! How the evaluator reaches files. It opens none itself.

use std::path::Path;

use seatrial_source::File;

/// A tree of files: a disk, texts in memory, or a git revision.
///
/// Paths are the root module's directory, as given, joined with what the source names and with `.` and `..` folded
/// away where they can be. The source is not trusted: an implementation refuses a path that leaves the repository.
pub trait Files {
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
