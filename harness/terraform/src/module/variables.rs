//! Where a root module's variables get their values.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use seatrial_source::{File, InputError};

use super::{Loader, Module};
use crate::Options;
use crate::files::join;
use crate::syntax::{self, Expr, Form};

/// The names and values in one file.
pub(super) type Assignments = Rc<[(String, Rc<Expr>)]>;

#[derive(Default)]
pub(crate) struct Variables {
    /// From what Terraform loads by itself or is told to; the last one wins.
    pub given: HashMap<String, Rc<Expr>>,
    /// From files that only a `-var-file` that was not given would load.
    pub optional: HashMap<String, Vec<Rc<Expr>>>,
    pub paths: Vec<PathBuf>,
    /// Those of the options' variable files that were found.
    pub chosen: Vec<PathBuf>,
}

/// Every directory that has a root module in or under it.
pub(crate) struct Neighbourhood(HashSet<PathBuf>);

impl Neighbourhood {
    pub(crate) fn of<'a>(roots: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self(roots.flat_map(|root| root.ancestors()).map(Path::to_owned).collect())
    }

    /// A variable file is for the root modules that lie nearest to it.
    fn serves(&self, file: &Path, root: &Path) -> bool {
        join(file, "").ancestors().find(|above| self.0.contains(*above)).is_none_or(|above| root.starts_with(above))
    }
}

impl Variables {
    pub(crate) fn read(
        root: &Module,
        loader: &Loader,
        options: &Options,
        around: &Neighbourhood,
    ) -> Result<Self, InputError> {
        let directory = &root.directory;
        let stem = |name: &str| Some(name.strip_suffix(".json").unwrap_or(name).strip_suffix(".tfvars")?.to_owned());
        let names = loader.files.list(directory).unwrap_or_default();
        let mut names: Vec<_> = names.into_iter().filter_map(|name| Some((stem(&name)?, name))).collect();
        names.sort_by_cached_key(|(stem, name)| (stem != "terraform", name.clone()));
        let (automatic, beside): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|(stem, _)| stem == "terraform" || stem.ends_with(".auto"));

        let mut found = Self::default();
        let mut loaded: Vec<_> = automatic.iter().map(|(_, name)| join(directory, name)).collect();
        for name in &options.variable_files {
            let own = name.is_relative().then(|| join(directory, name));
            let shared = around.serves(name, directory).then(|| join(name, ""));
            if let Some(path) = own.into_iter().chain(shared).find(|path| loader.files.read(path).is_ok()) {
                loaded.push(path);
                found.chosen.push(name.clone());
            }
        }
        for path in loaded {
            found.given.extend(loader.assignments(&path)?.iter().cloned());
            found.paths.push(path);
        }
        if found.chosen.is_empty() {
            let loose = options.loose_files.iter().filter(|file| around.serves(file, directory)).cloned();
            for path in beside.iter().map(|(_, name)| join(directory, name)).chain(loose) {
                found.add_optional(path, root, loader)?;
            }
        }
        for (name, text) in &options.variables {
            let Some(block) = root.block(&format!("var.{name}")) else { continue };
            found.optional.remove(name);
            found.given.insert(name.clone(), Rc::new(argument(name, text, block.body.expr("type"), loader)?));
        }
        Ok(found)
    }

    fn add_optional(&mut self, path: PathBuf, root: &Module, loader: &Loader) -> Result<(), InputError> {
        let assignments = match loader.assignments(&path) {
            Ok(assignments) => assignments,
            // Terraform could not load it either: an encrypted file, or a template for one.
            Err(_) if !loader.budget.is_spent() => return Ok(()),
            Err(error) => return Err(error),
        };
        for (name, value) in assignments.iter() {
            loader.budget.spend(4, &value.span)?;
            if root.block(&format!("var.{name}")).is_some() {
                self.optional.entry(name.clone()).or_default().push(value.clone());
            }
        }
        self.paths.push(path);
        Ok(())
    }
}

impl Loader<'_> {
    fn assignments(&self, path: &Path) -> Result<Assignments, InputError> {
        let read = || {
            let is_json = path.extension().is_some_and(|extension| extension == "json");
            let parse = if is_json { syntax::json_body } else { syntax::parse_body };
            let file = self.read(path)?;
            // These files are where people keep passwords.
            let body = parse(&File::secret(file.name(), file.text()), &self.budget)?;
            Ok(body.attributes.into_iter().map(|attribute| (attribute.name, Rc::new(attribute.value))).collect())
        };
        self.assignments.borrow_mut().entry(path.into()).or_insert_with(read).clone()
    }
}

/// `-var` takes its text as it stands, unless the variable's type asks for more than a primitive.
fn argument(name: &str, text: &str, wanted: Option<&Expr>, loader: &Loader) -> Result<Expr, InputError> {
    let file = File::secret(format!("--var {name}"), format!("value = {text}\n"));
    let span = file.span(0..0);
    if wanted.is_none_or(|wanted| matches!(wanted.dotted().as_deref(), Some("string" | "number" | "bool"))) {
        return Ok(Expr { form: Form::String(text.to_owned()), span });
    }
    let value = syntax::parse_body(&file, &loader.budget)?.attributes.into_iter().next();
    value.map(|attribute| attribute.value).ok_or_else(|| InputError::at(&span, "this variable needs a value"))
}
