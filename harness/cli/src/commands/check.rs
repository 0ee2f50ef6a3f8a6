//! `seatrial check`.

use std::path::PathBuf;

use seatrial_report::Severity;

use crate::check_args::CheckArgs;
use crate::exit::Outcome;
use crate::load::account_for;
use crate::output::OutputArgs;

const EXAMPLES: &str = "\
Examples:
  seatrial check .
  seatrial check ingress.yaml --controller lbc@2.13.4 --policy policy.json --subnets tagged
  helm template ./chart | seatrial check - plan.json
  seatrial check --policy karpenter.json --covers upstream-cloudformation.yaml";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Files, folders, or - for standard input [default: this folder, unless --policy is given]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    check: CheckArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let project = args.check.project()?;
    let check = args.check.or(&project)?;
    let mut paths = check.paths(&args.paths, &project)?;
    paths.extend(project.paths(&project.config.settings.with)?);
    let reader = check.controller.reader();
    let (repository, mut options) = (reader.collect(&paths)?, check.load()?);
    options.environments = project.environments(&reader)?;
    let mut report = seatrial_gate::check(&repository, &options)?;
    account_for(&mut report, &repository, &options);
    report.context.extend(project.mention());
    if project.config.settings.fail_on_warning {
        report.fail_on = Severity::Warning;
    }
    // The process ends next, and freeing a large repository piece by piece would only delay that.
    std::mem::forget(repository);
    args.output.emit(report)
}
