//! Bindings that grant nothing, or grant too much to everyone.

use std::collections::BTreeMap;

use super::{Lints, closest};
use crate::danger::dangers;
use crate::user::{ANONYMOUS, AUTHENTICATED, MASTERS, SERVICE_ACCOUNT_PREFIX, SERVICE_ACCOUNTS, UNAUTHENTICATED};
use crate::{Authorizer, Binding, Loaded, Object, Role, Subject};

/// A missing role's name is compared with no more names than this, so that many of both stay quick.
const MOST_CANDIDATES: usize = 500;

/// The roles of the files and of Kubernetes by name, refused ones too.
pub(super) struct Roles<'a>(BTreeMap<&'a str, Vec<&'a Role>>);

impl<'a> Roles<'a> {
    pub(super) fn of(loaded: &'a Loaded) -> Self {
        let refused = loaded
            .refused
            .iter()
            .filter_map(|(object, _)| if let Object::Role(role) = object { Some(role) } else { None });
        let mut roles: BTreeMap<_, Vec<&Role>> = BTreeMap::new();
        for role in loaded.authorizer.sorted_roles().into_iter().chain(refused) {
            if let Some(name) = role.meta.name.known() {
                roles.entry(name).or_default().push(role);
            }
        }
        Self(roles)
    }
}

pub(super) fn check(binding: &Binding, roles: &Roles<'_>, authorizer: &Authorizer, lints: &mut Lints<'_>) {
    if authorizer.lacks_role_of(binding) {
        missing_role(binding, roles, lints);
    }
    for subject in &binding.subjects {
        wrong_subject(subject, lints);
        let (who, is_anonymous) = match (subject.kind.known(), subject.name.known()) {
            (Some("User"), Some(ANONYMOUS)) | (Some("Group"), Some(UNAUTHENTICATED)) => {
                ("anyone without credentials", true)
            }
            (Some("Group"), Some(AUTHENTICATED)) => ("anyone who can sign in", false),
            (Some("Group"), Some(SERVICE_ACCOUNTS)) => ("every pod in the cluster", false),
            _ => continue,
        };
        let rules = authorizer.rules_of(binding).filter(|held| held.truth.is_yes());
        let rights: Vec<_> = rules.flat_map(|held| held.rule.rights().take(10_000)).collect();
        let writes = is_anonymous && rights.iter().any(|right| !["get", "list", "watch"].contains(&right.verb));
        let worst = rights.iter().flat_map(|right| dangers(*right)).min().map(|danger| danger.describe());
        if let Some(what) = worst.or(writes.then_some("changes the cluster")) {
            let message = format!("it grants `{}` to {who} ({what})", binding.role.name);
            lints.add(
                "rbac-open-to-all",
                &subject.span,
                message,
                "bind the users, groups or ServiceAccounts that need it",
            );
        }
    }
}

fn missing_role(binding: &Binding, roles: &Roles<'_>, lints: &mut Lints<'_>) {
    let Some(name) = binding.role.name.known().filter(|name| !name.is_empty()) else { return };
    let namesakes = roles.0.get(name).map(Vec::as_slice).unwrap_or_default();
    // Then the role is there and invalid, which is reported for the role.
    if namesakes.iter().any(|role| binding.refers_to(role)) {
        return;
    }
    let help = match namesakes.first() {
        Some(role) if !binding.role.kind.is(role.meta.kind) => format!("{role} has that name: check `roleRef.kind`"),
        Some(role) => format!("a RoleBinding finds Roles only in its own namespace, and the files have {role}"),
        None => match closest(name, roles.0.keys().copied().take(MOST_CANDIDATES)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "add the role to the files, unless something else puts it in the cluster".to_owned(),
        },
    };
    let message = format!(
        "{} `{name}` is neither among the files nor built in, so the binding grants nothing",
        binding.role.kind
    );
    lints.add("rbac-missing-role", &binding.role.span, message, help);
}

fn wrong_subject(subject: &Subject, lints: &mut Lints<'_>) {
    let Some((kind, name)) = subject.kind.known().zip(subject.name.known()) else { return };
    let is_group =
        [AUTHENTICATED, UNAUTHENTICATED, MASTERS, "system:nodes"].contains(&name) || name.starts_with(SERVICE_ACCOUNTS);
    let account = name.strip_prefix(SERVICE_ACCOUNT_PREFIX);
    let help = match (kind, account) {
        ("ServiceAccount", _) if subject.namespace.is("*") => {
            "a subject has no wildcards: bind the group `system:serviceaccounts`".to_owned()
        }
        ("User" | "Group", _) if name.contains('*') => "a subject has no wildcards: bind a group".to_owned(),
        ("User", _) if is_group => "that is a group: write `kind: Group`".to_owned(),
        ("User" | "Group", Some(namespace)) if !namespace.contains(':') => {
            format!("a namespace's ServiceAccounts are the Group `{SERVICE_ACCOUNTS}:{namespace}`")
        }
        ("Group", _) if account.is_some() || name == ANONYMOUS => "that is a user: write `kind: User`".to_owned(),
        _ => return,
    };
    lints.add("rbac-never-matches", &subject.span, format!("nobody is the subject `{subject}`"), help);
}
