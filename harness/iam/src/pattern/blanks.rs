//! What follows for a pattern from the blanks that it holds.

use super::{Mode, Pattern, Piece};
use crate::blank::{Blank, Shape};

/// A letter, or any other piece.
#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Char(char),
    Other(&'a Piece),
}

impl Pattern {
    pub(crate) fn blanks(&self) -> impl Iterator<Item = &Blank> {
        self.pieces.iter().filter_map(|piece| if let Piece::Blank(blank) = piece { Some(blank) } else { None })
    }

    /// Whether it matches the same wherever it is written.
    pub(crate) fn is_identified(&self) -> bool {
        !self.pieces.contains(&Piece::Hole)
    }

    /// An ARN. Where its text lays out all six fields, an unknown in one of the first five stays in that field.
    pub(crate) fn arn(pieces: Vec<Piece>) -> Self {
        let mut pattern = Self::new(pieces, Mode::Arn);
        if pattern.blanks().next().is_none() || !pattern.prefix().starts_with("arn:") || pattern.colons() < 5 {
            return pattern;
        }
        // In `arn:aws:logs:…:log-group:a:*` the fifth field is no account, so the unknown supplies a colon.
        let outline = pattern.starred();
        let is_account = |field: &str| field == "aws" || field.chars().all(|it| it.is_ascii_digit() || it == '*');
        if outline.split(':').nth(4).is_some_and(is_account) {
            let mut colons = 0;
            for piece in &mut pattern.pieces {
                match piece {
                    Piece::Text(text) => colons += text.matches(':').count(),
                    Piece::Blank(blank) if colons < 5 && blank.shape == Shape::Any => blank.shape = Shape::Field,
                    _ => {}
                }
            }
        }
        pattern
    }

    /// Whether no unknown can supply one of its first five colons.
    pub(crate) fn has_fixed_fields(&self) -> bool {
        let mut colons = 0;
        self.pieces.iter().all(|piece| match piece {
            Piece::Text(text) => {
                colons += text.matches(':').count();
                true
            }
            Piece::Blank(blank) => colons >= 5 || blank.shape != Shape::Any,
            Piece::Hole | Piece::Variable(_) => colons >= 5,
            Piece::One | Piece::Any | Piece::Padding => true,
        })
    }

    /// Its text with a star for all that is not plain.
    pub(crate) fn starred(&self) -> String {
        let mut starred = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => starred.push_str(text),
                _ if starred.ends_with('*') => {}
                _ => starred.push('*'),
            }
        }
        starred
    }

    fn tokens(&self) -> Vec<Token<'_>> {
        let mut tokens = Vec::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => tokens.extend(text.chars().map(Token::Char)),
                other => tokens.push(Token::Other(other)),
            }
        }
        tokens
    }

    /// Whether it matches all that `other` does, whatever their blanks hold. It errs toward no.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        if self.mode != other.mode || !self.is_identified() {
            return false;
        }
        if self == other {
            return true;
        }
        let own = self.tokens();
        let close = |reached: &mut [bool]| {
            for (at, token) in own.iter().enumerate() {
                reached[at + 1] |= reached[at] && *token == Token::Other(&Piece::Any);
            }
        };
        let mut reached = vec![false; own.len() + 1];
        reached[0] = true;
        close(&mut reached);
        let mut colons = if self.mode == Mode::Arn { 0 } else { 5 };
        for token in other.tokens() {
            let is_wild = match token {
                Token::Other(Piece::Padding) => false,
                Token::Other(Piece::Blank(blank)) => colons >= 5 || blank.shape != Shape::Any,
                Token::Char(':') | Token::Other(Piece::Hole | Piece::Variable(_)) => colons >= 5,
                _ => true,
            };
            colons += usize::from(token == Token::Char(':'));
            let mut next = vec![false; reached.len()];
            for (at, step) in own.iter().enumerate().filter(|(at, _)| reached[*at]) {
                match (*step, token) {
                    (Token::Other(Piece::Any), _) => next[at] |= is_wild,
                    (Token::Other(Piece::One), Token::Char(_)) => next[at + 1] |= is_wild,
                    _ => next[at + 1] |= *step == token,
                }
            }
            if !next.contains(&true) {
                return false;
            }
            close(&mut next);
            reached = next;
        }
        reached[own.len()]
    }
}
