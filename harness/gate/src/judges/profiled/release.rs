//! What to say of a release that the files do not give, or that the profile does not know.

use seatrial_report::{Finding, Severity};

use super::installation::Installation;

pub(super) fn name_it(installation: &Installation) -> String {
    format!("pin it, or name it as in `--controller {}@{}`", installation.name(), installation.simulated_as())
}

pub(super) fn doubt(installation: &Installation) -> Option<Finding> {
    let simulated = installation.simulated_as();
    let Some(release) = installation.release else {
        let finding = Finding::new(
            "which-release",
            Severity::Unknown,
            format!("its release is not known, and was simulated as {simulated}"),
        );
        let finding = installation.place.iter().fold(finding, |finding, (span, why)| finding.at(span, why));
        return Some(finding.help(name_it(installation)));
    };
    let message = format!("release {release} is not in its profile, and was simulated as {simulated}");
    let help = "it may need permissions that no known release does; `--covers` compares a policy with upstream's own";
    (release != simulated).then(|| Finding::new("unknown-release", Severity::Unknown, message).help(help))
}
