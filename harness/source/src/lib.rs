//! Spans, and the one value tree that every reader produces. Any node of it can be unknown.

mod digest;
mod error;
mod json;
mod limits;
mod lines;
mod partition;
mod path;
mod placeholder;
mod span;
mod tree;
mod unknown;
mod yaml;

pub use digest::{Digest, Digester};
pub use error::InputError;
pub use json::{parse_json, parse_json_stream, parse_json_within};
pub use partition::Partition;
pub use path::{fold, or_current};
pub use placeholder::Placeholders;
pub use span::{File, Span};
pub use tree::{Entry, Node, Size, Value};
pub use unknown::{Meaning, Part, Symbol, Unknown};
pub use yaml::parse_yaml;
