//! Functions on numbers and IPv4 prefixes.

use std::net::Ipv4Addr;

use super::Call;
use crate::Value;
use crate::eval::{Outcome, Stop, failed};

pub(super) fn call(call: &mut Call) -> Outcome<Option<Value>> {
    let number = |position| call.value(position)?.need_number();
    let fold = |values: &[Value], combine: fn(f64, f64) -> f64| {
        let numbers = values.iter().map(Value::need_number).collect::<Outcome<Vec<_>>>()?;
        numbers.into_iter().reduce(combine).map_or_else(|| failed("at least one number is needed"), Ok)
    };
    let result = match call.name {
        "abs" => number(0)?.abs(),
        "ceil" => number(0)?.ceil(),
        "floor" => number(0)?.floor(),
        "signum" if number(0)? == 0.0 => 0.0,
        "signum" => number(0)?.signum(),
        "pow" => number(0)?.powf(number(1)?),
        "min" => fold(call.arguments, f64::min)?,
        "max" => fold(call.arguments, f64::max)?,
        "sum" => fold(call.fixed(0)?, |left, right| left + right)?,
        "range" => return range(call).map(Some),
        "cidrsubnet" | "cidrhost" => return within_prefix(call).map(Some),
        _ => return Ok(None),
    };
    Ok(Some(Value::number(result, call.span)))
}

fn range(call: &Call) -> Outcome {
    let numbers = call.arguments.iter().map(Value::need_number).collect::<Outcome<Vec<_>>>()?;
    let towards = |start, end| if end < start { -1.0 } else { 1.0 };
    let (start, end, step) = match numbers[..] {
        [end] => (0.0, end, towards(0.0, end)),
        [start, end] => (start, end, towards(start, end)),
        [start, end, step] if step != 0.0 => (start, end, step),
        _ => return failed("`range` takes an end, a start and an end, or those and a step"),
    };
    let count = ((end - start) / step).ceil();
    if !(0.0..=1024.0).contains(&count) {
        return failed("`range` gives at most 1024 numbers, and its step must lead to its end");
    }
    call.reserve(count as usize)?;
    Ok(Value::list(
        (0..count as usize).map(|at| Value::number(start + step * at as f64, call.span)).collect(),
        call.span,
    ))
}

fn within_prefix(call: &Call) -> Outcome {
    let prefix = call.str(0)?;
    if prefix.contains(':') {
        return Err(Stop::Unknown(format!("`{}` is evaluated only for IPv4", call.name).into()));
    }
    let parsed = prefix.split_once('/').and_then(|(address, length)| {
        Some((
            address.parse::<Ipv4Addr>().ok()?,
            length.parse::<i64>().ok().filter(|length| (0..=32).contains(length))?,
        ))
    });
    let Some((address, length)) = parsed else {
        return failed(format!("{} is not a prefix", call.evaluator.quote(&prefix)));
    };
    let size = 1i64 << (32 - length);
    let at = |offset: i64| Ipv4Addr::from_bits(((i64::from(address.to_bits()) & -size) + offset) as u32);
    if call.name == "cidrhost" {
        let host = call.whole(1)?;
        return match (-size..size).contains(&host) {
            true => Ok(call.string(&at(host.rem_euclid(size)).to_string())),
            false => failed("the prefix has no such host"),
        };
    }
    let (bits, subnet) = (call.whole(1)?, call.whole(2)?);
    if !(0..=32 - length).contains(&bits) || !(0..1 << bits).contains(&subnet) {
        return failed("the prefix has no such subnet");
    }
    Ok(call.string(&format!("{}/{}", at(subnet * (size >> bits)), length + bits)))
}
