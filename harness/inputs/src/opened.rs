//! The files that this process has asked for by name, so that it writes over none of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub(crate) fn record(path: &Path) {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
}

/// Each file that an option, a setting or another file has named so far. What a walk only came upon is not among them.
pub fn opened_files() -> Vec<PathBuf> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
}
