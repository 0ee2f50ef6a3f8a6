//! The resources that a fresh server serves, by the names that kubectl accepts.

use std::sync::LazyLock;

use serde::Deserialize;

/// A resource of an API group.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Resource {
    pub group: String,
    /// The plural, as rules and URLs have it.
    pub name: String,
    pub kind: String,
    pub namespaced: bool,
    short_names: Vec<String>,
}

static BUILT_IN: LazyLock<Vec<Resource>> = LazyLock::new(|| {
    let mut resources: Vec<Resource> = Vec::new();
    for (_, resource) in crate::bootstrap::lines::<Resource>(include_str!("../bootstrap/resources.jsonl")) {
        match resources.last_mut().filter(|last| last.group == resource.group && last.name == resource.name) {
            Some(last) => last.short_names.extend(resource.short_names),
            None => resources.push(resource),
        }
    }
    resources
});

impl Resource {
    /// A custom resource.
    pub fn new(group: &str, name: &str, kind: &str, namespaced: bool, short_names: Vec<String>) -> Self {
        Self { group: group.into(), name: name.into(), kind: kind.into(), namespaced, short_names }
    }

    /// What any supported version of Kubernetes serves, the core group first.
    pub fn built_in() -> &'static [Resource] {
        &BUILT_IN
    }

    /// The resource of a kind. One that is not built in gets the usual plural, and is taken to be namespaced.
    pub(crate) fn of_kind(api_version: &str, kind: &str) -> Self {
        let group = api_version.rsplit_once('/').map_or("", |(group, _)| group);
        let known = BUILT_IN.iter().find(|resource| resource.group == group && resource.kind == kind);
        known.cloned().unwrap_or_else(|| {
            let namespaced = (group, kind) != ("elbv2.k8s.aws", "IngressClassParams");
            Self::new(group, &plural(kind), kind, namespaced, Vec::new())
        })
    }

    /// Whether kubectl would take a word for this resource: its plural, its kind or a short name, in any case.
    pub fn is_called(&self, word: &str) -> bool {
        [&self.name, &self.kind].into_iter().chain(&self.short_names).any(|name| name.eq_ignore_ascii_case(word))
    }

    pub(crate) fn find(group: &str, name: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|resource| resource.group == group && resource.name == name)
    }
}

fn plural(kind: &str) -> String {
    let word = kind.to_lowercase();
    match word.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["ss", "us", "x", "ch", "sh"].iter().any(|end| word.ends_with(end)) => word + "es",
        _ if word.ends_with('s') => word,
        _ => word + "s",
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("v1", "Endpoints", "endpoints", true)]
    #[case("networking.k8s.io/v1", "IngressClass", "ingressclasses", false)]
    #[case("elbv2.k8s.aws/v1beta1", "IngressClassParams", "ingressclassparams", false)]
    #[case("gateway.networking.k8s.io/v1", "Gateway", "gateways", true)]
    #[case("kyverno.io/v1", "Policy", "policies", true)]
    #[case("extensions/v1beta1", "Ingress", "ingresses", true)]
    fn names_the_resource_of_a_kind(#[case] api: &str, #[case] kind: &str, #[case] name: &str, #[case] scoped: bool) {
        let resource = Resource::of_kind(api, kind);
        assert_eq!((resource.name.as_str(), resource.namespaced), (name, scoped));
    }
}
