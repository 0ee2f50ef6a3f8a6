//! Marks the parts of a file that may be secret, as it is read, so that no report or error quotes them.

mod hcl;
mod tree;

use std::path::Path;

use seatrial_source::{File, Node, parse_json_stream, parse_yaml};

use crate::sniff::{self, ByName};

/// Words and keys of which a text with a Secret or a chart's values has at least one.
const WORDS: &[&str] = &["Secret", "SecretList", "SealedSecret", "stringData", "secretGenerator", "HelmRelease"];
const KEYS: &[&str] = &["data", "helm", "values", "valuesContent", "valuesInline", "valuesObject", "ParameterValue"];

/// The file, concealed whole if that is what its name or its kind calls for. `real` is where a link leads.
pub(crate) fn file(name: String, real: &Path, text: String) -> File {
    let names = [Path::new(&name), real];
    if names.iter().any(|path| holds_variables(path)) || sniff::is_terraform_json(&text) && !is_source(&name) {
        return File::secret(name, text);
    }
    let is_values = names.iter().any(|path| holds_chart_values(path));
    let file = File::new(name, text);
    if is_values {
        whole(&file);
    }
    file
}

/// Conceals what the documents of a file hold. `None` if it does not parse: then nothing says where a secret ends.
pub(crate) fn documents(file: &File, documents: Option<&[Node]>) {
    match documents {
        Some(documents) => tree::conceal(documents),
        None if mentions_secrets(file.text()) => whole(file),
        None => {}
    }
}

/// As [`documents`], for a file that its reader will parse in a way of its own, or not at all.
pub(crate) fn unparsed(file: &File) {
    if is_source(file.name()) && !sniff::starts_as_json(file.text()) {
        hcl::conceal(file);
    } else if is_source(file.name()) {
        // JSON is often one line, so its blocks are not told apart.
        if hcl::mentions_secrets(file.text()) {
            whole(file);
        }
    } else if file.is_quotable() && !is_own(file.name()) && mentions_secrets(file.text()) {
        documents(file, parse_json_stream(file).or_else(|_| parse_yaml(file)).ok().as_deref());
    }
}

/// A variable file or a state, or a copy of one such as `prod.tfvars.bak`.
pub(crate) fn holds_variables(path: &Path) -> bool {
    let is_telling = |part: &str| matches!(part, "tfvars" | "tfstate" | "tfplan" | "envrc");
    let name = base_name(path);
    name.split('.').skip(1).any(is_telling) || name.ends_with(".env") || name.starts_with(".env.")
}

/// `values.yaml`, `values-prod.yaml`, `lbc.values.yaml.tpl` or `values/prod.yaml`.
pub(crate) fn holds_chart_values(path: &Path) -> bool {
    let name = base_name(path);
    let is_yaml = name.split('.').skip(1).any(|part| part == "yaml" || part == "yml") || sniff::is_named_template(path);
    let folder = path.parent().map(base_name).unwrap_or_default();
    name == "values.json" || is_yaml && (name.contains("values") || folder == "values")
}

/// A file of a git revision is named `REVISION:PATH`.
fn base_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.rsplit(':').next().unwrap_or_default().to_lowercase()
}

fn is_source(name: &str) -> bool {
    sniff::by_name(Path::new(name)) == ByName::Terraform
}

/// Scenarios and settings only speak of Secrets.
fn is_own(name: &str) -> bool {
    name.ends_with(".feature") || name.ends_with(".toml")
}

fn mentions_secrets(text: &str) -> bool {
    WORDS.iter().any(|word| sniff::has_word(text, word)) || KEYS.iter().any(|key| sniff::has_key(text, key))
}

fn whole(file: &File) {
    file.span(0..file.text().len()).conceal();
}
