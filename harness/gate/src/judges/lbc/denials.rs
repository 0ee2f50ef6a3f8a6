//! From the checks that a simulation's calls failed, to findings.

use std::collections::HashMap;
use std::sync::Arc;

use seatrial_iam::{Decision, Doubt, Explanation, PolicyKind};
use seatrial_provision::guard::{Check, Class};
use seatrial_report::{Finding, Severity};

use super::causes::cause;
use super::lifecycle::{Halt, Simulated, Simulation, Step};
use super::setup::Setup;
use super::statements::Statements;
use super::upstream::why_needed;

/// All that one simulation lacks of one action.
pub(super) struct Gap<'a> {
    pub(super) simulation: Simulation<'a>,
    step: &'a Step,
    /// The first call that lacks it, by its place in the simulation.
    call: usize,
    operation: String,
    pub(super) check: Arc<Check>,
    statements: Statements,
    /// Whether the call is made only in an account with Shield Advanced, of which the manifests say nothing.
    only_if_subscribed: bool,
}

const SUBSCRIPTION: &str = "shield:GetSubscriptionState";

fn is_certain(check: &Check) -> bool {
    matches!(check.class, Class::Own | Class::TagOnCreate)
}

/// A certain denial outweighs a doubt, which outweighs a check that AWS may not make.
fn weight(check: &Check) -> (bool, bool) {
    (is_certain(check), check.decision.is_denied())
}

pub(super) fn gaps<'a>(simulation: Simulation<'a>, simulated: &Simulated<'a>) -> Vec<Gap<'a>> {
    let mut gaps: Vec<Gap> = Vec::new();
    for (call, (step, recorded)) in simulated.calls.iter().enumerate() {
        for check in recorded.checks.iter().filter(|check| check.decision != Decision::Allow) {
            let new = |statements| Gap {
                simulation,
                step,
                call,
                operation: recorded.operation.clone(),
                check: check.clone(),
                statements,
                only_if_subscribed: simulated.shield_unasked && check.action == "shield:DescribeProtection",
            };
            let index = gaps.iter().position(|gap| gap.check.action == check.action).unwrap_or_else(|| {
                gaps.push(new(Statements::default()));
                gaps.len() - 1
            });
            let gap = &mut gaps[index];
            if weight(check) > weight(&gap.check) {
                *gap = new(std::mem::take(&mut gap.statements));
            }
            gap.statements.allow(check, simulation.workload, simulation.setup);
        }
    }
    // A controller that may not ask for the subscription takes it that there is none.
    if gaps.iter().any(|gap| gap.is_survived() && gap.check.decision.is_denied()) {
        gaps.retain(|gap| !gap.only_if_subscribed);
    }
    gaps
}

/// What a refusal leads to, by action, operation, kind of workload and step. It is found by simulating it, once.
#[derive(Default)]
pub(super) struct Symptoms(HashMap<(String, String, String, &'static str), Option<String>>);

impl Symptoms {
    /// Nothing, if the controller survives it. The first of a kind has the controller's own words.
    fn of(&mut self, gap: &Gap) -> Option<String> {
        let kind = gap.simulation.workload.members.first().map_or("", |member| member.kind());
        let key = (gap.check.action.to_string(), gap.operation.clone(), kind.to_owned(), gap.step.occasion());
        if let Some(known) = self.0.get(&key) {
            return known.clone();
        }
        let seen = gap.simulation.refusing(gap.call).map(|halt| match halt {
            Halt::Event(event) => (format!("the {} would report `{}`", event.kind, event.reason), event.message),
            Halt::Logged(remark) => ("no event would show it, only the controller's log".to_owned(), remark.message),
            Halt::Rejected(Some(_), why) => ("the controller's webhook would reject it".to_owned(), why),
            Halt::Rejected(None, why) => ("the controller would stop".to_owned(), why),
        });
        self.0.insert(key, seen.as_ref().map(|(where_seen, _)| where_seen.clone()));
        seen.map(|(where_seen, words)| format!("{where_seen}:{}", wrapped(&words)))
    }
}

/// The controller's messages run to 500 characters.
fn wrapped(text: &str) -> String {
    const WIDTH: usize = 100;
    let (mut lines, mut column) = (String::new(), WIDTH);
    for word in text.split_whitespace() {
        let breaks = column + word.len() >= WIDTH;
        lines.push_str(if breaks { "\n  " } else { " " });
        lines.push_str(word);
        column = if breaks { word.len() } else { column + 1 + word.len() };
    }
    lines
}

impl Gap<'_> {
    pub(super) fn is_certain(&self) -> bool {
        is_certain(&self.check) && !self.only_if_subscribed
    }

    /// Whether the controller goes on without it.
    fn is_survived(&self) -> bool {
        self.check.action == SUBSCRIPTION
    }

    /// Whether the controller stops if it is denied.
    pub(super) fn is_fatal(&self) -> bool {
        self.is_certain() && !self.is_survived()
    }

    /// The unread policies that it turns on, if it turns on nothing else.
    pub(super) fn unread_policies(&self) -> Option<&[Doubt]> {
        let doubts = &self.check.explanation.as_ref().filter(|_| self.check.decision == Decision::Unknown)?.doubts;
        let is_unread = |doubt: &Doubt| self.simulation.setup.unread_policies.contains(&doubt.span);
        (!doubts.is_empty() && doubts.iter().all(is_unread)).then_some(doubts)
    }

    /// Its message names no action, so that the dozens that one unread policy causes are shown as one.
    fn of_unread_policies(&self) -> Option<Finding> {
        let (first, others) = self.unread_policies()?.split_first()?;
        let (severity, which) = match self.is_fatal() {
            true => (Severity::Unknown, "the controller's calls"),
            false => (Severity::Warning, "the calls that the controller may do without"),
        };
        let message = format!("cannot tell whether {which} are allowed, because a policy of its role is not known");
        let mut finding = Finding::new("iam-undecided", severity, message)
            .at(&first.span, &first.reason)
            .denial(&*self.check.action, &self.check.resource, self.step.when())
            .help("give the policy's text with `--policy`, or check a Terraform plan, which holds it");
        finding.object = self.simulation.workload.members.first().map(|member| member.title());
        Some(others.iter().fold(finding, |finding, doubt| finding.related(&doubt.span, &doubt.reason)))
    }

    pub(super) fn finding(&self, symptoms: &mut Symptoms) -> Finding {
        if let Some(finding) = self.of_unread_policies() {
            return finding;
        }
        let (check, setup) = (&self.check, self.simulation.setup);
        let (action, operation) = (&check.action, &self.operation);
        let denied = check.decision.is_denied();
        let is = if denied { "is denied" } else { "may be denied" };
        let mut finding = match check.class {
            _ if self.is_survived() => Finding::new("iam-tolerated", Severity::Warning, format!("`{action}` {is}"))
                .note("the controller goes on and reports success, but applies no Shield protection")
                .help("without Shield, run it with `--enable-shield=false`"),
            _ if self.only_if_subscribed => {
                Finding::new("iam-if-subscribed", Severity::Warning, format!("`{action}` {is}"))
                    .note("in an account with Shield Advanced, this release needs it for every ALB")
                    .help("without Shield, run it with `--enable-shield=false`")
            }
            Class::Own | Class::TagOnCreate if !denied => {
                Finding::new("iam-undecided", Severity::Unknown, format!("cannot tell whether `{action}` is allowed"))
            }
            Class::Own => Finding::new("iam-denied", Severity::Error, format!("`{action}` is denied")),
            Class::TagOnCreate => Finding::new(
                "iam-tag-on-create",
                Severity::Error,
                format!("`{action}` is denied, which AWS checks when `{operation}` sets tags"),
            ),
            class => Finding::new(
                "iam-implied",
                Severity::Warning,
                format!("`{action}` {is}, and AWS may check it for `{operation}`"),
            )
            .note(match class {
                Class::Documented => {
                    "AWS documents this check; the call is known to succeed without it in some set-ups"
                }
                Class::SomeAccounts => "AWS was seen to make this check in some accounts",
                _ => "upstream's policy grants it for this use; that AWS checks it is not verified",
            }),
        };
        finding = finding.denial(&**action, &check.resource, self.step.when());
        if let Some((member, place)) = cause(self.simulation.workload, operation) {
            finding = finding.object(member.title());
            if let Some(span) = place {
                finding = finding.at(&span, format!("`{operation}` is called {}", self.step.occasion()));
            }
        }
        if check.resource != "*" {
            finding = finding.note(format!("the resource is {}", check.resource));
        }
        if finding.severity == Severity::Error {
            finding = symptoms.of(self).into_iter().fold(finding, Finding::note_lines);
        }
        finding
            .notes
            .extend(why_needed(action, setup.settings.release()).map(|why| format!("upstream grants it: {why}")));
        match &check.explanation {
            Some(explanation) => self.explained(finding, explanation, setup),
            None => finding,
        }
    }

    fn explained(&self, mut finding: Finding, explanation: &Explanation, setup: &Setup) -> Finding {
        for doubt in &explanation.doubts {
            finding = finding.related(&doubt.span, &doubt.reason);
        }
        let tag = explanation.doubts.iter().filter_map(|doubt| doubt.key.as_deref()?.split_once("ResourceTag/")).next();
        if let (Some((_, tag)), true) = (tag, self.check.foreign && self.check.resource.contains(":security-group/")) {
            finding = finding
                .help(format!("give the tag of the nodes' security group, as in `--node-group-tag {tag}=VALUE`"));
        }
        if let Some(nearest) = &explanation.nearest {
            finding = finding.related(&nearest.span, format!("{} comes nearest: {}", nearest.statement, nearest.why));
            let assumed = [&setup.plan.cluster_name, &setup.location.account, &setup.location.region];
            if nearest.has_action && assumed.iter().any(|value| nearest.why.contains(*value)) {
                finding =
                    finding.note("`--cluster-name`, `--account` and `--region` set the cluster that it is judged in");
            }
        }
        let statements: Vec<_> =
            self.statements.for_any_cluster().to_json().iter().map(|statement| format!("{statement:#}")).collect();
        finding = match (explanation.decision, explanation.denied_by) {
            (Decision::ExplicitDeny, _) => {
                let cited = explanation
                    .statements
                    .iter()
                    .fold(finding, |finding, deny| finding.related(&deny.span, format!("{deny} denies it")));
                cited.help("no Allow overrides a Deny: narrow that statement")
            }
            (Decision::ImplicitDeny, Some(kind)) if kind != PolicyKind::Identity => {
                finding.help(format!("add to the {kind}:")).fix(statements.join(",\n"))
            }
            (Decision::ImplicitDeny, _) => finding.help("add to the role's policy:").fix(statements.join(",\n")),
            _ => finding,
        };
        // A workload that the inputs do not hold has no place, so the policy is blamed.
        if finding.location.is_none() && !finding.related.is_empty() {
            finding.location = Some(finding.related.remove(0));
        }
        finding.or_at(setup.policy.as_ref())
    }
}
