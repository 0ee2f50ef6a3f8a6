//! IAM policies and roles, as files name them.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_source::{InputError, Node, Span, Value};

use crate::forms::document;
use crate::forms::fields::{entry, string};

type Parsed = Result<Policy, Vec<InputError>>;

/// A policy document and its name. It is parsed on demand, so that the caller decides what a malformed one means.
/// Cloning is cheap.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NamedPolicy {
    /// Its name in AWS, its address in Terraform, or its file.
    pub name: String,
    /// The ARN of a managed policy, where it is known.
    pub arn: Option<String>,
    /// Told from the place that holds it, or else from its content.
    pub kind: PolicyKind,
    /// Whether it is embedded in a role, and so counts toward that role's quota.
    pub inline: bool,
    pub(crate) origin: Origin,
    document: Arc<Document>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// A field that fixes its kind.
    Placed,
    /// A document with nothing around it.
    Bare,
    /// An ARN whose text is not at hand.
    Reference,
    /// Grants that a tool generates, whose text is not at hand.
    Generated,
}

#[derive(Debug)]
struct Document {
    node: Node,
    /// Why the text is not JSON.
    malformed: Option<InputError>,
    parsed: OnceLock<(PolicyKind, Parsed)>,
}

impl NamedPolicy {
    /// A policy from a tree, from JSON in a string (URL-encoded or not), from a bare list of statements, or unknown.
    pub(crate) fn new(name: impl Into<String>, document: Node, kind: PolicyKind) -> Self {
        let span = document.span.clone();
        let (node, malformed) = match document::open(document).and_then(document::within_limit) {
            Ok(node) => (node, None),
            Err(error) => (Node::unknown(error.message.clone(), span), Some(error)),
        };
        let document = Arc::new(Document { node, malformed, parsed: OnceLock::new() });
        Self { name: name.into(), arn: None, kind, inline: false, origin: Origin::Placed, document }
    }

    /// A managed policy that is attached by its ARN. It stays unknown unless another input supplies its text.
    pub(crate) fn by_arn(arn: impl Into<String>, span: Span) -> Self {
        let arn = arn.into();
        let name = arn.rsplit('/').next().unwrap_or_default();
        let reason = format!(
            "the text of the managed policy `{arn}` was not supplied \
             (save `aws iam get-policy-version` as `{name}.json` and pass that too)"
        );
        let policy = Self::new(name, Node::unknown(reason, span), PolicyKind::Identity);
        Self { arn: Some(arn), origin: Origin::Reference, ..policy }
    }

    /// The managed policy whose ARN is this value.
    pub(crate) fn named_by(arn: &Node) -> Self {
        match arn.as_str() {
            Some(text) => Self::by_arn(text, arn.span.clone()),
            None => {
                let reason = format!("a policy's ARN must be a string, and this is {}", arn.kind());
                Self::new("an attached policy", Node::unknown(reason, arn.span.clone()), PolicyKind::Identity)
            }
        }
    }

    /// A policy that a tool generates. It may allow anything, and denies nothing.
    pub(crate) fn generated(name: String, reason: String, span: &Span) -> Self {
        let unknown = Node::unknown(reason, span.clone());
        let statement =
            vec![entry("Effect", string("Allow", span)), entry("Action", unknown.clone()), entry("Resource", unknown)];
        let statements = Node::new(Value::List(vec![Node::new(Value::Map(statement), span.clone())]), span.clone());
        Self { origin: Origin::Generated, ..Self::new(name, statements, PolicyKind::Identity) }
    }

    /// The policy as it counts where there is a doubt that it applies at all.
    pub(crate) fn perhaps(self, doubt: Option<&str>) -> Self {
        let Some(why) = doubt.filter(|_| self.document.malformed.is_none()) else { return self };
        let document = match self.kept_elsewhere() {
            Some(_) => Node::unknown(format!("the policy may not be attached: {why}"), self.span().clone()),
            None => document::doubt(self.document().clone(), why),
        };
        Self { inline: self.inline, ..Self::new(&self.name, document, self.kind) }
    }

    /// The policy as a resource of this type holds it. Buckets and keys want to be named in theirs.
    pub(crate) fn on_resource(self, resource_type: &str) -> Self {
        let wants_name =
            ["aws_s3", "aws_kms_", "AWS::S3::", "AWS::KMS::"].iter().any(|it| resource_type.starts_with(it));
        if self.kind != PolicyKind::Resource || wants_name || self.document.malformed.is_some() {
            return self;
        }
        Self::new(&self.name, document::on_own_resource(self.document().clone()), self.kind)
    }

    pub(crate) fn embedded(self) -> Self {
        Self { inline: true, ..self }
    }

    pub(crate) fn placed_as(self, kind: PolicyKind) -> Self {
        Self { kind, ..self }
    }

    /// What names a policy whose text is kept outside the files: a managed policy's ARN, or a tool's preset. Where both
    /// sides of a change have the same one, the change does not touch it.
    pub fn kept_elsewhere(&self) -> Option<&str> {
        match self.origin {
            Origin::Reference => self.arn.as_deref(),
            Origin::Generated => Some(&self.name),
            Origin::Placed | Origin::Bare => None,
        }
    }

    /// A document with nothing around it to say what it is for.
    pub(crate) fn bare(name: impl Into<String>, document: Node) -> Self {
        let policy = Self::new(name, document, PolicyKind::Identity);
        Self { kind: PolicyKind::infer(policy.document()), origin: Origin::Bare, ..policy }
    }

    /// False for a bare document, whose kind is a guess that an option may overrule.
    pub fn is_placed(&self) -> bool {
        self.origin != Origin::Bare
    }

    /// The same for all clones of one policy, while any of them lives.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.document).addr()
    }

    pub(crate) fn has_text_of(&self, other: &Self) -> bool {
        self.id() == other.id() || self.document().to_json().is_ok_and(|own| Ok(own) == other.document().to_json())
    }

    /// The document's tree.
    pub fn document(&self) -> &Node {
        &self.document.node
    }

    /// The whole document.
    pub fn span(&self) -> &Span {
        &self.document.node.span
    }

    /// The policy, as its own kind.
    ///
    /// # Errors
    /// If it is malformed.
    pub fn policy(&self) -> Parsed {
        self.as_kind(self.kind)
    }

    /// The policy, as a given kind.
    ///
    /// # Errors
    /// If it is malformed as that kind.
    pub fn as_kind(&self, kind: PolicyKind) -> Parsed {
        if let Some(error) = &self.document.malformed {
            return Err(vec![error.clone()]);
        }
        let parse = || match self.document().as_unknown() {
            Some(unknown) => Ok(Policy::unknown(unknown.reason.clone(), self.span().clone())),
            None => Policy::parse(self.document(), kind),
        };
        match self.document.parsed.get_or_init(|| (kind, parse())) {
            (first, parsed) if *first == kind => parsed.clone(),
            _ => parse(),
        }
    }
}

/// An IAM role and the policies that bind it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Role {
    /// Its name in AWS where that is known; otherwise what the file calls it.
    pub name: String,
    pub span: Span,
    pub arn: Option<String>,
    /// Inline and attached.
    pub policies: Vec<NamedPolicy>,
    /// Absent where a tool generates it, or the role is defined elsewhere.
    pub trust: Option<NamedPolicy>,
    pub boundary: Option<NamedPolicy>,
    /// The namespace and name of each service account that the file says it is for.
    pub service_accounts: Vec<(String, String)>,
    /// Whether its file only names it, to give it a policy.
    pub(crate) is_only_named: bool,
    /// Its file, or the root module that it is part of.
    pub(crate) home: PathBuf,
}

impl Role {
    /// A role with no policy.
    pub fn new(name: impl Into<String>, span: Span) -> Self {
        Self {
            name: name.into(),
            is_only_named: false,
            home: span.file().name().into(),
            span,
            arn: None,
            policies: Vec::new(),
            trust: None,
            boundary: None,
            service_accounts: Vec::new(),
        }
    }

    /// Its permission policies and its boundary.
    ///
    /// # Errors
    /// With every fault of every one of them.
    pub fn policy_set(&self) -> Result<PolicySet, Vec<InputError>> {
        let all = self.policies.iter().chain(&self.boundary);
        let mut identity = gather(all.map(|policy| policy.as_kind(PolicyKind::Identity)))?;
        let boundary = self.boundary.as_ref().and_then(|_| identity.pop());
        Ok(PolicySet { identity, boundary, ..PolicySet::default() })
    }

    /// Adds inline policies.
    pub(crate) fn embed(&mut self, policies: impl IntoIterator<Item = NamedPolicy>) {
        self.policies.extend(policies.into_iter().map(NamedPolicy::embedded));
    }

    pub(crate) fn all_policies(&self) -> impl Iterator<Item = &NamedPolicy> {
        self.policies.iter().chain(&self.boundary)
    }
}

/// Every policy, or every fault.
pub(crate) fn gather(results: impl Iterator<Item = Parsed>) -> Result<Vec<Policy>, Vec<InputError>> {
    let (mut policies, mut errors) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(policy) => policies.push(policy),
            Err(faults) => errors.extend(faults),
        }
    }
    if errors.is_empty() { Ok(policies) } else { Err(errors) }
}
