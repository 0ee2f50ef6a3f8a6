//! What a bump gains, and how much of that is accounted for.

use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_provision::controller::Release;
use seatrial_report::{Change, Comparison, Finding, Report, Severity};
use seatrial_source::{InputError, Span};

use super::Side;
use super::waivers::Waivers;
use crate::config::suggest;
use crate::controller;
use crate::diff::LISTED_AREAS;
use crate::policy::{self, Pair};

/// Adds the comparison and its findings to the report, and says whether there was anything to compare.
pub(super) fn judge(
    old: &Side,
    new: &Side,
    release: Option<Release>,
    waivers: &mut Waivers<'_>,
    report: &mut Report,
) -> Result<bool, Vec<InputError>> {
    let mut all = Comparison::default();
    let sides = [old.files(), new.files()];
    let pairs = policy::pairs(sides)?;
    let mut compared = !pairs.is_empty();
    for pair in &pairs {
        all.merge(iam(pair, new, release, waivers, &mut report.findings)?);
    }
    if !all.lost.is_empty() {
        report.findings.extend(unplayed_loss(release.is_some() && shares_policies(old, new), &report.findings));
    }
    for area in LISTED_AREAS {
        let Some(comparison) = area(sides)? else { continue };
        compared = true;
        report.findings.extend(comparison.gained.iter().filter(|change| !waivers.cover(change)).map(unaccepted));
        report.findings.extend(comparison.unknown.iter().cloned());
        all.merge(comparison);
    }
    report.comparison = Some(all);
    Ok(compared)
}

/// A loss breaks nothing only if the controller was played under the policies that lose it.
fn unplayed_loss(shares_policies: bool, findings: &[Finding]) -> Option<Finding> {
    // Such a doubt is a note if both sides have it.
    let stands = |rule| findings.iter().any(|found| found.rule == rule && found.severity == Severity::Note);
    let (why, help) = if shares_policies {
        (
            "the controller was played under `--policy`, which both sides share",
            "leave out `--policy`, and pick the controller's role with `--role`",
        )
    } else if stands("which-policy") {
        (
            "the controller was played under several policies that may not all be its own",
            "name its policies with `policy` in `seatrial.toml`",
        )
    } else if stands("which-release") {
        ("the controller was not played, since its release is not known", "name it, as in `--controller lbc@2.13.4`")
    } else {
        return None;
    };
    Some(Finding::new("change-not-played", Severity::Unknown, format!("IAM access is lost, but {why}")).help(help))
}

fn shares_policies(old: &Side, new: &Side) -> bool {
    let policies = old.options.controller.policies.as_ref().zip(new.options.controller.policies.as_ref());
    policies.is_some_and(|(old, new)| old.files == new.files)
}

fn iam(
    pair: &Pair,
    new: &Side,
    release: Option<Release>,
    waivers: &mut Waivers<'_>,
    findings: &mut Vec<Finding>,
) -> Result<Comparison, Vec<InputError>> {
    let mut comparison = pair.compare();
    findings.extend(comparison.unknown.iter().cloned());
    if comparison.gained.is_empty() {
        return Ok(comparison);
    }

    let release = match release {
        Some(release) if is_controllers(pair, &comparison.gained, new)? => Some(release),
        _ => None,
    };
    let needs = release.map(|release| needs(pair, new, release)).transpose()?.unwrap_or_default();
    let excess = pair.own(waivers.excess(pair, &std::iter::once(&pair.old).chain(&needs).collect::<Vec<_>>()));
    findings.extend(excess.unknown.iter().filter(|doubt| !comparison.unknown.contains(doubt)).cloned());
    findings.extend(excess.gained.into_iter().map(|change| {
        match release {
            Some(release) => unaccepted(&change)
                .note(format!("upstream's policy for {release} does not grant this, and no workload needs it")),
            None => unaccepted(&change),
        }
    }));
    for change in &mut comparison.gained {
        let actions: Vec<_> = change.values("action").cloned().collect();
        for action in &actions {
            let why = release.and_then(|release| controller::why_needed(action, release));
            change.notes.extend(why.map(|why| if actions.len() == 1 { why } else { format!("`{action}`: {why}") }));
        }
    }
    Ok(comparison)
}

/// What the controller needs excuses a gain of its own role only.
fn is_controllers(pair: &Pair, gained: &[Change], new: &Side) -> Result<bool, Vec<InputError>> {
    let Some((name, set)) = controller::role(&new.inputs, &new.options.controller)?.filter(|_| !pair.trust) else {
        return Ok(false);
    };
    if name.is_some() && pair.role.is_some() {
        return Ok(name == pair.role);
    }
    // By text, since `--policy` may spell a path otherwise than a walk does.
    let is_same_file = |a: &Span, b: &Span| a.file().text() == b.file().text();
    if pair.role.is_some() {
        let is_own = |span: &Span| set.identity.iter().any(|policy| is_same_file(policy.span(), span));
        return Ok(new.inputs.roles.len() <= 1 && gained.iter().all(|change| change.span.as_ref().is_some_and(is_own)));
    }
    let is_own = |policy: &Policy| {
        let is_same = |own: &Span| is_same_file(own, policy.span()) && own.range() == policy.span().range();
        set.identity.iter().any(|own| is_same(own.span()))
    };
    // Unless they were named, every loose policy was played as the controller's, whoever it is for.
    let is_guess = name.is_none() && new.options.controller.policies.is_none();
    let is_among_others = is_guess && set.identity.len() > pair.new.identity.len();
    let is_likely = controller::reads_load_balancers(if pair.old.identity.is_empty() { &pair.new } else { &pair.old });
    Ok(pair.new.identity.iter().all(is_own) && (!is_among_others || is_likely))
}

/// Upstream's policy for the release; and if that is not enough, the least policy for these workloads.
fn needs(pair: &Pair, new: &Side, release: Release) -> Result<Vec<PolicySet>, Vec<InputError>> {
    let mut options = new.options.controller.clone();
    options.controller = Some(format!("lbc@{release}"));
    let region = controller::location(&new.inputs, &options).region;
    let upstream = PolicySet::from(controller::upstream_policy(release, Some(region.as_str())));
    if policy::beyond(&pair.new, &[&pair.old, &upstream]).gained.is_empty() {
        return Ok(vec![upstream]);
    }
    let least = controller::least(&new.inputs, &options)?.policy;
    // Workloads that need nothing give a policy with no statement, which does not parse and excuses nothing.
    let least = Policy::from_json("the least policy", least.to_string(), PolicyKind::Identity);
    Ok(std::iter::once(upstream).chain(least.map(PolicySet::from)).collect())
}

fn unaccepted(change: &Change) -> Finding {
    let finding = change.finding("access-gained", Severity::Error, format!("the change grants {}", change.summary));
    let help = "take it out, or accept it with a waiver in `seatrial.toml`";
    match suggest(change) {
        Some(waiver) => finding.help(format!("{help}, giving the reason:")).fix(waiver),
        None => finding.help(help),
    }
}
