//! What a bump breaks: the findings of `check` that the old side, under the old release, does not have.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use seatrial_provision::controller::Release;
use seatrial_report::{Finding, Report, Severity};
use seatrial_source::InputError;

use super::Side;
use crate::check::judge;

type Identity<'a> = (&'static str, Option<&'a str>, &'a str);

/// The worst severity that each finding has, by its identity.
struct Known<'a>(HashMap<Identity<'a>, Severity>);

impl<'a> Known<'a> {
    fn of(findings: &'a [Finding]) -> Self {
        let mut known = HashMap::new();
        for finding in findings {
            let severity = known.entry(finding.identity()).or_insert(finding.severity);
            *severity = finding.severity.max(*severity);
        }
        Self(known)
    }

    fn has(&self, finding: &'a Finding) -> bool {
        self.0.get(&finding.identity()).is_some_and(|severity| *severity >= finding.severity)
    }
}

pub(super) fn regressions(
    old: &Side,
    new: &Side,
    from: Option<Release>,
    to: Option<Release>,
) -> Result<Report, Vec<InputError>> {
    let after = play(new, new, to)?;
    let mut report = Report::default();
    (report.judged, report.context) = (after.judged, after.context);
    // With no baseline every finding is new, which can fail a bump but never pass one.
    let baseline = play(old, old, from).map(|report| report.findings).unwrap_or_else(|errors| {
        let reasons = errors.iter().take(1).map(|error| format!("the old side gives no baseline: {error}"));
        report.context.extend(reasons);
        Vec::new()
    });
    let (before, now) = (Known::of(&baseline), Known::of(&after.findings));
    let blocks = |finding: &Finding| finding.severity >= Severity::Unknown;

    let (was_in, is_in) = (places(&baseline, old), places(&after.findings, new));
    // The same fault in one more file, as of another environment, is new. In as many files, it has only moved.
    let has_spread = |finding: &Finding| {
        let [was_in, is_in] = [&was_in, &is_in].map(|side| side.get(&finding.identity()));
        was_in.zip(is_in).is_some_and(|(was, is)| is.len() > was.len() && !was.contains(&place(finding, new)))
    };

    let mut standing = HashSet::new();
    for finding in &after.findings {
        if !before.has(finding) || has_spread(finding) {
            report.findings.push(finding.clone());
        } else if blocks(finding) {
            report.findings.push(already_there(finding));
        } else {
            standing.insert(&finding.message);
        }
    }
    if !standing.is_empty() {
        report
            .context
            .push(format!("warnings and notes that both sides have: {} (`check` shows them)", standing.len()));
    }

    let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to) else { return Ok(report) };
    report.context.push(format!("the controller moves from {from} to {to}, and each was played on both sides"));
    let is_new = |finding: &&Finding| blocks(finding) && !before.has(finding) && !now.has(finding);
    let lagging = play(new, old, Some(from))?.findings;
    report.findings.extend(lagging.iter().filter(is_new).map(|finding| {
        finding.clone().note(format!("this is release {from} on the new side: it runs until {to} has rolled out"))
    }));
    // As with the baseline, the old side may be one that cannot be judged.
    let leading = play(old, new, Some(to)).map(|report| report.findings).unwrap_or_default();
    report.findings.extend(leading.iter().filter(is_new).map(|finding| policy_first(finding, to)));
    Ok(report)
}

fn place(finding: &Finding, side: &Side) -> Option<PathBuf> {
    finding.location.as_ref().map(|label| side.files().place(label.span.file().name()))
}

/// The files in which each finding stands.
fn places<'a>(findings: &'a [Finding], side: &Side) -> HashMap<Identity<'a>, HashSet<Option<PathBuf>>> {
    let mut places = HashMap::<_, HashSet<_>>::new();
    for finding in findings {
        places.entry(finding.identity()).or_default().insert(place(finding, side));
    }
    places
}

/// `check` of one side's files, under the controller that a side deploys.
fn play(files: &Side, deployer: &Side, release: Option<Release>) -> Result<Report, Vec<InputError>> {
    let mut options = files.options.clone();
    options.controller.controller = release.map(|release| format!("lbc@{release}"));
    options.controller.args.clone_from(&deployer.options.controller.args);
    let deployments = || deployer.inputs.objects.iter().filter(|object| object.is("apps", "Deployment"));
    if std::ptr::eq(files, deployer) || deployments().next().is_none() {
        return judge(&files.inputs, &options);
    }
    // A release comes with its Deployment's arguments, which the other release may not know.
    let mut inputs = files.inputs.clone();
    inputs.objects.retain(|object| !object.is("apps", "Deployment"));
    inputs.objects.extend(deployments().cloned());
    judge(&inputs, &options)
}

fn already_there(finding: &Finding) -> Finding {
    let mut note = finding.clone();
    note.severity = Severity::Note;
    note.message = format!("already so before the change: {}", finding.message);
    (note.related, note.notes, note.help, note.fix) = (Vec::new(), Vec::new(), Vec::new(), None);
    note
}

fn policy_first(finding: &Finding, to: Release) -> Finding {
    let mut warning = finding.clone();
    warning.severity = Severity::Warning;
    warning.message = format!("if {to} starts before the rest of the change is applied: {}", finding.message);
    (warning.help, warning.fix) = (Vec::new(), None);
    warning.help("apply the policy first, then roll out the controller")
}
