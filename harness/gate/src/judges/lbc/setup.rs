//! Everything that a simulation of the controller depends on.

use std::collections::BTreeMap;

use seatrial_iam::PolicySet;
use seatrial_inputs::{Inputs, Object};
use seatrial_provision::controller::{Release, Settings};
use seatrial_provision::guard::{Policies, Site};
use seatrial_provision::port::Location;
use seatrial_provision::surroundings::Plan;
use seatrial_source::{InputError, Node, Span};

use super::installation::Installation;
use super::subnets;
use crate::installed::flags::flag;
use crate::installed::whereabouts::Whereabouts;
use crate::options::{ControllerOptions, Subnets};

#[derive(Clone)]
pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) location: Location,
    /// Which of the account, the region and the cluster's name only a stand-in gives.
    pub(super) is_open: [bool; 3],
    /// Which of the first two only an ARN in a workload gives.
    pub(super) is_inferred: [bool; 2],
    pub(super) plan: Plan,
    /// Whether the files make a subnet in which an ALB needs no second one.
    pub(super) has_edge_subnets: bool,
    pub(super) subnets: Option<Subnets>,
    /// The objects that the controller's chart makes.
    pub(super) classes: Vec<Object>,
    pub(super) has_service_webhook: bool,
    pub(super) has_chart_rbac: bool,
    pub(super) policies: Option<Policies>,
    pub(super) role_arn: Option<String>,
    /// The first identity policy, where a finding with no better place points.
    pub(super) policy: Option<Span>,
    /// Where the policies stand of which nothing is known.
    pub(super) unread_policies: Vec<Span>,
    /// The keys of each Secret among the inputs, by namespace and name. Their values are never read.
    pub(super) secret_keys: BTreeMap<(String, String), Vec<String>>,
}

impl Setup {
    /// Until it is given policies, everything is allowed.
    pub(super) fn new(
        inputs: &Inputs,
        installation: &Installation,
        release: Release,
        whereabouts: &Whereabouts,
        options: &ControllerOptions,
    ) -> Result<Self, Vec<InputError>> {
        let settings = Settings::new(release, &whereabouts.cluster, "", &installation.args).map_err(|why| {
            let mut error = InputError::new(format!("the controller would not start: {why}"));
            error.span.clone_from(&installation.args_span);
            vec![error]
        })?;
        // Where the controller cannot do without role tags, their lack is no matter of any policy.
        let declared = || subnets::declared(inputs).filter(|it| *it == Subnets::Tagged || !settings.needs_role_tags());
        let subnets = options.subnets.or_else(declared);
        let plan = Plan {
            cluster_name: whereabouts.cluster.clone(),
            tagged_subnets: subnets != Some(Subnets::Untagged),
            node_group_tags: options.node_group_tags.iter().cloned().collect(),
            vpc_id: flag(&installation.args, "--aws-vpc-id").filter(|id| id.starts_with("vpc-")).map(Into::into),
            ..Plan::default()
        };
        Ok(Self {
            settings,
            location: whereabouts.location.clone(),
            is_open: whereabouts.is_open,
            is_inferred: whereabouts.is_inferred,
            plan,
            has_edge_subnets: subnets::has_edge(inputs),
            subnets,
            classes: installation.classes.clone(),
            has_service_webhook: !installation.lacks_service_webhook,
            has_chart_rbac: installation.makes_rbac,
            secret_keys: inputs.objects.iter().filter_map(secret_keys).collect(),
            policies: None,
            role_arn: installation
                .account
                .as_ref()
                .and_then(|account| account.role())
                .and_then(Node::as_str)
                .map(Into::into),
            policy: None,
            unread_policies: Vec::new(),
        })
    }

    #[must_use]
    pub(super) fn under(self, set: PolicySet) -> Self {
        let is_unread = |policy: &&seatrial_iam::Policy| policy.size() == 0;
        Self {
            policy: set.identity.first().map(|policy| policy.span().clone()),
            unread_policies: set
                .identity
                .iter()
                .chain(&set.boundary)
                .filter(is_unread)
                .map(|it| it.span().clone())
                .collect(),
            policies: Some(Policies::new(set)),
            ..self
        }
    }

    #[must_use]
    pub(super) fn at(mut self, whereabouts: &Whereabouts) -> Self {
        self.settings = self.settings.in_cluster(&whereabouts.cluster);
        (self.location, self.plan.cluster_name) = (whereabouts.location.clone(), whereabouts.cluster.clone());
        self
    }

    pub(super) fn site(&self) -> Site<'_> {
        Site { location: &self.location, cluster: &self.plan.cluster_name }
    }

    pub(super) fn describe(&self) -> String {
        format!("controller lbc@{} in {}", self.settings.release(), self.whereabouts())
    }

    pub(super) fn whereabouts(&self) -> String {
        let Location { account, region } = &self.location;
        format!("cluster {}, account {account}, {region}", self.plan.cluster_name)
    }

    /// Where the controller cannot do without role tags, no policy matters to that, so their lack is not simulated.
    pub(super) fn assumed_subnets(&self) -> Option<String> {
        (self.subnets.is_none() && self.settings.needs_role_tags())
            .then(|| "subnets are taken to carry role tags, without which this controller finds none".into())
    }
}

/// Nothing for a Secret without keys, which some other tool fills.
fn secret_keys(object: &Object) -> Option<((String, String), Vec<String>)> {
    let data = ["data", "stringData"].into_iter().filter(|_| object.is("", "Secret"));
    let entries = data.filter_map(|field| object.node.get(field)?.as_map()).flatten();
    let keys: Vec<_> = entries.map(|entry| entry.key.as_str().map(String::from)).collect::<Option<_>>()?;
    (!keys.is_empty()).then(|| ((object.namespace().unwrap_or("default").into(), object.name().into()), keys))
}
