//! Attributes, indexes and splats.

use std::sync::Arc;

use seatrial_source::{Meaning, Span};

use super::{Evaluator, Outcome, Scope, Stop, failed};
use crate::limits;
use crate::syntax::Step;
use crate::value::{Hint, Kind, List, Map, Recipe, Value};

/// Whether something was done to an unknown that may fail once it is known. `try` and `can` must ask.
#[derive(Default)]
pub(crate) struct Doubts(bool);

impl Doubts {
    pub(crate) fn raise(&mut self) {
        self.0 = true;
    }

    pub(super) fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub(crate) fn is_raised(&self) -> bool {
        self.0
    }
}

impl Evaluator<'_> {
    pub(super) fn traverse(&mut self, mut value: Value, mut steps: &[Step], span: &Span, scope: &Scope) -> Outcome {
        while let [step, rest @ ..] = steps {
            steps = rest;
            let key = match step {
                Step::Attribute(name) => {
                    // In 0.11, a resource with a count of one needed no index.
                    if let Kind::List(list) = &value.kind
                        && let [only] = &list.items[..]
                        && only.optional().unwrap_or(only).reference().is_some_and(|to| to.path.is_empty())
                    {
                        value = self.step(value.clone(), Value::number(0.0, span), span)?;
                    }
                    Value::string(name, span)
                }
                Step::LegacyIndex(number) => Value::number(*number as f64, span),
                Step::Index(key) => self.eval(key, scope)?,
                Step::AttributeSplat | Step::FullSplat => {
                    let covers = |next: &&Step| {
                        matches!(step, Step::FullSplat) || matches!(next, Step::Attribute(_) | Step::LegacyIndex(_))
                    };
                    let covered;
                    (covered, steps) = rest.split_at(rest.iter().take_while(covers).count());
                    value = self.splat(&value, covered, span, scope)?;
                    continue;
                }
            };
            value = self.step(value, key, span)?;
        }
        Ok(value)
    }

    pub(super) fn step(&mut self, value: Value, key: Value, span: &Span) -> Outcome {
        let path = value.reference().map_or(0, |to| to.path.iter().map(|name| 2 + name.len() / 16).sum());
        self.spend(4 + value.cost_of_index() + path + key.bulk().size, span)?;
        let outer = std::mem::take(&mut self.doubts);
        let outcome = if value.as_secret().is_some() || key.bulk().has_secret {
            let both = [value.clone(), key.clone()];
            self.in_secret(&both, span, |this, plain| index(&plain[0], &plain[1], span, &mut this.doubts))
        } else {
            index(&value, &key, span, &mut self.doubts)
        };
        let outcome = match outcome {
            Err(Stop::Unknown(reason)) => {
                self.doubts.raise();
                Ok(Value::derived("index", &[&value, &key], reason, span))
            }
            other => other,
        };
        if self.doubts.is_raised() {
            self.spend(16, span)?;
            // Whether an element is there does not depend on what it is like.
            let presence = match &value.kind {
                Kind::List(list) if let [only] = &list.items[..] => only.presence(),
                _ => None,
            };
            self.operands.add_id(presence.map_or_else(|| value.id(), |doubt| doubt.id));
            self.operands.add(&key);
        }
        self.doubts.add(outer);
        outcome
    }

    fn splat(&mut self, value: &Value, steps: &[Step], span: &Span, scope: &Scope) -> Outcome {
        if self.depth >= limits::EXPRESSION_DEPTH {
            return Err(limits::exceeded(span, limits::EXPRESSION_DEPTH, "splats in a row").into());
        }
        self.depth += 1;
        let taken = match &value.kind {
            Kind::Null => Ok(Value::list(Vec::new(), span)),
            Kind::List(list) => self.splat_list(value, &list.items, steps, span, scope),
            Kind::Unknown(_) => self.splat_unknown(value, steps, span, scope),
            _ => self.traverse(value.clone(), steps, span, scope).map(|only| Value::list(vec![only], span)),
        };
        self.depth -= 1;
        taken
    }

    fn splat_unknown(&mut self, value: &Value, steps: &[Step], span: &Span, scope: &Scope) -> Outcome {
        self.doubts.raise();
        let each = self.traverse(Value::derived("each", &[value], value.reason(), span), steps, span, scope)?;
        Ok(Value::derived("splat", &[&each], value.reason(), span))
    }

    fn splat_list(&mut self, list: &Value, items: &[Value], steps: &[Step], span: &Span, scope: &Scope) -> Outcome {
        self.spend(4 * items.len(), span)?;
        let each = |(at, item): (usize, &Value)| {
            let mut like = item.optional().unwrap_or(item).clone();
            if let Some(to) = list.origin() {
                self.spend(8 + to.address.len() / 16, span)?;
                like.reference = Some(Arc::new(to.child(&at.to_string())));
            }
            let Some(doubt) = item.presence() else { return self.traverse(like, steps, span, scope) };
            if item.optional().is_none() {
                return Ok(self.splat_unknown(item, steps, span, scope)?.to_run("elements"));
            }
            let taken = self.traverse(like, steps, span, scope);
            if taken.is_err() {
                self.doubts.raise();
            }
            Ok(super::settle(taken, span)?.doubted(Some(doubt)))
        };
        Ok(Value::list(items.iter().enumerate().map(each).collect::<Outcome<_>>()?, span))
    }
}

impl Value {
    /// The steps that taking one element may cost.
    pub(crate) fn cost_of_index(&self) -> usize {
        let (unsettled, is_alone) = match &self.kind {
            Kind::Map(map) => (map.vague().len(), map.len() == 1),
            Kind::List(list) => (usize::from(list.fixed == 0), list.items.len() == 1),
            _ => (0, false),
        };
        unsettled + if unsettled > 0 && is_alone && self.bulk().varies { 4 * self.size() } else { 0 }
    }
}

/// `value[key]`, and `value.key`.
pub(crate) fn index(value: &Value, key: &Value, span: &Span, doubts: &mut Doubts) -> Outcome {
    let Some(text) = key.to_text() else {
        return failed(format!("{} cannot be an index", key.type_name()));
    };
    let name = text.as_str();
    let reference = value.reference().zip(name).map(|(to, name)| Arc::new(to.child(name)));
    let found = match &value.kind {
        Kind::List(list) => element(list, key, span, doubts)?,
        Kind::Map(map) => match (name, &reference) {
            (Some(name), Some(to)) if map.is_open && map.get(name).is_none_or(Value::is_null) => to.computed(span),
            _ => field(map, &text, name, doubts)?,
        },
        Kind::Unknown(_) => within_unknown(value, &text, span, doubts),
        _ => return failed(format!("{} has no attribute or element", value.type_name())),
    };
    let is_identifier =
        matches!(&value.kind, Kind::Map(map) if map.is_open) && matches!(name, Some("id" | "arn" | "name"));
    if is_identifier && matches!(found.hint(), Some(Hint::None)) {
        return Ok(Value { reference, ..found }.into_name());
    }
    Ok(if reference.is_some() { Value { reference, ..found } } else { found })
}

fn within_unknown(value: &Value, key: &Value, span: &Span, doubts: &mut Doubts) -> Value {
    let name = key.as_str();
    if let Some(Hint::Fields(known)) = value.hint()
        && let Some(found) = name.and_then(|name| known.get(name))
    {
        return found.clone();
    }
    doubts.raise();
    let id = Recipe::new("index").id(if name.is_some() { value.written_id() } else { value.id() }).value(key).finish();
    let hint = match value.fallback().map(|other| index(other, key, span, doubts)) {
        Some(Ok(other)) => Hint::Fallback(other),
        _ => Hint::None,
    };
    let meaning = match (value.meant(), name) {
        (Meaning::Attribute { address, mut path }, Some(name)) => {
            path.push(name.to_owned());
            Meaning::Attribute { address, path }
        }
        _ => Meaning::Other,
    };
    Value::hinted(if name.is_some() { value.reason() } else { key.reason() }, hint, span).named(id).meaning(meaning)
}

fn element(list: &List, key: &Value, span: &Span, doubts: &mut Doubts) -> Outcome {
    // Terraform fails, unless a conditional has made a list of it.
    if list.is_set && list.fixed > 0 {
        return Err(Stop::Unknown("a set has no positions".into()));
    }
    let position = match key.as_number() {
        Some(number) if number >= 0.0 && number.fract() == 0.0 => Some(number as usize),
        _ if key.is_known() => return failed("a list is indexed by a whole number"),
        _ => None,
    };
    if let Some(item) = position.and_then(|position| list.items[..list.fixed].get(position)) {
        return Ok(item.clone());
    }
    if list.fixed == list.items.len() && (position.is_some() || list.items.is_empty()) {
        return failed(format!("the index is past the end of a list of {}", list.fixed));
    }
    doubts.raise();
    match &list.items[..] {
        // If it has that element at all, this is what it is like.
        [only] if !only.is_run() => Ok(only.clone()),
        [only] if let Some((like, doubt)) = only.optional().zip(only.presence()) => Ok(if doubt.repeats {
            like.picked(Recipe::new("position").id(doubt.id).value(key).finish())
        } else {
            like.clone()
        }),
        // How 0.11 took an attribute of a resource that may be absent.
        [first, other]
            if let Some(like) = first.optional().filter(|like| like.reference().is_some())
                && position == Some(0)
                && other.is_nothing()
                && !list.is_set =>
        {
            Ok(like
                .or_else(other.clone(), first.reason(), span)
                .named(Recipe::new("first").value(first).value(other).finish()))
        }
        items => {
            let unknown = items[list.fixed..].first().filter(|item| !item.is_known()).or(items.last());
            Err(Stop::Unknown(unknown.filter(|_| position.is_some()).unwrap_or(key).reason()))
        }
    }
}

fn field(map: &Map, key: &Value, name: Option<&str>, doubts: &mut Doubts) -> Outcome {
    if let Some(value) = name.and_then(|name| map.get(name)) {
        return Ok(value.clone());
    }
    let unknown = match name.map(|name| (name, map.vague_match(name))) {
        Some((name, None)) => return failed(format!("there is no attribute {}", key.quote(name))),
        Some((_, Some(vague))) => vague,
        None => key,
    };
    doubts.raise();
    match map.vague() {
        // Of the pairs of an unknown map, nothing tells one from another.
        [(own, _)] if own.is_run() && own.optional().is_none() => Err(Stop::Unknown(unknown.reason())),
        [(own, only)] if map.len() == 1 && !map.is_open => {
            let same = |like: &Value| like.to_text().and_then(|it| it.id()).is_some_and(|id| key.id() == Some(id));
            let is_that_one = own.presence().is_none_or(|doubt| !doubt.repeats) || own.optional().is_some_and(same);
            Ok(if is_that_one { only.clone() } else { only.picked(Recipe::new("key").value(own).value(key).finish()) })
        }
        _ => Err(Stop::Unknown(unknown.reason())),
    }
}
