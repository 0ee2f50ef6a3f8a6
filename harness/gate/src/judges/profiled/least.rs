//! `iam least` for a controller that a profile describes.

use seatrial_inputs::Inputs;
use seatrial_report::{Finding, Report, Severity};
use seatrial_source::InputError;

use super::simulated::Staged;
use super::statements::Statements;
use super::{find, release};
use crate::coverage::all_unread;
use crate::installed::answers::Least;
use crate::options::ControllerOptions;
use crate::profile::Profile;

/// Allows every request that `check` would judge, those of stand-ins included.
pub(crate) fn least(profile: &Profile, inputs: &Inputs, options: &ControllerOptions) -> Result<Least, Vec<InputError>> {
    let staged = Staged::new(find::only(profile, inputs, options)?, inputs, options)?;
    let (asks, mut statements) = (staged.asks(), Statements::default());
    asks.iter().filter(|ask| ask.role.is_none()).for_each(|ask| statements.allow(ask));
    let mut findings =
        Vec::from_iter(release::doubt(&staged.installation).into_iter().chain(staged.installation.vague.clone()));
    if asks.iter().any(|ask| ask.role.is_some()) {
        let message = "it goes on to assume another role, whose own policy is not printed";
        findings.push(Finding::new("iam-undecided", Severity::Unknown, message));
    }
    if let Some(options) = Some(staged.place.open_options().join(", ")).filter(|it| !it.is_empty()) {
        let finding = Finding::new(
            "iam-undecided",
            Severity::Note,
            "the policy is wider where the files do not say where it runs",
        );
        findings.push(finding.help(format!("narrow it with {options}")));
    }
    staged.finish(&asks, &mut findings);
    let mut report = Report::new([all_unread(inputs), findings].concat());
    report.context.push(staged.describe());
    Ok(Least { policy: statements.document(), report })
}
