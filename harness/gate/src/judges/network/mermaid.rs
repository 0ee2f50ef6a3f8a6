//! Openings as a Mermaid flowchart.

use seatrial_network::Exposure;

/// Sources on the left, and a box for each cluster. An internal or doubtful way in is dotted.
pub(super) fn flowchart(exposures: &[Exposure]) -> String {
    let mut lines = vec!["flowchart LR".to_owned()];
    let (mut sources, mut edges) = (Vec::new(), Vec::new());
    for (cluster, exposure) in exposures.iter().enumerate() {
        let mut places = Vec::new();
        for way in &exposure.openings {
            let (source, place) = (index(&mut sources, way.source.to_string()), index(&mut places, way.at));
            let arrow = if way.internal || way.doubt().is_some() { "-.->" } else { "-->" };
            let label = format!("{} {}/{}", way.target.as_str(), way.protocols, way.ports_text());
            index(&mut edges, format!("  s{source} {arrow}|\"{label}\"| c{cluster}p{place}"));
        }
        lines.push(format!("  subgraph c{cluster}[\"{}\"]", plain(&exposure.object)));
        lines.extend(places.iter().enumerate().map(|(place, at)| format!("    c{cluster}p{place}[\"{at}\"]")));
        lines.push("  end".to_owned());
    }
    lines.extend(sources.iter().enumerate().map(|(source, name)| format!("  s{source}([\"{}\"])", plain(name))));
    lines.extend(edges);
    lines.join("\n") + "\n"
}

/// The place of an item in a list, to which it is added if it is new.
fn index<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// A user's text as a label, in which Mermaid finds no syntax, Markdown or HTML.
fn plain(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " ./:-".contains(c);
    text.chars().map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) }).collect()
}
