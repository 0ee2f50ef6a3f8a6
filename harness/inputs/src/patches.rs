//! Kustomize's patches: which kind each is for, and whether it bears on access.

use seatrial_source::{Digest, File, Node, parse_yaml};

use crate::digests::digest_of_all;
use crate::fields::text;
use crate::kinds::{self, Aspect, Facet, ReadAsIam};
use crate::object::Object;
use crate::shape::path_bears_on_access;

/// The documents of a patch that is written in place.
pub(crate) fn inline(patch: &Node) -> Option<Vec<Node>> {
    parse_yaml(&File::secret("", text(patch, "patch").or(patch.as_str())?)).ok()
}

/// Empty if it may be any.
pub(crate) fn patched_kind(patch: &Node, documents: Option<&[Node]>) -> String {
    let written = inline(patch);
    let own = || match documents.or(written.as_deref())? {
        [only] => text(only, "kind"),
        _ => None,
    };
    patch.at(&["target", "kind"]).and_then(Node::as_str).or_else(own).unwrap_or_default().to_owned()
}

/// Of what a patch changes that a verdict may turn on. `None` if there is no such thing.
pub(crate) fn bearing(kind: &str, documents: &[Node]) -> Option<Option<Digest>> {
    let documents = if kinds::is_inert(&format!("{kind}.")) { &[] } else { documents };
    let each = documents.iter().filter_map(|document| match document.as_list() {
        Some(operations) => {
            let bears = |operation: &Node| {
                let path = text(operation, "path").unwrap_or_default();
                let is_whole = path.matches('/').count() <= 3 && !path.ends_with("replicas");
                let value =
                    operation.get("value").and_then(|it| kinds::facets("Deployment.apps", it, ReadAsIam::Nothing));
                is_whole || path_bears_on_access(path) || value.is_some_and(|facets| !facets.is_empty())
            };
            let is_plain = ["CronJob", "DaemonSet", "Deployment", "Job", "StatefulSet"].contains(&kind);
            (!is_plain || operations.iter().any(bears)).then(|| document.digest())
        }
        None => {
            let facets = kinds::facets(&Object::new(document.clone()).qualified_kind(), document, ReadAsIam::Nothing)?;
            // Of a Deployment or the like, only what bears on access counts.
            let is_partial = |(aspect, _): &Facet| matches!(aspect, Aspect::Other | Aspect::Account);
            match document.entry("$patch") {
                None if facets.is_empty() => None,
                None if facets.iter().all(is_partial) => {
                    let name = document.at(&["metadata", "name"]).map(Node::digest);
                    Some(digest_of_all(facets.into_iter().map(|(_, digest)| digest).chain(name)))
                }
                _ => Some(document.digest()),
            }
        }
    });
    Some(Vec::from_iter(each)).filter(|all| !all.is_empty()).map(digest_of_all)
}
