//! `gate`: whether a bump may merge. It must break nothing that worked, and gain nothing that nobody accepted.

mod baseline;
mod gains;
mod waivers;

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use seatrial_inputs::Inputs;
use seatrial_provision::controller::Release;
use seatrial_report::{Finding, Report, Severity};
use seatrial_source::InputError;

use self::waivers::Waivers;
use crate::config::Waiver;
use crate::diff::{blind_spots, drop_unproven, nothing_compared};
use crate::sides::{Both, Files, Root};
use crate::{CheckOptions, charts, controller, modules};

/// One side of a bump: its files, and the options that go with them.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Side {
    pub inputs: Inputs,
    pub root: Root,
    /// As in [`Files::untouched`].
    pub untouched: Vec<PathBuf>,
    /// The old side's release defaults to its Deployment's, and then to the new side's.
    pub options: CheckOptions,
    pub waivers: Vec<Waiver>,
    /// The Helm charts that may change unread, by name or as `*`.
    pub unread_charts: Vec<String>,
}

impl Side {
    /// A side with no waivers.
    pub fn new(inputs: Inputs, root: Root, options: CheckOptions) -> Self {
        Self { inputs, root, options, ..Self::default() }
    }

    fn files(&self) -> Files<'_> {
        Files { inputs: &self.inputs, root: &self.root, untouched: &self.untouched }
    }
}

/// Judges the move from one side to the other. Waivers expire against `now`.
pub fn gate(old: &Side, new: &Side, now: SystemTime) -> Result<Report, Vec<InputError>> {
    let from = controller::release(&old.inputs, &old.options.controller)?;
    // A release that is named for the old side stays, unless the new side names another.
    let named = from.filter(|_| old.options.controller.controller.is_some());
    let to = controller::release(&new.inputs, &new.options.controller)?.or(named);
    let from = from.or(to);
    let mut report = baseline::regressions(old, new, from, to)?;

    let sides = [old.files(), new.files()];
    let today: String = humantime::format_rfc3339_seconds(now.max(UNIX_EPOCH)).to_string().chars().take(10).collect();
    let mut waivers = Waivers::new(&new.waivers, &today);
    let compared = gains::judge(old, new, to, &mut waivers, &mut report)?;
    report.findings.extend(waivers.findings(&old.waivers));
    if modules::one_sided(sides)[0] {
        report.findings.retain(|finding| finding.rule != "access-gained");
    }
    report.findings.extend(unseen(sides, &new.unread_charts, to));
    if !compared && report.judged.is_empty() && report.findings.iter().all(|found| found.severity < Severity::Unknown) {
        report.findings.push(nothing_compared());
    }

    let mut comparison = report.comparison.take().unwrap_or_default();
    comparison.unknown.extend(blind_spots(sides));
    drop_unproven(&mut comparison, sides);
    if !comparison.lost.is_empty() && report.findings.iter().all(|found| found.severity < Severity::Unknown) {
        report.findings.push(lost_note(to.is_some()));
    }
    report.comparison = Some(comparison);
    Ok(report)
}

/// What could not be read. A module that did not move is only a warning, and so is a chart that may pass unread.
fn unseen(sides: Both<Files>, unread_charts: &[String], played: Option<Release>) -> Vec<Finding> {
    let unmoved = modules::unmoved(sides);
    let files = blind_spots(sides).into_iter().map(|finding| {
        let blocks = finding.location.as_ref().is_none_or(|label| !unmoved.contains(&label.span));
        (finding, blocks)
    });
    let charts = charts::unread(sides).into_iter().map(|chart| {
        let blocks = !chart.may_pass(unread_charts, played);
        (chart.finding, blocks)
    });
    let weigh = |(mut finding, blocks): (Finding, bool)| {
        if !blocks {
            finding.severity = Severity::Warning;
        }
        finding
    };
    files.chain(charts).map(weigh).collect()
}

fn lost_note(played: bool) -> Finding {
    let finding = Finding::new("access-lost", Severity::Note, "access is lost, and nothing that was checked needs it");
    if played {
        finding
    } else {
        finding.help("no controller was played; `--controller` tries one under the new policy")
    }
}
