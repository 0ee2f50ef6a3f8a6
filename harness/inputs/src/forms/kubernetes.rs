//! Kubernetes objects, and lists of them.

use std::collections::HashMap;

use seatrial_source::{Entry, InputError, Node, Span, Value};

use super::fields::{entry, string};
use crate::{Inputs, Object, Unread, sniff};

/// Whether this is meant as an object, even if kubectl would refuse it.
pub(super) fn is_object(node: &Node) -> bool {
    let has = |key| node.entry(key).is_some();
    let is_kind = |kind: &str| kind.starts_with(char::is_uppercase);
    let has_kind = node.get("kind").and_then(Node::as_str).is_some_and(is_kind);
    (has("apiVersion") && (has("kind") || (has("metadata") && has("spec")))) || (has_kind && has("metadata"))
}

/// Adds an object, or each item of a list.
pub(super) fn read(node: Node, may_be_template: bool, inputs: &mut Inputs) -> Result<(), InputError> {
    let mut object = Object::new(node);
    require_type(&object)?;
    if object.kind().ends_with("List")
        && let Some(items) = take_items(&mut object)?
    {
        return items.into_iter().try_for_each(|item| read(item, may_be_template, inputs));
    }
    let is_inert = sniff::is_inert_kind(object.kind());
    // A ConfigMap or a schema may rightly hold a template.
    if may_be_template
        && !is_inert
        && object.kind() != "CustomResourceDefinition"
        && let Some(span) = helm_action(&object.node)
    {
        return Err(unrendered(span));
    }
    let mut conflicts = Vec::new();
    keep_last_of_repeated_keys(&mut object.node, &mut conflicts);
    inputs.unread.extend(conflicts.into_iter().filter(|_| !is_inert));
    inputs.objects.push(object);
    Ok(())
}

pub(crate) fn unrendered(span: &Span) -> InputError {
    InputError::at(span, "this is a Helm template that has not been rendered")
        .with_help("render the chart and give the result: `helm template CHART | seatrial check -`")
}

fn require_type(object: &Object) -> Result<(), InputError> {
    let Some(entries) = object.node.as_map() else {
        return Err(InputError::at(object.span(), format!("expected an object, found {}", object.node.kind())));
    };
    for key in ["apiVersion", "kind"] {
        let mut written = entries.iter().filter(|entry| entry.key.as_str() == Some(key));
        let Some(first) = written.next() else {
            return Err(InputError::at(object.span(), format!("this object has no `{key}`")));
        };
        if let Some(second) = written.next() {
            return Err(InputError::at(&second.key.span, format!("`{key}` is repeated in one document"))
                .with_help("put a line with `---` between two objects"));
        }
        if first.value.as_str().is_none_or(str::is_empty) {
            return Err(InputError::at(&first.value.span, format!("`{key}` must be a string that is not empty")));
        }
    }
    Ok(())
}

/// The API server leaves the type out of a typed list's items.
fn take_items(list: &mut Object) -> Result<Option<Vec<Node>>, InputError> {
    let item_kind = list.kind().strip_suffix("List").unwrap_or_default().to_owned();
    let implied = [("kind", item_kind.clone()), ("apiVersion", list.api_version().to_owned())];
    let Value::Map(entries) = &mut list.node.value else { return Ok(None) };
    let Some(items) = entries.iter_mut().rfind(|entry| entry.key.as_str() == Some("items")) else { return Ok(None) };
    let mut items = match &mut items.value.value {
        Value::List(items) => std::mem::take(items),
        Value::Null => Vec::new(),
        _ => {
            let found = items.value.kind();
            return Err(InputError::at(&items.value.span, format!("`items` must be a list, and this is {found}")));
        }
    };
    for item in items.iter_mut().filter(|_| !item_kind.is_empty()) {
        for (key, value) in &implied {
            let entry = item.entry(key).is_none().then(|| entry(key, string(value, &item.span)));
            if let (Value::Map(entries), Some(entry)) = (&mut item.value, entry) {
                entries.insert(0, entry);
            }
        }
    }
    Ok(Some(items))
}

fn helm_action(node: &Node) -> Option<&Span> {
    match &node.value {
        // A block of text is some program's own configuration.
        Value::String(text) if !text.contains('\n') => sniff::helm_action(text).map(|_| &node.span),
        Value::List(items) => items.iter().find_map(helm_action),
        Value::Map(entries) => entries.iter().find_map(|entry| helm_action(&entry.key).or(helm_action(&entry.value))),
        _ => None,
    }
}

/// kubectl keeps the last of a repeated key, and stricter tools refuse the object. With two values it is a conflict.
fn keep_last_of_repeated_keys(node: &mut Node, conflicts: &mut Vec<Unread>) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| keep_last_of_repeated_keys(item, conflicts)),
        Value::Map(entries) => {
            let is_repeat = |(at, entry): (usize, &Entry)| entries[..at].iter().any(|e| e.key.value == entry.key.value);
            if entries.len() > 32 || entries.iter().enumerate().any(is_repeat) {
                drop_repeats(entries, conflicts);
            }
            entries.iter_mut().for_each(|entry| keep_last_of_repeated_keys(&mut entry.value, conflicts));
        }
        _ => {}
    }
}

fn drop_repeats(entries: &mut Vec<Entry>, conflicts: &mut Vec<Unread>) {
    let mut last = HashMap::new();
    let mut keep = vec![true; entries.len()];
    for (at, entry) in entries.iter().enumerate() {
        let Some(key) = entry.key.as_str() else { continue };
        let Some(earlier) = last.insert(key, at) else { continue };
        keep[earlier] = false;
        if conflicts.is_empty() && entries[earlier].value.to_json() != entry.value.to_json() {
            let line = entries[earlier].key.span.line();
            let reason = format!("`{key}` is repeated with another value than on line {line}");
            conflicts.push(Unread::new(entry.key.span.clone(), reason).with_help("keep one; the last was judged"));
        }
    }
    let mut keep = keep.into_iter();
    entries.retain(|_| keep.next().unwrap_or(true));
}
