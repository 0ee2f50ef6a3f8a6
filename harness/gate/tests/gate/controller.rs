//! The controller under its policies.
