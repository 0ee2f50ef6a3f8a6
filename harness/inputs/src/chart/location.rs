//! Where a declaration says that its chart, or a file of values, is.

use seatrial_source::{Digest, Node};

use crate::digests::digest_of_all;
use crate::downloads::ChartAddress;
use crate::fields::{scalar, set, text};
use crate::item::Item;

#[derive(Debug, Clone)]
pub(crate) enum Location {
    Remote(ChartAddress),
    /// A path from the declaration's folder.
    Beside(String),
    /// A path from the root of a git repository.
    InRepository(GitSource, String),
    /// Why it is not known, as a clause.
    Unknown(String),
}

/// A git repository as Flux or Argo CD names it. It may be the very one that is being read.
#[derive(Debug, Clone)]
pub(crate) struct GitSource {
    pub(crate) url: Option<String>,
    pub(crate) reference: Option<String>,
    /// Whether it is the one that `flux bootstrap` declares.
    pub(crate) is_bootstrap: bool,
    pub(crate) digest: Option<Digest>,
    /// Whether it is a `GitRepository`, whose files Flux filters.
    pub(crate) is_filtered: bool,
    /// Its `spec.ignore`.
    pub(crate) ignore: Option<Box<Node>>,
}

impl GitSource {
    /// `declared` is the `GitRepository` that a `sourceRef` names, if the files have it.
    pub(crate) fn of_flux(reference: &Node, declared: Option<&Item>) -> Self {
        let field = |path: &[&str]| declared?.body.get("spec")?.at(path).and_then(scalar);
        Self {
            url: field(&["url"]),
            reference: ["commit", "name", "semver", "tag", "branch"].into_iter().find_map(|key| field(&["ref", key])),
            is_bootstrap: [text(reference, "kind"), text(reference, "name")]
                == ["GitRepository", "flux-system"].map(Some),
            digest: digest_of_all(["kind", "name"].into_iter().filter_map(|key| reference.get(key)).map(Node::digest)),
            is_filtered: text(reference, "kind") == Some("GitRepository"),
            ignore: declared.and_then(|it| set(it.body.get("spec")?, "ignore")).cloned().map(Box::new),
        }
    }

    pub(crate) fn of_argo(source: &Node) -> Self {
        let revision = set(source, "targetRevision").filter(|it| it.as_str() != Some("HEAD"));
        Self {
            url: text(source, "repoURL").map(str::to_owned),
            reference: revision.and_then(scalar),
            is_bootstrap: false,
            digest: digest_of_all(source.get("repoURL").into_iter().chain(revision).map(Node::digest)),
            is_filtered: false,
            ignore: None,
        }
    }
}

impl Location {
    /// As Helm reads a repository, a chart and a version.
    pub(crate) fn of(repository: Option<&Node>, chart: Option<&Node>, version: Option<&Node>) -> Self {
        if let Some(open) = [repository, chart, version].into_iter().flatten().find_map(Node::as_unknown) {
            return Self::Unknown(format!("its chart is not known: {}", open.reason));
        }
        let Some(name) = chart.and_then(scalar) else { return Self::Unknown("it names no chart".into()) };
        let (repository, version) = (repository.and_then(scalar), version.and_then(scalar));
        let is_web = |url: &str| url.starts_with("https://") || url.starts_with("http://");
        let oci = |url: String| match url.split_once('@') {
            Some((url, digest)) => ChartAddress::Oci { url: url.into(), version: None, digest: Some(digest.into()) },
            None => ChartAddress::Oci { url, version: version.clone(), digest: None },
        };
        match repository {
            _ if name.starts_with("oci://") => Self::Remote(oci(name)),
            _ if is_web(&name) => Self::Remote(ChartAddress::Archive(name)),
            Some(url) if url.starts_with("oci://") => {
                Self::Remote(oci(format!("{}/{name}", url.trim_end_matches('/'))))
            }
            Some(repository) if is_web(&repository) => {
                Self::Remote(ChartAddress::Indexed { repository, name, version })
            }
            Some(other) if other.contains([':', '@']) => {
                Self::Unknown("its repository is of a kind that is not read".into())
            }
            Some(folder) => Self::Beside(format!("{folder}/{name}")),
            None => Self::Beside(name),
        }
    }
}
