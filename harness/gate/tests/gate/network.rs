//! Who can reach a cluster.
