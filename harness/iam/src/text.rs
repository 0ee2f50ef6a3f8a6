//! A string of a request, parts of which may not be known.

/// Stands for text that is not known, in a request's resource, principal or context values: any run of characters
/// without a colon, or in a tag's value with one too. It is a Unicode noncharacter, so no real name holds it.
pub const HOLE: char = '\u{FFFF}';

/// A request's string, scanned once for what matching needs.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Text {
    pub(crate) text: String,
    pub(crate) has_hole: bool,
    /// Where the sixth field of an ARN starts.
    pub(crate) resource_part: Option<usize>,
}

/// The offset after the fifth colon.
pub(crate) fn resource_part(arn: &str) -> Option<usize> {
    arn.bytes().enumerate().filter(|(_, byte)| *byte == b':').nth(4).map(|(at, _)| at + 1)
}

impl Text {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { has_hole: text.contains(HOLE), resource_part: resource_part(&text), text }
    }

    /// For a message.
    pub(crate) fn shown(&self) -> String {
        self.text.replace(HOLE, "…")
    }
}
