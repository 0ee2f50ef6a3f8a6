//! seatrial's Gherkin world, steps and runner.

pub mod backend;
mod error;
mod steps;
mod world;

pub use error::{StepError, StepResult};
pub use world::World;
