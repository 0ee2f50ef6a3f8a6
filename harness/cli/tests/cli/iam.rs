//! `iam eval`.
