//! One installation, judged along its whole chain: how it gets its role, whether it may assume that, and then its calls.

use std::collections::BTreeSet;

use seatrial_inputs::{Inputs, digest_of_all};
use seatrial_report::{Finding, Severity, Verdict};
use seatrial_source::{Digest, InputError};

use super::asks::{Ask, asks};
use super::evaluate::Evaluator;
use super::installation::Installation;
use super::place::Place;
use super::verdicts::Bench;
use super::{denials, release};
use crate::installed::link::{Link, Missing};
use crate::installed::partitions::partitions;
use crate::installed::pod::Pod;
use crate::installed::whereabouts::Whereabouts;
use crate::installed::{nodes, role, trust};
use crate::judgement::{Controller, Judgement};
use crate::managed;
use crate::options::ControllerOptions;

/// An installation, with its role and its place.
pub(super) struct Staged<'a> {
    pub(super) installation: Installation,
    pub(super) inputs: &'a Inputs,
    pub(super) options: &'a ControllerOptions,
    pub(super) pod: Pod,
    pub(super) link: Result<Link<'a>, Missing>,
    pub(super) place: Place,
}

impl<'a> Staged<'a> {
    pub(super) fn new(
        installation: Installation,
        inputs: &'a Inputs,
        options: &'a ControllerOptions,
    ) -> Result<Self, Vec<InputError>> {
        let is_alone =
            options.named().eq([installation.name()]) && inputs.roles.is_empty() && inputs.policies.len() == 1;
        let pod = installation.pod(is_alone);
        let own = inputs.roles.iter().find(|role| Some(&role.name) == installation.own_role.as_ref());
        let link = match own.filter(|_| options.policies.is_none() && options.role.is_none()) {
            Some(role) => Ok(Link { role: Some(role), ..Link::default() }),
            None => role::link(inputs, &pod, options)?,
        };
        let role = link.as_ref().ok().and_then(|link| link.role);
        let place = Place::new(Whereabouts::new(inputs, &pod, role, options)?, &pod, role);
        Ok(Self { installation, inputs, options, pod, link, place })
    }

    pub(super) fn asks(&self) -> Vec<Ask<'_>> {
        asks(Evaluator::new(&self.installation, self.inputs, Some(&self.place)), &self.place)
    }

    pub(super) fn bench<'s>(&'s self, asks: &'s [Ask<'s>]) -> Bench<'s> {
        let Self { installation, inputs, options, pod, place, .. } = self;
        Bench { inputs, installation, pod, place, options, asks }
    }

    pub(super) fn describe(&self) -> String {
        let role = self.link.as_ref().ok().and_then(|link| link.role).map(|role| format!(", as role {}", role.name));
        format!(
            "controller {}@{}{}",
            self.installation.name(),
            self.installation.simulated_as(),
            role.unwrap_or_default()
        )
    }

    /// Whether the files mean it to have a role of its own.
    fn is_given_a_role(&self) -> bool {
        let is_associated = |link: &Link| link.association.is_some() || link.is_given;
        self.pod.account.as_ref().is_some_and(|it| it.role().is_some()) && self.installation.vague.is_none()
            || self.pod.addon_association.is_some()
            || self.link.as_ref().is_ok_and(is_associated)
    }

    pub(super) fn judge(&self) -> Judgement {
        let (mut judgement, mut findings) = (Judgement::default(), Vec::new());
        let asks = self.asks();
        let outcome = self.calls(&asks, &mut judgement, &mut findings);
        let was_simulated = judgement.ok(outcome).unwrap_or_default();
        let (installation, link) = (&self.installation, self.link.as_ref().ok());
        let role = link.and_then(|link| link.role);
        findings.extend(installation.account.iter().filter_map(|it| crate::roles::other_path(role?, it.role()?)));
        self.finish(&asks, &mut findings);
        let objects = asks.iter().filter_map(|ask| ask.object.clone()).filter(|_| was_simulated);
        judgement.judged.extend(BTreeSet::from_iter(objects));
        judgement.subject(format!("controller {}", installation.name()));
        judgement.controllers.push(Controller {
            name: installation.name().into(),
            whereabouts: None,
            release: installation.release.map(|release| release.to_string()),
            role: role.map(|role| role.name.clone()),
            was_simulated,
            verdict: Verdict::Unknown,
            findings,
            rests_on: installation.rests_on.clone(),
        });
        judgement
    }

    /// False unless the calls of its very release were decided, or it needs none.
    fn calls(
        &self,
        asks: &[Ask],
        judgement: &mut Judgement,
        findings: &mut Vec<Finding>,
    ) -> Result<bool, Vec<InputError>> {
        let Self { installation, inputs, options, pod, place, .. } = self;
        let is_idle = !asks.iter().any(Ask::is_needed) && !self.is_given_a_role();
        let link = match &self.link {
            Ok(link) if !is_idle || link.nodes.is_empty() || installation.is_add_on => link,
            _ if is_idle => {
                judgement.context.push(format!("nothing among the inputs makes {} call AWS", installation.name()));
                let missing = self.link.as_ref().err().and_then(Option::as_deref).cloned();
                findings.extend(missing.filter(|it| it.severity == Severity::Error).map(|mut finding| {
                    finding.severity = Severity::Warning;
                    finding
                }));
                findings.extend(installation.release.and(release::doubt(installation)));
                return Ok(true);
            }
            link => {
                let missing = link.as_ref().err().and_then(Option::as_deref).cloned();
                findings.push(missing.unwrap_or_else(|| no_policy(installation)));
                findings.extend(release::doubt(installation));
                return Ok(false);
            }
        };
        let fallback = link.fallback.filter(|_| link.role.is_some() || !installation.title.is_empty());
        let fallback =
            fallback.or((!link.nodes.is_empty()).then_some("it has no role of its own, and gets its node's"));
        judgement.context.extend(fallback.map(|it| format!("{}: {it}", installation.name())));
        let chain = judgement.ok(trust::chain(inputs, pod, link, &place.whereabouts, options));
        let has_chain = chain.is_some();
        findings.extend(chain.into_iter().flat_map(|chain| chain.findings));
        if let Some(span) =
            nodes::hop_limit(inputs).filter(|_| !is_idle && !link.nodes.is_empty() && !installation.is_on_host_network)
        {
            let message = "it has no role of its own, and on some nodes a pod cannot get the node's";
            let finding =
                Finding::new("which-role", Severity::Unknown, message).related(span, "one hop does not reach a pod");
            findings.push(finding.help("give it a role by IRSA or Pod Identity"));
        }
        let verdicts = match self.bench(asks).verdicts(link) {
            // A malformed policy among the inputs is a finding of its own.
            Err(_) if options.policies.is_none() && options.scps.is_empty() && options.boundary.is_none() => {
                findings.push(no_policy(installation));
                return Ok(false);
            }
            verdicts => verdicts?,
        };
        let mut denied = denials::findings(asks, &verdicts.refusals, place);
        let mut elsewhere =
            Vec::from_iter(verdicts.sets.iter().flat_map(|it| partitions(it, &place.whereabouts.location)));
        if place.whereabouts.is_open[1] && !elsewhere.is_empty() {
            soften(&mut elsewhere, "the files do not give its region");
            soften(&mut denied, "this is so in the partition `aws`");
        }
        let doubt = release::doubt(installation);
        if doubt.is_some() {
            soften(&mut denied, &format!("this is so for release {}", installation.simulated_as()));
        }
        let is_exact = doubt.is_none();
        findings.extend(doubt.into_iter().chain(elsewhere).chain(denied));
        if let Some(vague) = &installation.vague {
            soften(findings, "this is so under the chart's values that are known");
            findings.push(vague.clone());
        }
        findings.iter_mut().for_each(|finding| managed::point_at_attachments(finding, verdicts.policies.iter()));
        judgement.context.extend(managed::versions(&verdicts.policies));
        Ok(has_chain && is_exact)
    }

    /// Names the controller in each finding, keeps its places in the user's files, and says what it depends on.
    pub(super) fn finish(&self, asks: &[Ask], findings: &mut [Finding]) {
        let installation = &self.installation;
        let (name, profile) = (installation.name(), installation.profile.model());
        let role = self.link.as_ref().ok().and_then(|link| link.role);
        let own = [installation.digest, Some(Digest::of(installation.release.map(|it| it.to_string())))];
        let trust = role.and_then(|role| role.trust.as_ref()).map(|trust| trust.digest());
        let annotation = installation.account.iter().filter_map(|account| account.role()).map(|arn| arn.digest());
        let basis = digest_of_all(own.into_iter().chain(trust).chain(annotation));
        // A doubt about no one action is about every request.
        let asked = |action: Option<&str>, object: Option<&String>| {
            let own = asks
                .iter()
                .filter(|it| action.is_none_or(|action| it.action == action && it.object.as_ref() == object));
            Digest::of(BTreeSet::from_iter(own.filter(|it| it.is_needed()).map(Ask::digest)))
        };
        let all = asked(None, None);
        for finding in findings {
            let is_users =
                |span: &seatrial_source::Span| span.file() != profile.span.file() && !span.file().name().is_empty();
            finding.related.retain(|label| is_users(&label.span));
            finding.location.take_if(|label| !is_users(&label.span));
            *finding = self.pod.about(finding.clone());
            if finding.location.is_none() && !finding.related.is_empty() {
                finding.location = Some(finding.related.remove(0));
            }
            let policy = self
                .link
                .iter()
                .flat_map(|it| it.role.iter().flat_map(|role| &role.policies).chain(&it.unattached))
                .next();
            if let Some(policy) = policy.filter(|_| finding.location.is_none()) {
                *finding = finding.clone().at(policy.span(), "");
            }
            let action = finding.denial.as_ref().map(|it| it.action.as_str());
            let requests = action.map_or(all, |action| asked(Some(action), finding.object.as_ref()));
            finding.basis = digest_of_all([basis, Some(requests)]);
            finding.key = Some(format!("{name} {}", finding.identity().2));
            finding.message = format!("{name}: {}", finding.message);
        }
    }
}

fn soften(findings: &mut [Finding], why: &str) {
    for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
        finding.severity = Severity::Unknown;
        finding.notes.push(why.to_owned());
    }
}

fn no_policy(installation: &Installation) -> Finding {
    let message = "its IAM permissions were not judged: no usable policy was found";
    let (name, release) = (installation.name(), installation.simulated_as());
    let help = format!("add its role to the inputs, or give `--controller {name}@{release} --policy PATH`");
    Finding::new("no-policy", Severity::Unknown, message).help(help)
}
