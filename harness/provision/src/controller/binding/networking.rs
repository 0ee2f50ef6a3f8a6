//! The rules on the security groups of nodes and pods, which all bindings share.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Bound;
use super::endpoints::{Endpoint, container_port};
use crate::controller::Controller;
use crate::controller::failure::{Outcome, invalid};
use crate::controller::model::{canonical_range, permission};
use crate::controller::object::Fields;
use crate::controller::release::Behaviour;
use crate::controller::targets::restricts_ports;
use crate::port::cluster::Kind;
use crate::port::ec2::{DescribeInstances, DescribeNetworkInterfaces, Filter, NetworkInterface, Permission, Source};

/// The description that marks a rule as the controller's.
const MARK: &str = "elbv2.k8s.aws/targetGroupBinding=shared";

type RulesByGroup = BTreeMap<String, Vec<Permission>>;

#[derive(Default)]
pub(super) struct Networking {
    /// What each binding that this process has reconciled needs.
    needs: BTreeMap<String, RulesByGroup>,
    /// The groups that may hold marked rules.
    groups: BTreeSet<String>,
    listed_groups: bool,
}

impl Controller {
    /// Without endpoints, this closes what the binding had opened.
    pub(super) async fn open_for(&mut self, binding: &Bound<'_>, endpoints: &[Endpoint]) -> Outcome<()> {
        let asked = &binding.object["spec"]["networking"];
        let mut needs = RulesByGroup::new();
        if !asked.is_null() && !endpoints.is_empty() {
            let rules = rules(asked, endpoints)?;
            for interface in self.interfaces(endpoints).await? {
                needs.insert(self.endpoint_group(&interface).await?, rules.clone());
            }
        }
        let all = self.watched(Kind::TARGET_GROUP_BINDING).await?;
        let keys: BTreeSet<_> =
            all.iter().filter(|other| !other["spec"]["networking"].is_null()).map(|other| other.key()).collect();
        let state = &mut self.bindings.networking;
        state.groups.extend(needs.keys().cloned());
        state.needs.insert(binding.key.clone(), needs);
        state.needs.retain(|key, _| keys.contains(key));
        // Until it has seen every binding, the process cannot tell that a rule is stale.
        let complete = state.needs.len() == keys.len();
        let mut wanted = aggregate(&state.needs, restricts_ports(&self.settings));
        if complete {
            if !state.listed_groups {
                let tagged = self
                    .groups_in_vpc(vec![Filter::new(format!("tag:{}", self.cluster_tag()), ["owned", "shared"])])
                    .await?;
                self.bindings.networking.groups.extend(tagged.into_iter().map(|group| group.id));
                self.bindings.networking.listed_groups = true;
            }
            for id in &self.bindings.networking.groups {
                wanted.entry(id.clone()).or_default();
            }
        }
        for (id, mut rules) in wanted {
            for group in self.groups_by_id(vec![id]).await? {
                // The real controller may add a part of a merged rule here, and take it away a moment later.
                rules.retain(|rule| complete || !group.ingress.iter().any(|held| contains(held, rule)));
                self.reconcile_ingress(&group, &rules, |rule| complete && rule.description == MARK).await?;
            }
        }
        Ok(())
    }

    /// A pod's address is taken to be on its node's first interface, as it is without custom networking.
    async fn interfaces(&self, endpoints: &[Endpoint]) -> Outcome<Vec<NetworkInterface>> {
        let by_instance = self.settings.has(Behaviour::FindsPodsThroughInstances);
        let (on_instances, others): (Vec<_>, Vec<_>) = endpoints
            .iter()
            .partition(|endpoint| endpoint.instance.is_some() && (endpoint.pod.is_none() || by_instance));
        let mut interfaces = Vec::new();
        if !on_instances.is_empty() {
            let ids: BTreeSet<_> = on_instances.iter().filter_map(|endpoint| endpoint.instance.clone()).collect();
            let instances =
                self.aws.ec2.describe_instances(DescribeInstances { instance_ids: ids.into_iter().collect() }).await?;
            interfaces
                .extend(instances.into_iter().filter_map(|instance| instance.network_interfaces.into_iter().next()));
        }
        if !others.is_empty() {
            let addresses = others.iter().map(|endpoint| {
                match endpoint.pod.as_ref().and_then(|pod| pod["status"]["hostIP"].as_str()) {
                    Some(host) if endpoint.instance.is_some() => host,
                    _ => &endpoint.target.id,
                }
            });
            let filters = vec![self.vpc_filter(), Filter::new("addresses.private-ip-address", addresses)];
            let found = self.aws.ec2.describe_network_interfaces(DescribeNetworkInterfaces { filters }).await?;
            if found.is_empty() {
                return invalid!("cannot resolve pod ENI for pods");
            }
            interfaces.extend(found);
        }
        Ok(interfaces)
    }

    /// The interface's only group, or else the one tagged for the cluster.
    async fn endpoint_group(&self, interface: &NetworkInterface) -> Outcome<String> {
        if let [only] = &interface.security_groups[..] {
            return Ok(only.clone());
        }
        let tag = self.cluster_tag();
        let groups = self.groups_by_id(interface.security_groups.clone()).await?;
        let tagged: Vec<_> =
            groups.into_iter().filter(|group| group.tags.contains_key(&tag)).map(|group| group.id).collect();
        match &tagged[..] {
            [only] => Ok(only.clone()),
            _ => invalid!(
                "expected exactly one securityGroup tagged with {tag} for eni {}, got: [{}]",
                interface.id,
                tagged.join(" ")
            ),
        }
    }
}

fn contains(wide: &Permission, narrow: &Permission) -> bool {
    (&wide.source, &wide.ip_protocol, &wide.description) == (&narrow.source, &narrow.ip_protocol, &narrow.description)
        && wide.from_port <= narrow.from_port
        && narrow.to_port <= wide.to_port
}

fn rules(networking: &Value, endpoints: &[Endpoint]) -> Outcome<Vec<Permission>> {
    let mut rules = Vec::new();
    for rule in networking["ingress"].items() {
        let ports = if rule["ports"].items().is_empty() { &[Value::Null] } else { rule["ports"].items() };
        for (peer, port) in rule["from"].items().iter().flat_map(|peer| ports.iter().map(move |port| (peer, port))) {
            let source = match (peer["securityGroup"]["groupID"].as_str(), peer["ipBlock"]["cidr"].as_str()) {
                (Some(id), _) => Source::SecurityGroup(id.into()),
                (None, Some(range)) => Source::Cidr(canonical_range(range)?),
                (None, None) => return invalid!("either ipBlock or securityGroup should be specified"),
            };
            let spans: BTreeSet<_> = match &port["port"] {
                Value::Null => [(0, 65535)].into(),
                wanted => (endpoints.iter())
                    .filter_map(|endpoint| container_port(endpoint.pod.as_deref().unwrap_or(&Value::Null), wanted))
                    .map(|number| (number, number))
                    .collect(),
            };
            if spans.is_empty() {
                return invalid!("named ports can only be used with pod endpoints");
            }
            let protocol = port["protocol"].as_str().unwrap_or("TCP");
            rules.extend(
                spans
                    .into_iter()
                    .map(|span| Permission { description: MARK.into(), ..permission(protocol, span, source.clone()) }),
            );
        }
    }
    Ok(rules)
}

/// With `merge`, the rules from one group become one, from the lowest port to the highest.
fn aggregate(needs: &BTreeMap<String, RulesByGroup>, merge: bool) -> RulesByGroup {
    let mut all = RulesByGroup::new();
    for (group, rules) in needs.values().flatten() {
        let held = all.entry(group.clone()).or_default();
        for rule in rules {
            let merges = merge && matches!(rule.source, Source::SecurityGroup(_));
            match held
                .iter_mut()
                .find(|other| merges && other.source == rule.source && other.ip_protocol == rule.ip_protocol)
            {
                Some(other) => {
                    (other.from_port, other.to_port) =
                        (other.from_port.min(rule.from_port), other.to_port.max(rule.to_port))
                }
                None => held.push(rule.clone()),
            }
        }
    }
    all
}
