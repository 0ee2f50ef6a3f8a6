//! What holds for every repository, tried on generated ones through the binary.

mod secrets;

use proptest::test_runner::{Config, RngSeed};

/// The same repositories in every run. `PROPTEST_CASES` asks for more.
fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|text| text.parse().ok()).unwrap_or(cases);
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 200, ..Config::default() }
}
