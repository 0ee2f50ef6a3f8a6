//! From paths to a repository.

mod helm;
mod kustomize;
mod loader;
mod named;
mod programs;

use std::path::PathBuf;

use seatrial_source::InputError;

use self::loader::Loader;
use crate::store::{Disk, Indexed, Snapshot, Texts};
use crate::{Inputs, LoadOptions, Repository};

/// As [`LoadOptions::collect`], with everything linked as one environment.
///
/// # Errors
/// As [`LoadOptions::collect`].
pub fn load(paths: &[PathBuf]) -> Result<Inputs, Vec<InputError>> {
    LoadOptions::default().load(paths)
}

impl LoadOptions {
    /// Reads files, folders, and `-` for standard input. What a file holds is told from its content.
    ///
    /// # Errors
    /// For each file that is named and cannot be read, or holds none of the forms. In a folder the first sort is an
    /// item that says why, and the second is passed over.
    pub fn collect(&self, paths: &[PathBuf]) -> Result<Repository, Vec<InputError>> {
        Loader::run(&Disk::around(paths), paths, self)
    }

    /// As [`Self::collect`], from a snapshot. A path that the snapshot lacks holds nothing.
    ///
    /// # Errors
    /// As [`Self::collect`].
    pub fn collect_from(&self, snapshot: &dyn Snapshot, paths: &[PathBuf]) -> Result<Repository, Vec<InputError>> {
        Loader::run(&Indexed::new(snapshot), paths, self)
    }

    /// As [`load`].
    ///
    /// # Errors
    /// As [`Self::collect`].
    pub fn load(&self, paths: &[PathBuf]) -> Result<Inputs, Vec<InputError>> {
        Ok(self.collect(paths)?.merged())
    }
}

impl Repository {
    /// What files with these names and texts hold. Of two with one name, the last counts.
    ///
    /// # Errors
    /// As [`LoadOptions::collect`].
    pub fn from_texts<N: Into<PathBuf>, T: Into<String>>(
        texts: impl IntoIterator<Item = (N, T)>,
    ) -> Result<Self, Vec<InputError>> {
        let texts: Vec<(PathBuf, String)> = texts.into_iter().map(|(name, text)| (name.into(), text.into())).collect();
        let paths: Vec<_> = texts.iter().map(|(name, _)| name.clone()).collect();
        let repository = LoadOptions::default().collect_from(&Texts(texts.into_iter().collect()), &paths)?;
        Ok(Self { is_one_set: true, ..repository })
    }
}

impl Inputs {
    /// As [`Repository::from_texts`], with everything linked as one environment.
    ///
    /// # Errors
    /// As [`LoadOptions::collect`].
    pub fn from_texts<N: Into<PathBuf>, T: Into<String>>(
        texts: impl IntoIterator<Item = (N, T)>,
    ) -> Result<Self, Vec<InputError>> {
        Ok(Repository::from_texts(texts)?.merged())
    }
}
