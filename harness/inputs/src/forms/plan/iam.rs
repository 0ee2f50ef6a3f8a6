//! The AWS provider's resources to roles and policies.

use std::collections::{HashMap, HashSet};

use seatrial_iam::PolicyKind;
use seatrial_source::Node;

use super::configuration::Configuration;
use super::instance::Instance;
use crate::assembly::{Assembly, Holder, Reference};
use crate::forms::fields::{self, is_set};
use crate::{Inputs, NamedPolicy, Role};

/// Resources whose `policy` is a resource-based policy.
const RESOURCE_POLICIES: &[&str] = &[
    "aws_ecr_repository_policy",
    "aws_efs_file_system_policy",
    "aws_kms_key",
    "aws_kms_key_policy",
    "aws_s3_bucket_policy",
    "aws_secretsmanager_secret_policy",
    "aws_sns_topic_policy",
    "aws_sqs_queue_policy",
];

/// Reads `instances`. `earlier` is the state that they come from.
pub(super) fn read<'a>(
    instances: &'a [Instance<'a>],
    earlier: &[Instance<'_>],
    configuration: Configuration<'a>,
    inputs: &mut Inputs,
) {
    let mut names = HashMap::<_, usize>::new();
    for role in instances.iter().filter(|instance| instance.kind == "aws_iam_role" && !instance.is_data) {
        *names.entry(role.text("name")).or_default() += 1;
    }
    let mut reader = Reader {
        configuration,
        assembly: Assembly::default(),
        others: Vec::new(),
        separate: Separate::of(instances),
        once_separate: Separate::of(earlier),
        shared_names: names.into_iter().filter(|(_, count)| *count > 1).filter_map(|(name, _)| name).collect(),
        data_names: instances
            .iter()
            .filter(|i| i.is_data)
            .filter_map(|i| Some((i.address.as_str(), i.text("name")?)))
            .collect(),
    };
    for instance in instances {
        reader.instance(instance);
    }
    let before = inputs.roles.len() + inputs.policies.len();
    reader.assembly.finish(inputs);
    inputs.policies.extend(reader.others);

    if inputs.roles.len() + inputs.policies.len() == before {
        // A module that only renders documents, for its outputs.
        let documents = instances.iter().filter(|instance| instance.kind == "aws_iam_policy_document");
        inputs.policies.extend(documents.filter_map(|data| Some(NamedPolicy::bare(&data.address, data.get("json")?))));
    }
}

/// What resources other than the role itself put on each role. The role's `inline_policy` and `managed_policy_arns`
/// repeat these, and in a plan they repeat them as they were before it.
#[derive(Default)]
struct Separate {
    /// A role's name with an inline policy's name or an attached ARN.
    held: HashSet<(String, String)>,
    /// A role's name with the attribute that another resource takes sole charge of.
    exclusive: HashSet<(String, &'static str)>,
}

impl Separate {
    fn of(instances: &[Instance<'_>]) -> Self {
        let mut separate = Self::default();
        for instance in instances.iter().filter(|instance| !instance.is_data) {
            let pair = |role, policy| instance.text(role).zip(instance.text(policy));
            let sole = |attribute| instance.text("role_name").map(|role| (role, attribute));
            match instance.kind {
                "aws_iam_role_policy" => separate.held.extend(pair("role", "name")),
                "aws_iam_role_policy_attachment" => separate.held.extend(pair("role", "policy_arn")),
                "aws_iam_policy_attachment" => separate.held.extend(
                    (elements(instance, "roles").iter())
                        .filter_map(|role| Some((role.as_str()?.to_owned(), instance.text("policy_arn")?))),
                ),
                "aws_iam_role_policies_exclusive" => separate.exclusive.extend(sole("inline_policy")),
                "aws_iam_role_policy_attachments_exclusive" => separate.exclusive.extend(sole("managed_policy_arns")),
                _ => {}
            }
        }
        separate
    }
}

struct Reader<'a> {
    configuration: Configuration<'a>,
    assembly: Assembly,
    /// Policies that are attached to something other than an identity.
    others: Vec<NamedPolicy>,
    separate: Separate,
    once_separate: Separate,
    /// Names that several roles have, in different accounts.
    shared_names: HashSet<String>,
    /// The name that each data source looks up.
    data_names: HashMap<&'a str, String>,
}

impl Reader<'_> {
    fn instance(&mut self, instance: &Instance<'_>) {
        let keys = vec![instance.address.clone()];
        match instance.kind {
            "aws_iam_policy" if instance.is_data => {
                self.assembly.text(keys, policy(instance, "policy", PolicyKind::Identity))
            }
            _ if instance.is_data => {}
            "aws_iam_policy" => self.assembly.policy(keys, policy(instance, "policy", PolicyKind::Identity)),
            "aws_iam_role" => self.role(instance),
            "aws_iam_user" => self.holder(instance, Holder::User),
            "aws_iam_group" => self.holder(instance, Holder::Group),
            "aws_iam_role_policy" => self.inline(instance, "role", Holder::Role),
            "aws_iam_user_policy" => self.inline(instance, "user", Holder::User),
            "aws_iam_group_policy" => self.inline(instance, "group", Holder::Group),
            "aws_iam_role_policy_attachment" => self.attach(instance, "role", Holder::Role),
            "aws_iam_user_policy_attachment" => self.attach(instance, "user", Holder::User),
            "aws_iam_group_policy_attachment" => self.attach(instance, "group", Holder::Group),
            "aws_iam_policy_attachment" => {
                for (attribute, holder) in [("roles", Holder::Role), ("users", Holder::User), ("groups", Holder::Group)]
                {
                    self.attach(instance, attribute, holder);
                }
            }
            "aws_iam_role_policy_attachments_exclusive" => {
                for role in self.holders(instance, "role_name", Holder::Role) {
                    for policy in self.references(instance, "policy_arns", "aws_iam_policy", None) {
                        self.assembly.attach(role.clone(), policy);
                    }
                }
            }
            "aws_iam_user_group_membership" => self.join(instance, "user", "groups"),
            "aws_iam_group_membership" => self.join(instance, "users", "group"),
            "aws_eks_pod_identity_association" => {
                let account = instance.text("namespace").zip(instance.text("service_account"));
                if let (Some(role), Some((namespace, name))) =
                    (self.holders(instance, "role_arn", Holder::Role).pop(), account)
                {
                    self.assembly.serve(role, &namespace, &name);
                }
            }
            "aws_organizations_policy" => match instance.text("type").as_deref() {
                None | Some("SERVICE_CONTROL_POLICY") => self.others.push(policy(instance, "content", PolicyKind::Scp)),
                Some("RESOURCE_CONTROL_POLICY") => self.others.push(policy(instance, "content", PolicyKind::Rcp)),
                Some(_) => {}
            },
            kind if RESOURCE_POLICIES.contains(&kind) && self.is_given(instance, "policy") => {
                self.others.push(policy(instance, "policy", PolicyKind::Resource));
            }
            _ => {}
        }
    }

    /// False also for an attribute that is unknown only because the provider computes it.
    fn is_given(&self, instance: &Instance<'_>, attribute: &str) -> bool {
        let is_computed = instance.is_unknown(attribute) && !self.configuration.sets(instance, attribute);
        !is_computed && instance.get(attribute).is_some()
    }

    fn holder(&mut self, instance: &Instance<'_>, holder: Holder) {
        let mut role = Role::new(holder.name(&name(instance)), instance.span().clone());
        role.arn = instance.text("arn");
        role.trust = (holder == Holder::Role).then(|| policy(instance, "assume_role_policy", PolicyKind::Trust));
        let own_name = instance.text("name").map(|name| holder.name(&name));
        self.assembly.role(own_name.into_iter().chain([instance.address.clone()]).collect(), role);
        for boundary in self.references(instance, "permissions_boundary", "aws_iam_policy", None) {
            self.assembly.bound(Reference::declared(&instance.address, instance.span()), boundary);
        }
    }

    fn role(&mut self, instance: &Instance<'_>) {
        self.holder(instance, Holder::Role);
        let this = Reference::declared(&instance.address, instance.span());
        let role = instance.text("name").unwrap_or_default();
        let is_echo = |attribute: &'static str, held: Option<&str>| {
            let pair = (role.clone(), held.unwrap_or_default().to_owned());
            let is_stale =
                self.once_separate.held.contains(&pair) || self.separate.exclusive.contains(&(role.clone(), attribute));
            self.separate.held.contains(&pair) || (is_stale && !self.configuration.sets(instance, attribute))
        };

        let mut inline = Vec::new();
        for block in elements(instance, "inline_policy").iter().filter(|_| self.is_given(instance, "inline_policy")) {
            let name = fields::text(block, "name");
            if let Some(document) = fields::set(block, "policy").filter(|_| !is_echo("inline_policy", name)) {
                inline.push(NamedPolicy::new(
                    name.unwrap_or(&instance.address),
                    document.clone(),
                    PolicyKind::Identity,
                ));
            }
        }
        let mut attached = Vec::new();
        if self.is_given(instance, "managed_policy_arns") {
            let mut arns = elements(instance, "managed_policy_arns");
            arns.retain(|arn| !is_echo("managed_policy_arns", arn.as_str()));
            attached = self.resolve(&arns, instance, "managed_policy_arns", "aws_iam_policy", None);
        }
        inline.into_iter().for_each(|policy| self.assembly.inline(this.clone(), policy));
        attached.into_iter().for_each(|policy| self.assembly.attach(this.clone(), policy));
    }

    fn inline(&mut self, instance: &Instance<'_>, attribute: &str, holder: Holder) {
        for holder in self.holders(instance, attribute, holder) {
            self.assembly.inline(holder, policy(instance, "policy", PolicyKind::Identity));
        }
    }

    fn attach(&mut self, instance: &Instance<'_>, attribute: &str, holder: Holder) {
        let Some(policy) = self.references(instance, "policy_arn", "aws_iam_policy", Some(attribute)).pop() else {
            return;
        };
        for holder in self.holders(instance, attribute, holder) {
            self.assembly.attach(holder, policy.clone());
        }
    }

    /// One of the two attributes is a single name.
    fn join(&mut self, instance: &Instance<'_>, users: &str, groups: &str) {
        let (users, groups) =
            (self.holders(instance, users, Holder::User), self.holders(instance, groups, Holder::Group));
        let count = if users.is_empty() || groups.is_empty() { 0 } else { users.len().max(groups.len()) };
        for (user, group) in users.iter().cycle().zip(groups.iter().cycle()).take(count) {
            self.assembly.join(user.clone(), group.clone());
        }
    }

    fn holders(&self, instance: &Instance<'_>, attribute: &str, holder: Holder) -> Vec<Reference> {
        let kind = match holder {
            Holder::Role => "aws_iam_role",
            Holder::User => "aws_iam_user",
            Holder::Group => "aws_iam_group",
        };
        self.references(instance, attribute, kind, None).into_iter().map(|reference| reference.to_a(holder)).collect()
    }

    /// What an attribute names: one resource of type `kind`, or a list of them.
    fn references(&self, instance: &Instance<'_>, attribute: &str, kind: &str, holder: Option<&str>) -> Vec<Reference> {
        self.resolve(&elements(instance, attribute), instance, attribute, kind, holder)
    }

    fn resolve(
        &self,
        values: &[Node],
        from: &Instance<'_>,
        attribute: &str,
        kind: &str,
        holder: Option<&str>,
    ) -> Vec<Reference> {
        let is_open = |value: &&Node| value.as_str().is_none_or(|name| self.shared_names.contains(name));
        let (open, known): (Vec<_>, Vec<_>) = values.iter().partition(is_open);
        // A set that is wholly unknown does not say how many elements it has.
        let is_countable = !(attribute.ends_with('s') && from.is_unknown(attribute));
        let targets = match open.len() {
            count if count == 0 || !is_countable => None,
            1 => self.configuration.target(from, attribute, kind, holder).map(|target| vec![target]),
            count => self.configuration.targets(from, attribute, kind, count),
        };
        let mut references: Vec<_> = known.into_iter().map(Reference::to).collect();
        match targets {
            None => references.extend(open.into_iter().map(Reference::to)),
            Some(targets) => references.extend(targets.into_iter().map(|address| match self.data_names.get(address) {
                Some(name) if kind != "aws_iam_policy" => Reference::named(name, from.span()),
                _ => Reference::declared(address, from.span()),
            })),
        }
        references
    }
}

/// The elements of an attribute that is a list, or its one value.
fn elements(instance: &Instance<'_>, attribute: &str) -> Vec<Node> {
    let Some(value) = instance.get(attribute) else { return Vec::new() };
    let items = value.as_list().unwrap_or(std::slice::from_ref(&value));
    items.iter().filter(|item| is_set(item)).cloned().collect()
}

/// The name that finds it on both sides of a plan.
fn name(instance: &Instance<'_>) -> String {
    instance.text("name").filter(|_| !instance.loses_name).unwrap_or_else(|| instance.address.clone())
}

fn policy(instance: &Instance<'_>, attribute: &str, kind: PolicyKind) -> NamedPolicy {
    let absent = || Node::unknown(format!("`{}.{attribute}` has no value", instance.address), instance.span().clone());
    let mut policy = NamedPolicy::new(name(instance), instance.get(attribute).unwrap_or_else(absent), kind);
    policy.arn = instance.text("arn").filter(|_| instance.kind == "aws_iam_policy");
    policy
}
