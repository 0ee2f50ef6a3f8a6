//! The files of `--with`, which both sides share.

use std::collections::HashSet;
use std::path::Path;

use seatrial_gate::Side;
use seatrial_inputs::Repository;

/// Adds them to both sides, but for those that are being compared: on the old side, a file's new text would hide
/// what the change does to it.
pub(super) fn add(mut shared: Repository, sides: &mut [Side; 2]) {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    let files = sides.iter().flat_map(|side| &side.repository.files).map(|file| Path::new(&file.name));
    let folder =
        |file: &Path| real(file.parent().filter(|_| file.extension().is_some_and(|end| end == "tf" || end == "tofu"))?);
    let compared = HashSet::<_>::from_iter(files.flat_map(|file| [real(file), folder(file)]).flatten());
    let is_shared = |path: &Path| real(path).is_none_or(|path| !compared.contains(&path));
    shared.entry_points.retain(|entry| {
        is_shared(entry.place.parent().filter(|_| entry.place.ends_with("*.tf")).unwrap_or(&entry.place))
    });
    shared.files.retain(|file| is_shared(Path::new(&file.name)));
    sides.iter_mut().for_each(|side| side.repository.extend(shared.clone()));
}
