//! Findings that repeat over many objects are shown once.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::{Finding, ONLY_ENVIRONMENT};

/// Findings that say the same thing.
pub(super) struct Group<'a> {
    pub(super) first: &'a Finding,
    others: Vec<&'a Finding>,
}

/// Groups findings, the weightiest first and otherwise in their own order.
pub(super) fn group(findings: &[Finding]) -> Vec<Group<'_>> {
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut index = HashMap::new();
    for finding in findings {
        let at = *index.entry((finding.rule, finding.severity, &finding.message, &finding.fix)).or_insert(groups.len());
        match groups.get_mut(at) {
            Some(group) => group.others.push(finding),
            None => groups.push(Group { first: finding, others: Vec::new() }),
        }
    }
    groups.sort_by_key(|group| Reverse(group.first.severity));
    groups
}

impl Group<'_> {
    /// Where any of them holds. A repository that does not branch has no need to be told.
    pub(super) fn environments(&self) -> Vec<String> {
        let mut seen = HashSet::from([ONLY_ENVIRONMENT]);
        let all = [self.first].into_iter().chain(self.others.iter().copied()).flat_map(|it| &it.environments);
        all.filter(|name| seen.insert(name.as_str())).cloned().collect()
    }

    /// Each of the others, by object and place, once.
    pub(super) fn elsewhere(&self) -> Vec<String> {
        let mut seen: HashSet<_> = whereabouts(self.first).into_iter().collect();
        self.others.iter().filter_map(|other| whereabouts(other)).filter(|place| seen.insert(place.clone())).collect()
    }
}

fn whereabouts(finding: &Finding) -> Option<String> {
    match (&finding.object, &finding.location) {
        (Some(object), Some(label)) => Some(format!("{object} ({})", label.span)),
        (Some(object), None) => Some(object.clone()),
        (None, label) => label.as_ref().map(|label| label.span.to_string()),
    }
}
