//! Who Terraform's Kubernetes providers are on an EKS cluster, and whether they may do what the source asks.

mod identity;
mod simulation;
mod token;

pub(super) use simulation::Stage;
