//! `seatrial init`.

mod config;
mod feature;
mod matrix;

use std::io::Write;
use std::path::Path;

use seatrial_gate::Opened;
use seatrial_gate::config::CONFIG;
use seatrial_gate::promise::installed;
use seatrial_source::InputError;

use crate::declared::config_path;
use crate::destination::Paths;
use crate::exit::{Exit, Failure, Outcome};
use crate::fetch_args::FetchArgs;
use crate::output;

const FEATURE: &str = "features/promises.feature";
const MATRIX: &str = "ci/matrix.toml";
const WORKFLOWS: [(&str, &str); 2] = [
    (".github/workflows/seatrial.yml", include_str!("pull-request.yml")),
    (".github/workflows/seatrial-nightly.yml", include_str!("nightly.yml")),
];
/// What the workflows have in place of the Action's repository.
const ACTION: &str = "OWNER/seatrial";

const AFTER_HELP: &str = "\
It writes seatrial.toml, features/promises.feature and ci/matrix.toml in this folder, and overwrites nothing.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// Also write GitHub workflows: the gate and the promises on pull requests, and the matrix each night
    #[arg(long)]
    workflows: bool,
    /// The GitHub repository that the workflows take the Action from
    #[arg(long, value_name = "OWNER/NAME", requires = "workflows", value_parser = repository)]
    action: Option<String>,
    #[command(flatten)]
    fetch: FetchArgs,
}

fn repository(text: &str) -> Result<String, &'static str> {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it));
    text.split_once('/')
        .filter(|(owner, name)| is_name(owner) && is_name(name))
        .map(|_| text.into())
        .ok_or("expected OWNER/NAME")
}

pub(crate) fn run(args: Args) -> Outcome {
    if let Some(above) = config_path(None, false).filter(|path| path != Path::new(CONFIG)) {
        return Err(Failure::usage(format!("`{}` governs this folder already", above.display()), "run `init` there"));
    }
    let opened = Opened::read(Path::new("."), &args.fetch.sources())?;
    if opened.is_empty() {
        let help = "run `init` at the root of a repository of Terraform, manifests or policies";
        return Err(Failure::usage("this folder holds nothing that seatrial reads", help));
    }
    let installed = installed(&opened)?;
    let (feature, unkept) = feature::text(&opened, &installed)?;
    let mut files =
        vec![(CONFIG, config::text(&opened.repository)), (FEATURE, feature), (MATRIX, matrix::text(&installed))];
    let action = format!("{}@v{}", args.action.as_deref().unwrap_or(ACTION), env!("CARGO_PKG_VERSION"));
    let workflows = WORKFLOWS.iter().filter(|_| args.workflows);
    files.extend(workflows.map(|(name, text)| (*name, text.replace(&format!("{ACTION}@VERSION"), &action))));

    let (kept, new): (Vec<_>, Vec<_>) = files.iter().partition(|(name, _)| Path::new(name).symlink_metadata().is_ok());
    write_all(&new)?;
    let mut lines = vec![format!("environments: {}", opened.environments()?.join(", "))];
    lines.extend(installed.iter().map(|it| {
        format!(
            "controller: {} {} in {}",
            it.name,
            it.release.as_deref().unwrap_or("of an unknown release"),
            it.environment
        )
    }));
    lines.extend(unkept);
    lines.extend(new.iter().map(|(name, _)| format!("wrote {name}")));
    lines.extend(kept.iter().map(|(name, _)| format!("kept {name}, which is there already")));
    if args.workflows && args.action.is_none() {
        lines.push(format!("in the workflows, put the repository that you took seatrial from in place of {ACTION}"));
    }
    let is_named = kept.iter().all(|(name, _)| *name != CONFIG);
    let run = if is_named { "seatrial run" } else { "seatrial run features" };
    lines.push(format!("next: `seatrial check`, `{run}` and `seatrial matrix`"));
    output::print(&String::from_iter(lines.iter().map(|line| format!("{}\n", seatrial_report::harmless(line)))))?;
    Ok(Exit::Pass)
}

/// All of them, or none.
fn write_all(files: &[&(&str, String)]) -> Result<(), InputError> {
    let paths = Paths::default();
    files.iter().try_for_each(|(name, _)| paths.admit(Path::new(name)))?;
    let mut made = Vec::new();
    for (name, text) in files {
        let folders =
            Vec::from_iter(Path::new(name).ancestors().skip(1).filter(|it| *it != Path::new("") && !it.exists()));
        let mut write = || {
            for folder in folders.iter().rev() {
                std::fs::create_dir(folder)?;
                made.push(*folder);
            }
            let mut file = std::fs::File::create_new(name)?;
            made.push(Path::new(name));
            file.write_all(text.as_bytes())
        };
        if let Err(error) = write() {
            made.iter().rev().for_each(|path| _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir(path)));
            return Err(InputError::new(format!("cannot write `{name}`: {error}")));
        }
    }
    Ok(())
}
