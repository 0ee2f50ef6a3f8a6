//! Whether what bore on access on the old side is gone, or only no longer does.

use std::collections::{HashMap, HashSet};

use seatrial_inputs::{Inputs, Item};

use crate::sides::Both;

/// How many more things of each kind and name the new side has than the old, inert ones included.
pub(super) struct Remains<'a> {
    surplus: HashMap<(&'a str, &'a str), isize>,
    /// The kinds of which it has a new one.
    added: HashSet<&'a str>,
}

impl<'a> Remains<'a> {
    pub(super) fn new(sides: Both<&'a Inputs>) -> Self {
        let mut surplus = HashMap::<_, isize>::new();
        for (side, step) in sides.into_iter().zip([-1, 1]) {
            let inert = side.inert.iter().map(|it| (&*it.kind, &*it.name));
            let all = side.items.iter().map(|item| (item.kind.as_str(), item.name.as_str())).chain(inert);
            all.for_each(|key| *surplus.entry(key).or_default() += step);
        }
        let added = surplus.iter().filter(|(_, more)| **more > 0).map(|((kind, _), _)| *kind).collect();
        Self { surplus, added }
    }

    /// Whether an item of the old side may still be there, under its own name or a new one.
    pub(super) fn may_have(&self, item: &Item) -> bool {
        self.surplus.get(&(item.kind.as_str(), item.name.as_str())).is_some_and(|more| *more >= 0)
            || self.added.contains(item.kind.as_str())
    }
}
