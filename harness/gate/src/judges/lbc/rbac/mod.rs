//! The controller's own Kubernetes rights.

mod check;
mod needs;
mod oidc;

pub(super) use check::check;
