//! Builds the model of a Gateway's load balancer: its subnets, its security groups and its add-ons.

use std::net::IpAddr;

use serde_json::Value;

use super::Scene;
use super::attachment::Ports;
use super::backends::RouteRule;
use super::configuration::Configuration;
use crate::controller::Controller;
use crate::controller::failure::{Outcome, invalid};
use crate::controller::model::{
    LoadBalancerModel, ManagedGroup, Protection, Stack, StackId, TargetGroupModel, canonical_range, explicit_name,
    generated_name, one_of, path_mtu_permission, permission,
};
use crate::controller::object::{Fields, listed_pairs, mapped_pairs};
use crate::controller::release::Behaviour;
use crate::controller::security_groups::Groups;
use crate::controller::subnets::{Purpose, mappings};
use crate::controller::targets::own_tags;
use crate::port::Pairs;
use crate::port::ec2::{Filter, Permission, Source, Subnet};
use crate::port::elbv2::{CreateLoadBalancer, IpamPools, SubnetMapping};

/// With an add-on's name after it, the annotation by which a Gateway remembers that it has it.
pub(super) const ADD_ON: &str = "gateway.k8s.aws.addon.";
const ADD_ONS: [&str; 3] = ["wafv2", "shield", "provisionedcapacity"];

/// All that is read before the first call to AWS.
pub(super) struct Loaded<'a> {
    pub(super) configuration: Configuration<'a>,
    pub(super) ports: Ports<'a>,
    /// The rules of every attached route.
    pub(super) rules: Vec<RouteRule<'a>>,
}

/// What listeners, rules and target groups are built from.
pub(super) struct Builder<'b, 'a> {
    pub(super) controller: &'b mut Controller,
    pub(super) scene: &'b mut Scene<'a>,
    pub(super) loaded: &'b Loaded<'a>,
    /// The merged LoadBalancerConfiguration's.
    pub(super) spec: &'b Value,
    pub(super) purpose: Purpose,
    pub(super) subnets: Vec<Subnet>,
    pub(super) groups: Groups,
    pub(super) tags: Pairs,
    /// The allow list.
    pub(super) ranges: Vec<String>,
    pub(super) target_groups: Vec<TargetGroupModel>,
}

impl<'a> Scene<'a> {
    pub(super) fn load(&mut self) -> Outcome<Loaded<'a>> {
        let configuration = self.configuration()?;
        let ports = self.attach()?;
        let mut rules: Vec<RouteRule> = Vec::new();
        for attached in ports.values().flat_map(|port| &port.routes) {
            if !rules.iter().any(|rule| std::ptr::eq(rule.route, attached.route)) {
                rules.extend(self.rules_of(attached.route, &configuration)?);
            }
        }
        let loaded = Loaded { configuration, ports, rules };
        self.note_ignored(&loaded);
        Ok(loaded)
    }

    pub(super) fn had_add_on(&self, name: &str) -> bool {
        self.gateway["metadata"]["annotations"][format!("{ADD_ON}{name}")] == "true"
    }

    /// Each add-on, and whether the configuration asks for it.
    pub(super) fn add_ons(&self, spec: &Value) -> [(&'static str, bool); 3] {
        let asked = [
            self.is_alb() && !spec["wafV2"]["webACL"].text().is_empty(),
            self.is_alb() && spec["shieldConfiguration"]["enabled"] == true,
            spec["minimumLoadBalancerCapacity"]["capacityUnits"].number() != 0,
        ];
        [0, 1, 2].map(|at| (ADD_ONS[at], asked[at] && self.settings.has(Behaviour::ReconcilesGatewayAddOns)))
    }
}

/// `add_ons` is the spec that those are read from. Each is reconciled while it is set, and once more when it is not.
pub(super) async fn build<'a>(
    controller: &mut Controller,
    scene: &mut Scene<'a>,
    loaded: &Loaded<'a>,
    add_ons: &Value,
) -> Outcome<Stack> {
    let (spec, id) = (&loaded.configuration.spec, scene.controller.stack_id(scene.gateway));
    let scheme = spec["scheme"].as_str().unwrap_or(scene.settings.text("default-load-balancer-scheme"));
    let public = one_of("scheme", scheme, &["internal", "internet-facing"])? == "internet-facing";
    let address_type = spec["ipAddressType"].as_str().unwrap_or("ipv4");
    one_of("IPAddressType", address_type, &["ipv4", "dualstack", "dualstack-without-public-ipv4"])?;
    let purpose = Purpose { application: scene.is_alb(), public, dual_stack: address_type != "ipv4" };
    let ranges = spec["sourceRanges"].items().iter().map(|range| canonical_range(range.text()));
    let (ranges, tags) = (ranges.collect::<Outcome<_>>()?, own_tags(&scene.settings, mapped_pairs(&spec["tags"]))?);
    let tags = scene.settings.with_default_tags(tags);
    let (subnets, groups, target_groups) = Default::default();
    let mut builder =
        Builder { controller, scene, loaded, spec, purpose, subnets, groups, tags, ranges, target_groups };

    let subnet_mappings = builder.subnets(&id).await?;
    let security_group = builder.security_groups(&id).await?;
    let mut balancer = builder.load_balancer(address_type, add_ons)?;
    balancer.request.subnet_mappings = subnet_mappings;
    balancer.listeners = builder.listeners().await?;
    let Builder { groups, ranges: source_ranges, target_groups, .. } = builder;
    let own_groups = if groups.all.is_empty() { Vec::new() } else { spec["securityGroups"].strings() };
    let (load_balancer, uses_backend_group) = (Some(balancer), groups.shared);
    Ok(Stack { security_group, target_groups, load_balancer, uses_backend_group, own_groups, source_ranges })
}

impl Builder<'_, '_> {
    fn name(&self, hashed: &[&str]) -> String {
        let gateway = self.scene.gateway;
        let own = [&self.scene.settings.cluster_name, gateway["metadata"]["uid"].text()];
        generated_name(&[gateway.namespace(), gateway.name()], 8, &[&own, hashed].concat())
    }

    fn load_balancer(&self, address_type: &str, add_ons: &Value) -> Outcome<LoadBalancerModel> {
        let (spec, is_alb) = (self.spec, self.scene.is_alb());
        let scheme = if self.purpose.public { "internet-facing" } else { "internal" };
        let text = |field: &str, applies: bool| spec[field].as_str().filter(|_| applies).map(String::from);
        let request = CreateLoadBalancer {
            name: spec["loadBalancerName"].as_str().map_or_else(|| Ok(self.name(&[scheme])), explicit_name)?,
            r#type: self.scene.controller.pick("application", "network").into(),
            scheme: scheme.into(),
            ip_address_type: address_type.into(),
            security_groups: self.groups.all.clone(),
            customer_owned_ipv4_pool: text("customerOwnedIpv4Pool", is_alb),
            ipam_pools: text("ipv4IPAMPoolId", is_alb).map(|ipv4_ipam_pool_id| IpamPools { ipv4_ipam_pool_id }),
            tags: self.tags.clone(),
            ..Default::default()
        };
        let [waf, shield, capacity] = self.scene.add_ons(add_ons).map(|(name, is)| is || self.scene.had_add_on(name));
        Ok(LoadBalancerModel {
            request,
            attributes: listed_pairs(&spec["loadBalancerAttributes"]),
            private_link_rules: text("enforceSecurityGroupInboundRulesOnPrivateLinkTraffic", !is_alb),
            capacity: capacity.then(|| add_ons["minimumLoadBalancerCapacity"]["capacityUnits"].number()),
            listeners: Vec::new(),
            protection: Protection {
                web_acl: waf.then(|| add_ons["wafV2"]["webACL"].text().into()),
                classic_web_acl: None,
                shield: shield.then(|| add_ons["shieldConfiguration"]["enabled"] == true),
            },
        })
    }

    async fn subnets(&mut self, id: &StackId) -> Outcome<Vec<SubnetMapping>> {
        let (controller, purpose) = (&*self.controller, self.purpose);
        let is_nlb = !purpose.application;
        let names = self.subnet_field("identifier", None)?;
        let allocations = self.subnet_field("eipAllocation", (!is_nlb || !purpose.public).then_some("a public NLB"))?;
        let ipv4 =
            self.subnet_field("privateIPv4Allocation", (!is_nlb || purpose.public).then_some("an internal NLB"))?;
        let ipv6 =
            self.subnet_field("ipv6Allocation", (!is_nlb || !purpose.dual_stack).then_some("a dual-stack NLB"))?;
        self.subnet_field("sourceNatIPv6Prefix", (!is_nlb).then_some("an NLB"))?;
        if let Some(wrong) = ipv4.iter().chain(&ipv6).find(|address| address.parse::<IpAddr>().is_err()) {
            return invalid!("`{wrong}` in `loadBalancerSubnets` is no IP address");
        }
        let tags = self.spec["loadBalancerSubnetsSelector"].as_object().into_iter().flatten();
        let filters = Vec::from_iter(tags.map(|(key, values)| Filter::new(format!("tag:{key}"), values.strings())));
        self.subnets = if !names.is_empty() {
            controller.named_subnets(&names, purpose).await?
        } else if !filters.is_empty() {
            controller.select_subnets(filters, purpose).await?
        } else {
            match controller.find_load_balancers(id).await?.into_iter().next() {
                Some((found, _)) if (found.scheme == "internet-facing") == purpose.public => {
                    let kept = Vec::from_iter(found.subnet_mappings.into_iter().map(|mapping| mapping.subnet_id));
                    controller.named_subnets(&kept, purpose).await?
                }
                _ => controller.discover_subnets(purpose).await?,
            }
        };
        let count = self.subnets.len();
        if let Some(listed) = [&allocations, &ipv4, &ipv6].iter().find(|it| !it.is_empty() && it.len() != count) {
            return invalid!("`loadBalancerSubnets` has {} addresses for {count} subnets", listed.len());
        }
        Ok(mappings(&self.subnets, &allocations, &ipv4, &ipv6))
    }

    /// One field of every entry of `loadBalancerSubnets`, or of none. `only_for` is given where it is not allowed.
    fn subnet_field(&self, field: &str, only_for: Option<&str>) -> Outcome<Vec<String>> {
        let entries = self.spec["loadBalancerSubnets"].items();
        let values = entries.iter().map(|entry| entry[field].text()).filter(|value| !value.is_empty());
        match (Vec::from_iter(values.map(String::from)), only_for) {
            (values, _) if values.is_empty() => Ok(values),
            (_, Some(kind)) => invalid!("`{field}` in `loadBalancerSubnets` is only for {kind}"),
            (values, None) if values.len() == entries.len() => Ok(values),
            _ => invalid!("`{field}` must be in every entry of `loadBalancerSubnets`, or in none"),
        }
    }

    async fn security_groups(&mut self, id: &StackId) -> Outcome<Option<ManagedGroup>> {
        if self.spec["disableSecurityGroup"] == true && !self.scene.is_alb() {
            return Ok(None);
        }
        let own = self.spec["securityGroups"].strings();
        let manage = self.spec["manageBackendSecurityGroupRules"] == true;
        self.groups = self.controller.choose_groups(id, &own, Some(manage)).await?;
        let name = self.name(&[&id.name]);
        Ok(own.is_empty().then(|| ManagedGroup { name, ingress: self.inbound_rules(), tags: self.tags.clone() }))
    }

    fn inbound_rules(&self) -> Vec<Permission> {
        let everyone = ["0.0.0.0/0".to_owned(), "::/0".to_owned()];
        let ranges = if self.spec["sourceRanges"].is_null() { &everyone[..] } else { &self.ranges };
        let ranges = ranges.iter().filter(|range| self.purpose.dual_stack || !range.contains(':'));
        let lists = self.spec["securityGroupPrefixes"].strings().into_iter().map(Source::PrefixList);
        let sources = Vec::from_iter(ranges.clone().cloned().map(Source::Cidr).chain(lists));
        let mut rules = Vec::new();
        for (&number, port) in &self.loaded.ports {
            for listener in &port.listeners {
                let protocol = if listener.spec["protocol"] == "UDP" { "udp" } else { "tcp" };
                rules.extend(sources.iter().map(|source| permission(protocol, (number, number), source.clone())));
            }
        }
        if self.spec["enableICMP"] == true && !rules.is_empty() {
            rules.extend(ranges.map(|range| path_mtu_permission(range)));
        }
        rules
    }
}
