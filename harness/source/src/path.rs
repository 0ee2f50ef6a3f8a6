//! Paths, without asking the disk.

use std::path::{Component, Path, PathBuf};

/// Folds `.` and `..` away where they can be. The current directory is the empty path.
pub fn fold(path: &Path) -> PathBuf {
    let mut folded = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if folded.file_name().is_some() => {
                folded.pop();
            }
            other => folded.push(other),
        }
    }
    folded
}

/// The path as the disk takes it: `.` for the empty one.
pub fn or_current(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}
