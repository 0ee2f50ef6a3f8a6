//! The real binary, as a user runs it.

mod aks;
mod controller;
mod iam;
mod inputs;
mod matrix;
mod network;
mod rbac;
mod serve;
mod support;
