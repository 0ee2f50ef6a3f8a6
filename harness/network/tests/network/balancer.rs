use seatrial_network::{Source, Target, balancer, compare};
use seatrial_source::{Digest, Meaning, Node, Part, Symbol, Unknown, Value};

use crate::support::{answer, ways, with_unknowns, yaml};

const RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const INBOUND: &str = "alb.ingress.kubernetes.io/inbound-cidrs";

fn workload(kind: &str, annotations: &str, spec: &str) -> Node {
    let annotations = annotations.replace("RANGES", RANGES).replace("INBOUND", INBOUND);
    let spec = spec.replace("LIST", "loadBalancerSourceRanges").replace("LB", "type: LoadBalancer");
    with_unknowns(yaml(&format!("{{kind: {kind}, metadata: {{annotations: {{{annotations}}}}}, spec: {{{spec}}}}}")))
}

#[test]
fn the_list_in_force_decides_who_gets_in() {
    for (kind, annotations, spec, is_filtered, sources) in [
        ("Service", "", "LB", false, &["0.0.0.0/0"][..]),
        ("Service", "RANGES: ' '", "LB, LIST: []", false, &["0.0.0.0/0"]),
        ("Service", "INBOUND: 10.0.0.0/8", "LB, LIST: null", false, &["0.0.0.0/0"]),
        ("Service", "RANGES: 10.0.0.0/8", "LB, LIST: [' 192.0.2.7/24']", true, &["192.0.2.0/24"]),
        ("Service", "RANGES: '10.0.0.0/8, 11.0.0.0/8,'", "LB, LIST: []", true, &["10.0.0.0/8", "11.0.0.0/8"]),
        ("Service", "", "LB, LIST: '?'", true, &["unknown"]),
        ("Service", "", "LB, LIST: [office]", true, &["unknown"]),
        ("Service", "", "type: '?', LIST: [10.0.0.0/8]", true, &["10.0.0.0/8"]),
        ("Service", "", "type: NodePort, LIST: [10.0.0.0/8]", true, &[]),
        ("Service", "", "", false, &[]),
        ("Ingress", "INBOUND: 10.0.0.0/8", "", true, &["10.0.0.0/8"]),
        ("Ingress", "RANGES: 10.0.0.0/8", "LIST: [10.0.0.0/8]", false, &["0.0.0.0/0"]),
    ] {
        let node = workload(kind, annotations, spec);
        let expected = Vec::from_iter(sources.iter().map(|source| format!("{source} load-balancer tcp/80")));
        assert_eq!(ways(&balancer::exposure(kind.into(), &node)), expected, "{kind} {annotations} {spec}");
        assert_eq!(balancer::is_filtered(&node), is_filtered, "{kind} {annotations} {spec}");
    }
}

#[test]
fn a_list_that_is_dropped_lets_in_the_rest() {
    let side = |list| {
        balancer::exposure("s".into(), &workload("Service", "", &format!("LB, ports: [{{port: 8443}}], LIST: {list}")))
    };
    let (old, new) = (side("[0.0.0.0/1]"), side("[]"));
    assert_eq!(answer(&old, "10.0.0.1", Target::LoadBalancer), "loadBalancerSourceRanges");
    let difference = compare(Some(&old), Some(&new));
    let [shift] = &difference.gained[..] else { panic!("{difference:?}") };
    assert_eq!((shift.addresses.ranges(), shift.witness.1), (&["128.0.0.0/1".parse().unwrap()][..], 8443));
}

/// An Ingress with this list, in which a lone letter is a symbol, and `?` a hole.
fn partly_known(list: &str) -> seatrial_network::Exposure {
    fn put(node: &mut Node, list: &Unknown) {
        match &mut node.value {
            Value::Map(entries) => entries.iter_mut().for_each(|entry| put(&mut entry.value, list)),
            Value::String(text) if text == "here" => node.value = Value::Unknown(list.clone()),
            _ => {}
        }
    }
    let part = |text: &str| match text {
        "?" => Part::Hole,
        "a" | "b" => Part::Symbol(Symbol::new(Digest::of([text]), Meaning::Other)),
        _ => Part::Text(text.into()),
    };
    let mut node = workload("Ingress", "INBOUND: here", "");
    put(&mut node, &Unknown::string("why", list.split(' ').map(part).collect()));
    balancer::exposure("i".into(), &node)
}

#[test]
fn unknown_entries_are_the_same_only_by_identity() {
    for (old, new, gains, is_in_doubt) in [
        ("a", "a", 0, false),
        ("a , b", "b , a", 0, false),
        ("a /32,10.0.0.0/8", "a /32", 0, false),
        ("a /32", "a /32,0.0.0.0/0", 1, false),
        ("a /32", "a /8", 0, true),
        ("a", "b", 0, true),
        ("?", "?", 0, true),
        // If `a` is empty, the shorter list lets everyone in.
        ("a ,10.0.0.0/8", "a", 0, true),
        ("a", "a ,10.0.0.0/8", 1, true),
    ] {
        let difference = compare(Some(&partly_known(old)), Some(&partly_known(new)));
        assert_eq!((difference.gained.len(), !difference.doubts.is_empty()), (gains, is_in_doubt), "{old} to {new}");
    }
}

#[test]
fn an_unknown_entry_is_told_by_what_is_known_of_it() {
    for (parts, expected) in [(vec![], "why"), (vec![Part::Hole, Part::Text("/8".into())], "in `…/8`, why")] {
        let mut node = yaml("[]");
        node.value = Value::Unknown(Unknown::string("why", parts));
        let exposure = seatrial_network::aks::exposure("aks", &node.span, Some(&node), false, false);
        assert_eq!(exposure.openings[0].source, Source::Unknown(expected.into()));
    }
}
