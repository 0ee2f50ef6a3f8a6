//! The `Condition` element.

use std::collections::HashSet;

use seatrial_source::{Entry, Node, Value};

use super::text::Syntax;
use super::{Parser, doubt, one_or_many, shape_doubt, suggestion};
use crate::condition::{Condition, Operand};
use crate::listed::Listed;
use crate::operator::{Operator, Test};
use crate::pattern::{Mode, Pattern, Piece};
use crate::request::Key;
use crate::statement::Proviso;
use crate::truth::{Doubt, Truth};
use crate::{HOLE, scalar};

/// What a `Condition` element holds.
#[derive(Default)]
pub(super) struct Conditions {
    pub(super) known: Vec<Condition>,
    pub(super) unkeyed: Vec<(Pattern, Condition)>,
    /// Why there may be more than the known ones.
    pub(super) doubt: Option<Doubt>,
    pub(super) provisos: Vec<Proviso>,
}

/// A name for a key with blanks, under which the comparison tells it from others. It is never shown.
fn folded(key: &Pattern) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.to_lowercase(),
        Piece::Blank(blank) => format!("{HOLE}{}{HOLE}", blank.id),
        _ => HOLE.to_string(),
    };
    key.pieces.iter().map(piece).collect()
}

impl Parser {
    pub(super) fn conditions(&mut self, node: &Node) -> Conditions {
        let mut found = Conditions { doubt: shape_doubt(node), ..Conditions::default() };
        found.provisos.extend(shape_doubt(node).map(|doubt| self.proviso(doubt, "condition", &[node])));
        for (name, block) in self.pairs(node, "`Condition`") {
            let Some(operator) = Operator::parse(name) else {
                let help = match name {
                    "NullIfExists" => Some("`Null` already tests whether the key exists".to_owned()),
                    _ => suggestion(name, Operator::names()),
                };
                self.refuse(&block.key.span, format!("`{name}` is not a condition operator"), help.as_deref());
                continue;
            };
            found.doubt = found.doubt.or_else(|| shape_doubt(&block.value));
            for (key, entry) in self.pairs(&block.value, &format!("`{name}`")) {
                found.known.push(self.condition(operator, name, key, entry));
            }
            found.provisos.extend(doubt(&block.value).map(|doubt| self.proviso(doubt, name, &[&block.value])));
            for entry in block.value.as_map().unwrap_or_default() {
                let Some((unknown, doubt)) = entry.key.as_unknown().zip(doubt(&entry.key)) else { continue };
                let key = self.string(&entry.key, "a key", Syntax { wildcards: false, variables: false });
                let mut is_identified = false;
                if let Some(key) = key.filter(|_| !unknown.parts.is_empty()) {
                    let mut condition = self.condition(operator, name, &key.text, entry);
                    let pattern = Pattern::new(key.value, Mode::IgnoreCase);
                    is_identified = pattern.is_identified();
                    condition.key.folded = folded(&pattern);
                    found.unkeyed.push((pattern, condition));
                }
                if !is_identified {
                    found.provisos.push(self.proviso(doubt, name, &[&entry.key, &entry.value]));
                }
            }
        }
        let is_guard = |it: &&Condition| it.operator.test == Test::Null && it.when_absent() == Truth::False;
        let guarded = HashSet::<_>::from_iter(found.known.iter().filter(is_guard).map(|it| it.key.folded.clone()));
        found.known.iter_mut().for_each(|it| it.is_guarded = guarded.contains(&it.key.folded));
        found
    }

    fn condition(&mut self, operator: Operator, name: &str, key: &str, entry: &Entry) -> Condition {
        let values = one_or_many(&entry.value).iter().filter_map(|node| self.operand(operator.test, node)).collect();
        let span = entry.key.span.to(&entry.value.span);
        Condition { span, operator, operator_name: name.to_owned(), key: Key::new(key), values, is_guarded: false }
    }

    /// A string, or a boolean or a number, which means the same as its text in quotes.
    pub(super) fn scalar(&mut self, node: &Node, what: &str, syntax: Syntax) -> Option<Listed<Vec<Piece>>> {
        let text = match &node.value {
            Value::Bool(flag) => flag.to_string(),
            Value::Number(digits) => digits.clone(),
            _ => return self.string(node, what, syntax),
        };
        self.string(&Node::new(Value::String(text), node.span.clone()), what, syntax)
    }

    fn operand(&mut self, test: Test, node: &Node) -> Option<Listed<Operand>> {
        let wildcards = matches!(test, Test::StringLike | Test::Arn);
        let variables = wildcards || matches!(test, Test::StringEquals | Test::StringEqualsIgnoreCase);
        let mut listed = self.scalar(node, "a condition's value", Syntax { wildcards, variables })?;
        let pieces = std::mem::take(&mut listed.value);
        let text = listed.text.as_str();
        let operand = match test {
            Test::StringEquals | Test::StringLike | Test::Binary => {
                Some(Operand::Pattern(Pattern::new(pieces, Mode::Plain)))
            }
            Test::StringEqualsIgnoreCase => Some(Operand::Pattern(Pattern::new(pieces, Mode::IgnoreCase))),
            Test::Arn => {
                let pattern = Pattern::arn(pieces);
                Some(if pattern.colons() < 5 { Operand::ShortArn(pattern) } else { Operand::Pattern(pattern) })
            }
            _ if listed.unknown.is_some() => {
                Some(Operand::Unknown(Some(Pattern::new(pieces, Mode::Plain)).filter(Pattern::is_identified)))
            }
            Test::Bool | Test::Null => scalar::boolean(text).map(Operand::Bool),
            Test::Numeric(_) => scalar::number(text).map(Operand::Amount),
            Test::Date(_) => scalar::date(text).map(Operand::Amount),
            Test::IpAddress => scalar::network(text).map(Operand::Network),
        };
        Some(listed.with(operand.unwrap_or(Operand::Malformed)))
    }
}
