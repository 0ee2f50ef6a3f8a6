//! The options that `check` and `gate` share, and `seatrial.toml`, which stands in for those not given.

use std::path::PathBuf;

use seatrial_gate::CheckOptions;
use seatrial_gate::config::Project;
use seatrial_gate::controller::Subnets;

use crate::controller_args::{ControllerArgs, Loader, SubnetTags};
use crate::declared::config_path;
use crate::exit::Failure;
use crate::load::read_given;

#[derive(Clone, clap::Args)]
pub(crate) struct CheckArgs {
    /// The file of options and waivers [default: the nearest seatrial.toml in this repository]
    #[arg(long, value_name = "PATH")]
    pub(crate) config: Option<PathBuf>,
    /// Read no seatrial.toml
    #[arg(long, conflicts_with = "config")]
    pub(crate) no_config: bool,
    /// Judge only this environment; repeatable
    #[arg(long, value_name = "NAME")]
    environment: Vec<String>,
    /// Upstream's policy for any controller: report what it allows and yours does not
    #[arg(long, value_name = "UPSTREAM")]
    covers: Vec<PathBuf>,
    /// Who applies the manifests
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// A group of that user
    #[arg(long, value_name = "GROUP")]
    as_group: Vec<String>,
    /// The cluster's version, such as 1.33
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<String>,
    #[command(flatten)]
    pub(crate) controller: ControllerArgs,
}

impl CheckArgs {
    pub(crate) fn config_path(&self) -> Option<PathBuf> {
        config_path(self.config.clone(), self.no_config)
    }

    pub(crate) fn project(&self) -> Result<Project, Failure> {
        self.config_path().map_or_else(|| Ok(Project::default()), |path| Ok(Project::read(&path)?))
    }

    /// These options, with the project's for those not given.
    pub(crate) fn or(&self, project: &Project) -> Result<Self, Failure> {
        fn list<T: Clone>(given: &[T], otherwise: &[T]) -> Vec<T> {
            if given.is_empty() { otherwise.to_vec() } else { given.to_vec() }
        }
        let text = |given: &Option<String>, otherwise: &Option<String>| given.as_ref().or(otherwise.as_ref()).cloned();
        let (given, file) = (&self.controller, &project.config.settings);
        let controller = ControllerArgs {
            controller: list(&given.controller, &file.controllers),
            profile: project.or(&given.profile, &file.profiles)?,
            controller_arg: list(&given.controller_arg, &file.controller_args),
            policy: project.or(&given.policy, &file.policy)?,
            role: text(&given.role, &file.role),
            boundary: project.or(given.boundary.as_slice(), file.boundary.as_slice())?.pop(),
            scp: project.or(&given.scp, &file.scp)?,
            trust: project.or(given.trust.as_slice(), file.trust.as_slice())?.pop(),
            subnets: given.subnets.or(file.subnets.map(|subnets| match subnets {
                Subnets::Tagged => SubnetTags::Tagged,
                Subnets::Untagged => SubnetTags::Untagged,
            })),
            node_group_tag: list(&given.node_group_tag, &file.node_group_tags),
            cluster_name: text(&given.cluster_name, &file.cluster_name),
            account: text(&given.account, &file.account),
            region: text(&given.region, &file.region),
            source: given.source.or(project)?,
        };
        Ok(Self {
            covers: project.or(&self.covers, &file.covers)?,
            as_user: text(&self.as_user, &file.as_user),
            as_group: list(&self.as_group, &file.as_groups),
            kubernetes_version: text(&self.kubernetes_version, &file.kubernetes_version),
            controller,
            ..self.clone()
        })
    }

    /// The paths given; else the project's; else this folder, unless `--policy` already names something to judge.
    pub(crate) fn paths(&self, given: &[PathBuf], project: &Project) -> Result<Vec<PathBuf>, Failure> {
        let paths = project.or(given, &project.config.settings.paths)?;
        Ok(if paths.is_empty() && self.controller.policy.is_empty() { vec![".".into()] } else { paths })
    }

    /// Whether they name or describe something that any root module may hold: a controller's role, or an environment.
    pub(crate) fn looks_across_roots(&self) -> bool {
        let ControllerArgs { controller, profile, role, policy, .. } = &self.controller;
        !(controller.is_empty() && profile.is_empty())
            || role.is_some()
            || !(policy.is_empty() && self.covers.is_empty() && self.environment.is_empty())
    }

    /// Reads the files that the options name.
    pub(crate) fn load(&self) -> Result<CheckOptions, Failure> {
        self.load_with(&|paths| read_given(&self.controller.reader(), paths))
    }

    pub(crate) fn load_with(&self, load: Loader<'_>) -> Result<CheckOptions, Failure> {
        let mut options = CheckOptions::default();
        options.controller = self.controller.load_with(load)?;
        options.covers = load(&self.covers)?;
        options.only.clone_from(&self.environment);
        options.as_user.clone_from(&self.as_user);
        options.as_groups.clone_from(&self.as_group);
        options.kubernetes_version.clone_from(&self.kubernetes_version);
        Ok(options)
    }
}
