//! Running git in one repository, in such a way that it runs nothing else.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use seatrial_source::InputError;

/// Above the limit on a file's size, so that the reader refuses it in its own words.
pub(super) const MOST_BYTES: u64 = 256 << 20;

/// What a hook inherits about the outer repository, and must not reach a submodule.
const OUTER: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];

/// Cloning is cheap.
#[derive(Clone)]
pub(super) struct Repository(Arc<Inner>);

struct Inner {
    /// The top of its work tree.
    folder: PathBuf,
    /// Git's own folder, for a submodule.
    store: Option<PathBuf>,
    /// Idle `git cat-file --batch` processes. There are as many as threads have read at once.
    readers: Mutex<Vec<Reader>>,
}

impl Repository {
    fn new(folder: PathBuf, store: Option<PathBuf>) -> Self {
        Self(Arc::new(Inner { folder, store, readers: Mutex::default() }))
    }

    /// The repository that holds a folder, and that folder's absolute path.
    pub(super) fn around(folder: &Path) -> Result<(Self, PathBuf), InputError> {
        let inside = Self::new(folder.to_owned(), None);
        let root = inside.path(&["rev-parse", "--show-toplevel"])?;
        let here = root.join(inside.path(&["rev-parse", "--show-prefix"])?);
        Ok((Self::new(root, None), here))
    }

    pub(super) fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// The repository that is checked out in one of its folders.
    pub(super) fn checked_out(&self, path: &Path) -> Option<Self> {
        let folder = self.folder().join(path);
        let store = folder.join(".git");
        (store.exists() && is_real(&folder)).then(|| Self::new(folder, Some(store)))
    }

    /// What git keeps of a submodule that is no longer checked out.
    pub(super) fn kept(&self, path: &Path) -> Option<Self> {
        let store = self.folder().join(self.path(&["rev-parse", "--git-path", "modules"]).ok()?).join(path);
        let is_plain = path.components().all(|part| matches!(part, std::path::Component::Normal(_)));
        (is_plain && store.is_dir()).then(|| Self::new(store.clone(), Some(store)))
    }

    fn command(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.folder()).args([
            "--no-optional-locks",
            "--no-replace-objects",
            "-c",
            "core.fsmonitor=false",
        ]);
        if let Some(store) = &self.0.store {
            OUTER.iter().for_each(|name| _ = git.env_remove(name));
            git.env("GIT_DIR", store).env("GIT_WORK_TREE", self.folder());
        }
        git
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<Vec<u8>, InputError> {
        finish(self.command().args(args), &[])
    }

    /// For a command that looks into the work tree's files. A filter may be a script that the change edits, so each
    /// one is turned off.
    pub(super) fn run_unfiltered(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>, InputError> {
        let mut git = self.command();
        let keys = self.run(&["config", "-z", "--name-only", "--list"])?;
        let drivers = records(&keys).filter_map(|key| {
            let key = key.strip_prefix(b"filter.")?;
            Some(&key[..key.iter().rposition(|byte| *byte == b'.')?])
        });
        // `-c` cannot carry a name with `=` in it.
        git.env("SEATRIAL_NOTHING", "");
        for (driver, setting) in drivers.flat_map(|it| ["clean", "smudge", "process", "required"].map(|key| (it, key)))
        {
            let mut option = OsString::from("--config-env=filter.");
            option.extend([path(driver).as_os_str(), format!(".{setting}=SEATRIAL_NOTHING").as_ref()]);
            git.arg(option);
        }
        finish(git.args(args), input)
    }

    fn path(&self, args: &[&str]) -> Result<PathBuf, InputError> {
        self.run(args).map(|line| path(line.strip_suffix(b"\n").unwrap_or(&line)))
    }

    /// The first word that a command prints, if it succeeds.
    pub(super) fn word(&self, args: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.run(args).ok()?).split_whitespace().next()?.to_owned())
    }

    /// The object that a name stands for.
    pub(super) fn id(&self, name: &str) -> Option<String> {
        self.word(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]).filter(|id| !id.starts_with('^'))
    }

    pub(super) fn lacks(&self, name: &str) -> InputError {
        let error = InputError::new(format!("git has no revision `{name}`"));
        if self.word(&["rev-parse", "--is-shallow-repository"]).as_deref() == Some("true") {
            error.with_help("this clone is shallow: fetch that revision, or all of them with `git fetch --unshallow`")
        } else {
            error.with_help("check its name, or fetch it")
        }
    }

    pub(super) fn blob(&self, id: &str) -> io::Result<Vec<u8>> {
        let idle = || self.0.readers.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = idle().pop();
        let mut reader = match reader {
            Some(reader) => reader,
            None => Reader(piped(self.command().args(["cat-file", "--batch"])).stderr(Stdio::null()).spawn()?),
        };
        // One that failed may be out of step, and is not used again.
        reader.blob(id).inspect(|_| idle().push(reader))
    }
}

struct Reader(Child);

impl Reader {
    fn blob(&mut self, id: &str) -> io::Result<Vec<u8>> {
        let Child { stdin: Some(questions), stdout: Some(answers), .. } = &mut self.0 else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        questions.write_all(format!("{id}\n").as_bytes())?;
        // One question is open at a time, so the buffer is empty when it is dropped.
        let mut answers = BufReader::new(answers);
        let mut header = String::new();
        answers.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| io::Error::other("this clone lacks its content"))?;
        let mut bytes = Vec::new();
        (&mut answers).take(size.min(MOST_BYTES)).read_to_end(&mut bytes)?;
        let rest = size + 1 - bytes.len() as u64;
        if io::copy(&mut answers.take(rest), &mut io::sink())? < rest {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // With both pipes closed it ends, even halfway through an answer. `wait` closes the other.
        self.0.stdout = None;
        let _ = self.0.wait();
    }
}

fn piped(git: &mut Command) -> &mut Command {
    git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped())
}

fn finish(git: &mut Command, input: &[u8]) -> Result<Vec<u8>, InputError> {
    let output = piped(git).spawn().and_then(|mut child| {
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })
    });
    let output = output.map_err(|error| {
        InputError::new(format!("cannot run `git`: {error}")).with_help("`--base` needs git; `gate OLD NEW` does not")
    })?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(InputError::new(format!("git says: {}", said.lines().next().unwrap_or("it failed"))));
    }
    Ok(output.stdout)
}

/// The records of `-z` output.
pub(super) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

#[cfg(unix)]
pub(super) fn path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(super) fn path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Whether a folder under the repository's real root exists, and no link leads to it.
pub(super) fn is_real(folder: &Path) -> bool {
    folder.is_dir() && !folder.ancestors().any(Path::is_symlink)
}
