//! Kubernetes RBAC without a cluster.
