//! Certificates.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Operation;
use super::ids::Ids;
use crate::port::acm::{self, *};
use crate::port::{Location, Pairs, Result, Service};

pub(super) struct Acm {
    location: Arc<Location>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    ids: Ids,
    certificates: BTreeMap<String, (Certificate, Pairs)>,
}

impl Acm {
    pub(super) fn new(location: &Arc<Location>) -> Self {
        Self { location: location.clone(), state: Mutex::default() }
    }

    fn read<T>(&self, operation: &'static str, arn: &str, read: impl FnOnce(&(Certificate, Pairs)) -> T) -> Result<T> {
        self.state.lock().certificates.get(arn).map(read).ok_or_else(|| {
            Operation(Service::Acm, operation)
                .refuse("ResourceNotFoundException", format!("Could not find certificate {arn}."))
        })
    }
}

#[async_trait::async_trait]
impl acm::Acm for Acm {
    async fn list_certificates(&self, request: ListCertificates) -> Result<Vec<String>> {
        let statuses = request.certificate_statuses;
        let issued = statuses.is_empty() || statuses.iter().any(|status| status == "ISSUED");
        Ok(self.state.lock().certificates.keys().filter(|_| issued).cloned().collect())
    }

    async fn describe_certificate(&self, request: DescribeCertificate) -> Result<Certificate> {
        self.read("DescribeCertificate", &request.certificate_arn, |(certificate, _)| certificate.clone())
    }

    async fn list_tags_for_certificate(&self, request: ListTagsForCertificate) -> Result<Pairs> {
        self.read("ListTagsForCertificate", &request.certificate_arn, |(_, tags)| tags.clone())
    }

    async fn import_certificate(&self, request: ImportCertificate) -> Result<String> {
        let mut state = self.state.lock();
        let arn = request
            .wanted_arn
            .unwrap_or_else(|| self.location.arn("acm", &format!("certificate/{}", state.ids.uuid())));
        let certificate = Certificate {
            arn: arn.clone(),
            subject_alternative_names: request.subject_alternative_names,
            certificate_authority_arn: None,
        };
        state.certificates.insert(arn.clone(), (certificate, request.tags));
        Ok(arn)
    }
}
