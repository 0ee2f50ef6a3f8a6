//! seatrial's check, diff and gate: inputs in, findings out.

pub mod aks;
mod bump;
mod charts;
mod check;
pub mod config;
pub mod controller;
mod covers;
mod diff;
mod modules;
pub mod network;
pub mod policy;
pub mod rbac;
mod sides;
mod unknowns;

pub use bump::{Side, gate};
pub use check::{CheckOptions, check};
pub(crate) use check::{Judged, unread};
pub use covers::built_in_policy;
pub use diff::diff;
pub use sides::{Files, Root};
