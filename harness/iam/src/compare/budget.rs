//! A bound on the work of a comparison. It counts steps and not time, so that every machine gives the same answer.

use std::cell::Cell;

/// The budget ran out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Spent;

/// An answer, unless the budget ran out first.
pub(super) type Bounded<T> = Result<T, Spent>;

/// Each question gets a share, so that one hard question does not starve the rest.
pub(super) struct Budget {
    total: Cell<usize>,
    share: Cell<usize>,
}

impl Budget {
    /// A step is about one match of a short pattern.
    const TOTAL: usize = 40_000_000;
    const SHARE: usize = 4_000_000;

    pub(super) fn new() -> Self {
        Self { total: Cell::new(Self::TOTAL), share: Cell::new(Self::SHARE) }
    }

    pub(super) fn next_question(&self) {
        self.share.set(Self::SHARE);
    }

    pub(super) fn is_spent(&self) -> bool {
        self.total.get() == 0
    }

    pub(super) fn spend(&self, steps: usize) -> Bounded<()> {
        self.total.set(self.total.get().saturating_sub(steps));
        self.share.set(self.share.get().saturating_sub(steps));
        if self.is_spent() || self.share.get() == 0 { Err(Spent) } else { Ok(()) }
    }
}

/// The first answer that one of the items gives.
pub(super) fn first<T, U>(
    items: impl IntoIterator<Item = T>,
    mut attempt: impl FnMut(T) -> Bounded<Option<U>>,
) -> Bounded<Option<U>> {
    items.into_iter().find_map(|item| attempt(item).transpose()).transpose()
}
