//! seatrial's findings, verdicts and run results, in every format.

mod comparison;
mod finding;
mod report;

pub use comparison::{Change, Comparison, Relation};
pub use finding::{Denial, Finding, Label, Severity};
pub use report::{Report, Table, Verdict};
