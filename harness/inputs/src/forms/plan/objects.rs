//! The objects that the Kubernetes providers' resources make.

use seatrial_source::{File, Node, Value, parse_yaml};
use seatrial_terraform::kubernetes_object;

use super::instance::Instance;
use crate::fields::{entry, is_set};

/// What the server fills in where the source says nothing.
const COMPUTED: &[&str] = &[
    "api_group",
    "cluster_ip",
    "cluster_ips",
    "external_traffic_policy",
    "health_check_node_port",
    "ingress_class_name",
    "internal_traffic_policy",
    "ip_families",
    "ip_family_policy",
    "node_port",
    "service_account_name",
    "target_port",
];

pub(super) fn manifest(instance: &Instance<'_>) -> Option<Node> {
    match instance.kind {
        "kubernetes_manifest" => instance.get("manifest"),
        "kubectl_manifest" => {
            // `yaml_body` is always sensitive. This is the same text with its secret fields blanked.
            let parsed = instance.get("yaml_body_parsed")?;
            let Some(text) = parsed.as_str() else { return Some(parsed) };
            let documents = parse_yaml(&File::secret("", text));
            Some(Node::from_json(&documents.ok()?.pop()?.to_json().ok()?, instance.span()))
        }
        kind if kind.starts_with("kubernetes_") => kubernetes_object(kind, &arguments(instance)),
        _ => None,
    }
}

/// What the source would say: a plan adds empty attributes, and those that the server fills in.
fn arguments(instance: &Instance<'_>) -> Node {
    let given = |name| Some(entry(name, without_defaults(instance.get(name)?, name)?));
    let rules = given("aggregation_rule").or_else(|| given("rule"));
    let entries = ["metadata", "role_ref", "subject", "spec", "data"].into_iter().filter_map(given).chain(rules);
    Node::new(Value::Map(entries.collect()), instance.span().clone())
}

fn without_defaults(mut node: Node, name: &str) -> Option<Node> {
    match &mut node.value {
        Value::Unknown(_) if COMPUTED.contains(&name) => return None,
        Value::Number(number) if number == "0" => return None,
        Value::Map(entries) if entries.is_empty() => return None,
        Value::List(items) if items.is_empty() => return None,
        Value::List(items) => {
            for item in items.iter_mut().filter(|item| item.as_map().is_some()) {
                *item = without_defaults(item.clone(), name)?;
            }
        }
        Value::Map(entries) if !name.ends_with("labels") && name != "annotations" => entries.retain_mut(|entry| {
            let key = entry.key.as_str().unwrap_or_default();
            let is_read = name != "metadata" || ["name", "namespace", "labels", "annotations"].contains(&key);
            is_read && without_defaults(entry.value.clone(), key).map(|kept| entry.value = kept).is_some()
        }),
        _ => {}
    }
    Some(node).filter(is_set)
}
