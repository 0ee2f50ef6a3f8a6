//! Marks the parts of a file that may be secret, as it is read, so that no report or error quotes them.

mod hcl;
mod signs;
mod tree;

use std::path::Path;

use seatrial_source::{File, Node, parse_json_stream, parse_yaml};

use self::signs::mentions_secrets;
pub(crate) use self::signs::{holds_chart_values, holds_variables};
use crate::sniff::{self, ByName};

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

fn is_source(name: &str) -> bool {
    sniff::by_name(Path::new(name)) == ByName::Terraform
}

/// Scenarios and settings only speak of Secrets.
fn is_own(name: &str) -> bool {
    name.ends_with(".feature") || name.ends_with(".toml")
}

fn whole(file: &File) {
    file.span(0..file.text().len()).conceal();
}
