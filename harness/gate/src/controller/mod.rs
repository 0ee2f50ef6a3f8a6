//! The load balancer controller, played under its policies.

mod causes;
mod chart;
mod check;
mod denials;
mod deployment;
mod doubts;
mod feature_table;
mod features;
mod least;
mod life;
mod manifests;
mod named;
mod not_taken;
mod outcome;
mod role;
mod setup;
mod stage;
mod statements;
mod supports;
mod survey;
mod trace;
mod trust;
mod upstream;
mod what_if;
mod workloads;

use seatrial_inputs::Inputs;
pub use seatrial_provision::controller::Release;

pub(crate) use check::check;
pub(crate) use deployment::{NAME, args, release, service_account};
pub use least::{Least, least};
pub(crate) use role::{reads_load_balancers, role};
pub(crate) use setup::location;
pub use trace::{Trace, TracedCall, TracedStep, trace};
pub use upstream::upstream_policy;
pub(crate) use upstream::why_needed;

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
