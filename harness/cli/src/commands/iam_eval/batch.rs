//! `iam eval --batch`: a request a line, and a decision a line.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use seatrial_iam::{Decision, Policy, PolicyKind, PolicySet, Request};
use seatrial_source::{File, InputError, Node, Value, parse_json};

use crate::exit::{Exit, Outcome};
use crate::output;

const LONGEST_LINE: u64 = 16 << 20;
const FIELDS: [&str; 10] = [
    "action",
    "resource",
    "context",
    "principal",
    "identityPolicies",
    "boundary",
    "sessionPolicy",
    "resourcePolicy",
    "scps",
    "rcps",
];

/// `given` holds the policies of the options, each of which stands in for a field that a line lacks.
pub(super) fn run(given: &PolicySet) -> Outcome {
    let (mut input, mut out) =
        (BufReader::with_capacity(1 << 16, io::stdin().lock()), BufWriter::new(io::stdout().lock()));
    let unreadable = |error| InputError::new(format!("cannot read standard input: {error}"));
    let (mut exit, mut line) = (Exit::Pass, Vec::new());
    for number in 1_u64.. {
        line.clear();
        let length = input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).map_err(unreadable)?;
        let answer = match str::from_utf8(&line).map(|text| text.trim_start_matches('\u{FEFF}').trim()) {
            _ if length == 0 => break,
            _ if length as u64 == LONGEST_LINE && !line.ends_with(b"\n") => {
                input.skip_until(b'\n').map_err(unreadable)?;
                Err(format!("it is longer than {} MiB", LONGEST_LINE >> 20))
            }
            Ok("") => continue,
            Ok(text) => decide(text, given),
            Err(_) => Err("it is not UTF-8".to_owned()),
        };
        let written = match answer {
            Ok(decision) => writeln!(out, "{{\"decision\":\"{decision}\"}}"),
            Err(message) => {
                exit = Exit::BadInput;
                writeln!(out, "{}", serde_json::json!({ "error": format!("line {number}: {message}") }))
            }
        };
        // A caller may wait for each answer before it sends the next request.
        let written = written.and_then(|()| if input.buffer().is_empty() { out.flush() } else { Ok(()) });
        if written.is_err() {
            return output::written(written).map(|()| exit);
        }
    }
    output::written(out.flush()).map(|()| exit)
}

fn decide(line: &str, given: &PolicySet) -> Result<Decision, String> {
    let node = parse_json(&File::new("line", line)).map_err(|error| error.message)?;
    let entries = node.as_map().ok_or_else(|| format!("a request must be an object, not {}", node.kind()))?;
    for (at, name) in entries.iter().filter_map(|entry| entry.key.as_str()).enumerate() {
        // A misspelt `boundary` must not pass for none. Other fields, such as an id, are the caller's own.
        let is_near = |field: &&str| *field != name && is_misspelling(name, field);
        if let Some(field) = FIELDS.into_iter().find(is_near).filter(|_| !FIELDS.contains(&name)) {
            return Err(format!("`{name}` is not a field; did you mean `{field}`?"));
        }
        if FIELDS.contains(&name) && entries[..at].iter().any(|earlier| earlier.key.as_str() == Some(name)) {
            return Err(format!("`{name}` is repeated"));
        }
    }
    Ok(policies(&node, given)?.decide(&request(&node)?))
}

/// The same but for case, separators and a plural.
fn is_misspelling(name: &str, field: &str) -> bool {
    fn stem(text: &str) -> impl Iterator<Item = u8> {
        let stem = text.strip_suffix("ies").or(text.strip_suffix(['s', 'y'])).unwrap_or(text);
        stem.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
    }
    stem(name).eq(stem(field)) || (field == "boundary" && name.to_ascii_lowercase().contains("boundar"))
}

fn field<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    node.get(name).filter(|found| found.value != Value::Null)
}

fn request(node: &Node) -> Result<Request, String> {
    let text = |name: &str| {
        let found = field(node, name).ok_or_else(|| format!("the request has no `{name}`"))?;
        found.as_str().ok_or_else(|| format!("`{name}` must be a string, not {}", found.kind()))
    };
    let mut request = Request::new(text("action")?, text("resource")?);
    if field(node, "principal").is_some() {
        request = request.with_principal(text("principal")?);
    }
    let Some(context) = field(node, "context") else { return Ok(request) };
    for entry in context.as_map().ok_or_else(|| format!("`context` must be an object, not {}", context.kind()))? {
        let key = entry.key.as_str().unwrap_or_default();
        let scalar = |node: &Node| match &node.value {
            Value::String(text) | Value::Number(text) => Ok(text.clone()),
            Value::Bool(flag) => Ok(flag.to_string()),
            _ => Err(format!("a value of `{key}` must be a string, a number or a boolean, not {}", node.kind())),
        };
        request = match &entry.value.value {
            Value::Null => request,
            Value::List(values) => request.with_values(key, values.iter().map(scalar).collect::<Result<Vec<_>, _>>()?),
            _ => request.with_value(key, scalar(&entry.value)?),
        };
    }
    Ok(request)
}

fn policies<'a>(node: &Node, given: &'a PolicySet) -> Result<Cow<'a, PolicySet>, String> {
    let list = |node: &'_ Node, name: &str, kind| -> Result<Vec<Policy>, String> {
        let documents =
            node.as_list().ok_or_else(|| format!("`{name}` needs a list of policies, not {}", node.kind()))?;
        documents.iter().map(|document| policy(document, name, kind)).collect()
    };
    let mut set = Cow::Borrowed(given);
    for (name, found) in FIELDS.into_iter().filter_map(|name| Some((name, field(node, name)?))) {
        let levels = |kind| -> Result<Vec<_>, String> {
            let levels =
                found.as_list().ok_or_else(|| format!("`{name}` needs a list of levels, not {}", found.kind()))?;
            levels.iter().map(|level| list(level, name, kind)).collect()
        };
        match name {
            "identityPolicies" => set.to_mut().identity = list(found, name, PolicyKind::Identity)?,
            "boundary" => set.to_mut().boundary = Some(policy(found, name, PolicyKind::Boundary)?),
            "sessionPolicy" => set.to_mut().session = Some(policy(found, name, PolicyKind::Session)?),
            "resourcePolicy" => set.to_mut().resource = Some(policy(found, name, PolicyKind::Resource)?),
            "scps" => set.to_mut().scps = levels(PolicyKind::Scp)?,
            "rcps" => set.to_mut().rcps = levels(PolicyKind::Rcp)?,
            _ => {}
        }
    }
    Ok(set)
}

/// A document, or its JSON in a string.
fn policy(node: &Node, name: &str, kind: PolicyKind) -> Result<Policy, String> {
    let failed = |errors: &[InputError]| {
        format!("in `{name}`: {}", errors.iter().map(|error| error.message.as_str()).collect::<Vec<_>>().join("; "))
    };
    let inner =
        node.as_str().map(|text| parse_json(&File::new(name, text))).transpose().map_err(|error| failed(&[error]))?;
    let document = inner.as_ref().unwrap_or(node);
    let is_trust = kind == PolicyKind::Resource && PolicyKind::infer(document) == PolicyKind::Trust;
    Policy::parse(document, if is_trust { PolicyKind::Trust } else { kind }).map_err(|errors| failed(&errors))
}
