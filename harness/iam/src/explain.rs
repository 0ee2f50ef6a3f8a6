//! The evidence behind a decision.

use std::fmt;

use seatrial_source::Span;

use crate::condition::{Condition, variable_doubt};
use crate::decide::Votes;
use crate::listed::Listed;
use crate::operator::Test;
use crate::principal::Naming;
use crate::request::Held;
use crate::statement::{Effect, Element, Statement};
use crate::text::Text;
use crate::truth::{Doubt, Truth};
use crate::{Decision, Policy, PolicyKind, PolicySet, Request};

/// A decision and what led to it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    pub decision: Decision,
    /// The Allow statements that matched, or for an explicit denial the Deny statements.
    pub statements: Vec<Cited>,
    /// For a denial, the kind of policy that AWS would name.
    pub denied_by: Option<PolicyKind>,
    /// For an implicit denial, the Allow of that kind of policy that came nearest.
    pub nearest: Option<NearMiss>,
    /// For an unknown decision, why.
    pub doubts: Vec<Doubt>,
}

/// A statement in a policy. It displays as "statement `Sid`", or "statement 3" if it has no Sid.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cited {
    pub span: Span,
    pub sid: Option<String>,
    /// Its place in the policy, from one.
    pub number: usize,
    pub kind: PolicyKind,
}

/// An Allow that does not apply.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NearMiss {
    pub statement: Cited,
    /// The entry or condition that missed.
    pub span: Span,
    /// A clause: "the request has no `aws:RequestTag/team`, which `StringEquals` needs".
    pub why: String,
    /// Whether the statement has the action, and missed on something else.
    pub has_action: bool,
}

impl Cited {
    pub(crate) fn new(kind: PolicyKind, position: usize, statement: &Statement) -> Self {
        Self { span: statement.span.clone(), sid: statement.sid.clone(), number: position + 1, kind }
    }
}

impl fmt::Display for Cited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.sid {
            Some(sid) => write!(f, "statement `{sid}`"),
            None => write!(f, "statement {}", self.number),
        }
    }
}

impl Explanation {
    /// For a denial, AWS's closing words: "because no identity-based policy allows the ACTION action".
    pub fn denial_reason(&self, action: &str) -> Option<String> {
        let kind = self.denied_by?;
        Some(match self.decision {
            Decision::ExplicitDeny => format!("with an explicit deny in {}", kind.with_article()),
            _ => format!("because no {kind} allows the {action} action"),
        })
    }
}

impl PolicySet {
    /// Decides a request as [`PolicySet::decide`] does, and gathers the evidence.
    pub fn explain(&self, request: &Request) -> Explanation {
        let votes = self.votes(request);
        let decision = votes.decision();
        let mut found =
            Explanation { decision, statements: Vec::new(), denied_by: None, nearest: None, doubts: Vec::new() };
        match decision {
            Decision::Allow => found.statements = self.matching(Effect::Allow, request),
            Decision::ExplicitDeny => {
                found.statements = self.matching(Effect::Deny, request);
                found.denied_by = found.statements.first().map(|cited| cited.kind);
            }
            Decision::ImplicitDeny => {
                let kind = self.lacking(&votes, request);
                found.denied_by = Some(kind);
                self.layers(request, |layer, policies| {
                    if layer == kind && found.nearest.is_none() && self.allows(policies, request) == Truth::False {
                        found.nearest = nearest(kind, policies, request);
                    }
                });
            }
            Decision::Unknown => found.doubts = self.doubts(&votes, request),
        }
        found
    }

    fn applies(&self, statement: &Statement, effect: Effect, request: &Request) -> Truth {
        Truth::from(statement.may(effect))
            .and(|| statement.action_matches(request))
            .and(|| statement.scope_matches(request))
            .and(|| match effect {
                Effect::Allow => statement.grants_to(Naming::Account, request),
                Effect::Deny => statement.denies_to(request, self.has_boundary()),
            })
    }

    fn allows(&self, policies: &[Policy], request: &Request) -> Truth {
        Truth::any(numbered(policies), |(_, statement)| self.applies(statement, Effect::Allow, request))
    }

    fn matching(&self, effect: Effect, request: &Request) -> Vec<Cited> {
        let mut cited = Vec::new();
        self.layers(request, |kind, policies| {
            let matching = numbered(policies).filter(|(_, own)| self.applies(own, effect, request) == Truth::True);
            cited.extend(matching.map(|(position, statement)| Cited::new(kind, position, statement)));
        });
        cited
    }

    /// The first kind of policy, in AWS's order, whose Allow is missing.
    fn lacking(&self, votes: &Votes, request: &Request) -> PolicyKind {
        let [to_account, to_role, _] = votes.resource;
        let needs_resource_policy = votes.needs_resource_policy || votes.same_account == Truth::False;
        if votes.scps == Truth::False {
            PolicyKind::Scp
        } else if needs_resource_policy && to_account == Truth::False {
            self.resource_kind(request)
        } else if votes.identity == Truth::False && to_role.min(votes.same_account) == Truth::False {
            PolicyKind::Identity
        } else if votes.boundary == Truth::False {
            PolicyKind::Boundary
        } else {
            PolicyKind::Session
        }
    }

    fn doubts(&self, votes: &Votes, request: &Request) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        let mut first_policy = None;
        self.layers(request, |kind, policies| {
            first_policy = first_policy.or(policies.first());
            // An Allow in doubt does not matter beside one that is sure, unless it may name the caller more closely.
            let allow_matters = votes.allowed() == Truth::Unknown
                && kind != PolicyKind::Rcp
                && (kind.names_principals() || self.allows(policies, request) == Truth::Unknown);
            for (_, statement) in numbered(policies) {
                let in_doubt = |effect| self.applies(statement, effect, request) == Truth::Unknown;
                if in_doubt(Effect::Deny) || (allow_matters && in_doubt(Effect::Allow)) {
                    doubts.extend(statement_doubts(statement, request));
                }
            }
        });
        if let (true, Some(policy)) = (doubts.is_empty(), first_policy) {
            doubts.push(Doubt::new("it is not known how the caller stands to the resource's account", policy.span()));
        }
        doubts.dedup();
        doubts
    }
}

fn numbered(policies: &[Policy]) -> impl Iterator<Item = (usize, &Statement)> {
    policies.iter().flat_map(|policy| policy.statements().iter().enumerate())
}

/// Why a statement may or may not apply.
pub(crate) fn statement_doubts(statement: &Statement, request: &Request) -> Vec<Doubt> {
    fn in_policy<T>(element: &Element<T>) -> Option<Doubt> {
        element.entries.iter().find_map(Listed::doubt)
    }
    let mut doubts: Vec<Doubt> = statement.doubt.iter().cloned().collect();
    if statement.action_matches(request) == Truth::Unknown {
        doubts.extend(in_policy(&statement.action));
    }
    if let Some(element) = statement.resource.as_ref().filter(|_| statement.resource_matches(request) == Truth::Unknown)
    {
        let doubt = in_policy(element).or_else(|| variable_doubt(element.values(), request, &element.span));
        doubts.push(doubt.unwrap_or_else(|| {
            let resource = request.resource.shown();
            let reason = match !request.resource.has_hole && element.may_run_on(request) {
                true => format!("`{resource}` matches only if a `*` runs on past a colon, which AWS does not settle"),
                false => format!("the resource `{resource}` is only partly known"),
            };
            Doubt::new(reason, &element.span)
        }));
    }
    let principal = [statement.grants_to(Naming::Account, request), statement.denies_to(request, false)];
    if let Some(element) = statement.principal.as_ref().filter(|_| principal.contains(&Truth::Unknown)) {
        doubts.push(in_policy(element).unwrap_or_else(|| Doubt::new("the caller is not known", &element.span)));
    }
    let undecided = statement.conditions.iter().filter(|condition| condition.holds(request) == Truth::Unknown);
    doubts.extend(undecided.map(|condition| condition.doubt(request)));
    doubts
}

/// A statement with the action is nearest. Among those without, it is one that would apply if it listed the action,
/// and lists one most like it.
pub(crate) fn nearest(kind: PolicyKind, policies: &[Policy], request: &Request) -> Option<NearMiss> {
    let candidates = numbered(policies).filter(|(_, statement)| statement.may(Effect::Allow));
    let ranked = candidates.filter_map(|(position, statement)| {
        let has_action = statement.may_have_action(request);
        let likeness = if has_action { 0 } else { likest_action(statement, request)?.0 };
        let elements = [statement.grants_to(Naming::Account, request), statement.resource_matches(request)];
        let elements = elements.iter().filter(|matched| **matched == Truth::False).count();
        let conditions = failed_conditions(statement, request).count();
        Some(((!has_action, elements, conditions, std::cmp::Reverse(likeness)), position, statement))
    });
    let ((lacks_action, ..), position, statement) = ranked.min_by_key(|(rank, ..)| *rank)?;
    let (span, why) = if lacks_action { action_miss(statement, request) } else { other_miss(statement, request) }?;
    Some(NearMiss { statement: Cited::new(kind, position, statement), span, why, has_action: !lacks_action })
}

/// The entry of the request's service that is most like its action, and how alike they are.
fn likest_action<'a>(statement: &'a Statement, request: &Request) -> Option<(usize, (&'a str, &'a Span))> {
    let action = &request.folded_action;
    let service = action.split_inclusive(':').next()?;
    let entries = statement.action.entries.iter().map(|listed| (listed.text.as_str(), &listed.span));
    let inert = statement.action.inert.iter().map(|listed| (listed.text.as_str(), &listed.span));
    let scored = entries.chain(inert).filter_map(|entry| {
        let text = entry.0.trim().to_ascii_lowercase();
        let shared = text.bytes().zip(action.bytes()).take_while(|(a, b)| a == b).count();
        text.starts_with(service).then_some((shared, entry))
    });
    scored.min_by_key(|(shared, _)| std::cmp::Reverse(*shared))
}

fn action_miss(statement: &Statement, request: &Request) -> Option<(Span, String)> {
    let action = request.action();
    if statement.action.negated {
        let listed = statement.action.entries.iter().find(|own| own.value.matches_action(request) == Truth::True)?;
        return Some((listed.span.clone(), format!("`NotAction` leaves out `{action}`")));
    }
    let (_, (text, span)) = likest_action(statement, request)?;
    Some((span.clone(), format!("it lists `{text}`, but not `{action}`")))
}

fn other_miss(statement: &Statement, request: &Request) -> Option<(Span, String)> {
    if let Some(element) = &statement.principal
        && statement.grants_to(Naming::Account, request) == Truth::False
    {
        let caller = request.principal.as_ref().map(ToString::to_string).unwrap_or_default();
        let why = if element.negated {
            format!("`NotPrincipal` leaves out `{caller}`")
        } else {
            format!("it names {}, but the caller is `{caller}`", quoted(&element.entries, "and"))
        };
        return Some((element.span.clone(), why));
    }
    if let Some(element) = &statement.resource
        && statement.resource_matches(request) == Truth::False
    {
        let resource = request.resource.shown();
        let why = if element.negated {
            format!("`NotResource` leaves out `{resource}`")
        } else if resource == "*" {
            format!("`{}` names no resource here, so only `\"Resource\": \"*\"` matches it", request.action())
        } else {
            format!("its `Resource` does not match `{resource}`")
        };
        return Some((element.span.clone(), why));
    }
    let condition = failed_conditions(statement, request).next()?;
    Some((condition.span.clone(), condition_miss(condition, request)))
}

pub(crate) fn failed_conditions<'a>(
    statement: &'a Statement,
    request: &Request,
) -> impl Iterator<Item = &'a Condition> {
    let unkeyed = statement.unkeyed.iter().filter(|(key, condition)| !condition.may_hold_under(key, request));
    let known = statement.conditions.iter().filter(|condition| condition.holds(request) == Truth::False);
    known.chain(unkeyed.map(|(_, condition)| condition))
}

pub(crate) fn condition_miss(condition: &Condition, request: &Request) -> String {
    let (key, operator) = (&condition.key.name, &condition.operator_name);
    let tested = format!("`{operator}` {}", quoted(&condition.values, "or"));
    match request.get(&condition.key.folded) {
        Held::Absent | Held::Unknown => format!("the request has no `{key}`, which this `{operator}` condition needs"),
        _ if condition.operator.test == Test::Null => {
            format!("the request has `{key}`, which this `Null` condition forbids")
        }
        Held::One(value) => format!("`{key}` is `{}`, which fails {tested}", value.shown()),
        Held::Many(values) => {
            let values: Vec<String> = values.iter().map(Text::shown).collect();
            format!("`{key}` is `[{}]`, which fails {tested}", values.join(", "))
        }
    }
}

/// "`a`, `b` or 3 more".
pub(crate) fn quoted<T>(entries: &[Listed<T>], conjunction: &str) -> String {
    prose_list(entries.iter().map(|listed| format!("`{}`", listed.text)).collect(), conjunction)
}

/// "a, b and c", cut short after three.
pub(crate) fn prose_list(mut items: Vec<String>, conjunction: &str) -> String {
    const SHOWN: usize = 3;
    if items.len() > SHOWN + 1 {
        let more = items.split_off(SHOWN).len();
        items.push(format!("{more} more"));
    }
    match items.pop() {
        None => "nothing".to_owned(),
        Some(only) if items.is_empty() => only,
        Some(last) => format!("{} {conjunction} {last}", items.join(", ")),
    }
}
