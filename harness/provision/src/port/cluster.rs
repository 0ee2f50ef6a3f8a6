//! A Kubernetes API server. Objects are plain JSON, so custom resources need no types.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;

use super::Result;

/// A stored object. It is shared, so that listing in memory copies nothing.
pub type Object = Arc<Value>;

/// A kind of object, at the version in which it is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kind<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
}

impl Kind<'static> {
    pub const CONFIG_MAP: Self = Self::new("v1", "ConfigMap");
    pub const EVENT: Self = Self::new("v1", "Event");
    pub const NAMESPACE: Self = Self::new("v1", "Namespace");
    pub const NODE: Self = Self::new("v1", "Node");
    pub const POD: Self = Self::new("v1", "Pod");
    pub const SECRET: Self = Self::new("v1", "Secret");
    pub const SERVICE: Self = Self::new("v1", "Service");
    pub const SERVICE_ACCOUNT: Self = Self::new("v1", "ServiceAccount");
    pub const INGRESS: Self = Self::new("networking.k8s.io/v1", "Ingress");
    pub const INGRESS_CLASS: Self = Self::new("networking.k8s.io/v1", "IngressClass");
    pub(crate) const INGRESS_CLASS_PARAMS: Self = Self::new("elbv2.k8s.aws/v1beta1", "IngressClassParams");
    pub const TARGET_GROUP_BINDING: Self = Self::new("elbv2.k8s.aws/v1beta1", "TargetGroupBinding");
    pub(crate) const GATEWAY: Self = Self::new("gateway.networking.k8s.io/v1", "Gateway");

    /// The one of [`GATEWAY_KINDS`] with this group and name.
    pub fn of_gateways(group: &str, name: &str) -> Option<Self> {
        GATEWAY_KINDS.into_iter().find(|it| it.kind == name && it.api_version.strip_suffix("/v1") == Some(group))
    }
}

pub const GATEWAY_API: &str = "gateway.networking.k8s.io";
/// The group of the controller's own settings for Gateways.
pub const GATEWAY_SETTINGS: &str = "gateway.k8s.aws";

/// What Gateways are made from.
pub const GATEWAY_KINDS: [Kind<'static>; 12] = {
    const fn standard(kind: &str) -> Kind<'_> {
        Kind::new(Kind::GATEWAY.api_version, kind)
    }
    const fn own(kind: &str) -> Kind<'_> {
        Kind::new("gateway.k8s.aws/v1", kind)
    }
    [
        Kind::GATEWAY,
        standard("GatewayClass"),
        standard("ListenerSet"),
        standard("ReferenceGrant"),
        standard("HTTPRoute"),
        standard("GRPCRoute"),
        standard("TCPRoute"),
        standard("UDPRoute"),
        standard("TLSRoute"),
        own("LoadBalancerConfiguration"),
        own("TargetGroupConfiguration"),
        own("ListenerRuleConfiguration"),
    ]
};

impl<'a> Kind<'a> {
    pub const fn new(api_version: &'a str, kind: &'a str) -> Self {
        Self { api_version, kind }
    }

    /// The kind that an object says it is.
    pub fn of(object: &'a Value) -> Self {
        let text = |key| field(object, key).as_str().unwrap_or_default();
        Self::new(text("apiVersion"), text("kind"))
    }
}

/// As `object[key]`. An object has few keys, and comparing them all costs less than hashing one.
fn field<'a>(object: &'a Value, key: &str) -> &'a Value {
    object.as_object().into_iter().flatten().find(|(name, _)| *name == key).map_or(&Value::Null, |(_, value)| value)
}

pub(crate) fn metadata<'a>(object: &'a Value, key: &str) -> &'a Value {
    field(field(object, "metadata"), key)
}

pub(crate) fn name(object: &Value) -> &str {
    metadata(object, "name").as_str().unwrap_or_default()
}

pub(crate) fn namespace(object: &Value) -> &str {
    metadata(object, "namespace").as_str().unwrap_or_default()
}

/// Who makes a request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
}

/// What a ServiceAccount's token says.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Claims {
    pub iss: String,
    pub sub: String,
    pub aud: Vec<String>,
}

impl Claims {
    /// Reads a JSON Web Token. The signature is not verified.
    pub fn of(token: &str) -> Option<Self> {
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()
    }
}

/// The verbs of an API server. The namespace of a cluster-scoped object is empty.
#[async_trait::async_trait]
pub trait Cluster: Send + Sync {
    async fn get(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Result<Option<Object>>;

    /// By namespace, then name. Without a namespace, from all of them.
    async fn list(&self, kind: Kind<'_>, namespace: Option<&str>) -> Result<Vec<Object>>;

    /// A POST: the name must be free.
    async fn create(&self, object: Value) -> Result<Object>;

    /// As `kubectl apply`: creates the object or replaces what was last applied, and keeps its UID, status,
    /// finalizers and allocated node ports.
    async fn apply(&self, object: Value) -> Result<Object>;

    /// A JSON merge patch. An object that is being deleted goes when its last finalizer does.
    async fn patch(&self, kind: Kind<'_>, namespace: &str, name: &str, patch: Value) -> Result<()>;

    /// A JSON merge patch of the `status` subresource; the patch has `status` as its one key.
    async fn patch_status(&self, kind: Kind<'_>, namespace: &str, name: &str, patch: Value) -> Result<()>;

    /// An object with finalizers stays, with a `deletionTimestamp`. Deleting what is not there succeeds.
    async fn delete(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Result<()>;

    /// A TokenRequest for a ServiceAccount.
    async fn token(&self, namespace: &str, service_account: &str, audience: &str) -> Result<String>;

    /// The same cluster, as another user and under RBAC.
    fn acting_as(&self, user: &User) -> Result<Arc<dyn Cluster>>;
}
