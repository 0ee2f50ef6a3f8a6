//! Puts roles together from the separate resources that declare them, their policies, and the links between.

use std::collections::{HashMap, HashSet};

use seatrial_iam::PolicyKind;
use seatrial_source::{Node, Span};

use crate::{Inputs, NamedPolicy, Role, Unread};

/// How one resource names another.
#[derive(Debug, Clone)]
pub(crate) struct Reference {
    target: Target,
    span: Span,
}

#[derive(Debug, Clone)]
enum Target {
    /// A name or ARN in AWS, which may well be declared elsewhere.
    Named(String),
    /// The one declaration that has all these keys, and why nothing is known if there is none.
    Declared(Vec<String>, String),
}

impl Reference {
    pub(crate) fn named(name: impl Into<String>, span: &Span) -> Self {
        Self { target: Target::Named(name.into()), span: span.clone() }
    }

    pub(crate) fn declared(key: impl Into<String>, span: &Span) -> Self {
        let key = key.into();
        Self::selected(vec![key.clone()], format!("`{key}` is not among the inputs, or is there twice"), span)
    }

    pub(crate) fn selected(keys: Vec<String>, otherwise: impl Into<String>, span: &Span) -> Self {
        Self { target: Target::Declared(keys, otherwise.into()), span: span.clone() }
    }

    pub(crate) fn unknown(reason: impl Into<String>, span: &Span) -> Self {
        Self::selected(Vec::new(), reason, span)
    }

    /// A string names something in AWS; any other value is unknown.
    pub(crate) fn to(node: &Node) -> Self {
        match (node.as_str(), node.as_unknown()) {
            (Some(name), _) => Self::named(name, &node.span),
            (_, Some(unknown)) => Self::unknown(unknown.reason.clone(), &node.span),
            _ => Self::unknown(format!("a name or ARN must be a string, and this is {}", node.kind()), &node.span),
        }
    }

    /// The same name, as that of a user or a group.
    pub(crate) fn to_a(&self, holder: Holder) -> Self {
        match &self.target {
            Target::Named(name) => Self::named(holder.name(name), &self.span),
            Target::Declared(..) => self.clone(),
        }
    }
}

/// What holds identity policies. A user or a group is kept as a role named `user/NAME` or `group/NAME`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Role,
    User,
    Group,
}

impl Holder {
    pub(crate) fn name(self, name: &str) -> String {
        match self {
            Self::Role => name.to_owned(),
            Self::User => format!("user/{name}"),
            Self::Group => format!("group/{name}"),
        }
    }
}

#[derive(Debug)]
enum Link {
    Inline(NamedPolicy),
    Trust(NamedPolicy),
    Attach(Reference),
    Bound(Reference),
    Serve(String, String),
    Join(Reference),
}

impl Link {
    fn grants(&self) -> bool {
        matches!(self, Self::Inline(_) | Self::Attach(_) | Self::Join(_))
    }
}

/// Declarations, in any order.
#[derive(Debug, Default)]
pub(crate) struct Assembly {
    roles: Vec<(Vec<String>, Role)>,
    policies: Vec<(Vec<String>, NamedPolicy)>,
    /// Policies that are only looked up, and are no part of what the files declare.
    texts: Vec<(Vec<String>, NamedPolicy)>,
    links: Vec<(Reference, Link)>,
}

impl Assembly {
    /// A role, which its name and ARN find as well as `keys`.
    pub(crate) fn role(&mut self, mut keys: Vec<String>, role: Role) {
        keys.extend(role.arn.iter().cloned().chain([role.name.clone()]));
        self.roles.push((keys, role));
    }

    /// As [`Self::role`], with a reference that finds this very one even if another has its name.
    pub(crate) fn own_role(&mut self, mut keys: Vec<String>, role: Role) -> Reference {
        let key = format!("{} {} {}", role.name, role.span.file().name(), role.span.range().start);
        let this = Reference::declared(&key, &role.span);
        keys.push(key);
        self.role(keys, role);
        this
    }

    /// A managed policy. Its ARN finds it as well as `keys`; where that is not known, any own ARN with its name does.
    pub(crate) fn policy(&mut self, mut keys: Vec<String>, policy: NamedPolicy) {
        keys.push(policy.arn.clone().unwrap_or_else(|| format!("policy/{}", policy.name)));
        self.policies.push((keys, policy));
    }

    /// The text of a managed policy that is declared elsewhere.
    pub(crate) fn text(&mut self, mut keys: Vec<String>, policy: NamedPolicy) {
        keys.extend(policy.arn.clone());
        self.texts.push((keys, policy));
    }

    pub(crate) fn inline(&mut self, role: Reference, policy: NamedPolicy) {
        self.links.push((role, Link::Inline(policy.embedded())));
    }

    /// The trust policy of a role, which stands alone unless something else speaks of that role.
    pub(crate) fn trust(&mut self, role: Reference, policy: NamedPolicy) {
        self.links.push((role, Link::Trust(policy)));
    }

    pub(crate) fn attach(&mut self, role: Reference, policy: Reference) {
        self.links.push((role, Link::Attach(policy)));
    }

    pub(crate) fn bound(&mut self, role: Reference, boundary: Reference) {
        self.links.push((role, Link::Bound(boundary)));
    }

    /// Notes that a service account uses a role.
    pub(crate) fn serve(&mut self, role: Reference, namespace: &str, name: &str) {
        self.links.push((role, Link::Serve(namespace.to_owned(), name.to_owned())));
    }

    /// Gives a user the policies of a group.
    pub(crate) fn join(&mut self, user: Reference, group: Reference) {
        self.links.push((user, Link::Join(group)));
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.roles.extend(other.roles);
        self.policies.extend(other.policies);
        self.texts.extend(other.texts);
        self.links.extend(other.links);
    }

    pub(crate) fn roles(&self) -> impl Iterator<Item = &Role> {
        self.roles.iter().map(|(_, role)| role)
    }

    /// The policies that are not part of a role yet.
    pub(crate) fn policies(&self) -> impl Iterator<Item = &NamedPolicy> {
        let linked = self.links.iter().filter_map(|(_, link)| match link {
            Link::Inline(policy) | Link::Trust(policy) => Some(policy),
            _ => None,
        });
        self.policies.iter().chain(&self.texts).map(|(_, policy)| policy).chain(linked)
    }

    /// Adds the roles, and the policies that none of them holds.
    pub(crate) fn finish(mut self, inputs: &mut Inputs) {
        let declares_roles = !self.roles.is_empty();
        let mut roles = Table::new(self.roles);
        let mut policies =
            Policies { declared: Table::new(self.policies), texts: Table::new(self.texts), held: HashSet::new() };
        let mut attached = HashSet::new();
        let mut memberships = Vec::new();
        self.links.sort_by_key(|(_, link)| !link.grants());
        for (reference, link) in self.links {
            let grants = link.grants();
            let at = match roles.holder(&reference, grants) {
                Ok(at) => at,
                Err(reason) => {
                    inputs.policies.extend(match link {
                        Link::Inline(policy) | Link::Trust(policy) => Some(policy),
                        Link::Attach(policy) => Some(policies.take(&policy)),
                        Link::Bound(boundary) => Some(policies.take(&boundary).placed_as(PolicyKind::Boundary)),
                        Link::Serve(..) | Link::Join(_) => None,
                    });
                    if declares_roles && grants {
                        let reason = format!("cannot tell which role gets this policy: {reason}");
                        inputs.unread.push(Unread::new(reference.span, reason));
                    }
                    continue;
                }
            };
            let role = &mut roles.items[at];
            match link {
                Link::Inline(policy) => role.policies.push(policy),
                Link::Trust(policy) => role.trust = Some(policy),
                Link::Attach(policy) => {
                    let policy = policies.take(&policy);
                    if policy.arn.as_ref().is_none_or(|arn| attached.insert((at, arn.clone()))) {
                        role.policies.push(policy);
                    }
                }
                Link::Bound(boundary) => role.boundary = Some(policies.take(&boundary)),
                Link::Serve(namespace, name) => role.service_accounts.push((namespace, name)),
                Link::Join(group) => memberships.push((at, group)),
            }
        }
        roles.join_groups(memberships);
        inputs.roles.extend(roles.items);
        let declared = policies.declared.items.into_iter().enumerate();
        inputs.policies.extend(declared.filter(|(at, _)| !policies.held.contains(at)).map(|(_, policy)| policy));
    }
}

struct Table<T> {
    items: Vec<T>,
    /// Positions in `items`, ascending.
    by_key: HashMap<String, Vec<usize>>,
}

impl<T> Table<T> {
    fn new(declared: Vec<(Vec<String>, T)>) -> Self {
        let mut table = Self { items: Vec::new(), by_key: HashMap::new() };
        for (keys, item) in declared {
            table.push(keys, item);
        }
        table
    }

    fn push(&mut self, keys: Vec<String>, item: T) -> usize {
        let at = self.items.len();
        for key in keys {
            let positions = self.by_key.entry(key).or_default();
            if positions.last() != Some(&at) {
                positions.push(at);
            }
        }
        self.items.push(item);
        at
    }

    fn with(&self, key: &str) -> &[usize] {
        self.by_key.get(key).map_or(&[], Vec::as_slice)
    }

    /// The only item that has all the keys.
    fn only(&self, keys: &[impl AsRef<str>]) -> Option<usize> {
        let lists: Vec<_> = keys.iter().map(|key| self.with(key.as_ref())).collect();
        let shortest = lists.iter().min_by_key(|list| list.len())?;
        let mut found = shortest.iter().filter(|at| lists.iter().all(|list| list.binary_search(at).is_ok()));
        found.next().copied().filter(|_| found.next().is_none())
    }
}

impl Table<Role> {
    /// A role that is only named is made here, if `create`, with just the policies that these files give it.
    fn holder(&mut self, reference: &Reference, create: bool) -> Result<usize, String> {
        let written = match &reference.target {
            Target::Declared(keys, otherwise) => return self.only(keys).ok_or_else(|| otherwise.clone()),
            Target::Named(written) => written.as_str(),
        };
        let is_arn = written.starts_with("arn:") && self.with(written).is_empty();
        let name = if is_arn { written.rsplit('/').next().unwrap_or(written) } else { written };
        match *self.with(name) {
            [at] => Ok(at),
            [] if create => Ok(self.push(vec![name.to_owned()], Role::new(name, reference.span.clone()))),
            _ => Err(format!("there is not exactly one role named `{name}`")),
        }
    }

    fn join_groups(&mut self, memberships: Vec<(usize, Reference)>) {
        let own: Vec<_> = self.items.iter().map(|role| role.policies.len()).collect();
        let mut room = MEMBERS_POLICIES;
        for (user, group) in memberships {
            let policies = match self.holder(&group, false) {
                Ok(at) if own[at] <= room => self.items[at].policies[..own[at]].to_vec(),
                Ok(_) => {
                    vec![unknown(&format!("groups give more than the limit of {MEMBERS_POLICIES} policies"), &group)]
                }
                Err(_) => vec![unknown("the policies of this group are not among the inputs", &group)],
            };
            room = room.saturating_sub(policies.len());
            self.items[user].policies.extend(policies);
        }
    }
}

/// The most policies that all users together get from groups.
const MEMBERS_POLICIES: usize = 500_000;

struct Policies {
    declared: Table<NamedPolicy>,
    texts: Table<NamedPolicy>,
    held: HashSet<usize>,
}

impl Policies {
    fn take(&mut self, reference: &Reference) -> NamedPolicy {
        let declared = match &reference.target {
            Target::Declared(keys, _) => self.declared.only(keys),
            Target::Named(arn) => self.declared.only(&[arn]).or_else(|| self.declared.only(&[own_policy_key(arn)?])),
        };
        if let Some(at) = declared {
            self.held.insert(at);
            return self.declared.items[at].clone();
        }
        let text = match &reference.target {
            Target::Declared(keys, _) => self.texts.only(keys),
            Target::Named(arn) => self.texts.with(arn).first().copied(),
        };
        match (text, &reference.target) {
            (Some(at), _) => self.texts.items[at].clone(),
            (None, Target::Named(arn)) => NamedPolicy::by_arn(arn, reference.span.clone()),
            (None, Target::Declared(_, reason)) => unknown(reason, reference),
        }
    }
}

/// The key of a policy whose ARN is not known yet. None for one of AWS's own.
fn own_policy_key(arn: &str) -> Option<String> {
    let (_, name) = arn.rsplit_once('/').filter(|_| !arn.contains(":iam::aws:"))?;
    Some(format!("policy/{name}"))
}

fn unknown(reason: &str, reference: &Reference) -> NamedPolicy {
    let document = Node::unknown(reason, reference.span.clone());
    NamedPolicy::new("an attached policy", document, PolicyKind::Identity)
}
