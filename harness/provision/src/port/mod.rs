//! One small typed interface for each service that the controller calls.
//!
//! A request type is named after its operation and serializes to AWS's own parameter names, so a typed call and one
//! decoded from the wire lower to the same [`Call`]. A method returns the whole answer: paging and batch limits are
//! the business of whoever implements it.

/// Declares a port, and lets an [`Interceptor`] stand in front of it.
macro_rules! port {
    ($(#[$doc:meta])* $port:ident { $($(#[$method_doc:meta])* fn $method:ident($request:ident) -> $answer:ty;)* }) => {
        $(#[$doc])*
        #[async_trait::async_trait]
        pub trait $port: Send + Sync {
            $($(#[$method_doc])* async fn $method(&self, request: $request) -> super::Result<$answer>;)*
        }

        #[async_trait::async_trait]
        impl $port for super::call::Intercepted<dyn $port> {
            $(async fn $method(&self, request: $request) -> super::Result<$answer> {
                let params = || serde_json::to_value(&request).unwrap_or_default();
                self.interceptor.before(&super::Call::new(super::Service::$port, stringify!($request), &params)).await?;
                self.inner.$method(request).await
            })*
        }
    };
}

/// Declares plain data that serializes under AWS's names.
macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty),* $(,)? })*) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
            #[serde(rename_all = "PascalCase")]
            pub struct $name { $($(#[$field_doc])* pub $field: $type),* }
        )*
    };
}

pub mod acm;
mod call;
pub mod cluster;
pub mod ec2;
pub mod elbv2;
mod error;
pub mod iam;
pub mod tagging;
pub mod waf;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::SerializeSeq;

use call::Intercepted;
pub use call::{Call, Interceptor, Service};
pub use error::{PortError, Refusal};

/// What a port answers.
pub type Result<T> = std::result::Result<T, PortError>;

/// Tags, or attributes. On the wire they are a list of `Key` and `Value`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Pairs(pub BTreeMap<String, String>);

impl std::ops::Deref for Pairs {
    type Target = BTreeMap<String, String>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl std::ops::DerefMut for Pairs {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Pairs {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

impl serde::Serialize for Pairs {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        #[serde(rename_all = "PascalCase")]
        struct Pair<'a> {
            key: &'a str,
            value: &'a str,
        }
        let mut list = serializer.serialize_seq(Some(self.len()))?;
        self.iter().try_for_each(|(key, value)| list.serialize_element(&Pair { key, value }))?;
        list.end()
    }
}

/// An account and a region.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub account: String,
    pub region: String,
}

impl Default for Location {
    fn default() -> Self {
        Self { account: "123456789012".into(), region: "us-east-1".into() }
    }
}

impl Location {
    /// The partition that holds the region.
    pub fn partition(&self) -> &'static str {
        seatrial_source::Partition::of(&self.region).name
    }

    /// The ARN of a regional resource.
    pub fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{}:{resource}", self.partition(), self.region, self.account)
    }
}

/// One port for each AWS service. Each may be served by a different back end.
#[derive(Clone)]
pub struct Aws {
    pub location: Location,
    pub elbv2: Arc<dyn elbv2::Elbv2>,
    pub ec2: Arc<dyn ec2::Ec2>,
    pub acm: Arc<dyn acm::Acm>,
    pub wafv2: Arc<dyn waf::Wafv2>,
    pub waf_regional: Arc<dyn waf::WafRegional>,
    pub shield: Arc<dyn waf::Shield>,
    pub tagging: Arc<dyn tagging::Tagging>,
    pub iam: Arc<dyn iam::Iam>,
    pub sts: Arc<dyn iam::Sts>,
}

impl Aws {
    /// The same services, with every call shown to the interceptor first.
    pub fn behind(&self, interceptor: &Arc<dyn Interceptor>) -> Self {
        Self {
            location: self.location.clone(),
            elbv2: Intercepted::new(&self.elbv2, interceptor),
            ec2: Intercepted::new(&self.ec2, interceptor),
            acm: Intercepted::new(&self.acm, interceptor),
            wafv2: Intercepted::new(&self.wafv2, interceptor),
            waf_regional: Intercepted::new(&self.waf_regional, interceptor),
            shield: Intercepted::new(&self.shield, interceptor),
            tagging: Intercepted::new(&self.tagging, interceptor),
            iam: Intercepted::new(&self.iam, interceptor),
            sts: Intercepted::new(&self.sts, interceptor),
        }
    }
}
