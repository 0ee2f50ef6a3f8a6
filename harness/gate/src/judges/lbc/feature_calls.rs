//! The checks that each optional feature leads to in each release, so that a feature whose checks are all allowed need
//! not be simulated. The tests generate `feature_calls.tsv` from the controller, and fail when it is stale.

use std::collections::BTreeSet;

use seatrial_provision::controller::Release;

use super::setup::Setup;

/// Each line has runs of releases, features by their position, and one check.
const TABLE: &str = include_str!("feature_calls.tsv");

/// The positions of the features that surely work. Of the others, only a simulation can tell.
pub(super) fn working(setup: &Setup) -> BTreeSet<usize> {
    let release = setup.settings.release().min(Release::NEWEST);
    // The name goes into tags, and AWS refuses some.
    let name = &setup.plan.cluster_name;
    let is_listed = release.is_known()
        && (1..=100).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        && setup.settings.makes_usual_calls()
        && setup.plan.node_group_tags.is_empty()
        && !setup.plan.pods_off_instances;
    let Some(policies) = setup.policies.as_ref().filter(|_| is_listed) else { return BTreeSet::new() };
    let (mut listed, mut doubted) = (BTreeSet::new(), BTreeSet::new());
    for (features, check) in TABLE.lines().filter_map(|line| row(line, release)) {
        let is_allowed = policies.allow_line(check, setup.site(), setup.role_arn.as_deref());
        let features = features.split(',').filter_map(|it| it.parse::<usize>().ok());
        if is_allowed { &mut listed } else { &mut doubted }.extend(features);
    }
    &listed - &doubted
}

/// The features and the check of a line that is about this release.
fn row(line: &str, release: Release) -> Option<(&str, &str)> {
    let (runs, rest) = line.split_once('\t')?;
    let holds = |run: &str| {
        let (first, last) = run.split_once("..")?;
        Some(release >= first.parse().ok()? && release <= last.parse().ok()?)
    };
    runs.split(',').any(|run| holds(run) == Some(true)).then(|| rest.split_once('\t'))?
}

#[cfg(test)]
mod tests;
