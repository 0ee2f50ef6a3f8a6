//! Kubernetes RBAC as several judges need it: the cluster that some objects make, and the words for a denied request.

use seatrial_inputs::{Inputs, Object};
use seatrial_rbac::{Authorizer, Doubt, Explanation, Loaded, Request, Version};
use seatrial_report::{Finding, Severity};
use seatrial_source::{InputError, Span};
use serde_json::json;

use crate::options::CheckOptions;

pub(crate) fn is_rbac(object: &Object) -> bool {
    seatrial_rbac::Object::kind_of(&object.node).is_some()
}

pub(crate) fn has_rbac(inputs: &Inputs) -> bool {
    inputs.objects.iter().any(is_rbac)
}

/// The version whose bootstrap roles count.
pub(crate) fn version(options: &CheckOptions) -> Result<Version, Vec<InputError>> {
    options.kubernetes_version.as_deref().map_or(Ok(Version::default()), str::parse).map_err(|error| vec![error])
}

/// A fresh cluster with these objects applied, and the faults of those that are malformed and were left out.
pub(crate) fn load<'a>(
    objects: impl IntoIterator<Item = &'a Object>,
    version: Version,
    namespace: Option<&str>,
) -> (Loaded, Vec<InputError>) {
    Authorizer::load_what_parses(version, objects.into_iter().map(|object| &*object.node), namespace)
}

pub(crate) fn in_doubt(question: &str, doubt: &Doubt) -> Finding {
    Finding::new("rbac-unknown", Severity::Unknown, format!("cannot tell {question}: {}", doubt.reason))
        .at(&doubt.span, "")
}

/// The rule that just missed, or else its binding, with why. What comes with Kubernetes has no place.
pub(crate) fn nearest<'a>(explanation: &Explanation<'a>) -> Option<(&'a Span, String)> {
    let (grant, why) = explanation.nearest.as_ref()?;
    let is_about_the_binding = why.contains("only in namespace") || why.contains("RoleBinding");
    let span = grant.rule_span().filter(|_| !is_about_the_binding).or(grant.binding.span())?;
    Some((span, format!("closest, but {why}")))
}

/// A rule that allows these verbs on the request's resource, as an element of `rules`.
pub(crate) fn rule(request: &Request, verbs: &[&str]) -> String {
    let list = |values: &[&str]| values.iter().map(|value| json!(value).to_string()).collect::<Vec<_>>().join(", ");
    let (group, resource) = (list(&[&request.group]), list(&[&request.rule_resource()]));
    let names = if request.name.is_empty() {
        String::new()
    } else {
        format!("  resourceNames: [{}]\n", list(&[&request.name]))
    };
    format!("- apiGroups: [{group}]\n  resources: [{resource}]\n{names}  verbs: [{}]\n", list(verbs))
}
