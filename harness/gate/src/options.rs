//! What the files themselves do not say, from flags and `seatrial.toml`.

use std::path::PathBuf;

use seatrial_inputs::{Inputs, digest_of_all};
use seatrial_source::{Digest, InputError};

use crate::profile::{Profile, built_in};

/// The name of the one controller that is simulated.
pub(crate) const LBC: &str = "lbc";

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
    /// Each such as `lbc@2.13.4`.
    pub controllers: Vec<String>,
    /// The user's own. One with the name of a built-in profile replaces that.
    pub profiles: Vec<Profile>,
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
    /// In a change, the controller that either side names.
    pub(crate) described: Option<String>,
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

/// The name and the release in `NAME@RELEASE`.
fn parts(named: &str) -> Option<(&str, &str)> {
    named
        .split_once('@')
        .map(|(name, release)| (if name == "aws-load-balancer-controller" { LBC } else { name }, release))
}

impl ControllerOptions {
    /// The user's own profiles, and the built-in ones that those do not replace.
    pub(crate) fn all_profiles(&self) -> impl Iterator<Item = &Profile> {
        let is_kept = |profile: &&Profile| self.profiles.iter().all(|own| own.name() != profile.name());
        self.profiles.iter().chain(built_in().iter().filter(is_kept))
    }

    /// The names of the controllers that `controllers` gives a release.
    pub(crate) fn named(&self) -> impl Iterator<Item = &str> {
        self.controllers.iter().filter_map(|it| Some(parts(it)?.0))
    }

    pub(crate) fn release_of(&self, name: &str) -> Option<&str> {
        self.controllers.iter().filter_map(|it| parts(it)).find(|(own, _)| *own == name).map(|(_, release)| release)
    }

    /// Names the release of one controller as other options do, or leaves it unnamed as they do.
    pub(crate) fn name_as(&mut self, other: &Self, name: &str) {
        self.controllers.retain(|it| parts(it).is_none_or(|(own, _)| own != name));
        self.controllers.extend(other.release_of(name).map(|release| format!("{name}@{release}")));
    }

    /// Whether any of them says what one controller's role or flags are.
    pub(crate) fn describe_one(&self) -> bool {
        let files = [&self.policies, &self.boundary, &self.trust];
        files.iter().any(|it| it.is_some()) || self.role.is_some() || !self.args.is_empty()
    }

    /// Refuses a name that is no controller's, and options that could be for several.
    pub(crate) fn validate(&self) -> Result<(), Vec<InputError>> {
        let refuse = |message: String, help: String| Err(vec![InputError::new(message).with_help(help)]);
        let names = Vec::from_iter([LBC].into_iter().chain(self.all_profiles().map(Profile::name)));
        for (at, profile) in self.profiles.iter().enumerate() {
            if profile.name() == LBC || self.profiles[..at].iter().any(|other| other.name() == profile.name()) {
                let message = format!("there is a controller `{}` already", profile.name());
                return Err(vec![InputError::at(profile.span(), message)]);
            }
        }
        for text in &self.controllers {
            let Some((name, release)) = parts(text) else {
                let message = format!("`{text}` does not name a controller and a release");
                return refuse(message, "write it as `--controller lbc@2.13.4`".into());
            };
            if !names.contains(&name) {
                let help = format!("these are: {}; `--profile` adds another", names.join(", "));
                return refuse(format!("`{name}` is not a controller that seatrial models"), help);
            }
            if self.release_of(name) != Some(release) {
                return refuse(format!("`{name}` is given two releases"), "name each controller once".into());
            }
        }
        if self.describe_one() && self.named().any(|name| Some(name) != self.named().next()) {
            let message = "`--policy`, `--role`, `--trust`, `--boundary` and `--controller-arg` are for one controller";
            return refuse(message.into(), "give `--controller` just once beside them".into());
        }
        Ok(())
    }
}

impl CheckOptions {
    /// These options, for a question about one controller at another release.
    pub(crate) fn at_release(&self, name: &str, release: &str) -> Self {
        let is_described = self.controller.named().next().unwrap_or(LBC) == name;
        let mut options = if is_described { self.clone() } else { self.for_the_others() };
        options.controller.controllers = vec![format!("{name}@{release}")];
        options
    }

    /// These options, less those that describe one controller.
    pub(crate) fn for_the_others(&self) -> Self {
        let mut options = self.clone();
        let of = &mut options.controller;
        (of.policies, of.boundary, of.trust, of.role, of.args) = Default::default();
        options
    }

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
            controllers,
            profiles,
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
            described: _,
        } = controller;
        let texts = format!(
            "{:?}",
            (
                (as_user, as_groups, kubernetes_version, environments),
                (controllers, args, role, subnets, Vec::from_iter(profiles.iter().map(Profile::digest))),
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
