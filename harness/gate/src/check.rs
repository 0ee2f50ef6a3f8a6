//! `check`: whether a set of files will work together.

use seatrial_inputs::{Inputs, Unread};
use seatrial_report::{Finding, Report, Severity, Table};
use seatrial_source::InputError;

use crate::controller::ControllerOptions;
use crate::{aks, controller, covers, network, policy, rbac};

/// What the files themselves do not say.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    pub controller: ControllerOptions,
    /// Who applies the manifests.
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
    /// Such as `1.33`. It picks the bootstrap roles.
    pub kubernetes_version: Option<String>,
    /// Upstream's policy, all of which the role has to allow.
    pub covers: Option<Inputs>,
}

/// What the areas have looked at and found so far.
#[derive(Default)]
pub(crate) struct Judged {
    pub(crate) report: Report,
}

impl Judged {
    /// Records that something was judged, such as `Ingress shop/web`.
    pub(crate) fn subject(&mut self, name: impl Into<String>) {
        self.report.judged.push(name.into());
    }

    pub(crate) fn push(&mut self, finding: Finding) {
        self.report.findings.push(finding);
    }

    pub(crate) fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.report.findings.extend(findings);
    }

    pub(crate) fn table(&mut self, table: Table) {
        self.report.tables.push(table);
    }

    /// Adds a field to the JSON object.
    pub(crate) fn field(&mut self, name: &str, value: serde_json::Value) {
        self.report.extra.insert(name.to_owned(), value);
    }
}

/// Judges everything among the inputs. Finding nothing to judge is never a pass.
pub fn check(inputs: &Inputs, options: &CheckOptions) -> Result<Report, Vec<InputError>> {
    let mut report = judge(inputs, options)?;
    report.findings.extend(unread(inputs));
    if report.judged.is_empty() && report.findings.iter().all(|finding| finding.severity < Severity::Unknown) {
        let help = "give IAM policies, Kubernetes manifests, Terraform, or a kOps or HyperShift cluster; \
                    `--verbose` lists what was passed over";
        report.findings.push(Finding::new("nothing-judged", Severity::Unknown, "found nothing to judge").help(help));
    }
    Ok(report)
}

/// What every area makes of what was read. Bad input is reported for all of them at once.
pub(crate) fn judge(inputs: &Inputs, options: &CheckOptions) -> Result<Report, Vec<InputError>> {
    let mut judged = Judged::default();
    let mut errors = Vec::new();
    for area in [controller::check, covers::check, policy::check, rbac::check, aks::check, network::check] {
        for error in area(inputs, options, &mut judged).err().unwrap_or_default() {
            if !errors.contains(&error) {
                errors.push(error);
            }
        }
    }
    if errors.is_empty() { Ok(judged.report) } else { Err(errors) }
}

/// A *cannot tell* for each thing that may bear on a verdict and could not be read.
pub(crate) fn unread(inputs: &Inputs) -> Vec<Finding> {
    let finding = |unread: &Unread| {
        let mut finding = Finding::new("unread-input", Severity::Unknown, &unread.reason).at(&unread.span, "");
        finding.help.extend(unread.help.clone());
        finding
    };
    inputs.unread.iter().map(finding).collect()
}
