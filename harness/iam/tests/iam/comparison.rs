//! Comparisons whose answers are known, and how they are told.

use rstest::rstest;
use seatrial_iam::{AccessLevel, Difference, PolicyKind, PolicySet, beyond, compare};

use crate::support::{policy, relation, set};

fn relation_of(old: &str, new: &str) -> &'static str {
    relation(&compare(&set(old), &set(new)))
}

fn gained(old: &str, new: &str) -> Vec<Difference> {
    compare(&set(old), &set(new)).gained.differences
}

#[rstest]
#[case::order_splitting_and_case("{'Action': ['s3:A', 's3:B']}", "{'Action': 'S3:b'}, {'Action': 's3:a'}", "equal")]
#[case::a_wildcard_is_more_than_todays_actions(
    "{'Action': 'acm:ListCertificates'}",
    "{'Action': 'acm:ListCertificates*'}",
    "wider"
)]
#[case::overlap("{'Action': 's3:Get*'}", "{'Action': 's3:*Object'}", "incomparable")]
#[case::two_cover_one("{'Action': 's3:Get*'}", "{'Action': ['s3:Get', 's3:Get?*']}", "equal")]
#[case::every_action_has_a_service("{'Action': '*'}", "{'Action': '*:*'}", "equal")]
#[case::not_action_and_deny("{'NotAction': 'iam:*'}", "{}, {'Effect': 'Deny', 'Action': 'iam:*'}", "equal")]
#[case::a_deny_of_nothing_allowed(
    "{'Action': 's3:*'}",
    "{'Action': 's3:*'}, {'Effect': 'Deny', 'Action': 'iam:*'}",
    "equal"
)]
#[case::an_inert_action("{'Action': 's3:A'}", "{'Action': ['s3:A', 's3:B ']}", "equal")]
#[case::no_resource("{'Resource': 'arn:*:*:*:*:*'}", "{}", "wider")]
#[case::padding("{'Resource': 'arn:aws:ec2:*'}", "{'Resource': 'arn:aws:ec2:*:*:*'}", "equal")]
#[case::own_folder("{'Resource': 'arn:aws:s3:::b/*'}", "{'Resource': 'arn:aws:s3:::b/${aws:username}/*'}", "narrower")]
#[case::within_own_folder(
    "{'Resource': 'arn:aws:s3:::${aws:username}/*'}",
    "{'Resource': 'arn:aws:s3:::${aws:username}/a*'}",
    "narrower"
)]
#[case::another_variable(
    "{'Resource': 'arn:aws:s3:::${aws:username}'}",
    "{'Resource': 'arn:aws:s3:::${aws:userid}'}",
    "incomparable"
)]
#[case::own_account(
    "{'Resource': 'arn:aws:kms:*:*:key/*'}",
    "{'Resource': 'arn:aws:kms:*:${aws:PrincipalAccount}:key/*'}",
    "narrower"
)]
#[case::fallback("{'Resource': 'arn:aws:s3:::${k:a}'}", "{'Resource': 'arn:aws:s3:::${k:a, `x`}'}", "wider")]
#[case::an_account_covers_its_roles(
    "{'Principal': {'AWS': '1'}}",
    "{'Principal': {'AWS': 'arn:aws:iam::1:role/a'}}",
    "narrower"
)]
#[case::two_names_of_an_account(
    "{'Principal': {'AWS': '1'}}",
    "{'Principal': {'AWS': 'arn:aws:iam::1:root'}}",
    "equal"
)]
#[case::everyone("{'Principal': {'Service': 'example.amazonaws.com'}}", "{'Principal': '*'}", "wider")]
#[case::unknown_on_both_sides("{'Resource': 'arn:aws:s3:::…'}", "{'Resource': 'arn:aws:s3:::…'}", "unknown")]
#[case::unknown_that_cannot_matter("{}", "{}, {'Resource': '…'}", "equal")]
#[case::unknown_within_a_wildcard("{'Resource': 'arn:aws:s3:::*'}", "{'Resource': 'arn:aws:s3:::logs-…'}", "narrower")]
#[case::unknown_statement("{}", "{}, '…'", "unknown")]
fn of_statements(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    assert_eq!(relation_of(old, new), expected);
}

#[rstest]
#[case("'StringEquals': {'k:a': 'x'}", "'StringLike': {'K:A': ['x']}", "equal")]
#[case("'StringEquals': {'k:a': 'x'}", "'StringEqualsIfExists': {'k:a': 'x'}", "wider")]
#[case("'StringEquals': {'k:a': 'x'}", "'StringEqualsIgnoreCase': {'k:a': 'x'}", "wider")]
#[case("'Null': {'k:a': false}", "'StringLike': {'k:a': '*'}", "equal")]
#[case("'Null': {'k:a': false}", "'Bool': {'k:a': [true, false]}", "equal")]
#[case("'ArnLike': {'k:a': 'arn:aws:s:*:*:g'}", "'StringLike': {'k:a': 'arn:aws:s:*:*:g'}", "wider")]
#[case("'ArnNotLike': {'k:a': 'arn:aws:s:*:*:g'}", "'ArnNotLike': {'k:a': 'arn:aws:s:*:*:*'}", "narrower")]
#[case("'NumericLessThanEquals': {'k:a': 9}", "'NumericLessThan': {'k:a': 10}", "wider")]
#[case("'DateLessThan': {'k:a': '2020-01-01'}", "'DateLessThan': {'k:a': 1577836800}", "equal")]
#[case("'DateLessThan': {'k:a': '2020-01-01'}", "'DateLessThanEquals': {'k:a': 1577836800}", "wider")]
#[case("'IpAddress': {'k:a': '10.0.0.0/8'}", "'IpAddress': {'k:a': ['10.0.0.0/9', '10.128.0.0/9']}", "equal")]
#[case("'IpAddress': {'k:a': '0.0.0.0/0'}", "'Null': {'k:a': false}", "wider")]
#[case("'ForAnyValue:StringEquals': {'k:a': 'x'}", "'ForAllValues:StringEquals': {'k:a': 'x'}", "incomparable")]
#[case(
    "'ForAllValues:StringEquals': {'k:a': 'x'}",
    "'ForAllValues:StringEquals': {'k:a': 'x'}, 'Null': {'k:a': false}",
    "narrower"
)]
#[case("'StringEquals': {'k:a': '${k:b}'}", "'StringEquals': {'k:b': '${k:a}'}, 'Null': {'k:c': true}", "unknown")]
#[case::plain_on_a_set_matters("'ForAnyValue:StringEquals': {'k:a': 'x'}", "'StringEquals': {'k:a': 'x'}", "unknown")]
#[case::a_tag_has_one_value(
    "'ForAnyValue:StringEquals': {'aws:RequestTag/a': 'x'}",
    "'StringEquals': {'aws:RequestTag/a': 'x'}",
    "equal"
)]
#[case::a_short_arn_matters("'ArnLike': {'k:a': 'arn:aws:s3:*'}", "'ArnLike': {'k:a': 'arn:aws:s3:*:*:*'}", "unknown")]
fn of_conditions(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    assert_eq!(relation_of(&format!("{{'Condition': {{{old}}}}}"), &format!("{{'Condition': {{{new}}}}}")), expected);
}

#[test]
fn an_unsettled_rule_that_cannot_matter_is_no_obstacle() {
    let side = |values| {
        let elsewhere = "{'Action': 'a:b', 'Condition': {'ForAnyValue:StringEquals': {'k:a': 'x'}}}";
        format!("{elsewhere}, {{'Action': 'a:c', 'Condition': {{'StringEquals': {{'k:a': {values}}}}}}}")
    };
    assert_eq!(relation_of(&side("'x'"), &side("['x', 'y']")), "wider");
}

#[test]
fn gains_are_grouped_and_the_most_powerful_come_first() {
    let new = "{'Action': ['ec2:DescribeVpcs', 'ec2:DescribeTags', 'ec2:DescribeSubnets', 'iam:AttachRolePolicy']}";
    let gained = gained("{'Action': 'ec2:DescribeTags'}", new);
    let summaries: Vec<&str> = gained.iter().map(|difference| difference.summary.as_str()).collect();
    assert_eq!(summaries, ["iam:AttachRolePolicy on *", "ec2:DescribeSubnets, ec2:DescribeVpcs on *"]);
    assert_eq!(gained[0].level, Some(AccessLevel::PermissionsManagement));
    assert_eq!(gained[0].witness.to_string(), "iam:AttachRolePolicy on arn:aws:iam::123456789012:role/example");
}

#[test]
fn a_wildcard_is_spelt_out_without_what_was_there() {
    let gained = gained("{'Action': 'sqs:DeleteMessage'}", "{'Action': 'sqs:Delete*'}");
    assert_eq!(
        (gained[0].witness.action(), &gained[0].covers[..]),
        ("sqs:DeleteQueue", &["sqs:DeleteQueue".to_owned()][..])
    );
}

#[test]
fn the_catalog_discards_no_difference() {
    let gained = gained("{'Action': ['sqs:DeleteMessage', 'sqs:DeleteQueue']}", "{'Action': 'sqs:Delete*'}");
    assert_eq!((gained[0].witness.action(), gained[0].covers.len()), ("sqs:DeleteExample", 0));
}

#[test]
fn a_dropped_condition_and_a_lifted_deny_are_told_as_such() {
    let tagged = "{'Action': 'sqs:DeleteQueue', 'Condition': {'Null': {'aws:ResourceTag/team': false}}}";
    let dropped = &gained(tagged, "{'Action': 'sqs:DeleteQueue'}")[0];
    assert!(dropped.near_miss.as_ref().unwrap().contains("no `aws:ResourceTag/team`"));
    let lifted = &gained("{}, {'Effect': 'Deny', 'Action': 'iam:CreateUser'}", "{}")[0];
    assert_eq!((lifted.summary.as_str(), lifted.is_deny), ("iam:CreateUser on *", true));
}

#[test]
fn a_boundary_counts() {
    let bounded = |boundary| PolicySet { boundary: Some(policy(boundary)), ..set("{'Action': 'sqs:*'}") };
    let gained =
        compare(&bounded("{'Action': 'sqs:List*'}"), &bounded("{'Action': ['sqs:List*', 'sqs:PurgeQueue', 's3:*']}"))
            .gained;
    let found: Vec<_> = gained.differences.iter().map(|own| (own.summary.as_str(), own.refused_by)).collect();
    assert_eq!(found, [("sqs:PurgeQueue on *", PolicyKind::Boundary)]);
}

#[test]
fn the_deny_of_one_set_takes_nothing_from_another() {
    let (old, waiver) = (set("{'Action': 'a:*'}, {'Effect': 'Deny', 'Action': 'a:b'}"), set("{'Action': 'a:b'}"));
    assert_eq!(beyond(&set("{'Action': 'a:*'}"), &[&old, &waiver]).exists(), Some(false));
    assert_eq!(beyond(&set("{'Action': ['a:*', 'b:c']}"), &[&old, &waiver]).differences[0].summary, "b:c on *");
}

#[test]
fn past_the_budget_the_answer_is_unknown() {
    // The two cover the one, but the automaton has to remember the last 24 characters.
    let resource = |start: &str| format!("{{'Action': 'a:b', 'Resource': 'arn:p:s:::{start}{}'}}", "?".repeat(23));
    let excess = beyond(&set(&resource("*a")), &[&set(&resource("?*a")), &set(&resource("a"))]);
    assert!(excess.differences.is_empty() && excess.doubts[0].reason.contains("budget"));
}

#[test]
fn a_gain_that_turns_on_how_far_a_star_runs_says_so() {
    let [old, new] = ["", "log-group:"].map(|kind| set(&format!("{{'Resource': 'arn:aws:logs:*:*:{kind}/app/*'}}")));
    let gained = compare(&old, &new).gained;
    assert!(gained.differences.is_empty() && gained.doubts[0].reason.contains("runs on past a colon"), "{gained:?}");
}
