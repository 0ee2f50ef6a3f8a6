//! One installation, judged along its whole chain: how it gets its role, whether it may assume that, and then its calls.

use seatrial_inputs::{Aspect, Inputs, Object, Role, digest_of_all};
use seatrial_network::Weight;
use seatrial_network::service::{ApiServer, SOURCE_RANGES_ANNOTATION};
use seatrial_provision::controller::Release;
use seatrial_report::{Finding, Severity};
use seatrial_source::{InputError, Span};

use super::doubts::doubts;
use super::find::NAME_THE_RELEASE;
use super::installation::Installation;
use super::rbac;
use super::setup::Setup;
use super::signature::resembles;
use super::survey::survey;
use super::what_if::{self, Premises};
use crate::authorization;
use crate::installed::link::Link;
use crate::installed::partitions::partitions;
use crate::installed::whereabouts::Whereabouts;
use crate::installed::{bound, role, trust};
use crate::judgement::{Controller, Judgement};
use crate::options::CheckOptions;

pub(super) struct Simulated<'a> {
    pub(super) installation: Installation,
    pub(super) judgement: Judgement,
    pub(super) link: Option<Link<'a>>,
    /// Whether nothing at all, not even an unread module, could give it a role.
    pub(super) lacks_role: bool,
    pub(super) setup: Option<Setup>,
    pub(super) provider: Option<Span>,
    pub(super) needs_provider: bool,
    /// Whether its chart or the manifests give it Kubernetes rights.
    pub(super) has_rbac: bool,
    /// The workloads that it takes.
    pub(super) workloads: Vec<String>,
}

pub(super) fn simulate<'a>(inputs: &'a Inputs, installation: Installation, options: &'a CheckOptions) -> Simulated<'a> {
    let has_rbac = installation.makes_rbac;
    let mut simulated = Simulated {
        installation,
        judgement: Judgement::default(),
        link: None,
        lacks_role: false,
        setup: None,
        provider: None,
        needs_provider: false,
        has_rbac,
        workloads: Vec::new(),
    };
    let mut findings = Vec::new();
    let outcome = simulated.calls(inputs, options, &mut findings);
    let was_simulated = simulated.judgement.ok(outcome).unwrap_or_default();
    findings.retain(|finding| !is_refusal_of_ranges(finding, inputs));
    if !has_rbac {
        findings.extend(simulated.rights(inputs, options));
    }
    let Simulated { installation, judgement, link, setup, .. } = &mut simulated;
    if installation.is_vague {
        for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
            finding.severity = Severity::Unknown;
            finding.notes.push("this is so under the chart's values that are known".to_owned());
        }
    }
    // A finding stands as long as the installation, how it gets its role, and the workload that it is about do.
    let role = link.as_ref().and_then(|link| link.role);
    let release = installation.release.map(|release| release.to_string());
    let trust = role.and_then(|role| role.trust.as_ref()).map(|trust| trust.digest());
    let annotation = installation.account.iter().filter_map(|account| account.role()).map(|arn| arn.digest());
    let own = [installation.digest, Some(seatrial_source::Digest::of(&release))];
    let basis = digest_of_all(own.into_iter().chain(trust).chain(annotation));
    let workloads = inputs.items.iter().filter(|item| item.has(Aspect::Workload));
    let workloads =
        std::collections::HashMap::<_, _>::from_iter(workloads.map(|item| (item.name.as_str(), item.digest)));
    let all = digest_of_all(workloads.values().copied());
    for finding in &mut findings {
        // What keeps every workload from being simulated is about all of them.
        let is_about_all = !was_simulated && finding.object.is_none();
        let object = finding
            .object
            .as_deref()
            .and_then(|title| workloads.get(title).or_else(|| workloads.get(&*without_namespace(title))).copied())
            .or(is_about_all.then_some(all));
        finding.basis = digest_of_all([basis].into_iter().chain(object));
    }
    findings.extend(installation.account.iter().filter_map(|it| crate::roles::other_path(role?, it.role()?)));
    judgement.controllers.push(Controller {
        name: "lbc".into(),
        whereabouts: setup.as_ref().map(Setup::whereabouts),
        release,
        role: role.map(|role| role.name.clone()),
        was_simulated,
        verdict: seatrial_report::Verdict::Unknown,
        findings,
        rests_on: installation.rests_on.clone(),
    });
    simulated
}

impl<'a> Simulated<'a> {
    pub(super) fn role(&self) -> Option<&'a Role> {
        self.link.as_ref()?.role
    }

    /// False unless they were simulated under a policy, with no fault in the role's trust.
    fn calls(
        &mut self,
        inputs: &'a Inputs,
        options: &'a CheckOptions,
        findings: &mut Vec<Finding>,
    ) -> Result<bool, Vec<InputError>> {
        let (installation, options) = (&self.installation, &options.controller);
        let link = role::link(inputs, &installation.pod(), options)?;
        self.lacks_role = matches!(&link, Err(None));
        let (link, missing) = link.map_or_else(|why| (None, why.map(|finding| *finding)), |link| (Some(link), None));
        self.link.clone_from(&link);
        let whereabouts = Whereabouts::new(inputs, &installation.pod(), self.role(), options)?;
        // Under a trust policy that is not valid it never passes, but what its permissions deny is still told.
        let chain = link.as_ref().map(|link| trust::chain(inputs, &installation.pod(), link, &whereabouts, options));
        let chain = chain.and_then(|chain| self.judgement.ok(chain));
        let has_chain = chain.is_some();
        if let Some(chain) = chain {
            (self.provider, self.needs_provider) = (chain.provider, chain.needs_provider);
            findings.extend(chain.findings);
        }
        let Some(release) = installation.release else {
            findings.extend([unknown_release(installation)].into_iter().chain(missing));
            findings.extend(link.iter().flat_map(unknown_policies));
            return Ok(false);
        };
        let Some(mut setup) = self.start(inputs, release, &whereabouts, options, findings)? else { return Ok(false) };
        findings.extend(doubts(&setup, &self.installation));
        self.setup = Some(setup.clone());
        let Some(link) = link else {
            let survey = survey(&setup, inputs, false);
            findings.push(missing.unwrap_or_else(|| no_policy(&self.installation, survey.judged.is_empty())));
            findings.extend(survey.findings);
            self.workloads = survey.judged;
            return Ok(false);
        };
        self.judgement.context.extend(
            link.fallback.filter(|_| link.role.is_some() || !self.installation.title.is_empty()).map(str::to_owned),
        );
        let account = (!whereabouts.is_open[0]).then_some(whereabouts.location.account.as_str());
        let written = bound::written(inputs, &link, account, options)?;
        let set = match bound::parsed(&written, &whereabouts) {
            // A malformed policy among the inputs is a finding of its own.
            Err(_) if options.policies.is_none() && options.scps.is_empty() && options.boundary.is_none() => {
                findings.push(no_policy(&self.installation, false));
                return Ok(false);
            }
            set => set?,
        };
        findings.extend(partitions(&set, &setup.location).into_iter().map(|mut finding| {
            finding.severity =
                finding.severity.min(if whereabouts.is_open[1] { Severity::Unknown } else { Severity::Error });
            finding
        }));
        setup.role_arn = self.role().and_then(|role| role.arn.clone()).or(setup.role_arn);
        // Of its Kubernetes rights, nothing is known but that its chart gives them.
        if self.installation.makes_rbac || !authorization::has_rbac(inputs) {
            super::doubts::excuse_release(findings, &setup, &set);
        }
        let setup = setup.under(set);
        let mut survey = survey(&setup, inputs, false);
        let are_unattached = link.role.is_none() && !link.is_given;
        findings.extend(are_unattached.then(|| conflicting(&link)).flatten());
        what_if::weigh(
            &Premises { setup: &setup, whereabouts: &whereabouts, written: &written, are_unattached },
            inputs,
            &mut survey,
        );
        findings.extend(survey.findings);
        findings.iter_mut().for_each(|finding| crate::managed::point_at_attachments(finding, written.all()));
        self.judgement.context.extend(crate::managed::versions(written.all()));
        self.judgement.judged.extend(survey.judged.iter().cloned());
        self.judgement.context.extend(setup.assumed_subnets());
        match survey.features {
            Some(features) => {
                self.judgement.tables.push(features.to_table());
                self.judgement.fields.insert("features".into(), features.to_json());
            }
            None => self.workloads = survey.judged,
        }
        Ok(has_chain)
    }

    /// `None` if the flags in the files would keep it from starting.
    fn start(
        &self,
        inputs: &Inputs,
        release: Release,
        whereabouts: &Whereabouts,
        options: &crate::options::ControllerOptions,
        findings: &mut Vec<Finding>,
    ) -> Result<Option<Setup>, Vec<InputError>> {
        match Setup::new(inputs, &self.installation, release, whereabouts, options) {
            Err(errors) if errors.iter().all(|error| error.span.is_some()) => {
                findings.extend(
                    errors.iter().map(|error| Finding::from_input_error("invalid-flag", Severity::Error, error)),
                );
                Ok(None)
            }
            setup => setup.map(Some),
        }
    }

    fn rights(&mut self, inputs: &Inputs, options: &CheckOptions) -> Vec<Finding> {
        let Installation { account, release, args, .. } = &self.installation;
        let version = authorization::has_rbac(inputs).then(|| authorization::version(options).ok()).flatten();
        let account = account.as_ref().and_then(|account| account.known());
        let Some((subject, findings)) =
            version.and_then(|version| rbac::check(inputs, account, *release, args, version))
        else {
            return Vec::new();
        };
        self.has_rbac = true;
        self.judgement.subject(subject);
        findings
    }
}

/// A simulation puts an object that names no namespace into one, so its title there says more than its item's name.
pub(super) fn is_called(title: &str, name: &str) -> bool {
    title == name || without_namespace(title) == name
}

fn without_namespace(title: &str) -> String {
    let parts = title.split_once(' ').and_then(|(kind, rest)| Some((kind, rest.split_once('/')?.1)));
    parts.map_or_else(|| title.to_owned(), |(kind, name)| format!("{kind} {name}"))
}

/// The simulation meets the server's refusal of a Service's source ranges, but not the entry that causes it.
fn is_refusal_of_ranges(finding: &Finding, inputs: &Inputs) -> bool {
    let mut services = inputs
        .objects
        .iter()
        .filter(|object| finding.object.as_deref().is_some_and(|title| is_called(title, &object.to_string())));
    let faults = |service: &Object| ApiServer::default().faults(&service.node).unwrap_or_default();
    finding.rule == "invalid-manifest"
        && ["LoadBalancerSourceRanges", SOURCE_RANGES_ANNOTATION].iter().any(|path| finding.message.contains(path))
        && services.any(|service| faults(service).iter().any(|fault| fault.weight == Weight::Invalid))
}

pub(super) fn unknown_release(installation: &Installation) -> Finding {
    let finding = Finding::new("which-release", Severity::Unknown, "the controller's release is not known")
        .help(NAME_THE_RELEASE);
    installation.place.iter().fold(finding, |finding, (span, why)| finding.at(span, why))
}

/// With no simulation, nothing else would say that these are in the way too.
fn unknown_policies(link: &Link) -> Vec<Finding> {
    let policies = link.role.iter().flat_map(|role| &role.policies).chain(&link.unattached);
    let unknown = policies.filter_map(|policy| Some((policy.span(), policy.document().as_unknown()?)));
    let finding = |(span, unknown): (_, &seatrial_source::Unknown)| {
        Finding::new("iam-undecided", Severity::Unknown, "a policy of the controller's role is not known")
            .at(span, &unknown.reason)
    };
    unknown.map(finding).collect()
}

/// With neither a workload nor a policy, only the controller's own manifests were asked about.
fn no_policy(installation: &Installation, is_idle: bool) -> Finding {
    let message = "the controller's IAM permissions were not judged: no usable policy was found";
    let severity = if is_idle && !installation.makes_rbac { Severity::Note } else { Severity::Unknown };
    Finding::new("no-policy", severity, message).help("name its policy with `--policy`")
}

/// Unattached policies count together, so one of them could hide what another lacks.
fn conflicting(link: &Link) -> Option<Finding> {
    let mut candidates = link.unattached.iter().filter(|policy| resembles(policy));
    let (first, second) = (candidates.next()?, candidates.next()?);
    let finding = Finding::new("which-policy", Severity::Unknown, "more than one policy could be the controller's");
    Some(
        (finding.at(first.span(), "this one").related(second.span(), "or this one"))
            .note("no role among the inputs links them, so they were judged together")
            .help("name the controller's policies with `--policy`"),
    )
}
