//! What stands in for workloads when there are none: a plain ALB and NLB, and each optional feature on top of one.

use seatrial_provision::controller::{Settings, review};
use serde_json::{Value, json};

use super::feature_table::Absent;
use super::lifecycle::{Simulation, Step};
use super::manifests::Manifest;
use super::outcome::Outcome;
use super::setup::Setup;
use super::sorting::sort;
use super::workloads::Workload;

/// Names without their prefix, and values. `@` stands for `PARTITION:SERVICE:REGION:ACCOUNT`, with the service after it.
type Annotations = &'static [(&'static str, &'static str)];

const CERTIFICATE: (&str, &str) = ("certificate-arn", "@acm:certificate/first");
const BOTH_PORTS: (&str, &str) = ("listen-ports", r#"[{"HTTP": 80}, {"HTTPS": 443}]"#);

/// Each feature of an Ingress: its name, the annotations that it starts with, and those that each later edit sets.
const FEATURES: &[(&str, &[Annotations])] = &[
    ("IP targets", &[&[("target-type", "ip")]]),
    ("HTTPS with a named certificate", &[&[CERTIFICATE]]),
    ("certificate discovery", &[&[BOTH_PORTS]]),
    (
        "several certificates",
        &[&[("certificate-arn", "@acm:certificate/first,@acm:certificate/second")], &[CERTIFICATE]],
    ),
    ("turning on ssl-redirect", &[&[CERTIFICATE, BOTH_PORTS], &[("ssl-redirect", "443")]]),
    ("changing ports", &[&[], &[("listen-ports", r#"[{"HTTP": 8080}]"#)]]),
    ("changing tags", &[&[("tags", "team=a")], &[("tags", "owner=b")]]),
    ("changing the health check", &[&[], &[("healthcheck-path", "/ready")]]),
    ("changing subnets", &[&[], &[("subnets", "private-a,private-b")]]),
    ("switching to dual-stack", &[&[], &[("ip-address-type", "dualstack")]]),
    ("switching to own security groups", &[&[], &[("security-groups", "own")]]),
    ("load balancer attributes", &[&[("load-balancer-attributes", "idle_timeout.timeout_seconds=120")]]),
    ("target group attributes", &[&[("target-group-attributes", "deregistration_delay.timeout_seconds=30")]]),
    ("listener attributes", &[&[("listener-attributes.HTTP-80", "routing.http.response.server.enabled=false")]]),
    ("WAF", &[&[("wafv2-acl-arn", "@wafv2:regional/webacl/shop/id")], &[("wafv2-acl-arn", "none")]]),
    ("WAF by name", &[&[("wafv2-acl-name", "shop")]]),
    ("WAF Classic", &[&[("waf-acl-id", "classic-acl")], &[("waf-acl-id", "none")]]),
    ("Shield Advanced", &[&[("shield-advanced-protection", "true")], &[("shield-advanced-protection", "false")]]),
    (
        "mutual TLS",
        &[&[CERTIFICATE, ("mutual-authentication", r#"[{"port": 443, "mode": "verify", "trustStore": "clients"}]"#)]],
    ),
    (
        "Cognito",
        &[&[
            CERTIFICATE,
            ("auth-type", "cognito"),
            (
                "auth-idp-cognito",
                r#"{"userPoolARN": "@cognito-idp:userpool/pool", "userPoolClientID": "id", "userPoolDomain": "login"}"#,
            ),
        ]],
    ),
    ("capacity reservation", &[&[("minimum-load-balancer-capacity", "CapacityUnits=100")]]),
    ("IPAM pools", &[&[("ipam-ipv4-pool-id", "ipam-pool-first")], &[("ipam-ipv4-pool-id", "ipam-pool-second")]]),
];

pub(super) struct Feature {
    pub(super) workload: Workload<'static>,
    pub(super) steps: Vec<Step>,
}

fn ingress(settings: &Settings, annotations: Vec<(String, String)>) -> Value {
    let scheme = ("alb.ingress.kubernetes.io/scheme".to_owned(), "internet-facing".to_owned());
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": "plain-alb", "namespace": namespace(settings), "annotations": annotations.into_iter().chain([scheme]).collect::<Value>()},
        "spec": {
            "ingressClassName": settings.given("ingress-class").unwrap_or("alb"),
            "rules": [{"host": "app.example.com", "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}],
        },
    })
}

fn namespace(settings: &Settings) -> &str {
    settings.given("watch-namespace").unwrap_or("default")
}

pub(super) fn plain_alb(settings: &Settings) -> Vec<Workload<'static>> {
    sort(settings, &[Manifest::made_up(ingress(settings, Vec::new()))], false).0
}

/// An ALB and an NLB with nothing but what every one has.
pub(super) fn plain(settings: &Settings) -> Vec<Workload<'static>> {
    let service = |kind: &str| {
        let annotation = |name: &str| format!("service.beta.kubernetes.io/aws-load-balancer-{name}");
        let annotations = json!({annotation("type"): kind, annotation("nlb-target-type"): "instance", annotation("scheme"): "internet-facing"});
        let service = json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": "plain-nlb", "namespace": namespace(settings), "annotations": annotations},
            "spec": {"type": "LoadBalancer", "selector": {"app": "edge"}, "ports": [{"port": 80}]},
        });
        sort(settings, &[Manifest::made_up(service)], false).0.pop()
    };
    // The first releases took only IP targets.
    plain_alb(settings).into_iter().chain(service("external").or_else(|| service("nlb-ip"))).collect()
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FEATURES.iter().map(|(name, _)| *name)
}

/// Those that are wanted, each with its position among [`names`].
pub(super) fn optional(setup: &Setup, is_wanted: impl Fn(usize) -> bool) -> Vec<(usize, Feature)> {
    let Setup { settings, location, .. } = setup;
    let written = |annotations: &Annotations| {
        let value = |value: &str| {
            ["acm", "wafv2", "cognito-idp"].iter().fold(value.to_owned(), |value, service| {
                value.replace(&format!("@{service}:"), &location.arn(service, ""))
            })
        };
        annotations
            .iter()
            .map(|(name, text)| (format!("alb.ingress.kubernetes.io/{name}"), value(text)))
            .collect::<Vec<_>>()
    };
    let feature = |(at, (_, states)): (usize, &(&str, &[Annotations]))| {
        let (first, edits) = states.split_first()?;
        let workload = sort(settings, &[Manifest::made_up(ingress(settings, written(first)))], false).0.pop()?;
        let steps =
            std::iter::once(Step::Create).chain(edits.iter().map(|edit| Step::Annotate(written(edit)))).collect();
        Some((at, Feature { workload, steps }))
    };
    FEATURES.iter().enumerate().filter(|(at, _)| is_wanted(*at)).filter_map(feature).collect()
}

impl Feature {
    pub(super) fn outcome<'a>(&'a self, setup: &'a Setup, gathers_statements: bool) -> Result<Outcome<'a>, Absent> {
        if !review(&setup.settings, &self.with_every_annotation()).is_empty() {
            return Err(Absent::Release);
        }
        let simulation = Simulation { setup, workload: &self.workload, steps: &self.steps, tagged_subnets: true };
        let outcome = Outcome::of(simulation, gathers_statements);
        match outcome.findings.first() {
            _ if outcome.ignores_something => Err(Absent::Flags),
            Some(finding) => Err(Absent::Fails(finding.message.clone())),
            None => Ok(outcome),
        }
    }

    /// The Ingress with every annotation that the feature ever has.
    fn with_every_annotation(&self) -> Value {
        let mut ingress = self.workload.members.first().map(|member| (*member.json).clone()).unwrap_or_default();
        for step in &self.steps {
            if let Step::Annotate(pairs) = step {
                pairs.iter().for_each(|(key, value)| ingress["metadata"]["annotations"][key] = value.as_str().into());
            }
        }
        ingress
    }
}
