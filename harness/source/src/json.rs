//! JSON text to the value tree.

use std::ops::Range;
use std::sync::atomic::Ordering;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use crate::lines::Lines;
use crate::{Entry, File, InputError, Node, Span, Value, limits};

/// Reads strict JSON. Repeated keys are kept.
///
/// # Errors
/// When the text is not one JSON value, or passes a limit on nesting or values.
pub fn parse_json(file: &File) -> Result<Node, InputError> {
    Parser::new(file.text(), &|bytes| file.span(bytes)).only_value()
}

/// Reads JSON values that follow each other, as `jq` prints them.
///
/// # Errors
/// As [`parse_json`].
pub fn parse_json_stream(file: &File) -> Result<Vec<Node>, InputError> {
    let place = |bytes| file.span(bytes);
    let mut parser = Parser::new(file.text(), &place);
    let mut values = Vec::new();
    while let Some(token) = parser.next()? {
        values.push(parser.value(Some(token), 0)?);
    }
    Ok(values)
}

/// Reads JSON that a string at `span` holds. Each node is placed at its own line where the string is written line by
/// line, as in a YAML block or a heredoc, and otherwise at the whole string.
///
/// # Errors
/// As [`parse_json`].
pub fn parse_json_within(text: &str, span: &Span) -> Result<Node, InputError> {
    let lines = Lines::align(text, span);
    let place = |bytes| lines.place(bytes);
    let total = span.file().values_in_strings();
    let mut parser = Parser { within: Some(total.load(Ordering::Relaxed)), ..Parser::new(text, &place) };
    let tree = parser.only_value();
    total.fetch_add(parser.values, Ordering::Relaxed);
    tree
}

/// The tokens come from the `jsonc-parser` crate. Its tree is not used, because it would double the memory.
struct Parser<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    place: &'a dyn Fn(Range<usize>) -> Span,
    values: usize,
    /// For JSON in a string: the values that the file's other strings gave.
    within: Option<usize>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, place: &'a dyn Fn(Range<usize>) -> Span) -> Self {
        let strict = ScannerOptions {
            allow_bare_decimal_point_numbers: false,
            allow_extended_string_escapes: false,
            allow_non_finite_numbers: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
        };
        Self { text, scanner: Scanner::new(text, &strict), place, values: 0, within: None }
    }

    fn only_value(&mut self) -> Result<Node, InputError> {
        let first = self.next()?.ok_or_else(|| self.invalid(0..0, "the text is empty"))?;
        let node = self.value(Some(first), 0)?;
        match self.next()? {
            None => Ok(node),
            Some(_) => Err(self.invalid(self.token(), "more text follows the value")),
        }
    }

    fn value(&mut self, token: Option<Token<'a>>, depth: usize) -> Result<Node, InputError> {
        let start = self.scanner.token_start();
        self.values += 1;
        if self.within.map_or(self.values > limits::VALUES, |others| others + self.values > limits::VALUES_IN_STRINGS) {
            return Err(limits::too_many_values(&(self.place)(self.token()), self.within.is_some()));
        }
        let value = match token {
            Some(Token::OpenBrace | Token::OpenBracket) if depth >= limits::NESTING => {
                return Err(limits::too_deep(&(self.place)(self.token())));
            }
            Some(Token::OpenBrace) => {
                Value::Map(self.sequence(&Token::CloseBrace, |parser, token| parser.entry(token, depth + 1))?)
            }
            Some(Token::OpenBracket) => {
                Value::List(self.sequence(&Token::CloseBracket, |parser, token| parser.value(token, depth + 1))?)
            }
            Some(Token::String(text)) => Value::String(text.into_owned()),
            Some(Token::Number(text)) => Value::Number(text.to_owned()),
            Some(Token::Boolean(flag)) => Value::Bool(flag),
            Some(Token::Null) => Value::Null,
            other => return Err(self.expected("a value", other.as_ref())),
        };
        Ok(Node::new(value, (self.place)(start..self.scanner.token_end())))
    }

    fn entry(&mut self, token: Option<Token<'a>>, depth: usize) -> Result<Entry, InputError> {
        if !matches!(token, Some(Token::String(_))) {
            return Err(self.expected("a key in double quotes", token.as_ref()));
        }
        let key = self.value(token, depth)?;
        match self.next()? {
            Some(Token::Colon) => {}
            other => return Err(self.expected("`:`", other.as_ref())),
        }
        let token = self.next()?;
        Ok(Entry { key, value: self.value(token, depth)? })
    }

    fn sequence<T>(
        &mut self,
        close: &Token<'a>,
        mut item: impl FnMut(&mut Self, Option<Token<'a>>) -> Result<T, InputError>,
    ) -> Result<Vec<T>, InputError> {
        let mut items = Vec::new();
        let mut token = self.next()?;
        while token.as_ref() != Some(close) {
            // Doubling from here on would hold several huge copies at once. Room that stays unused costs nothing.
            if items.len() == 1 << 19 {
                items.reserve_exact(limits::VALUES.saturating_sub(self.values));
            }
            items.push(item(self, token)?);
            token = self.next()?;
            if token == Some(Token::Comma) {
                let comma = self.token();
                token = self.next()?;
                if token.as_ref() == Some(close) {
                    return Err(self.invalid(comma, "a trailing comma is not allowed"));
                }
            } else if token.as_ref() != Some(close) {
                return Err(self.expected(&format!("a comma or `{}`", close.as_str()), token.as_ref()));
            }
        }
        items.shrink_to_fit();
        Ok(items)
    }

    fn next(&mut self) -> Result<Option<Token<'a>>, InputError> {
        let previous_end = self.scanner.token_end();
        match self.scanner.scan() {
            Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {
                Err(self.invalid(self.token(), "comments are not allowed"))
            }
            Ok(token) => self.require_strict(previous_end).map(|()| token),
            Err(error) => {
                let bytes = error.range().start..error.range().end;
                let cause = match self.text.get(bytes.start..).and_then(|rest| rest.chars().next()) {
                    Some('#') => "comments are not allowed".to_owned(),
                    Some('“' | '”' | '‘' | '’') => "a curly quote stands where `\"` should".to_owned(),
                    _ => error.kind().to_string().to_lowercase(),
                };
                Err(self.invalid(bytes, &cause))
            }
        }
    }

    /// The scanner lets through any Unicode space between tokens, and control characters in a string.
    fn require_strict(&self, previous_end: usize) -> Result<(), InputError> {
        let (bytes, token) = (self.text.as_bytes(), self.token());
        if let Some(at) = find(bytes, previous_end..token.start, |byte| !matches!(byte, b' ' | b'\t' | b'\n' | b'\r')) {
            return Err(self.invalid(at..at + 1, "this is not a plain space; it may be a no-break space"));
        }
        match find(bytes, token, |byte| *byte < b' ') {
            Some(at) => Err(self.invalid(at..at + 1, "a string holds a line break or another control character")),
            None => Ok(()),
        }
    }

    fn token(&self) -> Range<usize> {
        self.scanner.token_start()..self.scanner.token_end()
    }

    /// It never names the token, which may be a secret.
    fn expected(&self, what: &str, found: Option<&Token<'a>>) -> InputError {
        let end = self.text.trim_end().len();
        match found {
            Some(_) => self.invalid(self.token(), &format!("expected {what}")),
            None => self.invalid(end.saturating_sub(1)..end, &format!("the text ends where {what} should follow")),
        }
    }

    fn invalid(&self, bytes: Range<usize>, cause: &str) -> InputError {
        InputError::at(&(self.place)(bytes), format!("invalid JSON: {cause}"))
    }
}

fn find(bytes: &[u8], range: Range<usize>, is_wrong: impl Fn(&u8) -> bool) -> Option<usize> {
    bytes.get(range.clone())?.iter().position(is_wrong).map(|at| range.start + at)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::parse_yaml;

    #[test]
    fn keeps_repeated_keys_and_their_lines() {
        let tree = parse_json(&File::new("a.json", "{\n\"k\": 1,\n\"k\": 2}")).unwrap();
        let lines: Vec<_> = tree.as_map().unwrap().iter().map(|entry| entry.key.span.line()).collect();
        assert_eq!(lines, [2, 3]);
    }

    #[rstest]
    #[case::trailing_comma("{\n\"k\": 1,\n}", 2, "trailing comma")]
    #[case::missing_comma("[1\n2]", 2, "expected a comma or `]`")]
    #[case::comment("{}\n// why", 2, "comments")]
    #[case::hash_comment("{\n# why\n}", 2, "comments")]
    #[case::bare_key("{k: 1}", 1, "double quotes")]
    #[case::curly_quote("{“k”: 1}", 1, "curly quote")]
    #[case::cut_short("{\n\"k\": [\n\n", 2, "the text ends")]
    #[case::two_values("{}\n{}", 2, "more text")]
    #[case::no_break_space("{\"k\":\n\u{a0}1}", 2, "no-break space")]
    #[case::wrapped_string("[\"a\nb\"]", 1, "line break")]
    #[case::empty("", 1, "empty")]
    #[case::deep(&"[".repeat(100_000), 1, "nest deeper")]
    fn refuses_what_is_not_json(#[case] text: &str, #[case] line: usize, #[case] cause: &str) {
        let error = parse_json(&File::new("a.json", text)).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        assert_eq!(error.span.unwrap().line(), line);
    }

    #[test]
    fn a_line_that_was_filled_in_is_placed_whole() {
        let file = File::new("a.tpl", "{\n  \"a\": \"${x}\",\n  \"b\": 2\n}");
        let tree = parse_json_within(&file.text().replace("${x}", "a longer text"), &file.span(0..99)).unwrap();
        let written = |key| &file.text()[tree.get(key).unwrap().span.range()];
        assert_eq!([written("a"), written("b")], ["\"a\": \"${x}\",", "2"]);
    }

    #[test]
    fn the_strings_of_a_file_share_one_limit() {
        let span = File::new("a.yaml", "").span(0..0);
        span.file().values_in_strings().store(limits::VALUES_IN_STRINGS - 5, Ordering::Relaxed);
        parse_json_within("[1, 2]", &span).unwrap();
        assert!(parse_json_within("[1, 2]", &span).unwrap_err().message.contains("more than the limit"));
    }

    #[test]
    fn agrees_with_serde_json_on_every_edit_of_one_character() {
        let clean = r#"{"a": [-1.5e3, 0, true, null], "b\u00e9\n": {}}"#;
        let characters = "\"\\/{}[]:,.+-0eux' \t\n\0\u{b}\u{c}\u{7f}\u{a0}\u{2028}\u{feff}é";
        for (at, character) in (0..=clean.len()).flat_map(|at| characters.chars().map(move |character| (at, character)))
        {
            for rest in [&clean[at..], clean.get(at + 1..).unwrap_or_default()] {
                let text = format!("{}{character}{rest}", &clean[..at]);
                let ours = parse_json(&File::new("a.json", &text)).and_then(|tree| tree.to_json()).ok();
                assert_eq!(ours, serde_json::from_str(&text).ok(), "{text:?}");
            }
        }
    }

    #[test]
    fn reads_a_stream() {
        assert_eq!(parse_json_stream(&File::new("a.json", "{}\n[1]{}")).unwrap().len(), 3);
    }

    #[rstest]
    #[case::block("p: |\n  {\n    \"a\": 1,\n\n    \"k\": [2]\n  }\n", "[2]")]
    #[case::single_quoted("p: '{\"k\": [2]}'", "[2]")]
    #[case::escaped(r#"p: "{\"k\": [2]}""#, r#""{\"k\": [2]}""#)]
    fn json_within_a_string_is_placed_in_the_file(#[case] yaml: &str, #[case] written: &str) {
        let documents = parse_yaml(&File::new("a.yaml", yaml)).unwrap();
        let string = documents[0].get("p").unwrap();
        let tree = parse_json_within(string.as_str().unwrap(), &string.span).unwrap();
        assert_eq!(&yaml[tree.get("k").unwrap().span.range()], written);
    }
}
