//! `diff`: what one set of files grants that another does not.

use seatrial_report::{Comparison, Finding, Severity};
use seatrial_source::InputError;

use crate::sides::{Both, Files};
use crate::{charts, modules, network, policy, rbac, unknowns, unread};

/// What one area makes of a change. `None` when neither side has anything of it.
type Area = fn(Both<Files>) -> Result<Option<Comparison>, Vec<InputError>>;

/// The areas whose gains are lists of values, and not IAM statements.
pub(crate) const LISTED_AREAS: [Area; 3] = [policy::accounts::diff, rbac::diff, network::diff];

/// Compares IAM policies, RBAC and who can reach a cluster, all by meaning.
pub fn diff<'a>(old: impl Into<Files<'a>>, new: impl Into<Files<'a>>) -> Result<Comparison, Vec<InputError>> {
    let sides = [old.into(), new.into()];
    let mut found = Vec::from_iter(policy::diff(sides)?);
    for area in LISTED_AREAS {
        found.extend(area(sides)?);
    }
    let mut all = Comparison::default();
    all.unknown = blind_spots(sides);
    all.unknown.extend(charts::unread(sides).into_iter().map(|chart| chart.finding));
    if found.is_empty() && all.unknown.is_empty() {
        all.unknown.push(nothing_compared());
    }
    found.into_iter().for_each(|comparison| all.merge(comparison));
    drop_unproven(&mut all, sides);
    Ok(all)
}

/// Drops the gains or the losses that may only be a module which one side could not read.
pub(crate) fn drop_unproven(comparison: &mut Comparison, sides: Both<Files>) {
    let [old_lacks, new_lacks] = modules::one_sided(sides);
    comparison.gained.retain(|_| !old_lacks);
    comparison.lost.retain(|_| !new_lacks);
}

pub(crate) fn nothing_compared() -> Finding {
    Finding::new("nothing-judged", Severity::Unknown, "found nothing to compare")
        .help("give IAM policies, Terraform, Kubernetes RBAC, or a kOps or HyperShift cluster")
}

/// What either side holds that could not be read.
pub(crate) fn blind_spots(sides: Both<Files>) -> Vec<Finding> {
    let (mut findings, places): (Vec<_>, Vec<_>) = modules::moved_unread(sides).into_iter().unzip();
    let places = places.concat();
    for finding in sides.iter().rev().flat_map(|side| unread(side.inputs)) {
        let told = finding.location.as_ref().is_some_and(|label| places.contains(&label.span));
        if !told && !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    findings.extend(unknowns::perhaps_changed(sides));
    findings
}
