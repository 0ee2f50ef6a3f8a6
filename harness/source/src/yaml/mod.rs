//! YAML text to the value tree.

mod merge;
mod scalar;
mod tag;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, Tag};

use crate::{Entry, File, InputError, Node, Value, limits};

/// Reads each document that is not empty, with Kubernetes' rules for unquoted scalars. Aliases and merge keys are
/// expanded, CloudFormation's short tags take their long form, every key is a string, and repeated keys are kept.
///
/// # Errors
/// When the text is not YAML, or passes a limit on nesting, values or alias expansion.
pub fn parse_yaml(file: &File) -> Result<Vec<Node>, InputError> {
    let mut builder = Builder::new(file);
    let mut parser = Parser::new_from_str(file.text());
    while let Some(event) = parser.next_event() {
        let (event, span) = event.map_err(|error| builder.invalid(&error))?;
        let bytes = builder.offsets.byte(span.start)..builder.offsets.byte(span.end);
        builder.take(event, bytes)?;
    }
    let mut documents = builder.nodes;
    documents.retain(|document| document.value != Value::Null);
    Ok(documents)
}

struct Builder<'a> {
    file: &'a File,
    offsets: Offsets<'a>,
    /// The documents so far, then the children of each open collection.
    nodes: Vec<Node>,
    open: Vec<Collection<'a>>,
    anchors: HashMap<usize, (Node, Size)>,
    values: usize,
    copied_bytes: usize,
}

struct Collection<'a> {
    is_map: bool,
    start: usize,
    first_child: usize,
    anchor: usize,
    tag: Option<Cow<'a, Tag>>,
    /// Which of its entries have the key `<<`.
    merges: Vec<usize>,
}

impl<'a> Builder<'a> {
    fn new(file: &'a File) -> Self {
        let text = file.text();
        Self {
            file,
            offsets: Offsets { text, is_ascii: text.is_ascii(), characters: 0, bytes: 0 },
            nodes: Vec::new(),
            open: Vec::new(),
            anchors: HashMap::new(),
            values: 0,
            copied_bytes: 0,
        }
    }

    fn take(&mut self, event: Event<'a>, bytes: Range<usize>) -> Result<(), InputError> {
        match event {
            Event::Scalar(text, style, anchor, tag) => self.scalar(&text, style, anchor, tag.as_deref(), bytes),
            Event::SequenceStart(anchor, tag) => self.start(false, anchor, tag, bytes),
            Event::MappingStart(anchor, tag) => self.start(true, anchor, tag, bytes),
            Event::SequenceEnd | Event::MappingEnd => self.end(bytes),
            Event::Alias(anchor) => self.alias(anchor, bytes),
            Event::DocumentEnd => {
                self.anchors.clear();
                Ok(())
            }
            Event::Nothing | Event::StreamStart | Event::StreamEnd | Event::DocumentStart(_) => Ok(()),
        }
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        anchor: usize,
        tag: Option<&Tag>,
        bytes: Range<usize>,
    ) -> Result<(), InputError> {
        let is_plain = style == ScalarStyle::Plain;
        let written = self.file.text().get(bytes.clone()).unwrap_or_default();
        let bare = if anchor == 0 && tag.is_none() { written } else { scalar::without_properties(written) };
        let start = bytes.start + written.len() - bare.len();
        let mut span = self.file.span(start..start + scalar::length(bare, style));
        if let Some(map) = self.open.last_mut().filter(|collection| collection.is_map) {
            let children = &self.nodes[map.first_child..];
            match children.last().filter(|_| children.len() % 2 == 1) {
                // The parser places a value that was left out at whatever follows it.
                Some(key) if is_plain && text.is_empty() => span = key.span.clone(),
                None if is_plain && text == "<<" => map.merges.push(children.len() / 2),
                _ => {}
            }
        }
        let resolved = if tag.map_or(is_plain, tag::resolves) { scalar::resolve(text) } else { None };
        let value = resolved.unwrap_or_else(|| Value::String(text.to_owned()));
        self.push(Node::new(value, span), anchor, tag)
    }

    fn start(
        &mut self,
        is_map: bool,
        anchor: usize,
        tag: Option<Cow<'a, Tag>>,
        bytes: Range<usize>,
    ) -> Result<(), InputError> {
        if self.open.len() >= limits::NESTING {
            return Err(limits::too_deep(&self.file.span(bytes)));
        }
        let first_child = self.nodes.len();
        self.open.push(Collection { is_map, start: bytes.start, first_child, anchor, tag, merges: Vec::new() });
        Ok(())
    }

    fn end(&mut self, bytes: Range<usize>) -> Result<(), InputError> {
        let Some(collection) = self.open.pop() else { return Ok(()) };
        let children = &self.nodes[collection.first_child..];
        let has_bracket = self.file.text().get(bytes.clone()).is_some_and(|token| token.starts_with([']', '}']));
        let end = match children.last() {
            Some(last) if !has_bracket => last.span.range().end,
            _ => bytes.start + 1,
        };
        let start = children.first().map_or(collection.start, |first| first.span.range().start.min(collection.start));

        let mut children = self.nodes.drain(collection.first_child..);
        let value = if collection.is_map {
            let mut entries = Vec::with_capacity(children.len() / 2);
            while let (Some(key), Some(value)) = (children.next(), children.next()) {
                entries.push(Entry { key: string_key(key)?, value });
            }
            drop(children);
            Value::Map(if collection.merges.is_empty() { entries } else { merge::merge(entries, &collection.merges)? })
        } else {
            Value::List(children.collect())
        };
        self.push(Node::new(value, self.file.span(start..end)), collection.anchor, collection.tag.as_deref())
    }

    fn alias(&mut self, anchor: usize, bytes: Range<usize>) -> Result<(), InputError> {
        let span = self.file.span(bytes);
        let Some((node, size)) = self.anchors.get(&anchor) else {
            return Err(InputError::at(&span, "invalid YAML: this alias names no finished anchor in its document"));
        };
        if self.open.len() + size.depth > limits::NESTING {
            return Err(limits::too_deep(&span));
        }
        self.values += size.values;
        self.copied_bytes += size.bytes;
        if self.copied_bytes > limits::ALIAS_BYTES {
            return Err(limits::too_many_aliases(&span));
        }
        self.push(Node::new(node.value.clone(), span), 0, None)
    }

    fn push(&mut self, node: Node, anchor: usize, tag: Option<&Tag>) -> Result<(), InputError> {
        let node = match tag {
            Some(tag) => tag::apply(tag, node),
            None => node,
        };
        self.values += if tag.is_some() { 3 } else { 1 };
        if self.values > limits::VALUES {
            return Err(limits::too_many_values(&node.span));
        }
        if anchor != 0 {
            let size = Size::of(&node);
            self.copied_bytes += size.bytes;
            if self.copied_bytes > limits::ALIAS_BYTES {
                return Err(limits::too_many_aliases(&node.span));
            }
            self.anchors.insert(anchor, (node.clone(), size));
        }
        self.nodes.push(node);
        Ok(())
    }

    fn invalid(&mut self, error: &ScanError) -> InputError {
        let at = self.offsets.byte(*error.marker());
        let span = self.file.span(at..at + 1);
        let invalid = InputError::at(&span, format!("invalid YAML: {}", error.info()));
        // The parser may notice a tab only on the line after it.
        let near = self.file.text().lines().skip(span.line().saturating_sub(2)).take(3);
        if near.into_iter().any(|line| line.trim_start_matches(' ').starts_with('\t')) {
            return invalid.with_help("YAML does not allow a tab as indentation: use spaces");
        }
        invalid
    }
}

/// Kubernetes turns YAML into JSON, where every key is a string.
fn string_key(key: Node) -> Result<Node, InputError> {
    let text = match key.value {
        Value::String(_) | Value::Unknown(_) => return Ok(key),
        Value::Null => "null".to_owned(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(text) => text,
        Value::List(_) | Value::Map(_) => {
            return Err(InputError::at(&key.span, format!("a key must be a string, and this is {}", key.kind())));
        }
    };
    Ok(Node::new(Value::String(text), key.span))
}

/// What a copy of a node costs.
#[derive(Clone, Copy)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl Size {
    fn of(node: &Node) -> Self {
        let leaf = |text: usize| Self { values: 1, bytes: size_of::<Node>() + text, depth: 0 };
        let add = |total: Self, child: &Node| {
            let child = Self::of(child);
            Self {
                values: total.values + child.values,
                bytes: total.bytes + child.bytes,
                depth: total.depth.max(child.depth + 1),
            }
        };
        match &node.value {
            Value::Null | Value::Bool(_) => leaf(0),
            Value::Number(text) | Value::String(text) => leaf(text.len()),
            Value::Unknown(unknown) => leaf(unknown.reason.len()),
            Value::List(items) => items.iter().fold(leaf(0), add),
            Value::Map(entries) => entries.iter().flat_map(|entry| [&entry.key, &entry.value]).fold(leaf(0), add),
        }
    }
}

/// Turns the parser's positions, which count characters, into bytes. Each is near the last one asked for.
struct Offsets<'a> {
    text: &'a str,
    is_ascii: bool,
    characters: usize,
    bytes: usize,
}

impl Offsets<'_> {
    fn byte(&mut self, marker: Marker) -> usize {
        let wanted = marker.index();
        if self.is_ascii {
            return wanted.min(self.text.len());
        }
        while self.characters < wanted && self.bytes < self.text.len() {
            self.bytes = self.text.ceil_char_boundary(self.bytes + 1);
            self.characters += 1;
        }
        while self.characters > wanted {
            self.bytes = self.text.floor_char_boundary(self.bytes - 1);
            self.characters -= 1;
        }
        self.bytes
    }
}
