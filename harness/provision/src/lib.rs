//! The reference load balancer controller, the ports it calls, the guard that enforces IAM on them, and the embedded
//! back end.

pub mod controller;
pub mod embedded;
pub mod guard;
pub mod port;
pub mod surroundings;
