//! The port's shapes as the SDK's.

use aws_sdk_elasticloadbalancingv2::types as sdk;
use seatrial_provision::port::Pairs;
use seatrial_provision::port::elbv2::*;

use crate::aws::some;

/// A list as the SDK takes it: absent when empty.
pub(super) fn each<T, U>(list: Vec<T>, convert: impl FnMut(T) -> U) -> Option<Vec<U>> {
    some(list.into_iter().map(convert).collect())
}

/// One of the SDK's enumerations; absent when the name is empty.
pub(super) fn named<T: for<'a> From<&'a str>>(name: &str) -> Option<T> {
    (!name.is_empty()).then(|| name.into())
}

pub(super) fn tags(tags: &Pairs) -> Option<Vec<sdk::Tag>> {
    some(tags.iter().map(|(key, value)| sdk::Tag::builder().key(key).value(value).build()).collect())
}

pub(super) fn subnet_mapping(mapping: SubnetMapping) -> sdk::SubnetMapping {
    sdk::SubnetMapping::builder()
        .subnet_id(mapping.subnet_id)
        .set_allocation_id(mapping.allocation_id)
        .set_private_ipv4_address(mapping.private_ipv4_address)
        .set_ipv6_address(mapping.ipv6_address)
        .build()
}

pub(super) fn ipam_pools(pools: IpamPools) -> sdk::IpamPools {
    sdk::IpamPools::builder().ipv4_ipam_pool_id(pools.ipv4_ipam_pool_id).build()
}

pub(super) fn matcher(matcher: Matcher) -> sdk::Matcher {
    sdk::Matcher::builder().set_http_code(matcher.http_code).set_grpc_code(matcher.grpc_code).build()
}

pub(super) fn target(target: Target) -> sdk::TargetDescription {
    sdk::TargetDescription::builder().id(target.id).port(target.port).build()
}

pub(super) fn certificate(certificate: Certificate) -> sdk::Certificate {
    sdk::Certificate::builder().certificate_arn(certificate.certificate_arn).build()
}

pub(super) fn mutual_authentication(settings: MutualAuthentication) -> sdk::MutualAuthenticationAttributes {
    sdk::MutualAuthenticationAttributes::builder()
        .mode(settings.mode)
        .set_trust_store_arn(settings.trust_store_arn)
        .build()
}

pub(super) fn actions(actions: Vec<Action>) -> Option<Vec<sdk::Action>> {
    some(actions.into_iter().zip(1..).map(|(one, order)| action(one).order(order).build()).collect())
}

fn action(action: Action) -> sdk::builders::ActionBuilder {
    let of = |r#type: &str| sdk::Action::builder().r#type(r#type.into());
    match action {
        Action::Forward { forward_config } => {
            let groups = each(forward_config.target_groups, |group| {
                sdk::TargetGroupTuple::builder()
                    .target_group_arn(group.target_group_arn)
                    .set_weight(group.weight)
                    .build()
            });
            of("forward").forward_config(sdk::ForwardActionConfig::builder().set_target_groups(groups).build())
        }
        Action::Redirect { redirect_config: config } => of("redirect").redirect_config(
            sdk::RedirectActionConfig::builder()
                .set_protocol(config.protocol)
                .set_host(config.host)
                .set_port(config.port)
                .set_path(config.path)
                .set_query(config.query)
                .set_status_code(named(&config.status_code))
                .build(),
        ),
        Action::FixedResponse { fixed_response_config: config } => of("fixed-response").fixed_response_config(
            sdk::FixedResponseActionConfig::builder()
                .status_code(config.status_code)
                .set_content_type(config.content_type)
                .set_message_body(config.message_body)
                .build(),
        ),
        Action::AuthenticateCognito { authenticate_cognito_config: config } => of("authenticate-cognito")
            .authenticate_cognito_config(
                sdk::AuthenticateCognitoActionConfig::builder()
                    .user_pool_arn(config.user_pool_arn)
                    .user_pool_client_id(config.user_pool_client_id)
                    .user_pool_domain(config.user_pool_domain)
                    .build(),
            ),
        Action::AuthenticateOidc { authenticate_oidc_config: config } => of("authenticate-oidc")
            .authenticate_oidc_config(
                sdk::AuthenticateOidcActionConfig::builder()
                    .issuer(config.issuer)
                    .authorization_endpoint(config.authorization_endpoint)
                    .token_endpoint(config.token_endpoint)
                    .user_info_endpoint(config.user_info_endpoint)
                    .client_id(config.client_id)
                    .client_secret("dummy")
                    .build(),
            ),
        Action::JwtValidation { jwt_validation_config: config } => of("jwt-validation").jwt_validation_config(
            sdk::JwtValidationActionConfig::builder().jwks_endpoint(config.jwks_endpoint).issuer(config.issuer).build(),
        ),
    }
}

pub(super) fn condition(condition: Condition) -> sdk::RuleCondition {
    let builder = sdk::RuleCondition::builder().field(&condition.field);
    let (values, patterns) = (some(condition.values), some(condition.regex_values));
    match condition.field.as_str() {
        "host-header" => builder.host_header_config(
            sdk::HostHeaderConditionConfig::builder().set_values(values).set_regex_values(patterns).build(),
        ),
        "path-pattern" => builder.path_pattern_config(
            sdk::PathPatternConditionConfig::builder().set_values(values).set_regex_values(patterns).build(),
        ),
        "http-header" => builder.http_header_config(
            sdk::HttpHeaderConditionConfig::builder()
                .set_http_header_name(condition.http_header_name)
                .set_values(values)
                .set_regex_values(patterns)
                .build(),
        ),
        "http-request-method" => builder
            .http_request_method_config(sdk::HttpRequestMethodConditionConfig::builder().set_values(values).build()),
        "source-ip" => builder.source_ip_config(sdk::SourceIpConditionConfig::builder().set_values(values).build()),
        "query-string" => {
            let pairs = each(values.unwrap_or_default(), |text| match text.split_once('=') {
                Some((key, value)) => sdk::QueryStringKeyValuePair::builder().key(key).value(value).build(),
                None => sdk::QueryStringKeyValuePair::builder().value(&text).build(),
            });
            builder.query_string_config(sdk::QueryStringConditionConfig::builder().set_values(pairs).build())
        }
        _ => builder.set_values(values).set_regex_values(patterns),
    }
    .build()
}

pub(super) fn transform(transform: Transform) -> sdk::RuleTransform {
    let builder = sdk::RuleTransform::builder().set_type(named(&transform.r#type));
    let rewrites =
        each(transform.rewrites, |one| sdk::RewriteConfig::builder().regex(one.regex).replace(one.replace).build());
    if transform.r#type == "url-rewrite" {
        builder.url_rewrite_config(sdk::UrlRewriteConfig::builder().set_rewrites(rewrites).build()).build()
    } else {
        builder
            .host_header_rewrite_config(sdk::HostHeaderRewriteConfig::builder().set_rewrites(rewrites).build())
            .build()
    }
}
