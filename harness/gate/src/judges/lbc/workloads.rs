//! The objects that are simulated together.

use super::manifests::Manifest;

/// What shares one load balancer. Workloads do not affect each other's verdicts, so each is simulated alone.
#[derive(Clone)]
pub(super) struct Workload<'a> {
    pub(super) members: Vec<Manifest<'a>>,
    /// Classes, parameters, configurations, grants, namespaces and backend Services.
    pub(super) supports: Vec<Manifest<'a>>,
    /// Whether its errors rest on a stand-in, such as an empty class for one that the inputs lack.
    pub(super) is_guessed: bool,
}

impl<'a> Workload<'a> {
    pub(super) fn all(&self) -> impl Iterator<Item = &Manifest<'a>> {
        self.members.iter().chain(&self.supports)
    }
}
