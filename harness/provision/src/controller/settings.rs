//! The controller's command line: flags and feature gates.

use std::collections::BTreeMap;

use super::annotations::{parse_bool, split_list};
use super::release::{Behaviour, Release, v};
use crate::port::Pairs;

/// A release, and the flags that it runs with.
#[derive(Debug, Clone)]
pub struct Settings {
    pub(super) release: Release,
    pub(super) cluster_name: String,
    pub(super) vpc_id: String,
    pub(super) default_tags: Pairs,
    pub(super) external_tags: Vec<String>,
    flags: BTreeMap<&'static str, String>,
    gates: BTreeMap<&'static str, bool>,
    unknown: Vec<String>,
}

/// Whether a flag takes a value, and its default.
#[derive(Clone, Copy)]
enum Takes {
    Switch(bool),
    Text(&'static str),
    /// Repeats add up.
    List,
}
use Takes::{List, Switch, Text};

const FIRST: Release = Release::OLDEST;

/// Every flag. One that a release lacks counts as off or empty.
fn flags() -> impl Iterator<Item = &'static (&'static str, Release, Takes)> {
    FLAGS_WITH_CALLS.iter().chain(FLAGS_WITHOUT_CALLS)
}

const FLAGS_WITH_CALLS: &[(&str, Release, Takes)] = &[
    ("cluster-name", FIRST, Text("")),
    ("aws-region", FIRST, Text("")),
    ("aws-vpc-id", FIRST, Text("")),
    ("enable-waf", FIRST, Switch(true)),
    ("enable-wafv2", FIRST, Switch(true)),
    ("enable-shield", FIRST, Switch(true)),
    ("ingress-class", FIRST, Text("alb")),
    ("watch-namespace", FIRST, Text("")),
    ("default-tags", v(2, 1, 0), List),
    ("external-managed-tags", v(2, 2, 0), List),
    ("default-ssl-policy", v(2, 2, 0), Text("ELBSecurityPolicy-2016-08")),
    ("disable-ingress-class-annotation", v(2, 2, 0), Switch(false)),
    ("disable-ingress-group-name-annotation", v(2, 2, 0), Switch(false)),
    ("enable-backend-security-group", v(2, 3, 0), Switch(true)),
    ("backend-security-group", v(2, 3, 0), Text("")),
    ("disable-restricted-sg-rules", v(2, 3, 0), Switch(false)),
    ("feature-gates", v(2, 3, 1), List),
    ("load-balancer-class", v(2, 4, 0), Text("service.k8s.aws/nlb")),
    ("default-target-type", v(2, 5, 0), Text("instance")),
    ("tolerate-non-existent-backend-service", v(2, 6, 2), Switch(true)),
    ("tolerate-non-existent-backend-action", v(2, 6, 2), Switch(true)),
    ("allowed-certificate-authority-arns", v(2, 7, 2), List),
    ("aws-vpc-tags", v(2, 9, 0), List),
    ("default-load-balancer-scheme", v(2, 11, 0), Text("internal")),
    ("enable-manage-backend-security-group-rules", v(2, 13, 0), Switch(false)),
];

const FLAGS_WITHOUT_CALLS: &[(&str, Release, Takes)] = &[
    ("aws-api-throttle", FIRST, List),
    ("aws-max-retries", FIRST, Text("")),
    ("log-level", FIRST, Text("")),
    ("service-max-concurrent-reconciles", FIRST, Text("")),
    ("targetgroupbinding-max-concurrent-reconciles", FIRST, Text("")),
    ("ingress-max-concurrent-reconciles", FIRST, Text("")),
    ("metrics-bind-addr", FIRST, Text("")),
    ("health-probe-bind-addr", FIRST, Text("")),
    ("webhook-bind-port", FIRST, Text("")),
    ("enable-leader-election", FIRST, Switch(true)),
    ("leader-election-id", FIRST, Text("")),
    ("leader-election-namespace", FIRST, Text("")),
    ("sync-period", FIRST, Text("")),
    ("kubeconfig", FIRST, Text("")),
    ("enable-pod-readiness-gate-inject", FIRST, Switch(true)),
    ("webhook-cert-dir", v(2, 2, 0), Text("")),
    ("webhook-cert-file", v(2, 2, 0), Text("")),
    ("webhook-key-file", v(2, 2, 0), Text("")),
    ("targetgroupbinding-max-exponential-backoff-delay", v(2, 2, 1), Text("")),
    ("aws-api-endpoints", v(2, 3, 0), List),
    ("enable-endpoint-slices", v(2, 3, 0), Switch(false)),
    ("aws-vpc-cache-ttl", v(2, 3, 1), Text("")),
    ("service-target-eni-security-group-tags", v(2, 7, 0), List),
    ("aws-vpc-tag-key", v(2, 9, 0), Text("Name")),
    ("lb-stabilization-monitor-interval", v(2, 11, 0), Text("")),
    ("gateway-class-max-concurrent-reconciles", v(2, 13, 0), Text("")),
    ("alb-gateway-max-concurrent-reconciles", v(2, 13, 0), Text("")),
    ("nlb-gateway-max-concurrent-reconciles", v(2, 13, 0), Text("")),
    ("kube-ca-pem-filepath", v(2, 14, 0), Text("")),
    ("globalaccelerator-max-concurrent-reconciles", v(2, 14, 1), Text("")),
    ("max-targets-per-target-group", v(2, 14, 1), Text("")),
    ("quic-environment-variable-name", v(2, 15, 0), Text("")),
    ("globalaccelerator-max-exponential-backoff-delay", v(2, 17, 0), Text("")),
    ("targetgroupbinding-requeue-duration", v(3, 2, 0), Text("")),
    ("default-pca-arn", v(3, 3, 0), Text("")),
    ("required-secrets-label", v(3, 5, 0), Text("")),
];

/// Each gate with its release, its default, and whether the controller behaved as if it were on before it existed.
const GATES: &[(&str, Release, bool, bool)] = &[
    ("ListenerRulesTagging", v(2, 3, 1), true, true),
    ("WeightedTargetGroups", v(2, 3, 1), true, true),
    ("ServiceTypeLoadBalancerOnly", v(2, 4, 0), false, false),
    ("EndpointsFailOpen", v(2, 4, 1), true, false),
    ("EnableServiceController", v(2, 4, 3), true, true),
    ("EnableIPTargetType", v(2, 4, 3), true, true),
    ("SubnetsClusterTagCheck", v(2, 4, 3), true, true),
    ("NLBHealthCheckAdvancedConfig", v(2, 4, 6), true, false),
    ("EnableRGTAPI", v(2, 5, 2), false, false),
    ("NLBSecurityGroup", v(2, 6, 0), true, false),
    ("ALBSingleSubnet", v(2, 7, 0), false, false),
    ("LBCapacityReservation", v(2, 11, 0), true, false),
    ("SubnetDiscoveryByReachability", v(2, 13, 0), true, false),
    ("NLBGatewayAPI", v(2, 13, 0), false, false),
    ("ALBGatewayAPI", v(2, 13, 0), false, false),
    ("EnableTCPUDPListener", v(2, 13, 0), false, false),
    ("EnhancedDefaultBehavior", v(2, 14, 0), false, false),
    ("AGAController", v(2, 14, 1), false, false),
    ("EnableDefaultTagsLowPriority", v(2, 14, 1), false, false),
    ("ALBTargetControlAgent", v(2, 16, 0), false, false),
    ("GlobalAcceleratorController", v(2, 17, 0), false, false),
    ("GatewayListenerSet", v(3, 2, 2), true, true),
    ("EnableCertificateManagement", v(3, 3, 0), false, false),
    ("IngressPlanAnnotation", v(3, 4, 0), false, false),
];

impl Settings {
    /// Stands in `--default-tags` for the cluster's name. It is a Unicode noncharacter, so no real tag holds it.
    pub const CLUSTER_NAME: char = '\u{FFFE}';

    /// Reads the real controller's arguments. The cluster's name and the VPC come from the caller, which may have
    /// taken them from those arguments.
    ///
    /// # Errors
    /// With the reason why the real controller would not start.
    pub fn new(release: Release, cluster_name: &str, vpc_id: &str, args: &[String]) -> Result<Self, String> {
        let mut settings = Self {
            release,
            cluster_name: cluster_name.into(),
            vpc_id: vpc_id.into(),
            default_tags: Pairs::default(),
            external_tags: Vec::new(),
            flags: BTreeMap::new(),
            gates: BTreeMap::new(),
            unknown: Vec::new(),
        };
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            settings.read_flag(arg, &mut args)?;
        }
        settings.read_gates()?;
        settings.default_tags = settings.read_default_tags()?;
        settings.external_tags = split_list(settings.text("external-managed-tags")).map(Into::into).collect();
        settings.validate()?;
        Ok(settings)
    }

    /// The same settings in another VPC.
    #[must_use]
    pub fn in_vpc(&self, vpc_id: &str) -> Self {
        Self { vpc_id: vpc_id.into(), ..self.clone() }
    }

    /// The same settings in another cluster.
    #[must_use]
    pub fn in_cluster(&self, name: &str) -> Self {
        let settings = Self { cluster_name: name.into(), ..self.clone() };
        Self { default_tags: settings.read_default_tags().unwrap_or_default(), ..settings }
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// The value of a flag that was given, by its name without dashes.
    pub fn given(&self, flag: &str) -> Option<&str> {
        self.flags.get(flag).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Whether it discovers only subnets with a role tag.
    pub fn needs_role_tags(&self) -> bool {
        !self.gate("SubnetDiscoveryByReachability")
    }

    /// Whether it is told that AWS takes an ALB with one subnet from this account.
    pub fn allows_one_subnet(&self) -> bool {
        self.gate("ALBSingleSubnet")
    }

    /// Whether it makes the calls that its release does with no flags but those that say where it runs.
    pub fn makes_usual_calls(&self) -> bool {
        let is_usual = |(name, _, takes): &(&str, Release, Takes)| match (self.flags.get(name), takes) {
            (None, _) => true,
            _ if ["cluster-name", "aws-region", "aws-vpc-id"].contains(name) => true,
            (Some(value), Switch(default)) => parse_bool(value) == Some(*default),
            (Some(value), Text(default)) => value == default,
            (Some(value), List) => value.is_empty(),
        };
        FLAGS_WITH_CALLS.iter().all(is_usual)
    }

    /// The flags and gates that no modelled release has, so that their effect is unknown.
    pub fn unknown(&self) -> &[String] {
        &self.unknown
    }

    fn read_flag<'a>(&mut self, arg: &'a str, rest: &mut impl Iterator<Item = &'a String>) -> Result<(), String> {
        // The real parser leaves words that are no flag alone.
        let Some(flag) = arg.strip_prefix("--") else {
            self.unknown.push(arg.into());
            return Ok(());
        };
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let Some(&(name, since, takes)) = flags().find(|(known, ..)| *known == name) else {
            self.unknown.push(format!("--{name}"));
            return Ok(());
        };
        if self.release < since {
            return Err(format!("release {} has no flag `--{name}`, which came with {since}", self.release));
        }
        let value = match (takes, value) {
            (_, Some(value)) => value,
            (Switch(_), None) => "true",
            (_, None) => rest.next().ok_or_else(|| format!("the flag `--{name}` needs a value"))?,
        };
        if matches!(takes, Switch(_)) && parse_bool(value).is_none() {
            return Err(format!("the flag `--{name}` takes `true` or `false`, not `{value}`"));
        }
        let held = self.flags.entry(name).or_default();
        *held = if matches!(takes, List) && !held.is_empty() { format!("{held},{value}") } else { value.into() };
        Ok(())
    }

    fn read_default_tags(&self) -> Result<Pairs, String> {
        let text = self.text("default-tags").replace(Self::CLUSTER_NAME, &self.cluster_name);
        Ok(pairs("default-tags", &text)?.into_iter().collect())
    }

    fn read_gates(&mut self) -> Result<(), String> {
        for (name, value) in pairs("feature-gates", self.text("feature-gates"))? {
            let on = parse_bool(&value).ok_or_else(|| format!("the gate `{name}` takes `true` or `false`"))?;
            match GATES.iter().find(|(known, ..)| *known == name) {
                Some((_, since, ..)) if self.release < *since => {
                    return Err(format!(
                        "release {} has no feature gate `{name}`, which came with {since}",
                        self.release
                    ));
                }
                Some(("AGAController", ..)) if self.has(Behaviour::RenamesAcceleratorGate) => {
                    return Err(format!("release {} no longer has the feature gate `{name}`", self.release));
                }
                Some((name, ..)) => drop(self.gates.insert(name, on)),
                None => self.unknown.push(format!("--feature-gates={name}")),
            }
        }
        Ok(())
    }

    fn validate(&self) -> Result<(), String> {
        let tracking = |key: &str| {
            let (prefix, name) = key.split_once('/').unwrap_or_default();
            matches!(
                (prefix, name),
                ("elbv2.k8s.aws", "cluster" | "resource")
                    | ("ingress.k8s.aws" | "service.k8s.aws", "stack" | "resource")
            )
        };
        if let Some(key) = self.default_tags.keys().chain(&self.external_tags).find(|key| tracking(key)) {
            return Err(format!("the tag `{key}` is the controller's own, and no flag may name it"));
        }
        if let Some(key) = self.external_tags.iter().find(|key| self.default_tags.contains_key(*key)) {
            return Err(format!("the tag `{key}` is in both `--default-tags` and `--external-managed-tags`"));
        }
        for (flag, allowed) in [
            ("default-target-type", ["instance", "ip"]),
            ("default-load-balancer-scheme", ["internal", "internet-facing"]),
        ] {
            if !allowed.contains(&self.text(flag)) {
                return Err(format!("the flag `--{flag}` takes `{}` or `{}`", allowed[0], allowed[1]));
            }
        }
        if self.given("backend-security-group").is_some_and(|id| !id.starts_with("sg-")) {
            return Err("the flag `--backend-security-group` takes the id of a security group".into());
        }
        let (vpc_tags, key) = (pairs("aws-vpc-tags", self.text("aws-vpc-tags"))?, self.text("aws-vpc-tag-key"));
        let is_by_one_tag = self.given("aws-vpc-id").is_none() && !self.has(Behaviour::FindsVpcByEveryTag);
        if is_by_one_tag && !vpc_tags.is_empty() && vpc_tags.iter().all(|(tag, _)| tag != key) {
            return Err(format!("it finds its VPC by the tag `{key}` alone, which `--aws-vpc-tags` does not give"));
        }
        if self.on("enable-manage-backend-security-group-rules") && !self.on("enable-backend-security-group") {
            return Err("`--enable-manage-backend-security-group-rules` needs the backend security group".into());
        }
        Ok(())
    }

    pub(super) fn has(&self, behaviour: Behaviour) -> bool {
        self.release.has(behaviour)
    }

    /// A flag's value or default. The default also holds in releases before the flag, where it was built in.
    pub(super) fn text(&self, flag: &str) -> &str {
        debug_assert!(flags().any(|(name, ..)| *name == flag), "{flag}");
        match (self.flags.get(flag), flags().find(|(name, ..)| *name == flag)) {
            (Some(value), _) => value,
            (None, Some((_, _, Text(default)))) => default,
            (None, _) => "",
        }
    }

    /// Whether this release has the flag at all.
    pub(super) fn knows(&self, flag: &str) -> bool {
        flags().any(|(name, since, _)| *name == flag && self.release >= *since)
    }

    pub(super) fn on(&self, flag: &str) -> bool {
        debug_assert!(flags().any(|(name, ..)| *name == flag), "{flag}");
        match self.flags.get(flag) {
            Some(value) => parse_bool(value) == Some(true),
            None => {
                flags().any(|row| matches!(row, (name, since, Switch(true)) if *name == flag && self.release >= *since))
            }
        }
    }

    pub(super) fn gate(&self, gate: &str) -> bool {
        debug_assert!(GATES.iter().any(|(name, ..)| *name == gate), "{gate}");
        self.gates.get(gate).copied().unwrap_or_else(|| {
            if gate.ends_with("GatewayAPI") {
                return self.has(Behaviour::ServesGatewaysByDefault);
            }
            let row = GATES.iter().find(|(name, ..)| *name == gate);
            row.is_some_and(|&(_, since, default, before)| if self.release >= since { default } else { before })
        })
    }

    /// Whether the flags name this gate.
    pub(super) fn sets_gate(&self, gate: &str) -> bool {
        self.gates.contains_key(gate)
    }

    /// The class that `kubernetes.io/ingress.class` must name. When it is empty, Ingresses without a class are taken.
    pub(super) fn ingress_class(&self) -> &str {
        let unset = !self.flags.contains_key("ingress-class") && !self.has(Behaviour::DefaultsToClassAlb);
        if unset { "" } else { self.text("ingress-class") }
    }

    /// A workload's own tags with the default ones, in their order of precedence.
    pub(super) fn with_default_tags(&self, mut own: Pairs) -> Pairs {
        let low = self.gate("EnableDefaultTagsLowPriority");
        for (key, value) in self.default_tags.iter() {
            if !(low && own.contains_key(key)) {
                own.insert(key.clone(), value.clone());
            }
        }
        own
    }
}

fn pairs(flag: &str, text: &str) -> Result<Vec<(String, String)>, String> {
    split_list(text)
        .map(|pair| {
            let (key, value) =
                pair.split_once('=').ok_or(format!("the flag `--{flag}` takes KEY=VALUE, not `{pair}`"))?;
            Ok((key.trim_start_matches('"').into(), value.trim_end_matches('"').into()))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn read(release: &str, args: &str) -> Result<Settings, String> {
        let args: Vec<_> = args.split_whitespace().map(String::from).collect();
        Settings::new(release.parse().unwrap(), "demo", "vpc-1", &args)
    }

    #[test]
    fn reads_flags_as_the_real_parser_does() {
        let args = "--enable-waf=false --default-tags a=1 --default-tags=b=2,c=3 --disable-restricted-sg-rules --new=1";
        let settings = read("2.13.4", args).unwrap();
        assert!(
            !settings.on("enable-waf") && settings.on("enable-wafv2") && settings.on("disable-restricted-sg-rules")
        );
        assert_eq!(settings.default_tags.keys().collect::<Vec<_>>(), ["a", "b", "c"]);
        assert_eq!(settings.unknown(), ["--new"]);
    }

    #[rstest]
    #[case("2.5.4", "", false)]
    #[case("2.6.0", "", true)]
    #[case("2.6.0", "--feature-gates=NLBSecurityGroup=false", false)]
    fn a_gate_follows_its_release_and_its_flag(#[case] release: &str, #[case] args: &str, #[case] on: bool) {
        assert_eq!(read(release, args).unwrap().gate("NLBSecurityGroup"), on);
    }

    #[rstest]
    #[case("3.1.0", "--aws-vpc-tags=Name=prod")]
    #[case("3.1.0", "--aws-vpc-tags=env=prod --aws-vpc-tag-key=env")]
    #[case("3.1.0", "--aws-vpc-tags=env=prod --aws-vpc-id=vpc-1")]
    #[case("3.2.0", "--aws-vpc-tags=env=prod")]
    #[case("2.16.0", "--feature-gates=AGAController=false")]
    fn takes_what_the_real_controller_starts_with(#[case] release: &str, #[case] args: &str) {
        assert_eq!(read(release, args).unwrap().unknown(), [""; 0]);
    }

    #[rstest]
    #[case("2.0.1", "--default-tags=a=b", "came with 2.1.0")]
    #[case("2.5.4", "--feature-gates=NLBSecurityGroup=true", "came with 2.6.0")]
    #[case("2.17.0", "--feature-gates=AGAController=false", "no longer has")]
    #[case("3.1.0", "--aws-vpc-tags=env=prod", "the tag `Name` alone")]
    #[case("2.13.4", "--enable-waf=no", "`true` or `false`")]
    #[case("2.13.4", "--default-tags", "needs a value")]
    #[case("2.13.4", "--default-tags=elbv2.k8s.aws/cluster=x", "controller's own")]
    #[case("2.13.4", "--default-target-type=pod", "`instance` or `ip`")]
    fn refuses_what_stops_the_real_controller(#[case] release: &str, #[case] args: &str, #[case] part: &str) {
        let message = read(release, args).unwrap_err();
        assert!(message.contains(part), "{message}");
    }
}
