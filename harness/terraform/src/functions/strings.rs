//! Functions on strings.

use regex_lite::{Captures, Regex, RegexBuilder};

use super::{Call, format};
use crate::eval::{Outcome, Stop, failed};
use crate::value::{Hint, Kind, Map, Text, Value};

pub(super) fn call(call: &mut Call) -> Outcome<Option<Value>> {
    let span = call.span;
    Ok(Some(match call.name {
        "format" => format::format(call, call.arguments.get(1..).unwrap_or_default())?,
        "formatlist" => format::format_list(call)?,
        "join" => join(call)?,
        "split" => {
            let (separator, text) = (call.str(0)?, call.str(1)?);
            call.strings(text.split(separator.as_str()).filter(|part| !separator.is_empty() || !part.is_empty()))?
        }
        "replace" => replace(call)?,
        "indent" => {
            let width = usize::try_from(call.whole(0)?).or_else(|_| failed("the indent must not be negative"))?;
            call.reserve(width)?;
            let mut value = call.text(1)?;
            if let Kind::String(text) = &value.kind {
                let indented = |hole: &Value| match hole.hint() {
                    Some(Hint::NotEmpty | Hint::Coded(..)) => hole.clone(),
                    _ => Value::derived("indent", &[hole, &call.arguments[0]], hole.reason(), &hole.span),
                };
                value = text.with_holes(indented).finish(&value.span);
            }
            substitute(call, &value, "\n", &call.string(&format!("\n{}", " ".repeat(width))))?
        }
        "lower" => call.string(&call.str(0)?.to_lowercase()),
        "upper" => call.string(&call.str(0)?.to_uppercase()),
        "title" => {
            let text = call.str(0)?;
            let before = std::iter::once(' ').chain(text.chars());
            let starts_word = |before: char| !before.is_alphanumeric() && before != '_';
            let letters = before
                .zip(text.chars())
                .map(|(before, it)| if starts_word(before) { it.to_uppercase().collect() } else { it.to_string() });
            call.string(&letters.collect::<String>())
        }
        "strrev" => call.string(&call.str(0)?.chars().rev().collect::<String>()),
        "chomp" | "trimspace" => trim_space(call)?,
        "trim" => {
            let letters: std::collections::BTreeSet<_> = call.str(1)?.chars().collect();
            call.string(call.str(0)?.trim_matches(|letter| letters.contains(&letter)))
        }
        "trimprefix"
            if let (Kind::String(text), Some(start)) = (&call.value(0)?.kind, call.value(1)?.as_str())
                && text.prefix().starts_with(start) =>
        {
            text.after(start.len()).finish(span)
        }
        "trimprefix" | "trimsuffix" => {
            let (text, end) = (call.str(0)?, call.str(1)?);
            let rest = if call.name == "trimprefix" { text.strip_prefix(&end) } else { text.strip_suffix(&end) };
            call.string(rest.unwrap_or(&text))
        }
        "substr" => {
            let (text, offset, length) = (call.str(0)?, call.whole(1)?, call.whole(2)?);
            let start = if offset < 0 { (text.chars().count() as i64 + offset).max(0) } else { offset };
            let length = usize::try_from(length).unwrap_or(usize::MAX);
            call.string(&text.chars().skip(start as usize).take(length).collect::<String>())
        }
        "startswith" => Value::bool(call.str(0)?.starts_with(&call.str(1)?), span),
        "endswith" => Value::bool(call.str(0)?.ends_with(&call.str(1)?), span),
        "strcontains" => Value::bool(call.str(0)?.contains(&call.str(1)?), span),
        "regex" | "regexall" => {
            let text = call.str(1)?;
            let pattern = compile(call, &call.str(0)?, &text)?;
            let mut found = Vec::new();
            for captures in pattern.captures_iter(&text).take(if call.name == "regex" { 1 } else { usize::MAX }) {
                call.reserve(captures.len() * (2 + text.len() / 64))?;
                found.push(captured(call, &pattern, &captures));
            }
            match call.name {
                "regex" => found.pop().map_or_else(|| failed("the pattern does not match"), Ok)?,
                _ => Value::list(found, span),
            }
        }
        _ => return Ok(None),
    }))
}

fn join(call: &Call) -> Outcome {
    let separator = call.text(0)?;
    let mut items = Vec::new();
    for position in 1..call.arguments.len().max(2) {
        items.extend(call.fixed(position)?);
    }
    // `join("", x.*.arn)` is how 0.11 took the one element, and it is still that attribute.
    if let [only] = items[..]
        && let Some(text) = only.to_text()
    {
        return Ok(text);
    }
    call.reserve(items.len().saturating_mul(separator.bulk().size))?;
    let mut text = Text::default();
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            text.append(&separator);
        }
        if !text.append(item) {
            return item.is_not("a string");
        }
    }
    Ok(text.finish(call.span))
}

/// Text that has nothing to lose keeps its places, and a document keeps its holes.
fn trim_space(call: &Call) -> Outcome {
    let value = call.text(0)?;
    let Kind::String(text) = &value.kind else { return Ok(value) };
    let (start, end) = match call.name {
        "chomp" => (text.prefix(), text.suffix().trim_end_matches(['\r', '\n'])),
        _ => (text.prefix().trim_start(), text.suffix().trim_end()),
    };
    if !value.is_known() && (start.is_empty() || end.is_empty()) {
        return Ok(Value { reference: value.reference.clone(), ..Value::unknown(value.reason(), call.span) });
    }
    let from = text.prefix().len() - start.len();
    let to = text.literal().len() - (text.suffix().len() - end.len());
    Ok(Value { reference: value.reference.clone(), ..text.cut(from..to.max(from)).finish(&value.span) })
}

fn replace(call: &Call) -> Outcome {
    let from = call.str(1)?;
    if from == "https://"
        && call.value(2)?.as_str() == Some("")
        && !call.value(0)?.is_known()
        && !call.value(0)?.bulk().has_secret
    {
        return Ok(call.value(0)?.unknown_host(call.span));
    }
    let Some(pattern) = from.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        // A hole may hold what is to be replaced, or part of it.
        return substitute(call, &call.known(0).and(call.text(0))?, &from, &call.text(2)?);
    };
    let (text, to) = (call.str(0)?, call.str(2)?);
    let pattern = compile(call, pattern, &text)?;
    let groups = to.matches('$').count();
    let mut size = 0usize;
    for found in pattern.find_iter(&text) {
        call.evaluator.spend(1 + text.len() / 64, call.span)?;
        size = size.saturating_add(1 + (to.len() + groups * found.len()) / 16);
    }
    call.reserve(size)?;
    Ok(call.string(&pattern.replace_all(&text, to.as_str())))
}

fn substitute(call: &Call, value: &Value, from: &str, to: &Value) -> Outcome {
    let Kind::String(text) = &value.kind else { return value.is_not("a string") };
    call.reserve(text.literal().matches(from).count().saturating_mul(1 + to.bulk().size))?;
    if from.is_empty() {
        return Ok(call.string(&text.literal().replace("", &super::known_text(to)?)));
    }
    Ok(text.replace(from, to).finish(&value.span))
}

fn compile(call: &Call, pattern: &str, text: &str) -> Outcome<Regex> {
    // A search takes as long as the text times the compiled pattern, in which `{n}` multiplies.
    let size = if pattern.contains('{') { 2_000 } else { pattern.len().min(2_000) };
    call.evaluator.spend(200 + size.saturating_mul(text.len()) / 8, call.span)?;
    let built = RegexBuilder::new(pattern).size_limit(1 << 16).build();
    built.map_err(|_| Stop::Unknown(format!("the pattern {} is not evaluated", call.evaluator.quote(pattern)).into()))
}

fn captured(call: &Call, pattern: &Regex, captures: &Captures) -> Value {
    let group = |at| captures.get(at).map_or_else(|| Value::null(call.span), |found| call.string(found.as_str()));
    if pattern.capture_names().flatten().next().is_some() {
        let mut named = Map::default();
        pattern
            .capture_names()
            .enumerate()
            .for_each(|(at, name)| name.into_iter().for_each(|name| named.set(name, group(at))));
        return named.finish(call.span);
    }
    if captures.len() == 1 { group(0) } else { Value::list((1..captures.len()).map(group).collect(), call.span) }
}
