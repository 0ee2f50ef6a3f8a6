//! The load balancer controller, played under its policies.

use seatrial_inputs::Inputs;
use seatrial_source::InputError;

use crate::{CheckOptions, Judged};

/// Whether the subnets of the VPC carry role tags.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subnets {
    Tagged,
    Untagged,
}

/// What describes a controller. Whatever is absent is taken from the inputs.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ControllerOptions {
    /// Such as `lbc@2.13.4`.
    pub controller: Option<String>,
    /// The flags of the real controller.
    pub args: Vec<String>,
    pub policies: Option<Inputs>,
    /// Picks one of several roles.
    pub role: Option<String>,
    pub boundary: Option<Inputs>,
    /// One for each level of the organization.
    pub scps: Vec<Inputs>,
    pub trust: Option<Inputs>,
    pub subnets: Option<Subnets>,
    pub node_group_tags: Vec<(String, String)>,
    pub cluster_name: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
}

pub(crate) fn check(_inputs: &Inputs, _options: &CheckOptions, _judged: &mut Judged) -> Result<(), Vec<InputError>> {
    Ok(())
}
