//! Reads the paths on the command line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use seatrial_gate::CheckOptions;
use seatrial_inputs::{Inputs, LoadOptions, SeenFile};
use seatrial_report::{Finding, Report, Severity};

use crate::exit::Failure;

/// Reads files, folders and `-`.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Inputs, Failure> {
    Ok(seatrial_inputs::load(paths)?)
}

/// Reads the paths of an option, if it was given.
pub(crate) fn read_given(reader: &LoadOptions, paths: &[PathBuf]) -> Result<Option<Inputs>, Failure> {
    Ok(if paths.is_empty() { None } else { Some(reader.load(paths)?) })
}

/// A reader that fills in the account and the region where Terraform source and CloudFormation leave them open.
pub(crate) fn reader(account: Option<String>, region: Option<String>) -> LoadOptions {
    let mut reader = LoadOptions::default();
    (reader.account, reader.region) = (account, region);
    reader
}

/// How many files were read and passed over, and a line on each.
pub(crate) fn describe(inputs: &Inputs) -> (String, Vec<String>) {
    let read = inputs.files.iter().filter(|file| file.read).count();
    let mut summary = format!("read {read} file{}", if read == 1 { "" } else { "s" });
    if read < inputs.files.len() {
        summary += &format!(", passed over {}", inputs.files.len() - read);
    }
    let line =
        |file: &SeenFile| format!("{} {}: {}", if file.read { "read" } else { "passed over" }, file.name, file.detail);
    (summary, inputs.files.iter().map(line).collect())
}

/// Says in a report what was read, of the paths and of the controller's options.
pub(crate) fn account_for(report: &mut Report, inputs: &Inputs, options: &CheckOptions) {
    let of = &options.controller;
    let given = [&of.policies, &of.boundary, &of.trust, &options.covers].into_iter().flatten().chain(&of.scps);
    let mut all = Inputs::default();
    let mut seen = HashSet::new();
    let files = std::iter::once(inputs).chain(given).flat_map(|inputs| &inputs.files);
    all.files = files.filter(|file| seen.insert(&file.name)).cloned().collect();
    report.findings.extend(all.files.iter().filter(|file| !file.read && file.detail == "empty").map(empty));
    let (summary, lines) = describe(&all);
    report.context.insert(0, summary);
    report.details.extend(lines);
}

/// As [`read_given`], with no account or region.
pub(crate) fn load_given(paths: &[PathBuf]) -> Result<Option<Inputs>, Failure> {
    read_given(&LoadOptions::default(), paths)
}

/// An empty file may be meant. An empty pipe is what a command that failed leaves.
fn empty(file: &SeenFile) -> Finding {
    let severity = if Path::new(&file.name).is_file() { Severity::Warning } else { Severity::Unknown };
    Finding::new("empty-input", severity, format!("`{}` is empty", file.name))
        .help("see whether the command that wrote it failed")
}
