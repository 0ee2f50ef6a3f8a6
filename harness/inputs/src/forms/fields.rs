//! Short ways to the fields of a tree.

use seatrial_source::{Entry, Node, Span, Value};

/// A field that is set: present, and neither null nor the empty string.
pub(crate) fn set<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.get(key).filter(|value| is_set(value))
}

pub(crate) fn is_set(value: &Node) -> bool {
    value.value != Value::Null && value.as_str() != Some("")
}

/// A field that is a string, and not empty.
pub(crate) fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    set(node, key)?.as_str()
}

/// The elements of a field. A value that is not a list counts as one element, so that it is never lost.
pub(crate) fn items<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    set(node, key).map_or(&[], |value| value.as_list().unwrap_or(std::slice::from_ref(value)))
}

/// The keys and values of a field that is an object. One that is unknown counts as one value, so that it is never lost.
pub(crate) fn pairs<'a>(node: &'a Node, key: &str) -> impl Iterator<Item = (&'a str, &'a Node)> + use<'a> {
    let entries = node.get(key).and_then(Node::as_map).unwrap_or_default();
    let unknown = node.entry(key).map(|entry| ("", &entry.value)).filter(|(_, value)| value.as_unknown().is_some());
    entries.iter().map(|entry| (entry.key.as_str().unwrap_or_default(), &entry.value)).chain(unknown)
}

pub(crate) fn is_true(node: &Node, key: &str) -> bool {
    node.get(key).is_some_and(|value| value.value == Value::Bool(true))
}

pub(crate) fn string(text: impl Into<String>, span: &Span) -> Node {
    Node::new(Value::String(text.into()), span.clone())
}

/// A pair whose key is placed at its value.
pub(crate) fn entry(key: &str, value: Node) -> Entry {
    Entry { key: string(key, &value.span), value }
}
