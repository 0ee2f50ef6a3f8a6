//! Puts what was rendered into a repository, in place of the files that it was made of.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, File, fold};

use super::exercised::Change;
use super::side::{Finished, Side};
use super::source::Source;
use crate::digests::digest_of_all;
use crate::item::{Inert, Item, ItemId, Rendering};
use crate::reading::Reading;
use crate::{Aspect, EntryPoint, Repository, Unavailable, Unread};

/// What becomes of an item that was followed.
struct Fate {
    rendering: Rendering,
    /// `None` leaves its facets as they are.
    rest: Option<Vec<Option<Digest>>>,
}

pub(super) fn apply<const N: usize>(repositories: [&mut Repository; N], sides: &[Side; N]) {
    let mut kept = BTreeMap::new();
    for Finished { job, rendering, .. } in sides.iter().flat_map(|side| &side.finished) {
        if let Rendering::Failed(why) = rendering {
            kept.extend(job.uses.files.iter().map(|place| (place.as_path(), why)));
        }
    }
    let written = repositories
        .each_ref()
        .map(|it| HashMap::<_, _>::from_iter(it.entry_points.iter().map(|it| (it.place.clone(), it.digest))));
    let unseen = if let [old, new] = &sides[..] { unseen([old, new]) } else { Default::default() };
    let woken = match (&repositories[..], &sides[..]) {
        ([before, after], [old, new]) => moved_into_builds([before, after], [old, new]),
        _ => BTreeSet::new(),
    };
    for (at, (repository, side)) in repositories.into_iter().zip(sides).enumerate() {
        let (other, fates) = (&sides[N - 1 - at], fates(side));
        let moved = moved_into_kustomizations(other, &written[at]);
        // What only one side applies is added or removed, although both have its file.
        let is_same =
            |entry: &EntryPoint| entry.digest.is_some() && written[N - 1 - at].get(&entry.place) == Some(&entry.digest);
        let is_dormant = |entry: &EntryPoint| {
            other.built.contains(&*entry.place) && !moved.contains(&*entry.place) && (at == 0 || is_same(entry))
                || woken.contains(&entry.place)
        };
        // A change could edit a file that is applied by itself, and hide that in a new overlay of it.
        let own_moves = moved_into_kustomizations(side, &written[N - 1 - at]);
        let may_be_hidden = |entry: &EntryPoint| {
            at == 1
                && written[0].contains_key(&entry.place)
                && !is_same(entry)
                && !other.claimed.contains(&*entry.place)
                && !own_moves.contains(&*entry.place)
                && !entry.inputs().objects.is_empty()
        };
        let is_spent = |entry: &EntryPoint| {
            !kept.contains_key(&*entry.place)
                && (side.built.contains(&*entry.place) && !may_be_hidden(entry) || is_dormant(entry))
        };
        let own = std::mem::take(&mut repository.entry_points);
        for entry in &own {
            let marked = marked(entry, &fates, kept.get(&*entry.place).copied());
            repository.entry_points.extend(if is_spent(entry) { remains(&marked) } else { Some(marked) });
        }
        repository.entry_points.extend(side.made.iter().map(|entry| marked(entry, &fates, None)));
        repository.entry_points.extend(unseen[at].iter().cloned());
        for file in repository.files.iter_mut().filter(|file| side.built.contains(&file.place) && !file.is_empty) {
            (file.read, file.detail) = (true, "a part of what was rendered".to_owned());
        }
    }
}

/// The files that a side builds only because it has put a kustomization beside them. They were applied without it too.
fn moved_into_kustomizations<'a>(side: &'a Side, other: &HashMap<Arc<Path>, Option<Digest>>) -> BTreeSet<&'a Path> {
    let jobs = side.finished.iter().map(|it| &it.job);
    let new = jobs.filter(|job| job.declaration.item.kind == Item::KUSTOMIZATION && !other.contains_key(&job.place));
    let beside = new.flat_map(|job| {
        job.uses.files.iter().filter(|it| job.place.parent().is_some_and(|folder| it.starts_with(folder)))
    });
    beside.map(PathBuf::as_path).collect()
}

/// The files that Flux or Argo CD passed over in its folder, and whose objects the change moves to where they are built.
fn moved_into_builds([before, after]: [&Repository; 2], [old, new]: [&Side; 2]) -> BTreeSet<Arc<Path>> {
    fn names(entry: &EntryPoint) -> impl Iterator<Item = (&str, &str)> {
        entry.inputs().objects.iter().map(|object| (object.kind(), object.name()))
    }
    let built = after.entry_points.iter().filter(|it| new.built.contains(&*it.place));
    let built = BTreeSet::from_iter(built.flat_map(|it| names(it)));
    let left = BTreeSet::from_iter(after.files.iter().map(|file| file.place.as_path()));
    let is_woken = |entry: &&Arc<EntryPoint>| {
        !left.contains(&*entry.place)
            && !entry.place.ends_with("*.tf")
            && !old.claimed.contains(&*entry.place)
            && names(entry).any(|name| built.contains(&name))
            && old.finished.iter().any(|it| matches!(it.rendering, Rendering::Done(_)) && it.job.spans(&entry.place))
    };
    before.entry_points.iter().filter(is_woken).map(|entry| entry.place.clone()).collect()
}

fn fates(side: &Side) -> HashMap<ItemId, Fate> {
    let mut all = HashMap::<ItemId, Fate>::new();
    for Finished { job, rendering, .. } in &side.finished {
        let moves = || Unavailable {
            cause: "it takes files from a branch, or from a URL that names no version".into(),
            help: Some("name a tag or a commit".into()),
        };
        let rendering = if job.uses.may_move && !matches!(rendering, Rendering::Failed(_)) {
            Rendering::Failed(moves())
        } else {
            rendering.clone()
        };
        let sources = job.uses.sources.iter().filter(|_| rendering != Rendering::Unchanged).map(|id| (*id, &[][..]));
        for (id, rest) in sources.chain([(job.declaration.item.id(), &job.uses.rest[..])]) {
            let fate = all.entry(id).or_insert(Fate { rendering: Rendering::Unchanged, rest: Some(Vec::new()) });
            fate.rest.iter_mut().for_each(|own| own.extend(rest));
            match (&mut fate.rendering, &rendering) {
                (Rendering::Failed(_), _) | (_, Rendering::Unchanged) => {}
                (_, Rendering::Failed(_)) => *fate = Fate { rendering: rendering.clone(), rest: None },
                (Rendering::Done(own), Rendering::Done(taken)) if id == job.declaration.item.id() => {
                    own.extend(taken.iter().cloned())
                }
                (own, _) if id == job.declaration.item.id() => *own = rendering.clone(),
                (own, _) => *own = Rendering::Done(Vec::new()),
            }
        }
    }
    // It is followed where it is first met. A change that only its build makes to it is not.
    for declaration in &side.repeated {
        let first = side.finished.iter().map(|it| &it.job.declaration.item).find(|first| {
            first.kind == declaration.item.kind
                && first.body.get("spec").map(|it| it.digest())
                    == declaration.item.body.get("spec").map(|it| it.digest())
        });
        let fate = first
            .and_then(|first| all.get(&first.id()))
            .map(|it| Fate { rendering: it.rendering.clone(), rest: it.rest.clone() });
        all.extend(fate.map(|fate| (declaration.item.id(), fate)));
    }
    all
}

/// `why` is what stopped a render that would have used this file.
fn marked(entry: &Arc<EntryPoint>, fates: &HashMap<ItemId, Fate>, why: Option<&Unavailable>) -> Arc<EntryPoint> {
    if why.is_none() && !entry.inputs().items.iter().any(|item| fates.contains_key(&item.id())) {
        return entry.clone();
    }
    let mut reading = entry.reading().clone();
    for item in &mut reading.inputs.items {
        let Some(Fate { rendering, rest }) = fates.get(&item.id()) else {
            why.into_iter().for_each(|why| Arc::make_mut(item).rendering = Some(Rendering::Failed(why.clone())));
            continue;
        };
        let item = Arc::make_mut(item);
        item.rendering = Some(rendering.clone());
        if let Some(rest) = rest {
            let rest = BTreeSet::from_iter(rest.iter().copied());
            item.facets = Vec::from_iter((!rest.is_empty()).then(|| (Aspect::Pointer, digest_of_all(rest))));
            item.rewrites = None;
        }
    }
    Arc::new(entry.with(reading))
}

/// What is still looked up in a file that was rendered: values, and that an overlay has a base.
fn remains(entry: &Arc<EntryPoint>) -> Option<Arc<EntryPoint>> {
    if entry.inputs().items_of(Item::POLICY).next().is_some() {
        return Some(entry.clone());
    }
    let mut reading = Reading::default();
    let is_overlay = |item: &Item| item.kind == Item::KUSTOMIZATION && item.rendering.is_some();
    for item in entry.inputs().items.iter().filter(|item| item.kind == Item::VALUES || is_overlay(item)) {
        reading.inputs.push(Item { facets: Vec::new(), rewrites: None, ..(**item).clone() });
    }
    // A chart that makes nothing, or was not rendered, still shows that these are the right files.
    reading.inputs.inert.extend(entry.place.ends_with("Chart.yaml").then(|| Inert::new(Item::CHART, "")));
    (!reading.inputs.items.is_empty() || !reading.inputs.inert.is_empty()).then(|| Arc::new(entry.with(reading)))
}

/// For each side, an item for each change to a chart that its renders cannot vouch for.
fn unseen(sides: [&Side; 2]) -> [Vec<Arc<EntryPoint>>; 2] {
    let mut charts = BTreeMap::<&Path, [Vec<&Finished>; 2]>::new();
    for (at, side) in sides.iter().enumerate() {
        for finished in side.finished.iter().filter(|it| matches!(it.rendering, Rendering::Done(_))) {
            let home = finished.job.release().and_then(|release| release.home.as_deref());
            home.into_iter().for_each(|home| charts.entry(home).or_default()[at].push(finished));
        }
    }
    let mut all = [Vec::new(), Vec::new()];
    for (home, releases) in charts {
        let is_open = releases[1].iter().any(|it| it.job.is_standalone) || sides[1].charts.is_named(home);
        let packages = releases.each_ref().map(|side| Some(&side.first()?.job.release()?.package));
        let Some(new) = packages[1].filter(|_| is_open) else { continue };
        let printed = releases
            .each_ref()
            .map(|side| String::from_iter(side.iter().flat_map(|it| &it.printed).map(String::as_str)));
        for within in BTreeSet::from_iter(packages.iter().flatten().flat_map(|package| package.files.keys())) {
            let bytes = packages.map(|package| package.and_then(|it| it.files.get(within)).map_or(&[][..], |it| it));
            let texts = bytes.map(|bytes| crate::decode::text(bytes.to_vec()).text);
            let change = Change { within, texts: [&texts[0], &texts[1]], printed: [&printed[0], &printed[1]] };
            let Some(at) = (texts[0] != texts[1]).then(|| change.unseen()).flatten() else { continue };
            let place: Arc<Path> = fold(&home.join(within)).into();
            let file = new.own.get(within).and_then(|path| Source::Local(sides[1].local).text(path).ok());
            let name = file.map_or_else(|| place.display().to_string(), |file| file.name().to_owned());
            let span = File::secret(name, &texts[1]).span(at..at);
            let unread =
                Unread::new(span, "no render with the values that are known shows what this change to the chart does")
                    .with_help(
                        "add a file of values that turns this part on, such as `values-all.yaml` in the chart's folder",
                    );
            for (side, text) in texts.iter().enumerate() {
                let mut reading = Reading::default();
                reading.inputs.push(Item::not_read(unread.clone(), Some(Digest::of([text]))));
                all[side].push(Arc::new(EntryPoint::new(place.clone(), reading)));
            }
        }
    }
    all
}
