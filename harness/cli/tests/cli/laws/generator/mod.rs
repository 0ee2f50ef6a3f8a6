//! Repositories of one or two environments, each with a controller and some access of every kind.

mod forms;
mod noise;
mod stack;

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

pub(super) use self::forms::{plan, source, state, state_file};
pub(super) use self::noise::{NOISE, Noise};
pub(super) use self::stack::{Slot, Stack, stack};

/// Texts by their paths.
pub(super) type Files = BTreeMap<String, String>;

/// How a repository keeps its environments apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// `envs/prod` holds all of one.
    StageFolders,
    /// `terraform/prod` and `k8s/prod`.
    ToolFolders,
    /// `clusters/prod/aws` and `clusters/prod/apps`.
    ClusterFolders,
    /// One root module, with `prod.tfvars`.
    VariableFiles,
    /// `k8s/overlays/prod` over `k8s/base`.
    Overlays,
}

#[derive(Debug, Clone)]
pub(super) struct Repository {
    pub(super) layout: Layout,
    pub(super) stacks: Vec<Stack>,
    pub(super) noise: Vec<Noise>,
}

pub(super) fn repository(environments: std::ops::RangeInclusive<usize>) -> impl Strategy<Value = Repository> {
    use Layout::*;
    let layout = select(&[StageFolders, ToolFolders, ClusterFolders, VariableFiles, Overlays][..]);
    let noise = prop_oneof![Just(Vec::new()), subsequence(NOISE, 1..=2)];
    let names = select(&[["prod", "dev"], ["blue", "green"], ["prod", "test"]][..]);
    (layout, names, prop::collection::vec(stack(), environments), noise).prop_map(
        |(layout, names, mut stacks, noise)| {
            let shape = stacks[0].shape;
            for (stack, name) in stacks.iter_mut().zip(names) {
                stack.name = name;
                if layout == VariableFiles {
                    stack.shape = shape;
                }
                // Where the names are not those of stages, the clusters are what tells environments apart.
                stack.shape.makes_cluster |= names[1] != "dev";
            }
            Repository { layout, stacks, noise }
        },
    )
}

/// Up to `most` of the slots.
pub(super) fn slots(from: &'static [Slot], most: usize) -> impl Strategy<Value = BTreeSet<Slot>> {
    subsequence(from, 0..=most).prop_map(BTreeSet::from_iter)
}

impl Repository {
    pub(super) fn files(&self) -> Files {
        let mut files = Files::new();
        for stack in &self.stacks {
            let [terraform, manifests] = self.folders(stack.name);
            let in_files = self.layout == Layout::VariableFiles;
            files.insert(format!("{terraform}/main.tf"), forms::source(stack, in_files));
            if in_files {
                files.insert(format!("{terraform}/{}.tfvars", stack.name), forms::variable_file(stack));
            }
            let own = forms::manifests(stack);
            if self.layout == Layout::Overlays {
                let names = Vec::from_iter(own.keys().map(String::as_str).chain(["../../base"]));
                files.insert(format!("{manifests}/kustomization.yaml"), kustomization(&names));
                files.insert("k8s/base/kustomization.yaml".into(), kustomization(&["namespace.yaml"]));
                files.insert("k8s/base/namespace.yaml".into(), NAMESPACE.into());
            }
            files.extend(own.into_iter().map(|(name, text)| (format!("{manifests}/{name}"), text)));
        }
        let [root, _] = self.folders(self.stacks[0].name);
        files.extend(self.noise.iter().flat_map(|noise| noise.files(&root)));
        files
    }

    /// Where an environment has its Terraform, and its manifests.
    pub(super) fn folders(&self, name: &str) -> [String; 2] {
        let folders = match self.layout {
            Layout::StageFolders => ["envs/@", "envs/@"],
            Layout::ToolFolders => ["terraform/@", "k8s/@"],
            Layout::ClusterFolders => ["clusters/@/aws", "clusters/@/apps"],
            Layout::VariableFiles => ["terraform", "k8s/@"],
            Layout::Overlays => ["terraform/@", "k8s/overlays/@"],
        };
        folders.map(|folder| folder.replace('@', name))
    }

    /// The same, with one environment changed. `at` wraps around.
    pub(super) fn with(&self, at: usize, change: impl FnOnce(&mut Stack)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.stacks[at % self.stacks.len()]);
        changed
    }
}

const NAMESPACE: &str = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";

fn kustomization(resources: &[&str]) -> String {
    format!("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [{}]\n", resources.join(", "))
}
