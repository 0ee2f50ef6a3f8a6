//! Who Terraform's providers are on an AKS cluster, and what they may do.

use super::Rule;
use crate::Severity;

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "aks-admin-credential",
        severity: Severity::Note,
        meaning: "The provider uses the cluster administrator's certificate. That is in `system:masters`, and bypasses \
            Entra ID and RBAC.",
        remedy: "To do without it, disable local accounts and sign in with kubelogin.",
    },
    Rule {
        id: "aks-anonymous",
        severity: Severity::Error,
        meaning: "The provider sends no credential, and acts as `system:anonymous`. With Azure AD, the certificate in \
            `kube_config` is empty.",
        remedy: "Read `kube_admin_config`, or sign in with kubelogin.",
    },
    Rule {
        id: "aks-bad-credential",
        severity: Severity::Error,
        meaning: "The provider's credential cannot work. Its certificate is still in base64, lacks its key, or is another \
            cluster's, or kubelogin is run with another subcommand than `get-token`.",
        remedy: "Take the certificate and key from the same block of this cluster, each through `base64decode`.",
    },
    Rule {
        id: "aks-empty-config",
        severity: Severity::Error,
        meaning: "The provider reads a kubeconfig block that is empty on this cluster, so Terraform fails with \
            `Invalid index`. `kube_admin_config` exists only with Azure AD and local accounts.",
        remedy: "Read the block that this cluster has, or sign in with kubelogin.",
    },
    Rule {
        id: "aks-forbidden",
        severity: Severity::Error,
        meaning: "The provider's identity may not make a request that one of its resources needs.",
        remedy: "Give that identity a binding or an Azure role assignment, or add it to an admin group.",
    },
    Rule {
        id: "aks-invalid-cluster",
        severity: Severity::Error,
        meaning: "The azurerm provider or Azure would refuse the cluster's Azure AD arguments.",
        remedy: "Change the arguments as the message says.",
    },
    Rule {
        id: "aks-other-cluster",
        severity: Severity::Note,
        meaning: "A provider points at no AKS or EKS cluster among the inputs, so its resources were not simulated.",
        remedy: "To simulate them, give its identity with `--as`.",
    },
    Rule {
        id: "aks-rbac-off",
        severity: Severity::Warning,
        meaning: "The cluster has Kubernetes RBAC turned off. Roles and bindings have no effect, and any accepted \
            credential may do everything.",
        remedy: "Turn on role-based access control.",
    },
    Rule {
        id: "aks-static-credential",
        severity: Severity::Error,
        meaning: "The cluster's data source asks for a static credential, and local accounts are disabled. azurerm \
            before 2.76 fails on that.",
        remedy: "Upgrade azurerm to 2.76 or later.",
    },
    Rule {
        id: "aks-subject-never-matches",
        severity: Severity::Warning,
        meaning: "A binding names an Entra ID subject in a form that no token carries. That is a group's display name, \
            a client id, or a managed identity as a `Group`.",
        remedy: "Use the object id, and bind a managed identity as a `User`.",
    },
    Rule {
        id: "aks-tiller-forbidden",
        severity: Severity::Error,
        meaning: "Tiller's ServiceAccount may not keep its release records, so Helm 2 fails.",
        remedy: "Set the provider's `service_account`, and bind that ServiceAccount to `cluster-admin`.",
    },
    Rule {
        id: "aks-unauthorized",
        severity: Severity::Error,
        meaning: "The cluster would not authenticate the provider. It sends no usable credential, or one that this \
            kind of Azure AD integration does not accept.",
        remedy: "Use the credential that the help names.",
    },
    Rule {
        id: "aks-unknown-at-plan",
        severity: Severity::Warning,
        meaning: "A `kubernetes_manifest` lies in the root module that creates its cluster. It needs the API server \
            while planning, so the first plan fails.",
        remedy: "Move it to a root module that is applied after the cluster's.",
    },
    Rule {
        id: "aks-unknown-cluster",
        severity: Severity::Unknown,
        meaning: "A setting of the cluster is not known, and its possible values give different results.",
        remedy: "Supply the variable, or add the cluster's own source to the inputs.",
    },
    Rule {
        id: "aks-unknown-identity",
        severity: Severity::Unknown,
        meaning: "The files do not say who the provider signs in as. That is so with kubelogin, a token or a \
            kubeconfig file.",
        remedy: "Give the identity with `--as`, and its groups with `--as-group`.",
    },
    Rule {
        id: "aks-unknown-request",
        severity: Severity::Unknown,
        meaning: "Whether a request is allowed depends on an unknown. A chart that is installed with less than \
            `cluster-admin` is one case, since its objects are not known.",
        remedy: "Supply the value, or check the chart's rendered manifests with `--as`.",
    },
    Rule {
        id: "aks-user-is-admin",
        severity: Severity::Warning,
        meaning: "The cluster has no Azure AD, so its user credential is in `system:masters`. Anyone with the Azure \
            role Cluster User can fetch it.",
        remedy: "Turn on the Entra ID integration, and disable local accounts.",
    },
];
