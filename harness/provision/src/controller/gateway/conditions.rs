//! The conditions and transforms of the rule for one match.

use serde_json::Value;

use super::backends::RouteRule;
use crate::controller::Settings;
use crate::controller::failure::{Outcome, invalid};
use crate::controller::model::prefix_patterns;
use crate::controller::object::Fields;
use crate::controller::release::Behaviour;
use crate::port::elbv2::{Condition, Rewrite, Transform};

const REGEX: &str = "RegularExpression";

/// What becomes one rule.
pub(super) struct Match<'m> {
    pub(super) rule: &'m RouteRule<'m>,
    /// Null for a rule without matches.
    pub(super) spec: &'m Value,
    pub(super) index: usize,
    pub(super) hosts: Vec<&'m str>,
}

impl Match<'_> {
    pub(super) fn is_grpc(&self) -> bool {
        self.rule.route["kind"] == "GRPCRoute"
    }
}

/// An HTTP match's type and value, with the API server's defaults.
pub(super) fn path_of(spec: &Value) -> (&str, &str) {
    (spec["path"]["type"].as_str().unwrap_or("PathPrefix"), spec["path"]["value"].as_str().unwrap_or("/"))
}

pub(super) fn conditions(found: &Match, settings: &Settings) -> Outcome<Vec<Condition>> {
    let plain = |field: &str, values: Vec<String>| Condition { field: field.into(), values, ..Default::default() };
    let regex =
        |field: &str, pattern: &str| Condition { regex_values: vec![pattern.into()], ..plain(field, Vec::new()) };
    let (spec, has_regex) = (found.spec, settings.has(Behaviour::MatchesRoutesByRegex) && !found.is_grpc());
    let mut conditions = Vec::new();
    if !found.hosts.is_empty() {
        conditions.push(plain("host-header", found.hosts.iter().map(|host| (*host).into()).collect()));
    }
    conditions.push(match path_of(spec) {
        _ if found.is_grpc() => plain("path-pattern", vec![grpc_path(&spec["method"])?]),
        ("PathPrefix", path) if path.contains(['*', '?']) => return invalid!("the prefix `{path}` has a wildcard"),
        ("PathPrefix", path) => plain("path-pattern", prefix_patterns(path)),
        ("Exact", path) if path.contains(['*', '?']) && !settings.has(Behaviour::AllowsWildcardsInExactPaths) => {
            return invalid!("the exact path `{path}` has a wildcard");
        }
        (REGEX, path) if has_regex => regex("path-pattern", path),
        ("Exact" | REGEX, path) => plain("path-pattern", vec![path.into()]),
        (kind, _) => return invalid!("unknown path type: {kind}"),
    });
    for header in spec["headers"].items() {
        let condition = match header["value"].text() {
            value if has_regex && header["type"] == REGEX => regex("http-header", value),
            value if settings.has(Behaviour::ReadsRuleConfigurations) => plain("http-header", alternatives(value)),
            value => plain("http-header", vec![value.into()]),
        };
        conditions.push(Condition { http_header_name: Some(header["name"].text().into()), ..condition });
    }
    let pair = |parameter: &Value| format!("{}={}", parameter["name"].text(), parameter["value"].text());
    conditions.extend(spec["queryParams"].items().iter().map(|it| plain("query-string", vec![pair(it)])));
    conditions.extend(spec["method"].as_str().map(|method| plain("http-request-method", vec![method.into()])));
    // A GRPCRoute's rule without matches has no index, where an HTTPRoute's is given a first match.
    let has_index = !(found.is_grpc() && spec.is_null());
    let applies = |condition: &&Value| match condition["matchIndexes"].as_array() {
        Some(indexes) => has_index && indexes.contains(&found.index.into()),
        None => true,
    };
    let own = found.rule.configuration["spec"]["conditions"].items().iter().filter(applies);
    conditions.extend(own.map(|condition| plain("source-ip", condition["sourceIPConfig"]["values"].strings())));
    Ok(conditions)
}

fn grpc_path(method: &Value) -> Outcome<String> {
    match (method["service"].as_str(), method["method"].as_str()) {
        _ if method.is_null() => Ok("/*".into()),
        (None, None) => invalid!("a gRPC match names neither a service nor a method"),
        (service, name) => Ok(format!("/{}/{}", service.unwrap_or("*"), name.unwrap_or("*"))),
    }
}

/// Commas part a header's values, unless a backslash stands before them.
fn alternatives(text: &str) -> Vec<String> {
    let (mut values, mut current, mut characters) = (Vec::new(), String::new(), text.chars());
    while let Some(character) = characters.next() {
        match character {
            ',' => values.push(std::mem::take(&mut current)),
            '\\' => current.push(characters.next().unwrap_or('\\')),
            other => current.push(other),
        }
    }
    values.push(current);
    values
}

pub(super) fn transforms(found: &Match, settings: &Settings) -> Vec<Transform> {
    let transform = |kind: &str, regex: String, replace: String| Transform {
        r#type: kind.into(),
        rewrites: vec![Rewrite { regex, replace }],
    };
    let of_path = |path: &Value| match (path["replaceFullPath"].as_str(), path["replacePrefixMatch"].as_str()) {
        (Some(whole), _) => Some(transform("url-rewrite", "^([^?]*)".into(), whole.into())),
        (None, Some(prefix)) => {
            let end = if prefix.is_empty() {
                "/"
            } else if prefix.ends_with('/') {
                ""
            } else {
                "$2"
            };
            Some(transform("url-rewrite", format!("(^{}(/)?)", path_of(found.spec).1), [prefix, end].concat()))
        }
        (None, None) => None,
    };
    let mut transforms = Vec::new();
    for filter in found.rule.spec["filters"].items().iter().filter(|_| settings.has(Behaviour::RewritesUrls)) {
        let (rewrite, redirect) = (&filter["urlRewrite"], &filter["requestRedirect"]["path"]);
        transforms.extend(of_path(&rewrite["path"]));
        transforms
            .extend(rewrite["hostname"].as_str().map(|to| transform("host-header-rewrite", ".*".into(), to.into())));
        if !redirect["replacePrefixMatch"].is_null() && settings.has(Behaviour::RewritesBeforeRedirecting) {
            transforms.extend(of_path(redirect));
        }
    }
    transforms
}
