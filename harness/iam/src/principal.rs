//! Callers, and the entries of `Principal` that name them.

use std::fmt;

use crate::HOLE;
use crate::blank::Shape;
use crate::pattern::{Mode, Pattern, Piece};
use crate::request::{Request, Text};
use crate::truth::Truth;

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

/// One entry of `Principal` or `NotPrincipal`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Trustee {
    Everyone,
    /// `*` under `Service`, `Federated` or `CanonicalUser`.
    Every(Caller),
    Account(String),
    Named(Principal),
    /// Partly or wholly unknown, among the callers of one kind if that is given.
    Unknown(Option<Caller>, Pattern),
    /// In a waiver. It names no caller, and covers the unknown entries that have this text with stars.
    Starred(String),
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

impl Trustee {
    /// The form of an unknown one.
    pub(crate) fn pattern(&self) -> Option<&Pattern> {
        if let Self::Unknown(_, pattern) = self { Some(pattern) } else { None }
    }

    /// Whether it names all whom an unknown entry does.
    pub(crate) fn includes(&self, unknown: &Self) -> bool {
        match (self, unknown) {
            (Self::Starred(text), Self::Unknown(_, pattern)) => *text == pattern.starred(),
            (Self::Every(all), Self::Unknown(kind, _)) => Some(*all) == *kind,
            (_, Self::Unknown(_, pattern)) => self == unknown && pattern.is_identified(),
            _ => false,
        }
    }

    /// Whether it names the request's caller in just this way.
    pub(crate) fn names(&self, naming: Naming, request: &Request) -> Truth {
        let caller = match (self, &request.principal) {
            (Self::Everyone, _) => return Truth::True,
            (Self::Starred(_), _) => return Truth::False,
            (_, None) => return Truth::Unknown,
            (_, Some(caller)) => caller,
        };
        let same = |wanted: Option<&str>, found: Option<&str>| match (wanted, found) {
            (Some(wanted), Some(found)) => same_text(wanted, found, request),
            _ => Truth::False,
        };
        match (self, naming) {
            (Self::Every(kind), Naming::Itself) => (*kind == caller.kind).into(),
            (Self::Account(id), Naming::Account) => same(Some(id), caller.account()),
            (Self::Named(role), Naming::Role) if role.kind == Caller::Role => same(role.account(), caller.account())
                .and(|| same(role.partition(), caller.partition()))
                .and(|| same(role.role_name(), caller.role_name())),
            (Self::Named(named), Naming::Itself) if named.kind == caller.kind && named.kind != Caller::Role => {
                same_text(&named.name.text, &caller.name.text, request)
            }
            (Self::Unknown(Some(kind), pattern), Naming::Itself) if *kind == caller.kind => {
                pattern.matches(&caller.name, request).min(Truth::Unknown)
            }
            (Self::Unknown(None, pattern), _) => Truth::perhaps(may_name(pattern, naming, caller, request)),
            _ => Truth::False,
        }
    }
}

/// Whether an entry under `AWS` that is not known may name the caller in this way.
fn may_name(entry: &Pattern, naming: Naming, caller: &Principal, request: &Request) -> bool {
    let outline = entry.starred();
    let is_laid_out = entry.colons() >= 5 && entry.has_fixed_fields();
    match outline.splitn(6, ':').nth(5).filter(|_| is_laid_out) {
        Some("root") => naming == Naming::Account && caller.account().is_some(),
        Some(role) if role.starts_with("role/") => {
            let name = role.rsplit('/').next().unwrap_or_default();
            let may_be = |found| name.contains('*') || same_text(name, found, request) != Truth::False;
            naming == Naming::Role && caller.role_name().is_some_and(may_be)
        }
        Some(user) if user.starts_with("user/") => {
            naming == Naming::Itself && entry.matches(&caller.name, request) != Truth::False
        }
        _ if matches!(&entry.pieces[..], [Piece::Blank(only)] if only.shape == Shape::Account) => {
            naming == Naming::Account && caller.account().is_some()
        }
        _ => caller.account().is_some() || entry.prefix().is_empty(),
    }
}

/// Equality of a policy's text with a request's, which may have holes.
pub(crate) fn same_text(wanted: &str, found: &str, request: &Request) -> Truth {
    if found.contains(HOLE) {
        Pattern::new([Piece::Text(wanted.to_owned())], Mode::Plain).matches(&Text::new(found), request)
    } else {
        (wanted == found).into()
    }
}
