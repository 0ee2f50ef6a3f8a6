//! The back ends of a build with the feature `live`.

use std::cell::Cell;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use seatrial_live::{AwsBackend, KubernetesBackend, Servers};
use seatrial_provision::port::cluster::Cluster;
use seatrial_provision::port::{Aws, Service};
use seatrial_report::Served;
use seatrial_source::InputError;

/// How long a run on servers may go without a word.
const SILENCE: Duration = Duration::from_secs(20);

pub(super) struct Provider {
    aws: AwsBackend,
    kubernetes: KubernetesBackend,
    servers: Servers,
    finished: Cell<usize>,
    /// When progress was last shown. Absent when every back end is embedded.
    spoke: Cell<Option<Instant>>,
}

impl Default for Provider {
    fn default() -> Self {
        Self {
            aws: AwsBackend::Embedded,
            kubernetes: KubernetesBackend::Embedded,
            servers: Servers::new(false, say),
            finished: Cell::default(),
            spoke: Cell::default(),
        }
    }
}

impl Provider {
    pub(super) fn new(aws: &str, kubernetes: &str, keep: bool) -> Result<Self, InputError> {
        let (aws, kubernetes) = (aws.parse::<AwsBackend>(), kubernetes.parse::<KubernetesBackend>());
        let (aws, kubernetes) = (aws.map_err(InputError::new)?, kubernetes.map_err(InputError::new)?);
        Ok(Self { aws, kubernetes, servers: Servers::new(keep, say), ..Self::default() })
    }

    pub(super) async fn start(&mut self) -> Result<(), String> {
        self.servers.start(&self.aws, &self.kubernetes).await.map_err(|error| error.to_string())?;
        self.spoke.set((self.servers.endpoint().is_some() || self.servers.kubeconfig().is_some()).then(Instant::now));
        Ok(())
    }

    pub(super) async fn aws(&self) -> Result<Aws, String> {
        self.servers.aws().await.map_err(|error| error.to_string())
    }

    pub(super) async fn cluster(&self) -> Result<Arc<dyn Cluster>, String> {
        self.servers.cluster().await.map_err(|error| error.to_string())
    }

    pub(super) async fn finish(&self) -> Result<(), String> {
        self.finished.update(|count| count + 1);
        if self.spoke.get().is_some_and(|then| then.elapsed() > SILENCE) {
            say(&format!("scenarios so far: {}", self.finished.get()));
            self.spoke.set(Some(Instant::now()));
        }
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
