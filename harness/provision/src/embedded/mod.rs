//! An AWS account and a Kubernetes cluster in memory.
