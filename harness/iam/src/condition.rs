//! One test of one context key.

use std::net::IpAddr;

use ipnet::IpNet;
use seatrial_source::Span;

use crate::listed::Listed;
use crate::operator::{Operator, Quantifier, Test};
use crate::pattern::{Mode, Pattern, Piece, Substitute};
use crate::request::{Held, Key};
use crate::text::Text;
use crate::truth::{Doubt, Truth};
use crate::{Request, scalar};

#[derive(Debug, Clone)]
pub(crate) struct Condition {
    /// From the key to the end of its values.
    pub(crate) span: Span,
    pub(crate) operator: Operator,
    pub(crate) operator_name: String,
    pub(crate) key: Key,
    pub(crate) values: Vec<Listed<Operand>>,
    /// Its statement demands with `Null` that the key has a value.
    pub(crate) is_guarded: bool,
}

/// One of a condition's values, read as its operator needs it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Operand {
    Pattern(Pattern),
    /// Under an `Arn` operator, with fewer than six fields. AWS does not say how it matches.
    ShortArn(Pattern),
    Bool(bool),
    /// A number or a date.
    Amount(i128),
    Network(IpNet),
    /// Not of the operator's type.
    Malformed,
    /// With its form, if that has an identity.
    Unknown(Option<Pattern>),
}

impl Operand {
    /// Its text, unless that was read as another type.
    pub(crate) fn pattern(&self) -> Option<&Pattern> {
        match self {
            Self::Pattern(pattern) | Self::ShortArn(pattern) | Self::Unknown(Some(pattern)) => Some(pattern),
            _ => None,
        }
    }
}

impl Condition {
    pub(crate) fn holds(&self, request: &Request) -> Truth {
        self.holds_for(request.get(&self.key.folded), request)
    }

    /// Whether it would hold with this under its key. The request supplies the variables.
    pub(crate) fn holds_for(&self, held: &Held, request: &Request) -> Truth {
        let values = match held {
            Held::Unknown => return Truth::Unknown,
            Held::Absent => return self.when_absent(),
            Held::One(value) => std::slice::from_ref(value),
            Held::Many(values) => values,
        };
        let passes = |value| self.passes(value, request);
        match (self.operator.set, values) {
            // If an empty string is a value it has to pass, and if it is an empty set the guard stops it.
            (Some(Quantifier::ForAllValues), [only]) if self.is_guarded => {
                passes(only).and(|| (!is_empty(only)).max(Truth::Unknown))
            }
            // To a set operator, an empty string is an empty set.
            (Some(Quantifier::ForAllValues), [only]) => passes(only).or(|| is_empty(only)),
            (Some(Quantifier::ForAnyValue), [only]) => passes(only).and(|| !is_empty(only)),
            (Some(Quantifier::ForAllValues), _) => Truth::all(values, passes),
            (Some(Quantifier::ForAnyValue), _) => Truth::any(values, passes),
            (None, []) => Truth::perhaps(self.operator.test == Test::Null || self.when_absent() != Truth::False),
            (None, _) if self.operator.test == Test::Null || matches!(held, Held::One(_)) => Truth::any(values, passes),
            // A plain operator on a multivalued key is unsettled, but no reading of it holds if no value passes.
            (None, _) => Truth::any(values, passes).min(Truth::Unknown),
        }
    }

    /// Whether it could hold for some key of this form.
    pub(crate) fn may_hold_under(&self, key: &Pattern, request: &Request) -> bool {
        let may_be = |name: &Key| key.matches(&Text::new(&name.folded), request) != Truth::False;
        self.when_absent() != Truth::False
            || request.has_unknown_prefix()
            || request.context().any(|(name, held)| may_be(name) && self.holds_for(held, request) != Truth::False)
    }

    pub(crate) fn when_absent(&self) -> Truth {
        let Operator { test, negated, if_exists, set } = self.operator;
        match set {
            Some(Quantifier::ForAllValues) => Truth::True,
            Some(Quantifier::ForAnyValue) => Truth::perhaps(if_exists),
            None if test == Test::Null => self.lists(true),
            None => (negated || if_exists).into(),
        }
    }

    /// For `Null`.
    pub(crate) fn lists(&self, flag: bool) -> Truth {
        Truth::any(&self.values, |listed| match listed.value {
            Operand::Bool(wanted) => (wanted == flag).into(),
            ref other => Truth::perhaps(matches!(other, Operand::Unknown(_))),
        })
    }

    /// The operator, with its negation, on one of the request's values.
    pub(crate) fn passes(&self, value: &Text, request: &Request) -> Truth {
        let Operator { test, negated, .. } = self.operator;
        if test == Test::Null {
            return self.lists(false);
        }
        // What is not of the operator's type matches nothing. Whether it then passes a negated one is not documented.
        let malformed = Truth::perhaps(negated);
        let typed = |found: Option<bool>| found.map_or(malformed.max(Truth::perhaps(value.has_hole)), Truth::from);
        let text = value.text.as_str();
        // A hole holds no colon, but what is not known of a tag's value may.
        let may_hold_colon = value.has_hole && self.key.folded.contains("tag/");
        let matched = Truth::any(&self.values, |listed| match (&listed.value, test) {
            (Operand::Pattern(pattern), _) if may_hold_colon && pattern.colons() > 0 => {
                pattern.matches(value, request).max(Truth::Unknown)
            }
            (Operand::Pattern(_), Test::Arn) if value.resource_part.is_none() => malformed,
            (Operand::Pattern(pattern), _) => pattern.matches(value, request),
            (Operand::ShortArn(pattern), _) => short_arn(pattern, value, request),
            (Operand::Bool(wanted), _) => typed(scalar::boolean(text).map(|found| found == *wanted)),
            (Operand::Amount(limit), Test::Numeric(order)) => {
                typed(scalar::number(text).map(|found| order.accepts(found.cmp(limit))))
            }
            (Operand::Amount(limit), Test::Date(order)) => {
                typed(scalar::date(text).map(|found| order.accepts(found.cmp(limit))))
            }
            (Operand::Network(network), _) => typed(text.parse().ok().map(|found: IpAddr| network.contains(&found))),
            (Operand::Amount(_) | Operand::Malformed, _) => malformed,
            (Operand::Unknown(_), _) => Truth::Unknown,
        });
        matched.negated_if(negated)
    }

    pub(crate) fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.values.iter().filter_map(|listed| match &listed.value {
            Operand::Pattern(pattern) | Operand::ShortArn(pattern) => Some(pattern),
            _ => None,
        })
    }

    /// Why it is unknown for this request.
    pub(crate) fn doubt(&self, request: &Request) -> Doubt {
        let (key, operator) = (&self.key.name, &self.operator_name);
        let unsettled = |case: String| Doubt::new(format!("AWS does not document {case}"), &self.span);
        let held = request.get(&self.key.folded);
        if *held == Held::Unknown {
            return Doubt::about_key(key, &self.span);
        }
        let in_policy = self.values.iter().find_map(Listed::doubt);
        if let Some(doubt) = in_policy.or_else(|| variable_doubt(self.patterns(), request, &self.span)) {
            return doubt;
        }
        match held {
            Held::One(value) if value.has_hole => Doubt::about_key(key, &self.span),
            Held::Many(values) if values.iter().any(|value| value.has_hole) => Doubt::about_key(key, &self.span),
            Held::Absent => unsettled(format!("`{operator}` for a request without `{key}`")),
            Held::One(value) if value.text.is_empty() && self.is_guarded => {
                unsettled(format!("`Null` beside `{operator}` for an empty string in `{key}`"))
            }
            Held::Many(values) if values.is_empty() => unsettled(format!("`{operator}` for an empty set in `{key}`")),
            Held::Many(_) if self.operator.set.is_none() => {
                unsettled(format!("`{operator}` without `ForAnyValue:` or `ForAllValues:` for the multivalued `{key}`"))
            }
            _ if self.operator.test == Test::Arn => {
                unsettled(format!("`{operator}` for an ARN with fewer than six fields"))
            }
            _ => unsettled(format!("`{operator}` for a value of another type")),
        }
    }
}

/// The first variable whose value the request does not know.
pub(crate) fn variable_doubt<'a>(
    patterns: impl Iterator<Item = &'a Pattern>,
    request: &Request,
    span: &Span,
) -> Option<Doubt> {
    let mut variables = patterns.flat_map(Pattern::variables);
    let unknown = variables.find(|variable| matches!(variable.substitute(request), Substitute::Unknown))?;
    Some(Doubt::about_key(&unknown.key.name, span))
}

fn is_empty(value: &Text) -> Truth {
    Truth::from(value.text.is_empty()).or(|| Truth::perhaps(value.text.chars().all(|found| found == crate::HOLE)))
}

/// It may be matched as plain text, or padded with stars, or match nothing.
fn short_arn(pattern: &Pattern, value: &Text, request: &Request) -> Truth {
    let substituted = pattern.variables().map(|variable| match variable.substitute(request) {
        Substitute::Text(text) => text.matches(':').count(),
        Substitute::Nothing | Substitute::Unknown => 0,
    });
    if pattern.colons() + substituted.sum::<usize>() >= 5 {
        return pattern.matches(value, request);
    }
    Truth::any(short_arn_readings(pattern), |reading| reading.matches(value, request)).min(Truth::Unknown)
}

/// Patterns that together match all that an ARN with too few fields could.
pub(crate) fn short_arn_readings(pattern: &Pattern) -> [Pattern; 2] {
    let padded = pattern.pieces.iter().cloned().chain([Piece::Text(":".to_owned()), Piece::Any]);
    [Pattern::new(pattern.pieces.clone(), Mode::Plain), Pattern::new(padded, Mode::Plain)]
}
