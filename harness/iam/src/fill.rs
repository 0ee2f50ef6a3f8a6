//! A policy with a placeholder for each symbol, read as plain text that equals nothing else.

use seatrial_source::Placeholders;

use crate::blank::{Blank, Shape};
use crate::condition::{Condition, Operand};
use crate::listed::Listed;
use crate::operator::Test;
use crate::pattern::{Mode, Pattern, Piece};
use crate::principal::{Caller, Principal};
use crate::request::{Held, Key};
use crate::statement::Statement;
use crate::text::Text;
use crate::trustee::Trustee;
use crate::{HOLE, Request};

pub(crate) struct Filler {
    names: Placeholders,
    /// Which blanks it fills. A string with any other stays unknown.
    fills: fn(&Blank) -> bool,
}

impl Filler {
    pub(crate) fn new(fills: fn(&Blank) -> bool) -> Self {
        Self { names: Placeholders::default(), fills }
    }

    fn pattern(&mut self, pattern: &Pattern) -> Option<Pattern> {
        if !pattern.has_hole() || !pattern.is_identified() || !pattern.blanks().all(self.fills) {
            return None;
        }
        let pieces = pattern.pieces.iter().map(|piece| match piece {
            Piece::Blank(blank) => Piece::Text(self.names.of(blank.id, &blank.label).to_owned()),
            other => other.clone(),
        });
        let is_short = pattern.mode == Mode::Arn && pattern.colons() < 5;
        Some(Pattern::new(pieces, if is_short { Mode::Plain } else { pattern.mode }))
    }

    /// Its actions stay as they are, since a request cannot have an unknown one.
    pub(crate) fn statement(&mut self, statement: &Statement) -> Statement {
        let mut filled = statement.clone();
        if let Some(element) = &mut filled.resource {
            element.entries.retain_mut(|listed| {
                let pattern = self.pattern(&listed.value);
                let is_padding = pattern.as_ref().is_some_and(|it| it.pieces.contains(&Piece::Padding));
                listed.settle(pattern);
                !is_padding
            });
        }
        for listed in filled.principal.iter_mut().flat_map(|element| &mut element.entries) {
            listed.settle(self.trustee(&listed.value));
        }
        for (key, mut condition) in std::mem::take(&mut filled.unkeyed) {
            match self.pattern(&key) {
                Some(name) => {
                    condition.key = Key::new(name.prefix());
                    filled.conditions.push(condition);
                }
                None => filled.unkeyed.push((key, condition)),
            }
        }
        filled.conditions.iter_mut().for_each(|condition| self.condition(condition));
        if filled.provisos.is_empty() && filled.unkeyed.is_empty() {
            filled.doubt = None;
        }
        filled
    }

    fn trustee(&mut self, trustee: &Trustee) -> Option<Trustee> {
        let Trustee::Unknown(kind, pattern) = trustee else { return None };
        let name = self.pattern(pattern)?.prefix().to_owned();
        let named = Principal::from(&name);
        Some(match (kind, &pattern.pieces[..]) {
            (Some(kind), _) => Trustee::Named(Principal { kind: *kind, name: Text::new(name) }),
            (None, [Piece::Blank(only)]) if only.shape == Shape::Account => Trustee::Account(name),
            _ if named.kind == Caller::Root => Trustee::Account(named.account()?.to_owned()),
            _ if named.account().is_some() => Trustee::Named(named),
            _ => Trustee::Named(Principal { kind: Caller::User, name: Text::new(name) }),
        })
    }

    /// A placeholder is no ARN, address or boolean, so it is compared as text.
    fn condition(&mut self, condition: &mut Condition) {
        let are_all_unknown = condition.values.iter().all(|listed| matches!(listed.value, Operand::Unknown(Some(_))));
        let is_typed = are_all_unknown && matches!(condition.operator.test, Test::IpAddress | Test::Bool);
        for listed in &mut condition.values {
            let filled = match &listed.value {
                Operand::Pattern(pattern) | Operand::ShortArn(pattern) => self.pattern(pattern),
                Operand::Unknown(Some(pattern)) if is_typed => self.pattern(pattern),
                _ => None,
            };
            if filled.is_some() && !matches!(listed.value, Operand::Pattern(_)) {
                condition.operator.test = Test::StringLike;
            }
            listed.settle(filled.map(Operand::Pattern));
        }
    }

    /// The request with holes for its placeholders, which a policy that was not filled can be asked about.
    pub(crate) fn emptied(&self, request: &Request) -> Request {
        let holed = |text: &str| self.names.replace(text, &HOLE.to_string());
        let arn = |text: &str, start: String| match holed(text) {
            holed if holed.starts_with(HOLE) => start + &holed,
            holed => holed,
        };
        let resource = arn(request.resource(), format!("arn:{HOLE}:{HOLE}:{HOLE}:{HOLE}:"));
        let mut emptied = Request::new(request.action(), resource);
        emptied.principal = request.principal.as_ref().map(|caller| match caller.kind {
            Caller::User => arn(&caller.name.text, format!("arn:{HOLE}:iam::{HOLE}:role/")).into(),
            kind => Principal { kind, name: Text::new(holed(&caller.name.text)) },
        });
        for (key, held) in request.context() {
            let is_known = |value: &Text| holed(&value.text) == value.text;
            let held = match held {
                Held::One(value) if is_known(value) => held.clone(),
                Held::Many(values) if values.iter().all(is_known) => held.clone(),
                _ => Held::Unknown,
            };
            emptied = emptied.with(Key::new(holed(&key.name)), held);
        }
        emptied
    }
}

impl<T> Listed<T> {
    fn settle(&mut self, value: Option<T>) {
        if let Some(value) = value {
            (self.value, self.unknown) = (value, None);
        }
    }
}
