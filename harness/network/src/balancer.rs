//! The allow list of a workload's own load balancer.

use seatrial_source::{Node, Part, Unknown};

use crate::address_set::WORLD;
use crate::cidr::Cidr;
use crate::identity::{self, Identity};
use crate::service::SOURCE_RANGES_ANNOTATION;
use crate::{Exposure, Opening, Source, Target};

const FIELD: &str = "loadBalancerSourceRanges";
const INBOUND_CIDRS: &str = "alb.ingress.kubernetes.io/inbound-cidrs";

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
    let name = if is_service(node) { SOURCE_RANGES_ANNOTATION } else { INBOUND_CIDRS };
    Some((name, std::slice::from_ref(node.at(&["metadata", "annotations", name]).filter(is_set)?)))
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
    let first = node.at(&["spec", "ports"]).and_then(|ports| ports.as_list()?.first()?.get("port")?.to_json().ok());
    first.and_then(|port| u16::try_from(port.as_u64()?).ok()).unwrap_or(80)
}
