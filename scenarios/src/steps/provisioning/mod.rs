//! Steps about the load balancer controller.

#[derive(Default)]
pub(crate) struct State {}
