//! What a change leaves alone. If it was not read, it is a blind spot of the baseline too, and does not block it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use seatrial_gate::Root;
use seatrial_inputs::{Inputs, Snapshot, Unread};
use seatrial_report::{Finding, Severity};
use seatrial_resolve::Revision;
use seatrial_source::File;

const VARIABLES: &[&str] = &[".tfvars", ".tfvars.json"];

/// Where a side's files came from.
#[derive(Clone, Copy)]
pub(crate) enum Tree<'a> {
    Folder(&'a Path),
    Git(&'a Revision),
}

impl Tree<'_> {
    /// The path that a file has on both sides.
    fn relative(self, name: impl AsRef<Path>) -> Option<PathBuf> {
        match self {
            Self::Folder(root) => Root::Path(root.into()).relative(name),
            Self::Git(revision) => Root::Revision(revision.label().into()).relative(name),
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

/// Gives the Terraform files that the change leaves alone, and counts the variables that it edits unseen as unread.
pub(crate) fn terraform(old: (&Inputs, Tree<'_>), new: (&mut Inputs, Tree<'_>)) -> Vec<PathBuf> {
    let unapplied = unapplied_variables(old, (new.0, new.1));
    new.0.unread.extend(unapplied);
    same_roots(old, (new.0, new.1))
}

/// The files of the root modules that are the same on both sides, to the byte, but for those that another one reads.
fn same_roots(old: (&Inputs, Tree<'_>), new: (&Inputs, Tree<'_>)) -> Vec<PathBuf> {
    let [before, after] = [old, new].map(|(inputs, tree)| {
        let roots = inputs.terraform.iter().map(|configuration| {
            let files = configuration.files.iter().map(|file| tree.relative(file));
            // A file that was refused has no path within the side, and so is never the same.
            let files = files.chain(configuration.was_refused_a_file.then_some(None));
            (tree.relative(&configuration.directory), files.collect::<BTreeSet<_>>())
        });
        roots.collect::<BTreeSet<_>>()
    });
    let is_same = |file: &Option<PathBuf>| file.as_ref().is_some_and(|file| is_same(file, old.1, new.1));
    let (same, changed): (Vec<_>, Vec<_>) = before
        .union(&after)
        .partition(|root| before.contains(root) && after.contains(root) && root.1.iter().all(is_same));
    let files = same.into_iter().flat_map(|(_, files)| files);
    files.filter(|file| changed.iter().all(|(_, files)| !files.contains(file))).flatten().cloned().collect()
}

/// Files of variables that the change touches and no root module was read with. `-var-file` may apply them to any.
fn unapplied_variables(old: (&Inputs, Tree<'_>), new: (&Inputs, Tree<'_>)) -> Vec<Unread> {
    let mut found = BTreeMap::new();
    for (inputs, tree) in [old, new].into_iter().filter(|(inputs, _)| !inputs.terraform.is_empty()) {
        let applied = read_by_terraform(inputs, tree).collect::<BTreeSet<_>>();
        let files = inputs.files.iter().filter_map(|file| Some((tree.relative(&file.name)?, &file.name)));
        found.extend(files.filter(|(path, _)| ends_with_one(path, VARIABLES) && !applied.contains(path)));
    }
    let unread = |(_, name): (_, &String)| {
        Unread::new(File::secret(name, "").span(0..0), "these variables change, and no root module was read with them")
            .with_help("name the file with `--var-file`, or give a plan")
    };
    found.into_iter().filter(|(path, _)| !is_same(path, old.1, new.1)).map(unread).collect()
}

fn read_by_terraform(inputs: &Inputs, tree: Tree<'_>) -> impl Iterator<Item = PathBuf> {
    inputs.terraform.iter().flat_map(|configuration| &configuration.files).filter_map(move |file| tree.relative(file))
}

fn is_same(path: &Path, old: Tree<'_>, new: Tree<'_>) -> bool {
    old.bytes(path).is_some_and(|bytes| Some(bytes) == new.bytes(path))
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
    let by_terraform: BTreeSet<_> = read_by_terraform(old.0, old.1).chain(read_by_terraform(new.0, new.1)).collect();
    let feeds = |file: &Path, unread: &Path| is_terraform(unread) && by_terraform.contains(file) || feeds(file, unread);
    let unread_files: BTreeSet<_> = both.iter().map(|(path, _)| path).collect();
    let feeds_one = |file: &&PathBuf| unread_files.iter().any(|unread| feeds(file, unread));
    let changed: Vec<_> =
        files.union(&by_terraform).filter(feeds_one).filter(|file| !is_same(file, old.1, new.1)).collect();
    let incomplete = new.0.terraform.iter().filter(|configuration| configuration.was_refused_a_file);
    let incomplete: BTreeSet<_> =
        incomplete.flat_map(|configuration| &configuration.files).filter_map(|file| new.1.relative(file)).collect();
    let is_untouched = |unread: &Unread, tree: Tree<'_>| {
        key(unread, tree).is_some_and(|path| {
            files.contains(&path)
                && !incomplete.contains(&path)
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

fn ends_with_one(path: &Path, ends: &[&str]) -> bool {
    ends.iter().any(|end| path.to_string_lossy().ends_with(end))
}

fn is_terraform(path: &Path) -> bool {
    ends_with_one(path, &[".tf", ".tf.json", ".tofu", ".tofu.json"]) || ends_with_one(path, VARIABLES)
}

/// Whether a file can change the meaning of an unread one, as far as their paths tell.
fn feeds(file: &Path, unread: &Path) -> bool {
    let is_beside = unread.parent().is_some_and(|folder| file.starts_with(folder));
    let templates = unread.ancestors().find(|folder| folder.ends_with("templates"));
    match templates.and_then(Path::parent) {
        // Values pass between modules in any folders, and `file()` reads what lies beside them.
        _ if is_terraform(unread) => is_terraform(file) || is_beside,
        // Terragrunt includes files from any folder, and looks for settings in those above its own.
        _ if unread.ends_with("terragrunt.hcl") => {
            let is_above = file.parent().is_some_and(|folder| unread.starts_with(folder));
            let is_setting = is_above && ends_with_one(file, &[".yaml", ".yml", ".json"]);
            is_beside || is_setting || is_terraform(file) || ends_with_one(file, &[".hcl"])
        }
        _ if ends_with_one(unread, &["kustomization.yaml", "kustomization.yml", "Kustomization"]) => is_beside,
        Some(chart) => {
            file.starts_with(chart) || file.file_name().is_some_and(|name| name.to_string_lossy().contains("values"))
        }
        None => file == unread,
    }
}
