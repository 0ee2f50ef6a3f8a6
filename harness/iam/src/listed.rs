//! One entry of a list in a policy.

use seatrial_source::Span;

use crate::truth::Doubt;

#[derive(Debug, Clone)]
pub(crate) struct Listed<T> {
    pub(crate) value: T,
    /// As written, with a placeholder or `…` for what is not known.
    pub(crate) text: String,
    /// Where some of it is not known, a text with stars that covers it.
    pub(crate) starred: Option<String>,
    pub(crate) span: Span,
    /// Why some or all of it is not known.
    pub(crate) unknown: Option<String>,
}

impl<T> Listed<T> {
    /// As a waiver would have it.
    pub(crate) fn scope(&self) -> &str {
        self.starred.as_deref().unwrap_or(&self.text)
    }

    pub(crate) fn doubt(&self) -> Option<Doubt> {
        self.unknown.as_ref().map(|reason| Doubt::new(reason, &self.span))
    }
}
