//! The rules that the aggregation controller gives a ClusterRole, once it has settled.

use std::collections::HashMap;
use std::sync::Arc;

use crate::object::Requirement;
use crate::text::Truth;
use crate::{Doubt, Role, Rule};

/// A role whose written rules an aggregated role ends up with.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub(crate) role: Arc<Role>,
    /// Set when it may not.
    pub(crate) doubt: Option<Doubt>,
}

/// The sources of each aggregated role, by name.
pub(crate) type Sources = HashMap<String, Vec<Source>>;

/// Each aggregated role may reach every role through every other.
const MOST_STEPS: usize = 50_000_000;

pub(crate) fn aggregate(cluster_roles: &[&Arc<Role>]) -> Sources {
    let aggregated = || cluster_roles.iter().filter(|role| role.aggregation.is_some());
    if aggregated().count().saturating_pow(2).saturating_mul(cluster_roles.len()) > MOST_STEPS {
        return aggregated().map(|role| (role.meta.name.to_string(), vec![anything(role)])).collect();
    }
    let edges: Vec<Vec<(usize, Truth<'_>)>> = cluster_roles
        .iter()
        .enumerate()
        .map(|(from, role)| {
            let others = cluster_roles.iter().enumerate().filter(|(to, _)| *to != from);
            let selected = others.map(|(to, other)| (to, selects(role, other))).filter(|(_, truth)| !truth.is_no());
            if role.aggregation.is_some() { selected.collect() } else { Vec::new() }
        })
        .collect();
    let reach: Vec<_> = (0..edges.len()).map(|from| reach(&edges, from)).collect();
    // Written rules are replaced as soon as the role is handed any, and survive until then.
    let keeps_own_rules = |index: usize| {
        let givers = reach[index].iter().filter(|(to, _)| *to != index && !cluster_roles[*to].rules.is_empty());
        !Truth::any(givers.map(|(_, truth)| *truth))
    };
    let source = |from: usize, to: usize, reached: Truth<'_>| {
        let role = cluster_roles[to];
        let in_cycle = reach[to].iter().any(|(back, _)| *back == to);
        let doubt = match reached.and(|| keeps_own_rules(to)) {
            _ if role.rules.is_empty() || (to == from && !reached.is_yes()) => return None,
            Truth::Yes => None,
            Truth::Maybe(doubt) => Some(doubt.clone()),
            // Its neighbours may copy the rules before they are replaced, and hand them back for ever.
            Truth::No if in_cycle => {
                let reason = format!("{role} is aggregated in a cycle, so whether its own rules survive is a race");
                Some(Doubt::new(reason, &role.meta.span))
            }
            Truth::No => return None,
        };
        Some(Source { role: Arc::clone(role), doubt })
    };
    let aggregated = cluster_roles.iter().enumerate().filter(|(_, role)| role.aggregation.is_some());
    aggregated
        .map(|(from, role)| {
            let others = reach[from].iter().copied().filter(|(to, _)| *to != from);
            let sources =
                std::iter::once((from, Truth::Yes)).chain(others).filter_map(|(to, truth)| source(from, to, truth));
            (role.meta.name.to_string(), sources.collect())
        })
        .collect()
}

/// The role as one that may allow anything.
fn anything(role: &Role) -> Source {
    let doubt = Doubt::new("the files hold more aggregated ClusterRoles than the limit", &role.meta.span);
    let rule = |targets: [&[&str]; 3]| {
        let [api_groups, resources, urls] = targets.map(|list| list.iter().map(|text| (*text).into()).collect());
        let span = role.meta.span.clone();
        Rule { verbs: vec!["*".into()], api_groups, resources, resource_names: Vec::new(), urls, span }
    };
    let rules = vec![rule([&["*"], &["*"], &[]]), rule([&[], &[], &["*"]])];
    Source { role: Arc::new(Role { rules, ..role.clone() }), doubt: Some(doubt) }
}

/// Every role that selectors lead to, in order; the start too if they lead back to it.
fn reach<'a>(edges: &[Vec<(usize, Truth<'a>)>], start: usize) -> Vec<(usize, Truth<'a>)> {
    let mut reached = std::collections::BTreeMap::new();
    let mut pending = vec![(start, Truth::Yes)];
    while let Some((from, so_far)) = pending.pop() {
        for &(to, edge) in &edges[from] {
            let truth = so_far.and(|| edge);
            if reached.get(&to).is_none_or(|known: &Truth<'_>| truth.is_yes() && !known.is_yes()) {
                reached.insert(to, truth);
                pending.push((to, truth));
            }
        }
    }
    reached.into_iter().collect()
}

pub(crate) fn selects<'a>(role: &'a Role, other: &'a Role) -> Truth<'a> {
    let selectors = role.aggregation.iter().flat_map(|aggregation| &aggregation.selectors);
    Truth::any(selectors.map(|selector| Truth::all(selector.iter().map(|requirement| meets(other, requirement)))))
}

fn meets<'a>(role: &'a Role, requirement: &'a Requirement) -> Truth<'a> {
    let labels = || role.labels.iter().map(|(key, value)| (key.equals_text(&requirement.key), value));
    let exists = || Truth::any(labels().map(|(has_key, _)| has_key));
    let listed = |value| Truth::any(requirement.values.iter().map(|wanted| wanted.equals_text(value)));
    let is_in = || Truth::any(labels().map(|(has_key, value)| has_key.and(|| listed(value))));
    match requirement.operator.known() {
        Some("In") => is_in(),
        Some("NotIn") => !is_in(),
        Some("Exists") => exists(),
        Some(_) => !exists(),
        None => Truth::unless(requirement.operator.doubt()),
    }
}
