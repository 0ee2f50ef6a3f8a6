//! IAM policies by themselves: their faults, and what a change to them gains and loses.

pub(crate) mod accounts;
mod changes;
mod lint;
mod pairs;
pub(crate) mod written;

use seatrial_report::Comparison;
use seatrial_source::InputError;

pub use self::changes::beyond;
pub(crate) use self::lint::check;
pub(crate) use self::pairs::{Pair, pairs};
use crate::sides::{Both, Files};

/// `None` when neither side has anything of this area.
pub(crate) fn diff(sides: Both<Files>) -> Result<Option<Comparison>, Vec<InputError>> {
    Ok(Comparison::merged(pairs(sides)?.iter().map(Pair::compare)))
}

impl Pair {
    /// What the new side gains and loses, under the pair's name.
    pub(crate) fn compare(&self) -> Comparison {
        self.own(changes::compare(&self.old, &self.new))
    }

    /// Puts the pair's name on every entry, and drops the doubts that the change has no part in.
    pub(crate) fn own(&self, mut comparison: Comparison) -> Comparison {
        comparison.unknown.retain(|_| !self.is_untouched);
        let changes = comparison.gained.iter_mut().chain(&mut comparison.lost).map(|change| &mut change.object);
        let doubts = comparison.unknown.iter_mut().map(|finding| &mut finding.object);
        changes.chain(doubts).for_each(|object| object.clone_from(&self.object));
        comparison
    }
}
