//! What is stored and cannot work.

use rstest::rstest;

use crate::load;

fn lints(yaml: &str) -> Vec<String> {
    load(yaml).lints().iter().map(|lint| format!("{}: {}; {}", lint.rule, lint.message, lint.help)).collect()
}

fn assert_one(lints: &[String], part: &str) {
    assert!(matches!(lints, [only] if only.contains(part)), "{lints:#?}");
}

#[rstest]
#[case("verbs: [get], apiGroups: [''], resources: ['pods/*']", "`pods/*` is not a wildcard")]
#[case("verbs: [get], apiGroups: ['*'], resources: ['*/*']", "`*/*` is not a wildcard")]
#[case("verbs: [get], apiGroups: [''], resources: [Pod]", "write `pods`")]
#[case("verbs: [get], apiGroups: [''], resources: [pods/logs]", "write `pods/log`")]
#[case("verbs: [get], apiGroups: ['', extensions], resources: [pods, deployments]", "add `\"apps\"`")]
#[case("verbs: [get], apiGroups: [apps/v1], resources: [deployments]", "write `apps`")]
#[case("verbs: [get], apiGroups: [v1], resources: [pods]", "the core group")]
#[case("verbs: [GET], apiGroups: [x.io], resources: [things]", "write `get`")]
#[case("verbs: [wacth], apiGroups: [''], resources: [pods]", "write `watch`")]
#[case("verbs: [list], apiGroups: [''], resources: [nodes]", "a Role cannot grant it")]
#[case("verbs: [get], apiGroups: [''], resources: [secrets], resourceNames: ['tls-*']", "has no wildcards")]
#[case(
    "verbs: [get, create], apiGroups: [''], resources: [configmaps], resourceNames: [x]",
    "rbac-limited-by-name: `create`"
)]
#[case("verbs: [deletecollection], apiGroups: [''], resources: [pods], resourceNames: [x]", "grant `delete`")]
#[case("verbs: [get], apiGroups: [''], resources: [secrets], resourceName: [x]", "write `resourceNames`")]
fn warns_of_a_rule(#[case] rule: &str, #[case] part: &str) {
    assert_one(&lints(&format!("{{kind: Role, metadata: {{name: r}}, rules: [{{{rule}}}]}}")), part);
}

#[rstest]
#[case("{verbs: [create], apiGroups: [''], resources: [pods/eviction], resourceNames: [p]}")]
#[case(
    "{verbs: [create, get], apiGroups: [''], resources: [pods], resourceNames: [p]}, {verbs: [create], apiGroups: [''], resources: [pods]}"
)]
#[case("{verbs: [get], apiGroups: [apps, extensions], resources: [deployments, '*/scale']}")]
#[case(
    "{verbs: [get], apiGroups: [extensions], resources: [jobs]}, {verbs: [get], apiGroups: [batch], resources: [jobs]}"
)]
#[case("{verbs: [get], resources: [pods]}")]
#[case("{verbs: [get], apiGroups: [''], resources: [namespaces]}")]
#[case("{verbs: [bind], apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: [view]}")]
#[case("{verbs: [sync], apiGroups: [x.io], resources: [pod]}")]
#[case("{verbs: [approve], apiGroups: [certificates.k8s.io], resources: [signers], resourceNames: ['x.io/*']}")]
#[case("{verbs: '?', apiGroups: '?', resources: [pod]}")]
fn passes_a_rule_that_can_work(#[case] rules: &str) {
    assert_eq!(lints(&format!("{{kind: Role, metadata: {{name: r}}, rules: [{rules}]}}")), [""; 0]);
}

#[rstest]
#[case("ClusterRole, name: veiw", "User, name: a", "did you mean `view`?")]
#[case("Role, name: view", "User, name: a", "check `roleRef.kind`")]
#[case("Role, name: extension-apiserver-authentication-reader", "User, name: a", "only in its own namespace")]
#[case("ClusterRole, name: view", "User, name: 'system:authenticated'", "write `kind: Group`")]
#[case("ClusterRole, name: view", "Group, name: 'system:serviceaccount:a:s'", "write `kind: User`")]
#[case("ClusterRole, name: view", "Group, name: 'system:serviceaccount:a'", "`system:serviceaccounts:a`")]
#[case("ClusterRole, name: view", "User, name: '*'", "no wildcards")]
#[case("ClusterRole, name: edit", "Group, name: 'system:authenticated'", "anyone who can sign in (reads Secrets)")]
fn warns_of_a_binding(#[case] role: &str, #[case] subject: &str, #[case] part: &str) {
    let binding = format!(
        "{{kind: RoleBinding, metadata: {{name: b}}, roleRef: {{kind: {role}}}, subjects: [{{kind: {subject}}}]}}"
    );
    assert_one(&lints(&binding), part);
}

#[test]
fn warns_of_what_is_overwritten() {
    let rules = "rules: [{verbs: [get], apiGroups: [x.io], resources: [things]}]";
    let selector = "aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}]}";
    assert_one(
        &lints(&format!("{{kind: ClusterRole, metadata: {{name: r}}, {selector}, {rules}}}")),
        "rbac-rules-replaced",
    );
    let role = format!("{{kind: Role, metadata: {{name: r}}, {rules}}}\n");
    assert_eq!(lints(&role.repeat(2)), [""; 0]);
    assert_one(&lints(&(role.clone() + &role.replace("get", "list"))), "the one at rbac.yaml:1");
}
