//! The ARNs of principals, of which parts may be unknown.

use seatrial_source::{Digest, Meaning, Node, Part, Span, Symbol, Unknown, Value};

const ROLE: &str = ":role/";
const CREATOR: &str = "the creator";
/// Stands in a [`skeleton`] for each part that is not known.
pub const HOLE: char = '…';

/// Whoever applies the files, where they do not say who that is. `profile` tells one such caller from another.
pub fn creator(profile: Option<&Node>, span: &Span) -> Node {
    let id =
        profile.map_or(Some(Digest::of([CREATOR])), |it| Some(Digest::of([CREATOR.as_bytes(), it.digest()?.as_ref()])));
    let symbol = id.map(|id| Symbol::new(id, Meaning::Attribute { address: CREATOR.into(), path: Vec::new() }));
    let unknown = Unknown { symbol, ..Unknown::new("the files do not say who creates the cluster") };
    Node::new(Value::Unknown(unknown), span.clone())
}

pub fn is_creator(arn: &Node) -> bool {
    let mut symbols = arn.as_unknown().into_iter().flat_map(Unknown::symbols);
    symbols.any(|symbol| matches!(symbol.meaning(), Meaning::Attribute { address, .. } if address == CREATOR))
}

fn parts(text: &Node) -> Vec<Part> {
    match text.as_unknown() {
        Some(unknown) if unknown.parts.is_empty() => vec![unknown.symbol.clone().map_or(Part::Hole, Part::Symbol)],
        Some(unknown) => unknown.parts.clone(),
        None => vec![Part::Text(text.as_str().unwrap_or_default().to_owned())],
    }
}

/// The text, with a mark for each part that is not known.
pub fn skeleton(text: &Node) -> String {
    parts(text).into_iter().map(|part| if let Part::Text(text) = part { text } else { HOLE.into() }).collect()
}

/// The name of the role or user, if it is wholly known.
pub fn name(arn: &Node) -> Option<String> {
    let text = skeleton(arn);
    let (_, rest) = text.split_once(ROLE).or(text.split_once(":user/"))?;
    rest.rsplit('/').next().filter(|name| !name.contains(HOLE)).map(str::to_owned)
}

pub(crate) fn is_role(arn: &Node) -> bool {
    skeleton(arn).contains(ROLE)
}

/// Whether it is a role's, and surely has a path.
pub fn has_path(arn: &Node) -> bool {
    skeleton(arn).split_once(ROLE).is_some_and(|(_, rest)| rest.contains('/'))
}

/// A role's ARN as STS reports it. Any other stays as it is.
pub fn without_path(arn: &Node) -> Node {
    let all = parts(arn);
    let texts = || {
        all.iter().enumerate().filter_map(|(at, it)| if let Part::Text(text) = it { Some((at, text)) } else { None })
    };
    let start = texts().find_map(|(at, text)| Some((at, text.split_once(ROLE)?.0)));
    let end = texts().rev().find_map(|(at, text)| Some((at, text.rsplit_once('/')?.1)));
    let Some(((first, head), (last, tail))) = start.zip(end).filter(|_| has_path(arn)) else { return arn.clone() };
    let text = format!("{head}{ROLE}{tail}");
    let value = match arn.as_unknown() {
        Some(unknown) if first > 0 || last + 1 < all.len() => Value::Unknown(Unknown::string(
            &unknown.reason,
            [&all[..first], &[Part::Text(text)], &all[last + 1..]].concat(),
        )),
        _ => Value::String(text),
    };
    Node::new(value, arn.span.clone())
}

/// Whether two ARNs surely name one principal. IAM ignores the case of a name.
pub fn is_same(one: &Node, other: &Node) -> bool {
    let [one, other] = [one, other].map(without_path);
    match one.as_str().zip(other.as_str()) {
        Some((one, other)) => one.eq_ignore_ascii_case(other),
        None => one.digest().is_some_and(|digest| Some(digest) == other.digest()),
    }
}

/// Whether two ARNs have one name, in accounts that are not known to differ.
pub fn may_be_same(one: &Node, other: &Node) -> bool {
    let account = |arn| skeleton(arn).split(':').nth(4).filter(|it| !it.contains(HOLE)).map(str::to_owned);
    let has_one_name = name(one).zip(name(other)).is_some_and(|(one, other)| one.eq_ignore_ascii_case(&other));
    has_one_name && is_role(one) == is_role(other) && account(one).zip(account(other)).is_none_or(|(a, b)| a == b)
}

/// The principal behind an IAM or an STS ARN.
pub fn of_caller(text: &str) -> Option<String> {
    let ["arn", partition, service, "", account, resource] = Vec::from_iter(text.splitn(6, ':'))[..] else {
        return None;
    };
    let resource = match (service, Vec::from_iter(resource.split('/')).as_slice()) {
        ("sts", ["assumed-role", name, ..]) | ("iam", ["role", .., name]) => format!("role/{name}"),
        ("iam", _) => resource.to_owned(),
        _ => return None,
    };
    Some(format!("arn:{partition}:iam::{account}:{resource}"))
}

/// The user name that an access entry gives by default.
pub(super) fn default_user(arn: &Node) -> Node {
    let plain = without_path(arn);
    let text = skeleton(&plain);
    let template = match text.contains(ROLE) {
        true => format!("{}/{{{{SessionName}}}}", text.replace(":iam::", ":sts::").replace(ROLE, ":assumed-role/")),
        false if text.contains(":user/") => return plain,
        false => format!("arn:{HOLE}"),
    };
    template_of(&template, plain.digest(), &arn.span)
}

/// A name with the authenticator's templates, such as `{{SessionName}}`, as the names that it may become.
pub(super) fn expanded(name: &Node) -> Node {
    let text = skeleton(name);
    if text.contains("{{") { template_of(&text, name.digest(), &name.span) } else { name.clone() }
}

fn template_of(text: &str, id: Option<Digest>, span: &Span) -> Node {
    let hole = |name: &str| {
        let meaning = Meaning::Attribute { address: name.to_owned(), path: Vec::new() };
        id.map_or(Part::Hole, |id| Part::Symbol(Symbol::new(Digest::of([id.as_ref(), name.as_bytes()]), meaning)))
    };
    let (text, mut parts) = (text.replace(HOLE, "{{unknown}}"), Vec::new());
    let mut rest = text.as_str();
    while let Some((before, (name, after))) = rest.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?))) {
        parts.extend((!before.is_empty()).then(|| Part::Text(before.to_owned())).into_iter().chain([hole(name)]));
        rest = after;
    }
    parts.extend((!rest.is_empty()).then(|| Part::Text(rest.to_owned())));
    Node::new(Value::Unknown(Unknown::string("the name depends on the caller's session", parts)), span.clone())
}

/// Whoever is of one account.
pub(super) fn anyone_of(account: &Node) -> (Node, Node) {
    let (text, id) = (skeleton(account), account.digest());
    let anyone = match account.as_unknown() {
        None => Value::String(format!("arn:aws:iam::{text}:*")),
        Some(_) => account.value.clone(),
    };
    (Node::new(anyone, account.span.clone()), template_of(&format!("arn:{HOLE}::{text}:{HOLE}"), id, &account.span))
}
