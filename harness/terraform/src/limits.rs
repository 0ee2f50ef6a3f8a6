//! How much an evaluation may ask for. Each limit lies far above real use.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use seatrial_source::{InputError, Span};

/// One source file or template.
pub(crate) const SOURCE_BYTES: usize = 4 << 20;
/// Names, values and operators in one file. The parser takes some hundred bytes for each.
pub(crate) const SOURCE_TOKENS: usize = 500_000;
/// What parsing one of them costs.
pub(crate) const TOKEN_STEPS: usize = 8;
/// Keys and values in one string of JSON or YAML.
pub(crate) const DECODED_VALUES: usize = 500_000;
/// Steps for one root module. A step is about one expression, one element, or 16 bytes of text.
const STEPS: usize = 30_000_000;
/// The steps that each root module may take whatever the others do.
const OWN_STEPS: usize = 2_000_000;
/// Steps beyond those, for all root modules together. Without this, many small roots could each call one costly module.
const RESERVE_STEPS: usize = 2 * STEPS;
/// Directories of local modules that one root module calls.
pub(crate) const MODULES: usize = 1_000;
/// Files that one root module may be given with `-var-file`.
pub(crate) const VARIABLE_FILES: usize = 250;
/// Root modules under evaluation at once, each of which may take the memory that the limits allow.
pub(crate) const THREADS: usize = 8;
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

/// The steps that root modules share.
#[derive(Clone)]
pub(crate) struct Reserve(Arc<AtomicUsize>);

impl Reserve {
    pub(crate) fn new() -> Self {
        Self(Arc::new(AtomicUsize::new(RESERVE_STEPS)))
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget { left: Cell::new(STEPS), in_hand: Cell::new(OWN_STEPS), reserve: self.clone() }
    }

    fn take(&self, steps: usize) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(steps)).is_ok()
    }
}

/// The steps that are left to one root module.
pub(crate) struct Budget {
    left: Cell<usize>,
    /// Those of them that it can take without going to the reserve.
    in_hand: Cell<usize>,
    reserve: Reserve,
}

impl Budget {
    pub(crate) fn alone() -> Self {
        Reserve::new().budget()
    }

    pub(crate) fn spend(&self, steps: usize, span: &Span) -> Result<(), InputError> {
        let left =
            self.left.replace(0).checked_sub(steps).ok_or_else(|| exceeded(span, STEPS, "steps of evaluation"))?;
        if steps > self.in_hand.get() {
            let more = steps.max(OWN_STEPS / 64);
            if !self.reserve.take(more) {
                return Err(exceeded(span, RESERVE_STEPS, "steps of evaluation in large root modules together"));
            }
            self.in_hand.update(|steps| steps + more);
        }
        self.in_hand.update(|in_hand| in_hand - steps);
        self.left.set(left);
        Ok(())
    }

    /// Counts work that is done once for all root modules.
    pub(crate) fn count_shared(&self, steps: usize) {
        self.left.update(|left| left.saturating_sub(steps));
    }

    pub(crate) fn spent(&self) -> usize {
        STEPS - self.left.get()
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.left.get() == 0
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
