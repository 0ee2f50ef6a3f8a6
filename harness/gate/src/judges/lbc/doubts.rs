//! What about the controller itself is beyond the model.

use seatrial_provision::controller::Release;
use seatrial_report::{Finding, Severity};

use super::installation::Installation;
use super::setup::Setup;

fn unknown(rule: &'static str, message: impl Into<String>) -> Finding {
    Finding::new(rule, Severity::Unknown, message)
}

pub(super) fn doubts(setup: &Setup, installation: &Installation) -> Vec<Finding> {
    let release = setup.settings.release();
    let flags = setup.settings.unknown().iter().map(|flag| {
        unknown("unmodelled", format!("no modelled release has the argument `{flag}`"))
            .note("a controller that does not know a flag refuses to start")
            .key(flag)
    });
    let newer = (!release.is_known()).then(|| {
        let nearest = Release::all().take_while(|known| *known < release).last().unwrap_or(Release::NEWEST);
        unknown("unknown-release", format!("release {release} is not modelled, and was played as {nearest}")).help(
            "it may need permissions that no known release does; `--covers` compares a policy with upstream's own",
        )
    });
    flags.chain(newer).map(|finding| installation.about(finding)).chain(installation.findings.iter().cloned()).collect()
}
