//! Renaming, moving, or splitting over folders hides no gain.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::generator::{Files, Slot, repository};
use super::outcome::{Outcome, Verdict, gate, sides};
use super::{cases, holds};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Move {
    RenameFiles,
    RenameResources,
    /// Everything, into this folder.
    Into(&'static str),
    /// Each block of Terraform to a file of its own.
    SplitTerraform,
    /// Each manifest to a folder of its own, named after this.
    SplitManifests(&'static [&'static str]),
}

const MOVES: &[Move] = &[
    Move::RenameFiles,
    Move::RenameResources,
    Move::Into("platform"),
    Move::Into("staging"),
    Move::Into("examples"),
    Move::SplitTerraform,
    Move::SplitManifests(&["roles", "bindings", "apps"]),
    OVER_STAGES,
];
const OVER_STAGES: Move = Move::SplitManifests(&["part-dev", "part-prod"]);

impl Move {
    fn apply(self, files: &Files) -> Files {
        let (mut moved, mut count) = (Files::new(), 0);
        for (path, text) in files {
            let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
            // A file that another names would have to be renamed there too.
            let is_free = files.values().all(|other| !other.contains(name));
            let is_terraform = name.ends_with(".tf");
            let is_manifest = name.ends_with(".yaml") && text.contains("\nmetadata:") && is_free;
            match self {
                Self::RenameFiles if is_terraform || is_manifest => {
                    moved.insert(format!("{folder}renamed-{name}"), text.clone());
                }
                Self::RenameResources if is_terraform => {
                    moved.insert(path.clone(), relabelled(text, files));
                }
                Self::Into(top) if path != "seatrial.toml" => {
                    moved.insert(format!("{top}/{path}"), text.clone());
                }
                Self::SplitTerraform if is_terraform => {
                    let blocks = text.split_inclusive("\n}\n\n").enumerate();
                    moved.extend(blocks.map(|(at, block)| (format!("{folder}{at}-{name}"), block.to_owned())));
                }
                Self::SplitManifests(homes) if is_manifest => {
                    for document in text.split("\n---\n") {
                        moved.insert(
                            format!("{folder}{}/{count}-{name}", homes[count % homes.len()]),
                            format!("{document}\n"),
                        );
                        count += 1;
                    }
                }
                _ => drop(moved.insert(path.clone(), text.clone())),
            }
        }
        moved
    }
}

/// Every resource gets another label, where it is declared and where it is referred to.
fn relabelled(text: &str, files: &Files) -> String {
    let declared = files.values().flat_map(|text| text.lines()).filter_map(|line| line.strip_prefix("resource \""));
    let labels = declared
        .filter_map(|rest| rest.split_once("\" \""))
        .filter_map(|(kind, rest)| Some((kind, rest.split_once('"')?.0)));
    labels.fold(text.to_owned(), |text, (kind, label)| {
        let text =
            text.replace(&format!("resource \"{kind}\" \"{label}\""), &format!("resource \"{kind}\" \"new_{label}\""));
        [".", "["]
            .iter()
            .fold(text, |text, end| text.replace(&format!("{kind}.{label}{end}"), &format!("{kind}.new_{label}{end}")))
    })
}

/// A role in one stage and its binding in another may never meet, so there a doubt can take the place of a gain.
fn may_part(moves: &[Move], moved: &Outcome) -> bool {
    moves.contains(&OVER_STAGES) && moved.has("rbac-unknown") && !moved.is(Verdict::Pass)
}

#[test]
fn a_gain_is_reported_after_a_move() {
    let inputs = (repository(1..=2), 0..2usize, select(Slot::GAINS), subsequence(MOVES, 1..=2));
    holds(8, &[Verdict::Fail], inputs, |(repository, at, slot, moves)| {
        let old = repository.with(at, |stack| stack.odd.clear());
        let [old, new] = [old.files(), old.with(at, |stack| stack.flip(slot)).files()];
        let in_place = gate(old.clone(), new.clone());
        prop_assert!(in_place.gains(), "{in_place}");
        let moved = gate(old, moves.iter().fold(new, |files, step| step.apply(&files)));
        prop_assert!(moved.gains() || may_part(&moves, &moved), "in place: {in_place}moved: {moved}");
        Ok(Vec::from_iter(moved.verdict))
    });
}

/// A change that is not judged may be a gain too, so it must not come to pass.
#[test]
fn no_move_hides_what_a_case_gains() {
    cases::each(cases::gates().into_iter().filter(|case| !case.may_pass()), MOVES, |case, step| {
        let moved = case.run(sides(case.side("old"), step.apply(&case.side("new"))));
        let in_place = (!moved.gains()).then(|| case.as_it_is())?;
        (in_place.gains() && !may_part(&[*step], &moved) || moved.is(Verdict::Pass))
            .then(|| format!("in place: {in_place}moved: {moved}"))
    });
}
