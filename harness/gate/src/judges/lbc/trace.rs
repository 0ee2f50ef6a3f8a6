//! `trace`: the calls that the controller makes as a cluster moves through some states.

use std::collections::BTreeMap;

use futures::executor::block_on;
use seatrial_inputs::Inputs;
use seatrial_provision::controller::{Fields, RemarkKind, review};
use seatrial_provision::guard::{Mode, Recorded};
use seatrial_provision::port::PortError;
use seatrial_report::{Finding, Report, Severity};
use seatrial_source::InputError;

use super::doubts::doubts;
use super::find;
use super::manifests::{self, Manifest};
use super::named::Named;
use super::setup::Setup;
use super::stage::Stage;
use super::supports::{Copies, classes};
use crate::coverage::all_unread;
use crate::installed::answers::{Trace, TracedCall, TracedStep};
use crate::installed::whereabouts::Whereabouts;
use crate::installed::{bound, role};
use crate::options::ControllerOptions;

pub(crate) fn trace(states: &[Inputs], options: &ControllerOptions) -> Result<Trace, Vec<InputError>> {
    let empty = Inputs::default();
    let first = states.first().unwrap_or(&empty);
    let (installation, release) = find::only(first, options)?;
    let link = role::link(first, &installation.pod(), options)?;
    let whereabouts =
        Whereabouts::new(first, &installation.pod(), link.as_ref().ok().and_then(|link| link.role), options)?;
    let mut setup = Setup::new(first, &installation, release, &whereabouts, options)?;
    let mut trace = Trace { report: Report::new(doubts(&setup, &installation)), steps: Vec::new() };
    match link {
        Ok(link) => setup = setup.under(bound::parsed(&bound::written(first, &link, None, options)?, &whereabouts)?),
        Err(why) => trace.report.findings.extend(why.map(|finding| *finding)),
    }
    trace.report.context.push(setup.describe());
    let mut simulated = Vec::new();
    for inputs in states {
        let (written, unknown) =
            manifests::read(inputs.objects.iter().chain(&setup.classes), &setup.settings, &setup.location);
        let reviewed = written.iter().flat_map(|manifest| {
            review(&setup.settings, &manifest.json).into_iter().map(|remark| manifest.remark(&remark))
        });
        for finding in [all_unread(inputs), unknown, manifests::unmodelled(inputs), reviewed.collect()].concat() {
            if !trace.report.findings.iter().any(|known| known.identity() == finding.identity()) {
                trace.report.findings.push(finding);
            }
        }
        let stand_ins = Copies::of(&written)
            .backends(&written, &mut Vec::new())
            .into_iter()
            .filter(|service| service.source.is_none());
        let namespaced = written.iter().filter(|manifest| !manifest.json.namespace().is_empty()).cloned();
        simulated.push(classes(&setup.settings, &written).into_iter().chain(stand_ins).chain(namespaced).collect());
    }
    if let Some(why) = block_on(simulate(&setup, &simulated, &mut trace.steps))? {
        trace.report.findings.push(Finding::new("iam-undecided", Severity::Unknown, why).note("the trace stops there"));
    }
    Ok(trace)
}

/// Gives the reason, if it could not go on.
async fn simulate(
    setup: &Setup,
    states: &[Vec<Manifest<'_>>],
    steps: &mut Vec<TracedStep>,
) -> Result<Option<String>, Vec<InputError>> {
    let refused = |manifest: Option<&Manifest>, error: PortError| {
        let place = manifest.and_then(|manifest| manifest.place(&[]));
        vec![place.map_or_else(|| InputError::new(error.to_string()), |span| InputError::at(&span, error.to_string()))]
    };
    let named = Named::read(states.iter().flatten().map(|manifest| &*manifest.json));
    let stage = Stage::new(setup, setup.plan.tagged_subnets, &named, named.discoverable(false)).await;
    let mut stage = stage.map_err(|error| refused(None, error))?;
    let guard = stage.guard(Mode::Stop);
    let aws = guard.protect(stage.aws());
    let mut controller = stage.start(&aws);
    let mut last: &[Manifest] = &[];
    for state in states {
        let present: BTreeMap<_, _> = state.iter().map(|manifest| (manifest.title(), &manifest.json)).collect();
        if last.len() == state.len() && last.iter().all(|old| present.get(&old.title()) == Some(&&old.json)) {
            controller = stage.start(&aws);
        }
        for gone in last.iter().filter(|old| !present.contains_key(&old.title())) {
            stage.delete(&gone.json).await.map_err(|error| refused(Some(gone), error))?;
        }
        for manifest in state {
            stage.apply((*manifest.json).clone()).await.map_err(|error| refused(Some(manifest), error))?;
        }
        last = state;
        let settled = controller.settle().await;
        let failures = controller.take_remarks().into_iter().filter(|remark| remark.kind == RemarkKind::LoggedFailure);
        let logged = failures
            .map(|remark| format!("{} {}/{}: {}", remark.object_kind, remark.namespace, remark.name, remark.message));
        let mut step = TracedStep {
            calls: guard.take_record().iter().map(traced).collect(),
            logged: logged.collect(),
            events: Vec::new(),
        };
        let stopped = match settled {
            Ok(events) => {
                step.events = events;
                None
            }
            Err(error @ PortError::Refused(_)) => {
                step.logged.push(format!("the controller stopped: {error}"));
                None
            }
            Err(PortError::Unsupported(why) | PortError::Transport(why)) => Some(why),
        };
        steps.push(step);
        if stopped.is_some() {
            return Ok(stopped);
        }
    }
    Ok(None)
}

fn traced(call: &Recorded) -> TracedCall {
    let tags = call.checks.iter().map(|check| &check.request_tags).find(|tags| !tags.is_empty());
    TracedCall {
        action: call.action.to_string(),
        resource: call.checks.first().map_or("*", |check| &check.resource).into(),
        tags: tags.map(|tags| tags.0.clone()).unwrap_or_default(),
        denied: call.refused,
    }
}
