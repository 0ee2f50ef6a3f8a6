//! Chooses a load balancer's subnets.

use std::collections::BTreeMap;

use super::Controller;
use super::failure::{Context, Outcome, invalid};
use super::release::Behaviour;
use crate::port::ec2::{DescribeAvailabilityZones, DescribeRouteTables, DescribeSubnets, Filter, Subnet};
use crate::port::elbv2::SubnetMapping;

/// What the subnets are for.
#[derive(Clone, Copy)]
pub(super) struct Purpose {
    pub(super) application: bool,
    pub(super) public: bool,
    pub(super) dual_stack: bool,
}

const FREE_ADDRESSES: i32 = 8;

impl Controller {
    /// By role tag, or else by route table.
    pub(super) async fn discover_subnets(&self, purpose: Purpose) -> Outcome<Vec<Subnet>> {
        let role = if purpose.public { "tag:kubernetes.io/role/elb" } else { "tag:kubernetes.io/role/internal-elb" };
        let mut filters = vec![Filter::new(role, ["", "1"])];
        if !self.settings.has(Behaviour::DiscoversSubnetsWithoutClusterTag) {
            filters.push(Filter::new(format!("tag:{}", self.cluster_tag()), ["owned", "shared"]));
        }
        let mut subnets = self.explained(self.subnets_in_vpc(filters).await, "by role tag")?;
        if subnets.is_empty() && self.settings.gate("SubnetDiscoveryByReachability") {
            subnets = self.explained(self.subnets_by_reachability(purpose.public).await, "by reachability")?;
        }
        self.one_for_each_zone(subnets, purpose).await
    }

    /// By an IngressClassParams' tags.
    pub(super) async fn select_subnets(&self, filters: Vec<Filter>, purpose: Purpose) -> Outcome<Vec<Subnet>> {
        let subnets = self.explained(self.subnets_in_vpc(filters).await, "by tag filters")?;
        self.one_for_each_zone(subnets, purpose).await
    }

    /// By id or `Name` tag, in the order given.
    pub(super) async fn named_subnets(&self, names: &[String], purpose: Purpose) -> Outcome<Vec<Subnet>> {
        let subnets = self.explained(self.subnets_by_name_or_id(names).await, "by names or IDs")?;
        if subnets.is_empty() {
            return invalid!("unable to resolve at least one subnet");
        }
        for (index, subnet) in subnets.iter().enumerate() {
            if let Some(twin) = subnets[..index].iter().find(|twin| twin.availability_zone == subnet.availability_zone)
            {
                let zone = &subnet.availability_zone;
                return invalid!("multiple subnets in same Availability Zone {zone}: [{} {}]", twin.id, subnet.id);
            }
        }
        if let Some(subnet) = subnets.iter().find(|subnet| self.lacks_ipv6(subnet, purpose)) {
            return invalid!("subnets [{}] do not have an associated IPv6 CIDR block", subnet.id);
        }
        self.enough(subnets, purpose).await
    }

    pub(super) fn cluster_tag(&self) -> String {
        format!("kubernetes.io/cluster/{}", self.settings.cluster_name)
    }

    pub(super) fn vpc_filter(&self) -> Filter {
        Filter::new("vpc-id", [&self.settings.vpc_id])
    }

    fn explained<T>(&self, outcome: Outcome<T>, how: &str) -> Outcome<T> {
        if self.settings.has(Behaviour::ExplainsSubnetFailures) {
            outcome.context(format_args!("failed to list subnets {how}"))
        } else {
            outcome
        }
    }

    async fn subnets_in_vpc(&self, mut filters: Vec<Filter>) -> Outcome<Vec<Subnet>> {
        filters.push(self.vpc_filter());
        Ok(self.aws.ec2.describe_subnets(DescribeSubnets { filters, ..Default::default() }).await?)
    }

    async fn subnets_by_name_or_id(&self, wanted: &[String]) -> Outcome<Vec<Subnet>> {
        let (ids, names): (Vec<_>, Vec<_>) = wanted.iter().cloned().partition(|name| name.starts_with("subnet-"));
        let mut found = Vec::new();
        if !ids.is_empty() {
            found = self.aws.ec2.describe_subnets(DescribeSubnets { subnet_ids: ids, ..Default::default() }).await?;
        }
        if !names.is_empty() {
            found.extend(self.subnets_in_vpc(vec![Filter::new("tag:Name", names)]).await?);
        }
        let take = |name: &String| match found.iter().position(|s| s.id == *name || s.tags.get("Name") == Some(name)) {
            Some(index) => Ok(found.remove(index)),
            None => invalid!("couldn't find all subnets, missing: {name}"),
        };
        wanted.iter().map(take).collect()
    }

    async fn subnets_by_reachability(&self, public: bool) -> Outcome<Vec<Subnet>> {
        let mut subnets = self.subnets_in_vpc(Vec::new()).await?;
        let tables =
            self.aws.ec2.describe_route_tables(DescribeRouteTables { filters: vec![self.vpc_filter()] }).await?;
        subnets.retain(|subnet| {
            let own = tables.iter().find(|table| table.subnet_ids.contains(&subnet.id));
            let table = own.or_else(|| tables.iter().find(|table| table.main));
            table.is_some_and(|table| table.gateway_ids.iter().any(|id| id.starts_with("igw"))) == public
        });
        Ok(subnets)
    }

    fn lacks_ipv6(&self, subnet: &Subnet, purpose: Purpose) -> bool {
        purpose.dual_stack
            && self.settings.has(Behaviour::NeedsIpv6SubnetsForDualStack)
            && subnet.ipv6_cidr_blocks.is_empty()
    }

    async fn one_for_each_zone(&self, mut subnets: Vec<Subnet>, purpose: Purpose) -> Outcome<Vec<Subnet>> {
        let (ours, all) = (self.cluster_tag(), subnets.len());
        if self.settings.gate("SubnetsClusterTagCheck") {
            let tagged = |subnet: &Subnet| subnet.tags.keys().any(|key| key.starts_with("kubernetes.io/cluster"));
            subnets.retain(|subnet| subnet.tags.contains_key(&ours) || !tagged(subnet));
        }
        let foreign = all - subnets.len();
        if self.settings.has(Behaviour::SkipsFullSubnets) {
            subnets.retain(|subnet| subnet.available_ip_address_count >= FREE_ADDRESSES);
        }
        let full = all - foreign - subnets.len();
        subnets.retain(|subnet| !self.lacks_ipv6(subnet, purpose));
        if subnets.is_empty() {
            return self.none_left(all, foreign, full);
        }
        subnets.sort_by_cached_key(|subnet| (!subnet.tags.contains_key(&ours), subnet.id.clone()));
        let mut by_zone = BTreeMap::new();
        for subnet in subnets {
            by_zone.entry(subnet.availability_zone.clone()).or_insert(subnet);
        }
        self.enough(by_zone.into_values().collect(), purpose).await
    }

    fn none_left<T>(&self, all: usize, foreign: usize, full: usize) -> Outcome<T> {
        let none = "unable to resolve at least one subnet";
        if self.settings.has(Behaviour::ExplainsSubnetFailures) {
            invalid!(
                "{none}. Evaluated {all} subnets: {foreign} are tagged for other clusters, and {full} have insufficient \
                 available IP addresses"
            )
        } else if self.settings.has(Behaviour::CountsRejectedSubnets) {
            invalid!("{none} ({all} match VPC and tags)")
        } else if self.settings.has(Behaviour::SaysResolveSubnet) {
            invalid!("{none}")
        } else {
            invalid!("unable to discover at least one subnet")
        }
    }

    async fn enough(&self, subnets: Vec<Subnet>, purpose: Purpose) -> Outcome<Vec<Subnet>> {
        let mut ordinary = true;
        if self.settings.has(Behaviour::DescribesZones) {
            let zone_ids = subnets.iter().map(|subnet| subnet.availability_zone_id.clone()).collect();
            let zones = self.aws.ec2.describe_availability_zones(DescribeAvailabilityZones { zone_ids }).await?;
            if zones.windows(2).any(|pair| pair[0].zone_type != pair[1].zone_type) {
                return invalid!("subnets in multiple locales");
            }
            ordinary = zones.iter().all(|zone| zone.zone_type == "availability-zone");
        }
        if purpose.application && ordinary && !self.settings.gate("ALBSingleSubnet") && subnets.len() < 2 {
            return invalid!("subnets count less than minimal required count: {} < 2", subnets.len());
        }
        Ok(subnets)
    }
}

/// Each subnet with the addresses at its position, where the lists have any.
pub(super) fn mappings(
    subnets: &[Subnet],
    allocations: &[String],
    ipv4: &[String],
    ipv6: &[String],
) -> Vec<SubnetMapping> {
    let mapping = |(index, subnet): (usize, &Subnet)| SubnetMapping {
        subnet_id: subnet.id.clone(),
        allocation_id: allocations.get(index).cloned(),
        private_ipv4_address: ipv4.get(index).cloned(),
        ipv6_address: ipv6.get(index).cloned(),
    };
    subnets.iter().enumerate().map(mapping).collect()
}
