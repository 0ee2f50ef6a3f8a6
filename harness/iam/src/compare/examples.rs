//! Words that make a witness look like a real request. They are tried first, and decide nothing.

use crate::catalog;
use crate::pattern::{Pattern, Piece};

pub(super) const ACCOUNT: &str = "123456789012";
pub(super) const OTHER_ACCOUNT: &str = "111122223333";
const ROLE: &str = "arn:aws:iam::123456789012:role/example";

/// Resources that the action takes.
pub(super) fn resources(folded_action: &str) -> Vec<String> {
    let arns = catalog::action(folded_action).into_iter().flat_map(catalog::Action::example_arns);
    let arns: Vec<String> = arns.map(str::to_owned).collect();
    if arns.is_empty() { vec!["*".to_owned()] } else { arns }
}

/// The role whose trust policy it is.
pub(super) fn role() -> Vec<String> {
    vec![ROLE.to_owned()]
}

/// Two values of the kind that a key holds.
pub(super) fn values(folded_key: &str) -> Vec<String> {
    let ends = |endings: &[&str]| !folded_key.contains("tag/") && endings.iter().any(|end| folded_key.ends_with(end));
    let pair = if ends(&["account", "accountid", "owner"]) {
        [ACCOUNT, OTHER_ACCOUNT]
    } else if ends(&["arn", "permissionsboundary"]) {
        [ROLE, "arn:aws:iam::123456789012:role/other"]
    } else if ends(&["region"]) {
        ["us-east-1", "eu-west-1"]
    } else if ends(&["service", "servicename", "calledvia", "calledviafirst", "calledvialast"]) {
        ["ec2.amazonaws.com", "lambda.amazonaws.com"]
    } else if ends(&["orgid"]) {
        ["o-a1b2c3d4e5", "o-f6g7h8i9j0"]
    } else if ends(&[":sub"]) {
        ["system:serviceaccount:default:example", "system:serviceaccount:other:example"]
    } else {
        ["example", "other"]
    };
    pair.map(str::to_owned).into()
}

/// An action that the entry matches and that AWS may add one day.
pub(super) fn action(entry: &str) -> String {
    let (service, name) = entry.split_once(':').unwrap_or(("*", "*"));
    format!("{}:{}", service.replace('*', "example"), name.replace('*', "Example")).replace('?', "x")
}

/// The pattern with a likely word for each wildcard.
pub(super) fn filled(pattern: &Pattern) -> String {
    let mut word = String::new();
    for piece in &pattern.pieces {
        let field = (word.starts_with("arn:") && word.ends_with(':')).then(|| word.matches(':').count());
        word.push_str(match (piece, field) {
            (Piece::Text(text), _) => text,
            (Piece::One, _) => "x",
            (_, Some(1)) => "aws",
            (_, Some(3)) => "us-east-1",
            (_, Some(4)) => ACCOUNT,
            (_, None) if word == "arn:aws" => "",
            _ => "example",
        });
    }
    word
}

/// Words that differ from this one in one respect.
pub(super) fn variants(word: &str) -> Vec<String> {
    let swaps =
        [("example", "other"), (ACCOUNT, OTHER_ACCOUNT), ("us-east-1", "eu-west-1"), ("arn:aws:", "arn:aws-cn:")];
    let swapped = swaps.into_iter().map(|(usual, other)| word.replace(usual, other));
    let longer = ["2", "/example"].map(|end| format!("{word}{end}"));
    if word == "*" {
        vec!["arn:aws:example:us-east-1:123456789012:example".to_owned()]
    } else {
        swapped.chain(longer).collect()
    }
}
