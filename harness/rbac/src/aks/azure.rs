//! Azure RBAC for Kubernetes: what the four built-in data roles allow.

use crate::Request;

/// What ends a 403 when Azure RBAC is on.
pub const AZURE_REFUSAL: &str =
    "User does not have access to the resource in Azure. Update role assignment to allow access.";

/// A built-in role "Azure Kubernetes Service RBAC …".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DataRole {
    Reader,
    Writer,
    Admin,
    ClusterAdmin,
}

/// What Writer may change, by API group. Reader may read the same, except Secrets.
const WORKLOADS: [(&str, &[&str]); 9] = [
    ("", &["configmaps", "endpoints", "persistentvolumeclaims", "pods", "replicationcontrollers"]),
    ("", &["secrets", "serviceaccounts", "services"]),
    ("apps", &["daemonsets", "deployments", "replicasets", "statefulsets"]),
    ("autoscaling", &["horizontalpodautoscalers"]),
    ("batch", &["cronjobs", "jobs"]),
    ("extensions", &["daemonsets", "deployments", "ingresses", "networkpolicies", "replicasets"]),
    ("networking.k8s.io", &["ingresses", "networkpolicies"]),
    ("policy", &["poddisruptionbudgets"]),
    ("coordination.k8s.io", &["leases"]),
];

impl DataRole {
    /// The role with this name, or whose definition id ends the text.
    pub fn find(name_or_id: &str) -> Option<Self> {
        let roles = [
            (Self::Reader, "Reader", "7f6c6a51-bcf8-42ba-9220-52d62157d7db"),
            (Self::Writer, "Writer", "a7ffa36f-339b-4b5c-8bdf-e2c188b2c0eb"),
            (Self::Admin, "Admin", "3498e952-d568-435e-9b2c-8d77e338d7f7"),
            (Self::ClusterAdmin, "Cluster Admin", "b1ff04bb-8a4e-4dc4-8eb5-8693973ce19b"),
        ];
        let text = name_or_id.to_ascii_lowercase();
        let short = text.strip_prefix("azure kubernetes service rbac ").unwrap_or_default();
        roles
            .into_iter()
            .find(|(_, name, id)| name.eq_ignore_ascii_case(short) || text.ends_with(id))
            .map(|(role, ..)| role)
    }

    /// Whether it allows a request within its scope.
    pub fn allows(self, request: &Request) -> bool {
        let (group, resource) = (request.group.as_str(), request.resource.as_str());
        let reads = matches!(request.verb.as_str(), "get" | "list" | "watch");
        let is_workload = WORKLOADS.iter().any(|(of, resources)| *of == group && resources.contains(&resource));
        let is_read_only = group.is_empty() && matches!(resource, "namespaces" | "resourcequotas" | "limitranges");
        match self {
            Self::Reader => reads && !matches!(resource, "secrets" | "leases") && (is_workload || is_read_only),
            Self::Writer => is_workload || (reads && is_read_only),
            Self::Admin => reads || !(group.is_empty() && matches!(resource, "namespaces" | "resourcequotas")),
            Self::ClusterAdmin => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("list", "", "pods", "Reader")]
    #[case("list", "", "secrets", "Writer")]
    #[case("create", "apps", "deployments", "Writer")]
    #[case("get", crate::GROUP, "roles", "Admin")]
    #[case("create", "", "namespaces", "Cluster Admin")]
    fn the_least_role_that_allows(
        #[case] verb: &str,
        #[case] group: &str,
        #[case] resource: &str,
        #[case] least: &str,
    ) {
        let request = Request::resource(verb, group, resource);
        let allows =
            |name: &&str| DataRole::find(&format!("Azure Kubernetes Service RBAC {name}")).unwrap().allows(&request);
        assert_eq!(["Reader", "Writer", "Admin", "Cluster Admin"].into_iter().find(allows), Some(least));
    }
}
