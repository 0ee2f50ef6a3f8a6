//! IAM policies by themselves: their faults, and what a change to them gains and loses.

mod changes;
mod lint;
mod pairs;

use seatrial_inputs::Inputs;
use seatrial_report::Comparison;
use seatrial_source::InputError;

pub use self::changes::{beyond, compare};
pub(crate) use self::lint::check;
pub(crate) use self::pairs::{Pair, pairs};

/// `None` when neither side has anything of this area.
pub(crate) fn diff(old: &Inputs, new: &Inputs) -> Result<Option<Comparison>, Vec<InputError>> {
    let compared = pairs(old, new)?.into_iter().map(|Pair { object, old, new, .. }| {
        let mut comparison = compare(&old, &new);
        comparison.gained.iter_mut().chain(&mut comparison.lost).for_each(|change| change.object = object.clone());
        comparison.unknown.iter_mut().for_each(|finding| finding.object = object.clone());
        comparison
    });
    Ok(compared.reduce(|mut all, more| {
        all.merge(more);
        all
    }))
}
