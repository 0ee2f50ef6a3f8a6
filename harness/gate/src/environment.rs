//! An environment: the items that are applied together, and the options that hold for them.

use std::borrow::Cow;
use std::sync::OnceLock;

use seatrial_inputs::{EntryPoint, Inputs, Repository, digest_of_all, loses_a_name};
use seatrial_source::{Digest, InputError};

use crate::options::{CheckOptions, DeclaredEnvironment, LBC};
use crate::partition::{Group, partition};
use crate::roles;

/// All of one side. What its environments lack is looked for in it, so it is linked at most once.
pub(crate) struct Whole<'a> {
    repository: &'a Repository,
    merged: OnceLock<Inputs>,
}

impl<'a> Whole<'a> {
    pub(crate) fn new(repository: &'a Repository) -> Self {
        Self { repository, merged: OnceLock::new() }
    }

    pub(crate) fn merged(&self) -> &Inputs {
        self.merged.get_or_init(|| self.repository.merged())
    }
}

pub(crate) struct Environment<'a> {
    pub(crate) inputs: Inputs,
    pub(crate) options: Cow<'a, CheckOptions>,
    /// All of its side, for what it refers to and lacks.
    pub(crate) repository: &'a Repository,
    pub(crate) whole: &'a Whole<'a>,
    pub(crate) group: &'a Group<'a>,
    for_the_others: OnceLock<CheckOptions>,
}

impl<'a> Environment<'a> {
    pub(crate) fn new(group: &'a Group<'a>, side: usize, whole: &'a Whole<'a>, options: &'a CheckOptions) -> Self {
        let repository = whole.repository;
        let mut options =
            group.declared.map_or(Cow::Borrowed(options), |declared| Cow::Owned(options.within(declared)));
        let mut inputs = EntryPoint::link(group.side(side));
        inputs.files = repository.files.iter().filter(|file| file.is_named).cloned().collect();
        // A role that the options name may be another environment's.
        if let Some(name) = options.controller.role.as_ref().filter(|_| options.controller.policies.is_none())
            && roles::called(&inputs, name).is_empty()
            && group.declared.is_none_or(|declared| declared.role.is_none())
            && !roles::called(whole.merged(), name).is_empty()
        {
            options.to_mut().controller.role = None;
        }
        Self { inputs, options, repository, whole, group, for_the_others: OnceLock::new() }
    }

    /// The options that hold for one controller. `--policy` and its kin describe the one that is named, or else `lbc`.
    pub(crate) fn options_of(&self, controller: &str) -> &CheckOptions {
        let of = &self.options.controller;
        match !of.describe_one() || controller == of.described.as_deref().or(of.named().next()).unwrap_or(LBC) {
            true => &self.options,
            false => self.for_the_others.get_or_init(|| self.options.for_the_others()),
        }
    }

    /// Whether it is a reusable module under inputs that are left open. That is compared, and never simulated.
    pub(crate) fn has_open_inputs(&self) -> bool {
        self.group.members.iter().any(|(_, entry)| entry.has_open_inputs)
    }
}

/// Whether each item of a group has an equal digest on both sides, in the same place, and no resource has lost its name.
pub(crate) fn is_unchanged(group: &Group) -> bool {
    let placed =
        |entry: &EntryPoint| Some(Digest::of([entry.place.as_os_str().as_encoded_bytes(), entry.digest?.as_ref()]));
    let [old, new] = [0, 1].map(|side| digest_of_all(group.side(side).map(placed)));
    let names = [0, 1].map(|side| group.side(side).flat_map(|entry| &entry.inputs().names));
    old.is_some() && old == new && !loses_a_name(names)
}

/// The declarations, as far as they are about these files. A question about a part of a repository is no slip in them.
pub(crate) fn declared_among(declared: &[DeclaredEnvironment], sides: &[&Repository]) -> Vec<DeclaredEnvironment> {
    let files = || sides.iter().flat_map(|side| &side.files);
    let read = || sides.iter().flat_map(|side| &side.entry_points).filter_map(|entry| entry.variable_file.as_ref());
    let mut all = declared.to_vec();
    for environment in &mut all {
        environment.paths.retain(|path| files().any(|file| file.place.starts_with(path)));
        environment.variable_files.retain(|wanted| read().any(|file| file.ends_with(wanted)));
    }
    all
}

/// The environments of some files, each by its name; with `only`, just those. It is how a question about one request
/// finds out whether they disagree.
///
/// # Errors
/// For a name in `only` that no environment has.
pub fn environments(
    repository: &Repository,
    declared: &[DeclaredEnvironment],
    only: &[String],
) -> Result<Vec<(String, Inputs)>, Vec<InputError>> {
    let declared = declared_among(declared, &[repository]);
    let mut groups = partition(&[repository], &declared, only)?;
    // Files that several environments share give one answer.
    let mut seen = std::collections::HashSet::new();
    groups.retain(|group| seen.insert(Vec::from_iter(group.side(0).map(std::ptr::from_ref))));
    let link = |group: &Group| {
        let mut inputs = EntryPoint::link(group.side(0));
        inputs.files.clone_from(&repository.files);
        (group.name.clone(), inputs)
    };
    Ok(groups.iter().map(link).collect())
}
