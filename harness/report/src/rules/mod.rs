//! The table of rules: what each id means, and what to do about it.

mod aks;
mod change;
mod controller;
mod eks;
mod example;
mod inputs;
mod network;
mod policy;
mod rbac;
mod scenarios;

pub use self::example::Example;
use crate::Severity;

/// The rules by topic, each topic's in the order of their ids.
pub(crate) const TOPICS: &[(&str, &[Rule])] = &[
    ("Inputs", inputs::RULES),
    ("Changes and waivers", change::RULES),
    ("The load balancer controller", controller::RULES),
    ("IAM policies", policy::RULES),
    ("Kubernetes RBAC", rbac::RULES),
    ("Access to EKS", eks::RULES),
    ("Terraform on AKS", aks::RULES),
    ("Allow lists and firewalls", network::RULES),
    ("Scenarios", scenarios::RULES),
];

/// What all findings with one id have in common.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    pub id: &'static str,
    /// The usual one. A finding may have another.
    pub severity: Severity,
    /// A paragraph of Markdown, whose first sentence can stand alone.
    pub meaning: &'static str,
    pub remedy: &'static str,
}

impl Rule {
    /// Every rule, by topic.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOPICS.iter().flat_map(|(_, rules)| *rules)
    }

    /// The rule with this id.
    pub fn find(id: &str) -> Option<&'static Self> {
        Self::all().find(|rule| rule.id == id)
    }

    /// An input that gives a finding of it. A few need a live back end, or steps of your own, and have none.
    pub fn example(&self) -> Option<Example> {
        Example::of(self.id)
    }

    /// The first sentence of its meaning.
    pub(crate) fn summary(&self) -> &'static str {
        self.meaning.find(". ").map_or(self.meaning, |end| &self.meaning[..=end])
    }
}
