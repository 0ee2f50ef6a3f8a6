//! ServiceAccounts that come to use a role, or cease to, with no change to its trust policy.

use seatrial_iam::PolicyKind;
use seatrial_iam::trust::{self, Mechanism, ServiceAccount};
use seatrial_inputs::{Association, Role};
use seatrial_report::{Change, Comparison, Finding, Severity};
use seatrial_source::Unknown;
use serde_json::json;

use super::pairing::{Pairing, are_equal};
use crate::sides::Both;

/// A session policy that changes becomes a pair.
pub(super) fn compare(roles: Both<Option<&Role>>, pairing: &mut Pairing) -> Comparison {
    match roles {
        [Some(old), Some(new)] => between([old, new], pairing),
        // A role that is declared elsewhere was there before anything here named it.
        [None, Some(new)] if new.is_only_named => between([&Role::new(&new.name, new.span.clone()), new], pairing),
        [Some(old), None] if old.is_only_named => between([old, &Role::new(&old.name, old.span.clone())], pairing),
        _ => Comparison::default(),
    }
}

fn between(roles: Both<&Role>, pairing: &mut Pairing) -> Comparison {
    let [old, new] = roles;
    let mut comparison = Comparison::default();
    for link in new.associations.iter().filter(|link| is_chosen_by_link(new, link)) {
        let before = twin(link, old);
        let [was, is] = [before, Some(link)].map(|link| link?.doubt.as_ref());
        let is_sure = was.is_none() || was.and_then(Unknown::id).is_some_and(|id| Some(id) == is.and_then(Unknown::id));
        match (before, change(new, link).filter(|_| is.is_none())) {
            (Some(_), _) if is_sure => {}
            (None, Some(change)) => comparison.gained.push(change),
            _ => comparison.unknown.push(undecided(new, link)),
        }
        let sessions = [before, Some(link)].map(|link| link?.session.as_ref());
        if before.is_some() && !are_equal(sessions) {
            pairing.permissions_of(roles.map(Some), "a session of role", sessions);
        }
    }
    let gone = old.associations.iter().filter(|link| twin(link, new).is_none() && is_chosen_by_link(old, link));
    comparison.lost.extend(gone.filter_map(|link| change(old, link)));
    comparison
}

fn twin<'a>(link: &Association, other: &'a Role) -> Option<&'a Association> {
    other.associations.iter().find(|own| own.key().is_some() && own.key() == link.key())
}

fn undecided(role: &Role, link: &Association) -> Finding {
    let finding = Finding::new(
        "comparison-undecided",
        Severity::Unknown,
        "cannot tell which ServiceAccounts come to use the role",
    );
    finding.at(&link.span, "").object(format!("role {}", role.name)).about(link.digest())
}

fn change(role: &Role, link: &Association) -> Option<Change> {
    let (namespace, name) = link.namespace.as_str().zip(link.name.as_str())?;
    let (subject, target) = (format!("ServiceAccount {namespace}/{name}"), format!("role {}", role.name));
    let witness = json!({
        "action": "sts:AssumeRole",
        "resource": role.arn.as_ref().unwrap_or(&role.name),
        "context": {},
        "user": format!("system:serviceaccount:{namespace}:{name}"),
    });
    // The scope is that of a right in RBAC, so the same form of waiver accepts it.
    let change = Change::new(format!("{subject}: assume {target}"), witness)
        .at(&link.span)
        .scope("subject", [subject])
        .scope("verb", ["assume"])
        .scope("resource", [target])
        .scope("name", ["*"])
        .scope("namespace", [namespace]);
    Some(change)
}

/// With Pod Identity, or a trust policy that is not at hand, it is the link that lets the ServiceAccount in.
fn is_chosen_by_link(role: &Role, link: &Association) -> bool {
    let Some(Ok(policy)) = role.trust.as_ref().map(|policy| policy.as_kind(PolicyKind::Trust)) else { return true };
    let Some((namespace, name)) = link.namespace.as_str().zip(link.name.as_str()) else {
        return link.mechanism == Mechanism::PodIdentity;
    };
    let mut account = ServiceAccount::new(namespace, name);
    account.mechanism = Some(Mechanism::PodIdentity);
    !trust::check(&policy, &account).decision.is_denied()
}
