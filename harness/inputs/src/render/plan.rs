//! The jobs that a declaration makes.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::Glob;
use seatrial_source::{Digest, Node, Value};

use super::build::{Gatherer, kustomization_in};
use super::catalog::{Around, Catalog};
use super::generators;
use super::job::{Declaration, Job, Work};
use super::release::Release;
use super::source::{Local, Located, Outcome, Source, refusal};
use super::uses::Uses;
use crate::chart::{self, APPLICATION, APPLICATION_SET, Chart, GitSource, HELM_RELEASE, K3S_CHART, Location};
use crate::fields::{is_true, items, map, put, set, string};
use crate::forms::kubernetes::is_object;
use crate::item::Item;
use crate::kinds::Aspect;
use crate::sniff;

pub(super) const FLUX_KUSTOMIZATION: &str = "Kustomization.kustomize.toolkit.fluxcd.io";
/// Argo CD's names for the cluster that it runs in.
const IN_CLUSTER: [&str; 2] = ["https://kubernetes.default.svc", "in-cluster"];
/// Argo CD passes over a file of a plain folder that has this anywhere.
const SKIP_FILE: &str = "+argocd:skip-file-rendering";
/// The fields that Flux and Argo CD take over into a kustomization under the same name.
const TAKEN_OVER: &[&str] = &[
    "commonAnnotations",
    "commonLabels",
    "components",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "patches",
    "replicas",
];

/// The order in which declarations are followed. One of an earlier stage may make or change those of a later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// Flux's `Kustomization`, Argo CD's applications, and kustomizations.
    Builds,
    Releases,
}

pub(super) fn stage(item: &Item) -> Option<Stage> {
    match item.kind.as_str() {
        FLUX_KUSTOMIZATION | APPLICATION | APPLICATION_SET => Some(Stage::Builds),
        Item::KUSTOMIZATION => (item.text(&["kind"]) != Some("Component")).then_some(Stage::Builds),
        "helm_release" | HELM_RELEASE | K3S_CHART => Some(Stage::Releases),
        // Those of a kustomization are part of its build, and those of a chart part of that.
        Item::CHART => item.body.entry("chart").map(|_| Stage::Releases),
        _ => None,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Planner<'a, 'b> {
    pub(super) local: &'a Local<'a>,
    pub(super) catalog: &'b Catalog,
    /// The files that went into a build.
    pub(super) built: &'b BTreeSet<PathBuf>,
}

impl<'a, 'b> Planner<'a, 'b> {
    pub(super) fn around(&self) -> Around<'a, 'b> {
        let Self { local, catalog, built } = *self;
        Around { local, catalog, built, beside: None, uses: RefCell::default() }
    }

    pub(super) fn jobs(&self, declaration: &'b Declaration) -> Vec<Job> {
        let item = &*declaration.item;
        let mut jobs = match item.kind.as_str() {
            FLUX_KUSTOMIZATION => vec![self.flux(declaration)],
            APPLICATION => self.argo(declaration, &item.body),
            APPLICATION_SET => {
                let mut uses = Uses::default();
                let mut jobs = match generators::applications(item, self.local, &mut uses) {
                    Ok(all) => Vec::from_iter(all.iter().flat_map(|application| self.argo(declaration, application))),
                    Err(why) => vec![Job::new(declaration, Err(why), Uses::default())],
                };
                jobs.iter_mut().for_each(|job| job.uses.extend(uses.clone()));
                jobs
            }
            Item::KUSTOMIZATION => {
                let (mut uses, folder) = (Uses::default(), self.local.folder(&item.place));
                let work = self.build(listing(["."], item), &Source::Local(self.local), &folder, None, &mut uses);
                vec![Job::new(declaration, work, uses)]
            }
            _ => {
                let around = self.around();
                Vec::from_iter(Chart::single(item, &around).map(|chart| self.release(declaration, &chart, &around)))
            }
        };
        let elsewhere = [&["spec", "kubeConfig"][..], &["kubeContext"]].into_iter().filter_map(|it| item.body.at(it));
        let rest = Vec::from_iter(elsewhere.map(Node::digest).chain(item.condition));
        for job in &mut jobs {
            job.uses.rest.extend(&rest);
            job.uses.files.retain(|file| crate::asides::may_speak_for(&item.place, file));
        }
        jobs
    }

    fn release(&self, declaration: &Declaration, chart: &Chart, around: &Around) -> Job {
        let mut uses = around.uses.take();
        let work = Release::of(chart, self.local, &mut uses).map(|release| Work::Release(release.into()));
        Job::new(declaration, work, uses)
    }

    fn build(
        &self,
        top: Node,
        source: &Source<'a>,
        folder: &Path,
        namespace: Option<&Node>,
        uses: &mut Uses,
    ) -> Outcome<Work> {
        let inflate = |entry: &Node, source: &Source, folder: &Path, uses: &mut Uses| {
            let place = source.place(&folder.join("kustomization.yaml"));
            let place = place.ok_or_else(|| refusal("a kustomization that was downloaded has `helmCharts`"))?;
            let item = Item { place: place.into(), ..Item::whole(Item::CHART, "", Aspect::Pointer, entry.clone()) };
            let around = self.around();
            let chart = Chart::single(&item, &around).ok_or_else(|| refusal("one of its `helmCharts` is no chart"))?;
            uses.extend(around.uses.take());
            let mut texts = Release::of(&chart, self.local, uses)?.print(self.local, uses)?.texts;
            // kustomize takes one text, so the chart must not depend on what the cluster serves.
            let is_one = texts.iter().all(|text| text.len() == texts[0].len());
            texts
                .pop()
                .filter(|_| is_one)
                .ok_or_else(|| refusal("one of its `helmCharts` depends on something unknown"))
        };
        let build = Gatherer { local: self.local, uses, inflate: &inflate }.gather(top, source, folder)?;
        Ok(Work::Build(build.into(), namespace.cloned()))
    }

    /// A job that builds a folder of some repository. Its objects lie under both the declaration and that folder.
    fn of_folder(
        &self,
        declaration: &Declaration,
        located: Outcome<Located<'a>>,
        git: Option<&GitSource>,
        work: impl FnOnce(&Located<'a>, &mut Uses) -> Outcome<Work>,
    ) -> Job {
        let mut uses = Uses::default();
        let folder = located.as_ref().ok().and_then(|located| located.source.place(&located.path));
        uses.may_move = located.as_ref().is_ok_and(|located| !located.is_pinned);
        uses.is_filtered = git.is_some_and(|git| git.is_filtered);
        uses.rest.extend(git.filter(|git| folder.is_some() && !git.is_bootstrap).map(|git| git.digest));
        let work = located.and_then(|located| {
            // Any file of the folder may have a part in what was not worked out.
            work(&located, &mut uses).inspect_err(|_| {
                located.source.under(&located.path).iter().flatten().for_each(|path| uses.file(&located.source, path));
            })
        });
        let own = &declaration.item.place;
        let steps = folder.iter().flatten().filter(|step| !["..", "/"].iter().any(|other| step == other));
        let place = if own.ends_with("*.tf") { own.clone() } else { under(own, PathBuf::from_iter(steps)) };
        Job { place, folder, ..Job::new(declaration, work, uses) }
    }

    fn flux(&self, declaration: &'b Declaration) -> Job {
        let item = &*declaration.item;
        let spec = item.body.get("spec").unwrap_or(&item.body);
        let git = set(spec, "sourceRef").map(|reference| chart::git_source(reference, item, &self.around()));
        let located = match (&git, set(spec, "path").map(Node::as_str)) {
            (None, _) => Err(refusal("it names no source")),
            (_, Some(None)) => Err(refusal("its path is not known")),
            (Some(git), path) => self.local.locate(git, path.flatten().unwrap_or_default(), &item.place),
        };
        self.of_folder(declaration, located, git.as_ref(), |Located { source, path, .. }, uses| {
            let mut top = listing(flux_resources(source, path)?, item);
            for key in TAKEN_OVER.iter().chain(&["images"]) {
                put(&mut top, key, set(spec, key).cloned());
            }
            put(&mut top, "namespace", set(spec, "targetNamespace").cloned());
            let common = |key| spec.at(&["commonMetadata", key]).cloned();
            put(&mut top, "commonAnnotations", common("annotations"));
            let labels = common("labels").map(|pairs| vec![map([("pairs", pairs)], &item.span)]);
            put(&mut top, "labels", labels.map(|labels| Node::new(Value::List(labels), item.span.clone())));
            self.build(top, source, path, None, uses)
        })
    }

    fn argo(&self, declaration: &'b Declaration, application: &Node) -> Vec<Job> {
        let item = &*declaration.item;
        let destination = application.at(&["spec", "destination"]);
        let cluster = destination.and_then(|it| set(it, "name").or(set(it, "server")));
        let cluster = cluster.filter(|it| it.as_str().is_none_or(|name| !IN_CLUSTER.contains(&name)));
        let namespace = destination.and_then(|it| set(it, "namespace"));
        let has_content =
            |source: &&Node| set(source, "ref").is_none() || set(source, "path").or(set(source, "chart")).is_some();
        let mut jobs = Vec::new();
        for (number, source) in chart::sources_of(application).iter().enumerate().filter(|(_, it)| has_content(it)) {
            let git = GitSource::of_argo(source);
            let path = set(source, "path").filter(|_| set(source, "chart").is_none());
            let located = path.map(|path| match path.as_str() {
                Some(path) => self.local.locate(&git, path, &item.place),
                None => Err(refusal("its path is not known")),
            });
            let is_chart = |located: &Located| {
                set(source, "kustomize").or(set(source, "directory")).is_none()
                    && is_as_declared(source, located).is_ok()
                    && located.source.is_file(&located.path.join("Chart.yaml"))
                    && (set(source, "helm").is_some() || kustomization_in(&located.source, &located.path).is_none())
            };
            let is_registry = git.url.as_ref().is_some_and(|url| url.starts_with("oci://"));
            let located = located.filter(|_| !is_registry);
            let mut job = match located.filter(|located| !located.as_ref().is_ok_and(is_chart)) {
                Some(located) => self.of_folder(declaration, located, Some(&git), |located, uses| {
                    is_as_declared(source, located)?;
                    let top = argo_kustomization(source, located, item)?;
                    let mut work = self.build(top, &located.source, &located.path, namespace, uses)?;
                    if let Work::Build(build, _) = &mut work {
                        build.is_verbatim = !is_kustomized(source, located);
                    }
                    Ok(work)
                }),
                None => {
                    let around = self.around();
                    let mut chart = Chart::argo(item, application, source, &around);
                    if let Location::Beside(_) = chart.location {
                        chart.location = Location::Unknown("it names no repository".into());
                    }
                    self.release(declaration, &chart, &around)
                }
            };
            let name = application.at(&["metadata", "name"]).and_then(Node::digest);
            job.title = format!("{name:?} {number}");
            if let Some(cluster) = cluster {
                job.uses.rest.push(cluster.digest());
                // What one cluster has must not hide a gain in another.
                let label = cluster.as_str().map(|name| name.rsplit("//").next().unwrap_or(name).replace('/', "-"));
                job.place = under(&job.place, label.unwrap_or_else(|| Digest::of([&job.title]).to_string()));
            }
            jobs.push(job);
        }
        jobs
    }
}

/// A place of its own for what something at another makes.
fn under(place: &Path, steps: impl AsRef<Path>) -> Arc<Path> {
    place.parent().filter(|_| place.ends_with("*")).unwrap_or(place).join(steps).join("*").into()
}

fn listing<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>, declaration: &Item) -> Node {
    let span = &declaration.span;
    let paths = paths.into_iter().map(|path| string(path.as_ref().display().to_string(), span));
    map([("resources", Node::new(Value::List(paths.collect()), span.clone()))], span)
}

/// The files in a folder, from there, that hold an object or cannot be read.
fn manifests(source: &Source, folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Outcome<Vec<PathBuf>> {
    let within = source.under(folder)?.into_iter().filter_map(|path| Some(path.strip_prefix(folder).ok()?.to_owned()));
    let has_objects =
        |path: &PathBuf| source.documents(&folder.join(path)).map_or(true, |all| all.iter().any(is_object));
    Ok(within.filter(|path| is_wanted(path)).filter(has_objects).collect())
}

fn has_extension(path: &Path, ends: &[&str]) -> bool {
    path.extension().is_some_and(|own| ends.iter().any(|end| own == *end))
}

/// Where a folder has no kustomization, Flux lists its manifests, and the folders within it that have one.
fn flux_resources(source: &Source, folder: &Path) -> Outcome<BTreeSet<PathBuf>> {
    if kustomization_in(source, folder).is_some() {
        return Ok([".".into()].into());
    }
    let is_kustomization = |path: &PathBuf| crate::forms::kustomize::is_kustomization_file(&path.to_string_lossy());
    let nested = source.under(folder)?.into_iter().filter(is_kustomization);
    let mut nested =
        BTreeSet::from_iter(nested.filter_map(|path| Some(path.parent()?.strip_prefix(folder).ok()?.to_owned())));
    let is_nested =
        |path: &Path, nested: &BTreeSet<PathBuf>| path.ancestors().skip(1).any(|above| nested.contains(above));
    nested = nested.iter().filter(|path| !is_nested(path, &nested)).cloned().collect();
    let files = manifests(source, folder, |path| has_extension(path, &["yaml", "yml"]) && !is_nested(path, &nested))?;
    Ok(nested.iter().cloned().chain(files).collect())
}

fn is_as_declared(source: &Node, located: &Located) -> Outcome<()> {
    if set(source, "plugin").is_some() {
        return Err(refusal("a plugin makes its objects"));
    }
    match located.source.under(&located.path)?.iter().any(|path| sniff::overrides_application(path)) {
        true => Err(refusal("a file `.argocd-source.yaml` overrides its settings")),
        false => Ok(()),
    }
}

fn is_kustomized(source: &Node, located: &Located) -> bool {
    set(source, "directory").is_none() && kustomization_in(&located.source, &located.path).is_some()
}

fn argo_kustomization(source: &Node, located: &Located, item: &Item) -> Outcome<Node> {
    let (Located { source: files, path, .. }, directory) = (located, set(source, "directory"));
    if is_kustomized(source, located) {
        let mut top = listing(["."], item);
        for entry in source.get("kustomize").and_then(Node::as_map).unwrap_or_default() {
            match entry.key.as_str().unwrap_or_default() {
                "images" => {
                    let images = items(source.get("kustomize").unwrap_or(source), "images").iter().map(image);
                    put(&mut top, "images", Some(Node::new(Value::List(images.collect()), item.span.clone())));
                }
                key if TAKEN_OVER.contains(&key) => put(&mut top, key, Some(entry.value.clone())),
                "version" | "forceCommonLabels" | "forceCommonAnnotations" => {}
                key => return Err(refusal(format!("its option `{key}` for kustomize is not followed"))),
            }
        }
        return Ok(top);
    }
    let pattern = |key| {
        let glob = directory.and_then(|it| set(it, key)).map(|it| argo_glob(it.as_str()?));
        glob.map(|glob| Ok(glob.ok_or_else(|| refusal(format!("its `{key}` is no pattern")))?.compile_matcher()))
            .transpose()
    };
    let (include, exclude) = (pattern("include")?, pattern("exclude")?);
    let holds = |file: &Path, mark: &str| files.text(&path.join(file)).is_ok_and(|it| it.text().contains(mark));
    let takes_any = directory.is_some_and(|it| is_true(it, "disableExtensionFilter"));
    let is_wanted = |path: &Path| {
        (has_extension(path, &["json", "jsonnet", "yaml", "yml"])
            || takes_any && ["apiVersion", "kind", "metadata"].iter().all(|mark| holds(path, mark)))
            && (directory.is_some_and(|it| is_true(it, "recurse")) || path.iter().count() == 1)
            && include.as_ref().is_none_or(|glob| glob.is_match(path))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(path))
            && !holds(path, SKIP_FILE)
    };
    if files.under(path)?.iter().any(|it| has_extension(it, &["jsonnet"]) && it.strip_prefix(path).is_ok_and(is_wanted))
    {
        return Err(refusal("Jsonnet makes its objects"));
    }
    Ok(listing(manifests(files, path, is_wanted)?, item))
}

/// To Argo CD `**` is the same as `*`, so `**/a.yaml` does not fit an `a.yaml` that lies in no folder.
fn argo_glob(pattern: &str) -> Option<Glob> {
    let mut letters = Vec::from_iter(pattern.chars());
    letters.dedup_by(|next, last| [*next, *last] == ['*'; 2]);
    Glob::new(&String::from_iter(letters)).ok()
}

/// From `[NAME=]IMAGE[:TAG][@DIGEST]`.
fn image(written: &Node) -> Node {
    let Some(text) = written.as_str() else { return written.clone() };
    let (text, digest) = text.split_once('@').map_or((text, None), |(text, digest)| (text, Some(digest)));
    let (text, tag) = text
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains(['/', '=']))
        .map_or((text, None), |(it, tag)| (it, Some(tag)));
    let (name, new_name) = text.split_once('=').map_or((text, None), |(name, new)| (name, Some(new)));
    let fields = [("name", Some(name)), ("newName", new_name), ("newTag", tag), ("digest", digest)];
    map(fields.into_iter().filter_map(|(key, value)| Some((key, string(value?, &written.span)))), &written.span)
}
