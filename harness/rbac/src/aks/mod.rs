//! Who a credential is on AKS. It follows the providers' source and Azure's documentation; none of it was run there.

mod azure;

pub use azure::{AZURE_REFUSAL, DataRole};

use crate::User;
use crate::user::MASTERS;

/// A token with more groups than this carries a pointer to them instead.
const MOST_GROUPS: usize = 200;

/// What decides who is who on a cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cluster {
    /// Kubernetes RBAC. Without it, whoever is authenticated may do anything.
    pub rbac: bool,
    pub directory: Directory,
    /// Whether Azure hands out administrators' certificates.
    pub local_accounts: bool,
    /// Whether a request without credentials gets as far as RBAC, as it did in 2018.
    pub anonymous_auth: bool,
}

/// How the cluster is joined to Azure AD (Entra ID).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Directory {
    None,
    /// With the user's own client and server applications.
    Legacy {
        /// Whether the server application sets `groupMembershipClaims`.
        groups_claim: bool,
    },
    Managed {
        azure_rbac: bool,
    },
}

/// One of the cluster's two kubeconfigs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Config {
    /// `kube_config`
    User,
    /// `kube_admin_config`
    Admin,
}

/// What a kubeconfig attribute holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    EmptyList,
    /// The host and its CA. The certificate, key and password are empty strings.
    HostOnly,
    Administrator,
}

/// Who signs in to Azure AD.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    /// The `upn` claim if there is one, else the object id.
    pub name: String,
    pub groups: Vec<String>,
    /// A managed identity is one too.
    pub is_service_principal: bool,
}

/// Why the server takes a request for nobody.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unauthenticated {
    NoCredential,
    /// An Azure AD token, on a cluster without Azure AD.
    NoDirectory,
    ServicePrincipalOnLegacy,
    /// A service principal in too many groups.
    Overage,
}

impl Config {
    /// The attribute's name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "kube_config",
            Self::Admin => "kube_admin_config",
        }
    }
}

impl Cluster {
    /// Azure's words, if it would not create the cluster.
    pub fn refusal(&self) -> Option<&'static str> {
        (self.directory == Directory::None && !self.local_accounts).then_some(
            "Since kubernetes version 1.25, disableLocalAccounts can only be set on Azure AD integration enabled cluster.",
        )
    }

    /// What one of its kubeconfigs holds.
    pub fn contents(&self, config: Config) -> Contents {
        match (config, self.directory) {
            (Config::User, Directory::None) => Contents::Administrator,
            (Config::User, _) => Contents::HostOnly,
            (Config::Admin, Directory::None) => Contents::EmptyList,
            (Config::Admin, _) if self.local_accounts => Contents::Administrator,
            (Config::Admin, _) => Contents::EmptyList,
        }
    }

    /// The holder of a kubeconfig's certificate. The `username` beside it is only a label.
    pub fn administrator() -> User {
        User::authenticated("masterclient", [MASTERS])
    }

    /// Who sends no credential.
    ///
    /// # Errors
    /// If the server refuses such a request outright. Without RBAC it always does.
    pub fn without_credential(&self) -> Result<User, Unauthenticated> {
        if self.anonymous_auth && self.rbac { Ok(User::anonymous()) } else { Err(Unauthenticated::NoCredential) }
    }

    /// Who sends an Azure AD token. A group is in a token by its object id, and never by its name.
    ///
    /// # Errors
    /// If the server does not accept the token.
    pub fn with_token(&self, caller: &Caller) -> Result<User, Unauthenticated> {
        let groups: Vec<_> = caller.groups.iter().filter(|group| is_object_id(group)).collect();
        match self.directory {
            Directory::None => Err(Unauthenticated::NoDirectory),
            Directory::Legacy { .. } if caller.is_service_principal => Err(Unauthenticated::ServicePrincipalOnLegacy),
            Directory::Legacy { groups_claim: false } => Ok(User::authenticated(&caller.name, None::<String>)),
            // For a person, AKS looks the groups up.
            _ if caller.is_service_principal && groups.len() > MOST_GROUPS => Err(Unauthenticated::Overage),
            _ => Ok(User::authenticated(&caller.name, groups)),
        }
    }
}

/// Whether it has the form of an object id, which is a UUID.
pub fn is_object_id(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const MANAGED: Directory = Directory::Managed { azure_rbac: false };

    fn cluster(directory: Directory) -> Cluster {
        Cluster { rbac: true, directory, local_accounts: true, anonymous_auth: false }
    }

    #[rstest]
    #[case(Directory::None, true, Contents::Administrator, Contents::EmptyList)]
    #[case(MANAGED, true, Contents::HostOnly, Contents::Administrator)]
    #[case(MANAGED, false, Contents::HostOnly, Contents::EmptyList)]
    fn the_kubeconfigs(
        #[case] directory: Directory,
        #[case] local: bool,
        #[case] user: Contents,
        #[case] admin: Contents,
    ) {
        let cluster = Cluster { local_accounts: local, ..cluster(directory) };
        assert_eq!([Config::User, Config::Admin].map(|config| cluster.contents(config)), [user, admin]);
    }

    #[rstest]
    #[case(MANAGED, true, 200, Ok(200))]
    #[case(MANAGED, true, 201, Err(Unauthenticated::Overage))]
    #[case(MANAGED, false, 201, Ok(201))]
    #[case(Directory::Legacy { groups_claim: true }, false, 1, Ok(1))]
    #[case(Directory::Legacy { groups_claim: false }, false, 1, Ok(0))]
    #[case(Directory::Legacy { groups_claim: true }, true, 1, Err(Unauthenticated::ServicePrincipalOnLegacy))]
    #[case(Directory::None, false, 1, Err(Unauthenticated::NoDirectory))]
    fn the_groups_of_a_token(
        #[case] directory: Directory,
        #[case] is_service_principal: bool,
        #[case] member_of: usize,
        #[case] expected: Result<usize, Unauthenticated>,
    ) {
        let ids = (0..member_of).map(|number| format!("00000000-0000-0000-0000-{number:012}"));
        let groups = ids.chain(["Platform Admins".into(), MASTERS.into()]).collect();
        let user = cluster(directory).with_token(&Caller { name: "a".into(), groups, is_service_principal });
        // The server adds `system:authenticated`.
        assert_eq!(user.map(|user| user.groups.len() - 1), expected);
    }
}
