//! Gives each value of a program's output the place in the user's own files that it came from.

use std::collections::HashMap;

use seatrial_source::{File, Node, Span, Value};

use crate::fields::{leaves, text, visit_mut};

pub(super) fn move_to(node: &mut Node, span: &Span) {
    visit_mut(node, &mut |node| node.span = span.clone());
}

/// The strings of values, patches and declarations.
#[derive(Clone, Default)]
pub(super) struct Given(HashMap<String, Span>);

impl Given {
    /// A later tree outranks an earlier one. What was downloaded has no place.
    pub(super) fn add(&mut self, tree: &Node) {
        for (_, leaf) in leaves(tree).into_iter().filter(|(_, leaf)| !leaf.span.file().name().is_empty()) {
            let Some(value) = leaf.as_str().filter(|value| !value.is_empty()) else { continue };
            if !value.contains('\n') {
                self.0.insert(value.to_owned(), leaf.span.first_line());
                continue;
            }
            // A patch that is written in place.
            let (file, mut at) = (leaf.span.file(), leaf.span.range().start);
            for piece in file.text()[leaf.span.range()].split_inclusive([' ', '\n', ',', '[', ']', '{', '}']) {
                let word = piece.trim_matches([' ', '\n', ',', '[', ']', '{', '}', '"', '\'']);
                self.0.insert(word.to_owned(), file.span(at..at + word.len()));
                at += piece.len();
            }
        }
    }

    fn span(&self, scalar: &Node) -> Option<Span> {
        self.0.get(scalar.as_str().filter(|value| !value.is_empty())?).cloned()
    }
}

/// The manifest that kustomize made an object of. Its name may have gained a prefix or a suffix.
pub(super) fn manifest_of<'a>(object: &Node, manifests: &[&'a Node]) -> Option<&'a Node> {
    let field = |node: &'_ Node, key| node.at(&["metadata", key]).and_then(Node::as_str).map(str::to_owned);
    let name = field(object, "name")?;
    let fit = |manifest: &&Node| {
        let own = field(manifest, "name").filter(|own| name.contains(own))?;
        Some((own.len(), field(manifest, "namespace") == field(object, "namespace")))
    };
    let alike = manifests.iter().copied().filter(|manifest| text(manifest, "kind") == text(object, "kind"));
    alike.filter(|manifest| fit(manifest).is_some()).max_by_key(fit)
}

/// What is as the manifest has it goes there, and the rest to what was given, or else to `around`. Gives the place
/// of the first value of the second sort.
pub(super) fn after_build(node: &mut Node, written: Option<&Node>, given: &Given, around: &Span) -> Option<Span> {
    node.span = written.map_or(around, |written| &written.span).clone();
    let (span, mut first) = (node.span.clone(), None);
    match &mut node.value {
        Value::Map(entries) => {
            for entry in entries {
                let own = entry.key.as_str().and_then(|key| written?.entry(key));
                let found = after_build(&mut entry.value, own.map(|own| &own.value), given, &span);
                entry.key.span = own.map_or(&entry.value.span, |own| &own.key.span).clone();
                first = first.or(found);
            }
        }
        Value::List(items) => {
            let before = written.and_then(Node::as_list).unwrap_or_default();
            let by_digest = HashMap::<_, _>::from_iter(before.iter().map(|item| (item.digest(), item)));
            for (at, item) in items.iter_mut().enumerate() {
                let own = by_digest.get(&item.digest()).copied().or(before.get(at));
                let found = after_build(item, own, given, &span);
                // A finding on a rule or a subject is about what the patch put there.
                item.span = found.clone().unwrap_or(item.span.clone());
                first = first.or(found);
            }
        }
        value if written.is_some_and(|written| written.value == *value) => {}
        _ => {
            first = given.span(node);
            node.span = first.clone().unwrap_or(span);
        }
    }
    first
}

/// What a template of the user's spells out goes there, and the rest to the value that was given, or else to `around`.
pub(super) fn after_template(object: &mut Node, template: Option<&File>, given: &Given, around: &Span) {
    let mut lines = HashMap::<&str, Vec<Span>>::new();
    let mut at = 0;
    for (file, line) in template.iter().flat_map(|file| file.text().split_inclusive('\n').map(move |line| (file, line)))
    {
        let start = at + line.len() - line.trim_start().len();
        lines.entry(line.trim()).or_default().push(file.span(start..start + line.trim().len()));
        at += line.len();
    }
    let kind = format!("kind: {}", text(object, "kind").unwrap_or_default());
    let start = lines.get(&*kind).map(|all| all[0].clone()).or(template.map(|file| file.span(0..0)));
    let mut last = 0;
    let mut spelt = |node: &Node| {
        let (whole, at) = (node.span.file().text(), node.span.range().start);
        let line = whole[whole[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next()?;
        let all = lines.get(line.trim())?;
        let span = all.iter().find(|span| span.range().start >= last).unwrap_or(&all[0]);
        last = span.range().start;
        Some(span.clone())
    };
    fn walk(node: &mut Node, spelt: &mut dyn FnMut(&Node) -> Option<Span>, given: &Given, around: &Span) {
        node.span = spelt(node).or_else(|| given.span(node)).unwrap_or(around.clone());
        match &mut node.value {
            Value::List(items) => items.iter_mut().for_each(|item| walk(item, spelt, given, around)),
            Value::Map(entries) => {
                for entry in entries {
                    walk(&mut entry.value, spelt, given, around);
                    entry.key.span = around.clone();
                }
            }
            _ => {}
        }
    }
    let around = start.as_ref().unwrap_or(around);
    walk(object, &mut spelt, given, around);
    object.span = around.clone();
}
