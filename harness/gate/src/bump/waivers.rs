//! Applies waivers to gains, and keeps account of which were needed.

use seatrial_iam::PolicySet;
use seatrial_report::{Change, Comparison, Finding, Severity};

use crate::config::{Access, Waiver};
use crate::policy::{self, Pair};

/// A change with more combinations of values than this is never waived.
const MOST_POINTS: usize = 100_000;

pub(super) struct Waivers<'a> {
    all: &'a [Waiver],
    today: &'a str,
    used: Vec<bool>,
}

impl<'a> Waivers<'a> {
    pub(super) fn new(all: &'a [Waiver], today: &'a str) -> Self {
        Self { all, today, used: vec![false; all.len()] }
    }

    fn has_expired(&self, waiver: &Waiver) -> bool {
        waiver.expires.as_deref().is_some_and(|day| day < self.today)
    }

    fn in_force(&self, object: Option<&str>) -> Vec<(usize, &'a Waiver)> {
        self.all.iter().enumerate().filter(|(_, waiver)| !self.has_expired(waiver) && waiver.is_for(object)).collect()
    }

    /// What the new side of a pair grants beyond the accepted sets and every waiver.
    pub(super) fn excess(&mut self, pair: &Pair, accepted: &[&PolicySet]) -> Comparison {
        let fitting = |(at, waiver): (usize, &'a Waiver)| match &waiver.access {
            Access::Iam { set, principals } if *principals == pair.trust => Some((at, &**set)),
            _ => None,
        };
        let mut needed: Vec<_> = self.in_force(pair.object.as_deref()).into_iter().filter_map(fitting).collect();
        let beyond = |waivers: &[(usize, &PolicySet)]| {
            let sets: Vec<_> = accepted.iter().copied().chain(waivers.iter().map(|(_, set)| *set)).collect();
            policy::beyond(&pair.new, &sets)
        };
        let excess = beyond(&needed);
        for at in (0..needed.len()).rev() {
            let waiver = needed.remove(at);
            if beyond(&needed) != excess {
                needed.insert(at, waiver);
            }
        }
        needed.iter().for_each(|(at, _)| self.used[*at] = true);
        excess
    }

    /// Whether the waivers between them accept the whole scope of a change to RBAC or to the network.
    pub(super) fn cover(&mut self, change: &Change) -> bool {
        let size = change.scope.iter().fold(1_usize, |size, (_, values)| size.saturating_mul(values.len()));
        if change.scope.is_empty() || !(1..=MOST_POINTS).contains(&size) {
            return false;
        }
        let waivers = self.in_force(change.object.as_deref());
        let mut whole = true;
        for mut number in 0..size {
            let mut point = Vec::new();
            for (dimension, values) in &change.scope {
                point.push((*dimension, values[number % values.len()].as_str()));
                number /= values.len();
            }
            match waivers.iter().find(|(_, waiver)| waiver.accepts(&point)) {
                Some((at, _)) => self.used[*at] = true,
                None => whole = false,
            }
        }
        whole
    }

    /// A finding for each waiver, so that none acts unseen.
    pub(super) fn findings(&self, earlier: &[Waiver]) -> Vec<Finding> {
        let finding = |(waiver, used): (&Waiver, &bool)| {
            let reason = &waiver.reason;
            let finding = match &waiver.expires {
                Some(day) if self.has_expired(waiver) => {
                    Finding::new("waiver-expired", Severity::Warning, format!("a waiver expired on {day}: {reason}"))
                        .help("remove it, or give it a later `expires`")
                }
                _ if !earlier.iter().any(|other| other.has_terms_of(waiver)) => {
                    let effect = if *used { "it accepts a gain of this same change" } else { "it accepts nothing yet" };
                    Finding::new("waiver-added", Severity::Warning, format!("the change adds a waiver: {reason}"))
                        .note(effect)
                }
                _ if *used => Finding::new("waiver-used", Severity::Note, format!("a waiver accepts a gain: {reason}")),
                _ => Finding::new("waiver-unused", Severity::Warning, format!("a waiver is unused: {reason}"))
                    .help("remove it once the access that it accepted has merged"),
            };
            finding.at(&waiver.span, "")
        };
        self.all.iter().zip(&self.used).map(finding).collect()
    }
}
