//! What a controller is recognised by.

use seatrial_source::{File, Node, parse_yaml};

use super::model::Model;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Marks {
    pub(crate) name: String,
    pub(crate) images: Vec<String>,
    pub(crate) runs_on_every_node: bool,
    pub(crate) add_on: Option<String>,
    pub(crate) chart: Option<String>,
}

impl Marks {
    pub(super) fn of(model: &Model) -> Self {
        Self {
            name: model.name.clone(),
            images: model.images.clone(),
            runs_on_every_node: model.runs_on_every_node,
            add_on: model.add_on.clone(),
            chart: model.chart.as_ref().map(|chart| chart.name.clone()),
        }
    }

    /// Only for a built-in profile, which has each of them on one line, and its chart's name first.
    pub(super) fn skim(text: &str) -> Self {
        let mut is_chart = false;
        let is_kept = |line: &&str| {
            let follows_chart = std::mem::replace(&mut is_chart, line.starts_with("chart:"));
            follows_chart
                || is_chart
                || ["name:", "images:", "runs-as:", "add-on:"].iter().any(|it| line.starts_with(it))
        };
        let kept = String::from_iter(text.split_inclusive('\n').filter(is_kept));
        let documents = parse_yaml(&File::new("", kept)).unwrap_or_default();
        let at = |path: &[&str]| documents.first()?.at(path);
        let text = |node: &Node| node.as_str().map(str::to_owned);
        Self {
            name: at(&["name"]).and_then(text).unwrap_or_default(),
            images: at(&["images"]).and_then(Node::as_list).into_iter().flatten().filter_map(text).collect(),
            runs_on_every_node: at(&["runs-as"]).and_then(Node::as_str) == Some("DaemonSet"),
            add_on: at(&["add-on"]).and_then(text),
            chart: at(&["chart", "name"]).and_then(text),
        }
    }
}
