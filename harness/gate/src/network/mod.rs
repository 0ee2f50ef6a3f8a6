//! Who can reach the clusters among the inputs.

mod diff;
mod mermaid;
mod reach;

use seatrial_inputs::Inputs;
use seatrial_network::service::{ApiServer, SOURCE_RANGES_ANNOTATION};
use seatrial_network::{Exposure, Fault, Weight, hypershift, kops};
use seatrial_report::{Finding, Severity};
use seatrial_source::{InputError, Span};

pub(crate) use diff::diff;
pub use reach::{Reach, reach};

use crate::{CheckOptions, Judged};

/// The clusters of every kind that some inputs describe.
struct Clusters<'a> {
    kops: Vec<kops::Cluster>,
    hosted: Vec<hypershift::Cluster<'a>>,
    aks: Vec<Exposure>,
}

impl<'a> Clusters<'a> {
    fn read(inputs: &'a Inputs, server: ApiServer) -> Result<Self, Vec<InputError>> {
        let nodes = Vec::from_iter(inputs.objects.iter().map(|object| &object.node));
        match (kops::clusters(&nodes), hypershift::clusters(&nodes, server)) {
            (Ok(kops), Ok(hosted)) => Ok(Self { kops, hosted, aks: crate::aks::exposures(inputs) }),
            (kops, hosted) => Err(kops.err().into_iter().chain(hosted.err()).collect()),
        }
    }

    fn exposures(&self) -> impl Iterator<Item = &Exposure> {
        let kops = self.kops.iter().map(|cluster| &cluster.exposure);
        kops.chain(self.hosted.iter().map(|cluster| &cluster.exposure)).chain(&self.aks)
    }
}

pub(crate) fn check(inputs: &Inputs, options: &CheckOptions, judged: &mut Judged) -> Result<(), Vec<InputError>> {
    let server = api_server(options);
    for exposure in Clusters::read(inputs, server)?.exposures() {
        judged.subject(&exposure.object);
        judged.extend(findings(exposure));
    }
    for service in inputs.objects.iter().filter(|object| object.is("", "Service")) {
        if let Some(faults) = server.faults(&service.node) {
            let name = service.to_string();
            if faults.iter().any(|fault| fault.weight == Weight::Invalid) {
                judged.report.findings.retain(|found| !is_refusal_of_ranges(found, service.span()));
            }
            judged.extend(faults.iter().map(|fault| finding(fault, &name)));
            if !judged.report.judged.contains(&name) {
                judged.subject(name);
            }
        }
    }
    Ok(())
}

/// Playing the controller meets the same refusal, but not the entry that causes it.
fn is_refusal_of_ranges(finding: &Finding, service: &Span) -> bool {
    let is_within = |span: &Span| span.file() == service.file() && service.range().contains(&span.range().start);
    finding.rule == "invalid-manifest"
        && finding.location.as_ref().is_some_and(|label| is_within(&label.span))
        && ["LoadBalancerSourceRanges", SOURCE_RANGES_ANNOTATION].iter().any(|path| finding.message.contains(path))
}

/// A version that cannot be read is reported where RBAC is judged.
fn api_server(options: &CheckOptions) -> ApiServer {
    let minor = |version: &str| version.split(['.', '-', '+']).nth(1)?.parse().ok();
    options.kubernetes_version.as_deref().and_then(minor).map(ApiServer::release).unwrap_or_default()
}

fn findings(exposure: &Exposure) -> impl Iterator<Item = Finding> {
    exposure.faults.iter().map(|fault| finding(fault, &exposure.object))
}

fn finding(fault: &Fault, object: &str) -> Finding {
    let severity = match fault.weight {
        Weight::Note => Severity::Note,
        Weight::Warning => Severity::Warning,
        Weight::Unknown => Severity::Unknown,
        Weight::Error | Weight::Invalid => Severity::Error,
    };
    let mut finding = Finding::new(fault.rule, severity, &fault.message).at(&fault.span, "").object(object);
    finding.notes.extend(fault.note.clone());
    finding.help.extend(fault.help.clone());
    finding
}
