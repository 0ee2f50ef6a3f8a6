//! Finds the root modules among directories of source, and evaluates each.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use seatrial_source::InputError;

use crate::files::join;
use crate::module::{Loader, Neighbourhood, is_local};
use crate::{Configuration, Files, Options, eval, limits};

/// Evaluates each of the directories that no other calls as a module, or that has a back end of its own.
///
/// # Errors
/// For source that Terraform could not parse or that is over a limit. An expression that fails is not an error here:
/// it is an unknown value, with the failure as its reason.
pub fn evaluate(
    directories: &[PathBuf],
    files: &dyn Files,
    options: &Options,
) -> Result<Vec<Configuration>, Vec<InputError>> {
    std::thread::scope(|threads| {
        // The caller's stack may be too small for nesting that the limits allow.
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
        let started = thread.spawn_scoped(threads, || evaluate_roots(directories, &Loader::new(files), options));
        let started = started.map_err(|error| vec![InputError::new(format!("cannot start a thread: {error}"))])?;
        started.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn evaluate_roots(
    directories: &[PathBuf],
    loader: &Loader,
    options: &Options,
) -> Result<Vec<Configuration>, Vec<InputError>> {
    let directories: BTreeSet<_> = directories.iter().map(|directory| join(directory, "")).collect();
    let called: BTreeSet<_> = directories.iter().flat_map(|directory| local_calls(directory, loader)).collect();
    let is_root = |directory: &PathBuf| {
        !called.contains(directory) || loader.module(directory).is_ok_and(|module| module.has_backend)
    };
    let (outer, inner): (Vec<_>, Vec<_>) = directories.iter().partition(|directory| is_root(directory));
    let around = Neighbourhood::of(outer.iter().copied());
    let (mut configurations, mut errors, mut reached) = (Vec::new(), Vec::new(), BTreeSet::new());
    // What no root reaches is a ring of modules that call each other. It must not vanish.
    for root in outer.into_iter().chain(inner) {
        if reached.contains(root) && !is_root(root) {
            continue;
        }
        let mut pending = vec![root.clone()];
        while let Some(directory) = pending.pop() {
            if reached.insert(directory.clone()) {
                pending.extend(local_calls(&directory, loader));
            }
        }
        match eval::root(root, loader, options, &around) {
            Ok(configuration) => configurations.push(configuration),
            Err(found) => {
                let new: Vec<_> = found.into_iter().filter(|error| !errors.contains(error)).collect();
                errors.extend(new);
                if loader.budget.is_spent() {
                    break;
                }
            }
        }
    }
    if errors.is_empty() { Ok(configurations) } else { Err(errors) }
}

fn local_calls(directory: &Path, loader: &Loader) -> Vec<PathBuf> {
    let Ok(module) = loader.module(directory) else { return Vec::new() };
    let sources = module.all("module").filter_map(|(_, block)| block.body.literal("source"));
    sources.filter(|source| is_local(source)).map(|source| module.beside(source)).collect()
}
