//! What names stand for: variables, locals, outputs, resources and paths.

use std::path::{Component, Path};
use std::rc::Rc;

use seatrial_source::Span;

use super::{Evaluator, Instance, Outcome, Scope, Stop, index, settle, types};
use crate::syntax::{Block, Step};
use crate::value::Value;

impl Evaluator<'_> {
    /// The value that a traversal starts from, and the steps that are left.
    pub(super) fn resolve<'s>(
        &mut self,
        first: &str,
        steps: &'s [Step],
        span: &Span,
        scope: &Scope,
    ) -> Outcome<(Value, &'s [Step])> {
        if let Some(value) = scope.bound(first) {
            return Ok((value.clone(), steps));
        }
        if let Some(variables) = scope.bound("") {
            return Ok((index(variables, &Value::string(first, span), span, &mut self.doubts)?, steps));
        }
        let undeclared = || Stop::Unknown(format!("`{first}` is not declared").into());
        let instance = scope.instance.as_ref().ok_or_else(undeclared)?;
        let (name, rest) = match (first, steps) {
            ("path", [Step::Attribute(which), rest @ ..]) => {
                let path =
                    if which == "module" { relative(&instance.module.directory, &self.root) } else { ".".into() };
                return Ok((Value::string(&path, span), rest));
            }
            ("terraform" | "tofu", [Step::Attribute(which), rest @ ..]) if which == "workspace" || which == "env" => {
                let unknown =
                    || Stop::Unknown("the workspace is chosen when Terraform runs (give `--workspace`)".into());
                return Ok((Value::string(self.options.workspace.as_ref().ok_or_else(unknown)?, span), rest));
            }
            ("module", [Step::Attribute(name), rest @ ..]) => {
                return Ok((self.outputs(instance, name, rest, span)?, rest));
            }
            ("resource", [Step::Attribute(kind), Step::Attribute(name), rest @ ..]) => (format!("{kind}.{name}"), rest),
            ("data" | "ephemeral", [Step::Attribute(kind), Step::Attribute(name), rest @ ..]) => {
                (format!("{first}.{kind}.{name}"), rest)
            }
            (_, [Step::Attribute(name), rest @ ..]) => (format!("{first}.{name}"), rest),
            _ => return Err(undeclared()),
        };
        Ok((self.named(instance, &name, span)?, rest))
    }

    pub(super) fn named(&mut self, instance: &Rc<Instance>, name: &str, span: &Span) -> Outcome {
        let key = (instance.id, name.to_owned());
        match self.values.get(&key) {
            Some(Some(value)) => return Ok(value.clone()),
            Some(None) => return Ok(Value::unknown(format!("`{}{name}` refers to itself", instance.prefix), span)),
            None => {}
        }
        let Some(block) = instance.module.block(name) else {
            return Ok(Value::unknown(format!("`{}{name}` is not declared", instance.prefix), span));
        };
        self.spend(8 + name.len() / 16, span)?;
        self.values.insert(key.clone(), None);
        // A `try` around a name does not reach into its definition.
        let outer = std::mem::take(&mut self.doubts);
        let was_private = std::mem::take(&mut self.is_private);
        let outcome = match (block.kind.as_str(), block.body.expr("value")) {
            ("variable", _) => self.variable(instance, block),
            ("local" | "output", Some(expr)) => self.argument(expr, &Scope::of(instance)),
            ("resource" | "data" | "ephemeral", _) => self.resource(instance, name, block),
            _ => Err(Stop::Unknown(format!("`{name}` has no value").into())),
        };
        self.doubts = outer;
        self.is_private = was_private;
        let mut value = settle(outcome, &block.header)?;
        if block.is_sensitive() {
            value = self.hide(&value, &block.header)?;
        }
        self.values.insert(key, Some(value.clone()));
        Ok(value)
    }

    fn variable(&mut self, instance: &Rc<Instance>, block: &Block) -> Outcome {
        let name = block.labels.first().map_or("", String::as_str);
        let files = self.variables.clone();
        let given = match instance.caller.as_ref().zip(instance.call_block()) {
            Some((caller, call)) => call.body.expr(name).map(|expr| self.argument(expr, caller)),
            None => match files.given.get(name) {
                None if self.options.set_by_environment.iter().any(|set| set == name) => {
                    let reason =
                        format!("`TF_VAR_{name}` is set, and its value is not read (give `--var {name}=VALUE`)");
                    return Err(Stop::Unknown(reason.into()));
                }
                given => given.map(|expr| self.argument(expr, &Scope::EMPTY)),
            },
        };
        let nullable =
            !matches!(block.body.expr("nullable").map(|expr| &expr.form), Some(crate::syntax::Form::Bool(false)));
        let value = match (given.transpose()?.filter(|value| nullable || !value.is_null()), block.body.expr("default"))
        {
            (Some(value), _) => value,
            (None, Some(default)) => self.argument(default, &Scope::EMPTY)?,
            (None, None) => {
                let remedy = if instance.caller.is_none() { " (give `--var` or `--var-file`)" } else { "" };
                let reason = format!("`{}var.{name}` has no default, and no value is given{remedy}", instance.prefix);
                return Err(Stop::Unknown(reason.into()));
            }
        };
        for other in files.optional.get(name).filter(|_| instance.caller.is_none()).into_iter().flatten() {
            if !matches!(super::equal(&self.argument(other, &Scope::EMPTY)?, &value), Ok(true)) {
                let file = other.span.file().name();
                let reason = format!("`var.{name}` differs if `{file}` is used (choose with `--var-file`)");
                return Err(Stop::Unknown(reason.into()));
            }
        }
        match block.body.expr("type") {
            Some(wanted) => Ok(types::convert(self, &value, wanted)?.private_if(value.bulk().is_private)),
            None => Ok(value),
        }
    }
}

/// The way from one directory to another, as `path.module` gives it.
fn relative(to: &Path, from: &Path) -> String {
    let parts = |path: &Path| -> Vec<String> {
        let named = path.components().filter(|part| *part != Component::CurDir);
        named.map(|part| part.as_os_str().to_string_lossy().into_owned()).collect()
    };
    let (to, from) = (parts(to), parts(from));
    let shared = to.iter().zip(&from).take_while(|(left, right)| left == right).count();
    let way: Vec<_> = from[shared..].iter().map(|_| "..").chain(to[shared..].iter().map(String::as_str)).collect();
    if way.is_empty() { ".".into() } else { way.join("/") }
}
