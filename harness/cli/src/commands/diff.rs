//! `seatrial diff`.

use std::path::{Path, PathBuf};

use seatrial_gate::{Files, Root};
use seatrial_inputs::{Inputs, LoadOptions};
use seatrial_report::{Relation, Severity};

use super::gate::untouched::{self, Tree};
use crate::exit::{Exit, Failure, Outcome};
use crate::load::{SourceArgs, describe, remarks};
use crate::output::{self, OutputArgs};

const EXAMPLES: &str = "\
Examples:
  seatrial diff old-policy.json new-policy.json
  seatrial diff plan.json                             before and after, in one Terraform plan
  helm template ./chart | seatrial diff deployed.yaml -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("fail_on", |arg| arg.hide(true)))]
pub(crate) struct Args {
    /// A file, a folder, or - for standard input
    old: PathBuf,
    /// Leave it out to compare before and after in a Terraform plan
    new: Option<PathBuf>,
    /// The account, where Terraform source or CloudFormation leaves it open
    #[arg(long, value_name = "ID")]
    account: Option<String>,
    /// The region, likewise
    #[arg(long)]
    region: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let reader = args.source.reader(args.account, args.region);
    let (old, mut new) = sides([&reader; 2], &args.old, args.new.as_deref())?;
    if args.output.verbose {
        describe(&old).1.iter().chain(&describe(&new).1).for_each(|line| output::say(line));
    }
    let [from, to] = roots(&args.old, args.new.as_deref());
    let untouched = &untouched(&old, &mut new, &args.old, args.new.as_deref());
    let [old, new] = [(&old, &from), (&new, &to)].map(|(inputs, root)| Files { inputs, root, untouched });
    let mut comparison = seatrial_gate::diff(old, new)?;
    comparison
        .unknown
        .extend(remarks(&[old.inputs, new.inputs]).into_iter().filter(|it| it.severity == Severity::Unknown));
    args.output.write(&comparison)?;
    Ok(match comparison.relation() {
        _ if comparison.differs() => Exit::Fail,
        Relation::Equal => Exit::Pass,
        _ => Exit::Unknown,
    })
}

/// Where OLD and NEW lie. One plan is the root of both.
pub(crate) fn roots(first: &Path, second: Option<&Path>) -> [Root; 2] {
    [first, second.unwrap_or(first)].map(|path| Root::Path(path.into()))
}

/// As [`untouched::terraform`], for two folders.
pub(crate) fn untouched(old: &Inputs, new: &mut Inputs, first: &Path, second: Option<&Path>) -> Vec<PathBuf> {
    let same = second.map(|second| untouched::terraform((old, Tree::Folder(first)), (new, Tree::Folder(second))));
    same.unwrap_or_default()
}

/// Reads OLD and NEW, or both from one plan.
pub(crate) fn sides(
    readers: [&LoadOptions; 2],
    first: &Path,
    second: Option<&Path>,
) -> Result<(Inputs, Inputs), Failure> {
    let Some(second) = second else {
        let after = readers[1].load(&[first.into()])?;
        let message = format!("`{}` is not a Terraform plan, so it has no before and after", first.display());
        return Ok((after.before().ok_or_else(|| Failure::usage(message, "give both OLD and NEW"))?, after));
    };
    if [first, second] == [Path::new("-"); 2] {
        return Err(Failure::usage("standard input can be only one of the sides", "save the other to a file"));
    }
    match [readers[0].load(&[first.into()]), readers[1].load(&[second.into()])] {
        [Ok(old), Ok(new)] => Ok((old, new)),
        sides => Err(Failure::Input(sides.into_iter().filter_map(Result::err).flatten().collect())),
    }
}
