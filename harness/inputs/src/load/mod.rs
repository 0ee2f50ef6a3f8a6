//! From paths to a repository.

mod contents;
mod helm;
mod kustomize;
mod loader;
mod named;
mod programs;
mod source;
mod survey;
mod terragrunt;
mod value_keys;

use std::path::PathBuf;

use seatrial_source::InputError;

use self::loader::Loader;
use crate::render::render;
use crate::store::{Disk, Indexed, Snapshot, Store, Texts};
use crate::{Inputs, LoadOptions, Repository};

/// Where one side of a change was collected from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// The paths that were given.
    Disk(&'a [PathBuf]),
    Snapshot(&'a dyn Snapshot),
}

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
        self.read(&Disk::around(paths), paths)
    }

    /// As [`Self::collect`], from a snapshot. A path that the snapshot lacks holds nothing.
    ///
    /// # Errors
    /// As [`Self::collect`].
    pub fn collect_from(&self, snapshot: &dyn Snapshot, paths: &[PathBuf]) -> Result<Repository, Vec<InputError>> {
        self.read(&Indexed::new(snapshot), paths)
    }

    fn read(&self, store: &dyn Store, paths: &[PathBuf]) -> Result<Repository, Vec<InputError>> {
        let mut repository = Loader::run(store, paths, self)?;
        if !self.is_side {
            render([(&mut repository, store, self)]);
        }
        Ok(repository)
    }

    /// Follows what both sides of a change point at. A chart that cannot differ is not rendered, and what fails on
    /// one side is left as it is written on both.
    pub fn render_change(readers: [&Self; 2], origins: [Origin; 2], [old, new]: [&mut Repository; 2]) {
        let stores = origins.map(|origin| -> Box<dyn Store> {
            match origin {
                Origin::Disk(paths) => Box::new(Disk::around(paths)),
                Origin::Snapshot(snapshot) => Box::new(Indexed::new(snapshot)),
            }
        });
        render([(old, &*stores[0], readers[0]), (new, &*stores[1], readers[1])]);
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
        let repository =
            Loader::run(&Indexed::new(&Texts(texts.into_iter().collect())), &paths, &LoadOptions::default())?;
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
