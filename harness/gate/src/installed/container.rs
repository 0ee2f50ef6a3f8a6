//! Reads a controller's container, and the names that Helm charts give to things.

use std::path::Path;

use seatrial_inputs::{Inputs, Item};
use seatrial_source::{Node, Part, Value};

/// A string, or its last known stretch: an image's registry or its tag may be left open.
pub(crate) fn known_end(node: &Node) -> &str {
    known_stretches(node).last().unwrap_or_default()
}

pub(crate) fn known_stretches(node: &Node) -> impl Iterator<Item = &str> {
    let parts = node.as_unknown().into_iter().flat_map(|unknown| &unknown.parts);
    parts.filter_map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None }).chain(node.as_str())
}

/// What the outermost kustomization that applies the Deployment sets under `images`.
pub(crate) fn overriding_tag<'a>(
    place: &Path,
    inputs: &'a Inputs,
    is_its_image: impl Fn(&str) -> bool,
) -> Option<&'a Node> {
    let each = inputs.items_of(Item::KUSTOMIZATION).filter_map(|item| {
        let applied = &item.rewrites.as_ref()?.paths;
        let mut images = item.body.get("images")?.as_list()?.iter();
        let image = images.find(|image| image.get("name").and_then(Node::as_str).is_some_and(&is_its_image))?;
        let tag = image.get("digest").or(image.get("newTag"))?;
        applied.iter().any(|path| place.starts_with(path)).then_some((applied.len(), tag))
    });
    each.max_by_key(|(applied, _)| *applied).map(|(_, tag)| tag)
}

pub(crate) fn variable<'a>(container: &'a Node, name: &str) -> Option<&'a Node> {
    container.get("env")?.as_list()?.iter().rfind(|variable| variable.get("name").and_then(Node::as_str) == Some(name))
}

/// The release's name if that contains the chart's, and else both, cut to 63 characters.
pub(crate) fn full_name(release: Node, own: Node) -> Node {
    let holds = |part: &Part| matches!(part, Part::Text(text) if own.as_str().is_some_and(|own| text.contains(own)));
    match (release.as_str(), own.as_str()) {
        (Some(name), Some(own)) => {
            let full = if name.contains(own) { name.to_owned() } else { format!("{name}-{own}") };
            Node::new(
                Value::String(full[..full.floor_char_boundary(63)].trim_end_matches('-').to_owned()),
                release.span,
            )
        }
        _ if release.as_unknown().is_some_and(|unknown| unknown.parts.iter().any(holds)) => release,
        _ => Node::unknown("the ServiceAccount is named after the release, whose name is not known", release.span),
    }
}
