//! The Query protocol of ELB, EC2 and STS: from flat names such as `Tags.member.1.Key` to nested parameters.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::port::Service;

/// No API nests this deep, and the bound keeps a hostile name from exhausting the stack.
const DEPTH: usize = 24;

/// Parameters that cannot be read in just one way.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the parameter `{0}` is repeated, malformed, or at odds with another")]
pub struct QueryError(String);

#[derive(Default)]
enum Tree {
    #[default]
    Empty,
    Text(String),
    Fields(BTreeMap<String, Tree>),
    Items(BTreeMap<u32, Tree>),
}

/// Nests the parameters of a call, under the names of AWS's API model. Every value stays a string.
pub fn decode<K: AsRef<str>, V: Into<String>>(
    service: Service,
    pairs: impl IntoIterator<Item = (K, V)>,
) -> Result<Value, QueryError> {
    let mut root = Tree::Fields(BTreeMap::new());
    for (name, value) in pairs {
        let name = name.as_ref();
        match place(&mut root, service, name) {
            Some(slot @ Tree::Empty) => *slot = Tree::Text(value.into()),
            _ => return Err(QueryError(name.to_owned())),
        }
    }
    Ok(root.into())
}

fn place<'a>(mut tree: &'a mut Tree, service: Service, name: &str) -> Option<&'a mut Tree> {
    let parts: Vec<&str> = name.split('.').filter(|part| *part != "member").collect();
    if parts.len() > DEPTH {
        return None;
    }
    let index = |at: usize| parts.get(at)?.parse::<u32>().ok();
    for (at, part) in parts.iter().enumerate() {
        if matches!(tree, Tree::Empty) {
            *tree = if index(at).is_some() { Tree::Items(BTreeMap::new()) } else { Tree::Fields(BTreeMap::new()) };
        }
        tree = match (tree, index(at)) {
            (Tree::Items(items), Some(index)) => items.entry(index).or_default(),
            (Tree::Fields(fields), None) => {
                let name =
                    if service == Service::Ec2 { ec2_name(part, index(at + 1).is_some()) } else { (*part).into() };
                fields.entry(name).or_default()
            }
            _ => return None,
        };
    }
    Some(tree)
}

/// EC2's wire names are not always its model's, and name a list in the singular.
fn ec2_name(wire: &str, list: bool) -> String {
    match (wire, list) {
        ("GroupDescription", _) => "Description".into(),
        ("ResourceId", true) => "Resources".into(),
        ("Groups", true) => "UserIdGroupPairs".into(),
        (_, true) if !wire.ends_with('s') => format!("{wire}s"),
        _ => wire.into(),
    }
}

impl From<Tree> for Value {
    fn from(tree: Tree) -> Self {
        match tree {
            Tree::Empty => Self::Null,
            Tree::Text(text) => text.into(),
            Tree::Fields(fields) => fields.into_iter().collect(),
            Tree::Items(items) => items.into_values().collect(),
        }
    }
}
