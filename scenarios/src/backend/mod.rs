//! The back ends that scenarios run on.

use std::sync::Arc;

use seatrial_provision::port::Aws;
use seatrial_provision::port::cluster::Cluster;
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

#[allow(dead_code, reason = "for the runner")]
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
        Vec::new()
    }

    /// Stops what was started: after the last scenario, a failed start or Ctrl-C.
    pub(crate) async fn shutdown(&mut self) {}
}

/// The account and the cluster of one scenario, each made at first use.
#[derive(Default)]
pub struct Backends {}

impl Backends {
    /// The same account at every call within a scenario.
    pub async fn aws(&mut self) -> Result<Aws, StepError> {
        Err(StepError::unsupported("this build has no AWS back end"))
    }

    /// The same cluster at every call within a scenario.
    pub async fn cluster(&mut self) -> Result<Arc<dyn Cluster>, StepError> {
        Err(StepError::unsupported("this build has no Kubernetes back end"))
    }

    /// Clears up after the scenario, however it ended.
    #[allow(dead_code, reason = "for the runner")]
    pub(crate) async fn finish(&mut self) -> Result<(), StepError> {
        Ok(())
    }
}
