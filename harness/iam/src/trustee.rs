//! The entries of `Principal`, and the callers that they name.

use crate::blank::Shape;
use crate::pattern::{Mode, Pattern, Piece};
use crate::principal::{Caller, Naming, Principal};
use crate::text::Text;
use crate::truth::Truth;
use crate::{HOLE, Request};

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
