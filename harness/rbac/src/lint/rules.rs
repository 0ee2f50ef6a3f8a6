//! Rules that match no real request.

use super::{Lints, closest};
use crate::request::{OTHER_VERBS, VERBS};
use crate::rule::{Right, Target, known};
use crate::text::Truth;
use crate::{Authorizer, Resource, Role, Rule};

const NEVER: &str = "rbac-never-matches";

pub(super) fn check(role: &Role, authorizer: &Authorizer, lints: &mut Lints<'_>) {
    for rule in &role.rules {
        verbs(rule, lints);
        groups(rule, lints);
        resources(role, rule, lints);
        names(role, rule, lints);
        for url in known(&rule.urls) {
            if url.trim_end_matches('*').contains('*') || !url.starts_with(['/', '*']) {
                let help = "a URL starts with `/`, and only a `*` at its end is a wildcard";
                lints.add(NEVER, &rule.span, format!("the URL `{url}` matches no request"), help);
            }
        }
    }
    replaced(role, authorizer, lints);
}

fn verbs(rule: &Rule, lints: &mut Lints<'_>) {
    // Other API servers and admission plugins may ask about verbs of their own.
    let built_in =
        !rule.api_groups.is_empty() && rule.api_groups.iter().all(|group| group.known().is_some_and(is_built_in));
    for verb in known(&rule.verbs).filter(|verb| *verb != "*" && !VERBS.contains(verb) && !OTHER_VERBS.contains(verb)) {
        let help = match verb.to_lowercase().as_str() {
            lower if lower != verb && (VERBS.contains(&lower) || !rule.urls.is_empty()) => format!("write `{lower}`"),
            _ if !built_in => continue,
            "read" | "view" | "describe" => "write `get`, `list` and `watch`".to_owned(),
            "write" | "edit" | "apply" | "post" | "put" => "write `create`, `update` and `patch`".to_owned(),
            "exec" | "attach" => format!("write `create` on the resource `pods/{verb}`"),
            "log" | "logs" => "write `get` on the resource `pods/log`".to_owned(),
            _ => match closest(verb, VERBS.into_iter().chain(OTHER_VERBS)) {
                Some(meant) => format!("write `{meant}`"),
                None => continue,
            },
        };
        lints.add(NEVER, &rule.span, format!("no request has the verb `{verb}`"), help);
    }
}

fn groups(rule: &Rule, lints: &mut Lints<'_>) {
    for group in known(&rule.api_groups) {
        let help = match group.split_once('/') {
            _ if matches!(group, "v1" | "core" | "core/v1") && !known(&rule.api_groups).any(str::is_empty) => {
                "the core group is the empty string: write `\"\"`".to_owned()
            }
            Some((name, _)) if name != "core" => format!("a rule names no version: write `{name}`"),
            None if group != "*" && group.contains('*') => {
                "`*` is a wildcard only on its own: list the groups".to_owned()
            }
            _ => continue,
        };
        lints.add(NEVER, &rule.span, format!("no API group is called `{group}`"), help);
    }
}

fn resources(role: &Role, rule: &Rule, lints: &mut Lints<'_>) {
    // `extensions` is served no more, so it can explain no resource.
    let groups_are_known = !rule.api_groups.is_empty()
        && rule
            .api_groups
            .iter()
            .all(|group| group.known().is_some_and(|group| is_built_in(group) || group == "extensions"));
    for written in known(&rule.resources).filter(|written| *written != "*") {
        let (parent, subresource) = written.split_once('/').unwrap_or((written, ""));
        if subresource.contains('*') || (parent != "*" && parent.contains('*')) {
            let help =
                "list each resource or subresource, such as `pods/log`; the only wildcards are `*` and `*/SUBRESOURCE`";
            lints.add(NEVER, &rule.span, format!("`{written}` is not a wildcard, and matches no resource"), help);
            continue;
        }
        if !groups_are_known || parent == "*" {
            continue;
        }
        let in_rule = |resource: &&Resource| known(&rule.api_groups).any(|group| group == resource.group);
        let mut called = Resource::built_in().iter().filter(|resource| resource.is_called(parent));
        let Some(meant) = called.clone().find(in_rule).or_else(|| called.next()) else { continue };
        let target = Target::Resource { group: &meant.group, resource: written, name: None };
        let (message, help) = if meant.name != parent {
            (
                format!("no resource is called `{parent}`"),
                format!("a rule names the plural, in lower case: write `{}`", meant.name),
            )
        } else if !in_rule(&meant) {
            // A second rule for a resource's former group does no harm.
            if role.mentions(&meant.group, written) {
                continue;
            }
            (
                format!("`{parent}` is in none of the rule's API groups"),
                format!("add `\"{}\"` to `apiGroups`", meant.group),
            )
        } else if written == "pods/logs" {
            ("pods have no subresource `logs`".to_owned(), "write `pods/log`".to_owned())
        } else if role.meta.is_namespaced() && known(&rule.verbs).any(|verb| !Right { target, verb }.is_usable(true)) {
            (
                format!("`{written}` is in no namespace, so a Role cannot grant it"),
                "use a ClusterRole and a ClusterRoleBinding".to_owned(),
            )
        } else {
            continue;
        };
        lints.add(NEVER, &rule.span, message, help);
    }
}

fn names(role: &Role, rule: &Rule, lints: &mut Lints<'_>) {
    if rule.resource_names.is_empty() || rule.resource_names.iter().any(|name| !name.equals("").is_no()) {
        return;
    }
    // A signer's name may end in `/*`, which the certificate controllers ask about as it is written.
    if !known(&rule.resources).any(|resource| resource.ends_with("signers")) {
        for name in known(&rule.resource_names).filter(|name| name.contains('*')) {
            let help = "list each name, or leave `resourceNames` out to allow every name";
            lints.add(
                NEVER,
                &rule.span,
                format!("`resourceNames` has no wildcards: `{name}` matches only an object called that"),
                help,
            );
        }
    }
    for verb in known(&rule.verbs).filter(|verb| matches!(*verb, "create" | "deletecollection")) {
        let is_granted_anyway = |group, resource| {
            let right = Right { verb, target: Target::Resource { group, resource, name: None } };
            role.rules.iter().any(|other| other.covers(right).is_yes())
        };
        let mut whole = known(&rule.resources).filter(|resource| !resource.contains('/'));
        let Some(resource) =
            whole.find(|resource| known(&rule.api_groups).any(|group| !is_granted_anyway(group, *resource)))
        else {
            continue;
        };
        let (message, help) = if verb == "create" {
            (
                format!("`create` on `{resource}` is limited by name, but a POST has no name when it is authorized"),
                "grant `create` in a rule without `resourceNames`; only server-side apply, with `patch` too, creates by name",
            )
        } else {
            (
                format!("`deletecollection` on `{resource}` is limited by name, but it never has one"),
                "grant `delete` instead",
            )
        };
        lints.add("rbac-limited-by-name", &rule.span, message, help);
    }
}

/// Rules written in an aggregated role, which the controller overwrites.
fn replaced(role: &Role, authorizer: &Authorizer, lints: &mut Lints<'_>) {
    let stored = role.meta.key().and_then(|(namespace, name)| authorizer.role(namespace, name));
    let Some(stored) = stored.filter(|_| role.aggregation.is_some()) else { return };
    let survives = |rule: &&Rule| {
        !Truth::any(authorizer.effective_rules(stored).map(|held| Truth::from(held.rule == *rule))).is_no()
    };
    if let Some(rule) = role.rules.iter().find(|rule| !survives(rule)) {
        let message = "the aggregation controller replaces the rules written here".to_owned();
        lints.add(
            "rbac-rules-replaced",
            &rule.span,
            message,
            "move them to a ClusterRole that the `aggregationRule` selects",
        );
    }
}

fn is_built_in(group: &str) -> bool {
    Resource::built_in().iter().any(|resource| resource.group == group)
}
