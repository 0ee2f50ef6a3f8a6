//! Where the lines of a string's value stand in its file.

use std::ops::Range;

use crate::Span;

pub(crate) struct Lines<'a> {
    whole: &'a Span,
    /// Empty unless every line was found.
    lines: Vec<Line>,
}

struct Line {
    in_value: usize,
    in_file: Range<usize>,
    /// Whether the file has it as it stands, with nothing filled in or unescaped.
    is_verbatim: bool,
}

impl<'a> Lines<'a> {
    pub(crate) fn align(value: &str, whole: &'a Span) -> Self {
        let written = &whole.file().text()[whole.range()];
        let start = whole.range().start;
        let verbatim = || {
            let mut searched = 0;
            let find = |(in_value, line): (usize, &str)| {
                let at = searched + written[searched..].find(line)?;
                searched = at + line.len();
                Some(Line { in_value, in_file: start + at..start + searched, is_verbatim: true })
            };
            filled_lines(value).map(find).collect::<Option<Vec<_>>>()
        };
        let by_number = || {
            let pair = |((in_value, line), (at, source)): ((usize, &str), (usize, &str))| Line {
                in_value,
                in_file: start + at..start + at + source.len(),
                is_verbatim: line == source,
            };
            // A YAML block has a line before its text, and a heredoc has one on each side.
            let (before, after) = match written.as_bytes() {
                [b'|', ..] => (1, 0),
                [b'<', b'<', ..] => (1, 1),
                _ => (0, 0),
            };
            let is_parallel = before + filled_lines(value).count() + after == filled_lines(written).count();
            is_parallel.then(|| filled_lines(value).zip(filled_lines(written).skip(before)).map(pair).collect())
        };
        Self { whole, lines: verbatim().or_else(by_number).unwrap_or_default() }
    }

    /// The place in the file of some bytes of the value.
    pub(crate) fn place(&self, bytes: Range<usize>) -> Span {
        let line = |offset: usize| self.lines[..self.lines.partition_point(|line| line.in_value <= offset)].last();
        let Some((first, last)) = line(bytes.start).zip(line(bytes.end)) else { return self.whole.clone() };
        let within = |line: &Line, offset: usize| {
            line.is_verbatim.then(|| (line.in_file.start + offset - line.in_value).min(line.in_file.end))
        };
        let start = within(first, bytes.start).unwrap_or(first.in_file.start);
        self.whole.file().span(start..within(last, bytes.end).unwrap_or(last.in_file.end))
    }
}

/// Each line that is not blank, trimmed, with its offset.
fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        Some((end - line.trim_start().len(), line.trim())).filter(|(_, content)| !content.is_empty())
    })
}
