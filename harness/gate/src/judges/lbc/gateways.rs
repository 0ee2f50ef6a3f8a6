//! Gateways as workloads: whose each is, what it is made from, and what stands in where the inputs lack a part.

use std::collections::BTreeMap;

use seatrial_inputs::Inputs;
use seatrial_provision::controller::{
    Catalog, Fields, GatewayController, Reference, Settings, grants_access, is_route, parents, references,
};
use seatrial_provision::port::cluster::{GATEWAY_API, GATEWAY_SETTINGS, Kind};
use seatrial_report::{Finding, Severity};
use serde_json::{Value, json};

use super::manifests::{self, Manifest};
use super::not_taken::{named_controller, taken_for};
use super::setup::Setup;
use super::supports::{Copies, stand_in};
use super::workloads::Workload;

struct Sorter<'s, 'a> {
    settings: &'s Settings,
    catalog: Catalog,
    copies: &'s Copies<'s, 'a>,
    findings: &'s mut Vec<Finding>,
}

/// The controller's Gateways, each with its routes.
pub(super) fn workloads<'a>(
    settings: &Settings,
    manifests: &[Manifest<'a>],
    copies: &Copies<'_, 'a>,
    findings: &mut Vec<Finding>,
) -> Vec<Workload<'a>> {
    if !manifests.iter().any(|manifest| is_member(manifest.kind())) {
        return Vec::new();
    }
    let catalog = manifests.iter().map(|manifest| manifest.json.clone()).collect();
    let mut sorter = Sorter { settings, catalog, copies, findings };
    let gateways = Vec::from_iter(manifests.iter().filter(|manifest| manifest.kind() == "Gateway"));
    let workloads = Vec::from_iter(gateways.iter().filter_map(|gateway| sorter.workload(gateway)));
    // Beside Gateways that are all another controller's, so are the routes.
    if gateways.is_empty() || !gateways.iter().all(|gateway| sorter.is_foreign(&gateway.json)) {
        let children = manifests.iter().filter(|it| is_member(it.kind()) && sorter.is_watched(&it.json));
        Vec::from_iter(children).into_iter().for_each(|child| sorter.orphan(child));
    }
    workloads
}

/// Whether objects of a kind give a Gateway its listeners and rules.
pub(super) fn is_member(kind: &str) -> bool {
    matches!(kind, "Gateway" | "ListenerSet") || is_route(kind)
}

/// Why a Gateway that is written for the controller is not simulated, if there is one.
pub(super) fn idle(setup: &Setup, inputs: &Inputs) -> Option<Finding> {
    let (manifests, _) = manifests::read(&inputs.objects, &setup.settings, &setup.location);
    let mut findings = Vec::new();
    workloads(&setup.settings, &manifests, &Copies::of(&manifests), &mut findings);
    findings.into_iter().find(|finding| finding.rule == "not-reconciled")
}

/// The roles in the chart of 3.2.0 leave out ListenerSets, which that release is the first to watch.
pub(super) fn chart_fault(setup: &Setup, workloads: &[Workload]) -> Option<Finding> {
    let gateway = workloads.iter().flat_map(|workload| &workload.members).find(|it| it.kind() == "Gateway")?;
    let message =
        "the chart of 3.2.0 does not let the controller watch `listenersets`, which its Gateway controllers do";
    let finding = Finding::new("controller-rbac", Severity::Unknown, message).help("use chart 3.2.1 or later");
    (setup.has_chart_rbac && setup.settings.release().to_string() == "3.2.0").then(|| gateway.about(finding, &[]))
}

fn doubt(on: &Manifest, reference: &Reference, help: &str) -> Finding {
    let name = [&*reference.namespace, &reference.name].join("/");
    let message = format!("the {} `{}` is not among the inputs", reference.kind, name.trim_start_matches('/'));
    let finding = Finding::new("missing-object", Severity::Unknown, message).help(help);
    on.about(finding, &Vec::from_iter(reference.path.split('.')))
}

fn made_up(kind: &str, namespace: &str, name: &str, spec: Value) -> Manifest<'static> {
    let known = [GATEWAY_API, GATEWAY_SETTINGS].into_iter().find_map(|group| Kind::of_gateways(group, kind));
    let metadata =
        if namespace.is_empty() { json!({"name": name}) } else { json!({"namespace": namespace, "name": name}) };
    let version = known.map_or("v1", |kind| kind.api_version);
    Manifest::made_up(json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}))
}

/// The controller that a Gateway without its class seems to be written for.
fn likely_controller(gateway: &Value) -> Option<GatewayController> {
    let spec = &gateway["spec"];
    let class = spec["gatewayClassName"].text();
    let is_ours = spec["infrastructure"]["parametersRef"]["group"] == GATEWAY_SETTINGS
        || named_controller(class).is_none()
            && class.split(['-', '.']).any(|it| matches!(it, "alb" | "nlb" | "elb" | "lbc"));
    let is_http = spec["listeners"].items().iter().any(|listener| listener["protocol"].text().starts_with("HTTP"));
    is_ours.then_some(if is_http { GatewayController::Alb } else { GatewayController::Nlb })
}

impl<'a> Sorter<'_, 'a> {
    fn is_watched(&self, object: &Value) -> bool {
        self.settings.given("watch-namespace").is_none_or(|only| ["", only].contains(&object.namespace()))
    }

    fn other_controller(&self, gateway: &Value) -> Option<&'static str> {
        let is_open = self.catalog.class_of(gateway).is_none() && likely_controller(gateway).is_none();
        named_controller(gateway["spec"]["gatewayClassName"].text()).filter(|_| is_open)
    }

    fn is_foreign(&self, gateway: &Value) -> bool {
        let is_others = |class: &Value| !class["spec"]["controllerName"].text().starts_with(GATEWAY_SETTINGS);
        self.catalog.class_of(gateway).map_or(self.other_controller(gateway).is_some(), |class| is_others(class))
    }

    fn workload(&mut self, gateway: &Manifest<'a>) -> Option<Workload<'a>> {
        let controller = self.controller(gateway)?;
        let why = if !self.is_watched(&gateway.json) {
            "it is outside the namespace that the controller watches".to_owned()
        } else if !controller.runs(self.settings) {
            format!("the feature gate `{}` is off in release {}", controller.gate(), self.settings.release())
        } else {
            return Some(self.gather(gateway, controller));
        };
        let finding =
            Finding::new("not-reconciled", Severity::Warning, format!("the Gateway gets no load balancer: {why}"));
        self.findings.push(gateway.about(finding, &[]));
        None
    }

    fn controller(&mut self, gateway: &Manifest) -> Option<GatewayController> {
        const FIELD: &[&str] = &["spec", "gatewayClassName"];
        let name = gateway.json["spec"]["gatewayClassName"].text();
        if let Some(other) = self.other_controller(&gateway.json) {
            self.findings.push(gateway.about(taken_for("Gateway", other), FIELD));
            return None;
        }
        let Some(class) = self.copies.last(("GatewayClass", "", name), self.findings) else {
            let message = format!("the GatewayClass `{name}` is not among the inputs");
            let finding = Finding::new("unknown-class", Severity::Unknown, message).help("add its manifest");
            self.findings.push(gateway.about(finding, FIELD));
            return likely_controller(&gateway.json);
        };
        let (controller, named) = (GatewayController::of(&class.json), class.json["spec"]["controllerName"].text());
        if controller.is_none() && named.contains("k8s.aws") && !named.contains("application-networking") {
            let message = format!("the Gateway gets no load balancer: the controller does not answer to `{named}`");
            let finding = Finding::new("not-reconciled", Severity::Warning, message)
                .help("its names are `gateway.k8s.aws/alb` and `gateway.k8s.aws/nlb`");
            self.findings.push(gateway.about(finding, FIELD));
        }
        controller
    }

    fn gather(&mut self, gateway: &Manifest<'a>, controller: GatewayController) -> Workload<'a> {
        let mut written = |objects: Vec<&seatrial_provision::port::cluster::Object>| {
            let keys = objects.into_iter().map(|it| (it["kind"].text(), it.namespace(), it.name()));
            Vec::from_iter(keys.filter_map(|key| self.copies.last(key, self.findings)))
        };
        let members =
            [vec![gateway.clone()], written(self.catalog.children_under(self.settings, &gateway.json))].concat();
        let supports = written(self.catalog.supports(&Vec::from_iter(members.iter().map(|member| &*member.json))));
        let mut workload = Workload { members, supports, is_guessed: false };
        let stand_ins =
            [self.configurations(&workload, controller), self.grants(&workload), self.namespaces(&workload)];
        workload.is_guessed = !stand_ins[0].is_empty();
        workload.supports.extend(stand_ins.into_iter().flatten().chain(self.services(&workload.members)));
        workload
    }

    /// An empty one for each class and configuration that is named and missing.
    fn configurations(&mut self, workload: &Workload, controller: GatewayController) -> Vec<Manifest<'a>> {
        let mut stand_ins = Vec::new();
        for (from, reference) in workload.all().flat_map(|it| references(&it.json).into_iter().map(move |to| (it, to)))
        {
            let Reference { kind, namespace, name, .. } = &reference;
            if self.catalog.get(&reference).is_some() {
                continue;
            }
            if kind == "GatewayClass" {
                stand_ins.push(made_up(kind, "", name, json!({"controllerName": controller.name()})));
            } else if kind.ends_with("Configuration") && !namespace.is_empty() && !self.is_misplaced(from, &reference) {
                self.findings.push(doubt(
                    from,
                    &reference,
                    "add its manifest; an empty one was simulated in its place",
                ));
                stand_ins.push(made_up(kind, namespace, name, json!({})));
            }
        }
        stand_ins
    }

    /// Whether the inputs hold what is meant, in a namespace where the controller does not look for it.
    fn is_misplaced(&self, from: &Manifest, reference: &Reference) -> bool {
        let states_namespace = |it: &Manifest| it.source.is_some_and(|source| source.namespace().is_some());
        let mut namesakes = self.catalog.all(&reference.kind).filter(|it| it.name() == reference.name);
        (from.json.namespace().is_empty() || states_namespace(from))
            && namesakes.any(|it| {
                let found = self.copies.last((&reference.kind, it.namespace(), it.name()), &mut Vec::new());
                found.is_some_and(|found| states_namespace(&found))
            })
    }

    /// A grant lies with its Service. If that is not among the inputs, its lack says nothing.
    fn grants(&mut self, workload: &Workload) -> Vec<Manifest<'a>> {
        let mut stand_ins = Vec::new();
        for (route, backend) in backends(&workload.members) {
            if self.catalog.get(&backend).is_none() && !grants_access(&self.catalog, &route.json, &backend) {
                let help = "add it, with the ReferenceGrant that a backend in another namespace needs";
                self.findings.push(doubt(route, &backend, help));
                let from = json!({"group": GATEWAY_API, "kind": route.kind(), "namespace": route.json.namespace()});
                let spec = json!({"from": [from], "to": [{"group": "", "kind": "Service", "name": backend.name}]});
                let name = format!("seatrial-{}", stand_ins.len());
                stand_ins.push(made_up("ReferenceGrant", &backend.namespace, &name, spec));
            }
        }
        stand_ins
    }

    /// A Namespace that is chosen by its labels and is not among the inputs is taken to have them.
    fn namespaces(&mut self, workload: &Workload) -> Vec<Manifest<'a>> {
        let mut stand_ins = BTreeMap::<&str, Manifest>::new();
        for child in &workload.members {
            let (namespace, labels) = (child.json.namespace(), labels_asked_of(&child.json, &workload.members));
            if !labels.is_empty() && self.catalog.find("Namespace", "", namespace).is_none() {
                let message =
                    format!("the Gateway chooses namespaces by label, and `{namespace}` is not among the inputs");
                let finding = Finding::new("missing-object", Severity::Unknown, message).help("add its manifest");
                self.findings.push(child.about(finding, &["metadata", "namespace"]));
                let held = stand_ins.entry(namespace).or_insert_with(|| made_up("Namespace", "", namespace, json!({})));
                for (key, value) in labels {
                    std::sync::Arc::make_mut(&mut held.json)["metadata"]["labels"][key] = value.into();
                }
            }
        }
        stand_ins.into_values().collect()
    }

    /// A Service that the inputs lack is taken to exist, with those ports.
    fn services(&self, members: &[Manifest]) -> Vec<Manifest<'a>> {
        let mut wanted = BTreeMap::<_, Vec<Value>>::new();
        for (_, backend) in backends(members).filter(|(_, it)| self.catalog.get(it).is_none() && it.port.is_number()) {
            let ports = wanted.entry((backend.namespace, backend.name)).or_default();
            ports.extend(Some(backend.port).filter(|port| !ports.contains(port)));
        }
        wanted.iter().map(|((namespace, name), ports)| stand_in(namespace, name, ports)).collect()
    }

    /// A route whose Gateway is elsewhere may be the controller's.
    fn orphan(&mut self, child: &Manifest) {
        for parent in parents(&child.json).iter().filter(|it| is_member(&it.kind) && self.catalog.get(it).is_none()) {
            let finding = doubt(child, parent, "add its manifest and its class's, to settle whose it is");
            let namesake = self.catalog.all(&parent.kind).find(|it| it.name() == parent.name);
            let hint = namesake.map(|it| format!("`{}` is, and a reference to it needs that `namespace`", it.key()));
            self.findings.push(hint.into_iter().fold(finding, Finding::note));
        }
    }
}

/// The Services that routes send to.
fn backends<'m, 'a>(members: &'m [Manifest<'a>]) -> impl Iterator<Item = (&'m Manifest<'a>, Reference)> {
    let all = members.iter().flat_map(|route| references(&route.json).into_iter().map(move |it| (route, it)));
    all.filter(|(_, reference)| reference.kind == "Service")
}

/// The labels, beside its name, that its parents' selectors ask of an object's namespace. Each has a value that fits.
fn labels_asked_of<'m>(child: &Value, members: &'m [Manifest]) -> Vec<(&'m str, &'m str)> {
    let mut labels = Vec::new();
    for (reference, written) in parents(child).iter().zip(0..) {
        let Some(parent) = members.iter().find(|it| reference.names(&it.json)) else { continue };
        let (spec, section) = (&parent.json["spec"], &child["spec"]["parentRefs"][written]["sectionName"]);
        let listeners = spec["listeners"].items().iter().filter(|it| section.is_null() || it["name"] == *section);
        let allowed = match child["kind"].text() {
            "ListenerSet" => vec![&spec["allowedListeners"]["namespaces"]],
            _ => listeners.map(|listener| &listener["allowedRoutes"]["namespaces"]).collect(),
        };
        for selector in allowed.into_iter().filter(|it| it["from"] == "Selector").map(|it| &it["selector"]) {
            let exact = selector["matchLabels"].as_object().into_iter().flatten();
            labels.extend(exact.map(|(key, value)| (key.as_str(), value.text())));
            let terms = selector["matchExpressions"].items().iter().filter(|it| it["operator"] != "DoesNotExist");
            labels.extend(
                terms.map(|it| (it["key"].text(), if it["operator"] == "In" { it["values"][0].text() } else { "" })),
            );
        }
    }
    labels.retain(|(key, _)| *key != "kubernetes.io/metadata.name");
    labels
}
