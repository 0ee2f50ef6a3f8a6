//! The Kubernetes objects that `kubernetes_*` and `kubectl_manifest` resources stand for.

use seatrial_source::{Digest, Entry, Meaning, Node, Span, Symbol, Unknown, Value};

use crate::Resource;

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
        let unknown = |reason: String| crate::Value::derived(&self.kind, &[&self.body], reason, &self.span).to_node();
        let mut object = match (self.kind.as_str(), self.is_data) {
            ("kubernetes_manifest", false) => self.body.get("manifest")?.to_node(),
            ("kubectl_manifest", false) => {
                let mut object = match self.body.get("yaml_body")?.decode_yaml() {
                    Ok(object) => object.to_node(),
                    Err(error) => unknown(format!("`yaml_body` is not YAML: {}", error.message)),
                };
                if let Some(namespace) = self.body.get("override_namespace") {
                    set(&mut object, &["metadata", "namespace"], namespace.to_node());
                }
                object
            }
            (kind, _) if kind.starts_with("kubernetes_") => kubernetes_object(kind, &self.body.to_node())
                .unwrap_or_else(|| unknown(format!("the requests that `{kind}` makes are not modelled"))),
            _ => return None,
        };
        for field in ["rules", "subjects", "spec"] {
            if let Some((doubt, written)) = self.doubt.as_ref().zip(object.get(field)) {
                let id = doubt.id().zip(written.digest()).map(|(doubt, written)| Digest::of([doubt, written]));
                let symbol = id.map(|id| Symbol::new(id, Meaning::Other));
                let doubted = Node::new(Value::Unknown(Unknown { symbol, ..doubt.clone() }), written.span.clone());
                set(&mut object, &[field], doubted);
            }
        }
        Some(object)
    }
}

/// The manifest for the arguments of a resource such as `kubernetes_role_v1`, if its type stands for one kind.
pub fn kubernetes_object(resource_type: &str, arguments: &Node) -> Option<Node> {
    let name = resource_type.strip_prefix("kubernetes_")?;
    let versioned = ["_v1", "_v2", "_v2beta2"].into_iter().find_map(|version| name.strip_suffix(version));
    let letters = versioned.unwrap_or(name).replace('_', "");
    let (version, is_namespaced, kind) = KINDS.into_iter().find_map(|(version, is_namespaced, kinds)| {
        Some((version, is_namespaced, kinds.iter().find(|kind| kind.eq_ignore_ascii_case(&letters))?))
    })?;
    let version = if name == "ingress" { "extensions/v1beta1" } else { version };
    let (mut object, span) = (block(arguments, ""), &arguments.span);
    set(&mut object, &["apiVersion"], string(version, span));
    set(&mut object, &["kind"], string(kind, span));
    if is_namespaced && object.at(&["metadata", "namespace"]).is_none() {
        set(&mut object, &["metadata", "namespace"], string("default", span));
    }
    Some(object)
}

fn string(text: &str, span: &Span) -> Node {
    Node::new(Value::String(text.to_owned()), span.clone())
}

fn set(object: &mut Node, path: &[&str], value: Node) {
    match (&mut object.value, path) {
        (_, []) => *object = value,
        (Value::Map(entries), [name, rest @ ..]) => {
            let at = entries.iter().position(|entry| entry.key.as_str() == Some(name)).unwrap_or_else(|| {
                let empty = Node::new(Value::Map(Vec::new()), value.span.clone());
                entries.push(Entry { key: string(name, &value.span), value: empty });
                entries.len() - 1
            });
            set(&mut entries[at].value, rest, value);
        }
        _ => {}
    }
}

/// From the provider's snake case and singular blocks to the API's fields.
fn block(body: &Node, parent: &str) -> Node {
    let Some(arguments) = body.as_map() else { return body.clone() };
    let mut entries = Vec::new();
    for Entry { key, value } in arguments.iter().filter(|entry| entry.value.value != Value::Null) {
        let name = key.as_str().unwrap_or_default();
        // Terraform 0.11 flattened lists within lists.
        let blocks = value.flattened();
        let each = || Node::new(Value::List(blocks.iter().map(|it| block(it, name)).collect()), value.span.clone());
        let is_block = |it: &Node| it.as_map().is_some() || it.as_unknown().is_some_and(|it| it.parts.is_empty());
        let (field, value) = match (name, parent, &blocks[..]) {
            ("timeouts", "", _) => continue,
            (_, "", _) if name.starts_with("wait_for_") => continue,
            ("rule" | "subject" | "container", ..) | ("port", "spec" | "container", _) | ("path", "http", _) => {
                (format!("{name}s"), each())
            }
            ("tls" | "env" | "match_expressions" | "cluster_role_selectors", ..) => (camel_case(name), each()),
            ("selector", _, [only]) if only.get("match_labels").is_none() => (name.to_owned(), (*only).clone()),
            ("labels" | "annotations" | "match_labels" | "data", _, [only]) => (camel_case(name), (*only).clone()),
            (_, _, [only]) if is_block(only) => (camel_case(name), block(only, name)),
            _ => (camel_case(name), if value.as_list().is_some() { each() } else { value.clone() }),
        };
        entries.push(Entry { key: string(&field, &key.span), value });
    }
    let mut object = Node::new(Value::Map(entries), body.span.clone());
    let is_service_account = object.get("kind").and_then(Node::as_str) == Some("ServiceAccount");
    if parent == "subject" && is_service_account && object.get("namespace").is_none() {
        set(&mut object, &["namespace"], string("default", &body.span));
    }
    object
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
