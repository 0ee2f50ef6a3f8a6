//! The back ends that scenarios run on.

use std::sync::Arc;

use seatrial_provision::embedded;
use seatrial_provision::port::cluster::Cluster;
use seatrial_provision::port::{Aws, Location};
use seatrial_report::{Scenario, Served};
use seatrial_source::InputError;

use crate::StepError;

/// Which back ends a run uses.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Choice {
    /// `embedded`, `localstack`, `moto` or a URL. Absent means `embedded`.
    pub aws: Option<String>,
    /// `embedded`, `apiserver`, `kind` or `kubeconfig:PATH`. Absent means `embedded`.
    pub kubernetes: Option<String>,
    /// Leave what was started running.
    pub keep: bool,
}

/// What lasts for a whole run.
pub(crate) struct Session {}

impl Session {
    /// Checks the choice. It starts nothing.
    pub(crate) fn new(choice: &Choice) -> Result<Self, InputError> {
        match [&choice.aws, &choice.kubernetes].into_iter().flatten().find(|name| *name != "embedded") {
            Some(name) => Err(InputError::new(format!("this build has no back end `{name}`"))),
            None => Ok(Self {}),
        }
    }

    /// Starts the servers, before the first scenario.
    pub(crate) async fn start(&mut self) -> Result<(), String> {
        Ok(())
    }

    /// The back ends of one scenario.
    pub(crate) fn backends(&self) -> Backends {
        Backends::default()
    }

    /// Whether these back ends are known not to support the scenario.
    pub(crate) fn expects_unsupported(&self, _scenario: &Scenario) -> bool {
        false
    }

    pub(crate) fn served(&self) -> Vec<Served> {
        let embedded =
            |service: &str| Served { service: service.into(), backend: "embedded".into(), calls: 0, note: None };
        ["elbv2", "ec2", "acm", "wafv2", "waf-regional", "shield", "iam", "sts", "kubernetes"].map(embedded).into()
    }

    /// Stops what was started: after the last scenario, a failed start or Ctrl-C.
    pub(crate) async fn shutdown(&mut self) {}
}

/// The account and the cluster of one scenario, each made at first use.
#[derive(Default)]
pub struct Backends {
    aws: Option<Aws>,
    cluster: Option<Arc<dyn Cluster>>,
}

impl Backends {
    /// The same account at every call within a scenario.
    pub async fn aws(&mut self) -> Result<Aws, StepError> {
        Ok(self.aws.get_or_insert_with(|| embedded::account(Location::default())).clone())
    }

    /// The same cluster at every call within a scenario.
    pub async fn cluster(&mut self) -> Result<Arc<dyn Cluster>, StepError> {
        Ok(self.cluster.get_or_insert_with(embedded::cluster).clone())
    }

    /// Clears up after the scenario, however it ended.
    pub(crate) async fn finish(&mut self) -> Result<(), StepError> {
        Ok(())
    }
}
