//! Steps about IAM policies and changes to them.

#[derive(Default)]
pub(crate) struct State {}
