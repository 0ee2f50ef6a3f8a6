//! One decision and its evidence, as text and as JSON.

use seatrial_iam::{Cited, Decision, Explanation, Request};
use seatrial_source::Span;
use serde_json::{Value, json};

pub(super) fn text(request: &Request, explanation: &Explanation) -> String {
    let mut lines = vec![format!("{}: {request}", explanation.decision)];
    let verb = if explanation.decision == Decision::Allow { "allowed" } else { "denied" };
    let place = |cited: &Cited, span: &Span| format!("{cited} of the {} ({span})", cited.kind);
    lines.extend(explanation.statements.iter().map(|cited| format!("  {verb} by {}", place(cited, &cited.span))));
    if explanation.decision == Decision::ImplicitDeny {
        lines.extend(explanation.denial_reason(request.action()).map(|reason| format!("  {reason}")));
    }
    if let Some(miss) = &explanation.nearest {
        lines.push(format!("  nearest is {}: {}", place(&miss.statement, &miss.span), miss.why));
    }
    lines.extend(explanation.doubts.iter().map(|doubt| format!("  cannot tell ({}): {}", doubt.span, doubt.reason)));
    lines.iter().map(|line| format!("{}\n", seatrial_report::harmless(line))).collect()
}

pub(super) fn json(request: &Request, explanation: &Explanation) -> Value {
    let location = |span: &Span| json!({ "file": span.file().name(), "line": span.line() });
    let statement = |cited: &Cited| json!({ "sid": cited.sid, "number": cited.number, "kind": cited.kind.to_string(), "location": location(&cited.span) });
    let nearest = explanation.nearest.as_ref();
    let unknown =
        explanation.doubts.iter().map(|doubt| json!({ "reason": doubt.reason, "location": location(&doubt.span) }));
    json!({
        "decision": explanation.decision.to_string(),
        "request": request.to_json(),
        "statements": explanation.statements.iter().map(statement).collect::<Value>(),
        "deniedBy": explanation.denied_by.map(|kind| kind.to_string()),
        "nearest": nearest.map(|miss| {
            json!({ "statement": statement(&miss.statement), "why": miss.why, "location": location(&miss.span) })
        }),
        "unknown": unknown.collect::<Value>(),
    })
}

/// Where environments give different decisions.
pub(super) fn disputed_text(request: &Request, dispute: &str) -> String {
    let lines = [format!("{}: {request}", Decision::Unknown), format!("  {dispute}")];
    lines.iter().map(|line| format!("{}\n", seatrial_report::harmless(line))).collect()
}

pub(super) fn disputed_json(request: &Request, dispute: &str) -> Value {
    json!({
        "decision": Decision::Unknown.to_string(),
        "request": request.to_json(),
        "statements": [],
        "deniedBy": null,
        "nearest": null,
        "unknown": [{ "reason": dispute, "location": null }],
    })
}
