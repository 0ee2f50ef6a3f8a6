//! Reads the paths on the command line.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use seatrial_gate::CheckOptions;
use seatrial_inputs::{Inputs, LoadOptions, SeenFile};
use seatrial_report::{Finding, Report, Severity};

use crate::check_args::Project;
use crate::controller_args::key_value;
use crate::exit::Failure;

/// Reads files, folders and `-`.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Inputs, Failure> {
    Ok(SourceArgs::default().reader(None, None).load(paths)?)
}

/// Reads the paths of an option, if it was given.
pub(crate) fn read_given(reader: &LoadOptions, paths: &[PathBuf]) -> Result<Option<Inputs>, Failure> {
    Ok(if paths.is_empty() { None } else { Some(reader.load(paths)?) })
}

/// What Terraform and CloudFormation are told beside their files.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Terraform source and CloudFormation")]
pub(crate) struct SourceArgs {
    /// The value of a root module's variable, or of a template's parameter
    #[arg(long, value_name = "NAME=VALUE", value_parser = key_value)]
    var: Vec<(String, String)>,
    /// A file of variables, from each root module's folder or else from this one
    #[arg(long, value_name = "PATH")]
    var_file: Vec<PathBuf>,
    /// The value of terraform.workspace
    #[arg(long, value_name = "NAME")]
    workspace: Option<String>,
    /// The source of a module that grants nothing, and so need not be installed
    #[arg(long, value_name = "SOURCE")]
    skip_module: Vec<String>,
}

impl SourceArgs {
    /// These options, with the project's for those not given. Variables are taken name by name.
    pub(crate) fn or(&self, project: &Project) -> Result<Self, Failure> {
        let file = &project.config.settings;
        Ok(Self {
            var: [&file.variables[..], &self.var].concat(),
            var_file: project.or(&self.var_file, &file.variable_files)?,
            workspace: self.workspace.as_ref().or(file.workspace.as_ref()).cloned(),
            skip_module: [&file.skipped_modules[..], &self.skip_module].concat(),
        })
    }

    /// A reader that fills in what Terraform source and CloudFormation leave open.
    pub(crate) fn reader(&self, account: Option<String>, region: Option<String>) -> LoadOptions {
        let Self { var, var_file, workspace, skip_module } = self.clone();
        let mut reader = LoadOptions::default();
        (reader.account, reader.region, reader.workspace) = (account, region, workspace);
        (reader.variables, reader.variable_files, reader.skipped_modules) = (var, var_file, skip_module);
        let variable = |(name, _): (OsString, _)| Some(name.to_str()?.strip_prefix("TF_VAR_")?.to_owned());
        reader.set_by_environment = std::env::vars_os().filter_map(variable).collect();
        reader
    }
}

/// What became of the modules that were set aside, and of the options that serve none of these inputs.
pub(crate) fn remarks(all: &[&Inputs]) -> Vec<Finding> {
    let aside = all.iter().flat_map(|inputs| &inputs.set_aside);
    let aside = aside.map(|module| Finding::new("module-skipped", Severity::Note, &module.reason).at(&module.span, ""));
    let unused = |why| Finding::new("unused-option", Severity::Unknown, why).help("see whether it is misspelt");
    aside.chain(Inputs::unused_options(all).into_iter().map(unused)).collect()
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
    let each: Vec<_> = std::iter::once(inputs).chain(given).collect();
    report.findings.extend(remarks(&each));
    let mut all = Inputs::default();
    let mut seen = HashSet::new();
    let files = each.iter().flat_map(|inputs| &inputs.files);
    all.files = files.filter(|file| seen.insert(&file.name)).cloned().collect();
    report.findings.extend(all.files.iter().filter(|file| !file.read && file.detail == "empty").map(empty));
    let (summary, lines) = describe(&all);
    report.context.insert(0, summary);
    report.details.extend(lines);
}

/// As [`read_given`], with no account or region.
pub(crate) fn load_given(paths: &[PathBuf]) -> Result<Option<Inputs>, Failure> {
    read_given(&SourceArgs::default().reader(None, None), paths)
}

/// An empty file may be meant. An empty pipe is what a command that failed leaves.
fn empty(file: &SeenFile) -> Finding {
    let severity = if Path::new(&file.name).is_file() { Severity::Warning } else { Severity::Unknown };
    Finding::new("empty-input", severity, format!("`{}` is empty", file.name))
        .help("see whether the command that wrote it failed")
}
