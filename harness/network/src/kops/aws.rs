//! AWS: one security group rule for each entry, port and group.

use std::collections::HashMap;

use seatrial_source::Span;
use serde_json::{Value, json};

use super::spec::{LoadBalancer, Role, SecurityGroups, Spec};
use super::{Firewall, source};
use crate::read::Entry;
use crate::{Fault, Opening, Source, Target, Weight};

/// A protocol with its first and last port or, for ICMP, its type and code.
type Traffic = (&'static str, i32, i32);

const SSH: Traffic = ("tcp", 22, 22);
/// "Fragmentation needed", without which path MTU discovery fails.
const PMTU: Traffic = ("icmp", 3, 4);

/// Who a rule lets in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Peer {
    Cidr(String),
    PrefixList(String),
    /// By name, or by id if it exists apart from kOps.
    SecurityGroup(String),
}

/// An ingress rule.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// As in kOps' Terraform output. It spells a prefix list `0-0-0-0--0`, so it does not tell the source.
    pub name: String,
    /// By name, or by id if it exists apart from kOps.
    pub security_group: String,
    /// `-1` for all.
    pub protocol: &'static str,
    pub from_port: i32,
    pub to_port: i32,
    pub source: Peer,
    /// Whether `kops update cluster --yes` deletes it once it is no longer wanted. Terraform always does.
    pub pruned: bool,
}

impl Rule {
    /// With the field names of Terraform's `aws_security_group_rule`.
    pub fn to_json(&self) -> Value {
        let mut rule = json!({
            "name": self.name,
            "security_group": self.security_group,
            "protocol": self.protocol,
            "from_port": self.from_port,
            "to_port": self.to_port,
            "cidr_blocks": [],
            "ipv6_cidr_blocks": [],
            "prefix_list_ids": [],
            "source_security_group": null,
        });
        match &self.source {
            Peer::Cidr(cidr) if cidr.contains(':') => rule["ipv6_cidr_blocks"] = json!([cidr]),
            Peer::Cidr(cidr) => rule["cidr_blocks"] = json!([cidr]),
            Peer::PrefixList(id) => rule["prefix_list_ids"] = json!([id]),
            Peer::SecurityGroup(group) => rule["source_security_group"] = json!(group),
        }
        rule
    }
}

#[derive(PartialEq)]
struct Group {
    id: String,
    /// What stands for it in a derived name, and what it adds to a fixed one.
    label: String,
    suffix: String,
}

impl Group {
    fn own(prefix: &str, spec: &Spec) -> Self {
        let name = format!("{prefix}.{}", spec.name);
        Self { id: name.clone(), label: name, suffix: String::new() }
    }

    /// The overrides of a role's InstanceGroups, and kOps' own group if one of them has none.
    fn of_role(role: Role, prefix: &str, label: &str, spec: &Spec) -> Vec<Self> {
        let mut groups = Vec::new();
        for member in spec.groups.iter().filter(|group| group.role == role) {
            let group = member.security_groups.replacement.map_or_else(
                || Self::own(prefix, spec),
                |Entry { text: id, .. }| Self {
                    id: id.into(),
                    label: format!("{id}-{label}"),
                    suffix: format!("-{id}"),
                },
            );
            if !groups.contains(&group) {
                groups.push(group);
            }
        }
        groups
    }
}

struct Builder<'a> {
    spec: &'a Spec<'a>,
    masters: &'a [Group],
    nodes: &'a [Group],
    rules: Vec<Rule>,
    openings: Vec<Opening>,
    /// The entry behind each name, to find those that collide.
    named: HashMap<String, Entry<'a>>,
    faults: &'a mut Vec<Fault>,
}

pub(super) fn build(spec: &Spec, faults: &mut Vec<Fault>) -> (Firewall, Vec<Opening>) {
    let masters = &Group::of_role(Role::ControlPlane, "masters", "ControlPlane", spec);
    let nodes = &Group::of_role(Role::Node, "nodes", "Node", spec);
    let mut builder =
        Builder { spec, masters, nodes, rules: Vec::new(), openings: Vec::new(), named: HashMap::new(), faults };
    let door = |target, at, port| Opening::new(target, at, port, spec.span);
    let node_ports = Opening { ports: spec.node_port_range.clone(), ..door(Target::NodePort, "nodes", 0) };
    let direct_api = door(Target::Api, "control plane", 443);

    if spec.has(Role::Bastion) {
        builder.bastion();
    } else {
        builder.admit(&spec.ssh, masters, &door(Target::Ssh, "control plane", 22));
        builder.admit(&spec.ssh, nodes, &door(Target::Ssh, "nodes", 22));
    }
    builder.admit(&spec.node_port, nodes, &node_ports);
    builder.admit(&spec.node_port, nodes, &Opening { protocols: "udp", ..node_ports.clone() });
    match &spec.api_load_balancer {
        Some(load_balancer) => builder.api_load_balancer(load_balancer),
        None => builder.admit(&spec.api, masters, &direct_api),
    }

    for group in &spec.groups {
        let (at, other) = match group.role {
            Role::Node => ("nodes", Some(&node_ports)),
            Role::Bastion => ("bastion", None),
            _ => ("control plane", Some(&direct_api)),
        };
        for door in [&door(Target::Ssh, at, 22)].into_iter().chain(other) {
            builder.attach(&group.security_groups, door);
            // kOps gives the API load balancer's additional groups to the API servers too.
            if matches!(group.role, Role::ControlPlane | Role::ApiServer) {
                let additional = spec.api_load_balancer.iter().flat_map(|it| it.security_groups.additional.clone());
                builder.attach(&SecurityGroups { replacement: None, additional: additional.collect() }, door);
            }
        }
    }
    (Firewall::Aws(builder.rules), builder.openings)
}

impl<'a> Builder<'a> {
    fn bastion(&mut self) {
        let spec = self.spec;
        let (load_balancer, elb) = (&spec.bastion_load_balancer, Group::own("bastion-elb", spec));
        let door = Opening::new(Target::Ssh, "bastion load balancer", 22, spec.span);
        let inside = Opening { internal: true, ..door.clone() };

        // The load balancer's own subnets are let in too.
        let mut subnets = Vec::new();
        for subnet in spec.subnets.iter().filter(|subnet| subnet.is_public() != load_balancer.internal) {
            if subnet.cidr.text.is_empty() {
                self.openings.push(inside.to(
                    Source::Named(format!("subnet {}", subnet.name)),
                    &elb.id,
                    subnet.cidr.span,
                ));
            } else {
                subnets.push(subnet.cidr);
            }
        }
        let door = Opening { internal: load_balancer.internal, ..door };
        for (list, door) in [(&subnets, &inside), (&spec.ssh, &door)] {
            self.admit(list, std::slice::from_ref(&elb), door);
            self.path_mtu(list, &elb, "ssh-nlb");
        }
        self.attach(&load_balancer.security_groups, &door);

        for bastion in &Group::of_role(Role::Bastion, "bastion", "Bastion", spec) {
            let onward = self.masters.iter().chain(self.nodes).map(|group| (bastion, group, SSH));
            for (from, to, traffic) in
                [(&elb, bastion, SSH), (&elb, bastion, PMTU), (bastion, &elb, PMTU)].into_iter().chain(onward)
            {
                self.link(&derived_name(&from.label, traffic, to), from, to, traffic);
            }
        }
    }

    fn api_load_balancer(&mut self, load_balancer: &LoadBalancer) {
        let spec = self.spec;
        let mut elb = Group::own("api-elb", spec);
        if let Some(id) = load_balancer.security_groups.replacement {
            id.text.clone_into(&mut elb.id);
        }
        let door = |port| Opening {
            internal: load_balancer.internal,
            ..Opening::new(Target::Api, "API load balancer", port, spec.span)
        };
        self.admit(&spec.api, std::slice::from_ref(&elb), &door(443));
        if load_balancer.has_certificate {
            self.admit(&spec.api, std::slice::from_ref(&elb), &door(8443));
        }
        self.path_mtu(&spec.api, &elb, "api-elb");
        self.attach(&load_balancer.security_groups, &door(443));

        let forwarded = [
            (true, "https-elb-to-master", ("tcp", 443, 443)),
            (true, "icmp-pmtu-elb-to-cp", PMTU),
            (load_balancer.has_certificate, "tcp-api-cp", ("tcp", 8443, 8443)),
            (spec.dns_none, "kops-controller-elb-to-cp", ("tcp", 3988, 3988)),
            (spec.dns_none && spec.cilium_etcd_managed, "etcd-cilium-elb-to-cp", ("tcp", 4003, 4003)),
        ];
        for master in self.masters {
            for (_, name, traffic) in forwarded.into_iter().filter(|(wanted, ..)| *wanted) {
                self.link(&format!("{name}{}", master.suffix), &elb, master, traffic);
            }
            self.link(&format!("icmp-pmtu-cp{}-to-elb", master.suffix), master, &elb, PMTU);
        }
        for node in self.nodes.iter().filter(|_| spec.dns_none) {
            self.link(&format!("node{}-to-elb", node.suffix), node, &elb, ("-1", 0, 0));
        }
    }

    /// Opens a door of each group to a list.
    fn admit(&mut self, list: &[Entry<'a>], groups: &[Group], door: &Opening) {
        let traffic = (door.protocols, i32::from(*door.ports.start()), i32::from(*door.ports.end()));
        for (entry, group) in list.iter().flat_map(|entry| groups.iter().map(move |group| (entry, group))) {
            let name = match door.target {
                Target::NodePort => {
                    format!("nodeport-{}-external-to-node-{}{}", door.protocols, entry.text, group.suffix)
                }
                _ => derived_name(if entry.text.starts_with("pl-") { "0.0.0.0/0" } else { entry.text }, traffic, group),
            };
            if let Some(earlier) = self.named.insert(name.clone(), *entry) {
                self.collide(earlier.text, entry.text, entry.span);
            }
            let rule = self.rule(&name, peer(entry.text), group, traffic);
            let lingers = (!rule.pruned)
                .then_some("`kops update cluster --yes` does not delete this rule; Terraform output does");
            self.openings.push(Opening { lingers, ..door.to(source(entry.text, "aws"), &rule.name, entry.span) });
            self.rules.push(rule);
        }
    }

    fn collide(&mut self, earlier: &str, later: &str, span: &Span) {
        let message = format!("kOps gives the rules for `{earlier}` and `{later}` the same name, and then stops");
        let help = if earlier == later {
            "list it once; the subnets of a bastion's load balancer are added by themselves"
        } else {
            "a rule's name spells every prefix list `0.0.0.0/0`, so merge the two into one prefix list"
        };
        let fault = Fault::new("duplicate-rule", Weight::Invalid, span, message)
            .note("found duplicate tasks with name")
            .help(help);
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    fn path_mtu(&mut self, list: &[Entry], elb: &Group, purpose: &str) {
        for Entry { text, .. } in list {
            let is_ipv6 = text.contains(':');
            let wanted = [(!is_ipv6, PMTU), (is_ipv6 || text.starts_with("pl-"), ("icmpv6", -1, -1))];
            for (_, traffic) in wanted.into_iter().filter(|(wanted, _)| *wanted) {
                self.rules.push(self.rule(&format!("{}-pmtu-{purpose}-{text}", traffic.0), peer(text), elb, traffic));
            }
        }
    }

    /// Groups that exist apart from kOps may hold any rule.
    fn attach(&mut self, groups: &SecurityGroups, door: &Opening) {
        let replacement = groups.replacement.iter().map(|id| (id, "securityGroupOverride"));
        for (id, setting) in replacement.chain(groups.additional.iter().map(|id| (id, "additionalSecurityGroups"))) {
            self.openings.push(door.to(Source::Named(id.text.to_owned()), setting, id.span));
        }
    }

    fn link(&mut self, name: &str, from: &Group, to: &Group, traffic: Traffic) {
        self.rules.push(self.rule(name, Peer::SecurityGroup(from.id.clone()), to, traffic));
    }

    fn rule(&self, name: &str, source: Peer, group: &Group, (protocol, from_port, to_port): Traffic) -> Rule {
        let pruned_ports: &[i32] = match group.id.strip_suffix(self.spec.name) {
            Some("masters.") => &[22, 443, 3988, 8443, 3],
            Some("bastion.") => &[22, 3],
            Some("nodes." | "bastion-elb.") => &[22],
            // 8443 is pruned only while a certificate is set and the list has an entry.
            Some("api-elb.") => &[443, 8443],
            _ => &[],
        };
        let name = name.replace('.', "-").replace('/', "--").replace(':', "_");
        let pruned = pruned_ports.contains(&from_port);
        Rule { name, security_group: group.id.clone(), protocol, from_port, to_port, source, pruned }
    }
}

fn peer(entry: &str) -> Peer {
    if entry.starts_with("pl-") { Peer::PrefixList(entry.to_owned()) } else { Peer::Cidr(entry.to_owned()) }
}

fn derived_name(source: &str, (protocol, from, to): Traffic, group: &Group) -> String {
    format!("from-{source}-ingress-{protocol}-{from}to{to}-{}", group.label)
}
