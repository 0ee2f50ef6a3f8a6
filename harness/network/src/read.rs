//! Typed reads from an object's tree, which keep absent, unknown and malformed apart.

use seatrial_source::{InputError, Node, Span, Value};

use crate::{Fault, Weight};

/// Why a setting could not be read.
pub(crate) enum Unreadable {
    Malformed(InputError),
    Unknown(Fault),
}

impl Unreadable {
    /// The fault of an unknown setting; a malformed one is bad input.
    pub(crate) fn into_fault(self) -> Result<Fault, InputError> {
        match self {
            Self::Malformed(error) => Err(error),
            Self::Unknown(fault) => Ok(fault),
        }
    }
}

pub(crate) type Read<T> = Result<T, Unreadable>;

/// One entry of an allow list.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) text: &'a str,
    pub(crate) span: &'a Span,
}

pub(crate) fn malformed(span: &Span, message: String) -> Unreadable {
    Unreadable::Malformed(InputError::at(span, message))
}

fn mistyped(node: &Node, what: &str, wanted: &str) -> Unreadable {
    match node.as_unknown() {
        Some(unknown) => Unreadable::Unknown(
            Fault::new(
                "unknown-exposure",
                Weight::Unknown,
                &node.span,
                format!("{what} is not known: {}", unknown.reason),
            )
            .help("give the rendered manifest"),
        ),
        None => malformed(&node.span, format!("{what} must be {wanted}, not {}", node.kind())),
    }
}

/// The value under a dotted path. Null counts as absent.
pub(crate) fn field<'a>(root: &'a Node, path: &str) -> Read<Option<&'a Node>> {
    let mut node = root;
    for key in path.split('.') {
        if node.as_map().is_none() {
            return Err(mistyped(node, &format!("what holds `{key}`"), "an object"));
        }
        match node.get(key).filter(|next| next.value != Value::Null) {
            Some(next) => node = next,
            None => return Ok(None),
        }
    }
    if node.as_unknown().is_some() { Err(mistyped(node, &format!("`{path}`"), "known")) } else { Ok(Some(node)) }
}

/// A string, which is empty if absent.
pub(crate) fn text<'a>(root: &'a Node, path: &str) -> Read<&'a str> {
    field(root, path)?
        .map_or(Ok(""), |node| node.as_str().ok_or_else(|| mistyped(node, &format!("`{path}`"), "a string")))
}

/// A string that must be one of several, or absent.
pub(crate) fn choice<'a>(root: &'a Node, path: &str, choices: &[&str]) -> Read<&'a str> {
    match text(root, path)? {
        chosen if chosen.is_empty() || choices.contains(&chosen) => Ok(chosen),
        other => {
            Err(malformed(place(root, path), format!("`{path}` must be one of {}, not `{other}`", choices.join(", "))))
        }
    }
}

/// A list, which is empty if absent.
pub(crate) fn items<'a>(root: &'a Node, path: &str) -> Read<&'a [Node]> {
    field(root, path)?
        .map_or(Ok(&[]), |node| node.as_list().ok_or_else(|| mistyped(node, &format!("`{path}`"), "a list")))
}

/// A list of strings.
pub(crate) fn entries<'a>(root: &'a Node, path: &str) -> Read<Vec<Entry<'a>>> {
    let entry = |node: &'a Node| match node.as_str() {
        Some(text) => Ok(Entry { text, span: &node.span }),
        None => Err(mistyped(node, &format!("an entry of `{path}`"), "a string")),
    };
    items(root, path)?.iter().map(entry).collect()
}

/// The last key of a dotted path that is there.
pub(crate) fn place<'a>(root: &'a Node, path: &str) -> &'a Span {
    let (mut node, mut span) = (root, &root.span);
    for key in path.split('.') {
        let Some(entry) = node.entry(key) else { break };
        (node, span) = (&entry.value, &entry.key.span);
    }
    span
}

/// A fault for each list under `spec` that bears one of these names, or nearly, and is not where it is read.
pub(crate) fn misplaced(root: &Node, names: &[&str], proper: &str) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut pending = Vec::from_iter(root.get("spec").map(|spec| ("spec".to_owned(), spec)));
    while let Some((parent, node)) = pending.pop() {
        for entry in node.as_map().unwrap_or_default() {
            let key = entry.key.as_str().unwrap_or_default();
            let path = format!("{parent}.{key}");
            let is_near = |name: &str| strsim::osa_distance(&name.to_lowercase(), &key.to_lowercase()) <= 2;
            let is_named = names.iter().any(|name| is_near(name) || *name == path);
            if is_named && path != proper && entry.value.as_list().is_some_and(|list| !list.is_empty()) {
                let message = format!("`{path}` is ignored: this API version has no such field");
                let fault = Fault::new("ignored-allow-list", Weight::Error, &entry.key.span, message);
                faults.push(fault.help(format!("the list belongs in `{proper}`")));
            }
            pending.push((path, &entry.value));
        }
    }
    faults
}
