//! Evaluates Terraform source without a plan or credentials.
//!
//! What cannot be known from the files is an unknown value in that one place, with its reason. The crate opens no
//! file and runs no command: it reads through [`Files`] and [`Remote`].

mod configuration;
mod credentials;
mod eval;
mod files;
mod functions;
mod limits;
mod module;
mod moves;
mod options;
mod parallel;
mod providers;
mod root;
mod roots;
mod syntax;
mod value;
mod version;

pub use configuration::{Configuration, ModuleCall, ModuleInstance, Provider, Resource};
pub use credentials::registry_token;
pub use files::{FileError, Files, NotFetched, Remote, RemoteModule};
pub use moves::{is_under, moved};
pub use options::Options;
pub use providers::eks::module_versions as eks_module_versions;
pub use providers::kubernetes_object;
pub use root::{Root, VariableFiles};
pub use roots::{evaluate, roots};
pub use value::{Reference, Value};
pub use version::{Versions, exact_version, newest_version};
