//! Bytes, as editors and shells save them, to text.

use std::io::{self, Read};
use std::path::Path;

use seatrial_source::{File, InputError};

use crate::{conceal, opened};

/// The largest file that is read.
pub(crate) const FILE_BYTES: usize = 64 << 20;

/// Opens a file and decodes it as [`decode`] does.
///
/// # Errors
/// If it cannot be opened or decoded.
pub fn read_text(path: &Path) -> Result<File, InputError> {
    opened::record(path);
    let name = path.display().to_string();
    let bytes = read_file(path, FILE_BYTES + 1).map_err(|error| cannot_read(&name, &error))?;
    decode(name, bytes)
}

/// Decodes UTF-8, or UTF-16 that starts with a byte-order mark, and ends every line with a line feed alone. What may be
/// secret in the text is concealed.
///
/// # Errors
/// If the bytes are in neither encoding, or are too many.
pub fn decode(name: impl Into<String>, bytes: Vec<u8>) -> Result<File, InputError> {
    let name = name.into();
    decode_at(name.clone(), Path::new(&name), bytes)
}

/// As [`decode`], for a name that may be a link to `real`.
pub(crate) fn decode_at(name: String, real: &Path, bytes: Vec<u8>) -> Result<File, InputError> {
    let Decoded { text, fault } = text(bytes);
    match fault {
        None => {
            let file = conceal::file(name, real, text);
            conceal::unparsed(&file);
            Ok(file)
        }
        Some(fault) => Err(fault.error(&File::secret(name, text))),
    }
}

/// The best text that the bytes give, and what is wrong with it.
pub(crate) struct Decoded {
    pub(crate) text: String,
    pub(crate) fault: Option<Fault>,
}

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    TooLarge,
    NotUnicode(&'static str),
    Binary,
    Encrypted,
}

impl Fault {
    pub(crate) fn error(self, file: &File) -> InputError {
        let first = |wanted: char| file.text().find(wanted).map_or(file.span(0..0), |at| file.span(at..at + 1));
        match self {
            Self::TooLarge => InputError::at(
                &file.span(0..0),
                format!("the file is larger than the limit of {} MiB", FILE_BYTES >> 20),
            ),
            Self::NotUnicode(encoding) => {
                InputError::at(&first(char::REPLACEMENT_CHARACTER), format!("the text is not valid {encoding}"))
                    .with_help("save the file as UTF-8")
            }
            Self::Binary => InputError::at(&first('\0'), "the file is not text: it holds a NUL character")
                .with_help("save it as UTF-8; UTF-16 is read only if it starts with a byte-order mark"),
            Self::Encrypted => InputError::at(&file.span(0..0), "the file is encrypted with git-crypt")
                .with_help("run `git-crypt unlock` first"),
        }
    }
}

pub(crate) fn text(mut bytes: Vec<u8>) -> Decoded {
    let too_large = bytes.len() > FILE_BYTES;
    if too_large {
        bytes.truncate(1 << 20);
    }
    let (text, encoding, is_invalid) = encoding_rs::UTF_8.decode(&bytes);
    let fault = if bytes.starts_with(b"\0GITCRYPT\0") {
        Some(Fault::Encrypted)
    } else if too_large {
        Some(Fault::TooLarge)
    } else if text.contains('\0') {
        Some(Fault::Binary)
    } else {
        is_invalid.then(|| Fault::NotUnicode(encoding.name()))
    };
    Decoded { text: plain_lines(text.into_owned()), fault }
}

fn plain_lines(mut text: String) -> String {
    if text.contains('\r') {
        // Converting a file twice leaves `\r\r\n`.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    if text.contains('\u{feff}') {
        // Files that were joined with `cat` keep a mark at the start of each.
        text = text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n");
    }
    // MS-DOS's end-of-file mark, which `copy` still appends.
    if text.ends_with('\u{1a}') {
        text.pop();
    }
    text
}

/// The first `limit` bytes of a file.
pub(crate) fn read_file(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let size = usize::try_from(file.metadata()?.len()).unwrap_or(limit);
    let mut bytes = Vec::with_capacity(size.min(limit));
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn cannot_read(name: &str, error: &io::Error) -> InputError {
    InputError::new(format!("cannot read `{name}`: {}", cause(error)))
}

/// An I/O error as a clause, without its number.
pub(crate) fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    let clause = text.split(" (os error").next().unwrap_or_default();
    let mut characters = clause.chars();
    characters.next().map(|first| first.to_lowercase().chain(characters).collect()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const TEXT: &str = "a: größe 😀\nb: 2\n";

    #[rstest]
    fn every_encoding_that_is_read_gives_the_same_text(#[values("\n", "\r\n", "\r")] line_end: &str) {
        let plain = TEXT.replace('\n', line_end);
        let marked = format!("\u{feff}{plain}");
        let encodings: [Vec<u8>; 4] = [
            plain.into_bytes(),
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        for bytes in encodings {
            assert_eq!(decode("a", bytes).unwrap().text(), TEXT);
        }
    }

    #[rstest]
    #[case::latin1(b"a: 1\nb: gr\xF6sse\n", 2, "not valid UTF-8")]
    #[case::half_a_unit(b"\xFF\xFEa\0\n\0b", 2, "not valid UTF-16")]
    #[case::binary(b"PK\x03\x04\0\0", 1, "not text")]
    #[case::utf16_without_a_mark(b"a\0:\0", 1, "not text")]
    #[case::utf32(b"\xFF\xFE\0\0a\0\0\0", 1, "not text")]
    #[case::git_crypt(b"\0GITCRYPT\0\xF6\n", 1, "encrypted")]
    fn names_the_line_that_is_not_unicode(#[case] bytes: &[u8], #[case] line: usize, #[case] cause: &str) {
        let error = decode("a", bytes.to_vec()).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        assert_eq!(error.span.unwrap().line(), line);
    }
}
