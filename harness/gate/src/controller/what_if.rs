//! Assumptions that the inputs cast doubt on. Each is played the other way, and is a *cannot tell* if that fails.

use seatrial_iam::PolicySet;
use seatrial_inputs::Inputs;
use seatrial_provision::guard::Policies;
use seatrial_report::{Finding, Severity};
use seatrial_source::{Node, Span};

use super::ControllerOptions;
use super::role::{Bound, reads_load_balancers};
use super::setup::{Setup, cluster_name, cluster_spec, is_account, is_region, named_location};
use super::survey::{Refused, Survey, survey};
use crate::policy::written::{is_deny, listed, statements};

/// Each costs a play of every workload.
const MOST_PLACES: usize = 8;

struct WhatIf {
    setup: Setup,
    rule: &'static str,
    /// A clause that starts with "if".
    condition: String,
    place: Span,
    help: &'static str,
    /// Whether only a Deny counts. In another account, an Allow for this one is bound to miss.
    only_explicit: bool,
}

pub(super) fn doubts(
    setup: &Setup,
    inputs: &Inputs,
    options: &ControllerOptions,
    bound: &Bound,
    played: &Survey,
) -> Vec<Finding> {
    let are_loose = bound.role.is_none() && options.policies.is_none();
    let alone = are_loose.then(|| one_loose_policy(setup, bound)).flatten();
    let all =
        alone.into_iter().chain(own_interfaces(setup, inputs)).chain(denied_places(setup, inputs, options, bound));
    let mut findings = Vec::new();
    for WhatIf { setup, rule, condition, place, help, only_explicit } in all {
        let mut refused = survey(&setup, inputs, false).refused;
        refused.retain(|Refused { action, explicitly }| {
            (*explicitly || !only_explicit) && played.refused.iter().all(|known| known.action != *action)
        });
        let mut actions: Vec<_> = refused.iter().map(|refused| refused.action.as_str()).collect();
        actions.dedup();
        if !actions.is_empty() {
            let message = format!("{condition}, the controller is denied `{}`", actions.join("`, `"));
            findings.push(Finding::new(rule, Severity::Unknown, message).at(&place, "").help(help));
        }
    }
    findings
}

/// Loose policies were judged together, and may be other roles'.
fn one_loose_policy(setup: &Setup, bound: &Bound) -> Option<WhatIf> {
    let all = Some(&bound.set.identity).filter(|all| all.len() > 1 && bound.doubt.is_none())?;
    let own = all.iter().find(|policy| reads_load_balancers(&PolicySet::from((*policy).clone())))?;
    let policies = Some(Policies::new(PolicySet { identity: vec![own.clone()], ..bound.set.clone() }));
    Some(WhatIf {
        setup: Setup { policies, ..setup.clone() },
        rule: "which-policy",
        condition: "if the other policies among the inputs are not its own".into(),
        place: own.span().clone(),
        help: "name the controller's policies with `--policy`",
        only_explicit: false,
    })
}

/// The setup with pods that have no place on a node's interface, and where the inputs say that there are such.
pub(super) fn pods_off_instances(setup: &Setup, inputs: &Inputs) -> Option<(Setup, Span)> {
    let profiles = cluster_spec(inputs).and_then(|cluster| cluster.node.entry("fargateProfiles"));
    let profiles = profiles.filter(|entry| entry.value.as_list().is_some_and(|list| !list.is_empty()));
    let policy = inputs.objects.iter().find(|object| object.is("vpcresources.k8s.aws", "SecurityGroupPolicy"));
    let mut resources = inputs.terraform.iter().flat_map(|configuration| configuration.resources());
    let resource = resources.find(|resource| resource.kind == "aws_eks_fargate_profile");
    let written = profiles.map(|entry| &entry.key).or(policy.and_then(|policy| policy.node.get("kind")));
    let place = written.map(|node| &node.span).or(resource.map(|resource| &resource.span))?;
    let mut setup = setup.clone();
    setup.plan.pods_off_instances = true;
    Some((setup, place.clone()))
}

fn own_interfaces(setup: &Setup, inputs: &Inputs) -> Option<WhatIf> {
    let (setup, place) = pods_off_instances(setup, inputs)?;
    Some(WhatIf {
        setup,
        rule: "iam-undecided",
        condition: "if its targets run on Fargate or have security groups of their own".into(),
        place,
        help: "allow it, as upstream's policy does",
        only_explicit: false,
    })
}

/// A Deny for one account, region or cluster misses the default that stands in for each.
fn denied_places(setup: &Setup, inputs: &Inputs, options: &ControllerOptions, bound: &Bound) -> Vec<WhatIf> {
    let source = options.policies.as_ref().unwrap_or(inputs);
    let of_role = bound.role.into_iter().flat_map(|role| role.policies.iter().chain(&role.boundary));
    let loose = source.policies.iter().filter(|_| bound.role.is_none() || options.policies.is_some());
    let others = options.boundary.iter().chain(&options.scps).flat_map(|given| &given.policies);
    let [account, region] = named_location(inputs, options);
    let is_open = [account.is_none(), region.is_none(), cluster_name(inputs, options).is_none()];
    let mut found: Vec<WhatIf> = Vec::new();
    for deny in of_role.chain(loose).chain(others).flat_map(statements).filter(|statement| is_deny(statement)) {
        let (mut setup, mut named) = (setup.clone(), Vec::new());
        let slots = [&mut setup.location.account, &mut setup.location.region, &mut setup.plan.cluster_name];
        for (((slot, value), is_open), what) in
            slots.into_iter().zip(places(deny)).zip(is_open).zip(["account", "region", "cluster"])
        {
            if let Some(value) = value.filter(|value| is_open && value != slot) {
                named.push(format!("{what} `{value}`"));
                value.clone_into(slot);
            }
        }
        let condition = format!("if it runs in {}", named.join(", "));
        if !named.is_empty() && found.len() < MOST_PLACES && found.iter().all(|known| known.condition != condition) {
            setup.settings = setup.settings.in_cluster(&setup.plan.cluster_name);
            let help = "say where it runs with `--account`, `--region` and `--cluster-name`";
            let place = deny.span.clone();
            found.push(WhatIf { setup, rule: "iam-undecided", condition, place, help, only_explicit: true });
        }
    }
    found
}

/// The first account, region and cluster that a statement names.
fn places(statement: &Node) -> [Option<&str>; 3] {
    let operators = statement.get("Condition").and_then(Node::as_map).unwrap_or_default();
    let conditions = || operators.iter().filter_map(|operator| operator.value.as_map()).flatten();
    let under = |ending: &str| {
        let has_ending = |key: &Node| key.as_str().is_some_and(|key| key.to_lowercase().ends_with(ending));
        let values = conditions().filter(|entry| has_ending(&entry.key)).flat_map(|entry| listed(&entry.value));
        values.filter_map(Node::as_str).find(|value| !matches!(*value, "true" | "false"))
    };
    let values = statement.get("Resource").into_iter().chain(conditions().map(|entry| &entry.value)).flat_map(listed);
    let arns: Vec<_> = values.filter_map(Node::as_str).filter(|text| text.starts_with("arn:")).collect();
    let field = |index, fits: fn(&str) -> bool| {
        arns.iter().filter_map(|arn| arn.split(':').nth(index)).find(|field| fits(field))
    };
    [
        field(4, is_account).or(under("account").filter(|text| is_account(text))),
        field(3, is_region).or(under("region").filter(|text| is_region(text))),
        under("elbv2.k8s.aws/cluster"),
    ]
}
