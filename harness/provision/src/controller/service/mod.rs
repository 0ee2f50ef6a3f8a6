//! Builds the model of a Service's network load balancer.

mod listeners;
mod target_groups;

use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::Value;

use super::annotations::{Annotations, parse_bool};
use super::failure::{Outcome, invalid};
use super::model::{
    LoadBalancerModel, ManagedGroup, Stack, StackId, TargetGroupModel, canonical_range, capacity_units, explicit_name,
    generated_name, one_of, path_mtu_permission, permission,
};
use super::object::{Fields, is_deleted};
use super::release::Behaviour;
use super::remarks::{Remark, RemarkKind};
use super::security_groups::Groups;
use super::subnets::{Purpose, mappings};
use super::targets::annotated_tags;
use super::vocabulary::{SERVICE, SERVICE_GENERIC};
use super::{Controller, Settings};
use crate::port::Pairs;
use crate::port::ec2::{Permission, Source, Subnet};
use crate::port::elbv2::{CreateLoadBalancer, LoadBalancer, SubnetMapping};

pub(super) const FINALIZER: &str = "service.k8s.aws/resources";
const PREFIX_LISTS: &str = "security-group-prefix-lists";
const SOURCE_RANGES: &str = "load-balancer-source-ranges";

pub(super) fn stack_id(service: &Value) -> StackId {
    StackId { prefix: "service.k8s.aws", name: service.key() }
}

/// Whether the controller gives this Service a load balancer.
pub fn handles_service(settings: &Settings, service: &Value) -> bool {
    let spec = &service["spec"];
    if is_deleted(service)
        || !settings.gate("EnableServiceController")
        || settings.gate("ServiceTypeLoadBalancerOnly") && spec["type"] != "LoadBalancer"
    {
        return false;
    }
    if let Some(class) = spec["loadBalancerClass"].as_str().filter(|_| settings.knows("load-balancer-class")) {
        return class == settings.text("load-balancer-class");
    }
    let annotations = Annotations::of(service, &SERVICE, settings.release);
    match (annotations.text("type"), annotations.text("nlb-target-type")) {
        (Some("nlb-ip"), _) => true,
        (Some("external"), Some("ip" | "instance")) => settings.has(Behaviour::HandlesExternalServices),
        _ => false,
    }
}

struct Builder<'a> {
    controller: &'a mut Controller,
    service: &'a Value,
    annotations: Annotations<'a>,
    purpose: Purpose,
    subnets: Vec<Subnet>,
    groups: Groups,
    tags: Pairs,
    /// The allow list.
    ranges: Vec<String>,
    target_groups: Vec<TargetGroupModel>,
}

pub(super) async fn build(controller: &mut Controller, id: &StackId, service: &Value) -> Outcome<Stack> {
    let settings = &controller.settings;
    let annotations = Annotations::of(service, &SERVICE, settings.release);
    let attributes = attributes(&annotations)?;
    if !handles_service(settings, service) {
        if attributes.get("deletion_protection.enabled").and_then(|value| parse_bool(value)) == Some(true) {
            return invalid!("deletion_protection is enabled, cannot delete the service: {}", service.name());
        }
        return Ok(Stack::default());
    }
    if let Some(policy) = attributes.get("dns_record.client_routing_policy")
        && settings.has(Behaviour::ChecksClientRoutingPolicy)
    {
        let known = ["any_availability_zone", "partial_availability_zone_affinity", "availability_zone_affinity"];
        one_of("dns_record.client_routing_policy", policy, &known)?;
    }
    let stated = match annotations.text("scheme") {
        Some(scheme) => Some(one_of("scheme", scheme, &["internal", "internet-facing"])? == "internet-facing"),
        None => annotations.flag("internal")?.map(|internal| !internal),
    };
    let has_address = !service["status"]["loadBalancer"]["ingress"].items().is_empty();
    let looks = settings.has(Behaviour::KeepsSubnetsOfLoadBalancer)
        || settings.has(Behaviour::ReadsServiceSchemeFromLoadBalancer) && stated.is_none() && has_address;
    let existing = if looks { controller.find_load_balancers(id).await?.pop().map(|(found, _)| found) } else { None };
    let by_default = !settings.has(Behaviour::DefaultsServiceToInternal)
        || settings.text("default-load-balancer-scheme") != "internal";
    let public = stated.or(existing.as_ref().map(|found| found.scheme == "internet-facing")).unwrap_or(by_default);
    let address_type =
        one_of("IPAddressType", annotations.text("ip-address-type").unwrap_or("ipv4"), &["ipv4", "dualstack"])?;
    let purpose = Purpose { application: false, public, dual_stack: address_type == "dualstack" };

    let kept = (existing.as_ref())
        .filter(|found| {
            settings.has(Behaviour::KeepsSubnetsOfLoadBalancer) && (found.scheme == "internet-facing") == public
        })
        .map(|found| found.subnet_mappings.iter().map(|mapping| mapping.subnet_id.clone()).collect());
    let subnets = match annotations.list("subnets").or(kept) {
        Some(names) => controller.named_subnets(&names, purpose).await?,
        None => controller.discover_subnets(purpose).await?,
    };
    let tags = settings.with_default_tags(annotated_tags(settings, &annotations, "additional-resource-tags")?);
    let mut ranges = service["spec"]["loadBalancerSourceRanges"].strings();
    if ranges.is_empty() {
        ranges = Annotations::of(service, &SERVICE_GENERIC, settings.release).list(SOURCE_RANGES).unwrap_or_default();
    }
    let ranges = ranges.iter().map(|range| canonical_range(range.trim())).collect::<Outcome<_>>()?;

    let groups = Groups::default();
    let mut builder =
        Builder { controller, service, annotations, purpose, subnets, groups, tags, ranges, target_groups: Vec::new() };
    let security_group = builder.security_groups(id, existing.as_ref()).await?;
    let mut balancer = builder.load_balancer(address_type, attributes)?;
    balancer.listeners = builder.listeners().await?;
    let Builder { target_groups, groups, annotations, ranges: source_ranges, .. } = builder;
    let own_groups = annotations.list("security-groups").filter(|_| !groups.all.is_empty()).unwrap_or_default();
    let (load_balancer, uses_backend_group) = (Some(balancer), groups.shared);
    Ok(Stack { security_group, target_groups, load_balancer, uses_backend_group, own_groups, source_ranges })
}

fn attributes(annotations: &Annotations) -> Outcome<Pairs> {
    let mut attributes = annotations.pairs("attributes")?;
    if annotations.flag("access-log-enabled")? == Some(true) {
        attributes.insert("access_logs.s3.enabled".into(), "true".into());
        for (name, key) in [
            ("access-log-s3-bucket-name", "access_logs.s3.bucket"),
            ("access-log-s3-bucket-prefix", "access_logs.s3.prefix"),
        ] {
            attributes.extend(annotations.text(name).map(|value| (key.into(), value.into())));
        }
    }
    let cross_zone = annotations.flag("cross-zone-load-balancing-enabled")?;
    attributes.extend(cross_zone.map(|on| ("load_balancing.cross_zone.enabled".into(), on.to_string())));
    Ok(attributes)
}

impl Builder<'_> {
    fn uid(&self) -> &str {
        self.service["metadata"]["uid"].text()
    }

    fn name(&self, hashed: &[&str]) -> String {
        generated_name(&[self.service.namespace(), self.service.name()], 8, hashed)
    }

    fn load_balancer(&self, address_type: &str, attributes: Pairs) -> Outcome<LoadBalancerModel> {
        let scheme = if self.purpose.public { "internet-facing" } else { "internal" };
        let request = CreateLoadBalancer {
            name: match self.annotations.text("name") {
                Some(name) => explicit_name(name)?,
                None => self.name(&[&self.controller.settings.cluster_name, self.uid(), scheme]),
            },
            r#type: "network".into(),
            scheme: scheme.into(),
            ip_address_type: address_type.into(),
            subnet_mappings: self.subnet_mappings()?,
            security_groups: self.groups.all.clone(),
            tags: self.tags.clone(),
            ..Default::default()
        };
        let private_link = self.annotations.text("inbound-sg-rules-on-private-link-traffic");
        let private_link =
            private_link.map(|value| one_of("securityGroupsInboundRulesOnPrivateLink status", value, &["on", "off"]));
        Ok(LoadBalancerModel {
            request,
            attributes,
            private_link_rules: private_link.transpose()?.map(Into::into),
            capacity: capacity_units(&self.annotations.pairs("minimum-load-balancer-capacity")?)?,
            ..Default::default()
        })
    }

    fn subnet_mappings(&self) -> Outcome<Vec<SubnetMapping>> {
        let one_each = |name: &str, what: &str, allowed: bool, only: &str| {
            let Some(listed) = self.annotations.list(name) else { return Ok(Vec::new()) };
            if !allowed {
                return invalid!("{what} can only be set for {only} load balancers");
            }
            if listed.len() != self.subnets.len() {
                return invalid!("count of {what} ({}) and subnets ({}) must match", listed.len(), self.subnets.len());
            }
            Ok(listed)
        };
        let allocations = one_each("eip-allocations", "EIP allocations", self.purpose.public, "internet facing")?;
        let ipv4 = one_each("private-ipv4-addresses", "private IPv4 addresses", !self.purpose.public, "internal")?;
        let ipv6 = one_each("ipv6-addresses", "IPv6 addresses", self.purpose.dual_stack, "dualstack")?;
        if let Some(wrong) = ipv4.iter().find(|address| address.parse::<Ipv4Addr>().is_err()) {
            return invalid!("private IPv4 addresses must be valid IPv4 address: {wrong}");
        }
        if let Some(wrong) = ipv6.iter().find(|address| address.parse::<Ipv6Addr>().is_err()) {
            return invalid!("IPv6 addresses must be valid IPv6 address: {wrong}");
        }
        Ok(mappings(&self.subnets, &allocations, &ipv4, &ipv6))
    }

    /// An NLB keeps what it was created with: groups, or none.
    async fn security_groups(
        &mut self,
        id: &StackId,
        existing: Option<&LoadBalancer>,
    ) -> Outcome<Option<ManagedGroup>> {
        let wanted =
            self.controller.settings.gate("NLBSecurityGroup") && self.annotations.flag("disable-nlb-sg")? != Some(true);
        match (existing.map(|found| !found.security_groups.is_empty()), wanted) {
            (Some(true), false) => return invalid!("conflicting security groups configuration"),
            (Some(false), _) | (None, false) => {
                for name in ["security-groups", PREFIX_LISTS] {
                    self.ignore_annotation(name, "the NLB has no security group");
                }
                return Ok(None);
            }
            _ => {}
        }
        let own = self.annotations.list("security-groups").unwrap_or_default();
        let managed = match own.is_empty() {
            true => {
                let hashed =
                    [&self.controller.settings.cluster_name, self.service.name(), self.service.namespace(), self.uid()];
                Some(ManagedGroup { name: self.name(&hashed), ingress: self.inbound_rules()?, tags: self.tags.clone() })
            }
            false => {
                let because = "the annotation `security-groups` replaces the group that would hold them";
                self.ignore_source_ranges(because);
                self.ignore_annotation(PREFIX_LISTS, because);
                None
            }
        };
        let manage = self.annotations.flag("manage-backend-security-group-rules")?;
        self.groups = self.controller.choose_groups(id, &own, manage).await?;
        Ok(managed)
    }

    fn inbound_rules(&self) -> Outcome<Vec<Permission>> {
        let prefix_lists = self.annotations.list(PREFIX_LISTS);
        let mut ranges = self.ranges.clone();
        if let Some(range) = ranges.iter().find(|range| range.contains(':') && !self.purpose.dual_stack) {
            return invalid!("unsupported v6 cidr {range} when lb is not dualstack");
        }
        if ranges.is_empty() && prefix_lists.is_none() {
            ranges.push("0.0.0.0/0".into());
            ranges.extend(self.purpose.dual_stack.then(|| "::/0".into()));
        }
        let mut rules = Vec::new();
        if self.annotations.text("enable-icmp-for-path-mtu-discovery") == Some("on") {
            rules.extend(ranges.iter().map(|range| path_mtu_permission(range)));
        }
        let lists = prefix_lists.into_iter().flatten().map(Source::PrefixList);
        for source in ranges.into_iter().map(Source::Cidr).chain(lists) {
            for port in self.service["spec"]["ports"].items() {
                let number = port["port"].number();
                rules.push(permission(port["protocol"].as_str().unwrap_or("TCP"), (number, number), source.clone()));
            }
        }
        Ok(rules)
    }

    fn ignore_source_ranges(&mut self, because: &str) {
        if !self.service["spec"]["loadBalancerSourceRanges"].items().is_empty() {
            self.ignore_allow_list(&["spec", "loadBalancerSourceRanges"], because);
        } else if !self.ranges.is_empty() {
            let key = format!("{}{SOURCE_RANGES}", SERVICE_GENERIC.prefix);
            self.ignore_allow_list(&["metadata", "annotations", &key], because);
        }
    }

    fn ignore_annotation(&mut self, name: &str, because: &str) {
        if self.annotations.list(name).is_some_and(|list| !list.is_empty()) {
            self.ignore_allow_list(&["metadata", "annotations", &self.annotations.key(name)], because);
        }
    }

    fn ignore_allow_list(&mut self, path: &[&str], because: &str) {
        let message = format!("the source ranges in `{}` are ignored, because {because}", path[path.len() - 1]);
        self.controller.remarks.push(Remark::new(RemarkKind::IgnoredAllowList, self.service, path, message));
    }
}
