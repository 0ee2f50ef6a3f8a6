//! Items: each resource, object, policy or unreadable file, in one shape whatever form it came from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seatrial_source::{Digest, Node, Span, Unknown, Value};

use crate::downloads::Unavailable;
use crate::kinds::{self, Aspect, Facet, ReadAsIam};
use crate::unread::Unread;

/// Tells an item from every other that is alive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ItemId(usize);

impl ItemId {
    pub(crate) fn of(body: &Arc<Node>) -> Self {
        Self(Arc::as_ptr(body).addr())
    }
}

/// Something among the inputs that a verdict may depend on.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Item {
    /// A Terraform or CloudFormation type, a Kubernetes `Kind.group`, or one of the constants here.
    pub kind: String,
    /// What a message calls it, and what finds it on both sides of a change: an address, or `Ingress shop/web`.
    pub name: String,
    /// Its file, by the path that it has on both sides. What Terraform makes lies in `*.tf` of its root module.
    pub place: Arc<Path>,
    pub span: Span,
    /// Arguments, properties, or the whole object.
    pub body: Arc<Node>,
    pub facets: Vec<Facet>,
    /// Of all that a judge could look up in it. Without one it equals nothing.
    pub digest: Option<Digest>,
    /// Why its content is not known.
    pub unread: Option<Unread>,
    /// What it changes in other files before they are applied.
    pub rewrites: Option<Rewrites>,
    /// What came of following it to the objects that it installs.
    pub rendering: Option<Rendering>,
    /// Of what decides whether and where it is applied, beside its body.
    pub(crate) condition: Option<Option<Digest>>,
    /// Why it may not exist.
    pub doubt: Option<Unknown>,
    /// The Terraform provider that makes it, where that is not the default one.
    pub provider: Option<Arc<str>>,
}

/// Unless it failed, the item's facet is only of what its objects do not show, such as the cluster that they go to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rendering {
    /// Its objects are among the inputs. With the chart and version that was taken for each range.
    Done(Vec<(String, String)>),
    /// Both sides of a change would get the same objects.
    Unchanged,
    Failed(Unavailable),
}

/// All that is kept of an item that bears on nothing. Its other state may have had a field that guards it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inert {
    pub kind: Box<str>,
    pub name: Box<str>,
}

impl Inert {
    pub(crate) fn new(kind: &str, name: &str) -> Self {
        Self { kind: kind.into(), name: name.into() }
    }
}

/// What a kustomization, or Flux, that was not built does to manifests.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Rewrites {
    /// The files and folders that it applies.
    pub paths: Vec<PathBuf>,
    /// The kinds that it patches. An empty name stands for any.
    pub kinds: Vec<String>,
    /// Whether it sets namespaces or names.
    pub renames: bool,
}

impl Item {
    /// A file, or a part of one, that could not be read.
    pub const UNREAD: &str = "unread";
    /// A template of a Helm chart.
    pub const TEMPLATE: &str = "chart template";
    /// An instance of a Terraform module that is not in the repository. The body has `source`, `version` and `arguments`.
    pub const MODULE: &str = "module";
    /// A dependency in `Chart.yaml`, a release in a helmfile, or one of a kustomization's `helmCharts`.
    pub(crate) const CHART: &str = "chart";
    /// A file of a chart's values.
    pub const VALUES: &str = "chart values";
    pub const KUSTOMIZATION: &str = "kustomization";
    /// A file or folder that a kustomization applies. The body is its path.
    pub const LISTING: &str = "listing";
    /// A link to a role that the files do not give. The body is what is known of that role.
    pub const ATTACHMENT: &str = "attachment";
    /// A ServiceAccount's link to a role that the files do not give.
    pub(crate) const ASSOCIATION: &str = "association";
    /// Manifests that a kustomization takes from a URL. The body is that URL.
    pub(crate) const REMOTE: &str = "remote manifests";
    /// A file of variables that no root module was read with.
    pub const VARIABLES: &str = "variable file";
    /// A value in a file of CloudFormation parameters.
    pub(crate) const PARAMETER: &str = "parameter";
    /// A file from which a tool that is not run makes resources.
    pub const PROGRAM: &str = "program";
    /// An object that a render makes twice, only under some value of an unknown, or as a cluster decides.
    pub const CONDITIONAL: &str = "conditional object";
    /// A policy in a file of its own.
    pub(crate) const POLICY: &str = "policy document";

    /// An error for one that is inert.
    pub(crate) fn classify(
        kind: &str,
        name: &str,
        span: &Span,
        body: Arc<Node>,
        iam: ReadAsIam,
    ) -> Result<Self, Inert> {
        let facets = kinds::facets(kind, &body, iam).ok_or_else(|| Inert::new(kind, name))?;
        Ok(Self { digest: kinds::of_item(kind, &body), facets, ..Self::bare(kind, name, span, body) })
    }

    /// One whose whole body has one aspect.
    pub(crate) fn whole(kind: &str, name: &str, aspect: Aspect, body: Node) -> Self {
        let digest = body.digest();
        Self::bare(kind, name, &body.span.clone(), Arc::new(body)).with_facet(aspect, digest)
    }

    /// One with no body to speak of.
    pub(crate) fn marker(kind: &str, name: &str, span: &Span, digest: Option<Digest>) -> Self {
        Self::bare(kind, name, span, Arc::new(Node::new(Value::Null, span.clone()))).with_facet(Aspect::Other, digest)
    }

    /// `digest` is of what decides its content.
    pub(crate) fn not_read(unread: Unread, digest: Option<Digest>) -> Self {
        let item = Self::marker(Self::UNREAD, "", &unread.span, digest);
        Self { unread: Some(unread), ..item }
    }

    fn bare(kind: &str, name: &str, span: &Span, body: Arc<Node>) -> Self {
        Self {
            kind: kind.to_owned(),
            name: name.to_owned(),
            place: Path::new("").into(),
            span: span.clone(),
            body,
            facets: Vec::new(),
            digest: None,
            unread: None,
            rewrites: None,
            rendering: None,
            condition: None,
            doubt: None,
            provider: None,
        }
    }

    pub(crate) fn with_facet(self, aspect: Aspect, digest: Option<Digest>) -> Self {
        Self { facets: vec![(aspect, digest)], digest, ..self }
    }

    /// Makes every digest depend on one more thing, such as the condition under which it exists.
    pub(crate) fn depending_on(mut self, other: Option<Digest>) -> Self {
        for digest in self.facets.iter_mut().map(|(_, digest)| digest).chain([&mut self.digest]) {
            *digest = digest.zip(other).map(|(own, other)| Digest::of([own, other]));
        }
        self.condition = Some(crate::digests::digest_of_all(self.condition.into_iter().chain([other])));
        self
    }

    pub fn id(&self) -> ItemId {
        ItemId::of(&self.body)
    }

    pub fn has(&self, aspect: Aspect) -> bool {
        self.facets.iter().any(|(own, _)| *own == aspect)
    }

    pub(crate) fn is_of_terraform(&self) -> bool {
        self.place.iter().any(|step| step == "*.tf")
    }

    /// Whether its objects are among the inputs, or cannot differ between the sides of a change.
    pub fn is_followed(&self) -> bool {
        matches!(self.rendering, Some(Rendering::Done(_) | Rendering::Unchanged))
    }

    /// The chart and version that was rendered for each range that it names.
    pub fn versions_taken(&self) -> &[(String, String)] {
        if let Some(Rendering::Done(taken)) = &self.rendering { taken } else { &[] }
    }

    /// Why it was not rendered, if that was tried.
    pub fn not_rendered(&self) -> Option<&Unavailable> {
        if let Some(Rendering::Failed(why)) = &self.rendering { Some(why) } else { None }
    }

    /// The ServiceAccount that its pods run as.
    pub fn service_account(&self) -> Option<&Node> {
        kinds::service_account(&self.body)
    }

    /// Whether taking it away may open something: its kind is about access, and may be a guard.
    pub fn may_restrict(&self) -> bool {
        self.has(Aspect::Other) && kinds::is_about_access(&self.kind)
    }

    /// Its name, or else its file's.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { self.span.file().name() } else { &self.name }
    }

    /// A field that is a known string.
    pub fn text(&self, path: &[&str]) -> Option<&str> {
        self.body.at(path)?.as_str()
    }

    /// Whether it may change another item before that is applied, in a way that a verdict could turn on.
    pub fn may_rewrite(&self, other: &Item) -> bool {
        let Some(Rewrites { paths, kinds, renames }) = &self.rewrites else { return false };
        let kind = other.kind.split('.').next().unwrap_or_default();
        let is_object = other.body.entry("apiVersion").is_some();
        // A workload needs the same calls under any name.
        let touches = kinds.iter().any(|own| own.is_empty() || own == kind) || *renames && !other.has(Aspect::Workload);
        is_object && touches && paths.iter().any(|path| other.place.starts_with(path))
    }
}
