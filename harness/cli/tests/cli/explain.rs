//! `seatrial explain`.

use rstest::rstest;
use seatrial_report::Rule;

use crate::support::seatrial;

#[test]
fn a_rule_comes_with_its_severity_and_remedy() {
    seatrial(&["explain", "which-role"]).exits(0).says("cannot tell[which-role]\n").says("\nRemedy: Add the role");
}

#[test]
fn without_a_rule_it_lists_them_all() {
    let listed = seatrial(&["explain"]).exits(0).stdout;
    let ids = listed.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    assert!(ids.eq(Rule::all().map(|rule| rule.id)), "{listed}");
    seatrial(&["explain", "--reference"]).exits(0).says("\n### iam-denied\n");
}

#[rstest]
#[case::misspelt("iam-deneid", "`iam-denied`")]
#[case::a_part("waiver", "`waiver-used`, `waiver-added`")]
#[case::pasted("error[TRUST-DENIED]", "`trust-denied`")]
#[case::empty("", "`")]
fn an_unknown_rule_is_bad_usage(#[case] given: &str, #[case] nearest: &str) {
    let ran = seatrial(&["explain", given]).exits(2).says(&format!("the nearest are {nearest}"));
    assert_eq!(ran.stdout, "");
}
