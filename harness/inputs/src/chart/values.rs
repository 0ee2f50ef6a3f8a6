//! A chart's values, in layers as Helm merges them.

use seatrial_source::{Entry, File, Node, Part, Value, parse_yaml};

use crate::fields::{entry, scalar};

/// The values that a release is given. A later layer wins, and any layer or part of one may be unknown.
#[derive(Debug, Clone, Default)]
pub struct Values(Vec<Node>);

/// How the text after `=` is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typing {
    /// As by `--set`.
    Guessed,
    /// As by `--set-string`.
    Text,
}

impl Values {
    /// One file of values.
    pub fn of(document: Node) -> Self {
        Self(vec![document])
    }

    /// Adds a tree, or YAML in a string.
    pub(super) fn add(&mut self, layer: &Node) {
        let Some(text) = layer.as_str() else { return self.0.push(layer.clone()) };
        let parsed = parse_yaml(&File::secret("", text))
            .ok()
            .and_then(|mut documents| documents.pop().map_or(Some(None), |it| it.to_json().ok().map(Some)));
        self.0.extend(match parsed {
            Some(json) => json.map(|json| Node::from_json(&json, &layer.span)),
            None => Some(Node::unknown("these values are not YAML", layer.span.clone())),
        });
    }

    /// Adds `NAME=VALUE` in the syntax of `--set`, where a comma starts another assignment.
    pub(super) fn set(&mut self, name: &Node, value: &Node, typing: Typing) {
        let Some(path) = name.as_str() else { return self.0.push(Node { span: name.span.clone(), ..opaque(name) }) };
        let Some(text) = scalar(value) else { return self.put(path, value.clone()) };
        let typed = |text: &str| {
            let typed = match text.to_ascii_lowercase().as_str() {
                _ if typing == Typing::Text => Value::String(text.to_owned()),
                "true" => Value::Bool(true),
                "false" => Value::Bool(false),
                "null" => Value::Null,
                _ => Value::String(text.to_owned()),
            };
            Node::new(typed, value.span.clone())
        };
        if let Some(list) = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            let items = split(list, ',').iter().map(|item| typed(&unescaped(item))).collect();
            return self.put(path, Node::new(Value::List(items), value.span.clone()));
        }
        let pieces = split(&text, ',');
        let own = pieces.first().map(|first| (path, *first));
        for (path, text) in own.into_iter().chain(pieces.iter().skip(1).filter_map(|piece| piece.split_once('='))) {
            self.put(path, typed(&unescaped(text)));
        }
    }

    /// Adds a value as it is, at a dotted path.
    pub(super) fn put(&mut self, path: &str, value: Node) {
        let nest = |inner: Node, key: &&str| {
            let span = inner.span.clone();
            // The other elements of a list that is set by index are not followed.
            let (key, inner) = match key.split_once('[') {
                Some((key, _)) => (key, Node::unknown(format!("`{key}` is set element by element"), span.clone())),
                None => (*key, inner),
            };
            Node::new(Value::Map(vec![entry(&unescaped(key), inner)]), span)
        };
        self.0.push(split(path, '.').iter().rev().fold(value, nest));
    }

    /// The value at a path, with the maps of all layers merged. `None` where the chart's default holds.
    pub fn get(&self, path: &[&str]) -> Option<Node> {
        let mut found = self.0.iter().rev().filter_map(|layer| lookup(layer, path));
        let last = found.next().filter(|node| node.value != Value::Null)?;
        let Some(entries) = last.as_map() else { return Some(last.clone()) };
        let mut merged: Vec<Entry> = entries.to_vec();
        for earlier in found {
            let Some(entries) = earlier.as_map() else {
                return Some(if earlier.as_unknown().is_some() {
                    earlier.clone()
                } else {
                    Node::new(Value::Map(merged), last.span.clone())
                });
            };
            let is_new = |entry: &&Entry| merged.iter().all(|own| own.key.value != entry.key.value);
            merged.extend(Vec::from_iter(entries.iter().filter(is_new).cloned()));
        }
        Some(Node::new(Value::Map(merged), last.span.clone()))
    }

    /// The same values with each layer changed.
    #[must_use]
    pub fn map(&self, change: impl Fn(&Node) -> Node) -> Self {
        Self(self.0.iter().map(change).collect())
    }

    pub fn layers(&self) -> &[Node] {
        &self.0
    }
}

/// A key that is not known may be the one that is asked for, unless its known start says otherwise.
fn lookup<'a>(node: &'a Node, path: &[&str]) -> Option<&'a Node> {
    let Some((key, rest)) = path.split_first().filter(|_| node.value != Value::Null) else { return Some(node) };
    let may_be_it = |other: &&Node| {
        other
            .as_unknown()
            .is_some_and(|it| !matches!(it.parts.first(), Some(Part::Text(start)) if !key.starts_with(start)))
    };
    match node.get(key) {
        Some(inner) => lookup(inner, rest),
        None => node.as_map()?.iter().map(|entry| &entry.key).find(may_be_it),
    }
}

/// An unknown of which not even the form is known.
fn opaque(node: &Node) -> Node {
    let reason = node.as_unknown().map_or("the name of a value is not a string", |unknown| &unknown.reason);
    crate::fields::unknown(reason, node.digest(), &node.span)
}

/// At each separator that no backslash escapes.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut is_escaped = false;
    let splits = |letter| {
        let splits = letter == separator && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        splits
    };
    text.split(splits).collect()
}

fn unescaped(text: &str) -> String {
    let mut letters = text.chars();
    std::iter::from_fn(|| letters.next().and_then(|letter| if letter == '\\' { letters.next() } else { Some(letter) }))
        .collect()
}
