//! `check`: whether a set of files will work together.

use rayon::prelude::*;
use seatrial_inputs::{Repository, gather};
use seatrial_report::{Finding, Report, Severity};
use seatrial_source::InputError;

use crate::environment::{Environment, Whole};
use crate::options::CheckOptions;
use crate::partition::{Group, partition};
use crate::{judges, settle};

/// Judges each environment by itself. Finding nothing to judge is never a pass.
///
/// # Errors
/// For bad usage, and for a file that was named and cannot be used.
pub fn check(repository: &Repository, options: &CheckOptions) -> Result<Report, Vec<InputError>> {
    options.controller.validate()?;
    let groups = partition(&[repository], &options.environments, &options.only)?;
    let whole = Whole::new(repository);
    let mut report = settle::report(judge_each(&groups, &whole, options)?, repository, 0);
    report.findings.extend(settle::remarks(&[repository]));
    let files = repository.files.iter().chain(options.files().flat_map(|given| &given.files));
    report.findings.extend(files.filter(|file| file.is_named && file.is_empty).map(|file| settle::empty(&file.name)));
    if report.judged.is_empty() && report.findings.iter().all(|finding| finding.severity < Severity::Unknown) {
        let help = "give IAM policies, Kubernetes manifests, Terraform, or a kOps or HyperShift cluster; \
                    `--verbose` lists what was passed over";
        report.findings.push(Finding::new("nothing-judged", Severity::Unknown, "found nothing to judge").help(help));
        // With nothing else to say, why each thing was not read is the answer.
        let unread = repository.entry_points.iter().flat_map(|entry| crate::coverage::all_unread(entry.inputs()));
        report.findings.extend(unread);
    }
    Ok(report)
}

/// Judges and settles the environments in parallel.
pub(crate) fn judge_each<'a>(
    groups: &'a [Group],
    whole: &'a Whole,
    options: &'a CheckOptions,
) -> Result<Vec<settle::Settled<'a>>, Vec<InputError>> {
    let judge = |group| {
        let environment = Environment::new(group, 0, whole, options);
        settle::environment(&environment, judges::check(&environment))
    };
    gather(groups.par_iter().map(judge).collect::<Vec<_>>())
}
