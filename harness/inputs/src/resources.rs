//! What Terraform's resources mean for IAM, whether source, a plan or a state gives them.

use seatrial_iam::PolicyKind;
use seatrial_source::{Node, Span};

use crate::assembly::{Assembly, Holder, Reference};
use crate::forms::document::is_policy;
use crate::{Inputs, NamedPolicy, Role, Unread};

/// What holds identity policies, by its word in the names of types and arguments.
pub(crate) const HOLDERS: [(&str, Holder); 3] =
    [("role", Holder::Role), ("user", Holder::User), ("group", Holder::Group)];
/// The arguments in which other resources hold a policy.
const POLICY_ARGUMENTS: [&str; 5] =
    ["policy", "inline_policy", "policy_document", "resource_policy", "access_policies"];
/// Services whose policies name no principal.
const IDENTITY_SERVICES: [&str; 3] = ["aws_iot_", "aws_ssoadmin_", "aws_transfer_"];
/// The starts of types that can make anything.
const OPAQUE: [&str; 5] = [
    "aws_cloudcontrolapi_resource",
    "aws_cloudformation_stack",
    "aws_serverlessapplicationrepository_",
    "awscc_iam_",
    "kustomization_resource",
];

/// One instance of a managed resource.
pub(crate) trait Resource {
    fn kind(&self) -> &str;

    fn address(&self) -> &str;

    fn span(&self) -> &Span;

    /// What finds it on both sides of a change: its name in AWS, or else its address.
    fn name(&self) -> String;

    /// Why it may not exist.
    fn doubt(&self) -> Option<&str>;

    /// Whether the source sets an argument, which the provider would otherwise compute.
    fn sets(&self, argument: &str) -> bool;

    /// An argument that is a known string.
    fn text(&self, argument: &str) -> Option<String>;

    /// The names that a list holds, or that its blocks have, if all are known.
    fn names(&self, argument: &str) -> Option<Vec<String>>;

    /// The policy document in an argument that is set.
    fn document(&self, argument: &str, kind: Option<PolicyKind>) -> Option<Node>;

    /// A role's own `inline_policy` blocks.
    fn inline_policies(&self) -> Vec<NamedPolicy>;

    /// The roles, users or groups that an argument names.
    fn holders(&self, argument: &str, holder: Holder) -> Vec<Reference>;

    /// The managed policies that an argument names, for the holder that another argument names.
    fn policies(&self, argument: &str, holder: Option<&str>) -> Vec<Reference>;
}

/// Adds what the resources declare to what `assembly` has, and finishes it. False if that gives no role and no policy.
pub(crate) fn read(resources: impl Iterator<Item = impl Resource>, assembly: Assembly, inputs: &mut Inputs) -> bool {
    let mut reader = Reader { assembly, others: Vec::new() };
    resources.for_each(|resource| reader.resource(&resource));
    let before = inputs.roles.len() + inputs.policies.len();
    reader.assembly.finish(inputs);
    inputs.policies.extend(reader.others);
    inputs.roles.len() + inputs.policies.len() > before
}

/// A *cannot tell* for a resource whose type may grant access in a way that is not read.
pub(crate) fn opaque(kind: &str, address: &str, span: &Span) -> Option<Unread> {
    let reason = || format!("`{address}` may grant access, and its type is not read");
    OPAQUE.iter().any(|start| kind.starts_with(start)).then(|| Unread::new(span.clone(), reason()))
}

struct Reader {
    assembly: Assembly,
    /// Policies that no identity holds.
    others: Vec<NamedPolicy>,
}

impl Reader {
    fn resource(&mut self, resource: &dyn Resource) {
        let iam = resource.kind().strip_prefix("aws_iam_").unwrap_or_default();
        let held = HOLDERS.into_iter().find_map(|(word, holder)| Some((word, holder, iam.strip_prefix(word)?)));
        let argument = |name: &str| format!("{}.{name}", resource.address());
        match (held, resource.kind()) {
            (Some((_, holder, "")), _) => self.holder(resource, holder),
            (Some((word, holder, "_policy")), _) => {
                let policy = policy(resource, "policy", PolicyKind::Identity);
                holders(resource, word, holder).for_each(|holder| self.assembly.inline(holder, policy.clone()));
            }
            (Some((word, holder, "_policy_attachment")), _) => self.attach(resource, word, holder),
            (Some((word, holder, "_policy_attachments_exclusive")), _) => {
                for holder in holders(resource, &format!("{word}_name"), holder) {
                    self.assembly.attach_only(holder, resource.policies("policy_arns", None), argument("policy_arns"));
                }
            }
            (Some((word, holder, "_policies_exclusive")), _) => {
                let holder = holders(resource, &format!("{word}_name"), holder).next();
                if let Some((holder, names)) = holder.zip(resource.names("policy_names")) {
                    self.assembly.inline_only(holder, names, argument("policy_names"));
                }
            }
            (_, "aws_iam_policy") => {
                let mut policy = policy(resource, "policy", PolicyKind::Identity).perhaps(resource.doubt());
                policy.arn = resource.text("arn");
                self.assembly.policy(vec![resource.address().to_owned(), format!("policy/{}", policy.name)], policy);
            }
            (_, "aws_iam_policy_attachment") => {
                HOLDERS.into_iter().for_each(|(word, holder)| self.attach(resource, &format!("{word}s"), holder));
            }
            (_, "aws_iam_user_group_membership") => self.join(resource, "user", "groups"),
            (_, "aws_iam_group_membership") => self.join(resource, "users", "group"),
            (_, "aws_eks_pod_identity_association") => {
                let account = resource.text("namespace").zip(resource.text("service_account"));
                if let Some((role, (namespace, name))) = resource.holders("role_arn", Holder::Role).pop().zip(account) {
                    self.assembly.serve(role, &namespace, &name);
                }
            }
            (_, "aws_organizations_policy") => {
                let kind = match resource.text("type").as_deref() {
                    None | Some("SERVICE_CONTROL_POLICY") => PolicyKind::Scp,
                    Some("RESOURCE_CONTROL_POLICY") => PolicyKind::Rcp,
                    Some(_) => return,
                };
                self.others.push(policy(resource, "content", kind).perhaps(resource.doubt()));
            }
            (_, kind) if kind.starts_with("aws_") && iam.is_empty() => self.others.extend(other_policy(resource)),
            _ => {}
        }
    }

    fn holder(&mut self, resource: &dyn Resource, holder: Holder) {
        let address = resource.address();
        let mut role = Role::new(holder.name(&resource.name()), resource.span().clone());
        role.arn = resource.text("arn");
        role.trust = (holder == Holder::Role).then(|| policy(resource, "assume_role_policy", PolicyKind::Trust));
        let own_name = resource.text("name").map(|name| holder.name(&name));
        self.assembly.role(own_name.into_iter().chain([address.to_owned()]).collect(), role);

        let this = || Reference::declared(address, resource.span()).perhaps(resource.doubt());
        for boundary in resource.policies("permissions_boundary", None) {
            self.assembly.bound(this(), boundary);
        }
        resource.inline_policies().into_iter().for_each(|policy| self.assembly.inline(this(), policy));
        if let Some(names) = resource.names("inline_policy").filter(|_| resource.sets("inline_policy")) {
            self.assembly.inline_only(this(), names, format!("{address}.inline_policy"));
        }
        let attached = resource.policies("managed_policy_arns", None);
        if resource.sets("managed_policy_arns") {
            self.assembly.attach_only(this(), attached, format!("{address}.managed_policy_arns"));
        } else {
            attached.into_iter().for_each(|policy| self.assembly.attach(this(), policy));
        }
    }

    fn attach(&mut self, resource: &dyn Resource, argument: &str, holder: Holder) {
        let Some(policy) = resource.policies("policy_arn", Some(argument)).pop() else { return };
        holders(resource, argument, holder).for_each(|holder| self.assembly.attach(holder, policy.clone()));
    }

    /// One of the two arguments is a single name.
    fn join(&mut self, resource: &dyn Resource, users: &str, groups: &str) {
        let (users, groups) =
            (Vec::from_iter(holders(resource, users, Holder::User)), resource.holders(groups, Holder::Group));
        let count = users.len().max(groups.len());
        for (user, group) in users.iter().cycle().zip(groups.iter().cycle()).take(count) {
            self.assembly.join(user.clone(), group.clone());
        }
    }
}

/// A resource that may not exist may make no link.
fn holders<'a>(
    resource: &'a dyn Resource,
    argument: &str,
    holder: Holder,
) -> impl Iterator<Item = Reference> + use<'a> {
    resource.holders(argument, holder).into_iter().map(|reference| reference.perhaps(resource.doubt()))
}

fn policy(resource: &dyn Resource, argument: &str, kind: PolicyKind) -> NamedPolicy {
    let absent = || Node::unknown(format!("`{}.{argument}` has no value", resource.address()), resource.span().clone());
    NamedPolicy::new(resource.name(), resource.document(argument, Some(kind)).unwrap_or_else(absent), kind)
}

/// A policy on a bucket, a key, a queue or the like.
fn other_policy(resource: &dyn Resource) -> Option<NamedPolicy> {
    let (argument, written) =
        POLICY_ARGUMENTS.into_iter().find_map(|name| Some((name, resource.document(name, None)?)))?;
    let kind = resource.kind();
    let is_meant = match written.as_unknown() {
        Some(_) => !kind.contains("lifecycle"),
        None => is_policy(&written),
    };
    let is_identity = IDENTITY_SERVICES.iter().any(|start| kind.starts_with(start));
    let kind = if is_identity { PolicyKind::Identity } else { PolicyKind::Resource };
    is_meant.then(|| policy(resource, argument, kind).on_resource(resource.kind()).perhaps(resource.doubt()))
}
