//! `reach`.
