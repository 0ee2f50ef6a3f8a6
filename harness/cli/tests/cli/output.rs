//! What every command shares: formats, report files, colour, pipes and `seatrial.toml`.

use std::process::Stdio;

use rstest::rstest;

use crate::support::{Project, command, finish, seatrial};

const READS: &str =
    r#"{"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}}"#;

fn project() -> Project {
    let misspelt = READS.replace("GetObject", "GetObjetc");
    Project::new(&[("old.json", READS), ("new.json", &READS.replace("Get", "Put")), ("misspelt.json", &misspelt)])
}

#[rstest]
fn the_exit_code_is_the_same_in_every_format(
    #[values("text", "json", "junit", "sarif", "markdown")] format: &str,
    #[values("diff", "gate")] name: &str,
) {
    let project = project();
    let printed = project.seatrial(&[name, "old.json", "new.json", "--format", format]).exits(1).says("s3:PutObject");
    project.seatrial(&[name, "old.json", "new.json", "--report", &format!("{format}=out/report")]).exits(1);
    assert_eq!(project.read("out/report"), printed.stdout);
    assert_eq!(printed.stderr, "");
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    project()
        .seatrial(&["diff", "old.json", "old.json", "--report", "json=old.json/report"])
        .exits(2)
        .says("cannot write");
}

#[test]
fn colour_has_to_be_forced_into_a_pipe() {
    let project = project();
    let args = ["diff", "old.json", "new.json"];
    assert!(!project.seatrial(&args).stdout.contains('\x1b'));
    assert!(finish(command(project.path()).args(args).env("CLICOLOR_FORCE", "1"), "").stdout.contains('\x1b'));
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let project = project();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut diff = command(project.path());
    let output = diff.args(["diff", "old.json", "new.json"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}

#[test]
fn nothing_to_judge_is_no_pass() {
    let project = Project::new(&[("README.md", "words")]);
    project.seatrial(&["check"]).exits(3).says("nothing-judged");
    project.seatrial(&["check", "-v"]).says("passed over");
    project.seatrial(&["diff", ".", "."]).exits(3);
    project.seatrial(&["gate", ".", "."]).exits(3);
}

#[test]
fn warnings_fail_the_strict_and_a_flag_outranks_the_file() {
    let project = project();
    project.seatrial(&["check", "misspelt.json"]).exits(0).says("warning");
    project.seatrial(&["check", "misspelt.json", "--fail-on", "warning"]).exits(1);
    project.write("seatrial.toml", "\u{feff}version = 1\r\npaths = [\"misspelt.json\"]\r\nfail-on = \"warning\"\r\n");
    project.seatrial(&["check"]).exits(1).says("options from seatrial.toml");
    project.seatrial(&["check", "--fail-on", "error"]).exits(0);
    project.seatrial(&["check", "--no-config"]).exits(0);
}

#[rstest]
#[case("", "start it with `version = 1`")]
#[case("version = 2", "only `version = 1`")]
#[case("version = 1\npaths = [", "seatrial.toml:2")]
#[case("version = 1\ncontroler = 'lbc@2.13.4'", "did you mean `controller`?")]
#[case("version = 1\naccount = 123456789012", "`account` takes text in quotes")]
#[case("version = 1\nsubnets = 'some'", "either \"tagged\" or \"untagged\"")]
#[case("version = 1\npolicy = '../elsewhere.json'", "lies outside")]
#[case("version = 1\nwaiver = 'all'", "names no access")]
#[case("version = 1\n[[waiver]]\naction = 's3:*'\nresource = '*'", "has no `reason`")]
#[case("version = 1\n[[waiver]]\naction = 's3:*'\nreason = 'r'", "has no `resource`")]
#[case("version = 1\n[[waiver]]\naction = 's3:*'\nresource = '*'\nreason = ' '", "not an empty one")]
#[case("version = 1\n[[waiver]]\naction = 's3:*'\nresource = '*'\nreason = 'r'\nexpires = '2027-02-30'", "takes a day")]
#[case(
    "version = 1\n[[waiver]]\naction = 's3:*'\nresource = '*'\nreason = 'r'\nexpire = 2027-02-01",
    "did you mean `expires`?"
)]
#[case("version = 1\n[[waiver]]\naction = 's3:*'\nresource = '*'\nreason = 'r'\ncondition.Odd.k = 'v'", "`Odd`")]
#[case("version = 1\n[[waiver]]\nverb = 'get'\nreason = 'r'", "has no `subject`")]
#[case("version = 1\n[[waiver]]\nsource = '10.0.0.0/33'\ntarget = 'api'\nreason = 'r'", "not an address range")]
fn a_bad_config_is_bad_input(#[case] text: &str, #[case] says: &str) {
    let project = project();
    project.write("seatrial.toml", text);
    assert_eq!(project.seatrial(&["check", "old.json"]).exits(2).says(says).says("seatrial.toml:").stdout, "");
}

#[rstest]
fn completions_know_the_options(#[values("bash", "zsh", "fish")] shell: &str) {
    seatrial(&["completions", shell]).exits(0).says("from-controller");
}

#[rstest]
fn help_has_examples(
    #[values("", "check", "diff", "gate", "run", "trace", "iam eval", "iam least", "iam upstream", "reach")] name: &str,
) {
    let args: Vec<_> = name.split_whitespace().chain(["--help"]).collect();
    seatrial(&args).exits(0).says("Example");
}

#[test]
fn an_empty_pipe_is_no_pass() {
    let project = project();
    project.seatrial(&["check", "old.json", "-"]).exits(3).says("empty-input");
    project.seatrial(&["gate", "old.json", "-"]).exits(3).says("empty-input");
}
