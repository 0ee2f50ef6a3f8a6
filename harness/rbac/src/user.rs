//! Who makes a request.

use crate::text::{is_label, is_subdomain};

pub(crate) const ANONYMOUS: &str = "system:anonymous";
pub(crate) const AUTHENTICATED: &str = "system:authenticated";
pub(crate) const UNAUTHENTICATED: &str = "system:unauthenticated";
pub(crate) const MASTERS: &str = "system:masters";
pub(crate) const SERVICE_ACCOUNTS: &str = "system:serviceaccounts";
pub(crate) const SERVICE_ACCOUNT_PREFIX: &str = "system:serviceaccount:";

/// A user as the authorizer sees one: a name, and every group.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
}

impl User {
    /// With these groups and no others, as in a SubjectAccessReview.
    pub fn new(name: impl Into<String>, groups: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { name: name.into(), groups: groups.into_iter().map(Into::into).collect() }
    }

    /// With the groups that the server adds, as with `kubectl --as` and `--as-group`. A ServiceAccount gets its own
    /// two groups only when none is given.
    pub fn authenticated(name: impl Into<String>, groups: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut user = Self::new(name, groups);
        if let Some((namespace, _)) = user.as_service_account().filter(|_| user.groups.is_empty()) {
            user.groups = vec![SERVICE_ACCOUNTS.to_owned(), format!("{SERVICE_ACCOUNTS}:{namespace}")];
        }
        let implied = if user.name == ANONYMOUS { UNAUTHENTICATED } else { AUTHENTICATED };
        if !user.is_in(implied) && !user.is_in(UNAUTHENTICATED) {
            user.groups.push(implied.to_owned());
        }
        user
    }

    /// A request without credentials.
    pub fn anonymous() -> Self {
        Self::new(ANONYMOUS, [UNAUTHENTICATED])
    }

    /// The holder of a ServiceAccount's token.
    pub fn service_account(namespace: &str, name: &str) -> Self {
        Self::authenticated(format!("{SERVICE_ACCOUNT_PREFIX}{namespace}:{name}"), None::<String>)
    }

    /// The namespace and name, if this is a ServiceAccount.
    pub fn as_service_account(&self) -> Option<(&str, &str)> {
        let (namespace, name) = self.name.strip_prefix(SERVICE_ACCOUNT_PREFIX)?.split_once(':')?;
        (is_label(namespace) && is_subdomain(name)).then_some((namespace, name))
    }

    /// Whether the user is in `system:masters`, which the server never asks RBAC about.
    pub fn is_master(&self) -> bool {
        self.is_in(MASTERS)
    }

    fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("alice", &["dev"], &["dev", AUTHENTICATED])]
    #[case("alice", &[AUTHENTICATED], &[AUTHENTICATED])]
    #[case("alice", &[UNAUTHENTICATED], &[UNAUTHENTICATED])]
    #[case(ANONYMOUS, &[], &[UNAUTHENTICATED])]
    #[case("system:serviceaccount:a:s", &[], &[SERVICE_ACCOUNTS, "system:serviceaccounts:a", AUTHENTICATED])]
    #[case("system:serviceaccount:a:s", &["dev"], &["dev", AUTHENTICATED])]
    #[case("system:serviceaccount:a:s:t", &[], &[AUTHENTICATED])]
    fn the_server_adds_groups(#[case] name: &str, #[case] given: &[&str], #[case] groups: &[&str]) {
        assert_eq!(User::authenticated(name, given.iter().copied()).groups, groups);
    }
}
