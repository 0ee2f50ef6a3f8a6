//! `check` for the controller.

use seatrial_inputs::Inputs;
use seatrial_provision::controller::{Release, Settings};
use seatrial_report::{Finding, Severity};
use seatrial_source::InputError;

use super::deployment::{Deployment, release};
use super::doubts::doubts;
use super::not_taken::addresses_controller;
use super::role::{bound, reads_load_balancers};
use super::setup::{NAME_THE_RELEASE, Setup, cluster_name};
use super::survey::survey;
use super::workloads::sort;
use super::{ControllerOptions, manifests, trust, what_if};
use crate::{CheckOptions, Judged, charts};

pub(crate) fn check(inputs: &Inputs, options: &CheckOptions, judged: &mut Judged) -> Result<(), Vec<InputError>> {
    let options = &options.controller;
    let Some(release) = release(inputs, options)? else {
        judged.extend(without_release(inputs, options));
        return Ok(());
    };
    let (bound, malformed) = match bound(inputs, options) {
        // A malformed policy among the inputs is a finding of its own, and the rest is still worth playing.
        Err(errors) if errors.iter().all(|error| error.span.is_some()) && options.policies.is_none() => (None, true),
        bound => (bound?, false),
    };
    let setup = match Setup::new(inputs, options, release, bound.as_ref()) {
        Err(errors) if errors.iter().all(|error| error.span.is_some()) => {
            judged.extend(errors.iter().map(|error| Finding::from_input_error("invalid-flag", Severity::Error, error)));
            return Ok(());
        }
        setup => setup?,
    };
    let role = bound.as_ref().and_then(|bound| bound.role);
    judged
        .report
        .context
        .push(setup.describe() + &role.map(|role| format!(", as role {}", role.name)).unwrap_or_default());
    judged.extend(trust::assumption(inputs, options, role, cluster_name(inputs, options))?);
    judged.extend(doubts(&setup, inputs, options));
    let survey = survey(&setup, inputs, false);
    let Some(bound) = bound else {
        // With neither a workload nor a policy, only the controller's own manifests were asked about.
        let severity = if survey.judged.is_empty() && !malformed { Severity::Note } else { Severity::Unknown };
        let finding = Finding::new(
            "no-policy",
            severity,
            "the controller's IAM permissions were not judged: no usable policy was found",
        );
        judged.push(finding.help("name its policy with `--policy`"));
        judged.extend(survey.findings);
        return Ok(());
    };
    judged.extend(what_if::doubts(&setup, inputs, options, &bound, &survey));
    judged.extend(bound.doubt);
    judged.extend(trust::partitions(&bound.set, &setup.location));
    judged.extend(survey.findings);
    survey.judged.into_iter().for_each(|subject| judged.subject(subject));
    judged.report.context.extend(setup.assumed_subnets());
    if let Some(features) = survey.features {
        judged.table(features.to_table());
        judged.field("features", features.to_json());
    }
    Ok(())
}

/// What is plainly meant for the controller cannot be passed over just because its release is not known.
fn without_release(inputs: &Inputs, options: &ControllerOptions) -> Option<Finding> {
    let finding = Finding::new("which-release", Severity::Unknown, "the controller's release is not known")
        .help(NAME_THE_RELEASE);
    if let Some(deployment) = Deployment::all(inputs).next() {
        return Some(finding.at(&deployment.image().span, "this tag names no release of 2.0.0 or later"));
    }
    if let Some((span, _)) = charts::of_controller(inputs).next() {
        return Some(finding.at(&span, "this installs it"));
    }
    let settings = Settings::new(Release::NEWEST, "", "", &[]).ok()?;
    let (manifests, _) = manifests::read(inputs, &settings);
    // Beside a policy that could be the controller's, a bare LoadBalancer Service may be its work too.
    let has_policy = || bound(inputs, options).ok().flatten().is_some_and(|bound| reads_load_balancers(&bound.set));
    let admitted = !manifests.is_empty() && (options.policies.is_some() || has_policy());
    let (workloads, _) = sort(&settings, &manifests, admitted);
    let annotated =
        manifests.iter().filter(|manifest| manifest.kind() == "Ingress" && addresses_controller(&manifest.json));
    let first = workloads
        .iter()
        .flat_map(|workload| &workload.members)
        .chain(annotated)
        .find_map(|manifest| manifest.place(&[]));
    let gateway =
        inputs.objects.iter().find(|object| object.group() == "gateway.k8s.aws").map(|object| object.span().clone());
    Some(finding.at(&first.or(gateway)?, "this is for the AWS Load Balancer Controller"))
}
