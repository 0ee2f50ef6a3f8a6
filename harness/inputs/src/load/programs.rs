//! Files from which another tool makes resources: Jsonnet, CUE, the Serverless Framework and SAM's settings.

use std::path::Path;

use seatrial_source::{File, parse_yaml};

use crate::Item;
use crate::digests::digest_of;
use crate::fields::text_digest;
use crate::shape::{Scan, text_names_access};

pub(super) fn is_program(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["samconfig.toml", "serverless.yaml", "serverless.yml"].contains(&&*name)
        || [".cue", ".jsonnet", ".libsonnet"].iter().any(|end| name.ends_with(end))
}

/// `None` if nothing in its text speaks of access.
pub(super) fn item(path: &Path, name: &str, text: String) -> Option<Item> {
    let file = File::secret(name, text);
    let text = file.text();
    let digest = match parse_yaml(&file).ok().filter(|_| path.file_stem().is_some_and(|stem| stem == "serverless")) {
        Some(documents) => digest_of(
            Some(Vec::from_iter(documents.iter().flat_map(|it| Scan::of(it).fields))).filter(|all| !all.is_empty())?,
        ),
        None => {
            let speaks =
                text_names_access(text) || ["rbac", "parameter_overrides"].iter().any(|word| text.contains(word));
            Some(speaks.then(|| text_digest(text))?)
        }
    };
    Some(Item::marker(Item::PROGRAM, "", &file.span(0..0), digest))
}
