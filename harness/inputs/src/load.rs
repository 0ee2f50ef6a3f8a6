//! From paths to inputs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use seatrial_source::{File, InputError, Node, Value, parse_yaml};

use crate::assembly::Assembly;
use crate::decode::{self, FILE_BYTES, cannot_read, cause};
use crate::file::{self, Outcome};
use crate::forms::{Reading, kustomize};
use crate::sniff::{self, ByName};
use crate::store::{Confined, Disk, Found, Indexed, Reach, Snapshot, Store, Texts, directory_of};
use crate::{Inputs, LoadOptions, SeenFile, Unread, link, terraform};

/// How much of a file with no telling name is looked at.
const HEAD_BYTES: usize = 4096;
/// The memory for the texts and trees of all files together.
const HELD_BYTES: usize = 384 << 20;
const FOREIGN: &str = "holds no policy or Kubernetes object";

/// Reads files, folders, and `-` for standard input. What a file holds is told from its content.
///
/// # Errors
/// For each file that is named and cannot be read, or holds none of the forms. In a folder the first sort is
/// [`Inputs::unread`] and the second is passed over.
pub fn load(paths: &[PathBuf]) -> Result<Inputs, Vec<InputError>> {
    LoadOptions::default().load(paths)
}

impl LoadOptions {
    /// As [`load`].
    ///
    /// # Errors
    /// As [`load`].
    pub fn load(&self, paths: &[PathBuf]) -> Result<Inputs, Vec<InputError>> {
        Loader::run(&Disk::around(paths), paths, self)
    }

    /// As [`load`], from a snapshot. A path that the snapshot lacks holds nothing.
    ///
    /// # Errors
    /// As [`load`].
    pub fn load_from(&self, snapshot: &dyn Snapshot, paths: &[PathBuf]) -> Result<Inputs, Vec<InputError>> {
        Loader::run(&Indexed::new(snapshot), paths, self)
    }
}

impl Inputs {
    /// As [`load`] of files with these names and texts. Of two with one name, the last counts.
    ///
    /// # Errors
    /// As [`load`].
    pub fn from_texts<N: Into<PathBuf>, T: Into<String>>(
        texts: impl IntoIterator<Item = (N, T)>,
    ) -> Result<Inputs, Vec<InputError>> {
        let texts: Vec<(PathBuf, String)> = texts.into_iter().map(|(name, text)| (name.into(), text.into())).collect();
        let paths: Vec<_> = texts.iter().map(|(name, _)| name.clone()).collect();
        LoadOptions::default().load_from(&Texts(texts.into_iter().collect()), &paths)
    }
}

struct Loader<'a> {
    store: &'a dyn Store,
    inputs: Inputs,
    shared: Assembly,
    errors: Vec<InputError>,
    /// The files that Terraform source has read, and whether a policy or an object of its has text from each.
    consumed: HashMap<PathBuf, bool>,
    /// The files that a kustomization names as patches.
    patches: HashSet<PathBuf>,
    /// The files that a kustomization applies, and the folders of those that do nothing else.
    listed: HashSet<PathBuf>,
    kustomized: HashSet<PathBuf>,
    /// The memory that the files so far take.
    held_bytes: usize,
}

impl<'a> Loader<'a> {
    fn run(store: &'a dyn Store, paths: &[PathBuf], options: &LoadOptions) -> Result<Inputs, Vec<InputError>> {
        let inputs = Inputs { options: options.clone(), ..Inputs::default() };
        let mut loader = Self {
            store,
            inputs,
            shared: Assembly::default(),
            errors: Vec::new(),
            consumed: HashMap::new(),
            patches: HashSet::new(),
            listed: HashSet::new(),
            kustomized: HashSet::new(),
            held_bytes: 0,
        };
        let found = loader.find(paths);
        loader.read_terraform(&found);
        loader.read_kustomizations(&found);
        for (identity, found) in &found {
            loader.take(identity, found);
            if loader.held_bytes > HELD_BYTES {
                let message =
                    format!("what the files hold takes more than the limit of {} MiB of memory", HELD_BYTES >> 20);
                return Err(vec![InputError::new(message).with_help("give fewer files or folders at a time")]);
            }
        }
        loader.shared.finish(&mut loader.inputs);
        loader.inputs.unread.extend(loader.inputs.parameters.conflicts());
        link::merge_named_roles(&mut loader.inputs);
        link::attach_supplied_policies(&mut loader.inputs);
        if loader.errors.is_empty() { Ok(loader.inputs) } else { Err(loader.errors) }
    }

    /// Each file once, however many paths lead to it.
    fn find(&mut self, paths: &[PathBuf]) -> Vec<(PathBuf, Found)> {
        let mut all = Vec::new();
        for path in paths {
            match self.store.find(path) {
                Ok(found) => all.extend(found.into_iter().map(|found| (self.store.identity(&found.path), found))),
                Err(error) => self.errors.push(cannot_read(&self.store.name(path), &error)),
            }
        }
        let is_named = |found: &Found| matches!(found.reach, Reach::Named);
        let named: HashSet<_> = all.iter().filter(|(_, found)| is_named(found)).map(|(id, _)| id.clone()).collect();
        let mut seen = HashSet::new();
        all.retain(|(identity, found)| {
            // A linked `.tf` file is part of each module that links to it.
            sniff::by_name(&found.path) == ByName::Terraform
                || ((is_named(found) || !named.contains(identity)) && seen.insert(identity.clone()))
        });
        all
    }

    fn read_terraform(&mut self, found: &[(PathBuf, Found)]) {
        let sources =
            found.iter().map(|(_, found)| &found.path).filter(|path| sniff::by_name(path) == ByName::Terraform);
        let directories: BTreeSet<_> = sources.map(|path| directory_of(path)).collect();
        let paths = found.iter().map(|(_, found)| &found.path);
        let loose = paths.filter(|path| sniff::is_variable_file(path) && !directories.contains(directory_of(path)));
        let loose = loose.cloned().collect();
        let mut seen = HashSet::new();
        let distinct = directories.into_iter().filter(|directory| seen.insert(self.store.identity(directory)));
        let directories: Vec<_> = distinct.map(Path::to_owned).collect();
        if directories.is_empty() {
            return;
        }
        let mut reading = Reading::default();
        reading.inputs.options.clone_from(&self.inputs.options);
        if let Err(errors) = terraform::read(&directories, loose, &Confined(self.store), &mut reading) {
            self.errors.extend(errors);
        }
        let mut deployed = HashSet::new();
        reading.trees().for_each(|tree| file_names(tree, &mut deployed));
        let read = reading.inputs.terraform.iter().flat_map(|configuration| &configuration.files);
        for path in read.collect::<BTreeSet<_>>() {
            *self.consumed.entry(self.store.identity(path)).or_default() |=
                deployed.contains(self.store.name(path).as_str());
        }
        self.held_bytes += reading.bytes();
        self.keep(reading, String::new());
    }

    fn read_kustomizations(&mut self, found: &[(PathBuf, Found)]) {
        for (_, Found { path, reach }) in found {
            let name = self.store.name(path);
            if !matches!(reach, Reach::Walked) || !kustomize::is_kustomization_file(&name) {
                continue;
            }
            // What is wrong with it is reported in its turn.
            let file = self.store.bytes(path, FILE_BYTES + 1).ok().and_then(|bytes| decode::decode(name, bytes).ok());
            for kustomization in file.and_then(|file| parse_yaml(&file).ok()).unwrap_or_default() {
                let identity = |name| self.store.identity(&directory_of(path).join(name));
                self.patches.extend(kustomize::patch_files(&kustomization).map(identity));
                self.listed.extend(kustomize::resources(&kustomization).filter_map(Node::as_str).map(identity));
                self.kustomized.extend(kustomize::require_plain(&kustomization).ok().map(|()| identity("")));
            }
        }
    }

    /// A file that sits beside a kustomization is not applied unless that lists it. Its objects start at `first`.
    fn require_listed(&mut self, identity: &Path, path: &Path, first: usize) {
        let judged = self.inputs.objects[first..].iter().find(|object| !sniff::is_inert_kind(object.kind()));
        if let Some(object) = judged
            && !self.kustomized.is_empty()
            && !self.listed.contains(identity)
            && self.kustomized.contains(&self.store.identity(directory_of(path)))
        {
            let reason = format!("the kustomization beside it does not list the file of {object}");
            let help = "list it under `resources`, or give the output of `kustomize build`";
            self.inputs.unread.push(Unread::new(object.span().clone(), reason).with_help(help));
        }
    }

    /// A policy that Terraform source deploys is counted there, and so is its template. A plain manifest still has to
    /// be judged, and so has a whole policy that the source takes to where it cannot be followed.
    fn is_consumed(&self, identity: &Path, path: &Path, name: &str) -> bool {
        let Some(&is_deployed) = self.consumed.get(identity) else { return false };
        let Ok(bytes) = self.store.bytes(path, FILE_BYTES + 1) else { return true };
        let text = decode::text(bytes).text;
        match (sniff::looks_like_object(&text), sniff::placeholder(&text).is_some()) {
            (true, false) => return false,
            (false, true) => return true,
            _ if is_deployed => return true,
            _ => {}
        }
        match file::read(path, name.to_owned(), text.into_bytes(), false, &self.inputs.options) {
            Outcome::Read(reading, _) => reading.policies().any(|policy| policy.policy().is_err()),
            _ => true,
        }
    }

    fn take(&mut self, identity: &Path, found: &Found) {
        let name = self.store.name(&found.path);
        let by_name = sniff::by_name(&found.path);
        let (read, detail) = match &found.reach {
            Reach::RefusedFile(reason) if by_name != ByName::Data => (false, reason.clone()),
            Reach::RefusedFile(reason) | Reach::RefusedFolder(reason) => self.unopened(&name, reason),
            _ if by_name == ByName::Terraform => (true, "Terraform source".to_owned()),
            _ if self.is_consumed(identity, &found.path, &name) => (true, "read by Terraform source".to_owned()),
            _ if found.path.ends_with("terragrunt.hcl") => {
                let error = InputError::new("Terragrunt's configuration is not read");
                self.unread(&name, error.with_help("give a plan, from `terragrunt show -json`"))
            }
            Reach::Walked if self.patches.contains(identity) => (false, "a patch for kustomize".to_owned()),
            Reach::Named => self.read_named(&found.path, &name),
            Reach::Walked if by_name == ByName::Never => (false, "not a data file".to_owned()),
            Reach::Walked => {
                let first = self.inputs.objects.len();
                let outcome = self.read_walked(&found.path, &name, &by_name);
                self.require_listed(identity, &found.path, first);
                outcome
            }
        };
        self.inputs.files.push(SeenFile { name, read, detail });
    }

    fn read_named(&mut self, path: &Path, name: &str) -> (bool, String) {
        let outcome = self.open(path, name, true);
        let error = match outcome {
            Ok(Outcome::Read(reading, detail)) => return self.keep(*reading, detail),
            Ok(Outcome::Empty) => return (false, "empty".to_owned()),
            Ok(Outcome::Broken(error)) => error,
            Ok(Outcome::Foreign) => InputError::new(format!("`{name}` {FOREIGN}")).with_help(
                "give an IAM policy, Kubernetes manifests, Terraform source, a plan or state as JSON, \
                 AWS CLI output or a CloudFormation template",
            ),
            Err(error) => cannot_read(name, &error),
        };
        self.errors.push(error);
        (false, String::new())
    }

    fn read_walked(&mut self, path: &Path, name: &str, by_name: &ByName) -> (bool, String) {
        if *by_name == ByName::Unsure
            && let Ok(mut head) = self.store.bytes(path, HEAD_BYTES)
        {
            head.truncate(HEAD_BYTES);
            if !sniff::starts_as_data(&decode::text(head).text) {
                return (false, "not a data file".to_owned());
            }
        }
        match self.open(path, name, false) {
            Ok(Outcome::Read(reading, detail)) => self.keep(*reading, detail),
            Ok(Outcome::Empty | Outcome::Foreign) => (false, FOREIGN.to_owned()),
            Ok(Outcome::Broken(error)) => self.unread(name, error),
            Err(error) => self.unopened(name, &cause(&error)),
        }
    }

    fn open(&mut self, path: &Path, name: &str, is_named: bool) -> io::Result<Outcome> {
        let bytes = self.store.bytes(path, FILE_BYTES + 1)?;
        let length = bytes.len();
        let outcome = file::read(path, name.to_owned(), bytes, is_named, &self.inputs.options);
        // A span keeps the text of its file alive.
        self.held_bytes += match &outcome {
            Outcome::Read(reading, _) => length + reading.bytes(),
            Outcome::Broken(_) => length,
            Outcome::Empty | Outcome::Foreign => 0,
        };
        Ok(outcome)
    }

    fn keep(&mut self, reading: Reading, detail: String) -> (bool, String) {
        self.inputs.append(reading.inputs);
        self.shared.append(reading.shared);
        (true, detail)
    }

    fn unopened(&mut self, name: &str, reason: &str) -> (bool, String) {
        self.unread(name, InputError::new(format!("cannot read `{name}`: {reason}")))
    }

    fn unread(&mut self, name: &str, error: InputError) -> (bool, String) {
        let span = error.span.unwrap_or_else(|| File::secret(name, "").span(0..0));
        self.inputs.unread.push(Unread { span, reason: error.message.clone(), help: error.help });
        (false, error.message)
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
