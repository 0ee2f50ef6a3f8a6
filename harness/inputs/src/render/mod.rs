//! Follows charts, kustomizations and the entry points of Flux and Argo CD to the objects that they apply.
//!
//! It goes in rounds, since a render may make further declarations. The sides of a change keep step, so that neither is
//! compared in rendered form with the other as it is written.

mod apply;
mod build;
mod catalog;
mod exercised;
mod generators;
mod job;
mod left_out;
mod merge;
mod output;
mod package;
mod patterns;
mod places;
mod plan;
mod release;
mod remote;
mod side;
mod source;
mod stand_ins;
mod standalone;
mod substitute;
mod templates;
mod uses;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::job::Job;
use self::plan::Stage;
use self::side::Side;
use self::source::{Local, refusal};
use crate::asides::may_speak_for;
use crate::store::Store;
use crate::{Item, LoadOptions, Repository};

/// Of declarations that make each other.
const DEPTH: usize = 10;
/// Of one side.
const MOST_JOBS: usize = 5000;
/// Of the objects that are made for one side.
const MOST_BYTES: usize = 384 << 20;

/// One side for `check`, and two for a change.
pub(crate) fn render<const N: usize>(all: [(&mut Repository, &dyn Store, &LoadOptions); N]) {
    let locals = all.each_ref().map(|(_, store, options)| Local::new(*store, options));
    let mut repositories = all.map(|(repository, ..)| repository);
    let entries = repositories.iter().flat_map(|repository| &repository.entry_points);
    let listings = entries.flat_map(|entry| entry.inputs().items_of(Item::LISTING));
    let target =
        |listing: &Item| listing.body.as_str().map(PathBuf::from).filter(|it| may_speak_for(&listing.place, it));
    let listed = HashSet::from_iter(listings.filter_map(target));
    let mut sides = std::array::from_fn(|at| Side::new(repositories[at], &locals[at], &listed));
    let (mut claimed, mut bytes) = (BTreeSet::new(), 0);
    while let Some(due) = next_round(&mut sides, &mut claimed) {
        run(&mut sides, due, &mut bytes);
    }
    let doubts = match (&repositories[..], &sides[..]) {
        ([before, after], [old, new]) => left_out::doubts([before, after], [old, new]),
        _ => Default::default(),
    };
    if sides.iter().any(|side| !side.finished.is_empty()) {
        apply::apply(repositories.each_mut().map(|it| &mut **it), &sides);
    }
    repositories.into_iter().zip(doubts).for_each(|(repository, own)| repository.entry_points.extend(own));
}

/// `claimed` holds the files that a job of either side has used.
fn next_round<const N: usize>(sides: &mut [Side; N], claimed: &mut BTreeSet<PathBuf>) -> Option<[Vec<Job>; N]> {
    claimed.extend(sides.iter().flat_map(|side| &side.claimed).cloned());
    let is_idle = |sides: &[Side]| sides.iter().all(|side| side.planned().is_empty());
    for side in sides.iter_mut() {
        side.drop_written_in(claimed);
        side.plan(Stage::Builds);
    }
    if is_idle(sides) {
        sides.iter_mut().for_each(|side| side.plan(Stage::Releases));
    }
    while is_idle(sides) {
        let charts = Vec::from_iter(sides.iter_mut().flat_map(|side| side.plan_standalone(claimed)));
        if charts.is_empty() {
            return None;
        }
        claimed.extend(charts);
    }
    let later = waiting_for_others(&Vec::from_iter(sides.iter().flat_map(Side::planned)));
    Some(
        sides.each_mut().map(|side| side.take(|job| !is_written(job) || !later.contains(&*job.declaration.item.place))),
    )
}

fn is_written(job: &Job) -> bool {
    job.declaration.chain.is_empty() && !job.is_standalone
}

/// The files whose declarations another job would build, and so may change.
fn waiting_for_others(jobs: &[&Job]) -> HashSet<PathBuf> {
    let place = |job: &Job| job.declaration.item.place.to_path_buf();
    let mut users = HashMap::<&Path, Vec<&Job>>::new();
    jobs.iter().for_each(|job| job.uses.files.iter().for_each(|file| users.entry(file).or_default().push(job)));
    let is_kustomization = |job: &Job| job.declaration.item.kind == Item::KUSTOMIZATION;
    // Flux's own `Kustomization` builds the folder that it is written in.
    let is_outer = |other: &Job, job: &Job| {
        place(other) != place(job)
            && (!job.uses.files.contains(&place(other)) || is_kustomization(job) && !is_kustomization(other))
    };
    let waits = |job: &&&Job| {
        is_written(job)
            && users.get(&*job.declaration.item.place).is_some_and(|all| all.iter().any(|other| is_outer(other, job)))
    };
    let later = HashSet::from_iter(jobs.iter().filter(waits).map(|job| place(job)));
    // In a circle, one has to start.
    if jobs.iter().all(|job| is_written(job) && later.contains(&place(job))) { HashSet::new() } else { later }
}

fn run<const N: usize>(sides: &mut [Side; N], mut due: [Vec<Job>; N], bytes: &mut usize) {
    for (side, jobs) in sides.iter().zip(&mut due) {
        for (at, job) in jobs.iter_mut().enumerate() {
            if job.declaration.chain.len() > DEPTH || side.finished.len() + at >= MOST_JOBS {
                job.work =
                    Err(refusal(format!("there are over {MOST_JOBS} renders, or over {DEPTH} within each other")));
            }
        }
    }
    let twins = twins(&due);
    let digests = due.each_ref().map(|jobs| Vec::from_iter(jobs.iter().map(Job::digest)));
    let is_unchanged = |side: usize, at: usize| {
        digests[side][at].is_some()
            && twins[side][at].is_some_and(|twin| digests[N - 1 - side][twin] == digests[side][at])
    };
    let held = std::sync::atomic::AtomicUsize::new(*bytes);
    let work = |side: usize, at: usize, job: &mut Job| {
        (!is_unchanged(side, at)).then(|| {
            let made = job.run(sides[side].local)?;
            let size = made.0.objects.iter().map(|object| object.size().bytes).sum();
            match held.fetch_add(size, std::sync::atomic::Ordering::Relaxed) + size > N * MOST_BYTES {
                true => Err(refusal(format!("all that is rendered takes over {} MiB of memory", MOST_BYTES >> 20))),
                false => Ok(made),
            }
        })
    };
    let each = due.par_iter_mut().enumerate();
    let mut results: Vec<Vec<side::Result>> = each
        .map(|(side, jobs)| jobs.par_iter_mut().enumerate().map(|(at, job)| work(side, at, job)).collect())
        .collect();
    *bytes = held.into_inner();
    for (side, at, twin) in twins
        .iter()
        .enumerate()
        .flat_map(|(side, own)| own.iter().enumerate().filter_map(move |(at, it)| Some((side, at, (*it)?))))
    {
        if let (Some(Ok(_)), Some(Err(why))) = (&results[side][at], &results[N - 1 - side][twin]) {
            let cause = format!("on the {} side, {}", if side == 0 { "new" } else { "old" }, why.cause);
            results[side][at] = Some(Err(crate::Unavailable { cause, ..why.clone() }));
        }
    }
    for ((side, jobs), results) in sides.iter_mut().zip(due).zip(results) {
        side.finish(jobs.into_iter().zip(results).collect());
    }
}

/// For each job, the position of the same one on the other side.
fn twins<const N: usize>(due: &[Vec<Job>; N]) -> [Vec<Option<usize>>; N] {
    std::array::from_fn(|side| {
        let others = due[N - 1 - side].iter().enumerate().filter(|_| N > 1);
        let mut others = others.rev().fold(HashMap::<_, Vec<_>>::new(), |mut all, (at, job)| {
            all.entry(job.key()).or_default().push(at);
            all
        });
        due[side].iter().map(|job| others.get_mut(&job.key())?.pop()).collect()
    })
}
