//! The differences that were found, grouped and put into words.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use seatrial_source::Span;

use super::excess::Question;
use super::found::{Found, Obstacle, Place, text};
use super::rules::Entries;
use crate::catalog::AccessLevel;
use crate::condition::Condition;
use crate::explain::{nearest, prose_list};
use crate::listed::Listed;
use crate::operator::Test;
use crate::request::Held;
use crate::statement::Element;
use crate::truth::Truth;
use crate::{Cited, PolicyKind, Request};

/// Access that one side allows and the other refuses: some or all of these actions, on each of these resources.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// One line: "ec2:CreateTags on * when aws:RequestTag/team is present".
    pub summary: String,
    /// As the statement has them, or `*` for `NotAction`. A star stands for what is not known.
    pub actions: Vec<String>,
    /// As the statement has them, or `*` for `NotResource` and in a trust policy. A star stands for what is not
    /// known, so that a waiver of these covers the difference.
    pub resources: Vec<String>,
    /// As the statement has them, or `*` for `NotPrincipal`. A star stands for what is not known.
    pub principals: Vec<String>,
    /// The actions of AWS's catalog that a wildcard or `NotAction` brings into it, the most powerful first.
    pub covers: Vec<String>,
    /// Of its most powerful action that the catalog lists.
    pub level: Option<AccessLevel>,
    /// The statement that the summary follows: an Allow of the side that has the access, or a Deny of the other.
    pub statement: Cited,
    /// Whether that statement is a Deny.
    pub is_deny: bool,
    /// The place in that statement of the first action.
    pub span: Span,
    /// The kind of policy that refuses it on the other side.
    pub refused_by: PolicyKind,
    /// Why the other side refuses the witness, if it allows the action at all.
    pub near_miss: Option<String>,
    /// Notes on the unknowns that may undo it, such as a policy on both sides whose text may allow it already.
    pub caveats: Vec<String>,
    /// A request that the evaluator allows on the one side and refuses on the other. A placeholder in it, such as
    /// `<account>`, stands for the value of that symbol.
    pub witness: Request,
}

impl Found<'_, '_> {
    fn places(&self) -> impl Iterator<Item = Place> {
        self.resources.iter().map(|resource| Place::new(self.rule, self.obstacle, self.action, *resource))
    }

    fn name(&self) -> Option<&str> {
        self.action.only().filter(|only| only.value.literal().is_some()).map(|only| only.text.as_str())
    }

    fn level(&self) -> Option<AccessLevel> {
        self.covers.iter().map(|action| action.level).max()
    }

    fn resource_texts(&self) -> Vec<String> {
        let mut texts: Vec<String> = self.resources.iter().map(|entry| text(*entry)).collect();
        texts.dedup();
        texts
    }

    /// All of the summary after the actions.
    fn scope(&self) -> String {
        let statement = self.rule.statement;
        let on = match &statement.resource {
            Some(element) if element.negated => format!(" on everything but {}", listed(&element.entries, "and")),
            Some(_) => format!(" on {}", self.resource_texts().join(", ")),
            None => String::new(),
        };
        let by = |element: &Element<_>| {
            format!(" by {}{}", if element.negated { "everyone but " } else { "" }, listed(&element.entries, "and"))
        };
        let conditions: Vec<String> = statement.conditions.iter().map(condition).collect();
        let when = if conditions.is_empty() { String::new() } else { format!(" when {}", conditions.join(" and ")) };
        format!("{on}{}{when}", statement.principal.as_ref().map(by).unwrap_or_default())
    }
}

fn scope(entries: Option<Entries<'_>>) -> String {
    entries.and_then(Entries::only).map_or("*", Listed::scope).to_owned()
}

fn listed<T>(entries: &[Listed<T>], conjunction: &str) -> String {
    prose_list(entries.iter().map(|listed| listed.text.clone()).collect(), conjunction)
}

fn condition(condition: &Condition) -> String {
    let (key, operator) = (&condition.key.name, &condition.operator_name);
    match (condition.operator.test, condition.lists(true), condition.lists(false)) {
        (Test::Null, Truth::True, Truth::False) => format!("{key} is absent"),
        (Test::Null, Truth::False, Truth::True) => format!("{key} is present"),
        _ => format!("{key} {operator} {}", listed(&condition.values, "or")),
    }
}

/// Named actions of one service and level share a line if they differ in the same scope. A wildcard has its own.
pub(super) fn grouped<'q, 'a>(
    question: &'q Question<'q, 'a>,
    found: Vec<Found<'q, 'a>>,
) -> Vec<(Difference, Vec<Place>)> {
    let mut places = FxHashMap::default();
    let mut groups: Vec<(String, Vec<Found<'q, 'a>>)> = Vec::new();
    for (number, one) in found.into_iter().enumerate() {
        let service = one.name().and_then(|name| name.split(':').next()).map(str::to_ascii_lowercase).ok_or(number);
        let conditions: Vec<usize> =
            one.rule.scope.iter().filter(|atom| !atom.is_resource()).map(|atom| atom.id).collect();
        let scope = one.scope();
        let place =
            *places.entry((service, one.level(), one.obstacle, conditions, scope.clone())).or_insert(groups.len());
        if place == groups.len() {
            groups.push((scope, Vec::new()));
        }
        groups[place].1.push(one);
    }
    let places = |group: &[Found<'q, 'a>]| group.iter().flat_map(Found::places).collect();
    groups.iter().filter_map(|(scope, group)| Some((difference(question, scope, group)?, places(group)))).collect()
}

fn difference<'q, 'a>(question: &'q Question<'q, 'a>, scope: &str, group: &[Found<'q, 'a>]) -> Option<Difference> {
    let first = group.first()?;
    let mut covers = first.covers.clone();
    covers.sort_by_key(|action| Reverse(action.level));
    let mut witness =
        covers.first().and_then(|action| question.realistic(first, action)).unwrap_or_else(|| first.witness.clone());
    if let Some(name) = first.name() {
        witness.set_action(name);
        covers.clear();
    }
    let mut actions: Vec<String> = group.iter().map(|found| text(Some(found.action))).collect();
    actions.sort_by_key(|name| name.to_ascii_lowercase());
    actions.dedup_by_key(|name| name.to_ascii_lowercase());
    let what = if first.action.negated {
        format!("every action but {}", listed(first.action.listed, "and"))
    } else {
        actions.join(", ")
    };
    let (refused_by, near_miss) = match first.obstacle {
        Obstacle::NoAllow(at) => {
            let layer = &question.old.layers[at];
            // Looking for it reads the whole layer, which for every difference of a huge policy would be quadratic.
            let entries = layer.allows.iter().map(|number| question.rules.rules[*number].action.test.cost());
            question.budget.next_question();
            let affordable = !question.budget.is_spent() && question.budget.spend(4 * entries.sum::<usize>()).is_ok();
            let miss = affordable.then(|| nearest(layer.kind, layer.policies, &witness)).flatten();
            (layer.kind, miss.filter(|miss| miss.has_action))
        }
        Obstacle::Deny => (first.rule.kind, None),
    };
    let mut resources: Vec<String> = first.resources.iter().map(|entry| self::scope(*entry)).collect();
    resources.dedup();
    let principals = first.rule.statement.principal.iter().flat_map(|element| match element.negated {
        true => vec!["*".to_owned()],
        false => element.entries.iter().map(|listed| listed.scope().to_owned()).collect(),
    });
    Some(Difference {
        summary: format!("{what}{scope}"),
        actions: if first.name().is_some() { actions } else { vec![self::scope(Some(first.action))] },
        resources,
        principals: principals.collect(),
        caveats: Vec::new(),
        covers: covers.iter().map(|action| action.name.clone()).collect(),
        level: first.level(),
        statement: first.rule.cited(),
        is_deny: first.obstacle == Obstacle::Deny,
        span: first.action.only().map_or(&first.rule.statement.action.span, |only| &only.span).clone(),
        refused_by,
        near_miss: near_miss.map(|miss| format!("in {}, {}", miss.statement, miss.why)),
        witness,
    })
}

/// The witness with the caller that its `aws:PrincipalArn` names.
pub(super) fn with_named_caller(witness: &Request) -> Option<Request> {
    match (witness.get("aws:principalarn"), &witness.principal) {
        (Held::One(arn), Some(_)) => Some(witness.clone().with_principal(&arn.text)),
        _ => None,
    }
}
