//! Objects that an operator makes from the text of another object, as Crossplane's `Object` and Kyverno's `generate` do.

use seatrial_source::{Node, Value};

use super::crossplane;
use crate::fields::text;
use crate::{Object, Unread};

/// A *cannot tell* if a custom resource holds RBAC or IAM resources.
pub(super) fn find(object: &Object) -> Option<Unread> {
    if !object.group().contains('.') || object.kind() == "CustomResourceDefinition" {
        return None;
    }
    // A composition's IAM resources are read.
    let counts_iam = !object.is("apiextensions.crossplane.io", "Composition");
    let fields = object.node.as_map()?.iter().filter(|entry| entry.key.as_str() != Some("status"));
    let inner = fields.filter_map(|entry| search(&entry.value, counts_iam)).next()?;
    let reason = format!("{object} holds a {}, and what is made of that was not read", text(inner, "kind")?);
    Some(Unread::new(inner.span.clone(), reason).with_help("give the objects that it makes in its place"))
}

fn search(node: &Node, counts_iam: bool) -> Option<&Node> {
    match &node.value {
        Value::Map(_) if grants(node, counts_iam) => Some(node),
        Value::Map(entries) => entries.iter().find_map(|entry| search(&entry.value, counts_iam)),
        Value::List(items) => items.iter().find_map(|item| search(item, counts_iam)),
        _ => None,
    }
}

/// A mere reference to such an object has no body.
fn grants(node: &Node, counts_iam: bool) -> bool {
    let has = |keys: &[&str]| keys.iter().any(|key| node.entry(key).is_some());
    match text(node, "apiVersion").and_then(|version| version.split_once('/')) {
        Some(("rbac.authorization.k8s.io", _)) => has(&["rules", "aggregationRule", "roleRef", "data"]),
        Some((group, _)) => {
            counts_iam && (crossplane::is_iam(group) || group == "iam.services.k8s.aws") && has(&["spec"])
        }
        None => false,
    }
}
