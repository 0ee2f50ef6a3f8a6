//! Finds the controller's role, and the policies that bind it.

use seatrial_iam::{Decision, Policy, PolicyKind, PolicySet, Request, trust};
use seatrial_inputs::{Inputs, NamedPolicy, Role};
use seatrial_report::{Finding, Severity};
use seatrial_source::{InputError, Node};

use super::ControllerOptions;
use super::deployment::{NAME, role_annotation, service_account};

type Errors = Vec<InputError>;

/// The policies that bind the controller.
pub(super) struct Bound<'a> {
    pub(super) role: Option<&'a Role>,
    pub(super) set: PolicySet,
    /// Whether it is in doubt that these are the right ones.
    pub(super) doubt: Option<Finding>,
}

/// The name of the controller's role, if its policies are a role's, and every policy that binds it.
pub(crate) fn role(
    inputs: &Inputs,
    options: &ControllerOptions,
) -> Result<Option<(Option<String>, PolicySet)>, Errors> {
    Ok(bound(inputs, options)?.map(|bound| (bound.role.map(|role| role.name.clone()), bound.set)))
}

pub(super) fn bound<'a>(inputs: &'a Inputs, options: &'a ControllerOptions) -> Result<Option<Bound<'a>>, Errors> {
    let source = options.policies.as_ref().unwrap_or(inputs);
    let loose: Vec<_> = source.policies.iter().filter(|policy| policy.kind == PolicyKind::Identity).collect();
    let role = choose(source, inputs, options, !loose.is_empty())?;
    let mut doubt = None;
    let mut set = match (role, &options.policies) {
        (Some(role), given) => {
            let mut set = role.policy_set()?;
            doubt = another_role(inputs, role).filter(|_| given.is_none() && options.role.is_none());
            if let Some(given) = given {
                set.identity.extend(parsed(loose.iter().filter(|policy| !policy.is_placed()))?);
                set.identity.extend(
                    given.unread.iter().map(|unread| Policy::unknown(unread.reason.clone(), unread.span.clone())),
                );
            }
            set
        }
        (None, Some(given)) if source.roles.is_empty() => PolicySet::from(given.policies_as(PolicyKind::Identity)?),
        (None, _) if loose.is_empty() => return Ok(None),
        (None, given) => {
            let policies = parsed(loose.iter())?;
            doubt = rivals(&policies).filter(|_| given.is_none());
            PolicySet::from(policies)
        }
    };
    if let Some(boundary) = &options.boundary {
        set.boundary = Some(only(boundary, PolicyKind::Boundary, "--boundary")?);
    }
    set.scps = options.scps.iter().map(|level| level.policies_as(PolicyKind::Scp)).collect::<Result<_, _>>()?;
    Ok(Some(Bound { role, set, doubt }))
}

/// The one policy that an option names.
pub(super) fn only(given: &Inputs, kind: PolicyKind, option: &str) -> Result<Policy, Errors> {
    match <[Policy; 1]>::try_from(given.policies_as(kind)?) {
        Ok([policy]) => Ok(policy),
        Err(all) => {
            Err(vec![InputError::new(format!("`{option}` takes one policy, and these files hold {}", all.len()))])
        }
    }
}

fn parsed<'a>(named: impl Iterator<Item = &'a &'a NamedPolicy>) -> Result<Vec<Policy>, Errors> {
    named.map(|policy| policy.policy()).collect()
}

pub(crate) fn reads_load_balancers(set: &PolicySet) -> bool {
    let request = Request::new("elasticloadbalancing:DescribeLoadBalancers", "*");
    set.decide(&request) == Decision::Allow
}

/// Loose policies count together, so one of them could hide what another lacks.
fn rivals(policies: &[Policy]) -> Option<Finding> {
    let mut candidates = policies.iter().filter(|policy| reads_load_balancers(&PolicySet::from((*policy).clone())));
    let (first, second) = (candidates.next()?, candidates.next()?);
    let finding = Finding::new("which-policy", Severity::Unknown, "more than one policy could be the controller's");
    Some(
        (finding.at(first.span(), "this one").related(second.span(), "or this one"))
            .note("no role among the inputs links them, so they were judged together")
            .help("name the controller's policies with `--policy`"),
    )
}

/// The role was chosen by a weaker sign than the ServiceAccount's annotation, which names another.
fn another_role(inputs: &Inputs, role: &Role) -> Option<Finding> {
    let annotation = role_annotation(inputs)?;
    let named = annotation.as_str()?.rsplit('/').next()?;
    // Terraform and CloudFormation may make a name up, and the files then know the role by its address or its id.
    let may_be_it =
        named == role.name || role.name.contains("aws_iam_role.") || named.contains(&format!("-{}-", role.name));
    (!may_be_it).then(|| {
        Finding::new(
            "which-role",
            Severity::Unknown,
            format!("the controller's role `{named}` is not among the inputs"),
        )
        .at(&annotation.span, "")
        .related(&role.span, format!("`{}` was judged in its place", role.name))
        .help("add it; or if it is that role, say so with `--role`")
    })
}

fn choose<'a>(
    source: &'a Inputs,
    inputs: &Inputs,
    options: &ControllerOptions,
    loose: bool,
) -> Result<Option<&'a Role>, Errors> {
    let roles: Vec<_> = source
        .roles
        .iter()
        .filter(|role| !role.name.starts_with("user/") && !role.name.starts_with("group/"))
        .collect();
    let listed = |roles: &[&Role]| roles.iter().map(|role| format!("`{}`", role.name)).collect::<Vec<_>>().join(", ");
    if let Some(name) = &options.role {
        let help = if roles.is_empty() { "they hold no role".into() } else { format!("they hold {}", listed(&roles)) };
        let mut found = roles.iter().filter(|role| role.name == *name || role.arn.as_ref() == Some(name));
        return match (found.next(), found.next()) {
            (Some(only), None) => Ok(Some(only)),
            (Some(first), Some(other)) => Err(vec![
                InputError::new(format!("two roles are called `{name}`, at {} and at {}", first.span, other.span))
                    .with_help("check one environment's files at a time"),
            ]),
            (None, _) => Err(vec![InputError::new(format!("no role `{name}` is among the inputs")).with_help(help)]),
        };
    }
    let annotated = role_annotation(inputs).and_then(Node::as_str).and_then(|arn| arn.rsplit('/').next());
    let account = service_account(inputs).unwrap_or_else(|| ("kube-system".into(), NAME.into()));
    let admits = |role: &Role| {
        let Some(Ok(policy)) = role.trust.as_ref().map(|policy| policy.as_kind(PolicyKind::Trust)) else {
            return false;
        };
        let assumption = trust::check(&policy, &trust::ServiceAccount::new(&account.0, &account.1));
        assumption.decision == Decision::Allow && assumption.open_to_all.is_none()
    };
    let called = |role: &Role| {
        let name = role.name.to_lowercase().replace(['-', '_'], "");
        ["loadbalancercontroller", "albcontroller", "lbcontroller"].iter().any(|part| name.contains(part))
    };
    // From the surest sign to the weakest.
    let signs: [&dyn Fn(&Role) -> bool; 6] = [
        &|role| Some(role.name.as_str()) == annotated,
        &|role| role.service_accounts.contains(&account),
        &admits,
        &called,
        &|_| !loose && roles.len() == 1,
        &|role| !loose && role.policy_set().is_ok_and(|set| reads_load_balancers(&set)),
    ];
    let candidates = signs
        .iter()
        .map(|sign| roles.iter().copied().filter(|role| sign(role)).collect::<Vec<_>>())
        .find(|found| !found.is_empty());
    match candidates.as_deref() {
        Some([only]) => Ok(Some(only)),
        None if loose || roles.is_empty() => Ok(None),
        several => Err(vec![
            InputError::new(format!(
                "cannot tell which role is the controller's: {}",
                listed(several.unwrap_or(&roles))
            ))
            .with_help("pick one with `--role NAME`"),
        ]),
    }
}
