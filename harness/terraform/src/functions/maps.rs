//! Functions on maps.

use std::collections::BTreeMap;

use super::collections::texts;
use super::{Call, map};
use crate::eval::{Outcome, Stop, failed, index};
use crate::value::{Doubt, Kind, Map, Value};

pub(super) fn call(call: &mut Call) -> Outcome<Option<Value>> {
    let span = call.span;
    Ok(Some(match call.name {
        "lookup" => lookup(call)?,
        "merge" => merge(call)?,
        "tomap" if call.value(0)?.is_null() => Value::null(span),
        "tomap" => call.map(0).and(call.value(0))?.clone(),
        "keys" | "values" => {
            let map = call.map(0)?;
            // One unknown key leaves every position in doubt.
            let doubt = map.vague().first().map(|(key, _)| Doubt { repeats: true, ..Doubt::unnamed(key.reason()) });
            let side = |(key, value): &(Value, Value)| if call.name == "keys" { key.clone() } else { value.clone() };
            Value::list(map.pairs().map(|pair| side(pair).doubted(doubt.as_ref())).collect(), span)
        }
        "zipmap" => match (call.fixed(0)?, call.fixed(1)?) {
            (keys, values) if keys.len() == values.len() => pairs(call, keys.iter().zip(values))?,
            _ => return failed("`zipmap` needs as many values as keys"),
        },
        "map" => pairs(call, call.arguments.iter().step_by(2).zip(call.arguments.iter().skip(1).step_by(2)))?,
        "transpose" => {
            let mut swapped = BTreeMap::<_, Vec<_>>::new();
            for (key, values) in map(call.known(0)?)?.pairs() {
                texts(values)?.into_iter().for_each(|value| swapped.entry(value).or_default().push(key.clone()));
            }
            let mut map = Map::default();
            swapped.into_iter().for_each(|(name, keys)| map.set(&name, Value::list(keys, span)));
            map.finish(span)
        }
        _ => return Ok(None),
    }))
}

fn lookup(call: &mut Call) -> Outcome {
    let (map, key) = (call.value(0)?, call.text(1)?);
    if !matches!(map.kind, Kind::Map(_) | Kind::Unknown(_)) {
        return map.is_not("a map");
    }
    let mut doubts = crate::eval::Doubts::default();
    let found = index(map, &key, call.span, &mut doubts);
    match (found, call.arguments.get(2)) {
        (Err(Stop::Failed(_)), Some(default)) => Ok(default.clone()),
        // It is that value only if the key is there.
        (Ok(_), Some(_)) if doubts.is_raised() => {
            Err(Stop::Unknown(if key.is_known() { map.reason() } else { key.reason() }))
        }
        (found, _) => {
            if doubts.is_raised() {
                call.evaluator.doubts.raise();
            }
            found
        }
    }
}

fn merge(call: &Call) -> Outcome {
    let mut merged = Map::default();
    for argument in call.arguments.iter().filter(|argument| !argument.is_null()) {
        let unknown = argument.is_opaque().then(|| {
            (argument.to_run("keys"), Value::derived("values", &[argument], argument.reason(), &argument.span))
        });
        let pairs: Vec<_> = if unknown.is_some() { unknown.iter().collect() } else { map(argument)?.pairs().collect() };
        for (key, value) in pairs {
            call.evaluator.spend(if key.is_known() { 4 } else { 4 + merged.len() }, call.span)?;
            merged.overwrite(key.clone(), value.clone());
        }
    }
    Ok(merged.finish(call.span))
}

fn pairs<'v>(call: &Call, pairs: impl Iterator<Item = (&'v Value, &'v Value)>) -> Outcome {
    let mut map = Map::default();
    for (key, value) in pairs {
        call.evaluator.spend(if key.is_known() { 4 } else { 4 + map.len() }, call.span)?;
        map.overwrite(key.to_text().map_or_else(|| key.is_not("a string"), Ok)?, value.clone());
    }
    Ok(map.finish(call.span))
}
