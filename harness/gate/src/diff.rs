//! `diff`: what one set of files grants that another does not.

use rayon::prelude::*;
use seatrial_inputs::Repository;
use seatrial_report::Comparison;
use seatrial_source::InputError;

use crate::compare::{self, Compared, Folders};
use crate::environment::{Environment, is_unchanged};
use crate::options::CheckOptions;
use crate::partition::{Group, partition};
use crate::{errors, merged, settle};

/// Compares IAM policies, RBAC and who can reach a cluster, all by meaning, in each environment.
///
/// # Errors
/// For a file that was named and cannot be used.
pub fn diff(old: &Repository, new: &Repository) -> Result<Comparison, Vec<InputError>> {
    let (sides, options) = ([old, new], CheckOptions::default());
    let (groups, folders) = (partition(&sides, &[], &[])?, Folders::new(sides));
    let one = |group: &'_ Group| {
        let [old, new] = &[0, 1].map(|side| Environment::new(group, side, sides[side], &options));
        let Compared { pairs, listed, unjudged } = compare::environment([old, new], &folders)?;
        let mut all = Comparison::default();
        pairs.iter().for_each(|pair| all.merge(pair.compare()));
        all.merge(listed);
        all.unknown.extend(unjudged.into_iter().map(|it| it.finding));
        Ok(all)
    };
    // What a user names is parsed even if it is unchanged, so that a malformed file is not called equal.
    let has_named = sides.iter().any(|side| side.files.iter().any(|file| file.is_named));
    let changed = Vec::from_iter(groups.iter().filter(|group| has_named || !is_unchanged(group)));
    let each = errors::all(changed.par_iter().map(|group| one(group)).collect())?;
    let mut all = merged::comparison(changed.iter().map(|group| group.name.as_str()).zip(each));
    all.unknown.extend(settle::remarks(&sides));
    all.unknown.extend(settle::nothing_compared(sides, false));
    Ok(all)
}
