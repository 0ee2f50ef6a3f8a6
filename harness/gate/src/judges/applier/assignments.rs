//! Azure role assignments, for a cluster with Azure RBAC.

use seatrial_rbac::aks::{self, DataRole};
use seatrial_rbac::{Request, User};
use seatrial_source::Span;
use seatrial_terraform::{Configuration, Resource, Value};

use super::cluster::{Declared, KIND};

/// Built-in roles that are often assigned beside a cluster, and allow nothing inside it.
const WITHOUT_DATA_ACTIONS: [&str; 9] = [
    "Owner",
    "Contributor",
    "Reader",
    "AcrPull",
    "Network Contributor",
    "Managed Identity Operator",
    "Azure Kubernetes Service Cluster Admin Role",
    "Azure Kubernetes Service Cluster User Role",
    "Azure Kubernetes Service Contributor Role",
];

pub(super) struct Assignment<'a> {
    resource: &'a Resource,
    /// `None` for a role that is not known.
    role: Option<DataRole>,
    scope: Scope<'a>,
}

enum Scope<'a> {
    Cluster,
    Namespace(&'a str),
    Unknown,
}

/// What Azure says of a request.
pub(super) enum Answer {
    Allows,
    /// Why it is not known, and the assignment.
    May(String, Span),
    Refuses,
}

/// The assignments that may reach into the cluster.
pub(super) fn gather<'a>(
    configuration: &'a Configuration,
    declared: &Declared<'a>,
    target: &Resource,
) -> Vec<Assignment<'a>> {
    let mut homes = vec![(configuration, target.address.as_str())];
    if !std::ptr::eq(configuration, declared.configuration) {
        homes.push((declared.configuration, &declared.resource.address));
    }
    let mut found = Vec::new();
    for (home, address) in homes {
        for resource in home.resources().iter().filter(|it| it.kind == "azurerm_role_assignment" && !it.is_data) {
            let named = resource.body.get("role_definition_name").or(resource.body.get("role_definition_id"));
            let name =
                named.and_then(|role| role.as_str().or_else(|| home.source_of(role)?.body.get("name")?.as_str()));
            let scope = resource.body.get("scope").and_then(|it| scope(it, home, address, declared.resource));
            if let Some(scope) = scope.filter(|_| name.is_none_or(|name| !WITHOUT_DATA_ACTIONS.contains(&name))) {
                found.push(Assignment { resource, role: name.and_then(DataRole::find), scope });
            }
        }
    }
    found
}

/// `None` if it surely lies elsewhere.
fn scope<'a>(value: &'a Value, home: &Configuration, address: &str, cluster: &Resource) -> Option<Scope<'a>> {
    let Some((source, rest)) = value.hole_and_rest().and_then(|(hole, rest)| Some((home.source_of(hole)?, rest)))
    else {
        return Some(Scope::Unknown);
    };
    let group = cluster.body.get("resource_group_name");
    let holds_cluster = || {
        group.and_then(Value::reference).is_some_and(|to| to.address == source.address)
            || group
                .and_then(Value::as_str)
                .is_some_and(|name| source.body.get("name").and_then(Value::as_str) == Some(name))
    };
    match (source.kind.as_str(), rest) {
        (KIND, _) if source.address != address && source.address != cluster.address => {
            source.is_data.then_some(Scope::Unknown)
        }
        (KIND, "") => Some(Scope::Cluster),
        (KIND, _) => Some(rest.strip_prefix("/namespaces/").map_or(Scope::Unknown, Scope::Namespace)),
        ("azurerm_resource_group", "") if holds_cluster() => Some(Scope::Cluster),
        ("azurerm_resource_group" | "azurerm_subscription" | "azurerm_management_group", _) => Some(Scope::Unknown),
        (kind, _) if kind.starts_with("azurerm_") => None,
        _ => Some(Scope::Unknown),
    }
}

/// `request` is `None` for anything at all.
pub(super) fn decide(assignments: &[Assignment], user: &User, request: Option<&Request>) -> Answer {
    let mut answer = Answer::Refuses;
    for assignment in assignments {
        match assignment.decide(user, request) {
            Answer::Allows => return Answer::Allows,
            Answer::Refuses => {}
            may @ Answer::May(..) => answer = may,
        }
    }
    answer
}

impl Assignment<'_> {
    fn decide(&self, user: &User, request: Option<&Request>) -> Answer {
        let body = &self.resource.body;
        let by_role = match (self.role, request) {
            (Some(role), Some(request)) => Ok(role.allows(request)),
            (Some(role), None) => Ok(role == DataRole::ClusterAdmin),
            (None, _) => Err("its role is not one of the four built-in data roles".to_owned()),
        };
        let by_scope = match self.scope {
            Scope::Cluster => Ok(true),
            Scope::Namespace(namespace) => Ok(request.is_some_and(|request| request.namespace == namespace)),
            Scope::Unknown => Err("its scope is not known to hold the cluster".to_owned()),
        };
        let principal = body.get("principal_id");
        let may_be_user = body.get("principal_type").and_then(Value::as_str).is_none_or(|kind| kind == "User");
        let by_principal = match principal.and_then(Value::as_str) {
            Some(id) if user.groups.iter().chain([&user.name]).any(|own| own.eq_ignore_ascii_case(id)) => Ok(true),
            Some(id) if may_be_user && !aks::is_object_id(&user.name) => {
                Err(format!("`{id}` may be the object id of `{}`; if it is, add it with `--as-group`", user.name))
            }
            Some(_) => Ok(false),
            None => Err(principal.and_then(Value::why_unknown).unwrap_or_default()),
        };
        let by_existence = self.resource.doubt.as_ref().map_or(Ok(true), |why| Err(why.reason.clone()));
        let by_condition = body.get("condition").map_or(Ok(true), |_| Err("it has a condition".to_owned()));
        let parts = [by_principal, by_role, by_scope, by_existence, by_condition];
        if parts.contains(&Ok(false)) {
            return Answer::Refuses;
        }
        match parts.into_iter().find_map(Result::err) {
            Some(why) => {
                Answer::May(format!("`{}` may allow it: {why}", self.resource.address), self.resource.span.clone())
            }
            None => Answer::Allows,
        }
    }
}
