//! seatrial's Gherkin world, steps and runner.
