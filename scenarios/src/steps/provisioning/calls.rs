//! What the guard saw since the last change.

use cucumber::then;
use seatrial_gate::policy::check_action;
use seatrial_provision::guard::Recorded;

use super::{list, same_set, shown};
use crate::{StepError, StepResult, World, ensure};

fn record(world: &World) -> Result<&[Recorded], StepError> {
    Ok(&world.provisioning.after_a_run()?.record)
}

/// As [`same_set`]. Calls that the record lacks could add to `found`, so only an unexpected action is then definite.
fn same_calls<'a>(world: &World, what: &str, expected: &str, found: impl IntoIterator<Item = &'a str>) -> StepResult {
    let (found, listed) = (Vec::from_iter(found), list(expected));
    if found.iter().all(|action| listed.iter().any(|own| own == action)) {
        world.provisioning.unmodelled.rule_out()?;
    }
    same_set(what, expected, found)
}

pub(super) fn is_write(action: &str) -> bool {
    !["Describe", "Get", "List"].iter().any(|verb| action.split(':').nth(1).is_some_and(|name| name.starts_with(verb)))
}

/// The action that AWS names, which for an implied check is not the call's own.
fn denied_action(call: &Recorded) -> Option<&str> {
    let in_place_of_a_check = || call.refused.then_some(&*call.action);
    call.objection().map(|check| &*check.action).or_else(in_place_of_a_check)
}

#[then(expr = "the denied actions are: {}")]
fn denied(world: &mut World, expected: String) -> StepResult {
    same_calls(world, "the denied actions", &expected, record(world)?.iter().filter_map(denied_action))
}

#[then(expr = "{string} is denied on a resource whose ARN has {string}")]
fn denied_on(world: &mut World, action: String, part: String) -> StepResult {
    let checks = record(world)?.iter().filter_map(Recorded::objection).filter(|check| check.action == action);
    let resources: Vec<&str> = checks.map(|check| &*check.resource).collect();
    let part = world.provisioning.fill(&part);
    if resources.iter().any(|arn| arn.contains(&part)) {
        return Ok(());
    }
    world.provisioning.unmodelled.rule_out()?;
    Err(StepError::failed(format!("it is denied on: {}", shown(resources))))
}

#[then("every call of the controller is refused")]
fn all_refused(world: &mut World) -> StepResult {
    ensure!(!record(world)?.is_empty(), "the controller made no call");
    same_calls(
        world,
        "the calls that went through",
        "none",
        record(world)?.iter().filter(|it| !it.refused).map(|it| &*it.action),
    )
}

#[then(expr = "the controller's writes are: {}")]
fn writes(world: &mut World, expected: String) -> StepResult {
    let actions = record(world)?.iter().map(|call| &*call.action);
    same_calls(world, "the writes", &expected, actions.filter(|action| is_write(action)))
}

/// Those of the actions that it called. IAM ignores their case.
fn called(world: &World, actions: &str) -> Result<Vec<String>, StepError> {
    let (record, mut actions) = (record(world)?, list(actions));
    ensure!(!actions.is_empty(), "the step names no action");
    for action in &actions {
        ensure!(!action.contains(['*', '?']), "`{action}` is not one action");
        check_action(action, || record.iter().any(|call| call.action == *action))?;
    }
    actions.retain(|action| record.iter().any(|call| call.action.eq_ignore_ascii_case(action)));
    Ok(actions)
}

#[then(expr = "the controller calls {string}")]
fn calls(world: &mut World, actions: String) -> StepResult {
    same_set("those of them that it called", &actions, called(world, &actions)?)
        .or_else(|missing| world.provisioning.unmodelled.rule_out().and(Err(missing)))
}

#[then(expr = "the controller does not call {string}")]
fn does_not_call(world: &mut World, actions: String) -> StepResult {
    same_calls(world, "those of them that it called", "none", called(world, &actions)?.iter().map(String::as_str))
}
