//! Which role, and which binding, is which on the other side.

use rstest::rstest;
use seatrial_report::Severity;

use crate::{GONE, binding, blocks, cluster_role, gate, policy};

const GAIN: &str = "error access-gained";

fn role(address: &str, name: &str, more: &str) -> String {
    format!(
        "provider \"aws\" {{}}\nprovider \"aws\" {{\n alias = \"b\"\n profile = \"b\"\n}}\n\
         resource \"aws_iam_role\" \"{address}\" {{\n name = \"{name}\"\n {more}\n \
         inline_policy {{ policy = jsonencode({}) }}\n}}\n",
        policy("s3:GetObject")
    )
}

#[rstest]
#[case::another_address(&role("b", "one", ""), "")]
#[case::another_name(&role("a", "two", ""), "")]
#[case::both(&role("b", "two", ""), GAIN)]
#[case::both_and_moved(&(role("b", "two", "") + "moved {\n from = aws_iam_role.a\n to = aws_iam_role.b\n}"), "")]
#[case::another_provider(&role("a", "one", "provider = aws.b"), GAIN)]
fn a_role_is_the_same_only_where_the_files_say_so(#[case] after: &str, #[case] expected: &str) {
    let mut report = gate(&[("main.tf", &role("a", "one", ""))], &[("main.tf", after)]);
    report.findings.retain(|finding| finding.severity == Severity::Error);
    blocks(&report, expected);
}

#[rstest]
#[case::moved("blue/a.yaml", GONE, "green/a.yaml", "a", "")]
#[case::beside_its_like("blue/a.yaml", "", "blue/b.yaml", "b", "")]
#[case::in_another_folder("blue/a.yaml", "", "green/a.yaml", "b", GAIN)]
#[case::out_of_the_tests("tests/a.yaml", GONE, "green/a.yaml", "a", GAIN)]
fn a_binding_in_one_folder_hides_none_in_another(
    #[case] first: &str,
    #[case] then: &str,
    #[case] second: &str,
    #[case] name: &str,
    #[case] expected: &str,
) {
    let (before, after) = (binding("a", "reader", "all"), binding(name, "reader", "all"));
    let files = [("roles/a.yaml", &*cluster_role("reader", "pods")), (first, &before)];
    blocks(&gate(&files, &[(first, if then.is_empty() { &before } else { then }), (second, &after)]), expected);
}

#[rstest]
#[case::bound("reader", "pods, secrets", GAIN)]
#[case::bound_by_nothing_here("other", "pods, secrets", GAIN)]
#[case::to_a_name_that_no_resource_has("reader", "pods, pod", "")]
fn a_role_gains_wherever_it_is_bound(#[case] bound: &str, #[case] resources: &str, #[case] expected: &str) {
    let roles = |resources| cluster_role("reader", resources) + &cluster_role("other", "nodes");
    let files = [("roles/a.yaml", &*roles("pods")), ("teams/a.yaml", &binding("a", bound, "all"))];
    blocks(&gate(&files, &[("roles/a.yaml", &roles(resources))]), expected);
}

#[test]
fn a_binding_cannot_change_its_role() {
    let roles = cluster_role("wide", "pods, secrets") + &cluster_role("narrow", "pods");
    let [before, after] = ["wide", "narrow"].map(|role| roles.clone() + &binding("a", role, "all"));
    blocks(&gate(&[("a.yaml", &before)], &[("a.yaml", &after)]), "unknown role-ref-changed");
}

#[rstest]
#[case::alone(&[], "")]
#[case::beside_another_new_one(&[("c.json", "c")], "error access-gained, error access-gained")]
fn a_lone_trust_policy_under_a_new_name_is_the_same(#[case] more: &[(&str, &str)], #[case] expected: &str) {
    let trust = |name: &str| {
        format!(
            r#"{{"Statement": {{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {{"Service": "{name}.amazonaws.com"}}}}}}"#
        )
    };
    let more = Vec::from_iter(more.iter().map(|(file, name)| (*file, trust(name))));
    let same = trust("a");
    let edits =
        [("a.json", GONE), ("b.json", &same)].into_iter().chain(more.iter().map(|(file, text)| (*file, text.as_str())));
    blocks(&gate(&[("a.json", &same)], &Vec::from_iter(edits)), expected);
}
