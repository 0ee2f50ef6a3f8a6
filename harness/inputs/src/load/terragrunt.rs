//! What a configuration of Terragrunt may depend on.

use std::path::{Path, PathBuf};

use seatrial_source::Digest;

use super::contents::Contents;
use crate::digest_of_all;
use crate::store::Found;

#[derive(Default)]
pub(super) struct Terragrunt {
    /// Of every file that it could include, once that is needed.
    shared: Option<Digest>,
}

impl Terragrunt {
    /// Terragrunt includes files from any folder, and looks for settings in those above its own.
    pub(super) fn digest(&mut self, path: &Path, found: &[(PathBuf, Found)], contents: Contents) -> Option<Digest> {
        let files = || found.iter().map(|(_, found)| found.path.as_path());
        let ends = |file: &Path, ends: &[&str]| ends.iter().any(|end| file.to_string_lossy().ends_with(end));
        let digest = |file: &Path| Some(contents.digest(file));
        let is_shared =
            |file: &&Path| ends(file, &[".hcl", ".tf", ".tfvars"]) && !ends(file, &["terragrunt.hcl", ".lock.hcl"]);
        let shared = self.shared.or_else(|| {
            let texts =
                String::from_iter(files().filter(|file| ends(file, &[".hcl"])).filter_map(|file| contents.text(file)));
            let is_named = |file: &Path| {
                !ends(file, &[".hcl", ".md"])
                    && file.extension().is_some()
                    && file.file_name().is_some_and(|name| texts.contains(&*name.to_string_lossy()))
            };
            digest_of_all(files().filter(|file| is_shared(file) || is_named(file)).map(digest))
        });
        let is_above = |file: &&Path| {
            path.starts_with(file.parent().unwrap_or(file)) && ends(file, &["terragrunt.hcl", ".json", ".yaml", ".yml"])
        };
        let own = digest_of_all(files().filter(is_above).map(digest).chain([shared]));
        self.shared = shared;
        own
    }
}
