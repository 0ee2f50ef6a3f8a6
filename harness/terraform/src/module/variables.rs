//! A root module's `.tfvars` files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use seatrial_source::{File, InputError};

use super::Loader;
use crate::files::join;
use crate::syntax::{self, Expr};

#[derive(Default)]
pub(crate) struct VariableFiles {
    /// From the files that Terraform loads by itself; the last one wins.
    pub loaded: HashMap<String, Expr>,
    /// From those that only `-var-file` would load.
    pub optional: HashMap<String, Vec<Expr>>,
    pub paths: Vec<PathBuf>,
}

impl VariableFiles {
    pub(crate) fn read(root: &Path, loader: &Loader) -> Result<Self, InputError> {
        let stem = |name: &str| Some(name.strip_suffix(".json").unwrap_or(name).strip_suffix(".tfvars")?.to_owned());
        let names = loader.files.list(root).unwrap_or_default();
        let mut names: Vec<_> = names.into_iter().filter_map(|name| Some((stem(&name)?, name))).collect();
        names.sort_by_cached_key(|(stem, name)| (stem != "terraform", name.clone()));
        let mut found = Self::default();
        for (stem, name) in names {
            let is_loaded = stem == "terraform" || stem.ends_with(".auto");
            let path = join(root, &name);
            let parse = if name.ends_with(".json") { syntax::json_body } else { syntax::parse_body };
            // These files are where people keep passwords.
            let parsed =
                loader.read(&path).and_then(|file| parse(&File::secret(file.name(), file.text()), &loader.budget));
            let attributes = match parsed {
                Ok(body) => body.attributes,
                // Terraform could not load it either: an encrypted file, or a template for one.
                Err(_) if !is_loaded && !loader.budget.is_spent() => continue,
                Err(error) => return Err(error),
            };
            for attribute in attributes {
                if is_loaded {
                    found.loaded.insert(attribute.name, attribute.value);
                } else {
                    found.optional.entry(attribute.name).or_default().push(attribute.value);
                }
            }
            found.paths.push(path);
        }
        Ok(found)
    }
}
