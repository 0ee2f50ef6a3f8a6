//! The values of the controller's Helm chart, where the inputs install it without holding its output.

use seatrial_inputs::Inputs;
use seatrial_report::{Finding, Severity};
use seatrial_source::{Node, Part, Span, Value};

use crate::charts;

/// The chart's values that can add a call, or change which objects the controller takes.
const TELLING_VALUES: [&str; 15] = [
    "backendSecurityGroup",
    "certDiscovery",
    "defaultLoadBalancerScheme",
    "defaultTags",
    "defaultTargetType",
    "disableRestrictedSecurityGroupRules",
    "enableBackendSecurityGroup",
    "enableManageBackendSecurityGroupRules",
    "externalManagedTags",
    "featureGates",
    "ingressClass",
    "ingressClassParams",
    "loadBalancerClass",
    "vpcTags",
    "watchNamespace",
];

/// A *cannot tell* for each install that sets such a value.
pub(super) fn unread_values(inputs: &Inputs) -> Vec<Finding> {
    let finding = |(span, values): (Span, Vec<Node>)| {
        let set: Vec<_> =
            TELLING_VALUES.into_iter().filter(|name| values.iter().any(|node| mentions(node, name))).collect();
        let message = format!("the chart's values were not played: `{}`", set.join("`, `"));
        let help = "add the output of `helm template` to the inputs, or give the flags with `--controller-arg`";
        (!set.is_empty()).then(|| Finding::new("unread-values", Severity::Unknown, message).at(&span, "").help(help))
    };
    charts::of_controller(inputs).filter_map(finding).collect()
}

/// As a key, in a path such as `a.b`, or in YAML that a string holds.
fn mentions(node: &Node, word: &str) -> bool {
    let holds = |text: &str| {
        let code = text.lines().filter_map(|line| line.split('#').next());
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric())).any(|found| found == word)
    };
    match &node.value {
        Value::String(text) => holds(text),
        Value::Unknown(unknown) => unknown.parts.iter().any(|part| matches!(part, Part::Text(text) if holds(text))),
        Value::List(items) => items.iter().any(|item| mentions(item, word)),
        Value::Map(entries) => entries.iter().any(|entry| mentions(&entry.key, word) || mentions(&entry.value, word)),
        _ => false,
    }
}
