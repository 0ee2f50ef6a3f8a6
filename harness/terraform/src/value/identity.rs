//! What tells one value from another, whether or not it is known.

use seatrial_source::{Digest, Digester, Meaning, Symbol};

use super::{Kind, Value};

/// A digest of a value, or of what produces it. Equal ids are equal values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Id {
    pub digest: Digest,
    /// Whether a secret went into it, which someone who saw it could try to guess.
    pub is_secret: bool,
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
    is_whole: bool,
}

impl Recipe {
    pub(crate) fn new(operation: &str) -> Self {
        let mut digester = Digester::default();
        digester.add(operation);
        Self { digester, is_secret: false, is_whole: true }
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
            }
            None => self.is_whole = false,
        }
        self
    }

    pub(crate) fn value(&mut self, value: &Value) -> &mut Self {
        self.id(value.id())
    }

    pub(crate) fn finish(&self) -> Option<Id> {
        self.is_whole.then(|| Id { digest: self.digester.finish(), is_secret: self.is_secret })
    }
}

impl Value {
    /// That of a string or a collection is worked out once, however often it is shared.
    pub(crate) fn id(&self) -> Option<Id> {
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
}
