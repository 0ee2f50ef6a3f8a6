//! Files in, findings out.

mod aks;
mod controller;
mod network;
mod policy;
mod rbac;
