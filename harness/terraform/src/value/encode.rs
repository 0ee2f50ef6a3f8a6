//! `jsonencode`. Each token keeps the place of its value, and an unknown leaves a hole.

use super::text::Segment;
use super::{Kind, Text, Value};

impl Value {
    pub(crate) fn json(&self) -> Text {
        let mut text = Text::default();
        self.write_json(&mut text);
        text
    }

    /// A text that equal values share, in which an attribute that is not known stands by its name.
    pub(crate) fn signature(&self) -> Option<String> {
        let text = self.json();
        let segment = |segment| match segment {
            Segment::Literal(text, _) => Some(text.to_owned()),
            Segment::Hole(hole) => {
                let fallback = hole.fallback().map_or(Some(String::new()), Value::signature)?;
                Some(format!("<{:?}{fallback}>", hole.reference()?))
            }
        };
        text.segments().map(segment).collect()
    }

    fn write_json(&self, out: &mut Text) {
        let span = &self.span;
        match &self.kind {
            Kind::Null => out.push("null", span),
            Kind::Bool(_) | Kind::Number(_) | Kind::Unknown(_) => {
                out.append(self);
            }
            Kind::String(text) => {
                out.push("\"", span);
                for segment in text.segments() {
                    match segment {
                        Segment::Literal(text, _) => out.push(&escape(text), span),
                        Segment::Hole(hole) => out.push_hole(hole),
                    }
                }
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
