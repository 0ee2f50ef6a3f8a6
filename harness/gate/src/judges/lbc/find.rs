//! The installations of an environment, with what the options say of them.

use std::collections::HashSet;

use seatrial_inputs::{Chart, Inputs, Item, Object, Rendering};
use seatrial_provision::controller::Release;
use seatrial_report::{Finding, Severity};
use seatrial_source::{Digest, InputError, Node};

use super::installation::{Installation, NAME, WHEREABOUTS};
use super::{chart, deployment};
use crate::installed::account::Account;
use crate::installed::flags::flag_name;
use crate::options::{ControllerOptions, LBC};

/// The release that `--controller` names.
pub(super) fn named_release(options: &ControllerOptions) -> Result<Option<Release>, Vec<InputError>> {
    options.release_of(LBC).map(str::parse).transpose().map_err(|why: String| vec![InputError::new(why)])
}

/// Those that the files declare; or else the one that `--controller` names.
pub(super) fn installations(
    inputs: &Inputs,
    options: &ControllerOptions,
) -> Result<Vec<Installation>, Vec<InputError>> {
    let named = named_release(options)?;
    let mut all = declared(inputs);
    if all.is_empty() && named.is_some() {
        all.push(undeclared(inputs));
    }
    let has_other_webhooks = lacks_service_webhook(inputs);
    for installation in &mut all {
        installation.release = named.or(installation.release);
        installation.lacks_service_webhook |= has_other_webhooks;
        if !options.args.is_empty() {
            replace_args(installation, &options.args);
        }
    }
    Ok(all)
}

pub(crate) fn is_installed(inputs: &Inputs) -> bool {
    !declared(inputs).is_empty()
}

fn declared(inputs: &Inputs) -> Vec<Installation> {
    let label = |object: &Object| Some(object.node.at(&["metadata", "labels", "helm.sh/chart"])?.as_str()?.to_owned());
    // What a range gives today says nothing of the release that runs.
    let taken = inputs.items.iter().flat_map(|item| item.versions_taken()).filter(|(chart, _)| chart == NAME);
    let taken = Vec::from_iter(taken.map(|(_, version)| format!("{NAME}-{version}")));
    let objects = inputs.objects.iter().filter(|object| label(object).is_none_or(|own| !taken.contains(&own)));
    let deployed =
        Vec::from_iter(objects.filter_map(|object| Some((object, deployment::installation(object, inputs)?))));
    // A chart's own output says more than its values do.
    let is_rendered = |chart: &Chart| {
        let own = chart.version.as_ref().and_then(Node::as_str).map(|version| format!("{NAME}-{version}"));
        let mut labels = deployed.iter().filter_map(|(object, _)| label(object));
        matches!(&chart.item.rendering, Some(Rendering::Done(taken)) if taken.is_empty())
            || labels.any(|label| own.as_ref().is_none_or(|own| *own == label))
    };
    let charts = Chart::all(inputs).filter(|chart| chart.name == NAME && !is_rendered(chart));
    let mut all = Vec::from_iter(charts.map(|chart| chart::of_chart(&chart, inputs)));
    all.extend(deployed.into_iter().map(|(_, installation)| installation));
    if all.is_empty() {
        let values = inputs.items_of(Item::VALUES).filter(|item| !item.facets.is_empty() && chart::is_its_values(item));
        all.extend(values.map(|item| chart::of_values(item, inputs)));
    }
    let mut seen = HashSet::new();
    all.retain(|it| {
        it.digest.is_none_or(|digest| seen.insert((it.title.clone(), it.release.map(|it| it.to_string()), digest)))
    });
    all
}

/// What is known of an installation that the files do not declare: perhaps its ServiceAccount.
pub(super) fn undeclared(inputs: &Inputs) -> Installation {
    let is_its = |object: &&Object| {
        let label = object.node.at(&["metadata", "labels", "app.kubernetes.io/name"]).and_then(Node::as_str);
        object.is("", "ServiceAccount") && (object.name() == NAME || label == Some(NAME))
    };
    let mut found = Installation { digest: Some(Digest::of([NAME])), ..Installation::default() };
    found.account = inputs.objects.iter().find(is_its).and_then(|object| {
        let field = |key| object.node.at(&["metadata", key]).cloned();
        Some(Account::find(field("namespace"), field("name")?, inputs, &mut found.rests_on))
    });
    found
}

/// Whether the controller's webhooks are among the inputs, without the one that claims new Services.
fn lacks_service_webhook(inputs: &Inputs) -> bool {
    let configurations = inputs.objects.iter().filter(|object| object.kind() == "MutatingWebhookConfiguration");
    let webhooks = configurations.filter_map(|object| object.node.get("webhooks")?.as_list()).flatten();
    let names = webhooks.filter_map(|webhook| webhook.get("name")?.as_str());
    let ours: Vec<_> = names.filter_map(|name| name.strip_suffix(".elbv2.k8s.aws")).collect();
    !ours.is_empty() && !ours.contains(&"mservice")
}

fn replace_args(installation: &mut Installation, given: &[String]) {
    let is_dropped = |arg: &&String| {
        // The chart always spells out this default.
        arg.starts_with("--")
            && !WHEREABOUTS.contains(&flag_name(arg))
            && *arg != "--ingress-class=alb"
            && given.iter().all(|given| flag_name(given) != flag_name(arg))
    };
    let dropped = |arg: &String| {
        let message = format!("`{}` of the installation was left out", flag_name(arg));
        let finding = Finding::new("ignored-setting", Severity::Warning, message);
        installation.about(finding.help("`--controller-arg` replaces all of its arguments, so give this one too"))
    };
    installation.findings =
        installation.args.iter().chain(&installation.open_args).filter(is_dropped).map(dropped).collect();
    (installation.args, installation.args_span, installation.is_vague) = (given.to_vec(), None, false);
}

/// For a command that simulates one controller.
pub(super) fn only(inputs: &Inputs, options: &ControllerOptions) -> Result<(Installation, Release), Vec<InputError>> {
    let all = installations(inputs, options)?;
    let missing = || vec![InputError::new("the controller's release is not known").with_help(NAME_THE_RELEASE)];
    let (first, others) = all.split_first().ok_or_else(missing)?;
    let other = others.iter().find(|other| other.release != first.release || other.args != first.args);
    if let Some((other, first)) = other.and_then(Installation::span).zip(first.span()) {
        let error = InputError::at(other, format!("this controller differs from the one at {first}"));
        return Err(vec![error.with_help("give one cluster's files at a time")]);
    }
    Ok((first.clone(), first.release.ok_or_else(missing)?))
}

pub(super) const NAME_THE_RELEASE: &str =
    "name it with `--controller lbc@2.13.4`, or add its Deployment or a pinned release of its chart to the inputs";
