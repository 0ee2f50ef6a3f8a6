//! The files of `--with`, which both sides share.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use seatrial_gate::Side;
use seatrial_inputs::Inputs;
use seatrial_source::Span;

/// Adds them to both sides, but for those that are being compared: on the old side, a file's new text would hide
/// what the change does to it.
pub(super) fn add(mut shared: Inputs, sides: [&mut Side; 2]) {
    let real = |path: &Path| path.canonicalize().ok();
    let names = |inputs: &Inputs| -> Vec<PathBuf> {
        let read = inputs.terraform.iter().flat_map(|configuration| configuration.files.iter().cloned());
        inputs.files.iter().map(|file| file.name.as_str().into()).chain(read).collect()
    };
    let compared: HashSet<_> =
        sides.iter().flat_map(|side| names(&side.inputs)).filter_map(|name| real(&name)).collect();
    let is_compared = |name: &PathBuf| real(name).is_some_and(|path| compared.contains(&path));
    let left_out: HashSet<_> = names(&shared).into_iter().filter(is_compared).collect();
    let is_shared = |span: &Span| !left_out.contains(Path::new(span.file().name()));

    shared.objects.retain(|object| is_shared(object.span()));
    shared.policies.retain(|policy| is_shared(policy.span()));
    shared.roles.retain(|role| is_shared(&role.span));
    shared.unread.retain(|unread| is_shared(&unread.span));
    shared.terraform.retain(|configuration| configuration.files.iter().any(|file| !left_out.contains(file)));
    shared.files.retain(|file| !left_out.contains(Path::new(&file.name)));
    for side in sides {
        let files = shared.terraform.iter().flat_map(|configuration| &configuration.files);
        let own = files.filter(|file| !left_out.contains(*file));
        side.untouched.extend(own.map(|file| side.root.relative(file).unwrap_or_else(|| file.clone())));
        side.inputs.extend(shared.clone());
    }
}
