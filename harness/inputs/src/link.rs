//! Joins what one input only names, a policy or a role, with what another input holds.

use std::collections::{HashMap, HashSet};

use seatrial_iam::PolicyKind;

use crate::policy::Origin;
use crate::{Inputs, NamedPolicy, Role, Unread};

/// A policy that is taken for a name no longer stands alone in `inputs.policies`.
pub(crate) fn attach_supplied_policies(inputs: &mut Inputs) {
    let of_roles = inputs.roles.iter().flat_map(Role::all_policies);
    let supplied: Vec<_> = inputs.policies.iter().chain(of_roles).cloned().collect();
    if supplied.iter().any(|policy| policy.kept_elsewhere().is_some()) {
        attach_from(inputs, &supplied);
    }
}

/// Matches by ARN, or else by the name of a bare document's file.
pub(crate) fn attach_from(inputs: &mut Inputs, supplied: &[NamedPolicy]) {
    let mut by_key: HashMap<&str, Option<&NamedPolicy>> = HashMap::new();
    for policy in supplied.iter().filter(|policy| policy.kept_elsewhere().is_none()) {
        let mut keys: Vec<_> = policy.arn.as_deref().into_iter().collect();
        if policy.origin == Origin::Bare && policy.kind == PolicyKind::Identity {
            let stem = file_stem(&policy.name);
            keys.extend(KOPS_ROLES.into_iter().filter(|role| stem.contains(role)).chain([stem]));
        }
        for key in keys {
            // Two different texts under one name settle nothing.
            let known = by_key.entry(key).or_insert(Some(policy));
            *known = known.filter(|other| other.has_text_of(policy));
        }
    }

    let text_of = |wanted: &NamedPolicy| {
        let found = by_key.get(wanted.kept_elsewhere()?).or_else(|| by_key.get(wanted.name.as_str()));
        let mut text = found.copied().flatten()?.clone();
        (text.name, text.arn, text.kind, text.origin) =
            (wanted.name.clone(), wanted.arn.clone(), wanted.kind, Origin::Placed);
        Some(text)
    };
    let of_roles = inputs.roles.iter_mut().flat_map(|role| role.policies.iter_mut().chain(&mut role.boundary));
    let stood_alone: Vec<_> = inputs.policies.iter().map(NamedPolicy::id).collect();
    let mut taken = HashSet::new();
    for wanted in of_roles.chain(&mut inputs.policies) {
        if let Some(text) = text_of(wanted) {
            taken.insert(text.id());
            *wanted = text;
        }
    }
    let mut stood_alone = stood_alone.into_iter();
    inputs.policies.retain(|policy| stood_alone.next() != Some(policy.id()) || !taken.contains(&policy.id()));
}

/// Gives the policies of a role that one stack only names to the nearest stack that declares it.
pub(crate) fn merge_named_roles(inputs: &mut Inputs) {
    // What a plan holds must stay apart, since its other side takes its place.
    let plans: HashSet<_> = inputs.priors.iter().map(|prior| prior.plan.file().name()).collect();
    let mut by_name = HashMap::<_, [Vec<usize>; 2]>::new();
    for (at, role) in inputs.roles.iter().enumerate().filter(|(_, role)| !plans.contains(role.span.file().name())) {
        by_name.entry(role.name.clone()).or_default()[usize::from(role.is_only_named)].push(at);
    }
    let mut merged = HashSet::new();
    for at in 0..inputs.roles.len() {
        let role = &inputs.roles[at];
        let Some([declared, named]) = by_name.get(&role.name) else { continue };
        if named.binary_search(&at).is_err() {
            continue;
        }
        let shared = |other: usize| role.home.iter().zip(&inputs.roles[other].home).take_while(|(a, b)| a == b).count();
        let most = declared.iter().map(|&other| shared(other)).max();
        let mut nearest = declared.iter().filter(|&&other| Some(shared(other)) == most);
        match (nearest.next(), nearest.next()) {
            (Some(&only), None) => {
                let Role { policies, service_accounts, .. } = role.clone();
                inputs.roles[only].policies.extend(policies);
                inputs.roles[only].service_accounts.extend(service_accounts);
                merged.insert(at);
            }
            (Some(_), Some(_)) => {
                let reason = format!("cannot tell which of the roles named `{}` gets this policy", role.name);
                inputs.unread.push(Unread::new(role.span.clone(), reason).with_help("give one environment at a time"));
            }
            (None, _) => {}
        }
    }
    let mut positions = 0..;
    inputs.roles.retain(|_| positions.next().is_some_and(|at| !merged.contains(&at)));
}

/// kOps writes each generated policy to a file with one of these in its name.
const KOPS_ROLES: [&str; 3] = ["masters", "nodes", "bastions"];

fn file_stem(file: &str) -> &str {
    // A file of a git revision is named `REVISION:PATH`, and a policy's name has no colon.
    let name = file.rsplit(['/', '\\', ':']).next().unwrap_or(file);
    name.strip_suffix(".json").unwrap_or(name)
}
