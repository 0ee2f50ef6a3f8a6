//! The order of evaluation, and principals.

use rstest::rstest;
use seatrial_iam::Decision::{self, Allow, ExplicitDeny, ImplicitDeny, Unknown};
use seatrial_iam::PolicyKind::{self, Boundary, Identity, Rcp, Resource, Scp, Session, Trust};
use seatrial_iam::{PolicySet, Request};

use crate::support::{policy, policy_as, request};

const ALL: &str = "{}";
const OTHER: &str = "{'Action': 'ec2:*'}";
const DENY: &str = "{}, {'Effect': 'Deny'}";

const QUEUE: &str = "arn:aws:sqs:us-east-1:111:queue";
const ROOT: &str = "arn:aws:iam::111:root";
const USER: &str = "arn:aws:iam::111:user/ann";
const ROLE: &str = "arn:aws:iam::111:role/team/app";
const SESSION: &str = "arn:aws:sts::111:assumed-role/app/pod";
const FEDERATED: &str = "arn:aws:sts::111:federated-user/bob";

/// Each SCP and RCP is a level of its own.
fn layered(layers: &[(PolicyKind, &str)]) -> PolicySet {
    let mut set = PolicySet::default();
    for (kind, statements) in layers {
        let own = PolicySet::from(policy_as(*kind, statements));
        set.identity.extend(own.identity);
        set.scps.extend(own.scps);
        set.rcps.extend(own.rcps);
        (set.boundary, set.session) = (own.boundary.or(set.boundary), own.session.or(set.session));
        set.resource = own.resource.or(set.resource);
    }
    set
}

fn send(caller: &str) -> Request {
    Request::new("sqs:SendMessage", QUEUE).with_principal(caller)
}

fn naming(principal: &str) -> String {
    format!("{{'Principal': {{'AWS': '{principal}'}}}}")
}

#[rstest]
#[case::nothing(&[], ImplicitDeny, Some(Identity))]
#[case::one_allow_among_identity_policies(&[(Identity, OTHER), (Identity, ALL)], Allow, None)]
#[case::deny_after_allow(&[(Identity, DENY)], ExplicitDeny, Some(Identity))]
#[case::deny_before_allow(&[(Identity, "{'Effect': 'Deny'}, {}")], ExplicitDeny, Some(Identity))]
#[case::deny_in_boundary(&[(Identity, ALL), (Boundary, DENY)], ExplicitDeny, Some(Boundary))]
#[case::deny_in_session(&[(Identity, ALL), (Session, DENY)], ExplicitDeny, Some(Session))]
#[case::deny_in_scp_comes_first(&[(Identity, DENY), (Scp, DENY)], ExplicitDeny, Some(Scp))]
#[case::deny_in_resource(&[(Identity, ALL), (Resource, "{'Effect': 'Deny', 'Principal': '*'}")], ExplicitDeny, Some(Resource))]
#[case::deny_in_rcp(&[(Identity, ALL), (Rcp, "{'Effect': 'Deny', 'Principal': '*'}")], ExplicitDeny, Some(Rcp))]
#[case::an_rcp_need_not_allow(&[(Identity, ALL), (Rcp, "{'Action': 'ec2:*', 'Principal': '*'}")], Allow, None)]
#[case::an_rcp_grants_nothing(&[(Rcp, "{'Principal': '*'}")], ImplicitDeny, Some(Identity))]
#[case::every_scp_level_allows(&[(Identity, ALL), (Scp, ALL), (Scp, ALL)], Allow, None)]
#[case::one_scp_level_does_not(&[(Identity, ALL), (Scp, OTHER), (Scp, ALL)], ImplicitDeny, Some(Scp))]
#[case::limits_grant_nothing(&[(Scp, ALL), (Boundary, ALL), (Session, ALL)], ImplicitDeny, Some(Identity))]
#[case::limits_allow(&[(Identity, ALL), (Boundary, ALL), (Session, ALL)], Allow, None)]
#[case::boundary_must_allow(&[(Identity, ALL), (Boundary, OTHER)], ImplicitDeny, Some(Boundary))]
#[case::session_must_allow(&[(Identity, ALL), (Session, OTHER)], ImplicitDeny, Some(Session))]
#[case::scp_binds_resource_grants(&[(Resource, "{'Principal': '*'}"), (Scp, OTHER)], ImplicitDeny, Some(Scp))]
#[case::silent_resource_policy(&[(Identity, ALL), (Resource, "{'Action': 'ec2:*', 'Principal': '*'}")], Allow, None)]
fn kinds_of_policy(
    #[case] layers: &[(PolicyKind, &str)],
    #[case] decision: Decision,
    #[case] denied_by: Option<PolicyKind>,
) {
    let explanation = layered(layers).explain(&send(SESSION));
    assert_eq!((explanation.decision, explanation.denied_by), (decision, denied_by));
}

#[test]
fn any_policy_of_an_scp_level_will_do() {
    let set = PolicySet { scps: vec![vec![policy(OTHER), policy(ALL)]], ..policy(ALL).into() };
    assert_eq!(set.decide(&send(SESSION)), Allow);
}

#[rstest]
#[case::root_needs_no_identity_policy(ROOT, &[], Allow)]
#[case::scps_bind_root(ROOT, &[(Scp, OTHER)], ImplicitDeny)]
#[case::linked_role("arn:aws:iam::111:role/aws-service-role/x/y", &[(Identity, ALL), (Scp, DENY)], Allow)]
#[case::linked_session("arn:aws:sts::111:assumed-role/AWSServiceRoleForX/y", &[(Identity, ALL), (Scp, OTHER)], Allow)]
#[case::ordinary_role(ROLE, &[(Identity, ALL), (Scp, DENY)], ExplicitDeny)]
#[case::federated_user_without_session_policy(FEDERATED, &[(Identity, ALL)], ImplicitDeny)]
#[case::federated_user_with_one(FEDERATED, &[(Identity, ALL), (Session, ALL)], Allow)]
#[case::services_have_no_identity_policy("sns.amazonaws.com", &[(Identity, ALL)], ImplicitDeny)]
#[case::scps_do_not_bind_services("sns.amazonaws.com", &[(Resource, "{'Principal': '*'}"), (Scp, DENY)], Allow)]
fn callers(#[case] caller: &str, #[case] layers: &[(PolicyKind, &str)], #[case] decision: Decision) {
    assert_eq!(layered(layers).decide(&send(caller)), decision);
}

#[rstest]
#[case::user(USER, USER, false, false)]
#[case::session(SESSION, SESSION, false, false)]
#[case::federated_session(FEDERATED, FEDERATED, false, false)]
#[case::role(ROLE, SESSION, false, true)]
#[case::role_as_caller(ROLE, ROLE, false, true)]
#[case::everyone("*", SESSION, false, false)]
#[case::account_id("111", SESSION, true, true)]
#[case::account_root(ROOT, USER, true, true)]
fn a_resource_policy_within_one_account(
    #[case] named: &str,
    #[case] caller: &str,
    #[case] needs_identity: bool,
    #[case] needs_limits: bool,
) {
    let grant = naming(named);
    let denied_by = |more: &[(PolicyKind, &str)]| {
        layered(&[&[(Resource, &*grant)], more].concat()).explain(&send(caller)).denied_by
    };
    assert_eq!(denied_by(&[]), needs_identity.then_some(Identity));
    assert_eq!(denied_by(&[(Identity, ALL), (Session, ALL), (Boundary, OTHER)]), needs_limits.then_some(Boundary));
    assert_eq!(denied_by(&[(Identity, ALL), (Session, OTHER)]), needs_limits.then_some(Session));
    assert_eq!(denied_by(&[(Identity, ALL), (Session, ALL), (Boundary, ALL)]), None);
    let first = if needs_identity { Identity } else { Boundary };
    assert_eq!(denied_by(&[(Boundary, OTHER)]), needs_limits.then_some(first));
}

#[test]
fn everyone_with_a_principal_arn_condition_needs_no_other_allow() {
    let grant = format!("{{'Principal': '*', 'Condition': {{'ArnEquals': {{'aws:PrincipalArn': '{ROLE}'}}}}}}");
    let set = layered(&[(Resource, &grant), (Boundary, OTHER)]);
    assert_eq!(set.decide(&send(SESSION).with_value("aws:PrincipalArn", ROLE)), Allow);
}

#[rstest]
#[case::both_sides(&[(Identity, ALL), (Resource, "{'Principal': {'AWS': '222'}}")], None)]
#[case::identity_alone(&[(Identity, ALL)], Some(Resource))]
#[case::resource_alone(&[(Resource, "{'Principal': '*'}")], Some(Identity))]
#[case::the_boundary_counts(&[(Identity, ALL), (Resource, "{'Principal': '*'}"), (Boundary, OTHER)], Some(Boundary))]
fn across_accounts(#[case] layers: &[(PolicyKind, &str)], #[case] denied_by: Option<PolicyKind>) {
    assert_eq!(layered(layers).explain(&send("arn:aws:iam::222:user/eve")).denied_by, denied_by);
}

#[rstest]
#[case::no_account_in_the_arn("arn:aws:s3:::b", "", Allow)]
#[case::owner_in_the_context("arn:aws:s3:::b", "'aws:ResourceAccount': '222'", ImplicitDeny)]
#[case::owned_by_aws("arn:aws:iam::aws:policy/p", "", Allow)]
#[case::owner_not_known("arn:aws:sqs:r:…:q", "", Unknown)]
fn whose_resource_it_is(#[case] resource: &str, #[case] context: &str, #[case] decision: Decision) {
    let explanation = layered(&[(Identity, ALL)]).explain(&request("a:b", resource, context).with_principal(USER));
    assert_eq!((explanation.decision, explanation.doubts.len()), (decision, usize::from(decision == Unknown)));
}

#[rstest]
#[case("sts:AssumeRole", "arn:aws:iam::111:role/other", Trust)]
#[case("kms:Decrypt", "arn:aws:kms:us-east-1:111:key/k", Resource)]
fn trust_and_key_policies_must_allow(#[case] action: &str, #[case] resource: &str, #[case] kind: PolicyKind) {
    let anyone = Request::new(action, resource);
    let denied_by =
        |layers: &[(PolicyKind, &str)]| layered(layers).explain(&anyone.clone().with_principal(USER)).denied_by;
    assert_eq!(denied_by(&[(Identity, ALL)]), Some(kind));
    assert_eq!(denied_by(&[(Identity, ALL), (kind, &naming("222"))]), Some(kind));
    assert_eq!(denied_by(&[(kind, &naming("111"))]), Some(Identity));
    assert_eq!(layered(&[(Identity, ALL), (kind, &naming("111"))]).decide(&send(USER)), Allow);
    assert_eq!(layered(&[(kind, &naming(USER))]).decide(&anyone.clone().with_principal(USER)), Allow);
    // With no caller named, the question is about the identity policies.
    assert_eq!(layered(&[(Identity, ALL)]).decide(&anyone), Allow);
    assert_eq!(layered(&[(Identity, ALL), (kind, &naming("222"))]).decide(&anyone), Unknown);
}

#[rstest]
#[case("kms:CreateAlias", "arn:aws:kms:r:111:alias/a")]
#[case("iam:GetRole", ROLE)]
#[case("sts:GetFederationToken", FEDERATED)]
#[case("ec2:DeleteKeyPair", "arn:aws:ec2:r:111:key/k")]
fn other_resources_need_no_policy_of_their_own(#[case] action: &str, #[case] resource: &str) {
    assert_eq!(layered(&[(Identity, ALL)]).decide(&Request::new(action, resource).with_principal(USER)), Allow);
}

#[test]
fn creating_with_tags_is_two_checks() {
    let tag = "{'Action': 'ec2:CreateTags', 'Condition': {'StringEquals': {'ec2:CreateAction': 'CreateVolume'}}}";
    let set = layered(&[(Identity, "{'Action': 'ec2:CreateSecurityGroup'}"), (Identity, tag)]);
    assert_eq!(set.decide(&request("ec2:CreateSecurityGroup", "*", "")), Allow);
    assert_eq!(set.decide(&request("ec2:CreateTags", "*", "'ec2:CreateAction': 'CreateSecurityGroup'")), ImplicitDeny);
}

const CANONICAL: &str = "79a59df900b949e55d96a1e698fbacedfd6e09d98eacf8f8d5218e7cd47ef2be";

#[rstest]
#[case::user_names_keep_their_case("AWS", "arn:aws:iam::111:user/Ann", USER, false)]
#[case::an_account_covers_its_roles("AWS", "111", ROLE, true)]
#[case::an_account_id_as_the_caller("AWS", ROOT, "111", true)]
#[case::another_account("AWS", "222", USER, false)]
#[case::a_role_covers_its_sessions("AWS", ROLE, SESSION, true)]
#[case::another_role("AWS", "arn:aws:iam::111:role/web", SESSION, false)]
#[case::that_role_in_another_account("AWS", "arn:aws:iam::222:role/app", SESSION, false)]
#[case::that_role_in_another_partition("AWS", "arn:aws-cn:iam::111:role/app", SESSION, false)]
#[case::another_session("AWS", "arn:aws:sts::111:assumed-role/app/job", SESSION, false)]
#[case::a_deleted_role("AWS", "AROAJQABLZS4A3QDU576Q", SESSION, false)]
#[case::service("Service", "sns.amazonaws.com", "sns.amazonaws.com", true)]
#[case::internal_service("Service", "x.aws.internal", "x.aws.internal", true)]
#[case::a_service_is_no_provider("Federated", "sns.amazonaws.com", "sns.amazonaws.com", false)]
#[case::cognito("Federated", "cognito-identity.amazonaws.com", "cognito-identity.amazonaws.com", true)]
#[case::saml("Federated", "arn:aws:iam::111:saml-provider/p", "arn:aws:iam::111:saml-provider/p", true)]
#[case::every_provider("Federated", "*", "graph.facebook.com", true)]
#[case::every_provider_is_no_user("Federated", "*", USER, false)]
#[case::nor_anonymous("Federated", "*", "anonymous", false)]
#[case::nor_a_star("Federated", "*", "*", false)]
#[case::anonymous("AWS", "*", "anonymous", true)]
#[case::canonical("CanonicalUser", CANONICAL, CANONICAL, true)]
#[case::a_short_id_is_not_canonical("CanonicalUser", "*", "abc", false)]
fn principals(#[case] kind: &str, #[case] named: &str, #[case] caller: &str, #[case] reached: bool) {
    let deny = format!("{{'Effect': 'Deny', 'Principal': {{'{kind}': '{named}'}}}}");
    assert_eq!(layered(&[(Resource, &deny)]).decide(&send(caller)) == ExplicitDeny, reached);
}

#[rstest]
#[case::all_three(&[ROOT, ROLE, SESSION], SESSION, false, Allow)]
#[case::without_the_account(&[ROLE, SESSION], SESSION, false, ExplicitDeny)]
#[case::without_the_role(&[ROOT, SESSION], SESSION, false, ExplicitDeny)]
#[case::without_the_session(&[ROOT, ROLE], SESSION, false, ExplicitDeny)]
#[case::with_a_boundary(&[ROOT, ROLE, SESSION], SESSION, true, ExplicitDeny)]
#[case::a_role(&[ROOT, ROLE], ROLE, false, Allow)]
#[case::a_role_without_the_account(&[ROLE], ROLE, false, ExplicitDeny)]
#[case::a_user(&[ROOT, USER], USER, false, Allow)]
#[case::a_user_without_the_account(&[USER], USER, false, ExplicitDeny)]
#[case::root(&[ROOT], ROOT, false, Allow)]
fn deny_with_not_principal(
    #[case] listed: &[&str],
    #[case] caller: &str,
    #[case] boundary: bool,
    #[case] decision: Decision,
) {
    let deny = format!("{{'Effect': 'Deny', 'NotPrincipal': {{'AWS': {listed:?}}}}}");
    let layers = [(Identity, ALL), (Resource, &*deny), (Boundary, ALL)];
    assert_eq!(layered(&layers[..2 + usize::from(boundary)]).decide(&send(caller)), decision);
}

#[rstest]
#[case(USER, SESSION, Allow)]
#[case(USER, USER, ImplicitDeny)]
#[case("111", USER, ImplicitDeny)]
fn allow_with_not_principal(#[case] listed: &str, #[case] caller: &str, #[case] decision: Decision) {
    let grant = format!("{{'NotPrincipal': {{'AWS': '{listed}'}}}}");
    assert_eq!(layered(&[(Resource, &grant)]).decide(&send(caller)), decision);
}
