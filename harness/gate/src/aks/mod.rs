//! Who Terraform's Kubernetes providers are on an AKS cluster.

use seatrial_inputs::Inputs;
use seatrial_source::InputError;

use crate::{CheckOptions, Judged};

pub(crate) fn check(_inputs: &Inputs, _options: &CheckOptions, _judged: &mut Judged) -> Result<(), Vec<InputError>> {
    Ok(())
}
