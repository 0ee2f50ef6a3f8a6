//! Decisions, their evidence, and writes as a user.

use rstest::rstest;
use seatrial_rbac::Decision::{self, Allow, Deny, Unknown};
use seatrial_rbac::{Authorizer, Rejection, Request, User, Version, Write};

use crate::{alice_with, load, nodes};

fn alice() -> User {
    User::authenticated("alice", None::<String>)
}

fn get(path: &str) -> Request {
    crate::http::from_http("GET", path)
}

const POD: &str = "/api/v1/namespaces/a/pods/p";
const LOG: &str = "/api/v1/namespaces/a/pods/p/log";
const PODS: &str = "/api/v1/namespaces/a/pods";

#[rstest]
#[case("resources: [pods]", POD, Allow)]
#[case("resources: [pods]", LOG, Deny)]
#[case("resources: [pods/log]", POD, Deny)]
#[case("resources: ['*']", LOG, Allow)]
#[case("resources: ['*/log']", LOG, Allow)]
#[case("resources: ['*/log']", POD, Deny)]
#[case("resources: ['pods/*', '*/*']", LOG, Deny)]
#[case("resources: [pods], resourceNames: ['*']", POD, Deny)]
#[case("resources: [pods], resourceNames: [p]", PODS, Deny)]
#[case("resources: [pods], resourceNames: ['']", PODS, Allow)]
#[case("resources: '?'", POD, Unknown)]
#[case("resources: [pods, '?']", POD, Allow)]
#[case("resources: [nodes], resourceNames: '?'", POD, Deny)]
#[case("resources: [pods], resourceNames: '?'", PODS, Unknown)]
fn a_rule_matches(#[case] rule: &str, #[case] path: &str, #[case] decision: Decision) {
    let cluster = load(&alice_with(&format!("{{verbs: [get, list], apiGroups: [''], {rule}}}"))).authorizer;
    assert_eq!(cluster.decide(&alice(), &get(path)), decision);
}

#[rstest]
#[case("a", "{kind: ClusterRole, name: view}", "[{kind: User, name: alice}]", Allow)]
#[case("b", "{kind: ClusterRole, name: view}", "[{kind: User, name: alice}]", Deny)]
#[case("a", "{kind: Role, name: view}", "[{kind: User, name: alice}]", Deny)]
#[case("a", "{kind: ClusterRole, name: view}", "[{kind: Group, name: alice}]", Deny)]
#[case("'?'", "{kind: ClusterRole, name: view}", "[{kind: User, name: alice}]", Unknown)]
#[case("'?'", "{kind: ClusterRole, name: view}", "[{kind: User, name: bob}]", Deny)]
#[case("a", "{kind: ClusterRole, name: '?'}", "[{kind: User, name: alice}]", Unknown)]
#[case("a", "{kind: ClusterRole, name: view}", "'?'", Unknown)]
#[case("a", "{kind: ClusterRole, name: view}", "[{kind: ServiceAccount, name: '?'}]", Deny)]
fn a_binding_applies(#[case] namespace: &str, #[case] role: &str, #[case] subjects: &str, #[case] decision: Decision) {
    let loaded = load(&format!(
        "{{kind: RoleBinding, metadata: {{name: b, namespace: {namespace}}}, roleRef: {role}, subjects: {subjects}}}"
    ));
    assert!(loaded.refused.is_empty());
    assert_eq!(loaded.authorizer.decide(&alice(), &get(POD)), decision);
}

#[rstest]
#[case("{matchLabels: {team: a}}", "{team: a}", Allow, Deny)]
#[case("{matchLabels: {team: a}}", "{team: b}", Deny, Allow)]
#[case("{matchLabels: {team: b}}, {matchExpressions: [{key: team, operator: Exists}]}", "{team: a}", Allow, Deny)]
#[case(
    "{matchLabels: {team: a}, matchExpressions: [{key: tier, operator: NotIn, values: [x]}]}",
    "{team: a, tier: x}",
    Deny,
    Allow
)]
#[case("{matchLabels: {team: a}}", "{team: '?'}", Unknown, Unknown)]
fn aggregation_replaces_written_rules_once_it_matches(
    #[case] selectors: &str,
    #[case] labels: &str,
    #[case] aggregated: Decision,
    #[case] written: Decision,
) {
    let cluster = load(&format!(
        "{{kind: ClusterRole, metadata: {{name: r}}, aggregationRule: {{clusterRoleSelectors: [{selectors}]}}, rules: [{{verbs: [list], apiGroups: [''], resources: [pods]}}]}}
         {{kind: ClusterRole, metadata: {{name: part, labels: {labels}}}, rules: [{{verbs: [get], apiGroups: [''], resources: [pods]}}]}}
         {{kind: ClusterRoleBinding, metadata: {{name: b}}, roleRef: {{kind: ClusterRole, name: r}}, subjects: [{{kind: User, name: alice}}]}}"
    ))
    .authorizer;
    assert_eq!((cluster.decide(&alice(), &get(POD)), cluster.decide(&alice(), &get(PODS))), (aggregated, written));
}

#[test]
fn past_the_limit_an_aggregated_role_may_allow_anything() {
    let role = |at| {
        format!(
            "{{kind: ClusterRole, metadata: {{name: r{at}}}, aggregationRule: {{clusterRoleSelectors: [{{matchLabels: {{a: b}}}}]}}}}\n"
        )
    };
    let binding = "{kind: ClusterRoleBinding, metadata: {name: b}, roleRef: {kind: ClusterRole, name: r0}, subjects: [{kind: User, name: alice}]}";
    let decide =
        |count| load(&((0..count).map(role).collect::<String>() + binding)).authorizer.decide(&alice(), &get(POD));
    assert_eq!([decide(100), decide(400)], [Deny, Decision::Unknown]);
}

#[test]
fn a_replaced_binding_no_longer_grants() {
    let again = "{kind: ClusterRoleBinding, metadata: {name: b}, roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: User, name: bob}]}";
    let cluster = load(&(alice_with("{verbs: [get], apiGroups: [''], resources: [pods]}") + again)).authorizer;
    assert_eq!(cluster.decide(&alice(), &get(POD)), Deny);
    assert_eq!(cluster.decide(&User::new("bob", None::<String>), &get(POD)), Allow);
}

#[test]
fn the_evidence_names_the_role_that_a_rule_is_aggregated_from() {
    let binding = "{kind: RoleBinding, metadata: {name: b, namespace: a}, roleRef: {kind: ClusterRole, name: admin}, subjects: [{kind: User, name: alice}]}";
    let cluster = load(binding).authorizer;
    let route = "RoleBinding a/b of ClusterRole admin, aggregated from ClusterRole system:aggregate-to-view";
    assert_eq!(cluster.explain(&alice(), &get(POD)).grant.unwrap().route(), route);
    let first = &cluster.who_can(&get(POD))[0];
    assert_eq!((first.subject.to_string().as_str(), first.route().as_str()), ("User alice", route));
    assert_eq!(cluster.explain(&alice(), &get("/api/v1/pods")).nearest.unwrap().1, "it holds only in namespace a");
}

#[rstest]
#[case("{verbs: [list], apiGroups: [''], resources: [pods]}", POD, "it lacks the verb \"get\"")]
#[case("{verbs: [get], apiGroups: [apps], resources: [pods]}", POD, "it lacks the API group \"\"")]
#[case("{verbs: [get], apiGroups: [''], resources: [pods]}", LOG, "it lacks the resource \"pods/log\"")]
#[case(
    "{verbs: [list], apiGroups: [''], resources: [pods], resourceNames: [p]}",
    PODS,
    "it is limited to the names \"p\", and this request has no name"
)]
fn a_denial_names_the_nearest_rule(#[case] rule: &str, #[case] path: &str, #[case] why: &str) {
    assert_eq!(load(&alice_with(rule)).authorizer.explain(&alice(), &get(path)).nearest.unwrap().1, why);
}

#[test]
fn objects_without_a_namespace_go_where_their_bindings_expect_them() {
    let mut nodes = nodes(
        "{kind: ServiceAccount, metadata: {name: s}}
         {kind: ClusterRoleBinding, metadata: {name: b}, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: s, namespace: tools}]}",
    );
    let namespace = |nodes: &[_], given| Authorizer::load(Version::default(), nodes, given).unwrap().namespace;
    assert_eq!((namespace(&nodes, None).as_str(), namespace(&nodes, Some("x")).as_str()), ("tools", "x"));
    nodes.remove(0);
    assert_eq!(namespace(&nodes, None), "default");
}

#[rstest]
#[case("{kind: Role, metadata: {name: r}, rules: [{verbs: get}]}", "`verbs` must be a list, not a string")]
#[case(
    "{kind: ClusterRole, metadata: {name: r, labels: {a: true}}}",
    "a label's value must be a string, not a boolean"
)]
#[case("{kind: RoleBinding, metadata: {name: b}, subjects: [alice]}", "a subject must be an object, not a string")]
fn a_field_of_the_wrong_type_is_bad_input(#[case] yaml: &str, #[case] message: &str) {
    let errors = Authorizer::load(Version::default(), &nodes(yaml), None).unwrap_err();
    assert_eq!(errors[0].to_string(), format!("rbac.yaml:1: {message}"));
}

const WRITER: &str = "{verbs: [create, update], apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings]}, {verbs: [get], apiGroups: [''], resources: [pods]}";
const READS_PODS: &str = "{kind: Role, metadata: {name: new}, rules: [{verbs: [get], apiGroups: [''], resources: [pods], resourceNames: [p]}]}";
const READS_SECRETS: &str =
    "{kind: Role, metadata: {name: new}, rules: [{verbs: [get], apiGroups: [''], resources: [secrets]}]}";
const BINDS_VIEW: &str = "{kind: RoleBinding, metadata: {name: new}, roleRef: {kind: ClusterRole, name: view}}";
const ESCALATE_NEW: &str = "{verbs: [escalate], apiGroups: ['*'], resources: [roles], resourceNames: [new]}";

#[rstest]
#[case("", READS_PODS, Write::Create, "written")]
#[case("", READS_PODS, Write::ApplyNew, "403")]
#[case("", READS_SECRETS, Write::Create, "403")]
#[case("", "{kind: RoleBinding, metadata: {name: new}, roleRef: {kind: Role, name: a/b}}", Write::Create, "400")]
#[case("", "{kind: RoleBinding, metadata: {name: new}, roleRef: {kind: ClusterRole}}", Write::Create, "400")]
#[case(ESCALATE_NEW, READS_SECRETS, Write::Create, "403")]
#[case(ESCALATE_NEW, READS_SECRETS, Write::Update, "written")]
#[case("{verbs: [escalate], apiGroups: ['*'], resources: ['*']}", BINDS_VIEW, Write::Create, "403")]
#[case(
    "{verbs: [bind], apiGroups: ['*'], resources: [clusterroles], resourceNames: [view]}",
    BINDS_VIEW,
    Write::Create,
    "written"
)]
#[case("", "{kind: RoleBinding, metadata: {name: new}, roleRef: {kind: Role, name: gone}}", Write::Create, "404")]
#[case("", "{kind: RoleBinding, metadata: {name: new}, roleRef: {kind: Role, name: '?'}}", Write::Create, "unknown")]
#[case("", "{kind: Role, metadata: {name: new}, rules: '?'}", Write::Create, "unknown")]
#[case("", "{kind: Role, metadata: {name: new}, rules: [{verbs: [get], resources: [pods]}]}", Write::Create, "422")]
#[case("", "{kind: ClusterRole, metadata: {name: new}}", Write::Create, "403")]
fn nobody_hands_out_what_they_do_not_hold(
    #[case] more: &str,
    #[case] object: &str,
    #[case] how: Write,
    #[case] outcome: &str,
) {
    let mut cluster = load(&alice_with(&format!("{WRITER}, {more}"))).authorizer;
    let seen = match cluster.write(&alice(), &nodes(object)[0], "a", how) {
        Ok(()) => "written".to_owned(),
        Err(Rejection::Refused(refusal)) => refusal.status.to_string(),
        Err(Rejection::Unknown(_)) => "unknown".to_owned(),
    };
    assert_eq!(seen, outcome);
}

#[test]
fn a_written_binding_takes_effect_and_its_name_is_taken() {
    let mut cluster = Authorizer::new(Version::default());
    let root = User::authenticated("root", ["system:masters"]);
    let binding = &nodes(
        "{kind: RoleBinding, metadata: {name: b}, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: alice}]}",
    )[0];
    assert!(cluster.write(&alice(), binding, "a", Write::Create).is_err());
    assert_eq!(cluster.decide(&alice(), &get(POD)), Deny);
    cluster.write(&root, binding, "a", Write::Create).unwrap();
    assert_eq!(cluster.decide(&alice(), &get(POD)), Allow);
    let again = cluster.write(&root, binding, "a", Write::Create).unwrap_err();
    assert_eq!(again.to_string(), "rolebindings.rbac.authorization.k8s.io \"b\" already exists");
}

#[test]
fn a_refusal_lists_verbs_in_the_servers_order() {
    let role = READS_SECRETS.replace("[get]", "[get, list], resourceNames: [x, x]");
    let mut cluster = load(&alice_with(WRITER)).authorizer;
    let refusal = cluster.write(&alice(), &nodes(&role)[0], "a", Write::Create).unwrap_err().to_string();
    assert!(refusal.ends_with(r#"ResourceNames:["x"], Verbs:["get" "get" "list" "list"]}"#), "{refusal}");
}
