use clap::Parser;
use cucumber::{given, then};
use rstest::rstest;

use crate::{StepError, StepResult, World, ensure};

#[given(expr = "{int} more apples")]
fn apples(world: &mut World, count: u32) {
    *world.state::<u32>() += count;
}

#[then(expr = "the apples number {int}")]
fn number(world: &mut World, expected: u32) -> StepResult {
    let count = *world.state::<u32>();
    ensure!(count == expected, "there are {count}\nand pears are not counted");
    Ok(())
}

#[given(regex = "^a pear$")]
#[given(regex = "^a pea.$")]
fn pear(_: &mut World) {}

#[given(expr = "an orchard that is {word}")]
fn orchard(_: &mut World, state: String) -> StepResult {
    Err(if state == "absent" {
        StepError::unsupported("no orchard here")
    } else {
        StepError::Backend("it burnt down".into())
    })
}

fn test(feature: &str, args: &[&str]) -> (u8, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("fruit.feature"), feature).unwrap();
    let embedded = ["test", "--aws", "embedded", "--kubernetes", "embedded"];
    super::test(super::Args::parse_from(embedded.iter().chain(args)), folder.path(), false)
}

const PASSES: &str = "Feature: fruit\n@ripe\nScenario: counted\nGiven 2 more apples\nThen the apples number 2\n";

#[rstest]
#[case::passes("", &[], 0, "1 passed, 0 failed, 0 unsupported")]
#[case::each_scenario_starts_afresh("Scenario: s\nThen the apples number 0", &[], 0, "2 passed")]
#[case::wrong_expectation("Scenario: s\nThen the apples number 3", &[], 1, "error[failed-step]: there are 0")]
#[case::undefined("Scenario: s\nThen the appels number 3", &[], 1, "the nearest is `Then the apples number N`")]
#[case::wrong_keyword("Scenario: s\nGiven the apples number 0", &[], 1, "it is a `Then` step")]
#[case::ambiguous("Scenario: s\nGiven a pear", &[], 1, "error[ambiguous-step]")]
#[case::misspelt_keyword("Scenario: s\nThne the apples number 3\nThen the apples number 0", &[], 1, "read as description")]
#[case::argument_out_of_range("Scenario: s\nGiven -1 more apples", &[], 1, "1 failed")]
#[case::unsupported("Scenario: s\nGiven an orchard that is absent", &[], 3, "1 passed, 0 failed, 1 unsupported")]
#[case::allowed("Scenario: s\nGiven an orchard that is absent", &["--allow-unsupported"], 0, "no orchard here")]
#[case::only_unsupported("Scenario: s\nGiven an orchard that is absent", &["--allow-unsupported", "--tags", "not @ripe"], 3, "no scenario ran")]
#[case::undefined_after_unsupported("Scenario: s\nGiven an orchard that is absent\nThen nonsense", &["--allow-unsupported"], 1, "undefined-step")]
#[case::back_end_lost("Scenario: s\nGiven an orchard that is lost\nScenario: t\nGiven 1 more apples", &[], 4, "2 not run")]
#[case::no_such_tag("", &["--tags", "@rotten"], 2, "the tags are: @ripe")]
#[case::bad_tags("", &["--tags", "ripe"], 2, "not a tag expression")]
#[case::empty_shard("", &["--shard", "2/2"], 2, "shard 2/2 is empty")]
#[case::no_step("Scenario: s\nGvien 1 more apples", &[], 2, "fruit.feature:6")]
#[case::no_row("Scenario Outline: s\nGiven <n> more apples\nExamples:\n| n |", &[], 2, "no row")]
#[case::no_column("Scenario Outline: s\nGiven <m> more apples\nExamples:\n| n |\n| 1 |", &[], 2, "no column `m`")]
#[case::not_gherkin("Thne the apples number 3", &[], 2, "fruit.feature:6")]
#[case::flags_of_libtest("", &["--nocapture", "--test-threads", "1", "-q", "counted"], 0, "1 passed")]
#[case::another_targets_test("", &["parses_json"], 0, "none ran")]
fn a_run_ends(#[case] more: &str, #[case] args: &[&str], #[case] code: u8, #[case] says: &str) {
    let (actual, text) = test(&format!("{PASSES}{more}"), args);
    assert!(text.contains(says), "{text}");
    assert_eq!(actual, code, "{text}");
}

#[test]
fn shards_share_out_every_row_once() {
    let feature = "Feature: f\nBackground:\nGiven 1 more apples\nRule: r\nScenario Outline: s\nGiven <a> more apples\n\
                   Then the apples number <b>\nExamples:\n|a|b|\n|1|2|\n|2|3|\n|3|4|\n";
    assert_eq!(test(feature, &["--list", "--shard", "1/2"]).1, "s [1 | 2]: test\ns [3 | 4]: test\n");
    assert_eq!(test(feature, &["--list", "--shard", "2/2"]).1, "s [2 | 3]: test\n");
    assert!(test(feature, &[]).1.contains("pass: 3 passed"));
}

#[test]
fn a_feature_as_windows_saves_it_passes() {
    assert_eq!(test(&format!("\u{feff}{}", PASSES.replace('\n', "\r\n")), &[]).0, 0);
}
