//! The gate on one environment: what breaks, what is gained, and what changes unjudged.

use seatrial_report::{Comparison, Finding, Severity};
use seatrial_source::InputError;

use super::baseline::Baseline;
use super::controllers::{Controllers, align};
use super::gains;
use super::side::Side;
use super::waivers::Waivers;
use crate::compare::{self, Compared, Folders, Unjudged};
use crate::coverage::Coverage;
use crate::environment::{Environment, Whole};
use crate::judgement::Judgement;
use crate::judges::{self, network, rbac};
use crate::managed;
use crate::pair::Pair;
use crate::partition::Group;
use crate::settle::{self, Settled};
use crate::sides::Both;
use crate::told::Told;

pub(super) struct Gated<'a> {
    /// With only the findings that are the change's.
    pub(super) outcome: Settled<'a>,
    pub(super) comparison: Comparison,
    /// The errors and doubts that are not the change's.
    pub(super) stands: Vec<Finding>,
}

pub(super) fn gate<'a>(
    group: &'a Group<'a>,
    sides: Both<&'a Side>,
    wholes: &'a Both<Whole<'a>>,
    unread_charts: &[String],
    folders: &Folders,
    waivers: &Waivers,
) -> Result<Gated<'a>, Vec<InputError>> {
    let [mut old, mut new] = [0, 1].map(|side| Environment::new(group, side, &wholes[side], &sides[side].options));
    align([&old.inputs, &new.inputs], [old.options.to_mut(), new.options.to_mut()]);
    let environments = [&old, &new];
    let Compared { pairs, listed, unjudged } = compare::environment(environments, folders)?;

    let is_simulated = !old.has_open_inputs();
    let (controllers, [before, after]) = Controllers::new(environments, is_simulated);
    let (mut outcome, mut stands) =
        (Settled { group, judgement: Judgement::default(), coverage: Coverage::default() }, Vec::new());
    if is_simulated {
        let of_controllers = Told::of(&after.findings);
        outcome = settle::environment(&new, judges::beside(&new, after))?;
        // With no baseline every finding is new, which can fail a change but never pass one.
        let before =
            settle::environment(&old, judges::beside(&old, before)).map(|it| it.judgement).unwrap_or_else(|errors| {
                outcome
                    .judgement
                    .context
                    .extend(errors.first().map(|error| format!("the old side gives no baseline: {error}")));
                Judgement::default()
            });
        stands = Baseline::new(&before, folders).keep_new(&mut outcome.judgement, &controllers, &of_controllers);
        outcome.judgement.extend(controllers.losses().into_iter().chain(rbac::replaced_roles(environments)));
        outcome.judgement.extend(rbac::lockouts(environments).into_iter().chain(network::lockouts(environments)));
        (outcome.judgement.tables, outcome.judgement.fields) = Default::default();
        // Whatever of that changed is among `unjudged`.
        outcome.coverage.doubts.retain(|finding| finding.severity == Severity::Note);
    }

    let mut findings = Vec::new();
    let mut comparison = Comparison::default();
    let open = Vec::from_iter(stands.iter().filter_map(|(name, finding)| Some((name.as_deref()?, finding))));
    for pair in &pairs {
        let found = gains::of_policies(pair, &controllers, waivers, &mut findings);
        if !found.lost.is_empty() && is_simulated {
            findings.extend(unsimulated_loss(pair, &controllers, &open, environments));
        }
        comparison.merge(found);
    }
    let versions = managed::versions(pairs.iter().flat_map(|pair| pair.written.iter().flatten()));
    let versions = versions.filter(|line| !outcome.judgement.context.contains(line));
    outcome.judgement.context.extend(versions);
    findings.extend(gains::of_lists(&listed, waivers));
    comparison.merge(listed);
    for Unjudged { mut finding, is_removal, chart } in unjudged {
        comparison.unknown.push(finding.clone());
        let may_pass = chart.is_some_and(|chart| {
            unread_charts.iter().any(|name| name == "*" || *name == chart.name)
                || chart.only_version.is_some_and(|version| controllers.was_named(&chart.name, &version))
        });
        finding.severity = if is_removal || may_pass { Severity::Warning } else { finding.severity };
        findings.push(finding);
    }
    // A fault that both `check` and the comparison meet is told once.
    outcome.judgement.extend(Told::of(outcome.judgement.all_findings()).rest(findings));
    Ok(Gated { outcome, comparison, stands: stands.into_iter().map(|(_, finding)| finding).collect() })
}

/// A loss breaks nothing only if the controller was simulated, in full, under the policies that lose it.
fn unsimulated_loss(
    pair: &Pair,
    controllers: &Controllers,
    preexisting: &[(&str, &Finding)],
    environments: Both<&Environment>,
) -> Option<Finding> {
    let [old, new] = environments.map(|it| it.options.controller.policies.as_ref());
    let shares_policies = controllers.takes_options() && old.zip(new).is_some_and(|(old, new)| old.files == new.files);
    let finding = |why: &str| {
        Finding::new("change-not-played", Severity::Unknown, format!("IAM access is lost, but {why}"))
            .about(pair.digest())
    };
    if shares_policies && !pair.trust {
        let finding = finding("the controller was simulated under `--policy`, which both sides share");
        return Some(finding.help("leave out `--policy`, and pick the controller's role with `--role`"));
    }
    let doubt =
        preexisting.iter().find(|(name, it)| it.severity == Severity::Unknown && controllers.may_feel(name, pair));
    let doubt = doubt.map(|(_, it)| (*it).clone()).or_else(|| controllers.idle_gateway(pair))?;
    let mut finding = finding("not all that the controller needs was simulated").note(&doubt.message);
    (finding.location, finding.help, finding.object) =
        (doubt.location.clone(), doubt.help.clone(), pair.object.clone());
    Some(finding)
}
