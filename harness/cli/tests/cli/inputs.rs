//! Files as people save them, and what Terraform is told beside them.

use rstest::rstest;

use crate::gate::{allow, rules};
use crate::support::{Project, command, finish};

const SOURCE: &str = r#"
variable "action" { default = "s3:GetObject" }
resource "aws_iam_policy" "p" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = var.action, Resource = "*" }] })
}
"#;

#[rstest]
#[case::no_environment_chosen(&[], 1)]
#[case::the_one_that_changes(&["--var-file", "env/prod.tfvars"], 1)]
#[case::another_than_the_one_that_changes(&["--var-file", "env/dev.tfvars"], 3)]
#[case::a_value(&["--var", "action=s3:ListBucket"], 0)]
#[case::a_misspelt_file(&["--var", "action=s3:ListBucket", "--var-file", "env/prd.tfvars"], 3)]
#[case::a_misspelt_name(&["--var-file", "env/dev.tfvars", "--var", "actoin=*"], 3)]
fn each_side_has_its_own_variable_files(#[case] options: &[&str], #[case] code: i32) {
    let project = Project::new(&[]);
    for (side, action) in [("old", "s3:Get*"), ("new", "s3:*")] {
        project.write(&format!("{side}/main.tf"), SOURCE);
        project.write(&format!("{side}/env/dev.tfvars"), "");
        project.write(&format!("{side}/env/prod.tfvars"), format!("action = \"{action}\""));
    }
    for name in ["diff", "gate"] {
        project.seatrial(&[&[name, "old", "new"], options].concat()).exits(code);
    }
}

#[test]
fn a_value_in_the_environment_is_neither_missed_nor_shown() {
    let project = Project::new(&[("main.tf", SOURCE), ("p.json", &allow("s3:GetObject", "*"))]);
    let mut diff = command(project.path());
    diff.args(["diff", "p.json", "main.tf"]);
    finish(&mut diff, "").exits(0);
    let ran = finish(diff.env("TF_VAR_action", "s3:hunter2"), "").exits(3).says("`TF_VAR_action` is set");
    assert!(!ran.to_string().contains("hunter2"));
}

#[test]
fn the_config_can_vouch_for_a_module_and_give_variables() {
    let module = "module \"dns\" {\n source = \"acme/dns/aws\"\n cluster_name = \"shop\"\n}\n";
    let project = Project::new(&[("main.tf", &format!("{SOURCE}{module}"))]);
    project.seatrial(&["check"]).exits(3).says("--skip-module acme/dns/aws");
    project.write("seatrial.toml", "version = 1\nskip-module = 'acme/dns/aws'\nvar = { action = 'no-service' }");
    project.seatrial(&["check"]).exits(1).says("no-service");
    let ran = project.seatrial(&["check", "--var", "action=s3:ListBucket", "--format", "json"]).exits(0);
    assert!(rules(&ran, "note").contains(&"module-skipped".into()));
}

#[test]
fn files_from_powershell_give_the_same_result() {
    let project = Project::new(&[("p.json", &allow("s3:ListBucket", "*"))]);
    let config = "version = 1\nvar-file = 'new/prod.tfvars'\n";
    for (name, text) in
        [("new/main.tf", SOURCE), ("new/prod.tfvars", "action = \"s3:ListBucket\"\n"), ("seatrial.toml", config)]
    {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        project.write(name, saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    }
    project.seatrial(&["gate", "p.json", "new"]).exits(0);
}

#[rstest]
#[case::config("seatrial.toml", "#".repeat(2 << 20), &["check"])]
#[case::feature("a.feature", "#".repeat(2 << 20), &["run", "a.feature"])]
#[case::examples(
    "a.feature",
    format!("Feature: a\nScenario Outline: a\n{}Examples:\n{}", "Given <a>\n".repeat(1500), "| a |\n".repeat(1500)),
    &["run", "a.feature"]
)]
fn a_config_or_a_feature_past_its_limit_is_refused(#[case] name: &str, #[case] text: String, #[case] args: &[&str]) {
    Project::new(&[(name, &text)]).seatrial(args).exits(2).says("over the limit");
}

#[rstest]
#[case::utf16_without_a_mark(b"k\0i\0n\0d\0:\0", "not text")]
#[case::git_crypt(b"\0GITCRYPT\0\x91\x07", "encrypted with git-crypt")]
fn a_data_file_that_is_not_text_is_no_pass(#[case] bytes: &[u8], #[case] says: &str) {
    let project = Project::new(&[("p.json", &allow("s3:ListBucket", "*"))]);
    project.write("logo.png", bytes);
    project.write("._p.json", bytes);
    project.seatrial(&["check"]).exits(0);
    project.write("roles.yaml", bytes);
    project.seatrial(&["check"]).exits(3).says(says);
    project.seatrial(&["check", "roles.yaml"]).exits(2).says(says);
}
