//! Everything that a set of files holds.

use seatrial_iam::{Policy, PolicyKind};
use seatrial_source::{InputError, Span};
use seatrial_terraform::Configuration;

use crate::forms::cloudformation::Parameters;
use crate::policy::gather;
use crate::{LoadOptions, NamedPolicy, Object, Role, link};

/// What was read, and what could not be.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Inputs {
    /// Kubernetes-style objects in the order written, with lists opened.
    pub objects: Vec<Object>,
    /// The IAM policies that belong to none of `roles`.
    pub policies: Vec<NamedPolicy>,
    /// IAM roles.
    pub roles: Vec<Role>,
    /// Terraform root modules that were read as source.
    pub terraform: Vec<Configuration>,
    /// What may bear on a verdict and could not be read.
    pub unread: Vec<Unread>,
    /// What was not read, and is known or said to bear on no verdict.
    pub set_aside: Vec<Unread>,
    /// Every file that was met.
    pub files: Vec<SeenFile>,
    /// What they were loaded with.
    pub(crate) options: LoadOptions,
    pub(crate) parameters: Parameters,
    /// What each plan starts from.
    pub(crate) priors: Vec<Prior>,
}

/// The state that a plan starts from, and the plan.
#[derive(Debug, Clone)]
pub(crate) struct Prior {
    pub(crate) plan: Span,
    pub(crate) inputs: Inputs,
}

/// Something that may bear on a verdict and could not be read: a *cannot tell*.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unread {
    pub span: Span,
    /// One lowercase line.
    pub reason: String,
    /// What would settle it.
    pub help: Option<String>,
}

/// A file, and what became of it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeenFile {
    pub name: String,
    /// False if it was passed over, or could not be read.
    pub read: bool,
    /// What it holds, or why it was not read.
    pub detail: String,
}

impl Unread {
    /// Something at a place that could not be read.
    pub fn new(span: Span, reason: impl Into<String>) -> Self {
        Self { span, reason: reason.into(), help: None }
    }

    /// Adds what would settle it.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl Inputs {
    /// Adds what other files hold. A role gets the text of an attached policy from either side.
    pub fn extend(&mut self, other: Inputs) {
        self.append(other);
        link::attach_supplied_policies(self);
    }

    pub(crate) fn append(&mut self, other: Inputs) {
        let Inputs { objects, policies, roles, terraform, unread, set_aside, files, options: _, parameters, priors } =
            other;
        self.objects.extend(objects);
        self.policies.extend(policies);
        self.roles.extend(roles);
        self.terraform.extend(terraform);
        self.unread.extend(unread);
        self.set_aside.extend(set_aside);
        self.parameters.append(parameters);
        self.files.extend(files);
        self.priors.extend(priors);
    }

    /// The same inputs with each Terraform plan's state before the change. `None` if there is no plan.
    pub fn before(&self) -> Option<Inputs> {
        if self.priors.is_empty() {
            return None;
        }
        let outside_plans =
            |span: &Span| !self.priors.iter().any(|prior| prior.plan.file().name() == span.file().name());
        let mut before = Inputs { priors: Vec::new(), ..self.clone() };
        before.objects.retain(|object| outside_plans(object.span()));
        before.policies.retain(|policy| outside_plans(policy.span()));
        before.unread.retain(|unread| outside_plans(&unread.span));
        let (kept, planned): (Vec<_>, Vec<_>) = before.roles.into_iter().partition(|role| outside_plans(&role.span));
        before.roles = kept;
        let supplied = planned.iter().flat_map(Role::all_policies).filter(|policy| outside_plans(policy.span()));
        let supplied: Vec<_> = supplied.cloned().collect();
        for prior in &self.priors {
            let mut inputs = prior.inputs.clone();
            link::attach_from(&mut inputs, &supplied);
            before.append(inputs);
        }
        link::attach_supplied_policies(&mut before);
        Some(before)
    }

    /// The policies that an option such as `--scp` names, read as that kind. For `Trust` these include the roles' trust
    /// policies, and otherwise their permission policies. Whatever was unread counts as an unknown policy.
    ///
    /// # Errors
    /// If a policy is malformed, or there is none.
    pub fn policies_as(&self, kind: PolicyKind) -> Result<Vec<Policy>, Vec<InputError>> {
        let of_roles = self.roles.iter().flat_map(|role| match kind {
            PolicyKind::Trust => role.trust.as_slice(),
            _ => &role.policies,
        });
        let mut named: Vec<_> = self.policies.iter().chain(of_roles).collect();
        if named.iter().any(|policy| policy.kind == kind) {
            // A folder may hold a role's trust policy beside its permissions, and a template a queue's policy.
            let is_meant =
                |policy: &NamedPolicy| !policy.is_placed() && ![kind, policy.kind].contains(&PolicyKind::Trust);
            named.retain(|policy| policy.kind == kind || is_meant(policy));
        }
        let mut policies = gather(named.into_iter().map(|policy| policy.as_kind(kind)))?;
        policies.extend(self.unread.iter().map(|unread| Policy::unknown(unread.reason.clone(), unread.span.clone())));
        if policies.is_empty() {
            let place = match self.files.as_slice() {
                [file] => format!("`{}`", file.name),
                _ => "the files given".to_owned(),
            };
            return Err(vec![InputError::new(format!("found no IAM policy in {place}"))]);
        }
        Ok(policies)
    }
}
