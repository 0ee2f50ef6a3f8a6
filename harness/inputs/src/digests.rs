//! Digests of what an item means, without what only describes it.

use seatrial_source::{Digest, Digester, Entry, Node, Value};

use crate::shape::{Scan, is_description};

/// One digest for several things, in any order. `None` if one of them has none.
pub fn digest_of_all(digests: impl IntoIterator<Item = Option<Digest>>) -> Option<Digest> {
    let mut all = digests.into_iter().collect::<Option<Vec<_>>>()?;
    all.sort_unstable();
    Some(Digest::of(all))
}

/// All of a body but what only describes it. Labels count, since rules select by them.
pub(crate) fn whole(body: &Node) -> Option<Digest> {
    all_but(body, &[])
}

pub(crate) fn enforced_labels(body: &Node) -> Option<Digest> {
    let fields = if has_labels(body) { Scan::of(body).fields } else { Vec::new() };
    digest_of(fields.into_iter().filter(|(path, _)| path.contains("labels.")).collect())
}

/// Most bodies have none, and this walk is far cheaper than a scan.
fn has_labels(node: &Node) -> bool {
    let in_entry = |it: &Entry| it.key.as_str().is_some_and(|key| key.contains("labels")) || has_labels(&it.value);
    node.as_map().into_iter().flatten().any(in_entry) || node.as_list().into_iter().flatten().any(has_labels)
}

/// A nested block is a list of one.
pub fn first(node: &Node) -> &Node {
    node.as_list().and_then(<[_]>::first).unwrap_or(node)
}

pub(crate) fn all_but(body: &Node, left_out: &[&str]) -> Option<Digest> {
    let Some(entries) = body.as_map() else { return body.digest() };
    let mut fields = Vec::new();
    for entry in entries {
        let key = entry.key.as_str().unwrap_or_default();
        match (key, entry.value.as_map()) {
            ("spec" | "metadata", Some(inner)) => {
                let inner = inner.iter().map(|it| (it.key.as_str().unwrap_or_default(), &it.value));
                let kept = inner.filter(|(name, _)| !left_out.contains(name) && *name != "description");
                fields.extend(kept.map(|(name, value)| (format!("{key}.{name}"), value)));
            }
            _ if is_description(key) => {}
            _ => fields.push((key.to_owned(), &entry.value)),
        }
    }
    digest_of(fields)
}

pub(crate) fn selected(body: &Node, paths: &[&str]) -> Option<Digest> {
    let found = paths.iter().filter_map(|path| Some(((*path).to_owned(), body.at(&Vec::from_iter(path.split('.')))?)));
    digest_of(found.collect())
}

pub(crate) fn digest_of(mut fields: Vec<(String, &Node)>) -> Option<Digest> {
    fields.sort_by(|one, other| one.0.cmp(&other.0));
    let mut digester = Digester::default();
    for (path, value) in fields {
        digester.add(meaning(&path, value)?);
        digester.add(path);
    }
    Some(digester.finish())
}

/// A value without the descriptions in it, or the order of its address ranges.
fn meaning(key: &str, value: &Node) -> Option<Digest> {
    match &value.value {
        Value::List(items) if key.to_lowercase().contains("cidr") => {
            digest_of_all(items.iter().map(|item| meaning("", item)))
        }
        Value::List(items) => {
            let mut digester = Digester::default();
            digester.add("list");
            items.iter().try_for_each(|item| meaning(key, item).map(|digest| digester.add(digest)))?;
            Some(digester.finish())
        }
        Value::Map(entries) => {
            let kept =
                entries.iter().filter(|entry| !matches!(entry.key.as_str(), Some("description" | "Description")));
            digest_of_all(kept.map(|entry| {
                Some(Digest::of([entry.key.digest()?, meaning(entry.key.as_str().unwrap_or_default(), &entry.value)?]))
            }))
        }
        _ => value.digest(),
    }
}
