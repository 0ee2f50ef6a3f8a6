//! The crates depend on each other as `docs/architecture.md` draws it, and their modules form no cycle.

mod modules;

use std::collections::BTreeMap;
use std::fs;

use rstest::rstest;

use crate::support::root;

#[test]
fn a_crate_depends_only_on_rows_below_its_own() {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let drawing = page.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    // The remarks stand in a column of their own.
    let names = drawing.lines().map(|line| line[..45].split_whitespace());
    let rows: BTreeMap<_, _> = names.zip(0..).flat_map(|(names, row)| names.map(move |name| (name, row))).collect();

    let folders = fs::read_dir(root().join("harness")).unwrap().map(|entry| entry.unwrap().path());
    let mut edges = 0;
    for folder in folders.chain([root().join("scenarios")]).filter(|folder| !folder.ends_with("testkit")) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let used = manifest.lines().filter_map(|line| line.strip_prefix("seatrial-")?.split(['.', ' ']).next());
        for other in used.filter(|other| *other != "testkit") {
            assert!(rows[name] < rows[other], "{name} depends on {other}");
            edges += 1;
        }
    }
    assert!(edges >= rows.len());
}

#[rstest]
fn no_module_imports_one_that_imports_it(#[values("cli", "gate", "inputs", "resolve", "source")] name: &str) {
    let files = modules::sources(&root().join("harness").join(name).join("src"));
    assert!(files.len() > 10);
    let cycles = modules::cycles(&files);
    assert!(cycles.is_empty(), "in `{name}`:\n{}", cycles.join("\n"));
}

#[rstest]
#[case::one_way(&[("a", "use crate::b::B;"), ("b", "// crate::a\nconst A: &str = \"crate::a::A\";")], &[])]
#[case::both_ways(&[("a", "use crate::{b::{self, B}, c};"), ("b", "fn f() { m!(super::a::f()) }")], &["a -> b -> a"])]
#[case::three(&[("a", "use crate::b;"), ("b", "use crate::c;"), ("c", "use crate::a::*;")], &["a -> b -> c -> a"])]
#[case::re_export(&[("", "pub use a::X as A;"), ("a", "use crate::b;"), ("b", "use crate::A;")], &["a -> b -> a"])]
#[case::from_within(&[("a", ""), ("a::x", "use crate::b;"), ("b", "use crate::a::A;")], &["a -> b -> a"])]
#[case::siblings(&[("a", ""), ("a::x", "use super::y;"), ("a::y", "use crate::a::x;")], &["a::x -> a::y -> a::x"])]
#[case::parent_only_exports(&[("a", "mod x; pub use x::X;"), ("a::x", "use super::A;")], &[])]
#[case::parent_calls(&[("a", "fn f() { x::f() }"), ("a::x", "use super::A;")], &["a -> a::x -> a"])]
#[case::parent_uses_its_export(&[("a", "pub use x::X; struct A(X);"), ("a::x", "use super::A;")], &["a -> a::x -> a"])]
#[case::tests(&[("a", "use crate::b;"), ("b", "#[cfg(test)] mod tests { use crate::a; }")], &[])]
fn a_cycle_is_found_however_it_is_spelt(#[case] files: &[(&str, &str)], #[case] cycles: &[&str]) {
    let module = |name: &str| name.split_terminator("::").map(String::from).collect();
    assert_eq!(modules::cycles(&files.iter().map(|(name, text)| (module(name), text.to_string())).collect()), cycles);
}
