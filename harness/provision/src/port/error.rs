//! How a call can fail.

use super::Service;

/// Three failures that must never be taken for each other.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PortError {
    /// The service understood the call and said no.
    #[error("{}: {}", .0.code, .0.message)]
    Refused(Box<Refusal>),
    /// This back end cannot do it, and says why.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// No answer came.
    #[error("{0}")]
    Transport(String),
}

/// A service's own words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// The AWS service and operation; absent when Kubernetes refused.
    pub call: Option<(Service, String)>,
    pub status: u16,
    /// AWS's error code, or the `reason` of a Kubernetes status.
    pub code: String,
    pub message: String,
}

impl PortError {
    /// A refusal by AWS.
    pub fn aws(service: Service, operation: &str, status: u16, code: &str, message: impl Into<String>) -> Self {
        let call = Some((service, operation.to_owned()));
        Self::Refused(Box::new(Refusal { call, status, code: code.into(), message: message.into() }))
    }

    /// A refusal by an API server.
    pub fn kubernetes(status: u16, reason: &str, message: impl Into<String>) -> Self {
        Self::Refused(Box::new(Refusal { call: None, status, code: reason.into(), message: message.into() }))
    }

    /// The error code, if this is a refusal.
    pub fn code(&self) -> Option<&str> {
        match self {
            Self::Refused(refusal) => Some(&refusal.code),
            Self::Unsupported(_) | Self::Transport(_) => None,
        }
    }
}
