//! What AWS refuses, and how it counts a policy's size.

use rstest::rstest;
use seatrial_iam::PolicyKind::{self, Boundary, Identity, Rcp, Resource, Scp, Session, Trust};
use seatrial_iam::{Decision, Policy, Quota};

use crate::support::{document, filled, node, request, value};

fn errors(text: &str, kind: PolicyKind) -> Vec<String> {
    let errors = Policy::from_json("p.json", text.replace('\'', "\""), kind).err().unwrap_or_default();
    errors
        .iter()
        .map(|error| format!("{error}{}", error.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default()))
        .collect()
}

#[rstest]
#[case("[]", "a policy must be an object, not a list")]
#[case("{", "invalid JSON")]
#[case("{}", "the policy has no `Statement`")]
#[case("{'Statement': [], 'Statment': []}", "`Statment` is not an element of a policy (did you mean `Statement`?)")]
#[case("{'Statement': [], 'Comment': ''}", "(it takes Version, Id, Statement)")]
#[case("{'Version': '2024-01-01', 'Statement': []}", "`Version` must be")]
#[case("{'Version': 2012, 'Statement': []}", "`Version` must be")]
#[case("{'Id': 'x', 'Statement': []}", "an identity-based policy cannot have an `Id`")]
#[case("{'Statement': 'x'}", "a statement must be an object")]
#[case("{'Statement': {'Action': '*', 'Resource': '*'}}", "has no `Effect`")]
#[case("{'Statement': {'Effect': 'Allow', 'Resource': '*'}}", "has no `Action`")]
#[case("{'Statement': {'Effect': 'Allow', 'Action': '*'}}", "has no `Resource` (for actions that name no resource")]
fn documents(#[case] text: &str, #[case] message: &str) {
    let errors = errors(text, Identity);
    assert!(errors.len() == 1 && errors[0].contains(message), "{errors:?}");
}

#[rstest]
#[case(Identity, "{'Effect': 'allow'}", "must be `Allow` or `Deny` (did you mean `Allow`?)")]
#[case(Identity, "{'Effect': true}", "must be `Allow` or `Deny`")]
#[case(Identity, "{'Action': '*', 'NotAction': 'a:b'}", "both `Action` and `NotAction`")]
#[case(Identity, "{'Resource': '*', 'NotResource': '*'}", "both `Resource` and `NotResource`")]
#[case(Identity, "{'Action': []}", "`Action` is empty")]
#[case(Identity, "{'Action': 'GetObject'}", "names no service")]
#[case(Identity, "{'Action': [7]}", "an action must be a string, not a number")]
#[case(Identity, "{'Resource': 'bucket/*'}", "neither an ARN nor `*`")]
#[case(Identity, "{'Sid': 'a-b'}", "not alphanumeric")]
#[case(Identity, "{'Sid': 1}", "`Sid` must be a string")]
#[case(Boundary, "{'Sid': 'A'}, {'Sid': 'A'}", "used twice")]
#[case(Trust, "{'Sid': 'a b', 'Principal': '*'}", "not alphanumeric")]
#[case(Identity, "{'Principal': '*'}", "an identity-based policy cannot have `Principal`")]
#[case(Session, "{'NotPrincipal': '*'}", "a session policy cannot have `NotPrincipal`")]
#[case(Trust, "{'NotPrincipal': '*'}", "a role trust policy cannot have `NotPrincipal`")]
#[case(Trust, "{'Principal': '*', 'Resource': '*'}", "cannot have `Resource`")]
#[case(Resource, "{}", "has no `Principal`")]
#[case(Resource, "{'Principal': {}}", "`Principal` is empty")]
#[case(Resource, "{'Principal': '111'}", "must be an object")]
#[case(Resource, "{'Principal': {'Aws': '111'}}", "did you mean `AWS`?")]
#[case(Resource, "{'Principal': {'AWS': 'arn:aws:iam::111:user/*'}}", "has a wildcard in it")]
#[case(Resource, "{'Principal': {'AWS': 'pods.eks.amazonaws.com'}}", "a service goes under `Service`")]
#[case(Resource, "{'Principal': {'AWS': 'ADMIN'}}", "is not an account")]
#[case(Rcp, "{'Principal': '*', 'Resource': 'arn:aws:s3:*'}", "fewer than six fields")]
#[case(Identity, "{'Condition': {'StringEqual': {'k:a': 'x'}}}", "did you mean `StringEquals`?")]
#[case(
    Identity,
    "{'Condition': {'ForAllValue:BoolIfExists': {'k:a': 'x'}}}",
    "did you mean `ForAllValues:BoolIfExists`?"
)]
#[case(Identity, "{'Condition': {'NullIfExists': {'k:a': true}}}", "`Null` already tests")]
#[case(Identity, "{'Condition': {'Bool': {'k:a': null}}}", "must be a string, not null")]
#[case(Identity, "{'Condition': []}", "`Condition` must be an object")]
fn refused_statements(#[case] kind: PolicyKind, #[case] statements: &str, #[case] message: &str) {
    let errors = errors(&filled(value(&format!("[{statements}]")), kind).to_string(), kind);
    assert!(errors.len() == 1 && errors[0].contains(message), "{errors:?}");
}

#[rstest]
#[case(Identity, "{'Sid': ''}, {'Sid': ''}")]
#[case(Scp, "{'Sid': 'No root'}")]
#[case(Resource, "{'Sid': 'a b', 'Principal': {'AWS': 111}}")]
#[case(Rcp, "{'Principal': '*', 'Resource': 'arn:aws:s3:::b'}")]
fn accepted(#[case] kind: PolicyKind, #[case] statements: &str) {
    assert_eq!(errors(&filled(value(&format!("[{statements}]")), kind).to_string(), kind), [""; 0]);
}

#[test]
fn every_fault_is_reported_with_its_line() {
    let text = "{'Statement': {'Action': '*', 'Resource': '*', 'Condition': {\n\
                'StringEquals': {'k:a': 'x'},\n'StringEquals': {'k:b': 'y'}},\n'Effect': 'Permit'}}";
    let errors = errors(text, Identity);
    assert!(errors[0].starts_with("p.json:3: `StringEquals` is repeated in `Condition`"), "{errors:?}");
    assert_eq!(errors[1..], ["p.json:4: `Effect` must be `Allow` or `Deny`"]);
}

#[rstest]
#[case(
    "{'Effect': 'Allow', 'Principal': {'AWS': '*'}, 'Action': 'a:b', 'Resource': '*', 'Condition': {'Bool': {'k:a': true}}}"
)]
#[case(
    "[{'Effect': 'Allow', 'Principal': {'AWS': ['*']}, 'Action': ['a:b'], 'Resource': ['*'], 'Condition': {'Bool': {'k:a': ['true']}}}]"
)]
fn one_value_and_a_list_of_one_are_the_same(#[case] statement: &str) {
    let set = document(&value(&format!("{{'Id': 'x', 'Statement': {statement}}}")));
    assert_eq!(set.decide(&request("a:b", "*", "'k:a': 'true'")), Decision::Allow);
}

#[rstest]
#[case("{'Action': '*'}", Identity)]
#[case("[{'Principal': '*'}]", Trust)]
#[case("{'NotPrincipal': '*', 'NotResource': '*'}", Resource)]
fn the_kind_is_told_from_the_content(#[case] statement: &str, #[case] kind: PolicyKind) {
    assert_eq!(PolicyKind::infer(&node(&value(&format!("{{'Statement': {statement}}}")))), kind);
}

#[test]
fn size_leaves_out_whitespace() {
    let document = filled(value(r"{'Condition': {'StringEquals': {'k:a': ['a b\\', 12, true]}}}"), Identity);
    let policy = Policy::from_json("p.json", format!("{document:#}"), Identity).unwrap();
    assert_eq!(policy.size(), document.to_string().len() - 1);
    let quotas = [Quota::Managed, Quota::RoleInline, Quota::GroupInline, Quota::UserInline, Quota::Trust];
    assert_eq!(quotas.map(Quota::limit), [6144, 10_240, 5120, 2048, 2048]);
}
