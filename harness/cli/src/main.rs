//! The `seatrial` binary: arguments in, exit code out.

mod check_args;
mod commands;
mod controller_args;
mod declared;
mod destination;
mod exit;
mod fetch_args;
mod fetched;
mod load;
mod output;
mod progress;
mod sides;
mod suite;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::destination::Paths;
use crate::exit::{Exit, Failure, Outcome};

/// A simulation is mostly small allocations, on every core at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = "\
Examples:
  seatrial init                         set this repository up
  seatrial check .                      will these files work together?
  seatrial diff old.json new.json       what does the change grant, and take away?
  seatrial gate --base origin/main      may this bump merge?
  seatrial run                          do our promises hold?

Exit codes:
  0  pass; equal; allowed; reachable
  1  fail; different; denied; blocked
  2  bad usage or bad input; nothing was judged
  3  cannot tell
  4  a back end could not be started or reached";

/// Tells you before a change ships whether a cluster's IAM, RBAC and allow lists will still work.
#[derive(Parser)]
#[command(name = "seatrial", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a first seatrial.toml, feature file and matrix for this repository
    Init(commands::init::Args),
    /// Say whether these files will work together
    Check(commands::check::Args),
    /// Compare IAM policies, RBAC or who can reach a cluster, by meaning
    Diff(commands::diff::Args),
    /// Say whether a bump may merge
    Gate(commands::gate::Args),
    /// Download the modules, charts and policies that the files point at, into the cache
    Fetch(commands::fetch::Args),
    /// Run Gherkin scenarios: the built-in suite, or your own
    Run(commands::run::Args),
    /// List the calls that the controller makes as a cluster moves through states
    Trace(commands::trace::Args),
    /// Decide one IAM request, or print the least policy or upstream's
    #[command(subcommand)]
    Iam(Iam),
    /// Ask what Kubernetes RBAC allows, without a cluster
    Rbac(commands::rbac::Args),
    /// Show who can reach a kOps, HyperShift, EKS, GKE or AKS cluster
    Reach(commands::reach::Args),
    /// Serve an AWS endpoint that enforces a policy in front of an emulator
    Serve(commands::serve::Args),
    /// Try a repository at each release of its controllers, and scenarios on each back end
    Matrix(commands::matrix::Args),
    /// List the controllers that seatrial knows, and their releases
    Controllers(commands::controllers::Args),
    /// Say what a rule means and what to do about it, or list the rules
    Explain(commands::explain::Args),
    /// Print a shell's completion script
    Completions(commands::completions::Args),
}

#[derive(Subcommand)]
enum Iam {
    /// Decide one request, and say why
    Eval(commands::iam_eval::Args),
    /// Print the least policy that passes `check` for these workloads
    Least(commands::least::Args),
    /// Print the policy that upstream ships with a release of the controller
    Upstream(commands::upstream::Args),
}

impl Command {
    fn run(self) -> Outcome {
        // The others report as they go, or wait for standard input.
        if !matches!(self, Self::Run(_) | Self::Serve(_) | Self::Iam(Iam::Eval(_))) {
            progress::start();
        }
        match self {
            Self::Init(args) => commands::init::run(args),
            Self::Check(args) => commands::check::run(args),
            Self::Diff(args) => commands::diff::run(args),
            Self::Gate(args) => commands::gate::run(args),
            Self::Fetch(args) => commands::fetch::run(args),
            Self::Iam(Iam::Upstream(args)) => commands::upstream::run(args),
            Self::Run(args) => commands::run::run(args),
            Self::Controllers(args) => commands::controllers::run(args),
            Self::Explain(args) => commands::explain::run(args),
            Self::Completions(args) => commands::completions::run(args, Cli::command()),
            Self::Trace(args) => commands::trace::run(args),
            Self::Iam(Iam::Eval(args)) => commands::iam_eval::run(args),
            Self::Iam(Iam::Least(args)) => commands::least::run(args),
            Self::Rbac(args) => commands::rbac::run(args),
            Self::Reach(args) => commands::reach::run(args),
            Self::Serve(args) => commands::serve::run(args),
            Self::Matrix(args) => commands::matrix::run(args),
        }
    }
}

fn main() -> ExitCode {
    let paths = Paths::given();
    let earlier = paths.earlier_reports();
    let exit = match Cli::try_parse() {
        Ok(cli) => {
            paths.admit_all().map_err(Failure::from).and_then(|()| cli.command.run()).unwrap_or_else(Failure::explain)
        }
        Err(error) => {
            // There is nowhere left to report a failure to.
            let _ = error.print();
            if error.use_stderr() { Exit::BadInput } else { Exit::Pass }
        }
    };
    output::print_errors(&match exit {
        Exit::Pass | Exit::Fail | Exit::Unknown => Vec::new(),
        Exit::BadInput => paths.withdraw_reports(None),
        Exit::Backend | Exit::Interrupted => paths.withdraw_reports(Some(&earlier)),
    });
    exit.into()
}
