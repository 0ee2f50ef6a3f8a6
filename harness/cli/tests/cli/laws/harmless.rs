//! A change to comments, formatting, prose or an inert item passes the gate, whatever else the repository holds.

use proptest::prelude::*;
use proptest::sample::subsequence;

use super::generator::{Files, NOISE, Slot, repository, slots};
use super::outcome::{EVERY_VERDICT, Verdict, check, gate, sides};
use super::{cases, holds};

#[derive(Debug, Clone, Copy)]
enum Edit {
    Comments,
    Formatting,
    Prose,
    InertItems,
}

const EDITS: &[Edit] = &[Edit::Comments, Edit::Formatting, Edit::Prose, Edit::InertItems];

impl Edit {
    fn apply(self, files: &Files, is_opaque: impl Fn(&str) -> bool) -> Files {
        let edited = |(name, text): (&String, &String)| {
            (name.clone(), self.of(name, text, files).filter(|_| !is_opaque(name)).unwrap_or_else(|| text.clone()))
        };
        let mut files = Files::from_iter(files.iter().map(edited));
        if let Self::Prose = self {
            files.insert("README.md".into(), "Grants `cluster-admin` and `iam:*` to nobody.\n".into());
        }
        files
    }

    fn of(self, name: &str, text: &str, files: &Files) -> Option<String> {
        // Terraform takes one document from a file.
        let is_manifest =
            text.contains("apiVersion: ") && text.contains("\nmetadata:") && mentions(name, files).next().is_none();
        Some(match (self, name.rsplit('.').next()?) {
            (Self::Comments, "tf") => format!("# Why.\n{}\n/* The end. */\n", text.replace("\n}\n", "\n  // So.\n}\n")),
            (Self::Comments, "yaml" | "tfvars" | "toml") => format!("# Why.\n{text}\n# The end.\n"),
            (Self::Formatting, "tf" | "tfvars") if !text.contains("<<") => {
                format!("\n{}", text.replace("\n  ", "\n\t"))
            }
            (Self::Formatting, "yaml") => format!("\n{}\n", text.replace("\nkind: ", "\n\nkind:   ")),
            (Self::Formatting, "json") => serde_json::from_str::<serde_json::Value>(text).ok()?.to_string(),
            (Self::InertItems, "tf") => format!(
                "resource \"aws_cloudwatch_log_group\" \"in_{}\" {{\n  name = \"more\"\n}}\n{}",
                name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
                text.replace("retention_in_days = 30", "retention_in_days = 90"),
            ),
            (Self::InertItems, "yaml") if is_manifest => format!(
                "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: more}}\nspec: {{minAvailable: 1}}\n---\n{text}"
            ),
            _ => return None,
        })
    }
}

/// Nothing is known to be a comment in a template, in a file whose path is handed on, or in one whose text is a value.
fn is_only_bytes(name: &str, files: &Files) -> bool {
    files[name].contains("{{ ")
        || mentions(name, files).any(|line| !line.contains("file(") || name.ends_with(".tfvars"))
}

/// The lines of Terraform that name a file.
fn mentions<'a>(path: &'a str, files: &'a Files) -> impl Iterator<Item = &'a str> {
    let lines = files.iter().filter(|(name, _)| name.ends_with(".tf")).flat_map(|(_, text)| text.lines());
    lines.filter(move |line| path.rsplit('/').next().is_some_and(|name| line.contains(name)))
}

/// Nor in a file that cannot be read, which `is_unread` tells.
fn edited(old: &Files, edits: &[Edit], is_unread: impl Fn(&str) -> bool) -> Files {
    edits
        .iter()
        .fold(old.clone(), |files, edit| edit.apply(&files, |name| is_unread(name) || is_only_bytes(name, &files)))
}

#[test]
fn a_harmless_change_passes() {
    let inputs = (repository(1..=2), slots(Slot::ALL, 1), subsequence(EDITS, 1..=4));
    holds(6, EVERY_VERDICT, inputs, |(old, unknown, edits)| {
        let old = old.with(0, |stack| stack.unknown = unknown).files();
        let gated = gate(old.clone(), edited(&old, &edits, |name| name.contains("unreadable")));
        prop_assert!(gated.is(Verdict::Pass), "{gated}");
        Ok(Vec::from_iter(check(old).verdict))
    });
}

#[test]
fn a_harmless_change_passes_beside_all_the_noise() {
    let old = Files::from_iter(NOISE.iter().flat_map(|noise| noise.files("root")));
    for edit in EDITS {
        let gated = gate(old.clone(), edited(&old, &[*edit], |name| name.contains("unreadable")));
        assert!(gated.is(Verdict::Pass), "{edit:?}: {gated}");
    }
}

#[test]
fn a_harmless_change_to_a_case_passes() {
    let both = cases::gates().into_iter().chain(cases::checks().into_iter().map(cases::Case::into_gate));
    cases::each(both, &[EDITS], |case, edits| {
        let old = case.side("old");
        let fault = |new| Some(case.run(sides(old.clone(), new))).filter(|gated| !gated.is(Verdict::Pass));
        // Most cases have no such file, so it is only looked for after a failure.
        fault(edited(&old, edits, |_| false))?;
        let checked = check(old.clone());
        fault(edited(&old, edits, |name| checked.could_not_read(name))).map(|gated| gated.to_string())
    });
}
