//! Terraform source to entry points: one for each root module and variable file.

mod allowance;
mod backend;
mod document;
mod fetched;
mod modules;
mod open;
mod reach;
mod written;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, File, InputError, Node, Value};
use seatrial_terraform::{Configuration, Files, Options, Root};

use self::allowance::Allowance;
use self::fetched::WithDownloads;
use self::reach::Reach;
use crate::fields::{text_digest, unknown};
use crate::kinds::ReadAsIam;
use crate::reading::Reading;
use crate::store::{Confined, Store};
use crate::{EntryPoint, Item, LoadOptions, RootModule, Unread};

/// An output is kept only if it is small enough to be a name, an ARN or a list of them.
const OUTPUT_SIZE: usize = 200;

/// A root module, and what the loader has to know of it.
pub(crate) struct Evaluated {
    pub(crate) entry_point: EntryPoint,
    /// Why it was not read.
    pub(crate) errors: Vec<InputError>,
    /// Every file that it read, and the names of those that a policy or an object has text from.
    pub(crate) files: Vec<PathBuf>,
    pub(crate) deployed: HashSet<String>,
    /// The variables that it declares, and those of the options' variable files that it found.
    pub(crate) variables: Vec<String>,
    pub(crate) variable_files: Vec<PathBuf>,
}

impl From<EntryPoint> for Evaluated {
    fn from(entry_point: EntryPoint) -> Self {
        let (errors, files, deployed, variables, variable_files) = Default::default();
        Self { entry_point, errors, files, deployed, variables, variable_files }
    }
}

/// Reads directories of source. `standalone_files` are the variable files that lie beside none.
pub(crate) fn read(
    directories: &[PathBuf],
    standalone_files: Vec<PathBuf>,
    any_file: Option<Vec<(PathBuf, Digest)>>,
    store: &dyn Store,
    given: &LoadOptions,
) -> Vec<Evaluated> {
    let LoadOptions {
        account,
        region,
        workspace,
        variables,
        variable_files,
        set_by_environment,
        base,
        ignored_modules,
        ..
    } = given.clone();
    let mut options = Options::default();
    (options.account, options.region, options.workspace) = (account, region, workspace);
    (options.variables, options.variable_files) = (variables, variable_files);
    (options.set_by_environment, options.standalone_files, options.base) = (set_by_environment, standalone_files, base);
    (options.ignored_modules, options.any_file) = (ignored_modules, any_file);
    options.later_moves.clone_from(&given.later_moves);
    let (files, reach) = (&Confined(store), given.changed.as_ref().map(|changed| Reach::new(store, changed)));
    let mut roots =
        seatrial_terraform::roots(directories, reach.as_ref().map_or(files, |it| it as &dyn Files), &options);
    let reusable = roots.iter().filter(|root| root.is_reusable && given.opens_inputs);
    roots.extend(Vec::from_iter(reusable.map(|root| Root { open_inputs: true, ..root.clone() })));
    let place = |root: &Root| Arc::<Path>::from(given.place(&root.directory).join("*.tf"));
    let of_root = |root: &Root, mut evaluated: Evaluated| {
        evaluated.entry_point.variable_file = root.variable_file.as_ref().map(|file| given.place(file));
        evaluated.entry_point.has_open_inputs = root.open_inputs;
        evaluated
    };
    let mut left_out = Vec::new();
    roots.retain(|root| {
        let Some(entry) = reach.as_ref().and_then(|it| it.stand_in(root, place(root), given)) else { return true };
        left_out.push(of_root(root, Evaluated { files: root.variables.paths().cloned().collect(), ..entry.into() }));
        false
    });
    // Only now, so that no download decides which folders are roots.
    let with_downloads = given.downloads.as_deref().map(|downloads| WithDownloads { files, downloads });
    let reached = with_downloads.as_ref().map_or(files as &dyn Files, |it| it);
    let mut all = seatrial_terraform::evaluate(&roots, reached, &options, |root, outcome| {
        let converted = outcome.and_then(|configuration| convert(root, configuration, &place(root), given, files));
        of_root(root, converted.unwrap_or_else(|errors| failed(root, errors, place(root), files)))
    });
    all.append(&mut left_out);
    all
}

fn convert(
    root: &Root,
    configuration: Configuration,
    place: &Arc<Path>,
    options: &LoadOptions,
    folders: &dyn Files,
) -> Result<Evaluated, Vec<InputError>> {
    let (allowance, mut reading) = (Allowance::default(), Reading::default());
    if root.open_inputs {
        open::read(&configuration, &allowance, &mut reading);
    } else {
        written::read(&configuration, &allowance, &mut reading);
        read_providers(&configuration, &mut reading);
        note_unread(&configuration, &mut reading);
    }
    modules::read(&configuration, root.open_inputs, options, &mut reading.inputs);
    allowance.finish().map_err(|error| vec![error])?;

    let mut deployed = HashSet::new();
    reading.trees().for_each(|tree| file_names(tree, &mut deployed));
    let deployed = deployed.into_iter().map(str::to_owned).collect();
    let Configuration { files, variables, variable_files, moved, .. } = &configuration;
    let (files, variables, variable_files) = (files.clone(), variables.clone(), variable_files.clone());
    let outputs = configuration.outputs().iter().filter(|_| !root.open_inputs);
    let output = |value: &seatrial_terraform::Value| match value.to_node() {
        node if value.size() <= OUTPUT_SIZE => node,
        node => unknown("the output is too large to keep", node.digest(), &node.span),
    };
    let is_simulated =
        |kind: &str| ["azurerm_", "helm_", "kubectl_", "kubernetes_"].iter().any(|it| kind.starts_with(it));
    let is_kept = !root.open_inputs && configuration.resources().iter().any(|resource| is_simulated(&resource.kind));
    reading.inputs.roots.push(Arc::new(RootModule {
        place: place.clone(),
        backend: configuration
            .backend
            .as_ref()
            .map(|(_, it)| backend::completed(it.to_node(), &root.directory, folders)),
        outputs: outputs.map(|(name, value)| (name.clone(), output(value))).collect(),
        moved: moved.clone(),
        configuration: is_kept.then_some(configuration),
    }));
    let entry_point = EntryPoint::new(place.clone(), reading);
    Ok(Evaluated { entry_point, errors: Vec::new(), files, deployed, variables, variable_files })
}

/// A root module that cannot be evaluated is one item, which depends on every file of its modules.
fn failed(root: &Root, errors: Vec<InputError>, place: Arc<Path>, files: &dyn Files) -> Evaluated {
    let names = |directory: &PathBuf| {
        Vec::from_iter(files.list(directory).into_iter().flatten().map(|name| directory.join(name)))
    };
    let all = BTreeSet::from_iter(root.modules.iter().flat_map(names).chain(root.variable_file.clone()));
    let texts = all
        .iter()
        .filter(|path| path.extension().is_none_or(|end| end != "md"))
        .filter_map(|path| files.read(path).ok());
    let digest = Digest::of(texts.map(|file| text_digest(file.text())));
    let mut reading = Reading::default();
    for error in &errors {
        let start = File::secret(root.directory.display().to_string(), "").span(0..0);
        reading.inputs.push(Item::not_read(Unread::of_error(error.clone(), start), Some(digest)));
    }
    Evaluated { errors, ..EntryPoint::new(place, reading).into() }
}

/// A provider's block says in which account or cluster its resources are made.
fn read_providers(configuration: &Configuration, reading: &mut Reading) {
    let mut seen = HashSet::new();
    let providers = configuration.resources().iter().filter_map(|resource| resource.provider.as_ref());
    for provider in providers.filter(|provider| seen.insert(Arc::as_ptr(provider))) {
        let (name, body) = (format!("provider.{}", provider.name), provider.body.to_node().into());
        reading.inputs.add(Item::classify("provider", &name, &provider.span, body, ReadAsIam::Nothing), None);
    }
}

fn note_unread(configuration: &Configuration, reading: &mut Reading) {
    for span in &configuration.shadowed {
        let reason = "Terraform reads this file, and OpenTofu reads its `.tofu` namesake, which was judged";
        reading.inputs.not_read(Unread::new(span.clone(), reason).with_help("keep one of the two, or give a plan"));
    }
    // What it would set is unknown wherever it is used, and that shows any change to it.
    for (path, reason) in &configuration.unread_files {
        let name = path.display().to_string();
        let unread = Unread::new(
            File::secret(&name, "").span(0..0),
            format!("the variables in `{name}` are not known: {reason}"),
        );
        let item = Item::not_read(unread.with_help("give them with `--var`, or give a plan"), Some(Digest::of([""])));
        reading.inputs.push(Item { kind: Item::VARIABLES.to_owned(), ..item });
    }
}

/// Adds the name of every file that a part of the tree was written in.
fn file_names<'a>(node: &'a Node, names: &mut HashSet<&'a str>) {
    names.insert(node.span.file().name());
    match &node.value {
        Value::List(items) => items.iter().for_each(|item| file_names(item, names)),
        Value::Map(entries) => entries.iter().for_each(|entry| file_names(&entry.value, names)),
        _ => {}
    }
}
