//! The evidence that comes with a decision.

use rstest::rstest;
use seatrial_iam::{PolicyKind, PolicySet};
use seatrial_source::Span;

use crate::support::{policy, policy_as, request, set};

fn text(span: &Span) -> String {
    span.file().text()[span.range()].replace('"', "'")
}

#[test]
fn a_decision_names_its_statements() {
    let set = set("{'Action': 'a:*'}, {'Action': 'b:*'}, {'Sid': 'All'}, {'Effect': 'Deny', 'Action': 'b:*'}");
    let cited =
        |action| set.explain(&request(action, "*", "")).statements.iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(cited("a:x"), ["statement 1", "statement `All`"]);
    assert_eq!(cited("b:x"), ["statement 4"]);
}

#[rstest]
#[case(
    "{'Action': 's3:Get'}, {'Action': ['ec2:Run', 'ec2:DescribeVpcs']}",
    "'ec2:DescribeVpcs'",
    "it lists `ec2:DescribeVpcs`, but not `ec2:DescribeTags`"
)]
#[case("{'Action': 'ec2:Run'}, {'Action': 'ec2:DescribeTags '}", "'ec2:DescribeTags '", "it lists `ec2:DescribeTags `")]
#[case("{'NotAction': ['s3:*', 'ec2:*']}", "'ec2:*'", "`NotAction` leaves out `ec2:DescribeTags`")]
#[case(
    "{'Action': 'ec2:DescribeTag'}, {'Resource': 'arn:aws:ec2:*'}",
    "'Resource':'arn:aws:ec2:*'",
    "names no resource here"
)]
#[case("{'NotResource': '*'}", "'NotResource':'*'", "`NotResource` leaves out `*`")]
#[case(
    "{'NotResource': '*'}, {'Condition': {'Bool': {'k:b': true}}}",
    "'k:b':true",
    "the request has no `k:b`, which this `Bool` condition needs"
)]
#[case("{'Condition': {'Null': {'k:a': true}}}", "'k:a':true", "which this `Null` condition forbids")]
#[case(
    "{'Condition': {'StringEquals': {'k:a': [1, 2, 3, 4]}}}",
    "'k:a':[1,2,3,4]",
    "`k:a` is `x`, which fails `StringEquals` `1`, `2`, `3` or `4`"
)]
#[case(
    "{'Condition': {'StringEquals': {'k:m': [1, 2, 3, 4, 5]}}}",
    "'k:m':[1,2,3,4,5]",
    "is `[x, y]`, which fails `StringEquals` `1`, `2`, `3` or 2 more"
)]
#[case("{'Principal': {'AWS': '2'}}", "'Principal':{'AWS':'2'}", "it names `2`, but the caller is `sns.amazonaws.com`")]
#[case("{'NotPrincipal': '*'}", "'NotPrincipal':'*'", "`NotPrincipal` leaves out `sns.amazonaws.com`")]
fn an_implicit_denial_names_the_nearest_miss(#[case] statements: &str, #[case] place: &str, #[case] why: &str) {
    let mut request = request("ec2:DescribeTags", "*", "'k:a': 'x', 'k:m': ['x', 'y']");
    if statements.contains("Principal") {
        request = request.with_principal("sns.amazonaws.com");
    }
    let miss = set(statements).explain(&request).nearest.unwrap();
    assert_eq!((text(&miss.span).as_str(), miss.has_action), (place, place.contains("':")));
    assert!(miss.why.contains(why), "{}", miss.why);
}

#[test]
fn the_nearest_miss_is_in_the_policy_that_lacks_the_allow() {
    let scps = vec![vec![policy("{}")], vec![policy("{'Action': 'a:c'}")], vec![policy("{'Action': 'a:d'}")]];
    let miss =
        PolicySet { scps, ..policy("{'Action': 'a:e'}").into() }.explain(&request("a:b", "*", "")).nearest.unwrap();
    assert_eq!((miss.statement.kind, text(&miss.span).as_str()), (PolicyKind::Scp, "'a:c'"));
    assert_eq!(
        set("{'Action': 's3:*'}, {'Effect': 'Deny', 'Action': 'a:c'}").explain(&request("a:b", "*", "")).nearest,
        None
    );
}

#[rstest]
#[case("'StringEquals': {'k:a': 'x'}", "'k:a': ['x']", "without `ForAnyValue:` or `ForAllValues:`")]
#[case("'Null': {'k:a': true}", "'k:a': []", "an empty set")]
#[case("'ForAnyValue:BoolIfExists': {'k:a': true}", "", "a request without `k:a`")]
#[case("'ForAnyValue:ArnLike': {'k:a': '*'}", "'k:a': ['arn:a:b:c:d:e']", "fewer than six fields")]
#[case("'NumericNotEquals': {'k:a': 1}", "'k:a': 'x'", "a value of another type")]
fn an_unsettled_rule_is_named(#[case] condition: &str, #[case] context: &str, #[case] reason: &str) {
    let doubts = set(&format!("{{'Condition': {{{condition}}}}}")).explain(&request("a:b", "*", context)).doubts;
    assert!(doubts.len() == 1 && doubts[0].reason.contains(reason), "{doubts:?}");
}

#[test]
fn only_the_doubts_that_matter_are_given() {
    let doubtful = |key| format!("{{'Condition': {{'Bool': {{'{key}': true}}}}}}");
    let set =
        PolicySet { boundary: Some(policy(&doubtful("k:b"))), ..policy(&format!("{{}}, {}", doubtful("k:a"))).into() };
    let doubts = set.explain(&request("a:b", "*", "'k:a': '…', 'k:b': '…'")).doubts;
    assert_eq!(
        doubts.iter().map(|doubt| doubt.reason.as_str()).collect::<Vec<_>>(),
        ["the value of `k:b` is not known"]
    );
}

#[test]
fn denials_are_in_the_words_of_aws() {
    let reason = |set: PolicySet| set.explain(&request("a:b", "*", "")).denial_reason("a:b");
    assert_eq!(reason(PolicySet::default()).unwrap(), "because no identity-based policy allows the a:b action");
    let denying = policy_as(PolicyKind::Scp, "{'Effect': 'Deny'}").into();
    assert_eq!(reason(denying).unwrap(), "with an explicit deny in a service control policy");
    assert_eq!(reason(set("{}")), None);
}

#[test]
fn requests_and_decisions_are_shown() {
    let request = request("a:b", "arn:x…", "'k:a': 'x', 'k:m': ['y'], 'k:u': '…'").with_principal("anonymous");
    assert_eq!(request.to_string(), r#"a:b on arn:x… by anonymous with k:a = "x", k:m = ["y"]"#);
    assert_eq!(request.to_json()["principal"], "anonymous");
    let decision = PolicySet::default().decide(&request);
    assert_eq!((decision.to_string().as_str(), decision.is_denied()), ("implicit-deny", true));
    assert!(!seatrial_iam::Decision::Unknown.is_denied());
}
