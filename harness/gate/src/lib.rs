//! seatrial's check, diff and gate: a repository in, a report out.
//!
//! `partition` makes environments, each of `judges` returns a judgement of one, `compare` tells two states of one
//! apart, and `settle` and `bump` make the verdict.

mod access;
mod ask;
mod authorization;
mod balancers;
mod bump;
mod check;
mod compare;
pub mod config;
mod coverage;
mod described;
mod diff;
mod eks_module;
mod environment;
mod fields;
mod identities;
mod installed;
mod judgement;
mod judges;
mod known;
mod managed;
mod merged;
mod one_controller;
mod opened;
mod options;
mod pair;
mod partition;
mod profile;
pub mod promise;
mod requests;
mod roles;
mod settle;
mod sides;
mod spelling;
mod stages;
mod statements;
mod symbols;
mod table;
mod told;
mod webhook;

pub use bump::{Side, gate};
pub use check::check;
pub use described::declarations;
pub use diff::{diff, diff_within};
pub use environment::environments;
pub use judges::lbc::built_in_policy;
pub use opened::Opened;
pub use options::{CheckOptions, DeclaredEnvironment};
pub use spelling::slip_for;

/// Who can reach an AKS cluster.
pub mod aks {
    pub use crate::judges::network::aks_exposures as exposures;
}

/// Controllers, simulated under a policy.
pub mod controller {
    pub use seatrial_provision::controller::Release;

    pub use crate::installed::answers::{Least, Trace, TracedCall, TracedStep};
    pub use crate::judges::lbc::{release_of_chart, upstream_policy};
    pub use crate::judges::profiled::is_any_installed;
    pub use crate::known::{Known, known};
    pub use crate::one_controller::{least, trace};
    pub use crate::options::{ControllerOptions, Subnets};
    pub use crate::profile::{Profile, Upstream};
}

/// Who can reach the clusters among some inputs.
pub mod network {
    pub use crate::judges::network::{Reach, reach};
}

/// IAM policies, compared.
pub mod policy {
    pub use crate::access::beyond;
    pub use crate::managed::versions as managed_versions;
    pub use crate::requests::{Requests, check_action, names_action};
}

/// Questions about Kubernetes RBAC.
pub mod rbac {
    pub use crate::ask::Asked;
}
