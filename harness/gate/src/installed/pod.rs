//! What finding a controller's role needs to know of it, whichever controller it is.

use seatrial_iam::PolicySet;
use seatrial_inputs::NamedPolicy;
use seatrial_report::Finding;
use seatrial_source::{Node, Span};

use super::account::Account;

pub(crate) struct Pod {
    /// What declares it.
    pub(crate) span: Option<Span>,
    pub(crate) account: Option<Account>,
    /// The one that upstream's manifests make.
    pub(crate) usual: Account,
    /// Whether a ServiceAccount that names no namespace may be anywhere.
    pub(crate) is_namespace_open: bool,
    /// Where it may be given access keys, and so need no role.
    pub(crate) keys: Option<Span>,
    pub(crate) cluster: Option<Node>,
    pub(crate) region: Option<Node>,
    /// Whether some policies seem to be written for it.
    pub(crate) recognises: Box<dyn Fn(&PolicySet) -> bool>,
    /// What a module that makes its role is likely to mention.
    pub(crate) words: Vec<String>,
    /// Whether a policy in a file that the user named is its own, whatever that allows.
    pub(crate) owns_named_files: bool,
    pub(crate) may_use_nodes_role: bool,
    /// Its release if that cannot use Pod Identity, and those that can.
    pub(crate) old_sdk: Option<(String, String)>,
    /// The role that its EKS add-on gives it by Pod Identity.
    pub(crate) addon_association: Option<Node>,
}

impl Pod {
    pub(crate) fn resembles(&self, policy: &NamedPolicy) -> bool {
        policy.policy().is_ok_and(|policy| (self.recognises)(&policy.into()))
    }

    /// Makes a finding with no place of its own point at it.
    pub(crate) fn about(&self, finding: Finding) -> Finding {
        finding.or_at(self.span.as_ref())
    }
}
