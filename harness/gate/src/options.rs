//! What the files themselves do not say, from flags and `seatrial.toml`.

use std::path::PathBuf;

use seatrial_inputs::{Inputs, digest_of_all};
use seatrial_source::Digest;

#[derive(Clone, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    pub controller: ControllerOptions,
    /// Who applies the manifests.
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
    /// Such as `1.33`. It picks the bootstrap roles.
    pub kubernetes_version: Option<String>,
    /// Upstream's policy, all of which the role has to allow.
    pub covers: Option<Inputs>,
    /// The environments that the user declares. What lies in none of them is partitioned as usual.
    pub environments: Vec<DeclaredEnvironment>,
    /// The names of the only environments to judge.
    pub only: Vec<String>,
}

/// Whether the subnets of the VPC carry role tags.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subnets {
    Tagged,
    Untagged,
}

/// What describes a controller. Whatever is absent is taken from the inputs.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct ControllerOptions {
    /// Such as `lbc@2.13.4`.
    pub controller: Option<String>,
    /// The flags of the real controller.
    pub args: Vec<String>,
    pub policies: Option<Inputs>,
    /// Picks one of several roles.
    pub role: Option<String>,
    pub boundary: Option<Inputs>,
    /// One for each level of the organization.
    pub scps: Vec<Inputs>,
    pub trust: Option<Inputs>,
    pub subnets: Option<Subnets>,
    pub node_group_tags: Vec<(String, String)>,
    pub cluster_name: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
}

/// An `[[environment]]` of `seatrial.toml`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeclaredEnvironment {
    pub name: String,
    /// Files and folders, by their places.
    pub paths: Vec<PathBuf>,
    /// Of a root module's several variable files, those that this environment is applied with.
    pub variable_files: Vec<PathBuf>,
    pub role: Option<String>,
    pub subnets: Option<Subnets>,
    pub cluster_name: Option<String>,
    pub account: Option<String>,
    pub region: Option<String>,
}

impl CheckOptions {
    /// These options, with what is declared for one environment in place of the general ones.
    pub(crate) fn within(&self, declared: &DeclaredEnvironment) -> Self {
        let mut options = self.clone();
        let ControllerOptions { role, subnets, cluster_name, account, region, .. } = &mut options.controller;
        *subnets = declared.subnets.or(*subnets);
        let DeclaredEnvironment {
            role: own_role,
            cluster_name: own_name,
            account: own_account,
            region: own_region,
            ..
        } = declared;
        for (general, own) in [(role, own_role), (cluster_name, own_name), (account, own_account), (region, own_region)]
        {
            *general = own.clone().or(general.take());
        }
        options
    }

    /// Equal digests give equal verdicts on equal files.
    pub(crate) fn digest(&self) -> Option<Digest> {
        let Self { controller, as_user, as_groups, kubernetes_version, covers, environments, only: _ } = self;
        let ControllerOptions {
            controller,
            args,
            policies,
            role,
            boundary,
            scps,
            trust,
            subnets,
            node_group_tags,
            cluster_name,
            account,
            region,
        } = controller;
        let texts = format!(
            "{:?}",
            (
                (as_user, as_groups, kubernetes_version, environments),
                (controller, args, role, subnets),
                (node_group_tags, cluster_name, account, region)
            )
        );
        let of_files = |given: Option<&Inputs>| {
            digest_of_all(given.into_iter().flat_map(|given| &given.items).map(|item| item.digest))
        };
        let files = [policies, boundary, trust, covers]
            .map(Option::as_ref)
            .into_iter()
            .chain(scps.iter().map(Some))
            .map(of_files);
        Some(Digest::of(files.chain([Some(Digest::of([texts]))]).collect::<Option<Vec<_>>>()?))
    }

    /// The files that options name.
    pub fn files(&self) -> impl Iterator<Item = &Inputs> {
        let of = &self.controller;
        [&of.policies, &of.boundary, &of.trust, &self.covers].into_iter().flatten().chain(&of.scps)
    }
}
