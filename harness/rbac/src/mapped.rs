//! A cluster with mapped identities. Each becomes a subject of the bindings.

use std::collections::HashSet;
use std::sync::Arc;

use seatrial_source::{Digest, Node, Span};

use crate::eks::{arn, policies};
use crate::mapping::{Gets, Holder, Mapping};
use crate::object::{Meta, Origin, RoleRef};
use crate::text::{Text, Truth};
use crate::user::AUTHENTICATED;
use crate::{Authorizer, Binding, Decision, Doubt, GROUP, Object, Request, Role, Subject, User};

/// The role without rules, and its binding, in which every mapped identity has a seat. No real name has a slash.
const MAPPED: &str = "mapped/identities";

fn text(node: &Node) -> Text {
    match node.as_unknown() {
        Some(unknown) => Text::Unknown(Arc::new(Doubt::about(unknown, &node.span))),
        None => node.as_str().unwrap_or_default().into(),
    }
}

impl Gets {
    /// The kind and the name of the subject that it is taken for.
    fn subject(&self) -> Option<(&'static str, Text)> {
        match self {
            Self::User(name) => Some(("User", text(name))),
            Self::Group(name) => Some(("Group", text(name))),
            _ => None,
        }
    }
}

impl Mapping {
    /// `maybe` is why it is not known that a binding's subject is the one that it is taken for.
    fn seat(&self, named: &Arc<[String]>, maybe: Option<(&Doubt, &Subject)>) -> Subject {
        let via = self.gets.subject();
        let own = self.doubt.as_ref().map(|unknown| Doubt::about(unknown, &self.span));
        let mut ids = Vec::from_iter(own.iter().map(|doubt| doubt.id));
        ids.extend(
            maybe.iter().flat_map(|(_, it)| [it.kind.id(), it.name.id()]).chain(via.iter().map(|(_, it)| it.id())),
        );
        let id = ids.into_iter().collect::<Option<Vec<_>>>().map(Digest::of);
        let origin = Origin {
            through: self.through.clone(),
            via: via.map(|(kind, name)| format!("{kind} {name}")),
            is_principal: matches!(self.holder, Holder::Principal(_)),
            is_not: if arn::is_creator(self.holder.name()) { named.clone() } else { Arc::default() },
            doubt: own.or(maybe.map(|(doubt, _)| doubt.clone())).map(|doubt| Doubt { id, ..doubt }),
        };
        Subject {
            kind: if origin.is_principal { "User" } else { "Group" }.into(),
            api_group: GROUP.into(),
            name: text(self.holder.name()),
            namespace: "".into(),
            span: self.span.clone(),
            origin: Some(Arc::new(origin)),
        }
    }

    fn binding(&self, number: usize, subject: Subject) -> Option<Binding> {
        let (role, namespace) = match &self.gets {
            Gets::Policy { arn, namespace } => (policies::role_name(arn), namespace.as_ref().map(text)),
            Gets::Administration => ("cluster-admin".into(), None),
            _ => return None,
        };
        let kind = if namespace.is_some() { "RoleBinding" } else { "ClusterRoleBinding" };
        let meta = Meta {
            namespace: namespace.unwrap_or("".into()),
            built_in: false,
            ..Meta::built_in(kind, &format!("mapped/{number}"), &self.span)
        };
        Some(Binding { meta, role: role_ref(role, &self.span), subjects: vec![subject] })
    }
}

fn role_ref(name: Text, span: &Span) -> RoleRef {
    RoleRef { api_group: GROUP.into(), kind: "ClusterRole".into(), name, span: span.clone() }
}

impl Authorizer {
    /// The same cluster, in which each holder is a subject of every binding that reaches it.
    #[must_use]
    pub fn with_mappings(&self, mappings: &[Mapping]) -> Self {
        let Some(first) = mappings.first() else { return self.clone() };
        let is_principal = |it: &&Mapping| matches!(it.holder, Holder::Principal(_));
        let principals = Vec::from_iter(mappings.iter().filter(is_principal).map(|it| (it, text(it.holder.name()))));
        let let_in = principals.iter().filter(|(it, _)| !matches!(it.gets, Gets::Nothing));
        let named: Arc<[String]> = let_in.filter_map(|(_, name)| Some(name.known()?.to_owned())).collect();
        let ids = HashSet::<_>::from_iter(principals.iter().filter_map(|(_, name)| name.id()));
        let taken_for = Vec::from_iter(mappings.iter().filter_map(|it| Some((it, it.gets.subject()?))));

        let mut mapped = Self::empty(self.version()).with_wording(self.wording);
        let nothing = Role {
            meta: Meta::built_in("ClusterRole", MAPPED, &first.span),
            labels: Vec::new(),
            rules: Vec::new(),
            aggregation: None,
        };
        let policies = policies::roles().iter().filter(|_| !principals.is_empty());
        let roles = self.sorted_roles().into_iter().chain(policies).cloned().chain([Arc::new(nothing)]);
        roles.for_each(|role| mapped.store(Object::Role(role)));
        for binding in self.bindings() {
            let mut own = Binding::clone(binding);
            // A binding that names an ARN reaches that principal only if this is its user name.
            own.subjects.retain(|it| !it.kind.is("User") || it.name.id().is_none_or(|id| !ids.contains(&id)));
            for (mapping, (kind, name)) in &taken_for {
                for subject in &binding.subjects {
                    match subject
                        .kind
                        .equals(kind)
                        .and(|| subject.name.equals_text(name))
                        .or(|| subject.is_account(kind, name))
                    {
                        Truth::Yes => own.subjects.push(mapping.seat(&named, None)),
                        Truth::Maybe(doubt) => own.subjects.push(mapping.seat(&named, Some((doubt, subject)))),
                        Truth::No => {}
                    }
                }
            }
            mapped.store(Object::Binding(Arc::new(own)));
        }
        let everyone = Binding {
            meta: Meta::built_in("ClusterRoleBinding", MAPPED, &first.span),
            role: role_ref(MAPPED.into(), &first.span),
            subjects: taken_for.iter().map(|(mapping, _)| mapping.seat(&named, None)).collect(),
        };
        let own = mappings.iter().enumerate().filter_map(|(at, it)| it.binding(at + 1, it.seat(&named, None)));
        own.chain([everyone]).for_each(|binding| mapped.store(Object::Binding(Arc::new(binding))));
        mapped.has_principals = !principals.is_empty();
        mapped
    }

    /// As [`User::authenticated`]. Where IAM principals are mapped, an IAM or STS ARN is that principal.
    pub fn caller(&self, name: &str, groups: &[String]) -> User {
        let Some(arn) = arn::of_caller(name).filter(|_| self.has_principals) else {
            return User::authenticated(name, groups);
        };
        let seats = self.bindings().filter(|it| it.meta.name.is(MAPPED)).flat_map(|it| &it.subjects);
        let known = Vec::from_iter(seats.filter_map(|seat| seat.name.known()));
        let is_its_account = |own: &&str| own.strip_suffix('*').is_some_and(|account| arn.starts_with(account));
        match known.iter().find(|own| own.eq_ignore_ascii_case(&arn)) {
            Some(own) => User::new(*own, groups),
            None if known.iter().any(is_its_account) => User::authenticated(name, groups),
            None => User::new(arn, groups),
        }
    }

    /// Whether the server takes the token of a [`Self::caller`].
    pub fn signs_in(&self, user: &User) -> Decision {
        let seats = self.bindings_of(user, "").filter(|(binding, ..)| binding.meta.name.is(MAPPED));
        let is_let_in = Truth::from(!self.has_principals || user.groups.iter().any(|it| it == AUTHENTICATED));
        is_let_in.or(|| Truth::any(seats.map(|(.., truth)| truth))).into()
    }

    /// Whether a holder, or with `None` any, may do everything.
    pub fn administers(&self, holder: Option<&Holder>) -> Decision {
        let name = holder.map(|holder| text(holder.name()));
        let grants = self.who_can(&Request::resource("*", "*", "*"));
        let own = grants.iter().filter(|it| name.as_ref().is_none_or(|name| *name == it.subject.name));
        let truths = own.filter_map(|grant| {
            let doubt = grant.subject.origin.as_ref()?.doubt.as_ref();
            Some(Truth::unless(doubt.or(grant.binding.role.doubt()).or(grant.rule.doubt())))
        });
        Truth::any(truths).into()
    }

    /// Whether a binding surely names the user or group that something is taken for.
    pub fn binds(&self, gets: &Gets) -> bool {
        let Some((kind, name)) = gets.subject() else { return true };
        let mut subjects = self.bindings().flat_map(|binding| &binding.subjects);
        subjects.any(|it| it.origin.is_none() && it.kind.is(kind) && it.name.equals_text(&name).is_yes())
    }
}

impl Subject {
    /// `aws-auth` may give a principal a ServiceAccount's user name.
    fn is_account(&self, kind: &str, name: &Text) -> Truth<'static> {
        Truth::from(kind == "User" && self.kind.is("ServiceAccount") && self.service_account_user() == *name)
    }
}
