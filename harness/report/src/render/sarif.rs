//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::fmt::Write;

use seatrial_source::Span;
use serde_json::{Value, json};

use super::json::pretty;
use super::words::{harmless, particulars};
use crate::{Finding, Report, Rule, Severity};

pub(super) fn report(report: &Report) -> String {
    let rules: BTreeSet<_> = report.findings.iter().map(|finding| finding.rule).collect();
    let rules = rules.into_iter().map(descriptor);
    pretty(&json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "seatrial",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(rules),
            } },
            "columnKind": "unicodeCodePoints",
            "results": Value::from_iter(report.findings.iter().map(result)),
            "properties": { "verdict": report.verdict().as_str() },
        }],
    }))
}

fn descriptor(id: &str) -> Value {
    let Some(rule) = Rule::find(id) else { return json!({ "id": id }) };
    json!({
        "id": id,
        "shortDescription": message(rule.summary()),
        "fullDescription": message(rule.meaning),
        "help": message(rule.remedy),
        "defaultConfiguration": { "level": level(rule.severity) },
    })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Unknown | Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

fn result(finding: &Finding) -> Value {
    let lead = if finding.severity == Severity::Unknown { "cannot tell: " } else { "" };
    let mut lines = vec![format!("{lead}{}", harmless(&finding.message))];
    lines.extend(particulars(finding));
    // Code scanning refuses a result with no location, so such a finding is the repository's own.
    let place = finding.location.as_ref().or(finding.related.first());
    let place = place.map_or_else(|| json!({ "artifactLocation": { "uri": "." } }), |label| physical(&label.span));
    let related = finding.related.iter().enumerate().map(
        |(id, label)| json!({ "id": id, "physicalLocation": physical(&label.span), "message": message(&harmless(&label.text)) }),
    );
    json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&lines.join("\n")),
        "locations": [{ "physicalLocation": place }],
        "relatedLocations": Value::from_iter(related),
        "properties": { "severity": finding.severity.as_str() },
    })
}

/// In a SARIF message, `{0}` is a placeholder and `[text](target)` a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}

fn physical(span: &Span) -> Value {
    let end = span.file().span(span.range().end..span.range().end);
    json!({
        "artifactLocation": { "uri": uri(span.file().name()) },
        "region": { "startLine": span.line(), "startColumn": span.column(), "endLine": end.line(), "endColumn": end.column() },
    })
}

fn uri(path: &str) -> String {
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    let mut out = String::from(if path.starts_with('/') { "file://" } else { "" });
    for byte in path.trim_start_matches("./").bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            out.push(char::from(byte));
        } else {
            let _ = write!(out, "%{byte:02X}");
        }
    }
    out
}
