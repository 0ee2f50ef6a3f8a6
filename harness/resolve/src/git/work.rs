//! The listing of the index and of the work tree.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use seatrial_source::InputError;

use super::entries::{Content, Entries, LINK, SUBMODULE, listing};
use super::repository::{Repository, path, records};

const INDEX: &[&str] = &["ls-files", "-z", "--stage"];

impl Entries {
    pub(super) fn add_index(&mut self, repository: &Repository, prefix: &Path) -> Result<(), InputError> {
        let suspects = suspects(repository)?;
        for ([mode, id, stage], path) in listing(&repository.run(INDEX)?) {
            if stage != "0" {
                self.files.insert(prefix.join(path), Content::refused("it has a conflict that is not resolved", None));
            // `git add --intent-to-add` stages nothing.
            } else if suspects.get(&path) != Some(&b'A') {
                self.add_object(repository, mode, id, prefix, &path)?;
            }
        }
        Ok(())
    }

    pub(super) fn add_work_tree(&mut self, repository: &Repository, prefix: &Path) -> Result<(), InputError> {
        let (index, suspects) = (repository.run(INDEX)?, suspects(repository)?);
        let index: Vec<_> = listing(&index).collect();
        let is_file = |path: &Path| repository.folder().join(path).symlink_metadata().is_ok_and(|it| it.is_file());
        let touched = index
            .iter()
            .filter(|([mode, ..], path)| *mode != LINK && suspects.get(path) == Some(&b'M') && is_file(path));
        let same = unchanged(repository, &Vec::from_iter(touched.map(|([_, id, _], path)| (path.as_path(), *id))));
        for ([mode, id, stage], path) in &index {
            let real = || repository.folder().join(path);
            let inner = (*mode == SUBMODULE).then(|| repository.checked_out(path)).flatten();
            match (inner, suspects.get(path).filter(|_| !same.contains(path.as_path()))) {
                (Some(inner), _) => self.add_submodule(&inner, id, prefix.join(path))?,
                (None, Some(b'D')) => {}
                (None, None)
                    if *stage == "0"
                        && (*mode != SUBMODULE || real().symlink_metadata().map_or(true, |it| it.is_dir())) =>
                {
                    self.add_object(repository, mode, id, prefix, path)?;
                }
                _ => self.add_from_disk(prefix.join(path), real()),
            }
        }
        let untracked = repository.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        // Terraform's downloads are added to every snapshot alike.
        for path in records(&untracked).map(path).filter(|path| !path.iter().any(|part| part == ".terraform")) {
            match repository.checked_out(&path) {
                Some(inner) => self.add_work_tree(&inner, &prefix.join(path))?,
                None => self.add_from_disk(prefix.join(&path), repository.folder().join(path)),
            }
        }
        Ok(())
    }

    /// A checkout that lags behind the recorded commit would hide what the change does to the submodule.
    fn add_submodule(&mut self, inner: &Repository, recorded: &str, at: PathBuf) -> Result<(), InputError> {
        if inner.run(&["merge-base", "--is-ancestor", recorded, "HEAD"]).is_ok() {
            return self.add_work_tree(inner, &at);
        }
        let reason = format!(
            "it is a submodule whose checkout lacks commit {recorded:.12}, which git records for it: \
             run `git submodule update`, or `git add` it"
        );
        self.files.insert(at, Content::refused(reason, None));
        Ok(())
    }
}

/// The files that may differ from the index, with git's letter for how.
fn suspects(repository: &Repository) -> Result<HashMap<PathBuf, u8>, InputError> {
    let args = ["diff-files", "-z", "--name-status", "--no-renames", "--ignore-submodules=all"];
    let output = repository.run_unfiltered(&args, &[])?;
    let fields: Vec<_> = records(&output).collect();
    Ok(fields.chunks_exact(2).map(|pair| (path(pair[1]), pair[0][0])).collect())
}

/// Those of these files that have their blob's content after all. In doubt, a file has changed.
fn unchanged<'a>(repository: &Repository, files: &[(&'a Path, &str)]) -> HashSet<&'a Path> {
    let bytes = |path: &'a Path| path.as_os_str().as_encoded_bytes();
    // `--stdin-paths` reads lines, and unquotes them.
    let is_plain = |path: &'a Path| !bytes(path).iter().any(|byte| b"\r\n\"".contains(byte));
    let files: Vec<_> = files.iter().filter(|(path, _)| is_plain(path)).collect();
    if files.is_empty() {
        return HashSet::new();
    }
    let ask = |args: &[&str], end: u8| {
        let input: Vec<u8> = files.iter().flat_map(|(path, _)| bytes(path).iter().copied().chain([end])).collect();
        repository.run_unfiltered(args, &input).unwrap_or_default()
    };
    let ids = ask(&["hash-object", "--stdin-paths"], b'\n');
    let hashed = files.iter().zip(ids.split(|byte| *byte == b'\n'));
    let mut same: HashSet<_> =
        hashed.filter(|((_, id), found)| id.as_bytes() == *found).map(|(file, _)| file.0).collect();
    // Only its filter could tell that of a filtered file. Git suspects one merely for being as young as the index.
    let filters = ask(&["check-attr", "-z", "--stdin", "filter"], 0);
    let filters: Vec<_> = filters.split(|byte| *byte == 0).collect();
    let filtered = files.iter().zip(filters.chunks_exact(3)).filter(|(_, answer)| answer[2] != b"unspecified");
    let filtered: Vec<&Path> = filtered.map(|(file, _)| file.0).filter(|path| !same.contains(path)).collect();
    if !filtered.is_empty() {
        let stamps = stamps(repository);
        let is_untouched =
            |path: &&Path| stamp(&repository.folder().join(path)).is_some_and(|it| stamps.get(*path) == Some(&it));
        same.extend(filtered.into_iter().filter(is_untouched));
    }
    same
}

/// The time of a file's last change, to the nanosecond, and its size.
type Stamp = (String, String);

fn stamp(file: &Path) -> Option<Stamp> {
    let found = file.metadata().ok()?;
    let time = found.modified().ok()?.duration_since(UNIX_EPOCH).ok().filter(|time| time.subsec_nanos() > 0)?;
    Some((format!("{}:{}", time.as_secs(), time.subsec_nanos()), found.len().to_string()))
}

/// What the index remembers of each file. Five lines follow each name.
fn stamps(repository: &Repository) -> HashMap<PathBuf, Stamp> {
    let output = repository.run(&["ls-files", "-z", "--debug"]).unwrap_or_default();
    let (mut stamps, mut name) = (HashMap::new(), None);
    for record in records(&output) {
        let Some(own) = name.take() else {
            name = Some(path(record));
            continue;
        };
        let mut lines: Vec<_> = record.splitn(6, |byte| *byte == b'\n').collect();
        name = lines.pop().map(path);
        let text = String::from_utf8_lossy(&lines.concat()).into_owned();
        let field = |key: &str| Some(text.split_once(key)?.1.split_whitespace().next()?.to_owned());
        stamps.extend(field("mtime:").zip(field("size:")).map(|stamp| (own, stamp)));
    }
    stamps
}
