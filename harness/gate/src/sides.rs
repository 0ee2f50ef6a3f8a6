//! The two sides of a change, and which things on them are the same thing.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::path::{Component, Path, PathBuf};

use seatrial_inputs::Inputs;
use seatrial_source::Span;

/// Something of each side, old then new.
pub(crate) type Both<T> = [T; 2];

/// Where a side's files were read from.
#[derive(Debug, Clone, Default)]
pub enum Root {
    /// Nothing says which file of one side is which of the other.
    #[default]
    Unknown,
    /// A file or a folder.
    Path(PathBuf),
    /// A git revision, whose files are named `REVISION:PATH`.
    Revision(String),
}

impl Root {
    /// The path that a file has on both sides. It is empty for the root itself, and absent outside it.
    pub fn relative(&self, name: impl AsRef<Path>) -> Option<PathBuf> {
        let name = name.as_ref();
        match self {
            Self::Unknown => None,
            Self::Path(root) => Some(plain(name).strip_prefix(plain(root)).ok()?.to_owned()),
            Self::Revision(revision) => {
                let within = name.to_str().and_then(|name| name.strip_prefix(revision)?.strip_prefix(':'));
                Some(plain(within.map_or(name, Path::new)))
            }
        }
    }
}

fn plain(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// What one side's files hold, and where they lie.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub inputs: &'a Inputs,
    pub root: &'a Root,
    /// The Terraform files, by their relative paths, of the root modules in which the change touches nothing.
    pub untouched: &'a [PathBuf],
}

impl<'a> From<&'a Inputs> for Files<'a> {
    fn from(inputs: &'a Inputs) -> Self {
        Self { inputs, root: &Root::Unknown, untouched: &[] }
    }
}

impl Files<'_> {
    /// A file that both sides share lies outside their roots, and keeps its name.
    pub(crate) fn place(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.relative(&name).unwrap_or_else(|| plain(name.as_ref()))
    }

    /// Whether what is written here means the same on both sides, even if it is not known.
    pub(crate) fn is_untouched(&self, span: &Span) -> bool {
        self.untouched.contains(&self.place(span.file().name()))
    }

    /// The place of each item, in the order read. What Terraform makes lies in its root module, since several of them
    /// may make it from the same lines.
    pub(crate) fn placed<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        span: impl Fn(&T) -> &Span,
    ) -> Vec<(T, PathBuf)> {
        let start = |span: &Span| (span.file().name().to_owned(), span.range().start);
        let mut homes: HashMap<_, VecDeque<&Path>> = HashMap::new();
        for configuration in &self.inputs.terraform {
            for resource in configuration.resources().iter().filter(|resource| !resource.is_data) {
                let made = resource.manifest().map_or_else(|| start(&resource.span), |object| start(&object.span));
                homes.entry(made).or_default().push_back(&configuration.directory);
            }
        }
        let place = |item: T| {
            let file = self.place(span(&item).file().name());
            let home = homes.get_mut(&start(span(&item))).and_then(VecDeque::pop_front);
            let made = home.zip(file.file_name()).map(|(home, name)| self.place(home).join(name));
            (item, made.unwrap_or(file))
        };
        items.into_iter().map(place).collect()
    }
}

/// By name. Namesakes, such as those of a folder for each environment, go first to the one in the same place.
pub(crate) fn matched<T: Copy, K: Eq + Hash>(
    [old, new]: Both<Vec<(T, PathBuf)>>,
    name: impl Fn(T) -> K,
) -> Vec<Both<Option<T>>> {
    let mut left: Vec<_> = old.iter().map(|(item, _)| Some(*item)).collect();
    let mut pairs: Vec<_> = new.iter().map(|(item, _)| [None, Some(*item)]).collect();
    let narrowings: [fn(&Path) -> Option<&Path>; 3] = [|place| Some(place), Path::parent, |_| None];
    for part in narrowings {
        let mut waiting: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (at, (item, place)) in old.iter().enumerate().filter(|(at, _)| left[*at].is_some()) {
            waiting.entry((name(*item), part(place))).or_default().push_back(at);
        }
        for ([was, _], (item, place)) in pairs.iter_mut().zip(&new).filter(|([was, _], _)| was.is_none()) {
            let at = waiting.get_mut(&(name(*item), part(place))).and_then(VecDeque::pop_front);
            *was = at.and_then(|at| left[at].take());
        }
    }
    pairs.extend(left.into_iter().flatten().map(|item| [Some(item), None]));
    pairs
}

/// If matching left just one on each side, joins the two where they may be one thing under a new name.
pub(crate) fn join_renamed<T: Copy>(pairs: &mut Vec<Both<Option<T>>>, may_be_one: impl Fn(T, T) -> bool) {
    let lacking = |side: usize| Vec::from_iter((0..pairs.len()).filter(|at| pairs[*at][side].is_none()));
    if let (&[added], &[removed]) = (&lacking(0)[..], &lacking(1)[..])
        && pairs[removed][0].zip(pairs[added][1]).is_some_and(|(old, new)| may_be_one(old, new))
    {
        pairs[added][0] = pairs[removed][0];
        pairs.remove(removed);
    }
}
