//! Secrets and chart values written out in Terraform source. It goes by lines, so that it holds for text that does not
//! parse.

use seatrial_source::File;

use crate::sniff::has_word;

const BLOCKS: [&str; 7] = ["resource", "data", "module", "variable", "output", "locals", "provider"];
const CHART_VALUES: [&str; 6] = ["values", "set", "set_list", "set_sensitive", "set_string", "set_wo"];

pub(super) fn conceal(file: &File) {
    let text = file.text();
    if !mentions_secrets(text) {
        return;
    }
    let starts: Vec<_> = lines(text).filter(|(at, line)| *at == 0 || opens_block(line)).map(|(at, _)| at).collect();
    for (&start, end) in starts.iter().zip(starts.iter().skip(1).copied().chain([text.len()])) {
        if let Some(from) = secret_from(&text[start..end]) {
            file.span(start + from..end).conceal();
        }
    }
}

pub(super) fn mentions_secrets(text: &str) -> bool {
    ["kubernetes_secret", "helm_release", "sensitive", "ephemeral"].iter().any(|word| text.contains(word))
        || has_word(text, "Secret")
}

/// Where in a block the secret part starts. It runs to the block's end.
fn secret_from(block: &str) -> Option<usize> {
    let header = block.lines().next()?;
    let body = header.find('{').map_or(header.len(), |brace| brace + 1);
    // The header's own line can be quoted if nothing follows the brace.
    let body = block.len() - block[body..].trim_start().len();
    let is_marked = ["sensitive", "ephemeral"].iter().any(|word| has_word(&block[body..], word));
    let is_manifest = has_word(block, "kind") && has_word(block, "Secret");
    if header.contains("kubernetes_secret") || header.starts_with("variable") && is_marked || is_manifest {
        return Some(body);
    }
    let is_release = header.contains("helm_release");
    let starts_secret = |line: &str| {
        is_release && CHART_VALUES.iter().any(|name| has_word(line, name))
            || line.contains("sensitive(") && has_word(line, "sensitive")
    };
    lines(block).find(|(_, line)| starts_secret(line)).map(|(at, _)| at)
}

fn opens_block(line: &str) -> bool {
    let rest = BLOCKS.iter().find_map(|block| line.strip_prefix(block));
    rest.is_some_and(|rest| rest.trim_start_matches([' ', '\t']).starts_with(['"', '{']))
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}
