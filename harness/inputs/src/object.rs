//! Kubernetes-style objects.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use seatrial_source::{Node, Span};

use crate::item::ItemId;

/// Anything with an `apiVersion` and a `kind`: a workload, RBAC, a kOps spec, a custom resource.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// The body of its item, if it is not inert.
    pub node: Arc<Node>,
    /// As [`crate::Item::place`].
    pub place: Arc<Path>,
    /// The Terraform provider that applies it, where that is not the default one.
    pub provider: Option<Arc<str>>,
}

impl Object {
    /// An object from its tree.
    pub fn new(node: Node) -> Self {
        Self { place: Path::new(node.span.file().name()).into(), node: Arc::new(node), provider: None }
    }

    pub fn id(&self) -> ItemId {
        ItemId::of(&self.node)
    }

    /// As the table of kinds has it: `Ingress.networking.k8s.io`, or `Service`.
    pub(crate) fn qualified_kind(&self) -> String {
        [self.kind(), self.group()].join(".").trim_end_matches('.').to_owned()
    }

    /// Such as `networking.k8s.io/v1`.
    pub fn api_version(&self) -> &str {
        self.text(&["apiVersion"])
    }

    /// The API group; empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    /// Such as `Ingress`.
    pub fn kind(&self) -> &str {
        self.text(&["kind"])
    }

    /// Whether it is of this group and kind, in any version.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    /// The namespace, if one is written.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.text(&["metadata", "namespace"])).filter(|namespace| !namespace.is_empty())
    }

    /// The name; empty if it has none.
    pub fn name(&self) -> &str {
        self.text(&["metadata", "name"])
    }

    /// The whole object.
    pub fn span(&self) -> &Span {
        &self.node.span
    }

    fn text(&self, path: &[&str]) -> &str {
        self.node.at(path).and_then(Node::as_str).unwrap_or_default()
    }
}

/// `Ingress shop/web`.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace() {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind(), self.name()),
            None => write!(f, "{} {}", self.kind(), self.name()),
        }
    }
}
