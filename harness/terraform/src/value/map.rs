//! Maps, objects, and the bodies of blocks.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use seatrial_source::Span;

use super::{Bulk, Id, Kind, Recipe, Value};

#[derive(Debug, Clone)]
pub(crate) struct Map {
    /// By name, in Terraform's order: the key with its place, and the value.
    named: BTreeMap<String, (Value, Value)>,
    /// Pairs whose key is not wholly known. A key that is a run stands for any number of pairs.
    vague: Vec<(Value, Value)>,
    /// A resource or one of its blocks, which has attributes beyond those written.
    pub is_open: bool,
    id: OnceLock<Option<Id>>,
    pub(super) bulk: Bulk,
}

impl Default for Map {
    fn default() -> Self {
        Self { named: BTreeMap::new(), vague: Vec::new(), is_open: false, id: OnceLock::new(), bulk: Bulk::LEAF }
    }
}

impl Map {
    pub(crate) fn finish(mut self, span: &Span) -> Value {
        let mut bulk = Bulk::LEAF;
        for (key, value) in self.pairs() {
            bulk.add(key.bulk());
            bulk.add(value.bulk());
        }
        (self.bulk, self.id) = (bulk, OnceLock::new());
        Value::new(Kind::Map(Arc::new(self)), span)
    }

    pub(super) fn id(&self) -> Option<Id> {
        *self.id.get_or_init(|| {
            let mut recipe = Recipe::new("map");
            self.pairs().fold(&mut recipe, |recipe, (key, value)| recipe.value(key).value(value)).finish()
        })
    }

    /// With a change to each key and value.
    pub(crate) fn mapped(&self, mut change: impl FnMut(&Value) -> Value) -> Map {
        let mut map = Map { is_open: self.is_open, ..Map::default() };
        self.pairs().for_each(|(key, value)| map.insert(change(key), change(value)));
        map
    }

    /// Sets a name, which is placed where its value is.
    pub(crate) fn set(&mut self, name: &str, value: Value) {
        self.insert(Value::string(name, &value.span), value);
    }

    /// Adds a pair whose key cannot repeat an earlier one, or replaces one whose key is known.
    pub(crate) fn insert(&mut self, key: Value, value: Value) {
        match key.as_str() {
            Some(name) => drop(self.named.insert(name.to_owned(), (key, value))),
            None => self.vague.push((key, value)),
        }
    }

    /// Adds a pair that wins over earlier ones. If its key is unknown, so is each value that it may replace.
    pub(crate) fn overwrite(&mut self, key: Value, value: Value) {
        if !key.is_known() {
            for (_, (_, earlier)) in self.named.iter_mut().filter(|(name, _)| may_be(&key, name)) {
                *earlier = Value::unknown(key.reason(), &earlier.span);
            }
        }
        self.insert(key, value);
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.named.get(name).map(|(_, value)| value)
    }

    pub(crate) fn key(&self, name: &str) -> Option<&Value> {
        self.named.get(name).map(|(key, _)| key)
    }

    /// An unknown key that may turn out to be this name.
    pub(crate) fn vague_match(&self, name: &str) -> Option<&Value> {
        self.vague.iter().map(|(key, _)| key).find(|key| may_be(key, name))
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = &(Value, Value)> {
        self.named.values().chain(&self.vague)
    }

    pub(crate) fn len(&self) -> usize {
        self.named.len() + self.vague.len()
    }

    pub(crate) fn vague(&self) -> &[(Value, Value)] {
        &self.vague
    }

    pub(super) fn reason(&self) -> Option<Arc<str>> {
        self.pairs().flat_map(|(key, value)| [key, value]).find(|part| !part.is_known()).map(Value::reason)
    }
}

fn may_be(key: &Value, name: &str) -> bool {
    match &key.optional().unwrap_or(key).kind {
        Kind::String(text) => text.may_be(name),
        _ => true,
    }
}
