//! Files that have to be asked of another program. No other crate on the way to a verdict runs one.

mod git;

pub use git::{Revision, WorkTree, staged_base};
