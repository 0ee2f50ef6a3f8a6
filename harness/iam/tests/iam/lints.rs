//! Mistakes that the grammar lets through.

use rstest::rstest;
use seatrial_iam::LintKind::{self, Ineffective, Invalid, MisspeltAction, UnlistedAction};

use crate::support::{document, policy, value};

#[rstest]
#[case("", Invalid, "has no statement")]
#[case("{'Action': 'ec2:DescribeRouteTable'}", MisspeltAction, "did you mean `ec2:DescribeRouteTables`?")]
#[case("{'Action': 'elasticloadbalancng:AddTags'}", MisspeltAction, "did you mean `elasticloadbalancing:AddTags`?")]
#[case("{'Action': 'ec2:TeleportInstances'}", UnlistedAction, "newer than the built-in catalog")]
#[case("{'Action': 'ec2:Teleport*'}", UnlistedAction, "no action that matches")]
#[case("{'Action': 'ec2: RunInstances'}", Ineffective, "matches no action")]
#[case("{'Resource': 'arn:aws:*:r:1:x'}", Ineffective, "wildcard in the service")]
#[case("{'Resource': 'arn:aws:s3:::${bucket}'}", Ineffective, "render it first")]
#[case("{'Condition': {'StringEquals': {'k:a': 'web-*'}}}", Ineffective, "use `StringLike`")]
#[case("{'Condition': {'IpAddress': {'k:a': '10.0.0.0/33'}}}", Invalid, "needs an address or a CIDR block")]
#[case("{'Condition': {'Null': {'k:a': 'yes'}}}", Invalid, "needs `true` or `false`")]
fn reported(#[case] statements: &str, #[case] kind: LintKind, #[case] words: &str) {
    let lints = policy(statements).lints();
    assert!(lints.len() == 1 && lints[0].kind == kind && format!("{lints:?}").contains(words), "{lints:?}");
}

#[test]
fn a_variable_needs_the_2012_version() {
    let text = "{'Statement': {'Effect': 'Allow', 'Action': '*', 'Resource': 'arn:aws:s3:::${aws:username}'}}";
    assert!(document(&value(text)).identity[0].lints()[0].message.contains("read as plain text"));
}

#[test]
fn a_sound_policy_has_none() {
    let actions = "['elasticloadbalancing:SetWebACL', 'elasticloadbalancing:ModifyIpPools', 'ec2:Describe*', 's3:…']";
    assert_eq!(policy(&format!("{{'Action': {actions}, 'Resource': 'arn:aws:s3:::${{aws:username}}'}}")).lints(), []);
}

#[rstest]
#[case("'Resource': 'arn:aws:ec2:*:*:*'", 1)]
#[case("'Condition': {'ArnLike': {'k:a': 'arn:aws:ec2:*:*:*'}}", 1)]
#[case("'Resource': ['arn:aws:ec2:*:*:*', 'arn:aws-us-gov:ec2:*:*:*']", 0)]
#[case("'Resource': 'arn:aws*:ec2:*:*:*'", 0)]
#[case("'Resource': 'arn:…:ec2:*:*:*'", 0)]
fn arns_of_another_partition(#[case] element: &str, #[case] count: usize) {
    assert_eq!(policy(&format!("{{{element}}}")).other_partitions("aws-us-gov").len(), count);
}
