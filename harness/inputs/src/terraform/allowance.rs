//! Bounds the trees that are made of an evaluation. Its values share their parts, and trees do not.

use std::cell::Cell;

use seatrial_source::{InputError, Node};
use seatrial_terraform::Value;

/// Keys and values in all policies and objects together.
const VALUES: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Allowance {
    spent: Cell<usize>,
    refusal: Cell<Option<InputError>>,
}

impl Allowance {
    /// The tree that `make` makes of a value, unless the limit is passed.
    pub(super) fn tree(&self, of: &Value, make: impl FnOnce() -> Option<Node>) -> Option<Node> {
        if self.spent.get() > VALUES {
            return None;
        }
        let tree = make()?;
        // Text that gave no tree may have been parsed to its end, through every alias.
        let cost = if tree.as_unknown().is_some() { 16 * of.size() } else { of.size().max(tree.size().values) };
        self.spent.set(self.spent.get() + cost);
        if self.spent.get() > VALUES {
            let message = format!("the policies and objects of this source are over the limit of {VALUES} values");
            self.refusal.set(Some(InputError::at(of.span(), message).with_help("check one root module at a time")));
        }
        Some(tree)
    }

    /// Whatever was made is void if this fails.
    pub(super) fn finish(self) -> Result<(), InputError> {
        self.refusal.into_inner().map_or(Ok(()), Err)
    }
}
