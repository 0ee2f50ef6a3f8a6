//! Templates: quoted strings, heredocs and template files, with their white space already stripped.

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::template::{self, Directive, Element, Strip};
use seatrial_source::Span;

use super::lower::{Lowering, Quoting};
use super::{Expr, Form, Loop};

#[derive(Debug, Default)]
pub(crate) struct Template {
    /// The literal text, a line at a time, so that a finding can name the line.
    pub lines: Vec<(String, Span)>,
    pub parts: Vec<Part>,
}

#[derive(Debug)]
pub(crate) enum Part {
    /// An index into `lines`.
    Literal(usize),
    Interpolation(Expr),
    If(Expr, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}

/// The template in reading order, which is the order that stripping goes by.
enum Token {
    Line(usize),
    Marker(Strip),
}

struct Reader<'a> {
    lowering: &'a Lowering<'a>,
    quoting: Quoting,
    lines: Vec<(String, Span)>,
    tokens: Vec<Token>,
}

impl Lowering<'_> {
    pub(super) fn bare_template(&self, template: &template::Template) -> Expr {
        Expr { form: self.template(template.iter(), Quoting::Bare), span: self.span(None) }
    }

    pub(super) fn template<'e>(&self, elements: impl Iterator<Item = &'e Element>, quoting: Quoting) -> Form {
        let mut reader = Reader { lowering: self, quoting, lines: Vec::new(), tokens: Vec::new() };
        let parts = reader.parts(elements, false);
        reader.strip();
        if quoting == Quoting::Flush {
            reader.flush();
        }
        Form::Template(Template { lines: reader.lines, parts })
    }
}

impl Reader<'_> {
    fn parts<'e>(&mut self, elements: impl Iterator<Item = &'e Element>, in_directive: bool) -> Vec<Part> {
        let mut parts = Vec::new();
        for element in elements {
            match element {
                Element::Literal(literal) => self.literal(literal, in_directive, &mut parts),
                Element::Interpolation(interpolation) => {
                    self.tokens.push(Token::Marker(interpolation.strip));
                    parts.push(Part::Interpolation(self.lowering.expr(&interpolation.expr)));
                }
                Element::Directive(directive) => parts.push(self.directive(directive)),
            }
        }
        parts
    }

    fn directive(&mut self, directive: &Directive) -> Part {
        let (part, end) = match directive {
            Directive::If(choice) => {
                let then = self.section(choice.if_expr.strip, &choice.if_expr.template);
                let otherwise = choice.else_expr.as_ref().map(|other| self.section(other.strip, &other.template));
                let condition = self.lowering.expr(&choice.if_expr.cond_expr);
                (Part::If(condition, then, otherwise.unwrap_or_default()), choice.endif_expr.strip)
            }
            Directive::For(each) => {
                let head = &each.for_expr;
                let over = Loop {
                    key_name: head.key_var.as_ref().map(|name| name.as_str().to_owned()),
                    value_name: head.value_var.as_str().to_owned(),
                    collection: self.lowering.expr(&head.collection_expr),
                };
                (Part::For(over, self.section(head.strip, &head.template)), each.endfor_expr.strip)
            }
        };
        self.tokens.push(Token::Marker(end));
        part
    }

    fn section(&mut self, opening: Strip, template: &template::Template) -> Vec<Part> {
        self.tokens.push(Token::Marker(opening));
        self.parts(template.iter(), true)
    }

    fn literal(&mut self, literal: &hcl_edit::Spanned<String>, in_directive: bool, parts: &mut Vec<Part>) {
        let lowering = self.lowering;
        let written = literal.span().and_then(|span| Some((span.start, lowering.text.get(span)?)));
        let mut push = |text: String, span| {
            parts.push(Part::Literal(self.lines.len()));
            self.tokens.push(Token::Line(self.lines.len()));
            self.lines.push((text, span));
        };
        match written {
            Some((mut start, written)) if self.quoting != Quoting::Quotes => {
                for line in written.split_inclusive('\n') {
                    push(
                        line.replace("$${", "${").replace("%%{", "%{"),
                        lowering.span(Some(start..start + line.len())),
                    );
                    start += line.len();
                }
            }
            // Inside a directive, hcl-edit leaves backslashes as written.
            Some((_, written)) if in_directive => {
                let text = match format!("\"{written}\"").parse() {
                    Ok(Expression::String(text)) => text.into_value(),
                    _ => literal.value().clone(),
                };
                push(text, lowering.span(literal.span()));
            }
            _ => push(literal.value().clone(), lowering.span(literal.span())),
        }
    }

    /// `~` takes the white space from the one neighbouring line.
    fn strip(&mut self) {
        for pair in self.tokens.windows(2) {
            match pair {
                [Token::Line(line), Token::Marker(strip)] if strip.strip_start() => {
                    self.lines[*line].0 = self.lines[*line].0.trim_end().to_owned();
                }
                [Token::Marker(strip), Token::Line(line)] if strip.strip_end() => {
                    self.lines[*line].0 = self.lines[*line].0.trim_start().to_owned();
                }
                _ => {}
            }
        }
    }

    /// Takes off the indent that all lines share. Blank lines have no say.
    fn flush(&mut self) {
        let (mut starts, mut indent, mut at_start) = (Vec::new(), usize::MAX, true);
        for token in &self.tokens {
            match token {
                Token::Line(line) => {
                    let text = &self.lines[*line].0;
                    if at_start && !(text.trim().is_empty() && text.ends_with('\n')) {
                        indent = indent.min(text.chars().take_while(|letter| letter.is_whitespace()).count());
                        starts.push(*line);
                    }
                    at_start = text.ends_with('\n');
                }
                Token::Marker(_) if at_start => return,
                Token::Marker(_) => {}
            }
        }
        for line in starts {
            self.lines[line].0 = self.lines[line].0.chars().skip(indent).collect();
        }
    }
}
