//! `check --covers`: for a controller that seatrial has no model of, what upstream's policy allows and this one does not.

use seatrial_iam::{PolicyKind, PolicySet};
use seatrial_inputs::Inputs;
use seatrial_report::Severity;
use seatrial_source::InputError;

use crate::{CheckOptions, Judged, controller, policy};

pub(crate) fn check(inputs: &Inputs, options: &CheckOptions, judged: &mut Judged) -> Result<(), Vec<InputError>> {
    let Some(upstream) = &options.covers else { return Ok(()) };
    let upstream = PolicySet::from(upstream.policies_as(PolicyKind::Identity)?);
    let Some((role, own)) = controller::role(inputs, &options.controller)? else {
        let error = InputError::new("found no one policy to hold against upstream's");
        return Err(vec![error.with_help("name it with `--policy`, or pick a role with `--role`")]);
    };
    let object = role.map_or_else(|| "the policy".to_owned(), |name| format!("role {name}"));
    let missing = policy::beyond(&upstream, &[&own]);
    judged.extend(missing.gained.iter().map(|change| {
        let message = format!("upstream's policy allows {}, and this one does not", change.summary);
        let finding = change.finding("upstream-not-covered", Severity::Error, message).object(&object);
        finding.help("add upstream's statement, unless you know that the feature which needs it is off")
    }));
    judged.extend(missing.unknown);
    judged.subject(format!("{object} against upstream's"));
    Ok(())
}

/// The load balancer controller's own policy, for the release that the options name or else the newest.
pub fn built_in_policy(options: &controller::ControllerOptions) -> Result<seatrial_iam::Policy, Vec<InputError>> {
    let release = controller::release(&Inputs::default(), options)?.unwrap_or(controller::Release::NEWEST);
    Ok(controller::upstream_policy(release, options.region.as_deref()))
}
