//! seatrial's check, diff and gate: inputs in, findings out.

pub mod aks;
mod check;
pub mod controller;
mod diff;
pub mod network;
pub mod policy;
pub mod rbac;

pub(crate) use check::Judged;
pub use check::{CheckOptions, check};
pub use diff::diff;
