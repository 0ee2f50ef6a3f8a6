//! Reads the paths on the command line.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use seatrial_gate::CheckOptions;
use seatrial_gate::config::Project;
use seatrial_inputs::{Inputs, LoadOptions, Repository, SeenFile};
use seatrial_report::Report;
use serde_json::Value;

use crate::declared::DeclaredArgs;
use crate::exit::Failure;
use crate::fetch_args::FetchArgs;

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
    #[command(flatten)]
    pub(crate) fetch: FetchArgs,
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
            fetch: self.fetch.clone(),
        })
    }

    /// A reader that fills in what Terraform source and CloudFormation leave open.
    pub(crate) fn reader(&self, account: Option<String>, region: Option<String>) -> LoadOptions {
        let Self { var, var_file, workspace, skip_module, fetch } = self.clone();
        let mut reader = fetch.sources();
        (reader.account, reader.region, reader.workspace) = (account, region, workspace);
        (reader.variables, reader.variable_files, reader.skipped_modules) = (var, var_file, skip_module);
        reader.set_by_environment = LoadOptions::variables_in_environment();
        reader
    }
}

/// How many files were read and passed over, and a line on each.
pub(crate) fn describe<'a>(files: impl IntoIterator<Item = &'a SeenFile>) -> (String, Vec<String>) {
    let mut seen = HashSet::new();
    let files = Vec::from_iter(files.into_iter().filter(|file| seen.insert(&file.name)));
    let read = files.iter().filter(|file| file.read).count();
    let mut summary = format!("read {read} file{}", if read == 1 { "" } else { "s" });
    if read < files.len() {
        summary += &format!(", passed over {}", files.len() - read);
    }
    let line =
        |file: &SeenFile| format!("{} {}: {}", if file.read { "read" } else { "passed over" }, file.name, file.detail);
    (summary, files.into_iter().map(line).collect())
}

/// Says in a report what was read, of the paths and of the controller's options.
pub(crate) fn account_for(report: &mut Report, repository: &Repository, options: &CheckOptions) {
    let (summary, lines) = describe(repository.files.iter().chain(options.files().flat_map(|given| &given.files)));
    report.context.insert(0, summary);
    report.details.extend(lines);
    crate::fetched::account_for(report);
    let count = repository.left_out().len();
    if let Some(Value::Object(coverage)) = report.extra.get_mut("coverage").filter(|_| count > 0) {
        coverage.insert("roots_left_out".into(), count.into());
        report.context.push(format!("root modules that the change cannot reach, not evaluated: {count}"));
    }
}

/// The environments of some paths, each by its name; with `only`, just those.
pub(crate) fn environments(
    paths: &[PathBuf],
    declared: &DeclaredArgs,
    only: &[String],
) -> Result<Vec<(String, Inputs)>, Failure> {
    Ok(seatrial_gate::environments(
        &SourceArgs::default().reader(None, None).collect(paths)?,
        &declared.read("".as_ref())?,
        only,
    )?)
}

/// If environments give different answers to one question, a line that says which gives what.
pub(crate) fn disagreement<'a>(answers: impl IntoIterator<Item = (&'a str, String)>) -> Option<String> {
    let mut by_answer = BTreeMap::<_, Vec<_>>::new();
    answers.into_iter().for_each(|(name, answer)| by_answer.entry(answer).or_default().push(name));
    let parts = Vec::from_iter(by_answer.iter().map(|(answer, names)| format!("{answer} in {}", names.join(", "))));
    (parts.len() > 1).then(|| format!("the environments disagree: {}; pick one with `--environment`", parts.join("; ")))
}

/// Parses `KEY=VALUE`, for clap.
pub(crate) fn key_value(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("expected KEY=VALUE".into()),
    }
}
