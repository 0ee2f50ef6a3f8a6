//! Finds the certificates for an Ingress's hosts.

use std::collections::BTreeSet;

use super::Controller;
use super::annotations::split_list;
use super::failure::{Outcome, invalid};
use super::release::Behaviour;
use crate::port::acm::{DescribeCertificate, ListCertificates, ListTagsForCertificate};

impl Controller {
    /// Every issued certificate is described, whether it matches or not, and one refusal ends it.
    pub(super) async fn discover_certificates(&self, hosts: &BTreeSet<&str>) -> Outcome<Vec<String>> {
        let authorities: Vec<_> = split_list(self.settings.text("allowed-certificate-authority-arns")).collect();
        let mut certificates = Vec::new();
        for certificate_arn in self.issued_certificates().await? {
            let certificate = self.aws.acm.describe_certificate(DescribeCertificate { certificate_arn }).await?;
            let authority = certificate.certificate_authority_arn.as_deref().unwrap_or_default();
            if authorities.is_empty() || authorities.contains(&authority) {
                certificates.push(certificate);
            }
        }
        let mut chosen = BTreeSet::new();
        for host in hosts {
            let matching: Vec<_> = (certificates.iter())
                .filter(|certificate| certificate.subject_alternative_names.iter().any(|name| covers(name, host)))
                .map(|certificate| certificate.arn.clone())
                .collect();
            if matching.is_empty() {
                return invalid!("no certificate found for host: {host}");
            }
            if matching.len() > 1 && !self.settings.has(Behaviour::AttachesEveryMatchingCertificate) {
                return invalid!("multiple certificates found for host: {host}, certARNs: [{}]", matching.join(" "));
            }
            chosen.extend(matching);
        }
        Ok(chosen.into_iter().collect())
    }

    /// With certificate management on, the controller reads every certificate's tags to find its own.
    pub(super) async fn issued_certificates(&self) -> Outcome<Vec<String>> {
        let arns =
            self.aws.acm.list_certificates(ListCertificates { certificate_statuses: vec!["ISSUED".into()] }).await?;
        if self.settings.gate("EnableCertificateManagement") {
            for arn in &arns {
                self.aws.acm.list_tags_for_certificate(ListTagsForCertificate { certificate_arn: arn.clone() }).await?;
            }
        }
        Ok(arns)
    }
}

/// A star stands for exactly one label.
fn covers(name: &str, host: &str) -> bool {
    match name.strip_prefix("*.") {
        Some(parent) => host.split_once('.').is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(parent)),
        None => name.eq_ignore_ascii_case(host),
    }
}

#[cfg(test)]
mod tests {
    #[rstest::rstest]
    #[case("*.example.com", "app.example.com", true)]
    #[case("*.example.com", "a.b.example.com", false)]
    #[case("*.example.com", "example.com", false)]
    #[case("app.example.com", "app.example.com", true)]
    fn a_star_covers_one_label(#[case] name: &str, #[case] host: &str, #[case] expected: bool) {
        assert_eq!(super::covers(name, host), expected);
    }
}
