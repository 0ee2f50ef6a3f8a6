//! Simulates every workload, and gathers what they need and lack. `check` and `iam least` both start here.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;
use seatrial_inputs::Inputs;
use seatrial_provision::controller::review;
use seatrial_report::{Finding, Severity};

use super::clashes::clashes;
use super::denials::{Gap, Symptoms};
use super::feature_table::FeatureTable;
use super::lifecycle::{LIFECYCLE, Simulation, Step};
use super::manifests::{self, Manifest};
use super::outcome::Outcome;
use super::setup::Setup;
use super::sorting::sort;
use super::statements::Statements;
use super::workloads::Workload;
use super::{feature_calls, features, gateways};

#[derive(Default)]
pub(super) struct Survey {
    pub(super) judged: Vec<String>,
    pub(super) findings: Vec<Finding>,
    /// Only when the inputs hold no workload, and stand-ins were simulated.
    pub(super) features: Option<FeatureTable>,
    /// All that the simulations asked for, if that was wanted.
    pub(super) asked: Statements,
    /// The calls that would stop a workload if they were denied, and are not surely allowed.
    pub(super) refused: BTreeSet<Refused>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Refused {
    pub(super) action: String,
    pub(super) surely: bool,
}

struct Surveyor<'a> {
    setup: &'a Setup,
    gathers_statements: bool,
}

/// A workload's life, and what else it would lack in a VPC without role tags.
struct Lifecycle<'a> {
    outcome: Outcome<'a>,
    if_untagged: Vec<Gap<'a>>,
}

pub(super) fn survey(setup: &Setup, inputs: &Inputs, gathers_statements: bool) -> Survey {
    let surveyor = Surveyor { setup, gathers_statements };
    let (manifests, unknown) =
        manifests::read(inputs.objects.iter().chain(&setup.classes), &setup.settings, &setup.location);
    let (workloads, not_taken) = sort(&setup.settings, &manifests, setup.has_service_webhook);
    let mut survey =
        Survey { findings: [unknown, manifests::unmodelled(inputs), not_taken].concat(), ..Survey::default() };
    if !workloads.is_empty() {
        let lifecycles = surveyor.lifecycles(&workloads);
        let claims = lifecycles.iter().map(|lifecycle| lifecycle.outcome.claims.clone()).collect();
        survey.add_lifecycles(&workloads, lifecycles, &mut Symptoms::default());
        survey.findings.extend(clashes(&setup.settings, &workloads, claims));
        survey.findings.extend(gateways::chart_fault(setup, &workloads));
        survey.findings.extend(reviews(setup, &workloads));
    } else if setup.policies.is_some() || gathers_statements {
        // A policy that is bound to the tags of Gateways need not serve an Ingress or a Service.
        let is_for_gateways = setup.policy.as_ref().is_some_and(|it| it.file().text().contains("gateway.k8s.aws."));
        surveyor.stand_ins(&mut survey, is_for_gateways && manifests.iter().any(|it| gateways::is_member(it.kind())));
    }
    survey
}

impl Survey {
    fn add_lifecycles(&mut self, workloads: &[Workload], lifecycles: Vec<Lifecycle>, symptoms: &mut Symptoms) {
        for (workload, Lifecycle { outcome, if_untagged }) in workloads.iter().zip(lifecycles) {
            self.judged.extend(workload.members.iter().map(Manifest::title));
            let first = self.findings.len();
            self.findings.extend(outcome.gaps.iter().map(|gap| gap.finding(symptoms)));
            self.findings.extend(if_untagged.iter().map(|gap| only_if_untagged(gap.finding(symptoms), gap)));
            self.findings.extend(outcome.findings);
            let errors = self.findings[first..].iter_mut().filter(|it| it.severity == Severity::Error);
            for finding in errors.filter(|_| workload.is_guessed) {
                finding.severity = Severity::Unknown;
                finding
                    .notes
                    .push("a stand-in was simulated for what the inputs lack, and the real one may differ".into());
            }
            let denied = outcome.gaps.iter().filter(|gap| gap.is_fatal());
            self.refused.extend(
                denied.map(|gap| Refused {
                    action: gap.check.action.to_string(),
                    surely: gap.check.decision.is_denied(),
                }),
            );
            self.asked.merge(outcome.asked);
        }
    }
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

fn only_if_untagged(mut finding: Finding, gap: &Gap) -> Finding {
    if gap.unread_policies().is_some() {
        return finding;
    }
    finding.rule = "iam-undecided";
    finding.severity = finding.severity.min(Severity::Unknown);
    finding.message = format!("`{}` is not allowed, and is needed if the subnets carry no role tag", gap.check.action);
    finding.help.insert(0, "say which it is with `--subnets tagged` or `--subnets untagged`".into());
    finding
}

impl<'a> Surveyor<'a> {
    fn simulate<'w>(&self, workload: &'w Workload<'w>, steps: &'w [Step], tagged_subnets: bool) -> Outcome<'w>
    where
        'a: 'w,
    {
        Outcome::of(Simulation { setup: self.setup, workload, steps, tagged_subnets }, self.gathers_statements)
    }

    fn lifecycles(&self, workloads: &'a [Workload<'a>]) -> Vec<Lifecycle<'a>> {
        let also_untagged = self.untagged_subnets_matter();
        let lifecycle = |workload| {
            let mut outcome = self.simulate(workload, &LIFECYCLE, self.setup.plan.tagged_subnets);
            let mut if_untagged = Vec::new();
            if also_untagged {
                let other = self.simulate(workload, &LIFECYCLE[..1], false);
                outcome.asked.merge(other.asked);
                if_untagged = beyond(other.gaps, &outcome.gaps);
            }
            Lifecycle { outcome, if_untagged }
        };
        workloads.par_iter().map(lifecycle).collect()
    }

    /// Whether each workload must be created a second time, in a VPC without role tags. One plain ALB shows that.
    fn untagged_subnets_matter(&self) -> bool {
        let lacks_more = |workload: &Workload| {
            let gaps = self.simulate(workload, &LIFECYCLE[..1], false).gaps;
            !gaps.is_empty() && !beyond(gaps, &self.simulate(workload, &LIFECYCLE[..1], true).gaps).is_empty()
        };
        self.setup.subnets.is_none()
            && (self.gathers_statements || features::plain_alb(&self.setup.settings).iter().any(lacks_more))
    }

    /// Simulates a plain ALB and NLB, and each optional feature.
    fn stand_ins(&self, survey: &mut Survey, is_guessed: bool) {
        let settings = &self.setup.settings;
        let plain = features::plain(settings).into_iter().map(|workload| Workload { is_guessed, ..workload });
        let plain = Vec::from_iter(plain);
        let sort_features = || {
            let working = if self.gathers_statements { BTreeSet::new() } else { feature_calls::working(self.setup) };
            (features::optional(self.setup, |at| !working.contains(&at)), working)
        };
        let (lifecycles, (doubted, working)) = rayon::join(|| self.lifecycles(&plain), sort_features);
        let outcomes = doubted.par_iter().map(|(at, it)| (*at, it.outcome(self.setup, self.gathers_statements)));
        let mut outcomes: HashMap<_, _> = outcomes.collect();
        let mut table = FeatureTable::default();
        let mut lacking = HashSet::new();
        for (workload, Lifecycle { outcome, if_untagged }) in plain.iter().zip(&lifecycles) {
            let is_alb = workload.members.iter().any(|member| member.kind() == "Ingress");
            table.plain(if is_alb { "a plain ALB" } else { "a plain NLB" }, &outcome.gaps);
            lacking.extend(outcome.gaps.iter().chain(if_untagged).map(|gap| gap.check.action.clone()));
        }
        if let Some(lifecycle) = lifecycles.iter().find(|lifecycle| !lifecycle.if_untagged.is_empty()) {
            table.optional("subnets without role tags", Ok(&lifecycle.if_untagged));
        }
        let mut symptoms = Symptoms::default();
        survey.add_lifecycles(&plain, lifecycles, &mut symptoms);
        for (at, name) in features::names().enumerate() {
            if working.contains(&at) {
                table.optional(name, Ok(&[]));
            }
            let Some(outcome) = outcomes.remove(&at) else { continue };
            table.optional(name, outcome.as_ref().map(|outcome| &outcome.gaps[..]).map_err(Clone::clone));
            let Ok(outcome) = outcome else { continue };
            // What the plain load balancers lack too is in the feature's row, and is no finding of its own.
            for gap in outcome.gaps.iter().filter(|gap| !lacking.contains(&gap.check.action)) {
                let mut finding = gap.finding(&mut symptoms).object(format!("feature: {name}"));
                (finding.rule, finding.severity) = ("feature-denied", Severity::Warning);
                finding.message = match gap.unread_policies() {
                    Some(_) => "cannot tell whether the optional features would work".into(),
                    None => format!("{name}: {}", finding.message),
                };
                survey.findings.push(finding);
            }
            survey.asked.merge(outcome.asked);
        }
        survey.features = Some(table);
    }
}
