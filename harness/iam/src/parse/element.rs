//! `Action`, `Resource` and `Principal`, and their Not forms.

use seatrial_source::{Digest, Entry, Node};

use super::text::Syntax;
use super::{Parser, one_or_many, shape_doubt, suggestion};
use crate::PolicyKind;
use crate::blank::Blank;
use crate::listed::Listed;
use crate::pattern::{Mode, Pattern, Piece};
use crate::principal::{Caller, Principal, is_account};
use crate::statement::Element;
use crate::trustee::Trustee;

const PRINCIPAL_TYPES: [(&str, Option<Caller>); 4] = [
    ("AWS", None),
    ("Service", Some(Caller::Service)),
    ("Federated", Some(Caller::Provider)),
    ("CanonicalUser", Some(Caller::CanonicalUser)),
];

impl Parser {
    /// An element with no entries yet, and the node that lists them.
    fn element<'a, T>(&mut self, statement: &'a Node, name: &str, wanted: bool) -> Option<(Element<T>, &'a Node)> {
        let not_name = format!("Not{name}");
        let (Entry { key, value }, negated) = match (statement.entry(name), statement.entry(&not_name)) {
            (Some(entry), None) => (entry, false),
            (None, Some(entry)) => (entry, true),
            (Some(_), Some(second)) => {
                self.refuse(&second.key.span, format!("a statement cannot have both `{name}` and `{not_name}`"), None);
                return None;
            }
            (None, None) => {
                if wanted {
                    let help =
                        (name == "Resource").then_some("for actions that name no resource, add `\"Resource\": \"*\"`");
                    self.refuse(&statement.span, format!("the statement has no `{name}`"), help);
                }
                return None;
            }
        };
        let written = if negated { &not_name } else { name };
        if !wanted || (written == "NotPrincipal" && self.kind != PolicyKind::Resource) {
            self.refuse(&key.span, format!("{} cannot have `{written}`", self.kind.with_article()), None);
            return None;
        }
        if value.as_list().is_some_and(<[Node]>::is_empty) || value.as_map().is_some_and(<[Entry]>::is_empty) {
            self.refuse(&value.span, format!("`{written}` is empty"), None);
        }
        Some((Element::new(key.span.to(&value.span), negated), value))
    }

    pub(super) fn action(&mut self, statement: &Node) -> Option<Element<Pattern>> {
        let (mut element, list) = self.element(statement, "Action", true)?;
        for node in one_or_many(list) {
            let Some(mut listed) = self.string(node, "an action", Syntax { wildcards: true, variables: false }) else {
                continue;
            };
            let text = &listed.text;
            if listed.unknown.is_none() && text != "*" && !text.contains(':') {
                let help = "write it as `service:Action`, such as `ec2:DescribeSubnets`";
                self.refuse(&node.span, format!("the action `{text}` names no service"), Some(help));
            } else if text.contains(|found: char| found.is_whitespace() || found == ',') {
                element.inert.push(listed.with(()));
            } else {
                let pieces = std::mem::take(&mut listed.value).into_iter().map(|piece| match piece {
                    Piece::Text(text) => Piece::Text(text.to_ascii_lowercase()),
                    other => other,
                });
                element.entries.push(listed.with(Pattern::new(pieces, Mode::Plain)));
            }
        }
        Some(element)
    }

    pub(super) fn resource(&mut self, statement: &Node) -> Option<Element<Pattern>> {
        let (mut element, list) = self.element(statement, "Resource", self.kind != PolicyKind::Trust)?;
        for node in one_or_many(list) {
            let Some(mut listed) = self.string(node, "a resource", Syntax { wildcards: true, variables: true }) else {
                continue;
            };
            let pattern = Pattern::arn(std::mem::take(&mut listed.value));
            let missing = 5_usize.saturating_sub(pattern.colons());
            let padded = |fields: usize| {
                let padding = std::iter::repeat_n([Piece::Text(":".to_owned()), Piece::Any], fields).flatten();
                let mark = (fields > 0 && pattern.has_hole()).then_some(Piece::Padding);
                Pattern::new(pattern.pieces.iter().cloned().chain(mark).chain(padding), Mode::Arn)
            };
            if pattern.has_hole() && !(missing == 0 && pattern.has_fixed_fields() && listed.text.starts_with("arn:")) {
                // A star would stay within one field, and this unknown may not.
                listed.starred = Some("*".to_owned());
            }
            let (text, is_arn) = (&listed.text, listed.text.starts_with("arn:"));
            if pattern.has_hole() {
                // The holes may or may not supply the missing fields.
                element.entries.extend((0..=missing).map(|fields| listed.clone().with(padded(fields))));
            } else if text == "*" || (!is_arn && self.kind == PolicyKind::Resource) {
                element.entries.push(listed.with(Pattern::new(pattern.pieces, Mode::Plain)));
            } else if !is_arn {
                self.refuse(&node.span, format!("the resource `{text}` is neither an ARN nor `*`"), None);
            } else if missing > 0 && self.kind == PolicyKind::Rcp {
                self.refuse(&node.span, format!("the ARN `{text}` has fewer than six fields"), None);
            } else if missing > 0 && self.kind == PolicyKind::Resource && !pattern.has_wildcard() {
                element.inert.push(listed.with(()));
            } else {
                if text.split_inclusive(':').take(5).any(|field| field.ends_with("*:")) {
                    element.run_on.push(Pattern::new(pattern.pieces.clone(), Mode::Plain));
                }
                element.entries.push(listed.with(padded(missing)));
            }
        }
        Some(element)
    }

    pub(super) fn principal(&mut self, statement: &Node) -> Option<Element<Trustee>> {
        let (mut element, node) = self.element(statement, "Principal", self.kind.names_principals())?;
        let whole = |value, text: &str, unknown| Listed {
            value,
            text: text.to_owned(),
            starred: Some("*".to_owned()),
            span: node.span.clone(),
            unknown,
        };
        if matches!(one_or_many(node), [only] if only.as_str() == Some("*")) {
            element.entries.push(whole(Trustee::Everyone, "*", None));
            return Some(element);
        }
        if let Some(doubt) = shape_doubt(node) {
            let label = node.as_unknown().and_then(|it| Some(it.placeholder(it.symbol.as_ref()?)));
            let id = node.digest().map(|id| Digest::of([b"principal", id.as_ref()]));
            let blank = id.map(|id| Piece::Blank(Blank::opaque(id, label.as_deref().unwrap_or("<unknown>"))));
            let anyone = Trustee::Unknown(None, Pattern::new([blank.unwrap_or(Piece::Hole)], Mode::Plain));
            element.entries.push(whole(anyone, label.as_deref().unwrap_or("…"), Some(doubt.reason)));
        }
        for (name, entry) in self.pairs(node, "a `Principal` other than `*`") {
            let Some((_, kind)) = PRINCIPAL_TYPES.iter().find(|(known, _)| *known == name) else {
                let help = suggestion(name, PRINCIPAL_TYPES.map(|(known, _)| known));
                self.refuse(&entry.key.span, format!("`{name}` is not a type of principal"), help.as_deref());
                continue;
            };
            element.entries.extend(one_or_many(&entry.value).iter().filter_map(|node| self.trustee(*kind, node)));
        }
        Some(element)
    }

    fn trustee(&mut self, kind: Option<Caller>, node: &Node) -> Option<Listed<Trustee>> {
        let mut listed = self.scalar(node, "a principal", Syntax { wildcards: false, variables: false })?;
        let text = listed.text.as_str();
        let named = Principal::from(text);
        let trustee = match kind {
            _ if listed.unknown.is_some() => {
                Trustee::Unknown(kind, Pattern::new(std::mem::take(&mut listed.value), Mode::Plain))
            }
            _ if text == "*" => kind.map_or(Trustee::Everyone, Trustee::Every),
            _ if text.contains('*') && self.is_waiver => Trustee::Starred(text.to_owned()),
            _ if text.contains('*') => {
                let help = "use `\"*\"` with an `ArnLike` condition on `aws:PrincipalArn`";
                self.refuse(&node.span, format!("the principal `{text}` has a wildcard in it"), Some(help));
                return None;
            }
            Some(kind) => Trustee::Named(Principal { kind, ..Principal::from(text) }),
            None if named.kind == Caller::Root => Trustee::Account(named.account()?.to_owned()),
            None if named.account().is_some() => Trustee::Named(named),
            // IAM shows the unique id of a user or role that has since been deleted.
            None if is_unique_id(text) => Trustee::Named(Principal { kind: Caller::User, ..named }),
            None => {
                let help = "a service goes under `Service`, and an identity provider under `Federated`";
                self.refuse(&node.span, format!("`{text}` is not an account, a user, a role or a session"), Some(help));
                return None;
            }
        };
        Some(listed.with(trustee))
    }
}

fn is_unique_id(text: &str) -> bool {
    text.len() >= 16 && !is_account(text) && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}
