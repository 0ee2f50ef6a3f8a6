//! `diff`: what one set of files grants that another does not.

use seatrial_inputs::Inputs;
use seatrial_report::{Comparison, Finding, Severity};
use seatrial_source::InputError;

use crate::{network, policy, rbac};

/// Compares IAM policies, RBAC and who can reach a cluster, all by meaning.
pub fn diff(old: &Inputs, new: &Inputs) -> Result<Comparison, Vec<InputError>> {
    let mut found = Vec::new();
    for area in [policy::diff, rbac::diff, network::diff] {
        found.extend(area(old, new)?);
    }
    let mut all = Comparison::default();
    if found.is_empty() {
        all.unknown.push(Finding::new("nothing-judged", Severity::Unknown, "found nothing to compare"));
    }
    found.into_iter().for_each(|comparison| all.merge(comparison));
    Ok(all)
}
