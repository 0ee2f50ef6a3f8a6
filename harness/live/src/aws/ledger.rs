//! What a scenario created in an emulator, so that the next one finds the account as it was.
//!
//! Deleting works on every emulator, and unlike a reset it spares what else is on a server that the user started.

use std::collections::BTreeSet;

use parking_lot::Mutex;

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

    /// What is to be deleted next.
    pub(super) fn first(&self) -> Option<Created> {
        self.0.lock().first().cloned()
    }

    /// For what the scenario deleted itself.
    pub(super) fn forget(&self, created: &Created) {
        self.0.lock().remove(created);
    }
}
