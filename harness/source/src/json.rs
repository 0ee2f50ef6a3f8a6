//! JSON text to the value tree.

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};

use crate::{Entry, File, InputError, Node, Value};

/// Reads strict JSON. Repeated keys are kept.
///
/// # Errors
/// When the text is not one JSON value.
pub fn parse_json(file: &File) -> Result<Node, InputError> {
    let strict = ParseOptions {
        allow_comments: false,
        allow_bare_decimal_point_numbers: false,
        allow_extended_string_escapes: false,
        allow_non_finite_numbers: false,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
    };
    let parsed = jsonc_parser::parse_to_ast(file.text(), &CollectOptions::default(), &strict).map_err(|error| {
        let span = file.span(error.range().start..error.range().end);
        InputError::at(&span, format!("invalid JSON: {}", error.kind().to_string().to_lowercase()))
    })?;
    let value = parsed.value.ok_or_else(|| InputError::at(&file.span(0..0), "invalid JSON: the text is empty"))?;
    Ok(node(file, value))
}

fn node(file: &File, value: ast::Value<'_>) -> Node {
    let span = file.span(value.start()..value.end());
    let value = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(flag) => Value::Bool(flag.value),
        ast::Value::NumberLit(number) => Value::Number(number.value.to_owned()),
        ast::Value::StringLit(text) => Value::String(text.value.into_owned()),
        ast::Value::Array(list) => Value::List(list.elements.into_iter().map(|item| node(file, item)).collect()),
        ast::Value::Object(map) => Value::Map(map.properties.into_iter().map(|pair| entry(file, pair)).collect()),
    };
    Node::new(value, span)
}

fn entry(file: &File, pair: ast::ObjectProp<'_>) -> Entry {
    let span = file.span(pair.name.start()..pair.name.end());
    Entry { key: Node::new(Value::String(pair.name.into_string()), span), value: node(file, pair.value) }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn keeps_repeated_keys_and_their_lines() {
        let tree = parse_json(&File::new("a.json", "{\n\"k\": 1,\n\"k\": 2}")).unwrap();
        let lines: Vec<_> = tree.as_map().unwrap().iter().map(|entry| entry.key.span.line()).collect();
        assert_eq!(lines, [2, 3]);
    }

    #[rstest]
    #[case::trailing_comma("{\n\"k\": 1,}", 2)]
    #[case::comment("{}\n// why", 2)]
    #[case::empty("", 1)]
    fn refuses_what_is_not_json(#[case] text: &str, #[case] line: usize) {
        assert_eq!(parse_json(&File::new("a.json", text)).unwrap_err().span.unwrap().line(), line);
    }
}
