//! The parts of an environment's RBAC that a change reaches.
//!
//! Nothing proves that two folders are applied to one cluster, so what is granted in one must not hide a gain in
//! another. The bindings of each folder are compared by themselves, with the roles that they draw on.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use seatrial_inputs::{Aspect, Inputs, Item, Object};
use seatrial_source::{Node, fold};

use crate::authorization::is_rbac;
use crate::sides::{Both, Twins, is_changed, matched};

pub(super) struct Slice<'a> {
    pub(super) objects: Both<Vec<&'a Object>>,
    /// Whether it speaks of subjects, and whether of the holders of roles that nothing here binds.
    pub(super) has_subjects: bool,
    pub(super) has_holders: bool,
}

/// The roles and bindings of both sides.
pub(super) fn twins<'a>(sides: Both<&'a Inputs>) -> Vec<Twins<'a>> {
    let objects = sides.map(|side| side.objects.iter().filter(|object| is_rbac(object)));
    let pairs = matched(objects, |it| (it.kind(), it.namespace(), it.name(), &it.provider), |object| &object.place);
    // What moves from under one application to under another may be applied to another cluster.
    let paths = sides.map(|side| {
        let path = |item: &'a Item| item.text(&["spec", "path"]).or(item.text(&["spec", "source", "path"]));
        let pointers = side.items.iter().filter(|item| item.has(Aspect::Pointer));
        Vec::from_iter(pointers.filter_map(|item| Some(((&item.place, &item.name), fold(Path::new(path(item)?))))))
    });
    let appliers = |side: usize, object: &Object| {
        BTreeSet::from_iter(
            paths[side].iter().filter(|(_, path)| object.place.starts_with(path)).map(|(name, _)| *name),
        )
    };
    let apart = |twins: Twins<'a>| match twins {
        [Some(old), Some(new)] if old.place != new.place && appliers(0, old) != appliers(1, new) => {
            vec![[Some(old), None], [None, Some(new)]]
        }
        _ => vec![twins],
    };
    pairs.into_iter().flat_map(apart).collect()
}

/// Where it is written, and the Terraform provider that applies it.
type Folder<'a> = (Option<&'a Path>, Option<&'a str>);

fn folder<'a>(twins: &Twins<'a>) -> Folder<'a> {
    twins[1].or(twins[0]).map_or((None, None), |object| (object.place.parent(), object.provider.as_deref()))
}

fn is_binding(object: &Object) -> bool {
    object.kind().ends_with("Binding")
}

/// Whether aggregation may carry its rules to another role, or another's to it.
fn may_aggregate(role: &Object) -> bool {
    let is_selectable = role.node.at(&["metadata", "labels"]).is_some() || role.node.get("aggregationRule").is_some();
    role.kind() == "ClusterRole" && is_selectable
}

/// With `is_one_cluster`, all of it is one slice.
pub(super) fn slices<'a>(sides: Both<&'a Inputs>, is_one_cluster: bool) -> Vec<Slice<'a>> {
    let all = twins(sides);
    let changed = Vec::from_iter(all.iter().map(is_changed));
    if !changed.contains(&true) {
        return Vec::new();
    }
    let roles = Roles::new(&all);
    let released = roles.released(&changed);
    if is_one_cluster || all.iter().all(|twins| folder(twins) == folder(&all[0])) {
        let objects = sides.map(|side| side.objects.iter().collect());
        return [Slice { objects, has_subjects: true, has_holders: true }].into_iter().chain(released).collect();
    }
    let mut folders = BTreeMap::<Folder, BTreeSet<usize>>::new();
    let mut holders = BTreeSet::from_iter(roles.all.iter().copied().filter(|at| changed[*at]));
    for (at, twins) in all.iter().enumerate().filter(|(_, twins)| twins.iter().flatten().all(|it| is_binding(it))) {
        let drawn = Vec::from_iter(twins.iter().flatten().flat_map(|binding| roles.drawn_on_by(binding)));
        if changed[at] || drawn.iter().any(|role| changed[*role]) {
            holders.extend(drawn.iter().copied().chain([at]));
        }
        folders.entry(folder(twins)).or_default().extend(drawn.into_iter().chain([at]));
    }
    // A binding to a role keeps that from counting as one that nobody holds.
    let held = Vec::from_iter(folders.values().filter(|members| !members.is_disjoint(&holders)).flatten().copied());
    holders.extend(held.into_iter().chain(roles.aggregated.iter().copied()));
    folders.retain(|_, members| members.iter().any(|at| changed[*at]));

    // They show in which namespace the others are applied.
    let accounts = sides.map(|side| {
        let mut by_folder = HashMap::<_, Vec<_>>::new();
        side.objects
            .iter()
            .filter(|it| it.is("", "ServiceAccount"))
            .for_each(|it| by_folder.entry(it.place.parent()).or_default().push(it));
        by_folder
    });
    let objects = |members: &BTreeSet<usize>, folder: Option<&Path>| {
        [0, 1].map(|side| {
            let beside = folder.and_then(|folder| accounts[side].get(&Some(folder))).into_iter().flatten().copied();
            members.iter().filter_map(|at| all[*at][side]).chain(beside).collect()
        })
    };
    let has_subjects = folders.is_empty();
    let each = folders.iter().map(|(folder, members)| Slice {
        objects: objects(members, folder.0),
        has_subjects: true,
        has_holders: false,
    });
    each.chain([Slice { objects: objects(&holders, None), has_subjects, has_holders: true }]).chain(released).collect()
}

/// The roles among some twins, by their positions.
struct Roles<'a, 'b> {
    twins: &'b [Twins<'a>],
    all: Vec<usize>,
    named: HashMap<(&'a str, &'a str, Option<&'a str>), Vec<usize>>,
    /// The namespaces that have a Role of each name.
    namespaces: HashMap<&'a str, HashSet<Option<&'a str>>>,
    aggregated: Vec<usize>,
}

impl<'a, 'b> Roles<'a, 'b> {
    fn new(twins: &'b [Twins<'a>]) -> Self {
        let mut roles =
            Self { twins, all: Vec::new(), named: HashMap::new(), namespaces: HashMap::new(), aggregated: Vec::new() };
        for (at, both) in twins.iter().enumerate() {
            let Some(role) = both[1].or(both[0]).filter(|object| !is_binding(object)) else { continue };
            let namespace = role.namespace().filter(|_| role.kind() == "Role");
            roles.all.push(at);
            roles.named.entry((role.kind(), role.name(), namespace)).or_default().push(at);
            roles.namespaces.entry(role.name()).or_default().insert(namespace);
            roles.aggregated.extend(both.iter().flatten().any(|role| may_aggregate(role)).then_some(at));
        }
        roles
    }

    /// The roles that change and lose their last binding, which may have moved to another environment.
    fn released(&self, changed: &[bool]) -> Option<Slice<'a>> {
        let [was_held, is_held] = [0, 1].map(|side| {
            let bindings = self.twins.iter().filter_map(|twins| twins[side]).filter(|object| is_binding(object));
            BTreeSet::from_iter(bindings.flat_map(|binding| self.drawn_on_by(binding)))
        });
        let released = was_held.difference(&is_held).filter(|at| changed[**at] && self.twins[**at][1].is_some());
        let objects = [0, 1].map(|side| Vec::from_iter(released.clone().filter_map(|at| self.twins[*at][side])));
        (!objects[1].is_empty()).then_some(Slice { objects, has_subjects: false, has_holders: true })
    }

    /// Every role that may give a binding its rules.
    fn drawn_on_by(&self, binding: &'a Object) -> Vec<usize> {
        let field = |name| binding.node.at(&["roleRef", name]).and_then(Node::as_str);
        let Some((kind, name)) = field("kind").zip(field("name")) else { return self.all.clone() };
        let namespaces = match binding.namespace() {
            _ if kind != "Role" => vec![None],
            Some(namespace) => vec![Some(namespace), None],
            None => self.namespaces.get(name).into_iter().flatten().copied().collect(),
        };
        // One whose name is not known may be any.
        let keys = namespaces.into_iter().flat_map(|namespace| [(kind, name, namespace), (kind, "", namespace)]);
        let mut found = Vec::from_iter(keys.filter_map(|key| self.named.get(&key)).flatten().copied());
        let is_whole =
            |at: &usize| self.twins[*at].iter().flatten().any(|role| role.node.get("aggregationRule").is_some());
        if kind == "ClusterRole" && (["admin", "edit", "view"].contains(&name) || found.iter().any(is_whole)) {
            found.extend(&self.aggregated);
        }
        found
    }
}
