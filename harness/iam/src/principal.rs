//! Callers.

use std::fmt;

use crate::text::Text;

/// Who makes a request. It is made from an ARN (of a user, role, session, account root or identity provider), a
/// service's name, a web identity provider's name, a canonical user id, or `anonymous`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Principal {
    pub(crate) name: Text,
    pub(crate) kind: Caller,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Caller {
    Root,
    User,
    Role,
    RoleSession,
    FederatedUser,
    Service,
    Provider,
    CanonicalUser,
    Anonymous,
}

/// How closely an entry names a caller. The closer, the fewer other policies have a say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Naming {
    Account,
    Role,
    Itself,
}

impl From<&str> for Principal {
    fn from(name: &str) -> Self {
        let name = Text::new(name);
        let text = name.text.as_str();
        let kind = match name.resource_part.and_then(|at| text[at..].split('/').next()) {
            Some("root") => Caller::Root,
            Some("role") => Caller::Role,
            Some("assumed-role") => Caller::RoleSession,
            Some("federated-user") => Caller::FederatedUser,
            Some("oidc-provider" | "saml-provider") => Caller::Provider,
            Some(_) => Caller::User,
            None if text == "anonymous" || text == "*" => Caller::Anonymous,
            None if text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) => Caller::CanonicalUser,
            None if text.starts_with("cognito-identity") => Caller::Provider,
            None if text.contains(".amazonaws.com") || text.ends_with(".aws.internal") => Caller::Service,
            None if is_account(text) => return Self::from(format!("arn:aws:iam::{text}:root")),
            None => Caller::Provider,
        };
        Self { name, kind }
    }
}

impl From<String> for Principal {
    fn from(name: String) -> Self {
        Self::from(name.as_str())
    }
}

impl From<&String> for Principal {
    fn from(name: &String) -> Self {
        Self::from(name.as_str())
    }
}

impl fmt::Display for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name.shown())
    }
}

pub(crate) fn is_account(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Principal {
    /// The account of a caller that identity policies bind.
    pub(crate) fn account(&self) -> Option<&str> {
        let in_iam = matches!(
            self.kind,
            Caller::Root | Caller::User | Caller::Role | Caller::RoleSession | Caller::FederatedUser
        );
        self.name.text.split(':').nth(4).filter(|_| in_iam)
    }

    pub(crate) fn partition(&self) -> Option<&str> {
        self.name.text.split(':').nth(1)
    }

    /// Without its path, which a session's ARN leaves out.
    pub(crate) fn role_name(&self) -> Option<&str> {
        match self.kind {
            Caller::Role => self.name.text.rsplit('/').next(),
            Caller::RoleSession => self.name.text.split('/').nth(1),
            _ => None,
        }
    }

    pub(crate) fn is_service_linked(&self) -> bool {
        match self.kind {
            Caller::Role => self.name.text.contains(":role/aws-service-role/"),
            _ => self.role_name().is_some_and(|name| name.starts_with("AWSServiceRoleFor")),
        }
    }

    /// The identities under which AWS may check this caller in turn.
    pub(crate) fn namings(&self) -> &'static [Naming] {
        match self.kind {
            Caller::Root => &[Naming::Account],
            Caller::Role => &[Naming::Account, Naming::Role],
            Caller::RoleSession => &[Naming::Account, Naming::Role, Naming::Itself],
            Caller::User | Caller::FederatedUser => &[Naming::Account, Naming::Itself],
            _ => &[Naming::Itself],
        }
    }
}
