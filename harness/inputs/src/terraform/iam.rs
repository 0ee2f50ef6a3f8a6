//! The AWS provider's resources to roles and policies. A link is followed by reference, and else by name.

use std::collections::HashSet;

use seatrial_iam::PolicyKind;
use seatrial_source::Node;
use seatrial_terraform::{Configuration, Resource, Value};

use super::document;
use crate::assembly::{Assembly, Holder, Reference};
use crate::{Inputs, NamedPolicy, Role, Unread};

/// The arguments in which other resources hold a policy.
const POLICY_ARGUMENTS: [&str; 5] =
    ["policy", "inline_policy", "policy_document", "resource_policy", "access_policies"];
/// What holds identity policies, by its word in the names of types and arguments.
const HOLDERS: [(&str, Holder); 3] = [("role", Holder::Role), ("user", Holder::User), ("group", Holder::Group)];

pub(super) fn read(configuration: &Configuration, inputs: &mut Inputs) {
    let mut reader = Reader { configuration, assembly: Assembly::default(), others: Vec::new(), lent: HashSet::new() };
    let managed = || configuration.resources().iter().filter(|resource| !resource.is_data);
    for resource in managed() {
        reader.resource(resource);
        if resource.kind.starts_with("awscc_iam_") || resource.kind == "aws_cloudformation_stack" {
            let reason = format!("`{}` may hold IAM policies, and its type is not read", resource.address);
            inputs.unread.push(Unread::new(resource.span.clone(), reason));
        }
    }
    for resource in managed().filter(|resource| resource.kind == "aws_iam_policy") {
        let mut policy = policy(resource, "policy", PolicyKind::Identity, None);
        policy.arn = text(&resource.body, "arn").map(str::to_owned);
        let keys = vec![resource.address.clone(), format!("policy/{}", policy.name)];
        match reader.lent.contains(resource.address.as_str()) {
            true => reader.assembly.text(keys, policy),
            false => reader.assembly.policy(keys, policy),
        }
    }
    let before = inputs.roles.len() + inputs.policies.len();
    reader.assembly.finish(inputs);
    inputs.policies.extend(reader.others);
    if inputs.roles.len() + inputs.policies.len() == before {
        inputs.policies.extend(loose_documents(configuration));
    }
}

/// A module that creates no policy may render one, for its outputs.
fn loose_documents(configuration: &Configuration) -> Vec<NamedPolicy> {
    let of_output = |(name, value): (&String, &Value)| {
        let name = format!("output.{name}");
        document::find(value).into_iter().map(move |node| NamedPolicy::bare(&name, node))
    };
    let outputs: Vec<_> = configuration.outputs().iter().flat_map(of_output).collect();
    let documents =
        configuration.resources().iter().filter(|it| it.kind == "aws_iam_policy_document" && outputs.is_empty());
    let named = |it: &Resource| {
        Some(NamedPolicy::bare(&it.address, document::tree(it.body.get("json")?, None, it.doubt.as_deref())))
    };
    let documents: Vec<_> = documents.filter_map(named).collect();
    [outputs, documents].concat()
}

struct Reader<'a> {
    configuration: &'a Configuration,
    assembly: Assembly,
    /// Policies that no identity holds.
    others: Vec<NamedPolicy>,
    /// Policies that a role may or may not hold. It gets a copy whose statements are in doubt.
    lent: HashSet<&'a str>,
}

impl<'a> Reader<'a> {
    fn resource(&mut self, resource: &'a Resource) {
        let body = &resource.body;
        let iam = resource.kind.strip_prefix("aws_iam_").unwrap_or_default();
        let held = HOLDERS.into_iter().find_map(|(word, holder)| Some((word, holder, iam.strip_prefix(word)?)));
        match (held, resource.kind.as_str()) {
            (Some((_, holder, "")), _) => self.holder(resource, holder),
            (Some((word, holder, "_policy")), _) => {
                for (holder, doubt) in self.holders(body, word, holder) {
                    self.assembly.inline(holder, policy(resource, "policy", PolicyKind::Identity, doubt.as_deref()));
                }
            }
            (Some((word, holder, "_policy_attachment")), _) => self.attach_all(resource, word, holder, "policy_arn"),
            (Some((word, holder, "_policy_attachments_exclusive")), _) => {
                self.attach_all(resource, &format!("{word}_name"), holder, "policy_arns");
            }
            (_, "aws_iam_policy_attachment") => {
                HOLDERS
                    .into_iter()
                    .for_each(|(word, holder)| self.attach_all(resource, &format!("{word}s"), holder, "policy_arn"));
            }
            (_, "aws_iam_user_group_membership") => self.join(resource, "user", "groups"),
            (_, "aws_iam_group_membership") => self.join(resource, "users", "group"),
            (_, "aws_eks_pod_identity_association") => {
                let account = text(body, "namespace").zip(text(body, "service_account"));
                if let (Some((role, _)), Some((namespace, name))) =
                    (self.holders(body, "role_arn", Holder::Role).pop(), account)
                {
                    self.assembly.serve(role, namespace, name);
                }
            }
            (_, "aws_organizations_policy") => match text(body, "type") {
                None | Some("SERVICE_CONTROL_POLICY") => {
                    self.others.push(policy(resource, "content", PolicyKind::Scp, None))
                }
                Some("RESOURCE_CONTROL_POLICY") => self.others.push(policy(resource, "content", PolicyKind::Rcp, None)),
                Some(_) => {}
            },
            (_, kind) if kind.starts_with("aws_") && iam.is_empty() => self.others.extend(other_policy(resource)),
            _ => self.annotated_role(resource),
        }
    }

    fn holder(&mut self, resource: &'a Resource, holder: Holder) {
        let body = &resource.body;
        let mut role = Role::new(holder.name(name(resource)), resource.span.clone());
        role.arn = text(body, "arn").map(str::to_owned);
        role.trust = (holder == Holder::Role).then(|| policy(resource, "assume_role_policy", PolicyKind::Trust, None));
        self.assembly.role(vec![resource.address.clone()], role);
        let this = Reference::declared(&resource.address, &resource.span);
        if let Some(boundary) = given(body, "permissions_boundary") {
            self.assembly.bound(this.clone(), self.policy(boundary));
        }
        for (block, doubt) in elements(body, "inline_policy") {
            let Some(written) = given(block, "policy") else { continue };
            let document =
                document::tree(written, Some(PolicyKind::Identity), doubt.as_deref().or(resource.doubt.as_deref()));
            let name = text(block, "name").unwrap_or(&resource.address);
            self.assembly.inline(this.clone(), NamedPolicy::new(name, document, PolicyKind::Identity));
        }
        for (arn, doubt) in elements(body, "managed_policy_arns") {
            self.attach(&this, arn, doubt.as_deref().or(resource.doubt.as_deref()));
        }
    }

    fn attach_all(&mut self, resource: &'a Resource, holders: &str, holder: Holder, arns: &str) {
        for (holder, of_holder) in self.holders(&resource.body, holders, holder) {
            for (arn, of_arn) in elements(&resource.body, arns) {
                self.attach(&holder, arn, of_holder.as_deref().or(of_arn.as_deref()).or(resource.doubt.as_deref()));
            }
        }
    }

    fn attach(&mut self, holder: &Reference, arn: &Value, doubt: Option<&str>) {
        let declared = self.configuration.source_of(arn).filter(|it| it.kind == "aws_iam_policy" && !it.is_data);
        match (doubt, declared) {
            (None, _) => self.assembly.attach(holder.clone(), self.policy(arn)),
            (Some(_), Some(declared)) => {
                let key = format!("perhaps {}", declared.address);
                if self.lent.insert(&declared.address) {
                    self.assembly.text(vec![key.clone()], policy(declared, "policy", PolicyKind::Identity, doubt));
                }
                self.assembly.attach(holder.clone(), Reference::declared(key, arn.span()));
            }
            (Some(why), None) => {
                let reason = format!("the policy may not be attached: {why}");
                self.assembly.attach(holder.clone(), Reference::unknown(reason, arn.span()));
            }
        }
    }

    /// One of the two arguments is a single name.
    fn join(&mut self, resource: &Resource, users: &str, groups: &str) {
        let groups = self.holders(&resource.body, groups, Holder::Group);
        for (user, of_user) in self.holders(&resource.body, users, Holder::User) {
            for (group, of_group) in &groups {
                let doubt = of_user.as_deref().or(of_group.as_deref()).or(resource.doubt.as_deref());
                let group = doubt.map_or_else(|| group.clone(), |why| Reference::unknown(why, &resource.span));
                self.assembly.join(user.clone(), group);
            }
        }
    }

    /// IRSA: a ServiceAccount names its role in an annotation.
    fn annotated_role(&mut self, resource: &Resource) {
        let is_account = resource.kind.starts_with("kubernetes_service_account");
        for metadata in resource.body.all("metadata").into_iter().filter(|_| is_account) {
            let roles =
                metadata.get("annotations").map(|it| self.holders(it, "eks.amazonaws.com/role-arn", Holder::Role));
            let namespace = metadata.get("namespace").map_or(Some("default"), Value::as_str);
            if let (Some((role, _)), Some(namespace), Some(name)) =
                (roles.unwrap_or_default().pop(), namespace, text(metadata, "name"))
            {
                self.assembly.serve(role, namespace, name);
            }
        }
    }

    /// The roles, users or groups that an argument names, each with the doubt that it does.
    fn holders(&self, block: &Value, argument: &str, holder: Holder) -> Vec<(Reference, Option<String>)> {
        let reference = |value: &Value| match self.configuration.source_of(value) {
            Some(it) if HOLDERS.iter().any(|(word, _)| it.kind.strip_prefix("aws_iam_") == Some(word)) => {
                match it.body.get("name").filter(|_| it.is_data) {
                    Some(name) => Reference::to(&name.to_node()).to_a(holder),
                    None => Reference::declared(&it.address, value.span()),
                }
            }
            _ => Reference::to(&value.to_node()).to_a(holder),
        };
        elements(block, argument).into_iter().map(|(value, doubt)| (reference(value), doubt)).collect()
    }

    fn policy(&self, arn: &Value) -> Reference {
        let source = self.configuration.source_of(arn).filter(|it| it.kind == "aws_iam_policy");
        match (source, source.and_then(|it| text(&it.body, "name"))) {
            (Some(source), _) if !source.is_data => Reference::declared(&source.address, arn.span()),
            (_, Some(name)) if !arn.is_known() => Reference::named(format!("policy/{name}"), arn.span()),
            _ => Reference::to(&arn.to_node()),
        }
    }
}

/// A policy on a bucket, a key, a queue or the like.
fn other_policy(resource: &Resource) -> Option<NamedPolicy> {
    let (argument, written) =
        POLICY_ARGUMENTS.into_iter().find_map(|name| Some((name, given(&resource.body, name)?)))?;
    let kind = resource.kind.as_str();
    let kind = match document::find(written).first() {
        Some(document) => PolicyKind::infer(document),
        None if written.is_known() || kind.contains("lifecycle") => return None,
        None if kind.ends_with("_policy") || kind == "aws_kms_key" => PolicyKind::Resource,
        None => return None,
    };
    Some(policy(resource, argument, kind, None))
}

fn given<'v>(block: &'v Value, argument: &str) -> Option<&'v Value> {
    block.get(argument).filter(|value| value.as_str() != Some(""))
}

fn text<'v>(block: &'v Value, argument: &str) -> Option<&'v str> {
    given(block, argument)?.as_str()
}

/// The elements of a list, or the one value, each with the doubt that it is there.
fn elements<'v>(block: &'v Value, argument: &str) -> Vec<(&'v Value, Option<String>)> {
    let each = |value: &'v Value| value.optional().map_or((value, None), |like| (like, value.why_unknown()));
    block.all(argument).into_iter().map(each).filter(|(value, _)| value.as_str() != Some("")).collect()
}

/// The name that a plan of the same source gives it.
fn name(resource: &Resource) -> &str {
    text(&resource.body, "name").unwrap_or(&resource.address)
}

fn policy(resource: &Resource, argument: &str, kind: PolicyKind, doubt: Option<&str>) -> NamedPolicy {
    // A role that does not exist has no trust policy to get wrong.
    let doubt = doubt.or(resource.doubt.as_deref().filter(|_| kind != PolicyKind::Trust));
    let absent = || Node::unknown(format!("`{}.{argument}` has no value", resource.address), resource.span.clone());
    NamedPolicy::new(
        name(resource),
        resource.body.get(argument).map_or_else(absent, |it| document::tree(it, Some(kind), doubt)),
        kind,
    )
}
