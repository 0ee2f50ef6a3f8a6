//! Strings that may be unknown, and the three-valued logic that follows from them.

use std::fmt::{self, Write};
use std::sync::Arc;

use seatrial_source::{Digest, Part, Span, Unknown};

/// A value that is not known, on which an answer turns.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Doubt {
    /// Why it is not known, as a clause.
    pub reason: String,
    pub span: Span,
    /// Without parts it may be anything, or in a list any number of strings.
    pub(crate) unknown: Box<Unknown>,
    /// Doubts with one id are about one value.
    pub(crate) id: Option<Digest>,
}

impl Doubt {
    /// One that arises in the cluster and not from a value, so that its reason says all there is to it.
    pub(crate) fn new(reason: impl Into<String>, span: &Span) -> Self {
        let unknown = Unknown::new(reason);
        Self { id: Some(Digest::of(["reason", &unknown.reason])), ..Self::about(&unknown, span) }
    }

    pub(crate) fn about(unknown: &Unknown, span: &Span) -> Self {
        Self {
            reason: unknown.reason.clone(),
            span: span.clone(),
            id: unknown.id(),
            unknown: Box::new(unknown.clone()),
        }
    }

    /// Whether the holes can be filled so as to give this text.
    fn admits(&self, text: &str) -> bool {
        let mut rest = text;
        let mut after_hole = self.unknown.parts.is_empty();
        let mut parts = self.unknown.parts.iter().peekable();
        while let Some(part) = parts.next() {
            let Part::Text(piece) = part else {
                after_hole = true;
                continue;
            };
            if after_hole && parts.peek().is_none() {
                return rest.ends_with(piece.as_str());
            }
            let found = if after_hole {
                rest.split_once(piece.as_str()).map(|(_, after)| after)
            } else {
                rest.strip_prefix(piece.as_str())
            };
            let Some(after) = found else { return false };
            // A piece that floats may also match later, so what follows it floats too.
            rest = after;
        }
        after_hole || rest.is_empty()
    }
}

/// An unknown without an identity equals nothing, not even itself.
impl PartialEq for Doubt {
    fn eq(&self, other: &Self) -> bool {
        self.id.is_some() && self.id == other.id
    }
}

/// A string of a role or a binding.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Text {
    Known(String),
    Unknown(Arc<Doubt>),
}

impl Text {
    pub(crate) fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Unknown(_) => None,
        }
    }

    pub(crate) fn doubt(&self) -> Option<&Doubt> {
        match self {
            Self::Known(_) => None,
            Self::Unknown(doubt) => Some(doubt),
        }
    }

    /// Equal for equal texts.
    pub(crate) fn id(&self) -> Option<Digest> {
        match self {
            Self::Known(text) => Some(Digest::of(["known", text])),
            Self::Unknown(doubt) => doubt.id,
        }
    }

    /// Whether it is known to be this text.
    pub(crate) fn is(&self, text: &str) -> bool {
        self.known() == Some(text)
    }

    pub(crate) fn equals(&self, text: &str) -> Truth<'_> {
        match self {
            Self::Known(own) => Truth::from(own == text),
            Self::Unknown(doubt) if doubt.admits(text) => Truth::Maybe(doubt),
            Self::Unknown(_) => Truth::No,
        }
    }

    pub(crate) fn equals_text<'a>(&'a self, other: &'a Text) -> Truth<'a> {
        match (self, other) {
            (_, Self::Known(text)) => self.equals(text),
            (Self::Known(text), _) => other.equals(text),
            // The server generates another name each time.
            (Self::Unknown(doubt), _) if self == other && doubt.unknown.id().is_some() => Truth::Yes,
            (Self::Unknown(doubt), _) => Truth::Maybe(doubt),
        }
    }

    /// The pieces, end to end.
    pub(crate) fn join(pieces: &[&Text]) -> Self {
        let Some(doubt) = pieces.iter().find_map(|piece| piece.doubt()) else {
            return Self::Known(pieces.iter().filter_map(|piece| piece.known()).collect());
        };
        let parts = pieces.iter().flat_map(|piece| match piece {
            Self::Known(text) => vec![Part::Text(text.clone())],
            Self::Unknown(doubt) if doubt.unknown.parts.is_empty() => {
                vec![doubt.unknown.symbol.clone().map_or(Part::Hole, Part::Symbol)]
            }
            Self::Unknown(doubt) => doubt.unknown.parts.clone(),
        });
        let id = pieces.iter().map(|piece| piece.id()).collect::<Option<Vec<_>>>().map(Digest::of);
        Self::Unknown(Arc::new(Doubt {
            id,
            ..Doubt::about(&Unknown::string(&doubt.reason, parts.collect()), &doubt.span)
        }))
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self::Known(text.to_owned())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unknown = match self {
            Self::Known(text) => return f.write_str(text),
            Self::Unknown(doubt) => &doubt.unknown,
        };
        let whole = [unknown.symbol.clone().map_or(Part::Hole, Part::Symbol)];
        (if unknown.parts.is_empty() { &whole[..] } else { &unknown.parts }).iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(text),
            Part::Symbol(symbol) => f.write_str(&unknown.placeholder(symbol)),
            Part::Hole => f.write_str("<unknown>"),
        })
    }
}

/// Yes, no, or it turns on something unknown.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Truth<'a> {
    Yes,
    No,
    Maybe(&'a Doubt),
}

impl<'a> Truth<'a> {
    pub(crate) fn is_yes(self) -> bool {
        matches!(self, Self::Yes)
    }

    pub(crate) fn is_no(self) -> bool {
        matches!(self, Self::No)
    }

    pub(crate) fn doubt(self) -> Option<&'a Doubt> {
        if let Self::Maybe(doubt) = self { Some(doubt) } else { None }
    }

    pub(crate) fn and(self, other: impl FnOnce() -> Self) -> Self {
        !(!self).or(|| !other())
    }

    pub(crate) fn or(self, other: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Yes => self,
            Self::No => other(),
            Self::Maybe(_) if other().is_yes() => Self::Yes,
            Self::Maybe(_) => self,
        }
    }

    pub(crate) fn any(truths: impl IntoIterator<Item = Self>) -> Self {
        let mut found = Self::No;
        for truth in truths {
            found = found.or(|| truth);
            if found.is_yes() {
                break;
            }
        }
        found
    }

    pub(crate) fn all(truths: impl IntoIterator<Item = Self>) -> Self {
        !Self::any(truths.into_iter().map(|truth| !truth))
    }

    /// Yes, unless there is a doubt.
    pub(crate) fn unless(doubt: Option<&'a Doubt>) -> Self {
        doubt.map_or(Self::Yes, Self::Maybe)
    }
}

impl From<bool> for Truth<'_> {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

impl std::ops::Not for Truth<'_> {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            Self::Maybe(_) => self,
        }
    }
}

/// Whether a text fits a pattern in which `*` stands for any run of characters.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let Some(((start, end), inner)) = pattern.split_once('*').map(|(start, rest)| {
        let (inner, end) = rest.rsplit_once('*').unwrap_or(("", rest));
        ((start, end), inner)
    }) else {
        return pattern == text;
    };
    let middle = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    middle.and_then(|middle| inner.split('*').try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1))).is_some()
}

/// As Go's `%q` writes a string, which is how the server quotes.
pub(crate) fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for letter in text.chars() {
        let _ = match letter {
            '"' | '\\' => write!(out, "\\{letter}"),
            '\n' | '\r' | '\t' => write!(out, "{}", letter.escape_default()),
            _ if letter.is_ascii_control() => write!(out, "\\x{:02x}", u32::from(letter)),
            _ if letter.is_control() || (letter.is_whitespace() && letter != ' ') => {
                write!(out, "\\u{:04x}", u32::from(letter))
            }
            _ => out.write_char(letter),
        };
    }
    out + "\""
}

/// Each item quoted, with a separator between them.
pub(crate) fn quoted_list(items: impl IntoIterator<Item = impl fmt::Display>, separator: &str) -> String {
    items.into_iter().map(|item| quoted(&item.to_string())).collect::<Vec<_>>().join(separator)
}

/// An RFC 1123 label, as a namespace must be.
pub(crate) fn is_label(text: &str) -> bool {
    text.len() <= 63 && is_dns_word(text)
}

/// An RFC 1123 subdomain, as a ServiceAccount's name must be.
pub(crate) fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_word)
}

fn is_dns_word(text: &str) -> bool {
    let letters = text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    letters && !text.is_empty() && !text.starts_with('-') && !text.ends_with('-')
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use seatrial_source::File;

    use super::*;

    #[rstest]
    #[case("", "anything", true)]
    #[case("a-?", "a-1", true)]
    #[case("a-?", "b-1", false)]
    #[case("?-sa", "x-sa-sa", true)]
    #[case("?-sa", "x-sa-y", false)]
    #[case("ab?ba", "aba", false)]
    #[case("a:?:b", "a:n:b", true)]
    fn a_partly_known_string_admits_only_its_form(#[case] form: &str, #[case] text: &str, #[case] admitted: bool) {
        let parts = form.split_inclusive('?').flat_map(|piece| match piece.strip_suffix('?') {
            Some(before) => vec![Part::Text(before.into()), Part::Hole],
            None => vec![Part::Text(piece.into())],
        });
        let doubt = Doubt::about(&Unknown::string("", parts.collect()), &File::new("", "").span(0..0));
        assert_eq!(doubt.admits(text), admitted);
    }

    #[test]
    fn quotes_as_go_does() {
        assert_eq!(quoted("a\"b\\c\n\u{1b}é'"), r#""a\"b\\c\n\x1bé'""#);
    }
}
