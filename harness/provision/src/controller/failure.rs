//! Why a pass stopped, in the words that the real controller would use.

use super::release::{Behaviour, Release};
use crate::port::{PortError, Refusal, Service};

pub(super) type Outcome<T> = Result<T, Failure>;

#[derive(Debug)]
pub(super) struct Failure {
    /// What the controller says, before any words of a service.
    words: String,
    cause: Option<PortError>,
}

/// Returns a failure that no call caused.
macro_rules! invalid {
    ($($words:tt)*) => { Err($crate::controller::failure::Failure::new(format!($($words)*))) };
}
pub(super) use invalid;

impl From<PortError> for Failure {
    fn from(error: PortError) -> Self {
        Self { words: String::new(), cause: Some(error) }
    }
}

impl Failure {
    pub(super) fn new(words: String) -> Self {
        Self { words, cause: None }
    }

    pub(super) fn code(&self) -> Option<&str> {
        self.cause.as_ref().and_then(PortError::code)
    }

    /// The error as the controller prints it.
    ///
    /// # Errors
    /// When the back end failed, which is not the controller's to report.
    pub(super) fn text(self, release: Release) -> Result<String, PortError> {
        match self.cause {
            None => Ok(self.words),
            Some(PortError::Refused(refusal)) => Ok(self.words + &sdk_text(&refusal, release)),
            Some(error) => Err(error),
        }
    }
}

pub(super) trait Context<T> {
    /// Puts words before the error.
    fn context(self, words: impl std::fmt::Display) -> Outcome<T>;
}

impl<T, E: Into<Failure>> Context<T> for Result<T, E> {
    fn context(self, words: impl std::fmt::Display) -> Outcome<T> {
        self.map_err(|error| {
            let failure = error.into();
            Failure { words: format!("{words}: {}", failure.words), ..failure }
        })
    }
}

fn sdk_text(Refusal { call, status, code, message }: &Refusal, release: Release) -> String {
    const REQUEST: &str = "00000000-0000-0000-0000-000000000000";
    let Some((service, operation)) = call else { return message.clone() };
    if !release.has(Behaviour::UsesSecondSdk) {
        return format!("{code}: {message}\n\tstatus code: {status}, request id: {REQUEST}");
    }
    let service = match service {
        Service::Elbv2 => "Elastic Load Balancing v2",
        Service::Ec2 => "EC2",
        Service::Acm => "ACM",
        Service::Wafv2 => "WAFV2",
        Service::WafRegional => "WAF Regional",
        Service::Shield => "Shield",
        Service::Iam => "IAM",
        Service::Sts => "STS",
        Service::Tagging => "Resource Groups Tagging API",
    };
    format!(
        "operation error {service}: {operation}, https response error StatusCode: {status}, RequestID: {REQUEST}, \
         api error {code}: {message}"
    )
}
