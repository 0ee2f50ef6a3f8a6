//! Adding an unrelated file, module or doubt never turns a failure or a *cannot tell* into a pass, nor erases a gain.

use proptest::prelude::*;
use proptest::sample::select;

use super::generator::{Files, NOISE, Noise, Slot, repository, slots};
use super::outcome::{Outcome, Verdict, check, gate, sides};
use super::{cases, holds};

/// Puts it beside the first root module, if it belongs in one.
fn with(noise: &Noise, mut files: Files, like: &Files) -> Files {
    let root = like.keys().find(|name| name.ends_with(".tf") && !name.starts_with('.') && !name.starts_with("misc/"));
    let root = root.and_then(|name| name.rsplit_once('/')).map_or(".", |(folder, _)| folder);
    files.extend(noise.files(root));
    files
}

fn fault(before: &Outcome, after: &Outcome) -> Option<String> {
    let passes = after.is(Verdict::Pass) && !before.is(Verdict::Pass) && !before.has("nothing-judged");
    let is_refused = after.verdict.is_none() && before.verdict.is_some();
    (passes || is_refused || before.gains() && !after.gains()).then(|| format!("before: {before}after: {after}"))
}

#[test]
fn check_is_not_appeased() {
    let inputs = (repository(1..=1), select(Slot::FAULTS), slots(Slot::FAULTS, 1), select(NOISE));
    holds(6, &[Verdict::Fail, Verdict::CannotTell], inputs, |(repository, odd, unknown, noise)| {
        let files = repository.with(0, |stack| (stack.odd, stack.unknown) = ([odd].into(), unknown)).files();
        let (before, after) = (check(files.clone()), check(with(&noise, files.clone(), &files)));
        fault(&before, &after).map_or(Ok(Vec::from_iter(before.verdict)), |fault| Err(TestCaseError::fail(fault)))
    });
}

#[test]
fn gate_is_not_appeased() {
    let inputs = (repository(1..=2), select(Slot::ALL), any::<[bool; 2]>(), select(NOISE));
    holds(5, &[Verdict::Fail, Verdict::CannotTell], inputs, |(repository, slot, [is_unknown, was_there], noise)| {
        let old = repository.with(0, |stack| stack.odd.clear());
        let new = old.with(0, |stack| if is_unknown { stack.unknown = [slot].into() } else { stack.flip(slot) });
        let [old, new] = [old.files(), new.files()];
        let before = gate(old.clone(), new.clone());
        let after = gate(if was_there { with(&noise, old, &new) } else { old }, with(&noise, new.clone(), &new));
        fault(&before, &after).map_or(Ok(Vec::from_iter(before.verdict)), |fault| Err(TestCaseError::fail(fault)))
    });
}

#[test]
fn no_case_of_check_is_appeased() {
    cases::each(cases::checks().into_iter().filter(|case| !case.may_pass()), NOISE, |case, noise| {
        let after = case.run(with(noise, case.files.clone(), &case.files));
        (after.is(Verdict::Pass) || after.verdict.is_none()).then(|| fault(&case.as_it_is(), &after))?
    });
}

#[test]
fn no_case_of_gate_is_appeased() {
    let variations = Vec::from_iter(NOISE.iter().flat_map(|noise| [(noise, "on both sides"), (noise, "added")]));
    cases::each(cases::gates().into_iter().filter(|case| !case.may_pass()), &variations, |case, (noise, how)| {
        let [old, new] = [case.side("old"), case.side("new")];
        let old = if *how == "added" { old } else { with(noise, old, &new) };
        let after = case.run(sides(old, with(noise, new.clone(), &new)));
        (!after.gains()).then(|| fault(&case.as_it_is(), &after))?
    });
}
