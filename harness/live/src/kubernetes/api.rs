//! Requests to an API server, and where each kind is served.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use http::Method;
use http::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use kube::config::{KubeConfigOptions, Kubeconfig};
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use seatrial_provision::port::cluster::{Kind, User};
use seatrial_provision::port::{PortError, Result};
use serde_json::{Value, json};

use crate::error::{BackendError, causes};
use crate::wait::ANSWER;

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

/// How a kind is served.
#[derive(Debug, Clone)]
pub(super) struct Resource {
    root: String,
    plural: String,
    pub(super) namespaced: bool,
    /// False for a review, which is answered and forgotten.
    pub(super) stored: bool,
}

impl Resource {
    pub(super) fn collection(&self, namespace: Option<&str>) -> String {
        match namespace.filter(|_| self.namespaced) {
            Some(namespace) => {
                format!("{}/namespaces/{}/{}", self.root, utf8_percent_encode(namespace, SEGMENT), self.plural)
            }
            None => format!("{}/{}", self.root, self.plural),
        }
    }

    pub(super) fn object(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.collection(Some(namespace)), utf8_percent_encode(name, SEGMENT))
    }
}

/// A client. Its clones share a connection pool, what was discovered and the count of calls.
#[derive(Clone)]
pub(crate) struct Api {
    client: kube::Client,
    url: String,
    pub(crate) kubeconfig: Arc<Path>,
    impersonation: Vec<(HeaderName, HeaderValue)>,
    discovered: Arc<Mutex<HashMap<(String, String), Resource>>>,
    calls: Arc<AtomicU64>,
}

impl Api {
    /// Reads that one file: never `KUBECONFIG`, nor the user's own.
    pub(crate) async fn from_kubeconfig(path: &Path) -> std::result::Result<Self, BackendError> {
        crate::install_crypto();
        let unusable = |error: &dyn std::error::Error| {
            BackendError::new(format!("cannot use the kubeconfig `{}`: {}", path.display(), causes(error)))
        };
        let file = Kubeconfig::read_from(path).map_err(|error| unusable(&error))?;
        let options = KubeConfigOptions::default();
        let mut config =
            kube::Config::from_custom_kubeconfig(file, &options).await.map_err(|error| unusable(&error))?;
        if matches!(config.cluster_url.host(), Some("127.0.0.1" | "localhost" | "[::1]")) {
            // kube takes a proxy from the environment, even for loopback.
            config.proxy_url = None;
        }
        let url = config.cluster_url.to_string();
        let client = kube::Client::try_from(config).map_err(|error| unusable(&error))?;
        Ok(Self {
            client,
            url,
            kubeconfig: path.into(),
            impersonation: Vec::new(),
            discovered: Arc::default(),
            calls: Arc::default(),
        })
    }

    pub(super) fn calls(&self) -> u64 {
        self.calls.load(Ordering::Relaxed)
    }

    /// Such as `v1.34.3`.
    pub(crate) async fn version(&self) -> Result<String> {
        let answer = self.get("/version").await?.unwrap_or_default();
        let version = answer["gitVersion"].as_str().map(str::to_owned);
        version.ok_or_else(|| PortError::Transport(format!("{} is not a Kubernetes API server", self.url)))
    }

    pub(super) fn impersonating(&self, user: &User) -> Result<Self> {
        let headers = user.groups.iter().map(|group| ("impersonate-group", group));
        let impersonation = headers.chain([("impersonate-user", &user.name)]).map(|(header, name)| {
            let value = HeaderValue::from_bytes(name.as_bytes())
                .map_err(|_| PortError::Unsupported(format!("the name {name:?} does not fit in an HTTP header")))?;
            Ok((HeaderName::from_static(header), value))
        });
        Ok(Self { impersonation: impersonation.collect::<Result<_>>()?, ..self.clone() })
    }

    /// `None` when the server does not know the kind.
    pub(super) async fn resource(&self, kind: Kind<'_>) -> Result<Option<Resource>> {
        let key = (kind.api_version.to_owned(), kind.kind.to_owned());
        if let Some(resource) = self.discovered.lock().get(&key) {
            return Ok(Some(resource.clone()));
        }
        let root = match kind.api_version.split_once('/') {
            Some((group, version)) => {
                format!("/apis/{}/{}", utf8_percent_encode(group, SEGMENT), utf8_percent_encode(version, SEGMENT))
            }
            None => format!("/api/{}", utf8_percent_encode(kind.api_version, SEGMENT)),
        };
        let list = self.get(&root).await?.unwrap_or_default();
        let mut discovered = self.discovered.lock();
        for entry in items(&list["resources"]).filter(|entry| !text(&entry["name"]).contains('/')) {
            let resource = Resource {
                root: root.clone(),
                plural: text(&entry["name"]).to_owned(),
                namespaced: entry["namespaced"] == true,
                stored: items(&entry["verbs"]).any(|verb| verb == "get"),
            };
            discovered.insert((key.0.clone(), text(&entry["kind"]).to_owned()), resource);
        }
        Ok(discovered.get(&key).cloned())
    }

    /// For when a CustomResourceDefinition has come or gone.
    pub(super) fn forget_discovery(&self) {
        self.discovered.lock().clear();
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Option<Value>> {
        if_found(self.send(Method::GET, path, "application/json", None).await)
    }

    pub(super) async fn list(&self, path: &str) -> Result<Vec<Value>> {
        let (mut all, mut token) = (Vec::new(), String::new());
        let separator = if path.contains('?') { '&' } else { '?' };
        loop {
            let page = format!("{path}{separator}limit=500&continue={}", utf8_percent_encode(&token, SEGMENT));
            let Some(mut page) = self.get(&page).await? else { return Ok(all) };
            token = text(&page["metadata"]["continue"]).to_owned();
            if let Some(Value::Array(objects)) = page.get_mut("items") {
                all.append(objects);
            }
            if token.is_empty() {
                return Ok(all);
            }
        }
    }

    pub(super) async fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.send(Method::POST, path, "application/json", Some(body)).await
    }

    pub(super) async fn put(&self, path: &str, body: &Value) -> Result<Value> {
        self.send(Method::PUT, path, "application/json", Some(body)).await
    }

    /// A server-side apply.
    pub(super) async fn apply(&self, path: &str, body: &Value) -> Result<Value> {
        let path = format!("{path}?fieldManager=seatrial-apply&force=true");
        self.send(Method::PATCH, &path, "application/apply-patch+yaml", Some(body)).await
    }

    pub(super) async fn merge(&self, path: &str, patch: &Value) -> Result<Value> {
        self.patch(path, "merge", patch).await
    }

    pub(super) async fn patch(&self, path: &str, strategy: &str, patch: &Value) -> Result<Value> {
        self.send(Method::PATCH, path, &format!("application/{strategy}-patch+json"), Some(patch)).await
    }

    /// At once: the nodes of a scenario have no kubelet that would end a pod's grace period.
    pub(super) async fn delete(&self, path: &str) -> Result<()> {
        let options = json!({ "gracePeriodSeconds": 0, "propagationPolicy": "Background" });
        if_found(self.send(Method::DELETE, path, "application/json", Some(&options)).await).map(drop)
    }

    async fn send(&self, method: Method, path: &str, content_type: &str, body: Option<&Value>) -> Result<Value> {
        let silent = |why: String| PortError::Transport(format!("the API server at {} {why}", self.url));
        let mut request = http::Request::builder().method(method).uri(path).header(CONTENT_TYPE, content_type);
        for (name, value) in &self.impersonation {
            request = request.header(name, value);
        }
        let request = request
            .body(body.map(Value::to_string).unwrap_or_default().into_bytes())
            .map_err(|error| PortError::kubernetes(400, "BadRequest", error.to_string()))?;
        self.calls.fetch_add(1, Ordering::Relaxed);
        match tokio::time::timeout(ANSWER, self.client.request_text(request)).await {
            Ok(Ok(text)) => Ok(serde_json::from_str(&text).unwrap_or(Value::String(text))),
            // Neither says anything about the request, so a scenario must not take it for a refusal.
            Ok(Err(kube::Error::Api(status))) if status.code == 401 || status.code >= 500 => {
                Err(silent(format!("answered {}: {}", status.code, status.message)))
            }
            Ok(Err(kube::Error::Api(status))) => {
                Err(PortError::kubernetes(status.code, &status.reason, status.message))
            }
            Ok(Err(error)) => Err(silent(format!("does not answer: {}", causes(&error)))),
            Err(_) => Err(silent(format!("did not answer in {} s", ANSWER.as_secs()))),
        }
    }
}

/// Turns a 404 into `None`.
pub(super) fn if_found<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(PortError::Refused(refusal)) if refusal.status == 404 => Ok(None),
        answer => answer.map(Some),
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map(Vec::as_slice).unwrap_or_default().iter()
}
