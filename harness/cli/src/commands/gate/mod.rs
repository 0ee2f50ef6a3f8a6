//! `seatrial gate`.

pub(super) mod origin;
mod shared;

use std::path::PathBuf;
use std::time::SystemTime;

use seatrial_gate::Side;
use seatrial_gate::config::Project;
use seatrial_report::Severity;

use self::origin::Origin;
use crate::check_args::CheckArgs;
use crate::exit::{Failure, Outcome};
use crate::load::account_for;
use crate::output::{FailOn, OutputArgs};

const EXAMPLES: &str = "\
Examples:
  seatrial gate --base origin/main --fetch
  seatrial gate old.plan.json new.plan.json --controller lbc@2.13.4 --with k8s/
  seatrial gate policy.json policy.json --from-controller lbc@2.8.2 --controller lbc@2.9.2
  seatrial gate --base origin/main --report markdown=summary.md --report sarif=seatrial.sarif";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "seatrial gate [OPTIONS] OLD NEW\n       \
    seatrial gate [OPTIONS] PLAN\n       seatrial gate [OPTIONS] --base GITREF [PATH]...")]
pub(crate) struct Args {
    /// OLD and NEW; or one Terraform plan; or, with --base, what to compare [default: this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare the work tree with a git revision
    #[arg(long, value_name = "GITREF")]
    base: Option<String>,
    /// With --base, judge the index in place of the work tree
    #[arg(long, requires = "base")]
    staged: bool,
    /// Let waivers count that the change itself adds or widens
    #[arg(long)]
    accept_new_waivers: bool,
    /// Files that both sides share, such as the workloads
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,
    /// The release before the bump; repeatable [default: OLD's Deployment, else the new release]
    #[arg(long, value_name = "NAME@VERSION")]
    from_controller: Vec<String>,
    /// Only warn when this Helm chart changes and its manifests were not read; repeatable, or * for any
    #[arg(long, value_name = "NAME")]
    allow_unread_chart: Vec<String>,
    #[command(flatten)]
    check: CheckArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub(crate) fn run(args: Args) -> Outcome {
    let origin = Origin::open(&args.paths, args.base.as_deref(), args.staged)?;
    let [before, after] = &origin.projects(&args.check)?;
    origin.start_fetcher(&args.check, before)?;
    let [old, mut new] = args.sides(&origin, [before, after], false)?;
    (new.waivers, new.accepts_new_waivers) = (after.config.waivers.clone(), args.accept_new_waivers);
    new.unread_charts.clone_from(&args.allow_unread_chart);

    // Moving the release is the bump itself, and no edit of the terms on which it is judged.
    let mut as_before = before.clone();
    as_before.config.settings.controllers.clone_from(&after.config.settings.controllers);
    if as_before.config.settings != after.config.settings {
        let side = args.sides(&origin, [before, &as_before.in_folder_of(after)], true).map(|[_, side]| Box::new(side));
        let span = after.config.span.clone().or(before.config.span.clone());
        new.under_old_options = span.map(|span| (span, side.map_err(Failure::into_errors)));
    }

    let mut report = seatrial_gate::gate(&old, &new, SystemTime::now())?;
    account_for(&mut report, &new.repository, &new.options);
    report.context.extend(after.mention());
    if [before, after].iter().any(|project| project.config.settings.fail_on_warning) {
        report.fail_on = Severity::Warning;
    }
    args.output.emit(report)
}

impl Args {
    /// Each side under its own `seatrial.toml`.
    fn sides(&self, origin: &Origin, projects: [&Project; 2], needs_all: bool) -> Result<[Side; 2], Failure> {
        let [before, after] = projects;
        let with = after.or(&self.with, &after.config.settings.with)?;
        let is_strict = matches!(self.output.fail_on, Some(FailOn::Warning)) || after.config.settings.fail_on_warning;
        // What is wrong with a root module that the change leaves alone is a warning.
        let needs_all = needs_all || is_strict || !with.is_empty() || !self.from_controller.is_empty();
        let mut sides = origin.read(&self.check, projects, needs_all)?;
        if !with.is_empty() {
            shared::add(self.check.or(after)?.controller.reader().collect(&with)?, &mut sides);
        }
        let [old, new] = &mut sides;
        // A release that both sides share is the new one, and must not hide the one in OLD's Deployment.
        let mut named = before.config.settings.controllers.clone();
        named.retain(|name| !new.options.controller.controllers.contains(name));
        old.options.controller.controllers =
            if self.from_controller.is_empty() { named } else { self.from_controller.clone() };
        old.waivers.clone_from(&before.config.waivers);
        Ok(sides)
    }
}
