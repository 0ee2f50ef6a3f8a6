//! The objects that Gateways are made from, and how they name each other.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::controller::Settings;
use crate::controller::object::Fields;
use crate::controller::release::Behaviour;
use crate::port::cluster::{GATEWAY_API, GATEWAY_SETTINGS, Object};

/// One object's mention of another.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reference {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// A backend's port.
    pub port: Value,
    /// Where it is written, with a dot between keys and indices.
    pub path: String,
}

impl Reference {
    fn new(kind: &str, namespace: &str, written: &Value, path: impl Into<String>) -> Self {
        let (name, port) = (written["name"].text().into(), written["port"].clone());
        Self { kind: kind.into(), namespace: namespace.into(), name, port, path: path.into() }
    }

    /// A parent or a backend, which may state a kind and a namespace of its own.
    pub(super) fn stated(kind: &str, from: &Value, written: &Value, path: String) -> Self {
        let namespace = written["namespace"].as_str().unwrap_or(from.namespace());
        Self::new(written["kind"].as_str().unwrap_or(kind), namespace, written, path)
    }

    pub fn names(&self, object: &Value) -> bool {
        object["kind"] == self.kind && object.namespace() == self.namespace && object.name() == self.name
    }
}

/// Objects by kind, namespace and name. Of two copies the later counts.
#[derive(Default)]
pub struct Catalog(BTreeMap<String, BTreeMap<(String, String), Object>>);

impl FromIterator<Object> for Catalog {
    fn from_iter<I: IntoIterator<Item = Object>>(objects: I) -> Self {
        let mut catalog = Self::default();
        for object in objects {
            let shelf = catalog.0.entry(object["kind"].text().into()).or_default();
            shelf.insert((object.namespace().into(), object.name().into()), object);
        }
        catalog
    }
}

impl Catalog {
    pub fn all(&self, kind: &str) -> impl Iterator<Item = &Object> + use<'_> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::values)
    }

    pub fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Object> {
        self.0.get(kind)?.get(&(namespace.into(), name.into()))
    }

    pub fn get(&self, reference: &Reference) -> Option<&Object> {
        self.find(&reference.kind, &reference.namespace, &reference.name)
    }

    pub fn class_of(&self, gateway: &Value) -> Option<&Object> {
        self.find("GatewayClass", "", gateway["spec"]["gatewayClassName"].text())
    }

    /// The ListenerSets that name a Gateway as their parent, and then the routes that name it or one of those.
    pub(crate) fn children(&self, gateway: &Value) -> Vec<&Object> {
        let mut children = Vec::from_iter(self.all("ListenerSet").filter(|set| is_child(set, gateway)));
        let sets = children.clone();
        let is_its = |route: &&Object| is_child(route, gateway) || sets.iter().any(|set| is_child(route, set));
        children.extend(ROUTES.iter().flat_map(|kind| self.all(kind)).filter(is_its));
        children
    }

    /// The children, and the routes from other namespaces that an older release mistakes for some.
    pub fn children_under(&self, settings: &Settings, gateway: &Value) -> Vec<&Object> {
        let mut children = self.children(gateway);
        let is_stray = |route: &&Object| {
            !is_child(route, gateway)
                && admits_other_namespaces(gateway)
                && route["spec"]["parentRefs"].items().iter().any(|it| is_taken_for(settings, it, gateway))
        };
        children.extend(ROUTES.iter().flat_map(|kind| self.all(kind)).filter(is_stray));
        children
    }

    /// All else that a pass over these objects reads.
    pub fn supports(&self, members: &[&Value]) -> Vec<&Object> {
        let mut found: Vec<&Object> = Vec::new();
        let mut open = Vec::from(members);
        while let Some(object) = open.pop() {
            let mut next = Vec::from_iter(self.find("Namespace", "", object.namespace()));
            for reference in references(object) {
                next.extend(self.get(&reference));
                if reference.kind == "Service" {
                    next.extend(self.target_group_configuration(&reference));
                    let is_across = reference.namespace != object.namespace();
                    next.extend(self.within("ReferenceGrant", &reference.namespace).filter(|_| is_across));
                }
            }
            for support in next {
                if !found.iter().any(|known| Object::ptr_eq(known, support)) {
                    found.push(support);
                    open.push(support);
                }
            }
        }
        found
    }

    /// The first by name, if several are for one backend.
    pub(super) fn target_group_configuration(&self, backend: &Reference) -> Option<&Object> {
        self.within("TargetGroupConfiguration", &backend.namespace).find(|configuration| {
            let target = &configuration["spec"]["targetReference"];
            target["name"] == backend.name && target["kind"].as_str().unwrap_or("Service") == backend.kind
        })
    }

    pub(super) fn labels(&self, namespace: &str) -> Value {
        let written = self.find("Namespace", "", namespace).and_then(|it| it["metadata"]["labels"].as_object());
        let mut labels = written.cloned().unwrap_or_default();
        labels.insert("kubernetes.io/metadata.name".into(), namespace.into());
        labels.into()
    }

    fn within<'a>(&'a self, kind: &str, namespace: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
        let namespace = namespace.to_owned();
        self.all(kind).filter(move |object| object.namespace() == namespace)
    }
}

const ROUTES: [&str; 5] = ["HTTPRoute", "GRPCRoute", "TCPRoute", "UDPRoute", "TLSRoute"];

pub fn is_route(kind: &str) -> bool {
    ROUTES.contains(&kind)
}

fn is_child(object: &Value, parent: &Value) -> bool {
    parents(object).iter().any(|reference| reference.names(parent))
}

fn admits_other_namespaces(gateway: &Value) -> bool {
    let mut listeners = gateway["spec"]["listeners"].items().iter();
    listeners.any(|it| matches!(it["allowedRoutes"]["namespaces"]["from"].text(), "All" | "Selector"))
}

/// Whether this release reads an entry of `parentRefs` as that Gateway, wherever the route is.
pub(super) fn is_taken_for(settings: &Settings, written: &Value, gateway: &Value) -> bool {
    !settings.has(Behaviour::ReadsEachParentAlone)
        && written["namespace"].is_null()
        && Reference::stated("Gateway", gateway, written, String::new()).names(gateway)
}

/// What a route or a ListenerSet asks to be attached to.
pub fn parents(object: &Value) -> Vec<Reference> {
    let spec = &object["spec"];
    let parent = |written, path| Reference::stated("Gateway", object, written, path);
    if object["kind"] == "ListenerSet" {
        return vec![parent(&spec["parentRef"], "spec.parentRef".into())];
    }
    let listed = spec["parentRefs"].items().iter().enumerate();
    listed.map(|(index, written)| parent(written, format!("spec.parentRefs.{index}"))).collect()
}

/// The class, configurations and backends that an object names.
pub fn references(object: &Value) -> Vec<Reference> {
    let (spec, own) = (&object["spec"], object.namespace());
    let named = |kind, namespace: &str, path: &str| {
        let written = path.split('.').fold(object, |value, key| &value[key]);
        (!written.is_null()).then(|| Reference::new(kind, namespace, written, path))
    };
    match object["kind"].text() {
        "Gateway" => {
            let class = Reference {
                name: spec["gatewayClassName"].text().into(),
                ..Reference::new("GatewayClass", "", &Value::Null, "spec.gatewayClassName")
            };
            let own = named("LoadBalancerConfiguration", own, "spec.infrastructure.parametersRef");
            std::iter::once(class).chain(own).collect()
        }
        "GatewayClass" => {
            let namespace = spec["parametersRef"]["namespace"].text();
            Vec::from_iter(named("LoadBalancerConfiguration", namespace, "spec.parametersRef"))
        }
        "LoadBalancerConfiguration" => {
            Vec::from_iter(named("TargetGroupConfiguration", own, "spec.defaultTargetGroupConfiguration"))
        }
        kind if is_route(kind) => (0..spec["rules"].items().len())
            .flat_map(|rule| rule_configurations(object, rule).into_iter().chain(backends(object, rule)))
            .collect(),
        _ => Vec::new(),
    }
}

pub(super) fn backends(route: &Value, rule: usize) -> Vec<Reference> {
    let listed = route["spec"]["rules"][rule]["backendRefs"].items().iter().enumerate();
    let path = |index| format!("spec.rules.{rule}.backendRefs.{index}");
    listed.map(|(index, written)| Reference::stated("Service", route, written, path(index))).collect()
}

pub(super) fn names_rule_configuration(filter: &Value) -> bool {
    let written = &filter["extensionRef"];
    filter["type"] == "ExtensionRef"
        && written["group"] == GATEWAY_SETTINGS
        && written["kind"] == "ListenerRuleConfiguration"
}

pub(super) fn rule_configurations(route: &Value, rule: usize) -> Vec<Reference> {
    let filters = route["spec"]["rules"][rule]["filters"].items().iter().enumerate();
    let reference = |(index, filter): (usize, &Value)| {
        let path = format!("spec.rules.{rule}.filters.{index}.extensionRef");
        Reference::new("ListenerRuleConfiguration", route.namespace(), &filter["extensionRef"], path)
    };
    filters.filter(|(_, filter)| names_rule_configuration(filter)).map(reference).collect()
}

/// Whether a route may send to a backend: in its own namespace, or under a ReferenceGrant in the backend's.
pub fn grants_access(catalog: &Catalog, route: &Value, backend: &Reference) -> bool {
    is_granted(catalog, route, backend, true)
}

pub(super) fn is_granted(catalog: &Catalog, route: &Value, backend: &Reference, checks_groups: bool) -> bool {
    let is_in = |entry: &Value, group: &str| !checks_groups || entry["group"].text() == group;
    let is_route = |from: &Value| {
        is_in(from, GATEWAY_API) && from["kind"] == route["kind"] && from["namespace"] == route.namespace()
    };
    let is_backend = |to: &Value| {
        is_in(to, if backend.kind == "Service" { "" } else { GATEWAY_API })
            && to["kind"] == backend.kind
            && to["name"].as_str().is_none_or(|name| name == backend.name)
    };
    backend.namespace == route.namespace()
        || catalog.within("ReferenceGrant", &backend.namespace).any(|grant| {
            grant["spec"]["from"].items().iter().any(is_route) && grant["spec"]["to"].items().iter().any(is_backend)
        })
}
