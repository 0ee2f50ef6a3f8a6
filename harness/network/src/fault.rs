//! What is wrong with an allow list, or worth knowing about it.

use seatrial_source::Span;

/// How much a fault weighs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    Note,
    Warning,
    /// It depends on something that was not given.
    Unknown,
    /// The settings are taken, and do not do what they say.
    Error,
    /// The settings are refused, so nothing of them takes effect.
    Invalid,
}

/// One fault, with its place and its remedy.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// A stable id.
    pub rule: &'static str,
    pub weight: Weight,
    pub message: String,
    pub span: Span,
    /// The real system's own words, or why it matters.
    pub note: Option<String>,
    pub help: Option<String>,
}

impl Fault {
    pub(crate) fn new(rule: &'static str, weight: Weight, span: &Span, message: impl Into<String>) -> Self {
        Self { rule, weight, message: message.into(), span: span.clone(), note: None, help: None }
    }

    pub(crate) fn note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}
