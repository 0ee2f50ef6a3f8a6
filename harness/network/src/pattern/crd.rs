//! The string fields of a CustomResourceDefinition, and how they differ between two of them.

use std::collections::BTreeSet;

use regex_syntax::hir::Hir;
use seatrial_source::{Node, Span, Value};

use super::{Disagreement, Language};
use crate::{Fault, Weight};

const RULES: &str = "x-kubernetes-validations";
/// The keywords that make up a string's language.
const STRING_KEYWORDS: [&str; 5] = ["pattern", RULES, "enum", "minLength", "maxLength"];
/// These refuse nothing.
const PROSE: [&str; 4] = ["description", "title", "example", "externalDocs"];

/// A field whose strings are judged differently.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldChange {
    /// Such as `spec.networking.apiServer.allowedCIDRBlocks[]`.
    pub path: String,
    pub version: String,
    pub old: Span,
    pub new: Span,
    pub disagreement: Disagreement,
}

/// The new schema against the old.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SchemaDifference {
    pub changes: Vec<FieldChange>,
    /// String fields that changed in a way that cannot be compared exactly.
    pub doubts: Vec<Fault>,
    /// Changes to anything other than the strings of a field that both sides have.
    pub uncompared: Vec<Fault>,
}

/// The strings that a field accepts in the version that is stored. In the path, `[]` stands for a list's items.
///
/// # Errors
/// With the reason, as a clause, if there is no such field or its rules cannot be matched exactly.
pub fn field_language(crd: &Node, path: &str) -> Result<Language, String> {
    let path = path.replace("[]", ".[]");
    let schema = stored(&versions(crd)).and_then(|version| {
        let step =
            |node, key| if key == "[]" { Node::get(node, "items") } else { Node::at(node, &["properties", key]) };
        path.split('.').try_fold(version.schema, step)
    });
    language(schema.ok_or("the schema has no such field")?)
}

/// Compares versions of the same name or, if there are none, the two that are stored.
pub fn compare_crds(old: &Node, new: &Node) -> SchemaDifference {
    let (olds, news) = (versions(old), versions(new));
    let mut difference = SchemaDifference::default();
    let partner = |version: &Version| olds.iter().find(|other| other.name == version.name);
    let mut pairs = Vec::from_iter(news.iter().filter_map(|version| Some((partner(version)?, version))));
    if pairs.is_empty() {
        pairs.extend(stored(&olds).zip(stored(&news)));
    }
    if pairs.is_empty() || pairs.len() < olds.len().max(news.len()) {
        difference.uncompared.push(uncompared(&new.span, "the versions that have a schema"));
    }
    for (old, new) in pairs {
        difference.walk(new.name, "", old.schema, new.schema);
    }
    difference
}

pub(super) struct Version<'a> {
    pub(super) name: &'a str,
    is_stored: bool,
    pub(super) schema: &'a Node,
}

pub(super) fn versions(crd: &Node) -> Vec<Version<'_>> {
    let listed = crd.at(&["spec", "versions"]).and_then(Node::as_list).unwrap_or_default();
    let read = |version| {
        Some(Version {
            name: Node::get(version, "name")?.as_str()?,
            is_stored: version.get("storage").is_some_and(|flag| flag.value == Value::Bool(true)),
            schema: version.at(&["schema", "openAPIV3Schema"])?,
        })
    };
    listed.iter().filter_map(read).collect()
}

fn stored<'a, 'b>(versions: &'a [Version<'b>]) -> Option<&'a Version<'b>> {
    versions.iter().find(|version| version.is_stored).or(versions.first())
}

fn uncompared(span: &Span, what: &str) -> Fault {
    Fault::new("schema-not-compared", Weight::Unknown, span, format!("a change to {what} was not compared"))
        .note("only the strings that a field accepts are compared")
}

/// An unknown is never the same as anything.
fn same(old: Option<&Node>, new: Option<&Node>) -> bool {
    matches!((old.map(Node::to_json).transpose(), new.map(Node::to_json).transpose()), (Ok(old), Ok(new)) if old == new)
}

fn keys(nodes: [Option<&Node>; 2]) -> BTreeSet<&str> {
    nodes.into_iter().filter_map(|node| node?.as_map()).flatten().filter_map(|entry| entry.key.as_str()).collect()
}

impl SchemaDifference {
    fn walk(&mut self, version: &str, path: &str, old: &Node, new: &Node) {
        let is_string = [old, new].iter().all(|node| node.get("type").and_then(Node::as_str) == Some("string"));
        let mut strings_changed = None;
        for key in keys([Some(old), Some(new)]).into_iter().filter(|key| !PROSE.contains(key)) {
            let (before, after) = (old.get(key), new.get(key));
            let place = &after.or(before).unwrap_or(new).span;
            match (key, before.zip(after)) {
                ("properties", Some((before, after))) => {
                    for name in keys([Some(before), Some(after)]) {
                        let path = format!("{path}.{name}");
                        let path = path.trim_start_matches('.');
                        match (before.get(name), after.get(name)) {
                            (Some(before), Some(after)) => self.walk(version, path, before, after),
                            (one, other) => self
                                .uncompared
                                .push(uncompared(&one.or(other).unwrap_or(new).span, &format!("`{path}`"))),
                        }
                    }
                }
                ("items" | "additionalProperties", Some((before, after)))
                    if before.as_map().and(after.as_map()).is_some() =>
                {
                    self.walk(version, &format!("{path}{}", if key == "items" { "[]" } else { ".*" }), before, after);
                }
                _ if same(before, after) => {}
                _ if is_string && STRING_KEYWORDS.contains(&key) => {
                    strings_changed
                        .get_or_insert([before.unwrap_or(old), after.unwrap_or(new)].map(|node| node.span.clone()));
                }
                _ => self.uncompared.push(uncompared(place, &format!("`{key}` of `{path}`"))),
            }
        }
        let Some([old_span, new_span]) = strings_changed else { return };
        match language(old).and_then(|before| before.compare(&language(new)?)) {
            Ok(disagreement) if disagreement == Disagreement::default() => {}
            Ok(disagreement) => {
                let (path, version) = (path.to_owned(), version.to_owned());
                self.changes.push(FieldChange { path, version, old: old_span, new: new_span, disagreement });
            }
            Err(reason) => {
                let message = format!("cannot tell which strings `{path}` accepts: {reason}");
                self.doubts.push(Fault::new("pattern-not-compared", Weight::Unknown, &new_span, message));
            }
        }
    }
}

pub(super) fn language(schema: &Node) -> Result<Language, String> {
    if let Some(key) = ["format", "allOf", "anyOf", "oneOf", "not"].into_iter().find(|key| schema.get(key).is_some()) {
        return Err(format!("it has `{key}`, which is not modelled"));
    }
    let malformed = |key: &str| format!("its `{key}` is malformed or unknown");
    let length = |key| {
        let number = |node: &Node| if let Value::Number(digits) = &node.value { digits.parse().ok() } else { None };
        schema.get(key).map(|node| number(node).ok_or_else(|| malformed(key))).transpose()
    };
    let list = |key| schema.get(key).map_or(Ok(&[][..]), |node| node.as_list().ok_or_else(|| malformed(key)));

    let (min_length, max_length) = (length("minLength")?.unwrap_or_default(), length("maxLength")?);
    let mut language = Language { clauses: Vec::new(), min_length, max_length };
    if let Some(pattern) = schema.get("pattern") {
        language = language.and_any_of(&[pattern.as_str().ok_or_else(|| malformed("pattern"))?])?;
    }
    let values = list("enum")?.iter().map(|value| value.as_str().map(|text| Hir::literal(text.as_bytes())));
    let values = values.collect::<Option<Vec<_>>>().ok_or_else(|| malformed("enum"))?;
    if !values.is_empty() {
        language = language.and(&Hir::alternation(values))?;
    }
    for rule in list(RULES)? {
        let rule = rule.get("rule").and_then(Node::as_str).ok_or_else(|| malformed(RULES))?;
        let patterns =
            cel_patterns(rule).ok_or_else(|| format!("the rule `{rule}` is more than `self.matches(…) || …`"))?;
        language = language.and_any_of(&patterns)?;
    }
    Ok(language)
}

/// The patterns of a CEL rule of the form `self.matches('…') || self.matches('…')`.
fn cel_patterns(rule: &str) -> Option<Vec<String>> {
    let mut patterns = Vec::new();
    let mut rest = rule;
    loop {
        let literal = rest.trim_start().strip_prefix("self.matches(")?.trim_start();
        let raw = literal.strip_prefix(['r', 'R']);
        let mut characters = raw.unwrap_or(literal).chars();
        let quote = characters.next().filter(|quote| matches!(quote, '\'' | '"'))?;
        let mut pattern = String::new();
        loop {
            match characters.next()? {
                end if end == quote => break,
                '\\' if raw.is_none() => {
                    pattern.push(characters.next().filter(|next| matches!(next, '\\' | '\'' | '"'))?)
                }
                other => pattern.push(other),
            }
        }
        patterns.push(pattern);
        rest = characters.as_str().trim_start().strip_prefix(')')?.trim();
        if rest.is_empty() {
            return Some(patterns);
        }
        rest = rest.strip_prefix("||")?;
    }
}
