//! What holds for every repository, tried through the binary on generated ones and on those in `tests/cases`.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a test helper fails by panicking")]

mod additions;
mod cases;
mod environments;
mod forms;
mod generator;
mod harmless;
mod moves;
mod outcome;
mod reach;
mod secrets;
mod unknowns;

use std::cell::{Cell, RefCell};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use self::outcome::Verdict;

const SPARE_CASES: u32 = 40;

/// The same repositories in every run. `PROPTEST_CASES` asks for more.
fn seeded(cases: u32) -> Config {
    let cases = asked_for().unwrap_or(cases);
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 200, ..Config::default() }
}

fn asked_for() -> Option<u32> {
    std::env::var("PROPTEST_CASES").ok()?.parse().ok()
}

/// Tries a law, which gives the verdicts that it started from. It proves little unless they cover `wanted`, so it is
/// tried past `cases` until they do.
#[track_caller]
fn holds<S: Strategy>(
    cases: u32,
    wanted: &[Verdict],
    strategy: S,
    law: impl Fn(S::Value) -> Result<Vec<Verdict>, TestCaseError>,
) {
    let config = seeded(cases);
    let (left, missing) = (Cell::new(config.cases), RefCell::new(wanted.to_vec()));
    let result = TestRunner::new(Config { cases: config.cases + SPARE_CASES, ..config }).run(&strategy, |value| {
        if left.get() > 0 || !missing.borrow().is_empty() {
            // Shrinking has to run the law every time.
            let seen = law(value).inspect_err(|_| left.set(u32::MAX))?;
            missing.borrow_mut().retain(|verdict| !seen.contains(verdict));
            left.set(left.get().saturating_sub(1));
        }
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
    assert!(missing.borrow().is_empty(), "no generated repository gave {:?}", missing.borrow());
}
