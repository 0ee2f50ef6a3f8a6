//! Assumptions that the inputs cast doubt on. Each is simulated the other way, and what then differs is a *cannot tell*.

use seatrial_inputs::{Inputs, NamedPolicy};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Node, Span};

use super::setup::Setup;
use super::signature::resembles;
use super::survey::{Survey, survey};
use crate::installed::bound::{declared_scps, level, parsed};
use crate::installed::whereabouts::{Whereabouts, cluster_spec, is_account, is_region};
use crate::roles::Written;
use crate::statements::{listed, statements};

/// Each costs a simulation of every workload.
const MOST_PLACES: usize = 8;
/// The services of the resources that the controller touches.
const SERVICES: &[&str] =
    &["*", "acm", "cognito-idp", "ec2", "elasticloadbalancing", "iam", "shield", "waf-regional", "wafv2"];
const SAY_WHERE: &str = "say where it runs with `--account`, `--region` and `--cluster-name`";

struct WhatIf {
    setup: Setup,
    rule: &'static str,
    /// A clause that starts with "if".
    condition: String,
    place: Span,
    help: &'static str,
    /// Whether it is as likely as what was simulated, so that a denial which it lacks is not definite.
    is_as_likely: bool,
}

/// What is simulated.
pub(super) struct Premises<'a> {
    pub(super) setup: &'a Setup,
    pub(super) whereabouts: &'a Whereabouts,
    pub(super) written: &'a Written,
    /// Whether the policies were found lying about, and may be other roles'.
    pub(super) are_unattached: bool,
}

pub(super) fn weigh(premises: &Premises, inputs: &Inputs, simulated: &mut Survey) {
    let places = premises.places();
    let all = premises
        .one_unattached_policy()
        .into_iter()
        .chain(premises.own_interfaces(inputs))
        .chain(premises.scps(inputs));
    simulated.findings.extend(places.get(MOST_PLACES).map(|beyond| {
        let message = format!("the policies name more than {MOST_PLACES} places, and the rest were not simulated");
        Finding::new("iam-undecided", Severity::Unknown, message).at(&beyond.place, "").help(SAY_WHERE)
    }));
    for WhatIf { setup, rule, condition, place, help, is_as_likely } in all.chain(places.into_iter().take(MOST_PLACES))
    {
        let refused = survey(&setup, inputs, false).refused;
        let is_denied = |action: &str| refused.iter().any(|it| it.surely && it.action == action);
        for finding in
            simulated.findings.iter_mut().filter(|finding| is_as_likely && finding.severity == Severity::Error)
        {
            if let Some(action) =
                finding.denial.as_ref().map(|it| it.action.clone()).filter(|action| !is_denied(action))
            {
                (finding.rule, finding.severity, finding.fix) = ("iam-undecided", Severity::Unknown, None);
                finding.message = format!("whether `{action}` is allowed depends on where the controller runs");
                finding.notes = vec![format!("it is not denied {condition}")];
                finding.help = vec![help.to_owned()];
            }
        }
        let is_new = |action: &&str| simulated.refused.iter().all(|known| known.action != **action);
        let mut actions = Vec::from_iter(refused.iter().map(|it| it.action.as_str()).filter(is_new));
        actions.dedup();
        if !actions.is_empty() {
            let is = if actions.iter().all(|action| is_denied(action)) { "is" } else { "may be" };
            let message = format!("{condition}, the controller {is} denied `{}`", actions.join("`, `"));
            simulated.findings.push(Finding::new(rule, Severity::Unknown, message).at(&place, "").help(help));
        }
    }
}

impl Premises<'_> {
    fn under(&self, written: &Written) -> Option<Setup> {
        Some(self.setup.clone().under(parsed(written, self.whereabouts).ok()?))
    }

    /// Unattached policies were judged together, and may be other roles'.
    fn one_unattached_policy(&self) -> Option<WhatIf> {
        let all = Some(&self.written.identity).filter(|all| self.are_unattached && all.len() > 1)?;
        let mut candidates = all.iter().filter(|policy| resembles(policy));
        let own = candidates.next().filter(|_| candidates.next().is_none())?;
        Some(WhatIf {
            setup: self.under(&Written { identity: vec![own.clone()], ..self.written.clone() })?,
            rule: "which-policy",
            condition: "if the other policies among the inputs are not its own".into(),
            place: own.span().clone(),
            help: "name the controller's policies with `--policy`",
            is_as_likely: false,
        })
    }

    fn own_interfaces(&self, inputs: &Inputs) -> Option<WhatIf> {
        let (setup, place) = pods_off_instances(self.setup, inputs)?;
        Some(WhatIf {
            setup,
            rule: "iam-undecided",
            condition: "if its targets run on Fargate or have security groups of their own".into(),
            place,
            help: "allow it, as upstream's policy does",
            is_as_likely: false,
        })
    }

    /// The service control policies among the inputs of which nothing shows whether they bind its account.
    fn scps(&self, inputs: &Inputs) -> Option<WhatIf> {
        let is_known = |policy: &NamedPolicy| self.written.scps.iter().flatten().any(|own| own.span() == policy.span());
        let open = Vec::from_iter(declared_scps(inputs).filter(|policy| !is_known(policy)));
        let place = open.first()?.span().clone();
        let mut written = self.written.clone();
        written.scps.extend(open.into_iter().map(level));
        Some(WhatIf {
            setup: self.under(&written)?,
            rule: "iam-undecided",
            condition: "if the service control policies among the inputs bind its account".into(),
            place,
            help: "give those that do with `--scp`, and leave the others out of the inputs",
            is_as_likely: false,
        })
    }

    /// A statement about one account, region or cluster holds or misses by chance under the stand-in for each.
    fn places(&self) -> Vec<WhatIf> {
        let open = |statement| {
            let mut named = places(statement);
            named
                .iter_mut()
                .zip(self.whereabouts.is_open)
                .for_each(|(value, is_open)| *value = value.filter(|_| is_open));
            named.iter().any(Option::is_some).then_some((named, &statement.span))
        };
        let each = Vec::from_iter(self.written.all().flat_map(statements).filter_map(open));
        let first = [0, 1, 2].map(|at| each.iter().find_map(|(named, _)| named[at]));
        let Whereabouts { location, cluster, .. } = self.whereabouts;
        let (stand_ins, others) =
            ([&location.account, &location.region, cluster], ["210987654321", "us-west-2", "another"]);
        let mut found: Vec<WhatIf> = Vec::new();
        for (named, span) in each {
            // Where a statement names the stand-in itself, it is any other value that has to be tried.
            let value = |at: usize| {
                named[at].or(first[at]).map(|it| if it == stand_ins[at] { others[at] } else { it }.to_owned())
            };
            let values = [0, 1, 2].map(value);
            let words = values
                .iter()
                .zip(["account", "region", "cluster"])
                .filter_map(|(value, what)| Some(format!("{what} `{}`", value.as_ref()?)));
            let condition = format!("if it runs in {}", Vec::from_iter(words).join(", "));
            let there = self.whereabouts.at(&values);
            if found.len() <= MOST_PLACES
                && found.iter().all(|known| known.condition != condition)
                && let Ok(set) = parsed(self.written, &there)
            {
                let setup = self.setup.clone().at(&there).under(set);
                found.push(WhatIf {
                    setup,
                    rule: "iam-undecided",
                    condition,
                    place: span.clone(),
                    help: SAY_WHERE,
                    is_as_likely: true,
                });
            }
        }
        found
    }
}

/// The setup with pods that have no place on a node's interface, and where the inputs say that there are such.
pub(super) fn pods_off_instances(setup: &Setup, inputs: &Inputs) -> Option<(Setup, Span)> {
    let profiles = cluster_spec(inputs).and_then(|cluster| cluster.node.entry("fargateProfiles"));
    let profiles = profiles.filter(|entry| entry.value.as_list().is_some_and(|list| !list.is_empty()));
    let kinds = ["SecurityGroupPolicy.vpcresources.k8s.aws", "aws_eks_fargate_profile"];
    let item = inputs.items.iter().find(|item| kinds.contains(&item.kind.as_str()));
    let place = profiles
        .map(|entry| &entry.key.span)
        .or(item.map(|item| item.body.get("kind").map_or(&item.span, |kind| &kind.span)))?;
    let mut setup = setup.clone();
    setup.plan.pods_off_instances = true;
    Some((setup, place.clone()))
}

/// The first account, region and cluster that a statement names.
fn places(statement: &Node) -> [Option<&str>; 3] {
    let operators = statement.get("Condition").and_then(Node::as_map).unwrap_or_default();
    let conditions = || operators.iter().filter_map(|operator| operator.value.as_map()).flatten();
    let under = |ending: &str| {
        let has_ending = |key: &Node| key.as_str().is_some_and(|key| key.to_lowercase().ends_with(ending));
        let values = conditions().filter(|entry| has_ending(&entry.key)).flat_map(|entry| listed(&entry.value));
        values.filter_map(Node::as_str).find(|value| !matches!(*value, "true" | "false" | "*"))
    };
    let resources = ["Resource", "NotResource"].into_iter().filter_map(|key| statement.get(key));
    let values = resources.chain(conditions().map(|entry| &entry.value)).flat_map(listed).filter_map(Node::as_str);
    let arns: Vec<_> = values
        .filter(|text| text.starts_with("arn:") && text.split(':').nth(2).is_some_and(|it| SERVICES.contains(&it)))
        .collect();
    let field = |index, fits: fn(&str) -> bool| {
        arns.iter().filter_map(|arn| arn.split(':').nth(index)).find(|field| fits(field))
    };
    let owned =
        conditions().filter_map(|entry| Some(entry.key.as_str()?.split_once("kubernetes.io/cluster/")?.1)).next();
    [
        field(4, is_account).or(under("account").filter(|text| is_account(text))),
        field(3, is_region).or(under("region").filter(|text| is_region(text))),
        under("elbv2.k8s.aws/cluster").or(owned),
    ]
}
