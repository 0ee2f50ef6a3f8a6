//! What a render takes from the repository, and what its objects do not show.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use seatrial_source::Digest;

use super::source::Source;
use crate::item::ItemId;

#[derive(Clone, Default)]
pub(super) struct Uses {
    /// By their places.
    pub(super) files: BTreeSet<PathBuf>,
    /// Whether they were chosen under `.sourceignore`.
    pub(super) is_filtered: bool,
    /// The objects that say where a chart is.
    pub(super) sources: Vec<ItemId>,
    /// Of what still has to stay the same, such as the cluster that the objects go to.
    pub(super) rest: Vec<Option<Digest>>,
    /// Whether a branch, or a URL that names no version, went into it.
    pub(super) may_move: bool,
    /// The chart and version that was taken for each range.
    pub(super) taken: Vec<(String, String)>,
}

impl Uses {
    pub(super) fn file(&mut self, source: &Source, path: &Path) {
        self.files.extend(source.place(path));
        self.is_filtered |= matches!(source, Source::Artifact(_));
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.is_filtered |= other.is_filtered;
        self.sources.extend(other.sources);
        self.rest.extend(other.rest);
        self.may_move |= other.may_move;
        self.taken.extend(other.taken);
    }
}
