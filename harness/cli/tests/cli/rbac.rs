//! `rbac`.
