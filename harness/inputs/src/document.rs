//! A policy document, in the wrappings that tools give it.

use percent_encoding::percent_decode_str;
use seatrial_iam::PolicyKind;
use seatrial_source::{Digest, Entry, InputError, Node, Unknown, Value, parse_json_within};

use crate::fields::{entry, string, unknown};

/// The tree of a document that may be JSON in a string, URL-encoded as IAM's API sends it, or a bare list of
/// statements as kOps takes it.
pub(crate) fn open(document: Node) -> Result<Node, InputError> {
    let document = match document.as_str() {
        Some(text) if is_url_encoded(text) => {
            parse_json_within(&percent_decode_str(text).decode_utf8_lossy(), &document.span)?
        }
        Some(text) => parse_json_within(text, &document.span)?,
        None => document,
    };
    if document.as_list().is_none() {
        return Ok(document);
    }
    let span = document.span.clone();
    let entries = vec![entry("Version", string("2012-10-17", &span)), entry("Statement", document)];
    Ok(Node::new(Value::Map(entries), span))
}

/// IAM's largest quota is 20,480 characters, and AWS's own largest policies have some thousands of values.
const VALUES: usize = 20_000;

pub(crate) fn within_limit(document: Node) -> Result<Node, InputError> {
    if document.size().values > VALUES {
        return Err(InputError::at(&document.span, format!("the policy holds more than the limit of {VALUES} values")));
    }
    Ok(document)
}

/// A statement that may be absent is one whose condition is unknown: it matters only for the requests it matches.
pub(crate) fn doubt_statement(statement: &mut Node, why: &Unknown) {
    let own = statement.entry("Condition").map_or(Some(Digest::of([""])), |own| own.value.digest());
    let id = why.id().zip(own).map(|(doubt, own)| Digest::of([doubt, own]));
    let Value::Map(entries) = &mut statement.value else { return };
    // Two statements that are never there together may share a Sid.
    entries.retain(|entry| !matches!(entry.key.as_str(), Some("Condition" | "Sid")));
    let condition = unknown(format!("the statement may be absent: {}", why.reason), id, &statement.span);
    entries.push(entry("Condition", condition));
}

/// A document none of whose statements is sure to apply.
pub(crate) fn doubt(mut document: Node, why: &Unknown) -> Node {
    statements(&mut document).iter_mut().for_each(|statement| doubt_statement(statement, why));
    document
}

/// A policy that names no resource at all, as that of an ECR repository does, is about the one that holds it.
pub(crate) fn on_own_resource(mut document: Node) -> Node {
    if PolicyKind::infer(&document) == PolicyKind::Trust {
        for statement in statements(&mut document) {
            let Value::Map(entries) = &mut statement.value else { continue };
            entries.push(entry("Resource", string("*", &statement.span)));
        }
    }
    document
}

fn statements(document: &mut Node) -> &mut [Node] {
    let Value::Map(entries) = &mut document.value else { return &mut [] };
    match entries.iter_mut().rfind(|entry| entry.key.as_str() == Some("Statement")) {
        Some(Entry { value: Node { value: Value::List(all), .. }, .. }) => all,
        Some(entry) => std::slice::from_mut(&mut entry.value),
        None => &mut [],
    }
}

fn is_url_encoded(text: &str) -> bool {
    text.trim_start().starts_with('%')
}

/// Whether this is meant as a policy, even if a wrong one: a misspelt key must be refused, not passed over.
pub(crate) fn is_policy(node: &Node) -> bool {
    match &node.value {
        Value::Map(entries) => {
            let version = node.get("Version").and_then(Node::as_str);
            let holds_statements = |entry: &Entry| {
                entry.key.as_str().is_some_and(|key| key.eq_ignore_ascii_case("Statement"))
                    && (is_statement(&entry.value) || is_statements(&entry.value))
            };
            let has_statement = node.get("Statement").is_some_and(|statement| statement.as_str().is_none());
            has_statement
                || matches!(version, Some("2012-10-17" | "2008-10-17"))
                || entries.iter().any(holds_statements)
        }
        Value::List(_) => is_statements(node),
        // What `aws s3api get-bucket-policy --query Policy` prints, and IAM's own encoding.
        Value::String(text) => text.starts_with("%7B") || (text.starts_with('{') && text.contains("Statement")),
        _ => false,
    }
}

fn is_statements(node: &Node) -> bool {
    node.as_list().is_some_and(|items| items.iter().any(is_statement))
}

fn is_statement(node: &Node) -> bool {
    node.entry("Effect").is_some() && ["Action", "NotAction"].iter().any(|key| node.entry(key).is_some())
}
