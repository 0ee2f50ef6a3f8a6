//! `trace` for a controller that a profile describes: the requests that each state adds, and those of what it removes.

use std::collections::HashSet;

use seatrial_inputs::Inputs;
use seatrial_report::{Report, Severity};
use seatrial_source::InputError;

use super::asks::{Ask, asks};
use super::evaluate::Evaluator;
use super::simulated::Staged;
use super::verdicts::Refusal;
use super::{denials, find, release};
use crate::coverage::all_unread;
use crate::installed::answers::{Trace, TracedCall, TracedStep};
use crate::options::ControllerOptions;
use crate::profile::Profile;
use crate::profile::model::Step;

pub(crate) fn trace(
    profile: &Profile,
    states: &[Inputs],
    options: &ControllerOptions,
) -> Result<Trace, Vec<InputError>> {
    let empty = Inputs::default();
    let first = states.first().unwrap_or(&empty);
    let staged = Staged::new(find::only(profile, first, options)?, first, options)?;
    let Staged { installation, place, link, .. } = &staged;
    let mut findings = Vec::from_iter(release::doubt(installation).into_iter().chain(installation.vague.clone()));
    findings.extend(link.as_ref().err().and_then(Option::as_deref).cloned());
    let (mut steps, mut last) = (Vec::new(), None::<Vec<Ask>>);
    for inputs in states {
        let mut now = asks(Evaluator::new(installation, inputs, Some(place)), place);
        now.retain(|ask| ask.assumed.is_none() && ask.call.occasion.is_none());
        let made = made(last.as_deref(), &now);
        let refusals = link.as_ref().ok().map(|link| staged.bench(&made).verdicts(link)).transpose()?;
        let refusals = refusals.map_or_else(|| made.iter().map(|_| None).collect(), |it| it.refusals);
        let (mut logged, mut calls) = (Vec::new(), Vec::<TracedCall>::new());
        for finding in denials::findings(&made, &refusals, place) {
            match finding.severity {
                Severity::Error => logged.push(format!(
                    "{}{}",
                    finding.object.iter().map(|it| format!("{it}: ")).collect::<String>(),
                    finding.message
                )),
                _ => findings.push(finding),
            }
        }
        calls.extend(made.iter().zip(&refusals).map(|(ask, refusal)| {
            TracedCall {
                action: ask.action.into(),
                resource: ask.resource.marked("…"),
                tags: ask
                    .request_tags
                    .0
                    .iter()
                    .filter(|it| it.is_sure)
                    .map(|it| (it.key.marked("…"), it.value.marked("…")))
                    .collect(),
                denied: refusal.as_ref().is_some_and(Refusal::is_denial),
            }
        }));
        steps.push(TracedStep { calls, logged, events: Vec::new() });
        last = Some(now);
    }
    staged.finish(&[], &mut findings);
    let mut report = Report::new(states.iter().flat_map(all_unread).chain(findings).collect());
    report.context.push(staged.describe());
    Ok(Trace { steps, report })
}

/// A state that asks for the same as the last is a restart.
fn made<'a>(last: Option<&[Ask<'a>]>, now: &[Ask<'a>]) -> Vec<Ask<'a>> {
    let key = |ask: &Ask| (ask.object.clone(), ask.digest());
    let [before, after] = [last.unwrap_or_default(), now].map(|all| HashSet::<_>::from_iter(all.iter().map(key)));
    let is_made = |ask: &&Ask| match ask.call.step {
        Step::Start => last.is_none() || before == after || !before.contains(&key(ask)),
        Step::Create | Step::Update => !before.contains(&key(ask)),
        Step::Delete => false,
    };
    let objects = HashSet::<_>::from_iter(now.iter().map(|ask| &ask.object));
    let gone = last.into_iter().flatten().filter(|ask| ask.call.step == Step::Delete && !objects.contains(&ask.object));
    let mut seen = HashSet::new();
    gone.chain(now.iter().filter(is_made)).filter(|ask| seen.insert(key(ask))).cloned().collect()
}
