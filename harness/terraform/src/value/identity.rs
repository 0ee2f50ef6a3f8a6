//! What tells one value from another, whether or not it is known.

use std::sync::Arc;

use seatrial_source::{Digest, Digester, Meaning, Span, Symbol};

use super::{Bulk, Hint, Kind, Unknown, Value};

/// A digest of a value, or of what produces it. Equal ids are equal values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Id {
    pub digest: Digest,
    /// Whether a secret went into it, which someone who saw it could try to guess.
    pub is_secret: bool,
    /// Whether it depends on which turn of a loop over an unknown collection is meant.
    pub varies: bool,
}

impl Id {
    pub(crate) fn symbol(self, meaning: &Meaning) -> Symbol {
        let is_secret = self.is_secret && *meaning == Meaning::Other;
        Symbol::new(self.digest, if is_secret { Meaning::Sensitive } else { meaning.clone() })
    }
}

/// Makes an [`Id`] of an operation and its operands. If one of them has no id, neither has the result.
pub(crate) struct Recipe {
    digester: Digester,
    is_secret: bool,
    varies: bool,
    is_whole: bool,
}

impl Recipe {
    pub(crate) fn new(operation: &str) -> Self {
        let mut digester = Digester::default();
        digester.add(operation);
        Self { digester, is_secret: false, varies: false, is_whole: true }
    }

    pub(crate) fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.digester.add(text);
        self
    }

    pub(crate) fn number(&mut self, number: usize) -> &mut Self {
        self.text((number as u64).to_le_bytes())
    }

    pub(crate) fn id(&mut self, id: Option<Id>) -> &mut Self {
        match id {
            Some(id) => {
                self.digester.add(id.digest);
                self.is_secret |= id.is_secret;
                self.varies |= id.varies;
            }
            None => self.is_whole = false,
        }
        self
    }

    pub(crate) fn value(&mut self, value: &Value) -> &mut Self {
        self.id(value.id())
    }

    pub(crate) fn finish(&self) -> Option<Id> {
        self.is_whole.then(|| Id { digest: self.digester.finish(), is_secret: self.is_secret, varies: self.varies })
    }
}

impl Value {
    /// That of a string or a collection is worked out once, however often it is shared.
    pub(crate) fn id(&self) -> Option<Id> {
        let written = self.written_id();
        match (self.origin(), self.hint()) {
            (Some(to), _) => Recipe::new("resource").id(written).id(to.id()).finish(),
            (_, Some(Hint::Fields(known))) => Recipe::new("module").id(written).value(known).finish(),
            _ => written,
        }
    }

    pub(crate) fn written_id(&self) -> Option<Id> {
        match &self.kind {
            Kind::Null => Recipe::new("null").finish(),
            Kind::Bool(flag) => Recipe::new("bool").number(usize::from(*flag)).finish(),
            Kind::Number(number) => Recipe::new("number").text(number.to_le_bytes()).finish(),
            Kind::String(text) => text.id(),
            Kind::List(list) => *list.id.get_or_init(|| {
                let mut recipe = Recipe::new(if list.is_set { "set" } else { "list" });
                list.items.iter().fold(&mut recipe, Recipe::value).finish()
            }),
            Kind::Map(map) => map.id(),
            Kind::Unknown(unknown) => unknown.id,
        }
    }

    /// The unknown result of an operation.
    pub(crate) fn derived(operation: &str, operands: &[&Value], reason: impl Into<Arc<str>>, span: &Span) -> Value {
        let id = operands.iter().copied().fold(&mut Recipe::new(operation), Recipe::value).finish();
        Value::unknown(reason, span).named(id)
    }

    /// Gives each unknown that has no id one of its own, made from that of the operation which gave this value.
    pub(crate) fn stamped(&self, operation: Option<Id>) -> Value {
        let mut count = 0;
        let mut next = |id: Option<Id>| {
            count += usize::from(id.is_none());
            id.or_else(|| Recipe::new("part").id(operation).number(count).finish())
        };
        if operation.is_some() { self.renamed(|bulk| bulk.is_nameless, &mut next) } else { self.clone() }
    }

    /// Of what every element of an unknown collection is like, the one element that `which` picks.
    pub(crate) fn picked(&self, which: Option<Id>) -> Value {
        let mut own = |id: Option<Id>| match id {
            Some(id) if id.varies => Recipe::new("picked").id(Some(id)).id(which).finish(),
            other => other,
        };
        self.renamed(|bulk| bulk.varies, &mut own)
    }

    fn renamed(&self, is_wanted: fn(Bulk) -> bool, rename: &mut dyn FnMut(Option<Id>) -> Option<Id>) -> Value {
        if !is_wanted(self.bulk()) {
            return self.clone();
        }
        let mut inner = |value: &Value| value.renamed(is_wanted, rename);
        let kind = match &self.kind {
            Kind::String(text) => text.with_holes(inner).finish(&self.span).kind,
            Kind::List(list) => Value::sequence(list.items.iter().map(inner).collect(), list.is_set, &self.span).kind,
            Kind::Map(map) => map.mapped(inner).finish(&self.span).kind,
            Kind::Unknown(it) => {
                let mut hint = it.hint.clone();
                hint.inner_mut().into_iter().for_each(|value| *value = inner(value));
                if let Hint::Run(_, doubt) | Hint::OneIf(doubt) = &mut hint {
                    doubt.id = rename(doubt.id);
                }
                Unknown::kind(it.reason.clone(), hint, rename(it.id), it.meaning.clone())
            }
            other => other.clone(),
        };
        let reference = self.reference.as_ref().map(|to| Arc::new(to.renamed(|id| id.and(rename(id)))));
        Value { kind, reference, ..self.clone() }
    }
}
