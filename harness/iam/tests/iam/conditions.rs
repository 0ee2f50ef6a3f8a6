//! Every operator, on absent, single and multivalued keys.

use rstest::rstest;
use seatrial_iam::Decision;

use crate::support::{NO, OPEN, YES, applies, request, set};

/// `held` is JSON, or empty for an absent key.
fn holds(operator: &str, values: &str, held: &str) -> Option<bool> {
    let context = if held.is_empty() { "'v:x': 'a'".to_owned() } else { format!("'v:x': 'a', 'K:Key': {held}") };
    applies(&format!("{{'Condition': {{'{operator}': {{'k:kEY': {values}}}}}}}"), &request("a:b", "*", &context))
}

#[rstest]
#[case("StringEquals", "StringNotEquals", "['a', 'b*']", &["a", "b*"], &["A", "bc", "", "ab"])]
#[case("StringEqualsIgnoreCase", "StringNotEqualsIgnoreCase", "['Äb', 'c*']", &["äB", "C*"], &["ä", "äbc", "cd"])]
#[case("StringLike", "StringNotLike", "['a?', 'arn:*:g']", &["ab", "arn:1:2:3:4:g"], &["Ab", "a"])]
#[case("ArnLike", "ArnNotLike", "'arn:*:s:*:*:g*'", &["arn:a:s:r:1:g:h"], &["arn:a:s:r:1:x:g", "arn:a:S:r:1:g"])]
#[case("ArnEquals", "ArnNotEquals", "'arn:*:s:*:*:g*'", &["arn:a:s:r:1:g:h"], &["arn:a:s:r:1:x:g"])]
#[case("NumericEquals", "NumericNotEquals", "[10, '-0.5']", &["10.0", "+010", "-.5000000000"], &["1", "0.5", "10.000000001"])]
#[case("DateEquals", "DateNotEquals", "'2020-01-01T00:00:00Z'", &["1577836800", "2020-01-01", "2020-01", "2020-01-01T01:00+01:00"], &["2020-01-02"])]
#[case("IpAddress", "NotIpAddress", "['10.1.2.3/8', '192.0.2.1', '2001:db8::/32']", &["10.9.9.9", "192.0.2.1", "2001:db8::1"], &["192.0.2.2", "::1"])]
fn an_operator_and_its_negation(
    #[case] positive: &str,
    #[case] negated: &str,
    #[case] values: &str,
    #[case] matching: &[&str],
    #[case] others: &[&str],
) {
    let operators = [positive, negated, &format!("{positive}IfExists"), &format!("{negated}IfExists")];
    let all = |held: &str| operators.map(|operator| holds(operator, values, held));
    matching.iter().for_each(|value| assert_eq!(all(&format!("'{value}'")), [YES, NO, YES, NO], "{value}"));
    others.iter().for_each(|value| assert_eq!(all(&format!("'{value}'")), [NO, YES, NO, YES], "{value}"));
    assert_eq!(all(""), [NO, YES, YES, YES]);
}

#[rstest]
#[case("LessThan", [YES, NO, NO])]
#[case("LessThanEquals", [YES, YES, NO])]
#[case("GreaterThan", [NO, NO, YES])]
#[case("GreaterThanEquals", [NO, YES, YES])]
fn orders(#[case] order: &str, #[case] expected: [Option<bool>; 3]) {
    assert_eq!(["'9'", "'10'", "'100'"].map(|held| holds(&format!("Numeric{order}"), "10", held)), expected);
    let dates = ["'2019-12-31T23:59:59.5Z'", "'2020-01-01T00:00:00Z'", "'1577836801'"];
    assert_eq!(dates.map(|held| holds(&format!("Date{order}"), "1577836800", held)), expected);
}

#[rstest]
#[case::bool("Bool", "'true'", "'True'", YES)]
#[case::bool_unquoted("Bool", "false", "'false'", YES)]
#[case::bool_differs("Bool", "true", "'false'", NO)]
#[case::bool_false_is_not_absent("Bool", "false", "", NO)]
#[case::bool_if_exists_is("BoolIfExists", "false", "", YES)]
#[case::unquoted_number_as_text("StringEquals", "12", "'12'", YES)]
#[case::binary("BinaryEquals", "'QQ=='", "'QQ=='", YES)]
#[case::binary_differs("BinaryEquals", "'QQ=='", "'qq=='", NO)]
#[case::null_true_absent("Null", "true", "", YES)]
#[case::null_true_present("Null", "'true'", "'a'", NO)]
#[case::null_false_absent("Null", "'false'", "", NO)]
#[case::null_false_present("Null", "false", "''", YES)]
#[case::null_on_a_set("Null", "false", "['a']", YES)]
#[case::all_absent("ForAllValues:StringEquals", "'a'", "", YES)]
#[case::all_empty("ForAllValues:StringEquals", "'a'", "[]", YES)]
#[case::all_empty_string("ForAllValues:StringEquals", "'a'", "''", YES)]
#[case::all_pass("ForAllValues:StringEquals", "['a', 'b', 'c']", "['a', 'b']", YES)]
#[case::all_but_one("ForAllValues:StringEquals", "['a', 'b']", "['a', 'c']", NO)]
#[case::all_negated("ForAllValues:StringNotEquals", "'a'", "['a', 'c']", NO)]
#[case::all_single("ForAllValues:StringEquals", "'a'", "'b'", NO)]
#[case::any_absent("ForAnyValue:StringEquals", "'a'", "", NO)]
#[case::any_negated_absent("ForAnyValue:StringNotEquals", "'a'", "", NO)]
#[case::any_empty("ForAnyValue:StringNotEquals", "'a'", "[]", NO)]
#[case::any_empty_string("ForAnyValue:StringNotEquals", "'a'", "''", NO)]
#[case::any_passes("ForAnyValue:StringEquals", "'a'", "['b', 'a']", YES)]
#[case::any_single("ForAnyValue:StringEquals", "'a'", "'a'", YES)]
#[case::negation_is_inside("ForAnyValue:StringNotEquals", "'a'", "['a', 'b']", YES)]
#[case::tag_keys_follow_the_operator("ForAnyValue:StringEquals", "'Name'", "['name']", NO)]
#[case::variable("StringEquals", "'${v:x}'", "'a'", YES)]
#[case::variable_ignoring_case("StringEqualsIgnoreCase", "'${v:x}'", "'A'", YES)]
#[case::variable_in_an_arn("ArnLike", "'arn:aws:s3:::${v:x}'", "'arn:aws:s3:::a'", YES)]
#[case::no_variable_under_bool("Bool", "'${v:none, `true`}'", "'true'", NO)]
#[case::no_variable_under_numeric("NumericEquals", "'${v:none, `1`}'", "'1'", NO)]
#[case::no_variable_under_binary("BinaryEquals", "'${v:x}'", "'a'", NO)]
#[case::no_value_positive("StringEquals", "'${v:none}'", "''", NO)]
#[case::no_value_negated("StringNotEquals", "'${v:none}'", "''", YES)]
#[case::no_number("NumericLessThan", "10", "'.'", NO)]
#[case::no_arn("ArnLike", "'arn:*:*:*:*:*'", "'a'", NO)]
fn settled(#[case] operator: &str, #[case] values: &str, #[case] held: &str, #[case] expected: Option<bool>) {
    assert_eq!(holds(operator, values, held), expected);
}

#[rstest]
#[case::plain_on_a_set("StringEquals", "'a'", "['a']", OPEN)]
#[case::plain_on_a_set_that_fails_any_reading("StringEquals", "'a'", "['b', 'c']", NO)]
#[case::plain_on_an_empty_set("StringEquals", "'a'", "[]", NO)]
#[case::negated_on_an_empty_set("StringNotEquals", "'a'", "[]", OPEN)]
#[case::any_if_exists_absent("ForAnyValue:StringEqualsIfExists", "'a'", "", OPEN)]
#[case::null_on_an_empty_set("Null", "false", "[]", OPEN)]
#[case::short_arn("ArnLike", "'arn:aws:s3:*'", "'arn:aws:s3:::b'", OPEN)]
#[case::short_arn_padded("ArnLike", "'arn:aws:s3'", "'arn:aws:s3:::b'", OPEN)]
#[case::short_arn_that_fails_any_reading("ArnLike", "'arn:aws:sns:*'", "'arn:aws:s3:::b'", NO)]
#[case::short_arn_made_whole("ArnLike", "'arn:aws:${v:none, `s3:::b`}'", "'arn:aws:s3:::b'", YES)]
#[case::short_arn_left_short("ArnLike", "'arn:aws:${v:none, `s3::`}*'", "'arn:aws:s3:::b'", OPEN)]
#[case::negated_on_no_arn("ArnNotLike", "'arn:*:*:*:*:*'", "'a'", OPEN)]
#[case::negated_on_no_number("NumericNotEquals", "1", "'x'", OPEN)]
fn unsettled(#[case] operator: &str, #[case] values: &str, #[case] held: &str, #[case] expected: Option<bool>) {
    assert_eq!(holds(operator, values, held), expected);
}

#[rstest]
#[case("'k:a': '1', 'k:b': '2', 'k:c': 'true'", YES)]
#[case("'k:a': '1', 'k:c': 'true'", NO)]
#[case("'k:a': '1', 'k:b': '2'", NO)]
fn every_block_and_key_must_hold(#[case] context: &str, #[case] expected: Option<bool>) {
    let statement = "{'Condition': {'StringEquals': {'k:a': '1', 'k:b': '2'}, 'Bool': {'k:c': true}}}";
    assert_eq!(applies(statement, &request("a:b", "*", context)), expected);
}

#[test]
fn if_exists_holds_for_an_absent_key_in_a_deny() {
    let set = set("{}, {'Effect': 'Deny', 'Condition': {'StringEqualsIfExists': {'k:a': 'x'}}}");
    assert_eq!(set.decide(&request("a:b", "*", "")), Decision::ExplicitDeny);
}

#[test]
fn tags_that_differ_only_in_case_collide() {
    let statement = "{'Condition': {'StringEquals': {'aws:ResourceTag/name': 'a'}}}";
    let first = request("a:b", "*", "'aws:ResourceTag/Name': 'a'");
    assert_eq!(applies(statement, &first.clone().with_value("aws:ResourceTag/NAME", "b")), OPEN);
    assert_eq!(applies(statement, &first.clone().with_value("aws:ResourceTag/NAME", "a")), YES);
    assert_eq!(applies(statement, &first.with_value("aws:ResourceTag/Name", "b")), NO);
}
