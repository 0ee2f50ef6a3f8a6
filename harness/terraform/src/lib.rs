//! Evaluates Terraform source without a plan or credentials.

mod configuration;
mod files;

pub use configuration::{Configuration, ModuleCall};
pub use files::{FileError, Files};
