//! Gives a role the text of a managed policy that it names by ARN, where another input holds it.

use std::collections::HashMap;
use std::path::Path;

use crate::policy::Origin;
use crate::{Inputs, NamedPolicy, Role};

/// A policy that a role takes is no longer one of `inputs.policies`.
pub(crate) fn attach_supplied_policies(inputs: &mut Inputs) {
    if !inputs.roles.iter().flat_map(Role::all_policies).any(|policy| policy.origin == Origin::Reference) {
        return;
    }
    let of_roles = inputs.roles.iter().flat_map(Role::all_policies).filter(|policy| policy.arn.is_some());
    let supplied: Vec<_> = inputs.policies.iter().chain(of_roles).cloned().collect();
    let taken = attach_from(&mut inputs.roles, &supplied.iter().collect::<Vec<_>>());
    inputs.policies.retain(|policy| !taken.iter().any(|other| other.is_same(policy)));
}

/// Matches by ARN, or else by the name of a bare document's file. Returns the policies that were taken.
pub(crate) fn attach_from(roles: &mut [Role], supplied: &[&NamedPolicy]) -> Vec<NamedPolicy> {
    let mut by_key: HashMap<&str, Option<&NamedPolicy>> = HashMap::new();
    for &policy in supplied {
        let key = match (policy.origin, &policy.arn) {
            (Origin::Reference, _) | (Origin::Placed, None) => continue,
            (_, Some(arn)) => arn.as_str(),
            (Origin::Bare, None) => file_stem(&policy.name),
        };
        // Two different texts under one name settle nothing.
        let known = by_key.entry(key).or_insert(Some(policy));
        *known =
            known.filter(|other| other.is_same(policy) || other.document().to_json() == policy.document().to_json());
    }

    let mut taken: HashMap<String, NamedPolicy> = HashMap::new();
    for reference in roles.iter_mut().flat_map(|role| role.policies.iter_mut().chain(&mut role.boundary)) {
        let Some(arn) = reference.arn.clone().filter(|_| reference.origin == Origin::Reference) else { continue };
        if let Some(&Some(text)) = by_key.get(arn.as_str()).or_else(|| by_key.get(reference.name.as_str())) {
            let name = std::mem::take(&mut reference.name);
            *reference = text.clone();
            (reference.name, reference.arn, reference.origin) = (name, Some(arn.clone()), Origin::Placed);
            taken.insert(arn, text.clone());
        }
    }
    taken.into_values().collect()
}

fn file_stem(file: &str) -> &str {
    let name = Path::new(file).file_name().and_then(|name| name.to_str()).unwrap_or(file);
    // A file of a git revision is named `REVISION:PATH`, and a policy's name has no colon.
    let name = name.rsplit(':').next().unwrap_or(name);
    name.strip_suffix(".json").unwrap_or(name)
}
