//! Files on the disk, and standard input.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::WalkBuilder;
use seatrial_source::or_current;

use super::{Found, NEVER_WALKED, Reach, Store, directory_of, fold};
use crate::decode::{FILE_BYTES, cause, read_file};

pub(crate) struct Disk {
    /// The real paths that an input may name files under.
    roots: Vec<PathBuf>,
}

impl Disk {
    /// Confined to the git repository around each path. Outside one, to the current directory if that holds the path,
    /// and else to the path's own folder.
    pub(crate) fn around(paths: &[PathBuf]) -> Self {
        let current = Path::new(".").canonicalize().ok().filter(|current| current.parent().is_some());
        let root = |path: &PathBuf| {
            let folder = if path.is_dir() { path } else { directory_of(path) }.canonicalize().ok()?;
            let current = current.as_deref().filter(|current| folder.starts_with(current));
            Some(repository(&folder).or(current).unwrap_or(&folder).to_owned())
        };
        let mut roots: Vec<_> = paths.iter().filter(|path| !is_standard_input(path)).filter_map(root).collect();
        roots.sort();
        roots.dedup();
        Self { roots }
    }

    /// The real path, if it lies inside the repository and not in git's own folder, where checkouts keep a token.
    fn inside(&self, path: &Path) -> io::Result<PathBuf> {
        let is_inside = |real: &Path| {
            let mut within = self.roots.iter().filter_map(|root| real.strip_prefix(root).ok());
            within.any(|rest| !rest.iter().any(|part| part == ".git"))
        };
        let outside = || io::Error::other("it lies outside the repository");
        match or_current(path).canonicalize() {
            Ok(real) if is_inside(&real) => Ok(real),
            Ok(_) => Err(outside()),
            // Whether something exists out there is not for an input to learn.
            Err(error) => match path.ancestors().skip(1).find_map(|above| or_current(above).canonicalize().ok()) {
                Some(real) if is_inside(&real) => Err(error),
                _ => Err(outside()),
            },
        }
    }

    fn walk(&self, folder: &Path) -> io::Result<Vec<Found>> {
        let real = folder.canonicalize()?;
        let in_repository = repository(&real).is_some();
        let mut entered = HashSet::from([real]);
        let mut pending = vec![folder.to_owned()];
        let mut found = Vec::new();
        while let Some(folder) = pending.pop() {
            let mut builder = WalkBuilder::new(&folder);
            builder.hidden(false).ignore(false).parents(in_repository).require_git(in_repository);
            builder.filter_entry(|entry| !NEVER_WALKED.iter().any(|name| entry.file_name() == *name));
            for entry in builder.sort_by_file_name(Ord::cmp).build() {
                let entry = match entry {
                    Ok(entry) => entry,
                    Err(error) => {
                        found.extend(unlisted(&folder, &error));
                        continue;
                    }
                };
                let path = entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned();
                let reach = match entry.file_type() {
                    _ if entry.depth() == 0 => continue,
                    Some(kind) if kind.is_dir() => continue,
                    Some(kind) if kind.is_file() => Reach::Walked,
                    Some(kind) if kind.is_symlink() => match self.inside(&path) {
                        Ok(real) if real.is_dir() => {
                            if !entered.iter().any(|seen| real.starts_with(seen)) && !is_loop(&path, &real) {
                                entered.insert(real);
                                pending.push(path);
                            }
                            continue;
                        }
                        Ok(real) if real.is_file() => Reach::Walked,
                        Ok(_) => Reach::RefusedFile(not_regular().to_string()),
                        Err(error) if path.is_dir() => Reach::RefusedFolder(cause(&error)),
                        Err(error) => Reach::RefusedFile(cause(&error)),
                    },
                    _ => Reach::RefusedFile(not_regular().to_string()),
                };
                found.push(Found { path, reach });
            }
        }
        Ok(found)
    }
}

impl Store for Disk {
    fn find(&self, path: &Path) -> io::Result<Vec<Found>> {
        if !is_standard_input(path) && path.metadata()?.is_dir() {
            return self.walk(path);
        }
        Ok(vec![Found { path: path.to_owned(), reach: Reach::Named }])
    }

    fn bytes(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        if is_standard_input(path) { standard_input() } else { read_file(path, limit) }
    }

    fn file_names(&self, directory: &Path) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in or_current(directory).read_dir()? {
            let entry = entry?;
            if !entry.path().is_dir() {
                names.push(entry.file_name().to_string_lossy().into_owned());
            }
        }
        Ok(names)
    }

    fn confine(&self, path: &Path) -> io::Result<()> {
        let real = self.inside(path)?;
        if (real.is_file() && !is_standard_input(path)) || real.is_dir() { Ok(()) } else { Err(not_regular()) }
    }

    fn identity(&self, path: &Path) -> PathBuf {
        or_current(path).canonicalize().unwrap_or_else(|_| fold(path))
    }

    fn name(&self, path: &Path) -> String {
        if is_standard_input(path) { "<stdin>".to_owned() } else { path.display().to_string() }
    }
}

fn repository(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// Whether a link leads to a folder that holds it.
fn is_loop(link: &Path, target: &Path) -> bool {
    directory_of(link).canonicalize().is_ok_and(|folder| folder.starts_with(target))
}

/// The folder that an error of the walk is about. A bad pattern in `.gitignore` is passed over, as git does.
fn unlisted(folder: &Path, error: &ignore::Error) -> Option<Found> {
    match error {
        ignore::Error::WithPath { path, err } => unlisted(path, err),
        ignore::Error::WithDepth { err, .. } => unlisted(folder, err),
        other => {
            let reason = other.io_error()?.kind().to_string();
            Some(Found { path: folder.to_owned(), reach: Reach::RefusedFolder(reason) })
        }
    }
}

fn not_regular() -> io::Error {
    io::Error::other("it is not a regular file")
}

fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Kept, because a command may load its paths more than once.
fn standard_input() -> io::Result<Vec<u8>> {
    static BYTES: OnceLock<io::Result<Vec<u8>>> = OnceLock::new();
    let read = BYTES.get_or_init(|| {
        let mut bytes = Vec::new();
        io::stdin().take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    });
    read.as_ref().cloned().map_err(|error| io::Error::new(error.kind(), error.to_string()))
}
