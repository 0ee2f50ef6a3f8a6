//! The one HTTP client under every AWS port. It counts what goes over the wire.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector as Tcp;
use hyper_util::rt::TokioExecutor;
use parking_lot::Mutex;
use seatrial_provision::port::Service;

use super::elbv2::Spelling;
use crate::error::causes;
use crate::wait::ANSWER;

#[derive(Debug, Clone)]
pub(super) struct Wire {
    client: Client<HttpsConnector<Tcp>, Full<Bytes>>,
    calls: Arc<Mutex<BTreeMap<Service, u64>>>,
}

impl Wire {
    pub(super) fn new(tls: bool) -> std::io::Result<Self> {
        let provider = crate::install_crypto();
        let builder = if tls {
            HttpsConnectorBuilder::new().with_provider_and_native_roots(provider)?
        } else {
            let config =
                rustls::ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions();
            let no_roots =
                config.map_err(std::io::Error::other)?.with_root_certificates(rustls::RootCertStore::empty());
            HttpsConnectorBuilder::new().with_tls_config(no_roots.with_no_client_auth())
        };
        // No call is retried, so none may meet a connection that the server has just closed.
        let client = Client::builder(TokioExecutor::new())
            .pool_max_idle_per_host(0)
            .build(builder.https_or_http().enable_http1().build());
        Ok(Self { client, calls: Arc::default() })
    }

    /// How many calls the service has answered.
    pub(super) fn calls(&self, service: Service) -> u64 {
        self.calls.lock().get(&service).copied().unwrap_or_default()
    }

    /// The whole answer, or why none came.
    pub(super) async fn send(
        &self,
        service: Service,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<Bytes>, String> {
        let server = request.uri().authority().map(ToString::to_string).unwrap_or_default();
        let exchange = async {
            let answer = self.client.request(request.map(Full::new)).await.map_err(|error| causes(&error))?;
            let (head, body) = answer.into_parts();
            let body = body.collect().await.map_err(|error| causes(&error))?.to_bytes();
            Ok(http::Response::from_parts(head, body))
        };
        let answer = tokio::time::timeout(ANSWER, exchange).await;
        let answer = answer.unwrap_or_else(|_| Err(format!("waited {} s", ANSWER.as_secs())));
        let answer = answer.map_err(|why| format!("the AWS emulator at {server} does not answer: {why}"))?;
        *self.calls.lock().entry(service).or_default() += 1;
        Ok(answer)
    }
}

/// The wire as one SDK client sees it.
#[derive(Debug, Clone)]
pub(super) struct Connector {
    pub(super) wire: Wire,
    pub(super) spelling: Spelling,
    pub(super) service: Service,
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let Self { wire, spelling, service } = self.clone();
        HttpConnectorFuture::new(async move {
            let request = request.try_into_http1x().map_err(|error| ConnectorError::user(error.into()))?;
            let request =
                request.map(|body| spelling.outward(Bytes::copy_from_slice(body.bytes().unwrap_or_default())));
            let answer = wire.send(service, request).await.map_err(|why| ConnectorError::io(why.into()))?;
            HttpResponse::try_from(answer.map(|body| SdkBody::from(spelling.inward(body))))
                .map_err(|error| ConnectorError::other(error.into(), None))
        })
    }
}
