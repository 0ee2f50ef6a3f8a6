//! How much one text may hold. Each limit is well above real use, and keeps a refusal within seconds and a gigabyte.

use crate::{InputError, Span};

/// Levels of lists and objects. Every walk of a tree recurses, so this also bounds the stack.
pub(crate) const NESTING: usize = 200;
/// Keys and values in one text.
pub(crate) const VALUES: usize = 5_000_000;
/// Keys and values in all the JSON that the strings of one file hold.
pub(crate) const VALUES_IN_STRINGS: usize = 1_000_000;
/// Characters of one YAML scalar, run of comments, or collection in brackets. etcd refuses an object of this size.
pub(crate) const YAML_RUN: usize = 2_000_000;
/// Keys of one YAML object that has a merge key.
pub(crate) const MERGED_KEYS: usize = 10_000;
/// Bytes that the anchors and aliases of one text may copy.
const ALIAS_BYTES: usize = 128 << 20;
/// The same as a multiple of the text, so that many small texts cannot each cost the most.
const ALIAS_FACTOR: usize = 256;

pub(crate) fn alias_bytes(text: &str) -> usize {
    text.len().saturating_mul(ALIAS_FACTOR).min(ALIAS_BYTES)
}

pub(crate) fn too_deep(span: &Span) -> InputError {
    InputError::at(span, format!("lists and objects nest deeper than the limit of {NESTING} levels"))
}

pub(crate) fn too_many_values(span: &Span, within_string: bool) -> InputError {
    let (holder, limit) =
        if within_string { ("the JSON in this file's strings", VALUES_IN_STRINGS) } else { ("the file", VALUES) };
    let message = format!("{holder} holds more than the limit of {} million values", limit / 1_000_000);
    InputError { has_too_many_values: true, ..InputError::at(span, message) }
        .with_help("split it, or leave out what has no bearing on access")
}

pub(crate) fn too_many_aliases(span: &Span) -> InputError {
    let limit = format!("{ALIAS_FACTOR} times the text, or {} MiB", ALIAS_BYTES >> 20);
    InputError::at(span, format!("YAML aliases expand to more than the limit of {limit}"))
}

pub(crate) fn too_long(span: &Span) -> InputError {
    let limit = YAML_RUN / 1_000_000;
    InputError::at(
        span,
        format!("one YAML value that starts here is longer than the limit of {limit} million characters"),
    )
}

pub(crate) fn too_many_keys(span: &Span) -> InputError {
    InputError::at(span, format!("an object with `<<` has more than the limit of {MERGED_KEYS} keys"))
}
