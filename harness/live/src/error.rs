//! Why a back end could not be used.

use seatrial_provision::port::PortError;

/// A back end could not be started, reached or cleaned. The message says what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BackendError(String);

impl BackendError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    /// For `map_err`: says what was being done when a port failed.
    pub(crate) fn doing(what: &str) -> impl Fn(PortError) -> Self {
        move |error| Self(format!("could not {what}: {error}"))
    }
}

/// An error and its innermost cause. Clients put the useful words, such as "connection refused", last.
pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    let outer = error.to_string();
    let mut inner = error;
    while let Some(source) = inner.source() {
        inner = source;
    }
    let inner = inner.to_string();
    if outer.contains(&inner) { outer } else { format!("{outer}: {inner}") }
}
