//! A change whose effect is not known.

use seatrial_report::Finding;

pub(crate) struct Unjudged {
    pub(crate) finding: Finding,
    /// Whether it only takes away what it installed.
    pub(crate) is_removal: bool,
    pub(crate) chart: Option<Moved>,
}

/// A chart that a change touches, and whose manifests were not read.
pub(crate) struct Moved {
    /// Without its repository. Empty if it is not known.
    pub(crate) name: String,
    /// The new version, if nothing else about it changes.
    pub(crate) only_version: Option<String>,
}
