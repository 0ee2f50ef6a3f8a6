//! The AWS provider's resources as a plan or a state gives them.

use std::collections::{HashMap, HashSet};

use seatrial_iam::PolicyKind;
use seatrial_source::{Node, Span, Unknown};

use super::configuration::Configuration;
use super::instance::Instance;
use crate::NamedPolicy;
use crate::assembly::{Assembly, Holder, Reference};
use crate::fields::{self, is_set};
use crate::reading::Reading;
use crate::resources::{self, HOLDERS, Resource};

/// Reads `instances`. `earlier` is the state that they come from.
pub(super) fn read<'a>(
    instances: &'a [Instance<'a>],
    earlier: &[Instance<'_>],
    configuration: Configuration<'a>,
    reading: &mut Reading,
) {
    let mut names = HashMap::<_, usize>::new();
    for role in instances.iter().filter(|instance| instance.kind == "aws_iam_role" && !instance.is_data) {
        *names.entry(role.text("name")).or_default() += 1;
    }
    let looked_up = instances.iter().filter(|instance| instance.is_data);
    let plan = Plan {
        configuration,
        separate: Separate::of(instances),
        once_separate: Separate::of(earlier),
        shared_names: names.into_iter().filter(|(_, count)| *count > 1).filter_map(|(name, _)| name).collect(),
        data_names: looked_up.clone().filter_map(|data| Some((data.address.as_str(), data.text("name")?))).collect(),
    };
    let mut assembly = Assembly::default();
    for data in looked_up.clone().filter(|data| data.kind == "aws_iam_policy") {
        let Some(document) = data.get("policy") else { continue };
        let mut policy = NamedPolicy::new(name(data), document, PolicyKind::Identity);
        policy.arn = data.text("arn");
        assembly.text(vec![data.address.clone()], policy);
    }
    if !resources::read(instances.iter().map(|instance| Planned { instance, plan: &plan }), assembly, reading) {
        // A module that only renders documents, for its outputs.
        let documents = looked_up.filter(|data| data.kind == "aws_iam_policy_document");
        reading
            .inputs
            .policies
            .extend(documents.filter_map(|data| Some(NamedPolicy::bare(&data.address, data.get("json")?))));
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

struct Plan<'a> {
    configuration: Configuration<'a>,
    separate: Separate,
    once_separate: Separate,
    /// Names that several roles have, in different accounts.
    shared_names: HashSet<String>,
    /// The name that each data source looks up.
    data_names: HashMap<&'a str, String>,
}

struct Planned<'p, 'a> {
    instance: &'p Instance<'a>,
    plan: &'p Plan<'a>,
}

impl Resource for Planned<'_, '_> {
    fn kind(&self) -> &str {
        self.instance.kind
    }

    fn address(&self) -> &str {
        &self.instance.address
    }

    fn span(&self) -> &Span {
        self.instance.span()
    }

    fn name(&self) -> String {
        name(self.instance)
    }

    fn is_data(&self) -> bool {
        self.instance.is_data
    }

    fn doubt(&self) -> Option<&Unknown> {
        None
    }

    fn body(&self) -> Node {
        self.instance.body(|attribute| self.plan.configuration.may_set(self.instance, attribute))
    }

    fn manifest(&self) -> Option<Node> {
        super::objects::manifest(self.instance)
    }

    fn value(&self, argument: &str) -> Option<Node> {
        self.instance
            .get(argument)
            .filter(|_| !self.instance.is_unknown(argument) || self.plan.configuration.may_set(self.instance, argument))
    }

    fn provider(&self) -> (Option<String>, Option<Node>) {
        (None, None)
    }

    fn sets(&self, argument: &str) -> bool {
        self.plan.configuration.sets(self.instance, argument)
    }

    fn text(&self, argument: &str) -> Option<String> {
        self.instance.text(argument)
    }

    fn names(&self, argument: &str) -> Option<Vec<String>> {
        let name = |item: &Node| {
            let name = item.get("name").unwrap_or(item);
            name.as_unknown().is_none().then(|| name.as_str().unwrap_or_default().to_owned())
        };
        elements(self.instance, argument).iter().map(name).collect()
    }

    fn document(&self, argument: &str, kind: Option<PolicyKind>) -> Option<Node> {
        // Where its kind is told, a policy is sure to be there.
        self.instance.get(argument).filter(|_| kind.is_some() || !self.is_computed(argument))
    }

    fn inline_policies(&self) -> Vec<NamedPolicy> {
        let policy = |(position, block): (usize, &Node)| {
            let name = fields::text(block, "name");
            let document = fields::set(block, "policy").filter(|_| !self.is_echo("inline_policy", name))?;
            let name = name.map_or_else(|| format!("{}.inline_policy[{position}]", self.address()), str::to_owned);
            Some(NamedPolicy::new(name, document.clone(), PolicyKind::Identity))
        };
        self.given("inline_policy").iter().enumerate().filter_map(policy).collect()
    }

    fn holders(&self, argument: &str, holder: Holder) -> Vec<Reference> {
        let word = HOLDERS.into_iter().find(|(_, own)| *own == holder).map_or("", |(word, _)| word);
        let found = self.resolve(&elements(self.instance, argument), argument, &format!("aws_iam_{word}"), None);
        found.into_iter().map(|reference| reference.to_a(holder)).collect()
    }

    fn policies(&self, argument: &str, holder: Option<&str>) -> Vec<Reference> {
        let arns = match argument {
            "managed_policy_arns" => {
                let mut arns = self.given(argument);
                arns.retain(|arn| !self.is_echo("managed_policy_arns", arn.as_str()));
                arns
            }
            _ => elements(self.instance, argument),
        };
        self.resolve(&arns, argument, "aws_iam_policy", holder)
    }
}

impl Planned<'_, '_> {
    /// Whether an attribute is unknown only because the provider computes it.
    fn is_computed(&self, attribute: &str) -> bool {
        let is_required = attribute == "policy" && self.kind().ends_with("_policy");
        self.instance.is_unknown(attribute) && !is_required && !self.sets(attribute)
    }

    fn given(&self, attribute: &str) -> Vec<Node> {
        if self.is_computed(attribute) { Vec::new() } else { elements(self.instance, attribute) }
    }

    /// Whether the role only repeats what another resource puts on it, or did.
    fn is_echo(&self, attribute: &'static str, held: Option<&str>) -> bool {
        let Plan { separate, once_separate, .. } = self.plan;
        let role = self.text("name").unwrap_or_default();
        let pair = (role.clone(), held.unwrap_or_default().to_owned());
        !self.sets(attribute)
            && (separate.held.contains(&pair)
                || once_separate.held.contains(&pair)
                || separate.exclusive.contains(&(role, attribute)))
    }

    /// What the values of an attribute name, which are resources of type `kind`.
    fn resolve(&self, values: &[Node], attribute: &str, kind: &str, holder: Option<&str>) -> Vec<Reference> {
        let Self { instance: from, plan } = self;
        let is_open = |value: &&Node| value.as_str().is_none_or(|name| plan.shared_names.contains(name));
        let (open, known): (Vec<_>, Vec<_>) = values.iter().partition(is_open);
        // A set that is wholly unknown does not say how many elements it has.
        let is_countable = !(attribute.ends_with('s') && from.is_unknown(attribute));
        let targets = match open.len() {
            count if count == 0 || !is_countable => None,
            1 => plan.configuration.target(from, attribute, kind, holder).map(|target| vec![target]),
            count => plan.configuration.targets(from, attribute, kind, count),
        };
        let mut references: Vec<_> = known.into_iter().map(Reference::to).collect();
        match targets {
            None => references.extend(open.into_iter().map(Reference::to)),
            Some(targets) => references.extend(targets.into_iter().map(|address| match plan.data_names.get(address) {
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
