//! A policy's text, as an expression gives it, to its tree.

use seatrial_iam::PolicyKind;
use seatrial_source::{Entry, Node, Unknown, Value as Tree};
use seatrial_terraform::Value;

use super::allowance::Allowance;
use crate::document::{doubt_statement, is_policy};

/// The document in a string.
pub(super) fn tree(text: &Value, kind: Option<PolicyKind>, allowance: &Allowance) -> Option<Node> {
    allowance.tree(text, || Some(decoded(text, kind)))
}

fn decoded(text: &Value, kind: Option<PolicyKind>) -> Node {
    // Whoever parses the policy reports text that is not JSON.
    let Ok(document) = text.decode_json() else { return text.to_node() };
    let mut node = document.to_node();
    let (statements, place) = match &mut node.value {
        Tree::Map(entries) => match entries.iter_mut().find(|entry| entry.key.as_str() == Some("Statement")) {
            Some(entry) => (document.all("Statement"), &mut entry.value.value),
            None => return node,
        },
        list @ Tree::List(_) => (document.flattened(), list),
        _ => return node,
    };
    if !document.is_known() {
        *place = Tree::List(statements.into_iter().map(|it| statement(it, kind)).collect());
    }
    node
}

fn statement(value: &Value, kind: Option<PolicyKind>) -> Node {
    let mut node = value.optional().unwrap_or(value).to_node();
    let Tree::Map(entries) = &mut node.value else { return node };
    drop_what_would_be_refused(entries, kind);
    if let Some(why) = value.optional().and(value.doubt()) {
        doubt_statement(&mut node, &why);
    }
    node
}

/// The document once for each condition that some statements are under, with those and the ones that are always there.
pub(super) fn by_switch(text: &Value, allowance: &Allowance) -> Vec<(Option<Unknown>, Node)> {
    let document = text.decode_json().ok();
    let statements = document.iter().flat_map(|document| document.all("Statement"));
    let statements = Vec::from_iter(statements.map(|it| (it.optional().and(it.doubt()), it.optional().unwrap_or(it))));
    if statements.is_empty() {
        return Vec::from_iter(tree(text, None, allowance).filter(|it| it.as_unknown().is_some()).map(|it| (None, it)));
    }
    let id = |switch: &Option<Unknown>| switch.as_ref().map(Unknown::id);
    let mut seen = std::collections::HashSet::new();
    let switches = statements.iter().map(|(switch, _)| switch).filter(|switch| seen.insert(id(switch)));
    let under = |switch: &Option<Unknown>| {
        let own = statements.iter().filter(|(other, _)| other.is_none() || id(other) == id(switch));
        let list =
            || Some(Node::new(Tree::List(own.map(|(_, it)| statement(it, None)).collect()), text.span().clone()));
        Some((switch.clone(), allowance.tree(text, list)?))
    };
    switches.filter_map(under).collect()
}

/// An element that is wholly unknown may turn out absent, so it is no ground for calling the policy malformed.
fn drop_what_would_be_refused(entries: &mut Vec<Entry>, kind: Option<PolicyKind>) {
    let is_open = |node: &Node| node.as_unknown().is_some_and(|unknown| unknown.parts.is_empty());
    let may_be_absent =
        |node: &Node| is_open(node) || node.as_list().is_some_and(|all| !all.is_empty() && all.iter().all(is_open));
    let refused: &[_] = match kind {
        Some(PolicyKind::Trust) => &["Resource", "NotResource", "NotPrincipal"],
        Some(PolicyKind::Identity | PolicyKind::Scp) => &["Principal", "NotPrincipal"],
        _ => &[],
    };
    entries.retain(|entry| !(refused.contains(&entry.key.as_str().unwrap_or_default()) && may_be_absent(&entry.value)));
    for pair in [["NotAction", "Action"], ["NotResource", "Resource"], ["NotPrincipal", "Principal"]] {
        if let [Some(one), Some(other)] = pair.map(|name| entries.iter().position(|it| it.key.as_str() == Some(name)))
            && let Some(at) = [one, other].into_iter().find(|&at| may_be_absent(&entries[at].value))
        {
            entries.remove(at);
        }
    }
}

/// The strings within a value that hold a policy.
pub(super) fn find(value: &Value, allowance: &Allowance) -> Vec<Node> {
    match value.members() {
        Some(members) => members.into_iter().flat_map(|member| find(member, allowance)).collect(),
        None => {
            tree(value, None, allowance).filter(|node| node.as_str().is_none() && is_policy(node)).into_iter().collect()
        }
    }
}
