//! Filling in an unknown flips no definite answer.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;

use super::generator::{Repository, Slot, repository};
use super::holds;
use super::outcome::{EVERY_VERDICT, Outcome, Verdict, check, gate};

/// The repository with a slot unknown, with its usual value and with its odd one.
fn variants(repository: &Repository, slot: Slot) -> [Repository; 3] {
    let usual = repository.with(0, |stack| stack.odd.retain(|own| *own != slot));
    let open = usual.with(0, |stack| stack.unknown = BTreeSet::from([slot]));
    [open, usual.clone(), usual.with(0, |stack| stack.flip(slot))]
}

/// `judge` runs one of the variants, by its index. `may_go` says where a failure need not stand.
fn stands(
    judge: impl Fn(usize) -> Outcome,
    may_go: impl Fn(&Outcome, usize) -> bool,
) -> Result<Vec<Verdict>, TestCaseError> {
    let open = judge(0);
    for at in [1, 2].into_iter().filter(|_| !open.is(Verdict::CannotTell)) {
        let filled = judge(at);
        let is_same = open.verdict.is_some() && open.verdict == filled.verdict;
        let is_excused = || open.is(Verdict::Fail) && may_go(&open, at);
        prop_assert!(is_same || is_excused(), "unknown: {open}filled in: {filled}");
    }
    Ok(Vec::from_iter(open.verdict))
}

#[test]
fn what_check_is_sure_of_stands() {
    holds(6, EVERY_VERDICT, (repository(1..=1), select(Slot::ALL)), |(repository, slot)| {
        let variants = variants(&repository, slot);
        stands(|at| check(variants[at].files()), |_, _| false)
    });
}

#[test]
fn what_gate_is_sure_of_stands() {
    // Whether the old side and the new have the unknown.
    let sides = select(&[[true, true], [false, true], [true, false]][..]);
    let inputs = (repository(1..=1), select(Slot::ALL), select(Slot::ALL), sides);
    holds(6, EVERY_VERDICT, inputs, |(old, slot, changed, has_it)| {
        let both = [old.clone(), old.with(0, |stack| stack.flip(changed))];
        let files = |side: usize, at: usize| {
            if has_it[side] { variants(&both[side], slot)[at].files() } else { both[side].files() }
        };
        // A definite error of the new side is the change's, unless the old side is known to have it too.
        let was_broken = |at| has_it[0] && [0, 1].iter().all(|&side| check(files(side, at)).is(Verdict::Fail));
        // RBAC takes a symbol for a subject of its own, though it may be the very one that the other side names.
        let is_same_subject = |at| {
            let other = &both[usize::from(has_it[0])].stacks[0];
            slot == Slot::Group && has_it[0] != has_it[1] && other.odd.contains(&slot) == (at == 2)
        };
        let may_go = |open: &Outcome, at| if open.gains() { is_same_subject(at) } else { was_broken(at) };
        stands(|at| gate(files(0, at), files(1, at)), may_go)
    });
}
