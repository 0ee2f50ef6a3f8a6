//! Kubernetes RBAC without a cluster: an authorizer that gives kube-apiserver's answer, in its words.
//!
//! ```
//! use seatrial_rbac::{Authorizer, Decision, Request, User, Version};
//!
//! let cluster = Authorizer::new(Version::default());
//! let request = Request::resource("list", "", "configmaps").in_namespace("kube-system");
//! assert_eq!(cluster.decide(&User::service_account("kube-system", "default"), &request), Decision::Deny);
//! ```

mod admission;
mod aggregation;
pub mod aks;
mod authorizer;
mod bootstrap;
mod compare;
mod danger;
mod decision;
pub mod eks;
mod fill;
mod lint;
mod mapped;
mod mapping;
mod nearest;
mod object;
mod read;
mod refusal;
mod request;
mod resources;
mod rule;
mod text;
mod user;
mod validation;
mod witness;

pub use admission::Write;
pub use authorizer::{Authorizer, Loaded};
pub use bootstrap::Version;
pub use compare::{Change, Changes, compare, compare_mapped};
pub use danger::Danger;
pub use decision::{Decision, Explanation, Grant};
pub use lint::Lint;
pub use mapping::{Gets, Holder, Mapping};
pub use object::{Binding, Object, Role, Subject};
pub use refusal::{Refusal, Rejection, Wording};
pub use request::Request;
pub use resources::Resource;
pub use rule::Rule;
pub use text::Doubt;
pub use user::User;

/// The API group of roles and bindings.
pub const GROUP: &str = "rbac.authorization.k8s.io";
