//! Who the Services of a hosted cluster let in, and where its list fails to do what it says.

use std::collections::HashSet;

use seatrial_source::{InputError, Node};
use serde_json::Value;

use super::Hosted;
use super::services::{PRIVATE_API, PRIVATE_ROUTER, RANGES, ROUTER};
use crate::cidr::Cidr;
use crate::mend::bad_entry;
use crate::read::{self, Entry};
use crate::service::ApiServer;
use crate::{Exposure, Fault, Opening, Source, Target, Validator, Weight};

/// A hosted cluster, as it would be created.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cluster<'a> {
    /// Absent if a setting is not known.
    hosted: Option<Hosted<'a>>,
    /// What the operator writes.
    pub services: Vec<Value>,
    pub exposure: Exposure,
}

/// The HostedClusters and HostedControlPlanes among some objects, on a management cluster with this API server.
///
/// # Errors
/// Where a setting has the wrong type, or a value that HyperShift does not know.
pub fn clusters<'a>(objects: &[&'a Node], server: ApiServer) -> Result<Vec<Cluster<'a>>, InputError> {
    let mut clusters = Vec::new();
    for node in objects {
        let text = |path| read::text(node, path).unwrap_or_default();
        if !text("apiVersion").starts_with("hypershift.openshift.io/")
            || !matches!(text("kind"), "HostedCluster" | "HostedControlPlane")
        {
            continue;
        }
        let name = [text("metadata.namespace"), text("metadata.name")].join("/");
        let object = format!("{} {}", text("kind"), name.trim_start_matches('/'));
        clusters.push(match Hosted::read(node) {
            Ok(hosted) => hosted.judge(object, server),
            Err(unreadable) => {
                let exposure = Exposure::unknown(object, &node.span, &[Target::Api], vec![unreadable.into_fault()?]);
                Cluster { hosted: None, services: Vec::new(), exposure }
            }
        });
    }
    Ok(clusters)
}

/// Why a running cluster would not come to be what its new settings describe.
pub fn update_fault(old: &Cluster, new: &Cluster) -> Option<Fault> {
    let (before, after) = (old.hosted.as_ref()?, new.hosted.as_ref()?);
    let fault = |path, message| Fault::new("allow-list-stays", Weight::Unknown, read::place(after.node, path), message);
    let kept = &after.control_plane(Some(&before.control_plane(None)))["spec"]["apiAllowedCIDRBlocks"];
    if after.list.is_empty() && kept.get(0).is_some() {
        let message = "on a running cluster the old list stays in force, because the whole `apiServer` block is gone";
        return Some(fault("spec.networking", message).help("keep the block, with `allowedCIDRBlocks: []`"));
    }
    let service = after.services(&old.services).ok()?.write.into_iter().next()?;
    let is_stuck = service["spec"]["type"] != "LoadBalancer" && service["spec"].get(RANGES).is_some();
    (is_stuck && !after.is_v1alpha1).then(|| {
        let message = "on a running cluster the change should stall, and leave the public load balancer in place";
        fault("spec.platform", message)
            .note("HyperShift changes the Service's type without clearing its source ranges, which Kubernetes refuses")
            .help("empty `allowedCIDRBlocks` in an earlier change, or clear the Service's field by hand")
    })
}

impl<'a> Hosted<'a> {
    fn judge(self, object: String, server: ApiServer) -> Cluster<'a> {
        let mut faults = self.list_faults();
        let services = self.services(&[]).map(|services| services.write).unwrap_or_else(|words| {
            let message = format!("the strategy `{}` cannot publish the API", self.strategy.kind);
            let fault = Fault::new("invalid-strategy", Weight::Invalid, &self.strategy.node.span, message);
            faults.push(fault.note(words).help("use `LoadBalancer`, `Route` or `NodePort`"));
            Vec::new()
        });
        if faults.is_empty() {
            faults.extend(self.service_faults(&services, server));
        }
        faults.sort_by_key(|fault| fault.weight == Weight::Warning);
        let is_applied = faults.iter().all(|fault| fault.weight == Weight::Warning);
        let names = ["allowedCIDRBlocks", "apiAllowedCIDRBlocks"];
        faults.extend(read::misplaced(self.node, &names, self.list_path));

        let exposure = if is_applied {
            let openings = self.openings(&services, &mut faults);
            Exposure::new(object, &self.node.span, &[Target::Api], openings, faults)
        } else {
            Exposure::unknown(object, &self.node.span, &[Target::Api], faults)
        };
        Cluster { hosted: Some(self), services, exposure }
    }

    /// What the CustomResourceDefinition refuses.
    fn list_faults(&self) -> Vec<Fault> {
        let validator = if self.is_v1alpha1 { Validator::HyperShiftV1alpha1 } else { Validator::HyperShiftV1beta1 };
        let mut faults = Vec::new();
        let mut seen = HashSet::new();
        for Entry { text, span } in &self.list {
            if let Some(reason) = validator.refusal(text) {
                let message = format!("HyperShift refuses `{text}`");
                faults.push(bad_entry("invalid-cidr", Weight::Invalid, text, span, message).note(reason));
            } else if !seen.insert(text) && !self.is_v1alpha1 {
                let message = format!("HyperShift refuses the second `{text}`, because the list is a set");
                faults.push(Fault::new("invalid-allow-list", Weight::Invalid, span, message).help("list it once"));
            }
        }
        if let Some(extra) = self.list.get(500).filter(|_| !self.is_v1alpha1) {
            let fault =
                Fault::new("invalid-allow-list", Weight::Invalid, extra.span, "HyperShift takes at most 500 ranges");
            faults.push(fault.help("merge neighbouring ranges"));
        }
        faults
    }

    /// What the next layer refuses: a Service or, on ARO, the shared HAProxy.
    fn service_faults(&self, services: &[Value], server: ApiServer) -> Vec<Fault> {
        let filtered = services.iter().find(|service| service["spec"].get(RANGES).is_some());
        if let Some(service) = filtered.filter(|service| service["spec"]["type"] != "LoadBalancer") {
            let message =
                "HyperShift puts the list on an API Service that is no load balancer, which Kubernetes refuses";
            let fault = Fault::new("invalid-service", Weight::Error, read::place(self.node, self.list_path), message);
            let words = server.validate(service).message(service["metadata"]["name"].as_str().unwrap_or_default());
            return vec![fault.note(words.unwrap_or_default()).help("remove the list, or use a public `LoadBalancer`")];
        }
        let judge = |Entry { text, span }: &Entry| match filtered {
            Some(_) => server.entry_fault(text, span, Some("HyperShift")),
            None => Cidr::parse(text).is_none().then(|| {
                let message = format!("HyperShift accepts `{text}`, but it is no range of addresses");
                bad_entry("cidr-refused-later", Weight::Error, text, span, message)
            }),
        };
        self.list.iter().filter_map(judge).collect()
    }

    fn openings(&self, services: &[Value], faults: &mut Vec<Fault>) -> Vec<Opening> {
        let place = read::place(self.node, self.list_path);
        let named = |name: &str| services.iter().find(|service| service["metadata"]["name"] == name);
        let door = |at, service: &Value| {
            let port = service["spec"]["ports"][0]["port"].as_u64().and_then(|port| u16::try_from(port).ok());
            let name = service["metadata"]["name"].as_str().unwrap_or_default();
            (Opening::new(Target::Api, at, port.unwrap_or_default(), place), format!("Service {name}"))
        };
        let route = |at, rule: &str| (Opening::new(Target::Api, at, 443, place), rule.to_owned());

        let lacks_hostname = !self.is_v1alpha1 && self.strategy.hostname.is_empty();
        let mut openings = Vec::new();

        // The public way in, and why it does not heed the list.
        let (public, ignored) = match (self.strategy.kind, services.first()) {
            ("NodePort", Some(api)) => {
                let (opening, rule) = door("node port", api);
                let ports = self.strategy.node_port.map_or(30000..=32767, |port| port..=port);
                (Some((Opening { ports, ..opening }, rule)), Some("a NodePort Service takes no source ranges"))
            }
            _ if !self.is_public => (None, Some("the cluster has only a private endpoint, which is never filtered")),
            ("LoadBalancer", Some(api)) => {
                (Some(door("load balancer", api)), self.is_aro.then_some("on ARO no Service gets it"))
            }
            _ if lacks_hostname => {
                let message = "HyperShift creates no public Route for the API without a `hostname`";
                let fault = Fault::new("invalid-strategy", Weight::Warning, &self.strategy.node.span, message);
                faults
                    .push(fault.note("route hostname is required for service APIServer").help("set `route.hostname`"));
                let (door, rule) = route("management ingress", "Route kube-apiserver");
                openings.push(door.to(Source::Unknown(message.to_owned()), &rule, &self.strategy.node.span));
                (None, Some("without a hostname there is no public router to carry it"))
            }
            _ if self.is_aro => (Some(route("shared ingress", "shared-ingress HAProxy")), None),
            _ => match named(ROUTER) {
                Some(router) => (Some(door("router", router)), None),
                None => (
                    Some(route("management ingress", "Route kube-apiserver")),
                    Some("the Route has no public router of its own to carry it"),
                ),
            },
        };
        if let Some(reason) = ignored.filter(|_| !self.list.is_empty()) {
            let help = match (self.is_public, self.is_aro) {
                (false, _) => "remove the list, and filter at the private endpoint's security group",
                (true, true) => "publish the API with `Route` and a `hostname`",
                (true, false) => {
                    "publish the API with `LoadBalancer`, or (except on IBMCloud) with `Route` and a `hostname`"
                }
            };
            let message = format!("`allowedCIDRBlocks` is ignored: {reason}");
            faults.push(Fault::new("ignored-allow-list", Weight::Error, place, message).help(help));
        }

        if let Some((door, rule)) = public {
            if ignored.is_some() || self.list.is_empty() {
                openings.extend(door.to_all(&rule));
            } else {
                let listed = self.list.iter().filter_map(|entry| Some((Cidr::parse(entry.text)?.range(), entry.span)));
                openings.extend(listed.map(|(range, span)| door.to(Source::Range(range), &rule, span)));
            }
        }
        if let Some(service) = named(PRIVATE_API).or_else(|| named(PRIVATE_ROUTER)) {
            let (door, rule) = door("private endpoint", service);
            let place = read::place(self.node, "spec.platform");
            openings.push(Opening { internal: true, ..door.to(Source::PrivateNetwork, &rule, place) });
        }
        openings
    }
}
