//! Builds the model of an Ingress group's application load balancer.

mod actions;
mod backends;
mod group;
mod listeners;
mod members;
mod ports;
mod protection;
mod rules;
mod target_groups;

use serde_json::Value;

pub use backends::backend_services;
pub(super) use group::Group;
pub use group::{Membership, membership};

use super::Controller;
use super::annotations::{Annotations, parse_bool};
use super::failure::{Context, Outcome, invalid};
use super::model::{
    LoadBalancerModel, ManagedGroup, Stack, StackId, TargetGroupModel, capacity_units, explicit_name, generated_name,
    one_of, permission,
};
use super::object::{Fields, Services, is_deleted, listed_pairs};
use super::release::Behaviour;
use super::remarks::{Remark, RemarkKind};
use super::subnets::Purpose;
use super::vocabulary::INGRESS;
use crate::port::ec2::{Filter, Source};
use crate::port::elbv2::{CreateLoadBalancer, IpamPools, SubnetMapping};
use members::{Member, agreed, agreed_on, merged, shared_tags};
use ports::Ports;

/// What listeners, rules and target groups are built from.
struct Builder<'a> {
    controller: &'a Controller,
    id: &'a StackId,
    services: &'a Services<'a>,
    dual_stack: bool,
    backend_group: Option<String>,
    target_groups: Vec<TargetGroupModel>,
}

pub(super) async fn build(controller: &mut Controller, group: &Group, services: &Services<'_>) -> Outcome<Stack> {
    let release = controller.settings.release;
    for ingress in group.former_members.iter().filter(|ingress| is_deleted(ingress)) {
        let attributes = Annotations::of(ingress, &INGRESS, release).pairs("load-balancer-attributes")?;
        let protected = attributes.get("deletion_protection.enabled").and_then(|value| parse_bool(value));
        if protected == Some(true) && release.has(Behaviour::HonoursDeletionProtection) {
            return invalid!("deletion_protection is enabled, cannot delete the ingress: {}", ingress.name());
        }
    }
    let members = Member::all(group, release)?;
    if members.is_empty() {
        return Ok(Stack::default());
    }
    let ports = ports::read(controller, &members).await?;
    let mut balancer = describe_load_balancer(controller, group, &members)?;
    let dual_stack = balancer.request.ip_address_type != "ipv4";
    let purpose = Purpose { application: true, public: balancer.request.scheme == "internet-facing", dual_stack };
    let subnet_ids = subnets(controller, &group.id, &members, purpose).await?;
    balancer.request.subnet_mappings =
        subnet_ids.into_iter().map(|subnet_id| SubnetMapping { subnet_id, ..Default::default() }).collect();

    let own = agreed("securityGroups", members.iter().map(|member| member.annotations.list("security-groups")))?
        .unwrap_or_default();
    let manage = agreed_on("manage backend security group rules settings", &members, |member| {
        member.annotations.flag("manage-backend-security-group-rules")
    })?;
    let groups = controller.choose_groups(&group.id, &own, manage).await?;
    balancer.request.security_groups = groups.all;
    let security_group = own.is_empty().then(|| ManagedGroup {
        name: name(group, &[&controller.settings.cluster_name, &group.id.name]),
        ingress: inbound_rules(&ports, dual_stack),
        tags: balancer.request.tags.clone(),
    });
    controller
        .remarks
        .extend(members.iter().flat_map(|member| ignored_allow_lists(member, !own.is_empty(), dual_stack)));

    let mut builder = Builder {
        controller,
        id: &group.id,
        services,
        dual_stack,
        backend_group: groups.backend,
        target_groups: Vec::new(),
    };
    balancer.listeners = builder.listeners(&members, ports).await?;
    let target_groups = builder.target_groups;
    balancer.protection = protection::read(controller, &members).await?;
    Ok(Stack {
        security_group,
        target_groups,
        load_balancer: Some(balancer),
        uses_backend_group: groups.shared,
        own_groups: own,
        source_ranges: Vec::new(),
    })
}

fn name(group: &Group, inputs: &[&str]) -> String {
    let parts: Vec<_> = group.id.name.split('/').collect();
    generated_name(&parts, if group.is_named() { 17 } else { 8 }, inputs)
}

/// What the annotations alone say of the load balancer.
fn describe_load_balancer(controller: &Controller, group: &Group, members: &[Member]) -> Outcome<LoadBalancerModel> {
    let settings = &controller.settings;
    let text = |what, field, annotation| agreed(what, members.iter().map(|member| member.text(field, annotation)));
    let scheme = text("scheme", "scheme", "scheme")?.unwrap_or(settings.text("default-load-balancer-scheme"));
    let address_type = text("IPAddressType", "ipAddressType", "ip-address-type")?.unwrap_or("ipv4");
    let pool = agreed(
        "IPv4 IPAM pools",
        members.iter().map(|member| {
            member.param("ipamConfiguration")["ipv4IPAMPoolId"]
                .as_str()
                .or(member.annotations.text("ipam-ipv4-pool-id"))
        }),
    )?;
    let request = CreateLoadBalancer {
        name: match text("load balancer name", "loadBalancerName", "load-balancer-name")? {
            Some(name) => explicit_name(name)?,
            None => name(group, &[&settings.cluster_name, &group.id.name, scheme]),
        },
        r#type: "application".into(),
        scheme: one_of("scheme", scheme, &["internal", "internet-facing"])?.into(),
        ip_address_type: one_of(
            "IPAddressType",
            address_type,
            &["ipv4", "dualstack", "dualstack-without-public-ipv4"],
        )?
        .into(),
        customer_owned_ipv4_pool: text("CustomerOwnedIPv4Pool", "", "customer-owned-ipv4-pool")?.map(Into::into),
        ipam_pools: pool.filter(|id| !id.is_empty()).map(|id| IpamPools { ipv4_ipam_pool_id: id.into() }),
        tags: shared_tags(settings, members.iter())?,
        ..Default::default()
    };
    let fixed = members.iter().flat_map(|member| listed_pairs(member.param("loadBalancerAttributes")).0).collect();
    let attributes = members.iter().map(|member| member.annotations.pairs("load-balancer-attributes"));
    let capacity = agreed_on("capacity reservation", members, |member| {
        match &member.param("minimumLoadBalancerCapacity")["capacityUnits"] {
            Value::Null => capacity_units(&member.annotations.pairs("minimum-load-balancer-capacity")?),
            units => Ok(Some(units.number())),
        }
    })?;
    Ok(LoadBalancerModel {
        request,
        attributes: merged("load balancer attributes", attributes, fixed)?,
        capacity,
        ..Default::default()
    })
}

async fn subnets(
    controller: &Controller,
    id: &StackId,
    members: &[Member<'_>],
    purpose: Purpose,
) -> Outcome<Vec<String>> {
    let selectors = members.iter().map(|member| Some(member.param("subnets")).filter(|selector| !selector.is_null()));
    let selector = agreed("IngressClassParams subnet specifications", selectors)?;
    let lists = members.iter().filter(|member| member.param("subnets").is_null()).map(|member| {
        let mut names = member.annotations.list("subnets")?;
        names.sort();
        Some(names)
    });
    let subnets = match (selector, agreed("subnets", lists)?) {
        (Some(_), Some(_)) => {
            return invalid!("conflicting subnet specifications: IngressClassParams versus annotation");
        }
        (None, Some(names)) => controller.named_subnets(&names, purpose).await?,
        (Some(selector), None) if !selector["ids"].items().is_empty() => {
            controller.named_subnets(&selector["ids"].strings(), purpose).await?
        }
        (Some(selector), None) => {
            let tags = selector["tags"].as_object().into_iter().flatten();
            let filters = tags.map(|(key, values)| Filter::new(format!("tag:{key}"), values.strings())).collect();
            controller.select_subnets(filters, purpose).await?
        }
        (None, None) => {
            if controller.settings.has(Behaviour::KeepsSubnetsOfLoadBalancer)
                && let Some((existing, _)) = controller.find_load_balancers(id).await?.into_iter().next()
                && (existing.scheme == "internet-facing") == purpose.public
            {
                return Ok(existing.subnet_mappings.into_iter().map(|mapping| mapping.subnet_id).collect());
            }
            controller.discover_subnets(purpose).await.context("couldn't auto-discover subnets")?
        }
    };
    Ok(subnets.into_iter().map(|subnet| subnet.id).collect())
}

fn inbound_rules(ports: &Ports, dual_stack: bool) -> Vec<crate::port::ec2::Permission> {
    let mut rules = Vec::new();
    for (&number, port) in ports {
        let everyone = ["0.0.0.0/0".to_owned(), "::/0".to_owned()];
        let ranges = if port.ranges.is_empty() && port.prefix_lists.is_empty() { &everyone[..] } else { &port.ranges };
        let ranges = ranges.iter().filter(|range| dual_stack || !range.contains(':')).cloned().map(Source::Cidr);
        let sources = ranges.chain(port.prefix_lists.iter().cloned().map(Source::PrefixList));
        rules.extend(sources.map(|source| permission("tcp", (number, number), source)));
    }
    rules
}

fn ignored_allow_lists(member: &Member, own_groups: bool, dual_stack: bool) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for (field, name) in [("inboundCIDRs", "inbound-cidrs"), ("prefixListsIDs", "security-group-prefix-lists")] {
        let (mut used, mut own) = (member.list(field, name), member.annotations.list(name).unwrap_or_default());
        used.sort();
        own.sort();
        let (kind, why) = if own_groups && !used.is_empty() {
            (
                RemarkKind::IgnoredAllowList,
                "is ignored, because `security-groups` replaces the group that would hold it",
            )
        } else if !own.is_empty() && own != used {
            (RemarkKind::IgnoredAllowList, "is ignored, because the IngressClassParams has another list")
        } else if !dual_stack && used.iter().any(|range| range.contains(':')) {
            (
                RemarkKind::IgnoredSetting,
                "has IPv6 ranges, which are dropped because the load balancer is not dual-stack",
            )
        } else {
            continue;
        };
        let key = member.annotations.key(name);
        let what = if own.is_empty() { format!("the IngressClassParams' `{field}`") } else { format!("`{key}`") };
        remarks.push(Remark::on_annotation(kind, member.ingress, &key, format!("{what} {why}")));
    }
    remarks
}
