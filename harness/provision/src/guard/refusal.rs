//! What the caller is told.

use seatrial_iam::Decision;

use super::context::Caller;
use super::{Check, Class};
use crate::port::{Call, PortError, Service};

/// What STS answers when a trust policy does not admit a ServiceAccount's token.
pub fn web_identity_refusal() -> PortError {
    let message = "Not authorized to perform sts:AssumeRoleWithWebIdentity";
    PortError::aws(Service::Sts, "AssumeRoleWithWebIdentity", 403, "AccessDenied", message)
}

pub(super) fn action(call: &Call<'_>) -> String {
    format!("{}:{}", call.service.prefix(), call.operation)
}

pub(super) fn unmapped(call: &Call<'_>, why: &str) -> PortError {
    PortError::Unsupported(format!("cannot judge {}: {why}", action(call)))
}

/// For a check that is not allowed.
pub(super) fn of(call: &Call<'_>, check: &Check, caller: &Caller) -> PortError {
    let action = &check.action;
    // A service that reports another's denial does not name the resource.
    let named = check.resource != "*" && matches!(check.class, Class::Own | Class::TagOnCreate);
    let on = if named { format!(" on resource: {}", check.resource) } else { String::new() };
    if check.decision == Decision::Unknown {
        let doubts = check.explanation.iter().flat_map(|explanation| &explanation.doubts);
        let reasons: Vec<&str> = doubts.map(|doubt| &*doubt.reason).collect();
        return PortError::Unsupported(format!("cannot tell whether {action} is allowed{on}: {}", reasons.join("; ")));
    }
    let reason = check.explanation.as_ref().and_then(|explanation| explanation.denial_reason(action));
    let reason = reason.unwrap_or_default();
    let (status, code, preface) = match call.service {
        Service::Ec2 => (403, "UnauthorizedOperation", "You are not authorized to perform this operation. "),
        Service::Elbv2 | Service::Iam | Service::Sts => (403, "AccessDenied", ""),
        Service::Acm | Service::Wafv2 | Service::WafRegional | Service::Shield | Service::Tagging => {
            (400, "AccessDeniedException", "")
        }
    };
    let message =
        format!("{preface}User: {} is not authorized to perform: {action}{on} {reason}", caller.session_arn());
    PortError::aws(call.service, call.operation, status, code, message)
}
