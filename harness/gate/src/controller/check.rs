//! `check` for the controller.

use seatrial_inputs::Inputs;
use seatrial_provision::controller::{Release, Settings};
use seatrial_report::{Finding, Severity, Table};
use seatrial_source::InputError;
use serde_json::json;

use super::deployment::{Deployment, release};
use super::role::bound;
use super::setup::{NAME_THE_RELEASE, Setup, cluster_name};
use super::survey::{FeatureRow, survey};
use super::workloads::{addresses_controller, sort};
use super::{manifests, trust};
use crate::{CheckOptions, Judged};

pub(crate) fn check(inputs: &Inputs, options: &CheckOptions, judged: &mut Judged) -> Result<(), Vec<InputError>> {
    let options = &options.controller;
    let Some(release) = release(inputs, options)? else {
        judged.extend(without_release(inputs));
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
    let survey = survey(&setup, inputs, false);
    let has_workloads = survey.features.is_empty();
    let Some(bound) = bound else {
        // With neither a workload nor a policy, only the controller's own manifests were asked about.
        let severity = if has_workloads || malformed { Severity::Unknown } else { Severity::Note };
        let finding = Finding::new(
            "no-policy",
            severity,
            "the controller's IAM permissions were not judged: no usable policy was found",
        );
        judged.push(finding.help("name its policy with `--policy`"));
        judged.extend(survey.findings);
        return Ok(());
    };
    judged.extend(bound.doubt);
    judged.extend(trust::partitions(&bound.set, &setup.location));
    judged.extend(survey.findings);
    survey.judged.into_iter().for_each(|subject| judged.subject(subject));
    if !has_workloads {
        show_features(&survey.features, judged);
    }
    Ok(())
}

/// What is plainly meant for the controller cannot be passed over just because its release is not known.
fn without_release(inputs: &Inputs) -> Option<Finding> {
    let finding = Finding::new("which-release", Severity::Unknown, "the controller's release is not known")
        .help(NAME_THE_RELEASE);
    if let Some(deployment) = Deployment::all(inputs).next() {
        return Some(finding.at(&deployment.image().span, "this tag names no release of 2.0.0 or later"));
    }
    let (manifests, _) = manifests::read(inputs);
    let settings = Settings::new(Release::NEWEST, "", "", &[]).ok()?;
    let (workloads, _) = sort(&settings, &manifests, false);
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

fn show_features(rows: &[FeatureRow], judged: &mut Judged) {
    let mut table = Table::new("The controller's features under this policy", ["Feature", "Result"]);
    let mut listed = Vec::new();
    // What a plain ALB lacks, every feature on top of one lacks too.
    let basic = rows.first().and_then(|row| row.needs.clone().ok()).unwrap_or_default();
    let blocked = basic.iter().any(|need| !need.starts_with("perhaps "));
    for FeatureRow { name, needs } in rows {
        let optional = !name.starts_with("a plain ");
        let own: Vec<_> = needs.iter().flatten().filter(|need| !(optional && basic.contains(need))).cloned().collect();
        let result = match needs {
            Err(why) => (*why).to_owned(),
            Ok(_) if !own.is_empty() => format!("needs {}", own.join(", ")),
            Ok(_) if optional && blocked => "needs what a plain ALB does".to_owned(),
            Ok(_) => "works".to_owned(),
        };
        table.row([name, &result]);
        listed
            .push(json!({"feature": name, "available": needs.is_ok(), "needs": needs.as_deref().unwrap_or_default()}));
    }
    judged.table(table);
    judged.field("features", listed.into());
}
