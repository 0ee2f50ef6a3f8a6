//! The roles that eksctl makes from a `ClusterConfig`.

use seatrial_iam::PolicyKind;
use seatrial_source::{Node, Value};

use super::fields::{items, pairs, set, text};
use crate::{Inputs, NamedPolicy, Role};

/// What each part of the file calls the same four things.
struct Keys {
    inline: &'static str,
    arns: &'static str,
    boundary: &'static str,
    presets: &'static str,
}

const SERVICE_ACCOUNT: Keys = Keys {
    inline: "attachPolicy",
    arns: "attachPolicyARNs",
    boundary: "permissionsBoundary",
    presets: "wellKnownPolicies",
};
const POD_IDENTITY: Keys = Keys {
    inline: "permissionPolicy",
    arns: "permissionPolicyARNs",
    boundary: "permissionsBoundaryARN",
    ..SERVICE_ACCOUNT
};
const NODE_GROUP: Keys =
    Keys { boundary: "instanceRolePermissionsBoundary", presets: "withAddonPolicies", ..SERVICE_ACCOUNT };

pub(super) fn read(config: &Node, inputs: &mut Inputs) {
    let iam = set(config, "iam");
    for account in iam.map_or(&[][..], |iam| items(iam, "serviceAccounts")) {
        let metadata = account.get("metadata").unwrap_or(account);
        inputs.roles.extend(account_role(
            account,
            text(metadata, "namespace"),
            text(metadata, "name"),
            &SERVICE_ACCOUNT,
        ));
    }
    let addons = items(config, "addons");
    for association in iam.into_iter().chain(addons).flat_map(|owner| items(owner, "podIdentityAssociations")) {
        let (namespace, name) = (text(association, "namespace"), text(association, "serviceAccountName"));
        inputs.roles.extend(account_role(association, namespace, name, &POD_IDENTITY));
    }
    for addon in addons {
        inputs.roles.extend(role(
            format!("addon/{}", text(addon, "name").unwrap_or_default()),
            addon,
            &SERVICE_ACCOUNT,
        ));
    }
    for group in items(config, "nodeGroups").iter().chain(items(config, "managedNodeGroups")) {
        let Some(iam) = set(group, "iam") else { continue };
        let name = format!("nodegroup/{}", text(group, "name").unwrap_or_default());
        inputs.roles.extend(role(text(iam, "instanceRoleName").map_or(name, str::to_owned), iam, &NODE_GROUP));
    }
}

fn account_role(node: &Node, namespace: Option<&str>, name: Option<&str>, keys: &Keys) -> Option<Role> {
    let (namespace, name) = (namespace.unwrap_or("default"), name.unwrap_or_default());
    let mut role =
        role(text(node, "roleName").map_or_else(|| format!("{namespace}/{name}"), str::to_owned), node, keys)?;
    role.service_accounts.push((namespace.to_owned(), name.to_owned()));
    Some(role)
}

/// `None` where nothing is attached, as for an entry that names a role made elsewhere.
fn role(name: String, node: &Node, keys: &Keys) -> Option<Role> {
    let mut role = Role::new(name, node.span.clone());
    let inline = set(node, keys.inline);
    role.embed(inline.map(|document| NamedPolicy::new(keys.inline, document.clone(), PolicyKind::Identity)));
    role.policies.extend(items(node, keys.arns).iter().map(NamedPolicy::named_by));
    for (preset, flag) in
        pairs(node, keys.presets).filter(|(_, flag)| !matches!(flag.value, Value::Bool(false) | Value::Null))
    {
        let name = format!("{}.{preset}", keys.presets);
        let reason = format!(
            "what `{name}` grants depends on the release of eksctl \
             (give the role as deployed, from `aws iam get-account-authorization-details`)"
        );
        role.policies.push(NamedPolicy::generated(name, reason, &flag.span));
    }
    role.boundary = set(node, keys.boundary).map(NamedPolicy::named_by);
    (!role.policies.is_empty()).then_some(role)
}
