//! A release, whoever declares it.

use seatrial_source::Node;

use super::location::Location;
use super::surroundings::{Lookup, Surroundings, ValuesFile};
use super::values::Values;
use crate::fields::unknown;
use crate::item::Item;

pub(crate) const HELM_RELEASE: &str = "HelmRelease.helm.toolkit.fluxcd.io";
pub(crate) const APPLICATION: &str = "Application.argoproj.io";
pub(crate) const APPLICATION_SET: &str = "ApplicationSet.argoproj.io";
pub(crate) const K3S_CHART: &str = "HelmChart.helm.cattle.io";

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
    /// What changes its output after it is rendered, in order.
    pub post_renderers: Vec<Node>,
    pub(crate) location: Location,
}

impl<'a> Chart<'a> {
    pub(super) fn new(item: &'a Item, repository: Option<&Node>, name: Option<&Node>, version: Option<&Node>) -> Self {
        Self {
            item,
            sources: Vec::new(),
            name: chart_name(name.and_then(Node::as_str).unwrap_or_default()).to_owned(),
            version: version.cloned(),
            release: None,
            namespace: None,
            values: Values::default(),
            post_renderers: Vec::new(),
            location: Location::of(repository, name, version),
        }
    }

    /// `written` is the file's name in the declaration.
    pub(super) fn add_file(
        &mut self,
        file: ValuesFile,
        written: &Node,
        is_optional: bool,
        around: &dyn Surroundings<'a>,
    ) {
        let is_plain = written.as_str().is_some_and(|path| !path.contains(['*', '{', ':']) && !path.ends_with("tmpl"));
        match if is_plain { around.values(file, &self.location, self.item) } else { Lookup::Unread } {
            Lookup::Found(layer, item) => {
                self.values.add(&layer);
                self.sources.extend(item);
            }
            Lookup::Missing if is_optional => {}
            _ => self.values.add(&absent(&format!("the file `{}`", written.as_str().unwrap_or_default()), written)),
        }
    }

    /// Makes an unknown of each string that a generator or a template fills in.
    pub(super) fn open_generated(&mut self) {
        let open = |node: &Node| {
            let mut node = node.clone();
            crate::fields::visit_mut(&mut node, &mut |node| {
                if node.as_str().is_some_and(|text| text.contains("{{")) {
                    *node = absent("a generator", node);
                }
            });
            node
        };
        self.values = self.values.map(open);
        for field in [&mut self.version, &mut self.release, &mut self.namespace] {
            *field = field.as_ref().map(open);
        }
    }
}

/// `dns` for `oci://example.com/charts/dns` and for `./dns-1.2.0.tgz`.
fn chart_name(written: &str) -> &str {
    let last = written.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    last.strip_suffix(".tgz").and_then(|file| Some(file.rsplit_once('-')?.0)).unwrap_or(last)
}

pub(super) fn absent(source: &str, place: &Node) -> Node {
    unknown(format!("values come from {source}, which was not read"), place.digest(), &place.span)
}
