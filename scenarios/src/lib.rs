//! seatrial's Gherkin world, steps and runner.
#![allow(unexpected_cfgs, reason = "the macros that register steps name a target that this compiler does not know")]

pub mod backend;
mod error;
mod runner;
mod steps;
mod world;

pub use error::{StepError, StepResult};
pub use runner::{RunError, RunOptions, Shard, cargo_test, exit_code, run, vocabulary};
pub use world::World;
