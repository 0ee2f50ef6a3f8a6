//! The roles and bindings that the Kubernetes providers' resources make.

use seatrial_source::{File, Node, Value, parse_yaml};
use seatrial_terraform::kubernetes_object;

use super::instance::Instance;
use crate::forms::fields::{entry, is_set};
use crate::{Inputs, Object, Unread};

const GROUP: &str = "rbac.authorization.k8s.io";
const TYPES: [&str; 4] =
    ["kubernetes_role", "kubernetes_cluster_role", "kubernetes_role_binding", "kubernetes_cluster_role_binding"];

pub(super) fn read(instances: &[Instance<'_>], inputs: &mut Inputs) {
    for instance in instances.iter().filter(|instance| !instance.is_data) {
        let Some(object) = manifest(instance).map(Object::new) else { continue };
        if object.group() == GROUP {
            inputs.objects.push(object);
        } else if let Some(unknown) = object.node.get("apiVersion").and_then(Node::as_unknown)
            && !instance.is_kept
        {
            let reason = format!("the object of `{}` was not read: {}", instance.address, unknown.reason);
            inputs.unread.push(Unread::new(instance.span().clone(), reason));
        }
    }
}

fn manifest(instance: &Instance<'_>) -> Option<Node> {
    match instance.kind {
        "kubernetes_manifest" => instance.get("manifest"),
        "kubectl_manifest" => {
            // `yaml_body` is always sensitive. This is the same text with its secret fields blanked.
            let parsed = instance.get("yaml_body_parsed")?;
            let Some(text) = parsed.as_str() else { return Some(parsed) };
            let documents = text.contains(GROUP).then(|| parse_yaml(&File::secret("", text)))?;
            Some(Node::from_json(&documents.ok()?.pop()?.to_json().ok()?, instance.span()))
        }
        kind if TYPES.contains(&kind.trim_end_matches("_v1")) => kubernetes_object(kind, &arguments(instance)),
        _ => None,
    }
}

/// What the source would say: a plan adds empty attributes, and those that the server fills in.
fn arguments(instance: &Instance<'_>) -> Node {
    let given = |name| Some(entry(name, without_defaults(instance.get(name)?, name)?));
    let rules = given("aggregation_rule").or_else(|| given("rule"));
    let entries = ["metadata", "role_ref", "subject"].into_iter().filter_map(given).chain(rules);
    Node::new(Value::Map(entries.collect()), instance.span().clone())
}

fn without_defaults(mut node: Node, name: &str) -> Option<Node> {
    match &mut node.value {
        Value::Unknown(_) if name == "api_group" => return None,
        Value::List(items) if items.is_empty() => return None,
        Value::List(items) => {
            for item in items.iter_mut().filter(|item| item.as_map().is_some()) {
                *item = without_defaults(item.clone(), name)?;
            }
        }
        Value::Map(entries) if !name.ends_with("labels") => entries.retain_mut(|entry| {
            let key = entry.key.as_str().unwrap_or_default();
            let is_read = name != "metadata" || ["name", "namespace", "labels"].contains(&key);
            is_read && without_defaults(entry.value.clone(), key).map(|kept| entry.value = kept).is_some()
        }),
        _ => {}
    }
    Some(node).filter(is_set)
}
