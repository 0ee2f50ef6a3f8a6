//! The text of a long report, cut down to what decides its verdict.

use std::collections::HashSet;

use super::Style;
use super::group::{Group, group};
use super::text::{self, line};
use super::words;
use crate::{Change, GRANTS, Report, Severity, Verdict};

/// A report that is no longer than this is printed whole.
const SHORT: usize = 30;
/// The same for a gate that passes, which is read on every pull request.
const SHORT_PASS: usize = 10;
/// The lines that findings may take in full. The rest get one each.
const IN_FULL: usize = 70;
/// How many lines a list may take.
const LISTED: usize = 15;
/// How many findings of one rule get a line each, where they do not decide the verdict.
const OF_ONE_RULE: usize = 2;
const ASSUMPTIONS: usize = 6;

pub(super) fn most_lines(report: &Report) -> usize {
    if report.comparison.is_some() && report.verdict() == Verdict::Pass { SHORT_PASS } else { SHORT }
}

pub(super) fn report(report: &Report, style: Style) -> String {
    let (groups, verdict) = (group(&report.findings), report.verdict());
    let (deciding, others): (Vec<_>, Vec<_>) =
        groups.iter().partition(|group| report.is_decided_by(group.first, verdict));
    let frame = Frame::of(report, style);
    // A pass has room for its first warning.
    let warned = others.split_first().filter(|_| deciding.is_empty());
    let warned = warned.map(|(first, others)| (in_full(&[first], style), frame.list(others)));
    let warned = warned.filter(|(leading, list)| frame.has_room_for(leading, list));
    let (leading, list) = warned.unwrap_or_else(|| (in_full(&deciding, style), frame.list(&others)));
    [frame.tables, leading, list, frame.ending].concat()
}

/// All that does not depend on which findings are shown in full.
struct Frame {
    tables: String,
    changes: Vec<String>,
    context: Vec<String>,
    summary: Vec<String>,
    ending: String,
    most_lines: usize,
}

impl Frame {
    fn of(report: &Report, style: Style) -> Self {
        let lines = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| line(text)));
        let (most_lines, summary) = (most_lines(report), lines(&report.summary));
        Self {
            tables: report.tables.iter().filter(|it| !it.is_aside).map(|it| text::table(it) + "\n").collect(),
            changes: capped(changes(report), LISTED),
            context: capped(lines(&report.context), ASSUMPTIONS),
            summary: if most_lines == SHORT_PASS { capped(summary, SHORT_PASS / 2) } else { summary },
            ending: text::ending(report, "; `--verbose` shows everything", style),
            most_lines,
        }
    }

    /// What stands between the findings in full and the ending.
    fn list(&self, others: &[&Group]) -> String {
        let mut lines = [&self.changes[..], &capped(by_rule(others), LISTED), &self.context].concat();
        if self.most_lines == SHORT_PASS {
            lines = capped(lines, SHORT_PASS - 1 - self.summary.len());
        }
        lines.iter().chain(&self.summary).flat_map(|text| [text, "\n"]).collect()
    }

    /// Each part ends its last line.
    fn has_room_for(&self, leading: &str, list: &str) -> bool {
        let parts = [&self.tables, leading, list, &self.ending];
        parts.iter().map(|part| part.lines().count()).sum::<usize>() <= self.most_lines
    }
}

/// The first finding is shown in full, and so are errors and those with text to paste, while there is room.
fn in_full(deciding: &[&Group], style: Style) -> String {
    let (mut out, mut rest, mut said) = (String::new(), Vec::new(), HashSet::new());
    for group in deciding {
        let is_worth_it = group.first.fix.is_some() || group.first.severity == Severity::Error;
        if out.is_empty() || is_worth_it && out.lines().count() < IN_FULL {
            out += &text::grouped(group, style);
            said.extend(causes(group).chain(&group.first.help));
            continue;
        }
        let cause = causes(group).find(|cause| said.insert(cause)).map(|cause| format!("\n  note: {}", line(cause)));
        let help = group.first.help.iter().find(|help| group.first.fix.is_none() && said.insert(help));
        let help = help.map(|help| format!("\n  help: {}", line(help)));
        rest.push(headline(group) + &String::from_iter(cause.into_iter().chain(help)));
    }
    out.extend(capped(rest, LISTED).into_iter().map(|text| text + "\n"));
    out
}

/// What a finding says of itself beyond its message, in a line each.
fn causes<'a>(group: &Group<'a>) -> impl Iterator<Item = &'a String> + use<'a> {
    let labels = group.first.location.iter().map(|label| &label.text);
    labels.chain(&group.first.notes).filter(|text| !text.is_empty() && !text.contains('\n'))
}

fn headline(group: &Group) -> String {
    let finding = group.first;
    let place = finding
        .object
        .iter()
        .filter(|it| !finding.message.contains(*it))
        .cloned()
        .chain(finding.location.iter().map(|label| label.span.to_string()));
    let more = Some(group.elsewhere().len()).filter(|count| *count > 0).map(|count| format!("and {count} more"));
    let place = Some(Vec::from_iter(place.chain(more)).join(", ")).filter(|place| !place.is_empty());
    let place = place.map(|place| format!(" ({})", line(&place))).unwrap_or_default();
    format!("{}[{}]: {}{place}", words::severity(finding.severity), finding.rule, line(&finding.message))
}

fn by_rule(groups: &[&Group]) -> Vec<String> {
    let key = |group: &Group| (group.first.severity, group.first.rule);
    let mut seen = HashSet::new();
    let of_one_rule = |first: &&Group| {
        let all = Vec::from_iter(groups.iter().filter(|other| key(other) == key(first)));
        match all.len() {
            ..=OF_ONE_RULE => Vec::from_iter(all.into_iter().map(|group| headline(group))),
            count => vec![format!("{}; {} more of this rule", headline(first), count - 1)],
        }
    };
    groups.iter().filter(|group| seen.insert(key(group))).flat_map(of_one_rule).collect()
}

/// What a finding tells already is left out.
fn changes(report: &Report) -> Vec<String> {
    let Some(comparison) = &report.comparison else { return Vec::new() };
    let told = HashSet::<_>::from_iter(report.findings.iter().filter_map(|it| it.message.strip_prefix(GRANTS)));
    let gained = comparison.gained.iter().filter(|change| !told.contains(change.summary.as_str()));
    let shown = |verb: &str, change: &Change, notes: &[String]| {
        let about = change.object.iter().cloned().chain(change.span.iter().map(ToString::to_string));
        let about = Vec::from_iter(about.chain(notes.iter().cloned()));
        let about = (!about.is_empty()).then(|| format!(" ({})", about.join(", ")));
        line(&format!("{verb} {}{}", change.summary, about.unwrap_or_default()))
    };
    let gained = gained.map(|change| shown("gained", change, &change.notes));
    gained.chain(comparison.lost.iter().map(|change| shown("lost", change, &[]))).collect()
}

fn capped(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most {
        let left_out = lines.drain(most.saturating_sub(1)..).count();
        lines.push(format!("and {left_out} more"));
    }
    lines
}
