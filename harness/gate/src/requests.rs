//! What a policy set makes of every request that an action and a resource stand for, wildcards and all.

use seatrial_iam::{Excess, LintKind, Policy, PolicyKind, PolicySet, beyond};
use seatrial_inputs::{Inputs, Role};
use seatrial_source::InputError;
use serde_json::{Map, Value, json};

use crate::symbols::mentions;

/// The requests for an action on a resource.
pub struct Requests(Policy);

impl Requests {
    /// In any context.
    ///
    /// # Errors
    /// If they are not written as a policy would have them.
    pub(crate) fn new(action: &str, resource: &str) -> Result<Self, InputError> {
        Self::parse(json!({"Effect": "Allow", "Action": action, "Resource": resource}))
    }

    /// In the context that holds this value, and none of the other keys that the policies read.
    ///
    /// # Errors
    /// As [`Self::new`].
    pub fn given(
        action: &str,
        resource: &str,
        given: Option<(&str, &str)>,
        policies: &PolicySet,
    ) -> Result<Self, InputError> {
        let mut keys = policies.keys().unwrap_or_default();
        keys.retain(|key| given.is_none_or(|(own, _)| !own.eq_ignore_ascii_case(key)));
        let absent = Map::from_iter(keys.into_iter().map(|key| (key, "true".into())));
        let mut condition = Map::from_iter((!absent.is_empty()).then(|| ("Null".to_owned(), absent.into())));
        condition.extend(given.map(|(key, value)| ("StringEquals".to_owned(), json!({key: value}))));
        if condition.is_empty() {
            return Self::new(action, resource);
        }
        Self::parse(json!({"Effect": "Allow", "Action": action, "Resource": resource, "Condition": condition}))
    }

    fn parse(statement: Value) -> Result<Self, InputError> {
        policy(statement, PolicyKind::Identity).map(Self)
    }

    /// Those that the policies allow.
    pub fn allowed_by(&self, policies: &PolicySet) -> Excess {
        // Each level of service control policies has to allow a request, which makes this an intersection.
        let mut both = policies.clone();
        both.scps.push(vec![self.0.clone()]);
        beyond(&both, &[])
    }

    /// Those that the policies refuse.
    pub fn refused_by(&self, policies: &PolicySet) -> Excess {
        beyond(&self.0.clone().into(), &[policies])
    }

    /// The policy that allows just them.
    pub(crate) fn policy(&self) -> &Policy {
        &self.0
    }
}

/// The policy of one statement that a step implies. Its faults have no place, since nobody wrote it.
pub(crate) fn policy(statement: Value, kind: PolicyKind) -> Result<Policy, InputError> {
    Policy::from_json("the step", json!({"Statement": statement}).to_string(), kind).map_err(|errors| {
        let mut first = errors.into_iter().next().unwrap_or_else(|| InputError::new("this is no request"));
        first.span = None;
        first
    })
}

/// Refuses an action that AWS does not list, which no policy would allow. One that is newer than the catalog counts
/// if `is_written` says that a policy names it.
///
/// # Errors
/// With what was probably meant.
pub fn check_action(action: &str, is_written: impl FnOnce() -> bool) -> Result<(), InputError> {
    let lints = Requests::new(action, "*")?.0.lints();
    let is_of_the_action = |kind| [LintKind::MisspeltAction, LintKind::UnlistedAction].contains(&kind);
    match lints.into_iter().find(|lint| is_of_the_action(lint.kind)) {
        Some(lint) if lint.kind == LintKind::MisspeltAction || !is_written() => {
            let mut error = InputError::new(lint.message);
            error.help = lint.help;
            Err(error)
        }
        _ => Ok(()),
    }
}

/// Whether some policy spells out an action.
pub fn names_action(inputs: &Inputs, action: &str) -> bool {
    let mut all = inputs.roles.iter().flat_map(Role::all_policies).chain(&inputs.policies);
    all.any(|policy| mentions(policy.document(), action))
}
