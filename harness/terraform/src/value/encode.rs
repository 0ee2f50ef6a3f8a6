//! `jsonencode` and `yamlencode`. Each token keeps the place of its value, and an unknown leaves a hole.

use super::text::Segment;
use super::{Coding, Hint, Kind, Recipe, Text, Value};

impl Text {
    /// Appends a hole after a change to its value, which may fill it.
    pub(super) fn push_filled(&mut self, hole: &Value, fill: fn(&Value) -> Value) {
        let Some(Hint::Coded(coding, inner)) = hole.hint() else {
            if !self.append(&fill(hole)) {
                self.push_hole(hole);
            }
            return;
        };
        if *coding == Coding::Whole {
            return fill(inner).write_json(self);
        }
        let mut text = Text::default();
        text.push_filled(inner, fill);
        self.push_escaped(&text, &hole.span);
    }

    fn push_escaped(&mut self, text: &Text, span: &seatrial_source::Span) {
        for segment in text.segments() {
            match segment {
                Segment::Literal(text, _) => self.push(&escape(text), span),
                // A name has nothing to escape.
                Segment::Hole(hole) if matches!(hole.hint(), Some(Hint::NotEmpty)) => self.push_hole(hole),
                Segment::Hole(hole) => self.push_hole(&hole.coded(Coding::Escaped)),
            }
        }
    }
}

impl Value {
    pub(crate) fn json(&self) -> Text {
        let mut text = Text::default();
        self.write_json(&mut text);
        text
    }

    /// In blocks with every string quoted, as Terraform writes it, so that a template can indent it or add to it.
    pub(crate) fn yaml(&self) -> Text {
        let json = self.json();
        // A block has no way to be empty, and so none for elements that may all be absent.
        if self.is_opaque() || json.has_run() {
            return json;
        }
        let mut text = Text::default();
        self.write_yaml(0, &mut text);
        text
    }

    /// The first line is already indented.
    fn write_yaml(&self, indent: usize, out: &mut Text) {
        let span = &self.span;
        let margin = |at: usize, out: &mut Text| out.push(&" ".repeat(if at == 0 { 0 } else { indent }), span);
        match &self.kind {
            Kind::List(list) if !list.items.is_empty() => {
                for (at, item) in list.items.iter().enumerate() {
                    margin(at, out);
                    out.push("- ", span);
                    item.write_yaml(indent + 2, out);
                }
            }
            Kind::Map(map) if map.len() > 0 => {
                for (at, (key, value)) in map.pairs().enumerate() {
                    margin(at, out);
                    key.write_json(out);
                    let inner = match &value.kind {
                        Kind::List(list) if !list.items.is_empty() => Some(indent),
                        Kind::Map(map) if map.len() > 0 => Some(indent + 2),
                        _ => None,
                    };
                    out.push(&inner.map_or(": ".to_owned(), |inner| format!(":\n{}", " ".repeat(inner))), span);
                    value.write_yaml(inner.unwrap_or_default(), out);
                }
            }
            _ => {
                self.write_json(out);
                out.push("\n", span);
            }
        }
    }

    fn coded(&self, coding: Coding) -> Value {
        let id = Recipe::new("json").number(coding as usize).value(self).finish();
        let coded = Value::hinted(self.reason(), Hint::Coded(coding, self.clone()), &self.span).named(id);
        Value { reference: self.reference.clone(), ..coded.meaning(self.meant()) }
    }

    /// The unknown that an encoder wrote in this way.
    pub(super) fn decoded(&self, coding: Coding) -> Option<&Value> {
        match self.hint()? {
            Hint::Coded(used, inner) if *used == coding => Some(inner),
            _ => None,
        }
    }

    fn write_json(&self, out: &mut Text) {
        let span = &self.span;
        match &self.kind {
            Kind::Null => out.push("null", span),
            Kind::Unknown(_) => out.push_hole(&self.coded(Coding::Whole)),
            Kind::Bool(_) | Kind::Number(_) => {
                out.append(self);
            }
            Kind::String(text) => {
                out.push("\"", span);
                out.push_escaped(text, span);
                out.push("\"", span);
            }
            Kind::List(list) => {
                out.push("[", span);
                for (index, item) in list.items.iter().enumerate() {
                    out.push(if index == 0 { "" } else { "," }, span);
                    item.write_json(out);
                }
                out.push("]", span);
            }
            Kind::Map(map) => {
                out.push("{", span);
                for (index, (key, value)) in map.pairs().enumerate() {
                    out.push(if index == 0 { "" } else { "," }, span);
                    key.write_json(out);
                    out.push(":", span);
                    value.write_json(out);
                }
                out.push("}", span);
            }
        }
    }
}

/// Terraform also escapes what is special in HTML.
fn escape(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    let inner = &quoted[1..quoted.len() - 1];
    let special = ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().filter(|letter| inner.contains(*letter));
    special.fold(inner.to_owned(), |text, letter| text.replace(letter, &format!("\\u{:04x}", u32::from(letter))))
}
