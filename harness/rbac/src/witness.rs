//! A concrete request that shows a right which one side lacks.

use crate::rule::{Right, Target};
use crate::{Authorizer, Decision, Request, User};

/// Tries the requests that people would recognise, then names that no rule has. The authorizer confirms the result.
pub(crate) fn find(
    right: Right<'_>,
    namespace: &str,
    user: &User,
    has: &Authorizer,
    lacks: &Authorizer,
) -> Option<Request> {
    let shows = |request: &Request| {
        has.decide(user, request) == Decision::Allow && lacks.decide(user, request) == Decision::Deny
    };
    let verbs =
        instances(right.verb, &["get", "list", "create", "delete", "deletecollection", "patch", "update"], "example");
    match right.target {
        Target::Url(url) => {
            let stem = url.trim_end_matches('*');
            let paths: Vec<String> = match (stem == url, stem) {
                (true, _) => vec![url.to_owned()],
                (false, "") => instances("*", &["/metrics"], "/example").into_iter().chain(["*".into()]).collect(),
                (false, _) => fresh_names(&format!("{stem}example")).take(TRIES).collect(),
            };
            paths.iter().flat_map(|path| verbs.iter().map(|verb| Request::path(verb, path))).find(shows)
        }
        Target::Resource { group, resource, name } => {
            let groups = instances(group, &["", "apps"], "example.com");
            let resources = match resource.strip_prefix("*/") {
                Some(subresource) => instances("*", familiar(group), "examples")
                    .iter()
                    .map(|parent| format!("{parent}/{subresource}"))
                    .collect(),
                None => instances(resource, familiar(group), "examples"),
            };
            let targets = groups.iter().flat_map(|group| resources.iter().map(move |resource| (group, resource)));
            let requests = targets
                .flat_map(|(group, resource)| verbs.iter().map(move |verb| Request::resource(verb, group, resource)));
            requests.flat_map(|request| with_names(request.in_namespace(namespace), name)).find(shows)
        }
    }
}

const TRIES: usize = 8;

fn familiar(group: &str) -> &'static [&'static str] {
    match group {
        "" | "*" => &["secrets", "pods", "configmaps"],
        "apps" => &["deployments"],
        "batch" => &["jobs"],
        crate::GROUP => &["rolebindings"],
        _ => &[],
    }
}

/// The value itself, or for a wildcard some values that it covers.
fn instances(value: &str, familiar: &[&str], invented: &str) -> Vec<String> {
    if value != "*" {
        return vec![value.to_owned()];
    }
    familiar.iter().map(|known| (*known).to_owned()).chain(fresh_names(invented).take(TRIES)).collect()
}

fn with_names(request: Request, name: Option<&str>) -> Vec<Request> {
    let is_nameless = request.subresource.is_empty()
        && ["list", "watch", "create", "deletecollection"].contains(&request.verb.as_str());
    let names: Vec<String> = match name {
        Some(name) => vec![name.to_owned()],
        None => is_nameless.then(String::new).into_iter().chain(fresh_names("example").take(TRIES)).collect(),
    };
    names.into_iter().map(|name| Request { name, ..request.clone() }).collect()
}

/// `example`, `example-2`, `example-3` and so on.
pub(crate) fn fresh_names(stem: &str) -> impl Iterator<Item = String> {
    std::iter::once(stem.to_owned()).chain((2..).map(move |count: u64| format!("{stem}-{count}")))
}
