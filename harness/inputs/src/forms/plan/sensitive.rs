//! Keeps sensitive values out of everything that follows, by making them unknown.

use seatrial_source::{Meaning, Node, Part, Symbol, Unknown, Value, parse_json_within};

use crate::document::is_policy;

/// A sensitive value as unknown. Terraform marks a whole policy if one value in it is sensitive, so a policy keeps
/// what cannot be a secret: its structure, effects and actions, and values such as `*`.
pub(super) fn hide(node: &Node, reason: &str) -> Node {
    match node.as_str().and_then(|text| parse_json_within(text, &node.span).ok()).filter(is_policy) {
        Some(mut policy) => {
            hide_values(&mut policy, reason);
            policy
        }
        None => Node::new(Value::Unknown(Unknown { symbol: symbol(node), ..Unknown::new(reason) }), node.span.clone()),
    }
}

fn hide_values(node: &mut Node, reason: &str) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| hide_values(item, reason)),
        Value::Map(entries) => {
            entries.retain(|entry| !matches!(entry.key.as_str(), Some("Sid" | "Id")));
            for entry in entries {
                if !matches!(entry.key.as_str(), Some("Version" | "Effect" | "Action" | "NotAction")) {
                    hide_values(&mut entry.value, reason);
                }
            }
        }
        Value::String(text) if matches!(text.as_str(), "*" | "true" | "false") => {}
        Value::String(_) | Value::Number(_) => {
            node.value = Value::Unknown(Unknown::string(reason, vec![symbol(node).map_or(Part::Hole, Part::Symbol)]));
        }
        Value::Null | Value::Bool(_) | Value::Unknown(_) => {}
    }
}

/// Equal for equal values, so that a comparison sees whether one has changed.
fn symbol(value: &Node) -> Option<Symbol> {
    Some(Symbol::new(value.digest()?, Meaning::Sensitive))
}
