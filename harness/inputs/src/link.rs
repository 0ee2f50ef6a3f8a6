//! Fills in a policy that one input only names with the text that another input holds.

use std::collections::{HashMap, HashSet};

use seatrial_iam::PolicyKind;

use crate::policy::Origin;
use crate::{Inputs, NamedPolicy, Role};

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
            *known = known
                .filter(|other| other.id() == policy.id() || other.document().to_json() == policy.document().to_json());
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

/// kOps writes each generated policy to a file with one of these in its name.
const KOPS_ROLES: [&str; 3] = ["masters", "nodes", "bastions"];

fn file_stem(file: &str) -> &str {
    // A file of a git revision is named `REVISION:PATH`, and a policy's name has no colon.
    let name = file.rsplit(['/', '\\', ':']).next().unwrap_or(file);
    name.strip_suffix(".json").unwrap_or(name)
}
