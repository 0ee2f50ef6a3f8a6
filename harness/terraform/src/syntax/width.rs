//! Counts ahead what a text costs the parser, which keeps every token and compares each key with every earlier one.

use seatrial_source::{InputError, Span};

use crate::limits::{self, Budget};

enum Frame<'a> {
    /// Between braces: the keys so far.
    Braces(usize),
    Quotes,
    /// A heredoc with its delimiter, or a whole template file.
    Heredoc(Option<&'a [u8]>),
}

/// Pays for parsing a text that stands at `span`.
pub(super) fn admit(text: &str, is_template: bool, span: &Span, budget: &Budget) -> Result<(), InputError> {
    within_size(text, span)?;
    let (tokens, key_comparisons) = measure(text, is_template);
    if tokens > limits::SOURCE_TOKENS {
        return Err(limits::exceeded(span, limits::SOURCE_TOKENS, "tokens in one file"));
    }
    budget.spend(text.len() / 8 + tokens * limits::TOKEN_STEPS + key_comparisons / 16, span)
}

pub(super) fn within_size(text: &str, span: &Span) -> Result<(), InputError> {
    if text.len() > limits::SOURCE_BYTES {
        return Err(InputError::at(span, format!("the file is over the limit of {} MiB", limits::SOURCE_BYTES >> 20)));
    }
    Ok(())
}

/// About the number of tokens, and at least that of key comparisons.
fn measure(text: &str, is_template: bool) -> (usize, usize) {
    let (mut tokens, mut in_word) = (0, false);
    let mut frames = vec![if is_template { Frame::Heredoc(None) } else { Frame::Braces(0) }];
    let (mut rest, mut total) = (text.as_bytes(), 0usize);
    while let (Some(frame), [byte, after @ ..]) = (frames.last_mut(), rest) {
        let mut skip = 1;
        let was_in_word =
            std::mem::replace(&mut in_word, byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii());
        tokens += match frame {
            Frame::Braces(_) if in_word => usize::from(!was_in_word),
            Frame::Braces(_) => usize::from(
                !byte.is_ascii_whitespace() && !matches!(byte, b',' | b'.' | b'=' | b':' | b')' | b']' | b'}'),
            ),
            // Each line and each interpolation of a template is kept apart.
            _ => 2 * usize::from(matches!(byte, b'\n' | b'$' | b'%')),
        };
        match (frame, byte) {
            (Frame::Braces(keys), b'=' | b':') => {
                total = total.saturating_add(*keys);
                *keys += 1;
            }
            (Frame::Braces(_), b'{') => frames.push(Frame::Braces(0)),
            (Frame::Braces(_), b'"') => frames.push(Frame::Quotes),
            (Frame::Braces(_), b'}') | (Frame::Quotes, b'"') => drop(frames.pop()),
            (Frame::Braces(_), b'#') => skip = until(rest, b"\n"),
            (Frame::Braces(_), b'/') if after.starts_with(b"/") => skip = until(rest, b"\n"),
            (Frame::Braces(_), b'/') if after.starts_with(b"*") => skip = until(&rest[2..], b"*/") + 4,
            (Frame::Braces(_), b'<') if after.starts_with(b"<") => {
                skip = until(rest, b"\n");
                let delimiter = rest[2..skip].trim_ascii();
                frames.push(Frame::Heredoc(Some(delimiter.strip_prefix(b"-").unwrap_or(delimiter))));
            }
            (Frame::Braces(_), _) => {}
            (Frame::Quotes, b'\\') => skip = 2,
            (Frame::Heredoc(Some(delimiter)), b'\n') if closes(after, delimiter) => drop(frames.pop()),
            (_, b'$' | b'%') if rest.starts_with(b"$${") || rest.starts_with(b"%%{") => skip = 3,
            (_, b'$' | b'%') if after.starts_with(b"{") => {
                frames.push(Frame::Braces(0));
                skip = 2;
            }
            _ => {}
        }
        rest = rest.get(skip..).unwrap_or_default();
    }
    (tokens, total)
}

fn until(text: &[u8], end: &[u8]) -> usize {
    text.windows(end.len()).position(|window| window == end).unwrap_or(text.len())
}

fn closes(line: &[u8], delimiter: &[u8]) -> bool {
    let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    line[indent..]
        .strip_prefix(delimiter)
        .is_some_and(|rest| rest.first().is_none_or(|byte| !byte.is_ascii_alphanumeric() && !b"_-".contains(byte)))
}
