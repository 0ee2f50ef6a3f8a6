//! Symbolic links, followed within a snapshot and never on the disk, so that none leads out of the repository.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use seatrial_source::InputError;

use super::entries::{Content, Entries, under};

/// As in Linux.
const MOST_HOPS: usize = 40;
/// Links to folders with links multiply.
const MOST_PATHS: usize = 500_000;

const OUTSIDE: &str = "it lies outside the repository";

impl Entries {
    /// Every file, under every path that reaches it.
    pub(super) fn followed(self, root: &Path) -> Result<BTreeMap<PathBuf, Content>, InputError> {
        let mut reached = Vec::new();
        // The path, the link at it, and the links that were entered on the way there.
        let mut pending: Vec<_> = self.links.keys().map(|link| (link.clone(), link, Vec::<&PathBuf>::new())).collect();
        let mut count = 0;
        while let Some((at, link, mut entered)) = pending.pop() {
            let refused = |reason| Content::refused(reason, self.links.get(link).map(|to| format!("link {to:?}")));
            let target = match self.resolve(link, root) {
                Ok(target) => target,
                Err(reason) => {
                    reached.push((at, refused(reason)));
                    continue;
                }
            };
            entered.push(link);
            if entered.iter().any(|link| link.starts_with(&target)) {
                continue;
            }
            let moved = |path: &PathBuf| at.iter().chain(path.iter().skip(target.iter().count())).collect::<PathBuf>();
            let before = reached.len() + pending.len();
            reached.extend(under(&self.files, &target).map(|(path, content)| (moved(path), content.clone())));
            let links = self.links.range(target.clone()..).take_while(|(path, _)| path.starts_with(&target));
            pending.extend(links.map(|(path, _)| (moved(path), path, entered.clone())));
            let added = reached.len() + pending.len() - before;
            if added == 0 {
                // Into a submodule that cannot be read, it changes when that does.
                let submodule = target.ancestors().find_map(|above| self.files.get(above));
                let submodule = submodule.filter(|it| matches!(it, Content::Refused { .. })).cloned();
                reached.push((at, submodule.unwrap_or_else(|| refused("it is a link to nothing that git sees"))));
            }
            count += added;
            if count > MOST_PATHS {
                return Err(InputError::new(format!("the repository's links lead to over {MOST_PATHS} paths")));
            }
        }
        let mut files = self.files;
        files.extend(reached);
        Ok(files)
    }

    /// The path without links.
    fn resolve(&self, link: &Path, root: &Path) -> Result<PathBuf, &'static str> {
        let (mut real, mut rest, mut hops) = (PathBuf::new(), Vec::from_iter(link.components().rev()), 0);
        while let Some(part) = rest.pop() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if real.pop() => {}
                Component::Normal(name) => real.push(name),
                _ => return Err(OUTSIDE),
            }
            let Some(mut target) = self.links.get(&real).map(PathBuf::as_path) else { continue };
            hops += 1;
            if hops > MOST_HOPS {
                return Err("it is a loop of links");
            }
            real.pop();
            if target.is_absolute() {
                (real, target) = (PathBuf::new(), target.strip_prefix(root).map_err(|_| OUTSIDE)?);
            }
            rest.extend(target.components().rev());
        }
        Ok(real)
    }
}
