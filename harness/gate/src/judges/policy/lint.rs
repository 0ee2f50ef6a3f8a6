//! Policies that AWS would refuse, or would not read as they were meant.

use std::collections::{HashMap, HashSet};

use seatrial_iam::{Lint, LintKind, Policy, PolicyKind, Quota};
use seatrial_inputs::{Aspect, NamedPolicy, Role};
use seatrial_report::{Finding, Severity};
use seatrial_source::Span;

use crate::environment::Environment;
use crate::judgement::Judgement;
use crate::roles::other_path;

/// Of one severity. More would change no verdict, and could fill the memory.
const MOST_FINDINGS: usize = 10_000;

/// What is wrong with the policies themselves.
pub(crate) struct Linted {
    judged: Judgement,
    /// The names and the kinds of the policies, each with whether its text is known.
    policies: Vec<(String, PolicyKind, bool)>,
}

fn is_about_unknown_text(finding: &Finding) -> bool {
    finding.rule == "unknown-policy"
}

pub(crate) fn lint(environment: &Environment) -> Linted {
    let (inputs, of) = (&environment.inputs, &environment.options.controller);
    let mut judged = Judgement::default();
    judged.claim_all(inputs, Aspect::Iam);
    let given =
        [(Some(inputs), None), (of.policies.as_ref(), None), (of.boundary.as_ref(), None), (of.trust.as_ref(), None)];
    let given = given.into_iter().chain(of.scps.iter().map(|level| (Some(level), Some(PolicyKind::Scp))));
    let mut seen = HashSet::new();
    let mut policies = Vec::new();
    let mut counts = HashMap::<Severity, usize>::new();
    for (inputs, kind) in given.filter_map(|(inputs, kind)| Some((inputs?, kind))) {
        let of_roles =
            inputs.roles.iter().flat_map(|role| role.policies.iter().chain(&role.trust).chain(&role.boundary));
        let is_own = |named: &&NamedPolicy| named.kept_elsewhere().is_none() && named.managed().is_none();
        for named in inputs.policies.iter().chain(of_roles).filter(is_own) {
            if !seen.insert((&named.name, named.span().file().name(), named.span().range())) {
                continue;
            }
            let kind = kind.unwrap_or(named.kind);
            let mut findings: Vec<_> = match (named.as_kind(kind), named.document().as_unknown()) {
                (Err(errors), _) => errors
                    .iter()
                    .map(|error| Finding::from_input_error("invalid-policy", Severity::Error, error))
                    .collect(),
                (Ok(_), Some(unknown)) => {
                    let message = format!("cannot tell whether the policy is valid: {}", unknown.reason);
                    vec![Finding::new("unknown-policy", Severity::Unknown, message).at(named.span(), "")]
                }
                (Ok(policy), None) => faults(named, &policy),
            };
            // The gate tells a new error from an old one, so it needs them all.
            findings.retain(|finding| {
                let count = counts.entry(finding.severity).or_default();
                *count += 1;
                *count <= MOST_FINDINGS || finding.severity >= Severity::Unknown
            });
            policies.push((named.name.clone(), kind, !findings.iter().any(is_about_unknown_text)));
            // A file's name is no identity: the gate's two sides may lie in different files.
            let object = named.is_placed().then(|| format!("policy {}", named.name));
            judged.extend(findings.into_iter().map(|mut finding| {
                finding.object = object.clone();
                finding.about(named.digest())
            }));
        }
        judged.extend(inputs.roles.iter().filter_map(inline_size));
        for role in &inputs.roles {
            judged.extend(role.associations.iter().filter_map(|link| other_path(role, link.role.as_ref()?)));
        }
    }
    if counts.iter().any(|(severity, count)| *severity < Severity::Unknown && *count > MOST_FINDINGS) {
        judged.context.push(format!("warnings and notes on policies stop at the limit of {MOST_FINDINGS} each"));
    }
    Linted { judged, policies }
}

impl Linted {
    /// With `for_controller`, another judge says whether the policies are enough for something, and so whether it
    /// matters that one is not known.
    pub(crate) fn judgement(self, for_controller: bool) -> Judgement {
        let Self { mut judged, mut policies } = self;
        if for_controller {
            judged.findings.retain(|finding| !is_about_unknown_text(finding));
            policies.retain(|(.., is_known)| *is_known);
        } else if policies.iter().any(|(_, kind, _)| *kind == PolicyKind::Identity) {
            let message = "the IAM policies were checked only for faults of their own";
            let help = "to learn whether they are enough for a controller, name it, as in `--controller lbc@2.13.4`";
            judged.push(Finding::new("no-controller", Severity::Note, message).help(help));
        }
        policies.into_iter().for_each(|(name, ..)| judged.subject(format!("policy {name}")));
        judged
    }
}

fn faults(named: &NamedPolicy, policy: &Policy) -> Vec<Finding> {
    // Nobody can mend AWS's own policies, and no quota binds them.
    if named.arn.as_deref().is_some_and(|arn| arn.contains(":iam::aws:policy/")) {
        return Vec::new();
    }
    let size = match policy.kind() {
        PolicyKind::Trust => too_large(policy.size(), Quota::Trust, "a trust policy", policy.span(), false)
            .map(|finding| finding.help("shorten it, or have the account's quota raised")),
        PolicyKind::Identity | PolicyKind::Boundary if !named.inline => {
            // A bare document may be meant as an inline policy.
            let is_sure = named.is_placed() && policy.has_sure_statements();
            too_large(policy.size(), Quota::Managed, "a managed policy", policy.span(), is_sure)
                .map(|finding| finding.help("split it in two, and attach both"))
        }
        _ => None,
    };
    policy.lints().into_iter().map(finding).chain(size).collect()
}

fn finding(lint: Lint) -> Finding {
    let (rule, severity) = match lint.kind {
        LintKind::Invalid => ("invalid-policy", Severity::Error),
        LintKind::MisspeltAction => ("misspelt-action", Severity::Warning),
        LintKind::UnlistedAction => ("unlisted-action", Severity::Note),
        _ => ("ineffective-policy-text", Severity::Warning),
    };
    let mut finding = Finding::new(rule, severity, lint.message).at(&lint.span, "");
    finding.help.extend(lint.help);
    finding
}

fn inline_size(role: &Role) -> Option<Finding> {
    let inline = Vec::from_iter(role.policies.iter().filter(|it| it.inline).filter_map(|it| it.policy().ok()));
    let (quota, what) = match role.name.split_once('/') {
        Some(("user", _)) => (Quota::UserInline, "all the inline policies of a user"),
        Some(("group", _)) => (Quota::GroupInline, "all the inline policies of a group"),
        _ => (Quota::RoleInline, "all the inline policies of a role"),
    };
    // A user's list holds the inline policies of its groups too.
    let is_sure = quota != Quota::UserInline && inline.iter().all(Policy::has_sure_statements);
    let finding = too_large(inline.iter().map(Policy::size).sum(), quota, what, &role.span, is_sure)?;
    Some(finding.object(format!("role {}", role.name)).help("move some statements to a managed policy"))
}

/// With `is_sure`, IAM refuses it in every account.
fn too_large(size: usize, quota: Quota, what: &str, span: &Span, is_sure: bool) -> Option<Finding> {
    (size > quota.limit()).then(|| {
        let message = format!("{size} characters are more than the {} that IAM allows for {what}", quota.limit());
        let (start, severity) = (span.range().start, if is_sure { Severity::Error } else { Severity::Warning });
        let finding = Finding::new("policy-size", severity, message).at(&span.file().span(start..start + 1), "");
        finding.key(what).note("whitespace is not counted")
    })
}
