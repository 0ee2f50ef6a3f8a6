//! `diff` and `gate` on files and folders, and `check --covers`.

use rstest::rstest;
use seatrial_testkit::corpus;
use serde_json::{Value, json};

use crate::support::{Project, Ran, root, seatrial, seatrial_with_stdin};

const BEFORE: &str = "fixtures/policies/before-2.13.json";
const AFTER: &str = "fixtures/policies/for-2.13.json";

pub(crate) fn fixture(name: &str) -> String {
    std::fs::read_to_string(root().join(name)).unwrap_or_default()
}

pub(crate) fn allow(action: &str, resource: &str) -> String {
    json!({ "Version": "2012-10-17", "Statement": [{ "Effect": "Allow", "Action": action, "Resource": resource }] })
        .to_string()
}

/// The rules of the findings of one severity.
pub(crate) fn rules(ran: &Ran, severity: &str) -> Vec<String> {
    let findings = ran.json()["findings"].as_array().cloned().unwrap_or_default();
    let found = findings.iter().filter(|finding| finding["severity"] == severity);
    found.filter_map(|finding| finding["rule"].as_str().map(str::to_owned)).collect()
}

#[test]
fn diff_gives_a_witness() {
    let json = seatrial(&["diff", BEFORE, AFTER, "--format", "json"]).exits(1).json();
    assert_eq!((&json["version"], &json["relation"], &json["lost"]), (&json!(1), &json!("wider"), &json!([])));
    assert_eq!(json["gained"][0]["witness"]["action"], "ec2:DescribeRouteTables");
    seatrial_with_stdin(&["diff", "-", AFTER], &fixture(AFTER)).exits(0).says("equal");
    seatrial(&["diff", AFTER]).exits(2).says("not a Terraform plan");
    seatrial(&["diff", "-", "-"]).exits(2);
    seatrial(&["gate"]).exits(2).says("needs two sides");
}

#[test]
fn a_gain_is_explained() {
    insta::assert_snapshot!(seatrial(&["gate", BEFORE, AFTER, "--controller", "lbc@2.13.4", "--subnets", "tagged"]));
}

#[test]
fn the_waiver_that_the_gate_prints_is_enough_once_it_has_a_reason() {
    let project = Project::new(&[("old.json", &allow("s3:GetObject", "*")), ("new.json", &allow("s3:*Object", "*"))]);
    let args = ["gate", "old.json", "new.json", "--format", "json"];
    let json = project.seatrial(&args).exits(1).json();
    let waivers: Vec<_> =
        json["findings"].as_array().unwrap().iter().filter_map(|found| found["fix"].as_str()).collect();
    let config = format!("version = 1\n{}", waivers.join("\n"));
    project.write("seatrial.toml", &config);
    project.seatrial(&args).exits(2);
    project.write("seatrial.toml", config.replace("reason = \"\"", "reason = \"uploads\""));
    assert!(rules(&project.seatrial(&args).exits(0), "note").contains(&"waiver-used".into()));
    let unchanged = project.seatrial(&["gate", "new.json", "new.json", "--format", "json"]).exits(0);
    assert!(rules(&unchanged, "note").contains(&"waiver-unused".into()));
}

fn template(roles: &[(&str, &str)]) -> String {
    let statement = json!({ "Effect": "Allow", "Principal": { "Service": "pods.eks.amazonaws.com" }, "Action": ["sts:AssumeRole", "sts:TagSession"] });
    let trust = json!({ "Version": "2012-10-17", "Statement": [statement] });
    let role = |(name, policy): &(&str, &str)| {
        let policies =
            json!([{ "PolicyName": "p", "PolicyDocument": serde_json::from_str::<Value>(policy).unwrap_or_default() }]);
        (
            (*name).to_owned(),
            json!({ "Type": "AWS::IAM::Role", "Properties": { "RoleName": name, "AssumeRolePolicyDocument": trust, "Policies": policies } }),
        )
    };
    json!({ "AWSTemplateFormatVersion": "2010-09-09", "Resources": Value::Object(roles.iter().map(role).collect()) })
        .to_string()
}

#[rstest]
#[case::no_waiver("", 1)]
#[case::for_this_role("role = 'web'", 0)]
#[case::for_another_role("role = 'lbc'", 1)]
#[case::with_a_condition("role = 'web'\ncondition.Bool.'aws:SecureTransport' = 'true'", 1)]
fn the_controllers_needs_excuse_no_other_role(#[case] terms: &str, #[case] code: i32) {
    let (own, subnets, all) =
        (fixture(AFTER), allow("ec2:DescribeSubnets", "*"), allow("ec2:DescribeRouteTables", "*"));
    let (old, new) = (template(&[("lbc", &own), ("web", &subnets)]), template(&[("lbc", &own), ("web", &all)]));
    let project = Project::new(&[("old.json", &old), ("new.json", &new)]);
    if !terms.is_empty() {
        let config =
            format!("version = 1\n[[waiver]]\nreason = 'r'\naction = 'ec2:Describe*'\nresource = '*'\n{terms}");
        project.write("seatrial.toml", config);
    }
    project
        .seatrial(&["gate", "old.json", "new.json", "--controller=lbc@2.13.4", "--role=lbc", "--subnets=tagged"])
        .exits(code);
}

#[test]
fn a_shared_policy_option_cannot_vouch_for_a_loss() {
    let args = ["gate", AFTER, BEFORE, "--policy", AFTER, "--controller=lbc@2.13.4", "--subnets=untagged"];
    seatrial(&args).exits(3).says("change-not-played");
}

#[rstest]
#[case::all_of_it("verb = ['get', 'list']\nnamespace = 'shop'", 0)]
#[case::any_verb("verb = '*'\nnamespace = 'shop'", 0)]
#[case::one_verb("verb = 'get'\nnamespace = 'shop'", 1)]
#[case::one_name("verb = '*'\nnamespace = 'shop'\nname = 'tls'", 1)]
#[case::elsewhere("verb = '*'\nnamespace = 'bank'", 1)]
fn a_waiver_of_rights(#[case] terms: &str, #[case] code: i32) {
    let rbac = |resources: &str| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: r, namespace: shop}},
               rules: [{{apiGroups: [''], resources: [{resources}], verbs: [get, list]}}]}}\n---\n\
             {{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{name: r, namespace: shop}},
               roleRef: {{kind: Role, name: r}}, subjects: [{{kind: ServiceAccount, name: web}}]}}"
        )
    };
    let config = format!(
        "version = 1\n[[waiver]]\nreason = 'r'\nsubject = 'ServiceAccount shop/web'\nresource = 'secrets'\n{terms}"
    );
    let project =
        Project::new(&[("old.yaml", &rbac("pods")), ("new.yaml", &rbac("pods, secrets")), ("seatrial.toml", &config)]);
    project.seatrial(&["gate", "old.yaml", "new.yaml"]).exits(code);
}

#[rstest]
#[case("198.51.100.0/24", "api", 0)]
#[case("198.51.0.0/16", "api", 0)]
#[case("198.51.100.0/25", "api", 1)]
#[case("198.51.100.0/24", "ssh", 1)]
fn a_waiver_of_addresses(#[case] source: &str, #[case] target: &str, #[case] code: i32) {
    let cluster = |ranges: &str| {
        format!(
            "apiVersion: hypershift.openshift.io/v1beta1\nkind: HostedCluster\nmetadata: {{name: shop, namespace: clusters}}\n\
             spec:\n  platform: {{type: AWS, aws: {{endpointAccess: Public}}}}\n  networking: {{apiServer: {{allowedCIDRBlocks: [{ranges}]}}}}\n  \
             services: [{{service: APIServer, servicePublishingStrategy: {{type: LoadBalancer}}}}]\n"
        )
    };
    let config = format!("version = 1\n[[waiver]]\nreason = 'r'\nsource = '{source}'\ntarget = '{target}'");
    let (old, new) = (cluster("192.0.2.0/24"), cluster("192.0.2.0/24, 198.51.100.0/24"));
    Project::new(&[("old.yaml", &old), ("new.yaml", &new), ("seatrial.toml", &config)])
        .seatrial(&["gate", "old.yaml", "new.yaml"])
        .exits(code);
}

#[test]
fn covers_says_what_upstream_allows_and_this_does_not() {
    let ran = seatrial(&["check", "--policy", BEFORE, "--covers", AFTER, "--format", "json"]).exits(1);
    assert_eq!(rules(&ran.says("ec2:DescribeRouteTables"), "error"), ["upstream-not-covered"]);
    seatrial(&["check", AFTER, "--covers", BEFORE]).exits(0);
}

#[test]
#[ignore = "needs SEATRIAL_CORPUS"]
fn the_bump_of_the_real_module() {
    let inputs = corpus("inputs");
    let plan = |name: &str| inputs.join(format!("irsa-{name}.plan.json")).display().to_string();
    let (old, new, unknown) = (plan("v5.55.0"), plan("v5.56.0"), plan("v5.55.0-unknown"));
    let json = seatrial(&["gate", &old, &new, "--controller=lbc@2.13.4", "--format=json"]).exits(0).json();
    let actions =
        |side: &str| Vec::from_iter(json[side].as_array().unwrap().iter().map(|change| &change["witness"]["action"]));
    assert_eq!(actions("gained"), ["ec2:DescribeRouteTables"]);
    assert!(
        !actions("lost").is_empty() && actions("lost").iter().all(|action| **action == "elasticloadbalancing:AddTags")
    );
    seatrial(&["gate", &old, &new]).exits(1);
    seatrial(&["gate", &new, &old, "--controller=lbc@2.13.4", "--subnets=untagged"]).exits(1);
    seatrial(&["gate", &old, &unknown, "--controller=lbc@2.13.4"]).exits(3);
    seatrial(&["gate", &old, &unknown]).exits(3);
}

#[test]
#[ignore = "needs SEATRIAL_CORPUS"]
fn only_the_controller_moves_under_a_real_policy() {
    let policy = corpus("policies/downstream/eksctl-v0.191.0.json");
    let policy = policy.to_str().unwrap();
    seatrial(&["gate", policy, policy, "--from-controller=lbc@2.8.2", "--controller=lbc@2.9.2"])
        .exits(1)
        .says("DescribeListenerAttributes");
    seatrial(&["gate", policy, policy, "--controller=lbc@2.8.2"]).exits(0);
}

#[test]
#[ignore = "needs SEATRIAL_CORPUS"]
fn only_a_condition_is_dropped_from_upstreams_policy() {
    let path = corpus("policies/lbc/v2.13.0.json");
    let mut policy: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let statement = json!({ "Effect": "Allow", "Action": "elasticloadbalancing:DeleteLoadBalancer", "Resource": "*" });
    policy["Statement"].as_array_mut().unwrap().push(statement);
    let args = ["gate", path.to_str().unwrap(), "-", "--controller=lbc@2.13.4"];
    seatrial_with_stdin(&args, &policy.to_string()).exits(1).says("DeleteLoadBalancer");
}
