//! The files of a git revision, read without touching the work tree.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use seatrial_gate::Root;
use seatrial_inputs::{Inputs, Snapshot};
use seatrial_source::InputError;

/// Above the limit on a file's size, so that the reader refuses it in its own words.
const MOST_BYTES: u64 = 256 << 20;

enum Source {
    Blob(String),
    /// A module that `terraform get` put in the work tree. Its reader checks the version against `modules.json`.
    Downloaded,
}

pub(crate) struct Revision {
    name: String,
    /// The root of the repository, and the current folder, both absolute.
    root: PathBuf,
    here: PathBuf,
    /// By path from the root.
    files: BTreeMap<PathBuf, Source>,
    /// `git cat-file --batch`.
    reader: Mutex<Child>,
}

fn git(args: &[&str]) -> Result<String, InputError> {
    let output = Command::new("git").args(args).stdin(Stdio::null()).output().map_err(cannot_run)?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(InputError::new(format!("git says: {}", said.lines().next().unwrap_or("it failed"))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches(['\n', '\0']).to_owned())
}

fn cannot_run(error: io::Error) -> InputError {
    InputError::new(format!("cannot run `git`: {error}")).with_help("`--base` needs git; `gate OLD NEW` does not")
}

impl Revision {
    pub(super) fn open(name: &str) -> Result<Self, InputError> {
        let root = PathBuf::from(git(&["rev-parse", "--show-toplevel"])?);
        let here = root.join(git(&["rev-parse", "--show-prefix"])?);
        let tree = git(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{tree}}")])
            .map_err(|_| {
                InputError::new(format!("git has no revision `{name}`"))
                    .with_help("a shallow clone has to fetch it first")
            })?;
        let (mut files, mut links) = (BTreeMap::new(), Vec::new());
        for entry in git(&["ls-tree", "-r", "-z", "--full-tree", &tree])?.split('\0') {
            let Some((about, path)) = entry.split_once('\t') else { continue };
            match about.split(' ').collect::<Vec<_>>()[..] {
                ["120000", _, id] => links.push((PathBuf::from(path), id.to_owned())),
                [_, "blob", id] => drop(files.insert(PathBuf::from(path), Source::Blob(id.to_owned()))),
                _ => {}
            }
        }
        let mut reader = Command::new("git");
        let reader = reader.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut revision =
            Self { name: name.into(), root, here, files, reader: Mutex::new(reader.map_err(cannot_run)?) };
        revision.follow(&links);
        revision.add_downloaded_modules();
        Ok(revision)
    }

    /// Gives each link to a file of the revision that file's text. Each round resolves one more link of a chain.
    fn follow(&mut self, links: &[(PathBuf, String)]) {
        let target = |(link, id): &(PathBuf, String)| {
            let target = String::from_utf8(self.blob(id).ok()?).ok()?;
            Some((
                link.clone(),
                fold(&self.root.join(link.parent()?).join(target)).strip_prefix(&self.root).ok()?.to_owned(),
            ))
        };
        let targets: Vec<_> = links.iter().filter_map(target).collect();
        for _ in 0..8 {
            for (link, target) in &targets {
                if let Some(Source::Blob(id)) = self.files.get(target) {
                    self.files.insert(link.clone(), Source::Blob(id.clone()));
                }
            }
        }
    }

    fn add_downloaded_modules(&mut self) {
        let sources = self.files.keys().filter(|path| path.extension().is_some_and(|extension| extension == "tf"));
        let mut folders: Vec<_> = sources.map(|path| path.with_file_name(".terraform/modules")).collect();
        folders.sort();
        folders.dedup();
        // A revision that has its own copy keeps to it, and no link leads out of the repository.
        folders.retain(|folder| {
            let on_disk = self.root.join(folder);
            !self.files.contains_key(&folder.join("modules.json"))
                && on_disk.canonicalize().is_ok_and(|real| real == on_disk)
        });
        while let Some(folder) = folders.pop() {
            for entry in self.root.join(&folder).read_dir().into_iter().flatten().flatten() {
                let path = folder.join(entry.file_name());
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() && entry.file_name() != ".git" => folders.push(path),
                    Ok(kind) if kind.is_file() => drop(self.files.insert(path, Source::Downloaded)),
                    _ => {}
                }
            }
        }
    }

    /// The path from the root, unless it lies outside the repository.
    fn locate(&self, path: &Path) -> Option<PathBuf> {
        let from_root = |path: &Path| Some(path.strip_prefix(&self.root).ok()?.to_owned());
        from_root(&fold(&self.here.join(path))).filter(|_| path != Path::new("-"))
    }

    fn seen_from_here(&self, from_root: &Path) -> PathBuf {
        let here = self.here.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let shared = from_root.iter().zip(here).take_while(|(a, b)| a == b).count();
        here.iter().skip(shared).map(|_| "..".as_ref()).chain(from_root.iter().skip(shared)).collect()
    }

    /// A path as the revision spells it, so that a file has one name on both sides.
    pub(super) fn respell(&self, path: PathBuf) -> PathBuf {
        match self.locate(&path).map(|path| self.seen_from_here(&path)) {
            Some(spelt) if spelt.as_os_str().is_empty() => ".".into(),
            spelt => spelt.unwrap_or(path),
        }
    }

    pub(super) fn is_inside(&self, path: &Path) -> bool {
        self.locate(path).is_some()
    }

    /// Whether the revision has this file, or any file in this folder.
    pub(super) fn has(&self, path: &Path) -> bool {
        self.locate(path).is_some_and(|path| {
            self.files.range(path.clone()..).next().is_some_and(|(next, _)| next.starts_with(&path))
        })
    }

    /// The files that git tracks although an ignore file names them, but for those already read. A walk passes them
    /// over, so a change could hide behind one.
    pub(super) fn ignored_but_tracked(&self, read: &Inputs) -> Result<WorkTree, InputError> {
        let read: HashSet<_> = read.files.iter().filter_map(|file| self.locate(file.name.as_ref())).collect();
        let listed = git(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard", "--", ":/"])?;
        let is_missed = |path: &PathBuf| {
            path.symlink_metadata().is_ok_and(|file| file.is_file())
                && self.locate(path).is_some_and(|path| !read.contains(&path))
        };
        Ok(WorkTree(listed.split('\0').map(PathBuf::from).filter(is_missed).collect()))
    }

    pub(super) fn as_root(&self) -> Root {
        Root::Revision(self.name.clone())
    }

    fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let Child { stdin: Some(questions), stdout: Some(answers), .. } = &mut *reader else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        questions.write_all(format!("{id}\n").as_bytes())?;
        // One question is open at a time, so the buffer is empty when it is dropped.
        let mut answers = BufReader::new(answers);
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other(format!("git says `{}`", header.trim_end())))?;
        let mut bytes = Vec::new();
        (&mut answers).take(size.min(MOST_BYTES)).read_to_end(&mut bytes)?;
        let rest = size + 1 - bytes.len() as u64;
        if io::copy(&mut answers.take(rest), &mut io::sink())? < rest {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes)
    }
}

impl Snapshot for Revision {
    fn paths(&self) -> Vec<PathBuf> {
        self.files.keys().map(|path| self.seen_from_here(path)).collect()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.locate(path).and_then(|path| self.files.get(&path)).ok_or(io::ErrorKind::NotFound)? {
            Source::Blob(id) => self.blob(id),
            Source::Downloaded => std::fs::read(path),
        }
    }

    fn name(&self, path: &Path) -> String {
        format!("{}:{}", self.name, path.display())
    }
}

/// Some files of the work tree.
pub(super) struct WorkTree(Vec<PathBuf>);

impl Snapshot for WorkTree {
    fn paths(&self) -> Vec<PathBuf> {
        self.0.clone()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Revision {
    fn drop(&mut self) {
        // `wait` closes its input, which ends it.
        let _ = self.reader.get_mut().unwrap_or_else(PoisonError::into_inner).wait();
    }
}

/// An absolute path without `.` and `..`.
fn fold(path: &Path) -> PathBuf {
    let mut folded = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = folded.pop(),
            other => folded.push(other),
        }
    }
    folded
}
