//! The one table of kinds: in which ways each bears on a verdict. A kind that it lacks is told by its name and shape.

use seatrial_source::{Digest, Digester, Entry, Node, Value};

use crate::shape::{Scan, is_description, name_bears_on_access};

/// A way in which an item bears on a verdict. One that no judge claims is *not judged*.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// It was read into roles, policies and the links between them.
    Iam,
    Rbac,
    /// It says which addresses get in.
    Network,
    /// A controller may act on it.
    Workload,
    /// It names a chart, a module or a repository, whose content is applied.
    Pointer,
    /// It bears on access in a way that nothing here models, or it could not be read.
    Other,
}

/// An aspect of an item, and the digest of what in the item makes it. Without a digest it equals nothing.
pub type Facet = (Aspect, Option<Digest>);

/// Which of an item's fields a reader has made roles, policies or links of, by dotted paths.
#[derive(Clone, Copy)]
pub(crate) enum ReadAsIam<'a> {
    Nothing,
    Fields(&'a [&'a str]),
    Whole,
}

#[derive(Clone, Copy)]
enum Treatment {
    /// It bears on nothing, whatever its name and shape.
    Inert,
    /// A judge may look things up in it. Its shape tells whether it bears on access.
    Context,
    /// A judge may look things up in it, and it bears on nothing itself.
    Setting,
    Whole(Aspect),
    /// These dotted paths have the aspect. The shape of the rest tells whether that bears on access.
    Fields(Aspect, &'static [&'static str]),
    /// These dotted paths have the aspect, and the rest has none.
    Only(Aspect, &'static [&'static str]),
}

use Aspect::{Network, Other, Pointer, Rbac, Workload};
use Treatment::{Context, Fields, Inert, Only, Setting, Whole};

const BALANCER: &[&str] = &["spec", "metadata.annotations.alb.ingress.*", "metadata.annotations.service.beta.*"];
const HELM_RELEASE: &[&str] = &[
    "chart",
    "name",
    "namespace",
    "postrender",
    "repository",
    "set",
    "set_list",
    "set_sensitive",
    "set_string",
    "set_wo",
    "values",
    "version",
];
const AKS: &[&str] = &[
    "api_server_access_profile",
    "api_server_authorized_ip_ranges",
    "private_cluster_enabled",
    "private_link_enabled",
];
const KOPS: &[&str] = &["spec.api", "spec.kubernetesApiAccess", "spec.nodePortAccess", "spec.sshAccess"];

/// A Kubernetes kind is `Kind.group`. A `*` at either end stands for any text. The first row that fits counts.
const KINDS: &[(&[&str], Treatment)] = &[
    (&["*.rbac.authorization.k8s.io"], Whole(Rbac)),
    (&["Service", "Ingress.networking.k8s.io", "Ingress.extensions"], Fields(Workload, BALANCER)),
    (&["IngressClass.networking.k8s.io", "*.aga.k8s.aws"], Whole(Workload)),
    (&["*.elbv2.k8s.aws", "*.gateway.k8s.aws", "*.gateway.networking.k8s.io"], Fields(Workload, &["spec.parentRefs"])),
    (&["Cluster.kops.k8s.io", "Cluster.kops"], Fields(Network, KOPS)),
    (&["HostedCluster.hypershift.openshift.io"], Fields(Network, &["spec.networking.apiServer", "spec.services"])),
    (&["azurerm_kubernetes_cluster"], Fields(Network, AKS)),
    (&["helm_release"], Only(Pointer, HELM_RELEASE)),
    (&["*.fluxcd.io", "Application.argoproj.io", "ApplicationSet.argoproj.io"], Whole(Pointer)),
    (&["HelmChart*", "*.addons.cluster.x-k8s.io", "*.fleet.cattle.io", "*.pkg.crossplane.io"], Whole(Pointer)),
    (&["Subscription.operators.coreos.com", "CatalogSource.operators.coreos.com"], Whole(Pointer)),
    (&["aws_eks_addon", "AWS::EKS::Addon"], Whole(Pointer)),
    (&["*.authorization.openshift.io", "OperatorGroup.operators.coreos.com", "AppProject.argoproj.io"], Whole(Other)),
    (&["provider"], Fields(Other, &["allowed_account_ids", "config_context", "host", "profile"])),
    (&["CustomResourceDefinition.apiextensions.k8s.io", "Secret", "aws_subnet", "aws_ec2_tag"], Setting),
    (&["data.aws_eks_cluster", "data.terraform_remote_state", "data.tfe_outputs"], Setting),
    (&["ConfigMap", "ServiceAccount", "Namespace", "Deployment.*", "InstanceGroup.kops*"], Context),
    (&["aws_eks_cluster", "aws_eks_fargate_profile", "google_container_cluster", "AWS::EKS::Cluster"], Context),
    (&["data.*", "ephemeral.*", "random_*", "time_*", "tls_*", "local_*", "archive_*"], Inert),
    (&["aws_vpc", "aws_vpc_ipv4_cidr_block_association", "aws_route53_record", "aws_default_vpc"], Inert),
    (&["AWS::EC2::VPC", "AWS::EC2::Subnet", "AWS::Route53::RecordSet", "google_dns_record_set"], Inert),
    (&["HorizontalPodAutoscaler.*", "LimitRange", "PodDisruptionBudget.*", "PriorityClass.*", "ResourceQuota"], Inert),
    (&["PersistentVolumeClaim", "PersistentVolume", "StorageClass.*", "*.monitoring.coreos.com"], Inert),
    (&["PodMonitor.*", "PrometheusRule.*", "ServiceMonitor.*"], Inert),
];

/// Fields that say when and how patiently something is applied, and not what.
const SCHEDULING: &[&str] = &[
    "dependsOn",
    "driftDetection",
    "healthChecks",
    "healthCheckExprs",
    "ignoreDifferences",
    "install",
    "interval",
    "maxHistory",
    "retryInterval",
    "revisionHistoryLimit",
    "rollback",
    "syncPolicy",
    "test",
    "timeout",
    "uninstall",
    "upgrade",
    "wait",
];

fn fits(pattern: &str, text: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => text.ends_with(end),
        (_, Some(start)) => text.starts_with(start),
        _ => pattern == text,
    }
}

fn treatment(kind: &str) -> Option<Treatment> {
    let row = KINDS.iter().find(|(patterns, _)| patterns.iter().any(|pattern| fits(pattern, kind)));
    row.map(|(_, treatment)| *treatment)
}

/// Whether no body could make an item of this kind matter.
pub(crate) fn is_inert(kind: &str) -> bool {
    matches!(treatment(kind), Some(Inert))
}

/// Whether a file that holds only this kind need not be understood. A Secret's or a ConfigMap's text is some program's own.
pub(crate) fn is_inert_name(kind: &str) -> bool {
    matches!(kind, "ConfigMap" | "Secret") || is_inert(kind) || is_inert(&format!("{kind}."))
}

/// Whether a kind's own name says that it bears on access.
pub(crate) fn is_about_access(kind: &str) -> bool {
    // A group's name says what its makers do, and not what each of its kinds does.
    name_bears_on_access(if kind.contains('_') { kind } else { kind.split('.').next().unwrap_or(kind) })
}

/// The facets of an item. `None` for one that is inert: nothing needs to keep it.
pub(crate) fn facets(kind: &str, body: &Node, iam: ReadAsIam) -> Option<Vec<Facet>> {
    let read = match iam {
        ReadAsIam::Whole => return Some(vec![(Aspect::Iam, whole(body))]),
        ReadAsIam::Fields(paths) => paths,
        ReadAsIam::Nothing => &[],
    };
    let mut facets = Vec::from_iter((!read.is_empty()).then(|| (Aspect::Iam, whole(body))));
    let listed = treatment(kind);
    let covered = match listed {
        Some(Inert) if facets.is_empty() => return None,
        Some(Inert | Setting) => return Some(facets),
        Some(Whole(aspect)) => return Some([facets, vec![(aspect, of_item(kind, body))]].concat()),
        Some(Only(aspect, paths)) => return Some(vec![(aspect, selected(body, paths))]),
        Some(Fields(aspect, paths)) => {
            facets.push((aspect, if aspect == Workload { whole(body) } else { selected(body, paths) }));
            paths
        }
        None if read.is_empty() && is_about_access(kind) => return Some(vec![(Other, whole(body))]),
        None | Some(Context) => &[],
    };
    let covered = [covered, read].concat();
    let rest = (!covered.is_empty()).then(|| without(body, "", &covered)).flatten();
    let scan = if covered.is_empty() { Scan::of(body) } else { rest.as_ref().map(Scan::of).unwrap_or_default() };
    if scan.has_pointer && listed.is_none() {
        facets.push((Pointer, whole(body)));
    } else if !scan.fields.is_empty() {
        facets.push((Other, digest_of(scan.fields)));
    }
    (listed.is_some() || !facets.is_empty()).then_some(facets)
}

/// What is left of a node, if anything, when the fields at some dotted paths are taken out.
fn without(node: &Node, path: &str, paths: &[&str]) -> Option<Node> {
    let value = match &node.value {
        _ if paths.iter().any(|pattern| fits(pattern, path)) => return None,
        Value::List(items) => Value::List(items.iter().filter_map(|item| without(item, path, paths)).collect()),
        Value::Map(entries) => {
            let keep = |entry: &Entry| {
                let path = format!("{path}.{}", entry.key.as_str().unwrap_or_default());
                Some(Entry {
                    key: entry.key.clone(),
                    value: without(&entry.value, path.trim_start_matches('.'), paths)?,
                })
            };
            Value::Map(Some(Vec::from_iter(entries.iter().filter_map(keep))).filter(|kept| !kept.is_empty())?)
        }
        other => other.clone(),
    };
    Some(Node::new(value, node.span.clone()))
}

/// All of a body but what only describes it. Labels count, since rules select by them.
pub(crate) fn whole(body: &Node) -> Option<Digest> {
    all_but(body, &[])
}

/// Of all that a judge could look up in an item.
pub(crate) fn of_item(kind: &str, body: &Node) -> Option<Digest> {
    match treatment(kind) {
        // A subnet's tags are what is looked up.
        Some(Setting) => body.digest(),
        Some(Whole(Pointer)) => all_but(body, SCHEDULING),
        _ => whole(body),
    }
}

fn all_but(body: &Node, left_out: &[&str]) -> Option<Digest> {
    let Some(entries) = body.as_map() else { return body.digest() };
    let mut fields = Vec::new();
    for entry in entries {
        let key = entry.key.as_str().unwrap_or_default();
        match (key, entry.value.as_map()) {
            ("spec" | "metadata", Some(inner)) => {
                let inner = inner.iter().map(|it| (it.key.as_str().unwrap_or_default(), &it.value));
                let kept = inner.filter(|(name, _)| !left_out.contains(name) && *name != "description");
                fields.extend(kept.map(|(name, value)| (format!("{key}.{name}"), value)));
            }
            _ if is_description(key) => {}
            _ => fields.push((key.to_owned(), &entry.value)),
        }
    }
    digest_of(fields)
}

fn selected(body: &Node, paths: &[&str]) -> Option<Digest> {
    let found = paths.iter().filter_map(|path| Some(((*path).to_owned(), body.at(&Vec::from_iter(path.split('.')))?)));
    digest_of(found.collect())
}

fn digest_of(mut fields: Vec<(String, &Node)>) -> Option<Digest> {
    fields.sort_by(|one, other| one.0.cmp(&other.0));
    let mut digester = Digester::default();
    for (path, value) in fields {
        digester.add(path);
        digester.add(value.digest()?);
    }
    Some(digester.finish())
}
