//! The AWS ports over the official clients.

/// Sends an SDK request, or with `pages` follows it to its end, and maps its error.
macro_rules! send {
    (pages $service:ident, $operation:ident, $request:expr) => {
        $request
            .into_paginator()
            .send()
            .try_collect()
            .await
            .map_err($crate::aws::errors::failed(seatrial_provision::port::Service::$service, stringify!($operation)))
    };
    ($service:ident, $operation:ident, $request:expr) => {
        $request
            .send()
            .await
            .map_err($crate::aws::errors::failed(seatrial_provision::port::Service::$service, stringify!($operation)))
    };
}

mod acm;
mod ec2;
mod elbv2;
mod errors;
mod iam;
mod ledger;
mod undo;
mod wire;

use std::sync::Arc;

use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_sdk_sts::config::retry::RetryConfig;
use aws_sdk_sts::config::timeout::TimeoutConfig;
use aws_sdk_sts::config::{BehaviorVersion, Region, StalledStreamProtectionConfig};
use aws_smithy_runtime_api::client::http::{SharedHttpConnector, http_client_fn};
use aws_types::SdkConfig;
use seatrial_provision::embedded;
use seatrial_provision::port::{Aws, Location, Result, Service};

pub(crate) use ledger::Ledger;
use wire::{Connector, Wire};

use crate::BackendError;

/// The domains of AWS's own endpoints, in every partition.
const REAL_DOMAINS: [&str; 10] = [
    "amazonaws.com",
    "amazonaws.com.cn",
    "amazonaws.eu",
    "amazonwebservices.com.cn",
    "api.aws",
    "on.aws",
    "c2s.ic.gov",
    "sc2s.sgov.gov",
    "cloud.adc-e.uk",
    "csp.hci.ic.gov",
];

/// The URL of an AWS emulator. It is called with dummy credentials, and nothing is read from `~/.aws` or `AWS_*`.
#[derive(Debug, Clone)]
pub struct Endpoint {
    url: String,
    wire: Wire,
    spelling: elbv2::Spelling,
}

impl Endpoint {
    /// Refuses a URL of AWS itself. It makes no call.
    pub fn new(url: &str) -> std::result::Result<Self, BackendError> {
        let uri = url.parse::<http::Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let Some(host) = uri.as_ref().and_then(http::Uri::host).filter(|host| !host.is_empty()) else {
            return Err(BackendError::new(format!("`{url}` is not a URL such as http://127.0.0.1:4566")));
        };
        let host = format!(".{}", host.trim_end_matches('.').to_ascii_lowercase());
        if REAL_DOMAINS.iter().any(|domain| host.ends_with(&format!(".{domain}"))) {
            return Err(BackendError::new(format!("`{url}` is AWS itself; seatrial runs only against emulators")));
        }
        let wire = Wire::new(uri.is_some_and(|uri| uri.scheme_str() == Some("https")))
            .map_err(|error| BackendError::new(format!("cannot load root certificates for `{url}`: {error}")))?;
        Ok(Self { url: url.trim_end_matches('/').to_owned(), wire, spelling: Default::default() })
    }

    /// ELBv2, EC2, ACM, IAM and STS at this endpoint. WAF and Shield are embedded.
    pub(crate) fn ports(&self, location: &Location) -> Aws {
        embedded::account_with(location.clone(), self.served(location, &Arc::default()))
    }

    /// The ports, noting in the ledger what is created through them.
    pub(crate) fn served(&self, location: &Location, ledger: &Arc<Ledger>) -> embedded::Served {
        embedded::Served {
            elbv2: Some(Arc::new(elbv2::Port::new(self, location, ledger))),
            ec2: Some(Arc::new(ec2::Port::new(self, location, ledger))),
            acm: Some(Arc::new(acm::Port::new(self, location, ledger))),
            iam: Some(Arc::new(iam::IamPort::new(self, location, ledger))),
            sts: Some(Arc::new(iam::StsPort::new(self, location))),
        }
    }

    /// Without a slash at its end.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Sends a request as it is, and counts it for the service.
    pub(crate) async fn send(
        &self,
        service: Service,
        request: http::Request<bytes::Bytes>,
    ) -> std::result::Result<http::Response<bytes::Bytes>, String> {
        self.wire.send(service, request).await
    }

    pub(crate) fn calls(&self, service: Service) -> u64 {
        self.wire.calls(service)
    }

    /// The account that the emulator puts us in.
    pub(crate) async fn account(&self) -> Result<String> {
        iam::StsPort::new(self, &Location::default()).account().await
    }

    fn config(&self, service: Service, location: &Location) -> SdkConfig {
        let (wire, spelling) = (self.wire.clone(), self.spelling.clone());
        let connector = SharedHttpConnector::new(Connector { wire, spelling, service });
        SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .endpoint_url(&self.url)
            .region(Region::new(location.region.clone()))
            .credentials_provider(SharedCredentialsProvider::new(credentials(location)))
            .http_client(http_client_fn(move |_, _| connector.clone()))
            // The wire has the one time limit, and a retry would hide an emulator that has died.
            .retry_config(RetryConfig::disabled())
            .timeout_config(TimeoutConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .build()
    }
}

/// LocalStack takes an access key of twelve digits as the account.
fn credentials(location: &Location) -> Credentials {
    Credentials::new(&location.account, "dummy", None, None, "seatrial")
}

/// The SDK sends an empty list as a parameter, which is not the same as none.
fn some<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

#[cfg(test)]
mod tests {
    use super::Endpoint;

    #[rstest::rstest]
    #[case("https://ec2.us-east-1.amazonaws.com", "AWS itself")]
    #[case("https://STS.AmazonAWS.com.:443/", "AWS itself")]
    #[case("https://ec2.cn-north-1.amazonaws.com.cn", "AWS itself")]
    #[case("localhost:4566", "not a URL")]
    #[case("ftp://localhost", "not a URL")]
    fn only_an_emulators_url_is_taken(#[case] url: &str, #[case] complaint: &str) {
        assert!(Endpoint::new(url).unwrap_err().to_string().contains(complaint));
    }
}
