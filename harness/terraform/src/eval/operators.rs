//! Operators and conditionals, over values that may be unknown.

use seatrial_source::Span;

use super::{Evaluator, Outcome, Scope, Stop, failed};
use crate::syntax::{BinaryOperator as Op, Expr, UnaryOperator};
use crate::value::{Doubt, Hint, Kind, Map, Value};

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: &Expr, span: &Span, scope: &Scope) -> Outcome {
        let operand = self.eval(operand, scope)?;
        Ok(match operator {
            UnaryOperator::Not => Value::bool(!operand.need_bool()?, span),
            UnaryOperator::Neg => Value::number(-operand.need_number()?, span),
        })
    }

    pub(super) fn binary(&mut self, operator: Op, [left, right]: &[Expr; 2], span: &Span, scope: &Scope) -> Outcome {
        let left = self.eval(left, scope)?;
        if matches!(operator, Op::And | Op::Or) {
            return self.logic(operator == Op::Or, &left, right, span, scope);
        }
        let right = self.eval(right, scope)?;
        if left.bulk().has_secret || right.bulk().has_secret {
            return self
                .in_secret(&[left, right], span, |this, plain| this.combine(operator, &plain[0], &plain[1], span));
        }
        self.combine(operator, &left, &right, span)
    }

    fn combine(&self, operator: Op, left: &Value, right: &Value, span: &Span) -> Outcome {
        self.spend(left.bulk().size.min(right.bulk().size), span)?;
        if matches!(operator, Op::Eq | Op::NotEq) {
            return Ok(Value::bool(identical(left, right)? == (operator == Op::Eq), span));
        }
        if let (Some(Hint::AtLeast(least)), Some(bound)) = (left.hint(), right.as_number())
            && (*least > bound || (*least == bound && matches!(operator, Op::GreaterEq | Op::Less)))
            && matches!(operator, Op::Greater | Op::GreaterEq | Op::Less | Op::LessEq)
        {
            return Ok(Value::bool(matches!(operator, Op::Greater | Op::GreaterEq), span));
        }
        let (left, right) = (left.need_number()?, right.need_number()?);
        Ok(match operator {
            Op::Less => Value::bool(left < right, span),
            Op::LessEq => Value::bool(left <= right, span),
            Op::Greater => Value::bool(left > right, span),
            Op::GreaterEq => Value::bool(left >= right, span),
            Op::Plus => Value::number(left + right, span),
            Op::Minus => Value::number(left - right, span),
            Op::Mul => Value::number(left * right, span),
            Op::Div => Value::number(left / right, span),
            _ => Value::number(left % right, span),
        })
    }

    /// `||` is decided by a true on either side, and `&&` by a false.
    fn logic(&mut self, decisive: bool, left: &Value, right: &Expr, span: &Span, scope: &Scope) -> Outcome {
        if left.as_bool() == Some(decisive) {
            return Ok(Value::bool(decisive, span));
        }
        let right = if left.is_known() { self.eval(right, scope)? } else { self.perhaps(right, scope)? };
        if right.as_bool() == Some(decisive) {
            return Ok(Value::bool(decisive, span));
        }
        left.need_bool()?;
        Ok(Value::bool(right.need_bool()?, span))
    }

    pub(super) fn conditional(&mut self, [condition, yes, no]: &[Expr; 3], span: &Span, scope: &Scope) -> Outcome {
        let condition = self.eval(condition, scope)?;
        if condition.is_known() {
            return self.eval(if condition.need_bool()? { yes } else { no }, scope);
        }
        let (yes, no) = (self.perhaps(yes, scope)?, self.perhaps(no, scope)?);
        self.spend(4 * (yes.bulk().size + no.bulk().size), span)?;
        Ok(either(&yes, &no, &Doubt::when(&condition), span))
    }
}

/// What is known of a value that is one of two: the first if the condition holds.
pub(super) fn either(one: &Value, other: &Value, condition: &Doubt, span: &Span) -> Value {
    let (reason, otherwise) = (&condition.reason, condition.through("not"));
    if one.is_known() && other.is_known() && one.order(other).is_eq() && one.reference == other.reference {
        return one.clone();
    }
    match (&one.kind, &other.kind) {
        (Kind::List(one), Kind::List(other)) => {
            let sides = [(one, condition), (other, &otherwise)].into_iter();
            let items =
                sides.flat_map(|(list, doubt)| list.items.iter().map(move |it| it.clone().doubted(Some(doubt))));
            let items = items.collect();
            if (one.is_set || other.is_set) && [one, other].iter().all(|it| it.is_set || it.items.is_empty()) {
                Value::set(items, span)
            } else {
                Value::list(items, span)
            }
        }
        (Kind::Map(one), Kind::Map(other)) if !one.is_open && !other.is_open => {
            let mut map = Map::default();
            for (side, doubt) in [(one, condition), (other, &otherwise)] {
                side.pairs().for_each(|(key, value)| map.insert(key.clone().doubted(Some(doubt)), value.clone()));
            }
            map.finish(span)
        }
        (Kind::Number(1.0), Kind::Number(0.0)) => Value::hinted(reason.clone(), Hint::OneIf(condition.clone()), span),
        (Kind::Number(0.0), Kind::Number(1.0)) => Value::hinted(reason.clone(), Hint::OneIf(otherwise.clone()), span),
        (Kind::String(_), Kind::String(_)) => {
            let unknown = Value::unknown(reason.clone(), span);
            unknown.to_text().unwrap_or(unknown)
        }
        _ => Value::unknown(reason.clone(), span),
    }
}

/// `==`, which also compares types. Those of collections are not tracked.
fn identical(left: &Value, right: &Value) -> Outcome<bool> {
    let same = equal(left, right)?;
    if same && matches!(left.kind, Kind::List(_) | Kind::Map(_)) {
        return Err(turns_on_types(right));
    }
    Ok(same)
}

fn turns_on_types(side: &Value) -> Stop {
    Stop::Unknown(format!("the comparison at {} turns on the types of its sides", side.span).into())
}

/// A conditional or a collection may have made a string of a number or a boolean, and 0.11 always did.
pub(crate) fn equal(left: &Value, right: &Value) -> Outcome<bool> {
    let depends_on_types = match (&left.kind, &right.kind) {
        (Kind::String(_), Kind::Bool(_)) | (Kind::Bool(_), Kind::String(_)) => left.as_bool() == right.as_bool(),
        (Kind::String(_), Kind::Number(_)) | (Kind::Number(_), Kind::String(_)) => {
            left.as_number() == right.as_number()
        }
        _ => false,
    };
    if depends_on_types {
        return Err(turns_on_types(right));
    }
    let (vague, other) = match (left.is_known(), right.is_known()) {
        (true, true) => return Ok(left.order(right).is_eq()),
        (false, _) => (left, right),
        (true, false) => (right, left),
    };
    let differ = match (&vague.kind, &other.kind) {
        (Kind::Unknown(unknown), Kind::Number(number)) => {
            matches!(unknown.hint, Hint::AtLeast(least) if least > *number)
        }
        (Kind::Unknown(_), _) | (_, Kind::Unknown(_)) => false,
        (Kind::String(text), Kind::String(_)) => other.as_str().is_some_and(|known| !text.may_be(known)),
        (Kind::List(list), Kind::List(known)) => other.is_known() && list.fixed > known.items.len(),
        _ => vague.type_name() != other.type_name(),
    };
    if differ { Ok(false) } else { Err(Stop::Unknown(vague.reason())) }
}

impl Value {
    /// Why it is not of the type that is needed.
    pub(crate) fn is_not<T>(&self, needed: &str) -> Outcome<T> {
        match self.kind {
            Kind::Unknown(_) | Kind::String(_) if !self.is_known() => Err(Stop::Unknown(self.reason())),
            _ => failed(format!("{needed} is needed, not {}", self.type_name())),
        }
    }

    pub(crate) fn need_bool(&self) -> Outcome<bool> {
        // 0.11 wrote booleans as numbers.
        let numeric = || self.as_number().filter(|number| [0.0, 1.0].contains(number)).map(|number| number == 1.0);
        self.as_bool().or_else(numeric).map_or_else(|| self.is_not("a boolean"), Ok)
    }

    pub(crate) fn need_number(&self) -> Outcome<f64> {
        self.as_number().map_or_else(|| self.is_not("a number"), Ok)
    }
}
