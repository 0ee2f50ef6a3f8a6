//! Going through collections. A part that is not known is gone through once, in doubt.

use std::collections::BTreeMap;
use std::sync::Arc;

use seatrial_source::Span;

use super::{Evaluator, Outcome, Scope, failed};
use crate::syntax::{For, Loop};
use crate::value::{Kind, Map, Value};

pub(super) struct Item {
    pub key: Value,
    pub value: Value,
    /// Why it may be absent, or repeated.
    pub doubt: Option<Arc<str>>,
}

impl Item {
    /// `each`, or the iterator of a `dynamic` block.
    pub(super) fn to_object(&self, span: &Span) -> Value {
        let mut object = Map::default();
        object.set("key", self.key.clone());
        object.set("value", self.value.clone());
        object.finish(span)
    }

    fn any(reason: Arc<str>, span: &Span) -> Self {
        let unknown = Value::unknown(reason.clone(), span);
        Self { key: unknown.clone(), value: unknown, doubt: Some(reason) }
    }
}

/// An element when it is there, and the doubt that it is.
fn present(element: &Value) -> (Value, Option<Arc<str>>) {
    if !element.is_run() {
        return (element.clone(), None);
    }
    let like = element.optional().cloned().unwrap_or_else(|| Value::unknown(element.reason(), &element.span));
    (like, Some(element.reason()))
}

impl Evaluator<'_> {
    pub(super) fn items(&mut self, collection: &Value) -> Outcome<Vec<Item>> {
        let span = &collection.span;
        let mut items = Vec::new();
        match &collection.kind {
            Kind::List(list) => {
                self.spend(4 * list.items.len(), span)?;
                let shifted = (list.fixed < list.items.len()).then(|| Value::unknown(collection.reason(), span));
                for (position, element) in list.items.iter().enumerate() {
                    let (value, doubt) = present(element);
                    let key = match &shifted {
                        _ if list.is_set => value.clone(),
                        Some(unknown) if position >= list.fixed => unknown.clone(),
                        _ => Value::number(position as f64, &value.span),
                    };
                    items.push(Item { key, value, doubt });
                }
            }
            Kind::Map(map) => {
                self.spend(4 * map.len(), span)?;
                for (key, value) in map.pairs() {
                    let (key, doubt) = present(key);
                    items.push(Item { key, value: value.clone(), doubt });
                }
                if map.is_open {
                    items.push(Item::any("a resource has attributes beyond those written".into(), span));
                }
            }
            Kind::Unknown(_) if let Some(plain) = collection.as_secret() => {
                for item in self.items(plain)? {
                    items.push(Item { key: self.hide(&item.key, span)?, value: self.hide(&item.value, span)?, ..item });
                }
            }
            Kind::Unknown(_) => {
                self.doubts.raise();
                items.push(Item::any(collection.reason(), span));
            }
            _ => return failed(format!("a collection is needed, not {}", collection.type_name())),
        }
        let mark = |value: Value| value.private_if(collection.is_private);
        Ok(items.into_iter().map(|item| Item { key: mark(item.key), value: mark(item.value), ..item }).collect())
    }

    /// The scope of each turn of a loop, with the doubt that it is taken.
    pub(super) fn turns(&mut self, over: &Loop, scope: &Scope) -> Outcome<Vec<(Scope, Option<Arc<str>>)>> {
        let collection = self.eval(&over.collection, scope)?;
        let turn = |item: Item| {
            let scope = scope.with(&over.value_name, item.value);
            (over.key_name.as_ref().map_or_else(|| scope.clone(), |name| scope.with(name, item.key)), item.doubt)
        };
        Ok(self.items(&collection)?.into_iter().map(turn).collect())
    }

    pub(super) fn for_expression(&mut self, each: &For, span: &Span, scope: &Scope) -> Outcome {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (scope, mut doubt) in self.turns(&each.over, scope)? {
            if let Some(condition) = &each.condition {
                let outcome = self.eval(condition, &scope);
                let condition = self.in_turn(outcome, doubt.as_ref(), span)?;
                if !condition.is_known() {
                    doubt = doubt.or(Some(condition.reason()));
                } else if !condition.need_bool()? {
                    continue;
                }
            }
            if let Some(key) = &each.key {
                let outcome = self.key(key, &scope);
                keys.push(self.in_turn(outcome, doubt.as_ref(), span)?.doubted(doubt.as_ref()));
            }
            let outcome = self.eval(&each.value, &scope);
            let value = self.in_turn(outcome, doubt.as_ref(), span)?;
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

    fn in_turn(&mut self, outcome: Outcome, doubt: Option<&Arc<str>>, span: &Span) -> Outcome {
        if doubt.is_some() { self.in_doubt(outcome, span) } else { outcome }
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
