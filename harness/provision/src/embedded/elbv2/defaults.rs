//! The attributes that AWS gives a new resource. The controller writes an attribute only if it differs from these.

use crate::port::Pairs;
use crate::port::elbv2::{LoadBalancer, TargetGroup};

type Table = &'static [(&'static str, &'static str)];

const ANY_BALANCER: Table = &[
    ("access_logs.s3.bucket", ""),
    ("access_logs.s3.enabled", "false"),
    ("access_logs.s3.prefix", ""),
    ("deletion_protection.enabled", "false"),
    ("zonal_shift.config.enabled", "false"),
];
const APPLICATION_BALANCER: Table = &[
    ("client_keep_alive.seconds", "3600"),
    ("connection_logs.s3.bucket", ""),
    ("connection_logs.s3.enabled", "false"),
    ("connection_logs.s3.prefix", ""),
    ("health_check_logs.s3.enabled", "false"),
    ("idle_timeout.timeout_seconds", "60"),
    ("load_balancing.cross_zone.enabled", "true"),
    ("routing.http.desync_mitigation_mode", "defensive"),
    ("routing.http.drop_invalid_header_fields.enabled", "false"),
    ("routing.http.preserve_host_header.enabled", "false"),
    ("routing.http.x_amzn_tls_version_and_cipher_suite.enabled", "false"),
    ("routing.http.xff_client_port.enabled", "false"),
    ("routing.http.xff_header_processing.mode", "append"),
    ("routing.http2.enabled", "true"),
    ("waf.fail_open.enabled", "false"),
];
const NETWORK_BALANCER: Table = &[
    ("dns_record.client_routing_policy", "any_availability_zone"),
    ("load_balancing.cross_zone.enabled", "false"),
    ("secondary_ips.auto_assigned.per_subnet", "0"),
];

const ANY_GROUP: Table = &[
    ("deregistration_delay.timeout_seconds", "300"),
    ("load_balancing.cross_zone.enabled", "use_load_balancer_configuration"),
    ("stickiness.enabled", "false"),
    ("target_group_health.dns_failover.minimum_healthy_targets.count", "1"),
    ("target_group_health.dns_failover.minimum_healthy_targets.percentage", "off"),
    ("target_group_health.unhealthy_state_routing.minimum_healthy_targets.count", "1"),
    ("target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage", "off"),
];
const HTTP_GROUP: Table = &[
    ("load_balancing.algorithm.anomaly_mitigation", "off"),
    ("load_balancing.algorithm.type", "round_robin"),
    ("slow_start.duration_seconds", "0"),
    ("stickiness.app_cookie.duration_seconds", "86400"),
    ("stickiness.lb_cookie.duration_seconds", "86400"),
    ("stickiness.type", "lb_cookie"),
];
const NETWORK_GROUP: Table = &[
    ("proxy_protocol_v2.enabled", "false"),
    ("stickiness.type", "source_ip"),
    ("target_health_state.unhealthy.connection_termination.enabled", "true"),
    ("target_health_state.unhealthy.draining_interval_seconds", "0"),
];

fn merged(tables: &[&[(&str, &str)]], stated: &Pairs) -> Pairs {
    let stated = stated.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    tables.iter().copied().flatten().copied().chain(stated).collect()
}

pub(super) fn load_balancer(balancer: &LoadBalancer, stated: &Pairs) -> Pairs {
    let by_kind = if balancer.r#type == "application" { APPLICATION_BALANCER } else { NETWORK_BALANCER };
    let by_scheme = [("ipv6.deny_all_igw_traffic", if balancer.scheme == "internal" { "true" } else { "false" })];
    merged(&[ANY_BALANCER, by_kind, &by_scheme], stated)
}

pub(super) fn target_group(group: &TargetGroup, stated: &Pairs) -> Pairs {
    if super::is_http(&group.protocol) {
        return merged(&[ANY_GROUP, HTTP_GROUP], stated);
    }
    let text = |on: bool| if on { "true" } else { "false" };
    let udp = group.protocol.ends_with("UDP");
    let by_kind = [
        ("deregistration_delay.connection_termination.enabled", text(udp)),
        ("preserve_client_ip.enabled", text(udp || group.target_type != "ip")),
    ];
    merged(&[ANY_GROUP, NETWORK_GROUP, &by_kind], stated)
}

pub(super) fn listener(protocol: &str, stated: &Pairs) -> Pairs {
    let table: Table = match protocol {
        "HTTP" | "HTTPS" => &[("routing.http.response.server.enabled", "true")],
        "TCP" | "TCP_UDP" => &[("tcp.idle_timeout.seconds", "350")],
        _ => &[],
    };
    merged(&[table], stated)
}
