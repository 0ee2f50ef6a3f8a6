//! Everything that a play of the controller depends on, from the options and the inputs.

use std::collections::BTreeMap;

use seatrial_inputs::{Inputs, Object};
use seatrial_provision::controller::{Release, Settings};
use seatrial_provision::guard::Policies;
use seatrial_provision::port::Location;
use seatrial_provision::surroundings::Plan;
use seatrial_source::{InputError, Node, Span};

use super::deployment::{Deployment, args, flag, release, role_annotation};
use super::role::Bound;
use super::{ControllerOptions, Subnets};

#[derive(Clone)]
pub(super) struct Setup {
    pub(super) settings: Settings,
    pub(super) location: Location,
    pub(super) plan: Plan,
    pub(super) subnets: Option<Subnets>,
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
    /// Without a role, everything is allowed.
    pub(super) fn new(
        inputs: &Inputs,
        options: &ControllerOptions,
        release: Release,
        bound: Option<&Bound>,
    ) -> Result<Self, Vec<InputError>> {
        let plan = Plan {
            cluster_name: cluster_name(inputs, options).unwrap_or_else(|| "demo".into()),
            tagged_subnets: options.subnets != Some(Subnets::Untagged),
            node_group_tags: options.node_group_tags.iter().cloned().collect(),
            vpc_id: flag(inputs, options, "--aws-vpc-id").filter(|id| id.starts_with("vpc-")),
            ..Plan::default()
        };
        let settings = Settings::new(release, &plan.cluster_name, "", &args(inputs, options)).map_err(|why| {
            let message = format!("the controller would not start: {why}");
            match Deployment::all(inputs).next().filter(|_| options.args.is_empty()) {
                Some(deployment) => vec![InputError::at(
                    &deployment.container.get("args").unwrap_or(deployment.container).span,
                    message,
                )],
                None => vec![InputError::new(message)],
            }
        })?;
        let location = location(inputs, options);
        if !is_account(&location.account) {
            return Err(vec![InputError::new(format!(
                "`{}` is not an account id, which has 12 digits",
                location.account
            ))]);
        }
        if !is_region(&location.region) {
            return Err(vec![InputError::new(format!("`{}` is not a region, such as `us-east-1`", location.region))]);
        }
        let annotated = role_annotation(inputs).and_then(Node::as_str).map(Into::into);
        Ok(Self {
            settings,
            location,
            plan,
            subnets: options.subnets,
            secret_keys: inputs.objects.iter().filter_map(secret_keys).collect(),
            policies: bound.map(|bound| Policies::new(bound.set.clone())),
            role_arn: bound.and_then(|bound| bound.role?.arn.clone()).or(annotated),
            policy: bound.and_then(|bound| Some(bound.set.identity.first()?.span().clone())),
            unread_policies: (bound.iter().flat_map(|bound| bound.set.identity.iter().chain(&bound.set.boundary)))
                .filter(|policy| policy.size() == 0)
                .map(|policy| policy.span().clone())
                .collect(),
        })
    }

    /// For a command that makes no sense without a release.
    pub(super) fn release(inputs: &Inputs, options: &ControllerOptions) -> Result<Release, Vec<InputError>> {
        let missing = || vec![InputError::new("the controller's release is not known").with_help(NAME_THE_RELEASE)];
        release(inputs, options)?.ok_or_else(missing)
    }

    pub(super) fn describe(&self) -> String {
        let Location { account, region } = &self.location;
        format!(
            "controller lbc@{} in cluster {}, account {account}, {region}",
            self.settings.release(),
            self.plan.cluster_name
        )
    }

    /// Where the controller cannot do without role tags, no policy matters to that, so their lack is not played.
    pub(super) fn assumed_subnets(&self) -> Option<String> {
        (self.subnets.is_none() && self.settings.needs_role_tags())
            .then(|| "subnets are taken to carry role tags, without which this controller finds none".into())
    }
}

pub(super) const NAME_THE_RELEASE: &str = "name it with `--controller lbc@2.13.4`, or add its Deployment to the inputs";

/// Nothing for a Secret without keys, which some other tool fills.
fn secret_keys(object: &Object) -> Option<((String, String), Vec<String>)> {
    let data = ["data", "stringData"].into_iter().filter(|_| object.is("", "Secret"));
    let entries = data.filter_map(|field| object.node.get(field)?.as_map()).flatten();
    let keys: Vec<_> = entries.map(|entry| entry.key.as_str().map(String::from)).collect::<Option<_>>()?;
    (!keys.is_empty()).then(|| ((object.namespace().unwrap_or("default").into(), object.name().into()), keys))
}

/// eksctl's or kOps' description of the cluster.
pub(super) fn cluster_spec(inputs: &Inputs) -> Option<&Object> {
    inputs.objects.iter().find(|object| object.is("eksctl.io", "ClusterConfig") || object.is("kops.k8s.io", "Cluster"))
}

pub(super) fn cluster_name(inputs: &Inputs, options: &ControllerOptions) -> Option<String> {
    let described = || cluster_spec(inputs).map(|cluster| cluster.name().to_owned()).filter(|name| !name.is_empty());
    options.cluster_name.clone().or_else(|| flag(inputs, options, "--cluster-name")).or_else(described)
}

/// The account and region that the options or the cluster's own files name. They are never taken from a permission
/// policy, which would then agree with itself.
pub(crate) fn location(inputs: &Inputs, options: &ControllerOptions) -> Location {
    let ([account, region], default) = (named_location(inputs, options), Location::default());
    Location { account: account.unwrap_or(default.account), region: region.unwrap_or(default.region) }
}

pub(super) fn is_region(text: &str) -> bool {
    text.contains('-') && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

pub(super) fn is_account(text: &str) -> bool {
    text.len() == 12 && text.chars().all(|c| c.is_ascii_digit())
}

/// The account and the region, where something names them.
pub(super) fn named_location(inputs: &Inputs, options: &ControllerOptions) -> [Option<String>; 2] {
    let roles = options.policies.as_ref().unwrap_or(inputs).roles.iter().filter_map(|role| role.arn.as_deref());
    let workloads = inputs.objects.iter().filter(|object| matches!(object.kind(), "Ingress" | "Service"));
    let annotations = workloads.filter_map(|object| object.node.at(&["metadata", "annotations"])?.as_map()).flatten();
    let named = annotations
        .filter_map(|entry| entry.value.as_str())
        .filter(|text| text.contains(":acm:") || text.contains(":wafv2:"));
    let arns: Vec<_> =
        role_annotation(inputs).and_then(Node::as_str).into_iter().chain(named.take(1)).chain(roles).collect();
    let field = |index, fits: fn(&str) -> bool| {
        arns.iter()
            .filter(|arn| arn.starts_with("arn:"))
            .filter_map(|arn| arn.split(':').nth(index))
            .find(|field| fits(field))
            .map(String::from)
    };
    let in_environment = || {
        let deployment = Deployment::all(inputs).next()?;
        deployment.variable("AWS_DEFAULT_REGION").or(deployment.variable("AWS_REGION")).map(String::from)
    };
    let described = || Some(cluster_spec(inputs)?.node.at(&["metadata", "region"])?.as_str()?.to_owned());
    let region = flag(inputs, options, "--aws-region")
        .or_else(in_environment)
        .or_else(described)
        .filter(|region| is_region(region))
        .or_else(|| field(3, is_region));
    [options.account.clone().or_else(|| field(4, is_account)), options.region.clone().or(region)]
}
