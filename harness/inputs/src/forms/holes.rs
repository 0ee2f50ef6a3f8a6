//! Strings with parts that are not known, while a template is being filled in.

use std::collections::HashMap;

use seatrial_iam::PolicyKind;
use seatrial_source::{Node, Part, Unknown, Value, parse_json_within};

use crate::NamedPolicy;

/// A hole is written as one character of a private-use plane, so that it passes through joining and JSON unharmed.
const FIRST: u32 = 0xF_0000;
const COUNT: usize = 0xFFFE;

/// The reason for each hole.
#[derive(Default)]
pub(super) struct Holes {
    reasons: Vec<String>,
    by_reason: HashMap<String, usize>,
}

impl Holes {
    /// The character that stands for any text. Past the size of the plane, holes share a reason.
    pub(super) fn hole(&mut self, reason: String) -> char {
        let index = match self.by_reason.get(&reason) {
            Some(&index) => index,
            None if self.reasons.len() == COUNT => COUNT - 1,
            None => {
                self.by_reason.insert(reason.clone(), self.reasons.len());
                self.reasons.push(reason);
                self.reasons.len() - 1
            }
        };
        u32::try_from(index).ok().and_then(|index| char::from_u32(FIRST + index)).unwrap_or(char::REPLACEMENT_CHARACTER)
    }

    /// Why a text is not wholly known.
    pub(super) fn first_reason(&self, text: &str) -> Option<&str> {
        text.chars().find_map(|character| self.reason(character))
    }

    fn reason(&self, character: char) -> Option<&str> {
        let index = usize::try_from(u32::from(character).checked_sub(FIRST)?).ok()?;
        self.reasons.get(index).map(String::as_str)
    }

    /// A policy from a tree, or from JSON in a string, whose strings may have holes.
    pub(super) fn policy(&self, name: &str, mut document: Node, kind: PolicyKind) -> NamedPolicy {
        if let Some(text) = document.as_str()
            && let Some(reason) = self.first_reason(text)
        {
            // A hole outside the quotes may stand for whole statements.
            document = parse_json_within(text, &document.span)
                .unwrap_or_else(|_| Node::unknown(reason, document.span.clone()));
        }
        self.reveal(&mut document);
        NamedPolicy::new(name, document, kind)
    }

    /// Makes each string that has a hole an unknown.
    pub(super) fn reveal(&self, node: &mut Node) {
        match &mut node.value {
            Value::List(items) => items.iter_mut().for_each(|item| self.reveal(item)),
            Value::Map(entries) => {
                entries
                    .iter_mut()
                    .flat_map(|entry| [&mut entry.key, &mut entry.value])
                    .for_each(|node| self.reveal(node));
            }
            Value::String(text) => {
                let Some(reason) = self.first_reason(text) else { return };
                let known = text.split(|character| self.reason(character).is_some());
                let mut parts: Vec<_> = known.flat_map(|text| [Part::Text(text.to_owned()), Part::Hole]).collect();
                parts.pop();
                parts.retain(|part| *part != Part::Text(String::new()));
                parts.dedup();
                node.value = Value::Unknown(Unknown::string(reason, parts));
            }
            _ => {}
        }
    }
}
