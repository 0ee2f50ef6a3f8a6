//! What the server refuses to store, in its words.

use seatrial_source::Span;

use crate::object::{Aggregation, Meta};
use crate::text::{Text, is_subdomain, quoted, quoted_list};
use crate::{Binding, GROUP, Object, Refusal, Rule, Subject};

const NOT_A_SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' \
    or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";

impl Object {
    /// Checks it as the server does before storing it; `stored` is the object that it would replace.
    ///
    /// # Errors
    /// With the 422.
    pub fn validate(&self, stored: Option<&Object>) -> Result<(), Refusal> {
        validate(self, if let Some(Self::Binding(stored)) = stored { Some(stored) } else { None })
    }
}

fn validate(object: &Object, stored: Option<&Binding>) -> Result<(), Refusal> {
    let meta = object.meta();
    let mut faults = Faults(Vec::new());
    if meta.name.is("") {
        faults.required(&meta.span, "metadata.name", "name or generateName is required");
    }
    faults.path_segment(&meta.span, "metadata.name", &meta.name);
    match object {
        Object::Role(role) => {
            role.rules.iter().enumerate().for_each(|(index, rule)| faults.rule(meta, index, rule));
            role.aggregation.iter().for_each(|aggregation| faults.aggregation(aggregation));
        }
        Object::Binding(binding) => faults.binding(binding, stored),
    }
    let Some((span, _)) = faults.0.first() else { return Ok(()) };
    let texts = crate::refusal::aggregate(faults.0.iter().map(|(_, text)| text.clone())).unwrap_or_default();
    let message = format!("{}.{GROUP} {} is invalid: {texts}", meta.kind, quoted(&meta.name.to_string()));
    Err(Refusal::new(422, "Invalid", message).at(span))
}

struct Faults(Vec<(Span, String)>);

impl Faults {
    fn rule(&mut self, role: &Meta, index: usize, rule: &Rule) {
        let (span, path) = (&rule.span, |field: &str| format!("rules[{index}].{field}"));
        if rule.verbs.is_empty() {
            self.required(span, &path("verbs"), "verbs must contain at least one value");
        }
        let has_known = |list: &[Text]| list.iter().any(|text| text.known().is_some());
        if has_known(&rule.urls) {
            let urls = format!("[{}]", quoted_list(&rule.urls, ","));
            if role.is_namespaced() {
                self.invalid(
                    span,
                    &path("nonResourceURLs"),
                    &urls,
                    "namespaced rules cannot apply to non-resource URLs",
                );
            }
            if [&rule.api_groups, &rule.resources, &rule.resource_names].into_iter().any(|list| has_known(list)) {
                let detail = "rules cannot apply to both regular resources and non-resource URLs";
                self.invalid(span, &path("nonResourceURLs"), &urls, detail);
            }
        }
        if rule.urls.is_empty() && rule.api_groups.is_empty() {
            self.required(span, &path("apiGroups"), "resource rules must supply at least one api group");
        }
        if rule.urls.is_empty() && rule.resources.is_empty() {
            self.required(span, &path("resources"), "resource rules must supply at least one resource");
        }
    }

    fn aggregation(&mut self, aggregation: &Aggregation) {
        let (span, path) = (&aggregation.span, "aggregationRule.clusterRoleSelectors");
        if aggregation.selectors.is_empty() {
            self.required(span, path, "at least one clusterRoleSelector required if aggregationRule is non-nil");
        }
        for (index, selector) in aggregation.selectors.iter().enumerate() {
            for (position, requirement) in selector.iter().enumerate() {
                let path = format!("{path}[{index}].matchExpressions[{position}]");
                let has_known_values = requirement.values.iter().any(|value| value.known().is_some());
                match requirement.operator.known() {
                    Some("In" | "NotIn") if requirement.values.is_empty() => {
                        self.required(
                            span,
                            &format!("{path}.values"),
                            "must be specified when `operator` is 'In' or 'NotIn'",
                        );
                    }
                    Some("Exists" | "DoesNotExist") if has_known_values => {
                        let detail = "may not be specified when `operator` is 'Exists' or 'DoesNotExist'";
                        self.0.push((span.clone(), format!("{path}.values: Forbidden: {detail}")));
                    }
                    None | Some("In" | "NotIn" | "Exists" | "DoesNotExist") => {}
                    Some(other) => {
                        self.invalid(
                            span,
                            &format!("{path}.operator"),
                            &quoted(other),
                            "not a valid selector operator",
                        );
                    }
                }
            }
        }
    }

    fn binding(&mut self, binding: &Binding, stored: Option<&Binding>) {
        let role = &binding.role;
        self.one_of(&role.span, "roleRef.apiGroup", &role.api_group, &[GROUP]);
        let kinds: &[&str] = if binding.meta.is_namespaced() { &["Role", "ClusterRole"] } else { &["ClusterRole"] };
        self.one_of(&role.span, "roleRef.kind", &role.kind, kinds);
        if role.name.is("") {
            self.required(&role.span, "roleRef.name", "");
        }
        self.path_segment(&role.span, "roleRef.name", &role.name);
        binding.subjects.iter().enumerate().for_each(|(index, subject)| self.subject(index, subject));
        if stored.is_some_and(|stored| stored.role.differs_from(role)) {
            let [group, kind, name] = [&role.api_group, &role.kind, &role.name].map(|text| quoted(&text.to_string()));
            let value = format!(r#"{{"APIGroup":{group},"Kind":{kind},"Name":{name}}}"#);
            self.invalid(&role.span, "roleRef", &value, "cannot change roleRef");
        }
    }

    fn subject(&mut self, index: usize, subject: &Subject) {
        let (span, path) = (&subject.span, |field: &str| format!("subjects[{index}].{field}"));
        if subject.name.is("") {
            self.required(span, &path("name"), "");
        }
        match subject.kind.known() {
            Some("ServiceAccount") => {
                if let Some(name) = subject.name.known().filter(|name| !name.is_empty() && !is_subdomain(name)) {
                    let detail = if name.len() > 253 { "must be no more than 253 characters" } else { NOT_A_SUBDOMAIN };
                    self.invalid(span, &path("name"), &quoted(name), detail);
                }
                self.one_of(span, &path("apiGroup"), &subject.api_group, &[""]);
                if subject.namespace.is("") {
                    self.required(span, &path("namespace"), "");
                }
            }
            Some("User" | "Group") => self.one_of(span, &path("apiGroup"), &subject.api_group, &[GROUP]),
            _ => self.one_of(span, &path("kind"), &subject.kind, &["ServiceAccount", "User", "Group"]),
        }
    }

    fn path_segment(&mut self, span: &Span, path: &str, name: &Text) {
        let Some(name) = name.known() else { return };
        for detail in path_segment_faults(name) {
            self.invalid(span, path, &quoted(name), &detail);
        }
    }

    fn one_of(&mut self, span: &Span, path: &str, value: &Text, supported: &[&str]) {
        if let Some(value) = value.known().filter(|value| !supported.contains(value)) {
            let (value, supported) = (quoted(value), quoted_list(supported, ", "));
            self.0.push((span.clone(), format!("{path}: Unsupported value: {value}: supported values: {supported}")));
        }
    }

    fn required(&mut self, span: &Span, path: &str, detail: &str) {
        let colon = if detail.is_empty() { "" } else { ": " };
        self.0.push((span.clone(), format!("{path}: Required value{colon}{detail}")));
    }

    fn invalid(&mut self, span: &Span, path: &str, value: &str, detail: &str) {
        self.0.push((span.clone(), format!("{path}: Invalid value: {value}: {detail}")));
    }
}

/// Why a name cannot stand in a URL, which is all that is asked of a role's name.
pub(crate) fn path_segment_faults(name: &str) -> Vec<String> {
    if name == "." || name == ".." {
        return vec![format!("may not be '{name}'")];
    }
    ['/', '%']
        .into_iter()
        .filter(|letter| name.contains(*letter))
        .map(|letter| format!("may not contain '{letter}'"))
        .collect()
}
