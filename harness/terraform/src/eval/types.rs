//! Converts a variable's value to its declared type, and fills in `optional` attributes.

use super::expression::within_limits;
use super::{Evaluator, Outcome, Scope, failed};
use crate::syntax::{Expr, Form};
use crate::value::{Doubt, Kind, Map, Recipe, Value};

pub(super) fn convert(evaluator: &mut Evaluator, value: &Value, wanted: &Expr) -> Outcome {
    let span = &value.span;
    evaluator.spend(if matches!(value.kind, Kind::Map(_)) { crate::limits::MAP_STEPS } else { 8 }, span)?;
    if let Some(like) = value.optional() {
        return Ok(convert(evaluator, like, wanted)?.doubted(value.presence()));
    }
    if value.as_secret().is_some() {
        return evaluator.in_secret(std::slice::from_ref(value), span, |it, plain| convert(it, &plain[0], wanted));
    }
    // A type in quotes is 0.11's, which converted nothing.
    let (name, inner) = match &wanted.form {
        // Defaults make it another value, which the caller names.
        Form::Call { .. } if value.is_opaque() && may_change(evaluator, wanted)? => {
            let doubt = value.presence().map(|it| Doubt::unnamed(it.reason.clone()));
            return Ok(value.clone().doubted(doubt.as_ref()).named(None));
        }
        _ if value.is_null() || value.is_opaque() => return Ok(value.clone()),
        Form::Name(name, _) => (name.as_str(), None),
        Form::Call { name, arguments, .. } => (name.as_str(), arguments.first()),
        _ => return Ok(value.clone()),
    };
    let converted = match (name, &value.kind, inner) {
        ("string", ..) => value.to_text().map_or_else(|| value.is_not("a string"), Ok)?,
        ("number" | "bool", Kind::String(_), _) if !value.is_known() => Value::unknown(value.reason(), span),
        ("number", ..) => Value::number(value.need_number()?, span),
        ("bool", ..) => Value::bool(value.need_bool()?, span),
        ("list" | "set", Kind::List(list), Some(inner)) => {
            let items = list.items.iter().map(|item| convert(evaluator, item, inner)).collect::<Outcome<_>>()?;
            if name == "set" || (list.is_set && list.fixed == 0) {
                Value::set(items, span)
            } else {
                Value::list(items, span)
            }
        }
        ("tuple", Kind::List(list), Some(Expr { form: Form::Tuple(types), .. })) if types.len() == list.items.len() => {
            let items = list.items.iter().zip(types).map(|(item, wanted)| convert(evaluator, item, wanted));
            Value::list(items.collect::<Outcome<_>>()?, span)
        }
        ("map", Kind::Map(map), Some(inner)) if !map.is_open => {
            let mut converted = Map::default();
            for (key, item) in map.pairs() {
                evaluator.spend(key.bulk().size, span)?;
                converted.insert(key.clone(), convert(evaluator, item, inner)?);
            }
            converted.finish(span)
        }
        ("object", Kind::Map(map), Some(Expr { form: Form::Object(fields), .. })) if !map.is_open => {
            object(evaluator, value, map, fields)?
        }
        _ => return Ok(value.clone()),
    };
    within_limits(Value { reference: value.reference.clone(), ..converted }, span)
}

fn may_change(evaluator: &Evaluator, wanted: &Expr) -> Outcome<bool> {
    let within = wanted.spell(&mut Recipe::new(""));
    evaluator.spend(4 * within.len(), &wanted.span)?;
    Ok(within
        .iter()
        .any(|it| matches!(&it.form, Form::Call { name, arguments, .. } if name == "set" || arguments.len() > 1)))
}

fn object(evaluator: &mut Evaluator, value: &Value, map: &Map, fields: &[(Expr, Expr)]) -> Outcome {
    let mut object = Map::default();
    for (name, wanted) in fields {
        let name = name.literal().unwrap_or_default();
        evaluator.spend(4 + map.vague().len() + name.len() / 16, &value.span)?;
        let (wanted, default, is_optional) = match &wanted.form {
            Form::Call { name, arguments, .. } if name == "optional" => {
                (arguments.first().unwrap_or(wanted), arguments.get(1), true)
            }
            _ => (wanted, None, false),
        };
        let field = match (map.get(name), map.vague_match(name), default) {
            (Some(given), _, _) if !given.is_null() || default.is_none() => given.clone(),
            (None, Some(key), _) => Value::unknown(key.reason(), &key.span),
            (_, _, Some(default)) => evaluator.argument(default, &Scope::EMPTY)?,
            _ if is_optional => Value::null(&value.span),
            _ => return failed(format!("the attribute `{name}` is required")),
        };
        let key = map.key(name).cloned().unwrap_or_else(|| Value::string(name, &field.span));
        object.insert(key, convert(evaluator, &field, wanted)?);
    }
    Ok(object.finish(&value.span))
}
