//! The files that a render may use: those of one side, or those of a downloaded package.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use seatrial_source::{Digest, File, Node, fold, parse_yaml};

use super::patterns::{self, Pattern, SOURCEIGNORE};
use crate::chart::GitSource;
use crate::decode::{self, FILE_BYTES, cause};
use crate::downloads::{Downloads, Tree, Unavailable};
use crate::options::LoadOptions;
use crate::renderer::Renderer;
use crate::store::{Reach, Store};
use crate::{conceal, opened};

/// Of all the files of one chart or build, as Helm has it.
pub(super) const TREE_BYTES: usize = 100 << 20;
/// How far above the current folder the root of a repository is looked for.
const LEVELS_UP: usize = 8;

pub(super) type Outcome<T> = Result<T, Unavailable>;

pub(super) fn refusal(cause: impl Into<String>) -> Unavailable {
    Unavailable { cause: cause.into(), help: None }
}

/// The files of one side.
pub(super) struct Local<'a> {
    store: &'a dyn Store,
    pub(super) options: &'a LoadOptions,
    /// A base is parsed once, however many overlays list it.
    parsed: Mutex<HashMap<PathBuf, Outcome<Arc<[Node]>>>>,
    /// The `.sourceignore` of each folder that was asked about.
    patterns: Mutex<HashMap<PathBuf, Outcome<Arc<[Pattern]>>>>,
}

#[derive(Clone)]
pub(super) enum Source<'a> {
    Local(&'a Local<'a>),
    /// With the address that it came from.
    Package(Arc<Tree>, String),
    Artifact(Arc<Artifact<'a>>),
}

/// What Flux keeps of a git repository.
pub(super) struct Artifact<'a> {
    whole: Source<'a>,
    root: PathBuf,
    /// Those of `spec.ignore`, which outrank every `.sourceignore`.
    patterns: Vec<Pattern>,
}

impl Artifact<'_> {
    fn lacks(&self, file: &Path) -> Outcome<bool> {
        let own = file.strip_prefix(&self.root).ok().and_then(|within| patterns::leave_out(&self.patterns, within));
        own.map_or_else(|| self.whole.is_ignored(&self.root, file), Ok)
    }

    /// The source to read a file from.
    fn holding(&self, file: &Path) -> Outcome<&Source<'_>> {
        match self.lacks(file)? {
            true => Err(refusal(format!("Flux ignores `{}`, by `{SOURCEIGNORE}` or `ignore`", self.whole.shown(file)))),
            false => Ok(&self.whole),
        }
    }
}

/// A path in a git repository, and whether that is all that its address can ever give.
pub(super) struct Located<'a> {
    pub(super) source: Source<'a>,
    pub(super) path: PathBuf,
    pub(super) is_pinned: bool,
}

impl Located<'_> {
    /// Without the files that Flux ignores.
    fn filtered(self, git: &GitSource, root: PathBuf) -> Outcome<Self> {
        if !git.is_filtered {
            return Ok(self);
        }
        let text = git.ignore.as_ref().map_or(Some(""), |it| it.as_str());
        let patterns = patterns::parse(text.ok_or_else(|| refusal("the `ignore` of its source is not known"))?.lines());
        Ok(Self { source: Source::Artifact(Arc::new(Artifact { whole: self.source, root, patterns })), ..self })
    }
}

impl<'a> Local<'a> {
    pub(super) fn new(store: &'a dyn Store, options: &'a LoadOptions) -> Self {
        Self { store, options, parsed: Mutex::default(), patterns: Mutex::default() }
    }

    pub(super) fn downloads(&self) -> Outcome<&'a dyn Downloads> {
        self.options.downloads.as_deref().ok_or_else(|| refusal("nothing is downloaded here"))
    }

    pub(super) fn renderer(&self) -> Outcome<&'a dyn Renderer> {
        self.options.renderer.as_deref().ok_or_else(|| refusal("rendering is turned off"))
    }

    /// The folder of the file at a place.
    pub(super) fn folder(&self, place: &Path) -> PathBuf {
        let path = fold(&self.options.base.join(place));
        path.parent().unwrap_or(&path).to_owned()
    }

    /// A repository is taken for this one if this has the path. `place` is that of the declaration.
    pub(super) fn locate(&'a self, git: &GitSource, written: &str, place: &Path) -> Outcome<Located<'a>> {
        let path = fold(Path::new(written.trim_start_matches('/')));
        let source = Source::Local(self);
        // Every repository has a root, so that path says nothing.
        if path != Path::new("") || git.is_bootstrap {
            let (base, folder) = (fold(&self.options.base), self.folder(place));
            let mut inner = Vec::from_iter(folder.ancestors().filter(|it| it.starts_with(&base)).map(Path::to_owned));
            inner.reverse();
            let outer = (1..=LEVELS_UP).map(|levels| base.join("../".repeat(levels)));
            let mut paths = inner.into_iter().chain(outer).map(|root| (fold(&root), fold(&root.join(&path))));
            if let Some((root, path)) = paths.find(|(_, path)| source.is_folder(path) || source.is_file(path)) {
                return Located { source, path, is_pinned: true }.filtered(git, root);
            }
        }
        let absent = || refusal(format!("the repository has no `{written}`"));
        let url = git.url.as_deref().filter(|_| !git.is_bootstrap).ok_or_else(absent)?;
        self.download(url, git.reference.as_deref(), path)?.filtered(git, PathBuf::new())
    }

    pub(super) fn download(&self, url: &str, reference: Option<&str>, path: PathBuf) -> Outcome<Located<'a>> {
        let package = self.downloads()?.repository(url, reference)?;
        let source = Source::Package(package.files, format!("{url}@{}", package.version));
        Ok(Located { source, path, is_pinned: package.is_pinned })
    }
}

impl Source<'_> {
    /// With the files that Flux ignores.
    pub(super) fn whole(&self) -> &Self {
        if let Self::Artifact(artifact) = self { &artifact.whole } else { self }
    }

    /// The patterns of a folder's own `.sourceignore`.
    pub(super) fn sourceignore(&self, folder: &Path) -> Outcome<Arc<[Pattern]>> {
        let file = folder.join(SOURCEIGNORE);
        let read = || Ok(patterns::parse(String::from_utf8_lossy(&self.whole().read(&file)?).lines()).into());
        let Self::Local(Local { store, patterns, .. }) = self.whole() else {
            return if self.whole().is_file(&file) { read() } else { Ok([].into()) };
        };
        let mut known = patterns.lock().unwrap_or_else(PoisonError::into_inner);
        let own = known.entry(folder.to_owned()).or_insert_with(|| {
            match store.confine(&file).and_then(|()| store.bytes(&file, 1)).map_err(|error| error.kind()) {
                Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok([].into()),
                _ => read(),
            }
        });
        own.clone()
    }

    /// Whether the `.sourceignore` files from `root` down leave a file out. A deeper one outranks those above it.
    pub(super) fn is_ignored(&self, root: &Path, file: &Path) -> Outcome<bool> {
        for folder in file.ancestors().skip(1).take_while(|folder| folder.starts_with(root)) {
            let within = file.strip_prefix(folder).unwrap_or(file);
            if let Some(is_ignored) = patterns::leave_out(&self.sourceignore(folder)?, within) {
                return Ok(is_ignored);
            }
        }
        Ok(false)
    }

    pub(super) fn read(&self, path: &Path) -> Outcome<Arc<[u8]>> {
        let why = match self {
            Self::Artifact(artifact) => return artifact.holding(path)?.read(path),
            Self::Package(files, _) => match files.get(path) {
                Some(bytes) => return Ok(bytes.clone()),
                None => "it does not exist".to_owned(),
            },
            Self::Local(Local { store, .. }) => {
                match store.confine(path).and_then(|()| store.bytes(path, FILE_BYTES + 1)) {
                    Ok(bytes) if bytes.len() > FILE_BYTES => format!("it is larger than {} MiB", FILE_BYTES >> 20),
                    Ok(bytes) => {
                        opened::record(path);
                        return Ok(bytes.into());
                    }
                    Err(error) => cause(&error),
                }
            }
        };
        Err(refusal(format!("`{}` cannot be read: {why}", self.shown(path))))
    }

    pub(super) fn is_file(&self, path: &Path) -> bool {
        match self {
            // If that cannot be told, reading it says why.
            Self::Artifact(artifact) => artifact.whole.is_file(path) && !artifact.lacks(path).unwrap_or_default(),
            Self::Package(files, _) => files.contains_key(path),
            Self::Local(Local { store, .. }) => store.confine(path).and_then(|()| store.bytes(path, 1)).is_ok(),
        }
    }

    pub(super) fn is_folder(&self, path: &Path) -> bool {
        match self {
            Self::Artifact(artifact) => artifact.whole.is_folder(path),
            Self::Package(files, _) => files.keys().any(|own| own != path && own.starts_with(path)),
            Self::Local(Local { store, .. }) => store.confine(path).and_then(|()| store.file_names(path)).is_ok(),
        }
    }

    /// Whether its folder has something of this name, which may be a link that is not followed.
    pub(super) fn is_listed(&self, path: &Path) -> bool {
        if let Self::Artifact(artifact) = self {
            return artifact.whole.is_listed(path) && !artifact.lacks(path).unwrap_or_default();
        }
        let Self::Local(Local { store, .. }) = self else { return self.is_file(path) };
        let names = store.file_names(path.parent().unwrap_or(path)).unwrap_or_default();
        names.iter().any(|name| path.ends_with(name))
    }

    /// Every file in a folder, however deep. A link that leaves the repository is an error.
    pub(super) fn under(&self, folder: &Path) -> Outcome<Vec<PathBuf>> {
        let store = match self {
            Self::Package(files, _) => return Ok(files.keys().filter(|it| it.starts_with(folder)).cloned().collect()),
            Self::Local(local) => local.store,
            Self::Artifact(artifact) => {
                let kept = |path: PathBuf| artifact.lacks(&path).map(|lacks| (!lacks).then_some(path)).transpose();
                return artifact.whole.under(folder)?.into_iter().filter_map(kept).collect();
            }
        };
        let unread = |path: &Path, why: &str| refusal(format!("`{}` cannot be read: {why}", self.shown(path)));
        let start = if folder == Path::new("") { Path::new(".") } else { folder };
        let found =
            store.confine(start).and_then(|()| store.find(start)).map_err(|why| unread(folder, &cause(&why)))?;
        let each = found.into_iter().map(|found| match found.reach {
            Reach::RefusedFile(why) | Reach::RefusedFolder(why) => Err(unread(&found.path, &why)),
            Reach::Named | Reach::Walked => Ok(fold(&found.path)),
        });
        each.collect()
    }

    /// The place of a file of the user's.
    pub(super) fn place(&self, path: &Path) -> Option<PathBuf> {
        if let Self::Local(local) = self.whole() { Some(local.options.place(path)) } else { None }
    }

    fn shown(&self, path: &Path) -> String {
        self.place(path).as_deref().unwrap_or(path).display().to_string()
    }

    /// Where its copy lies. Both sides of a change give it the same path, which leads nowhere else.
    pub(super) fn copy(&self, path: &Path) -> PathBuf {
        let top = match self {
            Self::Artifact(artifact) => return artifact.whole.copy(path),
            Self::Local(_) => "files".to_owned(),
            Self::Package(_, address) => Digest::of([address]).to_string(),
        };
        let own = self.place(path).unwrap_or_else(|| path.to_owned());
        let steps =
            own.components().map(|step| if let Component::Normal(name) = step { name } else { "_up_".as_ref() });
        Path::new(&top).join(PathBuf::from_iter(steps))
    }

    /// Only the user's files are named, or ever quoted.
    pub(super) fn text(&self, path: &Path) -> Outcome<File> {
        let decode::Decoded { text, fault } = decode::text(self.read(path)?.to_vec());
        match self.whole() {
            _ if fault.is_some() => Err(refusal(format!("`{}` is not text", self.shown(path)))),
            Self::Local(Local { store, .. }) => Ok(conceal::file(store.name(path), &store.identity(path), text)),
            _ => Ok(File::secret("", text)),
        }
    }

    pub(super) fn documents(&self, path: &Path) -> Outcome<Arc<[Node]>> {
        if let Self::Artifact(artifact) = self {
            return artifact.holding(path)?.documents(path);
        }
        let parse = || {
            let file = self.text(path)?;
            let documents = self.parse(&file, path)?;
            conceal::documents(&file, Some(&documents));
            Ok(documents.into())
        };
        let Self::Local(local) = self else { return parse() };
        let parsed = || local.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let known = parsed().get(path).cloned();
        known.unwrap_or_else(|| {
            let documents = parse();
            parsed().entry(path.to_owned()).or_insert(documents).clone()
        })
    }

    /// For values, patches and kustomizations, of which no line is quoted.
    pub(super) fn secret_documents(&self, path: &Path) -> Outcome<Vec<Node>> {
        let file = self.text(path)?;
        self.parse(&File::secret(file.name(), file.text()), path)
    }

    fn parse(&self, file: &File, path: &Path) -> Outcome<Vec<Node>> {
        parse_yaml(file).map_err(|error| {
            let line = error.span.map(|span| format!(", at line {}", span.line())).unwrap_or_default();
            refusal(format!("`{}` is not YAML{line}", self.shown(path)))
        })
    }
}

pub(super) fn digest_of_tree(tree: &Tree) -> Digest {
    Digest::of(tree.iter().flat_map(|(path, bytes)| [path.as_os_str().as_encoded_bytes(), bytes]))
}
