//! The lines of a file that a diagnostic quotes.

use std::ops::Range;

use seatrial_source::Span;

use super::words::harmless_but;

/// A longer line is cut to the neighbourhood of the span.
const LONG_LINE: usize = 200;
/// How many bytes of a long line are kept on each side of the span, and of the span itself.
const MARGIN: usize = 24;
const KEPT: usize = 72;
/// Of a span with more lines, only the first is quoted.
const MANY_LINES: usize = 400;

/// Harmless text, and the bytes of it to underline.
pub(super) struct Excerpt {
    pub(super) text: String,
    pub(super) marked: Range<usize>,
    /// Whether a column in the text is the same column in the file.
    pub(super) keeps_columns: bool,
}

/// `None` where the lines hold anything that is concealed.
pub(super) fn excerpt(span: &Span) -> Option<Excerpt> {
    let text = span.file().text();
    let start = span.range().start;
    // A line that is longer than this is cut anyway, and a file may be one line.
    let line_end = |from: usize| {
        let limit = text.ceil_char_boundary(from + 2 * LONG_LINE);
        text[from..limit].find('\n').map_or(limit, |at| from + at)
    };
    let mut end = start + text[span.range()].trim_end().len();
    let limit = text.floor_char_boundary(start.saturating_sub(2 * LONG_LINE));
    let mut from = text[limit..start].rfind('\n').map_or(limit, |at| limit + at + 1);
    let mut lines = text[from..line_end(end)].lines().enumerate();
    if lines.any(|(number, line)| number >= MANY_LINES || line.len() > LONG_LINE) {
        end = end.min(line_end(start));
    }
    let mut to = line_end(end);
    let (mut opening, mut closing) = ("", "");
    if to - from > LONG_LINE && !text[from..to].contains('\n') {
        if start - from > MARGIN {
            (from, opening) = (text.floor_char_boundary(start - MARGIN), "...");
        }
        end = end.min(text.ceil_char_boundary(start + KEPT));
        if to - end > MARGIN {
            (to, closing) = (text.floor_char_boundary(end + MARGIN), "...");
        }
    }
    if span.file().span(from..to).is_concealed() {
        return None;
    }
    let clean = |part: &str| harmless_but(&part.replace("\r\n", "\n"), &['\n', '\t']).into_owned();
    let before = format!("{opening}{}", clean(&text[from..start]));
    let marked = clean(text[start..end].trim_end_matches('\r'));
    let after = clean(text[end..to].trim_end_matches('\r'));
    Some(Excerpt {
        marked: before.len()..before.len() + marked.len(),
        keeps_columns: before == text[from..start],
        text: format!("{before}{marked}{after}{closing}"),
    })
}
