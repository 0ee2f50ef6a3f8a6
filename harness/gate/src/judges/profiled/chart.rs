//! An installation from a release of the controller's Helm chart, by what its profile says of the values.

use seatrial_inputs::{Chart, Inputs, ROLE_ANNOTATION, digest_of_all, scalar};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Node, Span, Value};

use super::evaluate::Evaluator;
use super::installation::Installation;
use super::values::{Found, truth};
use super::workload::read_env;
use crate::installed::account::{AUDIENCE_ANNOTATION, Account, Annotations};
use crate::installed::container::full_name;
use crate::profile::version::Version;
use crate::profile::{Profile, model};
use crate::symbols::{mentions, with_outputs};

/// The release that a version of the chart holds.
pub(super) fn release_of(chart: &model::Chart, version: Version) -> Option<Version> {
    let is_the_same = chart.same_version.as_ref().is_some_and(|same| same.contains(version));
    chart.releases.get(&version).copied().or(is_the_same.then_some(version))
}

/// `None` if these values leave the controller out.
pub(super) fn installation(profile: &Profile, chart: &Chart, inputs: &Inputs) -> Option<Installation> {
    let (own, span) = (profile.model().chart.as_ref()?, chart.item.span.first_line());
    let resolved = |node: &Node| with_outputs(node, &chart.item.place, inputs);
    let [version, release, namespace] =
        [&chart.version, &chart.release, &chart.namespace].map(|field| field.as_ref().map(resolved));
    let mut found = Installation::new(profile, chart.item.title());
    found.values = chart.values.map(resolved);
    found.digest = digest_of_all(found.values.layers().iter().chain(&release).chain(&namespace).map(Node::digest));
    found.rests_on = chart.sources.iter().chain([&chart.item]).map(|item| item.id()).collect();
    let pinned = version.as_ref().and_then(scalar).and_then(|it| Version::of_tag(&it));
    (found.chart_version, found.release) = (Some(pinned), pinned.and_then(|it| release_of(own, it)));
    found.release_name =
        Some(release.unwrap_or_else(|| Node::unknown("the release's name is not among the inputs", span.clone())));
    found.place = Some(match version {
        Some(version) => (version.span, "this is not one known version of its chart".into()),
        None => (span.clone(), "this installs it, and pins no version".into()),
    });

    let evaluator = Evaluator::new(&found, inputs, None);
    evaluator.holds(own.when.as_ref(), &[])?;
    let (tag, name) =
        (truth(&evaluator.optional(own.tag.as_ref(), &[])), evaluator.optional(own.service_account_name.as_ref(), &[]));
    let has_tag = tag.is_some();
    match tag {
        Some(tag)
            if found
                .values
                .layers()
                .iter()
                .any(|layer| layer.as_unknown().is_some() && layer.span == tag.node.span) =>
        {
            found.vague = Some(unread(format!("the chart's values are not known: {}", tag.reason()), &tag.node.span));
        }
        Some(tag) => {
            found.release = scalar(&tag.node).and_then(|it| Version::of_tag(&it));
            found.place = Some((tag.node.span.clone(), "this tag names no release".into()));
        }
        None => {}
    }
    if let Some(Node { span, .. }) = chart.post_renderers.first() {
        found.vague = Some(unread("a post-renderer changes the chart's output, and was not run".into(), span));
    }
    let declares = |word: &&String| chart.sources.iter().chain([&chart.item]).any(|item| mentions(&item.body, word));
    if let Some(word) = own.namesakes.iter().find(declares) {
        let message = format!("this is the chart of `{word}`, whose values and versions are not known");
        (found.release, found.vague) = (found.release.filter(|_| has_tag), Some(unread(message, &span)));
    }
    read_values(&mut found, inputs);
    found.account = Some(account(&mut found, own, &name, namespace, &span, inputs));
    Some(found)
}

/// The flags and variables that its values set. An add-on's configuration has the form of the chart's values.
pub(super) fn read_values(found: &mut Installation, inputs: &Inputs) {
    let profile = found.profile.clone();
    let Some(own) = &profile.model().chart else { return };
    let evaluator = Evaluator::new(found, inputs, None);
    let [args, env, region, keys] =
        [&own.args, &own.env, &own.region, &own.access_keys].map(|it| evaluator.optional(it.as_ref(), &[]));
    found.given.is_of_a_chart = true;
    found.given.add_args(&args);
    read_env(&env, found);
    found.region = found.region.take().or(truth(&region).map(|it| (*it.node).clone()));
    found.keys = found.keys.take().or(truth(&keys).filter(|_| found.vague.is_none()).map(|it| it.node.span.clone()));
}

fn unread(message: String, span: &Span) -> Finding {
    Finding::new("unread-values", Severity::Unknown, message)
        .at(&span.first_line(), "")
        .help("add the output of `helm template` to the inputs")
}

fn account(
    found: &mut Installation,
    chart: &model::Chart,
    default_name: &[Found],
    namespace: Option<Node>,
    span: &Span,
    inputs: &Inputs,
) -> Account {
    let text = |text: &str| Node::new(Value::String(text.to_owned()), span.clone());
    let value = |path: &[&str]| found.values.get(path).filter(|value| value.as_str() != Some(""));
    let own = Vec::from_iter(chart.service_account.iter().map(String::as_str));
    let given = |path: &[&str]| value(&[&own, path].concat());
    let default = match default_name {
        [] => value(&["fullnameOverride"]).or_else(|| {
            Some(full_name(found.release_name.clone()?, value(&["nameOverride"]).unwrap_or_else(|| text(&chart.name))))
        }),
        [only] if only.doubt.is_none() => Some(Node::new(only.node.value.clone(), span.clone())),
        _ => None,
    };
    let name = given(&["name"]);
    if given(&["create"]).is_some_and(|it| it.value == Value::Bool(false)) {
        // A chart that has one fixed name keeps it.
        let fixed = default
            .filter(|it| it.as_str() == Some(&found.profile.model().service_account.1) && !default_name.is_empty());
        let name = name.or(fixed).unwrap_or_else(|| text("default"));
        return Account::find(namespace, name, inputs, &mut found.rests_on);
    }
    let [role, audience] = [ROLE_ANNOTATION, AUDIENCE_ANNOTATION].map(|key| given(&["annotations", key]));
    let name =
        name.or(default).unwrap_or_else(|| Node::unknown("the chart's values do not give its name", span.clone()));
    Account { namespace, name, annotations: Some(Annotations { role, audience, span: span.clone(), conflict: None }) }
}
