//! What a finding says of a denied request: the rule that came closest, and the rule to add.

use seatrial_rbac::{Explanation, Request};
use seatrial_source::Span;
use serde_json::json;

/// The rule that just missed, or else its binding, with why. What comes with Kubernetes has no place.
pub(super) fn nearest<'a>(explanation: &Explanation<'a>) -> Option<(&'a Span, String)> {
    let (grant, why) = explanation.nearest.as_ref()?;
    let is_about_the_binding = why.contains("only in namespace") || why.contains("RoleBinding");
    let span = grant.rule_span().filter(|_| !is_about_the_binding).or(grant.binding.span())?;
    Some((span, format!("closest, but {why}")))
}

/// A rule that allows these verbs on the request's resource, as an element of `rules`.
pub(super) fn rule(request: &Request, verbs: &[&str]) -> String {
    let list = |values: &[&str]| values.iter().map(|value| json!(value).to_string()).collect::<Vec<_>>().join(", ");
    let (group, resource) = (list(&[&request.group]), list(&[&request.rule_resource()]));
    let names = if request.name.is_empty() {
        String::new()
    } else {
        format!("  resourceNames: [{}]\n", list(&[&request.name]))
    };
    format!("- apiGroups: [{group}]\n  resources: [{resource}]\n{names}  verbs: [{}]\n", list(verbs))
}
