//! Roles and bindings.

use std::fmt;
use std::sync::Arc;

use seatrial_source::Span;

use crate::text::{Text, Truth};
use crate::user::SERVICE_ACCOUNT_PREFIX;
use crate::{Doubt, Rule, User};

/// A role or a binding, read but not yet validated. Cloning is cheap.
#[derive(Debug, Clone)]
pub enum Object {
    Role(Arc<Role>),
    Binding(Arc<Binding>),
}

/// What every object has.
#[derive(Debug, Clone)]
pub(crate) struct Meta {
    pub(crate) kind: &'static str,
    /// Empty for a cluster-scoped kind.
    pub(crate) namespace: Text,
    pub(crate) name: Text,
    /// Where the name stands.
    pub(crate) span: Span,
    pub(crate) built_in: bool,
    /// The `apiVersion`, if it is not v1.
    pub(crate) other_version: Option<(String, Span)>,
    /// Keys that the kind does not have, with those that it does.
    pub(crate) stray_keys: Vec<(String, Span, &'static [&'static str])>,
}

/// A Role or a ClusterRole.
#[derive(Debug, Clone)]
pub struct Role {
    pub(crate) meta: Meta,
    pub(crate) labels: Vec<(Text, Text)>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) aggregation: Option<Aggregation>,
}

#[derive(Debug, Clone)]
pub(crate) struct Aggregation {
    /// A role is selected when it meets every requirement of any selector.
    pub(crate) selectors: Vec<Vec<Requirement>>,
    pub(crate) span: Span,
}

/// One entry of `matchExpressions`, or of `matchLabels` as an `In`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Requirement {
    pub(crate) key: Text,
    pub(crate) operator: Text,
    pub(crate) values: Vec<Text>,
}

/// A RoleBinding or a ClusterRoleBinding.
#[derive(Debug, Clone)]
pub struct Binding {
    pub(crate) meta: Meta,
    pub(crate) role: RoleRef,
    pub(crate) subjects: Vec<Subject>,
}

#[derive(Debug, Clone)]
pub(crate) struct RoleRef {
    pub(crate) api_group: Text,
    pub(crate) kind: Text,
    pub(crate) name: Text,
    pub(crate) span: Span,
}

/// A user, a group or a ServiceAccount in a binding.
#[derive(Debug, Clone)]
pub struct Subject {
    pub(crate) kind: Text,
    pub(crate) api_group: Text,
    pub(crate) name: Text,
    /// A ServiceAccount's own, or else the binding's.
    pub(crate) namespace: Text,
    pub(crate) span: Span,
    /// For an identity that a cloud maps, and that the binding does not name itself.
    pub(crate) origin: Option<Arc<Origin>>,
}

/// How an identity comes to be a subject.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) through: String,
    /// The user or group that it is taken for.
    pub(crate) via: Option<String>,
    /// An IAM principal is in no group but those that it is mapped to.
    pub(crate) is_principal: bool,
    /// The principals that one with an unknown name is not.
    pub(crate) is_not: Arc<[String]>,
    /// Why it may be no subject.
    pub(crate) doubt: Option<Doubt>,
}

/// The name under which a subject is looked up. A ServiceAccount is a user.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Principal {
    Group(String),
    User(String),
}

impl Object {
    pub(crate) fn meta(&self) -> &Meta {
        match self {
            Self::Role(role) => &role.meta,
            Self::Binding(binding) => &binding.meta,
        }
    }

    /// Whether two versions of one object have the same rules, selectors, role and subjects.
    pub(crate) fn grants_the_same(&self, other: &Self) -> bool {
        let selectors = |role: &Role| role.aggregation.as_ref().map(|aggregation| aggregation.selectors.clone());
        let subjects = |binding: &Binding| {
            let account = |subject: &Subject| subject.kind.is("ServiceAccount").then(|| subject.namespace.clone());
            Vec::from_iter(binding.subjects.iter().map(|it| (it.kind.clone(), account(it), it.name.clone())))
        };
        match (self, other) {
            (Self::Role(own), Self::Role(other)) => own.rules == other.rules && selectors(own) == selectors(other),
            (Self::Binding(own), Self::Binding(other)) => {
                own.role.kind == other.role.kind && own.role.name == other.role.name && subjects(own) == subjects(other)
            }
            _ => false,
        }
    }

    /// Its `apiVersion` and where that stands, unless it is v1, the only one that is served since 1.22.
    pub fn unserved_version(&self) -> Option<(&str, &Span)> {
        self.meta().other_version.as_ref().map(|(version, span)| (version.as_str(), span))
    }

    /// Where its name stands.
    pub fn span(&self) -> &Span {
        &self.meta().span
    }
}

/// Objects are equal wherever they stand.
impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        let labels = |object: &Self| if let Self::Role(role) = object { role.labels.clone() } else { Vec::new() };
        self.to_string() == other.to_string() && labels(self) == labels(other) && self.grants_the_same(other)
    }
}

impl Meta {
    pub(crate) fn built_in(kind: &'static str, name: &str, span: &Span) -> Self {
        let (namespace, name, span) = ("".into(), name.into(), span.clone());
        Self { kind, namespace, name, span, built_in: true, other_version: None, stray_keys: Vec::new() }
    }

    pub(crate) fn is_namespaced(&self) -> bool {
        !self.kind.starts_with("Cluster")
    }

    /// The namespace and name, if both are known.
    pub(crate) fn key(&self) -> Option<(&str, &str)> {
        self.namespace.known().zip(self.name.known())
    }
}

impl Role {
    /// Where its name stands; nowhere for a role that comes with Kubernetes.
    pub fn span(&self) -> Option<&Span> {
        (!self.meta.built_in).then_some(&self.meta.span)
    }

    pub fn name(&self) -> String {
        self.meta.name.to_string()
    }

    /// Empty for a ClusterRole.
    pub fn namespace(&self) -> String {
        self.meta.namespace.to_string()
    }

    /// Whether one of its own rules names this resource outright, without a wildcard.
    pub fn mentions(&self, group: &str, resource: &str) -> bool {
        let names = |list: &[Text], value| list.iter().any(|own| own.is(value));
        self.rules.iter().any(|rule| names(&rule.api_groups, group) && names(&rule.resources, resource))
    }
}

impl Binding {
    /// Where its name stands; nowhere for a binding that comes with Kubernetes.
    pub fn span(&self) -> Option<&Span> {
        (!self.meta.built_in).then_some(&self.meta.span)
    }

    /// Empty for a ClusterRoleBinding.
    pub fn namespace(&self) -> String {
        self.meta.namespace.to_string()
    }

    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    /// The role as the binding names it: `ClusterRole view`.
    pub fn role_name(&self) -> String {
        format!("{} {}", self.role.kind, self.role.name)
    }

    /// Whether its `roleRef` holds an unknown value.
    pub fn has_unknown_role(&self) -> bool {
        self.role.doubt().is_some()
    }

    /// Whether its `roleRef` is known to name this role.
    pub fn refers_to(&self, role: &Role) -> bool {
        self.may_refer_to(role).is_yes()
    }

    pub(crate) fn may_refer_to<'a>(&'a self, role: &'a Role) -> Truth<'a> {
        let beside = || {
            if role.meta.is_namespaced() { self.meta.namespace.equals_text(&role.meta.namespace) } else { Truth::Yes }
        };
        self.role.kind.equals(role.meta.kind).and(|| self.role.name.equals_text(&role.meta.name)).and(beside)
    }

    /// Whether it grants anything to a request in this namespace, which is empty at the cluster scope.
    pub(crate) fn reaches(&self, namespace: &str) -> Truth<'_> {
        if !self.meta.is_namespaced() {
            return Truth::Yes;
        }
        match self.pattern() {
            _ if namespace.is_empty() => Truth::No,
            Some(pattern) => Truth::from(crate::text::fits(pattern, namespace)),
            None => self.meta.namespace.equals(namespace),
        }
    }

    /// Whether it stands for what a cloud grants outside RBAC, such as an access policy.
    pub(crate) fn is_the_clouds(&self) -> bool {
        matches!(&self.subjects[..], [only] if only.origin.as_ref().is_some_and(|origin| origin.via.is_none()))
    }

    /// The namespaces of an access policy, if they are a pattern such as `dev-*`.
    pub(crate) fn pattern(&self) -> Option<&str> {
        self.meta.namespace.known().filter(|namespace| self.is_the_clouds() && namespace.contains('*'))
    }
}

impl RoleRef {
    pub(crate) fn doubt(&self) -> Option<&Doubt> {
        self.kind.doubt().or(self.name.doubt())
    }

    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        self.kind.equals_text(&other.kind).is_no() || self.name.equals_text(&other.name).is_no()
    }
}

impl Subject {
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// The namespace and name, if it is a ServiceAccount.
    pub fn as_service_account(&self) -> Option<(&str, &str)> {
        self.namespace.known().zip(self.name.known()).filter(|_| self.kind.is("ServiceAccount"))
    }

    /// How it gets into the cluster, if a cloud maps it: ``a row of `aws-auth`, as Group dev``.
    pub fn mapped_by(&self) -> Option<String> {
        let origin = self.origin.as_ref()?;
        Some(origin.via.iter().fold(origin.through.clone(), |through, via| format!("{through}, as {via}")))
    }

    /// The user or group that a cloud maps it to, such as `Group dev`.
    pub fn taken_for(&self) -> Option<&str> {
        self.origin.as_ref()?.via.as_deref()
    }

    /// Whether its kind and name are known.
    pub fn is_known(&self) -> bool {
        self.kind
            .doubt()
            .or(self.name.doubt())
            .or(self.namespace.doubt().filter(|_| self.kind.is("ServiceAccount")))
            .is_none()
    }

    pub(crate) fn is_principal(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.is_principal)
    }

    /// Why it may not be a subject at all.
    pub(crate) fn presence(&self) -> Option<&Doubt> {
        self.origin.as_ref()?.doubt.as_ref()
    }

    pub(crate) fn service_account_user(&self) -> Text {
        Text::join(&[&SERVICE_ACCOUNT_PREFIX.into(), &self.namespace, &":".into(), &self.name])
    }

    /// Absent when part of the subject is unknown.
    pub(crate) fn principal(&self) -> Option<Principal> {
        match self.kind.known().filter(|_| self.presence().is_none())? {
            "Group" => Some(Principal::Group(self.name.known()?.into())),
            "User" => Some(Principal::User(self.name.known()?.into())),
            _ => Some(Principal::User(self.service_account_user().known()?.into())),
        }
    }

    pub(crate) fn doubt(&self) -> Option<&Doubt> {
        let namespace = self.namespace.doubt().filter(|_| self.kind.is("ServiceAccount"));
        self.presence().or(self.kind.doubt()).or(self.name.doubt()).or(namespace)
    }

    pub(crate) fn includes(&self, user: &User) -> Truth<'_> {
        if let Some(origin) = self.origin.as_ref().filter(|it| it.is_principal && self.name.doubt().is_some())
            && (!user.name.starts_with("arn:") || origin.is_not.contains(&user.name))
        {
            return Truth::No;
        }
        let as_user = || self.kind.equals("User").and(|| self.name.equals(&user.name));
        let as_group =
            || self.kind.equals("Group").and(|| Truth::any(user.groups.iter().map(|own| self.name.equals(own))));
        let as_account = || {
            let fits = || Truth::from(!self.service_account_user().equals(&user.name).is_no());
            self.kind.equals("ServiceAccount").and(fits).and(|| Truth::unless(self.doubt()))
        };
        as_user().or(as_group).or(as_account).and(|| Truth::unless(self.presence()))
    }
}

/// `Role shop/reader`, `ClusterRole view`.
impl fmt::Display for Meta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_namespaced() {
            write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
        } else {
            write!(f, "{} {}", self.kind, self.name)
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.meta().fmt(f)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.meta.fmt(f)
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.meta.fmt(f)
    }
}

/// `ServiceAccount shop/web`, `Group developers`.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kind.is("ServiceAccount") {
            write!(f, "ServiceAccount {}/{}", self.namespace, self.name)
        } else {
            write!(f, "{} {}", self.kind, self.name)
        }
    }
}
