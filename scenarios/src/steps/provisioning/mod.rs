//! Steps about the load balancer controller.
//!
//! A `Given` only describes the controller and its role. The first step that needs them makes them on the back ends,
//! so a scenario that only checks files needs no back end at all.

mod account;
mod balancer;
mod calls;
mod commands;
mod controller;
mod objects;
mod role;
mod unmodelled;

use std::collections::{BTreeMap, BTreeSet};

use seatrial_provision::guard::Recorded;
use seatrial_provision::surroundings::{Plan, Surroundings};

use crate::{StepResult, ensure};
pub(crate) use controller::settle;
pub(crate) use objects::apply;

#[derive(Default)]
pub(crate) struct State {
    plan: Plan,
    /// Whether a step said how the subnets are tagged.
    subnets_stated: bool,
    around: Option<Surroundings>,
    /// The id or ARN behind each `{{name}}`.
    names: BTreeMap<String, String>,
    role: role::Role,
    controller: controller::Setup,
    /// Whether a controller has run at all.
    has_run: bool,
    /// The kind and the `namespace/name` of each object that a step deleted.
    deleted: BTreeSet<(String, String)>,
    /// The calls and the events since the last change.
    record: Vec<Recorded>,
    events: Vec<objects::Reported>,
    unmodelled: unmodelled::Unmodelled,
    /// The UID and version of each event that was read before.
    seen_events: BTreeSet<String>,
    commands: commands::State,
}

impl State {
    /// Before that, every expectation of "none" would hold.
    fn after_a_run(&self) -> Result<&Self, crate::StepError> {
        ensure!(self.has_run, "the controller has not run yet; apply something first");
        Ok(self)
    }
}

/// The items of `a, b`, or of `none`.
fn list(text: &str) -> Vec<String> {
    let items = text.split(',').map(str::trim).filter(|item| !item.is_empty() && *item != "none");
    items.map(str::to_owned).collect()
}

fn shown<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}

/// Compares with a list in a step, in any order.
fn same_set<T: Into<String>>(what: &str, expected: &str, found: impl IntoIterator<Item = T>) -> StepResult {
    let found: BTreeSet<String> = found.into_iter().map(Into::into).collect();
    ensure!(found == list(expected).into_iter().collect(), "{what}: expected {expected}, but found {}", shown(&found));
    Ok(())
}

fn key_value(text: &str) -> Result<(&str, &str), crate::StepError> {
    text.split_once('=').ok_or_else(|| crate::StepError::failed(format!("`{text}` is not KEY=VALUE")))
}
