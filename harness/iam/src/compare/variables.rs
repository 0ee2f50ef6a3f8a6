//! Policy variables, which tie the parts of a request together.
//!
//! A witness comes from trying likely values for them. A proof that there is none splits each into its cases: absent,
//! one of the values that a condition pins it to, or any one value, which is then carried as a symbol.

use super::budget::{Bounded, first};
use super::examples;
use super::keys::KeySearch;
use super::rules::{Literal, Test};
use super::strings::{Reading, Setting};
use super::theory::{Theory, Verdict, demands, same_dimension, variables};
use super::values::meets;
use crate::Request;
use crate::condition::Operand;
use crate::pattern::Mode;
use crate::request::{Held, Key};
use crate::text::Text;
use crate::truth::Truth;

/// How many sets of values to try for a witness, before and after failing to prove that there is none.
const ATTEMPTS: [usize; 2] = [1, 256];

struct Binder<'a> {
    theory: &'a Theory<'a>,
    literals: &'a [Literal<'a>],
    keys: Vec<&'a Key>,
}

impl Theory<'_> {
    pub(super) fn check_with_variables(&self, literals: &[Literal<'_>], before: Option<&Request>) -> Bounded<Verdict> {
        let mut keys = variables(literals);
        // A key that is compared with another variable gets its value after that one.
        keys.sort_by_key(|key| {
            demands(key, literals).iter().any(|(own, _)| own.patterns().any(|pattern| pattern.is_open()))
        });
        let binder = Binder { theory: self, literals, keys };
        let witness = |mut attempts| first(before, |before| binder.witness(0, before.clone(), &mut attempts));
        Ok(match witness(ATTEMPTS[0])? {
            Some(request) => Verdict::Met(request),
            None if !binder.is_possible(0, self.start, &[])? => Verdict::Impossible,
            None => witness(ATTEMPTS[1])?.map_or(Verdict::Open, Verdict::Met),
        })
    }
}

impl Binder<'_> {
    /// Solves every part of the request that may have a variable in it, but for the keys that are bound.
    fn solve_rest(&self, request: &mut Request, reading: Reading, symbols: &[&str]) -> Bounded<bool> {
        for (at, literal) in self.literals.iter().enumerate() {
            let test = literal.atom.test;
            let bound = match test {
                Test::Condition(own) => self.keys.iter().any(|key| key.folded == own.key.folded),
                Test::Resource(_) => false,
                _ => continue,
            };
            let met = if bound {
                // With symbols about, the request does not hold the values that the test reads.
                let is_symbolic = !symbols.is_empty() && test.patterns().any(|pattern| pattern.is_open());
                is_symbolic
                    || matches!(test, Test::Condition(own) if symbols.contains(&own.key.folded.as_str()))
                    || meets(test.holds(request), literal.wanted, reading)
            } else {
                same_dimension(test, &self.literals[..at]).next().is_some()
                    || self.theory.solve(test, self.literals, request, reading, symbols)?
            };
            if !met {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn search<T>(&self, key: &Key, hints: &[String], setting: Setting<'_>, ask: impl FnOnce(KeySearch<'_>) -> T) -> T {
        ask(KeySearch { demands: &demands(key, self.literals), usage: self.theory.usage(key), hints, setting })
    }

    fn witness(&self, next: usize, mut request: Request, attempts: &mut usize) -> Bounded<Option<Request>> {
        let Some(key) = self.keys.get(next) else {
            *attempts -= 1;
            return Ok(self.solve_rest(&mut request, Reading::Sure, &[])?.then_some(request));
        };
        let setting = Setting { reading: Reading::Sure, request: &request, symbols: &[], budget: self.theory.budget };
        let mut hints = examples::values(&key.folded);
        let mut candidates = Vec::new();
        if *attempts > 1 {
            hints.push(format!("value{next}"));
            hints.extend(self.borrowed_values(key, &request)?);
        } else {
            hints.truncate(1);
        }
        for hint in hints.chunks(1) {
            let found = self.search(key, hint, setting, |search| search.one())?;
            candidates.push(found.unwrap_or_else(|| Held::One(Text::new(&hint[0]))));
        }
        candidates.insert(candidates.len().min(2), Held::Absent);
        candidates.extend(self.search(key, &hints, setting, |search| search.many())?);
        let mut tried = Vec::new();
        first(candidates, |held| {
            if *attempts == 0 || tried.contains(&held) {
                return Ok(None);
            }
            let mut request = request.clone();
            request.set(key, held.clone());
            tried.push(held);
            self.witness(next + 1, request, attempts)
        })
    }

    /// Values that would make a pattern with this variable meet another: those of the other variables, the key's own
    /// operands, and the pieces of the words that stand beside it.
    fn borrowed_values(&self, key: &Key, request: &Request) -> Bounded<Vec<String>> {
        const MOST: usize = 12;
        let of_others = self.keys.iter().filter_map(|other| match request.get(&other.folded) {
            Held::One(value) => Some(value.text.clone()),
            _ => None,
        });
        let own = demands(key, self.literals);
        let own = own.iter().flat_map(|(condition, _)| condition.patterns()).map(examples::filled);
        let mut values: Vec<String> = of_others.chain(own.take(MOST)).collect();
        let mut trial = request.clone();
        for test in self.literals.iter().map(|literal| literal.atom.test) {
            let with_key =
                test.patterns().filter(|pattern| pattern.variables().any(|own| own.key.folded == key.folded));
            for pattern in with_key.take(MOST) {
                let beside = same_dimension(test, self.literals).flat_map(|literal| literal.atom.test.patterns());
                for word in beside.filter(|other| !other.is_open()).take(MOST).map(examples::filled).map(Text::new) {
                    values.extend(first(pieces(&word.text), |piece| {
                        self.theory.budget.spend(8)?;
                        trial.set(key, Held::One(Text::new(piece)));
                        Ok((pattern.matches(&word, &trial) == Truth::True).then(|| piece.to_owned()))
                    })?);
                }
            }
        }
        Ok(values)
    }

    fn is_possible(&self, next: usize, request: &Request, symbols: &[&str]) -> Bounded<bool> {
        self.theory.budget.spend(32 + self.literals.len())?;
        let Some(key) = self.keys.get(next) else {
            let setting = Setting { reading: Reading::Possible, request, symbols, budget: self.theory.budget };
            let unmet = first(&self.keys, |key| {
                let met = self.search(key, &[], setting, |search| match request.get(&key.folded) {
                    _ if symbols.contains(&key.folded.as_str()) => Ok(search.one()?.is_some()),
                    Held::Absent => Ok(search.may_be_absent()),
                    Held::Unknown => Ok(search.many()?.is_some()),
                    Held::One(_) | Held::Many(_) => Ok(true),
                });
                Ok((!met?).then_some(()))
            });
            return Ok(unmet?.is_none() && self.solve_rest(&mut request.clone(), Reading::Possible, symbols)?);
        };
        let pinned = self.pinned(key);
        // A set of values, whatever they are, substitutes as nothing, and so does an unknown.
        let several = self.theory.usage(key).multivalued.then_some(Held::Unknown);
        let cases =
            pinned.iter().flatten().map(|value| Held::One(Text::new(*value))).chain([Held::Absent]).chain(several);
        let found = first(cases, |held| {
            let mut request = request.clone();
            request.set(key, held);
            Ok(self.is_possible(next + 1, &request, symbols)?.then_some(()))
        });
        Ok(found?.is_some()
            || (pinned.is_none() && self.is_possible(next + 1, request, &[symbols, &[&key.folded]].concat())?))
    }

    /// All the single values that a key can hold, if a condition lists them.
    fn pinned(&self, key: &Key) -> Option<Vec<&str>> {
        let listing = demands(key, self.literals).into_iter().filter(|(own, wanted)| *wanted != own.operator.negated);
        listing.filter(|(own, _)| own.operator.set.is_none()).find_map(|(condition, _)| {
            let literals = condition.values.iter().map(|listed| match &listed.value {
                Operand::Pattern(pattern) if pattern.mode != Mode::IgnoreCase => pattern.literal(),
                _ => None,
            });
            literals.collect()
        })
    }
}

/// The stretches of a word that start and end where a name does.
fn pieces(word: &str) -> impl Iterator<Item = &str> {
    let breaks = || word.match_indices(|found: char| !found.is_alphanumeric());
    let starts = std::iter::once(0).chain(breaks().map(|(at, mark)| at + mark.len()));
    starts.flat_map(move |start| {
        let ends = breaks().map(|(at, _)| at).chain([word.len()]);
        ends.filter(move |end| *end > start).map(move |end| &word[start..end])
    })
}
