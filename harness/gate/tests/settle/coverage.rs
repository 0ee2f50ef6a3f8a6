//! How `check` settles: what it did not judge, and what each environment comes to.

use rstest::rstest;
use seatrial_gate::CheckOptions;
use seatrial_gate::controller::Subnets;
use seatrial_inputs::Repository;
use seatrial_report::{Report, Severity};
use serde_json::{Value, json};

use crate::breaks::{all_but, deployment, ingress};
use crate::{Files, binding, blocks, check, config, object, omits, policy, repository, says};

const GUARD: &str = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, spec: {ingress: []}}";
const NEEDED: &str = "elasticloadbalancing:CreateListener";

fn tagged(files: Files) -> Report {
    let mut options = CheckOptions::default();
    options.controller.subnets = Some(Subnets::Tagged);
    seatrial_gate::check(&repository("all", files), &options).unwrap()
}

fn verdicts(report: &Report) -> String {
    let all = report.extra["controllers"].as_array().unwrap().iter();
    Vec::from_iter(all.map(|it| format!("{} {}", it["environment"], it["verdict"]).replace('"', ""))).join(", ")
}

#[test]
fn every_item_is_counted_once() {
    let inert =
        object("v1", "LimitRange", "a", "") + &object("v1", "ConfigMap", "a", "") + &object("v1", "Secret", "a", "");
    let [dev, prod] = ["a", "b"].map(|group| binding("a", "view", group));
    let report = check(&[
        ("a.yaml", GUARD),
        ("b.yaml", &inert),
        ("dev/a.yaml", &dev),
        ("prod/a.yaml", &prod),
        ("a.json", &policy("s3:*")),
    ]);
    let entry = json!({
        "item": "NetworkPolicy a",
        "location": {"file": "all/a.yaml", "line": 1, "column": 1},
        "reason": "what `NetworkPolicy.networking.k8s.io` does to access is not modelled",
    });
    assert_eq!(report.extra["coverage"], json!({"judged": 3, "inert": 3, "not_judged": [entry]}));
    says(&report, "coverage: 3 judged, 3 inert, 1 not judged");
    assert_eq!(report.judged, ["policy all/a.json", "RoleBinding shop/a"]);
    omits(&check(&[("a.json", &policy("s3:*"))]), "coverage");
}

#[rstest]
#[case::a_workload(&object("v1", "Service", "a", ""), "no controller that may act on it was simulated")]
#[case::a_pointer(&object("source.toolkit.fluxcd.io/v1", "GitRepository", "a", ""), "what it installs was not read")]
fn what_is_not_judged_has_a_reason(#[case] manifest: &str, #[case] reason: &str) {
    let report = check(&[("a.yaml", manifest), ("a.json", &policy("s3:*"))]);
    assert_eq!(report.extra["coverage"]["not_judged"][0]["reason"], reason);
    blocks(&report, "");
}

#[rstest]
#[case::of_another_kind("acme/dns/aws", "zone = \"a\"", "")]
#[case::for_a_cluster("acme/eks/aws", "", "unknown unread-input")]
#[case::told_of_a_cluster("acme/dns/aws", "cluster_name = \"a\"", "unknown unread-input")]
#[case::handed_a_name("acme/dns/aws", "users = [{ of = aws_iam_role.a.name }]", "unknown unread-input")]
#[case::handed_an_arn("acme/dns/aws", "user = aws_iam_role.b.arn", "unknown unread-input")]
#[case::handed_a_name_that_is_partly_known("acme/dns/aws", "user = aws_iam_role.b.name", "unknown unread-input")]
#[case::handed_another("acme/dns/aws", "user = \"other-${var.x}\"", "")]
#[case::handed_another_unknown("acme/dns/aws", "user = \"web-${var.y}\"", "")]
fn an_unread_module_is_a_doubt_where_it_can_reach_a_verdict(
    #[case] source: &str,
    #[case] given: &str,
    #[case] expected: &str,
) {
    let text = format!(
        "variable \"x\" {{}}\nvariable \"y\" {{}}\nresource \"aws_iam_role\" \"a\" {{ name = \"app\" }}\n\
         resource \"aws_iam_role\" \"b\" {{ name = \"web-${{var.x}}\" }}\nmodule \"m\" {{\n source = \"{source}\"\n {given}\n}}"
    );
    let mut report = check(&[("main.tf", &text)]);
    report.findings.retain(|finding| finding.rule != "unknown-policy");
    blocks(&report, expected);
}

#[rstest]
#[case::a_syntax_error("a.yaml", "apiVersion: v1\nkind: Service\nmetadata: [", "unknown unread-input")]
#[case::a_malformed_object("a.yaml", &object("rbac.authorization.k8s.io/v1", "Role", "a", "rules: 1"), "unknown unread-input")]
#[case::a_template("chart/templates/a.yaml", "apiVersion: v1\nkind: Service\nspec:\n{{ toYaml .Values }}", "")]
#[case::encrypted_variables("terraform.tfvars", "\0GITCRYPT\0x", "")]
fn a_file_that_cannot_be_used_stops_nothing_else(#[case] name: &str, #[case] text: &str, #[case] expected: &str) {
    let report = check(&[(name, text), ("main.tf", "variable \"a\" {}"), ("a.json", &policy("s3:*"))]);
    blocks(&report, expected);
    assert!(report.judged.contains(&"policy all/a.json".into()));
}

#[test]
fn one_that_was_named_is_bad_usage() {
    let named = Repository::from_texts([("a.yaml", object("rbac.authorization.k8s.io/v1", "Role", "a", "rules: 1"))]);
    assert!(seatrial_gate::check(&named.unwrap(), &CheckOptions::default()).is_err());
}

#[test]
fn each_environment_has_its_own_verdict() {
    let (controller, web) = (deployment("2.12.0"), ingress("alb", 80));
    let files = [
        ("lbc.yaml", &*controller),
        ("web.yaml", &web),
        ("dev/a.json", &all_but("s3:*")),
        ("prod/a.json", &all_but(NEEDED)),
        ("qa/a.yaml", GUARD),
    ];
    let report = tagged(&files);
    assert_eq!(verdicts(&report), "dev pass, prod fail, qa unknown");
    says(&report, "prod: controller lbc@2.12.0");
    omits(&tagged(&files[..3]), "dev: controller");
}

#[rstest]
#[case::its_workload("Ingress", "unknown")]
#[case::the_controller("Deployment", "unknown")]
#[case::something_else("Job", "fail")]
fn an_error_is_not_definite_where_a_patch_may_mend_it(#[case] kind: &str, #[case] verdict: &str) {
    let kustomization =
        format!("resources: [lbc.yaml, web.yaml]\npatches: [{{target: {{kind: {kind}}}, patch: '[]'}}]");
    let files = [
        ("k/lbc.yaml", &*deployment("2.12.0")),
        ("k/web.yaml", &ingress("alb", 80)),
        ("k/kustomization.yaml", &kustomization),
        ("a.json", &all_but(NEEDED)),
    ];
    let report = tagged(&files);
    assert_eq!((report.verdict().as_str(), verdicts(&report)), (verdict, format!("default {verdict}")));
}

#[rstest]
#[case::under_every_grouping(true, "fail")]
#[case::under_some(false, "unknown")]
fn a_failure_that_depends_on_the_grouping_is_not_definite(#[case] is_in_both: bool, #[case] verdict: &str) {
    let [blue, green] = ["2.12.0", if is_in_both { "2.11.0" } else { "2.8.2" }].map(deployment);
    let [east, west] = [80, 81].map(|port| ingress("alb", port));
    let lacking = all_but("elasticloadbalancing:DescribeListenerAttributes");
    let files = [
        ("lbc/blue/a.yaml", &*blue),
        ("lbc/green/a.yaml", &green),
        ("web/east/a.yaml", &east),
        ("web/west/a.yaml", &west),
        ("a.json", &lacking),
    ];
    let report = tagged(&files);
    assert_eq!(report.verdict().as_str(), verdict, "{}", crate::text(&report));
    assert_eq!(verdicts(&report).contains("fail"), is_in_both);
}

#[rstest]
#[case::whole("paths = ['lbc.yaml', 'prod']", Ok("live fail, dev pass"))]
#[case::a_missing_path("paths = ['lbc.yaml', 'prd']", Err("no input lies there"))]
#[case::a_missing_variable_file("paths = ['tf']\nvar-file = 'c.tfvars'", Err("no root module was read with it"))]
fn a_declaration_settles_what_goes_together(#[case] rest: &str, #[case] expected: Result<&str, &str>) {
    let controller = deployment("2.12.0") + &ingress("alb", 80);
    let mut files = vec![("lbc.yaml", controller), ("dev/a.json", all_but("s3:*")), ("prod/a.json", all_but(NEEDED))];
    files.extend(
        rest.contains("tf")
            .then(|| [("tf/main.tf", "variable \"a\" {}".into()), ("tf/b.tfvars", "a = 1".into())])
            .into_iter()
            .flatten(),
    );
    let mut options = CheckOptions::default();
    options.environments =
        config(&format!("[[environment]]\nname = 'live'\nsubnets = 'tagged'\n{rest}")).settings.environments;
    let files = Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_str())));
    match (seatrial_gate::check(&repository("all", &files), &options), expected) {
        (Err(errors), Err(part)) => assert!(errors[0].message.contains(part), "{errors:?}"),
        (found, expected) => assert_eq!(Value::from(verdicts(&found.unwrap())), expected.unwrap()),
    }
}

#[rstest]
#[case::of_one("live", Some(json!([null, "live"])))]
#[case::of_none("other", None)]
fn a_role_that_is_named_may_be_of_one_environment(#[case] name: &str, #[case] expected: Option<Value>) {
    let spec = json!({"name": "live", "inlinePolicies": {"own": all_but("s3:*")}});
    let role = object("iam.services.k8s.aws/v1alpha1", "Role", "a", &format!("spec: {spec}"));
    let mut options = CheckOptions::default();
    (options.controller.controllers, options.controller.role) = (vec!["lbc@2.13.4".into()], Some(name.into()));
    let report = seatrial_gate::check(&repository("all", &[("prod/a.yaml", &role), ("dev/a.yaml", GUARD)]), &options);
    let roles =
        |report: Report| report.extra["controllers"].as_array().unwrap().iter().map(|it| it["role"].clone()).collect();
    assert_eq!(report.ok().map(roles), expected);
}

#[test]
fn a_controller_that_was_not_simulated_does_not_pass() {
    let report = tagged(&[("lbc.yaml", &deployment("2.12.0")), ("a.yaml", &crate::cluster_role("a", "pods"))]);
    assert_eq!((verdicts(&report), crate::from(Severity::Unknown, &report)), ("default unknown".into(), String::new()));
}

#[test]
fn what_a_controller_was_simulated_for_is_told_once() {
    let report = tagged(&[
        ("lbc.yaml", &deployment("2.12.0")),
        ("dev/a.json", &all_but("s3:A")),
        ("qa/a.json", &all_but("s3:B")),
    ]);
    assert_eq!(report.tables.len(), 1);
    assert!(report.extra.contains_key("features"));
}

#[test]
fn two_faults_of_one_kind_keep_their_own_environments() {
    let bad = object("rbac.authorization.k8s.io/v1", "Role", "a", "rules: 1");
    let report = check(&[("dev/a.yaml", &bad), ("prod/a.yaml", &bad)]);
    assert_eq!(Vec::from_iter(report.findings.iter().map(|it| it.environments.join(" "))), ["dev", "prod"]);
}

#[test]
fn a_fault_that_two_judges_meet_is_told_once() {
    let trust = json!({"Statement": {"Effect": "allow", "Action": "sts:AssumeRole", "Principal": "*"}}).to_string();
    let spec = json!({"name": "a", "assumeRolePolicyDocument": trust, "inlinePolicies": {"own": all_but("s3:*")}});
    let role = object("iam.services.k8s.aws/v1alpha1", "Role", "a", &format!("spec: {spec}"));
    blocks(&tagged(&[("lbc.yaml", &deployment("2.12.0")), ("a.yaml", &role)]), "error invalid-policy");

    let [one, other] =
        ["a", "b"].map(|name| format!("apiVersion: v1\nkind: Service\n# alb.ingress.{name}\nmetadata: ["));
    let files = [("lbc.yaml", &*deployment("2.12.0")), ("a.yaml", &one), ("b.yaml", &other.replace("alb.", ""))];
    blocks(&tagged(&files), "unknown unread-input, unknown unread-input");
}

#[test]
fn a_kustomization_softens_only_what_it_applies() {
    let bad = |name| binding(name, "view", "all").replace("kind: Group", "kind: group");
    let kustomization = "resources: [a.yaml]\nnamespace: b";
    let report = check(&[("k/a.yaml", &bad("a")), ("k/kustomization.yaml", kustomization), ("z/a.yaml", &bad("b"))]);
    blocks(&report, "error rbac-invalid, unknown rbac-invalid, unknown unread-input");
    assert_eq!(report.extra["coverage"]["inert"], 0);
}

#[test]
fn a_setting_that_was_judged_is_not_inert() {
    let setting = object("v1", "ConfigMap", "a", "");
    let kustomization = "resources: [a.yaml]\npatches: [{target: {kind: RoleBinding}, patch: '[]'}]\nimages: []";
    let report = tagged(&[("a.yaml", &(deployment("2.12.0") + &setting)), ("kustomization.yaml", kustomization)]);
    assert_eq!(report.extra["coverage"]["inert"], 1, "{}", report.extra["coverage"]);
}

#[test]
fn a_variable_that_nothing_declares_may_be_misspelt() {
    let mut options = seatrial_inputs::LoadOptions::default();
    options.variables.push(("nothing".into(), "a".into()));
    let folder = crate::Folder([("a.json".into(), policy("s3:*"))].into());
    let repository = options.collect_from(&folder, &[".".into()]).unwrap();
    blocks(&seatrial_gate::check(&repository, &CheckOptions::default()).unwrap(), "unknown unused-option");
}
