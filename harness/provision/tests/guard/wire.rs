//! The Query protocol, and the guard on what the real controller sent.

use std::collections::BTreeSet;
use std::path::Path;

use rstest::rstest;
use seatrial_provision::controller::upstream_policy;
use seatrial_provision::guard::{Class, Recorded, query};
use seatrial_provision::port::{Pairs, Service};
use serde_json::{Map, Value, json};

use crate::account::{Account, from_text, service};

fn decode(service: Service, text: &str) -> Result<Value, query::QueryError> {
    query::decode(service, text.split('&').map(|pair| pair.split_once('=').unwrap()))
}

#[rstest]
#[case(
    Service::Elbv2,
    "Tags.member.10.Key=c&Tags.member.2.Key=b&Tags.member.2.Value=&Matcher.HttpCode=200&Policy.member.1=p",
    json!({"Tags": [{"Key": "b", "Value": ""}, {"Key": "c"}], "Matcher": {"HttpCode": "200"}, "Policy": ["p"]})
)]
#[case(
    Service::Ec2,
    "GroupDescription=d&VpcId=v&TagSpecification.1.Tag.1.Key=a&ResourceId.1=r&IpPermissions.1.Groups.1.GroupId=g",
    json!({"Description": "d", "VpcId": "v", "TagSpecifications": [{"Tags": [{"Key": "a"}]}], "Resources": ["r"],
           "IpPermissions": [{"UserIdGroupPairs": [{"GroupId": "g"}]}]})
)]
fn parameters_nest(#[case] service: Service, #[case] text: &str, #[case] expected: Value) {
    assert_eq!(decode(service, text), Ok(expected));
}

#[rstest]
#[case("GroupId=a&GroupId=b")]
#[case("Tag.1=a&Tag.01=b")]
#[case("Tag.1.Key=a&Tags.1.Key=b")]
#[case("Tags=a&Tags.1.Key=b")]
#[case("Tags.1.Key=b&Tags.Key=a")]
#[case("1=a")]
#[case("member=a")]
fn ambiguous_parameters_are_refused(#[case] text: &str) {
    assert!(decode(Service::Ec2, text).is_err());
}

#[test]
fn nesting_is_bounded() {
    let nested = |depth: usize| decode(Service::Elbv2, &format!("{}=a", vec!["A"; depth].join("."))).is_ok();
    assert_eq!([24, 25, 100_000].map(nested), [true, false, false]);
}

/// Every recorded call of a release, as its action and its parameters.
fn recorded_calls(traces: &Path, release: &str) -> Vec<(String, Map<String, Value>)> {
    let cases = std::fs::read_dir(traces).unwrap().map(|case| case.unwrap().path().join(format!("{release}.json")));
    let mut calls = Vec::new();
    for path in cases.filter(|path| path.exists()) {
        let recording: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        for call in recording["steps"].as_array().unwrap().iter().flat_map(|step| step["calls"].as_array().unwrap()) {
            calls.push((call["action"].as_str().unwrap().to_owned(), call["params"].as_object().unwrap().clone()));
        }
    }
    calls
}

/// The test account's own resource of the same kind, so that the guard finds tags on it.
fn stand_in(value: &str) -> &str {
    let kinds = [
        (":listener-rule/", "<rule>"),
        (":listener/", "<listener>"),
        (":loadbalancer/", "<balancer>"),
        (":targetgroup/", "<targets>"),
    ];
    let of_elb = kinds.iter().find(|(mark, _)| value.contains(mark)).map(|(_, name)| *name);
    of_elb.unwrap_or(if value.starts_with("sg-") { "<group>" } else { value })
}

/// Under upstream's policy for the release `policy`.
fn replay(release: &str, policy: &str) -> Vec<(Map<String, Value>, Recorded)> {
    let account = Account::new();
    let guard = account.guard(|settings| {
        settings.policies = Some(from_text(&upstream_policy(policy.parse().unwrap(), "aws").to_string()));
        settings.opaque_names = true;
    });
    let simulate = |(action, flat): (String, Map<String, Value>)| {
        let params = match service(&action).0 {
            service @ (Service::Elbv2 | Service::Ec2) => {
                query::decode(service, flat.iter().map(|(name, value)| (name, stand_in(value.as_str().unwrap()))))
                    .unwrap()
            }
            _ => flat.clone().into(),
        };
        (flat, account.call(&guard, &action, &params).0)
    };
    recorded_calls(seatrial_testkit::recordings().path(), release).into_iter().map(simulate).collect()
}

#[rstest]
#[case("2.8.2", "v2.7.0")]
#[case("2.12.0", "v2.12.0")]
#[case("2.13.4", "v2.13.0")]
#[case("2.17.1", "v2.13.0")]
fn upstream_s_policy_allows_every_recorded_call(#[case] release: &str, #[case] policy: &str) {
    let calls = replay(release, policy);
    assert!(calls.len() > 500, "{}", calls.len());
    for (flat, recorded) in calls {
        assert!(!recorded.denied(), "{recorded:#?}");
        let is_tag = |name: &str| name.ends_with(".Key") && name.starts_with("Tag");
        let sent = flat.iter().filter(|(name, _)| is_tag(name));
        let sent: Pairs = sent
            .map(|(name, key)| (key.as_str().unwrap(), flat[&name.replace(".Key", ".Value")].as_str().unwrap()))
            .collect();
        assert_eq!(recorded.checks[0].request_tags, sent, "{}", recorded.action);
        let on_create = recorded.checks.iter().filter(|check| check.class == Class::TagOnCreate).count();
        assert_eq!(on_create == 1, recorded.operation.starts_with("Create") && recorded.operation != "CreateTags");
    }
}

#[test]
fn the_policy_of_2_4_0_fails_on_tag_on_create_and_on_later_reads() {
    let calls = replay("2.13.4", "v2.4.0");
    let denied: BTreeSet<&str> = calls.iter().filter(|(_, it)| it.denied()).map(|(_, it)| &*it.operation).collect();
    let expected = [
        "CreateLoadBalancer",
        "CreateTargetGroup",
        "DescribeListenerAttributes",
        "DescribeRouteTables",
        "SetRulePriorities",
    ];
    assert_eq!(denied, expected.into());
}
