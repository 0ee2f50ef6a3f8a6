//! The modules that `terraform get` put in the work tree. Their reader checks each version against `modules.json`,
//! so they can serve any revision.

use std::collections::BTreeSet;
use std::path::Path;

use super::entries::Entries;
use super::repository::is_real;

impl Entries {
    pub(super) fn add_installed_modules(&mut self, root: &Path) {
        let is_source = |name: &str| [".tf", ".tf.json", ".tofu", ".tofu.json"].iter().any(|end| name.ends_with(end));
        let sources = self.files.keys().chain(self.links.keys()).filter(|path| is_source(&path.to_string_lossy()));
        let folders: BTreeSet<_> = sources.filter_map(|path| path.parent()).collect();
        // A snapshot that has its own copy keeps to it.
        let mut pending: Vec<_> = folders.into_iter().map(|folder| folder.join(".terraform/modules")).collect();
        pending.retain(|folder| !self.files.contains_key(&folder.join("modules.json")) && is_real(&root.join(folder)));
        while let Some(folder) = pending.pop() {
            for entry in root.join(&folder).read_dir().into_iter().flatten().flatten() {
                let path = folder.join(entry.file_name());
                match entry.file_type() {
                    _ if entry.file_name() == ".git" || self.files.contains_key(&path) => {}
                    Ok(kind) if kind.is_dir() => pending.push(path),
                    _ => self.add_from_disk(path, entry.path()),
                }
            }
        }
    }
}
