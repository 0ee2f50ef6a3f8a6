//! What a workload refers to: classes, parameters, its namespace and backend Services.

use std::collections::{BTreeMap, HashMap};

use seatrial_provision::controller::{Fields, Settings, backend_services};
use seatrial_report::{Finding, Severity};
use serde_json::{Value, json};

use super::manifests::Manifest;

/// The IngressClasses, IngressClassParams and Namespaces, with the classes that are taken to exist.
pub(super) fn classes<'a>(settings: &Settings, manifests: &[Manifest<'a>]) -> Vec<Manifest<'a>> {
    let mut classes: Vec<_> =
        manifests.iter().filter(|manifest| manifest.json.namespace().is_empty()).cloned().collect();
    for name in std::iter::once("alb").chain(settings.given("ingress-class")) {
        if !classes.iter().any(|class| class.is("IngressClass", "", name)) {
            classes.push(Manifest::made_up(json!({
                "apiVersion": "networking.k8s.io/v1",
                "kind": "IngressClass",
                "metadata": {"name": name},
                "spec": {"controller": "ingress.k8s.aws/alb"},
            })));
        }
    }
    classes
}

/// Objects by kind, namespace and name. A file may declare one twice.
pub(super) struct Copies<'m, 'a>(HashMap<(&'m str, &'m str, &'m str), Vec<&'m Manifest<'a>>>);

impl<'m, 'a> Copies<'m, 'a> {
    pub(super) fn of(manifests: &'m [Manifest<'a>]) -> Self {
        let mut copies: HashMap<_, Vec<_>> = HashMap::new();
        for manifest in manifests {
            copies
                .entry((manifest.kind(), manifest.json.namespace(), manifest.json.name()))
                .or_default()
                .push(manifest);
        }
        Self(copies)
    }

    /// The last copy. Another that differs is a *cannot tell*.
    pub(super) fn last(&self, key: (&str, &str, &str), doubts: &mut Vec<Finding>) -> Option<Manifest<'a>> {
        let all: &HashMap<(&str, &str, &str), _> = &self.0;
        let copies: &Vec<&Manifest<'a>> = all.get(&key)?;
        let chosen = *copies.last()?;
        let differs = |copy: &Manifest| match copy.kind() {
            "Namespace" => false,
            _ => copy.json["spec"] != chosen.json["spec"] || settings_of(copy) != settings_of(chosen),
        };
        let conflict = copies.iter().find(|copy| differs(copy));
        if let Some(span) = conflict.and_then(|conflict| conflict.place(&[])) {
            let finding =
                Finding::new("which-copy", Severity::Unknown, "two copies of the object differ, and one was simulated")
                    .related(&span, "this one was not")
                    .help("check one cluster's files at a time");
            doubts.push(chosen.about(finding, &[]));
        }
        Some(chosen.clone())
    }

    /// Of these cluster-wide objects, every class and its parameters, and the Ingress's own Namespace.
    pub(super) fn classes(
        &self,
        names: &[(&str, &str)],
        ingress: &Manifest,
        doubts: &mut Vec<Finding>,
    ) -> Vec<Manifest<'a>> {
        let names = names.iter().copied().chain([("Namespace", ingress.json.namespace())]);
        names.filter_map(|(kind, name)| self.last((kind, "", name), doubts)).collect()
    }

    /// The Services that these objects forward to. One that the inputs lack is taken to exist, with those ports.
    pub(super) fn backends(&self, members: &[Manifest<'a>], doubts: &mut Vec<Finding>) -> Vec<Manifest<'a>> {
        let mut wanted: BTreeMap<(&str, String), Vec<Value>> = BTreeMap::new();
        for member in members {
            let reference = &member.json["spec"]["serviceRef"];
            let backends = match member.kind() {
                "Ingress" => backend_services(&member.json),
                "TargetGroupBinding" => vec![(reference["name"].text().into(), reference["port"].clone())],
                _ => Vec::new(),
            };
            for (name, port) in backends {
                let ports = wanted.entry((member.json.namespace(), name)).or_default();
                ports.extend(Some(port).filter(|port| !ports.contains(port)));
            }
        }
        let mut services = Vec::new();
        for ((namespace, name), ports) in &wanted {
            let written = self.last(("Service", namespace, name), doubts);
            services.push(written.unwrap_or_else(|| stand_in(namespace, name, ports)));
        }
        services
    }
}

/// The annotations that the controller reads on a class or a backend.
fn settings_of<'m>(manifest: &'m Manifest) -> BTreeMap<&'m String, &'m Value> {
    let annotations = manifest.json["metadata"]["annotations"].as_object().into_iter().flatten();
    annotations.filter(|(key, _)| key.starts_with("alb.ingress.") || key.starts_with("ingressclass.")).collect()
}

pub(super) fn stand_in(namespace: &str, name: &str, ports: &[Value]) -> Manifest<'static> {
    let port = |(port, spare): (&Value, u16)| match port {
        Value::String(name) => json!({"name": name, "port": spare}),
        number => json!({"name": format!("port-{number}"), "port": number}),
    };
    let ports: Vec<_> = ports.iter().zip(20_000..u16::MAX).map(port).collect();
    Manifest::made_up(json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"type": "NodePort", "selector": {"app": name}, "ports": ports},
    }))
}
