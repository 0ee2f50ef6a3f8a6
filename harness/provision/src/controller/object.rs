//! Fields of Kubernetes objects.

use std::collections::BTreeMap;

use serde_json::Value;

use super::failure::{Outcome, invalid};
use crate::port::Pairs;
use crate::port::cluster::{self, Object, metadata};

/// The Services, by namespace and name.
pub(super) type Services<'a> = BTreeMap<(&'a str, &'a str), &'a Object>;

/// Reads JSON as Go does: what is absent is empty.
pub trait Fields {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn strings(&self) -> Vec<String>;
    /// A port or a count; 0 when it is none.
    fn number(&self) -> i32;
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    /// `namespace/name`.
    fn key(&self) -> String;
}

impl Fields for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn strings(&self) -> Vec<String> {
        self.items().iter().map(|item| item.text().to_owned()).collect()
    }

    fn number(&self) -> i32 {
        self.as_i64().and_then(|number| number.try_into().ok()).unwrap_or_default()
    }

    fn name(&self) -> &str {
        cluster::name(self)
    }

    fn namespace(&self) -> &str {
        cluster::namespace(self)
    }

    fn key(&self) -> String {
        [self.namespace(), "/", self.name()].concat()
    }
}

/// Such as `Ingress shop/web`.
pub(super) fn title(object: &Value) -> String {
    format!("{} {}", object["kind"].text(), object.key())
}

/// A list of `key` and `value`.
pub(super) fn listed_pairs(list: &Value) -> Pairs {
    list.items().iter().map(|pair| (pair["key"].text(), pair["value"].text())).collect()
}

pub(super) fn mapped_pairs(map: &Value) -> Pairs {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value.text())).collect()
}

pub(super) fn is_deleted(object: &Value) -> bool {
    !metadata(object, "deletionTimestamp").is_null()
}

pub(super) fn finalizers(object: &Value) -> impl Iterator<Item = &str> {
    metadata(object, "finalizers").items().iter().map(Fields::text)
}

/// Whether two versions of an object ask the same of the controller.
pub(super) fn asks_the_same(old: &Value, new: &Value) -> bool {
    std::ptr::eq(old, new)
        || old["spec"] == new["spec"]
            && ["uid", "annotations", "deletionTimestamp"].iter().all(|key| metadata(old, key) == metadata(new, key))
            && (old["kind"] != "Namespace" || metadata(old, "labels") == metadata(new, "labels"))
}

/// A port's name or number, as text.
pub(super) fn port_text(port: &Value) -> String {
    port.as_str().map_or_else(|| port.to_string(), Into::into)
}

/// The entry of a Service's `ports` with this name or number.
pub(super) fn service_port<'a>(service: &'a Value, port: &Value) -> Outcome<&'a Value> {
    let field = if port.is_string() { "name" } else { "port" };
    match service["spec"]["ports"].items().iter().find(|entry| entry[field] == *port) {
        Some(entry) => Ok(entry),
        None => invalid!("unable to find port {} on service {}", port_text(port), service.key()),
    }
}

/// A Service port's `targetPort`, which defaults to its number.
pub(super) fn target_port(port: &Value) -> &Value {
    if port["targetPort"].is_null() { &port["port"] } else { &port["targetPort"] }
}

/// Whether labels satisfy a label selector. An absent selector takes everything.
pub(super) fn selects(selector: &Value, labels: &Value) -> bool {
    has_labels(&selector["matchLabels"], labels)
        && selector["matchExpressions"].items().iter().all(|expression| {
            let label = labels.get(expression["key"].text());
            let listed = label.is_some_and(|label| expression["values"].items().contains(label));
            match expression["operator"].text() {
                "In" => listed,
                "NotIn" => !listed,
                "Exists" => label.is_some(),
                _ => label.is_none(),
            }
        })
}

pub(super) fn has_labels(wanted: &Value, labels: &Value) -> bool {
    wanted.as_object().into_iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
}
