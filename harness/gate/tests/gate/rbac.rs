//! Kubernetes RBAC.
