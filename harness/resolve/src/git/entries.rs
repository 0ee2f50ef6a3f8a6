//! What a snapshot holds at each path, and the listing of a commit.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use seatrial_source::InputError;

use super::repository::{MOST_BYTES, Repository, path, records};

pub(super) const SUBMODULE: &str = "160000";
pub(super) const LINK: &str = "120000";

#[derive(Clone)]
pub(super) enum Content {
    Blob(Repository, Box<str>),
    /// By its absolute path, on which there is no link.
    Disk(PathBuf),
    /// Two with one identity are the same, though neither can be read.
    Refused {
        reason: String,
        identity: Option<String>,
    },
}

impl Content {
    pub(super) fn refused(reason: impl Into<String>, identity: Option<String>) -> Self {
        Self::Refused { reason: reason.into(), identity }
    }

    pub(super) fn read(&self) -> io::Result<Vec<u8>> {
        match self {
            Self::Blob(repository, id) => repository.blob(id),
            Self::Disk(path) => {
                let mut bytes = Vec::new();
                std::fs::File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
                Ok(bytes)
            }
            Self::Refused { reason, .. } => Err(io::Error::other(reason.clone())),
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Blob(_, own), Self::Blob(_, other)) => own == other,
            (Self::Disk(own), Self::Disk(other)) if own == other => true,
            (Self::Refused { identity: own, .. }, Self::Refused { identity: other, .. }) => {
                own.is_some() && own == other
            }
            _ => self.read().is_ok_and(|own| (own.len() as u64) < MOST_BYTES && other.read().is_ok_and(|it| it == own)),
        }
    }
}

/// By path from the root of the outermost repository.
#[derive(Default)]
pub(super) struct Entries {
    pub(super) files: BTreeMap<PathBuf, Content>,
    /// With their targets, as written.
    pub(super) links: BTreeMap<PathBuf, PathBuf>,
}

/// The three words and the path of each line of `ls-tree` or `ls-files --stage`.
pub(super) fn listing(output: &[u8]) -> impl Iterator<Item = ([&str; 3], PathBuf)> {
    records(output).filter_map(|record| {
        let (about, name) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
        let mut words = str::from_utf8(about).ok()?.split(' ');
        Some(([words.next()?, words.next()?, words.next()?], path(&name[1..])))
    })
}

impl Entries {
    /// Adds a tree of a repository that lies at `prefix`.
    pub(super) fn add_tree(&mut self, repository: &Repository, tree: &str, prefix: &Path) -> Result<(), InputError> {
        let listed = repository.run(&["ls-tree", "-r", "-z", "--full-tree", tree])?;
        listing(&listed).try_for_each(|([mode, _, id], path)| self.add_object(repository, mode, id, prefix, &path))
    }

    pub(super) fn add_object(
        &mut self,
        repository: &Repository,
        mode: &str,
        id: &str,
        prefix: &Path,
        within: &Path,
    ) -> Result<(), InputError> {
        let at = prefix.join(within);
        let content = match mode {
            SUBMODULE => {
                let inner = repository.checked_out(within).or_else(|| repository.kept(within));
                if let Some(inner) = inner.as_ref().filter(|inner| inner.id(&format!("{id}^{{tree}}")).is_some()) {
                    return self.add_tree(inner, id, &at);
                }
                let remedy =
                    if inner.is_some() { "fetch that commit in it" } else { "run `git submodule update --init`" };
                let reason = format!("it is a submodule at commit {id:.12}, which this clone lacks: {remedy}");
                Content::refused(reason, Some(format!("commit {id}")))
            }
            LINK => match repository.blob(id) {
                Ok(target) => {
                    self.links.insert(at, path(&target));
                    return Ok(());
                }
                Err(error) => Content::refused(error.to_string(), None),
            },
            _ => Content::Blob(repository.clone(), id.into()),
        };
        self.files.insert(at, content);
        Ok(())
    }

    /// Adds what the disk has at a path, unless that is a folder or nothing.
    pub(super) fn add_from_disk(&mut self, at: PathBuf, real: PathBuf) {
        let content = match real.symlink_metadata().map(|found| found.file_type()) {
            Ok(kind) if kind.is_dir() => return,
            Ok(kind) if kind.is_file() => Content::Disk(real),
            Ok(_) => match real.read_link() {
                Ok(target) => return drop(self.links.insert(at, target)),
                Err(_) => Content::refused("it is not a regular file", None),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => return,
            Err(error) => Content::refused(error.kind().to_string(), None),
        };
        self.files.insert(at, content);
    }
}

/// The entries at or below a path.
pub(super) fn under<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    folder: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    map.range(folder.to_owned()..).take_while(move |(path, _)| path.starts_with(folder))
}
