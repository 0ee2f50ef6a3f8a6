//! What keeps a load balancer or a route from the world, beside its allow list. None of it is modelled, so taking any of
//! it away is a *cannot tell*. Adding it is not.

use std::collections::BTreeMap;

use seatrial_inputs::Object;
use seatrial_report::{Finding, Severity};
use seatrial_source::Node;

use crate::sides::Both;
use crate::statements::listed;
use crate::symbols::mentions;

/// In the key of an annotation that guards.
const ANNOTATIONS: &[&str] = &[
    "/auth-",
    "allowlist",
    "authentication",
    "internal",
    "middlewares",
    "prefix-lists",
    "security-groups",
    "waf",
    "whitelist",
];
/// Fields of `spec` that guard.
const FIELDS: &[&str] = &["inboundCIDRs", "namespaceSelector", "prefixListsIDs", "wafv2AclArn"];
/// Fields of `spec` that choose the way in, so that setting one counts too.
const ROUTES: &[&str] = &["externalIPs", "gatewayClassName", "ingressClassName", "loadBalancerClass", "parentRefs"];

pub(super) fn loosened([old, new]: Both<&Object>) -> Option<Finding> {
    let [was, is] = [old, new].map(guards);
    let differs = |one: Option<&&Node>, other: Option<&&Node>| one.map(|it| it.digest()) != other.map(|it| it.digest());
    let lifted = was.keys().find(|key| differs(was.get(*key), is.get(*key))).map(|key| format!("`{key}` changes"));
    let [before, after] = [old, new].map(routes);
    let rerouted = before.keys().chain(after.keys()).find(|key| differs(before.get(*key), after.get(*key)));
    let what = match (is_balanced(old), is_balanced(new), faces_internet(old), faces_internet(new)) {
        (_, false, ..) => return None,
        (false, true, ..) => "it gets a load balancer".to_owned(),
        (.., false, true) => "it comes to face the internet".to_owned(),
        _ => lifted.or(rerouted.map(|key| format!("`{key}` changes")))?,
    };
    let finding = Finding::new("not-judged", Severity::Unknown, format!("cannot tell who comes to reach it: {what}"));
    Some(
        finding
            .at(new.node.at(&["metadata", "name"]).map_or(new.span(), |name| &name.span), "")
            .object(new.to_string())
            .about(new.node.digest()),
    )
}

fn annotations(object: &Object) -> impl Iterator<Item = (&str, &Node)> {
    let all = object.node.at(&["metadata", "annotations"]).and_then(Node::as_map).unwrap_or_default();
    all.iter().filter_map(|entry| Some((entry.key.as_str()?, &entry.value)))
}

fn fields<'a>(object: &'a Object, keys: &'a [&'a str]) -> impl Iterator<Item = (&'a str, &'a Node)> {
    keys.iter().filter_map(|key| Some((*key, object.node.at(&["spec", key])?)))
}

fn guards(object: &Object) -> BTreeMap<&str, &Node> {
    let guards = |(key, value): &(&str, &Node)| {
        ANNOTATIONS.iter().any(|word| key.contains(word)) || mentions(value, "source-ip")
    };
    annotations(object).filter(guards).chain(fields(object, FIELDS)).collect()
}

fn routes(object: &Object) -> BTreeMap<String, &Node> {
    let listeners = object.node.at(&["spec", "listeners"]).into_iter().flat_map(listed);
    let allowed = listeners
        .filter_map(|it| Some((format!("{}.allowedRoutes", it.get("name")?.as_str()?), it.get("allowedRoutes")?)));
    // The annotation is the older spelling of the field.
    let class = annotations(object)
        .filter(|(key, _)| *key == "kubernetes.io/ingress.class")
        .map(|(_, value)| ("ingressClassName", value));
    class.chain(fields(object, ROUTES)).map(|(key, value)| (key.to_owned(), value)).chain(allowed).collect()
}

fn is_balanced(object: &Object) -> bool {
    let kind = object.node.at(&["spec", "type"]);
    object.kind() != "Service"
        || kind.is_some_and(|kind| kind.as_str().is_none_or(|kind| kind == "LoadBalancer"))
        || fields(object, &["externalIPs"]).next().is_some()
}

fn faces_internet(object: &Object) -> bool {
    let schemes = annotations(object)
        .filter(|(key, _)| key.ends_with("/scheme") || key.ends_with("load-balancer-scheme"))
        .chain(fields(object, &["scheme"]));
    schemes.into_iter().any(|(_, scheme)| scheme.as_str() != Some("internal"))
}
