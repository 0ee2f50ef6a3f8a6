//! JSON and YAML inside strings. Holes come through as unknowns, and every value is traced back to its HCL.

use std::ops::Range;

use seatrial_source::{File, InputError, Node, Span, Value as Tree, parse_json, parse_yaml};

use super::text::{Segment, part_of};
use super::{Coding, Hint, Kind, Map, Recipe, Text, Value};
use crate::limits::DECODED_VALUES;

/// A hole is parsed as its number between these, which no real text holds.
const OPEN: char = '\u{f8f0}';
const CLOSE: char = '\u{f8f1}';
/// Follows `OPEN` where the hole stands for a whole value.
const WHOLE: char = 'v';

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    /// As Kubernetes reads it.
    Yaml,
    /// As `yamldecode` does.
    TerraformYaml,
}

/// A string with stand-ins for its holes, and the way back.
#[derive(Default)]
struct Rendering<'a> {
    text: String,
    origins: Vec<(Range<usize>, &'a Span)>,
    holes: Vec<&'a Value>,
    is_private: bool,
}

impl Value {
    /// The JSON in a string. It is unknown if a hole leaves the structure in doubt.
    ///
    /// # Errors
    /// If the value is known, and is not a string of JSON.
    pub fn decode_json(&self) -> Result<Value, InputError> {
        self.decode(Format::Json)
    }

    /// The one YAML document in a string. It is unknown if a hole leaves the structure in doubt.
    ///
    /// # Errors
    /// If the value is known, and is not a string that holds one document of YAML.
    pub fn decode_yaml(&self) -> Result<Value, InputError> {
        self.decode(Format::Yaml)
    }

    pub(crate) fn decode(&self, format: Format) -> Result<Value, InputError> {
        if let Some(unknown) = self.lone_unknown() {
            return Ok(unknown.parsed(format));
        }
        let value = self.decode_text(format)?;
        let operation = || Recipe::new("decode").number(format as usize).value(self).finish();
        Ok(if value.bulk().is_nameless { value.stamped(operation()) } else { value })
    }

    /// What an unknown holds, where it is the text of a whole value.
    fn parsed(&self, format: Format) -> Value {
        let operation = if format == Format::Json { "parse JSON" } else { "parse YAML" };
        let written = self.decoded(Coding::Whole).cloned();
        written.unwrap_or_else(|| Value::derived(operation, &[self], self.reason(), &self.span))
    }

    fn decode_text(&self, format: Format) -> Result<Value, InputError> {
        let text = match &self.kind {
            Kind::String(text) => text,
            _ => return Err(InputError::at(&self.span, format!("expected a string, not {}", self.type_name()))),
        };
        let rendering = Rendering { is_private: self.bulk().is_private, ..Rendering::new(text, format) };
        let file = File::new(self.span.file().name(), rendering.text.as_str());
        let parsed = match format {
            Format::Json => parse_json(&file),
            Format::Yaml | Format::TerraformYaml => parse_yaml(&file).and_then(|mut documents| match documents.pop() {
                Some(last) if !documents.is_empty() => Err(InputError::at(&last.span, "expected one YAML document")),
                last => Ok(last.unwrap_or_else(|| Node::new(Tree::Null, file.span(0..0)))),
            }),
        };
        match parsed {
            Ok(node) if node.size().values > DECODED_VALUES => {
                Ok(Value::unknown(format!("the text holds more than the limit of {DECODED_VALUES} values"), &self.span))
            }
            Ok(node) => Ok(rendering.value(&node, &self.span, format).private_if(rendering.is_private)),
            Err(_) if !self.is_known() => Ok(Value::unknown(self.reason(), &self.span)),
            Err(mut error) => {
                if rendering.is_private {
                    error.message =
                        format!("the text is not valid {}", if format == Format::Json { "JSON" } else { "YAML" });
                }
                error.span =
                    Some(error.span.and_then(|span| rendering.place(span.range())).unwrap_or(self.span.clone()));
                Err(error)
            }
        }
    }
}

impl<'a> Rendering<'a> {
    fn new(text: &'a Text, format: Format) -> Self {
        let mut rendering = Self::default();
        let (mut quoted, mut escaped) = (false, false);
        for segment in text.segments() {
            let start = rendering.text.len();
            let span = match segment {
                Segment::Literal(text, span) => {
                    for byte in text.bytes() {
                        quoted ^= byte == b'"' && !escaped;
                        escaped = byte == b'\\' && !escaped;
                    }
                    rendering.text.push_str(text);
                    span
                }
                Segment::Hole(hole) => {
                    let number = rendering.holes.len();
                    rendering.text.push_str(&match format {
                        Format::Json if !quoted => format!("\"{OPEN}{WHOLE}{number}{CLOSE}\""),
                        _ => format!("{OPEN}{number}{CLOSE}"),
                    });
                    rendering.holes.push(hole);
                    &hole.span
                }
            };
            rendering.origins.push((start..rendering.text.len(), span));
        }
        rendering
    }

    fn place(&self, bytes: Range<usize>) -> Option<Span> {
        let piece = |offset: usize| {
            let (range, span) = self.origins.get(self.origins.partition_point(|(range, _)| range.end <= offset))?;
            let (from, to) = (bytes.start.max(range.start), bytes.end.min(range.end));
            Some(part_of(span, range.len(), from - range.start, to - range.start))
        };
        let first = piece(bytes.start)?;
        Some(piece(bytes.end.saturating_sub(1).max(bytes.start)).map_or_else(|| first.clone(), |last| first.to(&last)))
    }

    fn value(&self, node: &Node, outer: &Span, format: Format) -> Value {
        let span = &self.place(node.span.range()).unwrap_or_else(|| outer.clone());
        if format == Format::TerraformYaml
            && let Some(value) = terraform_scalar(node, span)
        {
            return value;
        }
        match &node.value {
            Tree::Null => Value::null(span),
            Tree::Bool(flag) => Value::bool(*flag, span),
            Tree::Number(text) => Value::number(text.parse().unwrap_or(f64::NAN), span),
            Tree::String(text) => self.string(text, span, format),
            Tree::List(items) => Value::list(items.iter().map(|item| self.value(item, span, format)).collect(), span),
            Tree::Map(entries) => {
                let mut map = Map::default();
                for entry in entries {
                    let key = self.value(&entry.key, span, format);
                    // A document with a repeated key is read differently by different parsers.
                    let value = match key.as_str().filter(|name| map.get(name).is_some()) {
                        Some(_) if self.is_private => Value::unknown("a key is written twice", &key.span),
                        Some(name) => Value::unknown(format!("the key `{name}` is written twice"), &key.span),
                        None => self.value(&entry.value, span, format),
                    };
                    map.insert(key, value);
                }
                map.finish(span)
            }
            Tree::Unknown(unknown) => Value::unknown(unknown.reason.as_str(), span),
        }
    }

    fn string(&self, text: &str, span: &Span, format: Format) -> Value {
        let hole = |number: &str| self.holes.get(number.parse::<usize>().ok()?).copied();
        let alone = text.strip_prefix(OPEN).and_then(|rest| rest.strip_suffix(CLOSE));
        let whole =
            alone.and_then(|inner| if format == Format::Json { inner.strip_prefix(WHOLE) } else { Some(inner) });
        match whole.and_then(hole) {
            Some(whole) if format == Format::Json => return whole.parsed(format),
            Some(text) if matches!(text.hint(), Some(Hint::NotEmpty | Hint::Coded(Coding::Escaped, _))) => {}
            Some(whole) => return whole.decoded(Coding::Whole).unwrap_or(whole).clone(),
            None => {}
        }
        let (mut built, mut rest) = (Text::default(), text);
        while let Some((before, after)) = rest.split_once(OPEN)
            && let Some((number, after)) = after.split_once(CLOSE)
            && let Some(hole) = hole(number)
        {
            built.push(before, span);
            built.push_hole(hole.decoded(Coding::Escaped).unwrap_or(hole));
            rest = after;
        }
        built.push(rest, span);
        Value { reference: alone.and_then(hole).and_then(|hole| hole.reference.clone()), ..built.finish(span) }
    }
}

/// An unquoted scalar that `yamldecode` reads otherwise than Kubernetes does.
fn terraform_scalar(node: &Node, span: &Span) -> Option<Value> {
    let written = &node.span.file().text()[node.span.range()];
    let is_day = |day: &str| day.bytes().map(|it| if it.is_ascii_digit() { b'0' } else { it }).eq(*b"0000-00-00");
    match &node.value {
        Tree::Number(_) if written.contains('_') || written.starts_with("0b") => Some(Value::string(written, span)),
        Tree::Number(_) => written.parse().ok().map(|decimal| Value::number(decimal, span)),
        Tree::String(text) if text == written && is_day(text) => {
            Some(Value::string(&format!("{text}T00:00:00Z"), span))
        }
        _ => None,
    }
}
