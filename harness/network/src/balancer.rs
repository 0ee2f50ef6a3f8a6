//! The allow list of a workload's own load balancer.

use std::collections::BTreeMap;

use seatrial_source::{Digest, Node, Part, Unknown};

use crate::address_set::WORLD;
use crate::cidr::Cidr;
use crate::identity::{self, Identity};
use crate::routes::{Balancer, Effect, Kind, Route};
use crate::service::SOURCE_RANGES_ANNOTATION;
use crate::{AddressSet, Exposure, Opening, Source, Target};

pub(crate) const FIELD: &str = "loadBalancerSourceRanges";
pub(crate) const INBOUND_CIDRS: &str = "alb.ingress.kubernetes.io/inbound-cidrs";
pub(crate) const AZURE_RANGES: &str = "service.beta.kubernetes.io/azure-allowed-ip-ranges";
/// The annotations, each with its value, by which a cloud makes a Service's load balancer internal.
const INTERNAL: [(&str, &str); 5] = [
    ("service.beta.kubernetes.io/aws-load-balancer-internal", "true"),
    ("service.beta.kubernetes.io/aws-load-balancer-scheme", "internal"),
    ("service.beta.kubernetes.io/azure-load-balancer-internal", "true"),
    ("networking.gke.io/load-balancer-type", "internal"),
    ("cloud.google.com/load-balancer-type", "internal"),
];

/// Whether a Service or an Ingress has an allow list.
pub fn is_filtered(node: &Node) -> bool {
    list(node).is_some()
}

/// Who reaches the load balancer of the Service or Ingress `object`. Without a list, that is every IPv4 address.
pub fn exposure(object: String, node: &Node) -> Exposure {
    let door = Opening::new(Target::LoadBalancer, "load balancer", first_port(node), &node.span);
    let kind = node.at(&["spec", "type"]);
    let has_none = is_service(node) && kind.is_none_or(|kind| kind.as_str().is_some_and(|it| it != "LoadBalancer"));
    let openings = match list(node) {
        _ if has_none => Vec::new(),
        None => vec![door.to(Source::Range(WORLD[0]), "no allow list", &node.span)],
        Some((rule, entries)) => {
            let fallback = node.at(&["metadata", "annotations", SOURCE_RANGES_ANNOTATION]).filter(|_| rule == FIELD);
            // A type that is not known may be one without a load balancer.
            let others: Vec<_> = fallback.into_iter().chain(kind.filter(|kind| kind.as_unknown().is_some())).collect();
            let way = |(source, identity): (Source, Option<Identity>), entry: &Node| {
                let identity = others.iter().fold(identity, |identity, other| identity?.beside(other.digest()));
                Opening { identity, ..door.to(source, rule, &entry.span) }
            };
            entries.iter().flat_map(|entry| sources(entry).into_iter().map(|it| way(it, entry))).collect()
        }
    };
    Exposure::new(object, &node.span, &[Target::LoadBalancer], openings, Vec::new())
}

/// The load balancer of a Service that no controller was simulated for, if it has one.
pub fn of_service(object: String, site: String, node: &Node) -> Option<Balancer> {
    let kind =
        node.at(&["spec", "type"]).filter(|it| it.as_unknown().is_some() || it.as_str() == Some("LoadBalancer"))?;
    let annotation = |key| node.at(&["metadata", "annotations", key]);
    let is_internal = INTERNAL.iter().any(|(key, value)| {
        annotation(key).and_then(Node::as_str).is_some_and(|written| written.eq_ignore_ascii_case(value))
    });
    let switches = Vec::from_iter(INTERNAL.iter().filter_map(|(key, _)| annotation(key)).chain([kind]));
    let span = node.at(&["metadata", "name"]).map_or(&node.span, |name| &name.span);
    let ways = exposure(object.clone(), node).openings;
    let route = |port: Option<&Node>| {
        let (number, protocol) = (port.and_then(|it| it.get("port")), port.and_then(|it| it.get("protocol")));
        let open = Vec::from_iter(
            switches.iter().copied().chain(number).chain(protocol).filter(|it| it.as_unknown().is_some()),
        );
        let protocol = match protocol.and_then(Node::as_str) {
            Some("UDP") => "udp",
            Some("SCTP") => "sctp",
            _ => "tcp",
        };
        let port = number.and_then(port_number).unwrap_or_default();
        let way = |way: &Opening| {
            // An unknown entry is taken for IPv4, as the lack of a list is.
            let within = way.doubt().map(|_| AddressSet::from_iter([WORLD[0]]));
            let way = Opening { protocols: protocol, ports: port..=port, internal: is_internal, within, ..way.clone() };
            open.iter().fold(way, |way, setting| way.turning_on(setting))
        };
        Route {
            owner: object.clone(),
            span: span.clone(),
            host: String::new(),
            path: String::new(),
            protocol,
            port,
            effect: Effect::Forward(backend(node, port)),
            openings: ways.iter().map(way).collect(),
            guards: BTreeMap::from_iter(is_internal.then(|| ("its internal scheme".to_owned(), String::new()))),
        }
    };
    let routes = match ports(node) {
        [] => vec![route(None)],
        ports => ports.iter().map(Some).map(route).collect(),
    };
    Some(Balancer { name: object.clone(), kind: Kind::Service, site, members: vec![object], routes })
}

/// What tells the pods behind one port of a Service from others: its namespace, its selector and its target port.
pub fn backend(service: &Node, port: u16) -> String {
    let entry = ports(service).iter().find(|it| it.get("port").and_then(port_number) == Some(port));
    let target = entry.and_then(|it| it.get("targetPort")).filter(|it| port_number(it) != Some(port));
    let pods = service.at(&["spec", "selector"]).or(service.at(&["metadata", "name"]));
    let parts = [service.at(&["metadata", "namespace"]), pods, target];
    // A part without an identity equals only what stands in the same place.
    let text = |part: &Node| part.digest().map_or_else(|| part.span.to_string(), |digest| digest.to_string());
    Digest::of(parts.map(|part| part.map(text).unwrap_or_default())).to_string()
}

/// Whether both lists are known, and the new one has entries that all lie within the old one.
pub fn narrows(old: &Node, new: &Node) -> bool {
    let set = |list: &Node| {
        let ranges = list.as_list()?.iter().map(|entry| Some(Cidr::parse(entry.as_str()?)?.range()));
        ranges.collect::<Option<AddressSet>>().filter(|set| !set.ranges().is_empty())
    };
    set(old).zip(set(new)).is_some_and(|(old, new)| new.without(&old).ranges().is_empty())
}

fn ports(service: &Node) -> &[Node] {
    service.at(&["spec", "ports"]).map_or(&[], |ports| ports.as_list().unwrap_or(std::slice::from_ref(ports)))
}

fn port_number(port: &Node) -> Option<u16> {
    match &port.value {
        seatrial_source::Value::Number(text) | seatrial_source::Value::String(text) => text.parse().ok(),
        _ => None,
    }
}

fn is_service(node: &Node) -> bool {
    node.get("kind").and_then(Node::as_str) == Some("Service")
}

/// The setting that is in force, and its entries.
fn list(node: &Node) -> Option<(&'static str, &[Node])> {
    let is_set = |node: &&Node| node.as_unknown().is_some() || node.as_str().is_some_and(|it| !it.trim().is_empty());
    let field = node.at(&["spec", FIELD]).map(|list| list.as_list().unwrap_or(std::slice::from_ref(list)));
    if let Some(entries) = field.filter(|entries| is_service(node) && entries.iter().any(|entry| is_set(&entry))) {
        return Some((FIELD, entries));
    }
    let names: &[&str] = if is_service(node) { &[SOURCE_RANGES_ANNOTATION, AZURE_RANGES] } else { &[INBOUND_CIDRS] };
    let annotation = |name| node.at(&["metadata", "annotations", name]).filter(is_set);
    names.iter().find_map(|name| Some((*name, std::slice::from_ref(annotation(name)?))))
}

fn sources(entry: &Node) -> Vec<(Source, Option<Identity>)> {
    let source = |text: &str| match Cidr::parse(text) {
        Some(cidr) => Source::Range(cidr.range()),
        None => Source::Unknown(format!("`{text}` is no range of addresses")),
    };
    if let Some(list) = entry.as_unknown() {
        let one = |entry: Unknown| match &entry.parts[..] {
            [Part::Text(text)] => (source(text), None),
            _ => (Source::unknown(&entry), Identity::of(&entry)),
        };
        return identity::split(list).into_iter().map(one).collect();
    }
    let texts = entry.as_str().unwrap_or(entry.kind()).split(',').map(str::trim);
    texts.filter(|text| !text.is_empty()).map(|text| (source(text), None)).collect()
}

/// A port for the witness. The list is the same for all of them.
fn first_port(node: &Node) -> u16 {
    ports(node).first().and_then(|port| port_number(port.get("port")?)).unwrap_or(80)
}
