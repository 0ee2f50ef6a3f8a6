//! AWS IAM policies: grammar, evaluation and exact comparison.
//!
//! ```
//! use seatrial_iam::{Decision, Policy, PolicyKind, PolicySet, Request};
//!
//! let text = r#"{"Statement": {"Effect": "Allow", "Action": "ec2:Describe*", "Resource": "*"}}"#;
//! let policies = PolicySet::from(Policy::from_json("policy.json", text, PolicyKind::Identity).unwrap());
//! assert_eq!(policies.decide(&Request::new("ec2:DescribeSubnets", "*")), Decision::Allow);
//! ```

mod blank;
mod catalog;
mod compare;
mod condition;
mod decide;
mod explain;
mod fill;
mod implied;
mod index;
mod kind;
mod lint;
mod listed;
mod managed;
mod operator;
mod parse;
mod pattern;
mod policy;
mod principal;
mod request;
mod scalar;
mod statement;
mod text;
pub mod trust;
mod trustee;
mod truth;

pub use catalog::AccessLevel;
pub use compare::{Comparison, Difference, Excess, beyond, compare};
pub use decide::{Decision, PolicySet};
pub use explain::{Cited, Explanation, NearMiss};
pub use kind::PolicyKind;
pub use lint::{Lint, LintKind, Quota};
pub use managed::ManagedPolicy;
pub use policy::Policy;
pub use principal::Principal;
pub use request::Request;
pub use text::HOLE;
pub use truth::Doubt;
