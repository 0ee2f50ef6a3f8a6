//! IAM policies by themselves.
