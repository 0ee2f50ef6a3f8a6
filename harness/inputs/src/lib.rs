//! Reads users' files into typed values that remember where they came from.
//!
//! `store` finds and opens files, `decode` makes text of them, `sniff` says which deserve parsing, and each module of
//! `forms` reads one tool's format. `load` runs these in turn.

mod assembly;
mod conceal;
mod decode;
mod file;
mod forms;
mod inputs;
mod link;
mod load;
mod object;
mod opened;
mod options;
mod policy;
mod resources;
mod sniff;
mod store;
mod terraform;

pub use decode::{decode, read_text};
pub use file::is_input;
pub use inputs::{Inputs, SeenFile, Unread};
pub use load::load;
pub use object::Object;
pub use opened::opened_files;
pub use options::LoadOptions;
pub use policy::{NamedPolicy, Role};
pub use store::Snapshot;
