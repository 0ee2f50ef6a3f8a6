//! `rbac can` and `who-can`, and RBAC in `diff`.

use rstest::rstest;
use serde_json::json;

use crate::support::{Project, Ran, seatrial, seatrial_with_stdin};

const OLD: &str = "fixtures/rbac/edge-configmap-lock.yaml";
const NEW: &str = "fixtures/rbac/edge-lease-lock.yaml";
const PROXY: &str = "system:serviceaccount:edge:proxy";

fn can(question: &str, file: &str) -> Ran {
    seatrial(&format!("rbac can {question} --as {PROXY} -f {file}").split(' ').collect::<Vec<_>>())
}

#[test]
fn can_names_what_decides() {
    let answers = ["get leases/proxy-leader -n edge", "get leases/other -n edge", "list secrets -A"]
        .map(|question| can(question, NEW));
    insta::assert_snapshot!(answers.map(|ran| ran.to_string()).concat());
}

#[rstest]
#[case("list svc -n edge", 0)]
#[case("list Service -n edge", 0)]
#[case("list services", 1)]
#[case("get leases.v1.coordination.k8s.io/proxy-leader -n edge", 0)]
#[case("get services/web --subresource proxy -n edge", 1)]
#[case("get /version", 0)]
#[case("get /metrics", 1)]
#[case("delete nodes --as-group system:masters", 0)]
#[case("get pods --kubernetes-version 1.12", 2)]
fn can_takes_kubectls_words(#[case] question: &str, #[case] code: i32) {
    can(question, NEW).exits(code);
}

#[test]
fn can_answers_in_json() {
    let answer = can("list secrets -n edge --format json", NEW).exits(0).json();
    assert_eq!((&answer["version"], &answer["allowed"]), (&json!(1), &json!(true)));
    assert_eq!(answer["grant"]["binding"]["name"], "RoleBinding edge/proxy");
    assert_eq!(answer["grant"]["rule"]["location"], json!({"file": NEW, "line": 18}));
}

fn project(rule: &str) -> Project {
    let manifests = format!(
        "apiVersion: v1
kind: List
items:
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {{name: r}}
  rules: [{{{rule}}}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {{name: b}}
  roleRef: {{kind: Role, name: r}}
  subjects: [{{kind: User, name: alice}}]
"
    );
    Project::new(&[("rbac.yaml", &manifests)])
}

#[rstest]
#[case(
    "verbs: [create], apiGroups: [''], resources: [configmaps], resourceNames: [x]",
    "create cm/x",
    1,
    "the name is left out"
)]
#[case("verbs: [get], apiGroups: [''], resources: [nodes]", "get nodes", 1, "at the cluster scope")]
#[case("verbs: [get], apiGroups: [x.io], resources: [things]", "get things", 0, "put in `default`")]
#[case("verbs: [get], apiGroups: [x.io], resources: [things]", "get things -n a --default-namespace a", 0, "Role a/r")]
#[case(
    "verbs: [get], apiGroups: [x.io, y.io], resources: [things]",
    "get things",
    2,
    "write `things.x.io` or `things.y.io`"
)]
#[case("verbs: [get], resources: [pods]", "get pods", 2, "rbac.yaml:7")]
fn can_answers_for_the_real_request(#[case] rule: &str, #[case] question: &str, #[case] code: i32, #[case] text: &str) {
    project(rule)
        .seatrial(&format!("rbac can {question} --as alice -f .").split(' ').collect::<Vec<_>>())
        .exits(code)
        .says(text);
}

#[test]
fn a_file_that_was_not_read_leaves_a_no_in_doubt() {
    let project = project("verbs: [get], apiGroups: [''], resources: [pods]");
    project.write("more.yaml", "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nrules: [\n");
    project.seatrial(&["rbac", "can", "get", "pods", "--as", "alice", "-f", "."]).exits(0);
    project.seatrial(&["rbac", "can", "list", "pods", "--as", "alice", "-f", "."]).exits(3).says("more.yaml");
}

#[test]
fn batch_adds_no_groups_and_goes_on_after_a_bad_line() {
    let version = |groups: &[&str]| json!({"user": "a", "groups": groups, "nonResourceAttributes": {"verb": "get", "path": "/version"}});
    let good = format!("\u{feff}{}\r\n\n{}\n", version(&[]), version(&["system:authenticated"]));
    let batch = |input: &str| seatrial_with_stdin(&["rbac", "can", "--batch", "-f", NEW], input);
    assert_eq!(batch(&good).exits(0).stdout, "{\"allowed\":false}\n{\"allowed\":true}\n");
    let answers = batch(&format!("{good}{{\n{}", version(&[]))).exits(2).stdout;
    assert_eq!(
        answers.lines().skip(2).collect::<Vec<_>>(),
        [r#"{"error":"line 4: invalid JSON at column 1"}"#, r#"{"allowed":false}"#]
    );
}

#[test]
fn who_can_lists_each_route() {
    insta::assert_snapshot!(seatrial(&["rbac", "who-can", "list", "secrets", "-n", "edge", "-f", NEW]));
    let reaches = |more: &[&str]| {
        seatrial(&[&["rbac", "who-can", "list", "secrets", "-f", NEW], more].concat())
            .exits(0)
            .stdout
            .contains("edge/proxy")
    };
    assert_eq!([reaches(&[]), reaches(&["-n", "shop"]), reaches(&["-A"])], [true, false, false]);
}

#[test]
fn diff_shows_the_dangerous_gain_first() {
    insta::assert_snapshot!(seatrial(&["diff", OLD, NEW]).exits(1));
}

#[test]
fn every_witness_of_a_diff_can_be_asked_again() {
    let diff = seatrial(&["diff", OLD, NEW, "--format", "json"]).json();
    for (list, has, lacks) in [("gained", NEW, OLD), ("lost", OLD, NEW)] {
        let witnesses: Vec<_> =
            diff[list].as_array().unwrap().iter().map(|change| change["witness"].to_string()).collect();
        assert!(!witnesses.is_empty());
        for (file, allowed) in [(has, true), (lacks, false)] {
            let answers =
                seatrial_with_stdin(&["rbac", "can", "--batch", "-f", file], &witnesses.join("\n")).exits(0).stdout;
            assert_eq!(answers, format!("{{\"allowed\":{allowed}}}\n").repeat(witnesses.len()));
        }
    }
}

#[test]
fn environments_that_disagree_are_named() {
    let role = |verb| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: r}}, \
             rules: [{{apiGroups: [''], resources: [pods], verbs: [{verb}]}}]}}"
        )
    };
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b}, \
                   roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: User, name: ci}]}";
    let files = [("prod.yaml", &*role("get")), ("staging.yaml", &role("list")), ("binding.yaml", binding)];
    let project = crate::support::Project::new(&files);
    let can = |more: &[&str]| project.seatrial(&[&["rbac", "can", "--as=ci"], more, &["-f", "."]].concat());
    can(&["get", "pods"]).exits(3).says("no in staging; yes in prod");
    can(&["get", "pods", "--environment=prod"]).exits(0);
    can(&["delete", "pods"]).exits(1);
    project.seatrial(&["rbac", "who-can", "list", "pods", "-f", "."]).exits(0).says("ENVIRONMENT");
}
