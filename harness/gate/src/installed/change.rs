//! What the gate asks of a controller that a change moves.

use seatrial_iam::PolicySet;
use seatrial_inputs::{Inputs, NamedPolicy};
use seatrial_report::Finding;
use seatrial_source::Span;

use super::link::Link;
use crate::pair::Pair;

/// Findings under a release that runs on the other side of the change for a while.
pub(crate) struct RollOut {
    /// What a message calls the controller.
    pub(crate) name: String,
    pub(crate) from: String,
    pub(crate) to: String,
    /// The old release on the new side, and the new release on the old side.
    pub(crate) lagging: Vec<Finding>,
    pub(crate) leading: Vec<Finding>,
}

/// What a controller's new release needs of its own policies.
pub(crate) struct Needs {
    pub(crate) sets: Vec<PolicySet>,
    /// What to say of a gain that none of them has.
    pub(crate) otherwise: String,
    /// Why it needs an action.
    pub(crate) why: Why,
}

type Why = Box<dyn Fn(&str) -> Option<String>>;

/// Whether a pair's policies are those of a link. `gained` is where the pair's gains are written.
pub(crate) fn owns(
    link: &Link,
    pair: &Pair,
    gained: &[&Span],
    inputs: &Inputs,
    resembles: &dyn Fn(&NamedPolicy) -> bool,
) -> bool {
    if pair.trust {
        return false;
    }
    if link.nodes.iter().any(|role| pair.role.as_ref() == Some(&role.name)) {
        return true;
    }
    if let Some((own, role)) = link.role.zip(pair.role.as_ref()) {
        return own.name == *role;
    }
    let policies = || link.role.iter().flat_map(|role| &role.policies).chain(&link.unattached);
    // By text, since `--policy` may spell a path otherwise than a walk does.
    let holds = |policy: &NamedPolicy, span: &Span| policy.span().file().text() == span.file().text();
    // Unless they were named, every unattached policy was simulated as the controller's, whoever it is for.
    let is_meant = |policy: &&NamedPolicy| link.is_given || link.unattached.len() <= 1 || resembles(policy);
    let is_alone = pair.role.is_none() || inputs.roles.len() <= 1;
    is_alone
        && gained.iter().all(|span| policies().filter(is_meant).any(|policy| holds(policy, span)))
        && (pair.role.is_some() || pair.written[1].iter().all(|own| policies().any(|it| it.digest() == own.digest())))
}
