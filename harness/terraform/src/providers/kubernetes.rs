//! The Kubernetes objects that `kubernetes_*` and `kubectl_manifest` resources stand for.

use seatrial_source::{Node, Span};

use crate::Resource;
use crate::value::{Kind, Map, Value};

/// Each API version, whether its kinds have a namespace, and the kinds.
const KINDS: [(&str, bool, &[&str]); 16] = [
    ("v1", false, &["Namespace", "PersistentVolume"]),
    ("v1", true, &["ConfigMap", "Endpoints", "LimitRange", "PersistentVolumeClaim", "Pod", "ReplicationController"]),
    ("v1", true, &["ResourceQuota", "Secret", "Service", "ServiceAccount"]),
    ("apps/v1", true, &["DaemonSet", "Deployment", "StatefulSet"]),
    ("autoscaling/v2", true, &["HorizontalPodAutoscaler"]),
    ("batch/v1", true, &["CronJob", "Job"]),
    ("networking.k8s.io/v1", false, &["IngressClass"]),
    ("networking.k8s.io/v1", true, &["Ingress", "NetworkPolicy"]),
    ("policy/v1", true, &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io/v1", false, &["ClusterRole", "ClusterRoleBinding"]),
    ("rbac.authorization.k8s.io/v1", true, &["Role", "RoleBinding"]),
    ("scheduling.k8s.io/v1", false, &["PriorityClass"]),
    ("storage.k8s.io/v1", false, &["CSIDriver", "StorageClass"]),
    ("node.k8s.io/v1", false, &["RuntimeClass"]),
    ("apiregistration.k8s.io/v1", false, &["APIService"]),
    ("admissionregistration.k8s.io/v1", false, &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
];

impl Resource {
    /// The object that it writes or reads, shaped like a manifest. `None` for a resource of another provider.
    ///
    /// The kind is unknown for a type that stands for no one object. What a resource grants or asks for is unknown if
    /// the resource may not exist.
    pub fn manifest(&self) -> Option<Node> {
        let unknown = |reason: String| Value::unknown(reason, &self.span);
        let mut object = match (self.kind.as_str(), self.is_data) {
            ("kubernetes_manifest", false) => self.body.get("manifest")?.clone(),
            ("kubectl_manifest", false) => {
                let decoded = self.body.get("yaml_body")?.decode_yaml();
                let object =
                    decoded.unwrap_or_else(|error| unknown(format!("`yaml_body` is not YAML: {}", error.message)));
                match self.body.get("override_namespace") {
                    Some(namespace) => with(&object, &["metadata", "namespace"], namespace),
                    None => object,
                }
            }
            (kind, _) => typed(kind.strip_prefix("kubernetes_")?, &self.body, &self.span)
                .unwrap_or_else(|| unknown(format!("the requests that `{kind}` makes are not modelled"))),
        };
        for field in ["rules", "subjects", "spec"] {
            if let Some((doubt, written)) = self.doubt.as_ref().zip(object.get(field)) {
                object = with(&object, &[field], &Value::unknown(doubt.clone(), &written.span));
            }
        }
        Some(object.to_node())
    }
}

/// A copy with one field set.
fn with(object: &Value, path: &[&str], value: &Value) -> Value {
    let (Kind::Map(map), [name, rest @ ..]) = (&object.kind, path) else {
        return if path.is_empty() { value.clone() } else { object.clone() };
    };
    let inner = map.get(name).cloned().unwrap_or_else(|| Map::default().finish(&object.span));
    let mut map = Map::clone(map);
    map.set(name, with(&inner, rest, value));
    map.finish(&object.span)
}

fn typed(name: &str, body: &Value, span: &Span) -> Option<Value> {
    let versioned = ["_v1", "_v2", "_v2beta2"].into_iter().find_map(|version| name.strip_suffix(version));
    let letters = versioned.unwrap_or(name).replace('_', "");
    let (version, is_namespaced, kind) = KINDS.into_iter().find_map(|(version, is_namespaced, kinds)| {
        Some((version, is_namespaced, kinds.iter().find(|kind| kind.eq_ignore_ascii_case(&letters))?))
    })?;
    let version = if name == "ingress" { "extensions/v1beta1" } else { version };
    let mut object = block(body, "");
    object = with(&object, &["apiVersion"], &Value::string(version, span));
    object = with(&object, &["kind"], &Value::string(kind, span));
    if is_namespaced && object.get("metadata").and_then(|metadata| metadata.get("namespace")).is_none() {
        object = with(&object, &["metadata", "namespace"], &Value::string("default", span));
    }
    Some(object)
}

/// From the provider's snake case and singular blocks to the API's fields.
fn block(body: &Value, parent: &str) -> Value {
    let Kind::Map(arguments) = &body.kind else { return body.clone() };
    let mut object = Map::default();
    for (key, value) in arguments.pairs().filter(|(_, value)| !value.is_null()) {
        let name = key.as_str().unwrap_or_default();
        let blocks = value.flattened();
        let holds_blocks = blocks.iter().any(|it| matches!(it.kind, Kind::Map(_)) || it.is_run());
        let as_list = || Value::list(blocks.iter().map(|inner| block(inner, name)).collect(), &value.span);
        let (field, value) = match (name, parent, &blocks[..]) {
            ("timeouts", "", _) => continue,
            (_, "", _) if name.starts_with("wait_for_") => continue,
            ("rule" | "subject" | "container", ..) | ("port", "spec" | "container", _) | ("path", "http", _) => {
                (format!("{name}s"), as_list())
            }
            ("tls" | "env" | "match_expressions" | "cluster_role_selectors", ..) => (camel_case(name), as_list()),
            ("selector", _, [only]) if only.get("match_labels").is_none() => (name.to_owned(), (*only).clone()),
            ("labels" | "annotations" | "match_labels" | "data", _, [only]) => (camel_case(name), (*only).clone()),
            (_, _, [only]) if holds_blocks && !matches!(only.optional().map(|it| &it.kind), Some(Kind::String(_))) => {
                (camel_case(name), block(only, name))
            }
            _ => (camel_case(name), if holds_blocks { as_list() } else { value.clone() }),
        };
        object.insert(Value::string(&field, &key.span), value);
    }
    let is_service_account = object.get("kind").and_then(Value::as_str) == Some("ServiceAccount");
    if parent == "subject" && is_service_account && object.get("namespace").is_none() {
        object.set("namespace", Value::string("default", &body.span));
    }
    object.finish(&body.span)
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |joined, word| match word {
        "ip" => joined + "IP",
        "ips" => joined + "IPs",
        "urls" => joined + "URLs",
        _ => {
            let mut letters = word.chars();
            joined + &letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
        }
    })
}
