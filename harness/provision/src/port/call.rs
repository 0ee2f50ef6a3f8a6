//! The neutral form of a call.

use std::sync::Arc;

/// An AWS service that has a port.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Service {
    Elbv2,
    Ec2,
    Acm,
    Wafv2,
    WafRegional,
    Shield,
    Tagging,
    Iam,
    Sts,
}

impl Service {
    /// What stands before the colon in its IAM actions.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Elbv2 => "elasticloadbalancing",
            Self::Ec2 => "ec2",
            Self::Acm => "acm",
            Self::Wafv2 => "wafv2",
            Self::WafRegional => "waf-regional",
            Self::Shield => "shield",
            Self::Tagging => "tag",
            Self::Iam => "iam",
            Self::Sts => "sts",
        }
    }
}

/// A service, an operation and its parameters, whoever made the call.
pub struct Call<'a> {
    pub service: Service,
    pub operation: &'a str,
    params: &'a (dyn Fn() -> serde_json::Value + Sync),
}

impl<'a> Call<'a> {
    /// The parameters are built on demand, because most calls are reads that IAM judges by name alone.
    pub fn new(service: Service, operation: &'a str, params: &'a (dyn Fn() -> serde_json::Value + Sync)) -> Self {
        Self { service, operation, params }
    }

    /// The parameters, nested as in AWS's API model and under its names. An absent one is missing or null.
    pub(crate) fn params(&self) -> serde_json::Value {
        (self.params)()
    }
}

/// Sees each call before the service does, and may stop it.
#[async_trait::async_trait]
pub trait Interceptor: Send + Sync {
    /// An error is what the caller gets, and the service never sees the call.
    async fn before(&self, call: &Call<'_>) -> super::Result<()>;
}

pub(super) struct Intercepted<P: ?Sized> {
    pub(super) inner: Arc<P>,
    pub(super) interceptor: Arc<dyn Interceptor>,
}

impl<P: ?Sized> Intercepted<P> {
    pub(super) fn new(inner: &Arc<P>, interceptor: &Arc<dyn Interceptor>) -> Arc<Self> {
        Arc::new(Self { inner: inner.clone(), interceptor: interceptor.clone() })
    }
}
