//! Puts roles together from the separate resources that declare them, their policies, and the links between.

mod link;
mod reference;
mod resolve;
mod table;

use std::path::Path;
use std::sync::Arc;

use self::link::Link;
pub(crate) use self::reference::{Holder, Reference};
use self::table::Table;
use crate::inputs::Inputs;
use crate::policy::NamedPolicy;
use crate::role::{Association, Role};

/// Declarations, in any order.
#[derive(Debug, Clone, Default)]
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

    /// Attaches policies, by an argument that detaches every other.
    pub(crate) fn attach_only(&mut self, role: Reference, policies: Vec<Reference>, argument: String) {
        self.links.push((role, Link::AttachOnly(policies, argument)));
    }

    /// Notes that an argument removes every inline policy but these.
    pub(crate) fn inline_only(&mut self, role: Reference, names: Vec<String>, argument: String) {
        self.links.push((role, Link::InlineOnly(names, argument)));
    }

    pub(crate) fn bound(&mut self, role: Reference, boundary: Reference) {
        self.links.push((role, Link::Bound(boundary)));
    }

    /// Notes that a service account uses a role.
    pub(crate) fn serve(&mut self, role: Reference, association: Association) {
        self.links.push((role, Link::Serve(Box::new(association))));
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

    /// Adds the roles, and the policies that none of them holds.
    pub(crate) fn finish(self, inputs: &mut Inputs) {
        let [policies, texts] = [self.policies, self.texts].map(Table::new);
        resolve::follow(self.links, Table::new(self.roles), policies, texts, inputs);
    }

    /// Says where all of it lies.
    pub(crate) fn put_in(&mut self, place: &Arc<Path>) {
        self.roles.iter_mut().for_each(|(_, role)| role.place = place.clone());
        self.policies.iter_mut().for_each(|(_, policy)| policy.place = place.clone());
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
}
