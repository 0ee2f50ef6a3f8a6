//! A load balancer's listeners and rules, as the routes that are compared.

use std::collections::BTreeMap;

use seatrial_inputs::Object;
use seatrial_network::balancer;
use seatrial_network::clients::{Door, Marks};
use seatrial_network::routes::{Balancer, Effect, Kind, Route, covers};
use seatrial_provision::controller::{Front, Listener, Rule};
use seatrial_provision::port::ec2::Source;
use seatrial_provision::port::elbv2::Action;
use seatrial_source::Node;

use super::simulated::is_called;
use crate::balancers::site;

const HOST: &str = "host-header";
const PATH: &str = "path-pattern";
const SOURCE_IP: &str = "source-ip";

pub(super) fn balancer(front: &Front, members: &[&Object], supports: &[&Object], marks: &Marks) -> Option<Balancer> {
    let first = *members.first()?;
    let kind = match (first.kind(), first.node.at(&["spec", "type"]).and_then(Node::as_str)) {
        ("Ingress", _) => Kind::Ingress,
        ("Gateway", _) if front.is_application => Kind::Ingress,
        ("Gateway", _) | (_, Some("LoadBalancer")) => Kind::Service,
        _ => Kind::Unpublished,
    };
    let has_default =
        |it: &&&Object| ["defaultBackend", "backend"].iter().any(|key| it.node.at(&["spec", key]).is_some());
    let mut routes = Vec::new();
    for listener in &front.listeners {
        let route = |owner, rule, effect| route(front, listener, owner, rule, effect, marks);
        if kind != Kind::Ingress && first.kind() == "Gateway" {
            let backends = listener.rules.iter().flat_map(|rule| &rule.backends);
            routes.extend(backends.map(|backend| route(first, None, Effect::Forward(pods(backend, supports)))));
            continue;
        }
        if kind != Kind::Ingress {
            let backend = balancer::backend(&first.node, u16::try_from(listener.port).unwrap_or_default());
            routes.push(route(first, None, Effect::Forward(backend)));
            continue;
        }
        routes.push(route(first, None, Effect::Listen));
        // The hosts and paths whose every request an earlier rule takes.
        let mut taken = Vec::<(String, String)>::new();
        for rule in &listener.rules {
            let owner = match &rule.owner {
                Some(title) => members.iter().find(|it| is_called(title, &it.to_string())),
                None => members.iter().find(has_default),
            };
            let plain = Vec::from_iter(effects(rule).map(|effect| route(owner.unwrap_or(&first), Some(rule), effect)));
            let paths = patterns(rule, PATH, "/*");
            let hosts = patterns(rule, HOST, "").into_iter().map(|host| host.to_lowercase());
            let mut places =
                Vec::from_iter(hosts.flat_map(|host| paths.iter().map(move |it| (host.clone(), it.clone()))));
            places.retain(|(host, path)| {
                !taken.iter().any(|earlier| covers(&earlier.0, host) && covers(&earlier.1, path))
            });
            for (host, path) in &places {
                routes.extend(plain.iter().map(|it| Route { host: host.clone(), path: path.clone(), ..it.clone() }));
            }
            if rule.conditions.iter().all(|condition| [HOST, PATH].contains(&condition.field.as_str())) {
                taken.extend(places);
            }
        }
    }
    let members = members.iter().map(ToString::to_string).collect();
    Some(Balancer { name: front.name.clone(), kind, site: site(first), members, routes })
}

/// A backend of an NLB Gateway, named as the load balancer of that Service itself would name it.
fn pods(backend: &str, supports: &[&Object]) -> String {
    let of_service = backend.rsplit_once(':').and_then(|(key, port)| {
        let service = supports.iter().find(|it| is_called(&format!("Service {key}"), &it.to_string()))?;
        Some(balancer::backend(&service.node, port.parse().ok()?))
    });
    of_service.unwrap_or_else(|| backend.to_owned())
}

/// A redirect reaches no backend, and the default 404 guards nothing.
fn effects(rule: &Rule) -> impl Iterator<Item = Effect> {
    let refuses = rule.owner.is_some()
        && rule.actions.iter().any(|action| match action {
            Action::FixedResponse { fixed_response_config } => fixed_response_config.status_code.starts_with('4'),
            _ => false,
        });
    rule.backends.iter().cloned().map(Effect::Forward).chain(refuses.then_some(Effect::Refuse))
}

/// A regular expression stands only for itself.
fn patterns(rule: &Rule, field: &str, any: &str) -> Vec<String> {
    let Some(condition) = rule.conditions.iter().find(|it| it.field == field) else { return vec![any.to_owned()] };
    condition.values.iter().cloned().chain(condition.regex_values.iter().map(|it| format!("~{it}~"))).collect()
}

fn route(
    front: &Front,
    listener: &Listener,
    owner: &Object,
    rule: Option<&Rule>,
    effect: Effect,
    marks: &Marks,
) -> Route {
    let span = owner.node.at(&["metadata", "name"]).map_or(owner.span(), |name| &name.span);
    let conditions = || rule.iter().flat_map(|rule| &rule.conditions);
    let ranges = Vec::from_iter(conditions().filter(|it| it.field == SOURCE_IP).map(|it| &it.values[..]));
    let (protocol, port) = (listener.protocol, u16::try_from(listener.port).unwrap_or_default());
    let (is_public, is_dual_stack) = (front.is_public, front.is_dual_stack);
    let door = Door { protocol, port, is_public, is_dual_stack, conditions: &ranges, span };
    let scheme = if is_public { "internet-facing" } else { "internal" };
    let opening = |client: &Source| {
        let (Source::Cidr(name) | Source::PrefixList(name) | Source::SecurityGroup(name)) = client;
        marks.opening(name, &format!("{scheme}, open to {name}"), door)
    };

    let mut guards = BTreeMap::new();
    let mut guard = |name: &str, settings: String| drop(guards.insert(name.to_owned(), settings));
    if !is_public {
        guard("its internal scheme", String::new());
    }
    if !front.web_acls.is_empty() {
        guard("its web ACL", front.web_acls.join(" "));
    }
    if let Some(mutual) = listener.mutual_authentication.as_ref().filter(|it| it.mode == "verify") {
        guard("its mutual TLS", format!("{mutual:?}"));
    }
    for action in rule.iter().filter(|rule| !rule.admits_strangers).flat_map(|rule| &rule.actions) {
        if let Action::AuthenticateCognito { .. } | Action::AuthenticateOidc { .. } | Action::JwtValidation { .. } =
            action
        {
            guard("its authentication", format!("{action:?}"));
        }
    }
    for condition in conditions().filter(|it| ![HOST, PATH, SOURCE_IP].contains(&it.field.as_str())) {
        let subject = condition.http_header_name.as_ref().unwrap_or(&condition.field);
        guard(&format!("its condition on `{subject}`"), format!("{condition:?}"));
    }
    let (host, path) = Default::default();
    let openings = listener.clients.iter().map(opening).collect();
    Route { owner: owner.to_string(), span: span.clone(), host, path, protocol, port, effect, openings, guards }
}
