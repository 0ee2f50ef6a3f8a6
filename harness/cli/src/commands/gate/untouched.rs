//! Unread files that a change leaves alone. They are a blind spot of the baseline too, so they do not block it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use seatrial_inputs::{Inputs, Snapshot, Unread};
use seatrial_report::{Finding, Severity};

use super::git::Revision;

/// Where a side's files came from.
#[derive(Clone, Copy)]
pub(super) enum Tree<'a> {
    Folder(&'a Path),
    Git(&'a Revision),
}

impl Tree<'_> {
    /// The path that a file has on both sides.
    fn relative(self, name: &str) -> Option<PathBuf> {
        let plain = |path: &Path| path.components().filter(|part| *part != Component::CurDir).collect::<PathBuf>();
        match self {
            Self::Folder(root) => Some(plain(name.as_ref()).strip_prefix(plain(root)).ok()?.to_owned()),
            Self::Git(revision) => Some(plain(revision.path_of(name)?.as_ref())),
        }
    }

    fn bytes(self, path: &Path) -> Option<Vec<u8>> {
        const MOST_BYTES: u64 = 16 << 20;
        match self {
            Self::Folder(root) => {
                let path = root.join(path);
                path.metadata().ok().filter(|file| file.is_file() && file.len() <= MOST_BYTES)?;
                std::fs::read(path).ok()
            }
            Self::Git(revision) => revision.read(path).ok(),
        }
    }
}

/// Takes out of both sides what neither could read and the change does not touch, and gives a warning for each.
pub(super) fn set_aside(old: (&mut Inputs, Tree<'_>), new: (&mut Inputs, Tree<'_>)) -> Vec<Finding> {
    let key = |unread: &Unread, tree: Tree<'_>| tree.relative(unread.span.file().name());
    let unread_in = |(inputs, tree): &(&mut Inputs, Tree<'_>)| -> BTreeSet<_> {
        inputs.unread.iter().filter_map(|unread| Some((key(unread, *tree)?, unread.span.line()))).collect()
    };
    let both: BTreeSet<_> = unread_in(&old).intersection(&unread_in(&new)).cloned().collect();
    if both.is_empty() {
        return Vec::new();
    }
    let seen = [&old, &new]
        .into_iter()
        .flat_map(|(inputs, tree)| inputs.files.iter().filter_map(|file| tree.relative(&file.name)));
    let files: BTreeSet<_> = seen.collect();
    let is_same = |path: &Path| old.1.bytes(path).is_some_and(|bytes| Some(bytes) == new.1.bytes(path));
    let unread_files: BTreeSet<_> = both.iter().map(|(path, _)| path).collect();
    let feeds_one = |file: &&PathBuf| unread_files.iter().any(|unread| feeds(file, unread));
    let changed: Vec<_> = files.iter().filter(feeds_one).filter(|file| !is_same(file)).collect();
    let is_untouched = |unread: &Unread, tree: Tree<'_>| {
        key(unread, tree).is_some_and(|path| {
            files.contains(&path)
                && !changed.iter().any(|file| feeds(file, &path))
                && both.contains(&(path, unread.span.line()))
        })
    };
    old.0.unread.retain(|unread| !is_untouched(unread, old.1));
    let warning = |unread: Unread| {
        let mut finding = Finding::new("unread-input", Severity::Warning, unread.reason).at(&unread.span, "");
        finding.help.extend(unread.help);
        finding.note("the change does not touch it, so it does not block the change")
    };
    new.0.unread.extract_if(.., |unread| is_untouched(unread, new.1)).map(warning).collect()
}

/// Whether a file can change the meaning of an unread one.
fn feeds(file: &Path, unread: &Path) -> bool {
    let is_terraform = |path: &Path| {
        [".tf", ".tf.json", ".tfvars", ".tfvars.json"].iter().any(|end| path.to_string_lossy().ends_with(end))
    };
    let templates = unread.ancestors().find(|folder| folder.ends_with("templates"));
    match templates.and_then(Path::parent) {
        // Values pass between modules in any folders, and `file()` reads what lies beside them.
        _ if is_terraform(unread) => {
            is_terraform(file) || unread.parent().is_some_and(|folder| file.starts_with(folder))
        }
        Some(chart) => {
            file.starts_with(chart) || file.file_name().is_some_and(|name| name.to_string_lossy().contains("values"))
        }
        None => file == unread,
    }
}
