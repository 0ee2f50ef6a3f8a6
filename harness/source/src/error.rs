//! The error for input that cannot be used.

use std::fmt;

use crate::Span;

/// Bad input: the cause, its place where it has one, and what would mend it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InputError {
    /// One lowercase line, with the user's text in backticks.
    pub message: String,
    /// Absent for an argument, or a file that could not be opened.
    pub span: Option<Span>,
    /// What would mend it.
    pub help: Option<String>,
    /// Whether the text holds more values than the limit, and so would in any other syntax.
    pub has_too_many_values: bool,
}

impl InputError {
    /// An error with no place in a file.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None, help: None, has_too_many_values: false }
    }

    /// An error at a place in a file. If the place is concealed, what the message quotes of it is left out.
    pub fn at(span: &Span, message: impl Into<String>) -> Self {
        let message = if span.is_concealed() { withhold(&message.into(), span) } else { message.into() };
        Self { span: Some(span.clone()), ..Self::new(message) }
    }

    /// Adds what would mend it.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// The message with `…` for each quotation that shares a word with the values written at the span. Keys are no secret.
fn withhold(message: &str, span: &Span) -> String {
    let written = &span.file().text()[span.range()];
    let (Some(first), Some(last)) = (message.find('`'), message.rfind('`')) else { return message.to_owned() };
    let is_key = |quoted: &str| {
        let ends_key = |(at, _)| written[at + quoted.len()..].trim_start_matches(['\\', '"']).starts_with(':');
        quoted.chars().all(char::is_alphabetic) && written.match_indices(quoted).any(ends_key)
    };
    let is_secret = |quoted: &str| {
        let mut words = quoted.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.any(|word| written.contains(word)) && !is_key(quoted)
    };
    if written.contains('`') && first < last && is_secret(&message[first + 1..last]) {
        // The quotations cannot be told apart.
        return format!("{}`…`{}", &message[..first], &message[last + 1..]);
    }
    let parts =
        message.split('`').enumerate().map(|(at, part)| if at % 2 == 1 && is_secret(part) { "…" } else { part });
    parts.collect::<Vec<_>>().join("`")
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.span {
            Some(span) => write!(f, "{span}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for InputError {}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::File;

    #[rstest]
    #[case("hunter2", "`hunter2` is neither an ARN nor `*`", "`…` is neither an ARN nor `*`")]
    #[case(r"a\thunter2", "`a\thunter2` is wrong", "`…` is wrong")]
    #[case("a`hunter2`b", "the action `a`hunter2`b` is wrong", "the action `…` is wrong")]
    #[case(r#"{"Effect": "hunter2"}"#, "`Effect` must be `Allow`", "`Effect` must be `Allow`")]
    #[case("a`b", "this object has no `kind`", "this object has no `kind`")]
    fn a_message_quotes_nothing_concealed(#[case] text: &str, #[case] message: &str, #[case] shown: &str) {
        let span = File::new("a", text).span(0..text.len());
        assert_eq!(InputError::at(&span, message).message, message);
        span.conceal();
        assert_eq!(InputError::at(&span, message).message, shown);
    }
}
