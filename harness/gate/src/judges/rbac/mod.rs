//! Kubernetes RBAC by itself: its faults, and what a change to it gains and loses.

mod changes;
mod faults;
mod slices;

pub(crate) use changes::{compare, replaced_roles};
pub(crate) use faults::check;
