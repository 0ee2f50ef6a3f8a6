//! Terraform's JSON syntax. Without a provider's schema a nested block looks like an object, and is kept as one.

use hcl_edit::parser;
use seatrial_source::{Entry, File, InputError, Node, Value, parse_json};

use super::lower::Lowering;
use super::{Attribute, Block, Body, Expr, Form, width};
use crate::limits::{Budget, TOKEN_STEPS};

/// Parses a `.tf.json` file.
pub(crate) fn json_module(file: &File, budget: &Budget) -> Result<Body, InputError> {
    let mut module = Body::default();
    for entry in entries(&parse(file, budget)?) {
        let kind = entry.key.as_str().unwrap_or_default();
        let labels = match kind {
            "resource" | "data" | "ephemeral" => 2,
            "variable" | "output" | "module" | "provider" => 1,
            _ => 0,
        };
        blocks(kind, entry, labels, &[], budget, &mut module.blocks)?;
    }
    Ok(module)
}

/// Parses a `.tfvars.json` file, in which strings are not templates.
pub(crate) fn json_body(file: &File, budget: &Budget) -> Result<Body, InputError> {
    let attributes: Result<_, _> = entries(&parse(file, budget)?).map(|entry| attribute(entry, None)).collect();
    Ok(Body { attributes: attributes?, blocks: Vec::new() })
}

fn parse(file: &File, budget: &Budget) -> Result<Node, InputError> {
    width::within_size(file.text(), &file.span(0..0))?;
    budget.spend(file.text().len() / 4, &file.span(0..0))?;
    let root = parse_json(file)?;
    budget.spend(root.size().values * TOKEN_STEPS, &root.span)?;
    match root.value {
        Value::Map(_) => Ok(root),
        _ => Err(InputError::at(&root.span, format!("Terraform expects an object here, not {}", root.kind()))),
    }
}

/// An object stands for one body, and a list for several.
fn bodies(node: &Node) -> &[Node] {
    node.as_list().unwrap_or(std::slice::from_ref(node))
}

fn entries(node: &Node) -> impl Iterator<Item = &Entry> {
    node.as_map().unwrap_or_default().iter().filter(|entry| entry.key.as_str() != Some("//"))
}

fn blocks(
    kind: &str,
    entry: &Entry,
    labels_left: usize,
    labels: &[String],
    budget: &Budget,
    found: &mut Vec<Block>,
) -> Result<(), InputError> {
    for node in bodies(&entry.value) {
        // Every block gets its own copy of the labels.
        budget.spend(TOKEN_STEPS + (kind.len() + labels.iter().map(String::len).sum::<usize>()) / 8, &node.span)?;
        if labels_left == 0 {
            let (header, span) = (entry.key.span.clone(), node.span.clone());
            found.push(Block {
                kind: kind.into(),
                labels: labels.into(),
                header,
                span,
                body: body(kind, node, budget)?,
            });
            continue;
        }
        for inner in entries(node) {
            let labels = [labels, &[inner.key.as_str().unwrap_or_default().to_owned()]].concat();
            blocks(kind, inner, labels_left - 1, &labels, budget, found)?;
        }
    }
    Ok(())
}

fn body(kind: &str, node: &Node, budget: &Budget) -> Result<Body, InputError> {
    let mut body = Body::default();
    for entry in entries(node) {
        match (kind, entry.key.as_str().unwrap_or_default()) {
            ("variable", "type") => {
                let text = entry.value.as_str().unwrap_or_default();
                width::admit(text, false, &entry.value.span, budget)?;
                let mut lowered = attribute(entry, None)?;
                if let Ok(parsed) = parser::parse_expr(text) {
                    lowered.value = Lowering::within(text, &entry.value.span).expr(&parsed);
                }
                body.attributes.push(lowered);
            }
            ("variable", _) => body.attributes.push(attribute(entry, None)?),
            ("locals" | "output" | "module", _) => body.attributes.push(attribute(entry, Some(budget))?),
            ("terraform", "backend") => blocks("backend", entry, 1, &[], budget, &mut body.blocks)?,
            (_, "dynamic") => blocks("dynamic", entry, 1, &[], budget, &mut body.blocks)?,
            (_, name)
                if matches!((kind, name), ("dynamic", "content") | ("terraform", _)) || has_dynamic(&entry.value) =>
            {
                blocks(name, entry, 0, &[], budget, &mut body.blocks)?;
            }
            _ => body.attributes.push(attribute(entry, Some(budget))?),
        }
    }
    Ok(body)
}

/// Only a block can hold a `dynamic` block.
fn has_dynamic(node: &Node) -> bool {
    bodies(node)
        .iter()
        .flat_map(entries)
        .any(|entry| entry.key.as_str() == Some("dynamic") || has_dynamic(&entry.value))
}

fn attribute(entry: &Entry, templates: Option<&Budget>) -> Result<Attribute, InputError> {
    let name = entry.key.as_str().unwrap_or_default().to_owned();
    Ok(Attribute { name, name_span: entry.key.span.clone(), value: expr(&entry.value, templates)? })
}

fn expr(node: &Node, templates: Option<&Budget>) -> Result<Expr, InputError> {
    let form = match (&node.value, templates) {
        (Value::Null, _) => Form::Null,
        (Value::Bool(flag), _) => Form::Bool(*flag),
        (Value::Number(text), _) => Form::Number(text.parse().unwrap_or(f64::NAN)),
        (Value::String(text), Some(budget)) if text.contains("${") || text.contains("%{") => {
            width::admit(text, true, &node.span, budget)?;
            let template = parser::parse_template(text).map_err(|error| {
                InputError::at(&node.span, format!("this is not a valid template: {}", error.message()))
            })?;
            return Ok(Lowering::within(text, &node.span).bare_template(&template));
        }
        (Value::String(text), _) => Form::String(text.clone()),
        (Value::List(items), _) => {
            Form::Tuple(items.iter().map(|item| expr(item, templates)).collect::<Result<_, _>>()?)
        }
        (Value::Map(pairs), _) => {
            let pair = |entry: &Entry| Ok((expr(&entry.key, templates)?, expr(&entry.value, templates)?));
            Form::Object(pairs.iter().map(pair).collect::<Result<_, InputError>>()?)
        }
        (Value::Unknown(_), _) => Form::Opaque("this value is not known"),
    };
    Ok(Expr { form, span: node.span.clone() })
}
