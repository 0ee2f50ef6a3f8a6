//! From hcl-edit's tree to ours.

use std::collections::BTreeMap;
use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey, TraversalOperator};
use hcl_edit::structure::{self, Structure};
use seatrial_source::{File, Span};

use super::{Attribute, Block, Body, Expr, For, Form, Loop, Step};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Quotes,
    /// A heredoc or a file.
    Bare,
    /// A `<<-` heredoc.
    Flush,
}

pub(super) struct Lowering<'a> {
    /// The text that was parsed.
    pub text: &'a str,
    /// Where it lies. A span of any other length stands for each of its parts, as for a string with escapes.
    place: Span,
    /// The first letters of repeated keys, by offset.
    renamed: BTreeMap<usize, u8>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(file: &'a File, renamed: BTreeMap<usize, u8>) -> Self {
        Self { text: file.text(), place: file.span(0..file.text().len()), renamed }
    }

    pub(super) fn within(text: &'a str, place: &Span) -> Self {
        Self { text, place: place.clone(), renamed: BTreeMap::new() }
    }

    pub(super) fn span(&self, bytes: Option<Range<usize>>) -> Span {
        let place = self.place.range();
        match bytes {
            Some(bytes) if place.len() == self.text.len() => {
                self.place.file().span(place.start + bytes.start..place.start + bytes.end)
            }
            _ => self.place.clone(),
        }
    }

    pub(super) fn body(&self, body: &structure::Body) -> Body {
        let mut lowered = Body::default();
        for item in body {
            match item {
                Structure::Attribute(attribute) => lowered.attributes.push(Attribute {
                    name: attribute.key.as_str().to_owned(),
                    name_span: self.span(attribute.key.span().or_else(|| attribute.value.span())),
                    value: self.expr(&attribute.value),
                }),
                Structure::Block(block) => lowered.blocks.push(self.block(block)),
            }
        }
        lowered
    }

    fn block(&self, block: &structure::Block) -> Block {
        let kind = self.span(block.ident.span());
        let last_label = block.labels.last().and_then(hcl_edit::Span::span);
        Block {
            kind: block.ident.as_str().to_owned(),
            labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
            header: last_label.map_or_else(|| kind.clone(), |label| kind.to(&self.span(Some(label)))),
            span: self.span(block.span()),
            body: self.body(&block.body),
        }
    }

    pub(super) fn expr(&self, expr: &Expression) -> Expr {
        let form = match expr {
            Expression::Null(_) => Form::Null,
            Expression::Bool(flag) => Form::Bool(*flag.value()),
            Expression::Number(number) => Form::Number(number.as_f64().unwrap_or(f64::NAN)),
            Expression::String(text) => Form::String(text.value().clone()),
            Expression::Array(items) => Form::Tuple(items.iter().map(|item| self.expr(item)).collect()),
            Expression::Object(pairs) => {
                Form::Object(pairs.iter().map(|(key, value)| (self.key(key), self.expr(value.expr()))).collect())
            }
            Expression::StringTemplate(template) => self.template(template.iter(), Quoting::Quotes),
            Expression::HeredocTemplate(heredoc) => {
                let flush =
                    expr.span().and_then(|span| self.text.get(span)).is_some_and(|text| text.starts_with("<<-"));
                self.template(heredoc.template.iter(), if flush { Quoting::Flush } else { Quoting::Bare })
            }
            Expression::Parenthesis(inner) => return self.expr(inner.inner()),
            Expression::Variable(name) => Form::Name(name.as_str().to_owned(), Vec::new()),
            Expression::Conditional(choice) => Form::Conditional(Box::new(
                [&choice.cond_expr, &choice.true_expr, &choice.false_expr].map(|part| self.expr(part)),
            )),
            Expression::FuncCall(call) => Form::Call {
                name: (call.name.namespace.iter().chain([&call.name.name]))
                    .map(|part| part.as_str())
                    .collect::<Vec<_>>()
                    .join("::"),
                arguments: call.args.iter().map(|argument| self.expr(argument)).collect(),
                expand_last: call.args.expand_final(),
            },
            Expression::Traversal(traversal) => {
                let steps = traversal.operators.iter().map(|step| self.step(step)).collect();
                match &traversal.expr {
                    Expression::Variable(name) => Form::Name(name.as_str().to_owned(), steps),
                    start => Form::Traversal(Box::new(self.expr(start)), steps),
                }
            }
            Expression::UnaryOp(unary) => Form::Unary(*unary.operator.value(), Box::new(self.expr(&unary.expr))),
            Expression::BinaryOp(binary) => {
                let sides = [self.expr(&binary.lhs_expr), self.expr(&binary.rhs_expr)];
                let span = sides[0].span.to(&sides[1].span);
                return Expr { form: Form::Binary(*binary.operator.value(), Box::new(sides)), span };
            }
            Expression::ForExpr(each) => Form::For(Box::new(For {
                over: Loop {
                    key_name: each.intro.key_var.as_ref().map(|name| name.as_str().to_owned()),
                    value_name: each.intro.value_var.as_str().to_owned(),
                    collection: self.expr(&each.intro.collection_expr),
                },
                key: each.key_expr.as_ref().map(|key| self.expr(key)),
                value: self.expr(&each.value_expr),
                grouped: each.grouping,
                condition: each.cond.as_ref().map(|condition| self.expr(&condition.expr)),
            })),
        };
        Expr { form, span: self.span(expr.span()) }
    }

    fn key(&self, key: &ObjectKey) -> Expr {
        let mut lowered = match key {
            ObjectKey::Ident(name) => {
                Expr { form: Form::String(name.as_str().to_owned()), span: self.span(key.span()) }
            }
            ObjectKey::Expression(expr) => self.expr(expr),
        };
        let original = key.span().and_then(|span| self.renamed.range(span.start..span.start + 2).next());
        if let Some((_, &letter)) = original {
            match &mut lowered.form {
                Form::String(text) => *text = std::iter::once(char::from(letter)).chain(text.chars().skip(1)).collect(),
                other => *other = Form::Opaque("this key is written twice"),
            }
        }
        lowered
    }

    fn step(&self, step: &TraversalOperator) -> Step {
        match step {
            TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().to_owned()),
            TraversalOperator::Index(index) => Step::Index(self.expr(index)),
            TraversalOperator::LegacyIndex(index) => Step::LegacyIndex(*index.value()),
            TraversalOperator::AttrSplat(_) => Step::AttributeSplat,
            TraversalOperator::FullSplat(_) => Step::FullSplat,
        }
    }
}
