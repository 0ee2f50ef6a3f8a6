//! One side of a change.

use seatrial_inputs::Repository;
use seatrial_source::{InputError, Span};

use crate::config::Waiver;
use crate::options::CheckOptions;

type Reading = Result<Box<Side>, Vec<InputError>>;

/// Its files, and the options that go with them.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Side {
    pub repository: Repository,
    /// The old side's release defaults to its own installation's, and then to the new side's.
    pub options: CheckOptions,
    pub waivers: Vec<Waiver>,
    /// Of the new side: whether the waivers count that the old side lacks.
    pub accepts_new_waivers: bool,
    /// Of the new side: the Helm charts that may change unread, by name or as `*`.
    pub unread_charts: Vec<String>,
    /// Of the new side, if the change edits the options: where they are, and the same files under the old ones.
    pub under_old_options: Option<(Span, Reading)>,
}

impl Side {
    /// A side with no waivers.
    pub fn new(repository: Repository, options: CheckOptions) -> Self {
        Self { repository, options, ..Self::default() }
    }
}
