//! What a file holds, as far as that can be had without a finding.

use std::path::Path;

use seatrial_source::{Digest, File, Node, parse_yaml};

use crate::decode::{self, FILE_BYTES};
use crate::fields::text_digest;
use crate::sniff;
use crate::store::Store;

/// How much of a file with no telling name is looked at.
const HEAD_BYTES: usize = 4096;
/// The memory for the texts and trees of all files together.
pub(super) const HELD_BYTES: usize = 384 << 20;

#[derive(Clone, Copy)]
pub(super) struct Contents<'a>(pub(super) &'a dyn Store);

impl Contents<'_> {
    pub(super) fn text(self, path: &Path) -> Option<String> {
        Some(decode::text(self.0.bytes(path, FILE_BYTES + 1).ok()?).text)
    }

    /// The text of a file that another one names, which has to lie within the repository.
    pub(super) fn confined_text(self, path: &Path) -> Option<String> {
        self.0.confine(path).ok().and_then(|()| self.text(path))
    }

    /// No line of it is quoted, since a generator's literals and a patch may be secret.
    pub(super) fn parse(self, path: &Path) -> Option<Vec<Node>> {
        parse_yaml(&File::secret(self.0.name(path), self.confined_text(path)?)).ok()
    }

    pub(super) fn starts_as_data(self, path: &Path) -> bool {
        let Ok(mut head) = self.0.bytes(path, HEAD_BYTES) else { return true };
        head.truncate(HEAD_BYTES);
        sniff::starts_as_data(&decode::text(head).text)
    }

    /// Of a file that is not understood. Only in a text can comments be told.
    pub(super) fn digest(self, path: &Path) -> Digest {
        let bytes = self.0.bytes(path, HELD_BYTES).unwrap_or_default();
        str::from_utf8(&bytes).map_or_else(|_| Digest::of([&bytes]), text_digest)
    }
}
