//! What pre-commit means a hook to compare with. It says so only in the environment.

use std::env;
use std::path::Path;

use seatrial_source::InputError;

use super::repository::Repository;

/// The revision to compare the index with. That is `name`, but for `HEAD` when pre-commit was given a range.
///
/// # Errors
/// If that range does not end at `HEAD`, or if pre-commit runs outside a commit with nothing staged.
pub fn staged_base(name: &str) -> Result<String, InputError> {
    if name != "HEAD" || env::var_os("PRE_COMMIT").is_none() {
        return Ok(name.to_owned());
    }
    let (repository, _) = Repository::around(Path::new("."))?;
    let commit = |name: &str| repository.id(&format!("{name}^{{commit}}")).ok_or_else(|| repository.lacks(name));
    if let (Ok(from), Ok(to)) = (env::var("PRE_COMMIT_FROM_REF"), env::var("PRE_COMMIT_TO_REF")) {
        let (start, end) = (commit(&from)?, commit(&to)?);
        if end != commit(name)? {
            return Err(InputError::new(format!("pre-commit asks about `{to}`, which is not checked out"))
                .with_help("check it out first"));
        }
        // As pre-commit does, it leaves out what only the start has.
        let fork = repository.word(&["merge-base", &start, &end]);
        return fork.and_then(|id| repository.word(&["rev-parse", "--short=12", &id])).ok_or_else(|| {
            InputError::new(format!("git knows no commit that `{from}` and `{to}` share"))
                .with_help("a shallow clone has to fetch their history first")
        });
    }
    // Git names the index to the hooks of a commit, and a commit may change no file.
    let is_commit = env::var_os("GIT_INDEX_FILE").is_some();
    let staged = ["diff-index", "--cached", "--quiet", "--ignore-submodules=none", name, "--"];
    if !is_commit && repository.run(&staged).is_ok() {
        return Err(InputError::new("nothing is staged, so the hook would compare `HEAD` with itself").with_help(
            "give pre-commit `--from-ref origin/main --to-ref HEAD`, or set `SKIP=seatrial-gate` beside `--all-files`",
        ));
    }
    Ok(name.to_owned())
}
