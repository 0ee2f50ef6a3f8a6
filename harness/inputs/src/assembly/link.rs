//! What one resource gives to a role, a user or a group.

use super::reference::Reference;
use crate::policy::NamedPolicy;
use crate::role::Association;

#[derive(Debug, Clone)]
pub(super) enum Link {
    Inline(NamedPolicy),
    Trust(NamedPolicy),
    Attach(Reference),
    /// The only managed policies that an apply leaves attached, and what says so.
    AttachOnly(Vec<Reference>, String),
    /// Likewise, the names of inline policies.
    InlineOnly(Vec<String>, String),
    Bound(Reference),
    Serve(Box<Association>),
    Join(Reference),
}

impl Link {
    pub(super) fn grants(&self) -> bool {
        match self {
            Self::Inline(_) | Self::Attach(_) | Self::Join(_) => true,
            Self::AttachOnly(policies, _) => !policies.is_empty(),
            Self::InlineOnly(..) | Self::Trust(_) | Self::Bound(_) | Self::Serve(..) => false,
        }
    }
}
