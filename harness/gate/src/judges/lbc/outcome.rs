//! What one simulation shows, once its calls are summed up.

use seatrial_provision::controller::{Remark, RemarkKind};
use seatrial_report::{Finding, Severity};

use super::clashes::{Claim, claims};
use super::denials::{Gap, gaps};
use super::elsewhere::elsewhere;
use super::lifecycle::{Halt, Simulated, Simulation, Step};
use super::manifests::Manifest;
use super::named::Named;
use super::setup::Setup;
use super::statements::Statements;
use super::workloads::Workload;

pub(super) struct Outcome<'a> {
    pub(super) gaps: Vec<Gap<'a>>,
    /// What went wrong although every call was let through.
    pub(super) findings: Vec<Finding>,
    pub(super) claims: Vec<Claim>,
    pub(super) ignores_something: bool,
    /// All that it asked for, if that was wanted.
    pub(super) asked: Statements,
}

impl<'a> Outcome<'a> {
    pub(super) fn of(simulation: Simulation<'a>, gathers_statements: bool) -> Self {
        let simulated = simulation.run();
        let mut asked = Statements::default();
        if gathers_statements {
            let checks = simulated.calls.iter().flat_map(|(_, call)| &call.checks);
            checks.for_each(|check| asked.allow(check, simulation.workload, simulation.setup));
        }
        let ignores_something = simulated.remarks.iter().any(|remark| remark.kind == RemarkKind::IgnoredSetting);
        let claims = claims(simulation.workload, simulated.calls.iter().map(|(_, call)| call));
        Self {
            gaps: gaps(simulation, &simulated),
            findings: findings(simulation, &simulated),
            claims,
            ignores_something,
            asked,
        }
    }
}

fn findings(Simulation { workload, setup, .. }: Simulation, simulated: &Simulated) -> Vec<Finding> {
    let Some(first) = workload.members.first() else { return Vec::new() };
    let find = |kind: &str, namespace: &str, name: &str| {
        workload.all().find(|manifest| manifest.is(kind, namespace, name)).unwrap_or(first)
    };
    let remark = |remark: &Remark| find(&remark.object_kind, &remark.namespace, &remark.name).remark(remark);
    let mut findings: Vec<_> = simulated.remarks.iter().map(remark).collect();
    findings.dedup();
    let Some((step, halt)) = &simulated.halt else { return findings };
    let failed = |message: &str| Finding::new("reconcile-failed", Severity::Error, message.replace("\n\t", " "));
    let mut finding = match halt {
        Halt::Logged(logged) => remark(logged),
        Halt::Event(event) => {
            let why = event.message.split_once(" due to ").map_or(event.message.as_str(), |(_, why)| why);
            let blame = |member: &Manifest| format!("{}: ", member.title().replacen("Ingress ", "ingress: ", 1));
            // Any member of a group gets the event, and the words name the one at fault.
            let blamed = workload.members.iter().find(|member| why.starts_with(&blame(member)));
            let why = blamed.and_then(|member| why.strip_prefix(&blame(member))).unwrap_or(why);
            let reporter = match blamed {
                Some(member) if member.kind() != event.kind => {
                    format!("{} {}/{}", event.kind, event.namespace, event.name)
                }
                _ => event.kind.clone(),
            };
            let finding = failed(why)
                .note(format!("the {reporter} would report `{}`, whatever the policy allows", event.reason))
                .key(event.reason);
            blamed.unwrap_or_else(|| find(&event.kind, &event.namespace, &event.name)).about(finding, &[])
        }
        Halt::Rejected(title, why) => {
            let manifest = workload.all().find(|manifest| Some(manifest.title()) == *title).unwrap_or(first);
            manifest.about(Finding::new("invalid-manifest", Severity::Error, why), &[])
        }
    };
    explain(&mut finding, workload, setup);
    if !matches!(step, Step::Create) {
        (finding.rule, finding.severity) = ("life-not-played", Severity::Unknown);
        finding.message = format!("the simulation stopped {}: {}", step.occasion(), finding.message);
    }
    findings.push(finding.note("the calls that would follow were not judged"));
    findings
}

/// Says what a failure rests on where that lies outside the workload, and makes it a doubt if that is not sure.
fn explain(finding: &mut Finding, workload: &Workload, setup: &Setup) {
    let named = Named::read(workload.all().map(|manifest| &*manifest.json));
    let certificates = named.certificates.iter().filter(|arn| finding.message.contains(*arn));
    let acls = named.web_acls.iter().filter(|_| finding.message.contains("WAFNonexistentItem"));
    let (note, is_sure) = match certificates.chain(acls).find_map(|arn| elsewhere(arn, setup)) {
        Some(found) => (found.why, found.is_sure),
        None if finding.message.contains("minimal required count") => (
            "one subnet is enough only on an Outpost, or in a Local or Wavelength Zone".into(),
            !setup.has_edge_subnets,
        ),
        None => return,
    };
    finding.notes.insert(0, note);
    finding.severity = if is_sure { finding.severity } else { Severity::Unknown };
}
