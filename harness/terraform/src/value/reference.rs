//! The attributes of resources, and the outputs of modules that were not read.

use std::sync::Arc;

use seatrial_source::{Meaning, Span};

use super::{Hint, Id, Kind, Recipe, Value};

/// The attribute of a resource that a value is.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reference {
    /// The resource instance's address.
    pub address: String,
    /// The names and indexes that lead from it to the value.
    pub path: Vec<String>,
    /// Whether it has been through `base64decode`.
    pub decoded: bool,
    pub(crate) origin: Origin,
}

/// What a resource's computed attributes depend on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Origin {
    /// For those that only say which object it is.
    pub object: Option<Id>,
    pub whole: Option<Id>,
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        (&self.address, &self.path, self.decoded) == (&other.address, &other.path, other.decoded)
    }
}

impl Eq for Reference {}

impl Reference {
    pub(crate) fn to(address: String, origin: Origin) -> Self {
        Self { address, path: Vec::new(), decoded: false, origin }
    }

    pub(crate) fn child(&self, name: &str) -> Self {
        let mut child = self.clone();
        child.path.push(name.to_owned());
        child
    }

    pub(super) fn id(&self) -> Option<Id> {
        let names_it =
            matches!(&self.path[..], [only] if ["arn", "id", "name", "key_id", "unique_id"].contains(&only.as_str()));
        let origin = if names_it { self.origin.object } else { self.origin.whole };
        self.path.iter().fold(Recipe::new("attribute").id(origin), Recipe::text).finish()
    }

    pub(super) fn renamed(&self, mut rename: impl FnMut(Option<Id>) -> Option<Id>) -> Self {
        Self { origin: Origin { object: rename(self.origin.object), whole: rename(self.origin.whole) }, ..self.clone() }
    }

    pub(crate) fn meaning(&self) -> Meaning {
        Meaning::Attribute { address: self.address.clone(), path: self.path.clone() }
    }

    /// The value that the provider gives it.
    pub(crate) fn computed(&self, span: &Span) -> Value {
        let when = if self.address.starts_with("data.") || self.address.contains(".data.") {
            "is known only once Terraform has read it"
        } else {
            "is known only after apply"
        };
        let reason = format!("`{}.{}` {when}", self.address, self.path.join("."));
        Value::unknown(reason, span).named(self.id()).meaning(self.meaning())
    }
}

impl Value {
    /// Of a resource or its blocks, where the attributes that are not written come from.
    pub(crate) fn origin(&self) -> Option<&Reference> {
        let is_open = |value: &Value| matches!(&value.kind, Kind::Map(map) if map.is_open);
        self.reference().filter(|_| match &self.kind {
            Kind::List(list) => list.items.first().is_some_and(|first| is_open(first.optional().unwrap_or(first))),
            _ => is_open(self),
        })
    }

    /// Whether it is what people write for "nothing".
    pub(crate) fn is_nothing(&self) -> bool {
        self.is_null() || self.as_str() == Some("") || (self.size() == 1 && self.members().is_some())
    }

    /// This attribute, or the other value if it is absent. It is still meant as the attribute if the other is nothing.
    pub(crate) fn or_else(&self, other: Value, reason: Arc<str>, span: &Span) -> Value {
        let meaning = match self.reference() {
            _ if !other.is_nothing() => Meaning::Other,
            Some(to) if !self.is_opaque() => to.meaning(),
            _ => self.meant(),
        };
        Value {
            reference: self.reference.clone(),
            ..Value::hinted(reason, Hint::Fallback(other), span).meaning(meaning)
        }
    }
}
