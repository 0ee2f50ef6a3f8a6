//! Deletes what a ledger lists.

use std::sync::Arc;

use seatrial_provision::port::{Location, PortError, Result};

use super::ledger::{Created, Ledger};
use super::{Endpoint, acm, ec2, elbv2, iam};

impl Ledger {
    /// Deletes it all. It can be interrupted and called again.
    pub(crate) async fn undo(self: &Arc<Self>, endpoint: &Endpoint, location: &Location) -> Result<()> {
        if self.first().is_none() {
            return Ok(());
        }
        let elbv2 = elbv2::Port::new(endpoint, location, self);
        let ec2 = ec2::Port::new(endpoint, location, self);
        let acm = acm::Port::new(endpoint, location, self);
        let iam = iam::IamPort::new(endpoint, location, self);
        let mut outcome = Ok(());
        loop {
            let Some(created) = self.first() else { return outcome };
            let answer = match &created {
                Created::LoadBalancer(_) | Created::TargetGroup(_) | Created::TrustStore(_) => {
                    elbv2.undo(&created).await
                }
                Created::Certificate(arn) => acm.undo(arn).await,
                Created::PolicyAttachment { .. } | Created::Role(_) | Created::Policy(_) => iam.undo(&created).await,
                _ => ec2.undo(&created).await,
            };
            match answer {
                Err(error @ PortError::Transport(_)) => return Err(error),
                Err(error) if !error.code().is_some_and(|code| code.contains("NotFound") || code == "NoSuchEntity") => {
                    outcome = outcome.and(Err(error));
                }
                _ => {}
            }
            self.forget(&created);
        }
    }
}
