//! The Gherkin vocabulary, by area. Steps are thin: they call what the commands call.

pub(crate) mod aks;
pub(crate) mod network;
pub(crate) mod policy;
pub(crate) mod provisioning;
pub(crate) mod rbac;
