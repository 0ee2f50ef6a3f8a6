//! The error for input that cannot be used.

use std::fmt;

use crate::Span;

/// Bad input: the cause, its place where it has one, and what would mend it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputError {
    /// One lowercase line, with the user's text in backticks.
    pub message: String,
    /// Absent for an argument, or a file that could not be opened.
    pub span: Option<Span>,
    /// What would mend it.
    pub help: Option<String>,
}

impl InputError {
    /// An error with no place in a file.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None, help: None }
    }

    /// An error at a place in a file.
    pub fn at(span: &Span, message: impl Into<String>) -> Self {
        Self { span: Some(span.clone()), ..Self::new(message) }
    }

    /// Adds what would mend it.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.span {
            Some(span) => write!(f, "{span}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for InputError {}
