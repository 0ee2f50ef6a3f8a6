//! How much an evaluation may ask for. Each limit lies far above real use.

use std::cell::Cell;

use seatrial_source::{InputError, Span};

/// One source file or template.
pub(crate) const SOURCE_BYTES: usize = 4 << 20;
/// Names, values and operators in one file. The parser takes some hundred bytes for each.
pub(crate) const SOURCE_TOKENS: usize = 500_000;
/// What parsing one of them costs.
pub(crate) const TOKEN_STEPS: usize = 8;
/// Keys and values in one string of JSON or YAML.
pub(crate) const DECODED_VALUES: usize = 500_000;
/// Steps for all root modules together. A step is about one expression, one element, or 16 bytes of text.
const STEPS: usize = 30_000_000;
/// What a new map costs beyond its pairs: even a small one takes over a kilobyte.
pub(crate) const MAP_STEPS: usize = 64;
/// One value, in elements, with every shared part counted each time it appears.
pub(crate) const VALUE_SIZE: usize = 1_000_000;
/// Lists and maps within one another.
pub(crate) const VALUE_DEPTH: usize = 100;
/// Expressions under evaluation at once, through locals, variables, resources and templates.
pub(crate) const EXPRESSION_DEPTH: usize = 2_000;
/// Modules calling modules.
pub(crate) const MODULE_DEPTH: usize = 32;
/// Instances of resources and modules in one root module.
pub(crate) const INSTANCES: usize = 100_000;
/// Room for `EXPRESSION_DEPTH` in a debug build. Only what is touched takes memory.
pub(crate) const STACK_BYTES: usize = 256 << 20;

/// The steps that are left.
pub(crate) struct Budget(Cell<usize>);

impl Budget {
    pub(crate) fn new() -> Self {
        Self(Cell::new(STEPS))
    }

    pub(crate) fn spend(&self, steps: usize, span: &Span) -> Result<(), InputError> {
        let left = self.0.get().checked_sub(steps);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| exceeded(span, STEPS, "steps of evaluation"))
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    /// Pays ahead for a value that is about to be built.
    pub(crate) fn reserve(&self, size: usize, span: &Span) -> Result<(), InputError> {
        if size > VALUE_SIZE {
            return Err(exceeded(span, VALUE_SIZE, "elements in one value"));
        }
        self.spend(size.saturating_mul(4), span)
    }
}

pub(crate) fn exceeded(span: &Span, limit: usize, of: &str) -> InputError {
    InputError::at(span, format!("this Terraform source is over the limit of {limit} {of}"))
        .with_help("check one root module at a time, or give its plan: `terraform show -json PLAN`")
}
