//! The roles and bindings that the Kubernetes providers' resources make.

use seatrial_source::{Entry, File, Node, Value, parse_yaml};

use super::instance::Instance;
use crate::Object;
use crate::forms::fields::{entry, is_set, string};

const GROUP: &str = "rbac.authorization.k8s.io";

/// An attribute of the provider, the API's name for it, and its shape.
type Field = (&'static str, &'static str, Shape);

enum Shape {
    Plain,
    /// The server fills it in, so being unknown means that it is not set.
    Defaulted,
    /// A block that appears once, which the provider still writes as a list.
    One(&'static [Field]),
    Many(&'static [Field]),
}

use Shape::{Defaulted, Many, One, Plain};

const METADATA: &[Field] = &[("name", "name", Plain), ("namespace", "namespace", Plain), ("labels", "labels", Plain)];
const RULE: &[Field] = &[
    ("api_groups", "apiGroups", Plain),
    ("resources", "resources", Plain),
    ("resource_names", "resourceNames", Plain),
    ("non_resource_urls", "nonResourceURLs", Plain),
    ("verbs", "verbs", Plain),
];
const NAMED: &[Field] = &[
    ("api_group", "apiGroup", Defaulted),
    ("kind", "kind", Plain),
    ("name", "name", Plain),
    ("namespace", "namespace", Plain),
];
const SELECTOR: &[Field] = &[("match_labels", "matchLabels", Plain), ("match_expressions", "matchExpressions", Plain)];
const AGGREGATION: Field =
    ("aggregation_rule", "aggregationRule", One(&[("cluster_role_selectors", "clusterRoleSelectors", Many(SELECTOR))]));

const ROLE: &[Field] = &[("metadata", "metadata", One(METADATA)), ("rule", "rules", Many(RULE))];
const AGGREGATED_ROLE: &[Field] = &[("metadata", "metadata", One(METADATA)), AGGREGATION];
const BINDING: &[Field] = &[
    ("metadata", "metadata", One(METADATA)),
    ("role_ref", "roleRef", One(NAMED)),
    ("subject", "subjects", Many(NAMED)),
];

/// The manifest of an instance, if it is a role or a binding.
pub(super) fn object(instance: &Instance<'_>) -> Option<Object> {
    if instance.is_data {
        return None;
    }
    let is_aggregated = || instance.get("aggregation_rule").is_some_and(|rule| !is_empty(&rule));
    let (kind, fields) = match instance.kind.trim_end_matches("_v1") {
        "kubernetes_role" => ("Role", ROLE),
        "kubernetes_cluster_role" => ("ClusterRole", if is_aggregated() { AGGREGATED_ROLE } else { ROLE }),
        "kubernetes_role_binding" => ("RoleBinding", BINDING),
        "kubernetes_cluster_role_binding" => ("ClusterRoleBinding", BINDING),
        _ => return whole_manifest(instance).map(Object::new).filter(|object| object.group() == GROUP),
    };
    let span = instance.span();
    let mut entries = vec![entry("apiVersion", string(format!("{GROUP}/v1"), span)), entry("kind", string(kind, span))];
    entries.extend(fields.iter().filter_map(|field| convert(&instance.get(field.0)?, field)));
    Some(Object::new(Node::new(Value::Map(entries), span.clone())))
}

fn whole_manifest(instance: &Instance<'_>) -> Option<Node> {
    match instance.kind {
        "kubernetes_manifest" => instance.get("manifest"),
        // `yaml_body` is always sensitive. This is the same text with its secret fields blanked.
        "kubectl_manifest" => {
            let text = instance.text("yaml_body_parsed").filter(|text| text.contains(GROUP))?;
            let manifest = parse_yaml(&File::secret("", text)).ok()?.pop()?.to_json().ok()?;
            Some(Node::from_json(&manifest, instance.span()))
        }
        _ => None,
    }
}

fn convert(value: &Node, (_, name, shape): &Field) -> Option<Entry> {
    let block = |block: &Node, fields: &[Field]| match block.as_map() {
        Some(_) => {
            let entries = fields.iter().filter_map(|field| convert(block.get(field.0)?, field));
            Node::new(Value::Map(entries.collect()), block.span.clone())
        }
        None => block.clone(),
    };
    let converted = match (shape, value.as_list()) {
        _ if is_empty(value) => return None,
        (Defaulted, _) if value.as_unknown().is_some() => return None,
        (One(fields), Some([only])) => block(only, fields),
        (Many(fields), Some(all)) => {
            Node::new(Value::List(all.iter().map(|each| block(each, fields)).collect()), value.span.clone())
        }
        _ => value.clone(),
    };
    Some(entry(name, converted))
}

fn is_empty(value: &Node) -> bool {
    !is_set(value) || value.as_list().is_some_and(<[_]>::is_empty)
}
