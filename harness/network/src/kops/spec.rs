//! The settings of a cluster that decide its firewall, from either API version.

use std::ops::RangeInclusive;

use seatrial_source::{Node, Span, Value};

use crate::read::{Entry, Read, choice, entries, field, items, malformed, place, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    ControlPlane,
    ApiServer,
    Node,
    Bastion,
    /// Runs one other part of the control plane, and gets no rule of its own.
    Other,
}

pub(super) struct Group<'a> {
    pub(super) role: Role,
    subnets: Vec<Entry<'a>>,
    pub(super) security_groups: SecurityGroups<'a>,
}

/// Security groups that exist apart from kOps.
#[derive(Default)]
pub(super) struct SecurityGroups<'a> {
    pub(super) replacement: Option<Entry<'a>>,
    pub(super) additional: Vec<Entry<'a>>,
}

#[derive(Default)]
pub(super) struct LoadBalancer<'a> {
    pub(super) internal: bool,
    pub(super) has_certificate: bool,
    pub(super) security_groups: SecurityGroups<'a>,
}

pub(super) struct Subnet<'a> {
    pub(super) name: &'a str,
    kind: &'a str,
    /// Empty until kOps assigns it.
    pub(super) cidr: Entry<'a>,
}

impl Subnet<'_> {
    pub(super) fn is_public(&self) -> bool {
        matches!(self.kind, "Public" | "Utility")
    }
}

pub(super) struct Spec<'a> {
    pub(super) name: &'a str,
    pub(super) span: &'a Span,
    pub(super) cloud: &'a str,
    pub(super) api_path: &'static str,
    pub(super) api: Vec<Entry<'a>>,
    pub(super) ssh: Vec<Entry<'a>>,
    pub(super) node_port: Vec<Entry<'a>>,
    pub(super) node_port_range: RangeInclusive<u16>,
    pub(super) api_load_balancer: Option<LoadBalancer<'a>>,
    pub(super) bastion_load_balancer: LoadBalancer<'a>,
    pub(super) dns_none: bool,
    pub(super) subnets: Vec<Subnet<'a>>,
    /// With IP alias, the pods' range, which is empty until kOps assigns it.
    pub(super) alias_range: Option<Entry<'a>>,
    pub(super) calico: bool,
    pub(super) cilium: bool,
    /// Cilium has an etcd cluster of its own, as GCE's rules ask it and as AWS's do.
    pub(super) cilium_etcd: bool,
    pub(super) cilium_etcd_managed: bool,
    pub(super) groups: Vec<Group<'a>>,
    pub(super) assumes_groups: bool,
}

/// The version of one of kOps' own objects.
pub(super) fn version(api_version: &str) -> Option<&str> {
    api_version.strip_prefix("kops.k8s.io/").or_else(|| api_version.strip_prefix("kops/"))
}

impl<'a> Spec<'a> {
    pub(super) fn read(node: &'a Node, groups: &[&'a Node]) -> Read<Self> {
        let is_legacy = match version(text(node, "apiVersion")?) {
            Some("v1alpha2") => true,
            Some("v1alpha3") => false,
            _ => {
                return Err(malformed(place(node, "apiVersion"), "a kOps cluster must be v1alpha2 or v1alpha3".into()));
            }
        };
        let pick = |v1alpha2, v1alpha3| if is_legacy { v1alpha2 } else { v1alpha3 };
        let has = |path| Ok(field(node, path)?.is_some());

        let name = text(node, "metadata.name")?;
        let cloud = match field(node, "spec.cloudProvider")?.and_then(Node::as_map) {
            Some([only]) if !is_legacy => only.key.as_str().unwrap_or_default(),
            _ if is_legacy => text(node, "spec.cloudProvider")?,
            _ => "",
        };
        if name.is_empty() || cloud.is_empty() {
            let form = pick("`spec.cloudProvider: aws`", "`spec.cloudProvider: {aws: {}}`");
            let message = format!("a kOps cluster needs `metadata.name` and one cloud, such as {form}");
            return Err(malformed(place(node, "spec.cloudProvider"), message));
        }

        let mut groups = groups.iter().map(|group| Group::read(group)).collect::<Read<Vec<_>>>()?;
        let given = groups.len();
        for role in [Role::ControlPlane, Role::Node] {
            if !groups.iter().any(|group| group.role == role) {
                groups.push(Group { role, subnets: Vec::new(), security_groups: SecurityGroups::default() });
            }
        }

        let api_path = pick("spec.kubernetesApiAccess", "spec.api.access");
        let bastion_path = pick("spec.topology.bastion.loadBalancer", "spec.networking.topology.bastion.loadBalancer");
        let dns_path = pick("spec.topology.dns.type", "spec.networking.topology.dns");
        let subnets = items(node, pick("spec.subnets", "spec.networking.subnets"))?;
        let is_alias = has(pick("spec.networking.gce", "spec.networking.gcp"))? || has("spec.networking.kindnet")?;
        let cilium = has("spec.networking.cilium")?;
        let etcd_names = items(node, "spec.etcdClusters")?.iter().map(|etcd| text(etcd, "name"));
        let etcd_managed = field(node, "spec.networking.cilium.etcdManaged")?;
        let mut spec = Self {
            name,
            span: &node.span,
            cloud,
            api_path,
            api: entries(node, api_path)?,
            ssh: entries(node, "spec.sshAccess")?,
            node_port: entries(node, "spec.nodePortAccess")?,
            node_port_range: node_port_range(entry(node, "spec.kubeAPIServer.serviceNodePortRange")?)?,
            api_load_balancer: LoadBalancer::read(node, "spec.api.loadBalancer")?,
            bastion_load_balancer: LoadBalancer::read(node, bastion_path)?.unwrap_or_default(),
            dns_none: choice(node, dns_path, &["Public", "Private", "None"])? == "None",
            subnets: subnets.iter().map(Subnet::read).collect::<Read<_>>()?,
            alias_range: is_alias.then_some(entry(node, pick("spec.podCIDR", "spec.networking.podCIDR"))?),
            calico: has("spec.networking.calico")?,
            cilium,
            cilium_etcd: cilium && etcd_names.collect::<Read<Vec<_>>>()?.contains(&"cilium"),
            cilium_etcd_managed: etcd_managed.is_some_and(|flag| flag.value == Value::Bool(true)),
            assumes_groups: groups.len() > given,
            groups,
        };
        if !has("spec.api.dns")? && spec.api_subnets().any(|subnet| subnet.kind == "Private") {
            spec.api_load_balancer.get_or_insert_default();
        }
        Ok(spec)
    }

    pub(super) fn has(&self, role: Role) -> bool {
        self.groups.iter().any(|group| group.role == role)
    }

    /// The subnets of the groups of a role.
    pub(super) fn subnets_of(&self, role: Role) -> impl Iterator<Item = &Subnet<'a>> {
        let names = self.groups.iter().filter(move |group| group.role == role).flat_map(|group| &group.subnets);
        names.filter_map(|name| self.subnets.iter().find(|subnet| subnet.name == name.text))
    }

    fn api_subnets(&self) -> impl Iterator<Item = &Subnet<'a>> {
        self.subnets_of(if self.has(Role::ApiServer) { Role::ApiServer } else { Role::ControlPlane })
    }
}

impl<'a> Group<'a> {
    fn read(node: &'a Node) -> Read<Self> {
        let role = match text(node, "spec.role")? {
            "Master" | "ControlPlane" => Role::ControlPlane,
            "APIServer" => Role::ApiServer,
            "Node" => Role::Node,
            "Bastion" => Role::Bastion,
            "Etcd" | "Scheduler" | "KubeControllerManager" => Role::Other,
            other => {
                return Err(malformed(place(node, "spec.role"), format!("`{other}` is no role of an InstanceGroup")));
            }
        };
        Ok(Self { role, subnets: entries(node, "spec.subnets")?, security_groups: SecurityGroups::read(node, "spec")? })
    }
}

impl<'a> SecurityGroups<'a> {
    fn read(node: &'a Node, path: &str) -> Read<Self> {
        let replacement = entry(node, &format!("{path}.securityGroupOverride"))?;
        Ok(Self {
            replacement: Some(replacement).filter(|id| !id.text.is_empty()),
            additional: entries(node, &format!("{path}.additionalSecurityGroups"))?,
        })
    }
}

impl<'a> LoadBalancer<'a> {
    fn read(node: &'a Node, path: &str) -> Read<Option<Self>> {
        let read = |_| {
            Ok(Self {
                internal: choice(node, &format!("{path}.type"), &["Public", "Internal"])? == "Internal",
                has_certificate: !text(node, &format!("{path}.sslCertificate"))?.is_empty(),
                security_groups: SecurityGroups::read(node, path)?,
            })
        };
        field(node, path)?.map(read).transpose()
    }
}

impl<'a> Subnet<'a> {
    fn read(node: &'a Node) -> Read<Self> {
        let kind = choice(node, "type", &["Public", "Utility", "Private", "DualStack"])?;
        Ok(Self { name: text(node, "name")?, kind, cidr: entry(node, "cidr")? })
    }
}

fn entry<'a>(node: &'a Node, path: &str) -> Read<Entry<'a>> {
    Ok(Entry { text: text(node, path)?, span: field(node, path)?.map_or(&node.span, |value| &value.span) })
}

/// Kubernetes' three notations: `first-last`, `first+more` and one port.
fn node_port_range(Entry { text, span }: Entry) -> Read<RangeInclusive<u16>> {
    let port = |text: &str| text.parse::<u16>().ok();
    let parse = |text: &str| match (text.split_once('-'), text.split_once('+')) {
        _ if text.is_empty() => Some(30000..=32767),
        (Some((first, last)), _) => Some(port(first)?..=port(last)?),
        (_, Some((first, more))) => Some(port(first)?..=port(first)?.checked_add(port(more)?)?),
        _ => Some(port(text)?..=port(text)?),
    };
    let range = parse(text.trim()).filter(|range| !range.is_empty());
    range.ok_or_else(|| malformed(span, format!("`{text}` is no range of ports, such as `30000-32767`")))
}
