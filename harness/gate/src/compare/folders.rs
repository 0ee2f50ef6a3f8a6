//! Which files and folders each side of a change has.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use seatrial_inputs::{Item, Repository};
use seatrial_source::Span;

use crate::environment::Environment;
use crate::sides::Both;

pub(crate) struct Folders<'a> {
    /// The place of every file that holds something, and every folder above one.
    paths: Both<HashSet<&'a Path>>,
    /// The place of each file, by its name.
    places: HashMap<&'a str, &'a Path>,
}

impl<'a> Folders<'a> {
    pub(crate) fn new(sides: Both<&'a Repository>) -> Self {
        let paths = sides.map(|side| side.entry_points.iter().flat_map(|entry| entry.place.ancestors()).collect());
        let places = sides.iter().flat_map(|side| &side.files).map(|file| (file.name.as_str(), file.place.as_path()));
        Self { paths, places: places.collect() }
    }

    pub(crate) fn has(&self, side: usize, path: &Path) -> bool {
        self.paths[side].contains(path)
    }

    /// Whether the other side lacks the whole folder of an item.
    pub(crate) fn is_alone(&self, side: usize, item: &Item) -> bool {
        item.place.parent().is_some_and(|folder| !self.has(1 - side, folder) && folder != Path::new(""))
    }

    /// The path that a span's file has on both sides.
    pub(crate) fn place<'b>(&'b self, span: &'b Span) -> &'b Path {
        let name = span.file().name();
        self.places.get(name).copied().unwrap_or(Path::new(name))
    }

    /// Whether all that a file holds has equal digests on both sides.
    pub(crate) fn is_untouched(&self, span: &Span, environments: Both<&Environment>) -> bool {
        let place = self.place(span);
        let [old, new] = environments.map(|environment| {
            let own = environment.inputs.items.iter().filter(|item| self.place(&item.span) == place);
            let digests = Vec::from_iter(own.map(|item| item.digest));
            seatrial_inputs::digest_of_all(Some(digests).filter(|all| !all.is_empty())?)
        });
        old.is_some() && old == new
    }
}
