//! Certificate Manager.

use std::sync::Arc;

use aws_sdk_acm::Client;
use aws_sdk_acm::primitives::Blob;
use aws_sdk_acm::types::{Filters, KeyAlgorithm, Tag};
use seatrial_provision::port::acm::*;
use seatrial_provision::port::{Location, Pairs, PortError, Result, Service};

use super::ledger::Created;
use super::{Endpoint, Ledger, some};

pub(super) struct Port {
    client: Client,
    ledger: Arc<Ledger>,
}

impl Port {
    pub(super) fn new(endpoint: &Endpoint, location: &Location, ledger: &Arc<Ledger>) -> Self {
        Self { client: Client::new(&endpoint.config(Service::Acm, location)), ledger: ledger.clone() }
    }

    pub(super) async fn undo(&self, arn: &str) -> Result<()> {
        send!(Acm, DeleteCertificate, self.client.delete_certificate().certificate_arn(arn)).map(drop)
    }
}

#[async_trait::async_trait]
impl Acm for Port {
    async fn list_certificates(&self, request: ListCertificates) -> Result<Vec<String>> {
        // Without this, only certificates with an RSA key of up to 2048 bits are listed.
        let key_types = KeyAlgorithm::values().iter().map(|name| (*name).into()).collect();
        let statuses = request.certificate_statuses.iter().map(|status| status.as_str().into()).collect();
        let call = self.client.list_certificates().set_certificate_statuses(some(statuses));
        let call = call.includes(Filters::builder().set_key_types(Some(key_types)).build());
        let summaries =
            send!(pages Acm, ListCertificates, call)?.into_iter().filter_map(|page| page.certificate_summary_list);
        Ok(summaries.flatten().filter_map(|summary| summary.certificate_arn).collect())
    }

    async fn describe_certificate(&self, request: DescribeCertificate) -> Result<Certificate> {
        let call = self.client.describe_certificate().certificate_arn(&request.certificate_arn);
        let detail = send!(Acm, DescribeCertificate, call)?.certificate;
        let (names, authority) = detail
            .map(|detail| (detail.subject_alternative_names, detail.certificate_authority_arn))
            .unwrap_or_default();
        Ok(Certificate {
            arn: request.certificate_arn,
            subject_alternative_names: names.unwrap_or_default(),
            certificate_authority_arn: authority,
        })
    }

    async fn list_tags_for_certificate(&self, request: ListTagsForCertificate) -> Result<Pairs> {
        let call = self.client.list_tags_for_certificate().certificate_arn(request.certificate_arn);
        let answer = send!(Acm, ListTagsForCertificate, call)?;
        Ok(answer.tags().iter().map(|tag| (tag.key(), tag.value().unwrap_or_default())).collect())
    }

    async fn import_certificate(&self, request: ImportCertificate) -> Result<String> {
        let (certificate, key) = self_signed(request.subject_alternative_names)
            .map_err(|error| PortError::Unsupported(format!("cannot make a certificate for these names: {error}")))?;
        let tags = request.tags.iter().filter_map(|(key, value)| Tag::builder().key(key).value(value).build().ok());
        let call = self.client.import_certificate().certificate(Blob::new(certificate)).private_key(Blob::new(key));
        let arn =
            send!(Acm, ImportCertificate, call.set_tags(some(tags.collect())))?.certificate_arn.unwrap_or_default();
        self.ledger.note(Created::Certificate(arn.clone()));
        Ok(arn)
    }
}

/// A certificate and its key, as PEM.
fn self_signed(names: Vec<String>) -> std::result::Result<(String, String), rcgen::Error> {
    let common_name = names.first().cloned().unwrap_or_else(|| "unnamed.invalid".into());
    let mut params = rcgen::CertificateParams::new(names)?;
    params.distinguished_name.push(rcgen::DnType::CommonName, common_name);
    let key = rcgen::KeyPair::generate()?;
    Ok((params.self_signed(&key)?.pem(), key.serialize_pem()))
}
