//! Where unknowns get their ids. An operation notes what it works on, and any unknown that it makes is named after
//! that. So a function need do nothing to be sound, unless it looks at something other than its operands.

use seatrial_source::Span;

use super::{Evaluator, Outcome, Scope, Stop, settle};
use crate::syntax::{Expr, Form};
use crate::value::{Id, Recipe, Value};

/// Past this many, an operation's operands are folded into one, so that a long loop holds no more of them.
const HELD: usize = 1_024;

enum Operand {
    /// Its id is worked out only if it is needed.
    Value(Value),
    Id(Option<Id>),
}

/// The operands of every operation under evaluation.
#[derive(Default)]
pub(crate) struct Operands {
    all: Vec<Operand>,
    /// Where those of the innermost start.
    first: usize,
}

/// The operation that waits for the innermost one.
#[must_use]
pub(super) struct Outer(usize);

impl Operands {
    pub(super) fn open(&mut self) -> Outer {
        Outer(std::mem::replace(&mut self.first, self.all.len()))
    }

    pub(super) fn close(&mut self, outer: Outer) {
        self.all.truncate(std::mem::replace(&mut self.first, outer.0));
    }

    pub(super) fn add(&mut self, value: &Value) {
        self.push(Operand::Value(value.clone()));
    }

    /// With `None`, what the operation gives will equal nothing.
    pub(crate) fn add_id(&mut self, id: Option<Id>) {
        self.push(Operand::Id(id));
    }

    fn push(&mut self, operand: Operand) {
        if self.all.len() - self.first >= HELD {
            let folded = self.recipe("operands").finish();
            self.all.truncate(self.first);
            self.all.push(Operand::Id(folded));
        }
        self.all.push(operand);
    }

    pub(crate) fn recipe(&self, operation: &str) -> Recipe {
        let mut recipe = Recipe::new(operation);
        let own = &self.all[self.first..];
        recipe.number(own.len());
        for operand in own {
            match operand {
                Operand::Value(value) => recipe.value(value),
                Operand::Id(id) => recipe.id(*id),
            };
        }
        recipe
    }
}

impl Evaluator<'_> {
    /// Ends the operation of an expression, and makes its outcome an operand of the one that waits for it.
    pub(super) fn conclude(&mut self, expr: &Expr, outcome: Outcome, outer: Outer) -> Outcome {
        let operation = |this: &Self| {
            let mut recipe = this.operands.recipe("expression");
            expr.operation(&mut recipe);
            recipe
        };
        // A traversal names what it makes step by step, and must not name what it only passes on.
        let is_traversal = matches!(expr.form, Form::Name(..) | Form::Traversal(..));
        let outcome = match outcome {
            Ok(value) if value.bulk().is_nameless && !is_traversal => self.stamp(&value, &operation(self), &expr.span),
            other => other,
        };
        let operand = match &outcome {
            Ok(value) if !self.doubts.is_raised() => Operand::Value(value.clone()),
            // Under `try`, it also matters when it fails.
            Ok(value) => Operand::Id(operation(self).text("may fail").value(value).finish()),
            Err(_) => Operand::Id(operation(self).text("fails").finish()),
        };
        let is_hashed = matches!(operand, Operand::Id(_));
        self.operands.close(outer);
        self.operands.push(operand);
        outcome.and_then(|value| self.spend(if is_hashed { 8 } else { 0 }, &expr.span).map(|()| value))
    }

    pub(crate) fn stamp(&self, value: &Value, operation: &Recipe, span: &Span) -> Outcome {
        let Some(id) = operation.finish().filter(|_| value.bulk().is_nameless) else { return Ok(value.clone()) };
        self.spend(8 + 8 * value.size(), span)?;
        Ok(value.stamped(Some(id)))
    }

    /// The unknown in place of an expression that has just failed. It failed before it came to all of its operands, and
    /// Terraform may not fail, so the id is made of all that is written and all that this names.
    pub(super) fn failure(&mut self, expr: &Expr, scope: &Scope, stop: Stop) -> Outcome {
        let unknown = settle(Err(stop), &expr.span)?;
        let mut recipe = Recipe::new("failure");
        if let Some(Operand::Id(id)) = self.operands.all.last() {
            recipe.id(*id);
        }
        let (outer, doubts) = (self.operands.open(), std::mem::take(&mut self.doubts));
        let within = expr.spell(&mut recipe);
        self.spend(8 * within.len() + expr.span.range().len() / 16, &expr.span)?;
        for inner in within {
            let Form::Name(name, steps) = &inner.form else { continue };
            match self.resolve(name, steps, &inner.span, scope) {
                Ok((value, _)) => _ = recipe.value(&value),
                Err(refused @ Stop::Refused(_)) => return Err(refused),
                Err(_) => {}
            }
        }
        self.operands.close(outer);
        self.doubts = doubts;
        Ok(unknown.named(recipe.finish()))
    }
}
