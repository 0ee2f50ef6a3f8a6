//! Going through collections. A part that is not known is gone through once, in doubt.

use std::collections::BTreeMap;

use seatrial_source::Span;

use super::{Evaluator, Outcome, Scope, failed};
use crate::syntax::{Expr, For, Loop};
use crate::value::{Doubt, Id, Kind, Map, Recipe, Value};

pub(super) struct Item {
    pub key: Value,
    pub value: Value,
    /// Why it may be absent, or repeated.
    pub doubt: Option<Doubt>,
}

impl Item {
    /// `each`, or the iterator of a `dynamic` block.
    pub(super) fn to_object(&self, span: &Span) -> Value {
        let mut object = Map::default();
        object.set("key", self.key.clone());
        object.set("value", self.value.clone());
        object.finish(span)
    }

    /// Any of the elements of a collection that is not known.
    pub(super) fn any(doubt: Doubt, scope: &Scope, span: &Span) -> Self {
        let part = |name: &str| {
            let id = Recipe::new(name).id(turn(&doubt, scope)).finish();
            Value::unknown(doubt.reason.clone(), span).named(id)
        };
        Self { key: part("key"), value: part("value"), doubt: Some(doubt.clone()) }
    }
}

/// Stands for one turn of a loop. A loop within it, even over the same collection, has turns of its own.
fn turn(doubt: &Doubt, scope: &Scope) -> Option<Id> {
    Recipe::new("turn").id(doubt.id).number(scope.level).finish().map(|id| Id { varies: true, ..id })
}

impl Evaluator<'_> {
    /// An element when it is there, and the value that goes with it.
    fn present(&self, element: &Value, other: Option<&Value>, scope: &Scope) -> Outcome<Item> {
        let Some(doubt) = element.presence() else {
            return Ok(Item { key: element.clone(), value: other.unwrap_or(element).clone(), doubt: None });
        };
        self.spend(32, &element.span)?;
        let own = |value: &Value| -> Outcome {
            if !doubt.repeats || !value.bulk().varies {
                return Ok(value.clone());
            }
            self.spend(4 * value.size(), &value.span)?;
            Ok(value.picked(turn(doubt, scope)))
        };
        let any = Item::any(doubt.clone(), scope, &element.span);
        let key = element.optional().map_or(Ok(any.value.clone()), own)?;
        let value = match other {
            Some(other) if element.optional().is_some() => own(other)?,
            Some(other) => Value::derived("under", &[other, &key], other.reason(), &other.span),
            None => key.clone(),
        };
        Ok(Item { key, value, doubt: any.doubt })
    }

    pub(super) fn items(&mut self, collection: &Value, scope: &Scope) -> Outcome<Vec<Item>> {
        let span = &collection.span;
        let mut items = Vec::new();
        match &collection.kind {
            Kind::List(list) => {
                self.spend(4 * list.items.len(), span)?;
                for (position, element) in list.items.iter().enumerate() {
                    let mut item = self.present(element, None, scope)?;
                    if !list.is_set {
                        item.key = Value::number(position as f64, &item.value.span);
                    }
                    let is_only = list.items.len() == 1 && item.doubt.as_ref().is_some_and(|doubt| !doubt.repeats);
                    if !list.is_set && position >= list.fixed && !is_only {
                        self.spend(16, span)?;
                        let turn = item.doubt.as_ref().filter(|doubt| doubt.repeats).map(|doubt| turn(doubt, scope));
                        let mut recipe = Recipe::new("position");
                        let id = turn.into_iter().fold(recipe.value(collection).number(position), Recipe::id).finish();
                        item.key = Value::unknown(list.items[list.fixed].reason(), span).named(id);
                    }
                    items.push(item);
                }
            }
            Kind::Map(map) => {
                self.spend(4 * map.len(), span)?;
                for (key, value) in map.pairs() {
                    items.push(self.present(key, Some(value), scope)?);
                }
                if map.is_open {
                    let reason = "a resource has attributes beyond those written".into();
                    items.push(Item::any(Doubt { reason, ..Doubt::each(collection, "elements") }, scope, span));
                }
            }
            Kind::Unknown(_) if let Some(plain) = collection.as_secret() => {
                for item in self.items(plain, scope)? {
                    items.push(Item { key: self.hide(&item.key, span)?, value: self.hide(&item.value, span)?, ..item });
                }
            }
            Kind::Unknown(_) => {
                self.doubts.raise();
                self.spend(32, span)?;
                items.push(Item::any(Doubt::each(collection, "elements"), scope, span));
            }
            _ => return failed(format!("a collection is needed, not {}", collection.type_name())),
        }
        let mark = |value: Value| value.private_if(collection.is_private);
        Ok(items.into_iter().map(|item| Item { key: mark(item.key), value: mark(item.value), ..item }).collect())
    }

    /// The scope of each turn of a loop, with the doubt that it is taken.
    pub(super) fn turns(&mut self, over: &Loop, scope: &Scope) -> Outcome<Vec<(Scope, Option<Doubt>)>> {
        let collection = self.eval(&over.collection, scope)?;
        let turn = |item: Item| {
            let scope = scope.with(&over.value_name, item.value);
            (over.key_name.as_ref().map_or_else(|| scope.clone(), |name| scope.with(name, item.key)), item.doubt)
        };
        Ok(self.items(&collection, scope)?.into_iter().map(turn).collect())
    }

    pub(super) fn for_expression(&mut self, each: &For, span: &Span, scope: &Scope) -> Outcome {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (scope, mut doubt) in self.turns(&each.over, scope)? {
            if let Some(condition) = &each.condition {
                let condition = self.in_turn(condition, &scope, doubt.is_some())?;
                if !condition.is_known() {
                    self.spend(16, span)?;
                    doubt = Doubt::both(doubt.as_ref(), Some(&Doubt::when(&condition)));
                } else if !condition.need_bool()? {
                    continue;
                }
            }
            if let Some(key) = &each.key {
                let value = self.in_turn(key, &scope, doubt.is_some())?;
                let key = match self.as_key(&value, &key.span) {
                    Err(_) if doubt.is_some() => Value::derived("key", &[&value], "a key is not a string", span),
                    key => key?,
                };
                keys.push(key.doubted(doubt.as_ref()));
            }
            let value = self.in_turn(&each.value, &scope, doubt.is_some())?;
            values.push(if each.key.is_some() { value } else { value.doubted(doubt.as_ref()) });
        }
        self.spend(8 * keys.len(), span)?;
        match (&each.key, each.grouped) {
            (None, _) => Ok(Value::list(values, span)),
            (Some(_), true) => Ok(group(keys, values, span)),
            (Some(_), false) => {
                let mut map = Map::default();
                for (key, value) in keys.into_iter().zip(values) {
                    if let Some(name) = key.as_str().filter(|name| map.get(name).is_some()) {
                        return failed(format!("two items give the key {}", key.quote(name)));
                    }
                    map.insert(key, value);
                }
                Ok(map.finish(span))
            }
        }
    }

    pub(super) fn in_turn(&mut self, expr: &Expr, scope: &Scope, is_doubted: bool) -> Outcome {
        if is_doubted { self.perhaps(expr, scope) } else { self.eval(expr, scope) }
    }
}

fn group(keys: Vec<Value>, values: Vec<Value>, span: &Span) -> Value {
    if let Some(unknown) = keys.iter().find(|key| !key.is_known()) {
        return Value::unknown(unknown.reason(), span);
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in keys.iter().zip(values) {
        groups.entry(key.as_str().unwrap_or_default()).or_default().push(value);
    }
    let mut map = Map::default();
    groups.into_iter().for_each(|(name, members)| map.set(name, Value::list(members, span)));
    map.finish(span)
}
