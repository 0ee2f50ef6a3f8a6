//! The rights that lead to more rights.

use crate::GROUP;
use crate::rule::{Right, Target};

/// Why a right deserves a second look. The order is the order in which to show them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Danger {
    Secrets,
    Escalate,
    Bind,
    Impersonate,
    Exec,
    Token,
    Wildcard,
}

const ROLES: &[&str] = &["roles", "clusterroles"];
const INTO_CONTAINERS: &[&str] = &["pods/exec", "pods/attach", "nodes/proxy"];

/// Each with its verbs, API group and resources.
const DANGERS: [(Danger, &[&str], &str, &[&str]); 7] = [
    (Danger::Secrets, &["get", "list", "watch"], "", &["secrets"]),
    (Danger::Escalate, &["escalate"], GROUP, ROLES),
    (Danger::Bind, &["bind"], GROUP, ROLES),
    (Danger::Impersonate, &["impersonate"], "", &["users", "groups", "serviceaccounts"]),
    // A WebSocket opens with a GET.
    (Danger::Exec, &["create", "get"], "", INTO_CONTAINERS),
    (Danger::Exec, &["patch", "update"], "", &["pods/ephemeralcontainers"]),
    (Danger::Token, &["create"], "", &["serviceaccounts/token"]),
];

impl Danger {
    /// What it lets the holder do, as a clause.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Secrets => "reads Secrets",
            Self::Escalate => "writes roles with rights that it does not hold",
            Self::Bind => "binds roles whose rights it does not hold",
            Self::Impersonate => "acts as someone else",
            Self::Exec => "runs commands in containers",
            Self::Token => "makes ServiceAccount tokens",
            Self::Wildcard => "a wildcard, which also covers whatever is added later",
        }
    }
}

pub(crate) fn dangers(right: Right<'_>) -> Vec<Danger> {
    let (group, resource) = match right.target {
        Target::Resource { group, resource, .. } => (group, resource),
        Target::Url(url) => {
            return Vec::from_iter((right.verb == "*" || url == "*").then_some(Danger::Wildcard));
        }
    };
    let reaches = |other: &&str| {
        let subresource = other.split_once('/').map(|(_, subresource)| subresource);
        resource == "*" || resource == *other || (subresource.is_some() && resource.strip_prefix("*/") == subresource)
    };
    let listed = DANGERS.iter().filter(|(_, verbs, own_group, resources)| {
        (right.verb == "*" || verbs.contains(&right.verb))
            && (group == "*" || group == *own_group)
            && resources.iter().any(reaches)
    });
    let is_wild = right.verb == "*" || group == "*" || resource.starts_with('*');
    listed.map(|(danger, ..)| *danger).chain(is_wild.then_some(Danger::Wildcard)).collect()
}
