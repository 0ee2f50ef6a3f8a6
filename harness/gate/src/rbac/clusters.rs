//! Files that define one role or binding twice are not all of one cluster. This tells the clusters apart.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use seatrial_inputs::Object;
use seatrial_source::Node;

use crate::sides::{Both, Files};

/// The kind, namespace and name of a role or binding.
type Key<'a> = (&'a str, Option<&'a str>, &'a str);

/// The objects of both sides, and the places among them that exclude each other.
pub(super) struct Clusters<'a> {
    objects: Both<Vec<(&'a Object, PathBuf)>>,
    repeated: BTreeSet<Key<'a>>,
    /// Each set is of files or folders side by side, such as `envs/prod` and `envs/staging`.
    rivals: BTreeSet<BTreeSet<PathBuf>>,
}

fn key(object: &Object) -> Option<Key<'_>> {
    (object.group() == seatrial_rbac::GROUP && !object.name().is_empty())
        .then(|| (object.kind(), object.namespace(), object.name()))
}

impl<'a> Clusters<'a> {
    pub(super) fn new(sides: Both<Files<'a>>) -> Self {
        let objects = sides.map(|side| side.placed(&side.inputs.objects, |object| object.span()));
        let (mut repeated, mut rivals) = (BTreeSet::new(), BTreeSet::new());
        for side in &objects {
            let mut branches: BTreeMap<(Key, &Path), BTreeSet<&Path>> = BTreeMap::new();
            for (key, place) in side.iter().filter_map(|(object, place)| Some((key(object)?, place))) {
                for (branch, folder) in place.ancestors().zip(place.ancestors().skip(1)) {
                    branches.entry((key, folder)).or_default().insert(branch);
                }
            }
            for ((key, _), places) in branches.into_iter().filter(|(_, places)| places.len() > 1) {
                repeated.insert(key);
                rivals.insert(places.into_iter().map(Path::to_owned).collect());
            }
        }
        Self { objects, repeated, rivals }
    }

    /// Every object that is defined in one place only.
    pub(super) fn common(&self) -> Both<Vec<&'a Node>> {
        self.nodes(|object, _| key(object).is_none_or(|key| !self.repeated.contains(&key)))
    }

    /// For each place that has rivals, the objects outside them.
    pub(super) fn each(&self) -> impl Iterator<Item = Both<Vec<&'a Node>>> {
        BTreeSet::from_iter(self.rivals.iter().flatten()).into_iter().map(|own| {
            let around = self.rivals.iter().filter(|places| own.ancestors().any(|place| places.contains(place)));
            let others = BTreeSet::from_iter(around.flatten().filter(|place| !own.starts_with(place)).map(|it| &**it));
            self.nodes(|_, place| !place.ancestors().any(|place| others.contains(place)))
        })
    }

    fn nodes(&self, keep: impl Fn(&Object, &Path) -> bool) -> Both<Vec<&'a Node>> {
        self.objects.each_ref().map(|side| {
            side.iter().filter(|(object, place)| keep(object, place)).map(|(object, _)| &object.node).collect()
        })
    }
}
