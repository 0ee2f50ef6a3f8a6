//! Secrets and chart values in parsed YAML and JSON.

use std::collections::HashSet;
use std::path::Path;

use seatrial_source::{Entry, Node, Value};

use super::signs::{holds_chart_values, mentions_secrets};
use crate::sniff;

pub(super) fn conceal(documents: &[Node]) {
    let mut search = Search::default();
    documents.iter().for_each(|document| search.visit(document, true));
    if search.found && documents.len() > 1 {
        // A stray `---` leaves the rest of a secret as a document of no kind.
        documents.iter().filter(|document| document.entry("kind").is_none()).for_each(|rest| search.hide(rest));
    }
    if !search.aliased.is_empty() {
        documents.iter().for_each(|document| search.hide_anchors(document));
    }
}

#[derive(Default)]
struct Search<'a> {
    found: bool,
    /// Concealed scalars that are written elsewhere, at an anchor.
    aliased: HashSet<&'a str>,
}

impl<'a> Search<'a> {
    /// `is_object` for a document, and for the items of a list of objects.
    fn visit(&mut self, node: &'a Node, is_object: bool) {
        match &node.value {
            // All of it, since `kubectl apply` copies the data into an annotation.
            Value::Map(entries) if is_secret(entries, is_object) => self.hide(node),
            Value::Map(entries) => {
                for entry in entries {
                    let key = key(entry);
                    if holds_values(key, &entry.value, node) {
                        self.hide(&entry.value);
                    } else {
                        self.visit(&entry.value, is_object && key == "items");
                    }
                }
            }
            Value::List(items) => items.iter().for_each(|item| self.visit(item, is_object)),
            Value::String(text) if is_manifest_with_secrets(text) => self.hide(node),
            _ => {}
        }
    }

    /// Part by part, since an alias or a merge brings in parts from outside the node's own span.
    fn hide(&mut self, node: &'a Node) {
        self.found = true;
        node.span.conceal();
        self.hide_parts(node);
    }

    fn hide_parts(&mut self, node: &'a Node) {
        if node.span.file().text()[node.span.range()].starts_with('*') {
            self.aliased.extend(scalar(node));
        }
        let own = node.span.range();
        for child in children(node) {
            let part = child.span.range();
            let is_inside = child.span.file() == node.span.file() && own.start <= part.start && part.end <= own.end;
            if is_inside { self.hide_parts(child) } else { self.hide(child) }
        }
    }

    fn hide_anchors(&self, node: &Node) {
        if scalar(node).is_some_and(|text| self.aliased.contains(text)) {
            node.span.conceal();
        }
        children(node).for_each(|child| self.hide_anchors(child));
    }
}

fn is_secret(entries: &[Entry], is_object: bool) -> bool {
    let under = |name| entries.iter().filter(move |entry| key(entry) == name).map(|entry| &entry.value);
    let has = |key| under(key).next().is_some();
    // Two objects with no `---` between them have two kinds.
    let kinds: Vec<_> = under("kind").filter_map(Node::as_str).map(str::to_lowercase).collect();
    let is_named = kinds.iter().any(|kind| kind.ends_with("secret") || kind.ends_with("secretlist"));
    // A Secret whose kind is missing or misspelt is the very one that an error points at.
    let has_data = has("data") && (is_object || has("metadata")) && kinds != ["configmap"];
    is_named || has_data || has("stringData")
}

fn holds_values(key: &str, value: &Node, parent: &Node) -> bool {
    match key {
        "helm" | "valuesObject" | "valuesInline" | "valuesContent" | "secretGenerator" | "ParameterValue" => true,
        // A selector or a condition has a list of `values` too, and no chart beside it.
        "values" => value.as_list().is_none() || parent.entry("chart").is_some(),
        "set" => parent.entry("chart").is_some(),
        // A ConfigMap that a release takes its values from.
        _ => key.contains("values") && holds_chart_values(Path::new(key)),
    }
}

/// A patch, or the annotation that `kubectl apply` leaves.
fn is_manifest_with_secrets(text: &str) -> bool {
    text.contains(['\n', '{'])
        && (mentions_secrets(text) && sniff::has_key(text, "kind")
            || ["/data/", "/stringData", "/values", "/helm/"].iter().any(|path| text.contains(path))
                && sniff::has_key(text, "op"))
}

/// Without what a slip has left around it, such as a no-break space: that is where an error points.
fn key(entry: &Entry) -> &str {
    entry.key.as_str().unwrap_or_default().trim_matches(|c: char| !c.is_alphanumeric())
}

fn scalar(node: &Node) -> Option<&str> {
    match &node.value {
        Value::String(text) | Value::Number(text) => Some(text),
        _ => None,
    }
}

fn children(node: &Node) -> impl Iterator<Item = &Node> {
    let values = node.as_map().unwrap_or_default().iter().map(|entry| &entry.value);
    node.as_list().unwrap_or_default().iter().chain(values)
}
