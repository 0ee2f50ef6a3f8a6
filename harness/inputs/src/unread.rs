//! What could not be read.

use seatrial_source::{InputError, Span};

/// Something that may bear on a verdict and could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unread {
    pub span: Span,
    /// One lowercase line.
    pub reason: String,
    /// What would settle it.
    pub help: Option<String>,
}

impl Unread {
    /// Something at a place that could not be read.
    pub(crate) fn new(span: Span, reason: impl Into<String>) -> Self {
        Self { span, reason: reason.into(), help: None }
    }

    /// Adds what would settle it.
    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Bad input that stops nothing else. `otherwise` is its place if it has none.
    pub(crate) fn of_error(error: InputError, otherwise: Span) -> Self {
        Self { span: error.span.unwrap_or(otherwise), reason: error.message, help: error.help }
    }
}
