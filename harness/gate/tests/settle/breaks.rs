//! What a change breaks, and what was broken before it.

use rstest::rstest;
use seatrial_gate::controller::Subnets;
use seatrial_inputs::Inputs;
use seatrial_report::{Report, Severity};
use serde_json::json;

use crate::{Files, GONE, blocks, from, gate, judged, object, omits, policy, says, sides, warns};

pub(crate) fn all_but(action: &str) -> String {
    let deny = json!({"Effect": "Deny", "Action": action, "Resource": "*"});
    let allow = json!({"Effect": "Allow", "Action": ["elasticloadbalancing:*", "*"], "Resource": "*"});
    json!({"Version": "2012-10-17", "Statement": [allow, deny]}).to_string()
}

pub(crate) fn ingress(class: &str, port: u16) -> String {
    let backend = format!("defaultBackend: {{service: {{name: web, port: {{number: {port}}}}}}}");
    let ingress =
        object("networking.k8s.io/v1", "Ingress", "web", &format!("spec: {{ingressClassName: {class}, {backend}}}"));
    ingress.replace("namespace: shop", "namespace: shop, annotations: {alb.ingress.kubernetes.io/target-type: ip}")
}

pub(crate) fn deployment(release: &str) -> String {
    let container =
        format!("{{name: c, image: 'eks/aws-load-balancer-controller:v{release}', args: [--cluster-name=a]}}");
    object("apps/v1", "Deployment", "lbc", &format!("spec: {{template: {{spec: {{containers: [{container}]}}}}}}"))
}

fn simulated(files: Files, edits: Files, subnets: Subnets) -> Report {
    let (controller, web) = (deployment("2.12.0"), ingress("alb", 80));
    let mut both = sides(&[&[("lbc.yaml", &*controller), ("web.yaml", &web)], files].concat(), edits);
    both.iter_mut().for_each(|side| side.options.controller.subnets = Some(subnets));
    judged(&both)
}

const NEEDED: &str = "elasticloadbalancing:CreateListener";

#[test]
fn a_needed_action_that_is_lost_fails() {
    let report = simulated(
        &[("a.json", &all_but("s3:A"))],
        &[("a.json", &all_but(NEEDED).replace("\"Deny\",", "\"Deny\", "))],
        Subnets::Tagged,
    );
    assert!(from(Severity::Error, &report).contains("iam-denied"));
    assert_eq!(report.extra["controllers"][0]["verdict"], "fail");
    omits(&report, "access-lost");
    omits(&report, "already-so");
}

#[test]
fn an_action_that_nothing_needs_may_go() {
    let report = simulated(&[("a.json", &all_but("s3:GetObject"))], &[("a.json", &all_but("s3:*"))], Subnets::Tagged);
    assert_eq!(from(Severity::Note, &report), "note access-lost");
    omits(&report, "no controller was simulated");
    says(&gate(&[("a.json", &policy("s3:*"))], &[("a.json", &policy("s3:GetObject"))]), "no controller was simulated");
}

#[test]
fn an_error_that_was_there_is_one_line() {
    let report = simulated(&[("a.json", &all_but(NEEDED))], &[("web.yaml", &ingress("alb", 81))], Subnets::Tagged);
    assert_eq!(from(Severity::Note, &report), "note already-so");
    says(&report, NEEDED);
}

#[test]
fn warnings_that_were_there_are_counted() {
    let role = crate::cluster_role("a", "pod");
    let report = gate(&[("a.yaml", &role)], &[("b.yaml", &object("v1", "Service", "a", ""))]);
    assert_eq!(from(Severity::Note, &report), "");
    says(&report, "warnings and notes that both sides have: 1");
}

#[rstest]
#[case::in_one_more_file(&[], "error invalid-policy")]
#[case::moved(&[("a.json", GONE)], "")]
fn an_error_that_spreads_is_new(#[case] more: Files, #[case] expected: &str) {
    let bad = policy("nothing");
    let mut report = gate(&[("a.json", &bad)], &[more, &[("b.json", &*bad)]].concat());
    report.findings.retain(|finding| finding.rule == "invalid-policy");
    assert!(report.findings.iter().all(|it| it.location.as_ref().unwrap().span.file().name() == "new/b.json"));
    blocks(&report, expected);
}

#[rstest]
#[case::something_else(&[("b.yaml", &*object("v1", "ConfigMap", "a", ""))], "")]
#[case::its_workload(&[("web.yaml", &*ingress("own", 81))], "unknown unknown-class")]
#[case::the_controllers_policy(&[("a.json", &*all_but("s3:*"))], "unknown change-not-played")]
fn a_doubt_stands_only_while_all_that_it_depends_on_does(#[case] edits: Files, #[case] expected: &str) {
    let files = [("a.json", &*all_but("s3:GetObject")), ("web.yaml", &ingress("own", 80))];
    blocks(&simulated(&files, edits, Subnets::Tagged), expected);
}

#[rstest]
#[case::that_may_be_its_own("elasticloadbalancing:*", "unknown change-not-played")]
#[case::of_another_service("s3:*", "")]
fn with_no_release_a_loss_is_not_simulated(#[case] action: &str, #[case] expected: &str) {
    let files = [("web.yaml", &*ingress("alb", 80)), ("a.json", &policy(action))];
    blocks(&gate(&files, &[("a.json", &policy(&action.replace('*', "Describe*")))]), expected);
}

#[test]
fn a_loss_is_not_simulated_under_a_policy_that_both_sides_share() {
    let mut both = sides(&[("a.json", &policy("s3:*"))], &[("a.json", &policy("s3:GetObject"))]);
    for side in &mut both {
        side.options.controller.policies = Some(Inputs::from_texts([("p.json", all_but("s3:*"))]).unwrap());
    }
    blocks(&judged(&both), "");
    both[1].options.controller.controllers = vec!["lbc@2.13.4".into()];
    blocks(&judged(&both), "unknown change-not-played");
}

#[test]
fn a_release_is_simulated_in_either_order() {
    let (tables, bump) = ("ec2:DescribeRouteTables", deployment("2.13.4"));
    let report = simulated(&[("a.json", &all_but(tables))], &[("lbc.yaml", &bump)], Subnets::Untagged);
    says(&report, "the controller moves from 2.12.0 to 2.13.4");
    omits(&report, "starts before");

    let report = simulated(
        &[("a.json", &all_but(tables))],
        &[("lbc.yaml", &bump), ("a.json", &all_but("s3:A"))],
        Subnets::Untagged,
    );
    says(&report, "if 2.13.4 starts before the rest of the change is applied");
    says(&report, "needed from 2.13.0");
    blocks(&report, "");
}

#[test]
fn a_release_that_is_still_running_must_keep_what_it_needs() {
    let (attributes, older) = ("elasticloadbalancing:DescribeListenerAttributes", deployment("2.8.2"));
    let report = simulated(
        &[("a.json", &all_but("s3:A"))],
        &[("lbc.yaml", &older), ("a.json", &all_but(attributes))],
        Subnets::Tagged,
    );
    says(&report, "this is release 2.12.0 on the new side");
}

#[test]
fn other_options_make_every_environment_a_changed_one() {
    let mut both = sides(
        &[
            ("a.json", &all_but("ec2:DescribeRouteTables")),
            ("dev/web.yaml", &ingress("alb", 80)),
            ("qa/web.yaml", &ingress("alb", 80)),
        ],
        &[],
    );
    for (side, release) in both.iter_mut().zip(["lbc@2.12.0", "lbc@2.13.4"]) {
        side.options.controller.controllers = vec![release.into()];
    }
    warns(&judged(&both), "unknown iam-undecided, unknown iam-undecided");
    both[0].options = both[1].options.clone();
    says(&judged(&both), "touches nothing");
}

#[test]
fn a_gain_is_no_loss_to_be_simulated() {
    let files = [("web.yaml", &*ingress("alb", 80)), ("a.json", &policy("elasticloadbalancing:Describe*"))];
    let mut report = gate(&files, &[("a.json", &policy("elasticloadbalancing:*"))]);
    report.findings.retain(|finding| finding.rule != "access-gained");
    blocks(&report, "");
}

#[rstest]
#[case::a_warning(&crate::cluster_role("a", "pod"), true)]
#[case::a_doubt(&object("networking.k8s.io/v1", "NetworkPolicy", "a", ""), false)]
fn a_loss_is_called_harmless_only_where_nothing_blocks(#[case] added: &str, #[case] is_told: bool) {
    let files = [("a.json", &*policy("s3:*")), ("b.yaml", &crate::binding("b", "view", "all"))];
    let report = gate(&files, &[("a.json", &policy("s3:GetObject")), ("a.yaml", added)]);
    assert_eq!(from(Severity::Note, &report).contains("access-lost"), is_told, "{}", crate::text(&report));
}

#[test]
fn a_named_release_is_simulated_although_nothing_changes() {
    let mut both = sides(&[], &[]);
    for side in &mut both {
        side.repository = crate::repository("new", &[]);
        side.options.controller.controllers = vec!["lbc@2.13.4".into()];
        side.options.controller.policies = Some(Inputs::from_texts([("p.json", all_but("s3:*"))]).unwrap());
    }
    let report = judged(&both);
    assert_eq!(report.extra["controllers"][0]["verdict"], "pass");
    blocks(&report, "");
}
