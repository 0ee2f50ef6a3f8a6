//! After a denial: the rule that came closest, and the one thing by which it missed.

use crate::rule::known;
use crate::text::{Truth, quoted, quoted_list};
use crate::{Authorizer, Binding, Grant, Request, Rule, User};

impl Authorizer {
    pub(crate) fn nearest(&self, user: &User, request: &Request) -> Option<(Grant<'_>, String)> {
        let mut best: Option<((bool, usize), Grant<'_>, String)> = None;
        for binding in self.bindings() {
            let Some(subject) = binding.subjects.iter().find(|subject| subject.includes(user).is_yes()) else {
                continue;
            };
            for held in self.rules_of(binding).filter(|held| held.truth.is_yes()) {
                let Some((distance, why)) = miss(binding, held.rule, request) else { continue };
                let rank = (binding.meta.built_in, distance);
                if best.as_ref().is_none_or(|(so_far, ..)| rank < *so_far) {
                    best = Some((rank, Grant::new(subject, binding, held, Truth::Yes), why));
                }
            }
        }
        best.map(|(_, grant, why)| (grant, why))
    }
}

/// How far a rule is from allowing the request, if changing one thing would do.
fn miss(binding: &Binding, rule: &Rule, request: &Request) -> Option<(usize, String)> {
    let matches = |changed: Request| rule.matches(&changed).is_yes();
    if !binding.reaches(&request.namespace).is_yes() {
        let why = match request.path {
            Some(_) => "a RoleBinding grants no URL".to_owned(),
            None => format!("it holds only in namespace {}", binding.meta.namespace),
        };
        return matches(request.clone()).then_some((1, why));
    }
    if known(&rule.resource_names).any(|name| matches(Request { name: name.into(), ..request.clone() })) {
        let unnamed = if request.name.is_empty() { ", and this request has no name" } else { "" };
        return Some((0, format!("it is limited to the names {}{unnamed}", quoted_list(&rule.resource_names, ", "))));
    }
    if known(&rule.verbs).any(|verb| matches(Request { verb: verb.into(), ..request.clone() })) {
        return Some((2, format!("it lacks the verb {}", quoted(&request.verb))));
    }
    if request.path.is_some() {
        return None;
    }
    let in_group = |group: &str| matches(Request { group: group.into(), ..request.clone() });
    if known(&rule.resources).any(|resource| resource != "*") && known(&rule.api_groups).any(in_group) {
        return Some((3, format!("it lacks the API group {}", quoted(&request.group))));
    }
    let mut relatives = known(&rule.resources).map(|resource| resource.split_once('/').map_or("", |(_, sub)| sub));
    let why = format!("it lacks the resource {}", quoted(&request.rule_resource()));
    relatives.any(|subresource| matches(request.clone().subresource(subresource))).then_some((4, why))
}
