//! The controllers that a profile describes: each installation, its role, and its calls decided under that role.
//!
//! `find` gives the installations, `evaluate` and `subjects` apply a profile to the inputs, `asks` makes IAM requests of
//! the result, and `simulated` takes one installation from there to findings.

mod add_on;
mod asks;
mod change;
mod chart;
mod check;
mod context;
mod decide;
mod denials;
mod evaluate;
mod find;
mod functions;
mod installation;
mod least;
mod place;
mod release;
mod settings;
mod simulated;
mod statements;
mod subjects;
mod tags;
mod text;
mod trace;
mod values;
mod verdicts;
mod workload;

pub(crate) use change::{Controllers, align, objects_differ};
pub(crate) use check::check;
pub use find::is_any_installed;
pub(crate) use find::meant;
pub(crate) use least::least;
pub(crate) use trace::trace;
