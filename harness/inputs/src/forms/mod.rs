//! The forms in which people hold policies and manifests, told apart by content.

mod ack;
mod aws_cli;
pub(crate) mod cloudformation;
mod crossplane;
pub(crate) mod document;
mod eksctl;
pub(crate) mod fields;
mod holes;
mod kops;
pub(crate) mod kubernetes;
pub(crate) mod kustomize;
mod plan;
mod wrapped;

use std::collections::HashSet;

use seatrial_source::{File, InputError, Node, Value};

use crate::assembly::Assembly;
use crate::{Inputs, LoadOptions, NamedPolicy};

/// What one file holds.
#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) inputs: Inputs,
    /// Declarations that may refer to those of other files.
    pub(crate) shared: Assembly,
}

impl Reading {
    /// Each policy once.
    pub(crate) fn policies(&self) -> impl Iterator<Item = &NamedPolicy> {
        let roles = self.inputs.roles.iter().chain(self.shared.roles());
        let of_roles = roles.flat_map(|role| role.all_policies().chain(&role.trust));
        let mut seen = HashSet::new();
        let all = self.inputs.policies.iter().chain(self.shared.policies()).chain(of_roles);
        all.filter(move |policy| seen.insert(policy.id()))
    }

    pub(crate) fn trees(&self) -> impl Iterator<Item = &Node> {
        self.inputs.objects.iter().map(|object| &object.node).chain(self.policies().map(NamedPolicy::document))
    }

    /// The memory that its trees take.
    pub(crate) fn bytes(&self) -> usize {
        self.trees().map(|node| node.size().bytes).sum()
    }
}

/// Reads the documents of one file, and says what they hold. `None` if they are none of the forms.
pub(crate) fn read(
    documents: Vec<Node>,
    file: &File,
    options: &LoadOptions,
) -> Result<Option<(Reading, String)>, InputError> {
    let may_be_template = file.text().contains("{{");
    let mut reading = Reading::default();
    reading.inputs.options.clone_from(options);
    let (mut form, mut foreign) = (None, None);
    for document in documents.into_iter().flat_map(open_list).filter(|document| !is_helm_pull_notice(document)) {
        let span = document.span.clone();
        match read_document(document, file, may_be_template, &mut reading)? {
            Some(found) => form = Some(found),
            None => foreign = foreign.or(Some(span)),
        }
    }
    let Some(form) = form else { return Ok(None) };
    if let Some(span) = foreign {
        return Err(InputError::at(&span, "this document is no policy, and has no `apiVersion` and no `kind`"));
    }
    read_within_objects(&mut reading);
    let detail = describe(form, &reading);
    Ok(Some((reading, detail)))
}

fn read_document(
    document: Node,
    file: &File,
    may_be_template: bool,
    reading: &mut Reading,
) -> Result<Option<&'static str>, InputError> {
    if kustomize::is_kustomization(&document, file.name()) {
        kustomize::require_plain(&document)?;
        return Ok(Some("a kustomization that changes nothing"));
    }
    if kubernetes::is_object(&document) {
        kubernetes::read(document, may_be_template, &mut reading.inputs)?;
        return Ok(Some("Kubernetes manifests"));
    }
    if document::is_policy(&document) {
        reading.inputs.policies.push(NamedPolicy::bare(file.name(), document));
        return Ok(Some("IAM policy document"));
    }
    if let Some(template) = cloudformation::template_in(&document)? {
        cloudformation::read(&template, &mut reading.inputs)?;
        return Ok(Some("CloudFormation template"));
    }
    if reading.inputs.parameters.read_file(&document) {
        return Ok(Some("parameters for CloudFormation"));
    }
    match plan::read(&document, &mut reading.inputs)? {
        None => aws_cli::read(&document, file.name(), reading),
        form => Ok(form),
    }
}

/// The roles and policies that objects hold. The objects stay objects too.
pub(crate) fn read_within_objects(reading: &mut Reading) {
    let objects = std::mem::take(&mut reading.inputs.objects);
    for object in &objects {
        reading.inputs.unread.extend(wrapped::find(object));
        match (object.group(), object.kind()) {
            ("eksctl.io", "ClusterConfig") => eksctl::read(&object.node, &mut reading.inputs),
            ("kops.k8s.io" | "kops", "Cluster") => kops::read(object, &mut reading.inputs),
            ("iam.services.k8s.aws", _) => ack::read(object, &mut reading.shared),
            ("apiextensions.crossplane.io", "Composition") => crossplane::read_composition(object, &mut reading.inputs),
            (group, _) if crossplane::is_iam(group) => crossplane::read(object, &mut reading.shared),
            _ => {}
        }
    }
    reading.inputs.objects = objects;
}

/// A list of objects or of policies, as `jq` picks them, counts as that many documents.
fn open_list(document: Node) -> Vec<Node> {
    let is_statements = document.as_list().is_some() && document::is_policy(&document);
    match document.value {
        Value::List(items) if !is_statements => items,
        _ => vec![document],
    }
}

/// Helm prints this before a chart that it pulled from a registry.
fn is_helm_pull_notice(document: &Node) -> bool {
    document.entry("Pulled").is_some() && document.entry("Digest").is_some()
}

fn describe(form: &str, reading: &Reading) -> String {
    let counts = [
        (reading.inputs.objects.len(), "object", "objects"),
        (reading.inputs.roles.len() + reading.shared.roles().count(), "role", "roles"),
        (reading.policies().filter(|policy| policy.kept_elsewhere().is_none()).count(), "policy", "policies"),
    ];
    let counted = counts.iter().filter(|(count, ..)| *count > 0);
    let words: Vec<_> = counted.map(|(n, one, many)| format!("{n} {}", if *n == 1 { one } else { many })).collect();
    if words.is_empty() { form.to_owned() } else { format!("{form}: {}", words.join(", ")) }
}
