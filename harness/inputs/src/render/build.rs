//! Copies what a kustomization needs. Each kustomization is written anew from what was parsed, with every path leading
//! into the copy, so that kustomize is left nothing to fetch and nowhere else to look.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Node, Span, Value, fold};

use super::output::{self, Output};
use super::places::{self, Given};
use super::remote::{self, Remote};
use super::source::{Local, Outcome, Source, TREE_BYTES, refusal};
use super::uses::Uses;
use crate::downloads::{Tree, Unavailable};
use crate::fields::{is_set, items, map, put, scalar, string, text, visit_mut};
use crate::forms::kubernetes::is_object;
use crate::forms::kustomize::{FILE_NAMES, is_remote};
use crate::holes::Holes;

/// Fields that change no object.
const PLAIN: &[&str] = &["apiVersion", "bases", "buildMetadata", "kind", "metadata", "resources", "sortOptions"];
/// Fields that name no file.
const INLINE: &[&str] = &[
    "commonAnnotations",
    "commonLabels",
    "generatorOptions",
    "imageTags",
    "images",
    "labels",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "replicas",
    "vars",
];
/// Fields whose entries are files, or have some under one of [`FILE_KEYS`].
const WITH_FILES: &[&str] = &[
    "configMapGenerator",
    "configurations",
    "crds",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "secretGenerator",
];
const FILE_KEYS: &[&str] = &["env", "envs", "files", "path", "paths", "replacements", "targetfilepath"];
/// Of kustomizations that list each other.
const DEPTH: usize = 32;
pub(super) const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// Gives the YAML of one of a kustomization's `helmCharts`, and the file that lists it.
pub(super) type Inflate<'f> = dyn Fn(&Node, &Source, &Path, &mut Uses) -> Outcome<String> + 'f;

#[derive(Default)]
pub(super) struct Build {
    copy: Tree,
    top: PathBuf,
    /// Whether it only lists files. Then kustomize is not needed.
    is_plain: bool,
    /// Whether its files are applied without kustomize, as Argo CD applies a plain folder.
    pub(super) is_verbatim: bool,
    manifests: Vec<Arc<[Node]>>,
    given: Given,
    /// The first thing that is wrong. The rest is still walked, to learn which files it would use.
    fault: Option<Unavailable>,
    entered: HashSet<PathBuf>,
}

/// Where a kustomization's paths start from, and where its copy is.
struct At<'a, 'b> {
    source: &'b Source<'a>,
    folder: &'b Path,
    copy: &'b Path,
    depth: usize,
}

pub(super) struct Gatherer<'a, 'b> {
    pub(super) local: &'a Local<'a>,
    pub(super) uses: &'b mut Uses,
    pub(super) inflate: &'b Inflate<'b>,
}

pub(super) fn kustomization_in(source: &Source, folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| source.is_file(path))
}

/// Whether kustomize keeps an object out of its output. Any value but `false` has that effect.
pub(super) fn is_local_config(object: &Node) -> bool {
    let own = object.at(&["metadata", "annotations"]).and_then(|all| all.entry(LOCAL_CONFIG));
    own.is_some_and(|own| scalar(&own.value).as_deref() != Some("false"))
}

impl<'a> Gatherer<'a, '_> {
    /// `kustomization` is what Flux or Argo CD would write, with its paths from `folder`.
    pub(super) fn gather(&mut self, kustomization: Node, source: &Source<'a>, folder: &Path) -> Outcome<Build> {
        let mut build = Build { top: "top".into(), is_plain: true, ..Build::default() };
        self.kustomization(&mut build, kustomization, &At { source, folder, copy: Path::new("top"), depth: 0 });
        if build.copy.values().map(|bytes| bytes.len()).sum::<usize>() > TREE_BYTES {
            return Err(refusal(format!("its files are over {} MiB", TREE_BYTES >> 20)));
        }
        build.fault.take().map_or(Ok(build), Err)
    }

    fn kustomization(&mut self, build: &mut Build, mut node: Node, at: &At<'a, '_>) {
        build.given.add(&node);
        let (span, charts) = (node.span.clone(), items(&node, "helmCharts").to_vec());
        put(&mut node, "helmCharts", None);
        let Value::Map(entries) = &mut node.value else {
            return build.fail(refusal("a kustomization is not an object"));
        };
        entries.retain(|entry| is_set(&entry.value) && entry.value.as_list().is_none_or(|list| !list.is_empty()));
        for entry in entries.iter_mut() {
            let key = entry.key.as_str().unwrap_or_default();
            build.is_plain &= PLAIN.contains(&key);
            let outcomes = match key {
                "resources" | "bases" | "components" => each(&mut entry.value, |it| self.resource(build, it, at)),
                "transformers" | "generators" => each(&mut entry.value, |it| self.plugin(build, it, at)),
                _ if WITH_FILES.contains(&key) => each(&mut entry.value, |it| self.files(build, it, at)),
                _ if PLAIN.contains(&key) || INLINE.contains(&key) => Vec::new(),
                _ => vec![Err(refusal(format!("a kustomization has `{key}`, which is not followed")))],
            };
            outcomes.into_iter().filter_map(Result::err).for_each(|why| build.fail(why));
        }
        let mut resources = items(&node, "resources").to_vec();
        for (number, chart) in charts.iter().enumerate() {
            match (self.inflate)(chart, at.source, at.folder, self.uses) {
                Ok(printed) => resources.push(string(build.add_text(at, &format!("chart-{number}"), printed), &span)),
                Err(why) => build.fail(why),
            }
        }
        put(&mut node, "resources", Some(Node::new(Value::List(resources), span.clone())));
        put(&mut node, "buildMetadata", None);
        // A name that changed with its content would make each edit of a ConfigMap a new object.
        let mut options = node.get("generatorOptions").cloned().unwrap_or_else(|| map([], &span));
        put(&mut options, "disableNameSuffixHash", Some(Node::new(Value::Bool(true), span)));
        put(&mut node, "generatorOptions", Some(options));
        match json(&node) {
            Ok(text) => drop(build.copy.insert(at.copy.join(FILE_NAMES[0]), text.into_bytes().into())),
            Err(why) => build.fail(why),
        }
    }

    fn resource(&mut self, build: &mut Build, entry: &mut Node, at: &At<'a, '_>) -> Outcome<()> {
        let written = path_in(entry)?;
        let (source, path) = match is_remote(written).then(|| remote::parse(written)) {
            None => (at.source.clone(), within(at, written)?),
            Some(Remote::Repository { url, reference, path }) => {
                let located = self.local.download(&url, reference.as_deref(), path)?;
                self.uses.may_move |= !located.is_pinned;
                (located.source, located.path)
            }
            Some(Remote::File(url)) => {
                let document = self.local.downloads()?.document(url)?;
                self.uses.may_move |= !document.is_pinned;
                let path = PathBuf::from("manifests.yaml");
                (Source::Package(Arc::new([(path.clone(), document.bytes)].into()), url.to_owned()), path)
            }
        };
        let copy = source.copy(&path);
        entry.value = Value::String(relative(at.copy, &copy));
        if let Some(file) = kustomization_in(&source, &path) {
            self.uses.file(&source, &file);
            if at.depth > DEPTH {
                return Err(refusal("its kustomizations list each other"));
            }
            if build.entered.insert(copy.clone()) {
                let node = source.secret_documents(&file)?.pop().unwrap_or_else(|| map([], &entry.span));
                self.kustomization(
                    build,
                    node,
                    &At { source: &source, folder: &path, copy: &copy, depth: at.depth + 1 },
                );
            }
            return Ok(());
        }
        self.uses.file(&source, &path);
        let mut documents = source.documents(&path)?;
        if source.place(&path).is_none() {
            let span = entry.span.first_line();
            documents = documents.iter().cloned().map(|mut it| (places::move_to(&mut it, &span), it).1).collect();
        }
        build.manifests.push(documents);
        build.copy.insert(copy, source.text(&path)?.text().as_bytes().into());
        Ok(())
    }

    /// The configuration of a built-in transformer or generator. Any other is a program.
    fn plugin(&mut self, build: &mut Build, entry: &mut Node, at: &At<'a, '_>) -> Outcome<()> {
        let written = path_in(entry)?;
        let mut documents = match written.contains('\n') {
            true => Vec::from_iter(crate::patches::inline(entry).into_iter().flatten()),
            false => {
                let path = within(at, written)?;
                self.uses.file(at.source, &path);
                at.source.secret_documents(&path)?
            }
        };
        let mut texts = Vec::new();
        for document in &mut documents {
            let kind = text(document, "kind").unwrap_or_default();
            if text(document, "apiVersion") != Some("builtin") || !kind.is_ascii() || kind.starts_with("Helm") {
                return Err(refusal("a kustomization runs a plugin"));
            }
            build.given.add(document);
            self.files(build, document, at)?;
            texts.push(json(document)?);
        }
        entry.value = Value::String(build.add_text(at, &format!("plugin-{}", build.copy.len()), texts.join("\n---\n")));
        Ok(())
    }

    /// An entry that is a file's name, or may have some.
    fn files(&mut self, build: &mut Build, entry: &mut Node, at: &At<'a, '_>) -> Outcome<()> {
        let Value::Map(fields) = &mut entry.value else {
            let written = path_in(entry)?;
            // A patch that is written in place. kustomize would take one that is no object for a path.
            if written.contains('\n') && crate::patches::inline(entry).is_some_and(|all| all.iter().all(is_object)) {
                let documents = crate::patches::inline(entry).into_iter().flatten().map(|document| json(&document));
                let patch = documents.collect::<Outcome<Vec<_>>>()?.join("\n---\n");
                entry.value = Value::String(build.add_text(at, &format!("patch-{}", build.copy.len()), patch));
                return Ok(());
            }
            let (key, name) =
                written.split_once('=').map_or((String::new(), written), |(key, it)| (format!("{key}="), it));
            let path = within(at, name)?;
            self.uses.file(at.source, &path);
            at.source.secret_documents(&path).iter().flatten().for_each(|document| build.given.add(document));
            build.copy.insert(at.source.copy(&path), at.source.read(&path)?);
            entry.value = Value::String(key + &relative(at.copy, &at.source.copy(&path)));
            return Ok(());
        };
        for field in fields.iter_mut().filter(|field| is_set(&field.value)) {
            // kustomize matches keys whatever their case.
            match field.key.as_str().filter(|key| key.is_ascii()).map(str::to_ascii_lowercase) {
                Some(key) if FILE_KEYS.contains(&&*key) => {
                    each(&mut field.value, |it| self.files(build, it, at)).into_iter().collect::<Outcome<()>>()?;
                }
                Some(_) => {}
                None => return Err(refusal("a key of a kustomization is not ASCII")),
            }
        }
        Ok(())
    }
}

impl Build {
    /// Some objects under the `patches` and `images` of a post-renderer.
    pub(super) fn after(objects: Vec<Node>, patches: &Node, local: &Local) -> Outcome<Vec<Node>> {
        let mut holes = Holes::default();
        let mut spelt = Node::new(Value::List(objects), patches.span.clone());
        let mut kustomization =
            map([("resources", Node::from_json(&["objects.yaml"].into(), &patches.span))], &patches.span);
        for key in ["patches", "images"] {
            put(&mut kustomization, key, patches.get(key).cloned());
        }
        let has_file = |patch: &Node| {
            patch.as_map().into_iter().flatten().any(|it| !matches!(it.key.as_str(), Some("patch" | "target")))
        };
        let keys = patches.as_map().into_iter().flatten().filter_map(|entry| entry.key.as_str());
        if items(patches, "patches").iter().any(has_file)
            || keys.into_iter().any(|key| kustomization.entry(key).is_none())
        {
            return Err(refusal("its post-renderer has more than `patches` and `images`"));
        }
        for tree in [&mut spelt, &mut kustomization] {
            visit_mut(tree, &mut |node| {
                if let Some(unknown) = node.as_unknown() {
                    node.value = Value::String(holes.spell(unknown));
                }
            });
        }
        let objects = spelt.as_list().unwrap_or_default();
        let texts = objects.iter().map(json).collect::<Outcome<Vec<_>>>()?;
        let files = [("objects.yaml", texts.join("\n---\n")), (FILE_NAMES[0], json(&kustomization)?)];
        let copy =
            files.into_iter().map(|(name, text)| (Path::new("top").join(name), text.into_bytes().into())).collect();
        let mut build = Self { copy, top: "top".into(), manifests: vec![objects.into()], ..Self::default() };
        build.given.add(patches);
        let mut objects = build.run(local, &patches.span)?.objects;
        objects.iter_mut().for_each(|object| holes.reveal(object));
        Ok(objects)
    }

    /// `span` is where an object goes that no file has.
    pub(super) fn run(&self, local: &Local, span: &Span) -> Outcome<Output> {
        let written = self.manifests.iter().flat_map(|documents| documents.iter()).filter(|it| it.value != Value::Null);
        let written = written.cloned().map(output::objects).collect::<Outcome<Vec<_>>>()?.concat();
        if self.is_plain {
            let objects = written.into_iter().filter(|it| self.is_verbatim || !is_local_config(it)).collect();
            return Ok(Output { objects, ..Output::default() });
        }
        let (written, span) = (Vec::from_iter(&written), span.first_line());
        let built = output::parse(&local.renderer()?.kustomize(&self.copy, &self.top)?)?;
        let place = |(_, mut object): (String, Node)| {
            let manifest = places::manifest_of(&object, &written);
            places::after_build(&mut object, manifest, &self.given, &span);
            object
        };
        Ok(Output { objects: built.into_iter().map(place).collect(), ..Output::default() })
    }

    fn fail(&mut self, why: Unavailable) {
        self.fault.get_or_insert(why);
    }

    /// Gives the name by which its kustomization lists it.
    fn add_text(&mut self, at: &At, name: &str, text: String) -> String {
        let name = format!("_{name}_.yaml");
        self.is_plain = false;
        self.copy.insert(at.copy.join(&name), text.into_bytes().into());
        name
    }
}

fn each(field: &mut Node, visit: impl FnMut(&mut Node) -> Outcome<()>) -> Vec<Outcome<()>> {
    match field {
        Node { value: Value::List(items), .. } => items.iter_mut().map(visit).collect(),
        single => [single].into_iter().map(visit).collect(),
    }
}

fn path_in(entry: &Node) -> Outcome<&str> {
    entry.as_str().ok_or_else(|| refusal("a path in a kustomization is not known"))
}

fn within(at: &At, written: &str) -> Outcome<PathBuf> {
    if is_remote(written) || Path::new(written).has_root() {
        return Err(refusal("a patch or a generator names a URL, or a path is absolute"));
    }
    Ok(fold(&at.folder.join(written)))
}

/// Both lie within the copy.
fn relative(from: &Path, to: &Path) -> String {
    format!("{}{}", "../".repeat(from.iter().count()), to.display())
}

fn json(node: &Node) -> Outcome<String> {
    let json =
        node.to_json().map_err(|error| refusal(format!("a value of a kustomization is not known: {}", error.message)));
    Ok(json?.to_string())
}
