//! Elastic Load Balancing v2.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Pairs;

port! {
    /// Load balancers, target groups, listeners and rules.
    Elbv2 {
        fn describe_load_balancers(DescribeLoadBalancers) -> Vec<LoadBalancer>;
        fn create_load_balancer(CreateLoadBalancer) -> LoadBalancer;
        fn delete_load_balancer(DeleteLoadBalancer) -> ();
        fn set_security_groups(SetSecurityGroups) -> ();
        fn set_subnets(SetSubnets) -> ();
        fn set_ip_address_type(SetIpAddressType) -> ();
        fn modify_ip_pools(ModifyIpPools) -> ();
        fn describe_load_balancer_attributes(DescribeLoadBalancerAttributes) -> Pairs;
        fn modify_load_balancer_attributes(ModifyLoadBalancerAttributes) -> ();
        /// The minimum capacity in units; 0 when none is reserved.
        fn describe_capacity_reservation(DescribeCapacityReservation) -> i32;
        fn modify_capacity_reservation(ModifyCapacityReservation) -> ();

        fn describe_target_groups(DescribeTargetGroups) -> Vec<TargetGroup>;
        fn create_target_group(CreateTargetGroup) -> TargetGroup;
        fn modify_target_group(ModifyTargetGroup) -> ();
        fn delete_target_group(DeleteTargetGroup) -> ();
        fn describe_target_group_attributes(DescribeTargetGroupAttributes) -> Pairs;
        fn modify_target_group_attributes(ModifyTargetGroupAttributes) -> ();
        /// The targets that are registered and not draining.
        fn describe_target_health(DescribeTargetHealth) -> Vec<Target>;
        fn register_targets(RegisterTargets) -> ();
        fn deregister_targets(DeregisterTargets) -> ();

        fn describe_listeners(DescribeListeners) -> Vec<Listener>;
        fn create_listener(CreateListener) -> Listener;
        fn modify_listener(ModifyListener) -> ();
        fn delete_listener(DeleteListener) -> ();
        /// The ARNs in the certificate list, without the entry for the default certificate.
        fn describe_listener_certificates(DescribeListenerCertificates) -> Vec<String>;
        fn add_listener_certificates(AddListenerCertificates) -> ();
        fn remove_listener_certificates(RemoveListenerCertificates) -> ();
        fn describe_listener_attributes(DescribeListenerAttributes) -> Pairs;
        fn modify_listener_attributes(ModifyListenerAttributes) -> ();

        /// By priority, without the default rule.
        fn describe_rules(DescribeRules) -> Vec<Rule>;
        fn create_rule(CreateRule) -> Rule;
        fn modify_rule(ModifyRule) -> ();
        fn delete_rule(DeleteRule) -> ();
        fn set_rule_priorities(SetRulePriorities) -> ();

        /// The ARN for each name.
        fn describe_trust_stores(DescribeTrustStores) -> BTreeMap<String, String>;
        /// Gives the ARN.
        fn create_trust_store(CreateTrustStore) -> String;

        /// The tags for each ARN.
        fn describe_tags(DescribeTags) -> BTreeMap<String, Pairs>;
        fn add_tags(AddTags) -> ();
        fn remove_tags(RemoveTags) -> ();
    }
}

shapes! {
    LoadBalancer {
        arn: String,
        name: String,
        dns_name: String,
        vpc_id: String,
        /// `application` or `network`.
        r#type: String,
        scheme: String,
        ip_address_type: String,
        subnet_mappings: Vec<SubnetMapping>,
        security_groups: Vec<String>,
        ipam_pools: Option<IpamPools>,
        enforce_security_group_inbound_rules_on_private_link_traffic: Option<String>,
    }
    SubnetMapping {
        subnet_id: String,
        allocation_id: Option<String>,
        #[serde(rename = "PrivateIPv4Address")]
        private_ipv4_address: Option<String>,
        #[serde(rename = "IPv6Address")]
        ipv6_address: Option<String>,
    }
    IpamPools { ipv4_ipam_pool_id: String }
    /// All of them, when no ARN is given.
    DescribeLoadBalancers { load_balancer_arns: Vec<String> }
    CreateLoadBalancer {
        name: String,
        r#type: String,
        scheme: String,
        ip_address_type: String,
        subnet_mappings: Vec<SubnetMapping>,
        security_groups: Vec<String>,
        customer_owned_ipv4_pool: Option<String>,
        ipam_pools: Option<IpamPools>,
        tags: Pairs,
    }
    DeleteLoadBalancer { load_balancer_arn: String }
    SetSecurityGroups {
        load_balancer_arn: String,
        security_groups: Vec<String>,
        enforce_security_group_inbound_rules_on_private_link_traffic: Option<String>,
    }
    SetSubnets { load_balancer_arn: String, subnet_mappings: Vec<SubnetMapping> }
    SetIpAddressType { load_balancer_arn: String, ip_address_type: String }
    /// Without pools, it removes the one in use.
    ModifyIpPools { load_balancer_arn: String, ipam_pools: Option<IpamPools> }
    DescribeLoadBalancerAttributes { load_balancer_arn: String }
    ModifyLoadBalancerAttributes { load_balancer_arn: String, attributes: Pairs }
    DescribeCapacityReservation { load_balancer_arn: String }
    /// 0 units resets the reservation.
    ModifyCapacityReservation { load_balancer_arn: String, capacity_units: i32 }
}

shapes! {
    TargetGroup {
        arn: String,
        name: String,
        vpc_id: String,
        target_type: String,
        protocol: String,
        protocol_version: Option<String>,
        port: i32,
        ip_address_type: String,
        target_control_port: Option<i32>,
        health_check: HealthCheck,
    }
    HealthCheck {
        health_check_protocol: String,
        /// A number, or `traffic-port`.
        health_check_port: String,
        health_check_path: Option<String>,
        health_check_interval_seconds: i32,
        health_check_timeout_seconds: Option<i32>,
        healthy_threshold_count: i32,
        unhealthy_threshold_count: i32,
        matcher: Option<Matcher>,
    }
    Matcher { http_code: Option<String>, grpc_code: Option<String> }
    /// All of them, when neither an ARN nor a name is given.
    DescribeTargetGroups { target_group_arns: Vec<String>, names: Vec<String> }
    CreateTargetGroup {
        name: String,
        vpc_id: String,
        target_type: String,
        protocol: String,
        protocol_version: Option<String>,
        port: i32,
        ip_address_type: Option<String>,
        target_control_port: Option<i32>,
        #[serde(flatten)]
        health_check: HealthCheck,
        tags: Pairs,
        /// The ARN that a manifest names. The embedded account takes it; a server chooses its own.
        #[serde(skip)]
        wanted_arn: Option<String>,
    }
    ModifyTargetGroup { target_group_arn: String, #[serde(flatten)] health_check: HealthCheck }
    DeleteTargetGroup { target_group_arn: String }
    DescribeTargetGroupAttributes { target_group_arn: String }
    ModifyTargetGroupAttributes { target_group_arn: String, attributes: Pairs }
    Target { id: String, port: i32 }
    DescribeTargetHealth { target_group_arn: String }
    RegisterTargets { target_group_arn: String, targets: Vec<Target> }
    DeregisterTargets { target_group_arn: String, targets: Vec<Target> }
}

shapes! {
    Listener { arn: String, settings: ListenerSettings }
    ListenerSettings {
        port: i32,
        protocol: String,
        default_actions: Vec<Action>,
        /// The default certificate, if the protocol takes one.
        certificates: Vec<Certificate>,
        ssl_policy: Option<String>,
        alpn_policy: Vec<String>,
        /// Absent when the mode is `off`.
        mutual_authentication: Option<MutualAuthentication>,
    }
    Certificate { certificate_arn: String }
    MutualAuthentication { mode: String, trust_store_arn: Option<String> }
    DescribeListeners { load_balancer_arn: String }
    CreateListener { load_balancer_arn: String, #[serde(flatten)] settings: ListenerSettings, tags: Pairs }
    ModifyListener { listener_arn: String, #[serde(flatten)] settings: ListenerSettings }
    DeleteListener { listener_arn: String }
    DescribeListenerCertificates { listener_arn: String }
    AddListenerCertificates { listener_arn: String, certificates: Vec<Certificate> }
    RemoveListenerCertificates { listener_arn: String, certificates: Vec<Certificate> }
    DescribeListenerAttributes { listener_arn: String }
    ModifyListenerAttributes { listener_arn: String, attributes: Pairs }
    DescribeTrustStores { names: Vec<String> }
    CreateTrustStore { name: String }
}

/// What a listener or a rule does with a request. A list of them is in the order in which they run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "Type", rename_all = "kebab-case", rename_all_fields = "PascalCase")]
pub enum Action {
    Forward { forward_config: Forward },
    Redirect { redirect_config: Redirect },
    FixedResponse { fixed_response_config: FixedResponse },
    AuthenticateCognito { authenticate_cognito_config: Cognito },
    AuthenticateOidc { authenticate_oidc_config: Oidc },
    JwtValidation { jwt_validation_config: JwtValidation },
}

shapes! {
    Forward { target_groups: Vec<WeightedTargetGroup> }
    /// A server fills in a weight of 1 for a lone group, so a lone group never has one here.
    WeightedTargetGroup { target_group_arn: String, weight: Option<i32> }
    /// A part that keeps the request's own value, such as `#{host}`, is absent.
    Redirect {
        protocol: Option<String>,
        host: Option<String>,
        port: Option<String>,
        path: Option<String>,
        query: Option<String>,
        status_code: String,
    }
    FixedResponse { status_code: String, content_type: Option<String>, message_body: Option<String> }
    Cognito { user_pool_arn: String, user_pool_client_id: String, user_pool_domain: String }
    /// The client's secret is left out: a live back end sends a dummy.
    Oidc {
        issuer: String,
        authorization_endpoint: String,
        token_endpoint: String,
        user_info_endpoint: String,
        client_id: String,
    }
    JwtValidation { jwks_endpoint: String, issuer: String }

    Rule { arn: String, priority: i32, settings: RuleSettings }
    RuleSettings { conditions: Vec<Condition>, actions: Vec<Action>, transforms: Vec<Transform> }
    Condition {
        /// `host-header`, `path-pattern`, `http-header`, `http-request-method`, `query-string` or `source-ip`.
        field: String,
        http_header_name: Option<String>,
        /// For `query-string`, each is `key=value`, or the value alone.
        values: Vec<String>,
        regex_values: Vec<String>,
    }
    Transform { r#type: String, rewrites: Vec<Rewrite> }
    Rewrite { regex: String, replace: String }
    DescribeRules { listener_arn: String }
    CreateRule { listener_arn: String, priority: i32, #[serde(flatten)] settings: RuleSettings, tags: Pairs }
    ModifyRule { rule_arn: String, #[serde(flatten)] settings: RuleSettings }
    DeleteRule { rule_arn: String }
    RulePriority { rule_arn: String, priority: i32 }
    SetRulePriorities { rule_priorities: Vec<RulePriority> }

    DescribeTags { resource_arns: Vec<String> }
    AddTags { resource_arns: Vec<String>, tags: Pairs }
    RemoveTags { resource_arns: Vec<String>, tag_keys: Vec<String> }
}
