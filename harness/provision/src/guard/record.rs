//! What the guard saw.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

use seatrial_iam::{Decision, Explanation};

use crate::port::{Pairs, Service};

/// Why AWS makes a check, and so how sure it is that it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// The call's own action.
    Own,
    /// The tagging action, for a call that creates something with tags.
    TagOnCreate,
    /// AWS's documentation lists it for the call, and calls are known to succeed without it.
    Documented,
    /// AWS was seen to make it in some accounts.
    SomeAccounts,
    /// Upstream's policy grants it for this use, and nothing else bears it out.
    Unverified,
}

impl Class {
    pub const ALL: [Self; 5] = [Self::Own, Self::TagOnCreate, Self::Documented, Self::SomeAccounts, Self::Unverified];

    /// As in records and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Own => "own",
            Self::TagOnCreate => "tag-on-create",
            Self::Documented => "documented",
            Self::SomeAccounts => "some-accounts",
            Self::Unverified => "unverified",
        }
    }
}

/// One call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recorded {
    pub service: Service,
    pub operation: String,
    /// The call's name as an IAM action.
    pub action: Cow<'static, str>,
    /// The call's own come first. There are none if it could not be judged.
    pub checks: Vec<Arc<Check>>,
    /// Whether it was kept from the service.
    pub refused: bool,
    pub(super) objection: Option<Arc<Check>>,
}

impl Recorded {
    /// Whether it would be refused in [`Mode::Stop`](super::Mode::Stop).
    pub fn denied(&self) -> bool {
        self.refused || self.objection.is_some()
    }

    /// The first enforced check that is denied, or else the first that is undecided.
    pub fn objection(&self) -> Option<&Check> {
        self.objection.as_deref()
    }
}

/// One request to IAM, and its answer.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    pub action: Cow<'static, str>,
    /// `*` for an action that names none. The id of something that is being created is a literal `*` too.
    pub resource: String,
    pub class: Class,
    pub request_tags: Pairs,
    pub resource_tags: Pairs,
    /// Whether the resource may have other tags as well.
    pub foreign: bool,
    /// `aws:TagKeys` and the service's own keys.
    pub context: Vec<(&'static str, Vec<String>)>,
    pub decision: Decision,
    /// Absent when the check is allowed.
    pub explanation: Option<Explanation>,
}

impl Check {
    /// All that its answer depends on, beside the caller and the policies.
    pub(super) fn question(&self) -> impl Hash + Eq {
        let Self {
            action,
            resource,
            class,
            request_tags,
            resource_tags,
            foreign,
            context,
            decision: _,
            explanation: _,
        } = self;
        (action, resource, class, &request_tags.0, &resource_tags.0, foreign, context)
    }
}
