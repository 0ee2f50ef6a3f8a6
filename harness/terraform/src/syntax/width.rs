//! Counts ahead what wide objects cost the parser, which compares each key with every earlier one.

enum Frame<'a> {
    /// Between braces: the keys so far.
    Braces(usize),
    Quotes,
    /// A heredoc with its delimiter, or a whole template file.
    Heredoc(Option<&'a [u8]>),
}

/// At least the number of key comparisons that parsing makes.
pub(super) fn key_comparisons(text: &str, is_template: bool) -> usize {
    let mut frames = vec![if is_template { Frame::Heredoc(None) } else { Frame::Braces(0) }];
    let (mut rest, mut total) = (text.as_bytes(), 0usize);
    while let (Some(frame), [byte, after @ ..]) = (frames.last_mut(), rest) {
        let mut skip = 1;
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
            _ if rest.starts_with(b"$${") || rest.starts_with(b"%%{") => skip = 3,
            (_, b'$' | b'%') if after.starts_with(b"{") => {
                frames.push(Frame::Braces(0));
                skip = 2;
            }
            _ => {}
        }
        rest = rest.get(skip..).unwrap_or_default();
    }
    total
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
