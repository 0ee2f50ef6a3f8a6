//! What a change gains and loses.

use rstest::rstest;
use seatrial_rbac::{Danger, compare};

use crate::{alice_with, load};

/// `+`, `-` and `?` lines.
fn changes(old: &str, new: &str) -> Vec<String> {
    let changes = compare(&load(old).authorizer, &load(new).authorizer);
    let gained = changes.gained.iter().map(|change| format!("+ {change}"));
    let lost = changes.lost.iter().map(|change| format!("- {change}"));
    gained.chain(lost).chain(changes.doubts.iter().map(|doubt| format!("? {}", doubt.reason))).collect()
}

fn rule(verbs: &str, rest: &str) -> String {
    format!("{{verbs: [{verbs}], apiGroups: [''], {rest}}},")
}

#[rstest]
#[case::split(rule("get, list", "resources: [pods]"), rule("list", "resources: [pods]") + &rule("get", "resources: [pods]"), &[])]
#[case::already_covered(rule("'*'", "resources: ['*']"), rule("'*'", "resources: ['*']") + &rule("get", "resources: [pods/log]"), &[])]
#[case::no_wildcard(String::new(), rule("get", "resources: ['pods/*']"), &[])]
#[case::verb(rule("get", "resources: [pods]"), rule("get, list, watch", "resources: [pods]"), &["+ User alice: list, watch pods cluster-wide"])]
#[case::name_dropped(rule("get", "resources: [pods], resourceNames: [example]"), rule("get", "resources: [pods]"), &["+ User alice: get pods cluster-wide"])]
#[case::to_wildcard(
    rule("get, list, watch, create, update, patch, delete, deletecollection", "resources: [pods]"),
    rule("'*'", "resources: [pods]"),
    &["+ User alice: * pods cluster-wide"])]
#[case::url("{verbs: [get], nonResourceURLs: ['/a/*']}".into(), "{verbs: [get], nonResourceURLs: ['/a/b']}".into(), &["- User alice: get /a/*"])]
#[case::everyone_has_it(String::new(), "{verbs: [get], nonResourceURLs: [/version]}".into(), &[])]
#[case::unknown(String::new(), rule("get", "resources: '?'"), &["? `var.x` is not set"])]
#[case::same_symbol(rule("get", "resources: '?a'"), rule("get", "resources: '?a'"), &[])]
#[case::other_symbol(rule("get", "resources: '?a'"), rule("get", "resources: '?b'"), &["? `var.x` is not set"])]
#[case::no_identity(rule("get", "resources: '?'"), rule("get", "resources: '?'"), &["? `var.x` is not set"])]
fn compares_rules_by_meaning(#[case] old: String, #[case] new: String, #[case] expected: &[&str]) {
    assert_eq!(changes(&alice_with(&old), &alice_with(&new)), expected);
}

const ROLE: &str =
    "{kind: ClusterRole, metadata: {name: r}, rules: [{verbs: [get], apiGroups: [''], resources: [pods, nodes]}]}\n";

fn bound(kind: &str, role: &str, subject: &str) -> String {
    format!(
        "{ROLE}{{kind: {kind}, metadata: {{name: b, namespace: a}}, roleRef: {{kind: ClusterRole, name: {role}}}, subjects: [{subject}]}}"
    )
}

const ACCOUNT: &str = "{kind: ServiceAccount, name: s, namespace: a}";

#[rstest]
#[case::same_account(bound("RoleBinding", "r", "{kind: User, name: 'system:serviceaccount:a:s'}"), &[])]
#[case::to_its_group(bound("RoleBinding", "r", "{kind: Group, name: 'system:serviceaccounts:a'}"), &["+ Group system:serviceaccounts:a: get pods in namespace a"])]
#[case::to_the_cluster(
    bound("ClusterRoleBinding", "r", ACCOUNT),
    &["+ ServiceAccount a/s: get nodes cluster-wide", "+ ServiceAccount a/s: get pods cluster-wide"])]
#[case::to_a_role_elsewhere(
    bound("RoleBinding", "elsewhere", ACCOUNT),
    &["- ServiceAccount a/s: get pods in namespace a", "? RoleBinding a/b refers to ClusterRole elsewhere, which is not among the files"])]
#[case::to_anyone(bound("RoleBinding", "r", &format!("{ACCOUNT}, {{kind: Group, name: '?'}}")), &["? `var.x` is not set"])]
fn compares_bindings_by_meaning(#[case] new: String, #[case] expected: &[&str]) {
    assert_eq!(changes(&bound("RoleBinding", "r", ACCOUNT), &new), expected);
}

const GROUP: &str = "[{kind: Group, name: '?a'}]";

fn to(subjects: &str, role: &str) -> String {
    bound("RoleBinding", role, "").replace("subjects: []", &format!("subjects: {subjects}"))
}

#[rstest]
#[case::same(to(GROUP, "r"), to(GROUP, "r"), &[])]
#[case::same_role_elsewhere(to(GROUP, "elsewhere"), to(GROUP, "elsewhere"), &[])]
#[case::same_unknown_role(to(GROUP, "'?r'"), to(GROUP, "'?r'"), &[])]
#[case::other_unknown_role(to(GROUP, "'?r'"), to(GROUP, "'?s'"), &["? `var.x` is not set"])]
#[case::swapped(
    to(GROUP, "r"),
    to("[{kind: Group, name: '?b'}]", "r"),
    &["+ Group <var.x>: get pods in namespace a", "- Group <var.x #2>: get pods in namespace a"])]
#[case::a_name_that_looks_the_same(
    to("[{kind: Group, name: <var.x>}]", "r"),
    to(GROUP, "r"),
    &["+ Group <var.x #2>: get pods in namespace a", "- Group <var.x>: get pods in namespace a"])]
#[case::another_beside_it(to(GROUP, "r"), to("[{kind: Group, name: '?a'}, {kind: User, name: u}]", "r"), &["+ User u: get pods in namespace a"])]
#[case::more_for_it(to(GROUP, "r"), to(GROUP, "r").replace("nodes", "secrets"), &["+ Group <var.x>: get secrets in namespace a"])]
#[case::more_for_a_list(to("'?a'", "r"), to("'?a'", "r").replace("nodes", "secrets"), &["+ Subject <var.x>: get secrets in namespace a"])]
fn unknown_subjects_are_the_same_only_by_identity(#[case] old: String, #[case] new: String, #[case] expected: &[&str]) {
    assert_eq!(changes(&old, &new), expected);
}

#[test]
fn a_binding_finds_the_role_with_its_own_unknown_name_and_namespace() {
    let side = |verbs: &str| {
        format!(
            "{{kind: Role, metadata: {{name: '?r', namespace: '?n'}}, rules: [{}]}}
             {{kind: RoleBinding, metadata: {{name: b, namespace: '?n'}}, roleRef: {{kind: Role, name: '?r'}}, subjects: [{{kind: User, name: u}}]}}",
            rule(verbs, "resources: [pods]")
        )
    };
    assert_eq!(changes(&side("get"), &side("get")), [""; 0]);
    assert_eq!(changes(&side("get"), &side("get, list")), ["+ User u: list pods in namespace <var.x>"]);
}

#[test]
fn a_label_widens_admin_edit_and_view_though_nobody_is_bound() {
    let role = "{kind: ClusterRole, metadata: {name: x, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}, rules: [{verbs: [get], apiGroups: [x.io], resources: [things]}]}";
    let gained = ["admin", "edit", "view"].map(|role| format!("+ ClusterRole {role}: get things.x.io"));
    assert_eq!(changes("", role), gained);
}

#[test]
fn a_role_whose_bindings_are_elsewhere_is_compared_itself() {
    assert_eq!(
        changes(ROLE, &ROLE.replace("nodes", "secrets")),
        ["+ ClusterRole r: get secrets", "- ClusterRole r: get nodes"]
    );
    let spare = ROLE.replace("name: r", "name: spare");
    assert_eq!(changes(&alice_with(""), &(alice_with("") + &spare)), [""; 0]);
}

#[test]
fn dangerous_gains_come_first() {
    let rules = rule("get", "resources: [configmaps]")
        + &rule("'*'", "resources: [events]")
        + &rule("create", "resources: [pods/exec]")
        + &rule("list", "resources: [secrets]");
    let gained = compare(&load(&alice_with("")).authorizer, &load(&alice_with(&rules)).authorizer).gained;
    let dangers: Vec<_> = gained.iter().map(|change| change.dangers.first().copied()).collect();
    assert_eq!(dangers, [Some(Danger::Secrets), Some(Danger::Exec), Some(Danger::Wildcard), None]);
}
