//! What a bump gains, and how much of that is accounted for.

use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_provision::controller::Release;
use seatrial_report::{Change, Comparison, Finding, Report, Severity};
use seatrial_source::{InputError, Span};

use super::Side;
use super::waivers::Waivers;
use crate::config::suggest;
use crate::policy::{self, Pair};
use crate::{controller, network, rbac};

/// Adds the comparison and its findings to the report, and says whether there was anything to compare.
pub(super) fn judge(
    old: &Side,
    new: &Side,
    release: Option<Release>,
    waivers: &mut Waivers<'_>,
    report: &mut Report,
) -> Result<bool, Vec<InputError>> {
    let mut all = Comparison::default();
    let pairs = policy::pairs(&old.inputs, &new.inputs)?;
    let mut compared = !pairs.is_empty();
    for pair in &pairs {
        all.merge(iam(pair, new, release, waivers, &mut report.findings)?);
        report.findings.extend(hidden_gains(pair));
    }
    if !all.lost.is_empty() && release.is_some() && shares_policies(old, new) {
        let message = "IAM access is lost, but the controller was played under `--policy`, which both sides share";
        let finding = Finding::new("change-not-played", Severity::Unknown, message);
        report.findings.push(finding.help("leave out `--policy`, and pick the controller's role with `--role`"));
    }
    for area in [rbac::diff, network::diff] {
        let Some(comparison) = area(&old.inputs, &new.inputs)? else { continue };
        compared = true;
        report.findings.extend(comparison.gained.iter().filter(|change| !waivers.cover(change)).map(unaccepted));
        report.findings.extend(comparison.unknown.iter().cloned());
        all.merge(comparison);
    }
    report.comparison = Some(all);
    Ok(compared)
}

/// Loose policies count as one principal's. If they are not, an unchanged one must not hide what another gains.
fn hidden_gains(pair: &Pair) -> Vec<Finding> {
    let text = |policy: &Policy| policy.span().file().text().to_owned();
    let changed = |own: &PolicySet, other: &PolicySet| {
        let others: Vec<_> = other.identity.iter().map(text).collect();
        PolicySet::from(
            own.identity.iter().filter(|policy| !others.contains(&text(policy))).cloned().collect::<Vec<_>>(),
        )
    };
    if pair.object.is_some() || pair.trust {
        return Vec::new();
    }
    let (old, new) = (changed(&pair.old, &pair.new), changed(&pair.new, &pair.old));
    if old.identity.len() == pair.old.identity.len() {
        return Vec::new();
    }
    let shown = policy::beyond(&new, &[&pair.old]).gained;
    let hidden = policy::beyond(&new, &[&old]).gained.into_iter();
    let finding = |change: Change| {
        let message = format!("a changed policy gains {}, which an unchanged file may grant already", change.summary);
        (change.finding("hidden-gain", Severity::Unknown, message))
            .help("no role links these files; if they are different principals', gate them one at a time")
    };
    hidden.filter(|change| !shown.iter().any(|other| other.summary == change.summary)).map(finding).collect()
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
    let owned = |mut change: Change| {
        change.object = change.object.or_else(|| pair.object.clone());
        change
    };
    let mut comparison = policy::compare(&pair.old, &pair.new);
    comparison.gained = comparison.gained.into_iter().map(owned).collect();
    comparison.lost = comparison.lost.into_iter().map(owned).collect();
    findings.extend(comparison.unknown.iter().cloned());
    if comparison.gained.is_empty() {
        return Ok(comparison);
    }

    let release = match release {
        Some(release) if is_controllers(pair, &comparison.gained, new)? => Some(release),
        _ => None,
    };
    let needs = release.map(|release| needs(pair, new, release)).transpose()?.unwrap_or_default();
    let excess = waivers.excess(pair, &std::iter::once(&pair.old).chain(&needs).collect::<Vec<_>>());
    findings.extend(excess.unknown.iter().filter(|doubt| !comparison.unknown.contains(doubt)).cloned());
    findings.extend(excess.gained.into_iter().map(owned).map(|change| {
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
    let is_own = |span: &Span| set.identity.iter().any(|policy| policy.span().file().text() == span.file().text());
    let from_own_files = gained.iter().all(|change| change.span.as_ref().is_some_and(is_own));
    let is_sole = pair.role.is_none() || new.inputs.roles.len() <= 1;
    Ok(is_sole && (from_own_files || name.is_none() && new.options.controller.policies.is_none()))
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
