//! The search for a request that satisfies a formula over atoms.
//!
//! It keeps one concrete request. The evaluator finds a part of the formula that this request fails, the search
//! branches on the ways to mend that part, and the theory gives the next request. So it looks only at the statements
//! that get in the way. Where no sure request is left, it goes on without one, to learn whether any is possible.

use super::budget::{Bounded, Spent, first};
use super::rules::{Literal, Test};
use super::theory::{Theory, Verdict};
use crate::{Doubt, Request};

pub(super) enum Formula<'a> {
    Is(Literal<'a>),
    All(Vec<Formula<'a>>),
    Any(Vec<Formula<'a>>),
}

#[derive(Clone)]
pub(super) enum Answer {
    Witness(Request),
    None,
    /// With no reason if the budget ran out.
    Unknown(Option<Doubt>),
}

struct Search<'s, 'a> {
    theory: &'s Theory<'s>,
    /// The formula, and the branches taken in it.
    goals: Vec<&'s Formula<'a>>,
    literals: Vec<Literal<'a>>,
    /// Some request may satisfy the formula.
    is_open: bool,
    doubt: Option<Doubt>,
}

/// It bounds the stack.
const DEEPEST: usize = 500;

pub(super) fn satisfy<'a>(goals: &[&Formula<'a>], theory: &Theory<'_>) -> Answer {
    theory.budget.next_question();
    let goals = goals.iter().rev().copied().collect();
    let mut search = Search { theory, goals, literals: Vec::new(), is_open: false, doubt: None };
    match search.step(Some(theory.start)) {
        Ok(Some(witness)) => Answer::Witness(witness),
        Ok(None) if !search.is_open => Answer::None,
        Ok(None) => Answer::Unknown(search.doubt),
        Err(Spent) => {
            Answer::Unknown(search.doubt.or_else(|| search.literals.iter().find_map(|own| own.atom.test.unknown())))
        }
    }
}

impl<'s, 'a> Search<'s, 'a> {
    fn step(&mut self, request: Option<&Request>) -> Bounded<Option<Request>> {
        if self.goals.len() + self.literals.len() > DEEPEST {
            return Err(Spent);
        }
        if request.is_none() && self.is_open {
            return Ok(None);
        }
        match self.next(request)? {
            Some(Formula::Is(literal)) => self.assume(*literal, request),
            Some(Formula::Any(branches) | Formula::All(branches)) => self.branch(branches, request),
            None => {
                if request.is_none() {
                    (self.is_open, self.doubt) = (true, self.reason());
                }
                Ok(request.cloned())
            }
        }
    }

    fn assumed(&self, literal: &Literal<'_>) -> Option<bool> {
        self.literals.iter().find(|own| own.atom.id == literal.atom.id).map(|own| own.wanted)
    }

    fn check(&mut self, literal: Literal<'a>, request: Option<&Request>) -> Bounded<Verdict> {
        if self.assumed(&literal) == Some(!literal.wanted) {
            return Ok(Verdict::Impossible);
        }
        self.literals.push(literal);
        let verdict = self.theory.check(&self.literals, request)?;
        self.literals.pop();
        Ok(verdict)
    }

    fn assume(&mut self, literal: Literal<'a>, request: Option<&Request>) -> Bounded<Option<Request>> {
        let next = match self.check(literal, request)? {
            Verdict::Met(next) => Some(next),
            Verdict::Open => None,
            Verdict::Impossible => return Ok(None),
        };
        self.literals.push(literal);
        let found = self.step(next.as_ref())?;
        self.literals.pop();
        Ok(found)
    }

    fn branch(&mut self, branches: &'s [Formula<'a>], request: Option<&Request>) -> Bounded<Option<Request>> {
        let before = self.literals.len();
        let found = first(branches, |branch| {
            self.goals.push(branch);
            let found = self.step(request)?;
            self.goals.pop();
            // The later branches need not look at what this one has covered. The request fails it already.
            if let Formula::Is(literal) = branch
                && request.is_some_and(|request| literal.atom.test.holds(request) == (!literal.wanted).into())
                && self.assumed(literal).is_none()
                && self.theory.is_crisp(literal.atom.test)
            {
                self.literals.push(Literal { wanted: !literal.wanted, ..*literal });
            }
            Ok(found)
        })?;
        self.literals.truncate(before);
        Ok(found)
    }

    /// Without a request, only what has been assumed holds.
    fn holds(&self, formula: &Formula<'a>, request: Option<&Request>) -> Bounded<bool> {
        let some_is = |parts: &[Formula<'a>], wanted: bool| {
            first(parts, |part| Ok((self.holds(part, request)? == wanted).then_some(()))).map(|found| found.is_some())
        };
        match formula {
            Formula::All(parts) => some_is(parts, false).map(|failed| !failed),
            Formula::Any(parts) => some_is(parts, true),
            Formula::Is(literal) => {
                self.theory.budget.spend(literal.atom.test.cost())?;
                Ok(match request {
                    Some(request) => literal.atom.test.holds(request) == literal.wanted.into(),
                    None => self.assumed(literal) == Some(literal.wanted),
                })
            }
        }
    }

    /// The literal or the choice to work on.
    fn next(&mut self, request: Option<&Request>) -> Bounded<Option<&'s Formula<'a>>> {
        let mut pending: Vec<&'s Formula<'a>> = self.goals.clone();
        let mut best: Option<(usize, &'s Formula<'a>)> = None;
        while let Some(formula) = pending.pop() {
            let ways = match formula {
                Formula::All(parts) => {
                    pending.extend(parts.iter().rev());
                    continue;
                }
                _ if self.holds(formula, request)? => continue,
                Formula::Any(branches) if request.is_none() => self.ways(branches)?,
                _ => 0,
            };
            if ways == 0 {
                return Ok(Some(formula));
            }
            best = best.filter(|(fewest, _)| *fewest <= ways).or(Some((ways, formula)));
        }
        Ok(best.map(|(_, formula)| formula))
    }

    /// With no request to show what is in the way, the choice with the fewest ways out goes first.
    fn ways(&mut self, branches: &[Formula<'a>]) -> Bounded<usize> {
        let mut ways = 0;
        for branch in branches {
            ways += match branch {
                Formula::Is(literal) => usize::from(!matches!(self.check(*literal, None)?, Verdict::Impossible)),
                _ => 1,
            };
        }
        Ok(ways)
    }

    /// Why the assumed literals were neither met nor refuted.
    fn reason(&self) -> Option<Doubt> {
        let tests = || self.literals.iter().map(|literal| literal.atom.test);
        let variable = |test: Test<'_>| {
            let name = &test.patterns().flat_map(|pattern| pattern.variables()).next()?.key.name;
            let span = match test {
                Test::Condition(condition) => &condition.span,
                Test::Resource(entries) => &entries.listed.first()?.span,
                _ => return None,
            };
            Some(Doubt::new(format!("it turns on the value of `${{{name}}}` in a way that was not worked out"), span))
        };
        let unsettled = || tests().find_map(|test| self.theory.unsettled(test));
        tests().find_map(Test::unknown).or_else(unsettled).or_else(|| tests().find_map(variable))
    }
}
