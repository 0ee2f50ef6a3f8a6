//! What about the controller itself is beyond the model.

use seatrial_iam::PolicySet;
use seatrial_provision::controller::Release;
use seatrial_report::{Finding, Severity};

use super::installation::Installation;
use super::setup::Setup;
use super::upstream::upstream_policy;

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
        unknown(
            "unknown-release",
            format!(
                "release {release} is not modelled, and was simulated as {nearest}, the last that is known before it"
            ),
        )
        .help("it may need permissions that no known release does; `--covers` compares a policy with upstream's own")
    });
    flags.chain(newer).map(|finding| installation.about(finding)).chain(installation.findings.iter().cloned()).collect()
}

/// A release whose calls are not known can need no more than its own policy grants, so a role with all of that is enough.
pub(super) fn excuse_release(findings: &mut [Finding], setup: &Setup, set: &PolicySet) {
    let release = setup.settings.release();
    for finding in findings.iter_mut().filter(|it| it.rule == "unknown-release" && release.has_known_policy()) {
        let lacking = crate::access::beyond(&upstream_policy(release, Some(&setup.location.region)).into(), &[set]);
        finding.notes.push(format!("upstream's IAM policy for it is that of {}", Release::NEWEST));
        if lacking.gained.is_empty() && lacking.unknown.is_empty() {
            finding.severity = Severity::Warning;
            finding.help =
                vec!["the role has all of that policy; read the release's notes for what else it changes".into()];
        }
    }
}
