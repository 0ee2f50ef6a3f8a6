//! seatrial's check, diff and gate: inputs in, findings out.

pub mod aks;
mod check;
pub mod config;
pub mod controller;
mod diff;
mod modules;
pub mod network;
pub mod policy;
pub mod rbac;

pub(crate) use check::Judged;
pub use check::{CheckOptions, check, unread};
pub use diff::diff;
