//! The forms in which people hold policies and manifests, told apart by content.

pub(crate) mod document;
pub(crate) mod kubernetes;

use seatrial_source::{File, InputError, Node, Value};

use crate::{Inputs, NamedPolicy};

/// Reads the documents of one file into `inputs`, and says what they hold. `None` if they are none of the forms.
pub(crate) fn read(documents: Vec<Node>, file: &File, inputs: &mut Inputs) -> Result<Option<String>, InputError> {
    let may_be_template = file.text().contains("{{");
    let mut form = None;
    let mut foreign = None;
    for document in documents.into_iter().flat_map(open_list) {
        if kubernetes::is_object(&document) {
            kubernetes::read(document, may_be_template, inputs)?;
            form = Some("Kubernetes manifests");
        } else if document::is_policy(&document) {
            inputs.policies.push(NamedPolicy::bare(file.name(), document));
            form = Some("IAM policy document");
        } else if !is_helm_pull_notice(&document) {
            foreign.get_or_insert(document.span);
        }
    }
    match (form, foreign) {
        (Some(_), Some(span)) => Err(InputError::at(&span, "this document has no `apiVersion` and no `kind`")),
        _ => Ok(form.map(|form| describe(form, inputs))),
    }
}

/// A list of objects or of policies, as `jq` picks them, counts as that many documents.
fn open_list(document: Node) -> Vec<Node> {
    let is_statements = document::is_policy(&document);
    match document.value {
        Value::List(items) if !is_statements => items,
        _ => vec![document],
    }
}

/// Helm prints this before a chart that it pulled from a registry.
fn is_helm_pull_notice(document: &Node) -> bool {
    document.entry("Pulled").is_some() && document.entry("Digest").is_some()
}

fn describe(form: &str, inputs: &Inputs) -> String {
    let counts = [
        (inputs.objects.len(), "object", "objects"),
        (inputs.roles.len(), "role", "roles"),
        (inputs.policies.len(), "policy", "policies"),
    ];
    let counted = counts.iter().filter(|(count, ..)| *count > 0);
    let words: Vec<_> = counted.map(|(n, one, many)| format!("{n} {}", if *n == 1 { one } else { many })).collect();
    if words.is_empty() { form.to_owned() } else { format!("{form}: {}", words.join(", ")) }
}
