//! Identities that a cloud maps onto Kubernetes' users, groups and roles.

use seatrial_source::{Digest, Node, Span, Unknown};

/// One thing that an identity is given.
#[derive(Debug, Clone)]
pub struct Mapping {
    pub holder: Holder,
    pub gets: Gets,
    /// What gives it, such as ``access entry `aws_eks_access_entry.ci` ``.
    pub through: String,
    pub span: Span,
    /// Why it may not hold.
    pub doubt: Option<Unknown>,
}

#[derive(Debug, Clone)]
pub enum Holder {
    /// An IAM principal, by its ARN. A role's has no path.
    Principal(Node),
    Group(Node),
}

#[derive(Debug, Clone)]
pub enum Gets {
    /// Not even what a binding gives a user who is called by its ARN.
    Nothing,
    User(Node),
    Group(Node),
    /// One of EKS's access policies, by its ARN, in one namespace or pattern of them, or in the whole cluster.
    Policy {
        arn: Node,
        namespace: Option<Node>,
    },
    /// The ClusterRole `cluster-admin`.
    Administration,
}

impl Holder {
    pub fn name(&self) -> &Node {
        let (Self::Principal(name) | Self::Group(name)) = self;
        name
    }
}

impl Mapping {
    /// Equal for two that give the same to the same holder, wherever they are written.
    pub fn digest(&self) -> Option<Digest> {
        let (kind, nodes) = match &self.gets {
            Gets::Nothing => ("nothing", Vec::new()),
            Gets::User(name) => ("user", vec![name]),
            Gets::Group(name) => ("group", vec![name]),
            Gets::Policy { arn, namespace } => ("policy", [arn].into_iter().chain(namespace).collect()),
            Gets::Administration => ("administration", Vec::new()),
        };
        let parts =
            nodes.into_iter().chain([self.holder.name()]).map(Node::digest).chain(self.doubt.iter().map(Unknown::id));
        parts.chain([Some(Digest::of([kind]))]).collect::<Option<Vec<_>>>().map(Digest::of)
    }
}
