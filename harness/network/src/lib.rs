//! Address sets, cluster allow lists and firewalls.
//!
//! [`kops`], [`hypershift`], [`eks`], [`gke`] and [`aks`] each turn a cluster's settings into an [`Exposure`]: the one model that says
//! who gets in, and that [`compare`] sets against another.

mod address_set;
pub mod aks;
pub mod balancer;
mod cidr;
pub mod clients;
mod comparison;
pub mod eks;
mod exposure;
mod fault;
pub mod gke;
pub mod hypershift;
mod identity;
pub mod kops;
mod listed;
mod mend;
pub mod pattern;
mod read;
pub mod routes;
pub mod service;
pub mod strays;
mod validator;

pub use address_set::AddressSet;
pub use comparison::{Difference, Shift, compare};
pub use exposure::{Answer, Exposure, Opening, Source, Target};
pub use fault::{Fault, Weight};
pub use listed::Switch;
pub use mend::probably_meant;
pub use validator::Validator;
