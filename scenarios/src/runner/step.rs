//! Binds a step's text to its function, and calls it.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;
use std::sync::Once;

use cucumber::gherkin::{self, StepType};
use cucumber::step::{Collection, Context};
use futures::FutureExt;
use seatrial_report::{Finding, Severity};

use super::features::{Planned, line_at};
use super::vocabulary;
use crate::{StepError, StepResult, World};

type Function = cucumber::Step<World>;

/// Every step's function, or the first step that has none or several.
pub(super) fn bind_all(plan: &Planned, steps: &Collection<World>) -> Result<Vec<(Function, Context)>, Box<Finding>> {
    if let Some(finding) = stray_step(plan, steps) {
        return Err(finding.into());
    }
    let bind = |step: &gherkin::Step| {
        let finding = match steps.find(step) {
            Ok(Some((function, _, _, context))) => return Ok((*function, context)),
            Ok(None) => undefined(step, steps),
            Err(ambiguous) => ambiguous.possible_matches.iter().fold(
                Finding::new("ambiguous-step", Severity::Error, format!("several steps match `{}`", step.value)),
                |finding, (regex, place)| {
                    let place = place.map(|place| format!(", at {place}")).unwrap_or_default();
                    finding.note(format!("`{}`{place}", vocabulary::readable(regex.as_str())))
                },
            ),
        };
        Err(Box::new(finding.at(&plan.span_of(step), "")))
    };
    plan.steps.iter().map(bind).collect()
}

/// The keyword under which this text is a step, if there is one.
fn keyword_of(text: &str, like: &gherkin::Step, steps: &Collection<World>) -> Option<StepType> {
    [StepType::Given, StepType::When, StepType::Then]
        .into_iter()
        .find(|&ty| !matches!(steps.find(&gherkin::Step { ty, value: text.to_owned(), ..like.clone() }), Ok(None)))
}

fn undefined(step: &gherkin::Step, steps: &Collection<World>) -> Finding {
    let finding = Finding::new("undefined-step", Severity::Error, format!("no step matches `{}`", step.value));
    if let Some(keyword) = keyword_of(&step.value, step, steps) {
        return finding.help(format!("it is a `{keyword:?}` step, and stands here as a `{:?}`", step.ty));
    }
    let nearest = vocabulary::nearest(step).map(|nearest| format!("the nearest is `{nearest}`; "));
    finding.help(format!("{}`seatrial run --steps` lists them all", nearest.unwrap_or_default()))
}

/// Gherkin reads a first step with a misspelt keyword as description, and the scenario would pass without it.
fn stray_step(plan: &Planned, steps: &Collection<World>) -> Option<Finding> {
    let like = plan.steps.first()?;
    let line = plan.prose.iter().find(|line| {
        line.split_once(' ').is_some_and(|(word, rest)| {
            let near = |keyword| strsim::damerau_levenshtein(&word.to_lowercase(), keyword) <= 1;
            ["given", "when", "then", "and", "but"].into_iter().any(near)
                && keyword_of(rest.trim(), like, steps).is_some()
        })
    })?;
    let file = plan.span.file();
    let span = file.text().find(line).map_or_else(|| plan.span.clone(), |start| line_at(file, start));
    let finding =
        Finding::new("undefined-step", Severity::Error, format!("`{line}` is read as description, not as a step"));
    Some(finding.at(&span, "").help("check the spelling of its keyword, and of the `Scenario:` above it"))
}

thread_local! {
    static IN_STEP: Cell<bool> = const { Cell::new(false) };
}

/// Calls a step. cucumber turns its error into a panic, which is caught here and not printed.
pub(super) async fn call(function: Function, world: &mut World, context: Context) -> StepResult {
    static QUIETEN: Once = Once::new();
    QUIETEN.call_once(|| {
        let others = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IN_STEP.get() {
                others(panic);
            }
        }));
    });
    let mut step = AssertUnwindSafe(function(world, context)).catch_unwind();
    let ended = std::future::poll_fn(|task| {
        IN_STEP.set(true);
        let polled = step.poll_unpin(task);
        IN_STEP.set(false);
        polled
    });
    ended.await.map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        StepError::from_panic(text.unwrap_or("the step panicked"))
    })
}
