//! An environment: the items that are applied together, and the options that hold for them.

use std::borrow::Cow;

use seatrial_inputs::{EntryPoint, Inputs, Repository, digest_of_all};
use seatrial_source::{Digest, InputError};

use crate::options::CheckOptions;
use crate::partition::{Group, partition};
use crate::roles;

pub(crate) struct Environment<'a> {
    pub(crate) inputs: Inputs,
    pub(crate) options: Cow<'a, CheckOptions>,
    /// All of its side, for what it refers to and lacks.
    pub(crate) repository: &'a Repository,
    pub(crate) group: &'a Group<'a>,
}

impl<'a> Environment<'a> {
    pub(crate) fn new(
        group: &'a Group<'a>,
        side: usize,
        repository: &'a Repository,
        options: &'a CheckOptions,
    ) -> Self {
        let mut options =
            group.declared.map_or(Cow::Borrowed(options), |declared| Cow::Owned(options.within(declared)));
        let mut inputs = EntryPoint::link(group.side(side));
        inputs.files = repository.files.iter().filter(|file| file.is_named).cloned().collect();
        // A role that the options name may be another environment's.
        if let Some(name) = options.controller.role.as_ref().filter(|_| options.controller.policies.is_none())
            && roles::called(&inputs, name).is_empty()
            && group.declared.is_none_or(|declared| declared.role.is_none())
            && !roles::called(&repository.merged(), name).is_empty()
        {
            options.to_mut().controller.role = None;
        }
        Self { inputs, options, repository, group }
    }

    /// Whether it is a reusable module under inputs that are left open. That is compared, and never played.
    pub(crate) fn has_open_inputs(&self) -> bool {
        self.group.members.iter().any(|(_, entry)| entry.has_open_inputs)
    }
}

/// Whether each item of a group has an equal digest on both sides, in the same place.
pub(crate) fn is_unchanged(group: &Group) -> bool {
    let placed =
        |entry: &EntryPoint| Some(Digest::of([entry.place.as_os_str().as_encoded_bytes(), entry.digest?.as_ref()]));
    let [old, new] = [0, 1].map(|side| digest_of_all(group.side(side).map(placed)));
    old.is_some() && old == new
}

/// The environments of some files, each by its name; with `only`, just those. It is how a question about one request
/// finds out whether they disagree.
///
/// # Errors
/// For a name in `only` that no environment has.
pub fn environments(repository: &Repository, only: &[String]) -> Result<Vec<(String, Inputs)>, Vec<InputError>> {
    let link = |group: &Group| {
        let mut inputs = EntryPoint::link(group.side(0));
        inputs.files.clone_from(&repository.files);
        (group.name.clone(), inputs)
    };
    Ok(partition(&[repository], &[], only)?.iter().map(link).collect())
}
