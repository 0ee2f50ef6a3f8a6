//! Plays every workload, and gathers what they need and lack. `check` and `iam least` both start here.

use std::collections::HashSet;

use rayon::prelude::*;
use seatrial_inputs::Inputs;
use seatrial_provision::controller::{Remark, RemarkKind, review};
use seatrial_report::{Finding, Severity};

use super::denials::{Gap, Symptoms, gaps};
use super::features::{self, Feature};
use super::life::{Halt, LIFE, Play, Played, Step};
use super::manifests::{self, Manifest};
use super::setup::Setup;
use super::statements::Statements;
use super::workloads::{Workload, sort};

/// What one optional feature would meet.
pub(super) struct FeatureRow {
    pub(super) name: String,
    /// The actions that it lacks; or why it does not apply.
    pub(super) needs: Result<Vec<String>, &'static str>,
}

#[derive(Default)]
pub(super) struct Survey {
    pub(super) judged: Vec<String>,
    pub(super) findings: Vec<Finding>,
    /// Only when there is no workload.
    pub(super) features: Vec<FeatureRow>,
    /// All that the plays asked for, if that was wanted.
    pub(super) asked: Statements,
}

/// One play, without its calls.
struct Outcome<'a> {
    gaps: Vec<Gap<'a>>,
    findings: Vec<Finding>,
    ignores_something: bool,
    asked: Statements,
}

struct Surveyor<'a> {
    setup: &'a Setup,
    gathers_statements: bool,
}

pub(super) fn survey(setup: &Setup, inputs: &Inputs, gathers_statements: bool) -> Survey {
    let surveyor = Surveyor { setup, gathers_statements };
    let (manifests, unknown) = manifests::read(inputs);
    let (mut workloads, not_taken) = sort(&setup.settings, &manifests, true);
    let mut survey = Survey {
        findings: [setup.doubts(inputs), unknown, manifests::unmodelled(inputs), not_taken].concat(),
        ..Survey::default()
    };
    let has_workloads = !workloads.is_empty();
    if !has_workloads {
        workloads = features::plain(&setup.settings);
    }
    let mut symptoms = Symptoms::default();
    let untagged = surveyor.untagged_subnets_matter();
    let play = |workload| {
        let mut outcome = surveyor.play(workload, &LIFE, setup.plan.tagged_subnets);
        let mut doubts = Vec::new();
        if untagged {
            let other = surveyor.play(workload, &LIFE[..1], false);
            outcome.asked.merge(other.asked);
            doubts = beyond(other.gaps, &outcome.gaps);
        }
        (outcome, doubts)
    };
    let outcomes: Vec<_> = workloads.par_iter().map(play).collect();
    let mut lacking = HashSet::new();
    for (workload, (outcome, doubts)) in workloads.iter().zip(outcomes) {
        survey.judged.extend(workload.members.iter().map(Manifest::title));
        survey.findings.extend(outcome.gaps.iter().map(|gap| gap.finding(&mut symptoms)));
        survey.findings.extend(doubts.iter().map(|gap| only_if_untagged(gap.finding(&mut symptoms), gap)));
        survey.findings.extend(outcome.findings);
        survey.asked.merge(outcome.asked);
        if !has_workloads {
            let kind = if workload.members.iter().any(|member| member.kind() == "Ingress") { "ALB" } else { "NLB" };
            survey.features.push(FeatureRow { name: format!("a plain {kind}"), needs: Ok(needs(&outcome.gaps)) });
            if kind == "NLB" && setup.subnets.is_none() && !doubts.is_empty() {
                survey
                    .features
                    .push(FeatureRow { name: "subnets without role tags".into(), needs: Ok(needs(&doubts)) });
            }
            lacking.extend(outcome.gaps.iter().chain(&doubts).map(|gap| gap.check.action.to_string()));
        }
    }
    if has_workloads {
        survey.findings.extend(reviews(setup, &workloads));
    } else {
        surveyor.optional_features(&mut survey, lacking, &mut symptoms);
    }
    survey
}

/// Each object is reviewed once, however many workloads it serves.
fn reviews(setup: &Setup, workloads: &[Workload]) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let written = workloads
        .iter()
        .flat_map(Workload::all)
        .filter(|manifest| manifest.source.is_some_and(|source| seen.insert(std::ptr::from_ref(source))));
    written
        .flat_map(|manifest| review(&setup.settings, &manifest.json).into_iter().map(|remark| manifest.remark(&remark)))
        .collect()
}

fn beyond<'a>(mut gaps: Vec<Gap<'a>>, known: &[Gap]) -> Vec<Gap<'a>> {
    gaps.retain(|gap| !known.iter().any(|other| other.check.action == gap.check.action));
    gaps
}

fn needs(gaps: &[Gap]) -> Vec<String> {
    let named = |gap: &Gap| match gap.is_certain() && gap.check.decision.is_denied() {
        true => gap.check.action.to_string(),
        false => format!("perhaps {}", gap.check.action),
    };
    gaps.iter().map(named).collect()
}

fn only_if_untagged(mut finding: Finding, gap: &Gap) -> Finding {
    finding.rule = "iam-undecided";
    finding.severity = finding.severity.min(Severity::Unknown);
    finding.message = format!("`{}` is not allowed, and is needed if the subnets carry no role tag", gap.check.action);
    finding.help.insert(0, "say which it is with `--subnets tagged` or `--subnets untagged`".into());
    finding
}

impl<'a> Surveyor<'a> {
    fn play(&self, workload: &'a Workload<'a>, steps: &'a [Step], tagged_subnets: bool) -> Outcome<'a> {
        let play = Play { setup: self.setup, workload, steps, tagged_subnets };
        let played = play.run();
        let mut asked = Statements::default();
        if self.gathers_statements {
            played.calls.iter().flat_map(|(_, call)| &call.checks).for_each(|check| asked.allow(check, workload));
        }
        let ignores_something = played.remarks.iter().any(|remark| remark.kind == RemarkKind::IgnoredSetting);
        Outcome { gaps: gaps(play, &played), findings: findings(workload, &played), ignores_something, asked }
    }

    /// Whether each workload must be created a second time, in a VPC without role tags. One plain ALB shows that.
    fn untagged_subnets_matter(&self) -> bool {
        self.setup.subnets.is_none()
            && (self.gathers_statements
                || features::plain_alb(&self.setup.settings).iter().any(|workload| {
                    let probe = Surveyor { setup: self.setup, gathers_statements: false };
                    !beyond(probe.play(workload, &LIFE[..1], false).gaps, &probe.play(workload, &LIFE[..1], true).gaps)
                        .is_empty()
                }))
    }

    /// A gap that the plain load balancers lack too is in a feature's row, and is no finding of its own.
    fn optional_features(&self, survey: &mut Survey, lacking: HashSet<String>, symptoms: &mut Symptoms) {
        let (settings, surveyor) = (&self.setup.settings, Surveyor { ..*self });
        let features = features::optional(settings, &self.setup.location);
        let in_release = |feature: &Feature| review(settings, &feature.with_every_annotation()).is_empty();
        let outcomes: Vec<_> = (features.par_iter())
            .map(|feature| in_release(feature).then(|| surveyor.play(&feature.workload, &feature.steps, true)))
            .collect();
        for (Feature { name, .. }, outcome) in features.iter().zip(outcomes) {
            let needs = match outcome {
                None => Err("not in this release"),
                Some(outcome) if outcome.ignores_something || !outcome.findings.is_empty() => {
                    Err("off with these flags")
                }
                Some(outcome) => {
                    for gap in outcome.gaps.iter().filter(|gap| !lacking.contains(&*gap.check.action)) {
                        let mut finding = gap.finding(symptoms).object(format!("feature: {name}"));
                        (finding.rule, finding.severity) = ("feature-denied", Severity::Warning);
                        finding.message = format!("{name}: {}", finding.message);
                        survey.findings.push(finding);
                    }
                    survey.asked.merge(outcome.asked);
                    Ok(needs(&outcome.gaps))
                }
            };
            survey.features.push(FeatureRow { name: (*name).into(), needs });
        }
    }
}

/// What went wrong in a play although every call was let through.
fn findings(workload: &Workload, played: &Played) -> Vec<Finding> {
    let Some(first) = workload.members.first() else { return Vec::new() };
    let find = |kind: &str, namespace: &str, name: &str| {
        workload.all().find(|manifest| manifest.is(kind, namespace, name)).unwrap_or(first)
    };
    let remark = |remark: &Remark| find(&remark.object_kind, &remark.namespace, &remark.name).remark(remark);
    let mut findings: Vec<_> = played.remarks.iter().map(remark).collect();
    findings.dedup();
    let Some((step, halt)) = &played.halt else { return findings };
    let failed = |message: &str| Finding::new("reconcile-failed", Severity::Error, message.replace("\n\t", " "));
    let mut finding = match halt {
        Halt::Logged(logged) => remark(logged),
        Halt::Event(event) => {
            let why = event.message.split_once(" due to ").map_or(event.message.as_str(), |(_, why)| why);
            // Any member of a group gets the event, and the words name the one at fault.
            let blamed = workload.members.iter().find(|member| {
                why.starts_with(&format!("ingress: {}: ", member.title().trim_start_matches("Ingress ")))
            });
            let why = if blamed.is_some() { why.splitn(3, ": ").last().unwrap_or(why) } else { why };
            let finding = failed(why)
                .note(format!("the {} would report `{}`, whatever the policy allows", event.kind, event.reason))
                .key(event.reason);
            blamed.unwrap_or_else(|| find(&event.kind, &event.namespace, &event.name)).about(finding, &[])
        }
        Halt::Rejected(title, why) => {
            let manifest = workload.all().find(|manifest| Some(manifest.title()) == *title).unwrap_or(first);
            manifest.about(Finding::new("invalid-manifest", Severity::Error, why), &[])
        }
    };
    if !matches!(step, Step::Create) {
        (finding.rule, finding.severity) = ("life-not-played", Severity::Unknown);
        finding.message = format!("the play stopped {}: {}", step.occasion(), finding.message);
    }
    findings.push(finding.note("the calls that would follow were not judged"));
    findings
}
