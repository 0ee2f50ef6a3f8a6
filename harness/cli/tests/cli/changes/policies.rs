//! IAM policies that no role links, and who holds them.

use rstest::rstest;

use super::{Text, bystander, change, inline, policy};
use crate::gate::fixture;
use crate::support::Project;

fn files(policies: &[(&'static str, &[&str])]) -> Vec<Text> {
    let text = |actions: &[&str]| if actions.is_empty() { String::new() } else { policy(actions) };
    policies.iter().map(|(name, actions)| (*name, text(actions))).collect()
}

const REPOSITORY: &[(&str, &[&str])] = &[
    ("admin.json", &["s3:*", "iam:*"]),
    ("app.json", &["s3:A", "s3:B", "!kms:A"]),
    ("scp.json", &["!iam:A", "!iam:B"]),
];

#[rstest]
#[case::beside_a_broad_file(&[("app.json", &["s3:A", "s3:B", "s3:C", "!kms:A"][..])], &["s3:C on * @ policy app.json"])]
#[case::in_a_new_file(&[("web.json", &["s3:C"][..])], &["s3:C on * @ policy web.json"])]
#[case::that_another_file_denies(&[("web.json", &["iam:A"][..])], &["iam:A on * @ policy web.json"])]
#[case::as_a_broad_file_goes(&[("admin.json", &[][..]), ("web.json", &["s3:C"])], &["s3:C on * @ policy web.json"])]
#[case::as_a_broad_file_shrinks(&[("admin.json", &["s3:*"][..]), ("web.json", &["s3:C"])], &["s3:C on * @ policy web.json"])]
#[case::a_guard_rail_denies_less(&[("scp.json", &["!iam:A"][..])], &["iam:B on * @ policy scp.json"])]
#[case::a_deny_beside_allows_goes(&[("app.json", &["s3:A", "s3:B"][..])], &["kms:A on * @ policy app.json"])]
fn a_gain_is_its_own_files(#[case] edits: &[(&'static str, &[&str])], #[case] gained: &[&str]) {
    change(&files(REPOSITORY), &files(edits), &[]).gains(gained);
}

#[rstest]
#[case::reordered(&[("admin.json", &["iam:*", "s3:*"][..])])]
#[case::moved(&[("scp.json", &[][..]), ("org/root.json", &["!iam:A", "!iam:B"])])]
#[case::split(&[("admin.json", &["s3:*"][..]), ("admin-2.json", &["iam:*"])])]
#[case::split_and_renamed(&[("admin.json", &[][..]), ("a.json", &["s3:*"]), ("b.json", &["iam:*"])])]
fn files_that_are_rearranged_are_equal(#[case] edits: &[(&'static str, &[&str])]) {
    change(&files(REPOSITORY), &files(edits), &[]).exits(0, 0);
}

#[test]
fn a_guard_rail_that_is_replaced_is_no_split() {
    let edits = files(&[("scp.json", &[]), ("other.json", &["!iam:A"])]);
    change(&files(REPOSITORY), &edits, &[]).exits(1, 1);
}

#[test]
fn a_guard_rail_that_goes_is_a_gain() {
    let scp = format!(
        "resource \"aws_organizations_policy\" \"p\" {{\n name = \"rail\"\n content = <<END\n{}\nEND\n}}\n",
        policy(&["*", "!iam:A"])
    );
    change(&[bystander(), ("main.tf", scp)], &[("main.tf", String::new())], &[]).gains(&["iam:A on * @ policy rail"]);
}

#[test]
fn a_file_against_a_folder_is_one_principal() {
    let project = Project::new(&[
        ("whole.json", &policy(&["s3:A", "s3:B"])),
        ("parts/a.json", &policy(&["s3:A"])),
        ("parts/b.json", &policy(&["s3:B", "s3:C"])),
    ]);
    let json = project.seatrial(&["diff", "whole.json", "parts", "--format=json"]).exits(1).json();
    assert_eq!((&json["relation"], &json["gained"][0]["summary"]), (&"wider".into(), &"s3:C on *".into()));
}

#[test]
fn a_shared_file_hides_nothing() {
    let [old, new, admin] = [&["s3:A"][..], &["s3:A", "s3:B"], &["*"]].map(policy);
    let project = Project::new(&[("old.json", &old), ("new.json", &new), ("admin.json", &admin)]);
    project.seatrial(&["gate", "old.json", "new.json", "--with=."]).exits(1).says("grants s3:B");
}

#[test]
fn a_malformed_file_stops_only_a_change_to_it() {
    let files = [bystander(), ("bad.json", policy(&["s3:A"]).replace("Allow", "allow"))];
    change(&files, &[("iam/app.json", policy(&["s3:GetObject", "s3:B"]))], &[])
        .gains(&["s3:B on * @ policy iam/app.json"]);
    let project =
        Project::new(&[("old/a.json", &files[0].1), ("new/a.json", &files[0].1), ("new/bad.json", &files[1].1)]);
    project.seatrial(&["gate", "old", "new"]).exits(1).says("invalid-policy");
}

#[test]
fn another_name_is_another_role() {
    let [old, new] = ["ci", "intern"].map(|role| [("main.tf", inline(role, &["iam:A"]))]);
    change(&old, &new, &[]).gains(&["iam:A on * @ role intern"]);
}

#[test]
fn a_role_that_passes_to_another_service_account_is_a_gain_until_it_is_waived() {
    let config = |account: &str| {
        let entry = format!(
            "{{metadata: {{name: {account}, namespace: a}}, roleName: r, attachPolicy: {}}}",
            policy(&["iam:A"])
        );
        (
            "eksctl.yaml",
            format!("apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\niam: {{serviceAccounts: [{entry}]}}"),
        )
    };
    let judged = change(&[config("ci")], &[config("web")], &[]);
    let waiver = judged.0[1].json()["findings"][0]["fix"].as_str().unwrap().replace("\"\"", "'moved'");
    judged.gains(&["ServiceAccount a/web: assume role r"]);
    change(&[config("ci"), ("seatrial.toml", format!("version = 1\n{waiver}"))], &[config("web")], &[]).exits(1, 0);
}

const SIMULATED: &[&str] = &["--controller=lbc@2.13.4", "--subnets=untagged"];

fn controller(release: &str) -> Text {
    ("lbc.json", fixture(&format!("fixtures/policies/{release}-2.13.json")))
}

#[test]
fn the_controllers_needs_excuse_only_its_own_file() {
    change(&[controller("before"), bystander()], &[controller("for")], SIMULATED).exits(1, 0);
    let other = ("iam/app.json", policy(&["s3:GetObject", "ec2:DescribeRouteTables"]));
    change(&[controller("for"), bystander()], &[other], SIMULATED).exits(1, 1);
}

#[rstest]
#[case::beside_a_policy_that_stands_in(SIMULATED)]
#[case::with_no_release(&[])]
fn a_loss_that_the_controller_did_not_meet_is_no_pass(#[case] options: &[&str]) {
    let files = [
        controller("for"),
        ("admin.json", policy(&["*"])),
        ("web.yaml", fixture("fixtures/manifests/public-ingress.yaml")),
    ];
    change(&files, &[controller("before")], options).exits(1, 3).finds("unknown", &["change-not-played"]);
}
