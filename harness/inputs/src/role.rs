//! IAM roles, and what ties a Kubernetes ServiceAccount to one.

use std::path::Path;
use std::sync::Arc;

use seatrial_iam::trust::Mechanism;
use seatrial_iam::{PolicyKind, PolicySet};
use seatrial_source::{Digest, InputError, Node, Part, Span, Unknown, Value};

use crate::digests::digest_of_all;
use crate::fields::string;
use crate::policy::{NamedPolicy, gather};

/// How a ServiceAccount names its role, for IRSA.
pub const ROLE_ANNOTATION: &str = "eks.amazonaws.com/role-arn";

/// An IAM role and the policies that bind it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Role {
    /// Its name in AWS where that is known; otherwise what the file calls it.
    pub name: String,
    pub span: Span,
    /// As [`crate::Item::place`].
    pub place: Arc<Path>,
    pub arn: Option<String>,
    /// Its ARN where that is only partly known.
    pub partial_arn: Option<Unknown>,
    /// The part of its ARN before its name, such as `/` or `/teams/`, where the files give it.
    pub path: Option<String>,
    /// Its address in Terraform, or its logical id in CloudFormation.
    pub address: Option<String>,
    /// The Terraform provider that makes it, where that is not the default one.
    pub provider: Option<String>,
    /// That provider's region.
    pub region: Option<Node>,
    /// Inline and attached.
    pub policies: Vec<NamedPolicy>,
    /// Absent where a tool generates it, or the role is defined elsewhere.
    pub trust: Option<NamedPolicy>,
    pub boundary: Option<NamedPolicy>,
    pub associations: Vec<Association>,
    /// Whether the files only name it, so that it may have more policies than they show.
    pub is_only_named: bool,
}

/// What gives a ServiceAccount a role: a Pod Identity association, or for IRSA an annotation or a tool that writes one.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Association {
    pub mechanism: Mechanism,
    pub namespace: Node,
    pub name: Node,
    pub cluster: Option<Node>,
    /// The role's ARN, as it is written.
    pub role: Option<Node>,
    /// Pod Identity's session policy.
    pub session: Option<NamedPolicy>,
    /// Whether Pod Identity tags the session, if that is known.
    pub has_session_tags: Option<bool>,
    /// The role that Pod Identity goes on to assume.
    pub target_role: Option<Node>,
    /// Why it may not exist.
    pub doubt: Option<Unknown>,
    pub span: Span,
}

impl Association {
    pub(crate) fn new(mechanism: Mechanism, namespace: Node, name: Node, span: &Span) -> Self {
        let span = span.clone();
        Self {
            mechanism,
            namespace,
            name,
            cluster: None,
            role: None,
            session: None,
            has_session_tags: Some(true),
            target_role: None,
            doubt: None,
            span,
        }
    }

    pub(crate) fn named(mechanism: Mechanism, namespace: &str, name: &str, span: &Span) -> Self {
        Self::new(mechanism, string(namespace, span), string(name, span), span)
    }

    pub(crate) fn disable_session_tags(&mut self, switch: Option<&Node>) {
        self.has_session_tags = match switch.map(|it| &it.value) {
            None | Some(Value::Null) => Some(true),
            Some(Value::Bool(is_disabled)) => Some(!is_disabled),
            Some(Value::String(text)) => text.parse().ok().map(|is_disabled: bool| !is_disabled),
            Some(_) => None,
        };
    }

    /// Of who gets the role, where.
    pub fn key(&self) -> Option<Digest> {
        let optional = |node: &Option<Node>| node.as_ref().map_or(Some(Digest::of([""])), Node::digest);
        let fields =
            [self.namespace.digest(), self.name.digest(), optional(&self.cluster), optional(&self.target_role)];
        Some(Digest::of(fields.into_iter().collect::<Option<Vec<_>>>()?))
    }

    pub fn digest(&self) -> Option<Digest> {
        let more = self.session.iter().map(NamedPolicy::digest).chain(self.doubt.iter().map(Unknown::id));
        digest_of_all(more.chain(self.role.iter().map(Node::digest)).chain([self.key()]))
    }
}

impl Role {
    /// A role with no policy.
    pub fn new(name: impl Into<String>, span: Span) -> Self {
        Self {
            name: name.into(),
            place: Path::new(span.file().name()).into(),
            span,
            arn: None,
            partial_arn: None,
            path: None,
            address: None,
            provider: None,
            region: None,
            policies: Vec::new(),
            trust: None,
            boundary: None,
            associations: Vec::new(),
            is_only_named: false,
        }
    }

    /// Its permission policies and its boundary.
    ///
    /// # Errors
    /// With every fault of every one of them.
    pub fn policy_set(&self) -> Result<PolicySet, Vec<InputError>> {
        let mut identity = gather(self.all_policies().map(|policy| policy.as_kind(PolicyKind::Identity)))?;
        let boundary = self.boundary.as_ref().and_then(|_| identity.pop());
        Ok(PolicySet { identity, boundary, ..PolicySet::default() })
    }

    /// The namespace and name of each ServiceAccount that is known to be given it.
    pub fn service_accounts(&self) -> Vec<(&str, &str)> {
        self.associations.iter().filter_map(|it| it.namespace.as_str().zip(it.name.as_str())).collect()
    }

    /// Its account, where its ARN shows it.
    pub fn account(&self) -> Option<&str> {
        account_in(self.arn.as_deref().or_else(|| known_start(self.partial_arn.as_ref()?))?)
    }

    /// Whether an ARN is its own: the same unknown, or one that ends in its name and has no other account.
    pub fn has_arn(&self, arn: &Node) -> bool {
        let id = arn.as_unknown().and_then(Unknown::id);
        let account = arn.as_str().or_else(|| known_start(arn.as_unknown()?)).and_then(account_in);
        id.is_some() && id == self.partial_arn.as_ref().and_then(Unknown::id)
            || role_name(arn) == Some(&self.name) && account.zip(self.account()).is_none_or(|(one, own)| one == own)
    }

    /// Whether an ARN that ends in its name has another path than its own.
    pub fn has_other_path(&self, arn: &Node) -> bool {
        let own = self.path.as_deref().or_else(|| path_in(self.arn.as_deref()?));
        own.zip(known_end(arn).and_then(path_in)).is_some_and(|(own, written)| own != written)
    }

    /// Whether its name is the one that it has in AWS.
    pub fn has_known_name(&self) -> bool {
        self.address.as_ref() != Some(&self.name)
    }

    /// Whether it is a role, and not a user, a group or a permission set.
    pub fn can_be_assumed(&self) -> bool {
        !["user/", "group/", "permission-set/"].iter().any(|start| self.name.starts_with(start))
    }

    /// Of its policies, its trust and who is given it.
    pub(crate) fn digest(&self) -> Option<Digest> {
        let parts = [
            digest_of_all(self.policies.iter().map(NamedPolicy::digest))?,
            digest_of_all(self.trust.iter().map(NamedPolicy::digest))?,
            digest_of_all(self.boundary.iter().map(NamedPolicy::digest))?,
            digest_of_all(self.associations.iter().map(Association::digest))?,
        ];
        Some(Digest::of(parts))
    }

    /// Adds inline policies.
    pub(crate) fn embed(&mut self, policies: impl IntoIterator<Item = NamedPolicy>) {
        self.policies.extend(policies.into_iter().map(NamedPolicy::embedded));
    }

    /// Its permission policies, and then its boundary.
    pub fn all_policies(&self) -> impl Iterator<Item = &NamedPolicy> + Clone {
        self.policies.iter().chain(&self.boundary)
    }
}

/// The name at the end of a role's ARN, however little else of that is known.
pub fn role_name(arn: &Node) -> Option<&str> {
    known_end(arn)?.split_once(":role/")?.1.rsplit('/').next()
}

fn known_end(arn: &Node) -> Option<&str> {
    match arn.as_unknown().and_then(|unknown| unknown.parts.last()) {
        Some(Part::Text(text)) => Some(text),
        _ => arn.as_str(),
    }
}

fn path_in(arn: &str) -> Option<&str> {
    arn.get(arn.find(":role/")? + ":role".len()..=arn.rfind('/')?)
}

fn known_start(arn: &Unknown) -> Option<&str> {
    if let Some(Part::Text(text)) = arn.parts.first() { Some(text) } else { None }
}

fn account_in(arn: &str) -> Option<&str> {
    Some(arn.split_once(":iam::")?.1.split_once(':')?.0)
}
