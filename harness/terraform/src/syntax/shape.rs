//! Expressions as operations and operands, whatever their layout and place.

use super::{Expr, Form, Part, Step, Template};
use crate::value::Recipe;

impl Expr {
    /// Adds what it does with the values of its operands.
    pub(crate) fn operation(&self, recipe: &mut Recipe) {
        match &self.form {
            Form::Null => recipe.text("null"),
            Form::Bool(flag) => recipe.text("bool").number(usize::from(*flag)),
            Form::Number(number) => recipe.text("number").text(number.to_le_bytes()),
            Form::String(text) => recipe.text("string").text(text),
            Form::Template(_) => recipe.text("template"),
            Form::Tuple(_) => recipe.text("tuple"),
            Form::Object(_) => recipe.text("object"),
            Form::Name(..) | Form::Traversal(..) => recipe.text("traversal"),
            Form::Call { name, expand_last, .. } => recipe.text("call").text(name).number(usize::from(*expand_last)),
            Form::Unary(operator, _) => recipe.text("unary").text(operator.as_str()),
            Form::Binary(operator, _) => recipe.text("binary").text(operator.as_str()),
            Form::Conditional(_) => recipe.text("conditional"),
            Form::For(it) => {
                recipe.text("for").text([it.key.is_some(), it.grouped, it.condition.is_some()].map(u8::from))
            }
            Form::Opaque(_) => recipe.id(None),
        };
    }

    /// Adds all that is written, and gives every expression within it, itself included.
    pub(crate) fn spell(&self, recipe: &mut Recipe) -> Vec<&Expr> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(&expr) = all.get(next) {
            expr.operation(recipe);
            match &expr.form {
                Form::Template(template) => spell_parts(template, &template.parts, recipe, &mut all),
                Form::Tuple(items) | Form::Call { arguments: items, .. } => all.extend(items),
                Form::Object(pairs) => all.extend(pairs.iter().flat_map(|(key, value)| [key, value])),
                Form::Name(name, steps) => spell_steps(steps, recipe.text(name), &mut all),
                Form::Traversal(start, steps) => {
                    all.push(start);
                    spell_steps(steps, recipe, &mut all);
                }
                Form::Unary(_, operand) => all.push(operand),
                Form::Binary(_, sides) => all.extend(&**sides),
                Form::Conditional(parts) => all.extend(&**parts),
                Form::For(it) => {
                    recipe.text(it.over.key_name.as_deref().unwrap_or_default()).text(&it.over.value_name);
                    all.extend([&it.over.collection, &it.value].into_iter().chain(&it.key).chain(&it.condition));
                }
                Form::Null | Form::Bool(_) | Form::Number(_) | Form::String(_) | Form::Opaque(_) => {}
            }
            recipe.number(all.len());
            next += 1;
        }
        all
    }
}

fn spell_steps<'e>(steps: &'e [Step], recipe: &mut Recipe, all: &mut Vec<&'e Expr>) {
    for step in steps {
        match step {
            Step::Attribute(name) => recipe.text(".").text(name),
            Step::LegacyIndex(at) => recipe.text(".0").text(at.to_le_bytes()),
            Step::AttributeSplat => recipe.text(".*"),
            Step::FullSplat => recipe.text("[*]"),
            Step::Index(key) => {
                all.push(key);
                recipe.text("[]")
            }
        };
    }
}

fn spell_parts<'e>(template: &Template, parts: &'e [Part], recipe: &mut Recipe, all: &mut Vec<&'e Expr>) {
    recipe.number(parts.len());
    for part in parts {
        match part {
            Part::Literal(line) => _ = recipe.text("text").text(&template.lines[*line].0),
            Part::Interpolation(expr) => {
                all.push(expr);
                recipe.text("${}");
            }
            Part::If(condition, yes, no) => {
                all.push(condition);
                [yes, no].into_iter().for_each(|branch| spell_parts(template, branch, recipe.text("if"), all));
            }
            Part::For(over, body) => {
                all.push(&over.collection);
                recipe.text("for").text(over.key_name.as_deref().unwrap_or_default()).text(&over.value_name);
                spell_parts(template, body, recipe, all);
            }
        }
    }
}
