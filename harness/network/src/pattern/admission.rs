//! A stand-in for the API server's check of the strings in a custom resource.

use std::collections::HashMap;

use seatrial_source::{File, Node};
use serde_json::Value;

use super::Language;
use super::crd::{language, versions};

/// The string rules of one CustomResourceDefinition. A field whose rules cannot be matched exactly is let through.
#[derive(Debug)]
pub struct Admission {
    crd: Node,
    /// By the schema's own text, and built at first use.
    languages: HashMap<String, Option<Language>>,
}

impl Admission {
    /// The rules of this definition.
    pub fn new(crd: &Value) -> Self {
        Self { crd: Node::from_json(crd, &File::new("", "").span(0..0)), languages: HashMap::new() }
    }

    /// The message of the 422, if the object is of this definition and has a string that it refuses.
    pub fn refusal(&mut self, object: &Value) -> Option<String> {
        let (group, kind) =
            (self.crd.at(&["spec", "group"])?.as_str()?, self.crd.at(&["spec", "names", "kind"])?.as_str()?);
        let is_served = |name: &str| object["kind"] == kind && object["apiVersion"] == format!("{group}/{name}");
        let version = versions(&self.crd).into_iter().find(|version| is_served(version.name))?;

        let mut pending = vec![(String::new(), version.schema, object)];
        while let Some((path, schema, value)) = pending.pop() {
            match value {
                Value::Object(fields) => pending.extend(fields.iter().filter_map(|(name, field)| {
                    let schema = schema.at(&["properties", name]).or_else(|| schema.get("additionalProperties"))?;
                    Some((format!("{path}.{name}"), schema, field))
                })),
                Value::Array(items) => pending.extend(
                    items
                        .iter()
                        .enumerate()
                        .filter_map(|(at, item)| Some((format!("{path}[{at}]"), schema.get("items")?, item))),
                ),
                Value::String(text) => {
                    let known = self
                        .languages
                        .entry(schema.to_json().ok()?.to_string())
                        .or_insert_with(|| language(schema).ok());
                    if known.as_ref().is_some_and(|language| !language.accepts(text)) {
                        let (name, path) = (&object["metadata"]["name"], path.trim_start_matches('.'));
                        return Some(format!("{kind}.{group} {name} is invalid: {path}: Invalid value: {text:?}"));
                    }
                }
                _ => {}
            }
        }
        None
    }
}
