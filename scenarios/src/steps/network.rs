//! Steps about who can reach a cluster.

#[derive(Default)]
pub(crate) struct State {}
