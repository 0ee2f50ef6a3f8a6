//! Functions on lists and sets. Most keep the known elements of a list that is partly unknown.

use std::collections::BTreeSet;

use super::{Call, known_text, list};
use crate::eval::{Outcome, Stop, equal, failed, index};
use crate::value::{Doubt, Hint, Kind, Value};

pub(super) fn call(call: &mut Call) -> Outcome<Option<Value>> {
    let span = call.span;
    let as_list = |items| Value::list(items, span);
    Ok(Some(match call.name {
        "length" => length(call)?,
        "list" => as_list(call.arguments.to_vec()),
        "tolist" | "toset" if call.value(0)?.is_null() => Value::null(span),
        "tolist" if call.list(0)?.fixed == 0 => call.value(0)?.clone(),
        "tolist" => as_list(Value::unified(call.list(0)?.items.clone())),
        "toset" => Value::set(call.list(0)?.items.clone(), span),
        "concat" => as_list(joined(call.arguments)?),
        "setunion" => Value::set(joined(call.arguments)?, span),
        "flatten" => as_list(call.list(0)?.items.iter().flat_map(flatten).collect()),
        "compact" => as_list(call.list(0)?.items.iter().filter_map(compacted).collect()),
        "distinct" => as_list(distinct(call)?),
        "reverse" => as_list(call.list(0)?.items.iter().rev().map(|it| it.clone().shuffled("reverse")).collect()),
        "sort" if call.list(0)?.items.iter().any(|item| !item.is_known()) => {
            // An unknown may sort anywhere. As runs at the front, they leave every position in doubt.
            let (known, unknown): (Vec<_>, Vec<_>) = call.list(0)?.items.iter().cloned().partition(Value::is_known);
            let anywhere = |item: Value| item.clone().doubted(Some(&Doubt::unnamed(item.reason())));
            as_list(unknown.into_iter().map(anywhere).chain(known).collect())
        }
        "sort" => {
            let texts =
                call.list(0)?.items.iter().map(|item| item.to_text().map_or_else(|| item.is_not("a string"), Ok));
            let mut items = texts.collect::<Outcome<Vec<_>>>()?;
            items.sort_by(Value::order);
            as_list(items)
        }
        "element" => element(call)?,
        "one" => match &call.list(0)?.items[..] {
            [] => Value::null(span),
            [only] if !only.is_run() => only.clone(),
            [only] if let Some(like) = only.optional().filter(|like| like.reference().is_some()) => {
                call.evaluator.doubts.raise();
                like.or_else(Value::null(span), only.reason(), span)
            }
            _ => return call.fixed(0).and(failed("`one` takes a list of at most one element")),
        },
        "slice" => match call.fixed(0)?.get(position(call, 1)?..position(call, 2)?) {
            Some(items) => as_list(items.to_vec()),
            None => return failed("the slice is not within the list"),
        },
        "chunklist" => {
            let size = Some(position(call, 1)?).filter(|size| *size > 0).unwrap_or(usize::MAX);
            as_list(call.fixed(0)?.chunks(size).map(|chunk| as_list(chunk.to_vec())).collect())
        }
        "contains" => {
            let wanted = call.value(1)?;
            call.evaluator.spend(
                call.list(0)?.items.len() * if wanted.as_str().is_some() { 0 } else { wanted.bulk().size },
                span,
            )?;
            Value::bool(any(&call.list(0)?.items, |item| equal(item, wanted))?, span)
        }
        "anytrue" => Value::bool(any(&call.list(0)?.items, |item| Ok(!item.is_null() && item.need_bool()?))?, span),
        "alltrue" => Value::bool(!any(&call.list(0)?.items, |item| Ok(item.is_null() || !item.need_bool()?))?, span),
        "index" => {
            let wanted = fingerprint(call.known(1)?);
            match list(call.known(0)?)?.items.iter().position(|item| fingerprint(item) == wanted) {
                Some(position) => Value::number(position as f64, span),
                None => return failed("`index` does not find the item"),
            }
        }
        "coalesce" => coalesce(call)?,
        "coalescelist" => {
            let mut chosen = None;
            for argument in call.arguments.iter().filter(|argument| !argument.is_null()) {
                match &list(argument)?.items[..] {
                    [] => continue,
                    items if items.iter().all(Value::is_run) => return Err(Stop::Unknown(argument.reason())),
                    _ => chosen = Some(argument.clone()),
                }
                break;
            }
            chosen.map_or_else(|| failed("every list is empty"), Ok)?
        }
        "setintersection" | "setsubtract" => {
            let mut items = list(call.known(0)?)?.items.clone();
            for position in 1..call.arguments.len() {
                let own = items.len();
                call.evaluator.spend(own, span)?;
                items = Value::unified([&items[..], &list(call.known(position)?)?.items].concat());
                let other: BTreeSet<_> = items.split_off(own).iter().map(fingerprint).collect();
                items.retain(|item| other.contains(&fingerprint(item)) == (call.name == "setintersection"));
            }
            Value::set(items, span)
        }
        "setproduct" => product(call)?,
        _ => return Ok(None),
    }))
}

/// The same for equal known values, and only for them.
fn fingerprint(value: &Value) -> String {
    value.json().literal().to_owned()
}

fn position(call: &Call, argument: usize) -> Outcome<usize> {
    usize::try_from(call.whole(argument)?).or_else(|_| failed("the number must not be negative"))
}

fn length(call: &Call) -> Outcome {
    let value = call.value(0)?;
    let sure = |items: &mut dyn Iterator<Item = &Value>| items.filter(|item| !item.is_run()).count();
    let (least, is_exact) = match &value.kind {
        Kind::List(list) if list.fixed == list.items.len() => (list.fixed, true),
        Kind::List(list) if list.is_set => (sure(&mut list.items.iter()).min(1), false),
        Kind::List(list) => (list.fixed + sure(&mut list.items[list.fixed..].iter()), false),
        Kind::Map(map) if map.vague().is_empty() && !map.is_open => (map.len(), true),
        Kind::Map(map) => {
            (sure(&mut map.pairs().map(|(key, _)| key)).min((map.len() - map.vague().len()).max(1)), false)
        }
        Kind::String(text) if value.is_known() => (text.literal().chars().count(), true),
        Kind::String(text) if text.has_run() => (1, false),
        Kind::String(text) => (text.literal().chars().count().max(usize::from(!text.may_be(""))), false),
        _ => return value.is_not("a collection or a string"),
    };
    Ok(match is_exact {
        true => Value::number(least as f64, call.span),
        false => Value::hinted(value.reason(), Hint::AtLeast(least as f64), call.span),
    })
}

/// An unknown element that may turn out to repeat another may be absent.
fn distinct(call: &Call) -> Outcome<Vec<Value>> {
    let mut seen = BTreeSet::new();
    let is_new = |item: &Value| item.is_run() || item.id().is_none_or(|id| seen.insert(id.digest));
    let items: Vec<_> = Value::unified(call.list(0)?.items.clone()).into_iter().filter(is_new).collect();
    let unknown = items.iter().filter(|item| !item.is_known()).count();
    call.evaluator.spend(unknown.saturating_mul(items.len()) + 4 * items.len(), call.span)?;
    let may_equal = |one: &Value, other: &Value| match (&one.kind, &other.optional().unwrap_or(other).kind) {
        (Kind::String(one), Kind::String(other)) if !one.has_run() && !other.has_run() => {
            let starts = one.prefix().bytes().zip(other.prefix().bytes());
            starts
                .chain(one.suffix().bytes().rev().zip(other.suffix().bytes().rev()))
                .all(|(left, right)| left == right)
        }
        _ => true,
    };
    let settled = |(at, item): (usize, &Value)| {
        let mut others = items.iter().enumerate().filter(|(position, _)| *position != at);
        let is_unsure = !item.is_known() && others.any(|(_, other)| may_equal(item, other));
        item.clone().shuffled("distinct").doubted(is_unsure.then(|| Doubt::unnamed(item.reason())).as_ref())
    };
    Ok(items.iter().enumerate().map(settled).collect())
}

fn joined(lists: &[Value]) -> Outcome<Vec<Value>> {
    let mut items = Vec::new();
    for each in lists {
        if each.is_opaque() {
            items.push(each.to_run("elements"));
        } else {
            items.extend(list(each)?.items.iter().cloned());
        }
    }
    Ok(items)
}

fn flatten(item: &Value) -> Vec<Value> {
    match (&item.kind, item.optional()) {
        (Kind::List(list), _) => list.items.iter().flat_map(flatten).collect(),
        (_, Some(like)) => flatten(like).into_iter().map(|inner| inner.doubted(item.presence())).collect(),
        // It may itself be a list.
        (Kind::Unknown(_), _) => vec![item.to_run("flatten")],
        _ => vec![item.clone()],
    }
}

/// Whether it is null or the empty string, if that is known.
fn is_blank(value: &Value) -> Option<bool> {
    match &value.kind {
        Kind::Null => Some(true),
        Kind::String(text) if text.may_be("") => value.is_known().then_some(true),
        Kind::Unknown(_) => None,
        _ => Some(false),
    }
}

fn compacted(item: &Value) -> Option<Value> {
    match is_blank(item.optional().unwrap_or(item)) {
        Some(blank) if item.is_known() => (!blank).then(|| item.to_text().unwrap_or_else(|| item.clone())),
        Some(blank) => (!blank).then(|| item.clone()),
        None => Some(item.clone().doubted(Some(&Doubt::when(item.optional().unwrap_or(item)).through("not blank")))),
    }
}

fn coalesce(call: &mut Call) -> Outcome {
    match Value::unified(call.arguments.to_vec()).iter().find(|argument| is_blank(argument) != Some(true)) {
        Some(first) if is_blank(first).is_some() => Ok(first.clone()),
        Some(first) => Err(Stop::Unknown(first.reason())),
        None => failed("every argument of `coalesce` is null or empty"),
    }
}

fn element(call: &mut Call) -> Outcome {
    let (items, mut key) = (call.list(0)?, call.value(1)?.clone());
    if key.is_known() && items.fixed == items.items.len() && items.fixed > 0 {
        key = Value::number(call.whole(1)?.rem_euclid(items.fixed as i64) as f64, call.span);
    }
    index(call.value(0)?, &key, call.span, &mut call.evaluator.doubts)
}

/// One sure match decides, whatever else is unknown.
fn any(items: &[Value], test: impl Fn(&Value) -> Outcome<bool>) -> Outcome<bool> {
    let mut doubt = None;
    for item in items {
        match test(item.optional().unwrap_or(item)) {
            Ok(true) if !item.is_run() => return Ok(true),
            Ok(false) => {}
            Ok(true) | Err(Stop::Unknown(_)) => doubt = doubt.or_else(|| Some(item.clone())),
            Err(stop) => return Err(stop),
        }
    }
    match doubt {
        Some(item) if item.is_known() => test(&item),
        Some(item) => Err(Stop::Unknown(item.reason())),
        None => Ok(false),
    }
}

fn product(call: &Call) -> Outcome {
    let mut rows = vec![Vec::new()];
    for position in 0..call.arguments.len() {
        let items = call.fixed(position)?;
        call.reserve(rows.len().saturating_mul(items.len()).saturating_mul(position + 2))?;
        let extend = |row: &Vec<Value>| {
            items.iter().map(|item| [&row[..], std::slice::from_ref(item)].concat()).collect::<Vec<_>>()
        };
        rows = rows.iter().flat_map(extend).collect();
    }
    let has_set = call.arguments.iter().any(|argument| list(argument).is_ok_and(|list| list.is_set));
    let gather = if has_set { Value::set } else { Value::list };
    Ok(gather(rows.into_iter().map(|row| Value::list(row, call.span)).collect(), call.span))
}

/// The known strings of a list.
pub(super) fn texts(value: &Value) -> Outcome<Vec<String>> {
    list(value)?.items.iter().map(known_text).collect()
}
