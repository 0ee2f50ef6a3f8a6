//! `diff`: what one set of files grants that another does not.

use seatrial_inputs::Inputs;
use seatrial_report::{Comparison, Finding, Severity};
use seatrial_source::InputError;

use crate::{modules, network, policy, rbac, unread};

/// Compares IAM policies, RBAC and who can reach a cluster, all by meaning.
pub fn diff(old: &Inputs, new: &Inputs) -> Result<Comparison, Vec<InputError>> {
    let mut found = Vec::new();
    for area in [policy::diff, rbac::diff, network::diff] {
        found.extend(area(old, new)?);
    }
    let mut all = Comparison::default();
    all.unknown = blind_spots(old, new);
    all.unknown.extend(modules::moved_charts(old, new).into_iter().map(|(finding, _)| finding));
    if found.is_empty() && all.unknown.is_empty() {
        all.unknown.push(nothing_compared());
    }
    found.into_iter().for_each(|comparison| all.merge(comparison));
    drop_unproven(&mut all, old, new);
    Ok(all)
}

/// Drops the gains or the losses that may only be a module which one side could not read.
pub(crate) fn drop_unproven(comparison: &mut Comparison, old: &Inputs, new: &Inputs) {
    let [old_lacks, new_lacks] = modules::one_sided(old, new);
    comparison.gained.retain(|_| !old_lacks);
    comparison.lost.retain(|_| !new_lacks);
}

pub(crate) fn nothing_compared() -> Finding {
    Finding::new("nothing-judged", Severity::Unknown, "found nothing to compare")
        .help("give IAM policies, Terraform, Kubernetes RBAC, or a kOps or HyperShift cluster")
}

/// What either side holds that could not be read.
pub(crate) fn blind_spots(old: &Inputs, new: &Inputs) -> Vec<Finding> {
    let (mut findings, places): (Vec<_>, Vec<_>) = modules::moved_unread(old, new).into_iter().unzip();
    let places = places.concat();
    for finding in unread(new).into_iter().chain(unread(old)) {
        let told = finding.location.as_ref().is_some_and(|label| places.contains(&label.span));
        if !told && !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    findings
}
