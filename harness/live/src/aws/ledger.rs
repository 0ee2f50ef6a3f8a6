//! What a scenario created in an emulator, so that the next one finds the account as it was.
//!
//! Deleting works on every emulator, and unlike a reset it spares what else is on a server that the user started.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use seatrial_provision::port::{Location, PortError, Result};

use super::{Endpoint, acm, ec2, elbv2, iam};

/// In the order in which they can be deleted. Listeners and rules go with their load balancer.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Created {
    LoadBalancer(String),
    TargetGroup(String),
    TrustStore(String),
    Certificate(String),
    Instance(String),
    /// AWS deletes it with its instance, and the emulators do not.
    NetworkInterface(String),
    /// Groups may name each other, so all lose their rules before the first one goes.
    SecurityGroupRules(String),
    SecurityGroup(String),
    RouteTableAssociation(String),
    RouteTable(String),
    GatewayAttachment {
        gateway: String,
        vpc: String,
    },
    Gateway(String),
    Subnet(String),
    Vpc(String),
    PolicyAttachment {
        role: String,
        policy: String,
    },
    Role(String),
    Policy(String),
}

#[derive(Debug, Default)]
pub(crate) struct Ledger(Mutex<BTreeSet<Created>>);

impl Ledger {
    pub(super) fn note(&self, created: Created) {
        self.0.lock().insert(created);
    }

    /// For what the scenario deleted itself.
    pub(super) fn forget(&self, created: &Created) {
        self.0.lock().remove(created);
    }

    /// Deletes it all. It can be interrupted and called again.
    pub(crate) async fn undo(self: &Arc<Self>, endpoint: &Endpoint, location: &Location) -> Result<()> {
        if self.0.lock().is_empty() {
            return Ok(());
        }
        let elbv2 = elbv2::Port::new(endpoint, location, self);
        let ec2 = ec2::Port::new(endpoint, location, self);
        let acm = acm::Port::new(endpoint, location, self);
        let iam = iam::IamPort::new(endpoint, location, self);
        let mut outcome = Ok(());
        loop {
            let Some(created) = self.0.lock().first().cloned() else { return outcome };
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
