//! The installations of an environment, with what the options say of them.

use std::collections::HashSet;

use seatrial_inputs::{Chart, Inputs, Object, Rendering, Repository};
use seatrial_source::{Digest, File, InputError, Node, Part, Symbol, Unknown, Value};

use super::evaluate::{Evaluator, declared};
use super::installation::Installation;
use super::values::{Found, truth};
use super::{add_on, chart, workload};
use crate::installed::account::Account;
use crate::options::{ControllerOptions, LBC};
use crate::partition::clusters;
use crate::profile::version::Version;
use crate::profile::{Profile, built_in};
use crate::symbols;

/// Those that the files declare; or else the one that `--controller` names.
pub(super) fn installations(
    profile: &Profile,
    inputs: &Inputs,
    options: &ControllerOptions,
) -> Result<Vec<Installation>, Vec<InputError>> {
    among(profile, inputs, &Vec::from_iter(Chart::all(inputs)), options)
}

/// The same, for a caller that has read the charts already.
pub(super) fn among(
    profile: &Profile,
    inputs: &Inputs,
    charts: &[Chart],
    options: &ControllerOptions,
) -> Result<Vec<Installation>, Vec<InputError>> {
    let release = |text: &str| Version::of_tag(text).map_or_else(|| text.parse(), Ok);
    let named =
        options.release_of(profile.name()).map(release).transpose().map_err(|why| vec![InputError::new(why)])?;
    let mut all = in_files(profile, inputs, charts);
    if all.is_empty() && named.is_some() {
        all.push(undeclared(profile, inputs));
    }
    let nowhere = File::new("", "").span(0..0);
    let args = Vec::from_iter(options.args.iter().map(|arg| Found::new(Value::String(arg.clone()), &nowhere)));
    let mut only_cluster = clusters(inputs);
    let only_cluster = only_cluster.next().filter(|_| only_cluster.next().is_none()).flatten();
    // An unknown may be empty, and so turn something off, but not if it is a cluster's name.
    let names = Vec::from_iter(clusters(inputs).flatten().filter_map(Node::as_unknown).filter_map(Unknown::id));
    let as_a_name = |symbol: &Symbol| {
        let parts = vec![Part::Text(String::new()), Part::Symbol(symbol.clone())];
        names.contains(&symbol.id()).then(|| Value::Unknown(Unknown::string("the cluster's name is not known", parts)))
    };
    all.retain_mut(|found| {
        found.values = found.values.map(|layer| symbols::fill(layer, &as_a_name));
        (found.release, found.is_named) = (named.or(found.release), named.is_some());
        found.given.replace_args(&args);
        found.digest = found.digest.map(|own| Digest::of([own, Digest::of(&options.args), profile.digest()]));
        let evaluator = Evaluator::new(found, inputs, None);
        let is_active = evaluator.holds(profile.model().when.as_ref(), &[]).is_some();
        let own = truth(&evaluator.optional(profile.model().cluster.as_ref(), &[]))
            .and_then(|it| Some((*it.with_text(it.text()?).node).clone()));
        found.cluster = own.or(found.cluster.take()).or(only_cluster.cloned());
        is_active
    });
    Ok(all)
}

fn in_files(profile: &Profile, inputs: &Inputs, charts: &[Chart]) -> Vec<Installation> {
    let name = profile.marks().chart.as_deref();
    let version_in = |object: &Node| {
        let label = object.at(&["metadata", "labels", "helm.sh/chart"])?.as_str()?;
        Version::of_tag(label.strip_prefix(name?)?.strip_prefix('-')?)
    };
    // What a range gives today says nothing of the release that runs.
    let taken =
        inputs.items.iter().flat_map(|item| item.versions_taken()).filter(|(own, _)| Some(own.as_str()) == name);
    let taken = Vec::from_iter(taken.filter_map(|(_, version)| Version::of_tag(version)));
    let kind = if profile.marks().runs_on_every_node { "DaemonSet.apps" } else { "Deployment.apps" };
    let running = declared(kind, inputs).filter_map(|(id, it)| {
        let version = version_in(it.0);
        let found = workload::installation(profile, id, &it, inputs)?;
        version.is_none_or(|own| !taken.contains(&own)).then_some((version, found))
    });
    let (rendered, running): (Vec<_>, Vec<_>) = running.unzip();
    // A chart's own output says more than its values do.
    let charts = charts.iter().filter(|chart| Some(chart.name.as_str()) == name);
    let charts =
        charts.filter(|chart| !matches!(&chart.item.rendering, Some(Rendering::Done(taken)) if taken.is_empty()));
    let charts = charts.filter_map(|it| chart::installation(profile, it, inputs));
    let is_rendered = |it: &Installation| {
        rendered.iter().flatten().any(|version| it.chart_version.flatten().is_none_or(|own| own == *version))
    };
    let mut all = Vec::from_iter(charts.filter(|it| !is_rendered(it)).chain(running));
    all.extend(add_on::installations(profile, inputs));
    let mut seen = HashSet::new();
    all.retain(|it| {
        it.digest.is_none_or(|own| seen.insert((it.title.clone(), it.release.map(|it| it.to_string()), own)))
    });
    all
}

/// Whether the files install a controller that has a built-in profile.
pub fn is_any_installed(repository: &Repository) -> bool {
    repository.entry_points.iter().map(|entry| entry.inputs()).any(|inputs| {
        let charts = Vec::from_iter(Chart::all(inputs));
        built_in().iter().any(|profile| !in_files(profile, inputs, &charts).is_empty())
    })
}

/// What is known of an installation that the files do not declare: perhaps its ServiceAccount.
fn undeclared(profile: &Profile, inputs: &Inputs) -> Installation {
    let mut found = Installation::new(profile, "");
    let is_its =
        |object: &&Object| object.is("", "ServiceAccount") && object.name() == profile.model().service_account.1;
    found.account = inputs.objects.iter().find(is_its).and_then(|object| {
        let field = |key| object.node.at(&["metadata", key]).cloned();
        Some(Account::find(field("namespace"), field("name")?, inputs, &mut found.rests_on))
    });
    found
}

/// The profile that a command about one controller is meant for: the one that is named, or else the only one that the
/// files install. With `has_simulated`, they install the simulated controller.
pub(crate) fn meant<'a>(
    inputs: &Inputs,
    options: &'a ControllerOptions,
    has_simulated: bool,
) -> Result<Option<&'a Profile>, Vec<InputError>> {
    options.validate()?;
    let mut names = Vec::from_iter(options.named());
    if names.is_empty() && !has_simulated {
        let charts = Vec::from_iter(Chart::all(inputs));
        names.extend(options.all_profiles().filter(|it| !in_files(it, inputs, &charts).is_empty()).map(Profile::name));
    }
    names.dedup();
    match names[..] {
        [] | [LBC] => Ok(None),
        [name] => Ok(options.all_profiles().find(|it| it.name() == name)),
        _ => {
            let error =
                InputError::new(format!("this command is about one controller, and there are {}", names.join(", ")));
            Err(vec![error.with_help("name one, as in `--controller NAME@RELEASE`")])
        }
    }
}

/// For a command that simulates one controller.
pub(super) fn only(
    profile: &Profile,
    inputs: &Inputs,
    options: &ControllerOptions,
) -> Result<Installation, Vec<InputError>> {
    let refuse = |message: &str, help: String| Err(vec![InputError::new(message).with_help(help)]);
    let mut all = installations(profile, inputs, options)?.into_iter();
    match (all.next(), all.next()) {
        (Some(only), None) if only.release.is_some() => Ok(only),
        (Some(only), None) => refuse("the controller's release is not known", super::release::name_it(&only)),
        (None, _) => refuse("with these settings the controller makes no call to AWS", "see its flags".into()),
        (Some(one), Some(other)) => {
            refuse(&format!("both {} and {} install it", one.title, other.title), "give one's files at a time".into())
        }
    }
}
