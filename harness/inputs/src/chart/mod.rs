//! Releases of Helm charts, as the helm provider, Flux, Argo CD, helmfile and others declare them. Nothing is rendered.

mod values;

use std::path::Path;

use seatrial_source::{Digest, Node, Span, Value};

use self::values::Typing;
pub use self::values::Values;
use crate::digests::digest_of_all;
use crate::fields::{is_true, items, set, string, text, unknown};
use crate::inputs::Inputs;
use crate::item::Item;

/// One release of a chart.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Chart<'a> {
    /// What declares it.
    pub item: &'a Item,
    /// The other items that it takes its source or values from.
    pub sources: Vec<&'a Item>,
    /// Without its repository. Empty if it is not known.
    pub name: String,
    /// A version or a range, as it is written.
    pub version: Option<Node>,
    /// The release's name, and its namespace. Absent where nothing here says.
    pub release: Option<Node>,
    pub namespace: Option<Node>,
    pub values: Values,
    /// What changes its output after it is rendered.
    pub post_renderer: Option<Span>,
}

impl<'a> Chart<'a> {
    /// Every release among the inputs.
    pub fn all(inputs: &'a Inputs) -> impl Iterator<Item = Self> {
        inputs.items.iter().flat_map(|item| Self::of(item, inputs))
    }

    /// The releases that one item declares.
    pub fn of(item: &'a Item, inputs: &'a Inputs) -> Vec<Self> {
        let spec = item.body.get("spec").unwrap_or(&item.body);
        match item.kind.as_str() {
            "helm_release" => vec![Self::terraform(item)],
            "HelmRelease.helm.toolkit.fluxcd.io" => vec![Self::flux(item, spec, inputs)],
            "Application.argoproj.io" | "ApplicationSet.argoproj.io" => Self::argo(item, spec, inputs),
            "HelmChart.helm.cattle.io" => vec![Self::k3s(item, spec)],
            Item::CHART => vec![Self::listed(item, inputs)],
            _ => Vec::new(),
        }
    }

    fn new(item: &'a Item, name: Option<&Node>, version: Option<&Node>) -> Self {
        Self {
            item,
            sources: Vec::new(),
            name: chart_name(name.and_then(Node::as_str).unwrap_or_default()).to_owned(),
            version: version.cloned(),
            release: None,
            namespace: None,
            values: Values::default(),
            post_renderer: None,
        }
    }

    fn terraform(item: &'a Item) -> Self {
        let body = &*item.body;
        let mut chart = Self::new(item, set(body, "chart"), set(body, "version"));
        chart.release = set(body, "name").cloned();
        chart.namespace = Some(set(body, "namespace").cloned().unwrap_or_else(|| string("default", &item.span)));
        chart.post_renderer = items(body, "postrender").first().map(|it| it.span.clone());
        items(body, "values").iter().for_each(|layer| chart.values.add(layer));
        for argument in ["set", "set_string", "set_list", "set_sensitive", "set_wo"] {
            for assignment in items(body, argument) {
                let (Some(name), Some(value)) = (assignment.get("name"), assignment.get("value")) else { continue };
                match (text(assignment, "type"), name.as_str()) {
                    (_, Some(path)) if argument == "set_sensitive" || argument == "set_wo" => {
                        chart.values.put(path, unknown("the value is sensitive", value.digest(), &name.span));
                    }
                    (Some("literal"), Some(path)) => chart.values.put(&path.replace('.', "\\."), value.clone()),
                    (Some("string"), _) => chart.values.set(name, value, Typing::Text),
                    _ if argument == "set_string" => chart.values.set(name, value, Typing::Text),
                    _ => chart.values.set(name, value, Typing::Guessed),
                }
            }
        }
        chart
    }

    fn flux(item: &'a Item, spec: &Node, inputs: &'a Inputs) -> Self {
        let mut chart = Self::new(item, spec.at(&["chart", "spec", "chart"]), spec.at(&["chart", "spec", "version"]));
        if let Some(reference) = set(spec, "chartRef") {
            let kind = format!("{}.source.toolkit.fluxcd.io", text(reference, "kind").unwrap_or_default());
            let source = named(inputs, &kind, reference, item);
            let field = |paths: [&[&str]; 2]| paths.into_iter().find_map(|path| source?.body.get("spec")?.at(path));
            let version = field([&["ref", "tag"], &["version"]])
                .filter(|_| field([&["ref", "digest"], &["ref", "semver"]]).is_none());
            chart = Self::new(item, field([&["url"], &["chart"]]).or(reference.get("name")), version);
            chart.sources.extend(source);
        }
        let (name, target) = (item.body.at(&["metadata", "name"]), set(spec, "targetNamespace"));
        let prefixed = target.zip(name).map(|(target, name)| match target.as_str().zip(name.as_str()) {
            Some((target, name)) => string(format!("{target}-{name}"), &item.span),
            None => {
                unknown("the release's name is not known", digest_of_all([target.digest(), name.digest()]), &item.span)
            }
        });
        chart.release = set(spec, "releaseName").cloned().or(prefixed).or(name.cloned());
        chart.namespace = target.or(item.body.at(&["metadata", "namespace"])).cloned();
        chart.post_renderer = items(spec, "postRenderers").first().map(|it| it.span.clone());
        let files = spec.at(&["chart", "spec", "valuesFiles"]);
        files.iter().for_each(|files| chart.values.add(&absent("a file of the chart's own", files)));
        let (targeted, whole): (Vec<_>, Vec<_>) =
            items(spec, "valuesFrom").iter().partition(|it| set(it, "targetPath").is_some());
        for from in whole {
            let layer = chart.values_from(from, inputs);
            chart.values.add(&layer);
        }
        set(spec, "values").into_iter().for_each(|layer| chart.values.add(layer));
        for from in targeted {
            let value = chart.values_from(from, inputs);
            from.get("targetPath").into_iter().for_each(|path| chart.values.set(path, &value, Typing::Guessed));
        }
        chart
    }

    /// A Secret's values are never read.
    fn values_from(&mut self, from: &Node, inputs: &'a Inputs) -> Node {
        let kind = text(from, "kind").unwrap_or_default();
        let source = named(inputs, kind, from, self.item);
        self.sources.extend(source);
        let value = source
            .filter(|_| kind == "ConfigMap")
            .and_then(|map| map.body.at(&["data", text(from, "valuesKey").unwrap_or("values.yaml")]));
        let value = value.filter(|value| !value.as_str().is_some_and(|text| text.contains("${")));
        value
            .cloned()
            .unwrap_or_else(|| absent(&format!("the {kind} `{}`", text(from, "name").unwrap_or_default()), from))
    }

    fn argo(item: &'a Item, spec: &Node, inputs: &'a Inputs) -> Vec<Self> {
        let application = spec.get("template").unwrap_or(&item.body);
        let spec = application.get("spec").unwrap_or(spec);
        let sources = Some(items(spec, "sources")).filter(|all| !all.is_empty()).unwrap_or(items(spec, "source"));
        let chart = |source: &Node| {
            let helm = set(source, "helm");
            let name = set(source, "chart").or(helm.and(set(source, "path")))?;
            // With a path, the revision is git's and not the chart's.
            let mut chart = Self::new(item, Some(name), set(source, "chart").and(set(source, "targetRevision")));
            let release = helm.and_then(|helm| set(helm, "releaseName"));
            chart.release = release.or(application.at(&["metadata", "name"])).cloned();
            chart.namespace = spec.at(&["destination", "namespace"]).cloned();
            let Some(helm) = helm else { return Some(chart) };
            items(helm, "valueFiles").iter().for_each(|file| chart.add_file(file, inputs));
            set(helm, "valuesObject").or(set(helm, "values")).into_iter().for_each(|layer| chart.values.add(layer));
            for parameter in items(helm, "parameters") {
                let typing = if is_true(parameter, "forceString") { Typing::Text } else { Typing::Guessed };
                if let Some((name, value)) = parameter.get("name").zip(parameter.get("value")) {
                    chart.values.set(name, value, typing);
                }
            }
            Some(chart)
        };
        let mut charts = Vec::from_iter(sources.iter().filter_map(chart));
        if item.kind.starts_with("ApplicationSet") {
            charts.iter_mut().for_each(Self::open_generated);
        }
        charts
    }

    /// What a generator fills in.
    fn open_generated(&mut self) {
        fn open(node: &Node) -> Node {
            let value = match &node.value {
                Value::String(text) if text.contains("{{") => return absent("a generator", node),
                Value::Map(entries) => Value::Map(
                    entries
                        .iter()
                        .map(|it| seatrial_source::Entry { key: it.key.clone(), value: open(&it.value) })
                        .collect(),
                ),
                other => other.clone(),
            };
            Node::new(value, node.span.clone())
        }
        self.values = self.values.map(open);
        for field in [&mut self.version, &mut self.release, &mut self.namespace] {
            *field = field.as_ref().map(open);
        }
    }

    fn k3s(item: &'a Item, spec: &Node) -> Self {
        let mut chart = Self::new(item, set(spec, "chart"), set(spec, "version"));
        chart.release = item.body.at(&["metadata", "name"]).cloned();
        chart.namespace = set(spec, "targetNamespace").cloned();
        set(spec, "valuesContent").into_iter().for_each(|layer| chart.values.add(layer));
        for entry in spec.get("set").and_then(Node::as_map).unwrap_or_default() {
            chart.values.set(&entry.key, &entry.value, Typing::Guessed);
        }
        chart
    }

    /// A helmfile's release, one of a kustomization's `helmCharts`, or a dependency in `Chart.yaml`.
    fn listed(item: &'a Item, inputs: &'a Inputs) -> Self {
        let body = &*item.body;
        let mut chart = Self::new(item, set(body, "chart").or(set(body, "name")), set(body, "version"));
        chart.release = set(body, "releaseName").or(set(body, "chart").and(set(body, "name"))).cloned();
        chart.namespace = set(body, "namespace").cloned();
        if item.place.ends_with("Chart.yaml") || item.place.ends_with("requirements.yaml") {
            chart.values.add(&absent("whoever installs the chart that depends on it", body));
        }
        for layer in
            ["values", "valuesFile", "additionalValuesFiles", "secrets"].into_iter().flat_map(|key| items(body, key))
        {
            if layer.as_str().is_some() { chart.add_file(layer, inputs) } else { chart.values.add(layer) }
        }
        set(body, "valuesInline").into_iter().for_each(|layer| chart.values.add(layer));
        for (name, value) in items(body, "set").iter().filter_map(|it| it.get("name").zip(it.get("value"))) {
            chart.values.set(name, value, Typing::Guessed);
        }
        chart.open_generated();
        chart
    }

    /// A file of values, by its path from the declaration, or from a repository's root as in `$values/prod.yaml`.
    fn add_file(&mut self, file: &Node, inputs: &'a Inputs) {
        let written = file.as_str().unwrap_or_default();
        let from_root = written.strip_prefix('$').and_then(|rest| Some(Path::new(rest.split_once('/')?.1)));
        let beside = seatrial_source::fold(&self.item.place.with_file_name(written));
        let is_it = |item: &&Item| from_root.map_or(*item.place == beside, |path| item.place.ends_with(path));
        match Vec::from_iter(inputs.items_of(Item::VALUES).filter(is_it))[..] {
            [only] => {
                self.values.add(&only.body);
                self.sources.push(only);
            }
            _ => self.values.add(&absent(&format!("the file `{written}`"), file)),
        }
    }

    /// Of the release, and all that it takes from elsewhere.
    pub fn digest(&self) -> Option<Digest> {
        digest_of_all(self.sources.iter().chain([&self.item]).map(|item| item.digest))
    }
}

/// `dns` for `oci://example.com/charts/dns` and for `./dns-1.2.0.tgz`.
fn chart_name(written: &str) -> &str {
    let last = written.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    last.strip_suffix(".tgz").and_then(|file| Some(file.rsplit_once('-')?.0)).unwrap_or(last)
}

fn absent(source: &str, place: &Node) -> Node {
    unknown(format!("values come from {source}, which was not read"), place.digest(), &place.span)
}

/// The item of a kind that a reference names: the one in the same folder, or else the only one.
fn named<'a>(inputs: &'a Inputs, kind: &str, reference: &Node, user: &Item) -> Option<&'a Item> {
    let name = text(reference, "name")?;
    let all = Vec::from_iter(inputs.items_of(kind).filter(|item| item.text(&["metadata", "name"]) == Some(name)));
    let beside = all.iter().find(|item| item.place.parent() == user.place.parent());
    beside.or(all.first().filter(|_| all.len() == 1)).copied()
}
