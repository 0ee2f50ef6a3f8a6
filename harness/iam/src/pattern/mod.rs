//! A policy's strings, with their wildcards and variables, and matching against them.

mod blanks;

use crate::blank::{Blank, Shape};
use crate::request::{Held, Key};
use crate::text::{Text, resource_part};
use crate::truth::Truth;
use crate::{HOLE, Request};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pattern {
    pub(crate) pieces: Vec<Piece>,
    pub(crate) mode: Mode,
    /// It has a variable or a hole.
    open: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Mode {
    Plain,
    IgnoreCase,
    /// No wildcard matches one of the first five colons, so each stays in its field until the resource part.
    Arn,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Piece {
    Text(String),
    /// `?`
    One,
    /// `*`
    Any,
    Variable(Variable),
    /// Policy text that is not known. It may hold wildcards of its own.
    Hole,
    /// A hole with an identity.
    Blank(Blank),
    /// What follows is there only if the holes before it leave the ARN that many fields short. It matches no text.
    Padding,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Variable {
    pub(crate) key: Key,
    pub(crate) fallback: Option<String>,
}

/// What a variable stands for in one request.
pub(crate) enum Substitute<'a> {
    Text(&'a str),
    Nothing,
    Unknown,
}

impl Variable {
    pub(crate) fn substitute<'a>(&'a self, request: &'a Request) -> Substitute<'a> {
        match request.get(&self.key.folded) {
            Held::One(value) if !value.has_hole => Substitute::Text(&value.text),
            Held::One(_) | Held::Unknown => Substitute::Unknown,
            Held::Absent => self.fallback.as_deref().map_or(Substitute::Nothing, Substitute::Text),
            Held::Many(_) => Substitute::Nothing,
        }
    }
}

impl Pattern {
    /// Joins neighbouring texts and stars, so that equal patterns are more often the same.
    pub(crate) fn new(pieces: impl IntoIterator<Item = Piece>, mode: Mode) -> Self {
        let mut joined: Vec<Piece> = Vec::new();
        for piece in pieces {
            match (joined.last_mut(), piece) {
                (Some(Piece::Text(text)), Piece::Text(more)) => text.push_str(&more),
                (Some(Piece::Any), Piece::Any) => {}
                (_, Piece::Text(text)) if text.is_empty() => {}
                (_, piece) => joined.push(piece),
            }
        }
        let open = joined.iter().any(|piece| matches!(piece, Piece::Variable(_) | Piece::Hole | Piece::Blank(_)));
        Self { pieces: joined, mode, open }
    }

    /// Reads `*` and `?`, and nothing else.
    pub(crate) fn glob(text: &str, mode: Mode) -> Self {
        let piece = |found| match found {
            '*' => Piece::Any,
            '?' => Piece::One,
            other => Piece::Text(other.to_string()),
        };
        Self::new(text.chars().map(piece), mode)
    }

    /// Whether it has a variable or a hole.
    pub(crate) fn is_open(&self) -> bool {
        self.open
    }

    /// The one string that it matches, if it has no wildcard, variable or hole.
    pub(crate) fn literal(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The text before the first wildcard, variable or hole.
    pub(crate) fn prefix(&self) -> &str {
        match self.pieces.first() {
            Some(Piece::Text(text)) => text,
            _ => "",
        }
    }

    pub(crate) fn has_hole(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Hole | Piece::Blank(_)))
    }

    pub(crate) fn has_wildcard(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::One | Piece::Any))
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    /// The colons outside variables.
    pub(crate) fn colons(&self) -> usize {
        let count = |piece: &Piece| if let Piece::Text(text) = piece { text.matches(':').count() } else { 0 };
        self.pieces.iter().map(count).sum()
    }

    pub(crate) fn matches(&self, subject: &Text, request: &Request) -> Truth {
        let fields = match self.mode {
            Mode::Arn => subject.resource_part.unwrap_or(subject.text.len()),
            Mode::Plain | Mode::IgnoreCase => 0,
        };
        self.matches_str(Subject { text: &subject.text, fields }, subject.has_hole, request)
    }

    /// For a pattern without variables or holes, and a name without holes.
    pub(crate) fn covers(&self, name: &str) -> bool {
        let fields = if self.mode == Mode::Arn { resource_part(name).unwrap_or(name.len()) } else { 0 };
        self.must_match(Subject { text: name, fields }, &Request::new("", ""))
    }

    pub(crate) fn matches_action(&self, request: &Request) -> Truth {
        self.matches_str(Subject { text: &request.folded_action, fields: 0 }, false, request)
    }

    fn matches_str(&self, subject: Subject<'_>, subject_has_hole: bool, request: &Request) -> Truth {
        let mut known = true;
        if self.open {
            known = !self.has_hole();
            for variable in self.variables() {
                match variable.substitute(request) {
                    Substitute::Text(_) => {}
                    Substitute::Nothing => return Truth::False,
                    Substitute::Unknown => known = false,
                }
            }
        }
        if known && self.must_match(subject, request) {
            return Truth::True;
        }
        Truth::perhaps((subject_has_hole || !known) && self.may_match(subject, request))
    }

    /// Whether it matches however the subject's holes are filled. Only the last star is ever tried again: an earlier
    /// one could gain nothing by taking more.
    fn must_match(&self, subject: Subject<'_>, request: &Request) -> bool {
        let (mut next, mut at) = (0, 0);
        let mut last_star = None;
        loop {
            let end = match self.pieces.get(next) {
                None if at == subject.text.len() => return true,
                None | Some(Piece::Hole | Piece::Blank(_)) => None,
                Some(Piece::Padding) => Some(at),
                Some(Piece::Any) if next + 1 == self.pieces.len() && at >= subject.fields => return true,
                Some(Piece::Any) => {
                    last_star = Some((next, at));
                    Some(at)
                }
                Some(Piece::One) => subject.wild(at).filter(|found| *found != HOLE).map(|found| at + found.len_utf8()),
                Some(Piece::Text(text)) => self.strip(text, subject.text, at),
                Some(Piece::Variable(variable)) => match variable.substitute(request) {
                    Substitute::Text(text) => self.strip(text, subject.text, at),
                    Substitute::Nothing | Substitute::Unknown => None,
                },
            };
            if let Some(end) = end {
                (next, at) = (next + 1, end);
                continue;
            }
            let Some((star, taken)) = last_star else { return false };
            let Some(found) = subject.wild(taken) else { return false };
            (next, at) = (star + 1, taken + found.len_utf8());
            last_star = Some((star, at));
        }
    }

    /// Where `text` ends, if the subject has it at this offset.
    fn strip(&self, text: &str, subject: &str, at: usize) -> Option<usize> {
        let rest = subject.get(at..)?;
        if self.mode != Mode::IgnoreCase {
            return rest.starts_with(text).then_some(at + text.len());
        }
        let mut found = rest.chars();
        text.chars()
            .all(|wanted| found.next().is_some_and(|found| fold(found) == fold(wanted)))
            .then(|| subject.len() - found.as_str().len())
    }

    /// Whether it matches for some filling of the holes on both sides.
    fn may_match(&self, subject: Subject<'_>, request: &Request) -> bool {
        let mut steps = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => steps.extend(text.chars().map(Step::Char)),
                Piece::One => steps.push(Step::One),
                Piece::Any => steps.push(Step::Any),
                Piece::Hole => steps.push(Step::Hole),
                Piece::Padding => {}
                Piece::Blank(blank) => steps.extend(blank.glob().chars().map(|found| match (found, blank.shape) {
                    (_, Shape::Any) => Step::Hole,
                    (_, Shape::Account) => Step::Digit,
                    ('?', _) => Step::One,
                    ('*', _) => Step::Any,
                    _ => Step::Char(found),
                })),
                Piece::Variable(variable) => match variable.substitute(request) {
                    Substitute::Text(text) => steps.extend(text.chars().map(Step::Char)),
                    Substitute::Nothing | Substitute::Unknown => steps.push(Step::Hole),
                },
            }
        }
        let same = |a: char, b: char| a == b || (self.mode == Mode::IgnoreCase && fold(a) == fold(b));
        let (mut reached, mut next) = (Vec::new(), Vec::new());
        let enter = |states: &mut Vec<usize>, mut state: usize, in_hole: bool| {
            // States are entered in rising order, so one at or below the last is there already, with all that follows it.
            while states.last().is_none_or(|last| *last < state) {
                states.push(state);
                match steps.get(state) {
                    Some(Step::Any | Step::Hole) => state += 1,
                    Some(step) if in_hole && *step != Step::Char(':') => state += 1,
                    _ => break,
                }
            }
        };
        enter(&mut reached, 0, false);
        for (at, found) in subject.text.char_indices() {
            let wild = subject.wild(at).is_some();
            for state in reached.drain(..) {
                match steps.get(state) {
                    _ if found == HOLE => enter(&mut next, state, true),
                    Some(Step::Char(wanted)) if same(*wanted, found) => enter(&mut next, state + 1, false),
                    Some(Step::Digit) if found.is_ascii_digit() => enter(&mut next, state + 1, false),
                    Some(Step::One) if wild => enter(&mut next, state + 1, false),
                    Some(Step::Any) if wild => enter(&mut next, state, false),
                    Some(Step::Hole) => enter(&mut next, state, false),
                    _ => {}
                }
            }
            if next.is_empty() {
                return false;
            }
            std::mem::swap(&mut reached, &mut next);
        }
        reached.last() == Some(&steps.len())
    }
}

/// One character for all that differ only in case.
pub(crate) fn fold(letter: char) -> char {
    letter.to_lowercase().next().unwrap_or(letter)
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    text: &'a str,
    /// Before this offset, a colon ends a field.
    fields: usize,
}

impl Subject<'_> {
    /// The character at an offset, if a wildcard can take it.
    fn wild(self, at: usize) -> Option<char> {
        self.text.get(at..)?.chars().next().filter(|found| *found != ':' || at >= self.fields)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Char(char),
    Digit,
    One,
    Any,
    Hole,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_patterns_are_the_same() {
        assert_eq!(Pattern::glob("ab**", Mode::Plain).pieces, [Piece::Text("ab".to_owned()), Piece::Any]);
        let empty = Pattern::new([Piece::Text(String::new())], Mode::Plain);
        assert_eq!((empty.pieces.len(), empty.literal(), empty.is_open()), (0, Some(""), false));
        assert!(Pattern::new([Piece::Hole], Mode::Plain).is_open());
    }

    #[test]
    fn only_an_arn_has_fields() {
        assert!(Pattern::glob("a?b*", Mode::Plain).covers("a:b:c"));
        assert!(!Pattern::glob("a*", Mode::Arn).covers("a:b"));
    }
}
