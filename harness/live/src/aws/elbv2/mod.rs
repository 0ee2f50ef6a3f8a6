//! Elastic Load Balancing v2.

mod read;
mod spelling;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_sdk_elasticloadbalancingv2::{Client, types as sdk};
use seatrial_provision::port::elbv2::*;
use seatrial_provision::port::{Location, Pairs, PortError, Result, Service};

pub(super) use self::spelling::Spelling;
use self::write::{each, named};
use super::ledger::Created;
use super::{Endpoint, Ledger, some};

/// The most ARNs that DescribeTags and DescribeLoadBalancers take.
const BATCH: usize = 20;
const LAST_PRIORITY: i32 = 50_000;

/// The SDK has a type for each kind of attribute or tag, and no trait that joins them.
macro_rules! pairs {
    ($list:expr) => {
        $list.iter().map(|pair| (pair.key().unwrap_or_default(), pair.value().unwrap_or_default())).collect()
    };
    ($pairs:expr => $type:ident) => {
        some($pairs.iter().map(|(key, value)| sdk::$type::builder().key(key).value(value).build()).collect())
    };
}

/// Creating and modifying take the same settings through builders of different types.
macro_rules! with {
    (health_check $call:expr, $check:expr) => {
        $call
            .set_health_check_protocol(named(&$check.health_check_protocol))
            .set_health_check_port(Some($check.health_check_port).filter(|port| !port.is_empty()))
            .set_health_check_path($check.health_check_path)
            .set_health_check_interval_seconds(given($check.health_check_interval_seconds))
            .set_health_check_timeout_seconds($check.health_check_timeout_seconds)
            .set_healthy_threshold_count(given($check.healthy_threshold_count))
            .set_unhealthy_threshold_count(given($check.unhealthy_threshold_count))
            .set_matcher($check.matcher.map(write::matcher))
    };
    (listener $call:expr, $settings:expr) => {
        $call
            .port($settings.port)
            .set_protocol(named(&$settings.protocol))
            .set_default_actions(write::actions($settings.default_actions))
            .set_certificates(each($settings.certificates, write::certificate))
            .set_ssl_policy($settings.ssl_policy)
            .set_alpn_policy(some($settings.alpn_policy))
            .set_mutual_authentication($settings.mutual_authentication.map(write::mutual_authentication))
    };
    (rule $call:expr, $settings:expr) => {
        $call
            .set_conditions(each($settings.conditions, write::condition))
            .set_actions(write::actions($settings.actions))
            .set_transforms(each($settings.transforms, write::transform))
    };
}

pub(super) struct Port {
    client: Client,
    ledger: Arc<Ledger>,
    spelling: Spelling,
}

impl Port {
    pub(super) fn new(endpoint: &Endpoint, location: &Location, ledger: &Arc<Ledger>) -> Self {
        Self {
            client: Client::new(&endpoint.config(Service::Elbv2, location)),
            ledger: ledger.clone(),
            spelling: endpoint.spelling.clone(),
        }
    }

    pub(super) async fn undo(&self, created: &Created) -> Result<()> {
        match created.clone() {
            Created::LoadBalancer(load_balancer_arn) => {
                let delete = DeleteLoadBalancer { load_balancer_arn: load_balancer_arn.clone() };
                match self.delete_load_balancer(delete.clone()).await {
                    Err(error) if error.code() == Some("OperationNotPermitted") => {}
                    answer => return answer,
                }
                let attributes = [("deletion_protection.enabled", "false")].into_iter().collect();
                self.modify_load_balancer_attributes(ModifyLoadBalancerAttributes { load_balancer_arn, attributes })
                    .await?;
                self.delete_load_balancer(delete).await
            }
            Created::TargetGroup(target_group_arn) => {
                self.delete_target_group(DeleteTargetGroup { target_group_arn }).await
            }
            Created::TrustStore(arn) => {
                send!(Elbv2, DeleteTrustStore, self.client.delete_trust_store().trust_store_arn(arn)).map(drop)
            }
            _ => Ok(()),
        }
    }

    async fn move_rules(&self, moves: &[RulePriority]) -> Result<()> {
        let pair = |one: &RulePriority| {
            sdk::RulePriorityPair::builder().rule_arn(&one.rule_arn).priority(one.priority).build()
        };
        let call = self.client.set_rule_priorities().set_rule_priorities(Some(moves.iter().map(pair).collect()));
        send!(Elbv2, SetRulePriorities, call).map(drop)
    }

    /// moto refuses a priority that another rule gives up in the same call, which AWS allows. If that is the only
    /// clash, this gives free priorities for the rules to pass through.
    async fn detour(&self, moves: &[RulePriority]) -> Result<Option<Vec<RulePriority>>> {
        let listener = moves.first().and_then(|first| first.rule_arn.rsplit_once('/'));
        let Some(listener_arn) = listener.map(|(start, _)| start.replacen(":listener-rule/", ":listener/", 1)) else {
            return Ok(None);
        };
        let rules = self.describe_rules(DescribeRules { listener_arn }).await?;
        let staying = rules.iter().filter(|rule| !moves.iter().any(|one| one.rule_arn == rule.arn));
        let after: Vec<_> = staying.map(|rule| rule.priority).chain(moves.iter().map(|one| one.priority)).collect();
        if after.iter().collect::<std::collections::BTreeSet<_>>().len() != rules.len() {
            return Ok(None);
        }
        let taken = |priority: &i32| after.contains(priority) || rules.iter().any(|rule| rule.priority == *priority);
        let free = (1..=LAST_PRIORITY).rev().filter(|priority| !taken(priority));
        Ok(Some(moves.iter().zip(free).map(|(one, priority)| RulePriority { priority, ..one.clone() }).collect()))
    }
}

/// 0 leaves a number to the server.
fn given(number: i32) -> Option<i32> {
    (number != 0).then_some(number)
}

/// The one thing that a Create call made.
fn made<T>(operation: &str, list: Option<Vec<T>>) -> Result<T> {
    let first = list.into_iter().flatten().next();
    first.ok_or_else(|| PortError::Transport(format!("the answer to elasticloadbalancing:{operation} is empty")))
}

#[async_trait::async_trait]
impl Elbv2 for Port {
    async fn describe_load_balancers(&self, request: DescribeLoadBalancers) -> Result<Vec<LoadBalancer>> {
        let mut batches: Vec<_> = request.load_balancer_arns.chunks(BATCH).map(|arns| Some(arns.to_vec())).collect();
        if batches.is_empty() {
            batches.push(None);
        }
        let mut all = Vec::new();
        for arns in batches {
            let pages = send!(pages Elbv2, DescribeLoadBalancers, self.client.describe_load_balancers().set_load_balancer_arns(arns))?;
            all.extend(pages.into_iter().filter_map(|page| page.load_balancers).flatten().map(read::load_balancer));
        }
        Ok(all)
    }

    async fn create_load_balancer(&self, request: CreateLoadBalancer) -> Result<LoadBalancer> {
        let call = (self.client.create_load_balancer().name(request.name))
            .set_type(named(&request.r#type))
            .set_scheme(named(&request.scheme))
            .set_ip_address_type(named(&request.ip_address_type))
            .set_subnet_mappings(each(request.subnet_mappings, write::subnet_mapping))
            .set_security_groups(some(request.security_groups))
            .set_customer_owned_ipv4_pool(request.customer_owned_ipv4_pool)
            .set_ipam_pools(request.ipam_pools.map(write::ipam_pools))
            .set_tags(write::tags(&request.tags));
        let mut created =
            read::load_balancer(made("CreateLoadBalancer", send!(Elbv2, CreateLoadBalancer, call)?.load_balancers)?);
        if created.r#type == "network" {
            created.arn = self.spelling.learn(&created.arn);
        }
        self.ledger.note(Created::LoadBalancer(created.arn.clone()));
        Ok(created)
    }

    async fn delete_load_balancer(&self, request: DeleteLoadBalancer) -> Result<()> {
        send!(
            Elbv2,
            DeleteLoadBalancer,
            self.client.delete_load_balancer().load_balancer_arn(&request.load_balancer_arn)
        )?;
        self.ledger.forget(&Created::LoadBalancer(request.load_balancer_arn));
        Ok(())
    }

    async fn set_security_groups(&self, request: SetSecurityGroups) -> Result<()> {
        let enforce = request.enforce_security_group_inbound_rules_on_private_link_traffic.as_deref().and_then(named);
        let call = (self.client.set_security_groups().load_balancer_arn(request.load_balancer_arn))
            .set_security_groups(Some(request.security_groups))
            .set_enforce_security_group_inbound_rules_on_private_link_traffic(enforce);
        send!(Elbv2, SetSecurityGroups, call).map(drop)
    }

    async fn set_subnets(&self, request: SetSubnets) -> Result<()> {
        let call = self.client.set_subnets().load_balancer_arn(request.load_balancer_arn);
        send!(Elbv2, SetSubnets, call.set_subnet_mappings(each(request.subnet_mappings, write::subnet_mapping)))
            .map(drop)
    }

    async fn set_ip_address_type(&self, request: SetIpAddressType) -> Result<()> {
        let call = self.client.set_ip_address_type().load_balancer_arn(request.load_balancer_arn);
        send!(Elbv2, SetIpAddressType, call.set_ip_address_type(named(&request.ip_address_type))).map(drop)
    }

    async fn modify_ip_pools(&self, request: ModifyIpPools) -> Result<()> {
        let call = self.client.modify_ip_pools().load_balancer_arn(request.load_balancer_arn);
        let call = match request.ipam_pools {
            Some(pools) => call.ipam_pools(write::ipam_pools(pools)),
            None => call.remove_ipam_pools(sdk::RemoveIpamPoolEnum::Ipv4),
        };
        send!(Elbv2, ModifyIpPools, call).map(drop)
    }

    async fn describe_load_balancer_attributes(&self, request: DescribeLoadBalancerAttributes) -> Result<Pairs> {
        let call = self.client.describe_load_balancer_attributes().load_balancer_arn(&request.load_balancer_arn);
        let mut attributes: Pairs = pairs!(send!(Elbv2, DescribeLoadBalancerAttributes, call)?.attributes());
        // moto omits this default, and the controller writes what it does not find.
        if request.load_balancer_arn.contains(":loadbalancer/app/") {
            attributes.entry("idle_timeout.timeout_seconds".into()).or_insert_with(|| "60".into());
        }
        Ok(attributes)
    }

    async fn modify_load_balancer_attributes(&self, request: ModifyLoadBalancerAttributes) -> Result<()> {
        let call = self.client.modify_load_balancer_attributes().load_balancer_arn(request.load_balancer_arn);
        let call = call.set_attributes(pairs!(request.attributes => LoadBalancerAttribute));
        send!(Elbv2, ModifyLoadBalancerAttributes, call).map(drop)
    }

    async fn describe_capacity_reservation(&self, request: DescribeCapacityReservation) -> Result<i32> {
        let call = self.client.describe_capacity_reservation().load_balancer_arn(request.load_balancer_arn);
        let minimum = send!(Elbv2, DescribeCapacityReservation, call)?.minimum_load_balancer_capacity;
        Ok(minimum.and_then(|minimum| minimum.capacity_units).unwrap_or_default())
    }

    async fn modify_capacity_reservation(&self, request: ModifyCapacityReservation) -> Result<()> {
        let call = self.client.modify_capacity_reservation().load_balancer_arn(request.load_balancer_arn);
        let call = match request.capacity_units {
            0 => call.reset_capacity_reservation(true),
            units => call.minimum_load_balancer_capacity(
                sdk::MinimumLoadBalancerCapacity::builder().capacity_units(units).build(),
            ),
        };
        send!(Elbv2, ModifyCapacityReservation, call).map(drop)
    }

    async fn describe_target_groups(&self, request: DescribeTargetGroups) -> Result<Vec<TargetGroup>> {
        let call = self.client.describe_target_groups().set_target_group_arns(some(request.target_group_arns));
        let pages = send!(pages Elbv2, DescribeTargetGroups, call.set_names(some(request.names)))?;
        Ok(pages.into_iter().filter_map(|page| page.target_groups).flatten().map(read::target_group).collect())
    }

    async fn create_target_group(&self, request: CreateTargetGroup) -> Result<TargetGroup> {
        let call = with!(health_check self.client.create_target_group(), request.health_check)
            .name(request.name)
            .vpc_id(request.vpc_id)
            .set_target_type(named(&request.target_type))
            .set_protocol(named(&request.protocol))
            .set_protocol_version(request.protocol_version)
            .port(request.port)
            .set_ip_address_type(request.ip_address_type.as_deref().and_then(named))
            .set_target_control_port(request.target_control_port)
            .set_tags(write::tags(&request.tags));
        let created =
            read::target_group(made("CreateTargetGroup", send!(Elbv2, CreateTargetGroup, call)?.target_groups)?);
        self.ledger.note(Created::TargetGroup(created.arn.clone()));
        Ok(created)
    }

    async fn modify_target_group(&self, request: ModifyTargetGroup) -> Result<()> {
        let call = self.client.modify_target_group().target_group_arn(request.target_group_arn);
        send!(Elbv2, ModifyTargetGroup, with!(health_check call, request.health_check)).map(drop)
    }

    async fn delete_target_group(&self, request: DeleteTargetGroup) -> Result<()> {
        send!(Elbv2, DeleteTargetGroup, self.client.delete_target_group().target_group_arn(&request.target_group_arn))?;
        self.ledger.forget(&Created::TargetGroup(request.target_group_arn));
        Ok(())
    }

    async fn describe_target_group_attributes(&self, request: DescribeTargetGroupAttributes) -> Result<Pairs> {
        let call = self.client.describe_target_group_attributes().target_group_arn(request.target_group_arn);
        let mut attributes: Pairs = pairs!(send!(Elbv2, DescribeTargetGroupAttributes, call)?.attributes());
        // And this one, of a network load balancer's groups. Those are the ones that do not stick by cookie.
        if !attributes.get("stickiness.type").is_some_and(|kind| kind.ends_with("cookie")) {
            attributes.entry("proxy_protocol_v2.enabled".into()).or_insert_with(|| "false".into());
        }
        Ok(attributes)
    }

    async fn modify_target_group_attributes(&self, request: ModifyTargetGroupAttributes) -> Result<()> {
        let call = self.client.modify_target_group_attributes().target_group_arn(request.target_group_arn);
        let call = call.set_attributes(pairs!(request.attributes => TargetGroupAttribute));
        send!(Elbv2, ModifyTargetGroupAttributes, call).map(drop)
    }

    async fn describe_target_health(&self, request: DescribeTargetHealth) -> Result<Vec<Target>> {
        let call = self.client.describe_target_health().target_group_arn(request.target_group_arn);
        let found = send!(Elbv2, DescribeTargetHealth, call)?.target_health_descriptions;
        Ok(found.into_iter().flatten().filter_map(read::target).collect())
    }

    async fn register_targets(&self, request: RegisterTargets) -> Result<()> {
        let call = self.client.register_targets().target_group_arn(request.target_group_arn);
        send!(Elbv2, RegisterTargets, call.set_targets(each(request.targets, write::target))).map(drop)
    }

    async fn deregister_targets(&self, request: DeregisterTargets) -> Result<()> {
        let call = self.client.deregister_targets().target_group_arn(request.target_group_arn);
        send!(Elbv2, DeregisterTargets, call.set_targets(each(request.targets, write::target))).map(drop)
    }

    async fn describe_listeners(&self, request: DescribeListeners) -> Result<Vec<Listener>> {
        let call = self.client.describe_listeners().load_balancer_arn(request.load_balancer_arn);
        let pages = send!(pages Elbv2, DescribeListeners, call)?;
        Ok(pages.into_iter().filter_map(|page| page.listeners).flatten().map(read::listener).collect())
    }

    async fn create_listener(&self, request: CreateListener) -> Result<Listener> {
        let call = self.client.create_listener().load_balancer_arn(request.load_balancer_arn);
        let call = with!(listener call, request.settings).set_tags(write::tags(&request.tags));
        made("CreateListener", send!(Elbv2, CreateListener, call)?.listeners).map(read::listener)
    }

    async fn modify_listener(&self, request: ModifyListener) -> Result<()> {
        let call = self.client.modify_listener().listener_arn(request.listener_arn);
        send!(Elbv2, ModifyListener, with!(listener call, request.settings)).map(drop)
    }

    async fn delete_listener(&self, request: DeleteListener) -> Result<()> {
        send!(Elbv2, DeleteListener, self.client.delete_listener().listener_arn(request.listener_arn)).map(drop)
    }

    async fn describe_listener_certificates(&self, request: DescribeListenerCertificates) -> Result<Vec<String>> {
        let call = self.client.describe_listener_certificates().listener_arn(request.listener_arn);
        let pages = send!(pages Elbv2, DescribeListenerCertificates, call)?;
        let extra =
            pages.into_iter().filter_map(|page| page.certificates).flatten().filter(|one| one.is_default != Some(true));
        Ok(extra.filter_map(|one| one.certificate_arn).collect())
    }

    async fn add_listener_certificates(&self, request: AddListenerCertificates) -> Result<()> {
        let call = self.client.add_listener_certificates().listener_arn(request.listener_arn);
        send!(Elbv2, AddListenerCertificates, call.set_certificates(each(request.certificates, write::certificate)))
            .map(drop)
    }

    async fn remove_listener_certificates(&self, request: RemoveListenerCertificates) -> Result<()> {
        let call = self.client.remove_listener_certificates().listener_arn(request.listener_arn);
        send!(Elbv2, RemoveListenerCertificates, call.set_certificates(each(request.certificates, write::certificate)))
            .map(drop)
    }

    async fn describe_listener_attributes(&self, request: DescribeListenerAttributes) -> Result<Pairs> {
        let call = self.client.describe_listener_attributes().listener_arn(request.listener_arn);
        Ok(pairs!(send!(Elbv2, DescribeListenerAttributes, call)?.attributes()))
    }

    async fn modify_listener_attributes(&self, request: ModifyListenerAttributes) -> Result<()> {
        let call = self.client.modify_listener_attributes().listener_arn(request.listener_arn);
        send!(Elbv2, ModifyListenerAttributes, call.set_attributes(pairs!(request.attributes => ListenerAttribute)))
            .map(drop)
    }

    async fn describe_rules(&self, request: DescribeRules) -> Result<Vec<Rule>> {
        let pages = send!(pages Elbv2, DescribeRules, self.client.describe_rules().listener_arn(request.listener_arn))?;
        let mut rules: Vec<_> =
            pages.into_iter().filter_map(|page| page.rules).flatten().filter_map(read::rule).collect();
        rules.sort_by_key(|rule| rule.priority);
        Ok(rules)
    }

    async fn create_rule(&self, request: CreateRule) -> Result<Rule> {
        let call = self.client.create_rule().listener_arn(request.listener_arn).priority(request.priority);
        let call = with!(rule call, request.settings).set_tags(write::tags(&request.tags));
        let rules = send!(Elbv2, CreateRule, call)?.rules;
        made("CreateRule", rules.map(|rules| rules.into_iter().filter_map(read::rule).collect()))
    }

    async fn modify_rule(&self, request: ModifyRule) -> Result<()> {
        let reset = request.settings.transforms.is_empty().then_some(true);
        let call = self.client.modify_rule().rule_arn(request.rule_arn).set_reset_transforms(reset);
        send!(Elbv2, ModifyRule, with!(rule call, request.settings)).map(drop)
    }

    async fn delete_rule(&self, request: DeleteRule) -> Result<()> {
        send!(Elbv2, DeleteRule, self.client.delete_rule().rule_arn(request.rule_arn)).map(drop)
    }

    async fn set_rule_priorities(&self, request: SetRulePriorities) -> Result<()> {
        let moves = &request.rule_priorities;
        match self.move_rules(moves).await {
            Err(error) if error.code() == Some("PriorityInUse") => {
                self.move_rules(&self.detour(moves).await?.ok_or(error)?).await?;
                self.move_rules(moves).await
            }
            answer => answer,
        }
    }

    async fn describe_trust_stores(&self, request: DescribeTrustStores) -> Result<BTreeMap<String, String>> {
        let pages = send!(pages Elbv2, DescribeTrustStores, self.client.describe_trust_stores().set_names(some(request.names)))?;
        let stores = pages.into_iter().filter_map(|page| page.trust_stores).flatten();
        Ok(stores.filter_map(|store| store.name.zip(store.trust_store_arn)).collect())
    }

    async fn create_trust_store(&self, request: CreateTrustStore) -> Result<String> {
        let call = self.client.create_trust_store().name(request.name);
        let call = call.ca_certificates_bundle_s3_bucket("seatrial").ca_certificates_bundle_s3_key("ca.pem");
        let arn = made("CreateTrustStore", send!(Elbv2, CreateTrustStore, call)?.trust_stores)?
            .trust_store_arn
            .unwrap_or_default();
        self.ledger.note(Created::TrustStore(arn.clone()));
        Ok(arn)
    }

    async fn describe_tags(&self, request: DescribeTags) -> Result<BTreeMap<String, Pairs>> {
        let mut tags = BTreeMap::new();
        for arns in request.resource_arns.chunks(BATCH) {
            let answer =
                send!(Elbv2, DescribeTags, self.client.describe_tags().set_resource_arns(Some(arns.to_vec())))?;
            for found in answer.tag_descriptions() {
                tags.insert(found.resource_arn().unwrap_or_default().to_owned(), pairs!(found.tags()));
            }
        }
        Ok(tags)
    }

    async fn add_tags(&self, request: AddTags) -> Result<()> {
        let call = self.client.add_tags().set_resource_arns(Some(request.resource_arns));
        send!(Elbv2, AddTags, call.set_tags(write::tags(&request.tags))).map(drop)
    }

    async fn remove_tags(&self, request: RemoveTags) -> Result<()> {
        let call = self.client.remove_tags().set_resource_arns(Some(request.resource_arns));
        send!(Elbv2, RemoveTags, call.set_tag_keys(Some(request.tag_keys))).map(drop)
    }
}
