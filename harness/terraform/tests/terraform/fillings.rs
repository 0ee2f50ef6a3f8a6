//! Over generated expressions: filling in unknowns flips nothing that was known, and equal ids are equal values.

use std::collections::HashMap;

use rstest::rstest;
use seatrial_source::{Node, Part, Value as Tree};
use seatrial_terraform::Options;

use super::roots_with;

/// Forms by their type. `S`, `B`, `L` and `M` stand for a string, a boolean, a list and a map. The first few end it.
const STRINGS: &[&str] = &[
    "var.s",
    "var.t",
    "\"a\"",
    "\"\"",
    "\"${S}-${S}\"",
    "upper(S)",
    "(B ? S : S)",
    "join(\",\", L)",
    "try(L[0], S)",
    "try(L[1], S)",
    "L[0]",
    "L[1]",
    "lookup(M, S, S)",
    "try(M[S], S)",
    "M[S]",
    "jsonencode(S)",
    "jsonencode(L)",
    "\"%{ if B }x${S}%{ else }y%{ endif }\"",
    "\"%{ for x in L }${x}${S}%{ endfor }\"",
    "coalesce(S, \"c\")",
    "replace(S, \"a\", \"b\")",
    "format(\"%s/%s\", S, S)",
    "jsondecode(jsonencode({ k = S })).k",
    "indent(1, S)",
    "nonsensitive(sensitive(S))",
    "trimprefix(S, \"a\")",
];
const BOOLEANS: &[&str] = &[
    "var.b",
    "var.c",
    "true",
    "false",
    "!B",
    "(S == S)",
    "(S != S)",
    "(B && B)",
    "(B || B)",
    "contains(L, S)",
    "(length(L) > 1)",
    "can(L[1])",
    "can(M.a)",
];
const LISTS: &[&str] = &[
    "var.l",
    "var.k",
    "[\"a\"]",
    "[]",
    "[S, S]",
    "concat(L, L)",
    "reverse(L)",
    "compact(L)",
    "(B ? L : L)",
    "sort(L)",
    "[for x in L : \"${x}!\"]",
    "[for x in L : x if B]",
    "[for i, x in L : \"${i}\"]",
    "keys(M)",
    "values(M)",
    "flatten([for x in L : [for y in L : \"${x}${y}\"]])",
    "flatten([for x in L : [for y in L : \"${y}${x}\"]])",
    "formatlist(\"<%s>\", L)",
    "distinct(L)",
];
const MAPS: &[&str] = &[
    "var.m",
    "{}",
    "{ a = \"1\" }",
    "{ b = var.s }",
    "{ (S) = S }",
    "merge(M, M)",
    "(B ? M : M)",
    "{ for x in toset(L) : x => \"${x}?\" }",
    "{ for k, v in M : k => \"${k}${v}\" if B }",
];
const VARIABLES: [(&str, &[&str]); 7] = [
    ("s", &["\"a\"", "\"\"", "\"b\\n\\\"\""]),
    ("t", &["\"a\"", "\"b\"", "\"ab\""]),
    ("b", &["true", "false"]),
    ("c", &["true", "false"]),
    ("l", &["[]", "[\"a\"]", "[\"b\", \"a\"]", "[\"b\", \"\", \"b\"]"]),
    ("k", &["[]", "[\"c\", \"a\"]"]),
    ("m", &["{}", "{ a = \"x\" }", "{ a = \"y\", b = \"z\" }"]),
];

struct Random(u64);

impl Random {
    fn pick<'a>(&mut self, among: &[&'a str]) -> &'a str {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        among[(self.0 >> 33) as usize % among.len()]
    }

    fn expand(&mut self, form: &str, depth: usize) -> String {
        let letter = |letter: char| {
            let forms = match letter {
                'S' => STRINGS,
                'B' => BOOLEANS,
                'L' => LISTS,
                'M' => MAPS,
                other => return other.to_string(),
            };
            let form = self.pick(if depth == 0 { &forms[..4] } else { forms });
            format!("({})", self.expand(form, depth.saturating_sub(1)))
        };
        form.chars().map(letter).collect()
    }
}

fn outputs(source: &str, given: &str) -> Vec<Node> {
    let roots = roots_with(&[("main.tf", source), ("terraform.tfvars", given)], &Options::default());
    roots.iter().flatten().flat_map(|root| root.outputs().values()).map(|value| value.to_node()).collect()
}

/// Whether a value that is known is among those that one which is partly unknown stands for.
fn fits(open: &Node, filled: &Node) -> bool {
    match (&open.value, &filled.value) {
        (Tree::Unknown(unknown), _) if unknown.parts.is_empty() => true,
        (Tree::Unknown(unknown), Tree::String(text)) => {
            let mut texts =
                unknown.parts.iter().filter_map(|it| if let Part::Text(text) = it { Some(text) } else { None });
            texts.try_fold(text.as_str(), |rest, piece| Some(rest.split_once(piece.as_str())?.1)).is_some()
        }
        (Tree::List(items), Tree::List(real)) => {
            items.iter().filter(|item| item.as_str().is_some()).all(|item| real.iter().any(|it| fits(item, it)))
        }
        _ => open.digest() == filled.digest(),
    }
}

#[rstest]
fn what_is_said_of_unknowns_holds_however_they_are_filled(#[values(1, 2, 3, 4)] seed: u64) {
    let mut random = Random(seed);
    let expressions: Vec<_> = (0..1_500).map(|at| random.expand(["S", "S", "B", "L"][at % 4], 1 + at % 3)).collect();
    let variables = VARIABLES.map(|(name, _)| format!("variable \"{name}\" {{}}\n"));
    let blocks = expressions.iter().enumerate().map(|(at, it)| format!("output \"o{at:05}\" {{ value = {it} }}\n"));
    let source: String = variables.into_iter().chain(blocks).collect();
    let open = outputs(&source, "");
    assert_eq!(open.iter().filter_map(Node::digest).count(), expressions.len(), "some unknown has no id");
    let mut shared = 0;
    for _ in 0..8 {
        let given = VARIABLES.map(|(name, values)| format!("{name} = {}\n", random.pick(values))).concat();
        let mut by_id = HashMap::new();
        for ((written, open), filled) in expressions.iter().zip(&open).zip(outputs(&source, &given)) {
            // With these values it fails, and Terraform would apply nothing.
            let Ok(value) = filled.to_json() else { continue };
            assert!(fits(open, &filled), "{written} is {value}, not {open:?}, with\n{given}");
            let (first, expected) = by_id.entry(open.digest()).or_insert((written, value.clone()));
            assert_eq!(*expected, value, "{first} and {written} share an id, with\n{given}");
            shared += usize::from(*first != written && open.to_json().is_err());
        }
    }
    assert!(shared > 100, "only {shared} pairs of unknowns were compared");
}
