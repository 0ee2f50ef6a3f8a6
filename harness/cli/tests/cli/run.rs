//! `run`.

use rstest::rstest;

use crate::support::{Project, command, finish, root};

const POLICY: &str = r#"{"Statement": {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}}"#;

fn project(then: &str) -> Project {
    let feature = format!(
        "@mine\nFeature: mine\n  Scenario: it reads\n    Given the new policy is \"p.json\"\n    Then {then}\n"
    );
    Project::new(&[("features/mine.feature", &feature), ("fixtures/p.json", POLICY)])
}

const HOLDS: &str = r#"the new policy allows "s3:GetObject" on "*""#;

#[test]
fn the_built_in_suite_runs_outside_the_checkout() {
    let json =
        Project::new(&[]).seatrial(&["run", "--tags", "@policy", "--shard", "1/4", "--format", "json"]).exits(0).json();
    assert!(json["passed"].as_u64() > Some(0));
    assert_eq!((&json["failed"], &json["unsupported"]), (&0.into(), &0.into()));
    assert_eq!(json["scenarios"][0]["location"]["file"], "features/policy/comparison.feature");
    assert!(json["backends"].is_object());
}

#[test]
fn an_exported_suite_runs_and_is_never_overwritten() {
    let project = Project::new(&[]);
    project.seatrial(&["run", "--export", "."]).exits(0);
    project.seatrial(&["run", "features/policy/comparison.feature"]).exits(0);
    project.seatrial(&["run", "--export", "."]).exits(2).says("already exists");
}

#[rstest]
#[case::holds(HOLDS, &[], 0, "pass: 1 passed, 0 failed, 0 unsupported")]
#[case::wrong_expectation(r#"the new policy denies "s3:GetObject" on "*""#, &[], 1, "features/mine.feature:5")]
#[case::undefined_step("the new policy is lovely", &[], 1, "error[undefined-step]")]
#[case::missing_file(r#"the new policy covers "gone.json""#, &[], 1, "there is no `gone.json`")]
#[case::missing_side("the change gains nothing", &[], 1, "no step has given the old policy")]
#[case::too_wide(r#"the new policy grants nothing beyond the old one and "p.json""#, &[], 1, "no step has given the old")]
#[case::empty_selection(HOLDS, &["--tags", "@other"], 2, "the tags are: @mine")]
#[case::bad_shard(HOLDS, &["--shard", "0/2"], 2, "expected I/N")]
#[case::unknown_back_end(HOLDS, &["--aws", "nonesuch"], 2, "nonesuch")]
fn own_features(#[case] then: &str, #[case] args: &[&str], #[case] code: i32, #[case] says: &str) {
    project(then).seatrial(&[&["run", "features"], args].concat()).exits(code).says(says);
}

const NO_DENIAL: &str = "Then the denied actions are: none";

#[rstest]
#[case::no_denial("true", NO_DENIAL, 3)]
#[case::switched_off("false", NO_DENIAL, 0)]
#[case::not_called("true", r#"Then the controller does not call "ec2:DeleteSecurityGroup""#, 3)]
#[case::may_be_called("true", r#"Then the controller calls "ec2:DeleteSecurityGroup""#, 3)]
#[case::reconciled("true", r#"Then the Ingress "shop/web" reports SuccessfullyReconciled"#, 3)]
#[case::surely_called("true", r#"Then the controller calls "ec2:CreateSecurityGroup""#, 0)]
#[case::surely_written("true", "Then the controller's writes are: none", 1)]
#[case::undone("true", &format!("And I delete the Ingress \"shop/web\"\n{NO_DENIAL}"), 3)]
#[case::long_gone("true", &format!("And I delete the Ingress \"shop/web\"\nAnd the controller restarts\n{NO_DENIAL}"), 0)]
fn calls_that_are_not_modelled_leave_a_step_undecided(#[case] value: &str, #[case] then: &str, #[case] code: i32) {
    let feature = format!(
        "Feature: f\nScenario: s\nGiven load balancer controller 2.13.4 runs with the policy \"p.json\"\n\
         When I apply \"web.yaml\" with the annotation \"enable-frontend-nlb={value}\"\n{then}\n"
    );
    let fixture = |name| std::fs::read_to_string(root().join("fixtures").join(name)).unwrap_or_default();
    let [policy, ingress] = ["policies/for-2.13.json", "manifests/public-ingress.yaml"].map(fixture);
    let project = Project::new(&[("a.feature", &feature), ("p.json", &policy), ("web.yaml", &ingress)]);
    let ran = project.seatrial(&["run", "a.feature"]).exits(code);
    assert_eq!(ran.stdout.contains("enable-frontend-nlb` is not modelled"), code == 3, "{ran}");
}

#[test]
fn a_folder_with_no_feature_is_no_pass() {
    project(HOLDS).seatrial(&["run", "fixtures"]).exits(2).says("found no scenario");
}

#[test]
fn the_environment_picks_a_back_end() {
    let project = project(HOLDS);
    finish(command(project.path()).args(["run", "features"]).env("SEATRIAL_KUBERNETES", "nonesuch"), "")
        .exits(2)
        .says("nonesuch");
}

#[test]
fn the_steps_are_listed_in_words() {
    let ran = Project::new(&[]).seatrial(&["run", "--steps"]).exits(0).says("Then the gate (passes|fails|cannot tell)");
    assert!(!ran.stdout.contains("?P<") && !ran.stdout.contains("[^"), "{ran}");
}
