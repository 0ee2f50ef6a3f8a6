//! The real binary, as a user runs it.

mod aks;
#[cfg(all(unix, feature = "live"))]
mod backends;
mod controller;
mod iam;
mod inputs;
mod matrix;
mod network;
mod rbac;
mod serve;
mod support;
