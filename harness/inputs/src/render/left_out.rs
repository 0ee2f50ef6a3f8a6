//! Changes to what is left out of a source, a chart or a build, where no render shows what they do.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, File, fold};

use super::build::{LOCAL_CONFIG, is_local_config};
use super::patterns::{self, Pattern, SOURCEIGNORE};
use super::plan::FLUX_KUSTOMIZATION;
use super::side::{Finished, Side};
use super::source::Source;
use super::standalone::is_variant;
use crate::chart::HELM_RELEASE;
use crate::item::{Item, Rendering};
use crate::reading::Reading;
use crate::{EntryPoint, Repository, Unread};

const HELMIGNORE: &str = ".helmignore";

/// The files that both sides have as they are written, and that may bear on access once they are applied.
type Files<'a> = BTreeMap<&'a Path, [&'a EntryPoint; 2]>;

struct Doubt {
    place: PathBuf,
    unread: Unread,
    /// Of what the new side leaves out or lets in.
    digest: Digest,
}

/// For each side, an item for each such change.
pub(super) fn doubts(repositories: [&Repository; 2], sides: [&Side; 2]) -> [Vec<Arc<EntryPoint>>; 2] {
    let old = HashMap::<_, _>::from_iter(repositories[0].entry_points.iter().map(|it| (&*it.place, &**it)));
    let both = repositories[1].entry_points.iter().filter_map(|it| Some((&*it.place, [*old.get(&*it.place)?, &**it])));
    let files =
        Files::from_iter(both.filter(|(place, pair)| !place.ends_with("*.tf") && pair.iter().any(|it| bears(it))));
    let charts = repositories[1].files.iter().filter(|it| it.place.ends_with("Chart.yaml"));
    let charts = charts.filter_map(|it| of_chart(it.place.parent()?, &files, sides));
    let all = Vec::from_iter(of_sources(&files, sides).into_iter().chain(charts).chain(of_builds(&files, sides)));
    [0, 1].map(|side| {
        let entry = |Doubt { place, unread, digest }: &Doubt| {
            let mut reading = Reading::default();
            reading.inputs.push(Item::not_read(unread.clone(), Some([Digest::of([""]), *digest][side])));
            Arc::new(EntryPoint::new(place.as_path().into(), reading))
        };
        all.iter().map(entry).collect()
    })
}

fn bears(entry: &EntryPoint) -> bool {
    let inputs = entry.inputs();
    inputs.items.iter().any(|item| {
        [Item::KUSTOMIZATION, Item::TEMPLATE, Item::VALUES, Item::CHART].contains(&&*item.kind)
            || !item.facets.is_empty() && !inputs.objects.is_empty()
    })
}

fn jobs<'a>(sides: [&'a Side; 2]) -> impl Iterator<Item = &'a Finished> {
    sides.into_iter().flat_map(|side| &side.finished)
}

fn has_failed(finished: &Finished) -> bool {
    matches!(finished.rendering, Rendering::Failed(_))
}

fn path(side: &Side, place: &Path) -> PathBuf {
    fold(&side.local.options.base.join(place))
}

/// The `Kustomization` that applies a file may have failed, or may be in another repository.
fn of_sources(files: &Files, sides: [&Side; 2]) -> Vec<Doubt> {
    let mut edited = HashSet::<_>::from_iter(files.keys().flat_map(|place| place.ancestors().skip(1)));
    edited.retain(|folder| {
        let [old, new] = sides.map(|side| Source::Local(side.local).sourceignore(&path(side, folder)).ok());
        old != new
    });
    if edited.is_empty() {
        return Vec::new();
    }
    let is_shown = |place: &Path| {
        let of_flux =
            jobs(sides).filter(|it| [FLUX_KUSTOMIZATION, HELM_RELEASE].contains(&&*it.job.declaration.item.kind));
        let mut users = of_flux.filter(|it| it.job.uses.files.contains(place) || it.job.spans(place)).peekable();
        users.peek().is_some() && users.all(|it| it.job.uses.is_filtered && !has_failed(it))
    };
    let mut affected = BTreeMap::<_, Vec<_>>::new();
    for (&place, [_, entry]) in files {
        let Some(folder) = place.ancestors().find(|folder| edited.contains(folder)) else { continue };
        let [old, new] =
            sides.map(|side| Source::Local(side.local).is_ignored(&path(side, Path::new("")), &path(side, place)).ok());
        if old != new && !is_shown(place) {
            affected.entry(folder).or_default().push((*entry, format!("{new:?}")));
        }
    }
    let help = "give the Flux `Kustomization` that applies it too, with `kustomize` on the PATH";
    let doubt = |(folder, all): (&Path, Vec<_>)| about_patterns(folder.join(SOURCEIGNORE), &all, sides[1], help);
    affected.into_iter().filter_map(doubt).collect()
}

/// Helm heeds the file only in the chart that it is given, and only that chart's known releases show the effect.
fn of_chart(home: &Path, files: &Files, sides: [&Side; 2]) -> Option<Doubt> {
    let place = home.join(HELMIGNORE);
    let texts = sides.map(|side| {
        let bytes = Source::Local(side.local).read(&path(side, &place));
        bytes.map(|bytes| crate::decode::text(bytes.to_vec()).text).unwrap_or_default()
    });
    let [old, new] = texts.each_ref().map(|text| patterns::parse(text.lines().map(str::trim)));
    let gone = old.iter().filter(|it| !new.contains(it));
    let edited: Vec<&Pattern> = gone.chain(new.iter().filter(|it| !old.contains(it))).collect();
    if edited.is_empty() {
        return None;
    }
    let mut users = jobs(sides).filter(|it| it.job.uses.files.contains(&home.join("Chart.yaml"))).peekable();
    let shows = |it: &Finished| {
        let is_own = it.job.release().is_some_and(|release| release.home.as_deref() == Some(home));
        is_own && !it.job.is_standalone && !has_failed(it)
    };
    if users.peek().is_some() && users.all(shows) && !sides[1].charts.is_named(home) {
        return None;
    }
    // To Helm, `!` leaves out all that does not fit.
    let is_affected = |within: &Path| !is_variant(within) && edited.iter().any(|it| it.is_negated || it.fits(within));
    let affected = files.iter().filter(|(place, _)| place.strip_prefix(home).is_ok_and(is_affected));
    let affected = Vec::from_iter(affected.map(|(_, [_, entry])| (*entry, texts[1].clone())));
    about_patterns(place, &affected, sides[1], "give the releases that install the chart too, with `helm` on the PATH")
}

/// Each of `affected` comes with what decides its fate on the new side.
fn about_patterns(place: PathBuf, affected: &[(&EntryPoint, String)], new: &Side, help: &str) -> Option<Doubt> {
    let ((first, _), others) = affected.split_first()?;
    let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
    let reason = format!(
        "`{}` may change whether `{}`{others} is applied, and no render shows what that does",
        place.display(),
        first.place.display()
    );
    let span = File::secret(path(new, &place).display().to_string(), "").span(0..0);
    let each = affected.iter().map(|(entry, fate)| format!("{} {:?} {fate}", entry.place.display(), entry.digest));
    Some(Doubt { place, unread: Unread::new(span, reason).with_help(help), digest: Digest::of(each) })
}

/// The objects of a kustomization that was not built are compared as they are written, whether or not it emits them.
fn of_builds(files: &Files, sides: [&Side; 2]) -> Vec<Doubt> {
    let kept = jobs(sides).filter(|it| has_failed(it)).flat_map(|it| &it.job.uses.files);
    let kept = BTreeSet::from_iter(kept.map(PathBuf::as_path));
    let items = |side: usize| {
        let entries = kept.iter().filter_map(move |place| Some(files.get(place)?[side]));
        entries.flat_map(|entry| &entry.inputs().items).filter(|item| !item.facets.is_empty())
    };
    let key = |item: &Item| (item.place.clone(), item.kind.clone(), item.name.clone(), is_local_config(&item.body));
    let (old, mut all) = (HashSet::<_>::from_iter(items(0).map(|item| key(item))), Vec::new());
    for item in items(1) {
        let (place, kind, name, is_local) = key(item);
        if old.contains(&key(item)) || !old.contains(&(place, kind, name, !is_local)) {
            continue;
        }
        let verb = if is_local { "now keeps" } else { "no longer keeps" };
        let reason = format!("`{LOCAL_CONFIG}` {verb} `{}` out of a kustomization that was not built", item.title());
        let unread = Unread::new(item.span.clone(), &reason).with_help("put `kustomize` on the PATH");
        let digest = Digest::of([reason, format!("{:?}", item.digest)]);
        all.push(Doubt { place: item.place.to_path_buf(), unread, digest });
    }
    all
}
