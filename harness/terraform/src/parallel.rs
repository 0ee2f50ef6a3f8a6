//! Work on every core, on stacks that are large enough for the nesting that the limits allow.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::limits;

/// The results, in the order of the items.
pub(crate) fn map<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        positions.map_while(|at| Some((at, work(items.get(at)?)))).collect::<Vec<_>>()
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut results: Vec<_> = std::thread::scope(|threads| {
        let start = |_| std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(threads, worker).ok();
        let started: Vec<_> = (0..cores.min(limits::THREADS).min(items.len())).filter_map(start).collect();
        let joined = started.into_iter().map(|thread| thread.join());
        joined.flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    // Anything is left only if no thread could be started.
    results.extend(worker());
    results.sort_unstable_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
