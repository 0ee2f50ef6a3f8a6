//! What is unread or unknown on both sides blocks a change that may alter it, and no other.

use rstest::rstest;

use super::{Text, bystander, change, cluster_role, inline};
use crate::support::Project;

const MODULE: &str =
    "module \"m\" {\n source = \"acme/m/aws\"\n version = \"1.0.0\"\n policy = file(\"../texts/p.tpl\")\n}\n";
const KUSTOMIZATION: &str = "resources: [../base]\npatches: [{path: patch.yaml}]\n";

#[rstest]
#[case::a_file_for_a_module(("tf/main.tf", MODULE.into()), "texts/p.tpl")]
#[case::terragrunts_root(("prod/app/terragrunt.hcl", "include {}".into()), "root.hcl")]
#[case::a_patch(("prod/kustomization.yaml", KUSTOMIZATION.into()), "prod/patch.yaml")]
#[case::variables_elsewhere(("tf/main.tf", inline("app", &["s3:A"])), "envs/prod.tfvars")]
fn a_file_that_feeds_what_was_not_read(#[case] unread: Text, #[case] feeder: &'static str) {
    let files = [bystander(), unread, (feeder, cluster_role("app", "pods"))];
    change(&files, &[(feeder, cluster_role("app", "pods").replace("name: app", "name: app, labels: {a: b}"))], &[])
        .exits(3, 3);
    for ran in change(&files, &[("docs/words.md", "words".into())], &[]).0.into_iter().skip(1) {
        ran.exits(0);
    }
}

fn source(block: &str, key: &str) -> Text {
    let block = block.replace("KEY", key);
    ("tf/main.tf", format!("variable \"given\" {{}}\nlocals {{\n key = \"{key}\"\n}}\nresource {block}\n"))
}

const BINDING: &str = "\"kubernetes_cluster_role_binding\" \"b\" {\n metadata { name = \"b\" }\n \
    role_ref {\n kind = \"ClusterRole\"\n name = \"view\"\n }\n subject {\n kind = \"Group\"\n name = VALUE\n }\n}";
const CLUSTER: &str =
    "\"azurerm_kubernetes_cluster\" \"c\" {\n api_server_access_profile { authorized_ip_ranges = VALUE }\n}";
const CHART: &str = "\"helm_release\" \"r\" {\n chart = \"dns\"\n version = VALUE\n}";

#[rstest]
fn two_unknowns_are_one_only_if_their_source_is(#[values(BINDING, CLUSTER, CHART)] block: &str) {
    // A role for another subject is a gain, whoever that is.
    let other = if block == BINDING { 1 } else { 3 };
    for (value, code) in [("var.given[\"KEY\"]", other), ("var.given[local.key]", other), ("var.given", 0)] {
        let block = block.replace("VALUE", value);
        change(&[bystander(), source(&block, "a")], &[source(&block, "b")], &[]).exits(code, code);
    }
}

#[test]
fn an_unknown_in_a_root_module_that_stays_as_it_is_blocks_nothing() {
    let block = "\"aws_iam_role_policy\" \"p\" {\n role = \"app\"\n policy = var.given[local.key]\n}";
    let files = [source(block, "a"), ("dns/main.tf", "locals {}".into())];
    change(&files, &[("dns/main.tf", "locals { a = 1 }".into())], &[]).exits(0, 0);
    change(&files, &[source(block, "b")], &[]).exits(3, 3);
}

#[rstest]
#[case::a_file("resource \"aws_iam_role_policy\" \"p\" {\n role = \"app\"\n policy = file(\"../p.json\")\n}")]
#[case::a_folder("resource \"aws_iam_role_policy\" \"p\" {\n role = \"app\"\n policy = one(fileset(\"..\", \"*\"))\n}")]
#[case::a_module("module \"m\" { source = \"../m\" }")]
fn what_lies_outside_both_sides_may_differ(#[case] source: &str) {
    let sides = Project::new(&[("old/tf/main.tf", source), ("new/tf/main.tf", source)]);
    let [old, new] = ["old/tf", "new/tf"].map(|side| sides.path().join(side).display().to_string());
    for command in ["diff", "gate"] {
        Project::new(&[]).seatrial(&[command, &old, &new]).exits(3).says("outside the repository");
    }
}
