//! Which modules of a crate import each other, read from the paths in its source.
#![expect(clippy::unwrap_used, reason = "a test helper fails by panicking")]

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A path from the root of the crate.
type Module = Vec<String>;

/// The text of each module under a `src` folder, but for those of tests.
pub(super) fn sources(folder: &Path) -> BTreeMap<Module, String> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = vec![path.file_stem().unwrap().to_str().unwrap().to_owned()];
        if path.is_dir() {
            files.extend(sources(&path).into_iter().map(|(inner, text)| ([name.clone(), inner].concat(), text)));
        } else if path.extension().is_some_and(|extension| extension == "rs") && name != ["tests"] {
            let is_own = name == ["lib"] || name == ["mod"];
            files.insert(if is_own { Vec::new() } else { name }, fs::read_to_string(path).unwrap());
        }
    }
    files
}

/// Cycles of any length among siblings, each with all that is below it, and those of a parent and one child.
pub(super) fn cycles(files: &BTreeMap<Module, String>) -> Vec<String> {
    let scans: BTreeMap<_, _> = files.iter().map(|(module, text)| (module.clone(), Scan::of(text))).collect();
    let mut siblings = BTreeSet::new();
    let (mut down, mut up) = (BTreeSet::new(), BTreeSet::new());
    for (from, scan) in &scans {
        for to in scan.imports().filter_map(|path| resolve(&scans, from, path, 0)) {
            let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
            match (from.get(..=shared), to.get(..=shared)) {
                (Some(from), Some(to)) => siblings.insert((from.to_vec(), to.to_vec())),
                (None, Some(child)) => down.insert(child.to_vec()),
                (Some(child), None) => up.insert(child.to_vec()),
                (None, None) => false,
            };
        }
    }
    let mut rings: BTreeSet<_> = siblings.iter().filter_map(|(from, to)| ring(&siblings, from, to)).collect();
    rings.extend(down.intersection(&up).map(|child| vec![child[..child.len() - 1].to_vec(), child.clone()]));
    let name = |module: &Module| if module.is_empty() { "crate".to_owned() } else { module.join("::") };
    rings.iter().map(|ring| Vec::from_iter(ring.iter().chain(&ring[..1]).map(name)).join(" -> ")).collect()
}

/// The shortest cycle through an edge, from its least module on.
fn ring(edges: &BTreeSet<(Module, Module)>, from: &Module, to: &Module) -> Option<Vec<Module>> {
    let (mut ways, mut seen) = (VecDeque::from([vec![to.clone()]]), BTreeSet::new());
    while let Some(mut way) = ways.pop_front() {
        if way.last() == Some(from) {
            let least = (0..way.len()).min_by_key(|&at| &way[at])?;
            way.rotate_left(least);
            return Some(way);
        }
        let next = edges.iter().filter(|(start, end)| Some(start) == way.last() && seen.insert(end));
        ways.extend(next.map(|(_, end)| [&way[..], std::slice::from_ref(end)].concat()));
    }
    None
}

/// The module that defines what a path names, through any `use` on the way. `None` for another crate's.
fn resolve(scans: &BTreeMap<Module, Scan>, from: &Module, path: &[String], depth: usize) -> Option<Module> {
    let mut module = from.clone();
    for (at, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if scans.contains_key(&child) => module = child,
            _ => {
                let mut uses = scans.get(&module).into_iter().flat_map(|scan| &scan.paths);
                let brought = uses.find(|it| it.binds.as_ref() == Some(name) && depth < 8);
                let onward = |it: &Mention| resolve(scans, &module, &[&it.path, &path[at + 1..]].concat(), depth + 1);
                return brought.map_or_else(|| (at > 0).then(|| module.clone()), onward);
            }
        }
    }
    Some(module)
}

struct Mention {
    path: Vec<String>,
    /// The name that a `use` gives it.
    binds: Option<String>,
    is_export: bool,
}

/// The paths in a file. It goes by tokens, since many are inside macros.
#[derive(Default)]
struct Scan {
    paths: Vec<Mention>,
    /// Each name that starts a path, or stands alone, outside a `use`.
    names: BTreeSet<String>,
}

impl Scan {
    fn of(text: &str) -> Self {
        let mut scan = Self::default();
        scan.code(text.parse().unwrap());
        scan
    }

    /// To pass a name on is not to depend on it.
    fn imports(&self) -> impl Iterator<Item = &[String]> {
        let is_used = |it: &&Mention| !it.is_export || it.binds.as_ref().is_some_and(|name| self.names.contains(name));
        self.paths.iter().filter(is_used).map(|it| &it.path[..])
    }

    fn code(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        let (mut rest, mut is_public) = (&tokens[..], false);
        while let [first, after @ ..] = rest {
            let was_public = std::mem::take(&mut is_public);
            rest = match (first, after) {
                (TokenTree::Ident(word), _) if word == "pub" => {
                    is_public = true;
                    &after[usize::from(matches!(after.first(), Some(TokenTree::Group(_))))..]
                }
                (TokenTree::Ident(word), [TokenTree::Ident(name), _, after @ ..])
                    if word == "mod" && name == "tests" =>
                {
                    after
                }
                (TokenTree::Ident(word), _) if word == "use" => self.tree(Vec::new(), after, was_public),
                (TokenTree::Ident(word), _) => {
                    self.names.insert(word.to_string());
                    let (path, after) = segments(Vec::new(), rest);
                    self.paths.extend((path.len() > 1).then_some(Mention { path, binds: None, is_export: false }));
                    after
                }
                (TokenTree::Group(group), _) => {
                    self.code(group.stream());
                    after
                }
                _ => after,
            };
        }
    }

    /// Reads one tree of a `use`, and gives what follows it.
    fn tree<'a>(&mut self, prefix: Vec<String>, tokens: &'a [TokenTree], is_export: bool) -> &'a [TokenTree] {
        let (path, rest) = segments(prefix, tokens);
        let (binds, rest) = match rest {
            [TokenTree::Group(group), rest @ ..] if group.delimiter() == Delimiter::Brace => {
                for branch in Vec::from_iter(group.stream()).split(|token| is_punct(token, ',')) {
                    if !branch.is_empty() {
                        self.tree(path.clone(), branch, is_export);
                    }
                }
                return rest;
            }
            [TokenTree::Ident(word), alias, rest @ ..] if word == "as" => (Some(alias.to_string()), rest),
            [star, rest @ ..] if is_punct(star, '*') => (None, rest),
            _ => (path.iter().rfind(|name| *name != "self").cloned(), rest),
        };
        self.paths.push(Mention { path, binds, is_export });
        rest
    }
}

/// Adds the names of `a::b::c` to a path, and gives what follows them.
fn segments(mut path: Vec<String>, mut tokens: &[TokenTree]) -> (Vec<String>, &[TokenTree]) {
    while let [TokenTree::Ident(name), rest @ ..] = tokens {
        path.push(name.to_string());
        match rest {
            [one, two, rest @ ..] if is_punct(one, ':') && is_punct(two, ':') => tokens = rest,
            _ => return (path, rest),
        }
    }
    (path, tokens)
}

fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}
