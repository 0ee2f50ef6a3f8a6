//! What about the controller itself is beyond the model, or is said in two ways.

use seatrial_inputs::Inputs;
use seatrial_provision::controller::Release;
use seatrial_report::{Finding, Severity};

use super::deployment::{Deployment, role_annotations};
use super::setup::Setup;
use super::{ControllerOptions, chart};

/// The flags that only say where the controller runs. The report shows what was taken for them.
const WHEREABOUTS: [&str; 3] = ["--cluster-name", "--aws-region", "--aws-vpc-id"];

fn unknown(rule: &'static str, message: impl Into<String>) -> Finding {
    Finding::new(rule, Severity::Unknown, message)
}

fn flag_name(arg: &str) -> &str {
    arg.split('=').next().unwrap_or(arg)
}

pub(super) fn doubts(setup: &Setup, inputs: &Inputs, options: &ControllerOptions) -> Vec<Finding> {
    let mut findings = beyond_the_model(setup);
    match Deployment::all(inputs).next() {
        Some(first) => {
            findings.extend(of_arguments(&first, inputs, options));
            let place = |finding: Finding| finding.at(&first.image().span, "");
            findings = findings.into_iter().map(place).collect();
        }
        None if options.args.is_empty() => findings.extend(chart::unread_values(inputs)),
        None => {}
    }
    findings.extend(two_roles(inputs).filter(|_| options.role.is_none() && options.policies.is_none()));
    findings
}

fn beyond_the_model(setup: &Setup) -> Vec<Finding> {
    let release = setup.settings.release();
    let flags = setup.settings.unknown().iter().map(|flag| {
        unknown("unmodelled", format!("no modelled release has the argument `{flag}`"))
            .note("a controller that does not know a flag refuses to start")
            .key(flag)
    });
    let newer = (!release.is_known()).then(|| {
        let nearest = Release::all().take_while(|known| *known < release).last().unwrap_or(Release::NEWEST);
        unknown("unknown-release", format!("release {release} is not modelled, and was played as {nearest}")).help(
            "it may need permissions that no known release does; `--covers` compares a policy with upstream's own",
        )
    });
    flags.chain(newer).collect()
}

fn of_arguments(first: &Deployment, inputs: &Inputs, options: &ControllerOptions) -> Vec<Finding> {
    let (known, open) = (first.args(), first.open_args());
    let matters = |arg: &&String| arg.starts_with("--") && !WHEREABOUTS.contains(&flag_name(arg));
    if !options.args.is_empty() {
        let is_given = |arg: &String| {
            // The chart always spells out this default.
            arg == "--ingress-class=alb" || options.args.iter().any(|given| flag_name(given) == flag_name(arg))
        };
        let dropped = |arg: &String| {
            let message = format!("`{}` of the Deployment was left out", flag_name(arg));
            Finding::new("ignored-setting", Severity::Warning, message)
                .help("`--controller-arg` replaces all of its arguments, so give this one too")
        };
        return known.iter().chain(&open).filter(matters).filter(|arg| !is_given(arg)).map(dropped).collect();
    }
    let not_known = |arg: &String| {
        unknown("unknown-value", format!("the value of `{arg}` is set in the cluster"))
            .help("give the controller's arguments with `--controller-arg`")
    };
    let mut findings: Vec<_> =
        open.iter().filter(|arg| !WHEREABOUTS.contains(&flag_name(arg))).map(not_known).collect();
    if let Some(other) = Deployment::all(inputs).find(|other| other.args() != known) {
        let finding = unknown("which-copy", "two controllers differ in their arguments, and one was played");
        findings
            .push(finding.related(&other.image().span, "this one was not").help("check one cluster's files at a time"));
    }
    findings
}

fn two_roles(inputs: &Inputs) -> Option<Finding> {
    let mut annotations = role_annotations(inputs);
    let first = annotations.next()?;
    let other = annotations.find(|other| other.as_str() != first.as_str())?;
    let finding = unknown("which-copy", "two copies of the controller's ServiceAccount name different roles");
    Some(
        (finding.at(&first.span, "this one was judged").related(&other.span, "this one was not"))
            .help("check one cluster's files at a time, or pick a role with `--role`"),
    )
}
