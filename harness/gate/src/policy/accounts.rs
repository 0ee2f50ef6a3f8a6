//! ServiceAccounts that come to use a role, or cease to, with no change to its trust policy.

use seatrial_iam::PolicyKind;
use seatrial_iam::trust::{self, Mechanism, ServiceAccount};
use seatrial_inputs::Role;
use seatrial_report::{Change, Comparison};
use seatrial_source::InputError;
use serde_json::json;

use crate::sides::{Both, Files};

/// `None` when no role is on both sides.
pub(crate) fn diff(sides: Both<Files>) -> Result<Option<Comparison>, Vec<InputError>> {
    let kept = super::pairs::roles(sides).into_iter().filter_map(|[old, new]| old.zip(new));
    Ok(Comparison::merged(kept.map(|(old, new)| Comparison::new(only_in(new, old), only_in(old, new)))))
}

fn only_in(role: &Role, other: &Role) -> Vec<Change> {
    let accounts = role.service_accounts.iter().filter(|account| !other.service_accounts.contains(account));
    let change = |(namespace, name): &(String, String)| {
        let (subject, target) = (format!("ServiceAccount {namespace}/{name}"), format!("role {}", role.name));
        let witness = json!({
            "action": "sts:AssumeRole",
            "resource": role.arn.as_ref().unwrap_or(&role.name),
            "context": {},
            "user": format!("system:serviceaccount:{namespace}:{name}"),
        });
        // The scope is that of a right in RBAC, so the same form of waiver accepts it.
        Change::new(format!("{subject}: assume {target}"), witness)
            .at(&role.span)
            .scope("subject", [subject])
            .scope("verb", ["assume"])
            .scope("resource", [target])
            .scope("name", ["*"])
            .scope("namespace", [namespace])
    };
    accounts.filter(|account| is_chosen_by_link(role, account)).map(change).collect()
}

/// With Pod Identity, or a trust policy that a tool generates, it is the link that lets the ServiceAccount in.
fn is_chosen_by_link(role: &Role, (namespace, name): &(String, String)) -> bool {
    let Some(Ok(policy)) = role.trust.as_ref().map(|policy| policy.as_kind(PolicyKind::Trust)) else { return true };
    let mut account = ServiceAccount::new(namespace, name);
    account.mechanism = Some(Mechanism::PodIdentity);
    !trust::check(&policy, &account).decision.is_denied()
}
