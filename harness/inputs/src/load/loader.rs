//! Takes each file in turn, and says what became of it.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, File, InputError, fold};

use super::contents::{Contents, HELD_BYTES};
use super::helm;
use super::named::NamedFiles;
use super::programs;
use super::source::Source;
use super::survey::Survey;
use super::terragrunt::Terragrunt;
use super::value_keys::ValueKeys;
use crate::decode::{FILE_BYTES, cannot_read, cause};
use crate::file::{self, Outcome};
use crate::forms::kustomize::is_kustomization_file;
use crate::reading::Reading;
use crate::sniff::{self, ByName};
use crate::store::{Found, Reach, Store, directory_of};
use crate::{EntryPoint, Item, LoadOptions, Repository, SeenFile, Unread, kinds};

const FOREIGN: &str = "holds no policy or Kubernetes object";
const EMPTY: &str = "empty";

/// Whether a file was read, and what it holds or why it was not.
type Fate = (bool, String);

pub(super) struct Loader<'a> {
    store: &'a dyn Store,
    contents: Contents<'a>,
    options: &'a LoadOptions,
    /// Each file once, with its identity.
    found: Vec<(PathBuf, Found)>,
    repository: Repository,
    errors: Vec<InputError>,
    source: Source<'a>,
    survey: Survey,
    terragrunt: Terragrunt,
    /// The memory that the files so far take.
    held_bytes: usize,
}

impl<'a> Loader<'a> {
    pub(super) fn run(
        store: &'a dyn Store,
        paths: &[PathBuf],
        options: &'a LoadOptions,
    ) -> Result<Repository, Vec<InputError>> {
        let unused_variables = options.variables.iter().map(|(name, _)| name.clone()).collect();
        let repository =
            Repository { unused_variables, unused_files: options.variable_files.clone(), ..Repository::default() };
        let mut loader = Self {
            store,
            contents: Contents(store),
            options,
            found: Vec::new(),
            repository,
            errors: Vec::new(),
            source: Source::new(store, options),
            survey: Survey::default(),
            terragrunt: Terragrunt::default(),
            held_bytes: 0,
        };
        loader.find(paths);
        loader.held_bytes = loader.source.read(&loader.found, paths, &mut loader.repository, &mut loader.errors);
        loader.survey = Survey::of(store, &loader.found);
        for at in 0..loader.found.len() {
            loader.take(at);
            if loader.held_bytes > HELD_BYTES {
                let message =
                    format!("what the files hold takes more than the limit of {} MiB of memory", HELD_BYTES >> 20);
                return Err(vec![InputError::new(message).with_help("give fewer files or folders at a time")]);
            }
        }
        loader.read_what_is_named();
        if loader.errors.is_empty() { Ok(loader.repository) } else { Err(loader.errors) }
    }

    /// Each file once, however many paths lead to it.
    fn find(&mut self, paths: &[PathBuf]) {
        let mut all = Vec::new();
        for path in paths {
            match self.store.find(path) {
                Ok(found) => all.extend(found.into_iter().map(|found| (self.store.identity(&found.path), found))),
                Err(error) => self.errors.push(cannot_read(&self.store.name(path), &error)),
            }
        }
        let is_named = |found: &Found| matches!(found.reach, Reach::Named);
        let named: HashSet<_> = all.iter().filter(|(_, found)| is_named(found)).map(|(id, _)| id.clone()).collect();
        let (mut seen, mut spelt) = (HashSet::new(), HashSet::new());
        all.retain(|(identity, found)| match sniff::by_name(&found.path) {
            // A linked `.tf` file is part of each module that links to it.
            ByName::Terraform => spelt.insert(found.path.clone()),
            _ => (is_named(found) || !named.contains(identity)) && seen.insert(identity.clone()),
        });
        self.found = all;
    }

    fn take(&mut self, at: usize) {
        let (identity, found) = &self.found[at];
        let (identity, path, reach) = (identity.clone(), found.path.clone(), found.reach.clone());
        let (name, by_name) = (self.store.name(&path), sniff::by_name(&path));
        let mut reading = Reading::default();
        let (read, detail) = match &reach {
            Reach::RefusedFile(reason) if by_name != ByName::Data => (false, reason.clone()),
            Reach::RefusedFile(reason) | Reach::RefusedFolder(reason) => unopened(&name, reason, &mut reading),
            _ if by_name == ByName::Terraform => (true, "Terraform source".to_owned()),
            _ if self.source.is_consumed(&identity, &path, &name) => (true, "read by Terraform source".to_owned()),
            _ if path.ends_with("terragrunt.hcl") => self.terragrunt(&path, &name, &mut reading),
            Reach::Walked if self.survey.patches.contains(&identity) => (false, "a patch for kustomize".to_owned()),
            Reach::Walked if self.source.is_there && sniff::is_variable_file(&path) => {
                self.variables(&path, &name, &mut reading)
            }
            Reach::Named => self.read_named(&path, &name, &mut reading),
            Reach::Walked => self.read_walked(&identity, &path, &name, &mut reading),
        };
        let place = self.options.place(&path);
        self.repository.unused_variables.retain(|name| !reading.parameters.declared.contains(name));
        if read || !reading.inputs.items.is_empty() {
            let is_void = by_name == ByName::Terraform || detail == "read by Terraform source";
            self.repository
                .entry_points
                .extend((!is_void).then(|| Arc::new(EntryPoint::new(place.as_path().into(), reading))));
        }
        let (is_named, is_empty) = (matches!(reach, Reach::Named), detail == EMPTY);
        self.repository.files.push(SeenFile { name, place, is_named, is_empty, read, detail, values_of: None });
    }

    fn read_named(&mut self, path: &Path, name: &str, reading: &mut Reading) -> Fate {
        let error = match self.open(path, name, true) {
            Ok(Outcome::Read(read, detail)) => {
                *reading = *read;
                return (true, detail);
            }
            Ok(Outcome::Empty) => return (false, EMPTY.to_owned()),
            Ok(Outcome::Broken(error)) => error,
            Ok(Outcome::Foreign) if helm::may_matter(path, None) => return self.around_charts(path, name, reading),
            Ok(Outcome::Foreign) => InputError::new(format!("`{name}` {FOREIGN}")).with_help(
                "give an IAM policy, Kubernetes manifests, Terraform source, a plan or state as JSON, \
                 AWS CLI output or a CloudFormation template",
            ),
            Err(error) => cannot_read(name, &error),
        };
        self.errors.push(error);
        (false, String::new())
    }

    fn read_walked(&mut self, identity: &Path, path: &Path, name: &str, reading: &mut Reading) -> Fate {
        let folded = fold(path);
        let kustomization = self.survey.kustomizations.get(&fold(directory_of(path)));
        if let Some(kustomization) = kustomization.filter(|_| is_kustomization_file(name)) {
            let applied = self.survey.applied_by(kustomization).iter().map(|path| self.options.place(path)).collect();
            let text = |path: &Path| self.contents.confined_text(path);
            kustomization.read(
                applied,
                |path| self.options.place(path),
                |path| self.contents.parse(path),
                text,
                &mut reading.inputs,
            );
            return (true, "a kustomization".to_owned());
        }
        if programs::is_program(path)
            && let Some(item) = programs::item(path, name, self.contents.text(path).unwrap_or_default())
        {
            reading.inputs.push(item);
            return (false, "another tool makes resources of it".to_owned());
        }
        let is_unlisted = kustomization.is_some() && !self.survey.listed.contains(identity);
        let chart = folded.ancestors().skip(1).find(|folder| self.survey.charts.contains(*folder));
        let within_chart = chart.and_then(|chart| folded.strip_prefix(chart).ok());
        let is_template = folded.iter().any(|part| part == "templates");
        let outcome = match sniff::by_name(path) {
            ByName::Never => None,
            ByName::Unsure if !self.contents.starts_as_data(path) => None,
            _ => Some(self.open(path, name, false)),
        };
        match outcome {
            Some(Ok(Outcome::Read(read, detail))) => {
                *reading = *read;
                let judged = reading.inputs.objects.iter().find(|object| !kinds::is_inert_name(object.kind()));
                if let Some(object) = judged.filter(|_| is_unlisted) {
                    let reason = format!("the kustomization beside it does not list the file of {object}");
                    let help = "list it under `resources`, or give the output of `kustomize build`";
                    let unread = Unread::new(object.span().clone(), reason).with_help(help);
                    reading.inputs.push(Item::not_read(unread, Some(Digest::of(["not listed"]))));
                }
                (true, detail)
            }
            Some(Ok(Outcome::Broken(error))) => {
                let text = self.contents.text(path).unwrap_or_default();
                let mut item =
                    Item::not_read(Unread::of_error(error.clone(), start(name)), Some(self.contents.digest(path)));
                if is_template && (chart.is_some() || sniff::helm_action(&text).is_some()) {
                    Item::TEMPLATE.clone_into(&mut item.kind);
                }
                reading.inputs.push(item);
                (false, error.message)
            }
            Some(Err(error)) => unopened(name, &cause(&error), reading),
            _ if helm::may_matter(path, within_chart) => self.around_charts(path, name, reading),
            // A template of an inert kind may still hold the mapping of `aws-auth`, or a policy.
            Some(_)
                if is_template
                    && self.contents.text(path).is_some_and(|text| crate::shape::text_names_access(&text)) =>
            {
                reading.inputs.push(Item::marker(Item::TEMPLATE, "", &start(name), Some(self.contents.digest(path))));
                (false, "a template".to_owned())
            }
            Some(_) if self.contents.text(path).is_some_and(|text| sniff::body(&text).is_empty()) => {
                (false, EMPTY.to_owned())
            }
            Some(_) => (false, FOREIGN.to_owned()),
            None => (false, "not a data file".to_owned()),
        }
    }

    fn around_charts(&mut self, path: &Path, name: &str, reading: &mut Reading) -> Fate {
        let text = self.contents.text(path).unwrap_or_default();
        self.held_bytes += text.len();
        let digest = self.contents.digest(path);
        let detail = helm::read(path, name, &text, digest, &mut reading.inputs);
        reading.fall_back_on(|| digest);
        (true, detail.to_owned())
    }

    /// A file that a release names holds its values, whatever it is called. So does one with the keys of a local chart.
    fn read_what_is_named(&mut self) {
        let named = NamedFiles::of(&self.repository);
        let texts = self.found.iter().map(|(_, found)| fold(&found.path));
        let keys = ValueKeys::of(&self.survey.charts, texts, |path| self.contents.confined_text(path));
        // Each file that was found has been seen, in the same order.
        for at in 0..self.found.len().min(self.repository.files.len()) {
            let (path, SeenFile { name, place, detail, .. }) =
                (self.found[at].1.path.clone(), self.repository.files[at].clone());
            let is_open = detail == FOREIGN || detail == helm::VALUES;
            let charts = if is_open && !named.has(&place) {
                keys.charts_for(&path, &place, || self.contents.parse(&path))
            } else {
                Vec::new()
            };
            if let [chart] = charts[..] {
                self.repository.files[at].values_of = Some(self.options.place(chart));
            }
            if detail == FOREIGN && (named.has(&place) || !charts.is_empty()) {
                let mut reading = Reading::default();
                let fate = self.around_charts(&path, &name, &mut reading);
                (self.repository.files[at].read, self.repository.files[at].detail) = fate;
                self.repository.entry_points.push(Arc::new(EntryPoint::new(place.into(), reading)));
            }
        }
    }

    /// Some pipeline may apply it with `-var-file`.
    fn variables(&self, path: &Path, name: &str, reading: &mut Reading) -> Fate {
        reading.inputs.push(Item::marker(Item::VARIABLES, "", &start(name), Some(self.contents.digest(path))));
        (false, "no root module was read with these variables".to_owned())
    }

    fn terragrunt(&mut self, path: &Path, name: &str, reading: &mut Reading) -> Fate {
        let own = self.terragrunt.digest(path, &self.found, self.contents);
        let reason = "Terragrunt's configuration is not read";
        let unread = Unread::new(start(name), reason).with_help("give a plan, from `terragrunt show -json`");
        reading.inputs.push(Item::not_read(unread, own));
        (false, reason.to_owned())
    }

    fn open(&mut self, path: &Path, name: &str, is_named: bool) -> io::Result<Outcome> {
        let bytes = self.store.bytes(path, FILE_BYTES + 1)?;
        let length = bytes.len();
        let mut outcome = file::read(path, name.to_owned(), bytes, is_named, self.options);
        // Standard input cannot be read twice.
        if let Outcome::Read(reading, _) = &mut outcome
            && !is_named
        {
            reading.fall_back_on(|| self.contents.digest(path));
        }
        // A span keeps the text of its file alive.
        self.held_bytes += match &outcome {
            Outcome::Read(reading, _) => length + reading.bytes(),
            Outcome::Broken(_) => length,
            Outcome::Empty | Outcome::Foreign => 0,
        };
        Ok(outcome)
    }
}

fn start(name: &str) -> seatrial_source::Span {
    File::secret(name, "").span(0..0)
}

/// Its reason is all that is known of it, so only that can show a change.
fn unopened(name: &str, reason: &str, reading: &mut Reading) -> Fate {
    let message = format!("cannot read `{name}`: {reason}");
    reading.inputs.push(Item::not_read(Unread::new(start(name), &message), Some(Digest::of([reason]))));
    (false, message)
}
