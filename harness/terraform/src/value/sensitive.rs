//! Values that are marked sensitive. Each becomes an unknown, so that no reader can show it by mistake.

use seatrial_source::Span;

use super::text::Segment;
use super::{Hint, Id, Kind, Map, Recipe, Text, Value};

const REASON: &str = "it is marked sensitive";

impl Value {
    /// With every part that could be a secret unknown, and concealed where it is written.
    pub(crate) fn hidden(&self) -> Value {
        let hidden = match &self.kind {
            Kind::Null | Kind::Bool(_) => return self.clone(),
            Kind::String(_) if matches!(self.as_str(), Some("" | "*" | "true" | "false")) => return self.clone(),
            Kind::String(text) if text.literal().is_empty() => return self.clone(),
            Kind::String(text) => match self.policy_within(text) {
                Some(policy) => policy.hidden_policy().json().standing_for(self).finish(&self.span),
                None => {
                    text.segments().for_each(|it| {
                        if let Segment::Literal(_, span) = it {
                            span.conceal()
                        }
                    });
                    let secret = self.secret();
                    secret.to_text().unwrap_or(secret)
                }
            },
            Kind::List(list) => {
                Value::sequence(list.items.iter().map(Value::hidden).collect(), list.is_set, &self.span)
            }
            Kind::Map(_) if self.is_policy() => self.hidden_policy(),
            // A resource's own arguments are in plain sight where it is declared.
            Kind::Map(map) if map.is_open => return self.clone(),
            Kind::Map(map) if map.len() == 0 => return self.clone(),
            // The keys may be secrets too.
            Kind::Map(_) | Kind::Number(_) => {
                self.span.conceal();
                self.secret()
            }
            Kind::Unknown(_) => self.with_inner(Value::hidden),
        };
        Value { reference: self.reference.clone(), is_private: self.is_private, ..hidden }
    }

    fn secret(&self) -> Value {
        let plain = self.revealed();
        let id = Recipe::new("sensitive").value(&plain).finish().map(|id| Id { is_secret: true, ..id });
        Value::hinted(REASON, Hint::Secret(plain), &self.span).named(id)
    }

    fn policy_within(&self, text: &Text) -> Option<Value> {
        text.literal().contains("\"Statement\"").then(|| self.decode_json().ok()).flatten().filter(Value::is_policy)
    }

    fn is_policy(&self) -> bool {
        let is_statement = |it: &&Value| it.is_opaque() || it.get("Effect").is_some();
        let statements = self.all("Statement");
        !self.is_opaque() && !statements.is_empty() && statements.iter().all(is_statement)
    }

    /// Terraform marks a whole policy if one value in it is sensitive. Its structure, effects and actions are no secret.
    fn hidden_policy(&self) -> Value {
        match &self.kind {
            Kind::List(list) => Value::list(list.items.iter().map(Value::hidden_policy).collect(), &self.span),
            Kind::Map(map) => {
                let mut kept = Map::default();
                for (key, value) in map.pairs() {
                    let is_plain = matches!(key.as_str(), Some("Version" | "Effect" | "Action" | "NotAction"));
                    kept.insert(key.clone(), if is_plain { value.clone() } else { value.hidden_policy() });
                }
                kept.finish(&self.span)
            }
            Kind::Unknown(_) => self.with_inner(Value::hidden_policy),
            _ => self.hidden(),
        }
    }

    /// `nonsensitive`.
    pub(crate) fn revealed(&self) -> Value {
        let plain = match &self.kind {
            _ if !self.bulk().has_secret => return self.clone(),
            Kind::String(text) => text.revealed(&self.span),
            Kind::List(list) => {
                let items = list.items.iter().map(Value::revealed).collect();
                if list.is_set { Value::set(items, &self.span) } else { Value::list(items, &self.span) }
            }
            Kind::Map(map) => map.mapped(Value::revealed).finish(&self.span),
            _ => self.as_secret().cloned().unwrap_or_else(|| self.with_inner(Value::revealed)),
        };
        Value { reference: self.reference.clone(), is_private: self.is_private, ..plain }
    }

    /// The value that a sensitive one hides.
    pub(crate) fn as_secret(&self) -> Option<&Value> {
        if let Some(Hint::Secret(plain)) = self.hint() { Some(plain) } else { None }
    }

    /// Some text that was made from this value, for a message.
    pub(crate) fn quote(&self, text: impl std::fmt::Display) -> String {
        if self.bulk().is_private { "(not shown)".into() } else { format!("`{text}`") }
    }

    /// Marks it as one that no message may quote.
    pub(crate) fn private_if(mut self, is_private: bool) -> Value {
        self.is_private |= is_private;
        self
    }
}

impl Text {
    fn revealed(&self, span: &Span) -> Value {
        if let Some(plain) = self.plain() {
            return plain.revealed();
        }
        let mut plain = Text::default();
        for segment in self.segments() {
            match segment {
                Segment::Literal(text, span) => plain.push(text, span),
                Segment::Hole(hole) => plain.push_filled(hole, Value::revealed),
            }
        }
        plain.finish(span)
    }
}
