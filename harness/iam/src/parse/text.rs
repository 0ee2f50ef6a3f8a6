//! Strings, to patterns.

use seatrial_source::{Digest, Node, Part, Value};

use super::Parser;
use crate::blank::Blank;
use crate::listed::Listed;
use crate::pattern::{Piece, Variable};
use crate::request::Key;

/// What is special in a string.
#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub(super) wildcards: bool,
    pub(super) variables: bool,
}

impl<T> Listed<T> {
    pub(super) fn with<U>(self, value: U) -> Listed<U> {
        Listed { value, text: self.text, starred: self.starred, span: self.span, unknown: self.unknown }
    }
}

impl Parser {
    /// A string, or what is known of one.
    pub(super) fn string(&mut self, node: &Node, what: &str, syntax: Syntax) -> Option<Listed<Vec<Piece>>> {
        let span = node.span.clone();
        match &node.value {
            Value::String(text) if syntax.variables && self.variables.is_none() && text.contains("${") => {
                let unknown =
                    Some("the policy's `Version`, which says whether it has variables, is not known".to_owned());
                Some(Listed { value: vec![Piece::Hole], text: text.clone(), starred: None, span, unknown })
            }
            Value::String(text) => Some(Listed {
                value: self.pieces(text, syntax),
                text: text.clone(),
                starred: None,
                span,
                unknown: None,
            }),
            Value::Unknown(unknown) => {
                let whole = [unknown.symbol.clone().map_or(Part::Hole, Part::Symbol)];
                let parts = if unknown.parts.is_empty() { &whole[..] } else { &unknown.parts };
                let (mut value, mut text, mut starred) = (Vec::new(), String::new(), String::new());
                let reads_variables = if syntax.variables { self.variables } else { Some(false) };
                // A variable may begin before a hole and end after it.
                let mut in_variable = false;
                for (at, part) in parts.iter().enumerate() {
                    let Part::Text(known) = part else {
                        let blank = match (part, reads_variables) {
                            (Part::Symbol(symbol), Some(reads)) => {
                                Some(Blank::new(symbol, unknown, (syntax.wildcards, reads)))
                            }
                            _ => None,
                        };
                        text.push_str(blank.as_ref().map_or("…", |blank| &blank.label));
                        if !in_variable {
                            starred.push_str(if starred.ends_with('*') { "" } else { "*" });
                            value.push(blank.map_or(Piece::Hole, Piece::Blank));
                        }
                        continue;
                    };
                    text.push_str(known);
                    let mut known = known.as_str();
                    if in_variable {
                        let Some((_, rest)) = known.split_once('}') else { continue };
                        known = rest;
                    }
                    let open = known.rfind("${").filter(|at| self.variables.is_none() || !known[*at..].contains('}'));
                    in_variable = open.is_some();
                    let plain = &known[..open.unwrap_or(known.len())];
                    value.extend(self.pieces(plain, syntax));
                    starred.push_str(plain);
                    if in_variable {
                        // Such a variable is the same only at the same place in the same string.
                        let id = unknown.id().zip(reads_variables).map(|(id, reads)| {
                            Digest::of([id.as_ref(), &at.to_le_bytes(), &[reads.into(), syntax.wildcards.into()]])
                        });
                        value.push(id.map_or(Piece::Hole, |id| Piece::Blank(Blank::opaque(id, "<variable>"))));
                        starred.push('*');
                    }
                }
                Some(Listed { value, text, starred: Some(starred), span, unknown: Some(unknown.reason.clone()) })
            }
            _ => {
                self.refuse(&span, format!("{what} must be a string, not {}", node.kind()), None);
                None
            }
        }
    }

    fn pieces(&self, text: &str, syntax: Syntax) -> Vec<Piece> {
        let variables = syntax.variables && self.variables != Some(false);
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some(at) = rest.find(['*', '?', '$']) {
            pieces.push(Piece::Text(rest[..at].to_owned()));
            let (special, after) = rest[at..].split_at(1);
            let braces = after.strip_prefix('{').and_then(|inner| inner.split_once('}'));
            let piece;
            (piece, rest) = match (special, braces) {
                ("*", _) if syntax.wildcards => (Piece::Any, after),
                ("?", _) if syntax.wildcards => (Piece::One, after),
                ("$", Some((inner, after))) if variables => (variable(inner), after),
                _ => (Piece::Text(special.to_owned()), after),
            };
            pieces.push(piece);
        }
        pieces.push(Piece::Text(rest.to_owned()));
        pieces
    }
}

/// What stands between `${` and `}`.
fn variable(inner: &str) -> Piece {
    if matches!(inner, "*" | "?" | "$") {
        return Piece::Text(inner.to_owned());
    }
    let with_fallback = inner.split_once(", '").and_then(|(key, rest)| Some((key, Some(rest.strip_suffix('\'')?))));
    let (key, fallback) = with_fallback.unwrap_or((inner, None));
    Piece::Variable(Variable { key: Key::new(key), fallback: fallback.map(str::to_owned) })
}
