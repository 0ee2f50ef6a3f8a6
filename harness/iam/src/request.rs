//! What is asked of the policies.

use std::fmt;

use serde_json::{Map, Value, json};

use crate::Principal;
use crate::text::Text;

/// One action on one resource. Nothing is put in its context but what the caller gives.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    action: String,
    pub(crate) folded_action: String,
    pub(crate) resource: Text,
    pub(crate) principal: Option<Principal>,
    context: Vec<(Key, Held)>,
    unknown_prefixes: Vec<String>,
}

/// A condition key. Its case is kept for people and ignored otherwise.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) folded: String,
}

/// What a request holds under a key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Held {
    Absent,
    One(Text),
    Many(Vec<Text>),
    Unknown,
}

impl Key {
    pub(crate) fn new(name: impl Into<String>) -> Self {
        let name = name.into();
        Self { folded: name.to_lowercase(), name }
    }
}

impl Request {
    /// A request with an empty context. The resource is `*` for an action that names none, and may hold [`HOLE`]s.
    pub fn new(action: impl Into<String>, resource: impl Into<String>) -> Self {
        let action = action.into();
        Self {
            folded_action: action.to_ascii_lowercase(),
            action,
            resource: Text::new(resource),
            principal: None,
            context: Vec::new(),
            unknown_prefixes: Vec::new(),
        }
    }

    /// Names the caller. Without one, the caller is some role session in the resource's own account, and neither a key
    /// policy nor a trust policy is asked for.
    #[must_use]
    pub fn with_principal(self, principal: impl Into<Principal>) -> Self {
        Self { principal: Some(principal.into()), ..self }
    }

    /// Sets a single-valued key.
    #[must_use]
    pub fn with_value(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(Key::new(key), Held::One(Text::new(value)))
    }

    /// Sets a multivalued key, such as `aws:TagKeys`.
    #[must_use]
    pub fn with_values(self, key: impl Into<String>, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(Key::new(key), Held::Many(values.into_iter().map(Text::new).collect()))
    }

    /// Says that a key may be absent or hold anything.
    #[must_use]
    pub fn with_unknown(self, key: impl Into<String>) -> Self {
        self.with(Key::new(key), Held::Unknown)
    }

    /// Says that a key is absent, even under an unknown prefix.
    #[must_use]
    pub fn without(self, key: impl Into<String>) -> Self {
        self.with(Key::new(key), Held::Absent)
    }

    /// Makes every key under a prefix, such as `aws:ResourceTag/`, unknown unless it is set.
    #[must_use]
    pub fn with_unknown_prefix(mut self, prefix: &str) -> Self {
        self.unknown_prefixes.push(prefix.to_lowercase());
        self
    }

    pub(crate) fn with(mut self, key: Key, held: Held) -> Self {
        match self.context.iter_mut().find(|(known, _)| known.folded == key.folded) {
            // AWS does not define which of two tags that differ only in case is read.
            Some((known, old)) if known.name != key.name && *old != held => *old = Held::Unknown,
            Some((_, old)) => *old = held,
            None => self.context.push((key, held)),
        }
        self
    }

    /// Replaces what is under a key, however its case is spelt.
    pub(crate) fn set(&mut self, key: &Key, held: Held) {
        self.context.retain(|(known, _)| known.folded != key.folded);
        if held != Held::Absent {
            self.context.push((key.clone(), held));
        }
    }

    pub(crate) fn set_action(&mut self, action: &str) {
        (self.action, self.folded_action) = (action.to_owned(), action.to_ascii_lowercase());
    }

    /// The action, as given.
    pub fn action(&self) -> &str {
        &self.action
    }

    /// The resource, as given.
    pub fn resource(&self) -> &str {
        &self.resource.text
    }

    /// `action`, `resource`, `context` (the keys that have a value) and, if there is one, `principal`.
    pub fn to_json(&self) -> Value {
        let context: Map<String, Value> = self
            .context
            .iter()
            .filter_map(|(key, held)| match held {
                Held::One(value) => Some((key.name.clone(), value.shown().into())),
                Held::Many(values) => Some((key.name.clone(), values.iter().map(Text::shown).collect())),
                Held::Absent | Held::Unknown => None,
            })
            .collect();
        let mut json = json!({ "action": self.action, "resource": self.resource.shown(), "context": context });
        if let Some(principal) = &self.principal {
            json["principal"] = principal.to_string().into();
        }
        json
    }

    pub(crate) fn context(&self) -> impl Iterator<Item = &(Key, Held)> {
        self.context.iter()
    }

    pub(crate) fn has_unknown_prefix(&self) -> bool {
        !self.unknown_prefixes.is_empty()
    }

    pub(crate) fn get(&self, folded_key: &str) -> &Held {
        match self.context.iter().find(|(key, _)| key.folded == folded_key) {
            Some((_, held)) => held,
            None if self.unknown_prefixes.iter().any(|prefix| folded_key.starts_with(prefix)) => &Held::Unknown,
            None => &Held::Absent,
        }
    }

    /// The account in the resource's ARN or, where that has none (S3), in `aws:ResourceAccount`.
    pub(crate) fn resource_account(&self) -> Option<&str> {
        let in_context = || match self.get("aws:resourceaccount") {
            Held::One(account) => Some(account.text.as_str()),
            _ => None,
        };
        // AWS's own resources have `aws` there, and are shared with everyone.
        self.resource()
            .split(':')
            .nth(4)
            .filter(|field| !field.is_empty())
            .or_else(in_context)
            .filter(|id| *id != "aws")
    }
}

/// It displays as "ACTION on RESOURCE by PRINCIPAL with KEY = VALUE".
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", self.action, self.resource.shown())?;
        if let Some(principal) = &self.principal {
            write!(f, " by {principal}")?;
        }
        let json = self.to_json();
        for (at, (key, value)) in json["context"].as_object().into_iter().flatten().enumerate() {
            write!(f, "{} {key} = {value}", if at == 0 { " with" } else { "," })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_a_part_replaces_that_part_alone() {
        let mut request = Request::new("a:b", "*").with_value("k:a", "1").with_value("k:b", "2").with_value("k:c", "3");
        request.set(&Key::new("K:A"), Held::One(Text::new("4")));
        request.set(&Key::new("k:c"), Held::Absent);
        request.set_action("a:C");
        assert_eq!(request, Request::new("a:C", "*").with_value("k:b", "2").with_value("K:A", "4"));
    }
}
