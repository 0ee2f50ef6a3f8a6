//! A string that matches some lists of patterns and no pattern of others.

use std::borrow::Cow;

use super::budget::{Bounded, Budget, Spent, first};
use super::{automaton, examples};
use crate::Request;
use crate::condition::{Operand, short_arn_readings};
use crate::pattern::{Mode, Pattern, Piece, Substitute, Variable};

/// How to read what is not known or not settled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// What is found holds under every reading, so it is a witness.
    Sure,
    /// What is not found holds under no reading, so its absence is a proof.
    Possible,
}

/// What a search for one value goes by.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) reading: Reading,
    /// It supplies the variables.
    pub(super) request: &'a Request,
    /// The keys that stand for any one value, and stay variables.
    pub(super) symbols: &'a [&'a str],
    pub(super) budget: &'a Budget,
}

/// The string matches one of the patterns, or none of them.
pub(super) struct Clause<'a> {
    patterns: Vec<Cow<'a, Pattern>>,
    /// The patterns with holes, each with those that it counts for.
    unknown: Vec<(&'a Pattern, Vec<Pattern>)>,
    matched: bool,
}

impl<'a> Clause<'a> {
    pub(super) fn new(matched: bool) -> Self {
        Self { patterns: Vec::new(), unknown: Vec::new(), matched }
    }

    pub(super) fn of(globs: &[&str], mode: Mode, matched: bool) -> Self {
        Self {
            patterns: globs.iter().map(|glob| Cow::Owned(Pattern::glob(glob, mode))).collect(),
            ..Self::new(matched)
        }
    }

    /// Whether a pattern in doubt counts for all that it could match, or for nothing.
    fn is_generous(&self, setting: Setting<'_>) -> bool {
        self.matched == (setting.reading == Reading::Possible)
    }

    pub(super) fn add(&mut self, pattern: &'a Pattern, setting: Setting<'_>) {
        if !pattern.is_open() {
            self.patterns.push(Cow::Borrowed(pattern));
        } else if pattern.has_hole() {
            let readings = self.is_generous(setting).then(|| substituted(pattern, setting)).flatten();
            self.unknown.push((pattern, Vec::from_iter(readings)));
        } else {
            self.patterns.extend(substituted(pattern, setting).map(Cow::Owned));
        }
    }

    pub(super) fn add_operand(&mut self, operand: &'a Operand, setting: Setting<'_>) {
        match operand {
            Operand::Pattern(pattern) => self.add(pattern, setting),
            Operand::ShortArn(pattern) => match substituted(pattern, setting) {
                Some(whole) if whole.colons() >= 5 => self.add(pattern, setting),
                Some(short) if pattern.has_hole() => {
                    let readings = short_arn_readings(&short).into_iter().filter(|_| self.is_generous(setting));
                    self.unknown.push((pattern, readings.collect()));
                }
                Some(short) if self.is_generous(setting) => {
                    self.patterns.extend(short_arn_readings(&short).map(Cow::Owned))
                }
                _ => {}
            },
            Operand::Bool(flag) => self.patterns.push(Cow::Owned(Pattern::glob(&flag.to_string(), Mode::IgnoreCase))),
            Operand::Unknown(_) if self.is_generous(setting) => {
                self.patterns.push(Cow::Owned(Pattern::glob("*", Mode::Plain)))
            }
            _ => {}
        }
    }
}

/// With values for its variables, and stars for its holes. None if it then matches nothing.
fn substituted(pattern: &Pattern, setting: Setting<'_>) -> Option<Pattern> {
    let pieces = pattern.pieces.iter().map(|piece| match piece {
        Piece::Variable(Variable { key, .. }) if setting.symbols.contains(&key.folded.as_str()) => Some(piece.clone()),
        Piece::Variable(variable) => match variable.substitute(setting.request) {
            Substitute::Text(text) => Some(Piece::Text(text.to_owned())),
            Substitute::Nothing | Substitute::Unknown => None,
        },
        other => Some(other.clone()),
    });
    let pattern = Pattern::new(pieces.collect::<Option<Vec<_>>>()?, pattern.mode);
    Some(if pattern.has_hole() { widened(&pattern) } else { pattern })
}

/// With wildcards for each variable and hole.
fn widened(pattern: &Pattern) -> Pattern {
    let wild = |piece: &Piece| match piece {
        Piece::Variable(_) | Piece::Hole => vec![Piece::Any],
        Piece::Blank(blank) => Pattern::glob(blank.glob(), Mode::Plain).pieces,
        Piece::Padding => Vec::new(),
        other => vec![other.clone()],
    };
    let may_shift = pattern.mode == Mode::Arn && !pattern.has_fixed_fields();
    Pattern::new(pattern.pieces.iter().flat_map(wild), if may_shift { Mode::Plain } else { pattern.mode })
}

/// Puts each pattern with holes among the others, unless one that must not match includes it whatever they hold.
fn cancel(clauses: &mut [Clause<'_>], budget: &Budget) -> Bounded<()> {
    let unwanted = clauses.iter().filter(|clause| !clause.matched).flat_map(|clause| &clause.unknown);
    let unwanted: Vec<&Pattern> = unwanted.map(|(pattern, _)| *pattern).collect();
    for clause in clauses {
        for (pattern, readings) in std::mem::take(&mut clause.unknown) {
            let may_cancel = clause.matched && !readings.is_empty();
            budget.spend(if may_cancel { unwanted.len() } else { 0 })?;
            if !(may_cancel && unwanted.iter().any(|other| other.includes(pattern))) {
                clause.patterns.extend(readings.into_iter().map(Cow::Owned));
            }
        }
    }
    Ok(())
}

/// A string that meets every clause, one of the hints if it can be.
pub(super) fn find(mut clauses: Vec<Clause<'_>>, hints: &[String], setting: Setting<'_>) -> Bounded<Option<String>> {
    cancel(&mut clauses, setting.budget)?;
    if !setting.symbols.is_empty() {
        clauses = without_variables(&clauses, setting.budget)?;
    }
    let size = clauses.iter().map(|clause| clause.patterns.len()).sum();
    // The clause with the fewest choices first.
    clauses.sort_by_key(|clause| (!clause.matched, clause.patterns.len()));
    let finder = Finder { clauses: &clauses, size, hints, budget: setting.budget };
    finder.find(&mut Vec::new(), &mut Vec::new())
}

/// Clauses that have an answer if these have one for some values of their variables.
fn without_variables<'a>(clauses: &[Clause<'a>], budget: &Budget) -> Bounded<Vec<Clause<'a>>> {
    let unwanted = clauses.iter().filter(|clause| !clause.matched).flat_map(|clause| &clause.patterns);
    let mut relaxed = Vec::new();
    for clause in clauses {
        let mut patterns = Vec::new();
        for pattern in &clause.patterns {
            if !pattern.is_open() {
                patterns.push(pattern.clone());
            } else if clause.matched {
                // A variable under `IgnoreCase` matches more than its own value.
                let fits = |other: &&Pattern| pattern.mode != Mode::IgnoreCase || other.mode == Mode::IgnoreCase;
                let others = unwanted.clone().map(Cow::as_ref).filter(fits);
                let others: Vec<&Pattern> = others.filter(|other| may_overlap(pattern, other)).collect();
                if automaton::shortest(&[pattern], &others, budget)?.is_some() {
                    patterns.push(Cow::Owned(widened(pattern)));
                }
            }
        }
        relaxed.push(Clause { patterns, ..Clause::new(clause.matched) });
    }
    Ok(relaxed)
}

/// A quick test that errs toward yes.
pub(super) fn may_overlap(a: &Pattern, b: &Pattern) -> bool {
    [a.mode, b.mode].contains(&Mode::IgnoreCase)
        || a.prefix().starts_with(b.prefix())
        || b.prefix().starts_with(a.prefix())
}

/// It builds automata only from the patterns that have been in the way.
struct Finder<'a> {
    clauses: &'a [Clause<'a>],
    size: usize,
    hints: &'a [String],
    budget: &'a Budget,
}

impl<'a> Finder<'a> {
    const DEEPEST: usize = 200;

    fn find(&self, wanted: &mut Vec<&'a Pattern>, unwanted: &mut Vec<&'a Pattern>) -> Bounded<Option<String>> {
        loop {
            let Some(word) = self.word(wanted, unwanted)? else { return Ok(None) };
            self.budget.spend(self.size + 1)?;
            let matching = |clause: &'a Clause<'a>| clause.patterns.iter().find(|pattern| pattern.covers(&word));
            let Some(broken) = self.clauses.iter().find(|clause| matching(clause).is_some() != clause.matched) else {
                return Ok(Some(word));
            };
            if let Some(pattern) = matching(broken) {
                unwanted.push(pattern);
                continue;
            }
            if wanted.len() > Self::DEEPEST {
                return Err(Spent);
            }
            return first(&broken.patterns, |pattern| {
                if !wanted.iter().all(|other| may_overlap(pattern, other)) {
                    return Ok(None);
                }
                let before = unwanted.len();
                wanted.push(pattern);
                let found = self.find(wanted, unwanted);
                wanted.pop();
                unwanted.truncate(before);
                found
            });
        }
    }

    /// The best-looking word that these patterns allow.
    fn word(&self, wanted: &[&Pattern], unwanted: &[&Pattern]) -> Bounded<Option<String>> {
        self.budget.spend((4 + self.hints.len()) * (1 + wanted.len() + unwanted.len()))?;
        let fits =
            |word: &String| wanted.iter().all(|own| own.covers(word)) && !unwanted.iter().any(|own| own.covers(word));
        if let Some(only) = wanted.iter().find_map(|own| own.literal().filter(|_| own.mode != Mode::IgnoreCase)) {
            return Ok(Some(only.to_owned()).filter(fits));
        }
        if wanted.iter().any(|own| unwanted.contains(own)) {
            return Ok(None);
        }
        let likely = || self.hints.iter().cloned().chain(wanted.iter().map(|own| examples::filled(own)));
        if let Some(word) = likely().find(fits) {
            return Ok(Some(word));
        }
        let mut shortest = automaton::shortest(wanted, unwanted, self.budget)?;
        if shortest.as_deref() == Some("") {
            let nonempty = Pattern::glob("?*", Mode::Plain);
            shortest = automaton::shortest(&[wanted, &[&nonempty]].concat(), unwanted, self.budget)?.or(shortest);
        }
        Ok(shortest.map(|shortest| likely().flat_map(|word| examples::variants(&word)).find(fits).unwrap_or(shortest)))
    }
}
