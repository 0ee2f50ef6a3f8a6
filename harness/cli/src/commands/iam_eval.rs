//! `seatrial iam eval`.

use crate::exit::{Failure, Outcome};

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: Args) -> Outcome {
    Err(Failure::usage("this build has no `iam eval`", "see `seatrial --help`"))
}
