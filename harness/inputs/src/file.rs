//! One file, from bytes to what it holds.

use std::path::Path;

use seatrial_source::{File, InputError, Node, Value, parse_json, parse_json_stream, parse_yaml};

use crate::decode::{self, Decoded, Fault};
use crate::forms;
use crate::reading::Reading;
use crate::sniff::ByName;
use crate::{LoadOptions, conceal, opened, sniff};

pub(crate) enum Outcome {
    /// What it holds, and that in words.
    Read(Box<Reading>, String),
    /// Blank, or only comments.
    Empty,
    /// It holds none of the forms.
    Foreign,
    /// It seems to hold one, and cannot be read.
    Broken(InputError),
}

/// A file that the user named is always parsed; one from a walk, only if it looks as if that would find something.
pub(crate) fn read(path: &Path, name: String, bytes: Vec<u8>, is_named: bool, options: &LoadOptions) -> Outcome {
    if is_named {
        opened::record(path);
    }
    let Decoded { text, fault } = decode::text(bytes);
    let looks_relevant = |text: &str| is_named || sniff::looks_relevant(text) || sniff::is_chart_template(path, text);
    if let Some(fault) = fault {
        let file = File::secret(name, text);
        // What is not text cannot be looked at, so its name has to say whether it may matter.
        let may_matter = match fault {
            Fault::TooLarge => true,
            Fault::Binary | Fault::Encrypted => sniff::by_name(path) == ByName::Data,
            Fault::NotUnicode(_) => false,
        };
        if !may_matter && !looks_relevant(file.text()) {
            return Outcome::Foreign;
        }
        if file.text().starts_with("PK\x03\x04") && file.text().contains("tfplan") {
            let error = InputError::at(&file.span(0..0), "this is a Terraform plan in its binary form");
            return Outcome::Broken(error.with_help("give the output of `terraform show -json` on it"));
        }
        return Outcome::Broken(fault.error(&file));
    }
    let is_telling_name = forms::kustomize::is_kustomization_file(&name) || sniff::is_chart_template(path, &text);
    if !is_named && !is_telling_name && !sniff::is_worth_parsing(&text) {
        return Outcome::Foreign;
    }

    let file = conceal::file(name, path, text);
    let parsed = parse(&file);
    conceal::documents(&file, parsed.as_deref().ok());
    if let Some(error) = as_terraform_source(&file).filter(|_| is_named) {
        return Outcome::Broken(error);
    }
    // A placeholder in quotes would parse, and be taken for text.
    if sniff::is_named_template(path)
        && looks_relevant(file.text())
        && let Some(at) = sniff::placeholder(file.text())
    {
        return Outcome::Broken(unrendered(&file, at));
    }
    let documents = match parsed {
        Ok(documents) if documents.is_empty() => return Outcome::Empty,
        Ok(documents) => documents,
        Err(error) if looks_relevant(file.text()) => {
            return Outcome::Broken(as_template(&file, &error).unwrap_or(error));
        }
        Err(_) => return Outcome::Foreign,
    };
    match forms::read(documents, &file, path, options) {
        Ok(Some((reading, detail))) => Outcome::Read(Box::new(reading), detail),
        Ok(None) => Outcome::Foreign,
        Err(error) => Outcome::Broken(error),
    }
}

/// Whether a file on the disk is of a kind that is read, by its name or by what it holds. A report is not.
pub fn is_input(path: &Path) -> bool {
    let by_name = sniff::by_name(path);
    let is_own = path.extension().is_some_and(|end| ["feature", "hcl", "toml"].iter().any(|own| end == *own));
    if is_own || by_name == ByName::Terraform || conceal::holds_variables(path) || conceal::holds_chart_values(path) {
        return true;
    }
    let Ok(bytes) = decode::read_file(path, decode::FILE_BYTES) else { return false };
    let is_walked = by_name == ByName::Data
        || by_name == ByName::Unsure && sniff::starts_as_data(&decode::text(bytes.clone()).text);
    match read(path, path.display().to_string(), bytes, false, &LoadOptions::default()) {
        Outcome::Read(..) => true,
        Outcome::Broken(_) => is_walked,
        Outcome::Empty | Outcome::Foreign => false,
    }
}

fn parse(file: &File) -> Result<Vec<Node>, InputError> {
    if file.text().trim_start().starts_with("%7B") {
        return Ok(vec![Node::new(Value::String(file.text().to_owned()), file.span(0..file.text().len()))]);
    }
    if !sniff::starts_as_json(file.text()) {
        return parse_yaml(file);
    }
    let not_json = match parse_json(file) {
        Ok(document) => return Ok(vec![document]),
        Err(error) if error.has_too_many_values => return Err(error),
        Err(error) => error,
    };
    // kubectl takes a stream of JSON objects, and YAML in braces. IAM takes neither, so a policy gets no such leeway
    // unless its name says that it is YAML.
    let is_named_yaml = file.name().ends_with(".yaml") || file.name().ends_with(".yml");
    let has_no_policy = |documents: &Vec<Node>| !documents.iter().any(crate::document::is_policy);
    match parse_json_stream(file) {
        Ok(documents) if has_no_policy(&documents) => return Ok(documents),
        Err(error) if error.has_too_many_values => return Err(error),
        _ => {}
    }
    if file.name().ends_with(".json") {
        return Err(not_json);
    }
    match parse_yaml(file) {
        yaml if is_named_yaml => yaml,
        Ok(documents) if has_no_policy(&documents) => Ok(documents),
        _ => Err(not_json),
    }
}

/// The real cause of a syntax error in a template.
fn as_template(file: &File, error: &InputError) -> Option<InputError> {
    if let Some(at) = sniff::helm_action(file.text()) {
        return Some(forms::kubernetes::unrendered(&file.span(at..at + 2)));
    }
    let line = error.span.as_ref()?.line();
    let start: usize = file.text().split_inclusive('\n').take(line.saturating_sub(2)).map(str::len).sum();
    let near: usize = file.text()[start..].split_inclusive('\n').take(2).map(str::len).sum();
    let at = start + sniff::placeholder(&file.text()[start..start + near])?;
    Some(unrendered(file, at))
}

fn unrendered(file: &File, at: usize) -> InputError {
    InputError::at(&file.span(at..at + 2), "this is a template that has not been rendered")
        .with_help("render it and give the result; for `templatefile`, give the Terraform folder")
}

/// Terraform source is read with the rest of its module, which takes a folder.
fn as_terraform_source(file: &File) -> Option<InputError> {
    let first = sniff::body(file.text()).lines().next()?;
    let blocks = ["terraform {", "locals {", "resource \"", "data \"", "module \"", "variable \"", "provider \""];
    blocks.iter().any(|block| first.starts_with(block)).then(|| {
        InputError::at(&file.span(0..0), "this looks like Terraform source, which is read only from `.tf` files")
            .with_help("give the module's folder")
    })
}
