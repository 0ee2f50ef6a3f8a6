use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rstest::rstest;
use seatrial_iam::{Policy, PolicyKind};
use seatrial_provision::controller::{Release, Settings, upstream_policy};
use seatrial_provision::port::Location;
use seatrial_provision::surroundings::Plan;
use serde_json::{Value, json};

use super::super::features;
use super::super::lifecycle::Simulation;
use super::super::setup::Setup;
use super::{TABLE, row, working};

const VPC: &str = "vpc-0123456789abcdef0";

fn setup(release: Release, cluster: &str, region: &str, args: &[&str]) -> Setup {
    let args = Vec::from_iter(args.iter().map(|it| it.to_string()));
    let settings = Settings::new(release, cluster, "", &args).unwrap();
    Setup {
        location: Location { account: "210987654321".into(), region: region.into() },
        is_open: [false; 3],
        is_inferred: [false; 2],
        plan: Plan {
            cluster_name: cluster.into(),
            vpc_id: settings.given("aws-vpc-id").map(Into::into),
            ..Plan::default()
        },
        settings,
        has_edge_subnets: false,
        subnets: None,
        classes: Vec::new(),
        has_service_webhook: true,
        has_chart_rbac: true,
        policies: None,
        role_arn: None,
        policy: None,
        unread_policies: Vec::new(),
        secret_keys: BTreeMap::new(),
    }
}

/// For each check, the features that lead to it.
fn simulated(setup: &Setup) -> BTreeMap<String, String> {
    let mut checks = BTreeMap::<_, BTreeSet<_>>::new();
    for (at, feature) in features::optional(setup, |_| true) {
        if feature.outcome(setup, false).is_ok() {
            let run =
                Simulation { setup, workload: &feature.workload, steps: &feature.steps, tagged_subnets: true }.run();
            for check in run.calls.iter().flat_map(|(_, call)| &call.checks) {
                checks.entry(check.to_line(setup.site()).replace(VPC, "vpc-<id>")).or_default().insert(at);
            }
        }
    }
    let joined = |all: BTreeSet<usize>| Vec::from_iter(all.iter().map(usize::to_string)).join(",");
    checks.into_iter().map(|(check, features)| (check, joined(features))).collect()
}

/// With `SEATRIAL_GENERATE=1` it writes the table anew.
#[test]
fn the_table_is_what_the_controller_does() {
    let releases = Vec::from_iter(Release::all());
    let each: Vec<_> = releases.par_iter().map(|it| simulated(&setup(*it, "listed", "eu-west-3", &[]))).collect();
    let mut rows = BTreeMap::<_, Vec<(usize, usize)>>::new();
    for (at, checks) in each.iter().enumerate() {
        for row in checks {
            let runs = rows.entry(row).or_default();
            match runs.last_mut() {
                Some((_, last)) if *last + 1 == at => *last = at,
                _ => runs.push((at, at)),
            }
        }
    }
    let line = |((check, features), runs): (_, Vec<(usize, usize)>)| {
        let runs = runs.iter().map(|(first, last)| format!("{}..{}", releases[*first], releases[*last]));
        format!("{}\t{features}\t{check}\n", Vec::from_iter(runs).join(","))
    };
    let table = String::from_iter(rows.into_iter().map(line));
    if std::env::var_os("SEATRIAL_GENERATE").is_some() {
        return std::fs::write("src/judges/lbc/feature_calls.tsv", table).unwrap();
    }
    assert!(table == TABLE, "stale: run `SEATRIAL_GENERATE=1 cargo test -p seatrial-gate --lib feature_calls`");
}

#[rstest]
#[case::another_partition("2.13.4", "cn-north-1", &[])]
#[case::an_old_release("2.1.3", "us-gov-west-1", &["--ingress-class=alb", "--aws-vpc-id", VPC])]
#[case::a_later_release("9.0.0", "us-east-2", &["--aws-region=us-east-2", "--aws-vpc-id", VPC])]
#[case::defaults_spelt_out("3.5.0", "us-east-2", &["--enable-shield=true", "--default-target-type=instance"])]
#[case::flags_without_calls("2.17.1", "us-east-2", &["--log-level=debug", "--enable-endpoint-slices"])]
fn the_table_holds_at_other_sites(#[case] release: Release, #[case] region: &str, #[case] args: &[&str]) {
    let setup = setup(release, "Another_one-2", region, args);
    assert!(setup.settings.makes_usual_calls());
    let rows = TABLE.lines().filter_map(|line| row(line, release.min(Release::NEWEST)));
    assert_eq!(simulated(&setup), rows.map(|(features, check)| (check.into(), features.into())).collect());
}

fn under_upstream(setup: Setup, denied: Option<Value>) -> Setup {
    let mut policy = upstream_policy(setup.settings.release(), setup.location.partition());
    policy["Statement"].as_array_mut().unwrap().extend(denied);
    setup.under(Policy::from_json("policy", policy.to_string(), PolicyKind::Identity).unwrap().into())
}

#[rstest]
#[case::nothing(None)]
#[case::an_action(Some(json!({"Effect": "Deny", "Action": "wafv2:*", "Resource": "*"})))]
#[case::the_region(Some(json!({"Effect": "Deny", "Action": "*:SetSubnets", "Resource": "arn:aws-cn:*:cn-north-1:*"})))]
#[case::the_account(Some(json!({"Effect": "Deny", "Action": "*:RemoveTags", "Resource": "arn:*:*:*:210987654321:*"})))]
#[case::the_cluster(Some(json!({"Effect": "Deny", "Action": "*:SetIpAddressType", "Resource": "*",
    "Condition": {"StringEquals": {"aws:ResourceTag/elbv2.k8s.aws/cluster": "prod.k8s.local"}}})))]
fn it_finds_the_features_that_a_simulation_does(#[case] denied: Option<Value>) {
    let is_denied = denied.is_some();
    let denied = denied.map(|it| it.to_string().replace("\"*:", "\"elasticloadbalancing:").parse().unwrap());
    let setup = under_upstream(setup(Release::NEWEST, "prod.k8s.local", "cn-north-1", &[]), denied);
    let all = features::optional(&setup, |_| true);
    let before = working(&under_upstream(setup.clone(), None));
    let works = all.iter().filter(|(_, it)| it.outcome(&setup, false).is_ok_and(|it| it.gaps.is_empty()));
    let works = BTreeSet::from_iter(works.map(|(at, _)| *at));
    assert!(before.len() > 20);
    assert_eq!(works != before, is_denied);
    assert_eq!(working(&setup), works);
}

#[rstest]
#[case("--default-tags=team=a")]
#[case("--enable-wafv2=false")]
#[case("--feature-gates=EnableRGTAPI=true")]
#[case("--default-target-type=ip")]
fn a_flag_that_changes_calls_leaves_every_feature_to_a_simulation(#[case] flag: &str) {
    assert_eq!(working(&under_upstream(setup(Release::NEWEST, "a", "us-east-1", &[flag]), None)), BTreeSet::new());
}

#[test]
fn a_name_that_no_tag_may_hold_leaves_every_feature_to_a_simulation() {
    assert_eq!(working(&under_upstream(setup(Release::NEWEST, "<name>", "us-east-1", &[]), None)), BTreeSet::new());
}
