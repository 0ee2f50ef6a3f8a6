//! Steps about Kubernetes RBAC.

#[derive(Default)]
pub(crate) struct State {}
