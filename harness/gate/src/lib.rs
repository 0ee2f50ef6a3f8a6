//! seatrial's check, diff and gate: inputs in, findings out.

pub mod aks;
mod bump;
mod check;
pub mod config;
pub mod controller;
mod covers;
mod diff;
mod modules;
pub mod network;
pub mod policy;
pub mod rbac;

pub use bump::{Side, gate};
pub(crate) use check::Judged;
pub use check::{CheckOptions, check, unread};
pub use covers::built_in_policy;
pub use diff::diff;
