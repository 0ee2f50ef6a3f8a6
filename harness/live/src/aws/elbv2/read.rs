//! The SDK's shapes as the port's, without the defaults that a server fills in.

use aws_sdk_elasticloadbalancingv2::types as sdk;
use seatrial_provision::port::elbv2::*;

fn name(value: Option<impl AsRef<str>>) -> String {
    value.map(|value| value.as_ref().to_owned()).unwrap_or_default()
}

fn each<T, U>(list: Option<Vec<T>>, convert: impl FnMut(T) -> U) -> Vec<U> {
    list.into_iter().flatten().map(convert).collect()
}

pub(super) fn load_balancer(found: sdk::LoadBalancer) -> LoadBalancer {
    let mapping = |zone: sdk::AvailabilityZone| {
        let address = zone.load_balancer_addresses.into_iter().flatten().next();
        let (allocation_id, private_ipv4_address, ipv6_address) = address
            .map(|address| (address.allocation_id, address.private_ipv4_address, address.ipv6_address))
            .unwrap_or_default();
        SubnetMapping { subnet_id: name(zone.subnet_id), allocation_id, private_ipv4_address, ipv6_address }
    };
    LoadBalancer {
        arn: name(found.load_balancer_arn),
        name: name(found.load_balancer_name),
        dns_name: name(found.dns_name),
        vpc_id: name(found.vpc_id),
        r#type: name(found.r#type),
        scheme: name(found.scheme),
        ip_address_type: name(found.ip_address_type),
        subnet_mappings: each(found.availability_zones, mapping),
        security_groups: found.security_groups.unwrap_or_default(),
        ipam_pools: found.ipam_pools.and_then(|pools| Some(IpamPools { ipv4_ipam_pool_id: pools.ipv4_ipam_pool_id? })),
        enforce_security_group_inbound_rules_on_private_link_traffic: found
            .enforce_security_group_inbound_rules_on_private_link_traffic,
    }
}

pub(super) fn target_group(found: sdk::TargetGroup) -> TargetGroup {
    TargetGroup {
        arn: name(found.target_group_arn),
        name: name(found.target_group_name),
        vpc_id: name(found.vpc_id),
        target_type: name(found.target_type),
        protocol: name(found.protocol),
        protocol_version: found.protocol_version,
        port: found.port.unwrap_or_default(),
        ip_address_type: name(found.ip_address_type),
        target_control_port: found.target_control_port,
        health_check: HealthCheck {
            health_check_protocol: name(found.health_check_protocol),
            health_check_port: name(found.health_check_port),
            health_check_path: found.health_check_path,
            health_check_interval_seconds: found.health_check_interval_seconds.unwrap_or_default(),
            health_check_timeout_seconds: found.health_check_timeout_seconds,
            healthy_threshold_count: found.healthy_threshold_count.unwrap_or_default(),
            unhealthy_threshold_count: found.unhealthy_threshold_count.unwrap_or_default(),
            matcher: found
                .matcher
                .map(|matcher| Matcher { http_code: matcher.http_code, grpc_code: matcher.grpc_code }),
        },
    }
}

/// `None` for a target that is draining.
pub(super) fn target(found: sdk::TargetHealthDescription) -> Option<Target> {
    let draining = found.target_health.and_then(|health| health.state) == Some(sdk::TargetHealthStateEnum::Draining);
    let target = found.target.filter(|_| !draining)?;
    Some(Target { id: name(target.id), port: target.port.unwrap_or_default() })
}

pub(super) fn listener(found: sdk::Listener) -> Listener {
    let protocol = name(found.protocol);
    let settings = ListenerSettings {
        port: found.port.unwrap_or_default(),
        default_actions: actions(found.default_actions),
        certificates: each(found.certificates, |one| Certificate { certificate_arn: name(one.certificate_arn) }),
        // moto gives a plain listener a TLS policy too.
        ssl_policy: found.ssl_policy.filter(|_| matches!(protocol.as_str(), "HTTPS" | "TLS")),
        alpn_policy: found.alpn_policy.unwrap_or_default(),
        mutual_authentication: found.mutual_authentication.and_then(|settings| {
            let mode = settings.mode.filter(|mode| mode != "off")?;
            Some(MutualAuthentication { mode, trust_store_arn: settings.trust_store_arn })
        }),
        protocol,
    };
    Listener { arn: name(found.listener_arn), settings }
}

/// `None` for the default rule, whose priority is a word.
pub(super) fn rule(found: sdk::Rule) -> Option<Rule> {
    let settings = RuleSettings {
        conditions: each(found.conditions, condition),
        actions: actions(found.actions),
        transforms: each(found.transforms, transform),
    };
    Some(Rule { arn: name(found.rule_arn), priority: found.priority?.parse().ok()?, settings })
}

fn actions(found: Option<Vec<sdk::Action>>) -> Vec<Action> {
    let mut found = found.unwrap_or_default();
    found.sort_by_key(|action| action.order);
    found.into_iter().filter_map(action).collect()
}

fn action(found: sdk::Action) -> Option<Action> {
    Some(match found.r#type?.as_str() {
        "forward" => {
            let mut target_groups = each(found.forward_config.and_then(|config| config.target_groups), |group| {
                WeightedTargetGroup { target_group_arn: name(group.target_group_arn), weight: group.weight }
            });
            match target_groups.as_mut_slice() {
                [] => {
                    target_groups.push(WeightedTargetGroup { target_group_arn: found.target_group_arn?, weight: None })
                }
                [lone] => lone.weight = None,
                _ => {}
            }
            Action::Forward { forward_config: Forward { target_groups } }
        }
        "redirect" => {
            let config = found.redirect_config?;
            let changed = |part: Option<String>, kept: &str| part.filter(|part| part != kept);
            let redirect_config = Redirect {
                protocol: changed(config.protocol, "#{protocol}"),
                host: changed(config.host, "#{host}"),
                port: changed(config.port, "#{port}"),
                path: changed(config.path, "/#{path}"),
                query: changed(config.query, "#{query}"),
                status_code: name(config.status_code),
            };
            Action::Redirect { redirect_config }
        }
        "fixed-response" => {
            let sdk::FixedResponseActionConfig { status_code, content_type, message_body, .. } =
                found.fixed_response_config?;
            Action::FixedResponse {
                fixed_response_config: FixedResponse { status_code: name(status_code), content_type, message_body },
            }
        }
        "authenticate-cognito" => {
            let config = found.authenticate_cognito_config?;
            let authenticate_cognito_config = Cognito {
                user_pool_arn: name(config.user_pool_arn),
                user_pool_client_id: name(config.user_pool_client_id),
                user_pool_domain: name(config.user_pool_domain),
            };
            Action::AuthenticateCognito { authenticate_cognito_config }
        }
        "authenticate-oidc" => {
            let config = found.authenticate_oidc_config?;
            let authenticate_oidc_config = Oidc {
                issuer: name(config.issuer),
                authorization_endpoint: name(config.authorization_endpoint),
                token_endpoint: name(config.token_endpoint),
                user_info_endpoint: name(config.user_info_endpoint),
                client_id: name(config.client_id),
            };
            Action::AuthenticateOidc { authenticate_oidc_config }
        }
        "jwt-validation" => {
            let config = found.jwt_validation_config?;
            let jwt_validation_config =
                JwtValidation { jwks_endpoint: name(config.jwks_endpoint), issuer: name(config.issuer) };
            Action::JwtValidation { jwt_validation_config }
        }
        _ => return None,
    })
}

fn condition(found: sdk::RuleCondition) -> Condition {
    let http_header_name = found.http_header_config.as_ref().and_then(|config| config.http_header_name.clone());
    let pair = |pair: sdk::QueryStringKeyValuePair| match pair.key.filter(|key| !key.is_empty()) {
        Some(key) => format!("{key}={}", name(pair.value)),
        None => name(pair.value),
    };
    let (values, regex_values) = (found.host_header_config.map(|config| (config.values, config.regex_values)))
        .or(found.path_pattern_config.map(|config| (config.values, config.regex_values)))
        .or(found.http_header_config.map(|config| (config.values, config.regex_values)))
        .or(found.http_request_method_config.map(|config| (config.values, None)))
        .or(found.source_ip_config.map(|config| (config.values, None)))
        .or(found.query_string_config.map(|config| (Some(each(config.values, pair)), None)))
        .unwrap_or((found.values, found.regex_values));
    Condition {
        field: name(found.field),
        http_header_name,
        values: values.unwrap_or_default(),
        regex_values: regex_values.unwrap_or_default(),
    }
}

fn transform(found: sdk::RuleTransform) -> Transform {
    let rewrites = found.url_rewrite_config.and_then(|config| config.rewrites);
    let rewrites = rewrites.or(found.host_header_rewrite_config.and_then(|config| config.rewrites));
    let rewrites = each(rewrites, |rewrite| Rewrite { regex: name(rewrite.regex), replace: name(rewrite.replace) });
    Transform { r#type: name(found.r#type), rewrites }
}
