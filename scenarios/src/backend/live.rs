//! The back ends of a build with the feature `live`.

use std::io::Write;
use std::sync::Arc;

use seatrial_live::{AwsBackend, KubernetesBackend, Servers};
use seatrial_provision::port::cluster::Cluster;
use seatrial_provision::port::{Aws, Service};
use seatrial_report::Served;
use seatrial_source::InputError;

pub(super) struct Provider {
    aws: AwsBackend,
    kubernetes: KubernetesBackend,
    servers: Servers,
}

impl Default for Provider {
    fn default() -> Self {
        Self { aws: AwsBackend::Embedded, kubernetes: KubernetesBackend::Embedded, servers: Servers::new(false, say) }
    }
}

impl Provider {
    pub(super) fn new(aws: &str, kubernetes: &str, keep: bool) -> Result<Self, InputError> {
        let (aws, kubernetes) = (aws.parse::<AwsBackend>(), kubernetes.parse::<KubernetesBackend>());
        let (aws, kubernetes) = (aws.map_err(InputError::new)?, kubernetes.map_err(InputError::new)?);
        Ok(Self { aws, kubernetes, servers: Servers::new(keep, say) })
    }

    pub(super) async fn start(&mut self) -> Result<(), String> {
        self.servers.start(&self.aws, &self.kubernetes).await.map_err(|error| error.to_string())
    }

    pub(super) async fn aws(&self) -> Result<Aws, String> {
        self.servers.aws().await.map_err(|error| error.to_string())
    }

    pub(super) async fn cluster(&self) -> Result<Arc<dyn Cluster>, String> {
        self.servers.cluster().await.map_err(|error| error.to_string())
    }

    pub(super) async fn finish(&self) -> Result<(), String> {
        self.servers.finish().await.map_err(|error| error.to_string())
    }

    /// Without a service, the cluster.
    pub(super) fn served(&self, name: &str, service: Option<Service>) -> Served {
        let serving =
            service.map_or_else(|| self.servers.serving_kubernetes(), |service| self.servers.serving(service));
        Served { service: name.into(), backend: serving.backend, calls: serving.calls, note: serving.note }
    }

    pub(super) async fn stop(&self) {
        if let Err(error) = self.servers.stop().await {
            say(&format!("warning: {error}"));
        }
    }
}

fn say(line: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(std::io::stderr(), "{}", seatrial_report::harmless(line));
}
