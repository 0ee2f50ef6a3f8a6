//! The files of a chart, with its dependencies in their place. Helm is never left to fetch one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Node, fold};

use super::source::{Local, Outcome, Source, TREE_BYTES, refusal};
use super::uses::Uses;
use crate::chart::Location;
use crate::downloads::{ChartAddress, Tree};
use crate::fields::{items, scalar, set, text};

/// Of charts that depend on each other by `file://`.
const DEPTH: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Package {
    pub(super) files: Arc<Tree>,
    /// The path of each file that is the user's.
    pub(super) own: HashMap<PathBuf, PathBuf>,
    /// The dependencies that have to be downloaded, each with its folder.
    missing: Vec<(PathBuf, ChartAddress)>,
}

impl Package {
    /// Nothing is downloaded yet.
    pub(super) fn remote(address: ChartAddress) -> Self {
        Self { missing: vec![(PathBuf::new(), address)], ..Self::default() }
    }

    pub(super) fn of_folder(source: &Source, folder: &Path, uses: &mut Uses) -> Outcome<Self> {
        if !source.is_file(&folder.join("Chart.yaml")) {
            let shown = source.place(folder).unwrap_or_else(|| folder.to_owned());
            return Err(refusal(format!("`{}` is not the folder of a chart", shown.display())));
        }
        let mut package = Self::default();
        package.add(source, folder, Path::new(""), uses, 0)?;
        Ok(package)
    }

    fn add(&mut self, source: &Source, folder: &Path, into: &Path, uses: &mut Uses, depth: usize) -> Outcome<()> {
        let paths = source.under(folder)?;
        // A file that Flux ignores is still this chart's, and nothing to judge by itself.
        let all = if let Source::Artifact(_) = source { &source.whole().under(folder)? } else { &paths };
        all.iter().for_each(|path| uses.file(source, path));
        let mut bytes: usize = self.files.values().map(|bytes| bytes.len()).sum();
        for path in paths {
            let (within, content) = (into.join(path.strip_prefix(folder).unwrap_or(&path)), source.read(&path)?);
            bytes += content.len();
            if bytes > TREE_BYTES || depth > DEPTH {
                return Err(refusal(format!(
                    "the chart is over {} MiB, or {DEPTH} dependencies deep",
                    TREE_BYTES >> 20
                )));
            }
            Arc::make_mut(&mut self.files).insert(within.clone(), content);
            self.own.extend(source.place(&path).map(|_| (within, path)));
        }
        let listed = |names: [&str; 2]| -> Outcome<Vec<Node>> {
            let paths = names.map(|name| folder.join(name)).into_iter().filter(|path| source.is_file(path));
            let documents = paths.map(|path| source.documents(&path)).collect::<Outcome<Vec<_>>>()?;
            Ok(documents.iter().flat_map(|all| all.iter()).flat_map(|it| items(it, "dependencies")).cloned().collect())
        };
        let locked = listed(["Chart.lock", "requirements.lock"])?;
        for dependency in listed(["Chart.yaml", "requirements.yaml"])? {
            let (Some(name), Some(repository)) = (text(&dependency, "name"), set(&dependency, "repository")) else {
                continue;
            };
            if name.contains(['/', '\\']) || name.starts_with('.') {
                return Err(refusal("the name of a dependency is a path"));
            }
            // A lock that is older than an exact version is made again before the chart is installed.
            let is_exact = |version: &&Node| version.as_str().is_some_and(is_one_version);
            let asked = dependency.get("version");
            let lock = locked.iter().find(|it| text(it, "name") == Some(name)).and_then(|it| it.get("version"));
            let version = asked.filter(is_exact).or(lock).or(asked);
            let place = into.join("charts").join(name);
            if let Some(path) = repository.as_str().and_then(|url| url.strip_prefix("file://")) {
                self.remove(&place);
                self.add(source, &fold(&folder.join(path)), &place, uses, depth + 1)?;
            } else if !self.has(&place, &version.and_then(scalar).unwrap_or_default()) {
                let Location::Remote(address) = Location::of(Some(repository), dependency.get("name"), version) else {
                    return Err(refusal(format!("the repository of its dependency `{name}` is not a URL")));
                };
                self.remove(&place);
                // One chart may be wanted in two versions, under two aliases.
                let place = place.with_file_name(format!("{name}.{}", self.missing.len()));
                self.missing.push((place, address));
            }
        }
        Ok(())
    }

    /// Whether this version of a dependency is kept with the chart, as a folder or an archive.
    fn has(&self, place: &Path, version: &str) -> bool {
        let own = Source::Package(self.files.clone(), String::new()).documents(&place.join("Chart.yaml"));
        own.is_ok_and(|own| own.iter().any(|it| it.get("version").and_then(scalar).as_deref() == Some(version)))
            || self.files.contains_key(Path::new(&format!("{}-{version}.tgz", place.display())))
    }

    fn remove(&mut self, place: &Path) {
        let start = format!("{}-", place.display());
        let is_archive = |path: &Path| {
            let version = path.to_str().and_then(|path| path.strip_prefix(&start)?.strip_suffix(".tgz"));
            version.is_some_and(is_one_version)
        };
        Arc::make_mut(&mut self.files).retain(|path, _| !path.starts_with(place) && !is_archive(path));
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = &ChartAddress> {
        self.missing.iter().map(|(_, address)| address)
    }

    /// All of its files.
    pub(super) fn complete(&self, local: &Local, uses: &mut Uses) -> Outcome<Arc<Tree>> {
        let mut files = self.files.clone();
        for (place, address) in &self.missing {
            let package = local.downloads()?.chart(address)?;
            match address {
                _ if package.is_pinned => {}
                ChartAddress::Archive(_) => uses.may_move = true,
                ChartAddress::Indexed { name, .. } | ChartAddress::Oci { url: name, .. } => {
                    uses.taken.push((name.rsplit('/').next().unwrap_or(name).to_owned(), package.version));
                }
            }
            Arc::make_mut(&mut files)
                .extend(package.files.iter().map(|(path, bytes)| (place.join(path), bytes.clone())));
        }
        Ok(files)
    }
}

fn is_one_version(text: &str) -> bool {
    let core = text.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
    core.split('.').filter(|part| part.parse::<u64>().is_ok()).count() == 3 && !text.contains([' ', '|', ','])
}
