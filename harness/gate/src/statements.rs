//! A policy's statements as they are written, before they are parsed.

use seatrial_inputs::NamedPolicy;
use seatrial_source::Node;

/// IAM takes one value for a list of one.
pub(crate) fn listed(node: &Node) -> &[Node] {
    node.as_list().unwrap_or(std::slice::from_ref(node))
}

pub(crate) fn statements(policy: &NamedPolicy) -> &[Node] {
    policy.document().get("Statement").map_or(&[], listed)
}

pub(crate) fn is_deny(statement: &Node) -> bool {
    statement.get("Effect").and_then(Node::as_str) == Some("Deny")
}
