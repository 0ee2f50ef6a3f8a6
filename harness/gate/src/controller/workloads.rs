//! Sorts manifests into workloads: an Ingress group, a Service or a binding, each with what it refers to.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use seatrial_provision::controller::{
    Fields, Membership, Settings, backend_services, claim_service, handles_service, membership,
};
use seatrial_provision::port::cluster::Object;
use seatrial_report::{Finding, Severity};
use serde_json::{Value, json};

use super::manifests::Manifest;

/// What shares one load balancer. Workloads do not affect each other's verdicts, so each is played alone.
#[derive(Clone)]
pub(super) struct Workload<'a> {
    pub(super) members: Vec<Manifest<'a>>,
    /// Classes, parameters, namespaces and backend Services.
    pub(super) supports: Vec<Manifest<'a>>,
}

impl<'a> Workload<'a> {
    pub(super) fn all(&self) -> impl Iterator<Item = &Manifest<'a>> {
        self.members.iter().chain(&self.supports)
    }
}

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

/// The Services, by namespace and name.
pub(super) struct Backends<'m, 'a>(HashMap<(&'m str, &'m str), Vec<&'m Manifest<'a>>>);

impl<'m, 'a> Backends<'m, 'a> {
    pub(super) fn new(manifests: &'m [Manifest<'a>]) -> Self {
        let mut services: HashMap<_, Vec<_>> = HashMap::new();
        for service in manifests.iter().filter(|manifest| manifest.kind() == "Service") {
            services.entry((service.json.namespace(), service.json.name())).or_default().push(service);
        }
        Self(services)
    }

    /// The Services that these objects forward to. One that the inputs lack is taken to exist, with those ports.
    pub(super) fn of(&self, members: &[Manifest<'a>]) -> Vec<Manifest<'a>> {
        let mut wanted: BTreeMap<(&str, String), (&Manifest, Vec<Value>)> = BTreeMap::new();
        for member in members {
            let reference = &member.json["spec"]["serviceRef"];
            let backends = match member.kind() {
                "Ingress" => backend_services(&member.json),
                "TargetGroupBinding" => vec![(reference["name"].text().into(), reference["port"].clone())],
                _ => Vec::new(),
            };
            for (name, port) in backends {
                let ports = &mut wanted.entry((member.json.namespace(), name)).or_insert((member, Vec::new())).1;
                ports.extend(Some(port).filter(|port| !ports.contains(port)));
            }
        }
        let service = |((namespace, name), (user, ports)): ((&str, String), (&Manifest, Vec<Value>))| {
            let Some(written) = self.0.get(&(namespace, name.as_str())) else {
                return stand_in(namespace, &name, &ports);
            };
            // Of several copies, as for staging and production, the one in the nearest file is meant.
            let file = |manifest: &Manifest| {
                manifest.source.map(|source| source.span().file().name().to_owned()).unwrap_or_default()
            };
            let nearness = |copy: &&&Manifest| {
                file(copy).bytes().zip(file(user).bytes()).take_while(|(one, other)| one == other).count()
            };
            let nearest = if written.len() == 1 { written.first() } else { written.iter().max_by_key(nearness) };
            nearest.map_or_else(|| stand_in(namespace, &name, &ports), |copy| (*copy).clone())
        };
        wanted.into_iter().map(service).collect()
    }
}

fn stand_in(namespace: &str, name: &str, ports: &[Value]) -> Manifest<'static> {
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

/// Whether an object was written with this controller in mind.
pub(super) fn addresses_controller(object: &Value) -> bool {
    let annotations = object["metadata"]["annotations"].as_object().into_iter().flatten();
    annotations
        .into_iter()
        .any(|(key, _)| key.starts_with("alb.ingress.kubernetes.io/") || key.contains("/aws-load-balancer-"))
}

/// The controller's workloads, and findings on what it would not take. With `admitted`, new Services pass its webhook.
pub(super) fn sort<'a>(
    settings: &Settings,
    manifests: &[Manifest<'a>],
    admitted: bool,
) -> (Vec<Workload<'a>>, Vec<Finding>) {
    let classes = classes(settings, manifests);
    let known: Vec<Object> = classes.iter().map(|class| class.json.clone()).collect();
    let (mut groups, mut findings) = (Vec::<Vec<Manifest>>::new(), Vec::new());
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for manifest in manifests {
        let watched = settings.given("watch-namespace").is_none_or(|namespace| namespace == manifest.json.namespace());
        match manifest.kind() {
            "Ingress" | "Service" | "TargetGroupBinding" if !watched => {
                findings.extend(left_alone(manifest, "is outside the namespace that the controller watches"));
            }
            "Ingress" => match membership(settings, &manifest.json, &known) {
                Membership::Stack(name, _) => {
                    // A second copy of one Ingress is another environment's.
                    let copies = by_name.entry(name).or_default();
                    let lacks = |index: &&usize| {
                        !groups[**index]
                            .iter()
                            .any(|other| other.is("Ingress", manifest.json.namespace(), manifest.json.name()))
                    };
                    match copies.iter().find(lacks) {
                        Some(&index) => groups[index].push(manifest.clone()),
                        None => {
                            copies.push(groups.len());
                            groups.push(vec![manifest.clone()]);
                        }
                    }
                }
                other => findings.extend(not_taken(manifest, other)),
            },
            "Service" => {
                let mut service = manifest.clone();
                if admitted && manifest.json["spec"]["type"] == "LoadBalancer" {
                    claim_service(settings, Arc::make_mut(&mut service.json));
                }
                match handles_service(settings, &service.json) {
                    true => groups.push(vec![service]),
                    false if service.json["spec"]["type"] == "LoadBalancer" => {
                        findings.extend(left_alone(manifest, "is not one that this controller takes"))
                    }
                    false => {}
                }
            }
            "TargetGroupBinding" => groups.push(vec![manifest.clone()]),
            _ => {}
        }
    }
    let backends = Backends::new(manifests);
    let workload = |members: Vec<Manifest<'a>>| {
        let needed = |class: &&Manifest| {
            members.iter().any(|member| {
                member.kind() == "Ingress"
                    && (class.kind() != "Namespace" || class.json.name() == member.json.namespace())
            })
        };
        Workload { supports: classes.iter().filter(needed).cloned().chain(backends.of(&members)).collect(), members }
    };
    (groups.into_iter().map(workload).collect(), findings)
}

fn left_alone(manifest: &Manifest, why: &str) -> Option<Finding> {
    let message = format!("the {} has annotations for the controller, but {why}", manifest.kind());
    addresses_controller(&manifest.json)
        .then(|| manifest.about(Finding::new("not-reconciled", Severity::Warning, message), &[]))
}

fn not_taken(ingress: &Manifest, membership: Membership) -> Option<Finding> {
    let class = ["spec", "ingressClassName"];
    let classless = ingress.json["spec"]["ingressClassName"].is_null()
        && ingress.json["metadata"]["annotations"]["kubernetes.io/ingress.class"].is_null();
    let doubt = |message: String| Finding::new("unknown-class", Severity::Unknown, message);
    let finding = match membership {
        Membership::Invalid(why) => {
            Finding::new("reconcile-failed", Severity::Error, why).note("the Ingress would report `FailedLoadGroupID`")
        }
        Membership::Missing("IngressClass", _) if !addresses_controller(&ingress.json) => return None,
        Membership::Missing(kind, name) => {
            doubt(format!("the {kind} `{name}` is not among the inputs")).help("add its manifest")
        }
        _ if classless && addresses_controller(&ingress.json) => {
            doubt("the Ingress names no class, so only a default class would bring it to the controller".into())
                .help("set `ingressClassName: alb`, or add the cluster's default IngressClass to the inputs")
        }
        _ => return left_alone(ingress, "has another controller's class"),
    };
    Some(ingress.about(finding, &class))
}
