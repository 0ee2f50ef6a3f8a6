//! The value tree.

use crate::{Digest, Digester, InputError, Span, Unknown};

/// A value and the place it came from.
#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

/// JSON's kinds of value, and one more for what cannot be known yet.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    /// Kept as text, so that no digit is lost.
    Number(String),
    String(String),
    List(Vec<Node>),
    /// In the order written. Repeated keys are kept, so that a reader can refuse them.
    Map(Vec<Entry>),
    Unknown(Unknown),
}

/// One pair of a map.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// A string, or unknown.
    pub key: Node,
    pub value: Node,
}

/// What a tree, or a copy of it, costs.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Size {
    /// Keys and values.
    pub values: usize,
    /// Of memory, roughly.
    pub bytes: usize,
    /// Levels of lists and objects below the top.
    pub depth: usize,
}

impl Node {
    /// A value at a place.
    pub fn new(value: Value, span: Span) -> Self {
        Self { value, span }
    }

    /// A value of which nothing is known.
    pub fn unknown(reason: impl Into<String>, span: Span) -> Self {
        Self::new(Value::Unknown(Unknown::new(reason)), span)
    }

    /// A tree for a value that has no text of its own: every node gets the one span.
    pub fn from_json(json: &serde_json::Value, span: &Span) -> Self {
        use serde_json::Value as Json;
        let value = match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Number(number) => Value::Number(number.to_string()),
            Json::String(text) => Value::String(text.clone()),
            Json::Array(items) => Value::List(items.iter().map(|item| Self::from_json(item, span)).collect()),
            Json::Object(pairs) => Value::Map(
                pairs
                    .iter()
                    .map(|(key, value)| Entry {
                        key: Self::new(Value::String(key.clone()), span.clone()),
                        value: Self::from_json(value, span),
                    })
                    .collect(),
            ),
        };
        Self::new(value, span.clone())
    }

    /// The plain JSON value; of a repeated key, the last.
    ///
    /// # Errors
    /// At the first unknown, with its reason.
    pub fn to_json(&self) -> Result<serde_json::Value, InputError> {
        use serde_json::Value as Json;
        Ok(match &self.value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(text) => text.parse().map_or_else(|_| Json::String(text.clone()), Json::Number),
            Value::String(text) => Json::String(text.clone()),
            Value::List(items) => Json::Array(items.iter().map(Self::to_json).collect::<Result<_, _>>()?),
            Value::Map(entries) => {
                let mut pairs = serde_json::Map::new();
                for Entry { key, value } in entries {
                    let key = match key.to_json()? {
                        Json::String(text) => text,
                        other => other.to_string(),
                    };
                    pairs.insert(key, value.to_json()?);
                }
                Json::Object(pairs)
            }
            Value::Unknown(unknown) => return Err(InputError::at(&self.span, unknown.reason.clone())),
        })
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    /// The elements of a list.
    pub fn as_list(&self) -> Option<&[Node]> {
        match &self.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    /// The elements of a list, and of the lists in it. Anything else is its own one element.
    pub fn flattened(&self) -> Vec<&Node> {
        self.as_list().map_or_else(|| vec![self], |items| items.iter().flat_map(Node::flattened).collect())
    }

    /// The pairs of a map.
    pub fn as_map(&self) -> Option<&[Entry]> {
        match &self.value {
            Value::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// What is known of an unknown.
    pub fn as_unknown(&self) -> Option<&Unknown> {
        match &self.value {
            Value::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    /// The pair of a map with this key; of a repeated key, the last.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.as_map()?.iter().rev().find(|entry| entry.key.as_str() == Some(key))
    }

    /// The value under a key. Every field of an unknown is that unknown, so it is never taken for an absent field.
    pub fn get(&self, key: &str) -> Option<&Node> {
        if self.as_unknown().is_some() {
            return Some(self);
        }
        self.entry(key).map(|entry| &entry.value)
    }

    /// The value under a path of keys.
    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The same for equal values, wherever and in whatever order of keys they are written. `None` if an unknown in it
    /// has no identity.
    pub fn digest(&self) -> Option<Digest> {
        let mut digester = Digester::default();
        self.feed(&mut digester)?;
        Some(digester.finish())
    }

    fn feed(&self, digester: &mut Digester) -> Option<()> {
        digester.add(self.kind());
        match &self.value {
            Value::Null => {}
            Value::Bool(flag) => digester.add([u8::from(*flag)]),
            Value::Number(text) | Value::String(text) => digester.add(text),
            Value::Unknown(unknown) => digester.add(unknown.id()?),
            Value::List(items) => {
                digester.add(items.len().to_le_bytes());
                items.iter().try_for_each(|item| item.feed(digester))?;
            }
            Value::Map(entries) => {
                digester.add(entries.len().to_le_bytes());
                // Stable, since the last of a repeated key counts.
                let mut sorted: Vec<_> = entries.iter().collect();
                sorted.sort_by_key(|entry| entry.key.as_str());
                sorted.iter().flat_map(|entry| [&entry.key, &entry.value]).try_for_each(|node| node.feed(digester))?;
            }
        }
        Some(())
    }

    /// Walks the whole tree.
    pub fn size(&self) -> Size {
        // An allocator hands out no less than this.
        let leaf =
            |text: &str| Size { values: 1, bytes: size_of::<Node>() + text.len().next_multiple_of(32), depth: 0 };
        let add = |total: Size, child: &Node| {
            let child = child.size();
            Size {
                values: total.values + child.values,
                bytes: total.bytes + child.bytes,
                depth: total.depth.max(child.depth + 1),
            }
        };
        match &self.value {
            Value::Null | Value::Bool(_) => leaf(""),
            Value::Number(text) | Value::String(text) => leaf(text),
            Value::Unknown(unknown) => leaf(&unknown.reason),
            Value::List(items) => items.iter().fold(leaf(""), add),
            Value::Map(entries) => entries.iter().flat_map(|entry| [&entry.key, &entry.value]).fold(leaf(""), add),
        }
    }

    /// The kind of value, for a message: "a list".
    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "an object",
            Value::Unknown(_) => "an unknown value",
        }
    }
}
