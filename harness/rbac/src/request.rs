//! What is asked for: the attributes that the server draws from a request.

use std::fmt;

use seatrial_source::InputError;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Resource, User};

/// The verbs that HTTP requests for resources become.
pub(crate) const VERBS: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

/// Verbs that the server asks about, though no HTTP method gives them.
pub(crate) const OTHER_VERBS: [&str; 8] =
    ["bind", "escalate", "impersonate", "approve", "sign", "attest", "use", "proxy"];

/// A request's attributes. What does not apply is empty, as is the core API group.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    pub verb: String,
    pub group: String,
    pub resource: String,
    pub subresource: String,
    pub name: String,
    pub namespace: String,
    /// The URL of a request that is not for a resource.
    pub path: Option<String>,
}

impl Request {
    /// Every verb that the server itself asks about on a resource.
    pub fn verbs() -> impl Iterator<Item = &'static str> {
        VERBS.into_iter().chain(OTHER_VERBS)
    }

    /// At the cluster scope, without a name. The resource may be `pods/log`.
    pub fn resource(verb: &str, group: &str, resource: &str) -> Self {
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let (resource, subresource) = (resource.into(), subresource.into());
        Self { verb: verb.into(), group: group.into(), resource, subresource, ..Self::default() }
    }

    /// For a kind of object, in a namespace unless the kind is known to have none.
    pub fn kind(verb: &str, api_version: &str, kind: &str, namespace: &str) -> Self {
        let resource = Resource::of_kind(api_version, kind);
        let namespace = if resource.namespaced { namespace } else { "" };
        Self::resource(verb, &resource.group, &resource.name).in_namespace(namespace)
    }

    /// For a URL that is not a resource, such as `/metrics`.
    pub fn path(verb: &str, path: &str) -> Self {
        Self { verb: verb.into(), path: Some(path.into()), ..Self::default() }
    }

    #[must_use]
    pub fn in_namespace(self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self }
    }

    /// For one object. A Namespace counts as being inside itself.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        let is_namespace = self.group.is_empty() && self.resource == "namespaces" && !name.is_empty();
        let namespace = if is_namespace { name.into() } else { self.namespace };
        Self { name: name.into(), namespace, ..self }
    }

    #[must_use]
    pub fn subresource(self, subresource: &str) -> Self {
        Self { subresource: subresource.into(), ..self }
    }

    /// The user and the request of a SubjectAccessReview's `spec`. No group is added.
    ///
    /// # Errors
    /// When the server would not accept the review, or it has a field that a review does not.
    pub fn from_review(spec: &Value) -> Result<(User, Self), InputError> {
        if !spec.is_object() {
            return Err(InputError::new("a review must be an object"));
        }
        let review = Review::deserialize(spec).map_err(|error| InputError::new(error.to_string()))?;
        let user = User::new(review.user.unwrap_or_default(), review.groups.unwrap_or_default());
        if user.name.is_empty() && user.groups.is_empty() {
            return Err(InputError::new("at least one of `user` and `groups` must be given"));
        }
        let request = match (review.resource_attributes, review.non_resource_attributes) {
            (Some(on), None) => Self {
                verb: on.verb.unwrap_or_default(),
                group: on.group.unwrap_or_default(),
                resource: on.resource.unwrap_or_default(),
                subresource: on.subresource.unwrap_or_default(),
                name: on.name.unwrap_or_default(),
                namespace: on.namespace.unwrap_or_default(),
                path: None,
            },
            (None, Some(on)) => Self::path(&on.verb.unwrap_or_default(), &on.path.unwrap_or_default()),
            _ => {
                return Err(InputError::new(
                    "exactly one of `resourceAttributes` and `nonResourceAttributes` must be given",
                ));
            }
        };
        Ok((user, request))
    }

    /// The `spec` of the SubjectAccessReview that asks this for a user.
    pub fn to_review(&self, user: &User) -> Value {
        let mut spec = json!({"user": user.name, "groups": user.groups});
        if let Some(path) = &self.path {
            spec["nonResourceAttributes"] = json!({"verb": self.verb, "path": path});
            return spec;
        }
        let mut attributes = json!({"verb": self.verb, "group": self.group, "resource": self.resource});
        for (key, value) in [("subresource", &self.subresource), ("name", &self.name), ("namespace", &self.namespace)] {
            if !value.is_empty() {
                attributes[key] = value.as_str().into();
            }
        }
        spec["resourceAttributes"] = attributes;
        spec
    }

    /// The resource as kubectl writes it, `deployments.apps/scale`; or the URL.
    pub fn target(&self) -> String {
        let slash = if self.subresource.is_empty() { "" } else { "/" };
        self.path.clone().unwrap_or_else(|| format!("{}{slash}{}", self.qualified_resource(), self.subresource))
    }

    /// `deployments.apps`.
    pub(crate) fn qualified_resource(&self) -> String {
        if self.group.is_empty() { self.resource.clone() } else { format!("{}.{}", self.resource, self.group) }
    }

    /// The resource as a rule writes it, `deployments/scale`.
    pub fn rule_resource(&self) -> String {
        if self.subresource.is_empty() {
            self.resource.clone()
        } else {
            format!("{}/{}", self.resource, self.subresource)
        }
    }
}

/// `get secrets "tls" in namespace shop`.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.target())?;
        if !self.name.is_empty() {
            write!(f, " {}", crate::text::quoted(&self.name))?;
        }
        match (&self.path, self.namespace.as_str()) {
            (Some(_), _) => Ok(()),
            (None, "") => f.write_str(" at the cluster scope"),
            (None, namespace) => write!(f, " in namespace {namespace}"),
        }
    }
}

// A misspelt field would silently ask another question, so it is refused.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Review {
    user: Option<String>,
    groups: Option<Vec<String>>,
    resource_attributes: Option<ResourceAttributes>,
    non_resource_attributes: Option<NonResourceAttributes>,
    #[serde(rename = "uid")]
    _uid: Option<Value>,
    #[serde(rename = "extra")]
    _extra: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ResourceAttributes {
    verb: Option<String>,
    group: Option<String>,
    resource: Option<String>,
    subresource: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    #[serde(rename = "version")]
    _version: Option<Value>,
    #[serde(rename = "fieldSelector")]
    _field_selector: Option<Value>,
    #[serde(rename = "labelSelector")]
    _label_selector: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NonResourceAttributes {
    verb: Option<String>,
    path: Option<String>,
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(json!([]))]
    #[case(json!({"user": "a"}))]
    #[case(json!({"resourceAttributes": {"verb": "get"}}))]
    #[case(json!({"user": "a", "resourceAttributes": {}, "nonResourceAttributes": {}}))]
    #[case(json!({"user": "a", "resourceAttributes": {"verb": "get", "resources": "pods"}}))]
    fn refuses_a_review_that_asks_nothing_clear(#[case] spec: Value) {
        assert!(Request::from_review(&spec).is_err());
    }
}
