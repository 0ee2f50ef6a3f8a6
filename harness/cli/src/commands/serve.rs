//! `seatrial serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use seatrial_iam::{PolicyKind, PolicySet};
use seatrial_inputs::Inputs;
use seatrial_provision::guard::{Class, GuardSettings, Policies};

use crate::exit::{Failure, Outcome};
use crate::load::load;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A loopback address, such as 127.0.0.1:4567; port 0 takes a free one
    #[arg(long, value_name = "ADDR", value_parser = loopback)]
    listen: SocketAddr,
    /// The emulator that gets the calls which are allowed
    #[arg(long, value_name = "URL")]
    upstream: String,
    /// The caller's identity policies, in any input form
    #[arg(long, value_name = "PATH", required = true)]
    policy: Vec<PathBuf>,
    /// The caller's role, where the policies hold several
    #[arg(long, value_name = "NAME")]
    role: Option<String>,
    /// The role's ARN, for policies that test aws:PrincipalArn [default: what the policies name]
    #[arg(long, value_name = "ARN")]
    role_arn: Option<String>,
    /// The role's permissions boundary
    #[arg(long, value_name = "PATH")]
    boundary: Option<PathBuf>,
    /// The service control policies of one level of the organization; repeat it for each level
    #[arg(long, value_name = "PATH")]
    scp: Vec<PathBuf>,
    /// Enforce a class of implied checks too, beside each call's own and tag-on-create
    #[arg(long, value_name = "CLASS", value_parser = implied_class())]
    enforce: Vec<Class>,
    /// Append each call to a file, as a line of JSON
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

fn loopback(text: &str) -> Result<SocketAddr, String> {
    // No other name is looked up.
    let address = match text.strip_prefix("localhost:") {
        Some(port) => format!("127.0.0.1:{port}").parse(),
        None => text.parse::<SocketAddr>(),
    };
    match address {
        Ok(address) if address.ip().is_loopback() => Ok(address),
        Ok(_) => Err("`serve` checks no signature, so it listens on loopback only, as in 127.0.0.1:4567".into()),
        Err(_) => Err("expected an address and a port, such as 127.0.0.1:4567".into()),
    }
}

fn implied_class() -> impl TypedValueParser<Value = Class> {
    PossibleValuesParser::new([Class::Documented, Class::SomeAccounts, Class::Unverified].map(Class::name))
        .try_map(|name| Class::ALL.into_iter().find(|class| class.name() == name).ok_or("no such class"))
}

impl Args {
    fn settings(&self) -> Result<GuardSettings, Failure> {
        let mut inputs = load(&self.policy)?;
        keep_role(&mut inputs, self.role.as_deref())?;
        let role = inputs.roles.first();
        let mut set = PolicySet::from(inputs.policies_as(PolicyKind::Identity)?);
        set.boundary = match &self.boundary {
            Some(path) => match &load(std::slice::from_ref(path))?.policies_as(PolicyKind::Boundary)?[..] {
                [boundary] => Some(boundary.clone()),
                _ => return Err(Failure::usage("`--boundary` names several policies", "a role has one boundary")),
            },
            None => {
                role.and_then(|role| role.boundary.as_ref()).map(|it| it.as_kind(PolicyKind::Boundary)).transpose()?
            }
        };
        for level in &self.scp {
            set.scps.push(load(std::slice::from_ref(level))?.policies_as(PolicyKind::Scp)?);
        }
        let mut settings = GuardSettings::default();
        settings.policies = Some(Policies::new(set));
        settings.role_arn = self.role_arn.clone().or_else(|| role?.arn.clone());
        settings.enforced.extend(&self.enforce);
        Ok(settings)
    }
}

/// The policies of several roles, taken together, would allow more than any of them.
fn keep_role(inputs: &mut Inputs, wanted: Option<&str>) -> Result<(), Failure> {
    let names: Vec<String> = inputs.roles.iter().map(|role| format!("`{}`", role.name)).collect();
    let help = match &names[..] {
        [] => "they hold no role, so leave `--role` out".to_owned(),
        _ => format!("pick one of {} with `--role`", names.join(", ")),
    };
    if let Some(name) = wanted {
        inputs.roles.retain(|role| role.name == name);
        inputs.policies.clear();
        if inputs.roles.is_empty() {
            return Err(Failure::usage(format!("the policies hold no role `{name}`"), help));
        }
    }
    if inputs.roles.len() > 1 { Err(Failure::usage("the policies hold several roles", help)) } else { Ok(()) }
}

#[cfg(not(feature = "live"))]
pub(crate) fn run(args: Args) -> Outcome {
    args.settings()?;
    Err(Failure::usage("this build has no `serve`", "build seatrial with `--features live`"))
}

#[cfg(feature = "live")]
pub(crate) fn run(args: Args) -> Outcome {
    use seatrial_live::serve::{self, Journal};
    use seatrial_source::InputError;

    let settings = args.settings()?;
    let upstream = seatrial_live::Endpoint::new(&args.upstream).map_err(|error| InputError::new(error.to_string()))?;
    let journal = Journal::open(args.record.as_deref(), crate::output::say)?;
    serve::until_stopped(args.listen, upstream, settings, journal)
        .map_err(|error| Failure::Backend(error.to_string()))?;
    Ok(crate::exit::Exit::Pass)
}
