//! Starting and stopping the servers behind the live back ends.

pub(crate) mod apiserver;
pub(crate) mod emulator;
mod janitor;
pub(crate) mod kind;

use std::path::{Path, PathBuf};

pub(crate) use janitor::Janitor;

use crate::BackendError;

/// An environment variable that is set and not empty.
fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn on_path(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// A folder that only this user can read, since it will hold a cluster's keys.
fn private_folder(prefix: &str, janitor: &Janitor) -> Result<PathBuf, BackendError> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix(prefix).tempdir();
    let folder = folder.map_err(|error| BackendError::new(format!("cannot make a temporary folder: {error}")))?.keep();
    janitor.at_end(["rm".as_ref(), "-rf".as_ref(), folder.as_os_str()])?;
    Ok(folder)
}

fn write(path: &Path, text: &str) -> Result<(), BackendError> {
    std::fs::write(path, text).map_err(|error| cannot_write(path, &error))
}

fn cannot_write(path: &Path, error: &std::io::Error) -> BackendError {
    BackendError::new(format!("cannot write `{}`: {error}", path.display()))
}

/// The end of a log, where a server says why it stopped.
fn last_lines(log: &[u8]) -> String {
    let log = String::from_utf8_lossy(log);
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let shown = lines.iter().skip(lines.len().saturating_sub(10));
    // A long line tends to repeat a command first, and to give the reason last.
    let end =
        |line: &str| line.char_indices().rev().nth(300).map_or(line.to_owned(), |(at, _)| format!("…{}", &line[at..]));
    shown.map(|line| format!("\n  {}", end(line))).collect()
}
