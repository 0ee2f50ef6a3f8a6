//! Files, and places in them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// A named text. Cloning is cheap.
#[derive(Clone)]
pub struct File(Arc<Contents>);

struct Contents {
    name: String,
    text: String,
    quotable: bool,
    /// The end of each concealed range, by its start. No two touch.
    concealed: Mutex<BTreeMap<u32, u32>>,
    line_starts: OnceLock<Vec<u32>>,
    values_in_strings: AtomicUsize,
    call: OnceLock<Span>,
}

impl File {
    /// A file whose lines a report may quote.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::build(name.into(), text.into(), true)
    }

    /// A file that may hold secrets, such as a Terraform plan. A report names its lines and never quotes them.
    pub fn secret(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self::build(name.into(), text.into(), false)
    }

    fn build(name: String, text: String, quotable: bool) -> Self {
        Self(Arc::new(Contents {
            name,
            text,
            quotable,
            concealed: Mutex::default(),
            line_starts: OnceLock::new(),
            values_in_strings: AtomicUsize::new(0),
            call: OnceLock::new(),
        }))
    }

    /// Marks it as one that is not the user's, and was fetched for what is written at `call`.
    #[must_use]
    pub fn fetched_for(self, call: &Span) -> Self {
        self.0.call.get_or_init(|| call.file.call().unwrap_or(call).clone());
        self
    }

    /// Of a fetched file, the place in the user's own files that leads to it.
    pub fn call(&self) -> Option<&Span> {
        self.0.call.get()
    }

    /// The name as the user gave it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Whether a report may show the text, but for the spans that are concealed.
    pub fn is_quotable(&self) -> bool {
        self.0.quotable
    }

    /// A range of bytes, cut to the text and widened to whole characters.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        let text = &self.text()[..self.text().floor_char_boundary(u32::MAX as usize)];
        let start = text.floor_char_boundary(bytes.start);
        let end = text.ceil_char_boundary(bytes.end).max(start);
        Span { file: self.clone(), start: narrow(start), end: narrow(end) }
    }

    /// The running count that bounds all the JSON read from this file's strings together.
    pub(crate) fn values_in_strings(&self) -> &AtomicUsize {
        &self.0.values_in_strings
    }

    fn concealed(&self) -> MutexGuard<'_, BTreeMap<u32, u32>> {
        self.0.concealed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The one-based line that holds a byte, and the offset at which that line starts.
    fn line_of(&self, offset: u32) -> (usize, usize) {
        let starts = self.0.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text().match_indices('\n').map(|(at, _)| narrow(at + 1))).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, starts[line - 1] as usize)
    }
}

/// Offsets are kept in 32 bits, since every node has two and no file comes near that size.
fn narrow(offset: usize) -> u32 {
    u32::try_from(offset).unwrap_or(u32::MAX)
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.name() == other.name() && self.text() == other.text())
    }
}

impl Eq for File {}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A range of bytes in a [`File`]. It displays as `file:line`.
#[derive(Clone, PartialEq, Eq)]
pub struct Span {
    file: File,
    start: u32,
    end: u32,
}

impl Span {
    /// The file that holds the range.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// The bytes, always on character boundaries.
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The one-based line on which the range starts.
    pub fn line(&self) -> usize {
        self.file.line_of(self.start).0
    }

    /// The one-based column, in characters, at which the range starts.
    pub fn column(&self) -> usize {
        let (_, line_start) = self.file.line_of(self.start);
        self.file.text()[line_start..self.range().start].chars().count() + 1
    }

    /// Marks these bytes as a secret, for every clone of the file. No report quotes a line that holds any of them.
    pub fn conceal(&self) {
        let (mut start, mut end) = (self.start, self.end);
        if start == end {
            return;
        }
        let mut ranges = self.file.concealed();
        while let Some((&from, &to)) = ranges.range(..=end).next_back().filter(|(_, to)| **to >= start) {
            ranges.remove(&from);
            (start, end) = (start.min(from), end.max(to));
        }
        ranges.insert(start, end);
    }

    /// Whether any of these bytes is concealed, as all of a [`File::secret`] is. An empty range asks of the next byte.
    pub fn is_concealed(&self) -> bool {
        let end = self.end.max(self.start.saturating_add(1));
        !self.file.is_quotable()
            || self.file.concealed().range(..end).next_back().is_some_and(|(_, to)| *to > self.start)
    }

    /// Its first line. No more of a declaration is quoted, since the rest may hold secrets.
    #[must_use]
    pub fn first_line(&self) -> Span {
        let range = self.range();
        let length = self.file.text()[range.clone()].lines().next().map_or(0, str::len);
        self.file.span(range.start..range.start + length)
    }

    /// From the start of this range to the end of a later one in the same file; otherwise this range.
    pub fn to(&self, later: &Span) -> Span {
        if self.file == later.file { Span { end: later.end.max(self.end), ..self.clone() } } else { self.clone() }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.name(), self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clones_share_what_is_concealed_in_any_order() {
        let file = File::new("a", "0123456789abcdef");
        for range in [8..10, 2..4, 3..6, 12..12, 9..11, 4..5] {
            file.clone().span(range).conceal();
        }
        let concealed: Vec<_> = (0..16).filter(|&at| file.span(at..at + 1).is_concealed()).collect();
        assert_eq!(concealed, [2, 3, 4, 5, 8, 9, 10]);
        assert!(file.span(0..16).is_concealed() && file.span(2..2).is_concealed());
        assert!(!file.span(6..8).is_concealed());
    }
}
