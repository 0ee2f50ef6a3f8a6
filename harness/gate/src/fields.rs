//! Settings in a tree, whether Terraform, which makes a list of each block, or a manifest wrote them.

use seatrial_source::{Meaning, Node, Value};

/// The value under a dotted path, if it is set.
pub(crate) fn field<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    let step = |node: &'a Node, key| node.as_list().map_or(Some(node), <[_]>::first)?.get(key);
    path.split('.').try_fold(node, step).filter(|value| value.value != Value::Null && value.as_str() != Some(""))
}

/// The block under a dotted path, if there is one.
pub(crate) fn block<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    field(node, path).and_then(|value| value.as_list().map_or(Some(value), <[_]>::first))
}

/// The elements of a list, and of the lists in it. An unknown list is one element.
pub(crate) fn elements<'a>(node: &'a Node, path: &str) -> Vec<&'a Node> {
    field(node, path).map(Node::flattened).unwrap_or_default()
}

/// A switch, or else the value that is not known to be on or off.
pub(crate) fn flag<'a>(node: &'a Node, path: &str, default: bool) -> Result<bool, &'a Node> {
    let Some(value) = field(node, path) else { return Ok(default) };
    match (&value.value, value.as_str()) {
        (Value::Bool(flag), _) => Ok(*flag),
        (_, Some(text @ ("true" | "false"))) => Ok(text == "true"),
        _ => Err(value),
    }
}

/// The address of the resource that computes a value, and the attribute.
pub(crate) fn source(value: &Node) -> Option<(&str, &[String])> {
    let mut symbols = value.as_unknown()?.symbols();
    match symbols.next().filter(|_| symbols.next().is_none())?.meaning() {
        Meaning::Attribute { address, path } => Some((address, path)),
        _ => None,
    }
}
