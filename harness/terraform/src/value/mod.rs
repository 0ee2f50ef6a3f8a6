//! Terraform's values. Unlike a `Node`, one is cheap to clone, and remembers the resource that it was read from.

mod decode;
mod doubt;
mod encode;
mod identity;
mod map;
mod reference;
mod sensitive;
mod text;

use std::sync::{Arc, OnceLock};

pub(crate) use decode::Format;
pub(crate) use doubt::Doubt;
pub(crate) use identity::{Id, Recipe};
pub(crate) use map::Map;
pub(crate) use reference::Origin;
pub use reference::Reference;
use seatrial_source::{Entry, Meaning, Node, Span, Symbol};
pub(crate) use text::{Segment, Text};

/// An evaluated expression, with the place where it was written.
#[derive(Debug, Clone)]
pub struct Value {
    pub(crate) kind: Kind,
    pub(crate) span: Span,
    pub(crate) reference: Option<Arc<Reference>>,
    /// Whether it was made from a variable file, which is where people keep passwords.
    pub(crate) is_private: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Kind {
    Null,
    Bool(bool),
    Number(f64),
    /// Perhaps with holes.
    String(Arc<Text>),
    List(Arc<List>),
    Map(Arc<Map>),
    Unknown(Arc<Unknown>),
}

#[derive(Debug)]
pub(crate) struct List {
    pub items: Vec<Value>,
    pub is_set: bool,
    /// How many items come before the first run.
    pub fixed: usize,
    id: OnceLock<Option<Id>>,
    bulk: Bulk,
}

#[derive(Debug)]
pub(crate) struct Unknown {
    pub reason: Arc<str>,
    pub hint: Hint,
    pub id: Option<Id>,
    pub meaning: Meaning,
    bulk: Bulk,
}

/// The little that is known of an unknown.
#[derive(Debug, Clone)]
pub(crate) enum Hint {
    None,
    /// The length of a list that is partly known.
    AtLeast(f64),
    /// A resource's id, ARN or name.
    NotEmpty,
    /// What `try` gives if the attribute turns out to be absent.
    Fallback(Value),
    /// In a collection: any number of elements, none included, each like this one.
    Run(Option<Value>, Doubt),
    /// The number 1 if something is there, and else 0.
    OneIf(Doubt),
    /// An object that has at least the attributes of this one.
    Fields(Value),
    /// It is this value, which is marked sensitive.
    Secret(Value),
    /// In a string: this unknown, as an encoder wrote it.
    Coded(Coding, Value),
}

/// What an encoder did to an unknown, which a decoder undoes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Coding {
    /// It wrote the whole value.
    Whole,
    /// It escaped the text, within quotes.
    Escaped,
}

/// What a walk over a value would meet.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bulk {
    pub size: usize,
    pub depth: usize,
    pub known: bool,
    pub has_secret: bool,
    pub is_private: bool,
    /// Whether an unknown in it has no id.
    pub is_nameless: bool,
    pub varies: bool,
}

impl Bulk {
    const LEAF: Self = Self {
        size: 1,
        depth: 0,
        known: true,
        has_secret: false,
        is_private: false,
        is_nameless: false,
        varies: false,
    };

    fn add(&mut self, inner: Bulk) {
        self.size = self.size.saturating_add(inner.size);
        self.depth = self.depth.max(inner.depth + 1);
        self.known &= inner.known;
        self.has_secret |= inner.has_secret;
        self.is_private |= inner.is_private;
        self.is_nameless |= inner.is_nameless;
        self.varies |= inner.varies;
    }
}

impl Hint {
    fn inner_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::Fallback(inner) | Self::Secret(inner) | Self::Coded(_, inner) | Self::Fields(inner) => Some(inner),
            Self::Run(like, _) => like.as_mut(),
            Self::None | Self::AtLeast(_) | Self::NotEmpty | Self::OneIf(_) => None,
        }
    }
}

impl Unknown {
    fn kind(reason: Arc<str>, mut hint: Hint, id: Option<Id>, meaning: Meaning) -> Kind {
        let mut bulk = Bulk {
            known: false,
            has_secret: matches!(hint, Hint::Secret(_)),
            is_nameless: id.is_none(),
            varies: id.is_some_and(|id| id.varies),
            ..Bulk::LEAF
        };
        hint.inner_mut().into_iter().for_each(|inner| bulk.add(inner.bulk()));
        Kind::Unknown(Arc::new(Self { reason, hint, id, meaning, bulk }))
    }
}

/// Numbers from here up have lost digits.
const EXACT: f64 = (1u64 << 53) as f64;

impl Value {
    pub(crate) fn new(kind: Kind, span: &Span) -> Self {
        Self { kind, span: span.clone(), reference: None, is_private: false }
    }

    pub(crate) fn null(span: &Span) -> Self {
        Self::new(Kind::Null, span)
    }

    pub(crate) fn bool(flag: bool, span: &Span) -> Self {
        Self::new(Kind::Bool(flag), span)
    }

    pub(crate) fn number(number: f64, span: &Span) -> Self {
        if number.abs() < EXACT {
            // Adding zero turns -0 into 0.
            Self::new(Kind::Number(number + 0.0), span)
        } else {
            Self::unknown("this number is too large to hold exactly", span)
        }
    }

    pub(crate) fn string(text: &str, span: &Span) -> Self {
        let mut built = Text::default();
        built.push(text, span);
        built.finish(span)
    }

    pub(crate) fn list(items: Vec<Value>, span: &Span) -> Self {
        Self::sequence(items, false, span)
    }

    /// Sorted and without repeats, as far as the elements are known.
    pub(crate) fn set(items: Vec<Value>, span: &Span) -> Self {
        let (mut known, others): (Vec<_>, Vec<_>) = Self::unified(items).into_iter().partition(Value::is_known);
        known.sort_by(Value::order);
        known.dedup_by(|left, right| left.order(right).is_eq());
        known.extend(others.into_iter().map(|item| item.shuffled("set")));
        Self::sequence(known, true, span)
    }

    /// The elements of a list or a set have one type, so a string among them makes strings of numbers and booleans.
    pub(crate) fn unified(items: Vec<Value>) -> Vec<Value> {
        if !items.iter().any(|item| matches!(item.kind, Kind::String(_))) {
            return items;
        }
        items.into_iter().map(|item| if item.is_known() { item.to_text().unwrap_or(item) } else { item }).collect()
    }

    fn sequence(items: Vec<Value>, is_set: bool, span: &Span) -> Self {
        let mut bulk = Bulk::LEAF;
        items.iter().for_each(|item| bulk.add(item.bulk()));
        // An unknown element of a set may sort anywhere, or repeat another.
        let unsettled = is_set && !bulk.known && items.len() > 1;
        let fixed = if unsettled { 0 } else { items.iter().take_while(|item| !item.is_run()).count() };
        Self::new(Kind::List(Arc::new(List { items, is_set, fixed, id: OnceLock::new(), bulk })), span)
    }

    pub(crate) fn unknown(reason: impl Into<Arc<str>>, span: &Span) -> Self {
        Self::hinted(reason, Hint::None, span)
    }

    pub(crate) fn hinted(reason: impl Into<Arc<str>>, hint: Hint, span: &Span) -> Self {
        Self::new(Unknown::kind(reason.into(), hint, None, Meaning::Other), span)
    }

    /// The same unknown under another id.
    pub(crate) fn named(self, id: Option<Id>) -> Self {
        let Kind::Unknown(it) = &self.kind else { return self };
        Self { kind: Unknown::kind(it.reason.clone(), it.hint.clone(), id, it.meaning.clone()), ..self }
    }

    /// The same unknown, with what it stands for.
    pub(crate) fn meaning(self, meaning: Meaning) -> Self {
        let Kind::Unknown(it) = &self.kind else { return self };
        Self { kind: Unknown::kind(it.reason.clone(), it.hint.clone(), it.id, meaning), ..self }
    }

    pub(crate) fn meant(&self) -> Meaning {
        if let Kind::Unknown(it) = &self.kind { it.meaning.clone() } else { Meaning::Other }
    }

    /// The same unknown, as a string that is a name of something.
    pub(crate) fn into_name(self) -> Self {
        let Kind::Unknown(it) = &self.kind else { return self };
        let hole = Self { kind: Unknown::kind(it.reason.clone(), Hint::NotEmpty, it.id, it.meaning.clone()), ..self };
        hole.to_text().unwrap_or(hole)
    }

    /// The same unknown, with a change to the value that it is like or falls back on.
    fn with_inner(&self, change: impl Fn(&Value) -> Value) -> Self {
        let Kind::Unknown(it) = &self.kind else { return self.clone() };
        let hint = match &it.hint {
            Hint::Fallback(inner) => Hint::Fallback(change(inner)),
            Hint::Run(Some(inner), doubt) => Hint::Run(Some(change(inner)), doubt.clone()),
            _ => return self.clone(),
        };
        Self { kind: Unknown::kind(it.reason.clone(), hint, it.id, it.meaning.clone()), ..self.clone() }
    }

    fn symbol(&self) -> Option<Symbol> {
        let Kind::Unknown(it) = &self.kind else { return None };
        Some(self.id()?.symbol(&it.meaning))
    }

    pub(crate) fn bulk(&self) -> Bulk {
        let bulk = match &self.kind {
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => Bulk::LEAF,
            Kind::String(text) => text.bulk,
            Kind::List(list) => list.bulk,
            Kind::Map(map) => map.bulk,
            Kind::Unknown(unknown) => unknown.bulk,
        };
        let varies = bulk.varies || self.origin().and_then(|to| to.origin.whole).is_some_and(|id| id.varies);
        Bulk { is_private: bulk.is_private || self.is_private, varies, ..bulk }
    }

    pub(crate) fn hint(&self) -> Option<&Hint> {
        match &self.kind {
            Kind::Unknown(unknown) => Some(&unknown.hint),
            _ => None,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// Whether not even its type is known.
    pub(crate) fn is_opaque(&self) -> bool {
        self.hint().is_some()
    }

    pub(crate) fn is_run(&self) -> bool {
        matches!(self.hint(), Some(Hint::Run(..)))
    }

    /// Why the first unknown part of it is unknown.
    pub(crate) fn reason(&self) -> Arc<str> {
        let inner = match &self.kind {
            Kind::Unknown(unknown) => return unknown.reason.clone(),
            Kind::String(text) => text.holes().next().map(Value::reason),
            Kind::List(list) => list.items.iter().find(|item| !item.is_known()).map(Value::reason),
            Kind::Map(map) => map.reason(),
            _ => None,
        };
        inner.unwrap_or_else(|| "it is not known".into())
    }

    pub(crate) fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Null => "null",
            Kind::Bool(_) => "a boolean",
            Kind::Number(_) => "a number",
            Kind::String(_) => "a string",
            Kind::List(_) => "a list",
            Kind::Map(_) => "an object",
            Kind::Unknown(_) => "an unknown value",
        }
    }

    pub(crate) fn as_number(&self) -> Option<f64> {
        match self.kind {
            Kind::Number(number) => Some(number),
            _ => self.as_str()?.parse().ok().filter(|number: &f64| number.abs() < EXACT),
        }
    }

    /// A total order on known values.
    pub(crate) fn order(&self, other: &Value) -> std::cmp::Ordering {
        match (&self.kind, &other.kind) {
            (Kind::Number(left), Kind::Number(right)) => left.total_cmp(right),
            (Kind::String(left), Kind::String(right)) => left.literal().cmp(right.literal()),
            _ => {
                self.type_name().cmp(other.type_name()).then_with(|| self.json().literal().cmp(other.json().literal()))
            }
        }
    }

    /// Where it was written.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// The attribute of a resource that it is, through whatever locals, variables and outputs it came.
    pub fn reference(&self) -> Option<&Reference> {
        self.reference.as_deref()
    }

    /// What `try` gives in its place, if the attribute that it refers to is absent.
    pub fn fallback(&self) -> Option<&Value> {
        match self.hint()? {
            Hint::Fallback(value) => Some(value),
            _ => None,
        }
    }

    /// Its elements, of which 16 bytes of text count as one.
    pub fn size(&self) -> usize {
        self.bulk().size
    }

    /// Whether every part of it is known.
    pub fn is_known(&self) -> bool {
        self.bulk().known
    }

    /// Why some part of it is not known, as a clause.
    pub fn why_unknown(&self) -> Option<String> {
        (!self.is_known()).then(|| self.reason().to_string())
    }

    /// Of an element that may be absent or repeated, what it is like when it is there.
    pub fn optional(&self) -> Option<&Value> {
        match self.hint()? {
            Hint::Run(like, _) => like.as_ref(),
            _ => None,
        }
    }

    /// The text of a string that is wholly known.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::String(text) if text.bulk.known => Some(text.literal()),
            _ => None,
        }
    }

    /// A boolean, or a string that Terraform would take for one.
    pub fn as_bool(&self) -> Option<bool> {
        match (&self.kind, self.as_str()) {
            (Kind::Bool(flag), _) => Some(*flag),
            (_, Some("true" | "1")) => Some(true),
            (_, Some("false" | "0")) => Some(false),
            _ => None,
        }
    }

    /// An argument or field. Null counts as absent, as it does for Terraform. Every field of an unknown is that unknown.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match &self.kind {
            Kind::Map(map) => map.get(name).or_else(|| map.vague_match(name)).filter(|value| !value.is_null()),
            Kind::Unknown(_) => Some(self),
            _ => None,
        }
    }

    /// The place of an argument's name.
    pub fn name_span(&self, name: &str) -> Option<&Span> {
        match &self.kind {
            Kind::Map(map) => map.key(name).map(Value::span),
            _ => None,
        }
    }

    /// The nested blocks, or the elements of the list, under a name. A lone value is one element, and lists within
    /// lists are flattened, as Terraform 0.11 did.
    pub fn all(&self, name: &str) -> Vec<&Value> {
        self.get(name).map(Value::flattened).unwrap_or_default()
    }

    /// The elements of a list and of the lists within it. A lone value is one element, and null is none.
    pub fn flattened(&self) -> Vec<&Value> {
        match &self.kind {
            Kind::List(list) => list.items.iter().flat_map(Value::flattened).collect(),
            Kind::Null => Vec::new(),
            _ => vec![self],
        }
    }

    /// The elements of a list, or the values of a map.
    pub fn members(&self) -> Option<Vec<&Value>> {
        match &self.kind {
            Kind::List(list) => Some(list.items.iter().collect()),
            Kind::Map(map) => Some(map.pairs().map(|(_, value)| value).collect()),
            _ => None,
        }
    }

    /// The same value in the tree that every reader shares.
    pub fn to_node(&self) -> Node {
        use seatrial_source::Value as Tree;
        let value = match &self.kind {
            Kind::Null => Tree::Null,
            Kind::Bool(flag) => Tree::Bool(*flag),
            Kind::Number(number) => Tree::Number(number.to_string()),
            Kind::String(text) => text.to_tree(),
            Kind::List(list) => Tree::List(list.items.iter().map(Value::to_node).collect()),
            Kind::Map(map) => Tree::Map(
                map.pairs().map(|(key, value)| Entry { key: key.to_node(), value: value.to_node() }).collect(),
            ),
            Kind::Unknown(unknown) => Tree::Unknown(seatrial_source::Unknown {
                symbol: self.symbol(),
                ..seatrial_source::Unknown::new(&*unknown.reason)
            }),
        };
        Node::new(value, self.span.clone())
    }
}
