//! Attributes, indexes and splats.

use std::sync::Arc;

use seatrial_source::Span;

use super::{Evaluator, Outcome, Scope, Stop, failed};
use crate::limits;
use crate::syntax::Step;
use crate::value::{Hint, Kind, List, Map, Reference, Value};

/// Whether something was done to an unknown that may fail once it is known. `try` and `can` must ask.
#[derive(Default)]
pub(crate) struct Doubts(bool);

impl Doubts {
    pub(crate) fn raise(&mut self) {
        self.0 = true;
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
                        value = index(&value, &Value::number(0.0, span), span, &mut self.doubts)?;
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
            let unknown_keys = if let Kind::Map(map) = &value.kind { map.vague().len() } else { 0 };
            let path = value.reference().map_or(0, |to| to.path.iter().map(|name| 2 + name.len() / 16).sum());
            self.spend(4 + unknown_keys + path + key.bulk().size, span)?;
            value = if value.as_secret().is_some() || key.bulk().has_secret {
                self.in_secret(&[value, key], span, |this, plain| index(&plain[0], &plain[1], span, &mut this.doubts))?
            } else {
                index(&value, &key, span, &mut self.doubts)?
            };
        }
        Ok(value)
    }

    fn splat(&mut self, value: &Value, steps: &[Step], span: &Span, scope: &Scope) -> Outcome {
        let items = match &value.kind {
            Kind::Null => &[][..],
            Kind::List(list) => &list.items,
            Kind::Unknown(_) => return Err(Stop::Unknown(value.reason())),
            _ => std::slice::from_ref(value),
        };
        self.spend(4 * items.len(), span)?;
        if self.depth >= limits::EXPRESSION_DEPTH {
            return Err(limits::exceeded(span, limits::EXPRESSION_DEPTH, "splats in a row").into());
        }
        self.depth += 1;
        let each = |item: &Value| match (item.is_run(), item.optional()) {
            (false, _) => self.traverse(item.clone(), steps, span, scope),
            (true, None) => Ok(item.clone()),
            (true, Some(like)) => {
                let taken = self.traverse(like.clone(), steps, span, scope);
                Ok(self.in_doubt(taken, span)?.doubted(Some(&item.reason())))
            }
        };
        let taken: Outcome<Vec<_>> = items.iter().map(each).collect();
        self.depth -= 1;
        Ok(Value::list(taken?, span))
    }

    /// The value of something that may never be evaluated, so that its failure is not sure.
    pub(super) fn in_doubt(&mut self, outcome: Outcome, span: &Span) -> Outcome {
        if outcome.is_err() {
            self.doubts.raise();
        }
        super::settle(outcome, span)
    }
}

/// `value[key]`, and `value.key`.
pub(crate) fn index(value: &Value, key: &Value, span: &Span, doubts: &mut Doubts) -> Outcome {
    let name = key.to_text();
    let Some(name) = name.as_ref().map(Value::as_str) else {
        return failed(format!("{} cannot be an index", key.type_name()));
    };
    let reference = value.reference().zip(name).map(|(to, name)| {
        let path = to.path.iter().cloned().chain([name.to_owned()]).collect();
        Arc::new(Reference { path, ..to.clone() })
    });
    let found = match &value.kind {
        Kind::List(list) => element(list, key, doubts)?,
        Kind::Map(map) => match (name, &reference) {
            (Some(name), Some(to)) if map.is_open && map.get(name).is_none_or(Value::is_null) => computed(to, span),
            _ => field(map, key, name, doubts)?,
        },
        Kind::Unknown(_) => {
            doubts.raise();
            let reason = if name.is_some() { value.reason() } else { key.reason() };
            let hint = match value.fallback().map(|other| index(other, key, span, doubts)) {
                Some(Ok(other)) => Hint::Fallback(other),
                _ => Hint::None,
            };
            Value::hinted(reason, hint, span)
        }
        _ => return failed(format!("{} has no attribute or element", value.type_name())),
    };
    let is_identifier =
        matches!(&value.kind, Kind::Map(map) if map.is_open) && matches!(name, Some("id" | "arn" | "name"));
    if is_identifier && matches!(found.hint(), Some(Hint::None)) {
        let hole = Value { reference, ..Value::hinted(found.reason(), Hint::NotEmpty, &found.span) };
        return Ok(hole.to_text().unwrap_or(hole));
    }
    Ok(if reference.is_some() { Value { reference, ..found } } else { found })
}

fn computed(to: &Reference, span: &Span) -> Value {
    let when = if to.address.starts_with("data.") || to.address.contains(".data.") {
        "is known only once Terraform has read it"
    } else {
        "is known only after apply"
    };
    Value::unknown(format!("`{}.{}` {when}", to.address, to.path.join(".")), span)
}

fn element(list: &List, key: &Value, doubts: &mut Doubts) -> Outcome {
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
        [only] if !only.is_run() || only.optional().is_some() => Ok(only.optional().unwrap_or(only).clone()),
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
        [(_, only)] if map.len() == 1 && !map.is_open => Ok(only.clone()),
        _ => Err(Stop::Unknown(unknown.reason())),
    }
}
