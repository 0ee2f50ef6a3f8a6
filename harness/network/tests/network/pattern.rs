use std::net::Ipv4Addr;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestError, TestRunner};
use seatrial_network::Validator;
use seatrial_network::pattern::{Admission, Disagreement, Language, SchemaDifference, compare_crds, field_language};
use seatrial_source::Node;
use serde_json::{Value, json};

use crate::support::{quoted, seeded, verdicts, yaml};

const V1ALPHA1: &str = include_str!("../fixtures/crds/hostedclusters-v1alpha1.yaml");
const V1BETA1: &str = include_str!("../fixtures/crds/hostedclusters-v1beta1.yaml");
const FIELD: &str = "spec.networking.apiServer.allowedCIDRBlocks[]";

static PATTERN: LazyLock<Language> = LazyLock::new(|| field_language(&yaml(V1ALPHA1), FIELD).unwrap());
static TODAY: LazyLock<Language> = LazyLock::new(|| field_language(&yaml(V1BETA1), FIELD).unwrap());
static CIDRS: LazyLock<Language> = LazyLock::new(|| Language::ipv4_cidrs().unwrap());

/// The oracle: the standard library parses it, and prints it back unchanged.
fn is_canonical(text: &str) -> bool {
    let parsed = text
        .split_once('/')
        .and_then(|(address, length)| Some((address.parse::<Ipv4Addr>().ok()?, length.parse::<u8>().ok()?)));
    parsed.is_some_and(|(address, length)| length <= 32 && format!("{address}/{length}") == text)
}

fn canonical() -> impl Strategy<Value = String> {
    let octet = || prop_oneof![any::<u8>(), prop::sample::select(&[0, 9, 10, 99, 100, 199, 200, 249, 250, 255][..])];
    ([octet(), octet(), octet(), octet()], 0..=32)
        .prop_map(|(octets, length)| format!("{}/{length}", Ipv4Addr::from(octets)))
}

/// One character inserted, replaced or removed.
fn one_edit_from(text: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let character = prop::sample::select(Vec::from_iter("01235679./: \n\t-+xf٣３".chars()));
    (text, any::<prop::sample::Index>(), prop::option::weighted(0.8, character), any::<bool>()).prop_map(
        |(text, at, added, removes)| {
            let mut characters = Vec::from_iter(text.chars());
            let at = at.index(characters.len() + 1);
            characters.splice(at..(at + usize::from(removes)).min(characters.len()), added);
            String::from_iter(characters)
        },
    )
}

fn candidates() -> impl Strategy<Value = String> {
    let ipv6 = || {
        (any::<[bool; 8]>(), any::<u16>(), 0..=128).prop_map(|(set, group, length)| {
            format!("{}/{length}", std::net::Ipv6Addr::from(set.map(|is_set| if is_set { group } else { 0 })))
        })
    };
    prop_oneof![2 => canonical(), 8 => one_edit_from(canonical()), 1 => ipv6(), 1 => one_edit_from(ipv6())]
}

/// The first generated string on which a language and the oracle disagree.
fn counterexample(language: &Language) -> Option<String> {
    let result = TestRunner::new(Config { max_shrink_iters: 0, ..seeded(1500) }).run(&candidates(), |text| {
        prop_assert_eq!(language.accepts(&text), is_canonical(&text));
        Ok(())
    });
    result.err().map(|error| if let TestError::Fail(_, text) = error { text } else { panic!("{error}") })
}

#[test]
fn the_pattern_accepts_canonical_ipv4_cidrs_and_nothing_else() {
    assert_eq!(counterexample(&PATTERN), None);
    assert_eq!(counterexample(&CIDRS), None);
    assert!(PATTERN.accepts("192.0.2.4/24"));
    for text in ["01.0.0.0/8", "256.0.0.0/8", "1.0.0.0/33", " 1.0.0.0/8", "1.0.0.0/8\n", "١.0.0.0/8", "::/0", ""] {
        assert!(!PATTERN.accepts(text), "{text:?}");
    }
}

#[test]
fn the_pattern_is_proven_to_be_that_language() {
    assert_eq!(CIDRS.compare(&PATTERN), Ok(Disagreement::default()));
}

#[test]
fn both_the_property_and_the_proof_catch_a_broken_pattern() {
    for (crd, shortest) in [
        (V1ALPHA1.replace(r"\.", "."), "0000000/0"),
        (V1ALPHA1.replace("pattern: ^", "pattern: "), "00.0.0.0/0"),
        (V1ALPHA1.replace("))$", "))"), "0.0.0.0/00"),
        (V1ALPHA1.replace("pattern: ^", "pattern: (?m)^"), "0.0.0.0/0\n"),
        (V1ALPHA1.replace("3[0-2]", "3[0-3]"), "0.0.0.0/33"),
        (V1BETA1.to_owned(), "::/0"),
    ] {
        let broken = field_language(&yaml(&crd), FIELD).unwrap();
        assert!(counterexample(&broken).is_some(), "{shortest:?}");
        let found = PATTERN.compare(&broken).unwrap();
        assert_eq!((found.only_old, found.only_new.as_deref()), (None, Some(shortest)));
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn the_validators_agree_with_the_definitions(text in candidates()) {
        prop_assert_eq!(Validator::HyperShiftV1alpha1.refusal(&text).is_none(), PATTERN.accepts(&text));
        prop_assert_eq!(Validator::HyperShiftV1beta1.refusal(&text).is_none(), TODAY.accepts(&text));
    }
}

#[test]
fn a_pattern_is_read_as_re2_reads_it() {
    for (pattern, accepted, refused) in [
        (r"^\d$", "7", "٣"),
        (r"^[\D]$", "٣", "7"),
        (r"^\w+$", "a_Z9", "é"),
        (r"^\s$", "\x0c", "\x0b"),
        (r"^[^\s]$", "\u{a0}", " "),
        (r"b", "abc", "ac"),
        (r"a$", "a", "a\n"),
        (r"\A.\z", "é", "\n"),
        (r"(?i:^k$)|(?P<a_1>^$)", "\u{212a}", "kk"),
        (r"^[[:alpha:]\x30-\x{31}-]{2,}?$", "a1-", "a"),
        (r"^(a{2}){1,5}$", "aaaa", "aaa"),
    ] {
        let language = Language::of_pattern(pattern).unwrap();
        assert!(language.accepts(accepted) && !language.accepts(refused), "{pattern}");
    }
}

#[test]
fn syntax_that_may_mean_something_else_is_never_guessed() {
    for pattern in [
        r"\pL",
        r"[\pL]",
        r"\bx",
        r"\<",
        r"(?x)a b",
        r"(?u:a)",
        r"[a[b]]",
        r"[a&&b]",
        r"[--a]",
        r"[]-a]",
        r"\u0041",
        r"[\u0041]",
        r"[\u0041-z]",
        r"[A-\u0042]",
        r"a**",
        r"a{01}",
        r"a{1, 2}",
        r"a{1001}",
        r"a{1001,}",
        r"(a{2}){0,501}",
        r"(?P<a.b>x)",
        r"a|b\b",
    ] {
        assert!(Language::of_pattern(pattern).unwrap_err().contains("not read here exactly"), "{pattern}");
    }
    for pattern in [r"\Qa\E", r"(?=a)", r"("] {
        assert!(Language::of_pattern(pattern).unwrap_err().contains("cannot be read"), "{pattern}");
    }
}

fn crd(versions: &[(&str, Value)]) -> Node {
    let last = versions.last().map(|(name, _)| *name);
    let versions = versions.iter().map(|(name, field)| {
        json!({"name": name, "storage": Some(*name) == last, "schema": {"openAPIV3Schema": {"properties": {"f": field}}}})
    });
    yaml(&json!({"spec": {"group": "g.io", "names": {"kind": "K"}, "versions": Vec::from_iter(versions)}}).to_string())
}

fn string(keywords: Value) -> Value {
    let mut schema = keywords;
    schema["type"] = json!("string");
    schema
}

fn between(old: Value, new: Value) -> SchemaDifference {
    compare_crds(&crd(&[("v1", old)]), &crd(&[("v1", new)]))
}

fn rule(text: &str) -> Value {
    json!({"x-kubernetes-validations": [{"rule": text}]})
}

#[test]
fn a_changed_field_yields_the_shortest_strings_whose_verdict_changed() {
    for (old, new, lost, gained) in [
        (json!({"pattern": "^a+$"}), json!({"pattern": "^(aa|b)+$"}), Some("a"), Some("b")),
        (json!({"pattern": "^é*$", "maxLength": 2}), json!({"pattern": "^é*$", "maxLength": 3}), None, Some("ééé")),
        (json!({}), json!({"minLength": 1}), Some(""), None),
        (json!({"minLength": 2}), json!({"minLength": 2, "pattern": r"^[\x00-\x7f]*$"}), Some("0\u{80}"), None),
        (json!({"enum": ["a", "b.c"]}), json!({"enum": ["a"]}), Some("b.c"), None),
        (
            json!({"pattern": "^a$"}),
            rule(r#"self.matches("^a$") || self.matches( r'^\d$' )||self.matches('^\\.\'$')"#),
            None,
            Some("0"),
        ),
    ] {
        let difference = between(string(old.clone()), string(new));
        let found = &difference.changes[0].disagreement;
        assert_eq!((found.only_old.as_deref(), found.only_new.as_deref()), (lost, gained), "{old}");
        assert!(difference.doubts.is_empty() && difference.uncompared.is_empty());
    }
    let same =
        between(string(json!({"pattern": r"^\d+$", "description": "a"})), string(json!({"pattern": "^[0-9][0-9]*$"})));
    assert_eq!(same, SchemaDifference::default());
    let untouched = || string(json!({"pattern": r"\pL"}));
    assert_eq!(between(untouched(), untouched()), SchemaDifference::default());
}

#[test]
fn the_two_hosted_cluster_definitions_differ_in_ipv6() {
    let difference = compare_crds(&yaml(V1ALPHA1), &yaml(V1BETA1));
    let [change] = &difference.changes[..] else { panic!("{difference:?}") };
    assert_eq!((change.path.as_str(), change.version.as_str()), (FIELD, "v1beta1"));
    assert_eq!(Vec::from_iter(difference.uncompared.iter().map(quoted)), ["500", "set"]);
}

#[test]
fn what_cannot_be_compared_is_said() {
    for new in [
        json!({"pattern": r"\pL"}),
        json!({"pattern": 7}),
        json!({"maxLength": "7"}),
        json!({"enum": [7]}),
        rule("self.size() > 1"),
        rule(r"self.matches('\n')"),
        rule("self.matches('a') && self.matches('b')"),
    ] {
        assert_eq!(
            verdicts(&between(string(json!({})), string(new.clone())).doubts),
            ["Unknown pattern-not-compared"],
            "{new}"
        );
    }
    let date = |length| string(json!({"format": "date", "maxLength": length}));
    assert_eq!(between(date(1), date(2)).doubts.len(), 1);
    for (old, new) in [
        (json!({"type": "integer", "enum": [1]}), json!({"type": "integer", "enum": [2]})),
        (string(json!({})), string(json!({"nullable": true}))),
        (json!({"properties": {"a": {}}}), json!({"properties": {}})),
        (json!({"additionalProperties": true}), json!({"additionalProperties": false})),
    ] {
        assert_eq!(verdicts(&between(old.clone(), new).uncompared), ["Unknown schema-not-compared"], "{old}");
    }
    assert_eq!(compare_crds(&crd(&[]), &crd(&[])).uncompared.len(), 1);
    assert!(field_language(&yaml(V1BETA1), "spec.absent").is_err());
}

#[test]
fn versions_are_matched_by_name_and_else_by_storage() {
    let field = |value: &str| json!({"additionalProperties": string(json!({"enum": [value]}))});
    let old = crd(&[("v1", field("a")), ("v2", field("b"))]);
    let dropped = compare_crds(&old, &crd(&[("v1", field("a"))]));
    assert_eq!((dropped.changes.len(), dropped.uncompared.len()), (0, 1));
    let renamed = compare_crds(&old, &crd(&[("v3", field("c"))]));
    assert_eq!(
        (renamed.changes[0].path.as_str(), renamed.changes[0].disagreement.only_old.as_deref()),
        ("f.*", Some("b"))
    );
}

#[test]
fn admission_refuses_a_string_that_the_definition_does() {
    let field = json!({"items": {"additionalProperties": string(json!({"pattern": "^a$"}))}});
    let mut admission = Admission::new(&crd(&[("v1", field)]).to_json().unwrap());
    let mut refusal = |version: &str, kind: &str, text: &str| {
        admission.refusal(
            &json!({"apiVersion": version, "kind": kind, "metadata": {"name": "n"}, "f": [{"x": "a"}, {"y": text}]}),
        )
    };
    assert_eq!(refusal("g.io/v1", "K", "b").as_deref(), Some("K.g.io \"n\" is invalid: f[1].y: Invalid value: \"b\""));
    assert_eq!(
        [refusal("g.io/v1", "K", "a"), refusal("g.io/v2", "K", "b"), refusal("g.io/v1", "L", "b")],
        [None, None, None]
    );
}
