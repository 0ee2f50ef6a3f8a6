//! Renders templates.

use std::rc::Rc;

use seatrial_source::{File, Span};

use super::{Evaluator, Outcome, Scope, Stop, failed};
use crate::limits;
use crate::syntax::{self, Expr, Part, Template};
use crate::value::{Kind, Text, Value};

impl Evaluator<'_> {
    pub(super) fn template(&mut self, template: &Template, span: &Span, scope: &Scope) -> Outcome {
        // `"${x}"` is x itself, of whatever type.
        if let [Part::Interpolation(only)] = &template.parts[..] {
            return self.eval(only, scope);
        }
        let mut text = Text::default();
        self.render(template, &template.parts, scope, &mut text)?;
        Ok(text.finish(span))
    }

    fn render(&mut self, template: &Template, parts: &[Part], scope: &Scope, text: &mut Text) -> Outcome<()> {
        for part in parts {
            match part {
                Part::Literal(line) => {
                    let (line, span) = &template.lines[*line];
                    self.grow(text, 1 + line.len() / 16, span)?;
                    text.push(line, span);
                }
                Part::Interpolation(expr) => {
                    let value = self.eval(expr, scope)?;
                    self.grow(text, value.bulk().size, &expr.span)?;
                    if value.is_opaque() {
                        self.doubts.raise();
                    }
                    if !text.append(&value) {
                        return failed(format!("{} cannot be part of a string", value.type_name()));
                    }
                }
                Part::If(condition, yes, no) => {
                    let chosen = if self.eval(condition, scope)?.need_bool()? { yes } else { no };
                    self.nested(template, chosen, scope, text)?;
                }
                Part::For(over, body) => {
                    for (scope, doubt) in self.turns(over, scope)? {
                        // A directive can change the structure of a document, which a hole cannot stand for.
                        doubt.map_or(Ok(()), |reason| Err(Stop::Unknown(reason)))?;
                        self.nested(template, body, &scope, text)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn nested(&mut self, template: &Template, parts: &[Part], scope: &Scope, text: &mut Text) -> Outcome<()> {
        self.depth += 1;
        let outcome = self.render(template, parts, scope, text);
        self.depth -= 1;
        outcome
    }

    fn grow(&self, text: &Text, by: usize, span: &Span) -> Outcome<()> {
        if text.size() + by > limits::VALUE_SIZE {
            return Err(limits::exceeded(span, limits::VALUE_SIZE, "elements in one value").into());
        }
        self.spend(4 * by, span)
    }

    /// `templatefile`.
    pub(crate) fn render_file(&mut self, written: &str, variables: &Value, span: &Span) -> Outcome {
        let path = self.path(written);
        let template = match self.templates.get(&path) {
            Some(template) => template.clone(),
            None => {
                let file = self.read_named(written, span)?;
                let template = Rc::new(self.parse_template(&file)?);
                self.templates.insert(path, template.clone());
                template
            }
        };
        let rendered = self.render_with(&template, variables)?;
        if self.is_variable_file(&self.path(written)) { self.hide(&rendered, span) } else { Ok(rendered) }
    }

    /// `templatestring`, and the data source `template_file`.
    pub(crate) fn render_string(&mut self, template: &Value, variables: &Value) -> Outcome {
        let Some(text) = template.as_str() else { return template.is_not("a string") };
        // Text that `file` gave is still that file. Other text has no lines of its own to point at.
        let file = template.span.file();
        if file.text() == text && !template.bulk().is_private {
            let parsed = self.parse_template(file)?;
            return self.render_with(&parsed, variables);
        }
        let lines_before = "\n".repeat(template.span.line() - 1);
        let padded = File::secret(file.name(), format!("${{\"\"{lines_before}}}{text}"));
        let parsed = self.parse_template(&padded)?;
        self.render_with(&parsed, variables)
    }

    fn parse_template(&self, file: &File) -> Outcome<Expr> {
        match syntax::parse_template(file, &self.loader.budget) {
            Err(_) if self.is_private && !self.loader.budget.is_spent() => {
                Err(Stop::Unknown("a template is not valid".into()))
            }
            Err(error) if !self.loader.budget.is_spent() => Err(Stop::Unknown(error.to_string().into())),
            parsed => Ok(parsed?),
        }
    }

    fn render_with(&mut self, template: &Expr, variables: &Value) -> Outcome {
        match &variables.kind {
            // The empty name, which no expression can spell, holds them all.
            Kind::Map(_) | Kind::Unknown(_) => self.eval(template, &Scope::EMPTY.with("", variables.clone())),
            _ => variables.is_not("a map"),
        }
    }
}
