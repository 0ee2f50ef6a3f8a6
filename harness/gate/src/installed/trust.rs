//! Whether the controller can assume its role at all: the trust policy, the OIDC provider, and what Pod Identity needs.

use seatrial_iam::trust::{self, Assumption, Mechanism, ServiceAccount};
use seatrial_iam::{Decision, PolicyKind};
use seatrial_inputs::{Chart, Inputs, Item, NamedPolicy};
use seatrial_report::{Finding, Severity};
use seatrial_source::{InputError, Node, Span};

use super::account::Account;
use super::link::{Link, NO_CREDENTIALS};
use super::oidc::Issuers;
use super::pod::Pod;
use super::whereabouts::Whereabouts;
use crate::options::ControllerOptions;
use crate::roles::only;
use crate::symbols::{mentions, with_outputs};

const AGENT: &str = "eks-pod-identity-agent";

#[derive(Default)]
pub(crate) struct Chain {
    pub(crate) findings: Vec<Finding>,
    /// The OIDC provider that it goes through, if that is among the inputs.
    pub(crate) provider: Option<Span>,
    /// Whether it goes through one.
    pub(crate) needs_provider: bool,
}

pub(crate) fn chain(
    inputs: &Inputs,
    pod: &Pod,
    link: &Link,
    whereabouts: &Whereabouts,
    options: &ControllerOptions,
) -> Result<Chain, Vec<InputError>> {
    let associated = link.role.and_then(|role| role.associations.first()).filter(|_| pod.account.is_none());
    let association = link.association.or(associated);
    let known = pod.account.clone().or_else(|| {
        let it = association?;
        Some(Account { namespace: Some(it.namespace.clone()), name: it.name.clone(), annotations: None })
    });
    let account = known.clone().unwrap_or_else(|| pod.usual.clone());
    let mechanism = link.mechanism(known.as_ref());
    let mut chain = Chain::default();
    chain.findings.extend(link.pod_identity().and_then(|association| pod_identity(inputs, pod, association)));
    let Some(written) = trust_policy(inputs, link, options)? else { return Ok(chain) };
    let is_nodes = mechanism.is_none() && link.fallback.is_some() && mentions(written.document(), "ec2.amazonaws.com");
    if is_nodes || !link.nodes.is_empty() {
        return Ok(chain);
    }
    let document = with_outputs(written.document(), link.role.map_or(&written.place, |role| &role.place), inputs);
    let issuers = Issuers::new(&document, whereabouts);
    let policy = written.with_document(issuers.fill(&document)).as_kind(PolicyKind::Trust)?;

    let text = |node: &Node| whereabouts.fill(node).as_str().map(str::to_owned);
    let audience = account.annotations.as_ref().and_then(|it| it.audience.as_ref());
    let (namespace, name) = (account.namespace.as_ref().map_or(Some("kube-system".into()), text), text(&account.name));
    let Some(((namespace, name), audience)) =
        namespace.zip(name).zip(audience.map_or(Some(None), |it| text(it).map(Some)))
    else {
        let finding = undecided(policy.span()).note("the name or the audience of its ServiceAccount is not known");
        chain.findings.push(finding);
        return Ok(chain);
    };
    let object = format!("ServiceAccount {namespace}/{name}");
    let mut caller = ServiceAccount::new(namespace, name);
    (caller.mechanism, caller.audience) = (mechanism, audience.unwrap_or(caller.audience));
    caller.cluster_name = (!whereabouts.is_open[2]).then(|| whereabouts.cluster.clone());
    caller.has_session_tags = association.map_or(Some(true), |it| it.has_session_tags);
    let assumption = trust::check(&policy, &caller);
    // A stand-in or a default never causes an error.
    let is_exact = known.as_ref().is_some_and(|it| it.known().is_some())
        && (account.namespace.is_some() || !pod.is_namespace_open);
    // A policy that names no identity provider refuses every ServiceAccount alike.
    let is_exact =
        is_exact || mechanism == Some(Mechanism::Irsa) && link.fallback.is_none() && !mentions(&document, "Federated");
    let may_not_tag = caller.has_session_tags != Some(true) && assumption.action == "sts:TagSession";
    let mut findings = if may_not_tag && assumption.decision.is_denied() {
        vec![
            undecided(policy.span())
                .note("AWS does not say whether Pod Identity needs `sts:TagSession` when session tags are off")
                .help("allow `sts:TagSession` beside `sts:AssumeRole`"),
        ]
    } else {
        Vec::from_iter(outcome(&assumption, is_exact, link, policy.span()))
    };
    if assumption.decision == Decision::Allow && assumption.mechanism == Mechanism::Irsa {
        chain.needs_provider = true;
        let (provider, fault) = issuers.provider(&document, inputs, pod, &caller.audience);
        chain.provider = provider;
        findings.extend(fault);
        let bare = account.annotations.as_ref().filter(|_| mechanism.is_none());
        caller.mechanism = Some(Mechanism::PodIdentity);
        findings.extend(bare.filter(|_| trust::check(&policy, &caller).decision.is_denied()).map(|bare| {
            Finding::new(
                "role-not-annotated",
                Severity::Unknown,
                "nothing among the inputs gives the controller its role",
            )
            .at(&bare.span, "")
            .help("the role trusts IRSA alone, which needs the annotation `eks.amazonaws.com/role-arn` here")
        }));
    }
    findings.extend(assumption.open_to_all.map(|span| {
        Finding::new(
            "trust-open",
            Severity::Warning,
            "any ServiceAccount in the cluster can assume the controller's role",
        )
        .at(&span, "this statement does not name one")
        .help(format!("add a condition that admits only `{}`", caller.subject()))
    }));
    chain.findings.extend(findings.into_iter().map(|finding| finding.object(&object)));
    Ok(chain)
}

/// `--trust`, the role's own, or the only one that stands alone.
fn trust_policy(
    inputs: &Inputs,
    link: &Link,
    options: &ControllerOptions,
) -> Result<Option<NamedPolicy>, Vec<InputError>> {
    let mut unattached =
        options.policies.as_ref().unwrap_or(inputs).policies.iter().filter(|it| it.kind == PolicyKind::Trust);
    Ok(match (&options.trust, link.role) {
        (Some(given), _) => Some(only(given, PolicyKind::Trust, "--trust")?),
        (None, Some(role)) => role.trust.clone(),
        (None, None) => unattached.next().filter(|_| unattached.next().is_none()).cloned(),
    })
}

fn undecided(span: &Span) -> Finding {
    Finding::new("trust-undecided", Severity::Unknown, "cannot tell whether the controller can assume its role")
        .at(span, "")
}

fn outcome(assumption: &Assumption, is_exact: bool, link: &Link, span: &Span) -> Option<Finding> {
    let Some(refusal) = &assumption.refusal else {
        let doubts = Some(&assumption.doubts).filter(|_| assumption.decision == Decision::Unknown)?;
        return Some(doubts.iter().fold(undecided(span), |finding, doubt| finding.note(&doubt.reason)));
    };
    let finding = if is_exact {
        Finding::new("trust-denied", Severity::Error, format!("the controller cannot assume its role: {}", refusal.why))
    } else {
        Finding::new(
            "trust-undecided",
            Severity::Unknown,
            format!("the controller may be unable to assume its role: {}", refusal.why),
        )
        .help("the inputs do not say all of that ServiceAccount's name; add the controller's Deployment to them")
    };
    let finding = refusal.help.iter().fold(finding.at(&refusal.span, "").note(NO_CREDENTIALS), Finding::help);
    Some(finding.denial(&assumption.action, link.role.map_or("*", |role| &role.name), "create"))
}

fn pod_identity(inputs: &Inputs, pod: &Pod, association: &Span) -> Option<Finding> {
    if let Some((release, able)) = &pod.old_sdk {
        let message = format!("release {release} cannot use Pod Identity: its AWS SDK is older than 1.47.11");
        let finding = Finding::new("pod-identity-unusable", Severity::Error, message).related(association, "");
        return Some(pod.about(finding).note(NO_CREDENTIALS).help(format!("run {able}, or give it its role by IRSA")));
    }
    // Only the files that make the cluster can be expected to show its agent.
    let cluster = inputs
        .items
        .iter()
        .find(|item| ["ClusterConfig.eksctl.io", "aws_eks_cluster"].contains(&item.kind.as_str()))?;
    let is_auto_mode = ["autoModeConfig", "compute_config"].iter().any(|key| cluster.body.entry(key).is_some());
    let may_install = |item: &Item| {
        mentions(&item.body, AGENT) || item.kind == "aws_eks_addon" && item.text(&["addon_name"]).is_none()
    };
    let has_agent = is_auto_mode
        || inputs.items.iter().any(|item| may_install(item))
        || Chart::all(inputs).any(|chart| chart.name == AGENT);
    (!has_agent).then(|| {
        Finding::new(
            "pod-identity-unusable",
            Severity::Unknown,
            "nothing among the inputs installs the agent that Pod Identity needs",
        )
        .at(association, "")
        .related(&cluster.span, "")
        .help(format!("add the add-on `{AGENT}` to the cluster"))
    })
}
