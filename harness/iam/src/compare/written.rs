//! Differences that turn on symbols.
//!
//! No concrete request is sure to meet a symbol, so the search is run again with a placeholder for each. What it finds
//! is a grant that the other side's text lacks. That counts, unless something that the change took away may be the same
//! grant under another name.

use std::collections::HashMap;

use super::budget::Budget;
use super::rules::Half;
use super::{Difference, Findings, allows, search};
use crate::explain::statement_doubts;
use crate::fill::Filler;
use crate::principal::Naming;
use crate::statement::{Effect, Statement};
use crate::truth::Truth;
use crate::{Policy, PolicyKind, PolicySet, Request};

/// How many caveats a difference gets.
const MOST_CAVEATS: usize = 3;

/// Turns doubts into differences where it can.
pub(super) fn settle(findings: &mut Findings, new: &PolicySet, others: &[&PolicySet], half: Half, budget: &Budget) {
    let statements =
        others.iter().chain([&new]).flat_map(|set| policies(set, half)).flat_map(|(_, it)| it.statements());
    if findings.doubts.is_empty() || !statements.into_iter().any(Statement::has_symbol) {
        return;
    }
    let mut filler = Filler::new(|_| true);
    let filled_new = filled(new, &mut filler, false);
    let filled_others: Vec<_> = others.iter().map(|set| filled(set, &mut filler, true)).collect();
    let open = findings.doubts.iter().filter_map(|(place, _)| place.clone()).collect();
    let found = search(&filled_new, &Vec::from_iter(&filled_others), half, budget, Some(&open));
    let mut judge = Judge { new, others, half, budget, kept: HashMap::new() };
    for (mut difference, places) in found.differences {
        if let Some(caveats) = judge.caveats(&difference, &filler.emptied(&difference.witness)) {
            difference.caveats = caveats;
            findings.doubts.retain(|(place, _)| place.as_ref().is_none_or(|place| !places.contains(place)));
            findings.differences.push((difference, places));
        }
    }
}

/// What is unknown in whole is left out, and on the side that is to refuse, so is any Allow that is only in doubt.
fn filled(set: &PolicySet, filler: &mut Filler, is_to_refuse: bool) -> PolicySet {
    let mut statement = |statement: &Statement| {
        let mut filled = filler.statement(statement);
        let is_left_out = statement.effect.is_none() || (is_to_refuse && statement.may(Effect::Allow));
        let has_symbolic_proviso = statement.provisos.iter().any(|proviso| proviso.id.is_some());
        if is_left_out && has_symbolic_proviso {
            // It keeps its position, by which the others are cited.
            (filled.action.negated, filled.action.entries) = (false, Vec::new());
        } else if is_left_out && !filled.action.negated {
            filled.action.entries.retain(|listed| listed.value.blanks().next().is_none());
        }
        filled
    };
    let mut policy = |policy: &Policy| policy.with_statements(policy.statements().iter().map(&mut statement).collect());
    let mut levels = |levels: &[Vec<Policy>]| levels.iter().map(|it| it.iter().map(&mut policy).collect()).collect();
    let (scps, rcps) = (levels(&set.scps), levels(&set.rcps));
    PolicySet {
        identity: set.identity.iter().map(&mut policy).collect(),
        boundary: set.boundary.as_ref().map(&mut policy),
        session: set.session.as_ref().map(&mut policy),
        resource: set.resource.as_ref().map(&mut policy),
        scps,
        rcps,
    }
}

/// The policies of one half, each with its layer. Both kinds of resource policy are `Resource`.
fn policies(set: &PolicySet, half: Half) -> Vec<(PolicyKind, &Policy)> {
    let mut layers = match half {
        Half::Resource => vec![(PolicyKind::Resource, set.resource.as_slice())],
        Half::Caller => vec![
            (PolicyKind::Identity, &set.identity[..]),
            (PolicyKind::Boundary, set.boundary.as_slice()),
            (PolicyKind::Session, set.session.as_slice()),
        ],
    };
    layers.extend(set.scps.iter().filter(|_| half == Half::Caller).map(|level| (PolicyKind::Scp, &level[..])));
    layers.extend(set.rcps.iter().map(|level| (PolicyKind::Rcp, &level[..])));
    layers.into_iter().flat_map(|(kind, policies)| policies.iter().map(move |policy| (kind, policy))).collect()
}

struct Judge<'a> {
    new: &'a PolicySet,
    others: &'a [&'a PolicySet],
    half: Half,
    budget: &'a Budget,
    kept: HashMap<(*const Statement, Effect), bool>,
}

impl Judge<'_> {
    /// The unknowns that may undo a difference. `None` if it is only a doubt.
    fn caveats(&mut self, difference: &Difference, witness: &Request) -> Option<Vec<String>> {
        let (new, old) = (self.new, *self.others.first()?);
        if self.others.iter().any(|set| allows(set, self.half, witness) == Truth::True) {
            return None;
        }
        let mut caveats = Vec::new();
        for (own, opposite, effect) in [(old, new, Effect::Allow), (new, old, Effect::Deny)] {
            for (layer, policy) in policies(own, self.half) {
                let is_layer = layer == difference.refused_by || layer == PolicyKind::Resource;
                if effect == Effect::Allow && (difference.is_deny || !is_layer) {
                    continue;
                }
                for statement in policy.statements().iter().filter(|it| may_apply(it, effect, witness)) {
                    // A new Deny beside a new Allow replaces nothing.
                    let may_be_replaced = effect == Effect::Allow || difference.is_deny;
                    if may_be_replaced && !self.is_kept(statement, effect, layer, opposite) {
                        return None;
                    }
                    let what =
                        if effect == Effect::Allow { "may allow it on the other side too" } else { "may deny it" };
                    let doubts = statement_doubts(statement, witness);
                    let why = doubts.first().filter(|_| statement.has_symbol()).map(|it| format!(": {}", it.reason));
                    caveats.push(format!("the policy at {} {what}{}", statement.span, why.unwrap_or_default()));
                }
            }
        }
        caveats.dedup();
        caveats.truncate(MOST_CAVEATS);
        Some(caveats)
    }

    /// Whether the opposite side has all that the statement allows, or denies, whatever the symbols hold.
    fn is_kept(&mut self, statement: &Statement, effect: Effect, layer: PolicyKind, opposite: &PolicySet) -> bool {
        *self.kept.entry((statement, effect)).or_insert_with(|| {
            let alone = |statements: Vec<&Statement>| {
                let allows = statements.into_iter().map(|it| Statement { effect: Some(Effect::Allow), ..it.clone() });
                let kind = if self.half == Half::Caller { PolicyKind::Identity } else { PolicyKind::Resource };
                PolicySet::from(Policy::new(kind, statement.span.clone(), 0, allows.collect()))
            };
            let beside = policies(opposite, self.half).into_iter().filter(|(kind, _)| *kind == layer);
            let beside = beside.flat_map(|(_, policy)| policy.statements()).filter(|it| it.may(effect)).collect();
            let excess = search(&alone(vec![statement]), &[&alone(beside)], self.half, self.budget, None);
            excess.differences.is_empty() && excess.doubts.is_empty()
        })
    }
}

fn may_apply(statement: &Statement, effect: Effect, request: &Request) -> bool {
    let reaches = || match effect {
        Effect::Allow => statement.grants_to(Naming::Account, request),
        Effect::Deny => statement.denies_to(request, false),
    };
    let applies = || statement.action_matches(request).and(|| statement.scope_matches(request)).and(reaches);
    statement.may(effect) && applies() != Truth::False
}
