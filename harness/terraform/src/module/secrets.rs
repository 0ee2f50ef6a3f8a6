//! The places in source that hold a secret, whether or not anything evaluates them.

use crate::syntax::Block;

/// Keeps a block's secrets out of excerpts.
pub(super) fn conceal(block: &Block) {
    if let Some(default) = block.body.expr("default").filter(|_| block.is_sensitive()) {
        default.span.conceal();
    }
    // The Helm provider takes it as a block up to version 2, and as an argument since.
    let is_secret = |name: &String| name == "set_sensitive";
    let blocks = block.body.blocks.iter().filter(|it| is_secret(&it.kind) || it.labels.iter().any(is_secret));
    let arguments = block.body.attributes.iter().filter(|it| is_secret(&it.name));
    blocks.map(|it| &it.span).chain(arguments.map(|it| &it.value.span)).for_each(|span| span.conceal());
}
