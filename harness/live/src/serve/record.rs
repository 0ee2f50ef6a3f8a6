//! What is kept of each call. Its parameters are not, because they may hold secrets.

use seatrial_iam::Decision;
use seatrial_provision::guard::{Check, Recorded};
use seatrial_provision::port::PortError;
use seatrial_source::Span;
use serde_json::{Map, Value, json};

/// What became of a call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    /// It was forwarded.
    Allowed,
    Denied,
    /// The decision turns on something that only the real environment knows.
    Unknown,
    /// It could not be read, or its checks are not known.
    #[default]
    Unmapped,
    /// The emulator did not answer it, or a look-up for it.
    Failed,
}

impl Outcome {
    /// As in the record.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Denied => "denied",
            Self::Unknown => "unknown",
            Self::Unmapped => "unmapped",
            Self::Failed => "failed",
        }
    }
}

/// One call.
#[derive(Debug, Clone, Default)]
pub(super) struct Entry {
    pub(super) outcome: Outcome,
    /// Absent if the request could not be read.
    pub(super) call: Option<Recorded>,
    pub(super) region: Option<String>,
    /// The HTTP status that the client got.
    pub(super) status: u16,
    /// What the client was told in place of the emulator's answer.
    pub(super) message: Option<String>,
}

impl Entry {
    pub(super) fn judged(&mut self, region: &str, call: Recorded, answer: &Result<(), PortError>) {
        self.outcome = match (answer, call.checks.is_empty()) {
            (Ok(()), _) => Outcome::Allowed,
            (Err(PortError::Refused(_)), false) => Outcome::Denied,
            (Err(PortError::Unsupported(_)), false) => Outcome::Unknown,
            (Err(PortError::Unsupported(_)), true) => Outcome::Unmapped,
            (Err(_), _) => Outcome::Failed,
        };
        (self.region, self.call) = (Some(region.to_owned()), Some(call));
    }

    /// For people: what was refused, and where the policy says why.
    pub(super) fn lines(&self) -> Vec<String> {
        let (outcome, message) = (self.outcome.name(), self.message.as_deref().unwrap_or_default());
        let Some((call, check)) = self.call.as_ref().and_then(|call| Some((call, call.objection()?))) else {
            return vec![format!("{outcome}: {}", message.trim_start_matches("seatrial: "))];
        };
        let during = if check.action == call.action { String::new() } else { format!(", for {}", call.action) };
        let first = format!("{outcome}: {} on {}{during}", check.action, check.resource);
        let place = evidence(check).map(|(span, why)| format!("  {}:{}: {why}", span.file().name(), span.line()));
        std::iter::once(first).chain(place).collect()
    }

    /// A line of the record.
    pub(super) fn to_json(&self) -> Value {
        let checks: Vec<Value> = self.call.iter().flat_map(|call| &call.checks).map(|it| check_json(it)).collect();
        json!({
            "version": 1,
            "action": self.call.as_ref().map(|call| &call.action),
            "region": self.region,
            "outcome": self.outcome.name(),
            "denied": self.outcome == Outcome::Denied,
            "status": self.status,
            "message": self.message,
            "checks": checks,
        })
    }
}

fn check_json(check: &Check) -> Value {
    let context: Map<String, Value> =
        check.context.iter().map(|(key, values)| ((*key).into(), json!(values))).collect();
    let mut json = json!({
        "action": check.action,
        "resource": check.resource,
        "class": check.class.name(),
        "decision": check.decision.to_string(),
        "requestTags": check.request_tags.0,
        "resourceTags": check.resource_tags.0,
        "context": context,
    });
    if let Some((span, why)) = evidence(check) {
        json["location"] = json!({"file": span.file().name(), "line": span.line()});
        json["why"] = why.into();
    }
    json
}

/// The place in a policy that explains a check which is not allowed.
fn evidence(check: &Check) -> Option<(&Span, String)> {
    let explanation = check.explanation.as_ref()?;
    match check.decision {
        Decision::ExplicitDeny => explanation.statements.first().map(|it| (&it.span, format!("{it} denies it"))),
        Decision::Unknown => explanation.doubts.first().map(|doubt| (&doubt.span, doubt.reason.clone())),
        _ => explanation.nearest.as_ref().map(|it| (&it.span, format!("{} comes nearest: {}", it.statement, it.why))),
    }
}
