//! How much one text may hold. Each limit is well above real use, and keeps a refusal within seconds and a gigabyte.

use crate::{InputError, Span};

/// Levels of lists and objects. Every walk of a tree recurses, so this also bounds the stack.
pub(crate) const NESTING: usize = 200;
/// Keys and values in one text.
pub(crate) const VALUES: usize = 5_000_000;
/// Bytes that the anchors and aliases of one text may copy.
pub(crate) const ALIAS_BYTES: usize = 128 << 20;

pub(crate) fn too_deep(span: &Span) -> InputError {
    InputError::at(span, format!("lists and objects nest deeper than the limit of {NESTING} levels"))
}

pub(crate) fn too_many_values(span: &Span) -> InputError {
    InputError::at(span, format!("the file holds more than the limit of {} million values", VALUES / 1_000_000))
        .with_help("split it, or leave out what has no bearing on access")
}

pub(crate) fn too_many_aliases(span: &Span) -> InputError {
    InputError::at(span, format!("YAML aliases expand to more than the limit of {} MiB", ALIAS_BYTES >> 20))
}
