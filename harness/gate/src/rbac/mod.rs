//! Kubernetes RBAC among the inputs.

use seatrial_inputs::Inputs;
use seatrial_report::Comparison;
use seatrial_source::InputError;

use crate::{CheckOptions, Judged};

pub(crate) fn check(_inputs: &Inputs, _options: &CheckOptions, _judged: &mut Judged) -> Result<(), Vec<InputError>> {
    Ok(())
}

/// `None` when neither side has anything of this area.
pub(crate) fn diff(_old: &Inputs, _new: &Inputs) -> Result<Option<Comparison>, Vec<InputError>> {
    Ok(None)
}
