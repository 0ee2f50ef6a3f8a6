//! Unknown text that has an identity.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use seatrial_source::{Digest, Meaning, Symbol, Unknown};

/// A symbol in a policy's string. Equal blanks match the same text.
#[derive(Clone)]
pub(crate) struct Blank {
    pub(crate) id: Digest,
    pub(crate) shape: Shape,
    /// Whether wildcards, and variables, are read in it. The same text matches more where they are.
    syntax: (bool, bool),
    pub(crate) label: Arc<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Shape {
    Account,
    Region,
    Issuer,
    /// Part of one field of an ARN: anything but a colon.
    Field,
    Any,
}

impl Blank {
    pub(crate) fn new(symbol: &Symbol, within: &Unknown, syntax: (bool, bool)) -> Self {
        let (shape, syntax) = match symbol.meaning() {
            Meaning::Account => (Shape::Account, (false, false)),
            Meaning::Region => (Shape::Region, (false, false)),
            Meaning::Issuer { .. } => (Shape::Issuer, (false, false)),
            _ => (Shape::Any, syntax),
        };
        Self { id: symbol.id(), shape, syntax, label: within.placeholder(symbol).into() }
    }

    /// For something that is known only by its digest.
    pub(crate) fn opaque(id: Digest, label: &str) -> Self {
        Self { id, shape: Shape::Any, syntax: (true, true), label: label.into() }
    }

    /// A glob that matches all that it may.
    pub(crate) fn glob(&self) -> &'static str {
        match self.shape {
            Shape::Account => "????????????",
            Shape::Region => "?*-?*-?*",
            Shape::Issuer => "oidc.eks.?*.amazonaws.com*/id/?*",
            Shape::Field | Shape::Any => "*",
        }
    }

    fn key(&self) -> (Digest, Shape, (bool, bool)) {
        (self.id, self.shape, self.syntax)
    }
}

impl PartialEq for Blank {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Blank {}

impl PartialOrd for Blank {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Blank {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Blank {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// Without the id, which may be that of a secret.
impl fmt::Debug for Blank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}
