//! The table of rules agrees with the sources that emit them, and with the manual.
#![expect(clippy::unwrap_used, reason = "a test helper fails by panicking")]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rstest::rstest;
use seatrial_report::Rule;

/// What stands before a rule's id where a finding is made, without white space. A new helper that takes an id
/// belongs here, unless a severity follows the id.
const BEFORE: &[&str] = &[
    "Fault::new(",
    "Finding::new(",
    "bad_entry(",
    "error(",
    "finding(",
    "from_input_error(",
    "lints.add(",
    "unknown(",
    "rule:",
    "rule=",
    "NEVER:&str=",
    "RULE:&str=",
    "Target::Api{(",
    "\"theAPI\")}else{(",
];
const AFTER: &[&str] = &[",Severity::", ",Weight::"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn ids_in(source: &str) -> Vec<&str> {
    let is_id = |text: &str| !text.is_empty() && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
    let is_emitted = |start: usize, end: usize| {
        let before = || source[..start].chars().rev().filter(|c| !c.is_whitespace());
        let after = || source[end + 1..].chars().filter(|c| !c.is_whitespace());
        // `is_unknown(` is not `unknown(`.
        let opens =
            |text: &&str| before().take(text.len()).eq(text.chars().rev()) && before().nth(text.len()) != Some('_');
        let closes = |text: &&str| after().take(text.len()).eq(text.chars());
        BEFORE.iter().any(opens) || before().next() == Some('(') && AFTER.iter().any(closes)
    };
    let quotes = Vec::from_iter(source.match_indices('"').map(|(at, _)| at));
    let literals = quotes.windows(2).map(|pair| (&source[pair[0] + 1..pair[1]], pair[0], pair[1]));
    literals.filter(|(text, start, end)| is_id(text) && is_emitted(*start, *end)).map(|(text, ..)| text).collect()
}

fn emitted(path: &Path, ids: &mut BTreeSet<String>) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| emitted(&entry.unwrap().path(), ids));
    } else if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
        let source = fs::read_to_string(path).unwrap();
        ids.extend(ids_in(source.split("mod tests {").next().unwrap()).into_iter().map(str::to_owned));
    }
}

#[test]
fn the_table_has_just_the_rules_that_the_sources_emit() {
    let mut ids = BTreeSet::new();
    let crates = fs::read_dir(root().join("harness")).unwrap().map(|entry| entry.unwrap().path());
    crates.chain([root().join("scenarios")]).for_each(|folder| emitted(&folder.join("src"), &mut ids));

    let missing = Vec::from_iter(ids.iter().filter(|id| Rule::find(id).is_none()));
    assert!(missing.is_empty(), "add these to harness/report/src/rules: {missing:?}");
    let unused = Vec::from_iter(Rule::all().map(|rule| rule.id).filter(|id| !ids.contains(*id)));
    assert!(unused.is_empty(), "nothing emits these, or not in a form that `BEFORE` lists: {unused:?}");
}

#[rstest]
#[case::wrapped("Finding::new(\n    \"a-b\",\n    severity, \"c\")", &["a-b"])]
#[case::with_a_severity("Kind::A => (\"a\", Severity::Note),", &["a"])]
#[case::assigned("finding.rule = \"a-b\";", &["a-b"])]
#[case::only_compared("finding.rule == \"a-b\" || finding.rule != \"c\"", &[])]
#[case::another_function("it.is_unknown(\"a\")", &[])]
#[case::match_arm("Severity::Note => \"note\", Severity::Error => 1", &[])]
#[case::in_the_table("Rule { id: \"a-b\", severity: Severity::Note }", &[])]
fn an_id_counts_only_where_it_is_emitted(#[case] source: &str, #[case] ids: &[&str]) {
    assert_eq!(ids_in(source), ids);
}

#[test]
fn each_rule_is_listed_once_in_whole_sentences() {
    for rule in Rule::all() {
        assert_eq!(Rule::all().filter(|other| other.id == rule.id).count(), 1, "{}", rule.id);
        assert!(rule.meaning.ends_with('.') && rule.remedy.ends_with('.'), "{}", rule.id);
    }
}

#[test]
fn the_reference_is_the_table() {
    let page = fs::read_to_string(root().join("docs/rules.md")).unwrap();
    assert!(page == seatrial_report::rules_markdown(), "run `cargo run -q -- explain --reference >docs/rules.md`");
}
