//! `check` for the controller: each installation of an environment, and what is meant for one that is not there.

use seatrial_inputs::{Aspect, Inputs, Item, digest_of_all};
use seatrial_provision::controller::{Release, Settings};
use seatrial_provision::port::Location;
use seatrial_report::{Finding, Severity};
use seatrial_source::Span;

use super::find::{self, NAME_THE_RELEASE};
use super::installation::NAME;
use super::manifests;
use super::not_taken::addresses_controller;
use super::rbac;
use super::signature::resembles;
use super::simulated::{Simulated, simulate};
use super::sorting::sort;
use crate::authorization;
use crate::environment::Environment;
use crate::judgement::Judgement;
use crate::options::{ControllerOptions, LBC};
use crate::symbols::mentions;

pub(crate) fn check(environment: &Environment) -> Judgement {
    let mut judgement = Judgement::default();
    let all = simulate_all(environment, &mut judgement);
    all.into_iter().for_each(|simulated| judgement.merge(simulated.judgement));
    judgement
}

/// Adds to `judgement` what is about no one installation.
pub(super) fn simulate_all<'a>(environment: &'a Environment, judgement: &mut Judgement) -> Vec<Simulated<'a>> {
    let (inputs, options) = (&environment.inputs, environment.options_of(LBC));
    let Some(all) = judgement.ok(find::installations(inputs, &options.controller)) else { return Vec::new() };
    let workloads =
        digest_of_all(inputs.items.iter().filter(|item| item.has(Aspect::Workload)).map(|item| item.digest));
    if all.is_empty() {
        let doubt = without_installation(inputs, &options.controller);
        judgement.wanted.extend(doubt.iter().map(|_| crate::options::LBC.to_owned()));
        judgement.extend(doubt.map(|finding| finding.about(workloads)));
        let account = find::undeclared(inputs).account;
        let version = authorization::has_rbac(inputs).then(|| authorization::version(options).ok()).flatten();
        let account = account.as_ref().and_then(|account| account.known());
        if let Some((subject, findings)) =
            version.and_then(|it| rbac::check(inputs, account, None, &options.controller.args, it))
        {
            judgement.subject(subject);
            judgement.extend(findings);
            let basis = judgement.claim_all(inputs, Aspect::Rbac);
            judgement.depends_on(basis);
        }
        return Vec::new();
    }
    let mut all = Vec::from_iter(all.into_iter().map(|installation| simulate(inputs, installation, options)));
    if all.iter().any(|simulated| simulated.setup.is_some()) {
        judgement.claim_all(inputs, Aspect::Workload);
    }
    let taken = Vec::from_iter(all.iter().flat_map(|simulated| simulated.workloads.clone()));
    let is_simulated = |object: &&seatrial_inputs::Object| {
        object.group() == "gateway.k8s.aws" && !taken.is_empty()
            || object.group().starts_with("gateway.") && taken.contains(&object.to_string())
    };
    judgement.claims.extend(inputs.objects.iter().filter(is_simulated).map(|object| (object.id(), Aspect::Other)));
    for simulated in &mut all {
        judgement.claims.extend(
            simulated
                .installation
                .rests_on
                .iter()
                .flat_map(|id| [Aspect::Pointer, Aspect::Other, Aspect::Account].map(|aspect| (*id, aspect))),
        );
        // What one installation leaves alone, another may take.
        let is_anothers = |finding: &Finding| {
            let is_taken = finding
                .object
                .as_ref()
                .is_some_and(|object| taken.contains(object) && !simulated.workloads.contains(object));
            is_taken && ["not-reconciled", "unknown-class"].contains(&finding.rule)
        };
        for controller in &mut simulated.judgement.controllers {
            controller.findings.retain(|finding| !is_anothers(finding));
            controller.findings.extend(unread_workloads(inputs).chain(untried(environment)));
        }
    }
    all
}

/// A file that could not be read, and that seems to hold something of the controller's.
fn unread_workloads(inputs: &Inputs) -> impl Iterator<Item = Finding> {
    let is_its = |item: &&Item| {
        [NAME, "alb.ingress.", "elbv2.k8s.aws", "/aws-load-balancer-"]
            .iter()
            .any(|it| item.span.file().text().contains(it))
    };
    let finding =
        |item: &Item| Some(crate::coverage::unread(item.unread.as_ref()?, Severity::Unknown).about(item.digest));
    inputs.items_of(Item::UNREAD).filter(is_its).filter_map(finding)
}

/// Workloads that may be this controller's, and that no way of combining the folders which was tried puts beside it.
fn untried(environment: &Environment) -> Option<Finding> {
    let all = environment.repository.entry_points.iter().filter(|_| environment.group.is_partial);
    let mut elsewhere = all.filter(|entry| environment.group.members.iter().all(|(_, own)| own.place != entry.place));
    let item = elsewhere.find_map(|entry| {
        entry.inputs().items.iter().find(|it| it.has(Aspect::Workload) && mentions(&it.body, "alb.ingress."))
    })?;
    let message = "cannot tell which folders go together, and there are too many ways to try";
    let finding = Finding::new("which-environment", Severity::Unknown, message)
        .related(&item.span, "this may be its workload too");
    Some(finding.help("declare each `[[environment]]` in `seatrial.toml`").about(item.digest))
}

/// What is plainly meant for the controller cannot be passed over just because its release is not known.
fn without_installation(inputs: &Inputs, options: &ControllerOptions) -> Option<Finding> {
    let finding = Finding::new("which-release", Severity::Unknown, "the controller's release is not known")
        .help(NAME_THE_RELEASE);
    match may_install(inputs) {
        Some(item) => Some(finding.at(&item.span, format!("`{}` may install it, and was not read", item.title()))),
        None => Some(finding.at(&first_workload(inputs, options)?, "this is for the AWS Load Balancer Controller")),
    }
}

fn may_install(inputs: &Inputs) -> Option<&Item> {
    let names = [NAME, "aws_load_balancer_controller", "lb-controller", "alb-controller", "alb-ingress-controller"];
    let mut pointers = inputs.items.iter().filter(|item| item.has(Aspect::Pointer) || item.kind == Item::TEMPLATE);
    let installs = |item: &Item| match item.kind.as_str() {
        // A module that only makes its role has a source that says so.
        Item::MODULE
            if item.unread.is_none()
                || item.text(&["source"]).is_some_and(|it| {
                    ["iam", "irsa", "pod-identity", "/eks/aws"].iter().any(|word| it.contains(word))
                }) =>
        {
            false
        }
        _ if matches!(item.rendering, Some(seatrial_inputs::Rendering::Done(_))) => false,
        Item::TEMPLATE => item.place.iter().any(|part| part == NAME),
        Item::LISTING | Item::VALUES => false,
        kind => {
            !kind.contains("source.toolkit")
                && !kind.starts_with("Kustomization")
                && names.iter().any(|name| mentions(&item.body, name))
        }
    };
    pointers.find(|item| installs(item)).map(|item| &**item)
}

fn first_workload(inputs: &Inputs, options: &ControllerOptions) -> Option<Span> {
    let settings = Settings::new(Release::NEWEST, "", "", &[]).ok()?;
    let (manifests, unknown) = manifests::read(&inputs.objects, &settings, &Location::default());
    // Beside a policy that could be the controller's, a bare LoadBalancer Service may be its work too.
    let has_policy =
        || inputs.policies.iter().chain(inputs.roles.iter().flat_map(|role| &role.policies)).any(resembles);
    let admitted = !manifests.is_empty() && (options.policies.is_some() || has_policy());
    let (workloads, _) = sort(&settings, &manifests, admitted);
    let annotated =
        manifests.iter().filter(|manifest| manifest.kind() == "Ingress" && addresses_controller(&manifest.json));
    let first = workloads
        .iter()
        .flat_map(|workload| &workload.members)
        .chain(annotated)
        .find_map(|manifest| manifest.place(&[]));
    let is_its = |object: &&seatrial_inputs::Object| {
        let is_unknown = unknown.iter().any(|finding| finding.object == Some(object.to_string()));
        object.group() == "gateway.k8s.aws"
            || is_unknown && ["alb.ingress.", "/aws-load-balancer-"].iter().any(|it| mentions(&object.node, it))
    };
    first.or_else(|| inputs.objects.iter().find(is_its).map(|object| object.span().clone()))
}
