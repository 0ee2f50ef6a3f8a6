//! The `seatrial` binary: arguments in, exit code out.

mod commands;
mod controller_args;
mod exit;
mod load;
mod output;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::exit::Outcome;

const EXIT_CODES: &str = "\
Exit codes:
  0  pass; equal; allowed; reachable
  1  fail; different; denied; blocked
  2  bad usage or bad input; nothing was judged
  3  cannot tell
  4  a back end could not be started or reached";

/// Tells you before a change ships whether a cluster's IAM, RBAC and allow lists will still work.
#[derive(Parser)]
#[command(name = "seatrial", version, max_term_width = 110, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Say whether these files will work together
    Check(commands::check::Args),
    /// List the calls that the controller makes as a cluster moves through states
    Trace(commands::trace::Args),
    /// Decide one IAM request, or write the least policy for some workloads
    #[command(subcommand)]
    Iam(Iam),
    /// Ask what Kubernetes RBAC allows, without a cluster
    Rbac(commands::rbac::Args),
    /// Show who can reach a kOps or HyperShift cluster
    Reach(commands::reach::Args),
    /// Serve an AWS endpoint that enforces a policy in front of an emulator
    Serve(commands::serve::Args),
    /// Run the scenarios on each cell of a matrix of back ends
    Matrix(commands::matrix::Args),
}

#[derive(Subcommand)]
enum Iam {
    /// Decide one request, and say why
    Eval(commands::iam_eval::Args),
    /// Print the least policy that passes `check` for these workloads
    Least(commands::least::Args),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            Self::Check(args) => commands::check::run(args),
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
    Cli::parse().command.run().unwrap_or_else(|failure| failure.explain()).into()
}
