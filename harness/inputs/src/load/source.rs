//! The Terraform source among the files, and the other files that it reads.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, InputError, fold};

use super::contents::Contents;
use crate::file::{self, Outcome};
use crate::sniff::{self, ByName};
use crate::store::{Found, Reach, Store, directory_of};
use crate::{LoadOptions, Repository, terraform};

/// What each root module may take beside the limit for all files, so that their number alone stops no run.
const ROOT_BYTES: usize = 256 << 10;

pub(super) struct Source<'a> {
    store: &'a dyn Store,
    options: &'a LoadOptions,
    /// The files that it has read, and whether a policy or an object of its has text from each.
    consumed: HashMap<PathBuf, bool>,
    pub(super) is_there: bool,
}

impl<'a> Source<'a> {
    pub(super) fn new(store: &'a dyn Store, options: &'a LoadOptions) -> Self {
        Self { store, options, consumed: HashMap::new(), is_there: false }
    }

    /// Evaluates the root modules among the files into `repository`, and gives the memory that they take.
    pub(super) fn read(
        &mut self,
        found: &[(PathBuf, Found)],
        given: &[PathBuf],
        repository: &mut Repository,
        errors: &mut Vec<InputError>,
    ) -> usize {
        let files = || found.iter().map(|(_, found)| found);
        let sources = || files().filter(|found| sniff::by_name(&found.path) == ByName::Terraform);
        let directories: BTreeSet<_> = sources().map(|found| directory_of(&found.path)).collect();
        let named = sources().filter(|found| matches!(found.reach, Reach::Named));
        let named = HashSet::<_>::from_iter(named.map(|found| self.store.name(&found.path)));
        let paths = files().map(|found| &found.path);
        let standalone =
            paths.filter(|path| sniff::is_variable_file(path) && !directories.contains(directory_of(path)));
        let standalone = standalone.cloned().collect();
        let mut seen = HashSet::new();
        let distinct = directories.into_iter().filter(|directory| seen.insert(self.store.identity(directory)));
        let directories: Vec<_> = distinct.map(Path::to_owned).collect();
        self.is_there = !directories.is_empty();
        if !self.is_there {
            return 0;
        }
        let (mut read, mut held_bytes) = (HashMap::<_, bool>::new(), 0);
        for root in terraform::read(&directories, standalone, self.any_file(found, given), self.store, self.options) {
            let is_named =
                |error: &&InputError| error.span.as_ref().is_none_or(|span| named.contains(span.file().name()));
            let own = root.errors.iter().filter(|_| !named.is_empty()).filter(is_named);
            errors.extend(Vec::from_iter(own.filter(|error| !errors.contains(error)).cloned()));
            for path in root.files {
                let is_deployed = root.deployed.contains(&self.store.name(&path));
                *read.entry(path).or_default() |= is_deployed;
            }
            repository.unused_variables.retain(|name| !root.variables.contains(name));
            repository.unused_files.retain(|file| !root.variable_files.contains(file));
            held_bytes += root.entry_point.reading().bytes().saturating_sub(ROOT_BYTES);
            repository.entry_points.push(Arc::new(root.entry_point));
        }
        for (path, is_deployed) in read {
            *self.consumed.entry(self.store.identity(&path)).or_default() |= is_deployed;
        }
        held_bytes
    }

    /// Every data file of a side. Only a comparison needs it, and only a walk of the whole side shows it.
    fn any_file(&self, found: &[(PathBuf, Found)], given: &[PathBuf]) -> Option<Vec<(PathBuf, Digest)>> {
        let is_whole = self.options.opens_inputs && given.iter().any(|path| fold(path) == fold(&self.options.base));
        let placed = found.iter().map(|(_, found)| (self.options.place(&found.path), &found.path));
        let data = placed.filter(|(place, _)| sniff::may_be_read_by_source(place));
        let digest = |(place, path): (PathBuf, &PathBuf)| {
            let content = self.store.confine(path).map(|()| Contents(self.store).digest(path)).ok()?;
            Some((place, content))
        };
        Option::<BTreeSet<_>>::from_iter(is_whole.then_some(data)?.map(digest)).map(Vec::from_iter)
    }

    /// What Terraform source deploys is counted there, and so is a template. A plain manifest or a whole policy that
    /// the source takes to where it cannot be followed still has to be judged.
    pub(super) fn is_consumed(&self, identity: &Path, path: &Path, name: &str) -> bool {
        let Some(&is_deployed) = self.consumed.get(identity) else { return false };
        let Some(text) = Contents(self.store).text(path) else { return true };
        match (sniff::looks_like_object(&text), sniff::placeholder(&text).is_some()) {
            _ if is_deployed => return true,
            (true, false) => return false,
            (false, true) => return true,
            _ => {}
        }
        match file::read(path, name.to_owned(), text.into_bytes(), false, self.options) {
            Outcome::Read(reading, _) => reading.policies().any(|policy| policy.policy().is_err()),
            _ => true,
        }
    }
}
