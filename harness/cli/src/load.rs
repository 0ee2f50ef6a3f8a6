//! Reads the paths on the command line.

use std::path::PathBuf;

use seatrial_inputs::Inputs;

use crate::exit::Failure;

/// Reads files, folders and `-`.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Inputs, Failure> {
    Ok(seatrial_inputs::load(paths)?)
}

/// Reads the paths of an option, if it was given.
pub(crate) fn load_given(paths: &[PathBuf]) -> Result<Option<Inputs>, Failure> {
    if paths.is_empty() { Ok(None) } else { load(paths).map(Some) }
}
