//! Elements and instances that may be absent, or repeated.

use std::sync::Arc;

use seatrial_source::{Meaning, Unknown};

use super::{Hint, Id, Recipe, Value};

/// What decides how often something is there.
#[derive(Debug, Clone)]
pub(crate) struct Doubt {
    pub reason: Arc<str>,
    pub id: Option<Id>,
    /// Whether it may be there more than once.
    pub repeats: bool,
}

impl Doubt {
    /// It is there if this is true.
    pub(crate) fn when(condition: &Value) -> Self {
        Self { reason: condition.reason(), id: condition.id(), repeats: false }
    }

    /// It is there once for each element of this.
    pub(crate) fn each(collection: &Value, operation: &str) -> Self {
        Self { repeats: true, ..Self::when(collection).through(operation) }
    }

    /// One that gets its id from the operation under evaluation.
    pub(crate) fn unnamed(reason: Arc<str>) -> Self {
        Self { reason, id: None, repeats: false }
    }

    pub(crate) fn through(&self, operation: &str) -> Self {
        Self { id: Recipe::new(operation).id(self.id).finish(), ..self.clone() }
    }

    pub(crate) fn both(first: Option<&Self>, second: Option<&Self>) -> Option<Self> {
        let Some((first, second)) = first.zip(second) else { return first.or(second).cloned() };
        let repeats = first.repeats || second.repeats;
        let is_same = first.id == second.id && !repeats;
        let id = if is_same { first.id } else { Recipe::new("both").id(first.id).id(second.id).finish() };
        Some(Self { reason: first.reason.clone(), id, repeats })
    }

    pub(crate) fn to_unknown(&self) -> Unknown {
        Unknown { symbol: self.id.map(|id| id.symbol(&Meaning::Other)), ..Unknown::new(&*self.reason) }
    }
}

impl Value {
    fn run(like: Option<Value>, doubt: Doubt, span: &seatrial_source::Span) -> Self {
        let id = like.iter().fold(Recipe::new("run").id(doubt.id), Recipe::value).finish();
        Self::hinted(doubt.reason.clone(), Hint::Run(like, doubt), span).named(id)
    }

    /// This element, if there is no doubt that it is there.
    pub(crate) fn doubted(self, doubt: Option<&Doubt>) -> Self {
        let Some(doubt) = doubt.and_then(|_| Doubt::both(self.presence(), doubt)) else { return self };
        Self::run(if self.is_run() { self.optional().cloned() } else { Some(self.clone()) }, doubt, &self.span)
    }

    /// Any number of elements, which an operation takes from a collection that is not known.
    pub(crate) fn to_run(&self, operation: &str) -> Self {
        Self::run(None, Doubt::each(self, operation), &self.span).meaning(self.meant())
    }

    /// An element after an operation on its list, which may drop or reorder the members of a run.
    pub(crate) fn shuffled(self, operation: &str) -> Self {
        let Some(doubt) = self.presence().filter(|doubt| doubt.repeats) else { return self };
        Self::run(self.optional().cloned(), doubt.through(operation), &self.span).meaning(self.meant())
    }

    /// Any one element of this collection or run.
    pub(crate) fn any_element(&self, reason: Arc<str>, span: &seatrial_source::Span) -> Self {
        Self::unknown(reason, span).named(Recipe::new("any").value(self).finish().map(|id| Id { varies: true, ..id }))
    }

    pub(crate) fn presence(&self) -> Option<&Doubt> {
        if let Some(Hint::Run(_, doubt)) = self.hint() { Some(doubt) } else { None }
    }

    /// Of an element that may be absent or repeated, why, with the symbol of what decides it.
    pub fn doubt(&self) -> Option<Unknown> {
        self.presence().map(Doubt::to_unknown)
    }
}
