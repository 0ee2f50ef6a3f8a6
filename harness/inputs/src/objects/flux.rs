//! What a Flux `Kustomization` changes in the manifests that it applies.

use std::path::Path;

use seatrial_source::fold;

use crate::fields::{items, set, text};
use crate::item::Rewrites;
use crate::object::Object;
use crate::patches::patched_kind;

/// Its path is taken to start at the folder that was given.
pub(super) fn rewrites(object: &Object) -> Option<Rewrites> {
    let spec = object.node.get("spec").filter(|_| object.is("kustomize.toolkit.fluxcd.io", "Kustomization"))?;
    let mut kinds = Vec::from_iter(items(spec, "patches").iter().map(|patch| patched_kind(patch, None)));
    kinds.extend(set(spec, "components").or(spec.at(&["commonMetadata", "annotations"])).map(|_| String::new()));
    let renames = ["targetNamespace", "namePrefix", "nameSuffix"].iter().any(|key| set(spec, key).is_some());
    let paths = vec![fold(Path::new(text(spec, "path").unwrap_or_default().trim_start_matches('/')))];
    (renames || !kinds.is_empty()).then_some(Rewrites { paths, kinds, renames })
}
