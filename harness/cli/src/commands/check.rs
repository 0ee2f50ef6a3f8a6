//! `seatrial check`.

use std::path::PathBuf;

use seatrial_gate::CheckOptions;

use crate::controller_args::ControllerArgs;
use crate::exit::Outcome;
use crate::load::load;
use crate::output::OutputArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Who applies the manifests
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// A group of that user
    #[arg(long, value_name = "GROUP")]
    as_group: Vec<String>,
    /// The cluster's version, such as 1.33
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<String>,
    #[command(flatten)]
    controller: ControllerArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut options = CheckOptions::default();
    options.controller = args.controller.load()?;
    options.as_user = args.as_user;
    options.as_groups = args.as_group;
    options.kubernetes_version = args.kubernetes_version;
    args.output.emit(seatrial_gate::check(&load(&args.paths)?, &options)?)
}
