//! The kustomizations and the charts, which say what the files around them are.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use seatrial_source::{Node, fold};

use super::contents::Contents;
use super::helm;
use super::kustomize::Kustomization;
use crate::forms::kustomize::is_kustomization_file;
use crate::store::{Found, Reach, Store, directory_of};

#[derive(Default)]
pub(super) struct Survey {
    /// By folder.
    pub(super) kustomizations: BTreeMap<PathBuf, Kustomization>,
    pub(super) patches: HashSet<PathBuf>,
    pub(super) listed: HashSet<PathBuf>,
    /// The folders of local charts.
    pub(super) charts: HashSet<PathBuf>,
}

impl Survey {
    pub(super) fn of(store: &dyn Store, found: &[(PathBuf, Found)]) -> Self {
        let mut survey = Self::default();
        for (_, Found { path, reach }) in found {
            let folder = fold(directory_of(path));
            if helm::is_chart_file(path) {
                survey.charts.insert(folder);
            } else if matches!(reach, Reach::Walked)
                && is_kustomization_file(&path.to_string_lossy())
                // What is wrong with it is reported in its turn.
                && let Some(node) = Contents(store).parse(path).and_then(|mut documents| documents.pop())
                && node.as_map().is_some()
                && !node.get("apiVersion").and_then(Node::as_str).is_some_and(|version| version.contains("fluxcd"))
            {
                let kustomization = Kustomization { node, folder: folder.clone() };
                survey.patches.extend(kustomization.patch_files().map(|path| store.identity(&path)));
                survey.listed.extend(kustomization.listed().map(|path| store.identity(&path)));
                survey.kustomizations.insert(folder, kustomization);
            }
        }
        survey
    }

    /// What a kustomization lists, and what the kustomizations among those list.
    pub(super) fn applied_by(&self, kustomization: &Kustomization) -> BTreeSet<PathBuf> {
        let (mut seen, mut pending) = (BTreeSet::new(), Vec::from_iter(kustomization.listed()));
        while let Some(path) = pending.pop() {
            if seen.insert(path.clone()) {
                pending.extend(self.kustomizations.get(&path).into_iter().flat_map(Kustomization::listed));
            }
        }
        seen
    }
}
