//! Whether some atoms can be true and others false in one request, and in which.

use rustc_hash::FxHashMap;

use super::budget::{Bounded, Budget, first};
use super::keys::{KeySearch, KeyUse};
use super::rules::{Literal, Test};
use super::strings::{self, Clause, Reading, Setting};
use super::values::{Demand, meets};
use super::{callers, examples};
use crate::condition::Operand;
use crate::operator::Quantifier;
use crate::pattern::Mode;
use crate::request::Key;
use crate::text::Text;
use crate::{Doubt, Request};

pub(super) enum Verdict {
    Met(Request),
    /// No request was found that surely meets them, and it was not proved that none may.
    Open,
    Impossible,
}

pub(super) struct Theory<'a> {
    pub(super) keys: &'a FxHashMap<&'a str, KeyUse>,
    /// The request that a search starts from.
    pub(super) start: &'a Request,
    /// The action is not to be varied.
    pub(super) fixed_action: bool,
    pub(super) resources: &'a [String],
    pub(super) budget: &'a Budget,
}

impl Theory<'_> {
    /// Given a request that meets all the literals but the last, if one is known.
    pub(super) fn check(&self, literals: &[Literal<'_>], before: Option<&Request>) -> Bounded<Verdict> {
        let Some(last) = literals.last().map(|literal| literal.atom.test) else { return Ok(Verdict::Open) };
        self.budget.spend(16 + literals.iter().map(|literal| literal.atom.test.cost()).sum::<usize>())?;
        if matches!(last, Test::Resource(_) | Test::Condition(_)) && !variables(literals).is_empty() {
            return self.check_with_variables(literals, before);
        }
        if let Some(before) = before {
            let mut request = before.clone();
            if self.solve(last, literals, &mut request, Reading::Sure, &[])? {
                return Ok(Verdict::Met(request));
            }
            if same_dimension(last, literals).all(|literal| self.is_crisp(literal.atom.test)) {
                return Ok(Verdict::Impossible);
            }
        }
        let possible = self.solve(last, literals, &mut self.start.clone(), Reading::Possible, &[])?;
        Ok(if possible { Verdict::Open } else { Verdict::Impossible })
    }

    /// Whether the test has no variable, and is true or false for every request.
    pub(super) fn is_crisp(&self, test: Test<'_>) -> bool {
        test.unknown().is_none() && self.unsettled(test).is_none() && !test.patterns().any(|pattern| pattern.is_open())
    }

    /// What AWS leaves open about the test, if anything.
    pub(super) fn unsettled(&self, test: Test<'_>) -> Option<Doubt> {
        let Test::Condition(condition) = test else { return None };
        let (operator, usage) = (condition.operator, self.usage(&condition.key));
        let has = |wanted: fn(&Operand) -> bool| condition.values.iter().any(|listed| wanted(&listed.value));
        let case = match operator.set {
            _ if has(|operand| matches!(operand, Operand::ShortArn(_))) => "an ARN with fewer than six fields",
            _ if has(|operand| *operand == Operand::Malformed) => "a value of another type",
            _ if usage.is_mixed => "a key that other operators read as another type",
            None if usage.multivalued && operator.test == crate::operator::Test::Null => "an empty set",
            None if usage.multivalued => "a multivalued key",
            Some(Quantifier::ForAnyValue) if operator.if_exists => "an absent key",
            Some(_) if !usage.multivalued => "an empty tag",
            _ if operator.test == crate::operator::Test::Arn && operator.negated => "a value that is no ARN",
            _ => return None,
        };
        let reason =
            format!("it turns on what `{}` does with {case}, which AWS does not settle", condition.operator_name);
        Some(Doubt::new(reason, &condition.span))
    }

    pub(super) fn usage(&self, key: &Key) -> KeyUse {
        self.keys.get(key.folded.as_str()).copied().unwrap_or_default()
    }

    /// Sets the part of the request that `test` reads, so that it meets the literals on that part.
    pub(super) fn solve(
        &self,
        test: Test<'_>,
        literals: &[Literal<'_>],
        request: &mut Request,
        reading: Reading,
        symbols: &[&str],
    ) -> Bounded<bool> {
        let setting = Setting { reading, request, symbols, budget: self.budget };
        let own = || same_dimension(test, literals);
        let clauses = own().filter_map(|literal| match literal.atom.test {
            Test::Action(entries) | Test::Resource(entries) => {
                let mut clause = Clause::new(literal.wanted != entries.negated);
                entries.patterns().for_each(|pattern| clause.add(pattern, setting));
                Some(clause)
            }
            _ => None,
        });
        Ok(match test {
            Test::Unknown(_) => reading == Reading::Possible,
            Test::Action(_) if self.fixed_action => {
                own().all(|own| meets(own.atom.test.holds(request), own.wanted, reading))
            }
            Test::Action(_) => {
                let well_formed =
                    [Clause::of(&["?*:?*"], Mode::Plain, true), Clause::of(&["*:*:*"], Mode::Plain, false)];
                let hint = std::slice::from_ref(&self.start.folded_action);
                let found = strings::find(clauses.chain(well_formed).collect(), hint, setting)?;
                found
                    .map(|action| request.set_action(if action == hint[0] { self.start.action() } else { &action }))
                    .is_some()
            }
            Test::Resource(_) => {
                let found = strings::find(clauses.collect(), self.resources, setting)?;
                found.map(|resource| request.resource = Text::new(resource)).is_some()
            }
            Test::Condition(condition) => {
                let (demands, hints) = (demands(&condition.key, literals), examples::values(&condition.key.folded));
                let found = KeySearch { demands: &demands, usage: self.usage(&condition.key), hints: &hints, setting }
                    .find()?;
                found.map(|held| request.set(&condition.key, held)).is_some()
            }
            Test::Principal(..) => {
                let readings: Vec<_> =
                    own().filter_map(|it| Some((it, callers::reading(it, own(), reading)?))).collect();
                let own = || readings.iter().map(|(literal, _)| *literal);
                let elements = own().filter_map(callers::element);
                let found = first(callers::candidates(elements.flat_map(|element| element.values())), |caller| {
                    self.budget.spend(own().map(|own| 8 * own.atom.test.cost()).sum())?;
                    request.principal = Some(caller);
                    let is_met =
                        |(own, reading): &(&Literal<'_>, _)| meets(own.atom.test.holds(request), own.wanted, *reading);
                    Ok(readings.iter().all(is_met).then_some(()))
                });
                found?.is_some()
            }
        })
    }
}

pub(super) fn same_dimension<'s, 'a>(
    test: Test<'s>,
    literals: &'s [Literal<'a>],
) -> impl Iterator<Item = &'s Literal<'a>> {
    literals.iter().filter(move |literal| test.shares_dimension(literal.atom.test))
}

pub(super) fn demands<'a>(key: &Key, literals: &[Literal<'a>]) -> Vec<Demand<'a>> {
    let demand = |literal: &Literal<'a>| match literal.atom.test {
        Test::Condition(condition) if condition.key.folded == key.folded => Some((condition, literal.wanted)),
        _ => None,
    };
    literals.iter().filter_map(demand).collect()
}

/// The keys that the literals substitute.
pub(super) fn variables<'a>(literals: &[Literal<'a>]) -> Vec<&'a Key> {
    let patterns = literals.iter().flat_map(|literal| literal.atom.test.patterns()).filter(|pattern| pattern.is_open());
    let mut keys: Vec<&Key> = patterns.flat_map(|pattern| pattern.variables()).map(|variable| &variable.key).collect();
    keys.sort_by_key(|key| &key.folded);
    keys.dedup_by_key(|key| &key.folded);
    keys
}
