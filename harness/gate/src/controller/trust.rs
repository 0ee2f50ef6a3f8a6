//! Whether the controller can assume its role at all, and whether its policies are for this partition.

use seatrial_iam::trust::{self, Mechanism, ServiceAccount};
use seatrial_iam::{Decision, PolicyKind, PolicySet};
use seatrial_inputs::{Inputs, Role};
use seatrial_provision::port::Location;
use seatrial_report::{Finding, Severity};
use seatrial_source::InputError;

use super::ControllerOptions;
use super::deployment::{NAME, role_annotation, service_account, service_account_objects};
use super::role::only;

pub(super) fn assumption(
    inputs: &Inputs,
    options: &ControllerOptions,
    role: Option<&Role>,
    cluster: Option<String>,
) -> Result<Vec<Finding>, Vec<InputError>> {
    let mut loose =
        options.policies.as_ref().unwrap_or(inputs).policies.iter().filter(|policy| policy.kind == PolicyKind::Trust);
    let policy = match (&options.trust, role, loose.next(), loose.next()) {
        (Some(given), ..) => only(given, PolicyKind::Trust, "--trust")?,
        (None, Some(Role { trust: Some(policy), .. }), ..) | (None, None, Some(policy), None) => {
            policy.as_kind(PolicyKind::Trust)?
        }
        _ => return Ok(Vec::new()),
    };
    let known = service_account(inputs).or_else(|| role?.service_accounts.first().cloned());
    let (namespace, name) = known.clone().unwrap_or_else(|| ("kube-system".into(), NAME.into()));
    let object = format!("ServiceAccount {namespace}/{name}");
    let mut account = ServiceAccount::new(namespace, name);
    account.mechanism = role_annotation(inputs).map(|_| Mechanism::Irsa);
    account.cluster_name = cluster;
    let assumption = trust::check(&policy, &account);
    let mut findings = Vec::new();
    if let Some(refusal) = assumption.refusal {
        let finding = match known {
            Some(_) => Finding::new(
                "trust-denied",
                Severity::Error,
                format!("the controller cannot assume its role: {}", refusal.why),
            ),
            None => Finding::new(
                "trust-undecided",
                Severity::Unknown,
                format!("the controller may be unable to assume its role: {}", refusal.why),
            )
            .help("that ServiceAccount is the Helm chart's default; add the controller's Deployment to the inputs"),
        };
        let finding =
            finding.at(&refusal.span, "").note("the controller would start, and then every call to AWS would fail");
        findings.push(refusal.help.into_iter().fold(finding, Finding::help).denial(
            assumption.action,
            role.map_or("*", |role| &role.name),
            "create",
        ));
    } else if assumption.decision == Decision::Unknown {
        let finding = Finding::new(
            "trust-undecided",
            Severity::Unknown,
            "cannot tell whether the controller can assume its role",
        );
        findings.push(
            assumption.doubts.iter().fold(finding.at(policy.span(), ""), |finding, doubt| finding.note(&doubt.reason)),
        );
    }
    let is_declared_for_it = role.is_some_and(|role| !role.service_accounts.is_empty());
    let needs_annotation = assumption.decision == Decision::Allow && assumption.mechanism == Mechanism::Irsa;
    if needs_annotation && account.mechanism.is_none() && !is_declared_for_it {
        account.mechanism = Some(Mechanism::PodIdentity);
        let bare =
            service_account_objects(inputs).next().filter(|_| trust::check(&policy, &account).decision.is_denied());
        findings.extend(bare.map(|bare| {
            Finding::new(
                "role-not-annotated",
                Severity::Warning,
                "nothing among the inputs gives the controller its role",
            )
            .at(&bare.node.at(&["metadata", "name"]).unwrap_or(&bare.node).span, "")
            .help("the role trusts IRSA alone, which needs the annotation `eks.amazonaws.com/role-arn` here")
        }));
    }
    if let Some(span) = assumption.open_to_all {
        findings.push(
            Finding::new(
                "trust-open",
                Severity::Warning,
                "any ServiceAccount in the cluster can assume the controller's role",
            )
            .at(&span, "this statement does not name one")
            .help(format!("add a condition that admits only `{}`", account.subject())),
        );
    }
    Ok(findings.into_iter().map(|finding| finding.object(&object)).collect())
}

/// ARNs that can match nothing, unless the policy has each one for this partition as well.
pub(super) fn partitions(set: &PolicySet, location: &Location) -> Vec<Finding> {
    let (partition, region) = (location.partition(), &location.region);
    let rest = |arn: &str| arn.splitn(3, ':').nth(2).map(str::to_owned);
    let mut findings = Vec::new();
    for policy in set.identity.iter().chain(&set.boundary) {
        let mut wrong = policy.other_partitions(partition);
        if wrong.is_empty() {
            continue;
        }
        let mut right = policy.other_partitions("none");
        right.retain(|one| !wrong.contains(one));
        wrong.retain(|(arn, _)| !right.iter().any(|(twin, _)| rest(twin) == rest(arn)));
        let Some((arn, span)) = wrong.first() else { continue };
        let written = arn.split(':').nth(1).unwrap_or_default();
        let severity = if right.is_empty() || partition != "aws" { Severity::Error } else { Severity::Warning };
        findings.push(
            Finding::new(
                "wrong-partition",
                severity,
                format!("ARNs in the partition `{written}` match nothing in {region}"),
            )
            .at(span, format!("{region} is in `{partition}`"))
            .note(format!("the policy has {} of them", wrong.len()))
            .help(format!("write `arn:{partition}:`, or name the cluster's region with `--region`"))
            .key(written),
        );
    }
    findings
}
