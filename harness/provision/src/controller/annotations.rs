//! Reads annotations as one release does: it is blind to those that came later.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::failure::{Outcome, invalid};
use super::release::Release;
use super::vocabulary::Vocabulary;
use crate::port::Pairs;

/// An object's annotations under one prefix, by the rest of their name.
#[derive(Clone)]
pub(super) struct Annotations<'a> {
    prefix: &'static str,
    values: Vec<(&'a str, &'a str)>,
}

impl<'a> Annotations<'a> {
    pub(super) fn of(object: &'a Value, vocabulary: &Vocabulary, release: Release) -> Self {
        let values = (object["metadata"]["annotations"].as_object().into_iter().flatten())
            .filter_map(|(key, value)| Some((key.strip_prefix(vocabulary.prefix)?, value.as_str()?)))
            .filter(|(name, _)| vocabulary.find(name).is_some_and(|word| release >= word.since))
            .collect();
        Self { prefix: vocabulary.prefix, values }
    }

    /// These, and where they are silent, the others.
    pub(super) fn over(mut self, others: &Self) -> Self {
        self.values.extend(&others.values);
        self
    }

    pub(super) fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    pub(super) fn text(&self, name: &str) -> Option<&'a str> {
        self.values.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
    }

    pub(super) fn list(&self, name: &str) -> Option<Vec<String>> {
        self.text(name).map(|text| split_list(text).map(Into::into).collect())
    }

    pub(super) fn flag(&self, name: &str) -> Outcome<Option<bool>> {
        self.parse(name, "bool", parse_bool)
    }

    pub(super) fn number(&self, name: &str) -> Outcome<Option<i32>> {
        self.parse(name, "int32", |text| text.parse().ok())
    }

    /// `key=value,key=value`; empty when the annotation is absent.
    pub(super) fn pairs(&self, name: &str) -> Outcome<Pairs> {
        Ok(self.parse(name, "stringMap", parse_pairs)?.unwrap_or_default())
    }

    /// JSON as Go reads it: the case of a key is ignored, so the type's own keys are in lower case.
    pub(super) fn json<T: DeserializeOwned>(&self, name: &str) -> Outcome<Option<T>> {
        let Some(text) = self.text(name) else { return Ok(None) };
        match serde_json::from_str(text).map(lower_keys).and_then(serde_json::from_value) {
            Ok(value) => Ok(Some(value)),
            Err(error) => invalid!("failed to parse json annotation, {}: {text}: {error}", self.key(name)),
        }
    }

    fn parse<T>(&self, name: &str, kind: &str, parse: impl Fn(&str) -> Option<T>) -> Outcome<Option<T>> {
        let Some(text) = self.text(name) else { return Ok(None) };
        match parse(text) {
            Some(value) => Ok(Some(value)),
            None => invalid!("failed to parse {kind} annotation, {}: {text}", self.key(name)),
        }
    }
}

/// Go's spellings of a boolean.
pub(super) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// The items of a list with commas, as the controller reads it.
pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn parse_pairs(text: &str) -> Option<Pairs> {
    // A backslash keeps a comma in a value.
    let text = text.replace("\\,", "\0");
    split_list(&text)
        .map(|pair| {
            let (key, value) = pair.split_once('=').filter(|(key, _)| !key.trim().is_empty())?;
            Some((key.trim().replace('\0', ","), value.trim().replace('\0', ",")))
        })
        .collect()
}

fn lower_keys(value: Value) -> Value {
    match value {
        Value::Object(map) => map.into_iter().map(|(key, value)| (key.to_lowercase(), lower_keys(value))).collect(),
        Value::Array(items) => items.into_iter().map(lower_keys).collect(),
        other => other,
    }
}
