//! A report replaces no input, goes through no link, and does not outlive a failed run.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use rstest::rstest;

use crate::support::{Project, command, root};

const POLICY: &str =
    r#"{"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}}"#;
const SOURCE: &str = r#"resource "aws_iam_policy" "p" {
  policy = jsonencode({ Statement = { Effect = "Allow", Action = file("action.txt"), Resource = "*" } })
}"#;

fn project() -> Project {
    Project::new(&[
        ("policy.json", POLICY),
        ("iam/main.tf", SOURCE),
        ("iam/action.txt", "s3:GetObject"),
        ("iam/terraform.tfvars", "# none\n"),
        ("seatrial.toml", "version = 1\n"),
        ("notes.md", "keep me"),
    ])
}

fn run(project: &Project, words: &str) -> crate::support::Ran {
    project.seatrial(&Vec::from_iter(words.split(' ')))
}

#[rstest]
#[case("check policy.json", "iam/../policy.json")]
#[case("check policy.json", "hard.md")]
#[case("check policy.json --no-such-option", "policy.json")]
#[case("check .", "policy.json")]
#[case("check .", "iam/main.tf")]
#[case("check .", "iam/action.txt")]
#[case("check .", "iam/terraform.tfvars")]
#[case("check . --no-such-option", "seatrial.toml")]
#[case("check iam --policy=notes.md", "notes.md")]
#[case("diff policy.json iam", "iam/main.tf")]
#[case("gate policy.json policy.json", "policy.json")]
#[case("reach .", "policy.json")]
fn an_input_is_left_as_it_was(#[case] words: &str, #[case] path: &str) {
    let project = project();
    fs::hard_link(project.path().join("policy.json"), project.path().join("hard.md")).unwrap();
    let before = project.read(path);
    assert_eq!(run(&project, &format!("{words} --report json={path}")).exits(2).stdout, "");
    assert_eq!(project.read(path), before);
}

#[rstest]
#[case("check policy.json --report markdown=to-file")]
#[case("check policy.json --report markdown=to-nothing")]
#[case("check policy.json --report markdown=to-folder/notes.md")]
#[case("check policy.json --report markdown=PROJECT/to-folder/notes.md")]
#[case("reach policy.json --report=mermaid=to-file")]
#[case("run --export to-folder")]
#[case("matrix --output to-folder")]
#[case("serve --listen 127.0.0.1:0 --upstream none --policy policy.json --record to-file")]
fn nothing_is_written_through_a_link(#[case] words: &str) {
    let project = project();
    for (target, link) in [("notes.md", "to-file"), ("absent", "to-nothing"), (".", "to-folder")] {
        symlink(target, project.path().join(link)).unwrap();
    }
    let words = words.replace("PROJECT", project.path().to_str().unwrap());
    assert_eq!(run(&project, &words).exits(2).says("is a symbolic link").stdout, "");
    assert_eq!(project.read("notes.md"), "keep me");
    assert!(!project.path().join("absent").exists());
}

#[rstest]
fn a_report_replaces_an_earlier_one_and_keeps_its_mode(
    #[values("text=r.txt", "json=r.json", "junit=r.xml", "sarif=r.sarif", "markdown=r")] report: &str,
) {
    // Its findings hold statements to paste, which make a report look like a policy.
    let project = project();
    project.write("ingress.yaml", fs::read(root().join("fixtures/manifests/public-ingress.yaml")).unwrap());
    let path = project.path().join(report.split_once('=').unwrap().1);
    let words = format!("check . --controller lbc@2.13.4 --policy policy.json --report {report}");
    run(&project, &words).exits(1).says("\"Effect\"");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    run(&project, &words).exits(1);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[rstest]
fn no_report_outlives_exit_2(
    #[values("absent.json", "policy.json --no-such-option", "policy.json --report json=policy.json/r", "--report x")]
    rest: &str,
) {
    let project = project();
    run(&project, "check policy.json --report json=r.json --report=junit=r.xml").exits(0);
    run(&project, &format!("check --report json=r.json {rest} --report=junit=r.xml")).exits(2);
    assert!(!project.path().join("r.json").exists() && !project.path().join("r.xml").exists());
}

#[test]
fn streams_are_written_to() {
    let project = project();
    let ran = run(&project, "check policy.json --report markdown=/dev/stderr --report text=/dev/null").exits(0);
    assert!(ran.stderr.starts_with("### seatrial: pass"), "{ran}");

    let log = File::create(project.path().join("log")).unwrap();
    let words = ["check", "policy.json", "--report", "markdown=/dev/stdout"];
    assert!(command(project.path()).args(words).stdout(log).status().unwrap().success());
    let log = project.read("log");
    assert!(log.contains("\npass: ") && log.contains("\n### seatrial: pass"), "{log}");
}
