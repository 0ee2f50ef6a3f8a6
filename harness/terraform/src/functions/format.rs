//! `format` and `formatlist`. An unknown argument leaves a hole.

use super::{Call, known_text};
use crate::eval::{Outcome, Stop, failed};
use crate::value::{Doubt, Kind, Text, Value};

pub(super) fn format(call: &Call, arguments: &[Value]) -> Outcome {
    let (specification, span) = (call.str(0)?, &call.value(0)?.span);
    let (mut text, mut rest, mut next) = (Text::default(), specification.as_str(), 0);
    while let Some((before, after)) = rest.split_once('%') {
        text.push(before, span);
        let Some(end) = after.find(|letter: char| letter.is_ascii_alphabetic() || letter == '%') else {
            return failed("the format ends within a verb");
        };
        let (mut options, verb) = (&after[..end], &after[end..=end]);
        rest = &after[end + 1..];
        if verb == "%" {
            text.push("%", span);
            continue;
        }
        if let Some((others, chosen)) = options.strip_suffix(']').and_then(|inner| inner.split_once('[')) {
            options = others;
            next = chosen.parse::<usize>().unwrap_or(0).wrapping_sub(1);
        }
        let Some(argument) = arguments.get(next) else { return failed("the format has more verbs than arguments") };
        next += 1;
        call.reserve(argument.bulk().size)?;
        if !text.append(&formatted(call, options, verb, argument)?) {
            return argument.is_not("a string");
        }
    }
    text.push(rest, span);
    Ok(text.finish(call.span))
}

fn formatted(call: &Call, options: &str, verb: &str, argument: &Value) -> Outcome {
    let is_collection = matches!(argument.kind, Kind::List(_) | Kind::Map(_) | Kind::Null);
    match (options, verb) {
        ("#", "v") => return Ok(argument.json().finish(call.span)),
        ("", "v") if is_collection => return Ok(argument.json().finish(call.span)),
        ("", "v") if matches!(argument.kind, Kind::Number(it) if it != 0.0 && !(1e-4..1e6).contains(&it.abs())) => {}
        ("", "s" | "v") => return Ok(argument.clone()),
        ("", "q") => {
            return Ok(argument.to_text().map_or_else(|| argument.clone(), |text| text.json().finish(call.span)));
        }
        _ if !argument.is_known() => return Ok(Value::unknown(argument.reason(), call.span)),
        _ => {}
    }
    let unsupported = || {
        let shown = call.evaluator.quote(&format!("%{options}{verb}"));
        Stop::Unknown(format!("the format {shown} is not evaluated").into())
    };
    let numbers = options.trim_start_matches(['-', '0']);
    let flags = &options[..options.len() - numbers.len()];
    let (width, precision) = numbers.split_once('.').map_or((numbers, None), |(width, digits)| (width, Some(digits)));
    let number = |digits: &str| match digits.parse::<u8>() {
        _ if digits.is_empty() => Ok(0),
        Ok(number) if !digits.starts_with('+') => Ok(usize::from(number)),
        _ => Err(unsupported()),
    };
    let (width, precision) = (number(width)?, precision.map(number).transpose()?);
    let whole = || {
        argument
            .need_number()
            .and_then(|it| if it.fract() == 0.0 { Ok(it as i64) } else { failed("a whole number is needed") })
    };
    let body = match (verb, precision) {
        ("s", _) => known_text(argument)?.chars().take(precision.unwrap_or(usize::MAX)).collect(),
        ("t", None) => argument.need_bool()?.to_string(),
        ("d", None) => whole()?.to_string(),
        ("x", None) if whole()? >= 0 => format!("{:x}", whole()?),
        ("f", _) => format!("{:.*}", precision.unwrap_or(6), argument.need_number()?),
        _ => return Err(unsupported()),
    };
    call.reserve(1 + (width + body.len()) / 16)?;
    Ok(call.string(&match (flags, body.strip_prefix('-').filter(|_| verb != "s")) {
        ("", _) => format!("{body:>width$}"),
        ("0", Some(digits)) => format!("-{digits:0>0$}", width.saturating_sub(1)),
        ("0", None) => format!("{body:0>width$}"),
        ("-", _) => format!("{body:<width$}"),
        _ => return Err(unsupported()),
    }))
}

pub(super) fn format_list(call: &Call) -> Outcome {
    let arguments = call.arguments.get(1..).unwrap_or_default();
    if let Some(unknown) = arguments.iter().find(|argument| argument.is_opaque()) {
        // It may be a list of any length, and then the other lists have that length too.
        let one = |argument: &Value| match argument.kind {
            Kind::List(_) | Kind::Unknown(_) => argument.any_element(unknown.reason(), call.span),
            _ => argument.clone(),
        };
        let like = format(call, &arguments.iter().map(one).collect::<Vec<_>>())?;
        let each = arguments.iter().filter(|it| it.is_opaque() || matches!(it.kind, Kind::List(_)));
        let doubt = each.fold(None, |all, it| Doubt::both(all.as_ref(), Some(&Doubt::each(it, "formatlist"))));
        let doubt = doubt.map(|doubt| Doubt { reason: unknown.reason(), ..doubt });
        return Ok(Value::list(vec![like.doubted(doubt.as_ref())], call.span));
    }
    let lists: Vec<_> = arguments.iter().filter_map(|argument| super::list(argument).ok()).collect();
    if lists.len() > 1
        && let Some(run) = lists.iter().flat_map(|list| &list.items).find(|item| item.is_run())
    {
        return Err(Stop::Unknown(run.reason()));
    }
    let length = lists.first().map_or(1, |list| list.items.len());
    if lists.iter().any(|list| list.items.len() != length) {
        return failed("the lists differ in length");
    }
    call.reserve(length.saturating_mul(call.value(0)?.bulk().size + arguments.len()))?;
    let row = |position: usize| {
        let mut doubt = None;
        let mut pick = |argument: &Value| {
            let item = super::list(argument).map_or(argument, |list| &list.items[position]);
            doubt = doubt.take().or_else(|| item.presence().cloned());
            let any = || if item.is_run() { item.any_element(item.reason(), call.span) } else { item.clone() };
            item.optional().cloned().unwrap_or_else(any)
        };
        let picked: Vec<_> = arguments.iter().map(&mut pick).collect();
        Ok(format(call, &picked)?.doubted(doubt.as_ref()))
    };
    Ok(Value::list((0..length).map(row).collect::<Outcome<_>>()?, call.span))
}
