//! Terraform source to policies and roles.

use std::path::PathBuf;

use seatrial_source::{File, InputError};
use seatrial_terraform::Files;

use crate::{Inputs, Unread};

/// Reads the directories that hold `*.tf` or `*.tf.json`.
pub(crate) fn read(directories: &[PathBuf], _files: &dyn Files, inputs: &mut Inputs) -> Result<(), Vec<InputError>> {
    for directory in directories {
        let span = File::new(directory.display().to_string(), "").span(0..0);
        inputs.unread.push(Unread::new(span, "Terraform source is not read").with_help("give a plan as JSON"));
    }
    Ok(())
}
