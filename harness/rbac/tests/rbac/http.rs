//! Requests as they go over the wire, which is how a real server's answers were recorded.

use percent_encoding::percent_decode_str;
use rstest::rstest;
use seatrial_rbac::Request;

/// The attributes of an HTTP request, from its method and its path with any query.
pub(crate) fn from_http(method: &str, target: &str) -> Request {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let (method, path) = (method.to_lowercase(), decode(path));
    let segments: Vec<&str> = path.trim_matches('/').split('/').collect();
    let (group, mut rest) = match segments.as_slice() {
        ["api", _version, rest @ ..] if !rest.is_empty() => ("", rest),
        ["apis", group, _version, rest @ ..] if !rest.is_empty() => (*group, rest),
        _ => return Request::path(&method, &path),
    };
    let mut verb = match method.as_str() {
        "post" => "create",
        "put" => "update",
        "get" | "head" => "get",
        known @ ("patch" | "delete") => known,
        _ => "",
    };
    if let [special @ ("watch" | "proxy"), after @ ..] = rest {
        (verb, rest) = (special, after);
    }
    let mut namespace = "";
    if let ["namespaces", name, after @ ..] = rest {
        namespace = name;
        if !matches!(after, [] | ["status" | "finalize", ..]) {
            rest = after;
        }
    }
    let segment = |index: usize| rest.get(index).copied().unwrap_or_default();
    let subresource = if verb == "proxy" { "" } else { segment(2) };
    let mut name = segment(1).to_owned();
    if name.is_empty() && verb == "get" {
        let watch = parameter(query, "watch").is_some_and(|on| on != "0" && !on.eq_ignore_ascii_case("false"));
        verb = if watch { "watch" } else { "list" };
        name = parameter(query, "fieldSelector").and_then(|selector| selected_name(&selector)).unwrap_or_default();
    } else if name.is_empty() && verb == "delete" {
        verb = "deletecollection";
    }
    Request::resource(verb, group, segment(0)).subresource(subresource).in_namespace(namespace).named(&name)
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn parameter(query: &str, key: &str) -> Option<String> {
    let mut pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.find(|(name, _)| *name == key).map(|(_, value)| decode(&value.replace('+', " ")))
}

/// The name that a field selector requires, which lets a rule limited by name allow a list or a watch.
fn selected_name(selector: &str) -> Option<String> {
    let name = selector.split(',').find_map(|term| term.strip_prefix("metadata.name="))?;
    Some(name.strip_prefix('=').unwrap_or(name).to_owned())
}

#[rstest]
#[case("GET", "/api/v1/pods", "list pods at the cluster scope")]
#[case("HEAD", "/api/v1/namespaces/a/pods/p/log", "get pods/log \"p\" in namespace a")]
#[case(
    "GET",
    "/api/v1/namespaces/a/pods?watch=1&fieldSelector=metadata.name%3D%3Dp",
    "watch pods \"p\" in namespace a"
)]
#[case("GET", "/api/v1/namespaces/a/pods?watch=false&fieldSelector=metadata.name!=p", "list pods in namespace a")]
#[case("GET", "/api/v1/watch/namespaces/a/pods", "watch pods in namespace a")]
#[case("DELETE", "/api/v1/namespaces/a/pods?fieldSelector=metadata.name=p", "deletecollection pods in namespace a")]
#[case("PUT", "/api/v1/namespaces/a/finalize", "update namespaces/finalize \"a\" in namespace a")]
#[case("POST", "/apis/apps/v1/namespaces/a/deployments", "create deployments.apps in namespace a")]
#[case("GET", "/apis/apps/v1", "get /apis/apps/v1")]
#[case("POST", "/healthz?verbose", "post /healthz")]
fn draws_attributes_from_http(#[case] method: &str, #[case] target: &str, #[case] attributes: &str) {
    assert_eq!(from_http(method, target).to_string(), attributes);
}
