//! GCE: one firewall rule for each purpose and address family, applied to VMs by their tags.

use serde_json::{Value, json};

use super::spec::{Role, Spec};
use super::{Firewall, source};
use crate::read::Entry;
use crate::{Opening, Source, Target};

/// The addresses from which Google's load balancers probe their back ends.
const HEALTH_CHECKERS: [&str; 4] = ["35.191.0.0/16", "130.211.0.0/22", "209.85.204.0/22", "209.85.152.0/22"];

/// A firewall rule.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// The name without the cluster's, such as `https-api-ipv6`.
    pub id: String,
    pub name: String,
    /// It follows from the access lists or the bastion. The others only let the cluster's parts work together.
    pub external: bool,
    /// GCE reads "no source" as everyone, so a rule for nobody is disabled, and given everyone as its source.
    pub disabled: bool,
    pub source_ranges: Vec<String>,
    pub source_tags: Vec<String>,
    pub target_tags: Vec<String>,
    /// Such as `tcp:22`, or `tcp` for every port.
    pub allow: Vec<String>,
}

impl Rule {
    /// With the field names of Terraform's `google_compute_firewall`.
    pub fn to_json(&self) -> Value {
        let allow = self.allow.iter().map(|allowed| match allowed.split_once(':') {
            Some((protocol, ports)) => json!({"protocol": protocol, "ports": [ports]}),
            None => json!({"protocol": allowed, "ports": []}),
        });
        json!({
            "name": self.name,
            "disabled": self.disabled,
            "source_ranges": self.source_ranges,
            "source_tags": self.source_tags,
            "target_tags": self.target_tags,
            "allow": Vec::from_iter(allow),
        })
    }
}

struct Builder<'a> {
    spec: &'a Spec<'a>,
    rules: Vec<Rule>,
    openings: Vec<Opening>,
}

pub(super) fn build(spec: &Spec) -> (Firewall, Vec<Opening>) {
    let mut builder = Builder { spec, rules: Vec::new(), openings: Vec::new() };
    let door = |target, at, port| Opening::new(target, at, port, spec.span);
    let api: &[&str] = if spec.has(Role::ApiServer) { &["control-plane", "apiserver"] } else { &["control-plane"] };
    // VMs from before the role was renamed carry only the tag `master`.
    let masters = &[api, &["master"]].concat();

    if spec.has(Role::Bastion) {
        builder.admit("ssh-external-to-bastion", &spec.ssh, &["bastion"], &door(Target::Ssh, "bastion", 22));
        for (id, roles) in [("bastion-to-master-ssh", masters.as_slice()), ("bastion-to-node-ssh", &["node"])] {
            for twin in [id, &format!("{id}-ipv6")] {
                let rule = builder.rule(twin, roles, vec!["tcp:22".to_owned()]);
                builder.rules.push(Rule { source_tags: vec![tag(spec.name, "bastion")], ..rule });
            }
        }
    } else {
        builder.admit("ssh-external-to-master", &spec.ssh, masters, &door(Target::Ssh, "control plane", 22));
        builder.admit("ssh-external-to-node", &spec.ssh, &["node"], &door(Target::Ssh, "nodes", 22));
    }

    let node_ports =
        Opening { protocols: "tcp,udp", ports: spec.node_port_range.clone(), ..door(Target::NodePort, "nodes", 0) };
    builder.admit("nodeport-external-to-node", &spec.node_port, &["node"], &node_ports);

    if let Some(load_balancer) = &spec.api_load_balancer {
        // The load balancer does not filter. The VMs do, and one with a public address can be reached past it.
        let mut subnets = spec.subnets_of(Role::ControlPlane).chain(spec.subnets_of(Role::ApiServer)).peekable();
        let internal = load_balancer.internal && subnets.peek().is_some() && !subnets.any(|subnet| subnet.is_public());
        let door = |target, port| Opening { internal, ..door(target, "control plane", port) };
        builder.admit("https-api", &spec.api, api, &door(Target::Api, 443));
        if spec.dns_none {
            builder.admit("kops-controller", &spec.api, &["control-plane"], &door(Target::KopsController, 3988));
        }
        if spec.cilium_etcd {
            builder.admit("cilium-etcd", &spec.api, &["control-plane"], &door(Target::CiliumEtcd, 4003));
        }
        let rule = builder.rule("lb-health-checks", api, vec!["tcp".to_owned()]);
        builder.rules.push(Rule { external: false, source_ranges: HEALTH_CHECKERS.map(str::to_owned).into(), ..rule });
    } else {
        builder.admit("kubernetes-master-https", &spec.api, masters, &door(Target::Api, "control plane", 443));
    }

    if let Some(pods) = spec.alias_range {
        let rule = builder.rule("pod-cidrs-to-https-api", api, vec!["tcp:443".to_owned()]);
        let from = if pods.text.is_empty() { Source::Named("the pod range".into()) } else { source(pods.text, "gce") };
        let opening = door(Target::Api, "control plane", 443).to(from, &rule.name, pods.span);
        builder.openings.push(Opening { internal: true, ..opening });
        if !pods.text.is_empty() {
            builder.rules.push(Rule { source_ranges: vec![pods.text.to_owned()], ..rule });
        }
    }

    let rule = builder.rule("node-to-master", masters, node_to_master(spec));
    builder.rules.push(Rule { external: false, source_tags: vec![tag(spec.name, "node")], ..rule });
    (Firewall::Gce(builder.rules), builder.openings)
}

/// What nodes may reach on the control plane from their internal addresses, whatever the API list says.
fn node_to_master(spec: &Spec) -> Vec<String> {
    let always = [443, 10250, 3988, 10257, 10259, 10249, 2382, 2384, 9100].map(|port| format!("tcp:{port}"));
    let by_network =
        [(spec.calico, "ipip"), (spec.calico, "tcp:179"), (spec.cilium, "udp:8472"), (spec.cilium_etcd, "tcp:4003")];
    always.into_iter().chain(by_network.iter().filter(|(used, _)| *used).map(|(_, what)| (*what).to_owned())).collect()
}

impl Builder<'_> {
    fn rule(&self, id: &str, roles: &[&str], allow: Vec<String>) -> Rule {
        let name = format!("{id}-{}", shortened(self.spec.name, 62 - id.len()));
        let target_tags = roles.iter().map(|role| tag(self.spec.name, role)).collect();
        Rule { id: id.to_owned(), name, external: true, target_tags, allow, ..Rule::default() }
    }

    /// Opens a door to a list, with one rule for each address family.
    fn admit(&mut self, id: &str, list: &[Entry], roles: &[&str], door: &Opening) {
        let allow =
            Vec::from_iter(door.protocols.split(',').map(|protocol| format!("{protocol}:{}", door.ports_text())));
        for (suffix, is_ipv6, everyone) in [("", false, "0.0.0.0/0"), ("-ipv6", true, "::/0")] {
            let mut rule = self.rule(&format!("{id}{suffix}"), roles, allow.clone());
            for entry in list.iter().filter(|entry| entry.text.contains(':') == is_ipv6) {
                rule.source_ranges.push(entry.text.to_owned());
                self.openings.push(door.to(source(entry.text, "gce"), &rule.name, entry.span));
            }
            if rule.source_ranges.is_empty() {
                rule.disabled = true;
                rule.source_ranges.push(everyone.to_owned());
            }
            self.rules.push(rule);
        }
    }
}

fn tag(cluster: &str, role: &str) -> String {
    let suffix = format!("-k8s-io-role-{role}");
    shortened(cluster, 63 - suffix.len()) + &suffix
}

/// The cluster's name in at most `room` bytes. A longer one is cut, and ends in a hash of the whole.
fn shortened(cluster: &str, room: usize) -> String {
    let safe = cluster.replace('.', "-");
    if safe.len() <= room {
        return safe;
    }
    let fnv1a = safe.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let base32hex = [27, 22, 17, 12, 7, 2].into_iter().filter_map(|shift| char::from_digit((fnv1a >> shift) % 32, 32));
    format!("{}-{}", &safe[..safe.floor_char_boundary(room - 7)], String::from_iter(base32hex))
}
