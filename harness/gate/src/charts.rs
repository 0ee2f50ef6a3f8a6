//! Helm charts that the files install by name. What a chart grants is known only from its rendered manifests.

use std::path::PathBuf;

use seatrial_inputs::{Inputs, Object};
use seatrial_provision::controller::Release;
use seatrial_report::{Finding, Severity};
use seatrial_source::{File, Node, Span, Value};
use seatrial_terraform::Resource;

use crate::controller::NAME as CONTROLLER;
use crate::sides::{Both, Files, matched};

/// A `helm_release`, Flux's HelmRelease or OCIRepository, or one chart of an Argo CD Application.
struct Chart {
    owner: String,
    /// Without its repository. Empty if it is not known.
    name: String,
    version: Option<String>,
    /// Texts that are equal whenever its source and version are, and whenever its settings are.
    pin: String,
    settings: String,
    values: Vec<Node>,
    span: Span,
}

/// A chart that a change touches, and whose manifests were not read.
pub(crate) struct Unread {
    pub(crate) finding: Finding,
    name: String,
    version: Option<String>,
    is_removed: bool,
    keeps_settings: bool,
}

pub(crate) fn unread(sides: Both<Files>) -> Vec<Unread> {
    let charts = sides.map(charts);
    let placed = charts.each_ref().map(|side| side.iter().map(|(chart, place)| (chart, place.clone())).collect());
    let pairs = matched(placed, |chart: &Chart| &chart.owner);
    pairs.into_iter().filter_map(|pair| judge(pair, sides.map(|side| side.inputs))).collect()
}

fn judge(pair: Both<Option<&Chart>>, inputs: Both<&Inputs>) -> Option<Unread> {
    let (chart, what) = match pair {
        [Some(old), Some(new)] if old.pin != new.pin => match (&old.version, &new.version) {
            (Some(from), Some(to)) if from != to => (new, format!("moves from `{from}` to `{to}`")),
            _ => (new, "moves".to_owned()),
        },
        [Some(old), Some(new)] if old.settings != new.settings => (new, "gets other values".to_owned()),
        [None, Some(new)] => (new, "is added".to_owned()),
        [Some(old), None] => (old, "is removed".to_owned()),
        _ => return None,
    };
    // Manifests that the change leaves as they were cannot show what it does.
    let renderings = [0, 1].map(|side| pair[side].map(|chart| chart.renderings(inputs[side], inputs[1 - side])));
    let texts = renderings.each_ref().map(|side| Vec::from_iter(side.iter().flatten().map(|file| file.text())));
    if renderings.iter().flatten().all(|files| !files.is_empty()) && texts[0] != texts[1] {
        return None;
    }
    let message = format!("the chart of `{}` {what}, and what it installs was not read", chart.owner);
    let name = if chart.name.is_empty() { "*" } else { &chart.name };
    let finding = Finding::new("chart-not-read", Severity::Unknown, message).at(&chart.span, "").help(format!(
        "put the output of `helm template` for each side among that side's files; \
         or let `gate` pass it unread, with `--allow-unread-chart '{name}'`"
    ));
    let advice = "to try the controller's new release, give it to `gate` with `--controller`";
    Some(Unread {
        finding: if chart.name == CONTROLLER { finding.help(advice) } else { finding },
        name: chart.name.clone(),
        version: chart.version.clone(),
        is_removed: pair[1].is_none(),
        keeps_settings: matches!(pair, [Some(old), Some(new)] if old.settings == new.settings),
    })
}

impl Unread {
    /// Whether a gate may pass it: it grants nothing now, its name is allowed, or the release in it was played.
    pub(crate) fn may_pass(&self, allowed: &[String], played: Option<Release>) -> bool {
        // The controller's chart 1.N holds a release 2.N. From 3 on their numbers are the same.
        let series = |version: &str| {
            let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse::<u32>().ok());
            Some((numbers.next()??.max(2), numbers.next()??))
        };
        let held = self.version.as_deref().and_then(series).filter(|_| self.name == CONTROLLER && self.keeps_settings);
        self.is_removed
            || allowed.iter().any(|name| name == "*" || *name == self.name)
            || played.is_some_and(|release| held.is_some() && held == series(&release.to_string()))
    }
}

fn charts(side: Files) -> Vec<(Chart, PathBuf)> {
    side.placed(all(side.inputs), |chart| &chart.span)
}

/// Where the load balancer controller's chart is installed, and with which values.
pub(crate) fn of_controller(inputs: &Inputs) -> impl Iterator<Item = (Span, Vec<Node>)> {
    all(inputs).filter(|chart| chart.name == CONTROLLER).map(|chart| (chart.span, chart.values))
}

fn all(inputs: &Inputs) -> impl Iterator<Item = Chart> {
    let resources = inputs.terraform.iter().flat_map(|configuration| configuration.resources());
    let releases = resources.filter(|resource| resource.kind == "helm_release" && !resource.is_data).map(terraform);
    releases.chain(inputs.objects.iter().flat_map(declared))
}

const HELM_RELEASE: Keys = Keys {
    name: &["chart"],
    version: &["version"],
    pin: &["repository", "chart", "version"],
    settings: &["values", "set", "set_list", "set_string", "set_sensitive", "postrender", "namespace"],
};

fn terraform(release: &Resource) -> Chart {
    HELM_RELEASE.read(release.address.clone(), &release.body.to_node(), &release.span)
}

fn declared(object: &Object) -> Vec<Chart> {
    let Some(spec) = object.node.get("spec") else { return Vec::new() };
    let read = |keys: Keys, node| keys.read(object.to_string(), node, object.span());
    match (object.group(), object.kind()) {
        ("helm.terraform", "helm_release") => vec![HELM_RELEASE.read(object.name().into(), spec, object.span())],
        ("helm.toolkit.fluxcd.io", "HelmRelease") => {
            let name: &[_] =
                if spec.get("chart").is_some() { &["chart", "spec", "chart"] } else { &["chartRef", "name"] };
            let settings = &["values", "valuesFrom", "postRenderers", "targetNamespace"];
            vec![read(
                Keys { name, version: &["chart", "spec", "version"], pin: &["chart", "chartRef"], settings },
                spec,
            )]
        }
        ("source.toolkit.fluxcd.io", "OCIRepository") => {
            vec![read(Keys { name: &["url"], version: &["ref", "tag"], pin: &["url", "ref"], settings: &[] }, spec)]
        }
        ("argoproj.io", "Application" | "ApplicationSet") => {
            let spec = spec.at(&["template", "spec"]).unwrap_or(spec);
            let sources =
                spec.get("sources").and_then(Node::as_list).unwrap_or_default().iter().chain(spec.get("source"));
            let pin = &["repoURL", "chart", "targetRevision"];
            let keys = Keys { name: &["chart"], version: &["targetRevision"], pin, settings: &["helm"] };
            sources.filter(|source| source.get("chart").is_some()).map(|source| read(keys, source)).collect()
        }
        _ => Vec::new(),
    }
}

/// Where one form keeps a chart's name and version, and which of its fields pick the chart and configure it.
#[derive(Clone, Copy)]
struct Keys<'a> {
    name: &'a [&'a str],
    version: &'a [&'a str],
    pin: &'a [&'a str],
    settings: &'a [&'a str],
}

impl Keys<'_> {
    fn read(self, owner: String, node: &Node, span: &Span) -> Chart {
        let text = |path| node.at(path).and_then(Node::as_str);
        let shapes = |keys: &[&str]| format!("{:?}", Vec::from_iter(keys.iter().map(|key| node.get(key).map(shape))));
        Chart {
            owner,
            name: text(self.name).and_then(|name| name.rsplit('/').next()).unwrap_or_default().to_owned(),
            version: text(self.version).map(str::to_owned),
            pin: shapes(self.pin),
            settings: shapes(self.settings),
            values: self.settings.iter().filter_map(|key| node.get(key)).cloned().collect(),
            span: span.clone(),
        }
    }
}

/// A value without its places, or the order of its keys. An unknown stands as its reason and its known parts.
fn shape(node: &Node) -> String {
    match &node.value {
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(shape)).join(",")),
        Value::Map(entries) => {
            let mut pairs = Vec::from_iter(entries.iter().map(|entry| shape(&entry.key) + &shape(&entry.value)));
            pairs.sort();
            format!("{{{}}}", pairs.join(","))
        }
        other => format!("{other:?}"),
    }
}

impl Chart {
    /// The files of this side alone whose objects bear the label of this very chart and version.
    fn renderings<'a>(&self, side: &'a Inputs, other: &Inputs) -> Vec<&'a File> {
        let Some(version) = &self.version else { return Vec::new() };
        let version = version.trim_start_matches('v').replace('+', "_");
        let is_own = |object: &&Object| {
            let label = object.node.at(&["metadata", "labels", "helm.sh/chart"]).and_then(Node::as_str);
            let labelled = label.and_then(|label| label.strip_prefix(&self.name)?.strip_prefix('-'));
            labelled.is_some_and(|labelled| labelled.trim_start_matches('v') == version)
        };
        let mut files = Vec::from_iter(side.objects.iter().filter(is_own).map(|object| object.span().file()));
        files.dedup();
        files.retain(|file| other.objects.iter().all(|object| object.span().file() != *file));
        files
    }
}
