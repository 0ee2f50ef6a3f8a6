//! The exact comparison of policy sets over all requests. `docs/comparison.md` has the method.

mod automaton;
mod budget;
mod callers;
mod difference;
mod examples;
mod excess;
mod found;
mod keys;
mod rules;
mod search;
mod strings;
mod theory;
mod values;
mod variables;
mod written;

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use self::budget::Budget;
pub use self::difference::Difference;
use self::excess::Question;
use self::found::Place;
use self::rules::{Half, Rules, Side};
use crate::truth::Truth;
use crate::{AccessLevel, Decision, Doubt, PolicySet, Request};

/// What one side allows and the others do not. With neither differences nor doubts, it is proved that there is nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excess {
    /// The most powerful first.
    pub differences: Vec<Difference>,
    /// Why there may be more.
    pub doubts: Vec<Doubt>,
}

impl Excess {
    /// Whether there is any, if that is known.
    pub fn exists(&self) -> Option<bool> {
        (!self.differences.is_empty() || self.doubts.is_empty()).then_some(!self.differences.is_empty())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    pub gained: Excess,
    pub lost: Excess,
}

/// Compares two policy sets over all requests.
///
/// A resource or trust policy is compared by itself, as what it lets in from any account.
pub fn compare(old: &PolicySet, new: &PolicySet) -> Comparison {
    Comparison { gained: beyond(new, &[old]), lost: beyond(old, &[new]) }
}

/// What `new` allows and none of the `others` does. Each of them is judged alone, so that the Deny of one takes nothing
/// from another. The result is told against the first.
pub fn beyond(new: &PolicySet, others: &[&PolicySet]) -> Excess {
    let nothing = PolicySet::default();
    let others = if others.is_empty() { &[&nothing][..] } else { others };
    let budget = Budget::new();
    let mut excess = Excess::default();
    let halves = [(Half::Caller, !new.identity.is_empty()), (Half::Resource, new.resource.is_some())];
    for (half, _) in halves.into_iter().filter(|(_, allows_any)| *allows_any) {
        let mut findings = search(new, others, half, &budget, None);
        written::settle(&mut findings, new, others, half, &budget);
        // An action that the catalog lacks may be anything.
        findings.differences.sort_by_key(|(difference, _)| Reverse(difference.level.unwrap_or(AccessLevel::Write)));
        excess.differences.extend(findings.differences.into_iter().map(|(difference, _)| difference));
        excess.doubts.extend(findings.doubts.into_iter().map(|(_, doubt)| doubt));
    }
    let mut seen = FxHashSet::default();
    excess.doubts.retain(|doubt| seen.insert((doubt.reason.clone(), doubt.span.to_string())));
    excess
}

/// An [`Excess`], with where each part of it arose.
#[derive(Default)]
struct Findings {
    differences: Vec<(Difference, Vec<Place>)>,
    doubts: Vec<(Option<Place>, Doubt)>,
}

/// Compares one half of the sets, at some places or at all. There is at least one other set.
fn search(
    new: &PolicySet,
    others: &[&PolicySet],
    half: Half,
    budget: &Budget,
    only: Option<&FxHashSet<Place>>,
) -> Findings {
    let mut rules = Rules::default();
    let new_side = rules.side(new, half);
    let sides: Vec<Side<'_>> = others.iter().map(|set| rules.side(set, half)).collect();
    let question = Question { rules: &rules, new: &new_side, old: &sides[0], others: &sides[1..], budget };
    let (mut found, mut findings) = (Vec::new(), Findings::default());
    question.answer(&mut found, &mut findings.doubts);
    if let Some(only) = only {
        found.retain_mut(|it| {
            it.resources.retain(|resource| only.contains(&Place::new(it.rule, it.obstacle, it.action, *resource)));
            !it.resources.is_empty()
        });
    }
    let shows = |witness: &Request| {
        allows(new, half, witness) == Truth::True && others.iter().all(|set| allows(set, half, witness) == Truth::False)
    };
    for (mut difference, places) in difference::grouped(&question, found) {
        if let Some(witness) = difference::with_named_caller(&difference.witness).filter(shows) {
            difference.witness = witness;
        }
        if shows(&difference.witness) {
            findings.differences.push((difference, places));
            continue;
        }
        // The search takes a key with a symbol for a key like any other, and the evaluator does not.
        let statements = rules.rules.iter().map(|rule| rule.statement);
        let unkeyed = statements.filter(|it| !it.unkeyed.is_empty() && it.may_have_action(&difference.witness));
        let doubt = unkeyed.min_by_key(|it| it.span != difference.statement.span).and_then(|it| it.doubt.clone());
        // And it keeps a star within its field of an ARN, where the evaluator allows for both readings.
        let doubt = doubt.or_else(|| {
            let mut resources = rules.rules.iter().filter_map(|rule| rule.statement.resource.as_ref());
            let open = resources.find(|it| it.may_run_on(&difference.witness))?;
            Some(Doubt::new("it turns on whether a `*` runs on past a colon, which AWS does not settle", &open.span))
        });
        let doubt =
            doubt.unwrap_or_else(|| Doubt::new("the evaluator did not confirm a difference here", &difference.span));
        findings.doubts.extend(places.into_iter().map(|place| (Some(place), doubt.clone())));
    }
    findings
}

/// The evaluator's word on one half of a set.
fn allows(set: &PolicySet, half: Half, request: &Request) -> Truth {
    let decision = match half {
        Half::Caller => PolicySet { resource: None, ..set.clone() }.decide(request),
        Half::Resource => {
            let votes = PolicySet { resource: set.resource.clone(), rcps: set.rcps.clone(), ..PolicySet::default() }
                .votes(request);
            return votes.resource[0].min(!votes.denied);
        }
    };
    match decision {
        Decision::Allow => Truth::True,
        Decision::Unknown => Truth::Unknown,
        Decision::ExplicitDeny | Decision::ImplicitDeny => Truth::False,
    }
}
