//! Kustomizations as items. What they would build is not worked out, only what they apply and what they may change.

use std::path::{Path, PathBuf};

use seatrial_source::{Digest, Node, fold};

use crate::fields::{is_set, items, set, string, text};
use crate::forms::kustomize::resources;
use crate::item::{Rewrites, digest_of_all};
use crate::{Aspect, Inputs, Item, patches};

/// Fields that change nothing that bears on access, or that are read one by one.
const NEUTRAL: &[&str] = &[
    "apiVersion",
    "bases",
    "buildMetadata",
    "components",
    "configMapGenerator",
    "generatorOptions",
    "helmCharts",
    "images",
    "kind",
    "metadata",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
];
const RENAMING: &[&str] = &["commonLabels", "labels", "namePrefix", "nameSuffix", "namespace"];

pub(super) struct Kustomization {
    pub(super) node: Node,
    pub(super) folder: PathBuf,
}

fn is_remote(path: &str) -> bool {
    path.contains([':', '?']) || path.starts_with("github.com/")
}

impl Kustomization {
    fn entries(&self) -> impl Iterator<Item = &Node> {
        resources(&self.node).chain(items(&self.node, "components"))
    }

    fn local(&self, entry: &Node) -> Option<PathBuf> {
        entry.as_str().filter(|path| !is_remote(path) && !path.contains('\n')).map(|path| fold(&self.folder.join(path)))
    }

    /// The files and folders of the repository that it applies.
    pub(super) fn listed(&self) -> impl Iterator<Item = PathBuf> {
        self.entries().filter_map(|entry| self.local(entry))
    }

    fn patches(&self) -> impl Iterator<Item = (&Node, Option<PathBuf>)> {
        let all =
            ["patches", "patchesJson6902", "patchesStrategicMerge"].into_iter().flat_map(|key| items(&self.node, key));
        all.map(|patch| (patch, self.local(set(patch, "path").unwrap_or(patch))))
    }

    /// The files that it names as patches, which look like objects and are only parts of them.
    pub(super) fn patch_files(&self) -> impl Iterator<Item = PathBuf> {
        self.patches().filter_map(|(_, path)| path)
    }

    /// `applied` is what it and the kustomizations under it list, by their places.
    pub(super) fn read(
        &self,
        applied: Vec<PathBuf>,
        place: impl Fn(&Path) -> PathBuf,
        parse: impl Fn(&Path) -> Option<Vec<Node>>,
        inputs: &mut Inputs,
    ) {
        let mut rewrites = Rewrites { paths: applied, ..Rewrites::default() };
        let mut bearing = Vec::new();
        for (patch, path) in self.patches() {
            let documents = path.map_or_else(|| patches::inline(patch), |path| parse(&path));
            let kind = patches::patched_kind(patch, documents.as_deref());
            let own = documents.map_or(Some(patch.digest()), |documents| patches::bearing(&kind, &documents));
            bearing
                .extend(own.map(|own| digest_of_all([own].into_iter().chain(patch.get("target").map(Node::digest)))));
            rewrites.kinds.push(kind);
        }
        rewrites.kinds.extend(set(&self.node, "components").map(|_| String::new()));
        for entry in self.node.as_map().unwrap_or_default().iter().filter(|entry| is_set(&entry.value)) {
            let key = entry.key.as_str().unwrap_or_default();
            if NEUTRAL.contains(&key) || entry.value.as_list().is_some_and(<[_]>::is_empty) {
                continue;
            }
            rewrites.renames |= RENAMING.contains(&key);
            rewrites.kinds.extend((!RENAMING.contains(&key)).then(String::new));
            // Transformers and replacements may be kept in files.
            let named = items(&self.node, key).iter().filter_map(|it| self.local(set(it, "path").unwrap_or(it)));
            let files = named.filter_map(|path| parse(&path)).flatten().map(|document| document.digest());
            bearing.push(digest_of_all(files.chain([Some(Digest::of([key])), entry.value.digest()])));
        }
        for entry in self.entries() {
            match self.local(entry) {
                Some(path) => {
                    let path = place(&path).display().to_string();
                    let name = format!("`{}` in a kustomization", entry.as_str().unwrap_or_default());
                    inputs.push(Item::whole(Item::LISTING, &name, Aspect::Pointer, string(path, &entry.span)));
                }
                None => {
                    let name = entry.as_str().and_then(|url| url.split('?').next()?.rsplit('@').next());
                    inputs.push(Item::whole(Item::REMOTE, name.unwrap_or_default(), Aspect::Pointer, entry.clone()));
                }
            }
        }
        for chart in items(&self.node, "helmCharts") {
            let name = text(chart, "releaseName").or(text(chart, "name")).unwrap_or_default();
            inputs.push(Item::whole(Item::CHART, name, Aspect::Pointer, chart.clone()));
        }
        let mut item = Item::whole(Item::KUSTOMIZATION, "", Aspect::Other, self.node.clone());
        item.digest = digest_of_all(bearing.iter().copied().chain([item.digest]));
        item.facets = Vec::from_iter((!bearing.is_empty()).then(|| (Aspect::Other, digest_of_all(bearing))));
        inputs.push(Item { rewrites: Some(rewrites), ..item });
    }
}
