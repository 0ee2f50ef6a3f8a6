//! The options that describe a controller.

use std::path::PathBuf;

use seatrial_gate::controller::{ControllerOptions, Profile, Subnets};
use seatrial_inputs::{Inputs, LoadOptions};

use crate::exit::Failure;
use crate::load::{SourceArgs, key_value, read_given};

/// Reads the paths of one option; `None` if they hold nothing.
pub(crate) type Loader<'a> = &'a dyn Fn(&[PathBuf]) -> Result<Option<Inputs>, Failure>;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "The controller")]
pub(crate) struct ControllerArgs {
    /// A controller and its release, such as lbc@2.13.4; repeatable [default: those among the inputs]
    #[arg(long, value_name = "NAME@VERSION")]
    pub(crate) controller: Vec<String>,
    /// The profile of a controller of your own; repeatable
    #[arg(long, value_name = "PATH")]
    pub(crate) profile: Vec<PathBuf>,
    /// One of its own flags, as in --controller-arg=--enable-waf=false [default: that Deployment's arguments]
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    pub(crate) controller_arg: Vec<String>,
    /// Its identity policies, in any input form [default: the role found among the inputs]
    #[arg(long, value_name = "PATH")]
    pub(crate) policy: Vec<PathBuf>,
    /// Its role, where the inputs hold several
    #[arg(long, value_name = "NAME")]
    pub(crate) role: Option<String>,
    /// The role's permissions boundary
    #[arg(long, value_name = "PATH")]
    pub(crate) boundary: Option<PathBuf>,
    /// The service control policies of one level of the organization; repeat it for each level
    #[arg(long, value_name = "PATH")]
    pub(crate) scp: Vec<PathBuf>,
    /// The role's trust policy
    #[arg(long, value_name = "PATH")]
    pub(crate) trust: Option<PathBuf>,
    /// Whether the VPC's subnets carry role tags
    #[arg(long, value_enum)]
    pub(crate) subnets: Option<SubnetTags>,
    /// A tag of the nodes' security group, beside kubernetes.io/cluster/NAME
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    pub(crate) node_group_tag: Vec<(String, String)>,
    /// [default: what the inputs name, else demo]
    #[arg(long, value_name = "NAME")]
    pub(crate) cluster_name: Option<String>,
    /// [default: what the inputs name, else 123456789012]
    #[arg(long, value_name = "ID")]
    pub(crate) account: Option<String>,
    /// [default: what the inputs name, else us-east-1]
    #[arg(long)]
    pub(crate) region: Option<String>,
    #[command(flatten)]
    pub(crate) source: SourceArgs,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum SubnetTags {
    Tagged,
    Untagged,
}

impl ControllerArgs {
    /// Reads the files that the options name.
    pub(crate) fn load(&self) -> Result<ControllerOptions, Failure> {
        self.load_with(&|paths| read_given(&self.reader(), paths))
    }

    /// What reads files for this account and region.
    pub(crate) fn reader(&self) -> LoadOptions {
        self.source.reader(self.account.clone(), self.region.clone())
    }

    pub(crate) fn load_with(&self, load: Loader<'_>) -> Result<ControllerOptions, Failure> {
        let mut options = ControllerOptions::default();
        options.controllers.clone_from(&self.controller);
        options.profiles = profiles(&self.profile)?;
        options.args.clone_from(&self.controller_arg);
        options.policies = load(&self.policy)?;
        options.role.clone_from(&self.role);
        options.boundary = load(self.boundary.as_slice())?;
        options.scps = self.scp.chunks(1).filter_map(|level| load(level).transpose()).collect::<Result<_, _>>()?;
        options.trust = load(self.trust.as_slice())?;
        options.subnets = self.subnets.map(|subnets| match subnets {
            SubnetTags::Tagged => Subnets::Tagged,
            SubnetTags::Untagged => Subnets::Untagged,
        });
        options.node_group_tags.clone_from(&self.node_group_tag);
        options.cluster_name.clone_from(&self.cluster_name);
        options.account.clone_from(&self.account);
        options.region.clone_from(&self.region);
        Ok(options)
    }
}

pub(crate) fn profiles(paths: &[PathBuf]) -> Result<Vec<Profile>, Failure> {
    paths.iter().map(|path| Ok(Profile::parse(&seatrial_inputs::read_text(path)?)?)).collect()
}
