//! The reference AWS Load Balancer Controller.
//!
//! For each Ingress group, Service and Gateway it builds a model of what should exist, reads what does, and makes the calls
//! that close the difference. A pass stops at its first failure, and nothing is rolled back.

mod admission;
mod annotations;
mod binding;
mod certificates;
mod conversion;
mod deploy;
mod events;
mod failure;
mod foreign_lists;
mod front;
mod gateway;
mod ingress;
mod lookups;
mod model;
mod node_rules;
mod object;
mod release;
mod remarks;
mod review;
mod security_groups;
mod service;
mod settings;
mod stacks;
mod subnets;
mod targets;
mod upstream;
mod vocabulary;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use admission::{bindings_clash, claim_service};
pub use annotations::split_list;
pub use conversion::to_current_version;
pub use events::Event;
pub use front::{Front, Listener, Rule};
pub use gateway::{Catalog, GatewayController, Reference, grants_access, is_route, parents, references};
pub use ingress::{Membership, backend_services, membership};
pub use model::CLUSTER_TAG;
pub use object::Fields;
pub use release::Release;
pub use remarks::{Remark, RemarkKind};
pub use review::review;
pub use service::handles_service;
pub use settings::Settings;
pub use upstream::{Grant, upstream_grants, upstream_policy};

use crate::port::cluster::{Cluster, Kind, Object};
use crate::port::ec2::{DescribeVpcs, Filter};
use crate::port::{Aws, PortError};
use model::StackId;

/// One process of the controller. What it holds in memory is lost in a restart, as the real one's is.
pub struct Controller {
    settings: Settings,
    aws: Aws,
    cluster: Arc<dyn Cluster>,
    started: bool,
    /// What each stack's last pass was made from, if it succeeded.
    stacks: BTreeMap<StackId, Option<stacks::Inputs>>,
    /// The stacks that hold a finalizer.
    waiting: BTreeSet<StackId>,
    bindings: binding::Bindings,
    backend_group: security_groups::BackendGroup,
    shield_subscribed: Option<bool>,
    events: Vec<Event>,
    remarks: Vec<Remark>,
}

impl Controller {
    /// A new process, which has reconciled nothing yet.
    pub fn start(settings: Settings, aws: Aws, cluster: Arc<dyn Cluster>) -> Self {
        Self {
            settings,
            aws,
            cluster,
            started: false,
            stacks: BTreeMap::new(),
            waiting: BTreeSet::new(),
            bindings: binding::Bindings::default(),
            backend_group: security_groups::BackendGroup::default(),
            shield_subscribed: None,
            events: Vec::new(),
            remarks: Vec::new(),
        }
    }

    /// Makes one pass over everything that changed or failed since the last call, and gives the events.
    ///
    /// # Errors
    /// When a back end fails or cannot do something, and when the process itself would stop: it cannot find its VPC,
    /// or may not list what it watches.
    pub async fn settle(&mut self) -> Result<Vec<Event>, PortError> {
        self.events.clear();
        self.find_vpc().await?;
        self.bindings.begin();
        self.reconcile_stacks().await?;
        self.reconcile_bindings().await?;
        self.publish_events().await?;
        Ok(std::mem::take(&mut self.events))
    }

    /// What the passes so far passed over or failed on without an event. The real controller at most logs these.
    pub fn take_remarks(&mut self) -> Vec<Remark> {
        std::mem::take(&mut self.remarks)
    }

    async fn find_vpc(&mut self) -> Result<(), PortError> {
        let tags = self.settings.given("aws-vpc-tags").filter(|_| self.settings.given("aws-vpc-id").is_none());
        if let (Some(tags), false) = (tags, self.started) {
            let pairs = split_list(tags).filter_map(|pair| pair.split_once('='));
            let filters = pairs.map(|(key, value)| Filter::new(format!("tag:{key}"), [value])).collect();
            self.aws.ec2.describe_vpcs(DescribeVpcs { filters, ..Default::default() }).await?;
        }
        self.started = true;
        Ok(())
    }

    async fn watched(&self, kind: Kind<'_>) -> Result<Vec<Object>, PortError> {
        self.cluster.list(kind, self.settings.given("watch-namespace")).await
    }
}
