//! What a file's name or its words say of whether it holds secrets.

use std::path::Path;

use crate::sniff;

/// Words and keys of which a text with a Secret or a chart's values has at least one.
const WORDS: &[&str] = &["Secret", "SecretList", "SealedSecret", "stringData", "secretGenerator", "HelmRelease"];
const KEYS: &[&str] = &["data", "helm", "values", "valuesContent", "valuesInline", "valuesObject", "ParameterValue"];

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

pub(super) fn mentions_secrets(text: &str) -> bool {
    WORDS.iter().any(|word| sniff::has_word(text, word)) || KEYS.iter().any(|key| sniff::has_key(text, key))
}
