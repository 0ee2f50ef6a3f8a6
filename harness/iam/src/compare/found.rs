//! A difference as the search finds it.

use super::rules::{Entries, Rule};
use crate::Request;
use crate::catalog::Action;

/// Why the other side refuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Obstacle {
    /// In the layer with this number.
    NoAllow(usize),
    Deny,
}

/// One action and one resource of a statement, however its symbols are read.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place(String, usize, Obstacle, String, String);

impl Place {
    pub(super) fn new(rule: &Rule<'_>, obstacle: Obstacle, action: Entries<'_>, resource: Option<Entries<'_>>) -> Self {
        Self(rule.statement.span.to_string(), rule.position, obstacle, text(Some(action)), text(resource))
    }
}

/// A difference within one entry of a rule's `Action`.
pub(super) struct Found<'q, 'a> {
    pub(super) rule: &'q Rule<'a>,
    pub(super) obstacle: Obstacle,
    pub(super) action: Entries<'a>,
    pub(super) resources: Vec<Option<Entries<'a>>>,
    pub(super) covers: Vec<&'static Action>,
    pub(super) witness: Request,
}

pub(super) fn text(entries: Option<Entries<'_>>) -> String {
    entries.and_then(Entries::only).map_or("*", |only| &only.text).to_owned()
}
