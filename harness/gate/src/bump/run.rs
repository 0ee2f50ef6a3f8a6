//! Judges each environment that a change touches, and makes one report of them.

use std::collections::{BTreeSet, HashSet};
use std::time::{SystemTime, UNIX_EPOCH};

use rayon::prelude::*;
use seatrial_inputs::{Item, Repository, gather};
use seatrial_report::{Finding, Report, Severity};
use seatrial_source::{Digest, InputError};

use super::environment::{self, Gated};
use super::side::Side;
use super::waivers::Waivers;
use crate::compare::Folders;
use crate::environment::{Whole, is_unchanged};
use crate::judges::profiled::objects_differ;
use crate::partition::partition;
use crate::{merged, settle};

/// How many files or faults a summary names.
const NAMED: usize = 5;
const UNTOUCHED: &str = "the change touches nothing that is known to bear on access; code and images are not examined";

/// Judges the move from one side to the other. Waivers expire against `now`.
///
/// # Errors
/// For bad usage, and for a file that was named and cannot be used.
pub fn gate(old: &Side, new: &Side, now: SystemTime) -> Result<Report, Vec<InputError>> {
    old.options.controller.validate().and(new.options.controller.validate())?;
    let today: String = humantime::format_rfc3339_seconds(now.max(UNIX_EPOCH)).to_string().chars().take(10).collect();
    let waivers = Waivers::new(old, new, &today);
    let (mut report, has_controller) = judge(old, new, new, &waivers)?;
    if let Some((span, as_before)) = &new.under_old_options {
        let before = as_before.as_ref().map_err(Clone::clone).and_then(|side| judge(old, side, new, &waivers));
        let hidden = hidden_by_options(before.map(|(report, _)| report), &report.findings);
        report.findings.extend(hidden);
        report.findings.push(
            Finding::new("options-changed", Severity::Warning, "the change edits the options in `seatrial.toml`")
                .at(span, ""),
        );
    }
    report.findings.iter_mut().for_each(|finding| waivers.settle_doubt(finding));
    report.findings.extend(waivers.findings());
    report.extra.extend(waivers.digest_of_new().map(|digest| ("new_waivers".into(), digest.into())));
    let is_lost = report.comparison.as_ref().is_some_and(|comparison| !comparison.lost.is_empty());
    if is_lost && report.findings.iter().all(|finding| finding.severity < Severity::Unknown) {
        let note = Finding::new("access-lost", Severity::Note, "access is lost, and nothing that was checked needs it");
        report.findings.push(if has_controller {
            note
        } else {
            note.help("no controller was simulated; `--controller` tries one under the new policy")
        });
    }
    Ok(report)
}

/// `terms` is the side that says which charts may pass unread. Also says whether there is a controller.
fn judge(old: &Side, new: &Side, terms: &Side, waivers: &Waivers) -> Result<(Report, bool), Vec<InputError>> {
    let sides = [&old.repository, &new.repository];
    let (groups, folders) = (partition(&sides, &new.options.environments, &new.options.only)?, Folders::new(sides));
    // What a user names is always judged, so that a slip in a file or an option is not passed over.
    let is_asked = groups.len() == 1
        && (!new.options.controller.controllers.is_empty() || new.repository.files.iter().any(|file| file.is_named));
    let has_same_options = old.options.digest().is_some_and(|own| Some(own) == new.options.digest());
    let changed =
        Vec::from_iter(groups.iter().filter(|group| {
            is_asked || !has_same_options || !is_unchanged(group) || objects_differ(group, &new.options)
        }));
    let wholes = sides.map(Whole::new);
    let each = changed
        .par_iter()
        .map(|group| environment::gate(group, [old, new], &wholes, &terms.unread_charts, &folders, waivers));
    let (mut settled, mut comparisons, mut preexisting) = (Vec::new(), Vec::new(), Vec::new());
    for Gated { outcome, comparison, stands } in gather(each.collect::<Vec<_>>())? {
        comparisons.push((outcome.group.name.as_str(), comparison));
        settled.push(outcome);
        preexisting.extend(stands);
    }
    let has_controller = settled.iter().any(|outcome| !outcome.judgement.controllers.is_empty());
    let mut report = settle::report(settled, sides[1], 1);
    report.comparison = Some(merged::comparison(comparisons));
    match groups.len() - changed.len() {
        0 => {}
        _ if changed.is_empty() => report.context.push(UNTOUCHED.into()),
        count => report.context.push(format!("environments that the change leaves alone: {count}")),
    }
    report.findings.extend(settle::remarks(&sides));
    let files = new.repository.files.iter().chain(new.options.files().flat_map(|given| &given.files));
    let held = HashSet::<_>::from_iter(
        old.repository.entry_points.iter().filter(|it| !it.inputs().items.is_empty()).map(|it| &*it.place),
    );
    let is_emptied =
        |file: &&seatrial_inputs::SeenFile| file.is_empty && (file.is_named || held.contains(file.place.as_path()));
    report.findings.extend(files.filter(is_emptied).map(|file| settle::empty(&file.name)));
    let is_silent =
        report.judged.is_empty() && report.findings.iter().all(|finding| finding.severity < Severity::Unknown);
    report.findings.extend(settle::nothing_compared(sides, true).filter(|_| is_silent));
    report.findings.extend(unread_on_both(sides).into_iter().chain(already_so(&preexisting)));
    Ok((report, has_controller))
}

/// A change that edits the options must not pick the terms on which it is judged.
fn hidden_by_options(before: Result<Report, Vec<InputError>>, told: &[Finding]) -> Vec<Finding> {
    let findings = before.map(|report| report.findings).unwrap_or_else(|errors| {
        let doubt = |error| {
            Finding::from_input_error("options-changed", Severity::Unknown, error)
                .about(Some(Digest::of([&error.message])))
        };
        errors.iter().map(doubt).collect()
    });
    let told = HashSet::<_>::from_iter(told.iter().map(|finding| (finding.identity(), finding.severity)));
    let hidden =
        findings.iter().filter(|it| it.severity >= Severity::Unknown && !told.contains(&(it.identity(), it.severity)));
    hidden.map(|finding| finding.clone().note("this is so under the options as they were before the change")).collect()
}

/// One line for all that neither side could read, and that has the same digest on both.
fn unread_on_both([old, new]: [&Repository; 2]) -> Option<Finding> {
    fn unread(side: &Repository) -> impl Iterator<Item = &Item> {
        let items = side.entry_points.iter().flat_map(|entry| &entry.inputs().items);
        items.map(|item| &**item).filter(|item| item.unread.is_some() && !item.facets.is_empty())
    }
    let before = HashSet::<_>::from_iter(unread(old).filter_map(|item| Some((&item.place, item.digest?))));
    let same = unread(new).filter(|item| item.digest.is_some_and(|digest| before.contains(&(&item.place, digest))));
    let reasons = same.filter_map(|item| item.unread.as_ref().map(|why| format!("{}: {}", why.span, why.reason)));
    let reasons = Some(BTreeSet::from_iter(reasons)).filter(|all| !all.is_empty())?;
    let message = format!("not read, and left alone by the change: {}", reasons.len());
    Some(reasons.into_iter().take(NAMED).fold(Finding::new("unread-input", Severity::Warning, message), Finding::note))
}

fn already_so(preexisting: &[Finding]) -> Option<Finding> {
    let messages =
        Some(BTreeSet::from_iter(preexisting.iter().map(|finding| &finding.message))).filter(|all| !all.is_empty())?;
    let message = format!("errors and doubts that were already so before the change: {}", messages.len());
    let finding = Finding::new("already-so", Severity::Note, message).help("`seatrial check` shows them in full");
    Some(messages.into_iter().take(NAMED).fold(finding, Finding::note))
}
