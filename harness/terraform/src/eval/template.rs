//! Renders templates.

use std::rc::Rc;
use std::sync::Arc;

use seatrial_source::{File, Span};

use super::{Evaluator, Outcome, Scope, Stop, failed};
use crate::limits;
use crate::syntax::{self, Expr, Part, Template};
use crate::value::{Doubt, Kind, Recipe, Text, Value};

#[derive(Default)]
struct Output {
    text: Text,
    /// Why some directive in it is not known.
    doubt: Option<Arc<str>>,
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, template: &Template, span: &Span, scope: &Scope) -> Outcome {
        // `"${x}"` is x itself, of whatever type.
        if let [Part::Interpolation(only)] = &template.parts[..] {
            return self.eval(only, scope);
        }
        let mut output = Output::default();
        self.render(template, &template.parts, scope, &mut output, false)?;
        let text = output.text.finish(span);
        let Some(reason) = output.doubt else { return Ok(text) };
        // A directive can change the structure of a document, which a hole cannot stand for.
        self.operands.add(&text);
        Err(Stop::Unknown(reason))
    }

    fn render(
        &mut self,
        template: &Template,
        parts: &[Part],
        scope: &Scope,
        out: &mut Output,
        is_doubted: bool,
    ) -> Outcome<()> {
        for part in parts {
            match part {
                Part::Literal(line) => {
                    let (line, span) = &template.lines[*line];
                    self.grow(&out.text, 1 + line.len() / 16, span)?;
                    out.text.push(line, span);
                }
                Part::Interpolation(expr) => {
                    let value = self.in_turn(expr, scope, is_doubted)?;
                    self.grow(&out.text, value.bulk().size, &expr.span)?;
                    if value.is_opaque() {
                        self.doubts.raise();
                    }
                    if !out.text.append(&value) && !is_doubted {
                        return failed(format!("{} cannot be part of a string", value.type_name()));
                    }
                }
                Part::If(condition, yes, no) => {
                    let condition = self.in_turn(condition, scope, is_doubted)?;
                    if condition.is_known() {
                        self.nested(template, if condition.need_bool()? { yes } else { no }, scope, out, is_doubted)?;
                    } else {
                        let doubt = Doubt::when(&condition);
                        self.section(template, yes, scope, out, &doubt)?;
                        self.section(template, no, scope, out, &doubt.through("not"))?;
                    }
                }
                Part::For(over, body) => {
                    for (scope, doubt) in self.turns(over, scope)? {
                        match doubt {
                            Some(doubt) => self.section(template, body, &scope, out, &doubt)?,
                            None => self.nested(template, body, &scope, out, is_doubted)?,
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Renders what may be left out or repeated between two marks, so that the result's id depends on all of it.
    fn section(
        &mut self,
        template: &Template,
        parts: &[Part],
        scope: &Scope,
        out: &mut Output,
        doubt: &Doubt,
    ) -> Outcome<()> {
        out.doubt.get_or_insert_with(|| doubt.reason.clone());
        let mark = |this: &mut Self, out: &mut Output, end: &str| {
            let place = Recipe::new(end).id(doubt.id).number(out.text.literal().len()).finish();
            this.operands.add_id(place);
        };
        mark(self, out, "start");
        self.nested(template, parts, scope, out, true)?;
        mark(self, out, "end");
        Ok(())
    }

    fn nested(
        &mut self,
        template: &Template,
        parts: &[Part],
        scope: &Scope,
        out: &mut Output,
        is_doubted: bool,
    ) -> Outcome<()> {
        self.depth += 1;
        let outcome = self.render(template, parts, scope, out, is_doubted);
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
        let rendered = match self.render_with(&template, variables) {
            Err(failure @ Stop::Failed(_)) => return self.depend_on(&self.path(written), span).and(Err(failure)),
            other => other?,
        };
        let is_secret = !template.span.file().is_quotable() || self.is_variable_file(&self.path(written));
        if is_secret { self.hide(&rendered, span) } else { Ok(rendered) }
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

    fn parse_template(&mut self, file: &File) -> Outcome<Expr> {
        let parsed = syntax::parse_template(file, &self.loader.budget);
        if parsed.is_err() {
            self.spend(file.text().len() / 64, &file.span(0..0))?;
            self.operands.add_id(Recipe::new("file").text(file.text()).finish());
        }
        match parsed {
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
            Kind::Map(_) | Kind::Unknown(_) => {
                self.eval(template, &Scope { level: self.level, ..Scope::EMPTY }.with("", variables.clone()))
            }
            _ => variables.is_not("a map"),
        }
    }
}
