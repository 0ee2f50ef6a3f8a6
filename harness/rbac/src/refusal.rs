//! How the server says no.

use std::fmt;

use seatrial_source::Span;

use crate::text::quoted;
use crate::{Doubt, Request, User};

/// Which era's Forbidden text to write.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wording {
    /// 1.12 and later: `cannot list resource "pods" in API group ""`.
    #[default]
    Present,
    /// 1.8 to 1.11: `cannot list pods`.
    Old,
}

/// The status that the server answers with.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    pub status: u16,
    /// Such as `Forbidden`, `Invalid` or `NotFound`.
    pub reason: &'static str,
    pub message: String,
    /// The part of the object that is at fault, if any is.
    pub span: Option<Span>,
}

/// Why a request is not known to succeed.
#[derive(Debug, Clone, PartialEq)]
pub enum Rejection {
    Refused(Refusal),
    /// It turns on a value that is not known.
    Unknown(Doubt),
}

impl Refusal {
    /// The 401 for credentials that identify nobody. RBAC is never asked, even about what anyone may do.
    pub fn unauthorized() -> Self {
        Self::new(401, "Unauthorized", "Unauthorized".to_owned())
    }

    pub(crate) fn new(status: u16, reason: &'static str, message: String) -> Self {
        Self { status, reason, message, span: None }
    }

    pub(crate) fn at(self, span: &Span) -> Self {
        Self { span: Some(span.clone()), ..self }
    }

    /// A 403 about the request's resource, with any cause.
    pub(crate) fn forbidden(request: &Request, cause: &str) -> Self {
        let resource = request.qualified_resource();
        let message = match (resource.as_str(), request.name.as_str()) {
            ("", _) => format!("forbidden: {cause}"),
            (_, "") => format!("{resource} is forbidden: {cause}"),
            (_, name) => format!("{resource} {} is forbidden: {cause}", quoted(name)),
        };
        Self::new(403, "Forbidden", message)
    }
}

impl Wording {
    /// The 403 for a request that no rule allows, with any reason that the authorizer adds after it.
    pub fn forbidden(self, user: &User, request: &Request, reason: Option<&str>) -> Refusal {
        let what = match (&request.path, self) {
            (Some(path), _) => format!("path {}", quoted(path)),
            (None, Self::Old) => request.target(),
            (None, Self::Present) => {
                format!("resource {} in API group {}", quoted(&request.rule_resource()), quoted(&request.group))
            }
        };
        let scope = match (&request.path, request.namespace.as_str()) {
            (Some(_), _) => String::new(),
            (None, "") => " at the cluster scope".to_owned(),
            (None, namespace) => format!(" in the namespace {}", quoted(namespace)),
        };
        let text = format!("User {} cannot {} {what}{scope}", quoted(&user.name), request.verb);
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        Refusal::forbidden(request, &reason.map_or_else(|| text.clone(), |reason| format!("{text}: {reason}")))
    }
}

/// Several errors as the server joins them: each once, and in brackets if that leaves more than one.
pub(crate) fn aggregate(errors: impl IntoIterator<Item = String>) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    let distinct: Vec<String> = errors.into_iter().filter(|error| seen.insert(error.clone())).collect();
    match distinct.as_slice() {
        [] => None,
        [only] => Some(only.clone()),
        _ => Some(format!("[{}]", distinct.join(", "))),
    }
}

impl From<Refusal> for Rejection {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(refusal) => f.write_str(&refusal.message),
            Self::Unknown(doubt) => write!(f, "cannot tell: {}", doubt.reason),
        }
    }
}

impl std::error::Error for Rejection {}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        Wording::Old,
        Request::resource("create", "", "serviceaccounts").in_namespace("kube-system"),
        r#"serviceaccounts is forbidden: User "system:anonymous" cannot create serviceaccounts in the namespace "kube-system""#
    )]
    #[case(
        Wording::Old,
        Request::resource("get", "apps", "deployments/scale").named("d"),
        r#"deployments.apps "d" is forbidden: User "system:anonymous" cannot get deployments.apps/scale at the cluster scope"#
    )]
    #[case(
        Wording::Present,
        Request::resource("get", "apps", "deployments/scale").named("d"),
        r#"deployments.apps "d" is forbidden: User "system:anonymous" cannot get resource "deployments/scale" in API group "apps" at the cluster scope"#
    )]
    #[case(Wording::Old, Request::path("get", "/api"), r#"forbidden: User "system:anonymous" cannot get path "/api""#)]
    fn words_a_refusal(#[case] wording: Wording, #[case] request: Request, #[case] message: &str) {
        assert_eq!(wording.forbidden(&User::anonymous(), &request, None).message, message);
    }
}
