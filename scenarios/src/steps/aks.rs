//! Steps about Terraform's Kubernetes providers on AKS.

#[derive(Default)]
pub(crate) struct State {}
