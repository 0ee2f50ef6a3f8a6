//! Everything that a play of the controller depends on, from the options and the inputs.

use seatrial_inputs::{Inputs, Object};
use seatrial_provision::controller::{Release, Settings};
use seatrial_provision::guard::Policies;
use seatrial_provision::port::Location;
use seatrial_provision::surroundings::Plan;
use seatrial_report::{Finding, Severity};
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
        let shaped = |text: &str, fits: fn(char) -> bool| !text.is_empty() && text.chars().all(fits);
        if !shaped(&location.account, |c| c.is_ascii_digit()) || location.account.len() != 12 {
            return Err(vec![InputError::new(format!(
                "`{}` is not an account id, which has 12 digits",
                location.account
            ))]);
        }
        if !shaped(&location.region, |c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-') {
            return Err(vec![InputError::new(format!("`{}` is not a region, such as `us-east-1`", location.region))]);
        }
        let annotated = role_annotation(inputs).and_then(Node::as_str).map(Into::into);
        Ok(Self {
            settings,
            location,
            plan,
            subnets: options.subnets,
            policies: bound.map(|bound| Policies::new(bound.set.clone())),
            role_arn: bound.and_then(|bound| bound.role?.arn.clone()).or(annotated),
            policy: bound.and_then(|bound| Some(bound.set.identity.first()?.span().clone())),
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

    /// What about the controller itself is beyond the model.
    pub(super) fn doubts(&self, inputs: &Inputs) -> Vec<Finding> {
        let release = self.settings.release();
        let unknown = |rule, message: String| Finding::new(rule, Severity::Unknown, message);
        let flags = self.settings.unknown().iter().map(|flag| {
            unknown("unmodelled", format!("no modelled release has the argument `{flag}`"))
                .note("a controller that does not know a flag refuses to start")
                .key(flag)
        });
        let newer = (!release.is_known()).then(|| {
            let nearest = Release::all().take_while(|known| *known < release).last().unwrap_or(Release::NEWEST);
            unknown("unknown-release", format!("release {release} is not modelled, and was played as {nearest}")).help(
                "it may need permissions that no known release does; `--covers` compares a policy with upstream's own",
            )
        });
        let place = Deployment::all(inputs).next().map(|deployment| deployment.image().span.clone());
        let placed = |finding: Finding| match &place {
            Some(span) => finding.at(span, ""),
            None => finding,
        };
        flags.chain(newer).map(placed).collect()
    }
}

pub(super) const NAME_THE_RELEASE: &str = "name it with `--controller lbc@2.13.4`, or add its Deployment to the inputs";

/// eksctl's or kOps' description of the cluster.
fn cluster_spec(inputs: &Inputs) -> Option<&Object> {
    inputs.objects.iter().find(|object| object.is("eksctl.io", "ClusterConfig") || object.is("kops.k8s.io", "Cluster"))
}

pub(super) fn cluster_name(inputs: &Inputs, options: &ControllerOptions) -> Option<String> {
    let described = || cluster_spec(inputs).map(|cluster| cluster.name().to_owned()).filter(|name| !name.is_empty());
    options.cluster_name.clone().or_else(|| flag(inputs, options, "--cluster-name")).or_else(described)
}

/// The account and region that the options or the cluster's own files name. They are never taken from a permission
/// policy, which would then agree with itself.
pub(crate) fn location(inputs: &Inputs, options: &ControllerOptions) -> Location {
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
    let is_region = |text: &str| {
        text.contains('-') && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    let described = || Some(cluster_spec(inputs)?.node.at(&["metadata", "region"])?.as_str()?.to_owned());
    let region = flag(inputs, options, "--aws-region")
        .or_else(described)
        .filter(|region| is_region(region))
        .or_else(|| field(3, is_region));
    let account = field(4, |text| text.len() == 12 && text.chars().all(|c| c.is_ascii_digit()));
    let default = Location::default();
    Location {
        account: options.account.clone().or(account).unwrap_or(default.account),
        region: options.region.clone().or(region).unwrap_or(default.region),
    }
}
