//! The network models, through their public interface.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a helper that cannot go on fails its test")]

mod aks;
mod balancer;
mod comparison;
mod hypershift;
mod kops;
mod pattern;
mod service;
mod support;
mod validator;
