//! The runner as a test target of `cargo test`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use seatrial_report::{Format, Render, Style};

use super::{RunError, RunOptions, Shard, exit_code, features, plan, run, select};

/// Runs scenarios. It also takes the flags of Rust's own test harness, which cargo passes to every target.
#[derive(Parser)]
struct Args {
    /// Feature files or folders to run in place of the usual ones, or part of a scenario's name
    filters: Vec<String>,
    /// A tag expression, such as '@rbac and not @aks'
    #[arg(long)]
    tags: Option<String>,
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[arg(long, env = "SEATRIAL_AWS")]
    aws: Option<String>,
    #[arg(long, env = "SEATRIAL_KUBERNETES")]
    kubernetes: Option<String>,
    #[arg(long)]
    keep: bool,
    #[arg(long)]
    allow_unsupported: bool,
    /// List every scenario
    #[arg(long, short)]
    verbose: bool,
    #[arg(long)]
    list: bool,
    #[arg(long, hide = true)]
    ignored: bool,
    #[arg(long, hide = true, action = clap::ArgAction::Count, short = 'q')]
    #[arg(aliases = ["quiet", "nocapture", "no-capture", "show-output", "exact", "include-ignored", "test", "bench"])]
    libtest_switch: u8,
    #[arg(long, hide = true, short = 'Z', aliases = ["test-threads", "color", "format", "skip"])]
    libtest_option: Vec<String>,
}

/// The whole `main` of a test target with `harness = false`: runs the feature files in a folder, with seatrial's steps
/// and any that the target defines. The exit codes are those of `seatrial run`.
pub fn cargo_test(features: impl AsRef<Path>) -> ExitCode {
    let colour = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let (code, text) = test(Args::parse(), features.as_ref(), colour);
    // The exit code still tells.
    let _ = std::io::stdout().write_all(text.as_bytes());
    code.into()
}

fn test(args: Args, usual: &Path, colour: bool) -> (u8, String) {
    let style = Style { colour, verbose: args.verbose };
    let is_path = |filter: &String| filter.contains('/') || filter.ends_with(".feature");
    let (paths, names): (Vec<_>, Vec<_>) = args.filters.into_iter().partition(is_path);
    let mut options = RunOptions {
        paths: if paths.is_empty() { vec![usual.into()] } else { paths.into_iter().map(PathBuf::from).collect() },
        tags: args.tags,
        name: Some(names.join(" ")).filter(|name| !name.is_empty()),
        shard: args.shard,
        allow_unsupported: args.allow_unsupported,
        ..RunOptions::default()
    };
    options.backends.aws = args.aws.filter(|name| !name.is_empty());
    options.backends.kubernetes = args.kubernetes.filter(|name| !name.is_empty());
    options.backends.keep = args.keep;
    if args.ignored {
        return (0, String::new());
    }
    // `cargo test NAME` hands the name to every target, and those that have no such test pass.
    if let Some(name) = &options.name
        && features::read(&options).is_ok_and(|all| !all.iter().any(|plan| select::is_named(plan, name)))
    {
        return (0, if args.list { String::new() } else { "\nno scenario has that name, so none ran\n\n".into() });
    }
    let ended = if args.list {
        let listed = plan(&options).map_err(RunError::Input);
        listed.map(|all| (0, all.iter().map(|plan| format!("{}: test\n", plan.name)).collect()))
    } else {
        run(&options).map(|run| (exit_code(&run), format!("\n{}\n", run.render(Format::Text, style))))
    };
    ended.unwrap_or_else(|error| match error {
        RunError::Input(errors) => (2, seatrial_report::errors_text(&errors, style)),
        RunError::Interrupted => (130, "interrupted\n".into()),
    })
}

#[cfg(test)]
mod tests;
