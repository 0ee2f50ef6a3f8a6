//! AWS's order of evaluation across the kinds of policy.

use std::collections::BTreeSet;
use std::fmt;

use crate::principal::{Caller, Naming, Principal};
use crate::statement::Effect;
use crate::trustee::same_text;
use crate::truth::Truth;
use crate::{Policy, PolicyKind, Request};

/// Every policy that bears on a request.
#[derive(Debug, Clone, Default)]
pub struct PolicySet {
    pub identity: Vec<Policy>,
    pub boundary: Option<Policy>,
    pub session: Option<Policy>,
    /// The resource's own policy, or a role's trust policy.
    pub resource: Option<Policy>,
    /// The policies of each level, from the root to the caller's account. None bind a management account.
    pub scps: Vec<Vec<Policy>>,
    /// The policies of each level, from the root to the resource's account.
    pub rcps: Vec<Vec<Policy>>,
}

/// It displays as `allow`, `explicit-deny`, `implicit-deny` or `unknown`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Decision {
    Allow,
    ExplicitDeny,
    /// Nothing allows it. A Deny that is not known may match as well.
    ImplicitDeny,
    Unknown,
}

impl Decision {
    /// Whether it is a denial of either kind.
    pub fn is_denied(self) -> bool {
        matches!(self, Self::ExplicitDeny | Self::ImplicitDeny)
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Allow => "allow",
            Self::ExplicitDeny => "explicit-deny",
            Self::ImplicitDeny => "implicit-deny",
            Self::Unknown => "unknown",
        })
    }
}

/// The policy alone, in the place that its kind has.
impl From<Policy> for PolicySet {
    fn from(policy: Policy) -> Self {
        let mut set = Self::default();
        match policy.kind() {
            PolicyKind::Identity => set.identity.push(policy),
            PolicyKind::Boundary => set.boundary = Some(policy),
            PolicyKind::Session => set.session = Some(policy),
            PolicyKind::Resource | PolicyKind::Trust => set.resource = Some(policy),
            PolicyKind::Scp => set.scps.push(vec![policy]),
            PolicyKind::Rcp => set.rcps.push(vec![policy]),
        }
        set
    }
}

/// Identity policies alone.
impl From<Vec<Policy>> for PolicySet {
    fn from(identity: Vec<Policy>) -> Self {
        Self { identity, ..Self::default() }
    }
}

/// What each kind of policy says to one request. A kind that has no say allows.
pub(crate) struct Votes {
    pub(crate) denied: Truth,
    pub(crate) scps: Truth,
    pub(crate) identity: Truth,
    pub(crate) boundary: Truth,
    pub(crate) session: Truth,
    /// Whether the resource policy allows the caller's account, its role, and itself.
    pub(crate) resource: [Truth; 3],
    pub(crate) same_account: Truth,
    /// Identity policies cannot stand in for the resource's: it is a key or a role to assume, or the caller has none.
    pub(crate) needs_resource_policy: bool,
}

impl Votes {
    pub(crate) fn allowed(&self) -> Truth {
        let [to_account, to_role, to_itself] = self.resource;
        let limits = self.boundary.min(self.session);
        let by_caller = self.identity.min(limits);
        let by_both = by_caller.min(to_account);
        let by_caller_alone = by_caller.min((!self.needs_resource_policy).into());
        let within_account = by_caller_alone.max(to_itself).max(to_role.min(limits));
        self.scps.min(by_both.max(self.same_account.min(within_account)))
    }

    pub(crate) fn decision(&self) -> Decision {
        match (self.denied, self.allowed()) {
            (Truth::True, _) => Decision::ExplicitDeny,
            (_, Truth::False) => Decision::ImplicitDeny,
            (Truth::False, Truth::True) => Decision::Allow,
            _ => Decision::Unknown,
        }
    }
}

impl PolicySet {
    /// Decides a request, without evidence. It allocates nothing where the request and the policies are wholly known.
    pub fn decide(&self, request: &Request) -> Decision {
        self.votes(request).decision()
    }

    /// Every context key that its policies read, in conditions or as variables, in lower case. None if the name of
    /// a key is only partly known, so that any key of a request may matter.
    pub fn keys(&self) -> Option<BTreeSet<String>> {
        let alone = [&self.boundary, &self.session, &self.resource].into_iter().flatten();
        let policies = self.identity.iter().chain(alone).chain(self.scps.iter().chain(&self.rcps).flatten());
        let mut keys = BTreeSet::new();
        for statement in policies.flat_map(Policy::statements) {
            if !statement.unkeyed.is_empty() {
                return None;
            }
            let resources = statement.resource.iter().flat_map(|element| element.values());
            let patterns = resources.chain(statement.conditions.iter().flat_map(|condition| condition.patterns()));
            keys.extend(patterns.flat_map(|pattern| pattern.variables()).map(|variable| variable.key.folded.clone()));
            keys.extend(statement.conditions.iter().map(|condition| condition.key.folded.clone()));
        }
        Some(keys)
    }

    /// Visits the groups of policies that bind the request's caller, in AWS's order. One Allow serves a group.
    pub(crate) fn layers<'a>(&'a self, request: &Request, mut visit: impl FnMut(PolicyKind, &'a [Policy])) {
        let caller = request.principal.as_ref();
        let in_iam = caller.is_none_or(|caller| caller.account().is_some());
        if !caller.is_some_and(Principal::is_service_linked) {
            self.rcps.iter().for_each(|level| visit(PolicyKind::Rcp, level));
            self.scps.iter().filter(|_| in_iam).for_each(|level| visit(PolicyKind::Scp, level));
        }
        if self.resource.is_some() {
            visit(self.resource_kind(request), self.resource.as_slice());
        }
        if in_iam {
            visit(PolicyKind::Identity, &self.identity);
            for (kind, policy) in [(PolicyKind::Boundary, &self.boundary), (PolicyKind::Session, &self.session)] {
                if policy.is_some() {
                    visit(kind, policy.as_slice());
                }
            }
        }
    }

    pub(crate) fn resource_kind(&self, request: &Request) -> PolicyKind {
        let is_trust = self.resource.as_ref().is_some_and(|policy| policy.kind() == PolicyKind::Trust);
        if is_trust || assumes_role(request) { PolicyKind::Trust } else { PolicyKind::Resource }
    }

    pub(crate) fn has_boundary(&self) -> bool {
        self.boundary.is_some()
    }

    pub(crate) fn votes(&self, request: &Request) -> Votes {
        let caller = request.principal.as_ref();
        let kind = caller.map(|caller| caller.kind);
        let account = caller.and_then(Principal::account);
        let outside_iam = caller.is_some() && account.is_none();
        let mut votes = Votes {
            denied: Truth::False,
            scps: Truth::True,
            identity: Truth::False,
            boundary: Truth::True,
            session: (kind != Some(Caller::FederatedUser)).into(),
            resource: [Truth::False; 3],
            same_account: match account.and_then(|own| Some((own, request.resource_account()?))) {
                Some((own, _)) if own.contains(crate::HOLE) => Truth::Unknown,
                Some((own, owner)) => same_text(own, owner, request),
                None => Truth::True,
            },
            needs_resource_policy: outside_iam
                || ((caller.is_some() || self.resource.is_some())
                    && (uses_key(request) || self.resource_kind(request) == PolicyKind::Trust)),
        };
        self.layers(request, |layer, policies| {
            let mut allows = [Truth::False; 3];
            for policy in policies {
                policy.visit(request, |_, statement, action| {
                    let applies = action.and(|| statement.scope_matches(request));
                    if statement.may(Effect::Deny) {
                        let denies = applies.and(|| statement.denies_to(request, self.has_boundary()));
                        votes.denied = votes.denied.max(denies);
                    }
                    if statement.may(Effect::Allow) {
                        for (allowed, naming) in allows.iter_mut().zip([Naming::Account, Naming::Role, Naming::Itself])
                        {
                            *allowed = allowed.or(|| applies.and(|| statement.grants_to(naming, request)));
                        }
                    }
                });
            }
            match layer {
                // Every level has an RCP that allows all, and it cannot be detached.
                PolicyKind::Rcp => {}
                PolicyKind::Scp => votes.scps = votes.scps.min(allows[0]),
                PolicyKind::Resource | PolicyKind::Trust => votes.resource = allows,
                PolicyKind::Identity => votes.identity = allows[0].max((kind == Some(Caller::Root)).into()),
                PolicyKind::Boundary => votes.boundary = allows[0],
                PolicyKind::Session => votes.session = allows[0],
            }
        });
        votes
    }
}

fn resource_is(request: &Request, prefix: &str) -> bool {
    request.resource.resource_part.is_some_and(|at| request.resource()[at..].starts_with(prefix))
}

fn uses_key(request: &Request) -> bool {
    request.folded_action.starts_with("kms:") && resource_is(request, "key/")
}

fn assumes_role(request: &Request) -> bool {
    request.folded_action.starts_with("sts:") && resource_is(request, "role/")
}
