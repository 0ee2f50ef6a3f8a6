//! Who the nodes or pods behind an NLB must admit.

use serde_json::Value;

use super::Builder;
use crate::controller::failure::Outcome;
use crate::controller::model::Opening;
use crate::controller::release::Behaviour;
use crate::controller::targets::restricts_ports;
use crate::port::ec2::{DescribeVpcs, Source};
use crate::port::elbv2::CreateTargetGroup;

impl Builder<'_> {
    pub(super) async fn node_rules(
        &mut self,
        group: &CreateTargetGroup,
        port: Value,
        sees_clients: bool,
    ) -> Outcome<Option<Vec<Opening>>> {
        let protocols: &[&str] = match group.protocol.as_str() {
            "UDP" => &["UDP"],
            "TCP_UDP" => &["TCP", "UDP"],
            _ => &["TCP"],
        };
        let mut traffic: Vec<_> = protocols.iter().map(|protocol| (*protocol, port.clone())).collect();
        let health = ("TCP", group.health_check.health_check_port.parse::<i32>().map_or(port, Into::into));
        if self.groups.all.is_empty() {
            return self.without_groups(group, traffic, health, sees_clients || protocols.contains(&"UDP")).await;
        }
        if !traffic.contains(&health) {
            traffic.push(health);
        }
        if !restricts_ports(&self.controller.settings) {
            traffic.iter_mut().for_each(|(_, port)| *port = Value::Null);
        }
        Ok(self
            .groups
            .backend
            .clone()
            .map(|group| vec![Opening { from: vec![Source::SecurityGroup(group)], ports: traffic }]))
    }

    /// Without a group of its own, the NLB lets everyone in, and only targets that see clients' addresses can refuse.
    async fn without_groups(
        &mut self,
        group: &CreateTargetGroup,
        traffic: Vec<(&'static str, Value)>,
        health: (&'static str, Value),
        sees_clients: bool,
    ) -> Outcome<Option<Vec<Opening>>> {
        if self.annotations.flag("manage-backend-security-group-rules")? == Some(false) {
            self.ignore_source_ranges("the NLB has no security group, and the nodes' rules are not managed");
            return Ok(None);
        }
        let ipv6 = group.ip_address_type.is_some();
        let blocks =
            |ipv4_blocks: &[String], ipv6_blocks: &[String]| if ipv6 { ipv6_blocks } else { ipv4_blocks }.to_vec();
        let subnets: Vec<_> = self
            .subnets
            .iter()
            .flat_map(|subnet| blocks(std::slice::from_ref(&subnet.cidr_block), &subnet.ipv6_cidr_blocks))
            .collect();
        let settings = &self.controller.settings;
        let clients = if !sees_clients {
            self.ignore_source_ranges("the NLB has no security group, and its targets do not see clients' addresses");
            subnets.clone()
        } else if !self.ranges.is_empty() {
            self.ranges.clone()
        } else if self.purpose.public || !settings.has(Behaviour::LimitsInternalServiceToVpc) {
            vec![if ipv6 { "::/0" } else { "0.0.0.0/0" }.into()]
        } else {
            let request = DescribeVpcs { vpc_ids: vec![settings.vpc_id.clone()], ..Default::default() };
            let vpcs = self.controller.aws.ec2.describe_vpcs(request).await?;
            vpcs.iter().flat_map(|vpc| blocks(&vpc.cidr_blocks, &vpc.ipv6_cidr_blocks)).collect()
        };
        let narrowed = sees_clients && !self.ranges.is_empty() && !clients.iter().any(|range| range.ends_with("/0"));
        let opening = |from: Vec<String>, ports| Opening { from: from.into_iter().map(Source::Cidr).collect(), ports };
        let checks = (narrowed || !traffic.contains(&health)).then(|| opening(subnets, vec![health]));
        Ok(Some(std::iter::once(opening(clients, traffic)).chain(checks).collect()))
    }
}
