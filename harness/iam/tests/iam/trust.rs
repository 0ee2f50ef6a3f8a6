//! Whether a ServiceAccount can assume a role.

use rstest::rstest;
use seatrial_iam::Decision::{self, Allow, ExplicitDeny, ImplicitDeny, Unknown};
use seatrial_iam::PolicyKind;
use seatrial_iam::trust::{Assumption, Mechanism, ServiceAccount, check};

use crate::support::policy_as;

const IRSA: &str =
    "'Principal': {'Federated': 'arn:aws:iam::111:oidc-provider/ISSUER'}, 'Action': 'sts:AssumeRoleWithWebIdentity'";
const PODS: &str = "'Principal': {'Service': 'pods.eks.amazonaws.com'}";

fn assume(statements: &str, change: impl FnOnce(&mut ServiceAccount)) -> Assumption {
    let statements = statements.replace("IRSA", IRSA).replace("PODS", PODS).replace("SA:", "system:serviceaccount:");
    let mut account = ServiceAccount::new("kube-system", "lbc");
    change(&mut account);
    check(&policy_as(PolicyKind::Trust, &statements.replace("ISSUER", "oidc.eks.r.amazonaws.com/id/A1")), &account)
}

#[rstest]
#[case(
    "{IRSA, 'Condition': {'StringEquals': {'ISSUER:sub': 'SA:kube-system:lbc', 'ISSUER:aud': 'sts.amazonaws.com'}}}",
    Allow,
    ""
)]
#[case("{IRSA, 'Condition': {'StringLike': {'ISSUER:sub': 'SA:kube-system:*'}}}", Allow, "")]
#[case(
    "{IRSA, 'Condition': {'StringEquals': {'ISSUER:sub': 'SA:tools:lbc'}}}",
    ImplicitDeny,
    "admits `system:serviceaccount:tools:lbc`, but the ServiceAccount is `system:serviceaccount:kube-system:lbc`"
)]
#[case(
    "{IRSA, 'Condition': {'StringEquals': {'ISSUER:sub': 'SA:kube-system:*'}}}",
    ImplicitDeny,
    "only under `StringLike`"
)]
#[case(
    "{IRSA, 'Condition': {'StringEquals': {'ISSUER:aud': 'sts'}}}",
    ImplicitDeny,
    "is `sts.amazonaws.com`, which fails"
)]
#[case(
    "{IRSA, 'Condition': {'StringEquals': {'https://ISSUER:sub': 'SA:kube-system:lbc'}}}",
    ImplicitDeny,
    "without `https://`"
)]
#[case("{IRSA}, {IRSA, 'Effect': 'Deny'}", ExplicitDeny, "statement 2 of the trust policy denies")]
#[case(
    "{'Principal': {'Service': 'ec2.amazonaws.com'}}",
    ImplicitDeny,
    "admits `ec2.amazonaws.com`, and not a cluster's OIDC provider"
)]
#[case(
    "{'Principal': {'Federated': 'arn:aws:iam::111:oidc-provider/token.actions.githubusercontent.com'}}",
    ImplicitDeny,
    "and not a cluster's"
)]
#[case(
    "{'Principal': {'Federated': '…'}, 'Condition': {'StringEquals': {'…:sub': 'SA:kube-system:lbc'}}}",
    Unknown,
    ""
)]
#[case(
    "{'Principal': {'Federated': '…'}, 'Condition': {'StringEquals': {'…:sub': 'SA:tools:lbc'}}}",
    ImplicitDeny,
    "admits `system:serviceaccount:tools:lbc`"
)]
#[case("{PODS, 'Action': ['sts:AssumeRole', 'sts:TagSession']}", Allow, "")]
#[case("{PODS, 'Action': 'sts:AssumeRole'}", ImplicitDeny, "does not allow `sts:TagSession`")]
#[case("{PODS, 'Condition': {'StringEquals': {'aws:RequestTag/kubernetes-namespace': 'kube-system'}}}", Allow, "")]
#[case(
    "{PODS, 'Condition': {'StringEquals': {'aws:RequestTag/kubernetes-service-account': 'dns'}}}",
    ImplicitDeny,
    "is `lbc`, which fails `StringEquals` `dns`"
)]
#[case("{PODS, 'Condition': {'StringEquals': {'aws:RequestTag/eks-cluster-name': 'prod'}}}", Unknown, "")]
fn decides(#[case] statements: &str, #[case] decision: Decision, #[case] words: &str) {
    let found = assume(statements, |_| ());
    assert_eq!((found.decision, &found.open_to_all), (decision, &None), "{found:?}");
    assert!(format!("{:?}", found.refusal).contains(words), "{found:?}");
}

#[rstest]
#[case("{IRSA}")]
#[case("{IRSA, 'Condition': {'StringEquals': {'ISSUER:aud': 'sts.amazonaws.com'}}}")]
#[case("{IRSA, 'Condition': {'StringLike': {'ISSUER:sub': 'SA:*'}}}")]
fn trust_that_any_service_account_satisfies(#[case] statements: &str) {
    let found = assume(statements, |_| ());
    assert!(found.decision == Allow && found.open_to_all.is_some());
}

#[test]
fn what_is_known_of_the_cluster_counts() {
    assert_eq!(assume("{PODS}", |account| account.mechanism = Some(Mechanism::Irsa)).decision, ImplicitDeny);
    assert_eq!(assume("{IRSA}", |account| account.mechanism = Some(Mechanism::PodIdentity)).decision, ImplicitDeny);
    assert_eq!(assume("{IRSA}", |account| account.issuer = Some("https://other".to_owned())).decision, ImplicitDeny);
}

/// A refusal is explained by the statements that may allow this caller, and by no other.
#[rstest]
#[case::another_callers_allow("{EC2}, {PODS, 'Action': 'sts:AssumeRole'}", "does not allow `sts:TagSession`")]
#[case::a_deny_that_names_it(
    "{EC2}, {PODS, 'Effect': 'Deny', 'Action': 'sts:Other'}",
    "admits `ec2.amazonaws.com`, and not"
)]
#[case::a_deny_of_another("{EC2}, {EC2, 'Effect': 'Deny'}", "admits `ec2.amazonaws.com`, and not")]
#[case::everyone("{'Principal': '*', 'Action': 'sts:Other'}", "does not allow `sts:AssumeRole`")]
#[case::perhaps_named("{'Principal': {'Service': '…'}, 'Action': 'sts:Other'}", "does not allow `sts:AssumeRole`")]
#[case::perhaps_an_allow("{PODS, 'Effect': '…', 'Action': 'sts:Other'}", "does not allow `sts:AssumeRole`")]
#[case::another_callers_condition("{EC2, IN_TOOLS}, {PODS, 'Action': 'sts:Other'}", "does not allow `sts:AssumeRole`")]
#[case::another_actions_condition("{PODS, 'Action': 'sts:Other', IN_TOOLS}", "does not allow `sts:AssumeRole`")]
#[case::its_own_condition("{EC2}, {PODS, 'Action': 'sts:Other'}, {PODS, IN_TOOLS}", "fails `StringEquals` `tools`")]
#[case::perhaps_its_action("{PODS, 'Action': '…', IN_TOOLS}", "fails `StringEquals` `tools`")]
fn a_refusal_blames_a_statement_for_the_caller(#[case] statements: &str, #[case] words: &str) {
    let statements = statements
        .replace("EC2", "'Principal': {'Service': 'ec2.amazonaws.com'}")
        .replace("IN_TOOLS", "'Condition': {'StringEquals': {'aws:RequestTag/kubernetes-namespace': 'tools'}}");
    let found = assume(&statements, |account| account.mechanism = Some(Mechanism::PodIdentity));
    assert_eq!(found.decision, ImplicitDeny);
    let why = found.refusal.unwrap().why;
    assert!(why.contains(words), "{why}");
}

#[rstest]
#[case("{PODS, 'Action': 'sts:Other'}", Mechanism::PodIdentity)]
#[case("{PODS, 'Action': 'sts:Other', 'Effect': 'Deny'}", Mechanism::Irsa)]
fn the_nearest_way_is_the_one_that_an_allow_names(#[case] statements: &str, #[case] mechanism: Mechanism) {
    assert_eq!(assume(statements, |_| ()).mechanism, mechanism);
}
