//! Tells a service's refusal from an emulator's gap, and both from silence.

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use seatrial_provision::port::{PortError, Service};

use crate::error::causes;

/// For `map_err` on an SDK call.
pub(super) fn failed<E>(service: Service, operation: &'static str) -> impl Fn(SdkError<E, HttpResponse>) -> PortError
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    move |error| match (&error, error.raw_response()) {
        (_, Some(answer)) => answered(service, operation, answer.status().as_u16(), error.code(), error.message()),
        (SdkError::DispatchFailure(failure), _) => PortError::Transport(
            failure.as_connector_error().and_then(std::error::Error::source).map_or_else(|| causes(&error), causes),
        ),
        _ => PortError::Transport(causes(&error)),
    }
}

/// What an answer means that is not the expected result.
pub(super) fn answered(
    service: Service,
    operation: &str,
    status: u16,
    code: Option<&str>,
    message: Option<&str>,
) -> PortError {
    let action = format!("{}:{operation}", service.prefix());
    match (status, code) {
        (400..500, Some(code)) => PortError::aws(service, operation, status, code, message.unwrap_or_default()),
        // An emulator answers so for what it has not implemented.
        (500 | 501, _) => {
            let said = message.map(|message| format!(": {message}")).unwrap_or_default();
            PortError::Unsupported(format!("the emulator answers {action} with HTTP {status}{said}"))
        }
        _ => PortError::Transport(format!("the answer to {action} (HTTP {status}) is not in AWS's form")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_error_code_with_a_client_status_is_a_refusal() {
        let answer = |status, code| answered(Service::Ec2, "CreateTags", status, code, None);
        assert_eq!(answer(400, Some("InvalidID")).code(), Some("InvalidID"));
        assert!(matches!(answer(501, Some("InternalFailure")), PortError::Unsupported(_)));
        for (status, code) in [(200, None), (404, None), (502, None), (503, Some("Unavailable"))] {
            assert!(matches!(answer(status, code), PortError::Transport(_)), "{status}");
        }
    }
}
