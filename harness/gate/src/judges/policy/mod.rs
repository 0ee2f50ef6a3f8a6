//! IAM policies by themselves: their faults, and what a change to them gains and loses.

mod associations;
mod hidden;
mod lint;
mod pairing;
mod pairs;
mod renames;
mod roles;
mod supplied;
mod tags;
mod unattached;

pub(crate) use self::lint::{Linted, lint};
pub(crate) use self::pairs::{Paired, pairs};
