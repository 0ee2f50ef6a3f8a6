//! The one syntax tree that native files, JSON files and templates are all lowered to.

mod json;
mod lower;
mod parse;
mod shape;
mod template;
mod width;

pub(crate) use hcl_edit::expr::{BinaryOperator, UnaryOperator};
pub(crate) use json::{json_body, json_module};
pub(crate) use parse::{parse_body, parse_template};
use seatrial_source::Span;
pub(crate) use template::{Part, Template};

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub(crate) struct Attribute {
    pub name: String,
    pub name_span: Span,
    pub value: Expr,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    /// The kind and the labels.
    pub header: Span,
    pub span: Span,
    pub body: Body,
}

#[derive(Debug)]
pub(crate) struct Expr {
    pub form: Form,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Form {
    Null,
    Bool(bool),
    Number(f64),
    String(String),
    Template(Template),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// A name and the steps taken from it; they are resolved together, as in `data.a.b`.
    Name(String, Vec<Step>),
    Traversal(Box<Expr>, Vec<Step>),
    Call {
        name: String,
        arguments: Vec<Expr>,
        expand_last: bool,
    },
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
    /// Valid, but not understood here: the reason.
    Opaque(&'static str),
}

#[derive(Debug)]
pub(crate) enum Step {
    Attribute(String),
    Index(Expr),
    /// `.0`
    LegacyIndex(u64),
    /// `.*`, which covers only the dotted steps after it.
    AttributeSplat,
    /// `[*]`, which covers every step after it.
    FullSplat,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expr,
}

#[derive(Debug)]
pub(crate) struct For {
    pub over: Loop,
    pub key: Option<Expr>,
    pub value: Expr,
    pub grouped: bool,
    pub condition: Option<Expr>,
}

impl Block {
    /// Its kind, or that of the blocks that a `dynamic` one gives.
    pub(crate) fn written_type(&self) -> &str {
        self.labels.first().filter(|_| self.kind == "dynamic").unwrap_or(&self.kind)
    }

    /// Whether it is a variable or an output whose value Terraform does not show.
    pub(crate) fn is_sensitive(&self) -> bool {
        let is_on =
            |flag: &Expr| !matches!(flag.form, Form::Bool(false) | Form::Null) && flag.literal() != Some("false");
        matches!(self.kind.as_str(), "variable" | "output")
            && ["sensitive", "ephemeral"].into_iter().filter_map(|name| self.body.expr(name)).any(is_on)
    }
}

impl Body {
    pub(crate) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub(crate) fn expr(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.value)
    }

    /// An argument of the `lifecycle` block, which the JSON syntax writes as an object.
    pub(crate) fn lifecycle(&self, name: &str) -> Option<&Expr> {
        let block = self.blocks.iter().find(|block| block.kind == "lifecycle");
        block.and_then(|block| block.body.expr(name)).or_else(|| self.expr("lifecycle")?.field(name))
    }

    /// An argument that Terraform requires to be a literal string.
    pub(crate) fn literal(&self, name: &str) -> Option<&str> {
        self.expr(name)?.literal()
    }
}

impl Expr {
    pub(crate) fn literal(&self) -> Option<&str> {
        match &self.form {
            Form::String(text) => Some(text),
            _ => None,
        }
    }

    /// A name such as `aws.west`, bare or in the quotes that 0.11 asked for.
    pub(crate) fn dotted(&self) -> Option<String> {
        match &self.form {
            Form::String(text) => Some(text.clone()),
            Form::Name(name, steps) => steps.iter().try_fold(name.clone(), |name, step| match step {
                Step::Attribute(next) => Some(format!("{name}.{next}")),
                _ => None,
            }),
            _ => None,
        }
    }

    /// A resource's or a module's address, as this crate writes one.
    pub(crate) fn address(&self) -> Option<String> {
        let Form::Name(name, steps) = &self.form else { return self.literal().map(str::to_owned) };
        steps.iter().try_fold(name.clone(), |name, step| match step {
            Step::Attribute(next) => Some(format!("{name}.{next}")),
            Step::LegacyIndex(at) => Some(format!("{name}[{at}]")),
            Step::Index(Expr { form: Form::Number(at), .. }) => Some(format!("{name}[{at}]")),
            Step::Index(key) => Some(format!("{name}[{:?}]", key.literal()?)),
            Step::AttributeSplat | Step::FullSplat => None,
        })
    }

    /// The value under a literal key of an object.
    pub(crate) fn field(&self, name: &str) -> Option<&Expr> {
        let Form::Object(pairs) = &self.form else { return None };
        pairs.iter().find(|(key, _)| key.literal() == Some(name)).map(|(_, value)| value)
    }
}
