//! RBAC in the embedded cluster.

use std::sync::Arc;

use serde_json::Value;

use crate::port::cluster::{Cluster, User};
use crate::port::{PortError, Result};

/// The administrator's cluster, as this user may see and change it.
pub(super) fn acting_as(_admin: Arc<dyn Cluster>, user: &User) -> Result<Arc<dyn Cluster>> {
    Err(PortError::Unsupported(format!("the embedded cluster cannot act as `{}`", user.name)))
}

/// What the server demands of a role or a binding, whoever writes it.
pub(super) fn validate(_object: &Value, _stored: Option<&Value>) -> Result<()> {
    Ok(())
}
