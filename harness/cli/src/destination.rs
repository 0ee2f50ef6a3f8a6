//! The files that a command writes. None replaces an input or goes through a link, and none outlives a failed run.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use seatrial_source::InputError;

/// The paths on the command line. They are taken from its words, since one that clap refuses names a report too.
#[derive(Default)]
pub(crate) struct Paths {
    reports: Vec<PathBuf>,
    /// What `serve` appends to.
    records: Vec<PathBuf>,
    /// Every other word that may be a path.
    others: Vec<PathBuf>,
}

impl Paths {
    pub(crate) fn given() -> Self {
        let mut paths = Self::default();
        let mut words = std::env::args_os().skip(2);
        while let Some(word) = words.next() {
            if word == "--" {
                paths.others.extend(words.by_ref().map(PathBuf::from));
                break;
            }
            let (option, attached) = split(&word).filter(|(name, _)| name.starts_with("--")).unzip();
            let mut value = || attached.clone().or_else(|| words.next());
            match option.or(word.to_str()) {
                Some("--report") => paths.reports.extend(value().and_then(|value| Some(split(&value)?.1.into()))),
                Some("--record") => paths.records.extend(value().map(PathBuf::from)),
                Some("--format") => drop(value()),
                _ => paths.others.push(attached.unwrap_or(word).into()),
            }
        }
        paths
    }

    /// Refuses the first file that the command line asks for and that must not be written.
    pub(crate) fn admit_all(&self) -> Result<(), InputError> {
        self.reports.iter().chain(&self.records).try_for_each(|path| self.admit(path))
    }

    /// Refuses a path that must not be written.
    pub(crate) fn admit(&self, path: &Path) -> Result<(), InputError> {
        let refusal = |why: String, help| Err(cannot_write(path, why).with_help(help));
        match self.link_in(path) {
            Some(link) if link == path => refusal("it is a symbolic link".into(), "remove it, or give its target"),
            Some(link) => refusal(format!("`{}` is a symbolic link", link.display()), "remove it, or give its target"),
            None if self.is_input(path) => refusal("it is an input".into(), "give another path"),
            None => Ok(()),
        }
    }

    /// The reports that are there now, for [`Self::withdraw_reports`] to tell from later ones.
    pub(crate) fn earlier_reports(&self) -> Vec<Handle> {
        self.reports.iter().filter_map(|path| regular_file(path)).collect()
    }

    /// Removes the reports, or only those that are still the earlier ones.
    pub(crate) fn withdraw_reports(&self, only: Option<&[Handle]>) -> Vec<InputError> {
        let is_meant =
            |path: &&PathBuf| only.is_none_or(|only| regular_file(path).is_some_and(|it| only.contains(&it)));
        self.reports.iter().filter(is_meant).filter_map(|path| self.withdraw(path).err()).collect()
    }

    /// Removes a file that could have been replaced, so that an earlier result is not taken for this run's.
    pub(crate) fn withdraw(&self, path: &Path) -> Result<(), InputError> {
        if is_descriptor(path) || !path.is_file() || self.admit(path).is_err() {
            return Ok(());
        }
        let removed = fs::remove_file(path).or_else(|_| fs::write(path, ""));
        removed.map_err(|error| InputError::new(format!("cannot remove the earlier `{}`: {error}", path.display())))
    }

    /// A change under review can commit a link. Those above the project, as `/tmp` is on macOS, are the system's own.
    fn link_in<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        if is_descriptor(path) {
            return None;
        }
        let is_in_project = |link: &Path| {
            let Some(folder) = link.parent().and_then(|folder| folder.canonicalize().ok()) else { return true };
            let given = self.others.iter().map(PathBuf::as_path).chain([Path::new(".")]);
            let mut roots = given.filter_map(|root| root.canonicalize().ok()).filter(|root| root.parent().is_some());
            roots.any(|root| folder.starts_with(root)) || folder.ancestors().any(|above| above.join(".git").exists())
        };
        path.ancestors().find(|&part| part.is_symlink() && (part == path || part.is_relative() || is_in_project(part)))
    }

    fn is_input(&self, path: &Path) -> bool {
        let Some(file) = regular_file(path) else { return false };
        let opened = seatrial_inputs::opened_files();
        let is_same = |other: &PathBuf| {
            let other = if other.as_os_str() == "-" { Handle::stdin().ok() } else { regular_file(other) };
            other.is_some_and(|other| other == file)
        };
        self.others.iter().chain(&opened).any(is_same) || !is_descriptor(path) && seatrial_inputs::is_input(path)
    }
}

/// Writes a file whole or not at all, with the mode that it had.
pub(crate) fn write(path: &Path, text: &str) -> Result<(), InputError> {
    Paths::given().admit(path)?;
    let write = || -> io::Result<()> {
        let earlier = path.metadata().ok();
        // A pipe or a device is written to, not replaced. Standard output may be a file that holds text already.
        if is_descriptor(path) || earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return fs::File::options().append(true).open(path)?.write_all(text.as_bytes());
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        if let Some(earlier) = earlier {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| cannot_write(path, error))
}

fn cannot_write(path: &Path, why: impl std::fmt::Display) -> InputError {
    InputError::new(format!("cannot write `{}`: {why}", path.display()))
}

/// The system's names for the streams of this process, which are links.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr"].iter().any(|name| path == Path::new(name))
        || ["/dev/fd", "/proc/self/fd"].iter().any(|folder| path.parent() == Some(Path::new(folder)))
}

/// Nothing else is opened, since opening a pipe may wait for ever.
fn regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn split(word: &OsStr) -> Option<(&str, OsString)> {
    let (name, value) = word.to_str()?.split_once('=')?;
    Some((name, value.into()))
}
