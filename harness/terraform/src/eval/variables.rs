//! The values of input variables.

use std::rc::Rc;

use super::{Evaluator, Instance, Outcome, Scope, settle, types, within_side};
use crate::syntax::{Block, Form};
use crate::value::{Recipe, Value};

impl Evaluator<'_> {
    pub(super) fn variable(&mut self, instance: &Rc<Instance>, block: &Block) -> Outcome {
        let name = block.labels.first().map_or("", String::as_str);
        let value = match instance.caller.as_ref().zip(instance.call_block()) {
            Some((caller, call)) => {
                let given = call.body.expr(name).map(|expr| self.argument(expr, caller)).transpose()?;
                self.or_default(given, block)?.unwrap_or_else(|| {
                    let name = format!("{}var.{name}", instance.prefix);
                    self.input(format!("`{name}` has no default, and no value is given"), &name, block)
                })
            }
            None => self.root_variable(name, block)?,
        };
        let Some(wanted) = block.body.expr("type") else { return Ok(value) };
        let mut converted = settle(types::convert(self, &value, wanted), &block.header)?;
        if converted.bulk().is_nameless {
            let mut recipe = Recipe::new("convert");
            self.spend(4 * wanted.spell(&mut recipe).len(), &block.header)?;
            converted = self.stamp(&converted, recipe.value(&value), &block.header)?;
        }
        Ok(converted.private_if(value.bulk().is_private))
    }

    fn or_default(&mut self, given: Option<Value>, block: &Block) -> Outcome<Option<Value>> {
        let nullable = !matches!(block.body.expr("nullable").map(|expr| &expr.form), Some(Form::Bool(false)));
        match given.filter(|value| nullable || !value.is_null()) {
            None => block.body.expr("default").map(|default| self.argument(default, &Scope::EMPTY)).transpose(),
            given => Ok(given),
        }
    }

    /// What is given to this root from outside the files.
    fn input(&self, reason: String, name: &str, block: &Block) -> Value {
        let mut id = Recipe::new("input").id(self.home).text(name).finish();
        id.iter_mut().for_each(|id| id.is_secret = block.is_sensitive());
        Value::unknown(reason, &block.header).named(id)
    }

    fn root_variable(&mut self, name: &str, block: &Block) -> Outcome {
        let files = self.variables.clone();
        let given = files.given.get(name);
        let is_open = self.root.open_inputs;
        let is_in_environment = self.options.set_by_environment.iter().any(|set| set == name);
        let value = match given.map(|(expr, _)| self.argument(expr, &Scope::EMPTY)).transpose()? {
            None if is_open => {
                return Ok(self.input(format!("`var.{name}` is up to the module's caller"), name, block));
            }
            None if is_in_environment => {
                let reason = format!("`TF_VAR_{name}` is set, and its value is not read (give `--var {name}=VALUE`)");
                self.input(reason, name, block)
            }
            given => self.or_default(given, block)?.unwrap_or_else(|| {
                let reason =
                    format!("`var.{name}` has no default, and no value is given (give `--var` or `--var-file`)");
                self.input(reason, name, block)
            }),
        };
        // Some file may replace that value.
        let (mut recipe, mut reason) = (Recipe::new("variable"), None);
        for file in files.unread.iter().skip(given.map_or(0, |(_, outranked)| *outranked)) {
            self.spend(4, &block.header)?;
            match file.digest {
                Some(digest) => recipe.text(digest),
                None => recipe.text(within_side(&file.path, self.options)),
            };
            reason = Some(format!("`var.{name}` may be set in `{}`, which was not read", file.path.display()));
        }
        for expr in files.possible.get(name).into_iter().flatten() {
            let other = self.argument(expr, &Scope::EMPTY)?;
            if !matches!(super::equal(&other, &value), Ok(true)) {
                recipe.value(&other);
                let file = expr.span.file().name();
                reason = Some(format!("`var.{name}` differs if `{file}` is used too (choose with `--var-file`)"));
            }
        }
        let Some(reason) = reason else { return Ok(value) };
        let mut id = recipe.id(self.home).text(name).value(&value).finish();
        id.iter_mut().for_each(|id| id.is_secret |= block.is_sensitive());
        Ok(Value::unknown(reason, &block.header).named(id))
    }
}
