//! What `iam least` and `trace` give, for any controller.

use std::collections::BTreeMap;

use seatrial_provision::controller::Event;
use seatrial_report::{Report, Verdict};
use serde_json::Value;

/// A policy, and what keeps it from being the whole answer.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Least {
    pub policy: Value,
    /// If its verdict is no pass, some calls were not simulated, and the policy may lack them.
    pub report: Report,
}

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Trace {
    /// One for each state, unless a call could not be decided.
    pub steps: Vec<TracedStep>,
    /// What the trace cannot vouch for.
    pub report: Report,
}

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TracedStep {
    pub calls: Vec<TracedCall>,
    pub events: Vec<Event>,
    /// Failures that no event shows.
    pub logged: Vec<String>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TracedCall {
    pub action: String,
    pub resource: String,
    /// The tags in the request.
    pub tags: BTreeMap<String, String>,
    pub denied: bool,
}

impl Trace {
    /// It fails if a pass did.
    pub fn verdict(&self) -> Verdict {
        let failed = self.steps.iter().any(|step| !step.logged.is_empty() || step.events.iter().any(Event::is_warning));
        if failed { Verdict::Fail } else { self.report.verdict() }
    }
}
