//! The controller: `check`, `trace` and `iam least`.
