//! Three-valued logic, and the reasons for its third value.

use std::ops::Not;

use seatrial_source::Span;

/// Kleene's logic: filling in an unknown never changes a definite value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Truth {
    False,
    Unknown,
    True,
}

impl Truth {
    pub(crate) fn and(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::False { self } else { self.min(other()) }
    }

    pub(crate) fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self == Self::True { self } else { self.max(other()) }
    }

    pub(crate) fn any<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> Self) -> Self {
        let mut found = Self::False;
        for item in items {
            found = found.max(test(item));
            if found == Self::True {
                break;
            }
        }
        found
    }

    pub(crate) fn all<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> Self) -> Self {
        !Self::any(items, |item| !test(item))
    }

    /// Unknown where it is possible, else false.
    pub(crate) fn perhaps(possible: bool) -> Self {
        if possible { Self::Unknown } else { Self::False }
    }

    pub(crate) fn negated_if(self, negated: bool) -> Self {
        if negated { !self } else { self }
    }
}

impl From<bool> for Truth {
    fn from(value: bool) -> Self {
        if value { Self::True } else { Self::False }
    }
}

impl Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::False => Self::True,
            Self::Unknown => Self::Unknown,
            Self::True => Self::False,
        }
    }
}

/// One reason why an answer cannot be given.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Doubt {
    /// A clause: "the value of `aws:ResourceTag/team` is not known".
    pub reason: String,
    /// The part of a policy that cannot be decided.
    pub span: Span,
    /// The context key whose value would settle it, as the policy spells it.
    pub key: Option<String>,
}

impl Doubt {
    pub(crate) fn new(reason: impl Into<String>, span: &Span) -> Self {
        Self { reason: reason.into(), span: span.clone(), key: None }
    }

    pub(crate) fn about_key(key: &str, span: &Span) -> Self {
        Self { key: Some(key.to_owned()), ..Self::new(format!("the value of `{key}` is not known"), span) }
    }
}
