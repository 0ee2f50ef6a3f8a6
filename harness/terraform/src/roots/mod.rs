//! Root modules: which there are, and the evaluation of each by itself.

mod calls;
mod outline;
mod variable_files;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::calls::Calls;
use self::variable_files::Neighbourhood;
use crate::files::join;
use crate::limits::Reserve;
use crate::module::Library;
use crate::{Configuration, Files, Options, Root, eval, limits, parallel};
use seatrial_source::InputError;

/// The roots among directories of source, in order. A directory is one if it has a back end, or if no other root but
/// an example or a test makes an instance of it.
pub fn roots(directories: &[PathBuf], files: &dyn Files, options: &Options) -> Vec<Root> {
    let mut left: BTreeSet<_> = directories.iter().map(|directory| join(directory, "")).collect();
    let calls = Calls::read(&left, files);
    let (mut chosen, mut found) = (BTreeSet::new(), Vec::new());
    let reserve = Reserve::new();
    for round in 0..=limits::MODULE_DEPTH {
        let mut new = calls.outermost(&left);
        // A ring of modules that call each other must not vanish.
        if new.is_empty() || round == limits::MODULE_DEPTH {
            new = left.clone();
        }
        if new.is_empty() {
            break;
        }
        left.retain(|directory| !new.contains(directory));
        for root in &new {
            calls.sure_of(root).iter().filter(|it| !is_trial(root, it)).for_each(|it| _ = left.remove(it));
        }
        chosen.extend(new.iter().cloned());
        let around = Neighbourhood::of(&chosen, &calls, files, options);
        found = chosen.iter().flat_map(|directory| around.roots(directory, &calls)).collect::<Vec<_>>();
        let unsure: Vec<_> = found.iter().filter(|root| new.contains(&root.directory)).collect();
        left = never_instantiated(left, &unsure, files, &reserve, options);
    }
    found.sort();
    found
}

/// Only evaluation tells whether a call with `count` or `for_each` has an instance.
fn never_instantiated(
    left: BTreeSet<PathBuf>,
    roots: &[&Root],
    files: &dyn Files,
    reserve: &Reserve,
    options: &Options,
) -> BTreeSet<PathBuf> {
    let library = Library::new(files, roots.iter().flat_map(|root| &root.modules), reserve.clone());
    let left = std::sync::Mutex::new(left);
    let lock = || left.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    parallel::map(roots, |root| {
        let counts = |module: &&PathBuf| !is_trial(&root.directory, module);
        if root.modules.iter().filter(counts).any(|module| lock().contains(module)) {
            // A root that cannot be evaluated is reported, and answers for all that it calls.
            let made = eval::instantiated(root, &library.loader(), options).unwrap_or_else(|_| root.modules.clone());
            made.iter().filter(counts).for_each(|module| _ = lock().remove(module));
        }
        library.release(&root.modules);
    });
    std::mem::take(&mut lock())
}

/// Whether a caller only shows or tests the module, which is then applied in some other way.
fn is_trial(caller: &Path, module: &Path) -> bool {
    let shared = caller.iter().zip(module).take_while(|(left, right)| left == right).count();
    caller.iter().skip(shared).any(|part| ["example", "examples", "test", "tests"].iter().any(|name| part == *name))
}

/// Evaluates the roots in parallel, and gives what `each` makes of them, in their order.
///
/// A root is an error if Terraform could not parse it or if it is over a limit, and that stops no other. An expression
/// that fails is not an error here: it is an unknown value, with the failure as its reason.
pub fn evaluate<T: Send>(
    roots: &[Root],
    files: &dyn Files,
    options: &Options,
    each: impl Fn(&Root, Result<Configuration, Vec<InputError>>) -> T + Sync,
) -> Vec<T> {
    let library = Library::new(files, roots.iter().flat_map(|root| &root.modules), Reserve::new());
    parallel::map(roots, |root| {
        let configuration = eval::root(root, &library.loader(), options);
        library.release(&root.modules);
        each(root, configuration)
    })
}
