//! What the server stores without complaint, though it does not do what it seems to.

mod bindings;
mod rules;

use std::collections::HashMap;

use seatrial_source::Span;

use crate::{Loaded, Object};

/// Something that is stored and can never work as written.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lint {
    /// A stable id.
    pub rule: &'static str,
    /// It leaves out the object's name.
    pub message: String,
    pub help: String,
    /// `Role shop/reader`.
    pub object: String,
    pub span: Span,
}

/// The lints of one object.
struct Lints<'a> {
    object: &'a Object,
    found: &'a mut Vec<Lint>,
}

impl Lints<'_> {
    fn add(&mut self, rule: &'static str, span: &Span, message: String, help: impl Into<String>) {
        self.found.push(Lint { rule, message, help: help.into(), object: self.object.to_string(), span: span.clone() });
    }
}

impl Loaded {
    /// In the order of the files.
    pub fn lints(&self) -> Vec<Lint> {
        let mut found = Vec::new();
        let mut earlier = HashMap::new();
        let roles = bindings::Roles::of(self);
        // A listing of a cluster holds the bootstrap objects too, which are not the user's to mend.
        let fresh = crate::authorizer::fresh(self.authorizer.version());
        let is_own = |object: &&Object| {
            let is_labelled =
                |role: &crate::Role| role.labels.iter().any(|(key, _)| key.is("kubernetes.io/bootstrapping"));
            match (fresh.stored(object), object) {
                (Some(_), Object::Role(role)) => !is_labelled(role),
                (stored, _) => !stored.is_some_and(|stored| stored.grants_the_same(object)),
            }
        };
        for object in self.objects.iter().filter(is_own) {
            let (meta, mut lints) = (object.meta(), Lints { object, found: &mut found });
            for (key, span, known) in &meta.stray_keys {
                let help = match closest(key, known.iter().copied()) {
                    Some(meant) => format!("write `{meant}`"),
                    None => format!("the fields here are {}", known.join(", ")),
                };
                lints.add(
                    "rbac-unknown-field",
                    span,
                    format!("`{key}` is no field here: it is refused under strict validation, and dropped otherwise"),
                    help,
                );
            }
            let first = meta.key().and_then(|key| earlier.insert((meta.kind, key), object));
            if let Some(first) = first.filter(|first| !first.grants_the_same(object)) {
                let message = "it is defined twice, and whichever is applied last replaces the other".to_owned();
                lints.add(
                    "rbac-duplicate",
                    &meta.span,
                    message,
                    format!("rename it, or merge it with the one at {}", first.span()),
                );
            }
            match object {
                Object::Role(role) => rules::check(role, &self.authorizer, &mut lints),
                Object::Binding(binding) => bindings::check(binding, &roles, &self.authorizer, &mut lints),
            }
        }
        found
    }
}

/// The candidate that a word is most likely a slip for.
fn closest<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let near = candidates.filter(|candidate| candidate.len().abs_diff(word.len()) <= 2);
    let distances = near.map(|candidate| (strsim::damerau_levenshtein(&word, &candidate.to_lowercase()), candidate));
    distances.filter(|(distance, _)| *distance <= 2.min(word.len() / 3)).min().map(|(_, candidate)| candidate)
}
