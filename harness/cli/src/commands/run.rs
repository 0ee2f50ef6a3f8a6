//! `seatrial run`.

use std::path::PathBuf;

use seatrial_gate::config::Project;
use seatrial_scenarios::{RunError, RunOptions, Shard};
use serde_json::json;

use crate::declared::config_path;
use crate::exit::{Exit, Failure, Outcome};
use crate::fetch_args::FetchArgs;
use crate::output::{self, FormatName, OutputArgs};
use crate::suite;

const EXAMPLES: &str = "\
Examples:
  seatrial run                                 the features that seatrial.toml names, else the built-in suite
  seatrial run --tags '@rbac and not @aks'     some of them
  seatrial run features/ --report junit=j.xml  your own scenarios
  seatrial run --aws moto --kubernetes kind    on real servers (needs the `live` feature)
  seatrial run --steps                         the steps to write scenarios in";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("fail_on", |arg| arg.hide(true)))]
pub(crate) struct Args {
    /// Feature files, or folders of them [default: the `features` of seatrial.toml, else the built-in suite]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run the built-in suite, whatever seatrial.toml names
    #[arg(long, conflicts_with = "paths")]
    built_in: bool,
    /// Only the scenarios that match a tag expression
    #[arg(long, value_name = "EXPR")]
    tags: Option<String>,
    /// Only the scenarios whose name, feature or file holds this text
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,
    /// Only this runner's share, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// embedded, localstack, moto, or an endpoint's URL [default: embedded]
    #[arg(long, value_name = "A", env = "SEATRIAL_AWS", hide_env_values = true)]
    aws: Option<String>,
    /// embedded, apiserver, kind, or kubeconfig:PATH [default: embedded]
    #[arg(long, value_name = "K", env = "SEATRIAL_KUBERNETES", hide_env_values = true)]
    kubernetes: Option<String>,
    /// Leave the servers running afterwards, for a look
    #[arg(long)]
    keep: bool,
    /// Pass although a back end cannot support some scenarios
    #[arg(long)]
    allow_unsupported: bool,
    /// List the steps, and run nothing
    #[arg(long, conflicts_with_all = ["paths", "export"])]
    steps: bool,
    /// Write the built-in features and fixtures to a folder, and run nothing
    #[arg(long, value_name = "FOLDER", conflicts_with = "paths")]
    export: Option<PathBuf>,
    #[command(flatten)]
    fetch: FetchArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    if args.steps {
        return steps(args.output.format);
    }
    if let Some(folder) = &args.export {
        output::say(&format!("wrote {} files under {}", suite::export(folder)?, folder.display()));
        return Ok(Exit::Pass);
    }
    let paths = match config_path(None, args.built_in || !args.paths.is_empty()) {
        Some(path) => Project::read(&path).and_then(|project| project.paths(&project.config.settings.features))?,
        None => args.paths,
    };
    let built_in = paths.is_empty().then(suite::built_in).transpose()?;
    let mut options = built_in.as_ref().map_or_else(RunOptions::default, |(options, _folder)| options.clone());
    options.paths.extend(paths);
    options.sources = Some(args.fetch.sources());
    (options.tags, options.name, options.shard) = (args.tags, args.name, args.shard);
    options.allow_unsupported = args.allow_unsupported;
    options.backends.aws = args.aws.filter(|name| !name.is_empty());
    options.backends.kubernetes = args.kubernetes.filter(|name| !name.is_empty());
    options.backends.keep = args.keep;
    let run = match seatrial_scenarios::run(&options) {
        Ok(run) => run,
        Err(RunError::Input(errors)) => return Err(errors.into()),
        Err(_) => return Ok(Exit::Interrupted),
    };
    args.output.write(&run)?;
    match &run.aborted {
        Some(reason) => Err(Failure::Backend(reason.clone())),
        None => Ok(run.verdict().into()),
    }
}

fn steps(format: FormatName) -> Outcome {
    let areas = seatrial_scenarios::vocabulary();
    if format == FormatName::Json {
        output::print_json(json!({ "steps": areas }))?;
    } else {
        let areas = areas.iter().map(|(area, steps)| format!("{area}\n  {}\n\n", steps.join("\n  ")));
        let legend = "\"…\" is text in quotes, … any other text, N a number, (a|b) a choice, and [a] optional.\n";
        output::print(&(areas.collect::<String>() + legend))?;
    }
    Ok(Exit::Pass)
}
