//! String functions on text whose only holes are an OIDC issuer and an account, of which the form is known.
//!
//! The function is run on samples that differ in every way that real ones do, and what all results share is kept.
//! Samples cannot show that no real one holds some particular text, so what is looked for must be unable to match
//! the parts that vary.

use seatrial_source::Meaning;

use super::{Call, strings};
use crate::eval::{Outcome, Stop};
use crate::value::{Kind, Value};

/// An issuer and an account.
const SAMPLES: [[&str; 2]; 4] = [
    ["oidc.eks.us-east-1.amazonaws.com/id/0F1E2D3C4B5A69788796A5B4C3D2E1F0", "019283746556"],
    ["oidc.eks.ap-southeast-2.amazonaws.com/id/73915082467391508246739150824673", "908172635440"],
    ["oidc.eks.us-gov-west-1.amazonaws.com/id/ACEBDFFDBECAACEBDFFDBECAACEBDFFD", "564738291001"],
    ["oidc.eks.eu-central-2.amazonaws.com/id/B7B7B7B7AAAA0000FFFF9999C3C3C3C3", "333377770002"],
];
/// Every word in the name of a region is part of this.
const REGION_WORDS: &str =
    "af ap ca cn eusc de il me mx sa us gov isob isoe isof central northeast northwest southeast southwest";
/// Parts of a pattern that treat all samples as they treat every real value.
const GENERAL: [&str; 7] = ["0-9", "a-z", "A-Z", "a-f", "A-F", "{12}", "{32}"];

pub(super) fn call(call: &mut Call) -> Outcome<Option<Value>> {
    let sought = match call.name {
        "replace" | "trimprefix" | "trimsuffix" | "trim" | "startswith" | "endswith" | "strcontains" => Some(1),
        "split" | "regex" | "regexall" => Some(0),
        "substr" => None,
        _ => return Ok(None),
    };
    let Some(holes) = holes(call.arguments) else { return Ok(None) };
    if let Some(Kind::String(text)) = sought.and_then(|at| Some(call.arguments.get(at)?.to_text()?.kind))
        && !is_general(call.name, text.literal(), holes.map(|hole| hole.is_some()))
    {
        return Ok(None);
    }
    let mut results = Vec::new();
    for sample in SAMPLES {
        let fill = |hole: &Value| Value::string(sample[usize::from(hole.meant() == Meaning::Account)], &hole.span);
        let filled = |value: &Value| match &value.kind {
            Kind::String(text) => text.with_holes(fill).finish(&value.span),
            _ => value.clone(),
        };
        let arguments: Vec<_> = call.arguments.iter().map(filled).collect();
        call.reserve(arguments.iter().map(Value::size).sum())?;
        match strings::call(&mut Call { evaluator: call.evaluator, arguments: &arguments, ..*call }) {
            Ok(Some(result)) => results.push(restored(&result, sample, holes)),
            Err(refused @ Stop::Refused(_)) => return Err(refused),
            _ => return Ok(None),
        }
    }
    let why = holes.into_iter().flatten().next().map(Value::reason).unwrap_or_default();
    let shared = shared(&results.iter().collect::<Vec<_>>(), &Value::unknown(why, call.span));
    Ok(Some(shared))
}

/// The one issuer and the one account in the arguments, if nothing else in them is unknown. Two that differ may be equal.
fn holes(arguments: &[Value]) -> Option<[Option<&Value>; 2]> {
    let mut found = [None::<&Value>; 2];
    for argument in arguments.iter().filter(|argument| !argument.is_known()) {
        let Kind::String(text) = &argument.kind else { return None };
        for hole in text.holes() {
            let slot = match hole.meant() {
                Meaning::Issuer { .. } if matches!(hole.hint(), Some(crate::value::Hint::NotEmpty)) => &mut found[0],
                Meaning::Account if matches!(hole.hint(), Some(crate::value::Hint::NotEmpty)) => &mut found[1],
                _ => return None,
            };
            if slot.get_or_insert(hole).id()? != hole.id()? {
                return None;
            }
        }
    }
    found.iter().any(Option::is_some).then_some(found)
}

/// Whether what is looked for can tell no issuer or account from another, except as the samples show.
fn is_general(function: &str, sought: &str, [has_issuer, has_account]: [bool; 2]) -> bool {
    let is_pattern = function.starts_with("regex")
        || (function == "replace" && sought.len() > 1 && sought.starts_with('/') && sought.ends_with('/'));
    let mut text = sought.to_owned();
    if is_pattern {
        text = GENERAL.iter().chain(&["\\d", "\\w", "\\s", "\\S"]).fold(text, |text, part| text.replace(part, " "));
        let mut classes = text.split('[').skip(1).map(|rest| rest.split(']').next().unwrap_or_default());
        if classes.any(|class| class.contains(char::is_alphanumeric)) {
            return false;
        }
    }
    let is_hex = |letter: char| letter.is_ascii_digit() || (has_issuer && ('A'..='F').contains(&letter));
    if function == "trim" {
        return !text.contains(is_hex);
    }
    // A known account between its colons lies outside any issuer.
    let is_account = |field: &str| !has_account && field.len() == 12 && field.bytes().all(|it| it.is_ascii_digit());
    let fields: Vec<_> = text.split(':').collect();
    let fields = fields.iter().enumerate().filter(|(at, it)| !(is_account(it) && *at > 0 && at + 1 < fields.len()));
    let mut words =
        fields.flat_map(|(_, it)| it.split(|letter: char| !letter.is_ascii_alphanumeric())).filter(|it| !it.is_empty());
    !words.any(|word| {
        // A quantifier may make the last letter of a word optional.
        let least = if is_pattern && word.len() > 1 && ["?", "*"].iter().any(|it| text.contains(&format!("{word}{it}")))
        {
            &word[..word.len() - 1]
        } else {
            word
        };
        least.chars().all(is_hex) || (has_issuer && REGION_WORDS.contains(least))
    })
}

/// With the holes back in place of the samples.
fn restored(result: &Value, sample: [&str; 2], holes: [Option<&Value>; 2]) -> Value {
    let inner = |value: &Value| restored(value, sample, holes);
    match &result.kind {
        Kind::String(text) => {
            let pairs = sample.into_iter().zip(holes).filter_map(|(sample, hole)| Some((sample, hole?)));
            pairs.fold((**text).clone(), |text, (sample, hole)| text.replace(sample, hole)).finish(&result.span)
        }
        Kind::List(list) => Value::list(list.items.iter().map(inner).collect(), &result.span),
        Kind::Map(map) => map.mapped(inner).finish(&result.span),
        _ => result.clone(),
    }
}

/// What all the results agree on.
fn shared(results: &[&Value], unknown: &Value) -> Value {
    let Some(&first) = results.first() else { return unknown.clone() };
    if results.iter().all(|other| other.id() == first.id()) {
        return first.clone();
    }
    let lists: Option<Vec<_>> = results.iter().map(|it| super::list(it).ok().map(|list| &list.items)).collect();
    match lists {
        Some(lists) if lists.iter().all(|items| items.len() == lists[0].len()) => {
            let column = |at: usize| shared(&lists.iter().map(|items| &items[at]).collect::<Vec<_>>(), unknown);
            Value::list((0..lists[0].len()).map(column).collect(), &first.span)
        }
        _ if results.iter().all(|it| matches!(it.kind, Kind::String(_))) => Value::joined(&[unknown], &unknown.span),
        _ => unknown.clone(),
    }
}
