//! Short ways to write policies and requests.

use seatrial_iam::{Comparison, Decision, Policy, PolicyKind, PolicySet, Request};
use seatrial_source::{File, Node, Part, Unknown, Value as Tree, parse_json};
use serde_json::{Value, json};

/// JSON, in which single quotes may stand for double ones, and a backtick for a single quote.
pub(crate) fn value(text: &str) -> Value {
    serde_json::from_str(&text.replace('\'', "\"").replace('`', "'"))
        .unwrap_or_else(|error| panic!("{error} in {text}"))
}

/// The string `…` is an unknown value, and a string with `…` in it is partly known.
pub(crate) fn node(document: &Value) -> Node {
    fn open(node: &mut Node) {
        match &mut node.value {
            Tree::String(text) if text.contains('…') => {
                let parts = text.split('…').flat_map(|known| [Part::Hole, Part::Text(known.to_owned())]).skip(1);
                let parts = parts.filter(|part| text != "…" && *part != Part::Text(String::new())).collect();
                node.value = Tree::Unknown(Unknown::string("known only after apply", parts));
            }
            Tree::List(items) => items.iter_mut().for_each(open),
            Tree::Map(entries) => {
                entries.iter_mut().flat_map(|entry| [&mut entry.key, &mut entry.value]).for_each(open)
            }
            _ => {}
        }
    }
    let mut node = parse_json(&File::new("policy.json", document.to_string())).unwrap();
    open(&mut node);
    node
}

/// A whole document, of the kind that it looks like.
pub(crate) fn document(document: &Value) -> PolicySet {
    let node = node(document);
    Policy::parse(&node, PolicyKind::infer(&node)).unwrap_or_else(|errors| panic!("{errors:?} in {document}")).into()
}

/// Statements, which allow every action on every resource unless they say otherwise.
pub(crate) fn filled(statements: Value, kind: PolicyKind) -> Value {
    let mut statements = if let Value::Array(list) = statements { list } else { vec![statements] };
    for statement in statements.iter_mut().filter_map(Value::as_object_mut) {
        statement.entry("Effect").or_insert("Allow".into());
        let names = if kind == PolicyKind::Trust { &["Action"][..] } else { &["Action", "Resource"] };
        for name in names {
            if !statement.contains_key(&format!("Not{name}")) {
                statement.entry(*name).or_insert("*".into());
            }
        }
    }
    json!({ "Version": "2012-10-17", "Statement": statements })
}

/// Statements with commas between them, as for [`value`] and [`filled`].
pub(crate) fn policy_as(kind: PolicyKind, statements: &str) -> Policy {
    Policy::parse(&node(&filled(value(&format!("[{statements}]")), kind)), kind).unwrap()
}

pub(crate) fn policy(statements: &str) -> Policy {
    policy_as(PolicyKind::Identity, statements)
}

/// A resource policy if it names principals, else an identity policy.
pub(crate) fn set(statements: &str) -> PolicySet {
    policy_as(if statements.contains("Principal'") { PolicyKind::Resource } else { PolicyKind::Identity }, statements)
        .into()
}

/// In a context, the string `…` is an unknown value, and `…` within a string is a hole.
pub(crate) fn request_in(action: &str, resource: &str, context: &Value) -> Request {
    let holed = |text: &str| text.replace('…', &seatrial_iam::HOLE.to_string());
    let pairs = context.as_object().unwrap().iter();
    pairs.fold(Request::new(action, holed(resource)), |request, (key, held)| match held {
        Value::Array(values) => request.with_values(key, values.iter().map(|value| holed(value.as_str().unwrap()))),
        _ if held == "…" => request.with_unknown(key),
        _ => request.with_value(key, holed(held.as_str().unwrap())),
    })
}

pub(crate) fn request(action: &str, resource: &str, context: &str) -> Request {
    request_in(action, resource, &value(&format!("{{{context}}}")))
}

/// Whether an Allow applies, if that is known.
pub(crate) fn applies(statement: &str, request: &Request) -> Option<bool> {
    let set = set(statement);
    let decision = set.decide(request);
    assert_eq!(set.explain(request).decision, decision);
    (decision != Decision::Unknown).then_some(decision == Decision::Allow)
}

/// The new side against the old.
pub(crate) fn relation(comparison: &Comparison) -> &'static str {
    match (comparison.gained.exists(), comparison.lost.exists()) {
        (Some(false), Some(false)) => "equal",
        (Some(true), Some(false)) => "wider",
        (Some(false), Some(true)) => "narrower",
        (Some(true), Some(true)) => "incomparable",
        _ => "unknown",
    }
}

pub(crate) const YES: Option<bool> = Some(true);
pub(crate) const NO: Option<bool> = Some(false);
pub(crate) const OPEN: Option<bool> = None;
