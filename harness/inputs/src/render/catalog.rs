//! Finds the objects and files that a declaration names, before there are environments to look in.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Node, Value, fold};

use super::source::{Local, Source};
use super::uses::Uses;
use crate::chart::{Location, Lookup, Surroundings, ValuesFile};
use crate::fields::text;
use crate::item::Item;

/// The ConfigMaps, Secrets and sources of one side, by kind and name.
#[derive(Default)]
pub(super) struct Catalog(HashMap<(String, String), Vec<Arc<Item>>>);

impl Catalog {
    pub(super) fn add(&mut self, item: &Arc<Item>) {
        let is_named = ["ConfigMap", "Secret"].contains(&&*item.kind)
            || [".source.toolkit.fluxcd.io", ".helm.cattle.io"].iter().any(|end| item.kind.ends_with(end));
        if let Some(name) = item.text(&["metadata", "name"]).filter(|_| is_named) {
            let own = self.0.entry((item.kind.clone(), name.to_owned())).or_default();
            // An object is added again once its variables are filled in.
            own.retain(|other| other.place != item.place || other.name != item.name);
            own.push(item.clone());
        }
    }

    /// The nearest by its path, unless two are as near and differ. What was built outranks the file that it was built of.
    pub(super) fn find(&self, kind: &str, reference: &Node, user: &Item, built: &BTreeSet<PathBuf>) -> Option<&Item> {
        let all = self.0.get(&(kind.to_owned(), text(reference, "name")?.to_owned()))?;
        let wanted = text(reference, "namespace").or(user.text(&["metadata", "namespace"]));
        let fits =
            |item: &&Arc<Item>| item.text(&["metadata", "namespace"]).zip(wanted).is_none_or(|(own, it)| own == it);
        let rank = |item: &&Arc<Item>| {
            let shared = item.place.iter().zip(user.place.iter()).take_while(|(own, other)| own == other).count();
            (!built.contains(&*item.place), shared)
        };
        let best = all.iter().filter(fits).max_by_key(rank)?;
        let mut conflicting = all.iter().filter(fits).filter(|other| rank(other) == rank(&best));
        let content = |item: &Item| ["data", "spec"].map(|key| item.body.get(key).map(Node::digest));
        conflicting.all(|other| content(other) == content(best)).then_some(best)
    }
}

/// What one declaration sees. It notes the files that were read for it.
pub(super) struct Around<'a, 'b> {
    pub(super) local: &'a Local<'a>,
    pub(super) catalog: &'b Catalog,
    /// The files that went into a build.
    pub(super) built: &'b BTreeSet<PathBuf>,
    /// Where a path beside the declaration starts, if not in the folder of its place.
    pub(super) beside: Option<(Source<'a>, PathBuf)>,
    pub(super) uses: RefCell<Uses>,
}

impl<'a> Around<'a, '_> {
    fn locate(&self, location: &Location, user: &Item) -> Option<(Source<'a>, PathBuf)> {
        let mut uses = self.uses.borrow_mut();
        match location {
            Location::Beside(path) => {
                let own = || (Source::Local(self.local), self.local.folder(&user.place));
                let (source, folder) = self.beside.clone().unwrap_or_else(own);
                Some((source, fold(&folder.join(path))))
            }
            Location::InRepository(git, path) => {
                let located = self.local.locate(git, path, &user.place).ok()?;
                uses.may_move |= !located.is_pinned;
                uses.rest.extend(located.source.place(&located.path).map(|_| git.digest));
                Some((located.source, located.path))
            }
            Location::Remote(address) => {
                let package = self.local.downloads().ok()?.chart(address).ok()?;
                Some((Source::Package(package.files, String::new()), PathBuf::new()))
            }
            Location::Unknown(_) => None,
        }
    }
}

impl<'b> Surroundings<'b> for Around<'_, 'b> {
    fn named(&self, kind: &str, reference: &Node, user: &Item) -> Option<&'b Item> {
        self.catalog.find(kind, reference, user, self.built)
    }

    fn values(&self, file: ValuesFile, chart: &Location, user: &Item) -> Lookup<'b> {
        let found = match &file {
            ValuesFile::InChart(path) => self.locate(chart, user).map(|(source, it)| (source, fold(&it.join(path)))),
            // The file may be missing from a folder that is there.
            ValuesFile::At(whole @ Location::InRepository(git, path)) => self.locate(whole, user).or_else(|| {
                let (folder, name) = path.rsplit_once('/')?;
                let (source, folder) = self.locate(&Location::InRepository(git.clone(), folder.to_owned()), user)?;
                Some((source, folder.join(Path::new(name))))
            }),
            ValuesFile::At(location) => self.locate(location, user),
        };
        let Some((source, path)) = found else { return Lookup::Unread };
        self.uses.borrow_mut().file(&source, &path);
        match source.secret_documents(&path) {
            Ok(documents) if documents.len() > 1 => Lookup::Unread,
            Ok(mut documents) => {
                let mut values = documents.pop().unwrap_or_else(|| Node::new(Value::Null, user.span.clone()));
                if source.place(&path).is_none() {
                    super::places::move_to(&mut values, &user.span.first_line());
                }
                Lookup::Found(values, None)
            }
            Err(_) if path.parent().is_some_and(|folder| source.is_folder(folder)) && !source.is_listed(&path) => {
                Lookup::Missing
            }
            Err(_) => Lookup::Unread,
        }
    }
}
