//! The crates depend on each other as `docs/architecture.md` draws it.

use std::collections::BTreeMap;
use std::fs;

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
