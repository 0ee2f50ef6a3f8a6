//! One installation of the controller: its release, its flags and its ServiceAccount, however the files declare it.

use seatrial_inputs::{ItemId, Object};
use seatrial_provision::controller::Release;
use seatrial_report::Finding;
use seatrial_source::{Digest, Node, Span};

use super::signature::reads_load_balancers;
use crate::installed::account::Account;
use crate::installed::pod::Pod;

pub(super) const NAME: &str = "aws-load-balancer-controller";
/// The first release whose AWS SDK is 1.47.11 or later.
const POD_IDENTITY_SINCE: &str = "2.7.0";
/// The flags that only say where the controller runs.
pub(super) const WHEREABOUTS: [&str; 3] = ["--cluster-name", "--aws-region", "--aws-vpc-id"];

#[derive(Clone, Default)]
pub(super) struct Installation {
    /// What declares it. Empty for one that only an option names.
    pub(super) title: String,
    /// Where its release is said, and why that names none.
    pub(super) place: Option<(Span, String)>,
    pub(super) release: Option<Release>,
    /// Those whose value is known.
    pub(super) args: Vec<String>,
    pub(super) args_span: Option<Span>,
    /// The names of the others.
    pub(super) open_args: Vec<String>,
    /// What is wrong with its arguments, or not known of them.
    pub(super) findings: Vec<Finding>,
    /// Whether values that were not read could change anything about it.
    pub(super) is_vague: bool,
    pub(super) cluster: Option<Node>,
    pub(super) region: Option<Node>,
    pub(super) account: Option<Account>,
    /// The IngressClass and the parameters that its chart makes.
    pub(super) classes: Vec<Object>,
    pub(super) lacks_service_webhook: bool,
    /// Whether its chart gives it its Kubernetes rights.
    pub(super) makes_rbac: bool,
    /// Where it may be given access keys, and so need no role.
    pub(super) keys: Option<Span>,
    pub(super) rests_on: Vec<ItemId>,
    pub(super) digest: Option<Digest>,
}

impl Installation {
    pub(super) fn pod(&self) -> Pod {
        let is_old = |release: &Release| POD_IDENTITY_SINCE.parse().is_ok_and(|since: Release| *release < since);
        Pod {
            span: self.span().cloned(),
            account: self.account.clone(),
            usual: Account::usual(None, NAME),
            is_namespace_open: !self.title.is_empty() && self.makes_rbac,
            keys: self.keys.clone().filter(|_| !self.is_vague),
            cluster: self.cluster.clone(),
            region: self.region.clone(),
            recognises: Box::new(reads_load_balancers),
            words: ["load-balancer-controller", "load_balancer_controller", "lb_controller"].map(Into::into).into(),
            owns_named_files: true,
            may_use_nodes_role: false,
            old_sdk: self.release.filter(is_old).map(|it| (it.to_string(), format!("{POD_IDENTITY_SINCE} or later"))),
            addon_association: None,
        }
    }

    pub(super) fn span(&self) -> Option<&Span> {
        self.place.as_ref().map(|(span, _)| span)
    }

    /// Makes a finding with no place of its own point at it.
    pub(super) fn about(&self, finding: Finding) -> Finding {
        finding.or_at(self.span())
    }
}
