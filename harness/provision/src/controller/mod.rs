//! The reference AWS Load Balancer Controller.
