//! The one table of kinds: in which ways each bears on a verdict. A kind that it lacks is told by its name and shape.

use seatrial_source::{Digest, Entry, Node, Value};

use crate::digests::{all_but, digest_of, digest_of_all, enforced_labels, first, selected, whole};
use crate::shape::{Scan, is_description, name_bears_on_access};

/// A way in which an item bears on a verdict. One that no judge claims is *not judged*.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Aspect {
    /// It was read into roles, policies and the links between them.
    Iam,
    Rbac,
    /// It says whom a cloud lets into a cluster, and as what.
    Identity,
    /// It says which addresses get in.
    Network,
    /// A controller may act on it.
    Workload,
    /// Its pods run as a ServiceAccount, and get whatever rights that has.
    Account,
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

use Aspect::{Identity, Network, Other, Pointer, Rbac, Workload};
use Treatment::{Context, Fields, Inert, Only, Setting, Whole};

const BALANCER: &[&str] = &["spec", "metadata.annotations"];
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
    "set_wo_revision",
    "values",
    "version",
];
const AKS: &[&str] = &[
    "api_server_access_profile",
    "api_server_authorized_ip_ranges",
    "azure_active_directory_role_based_access_control.admin_group_object_ids",
    "role_based_access_control.azure_active_directory.admin_group_object_ids",
    "private_cluster_enabled",
    "private_link_enabled",
];
const KOPS: &[&str] =
    &["spec.api.access", "spec.authorization", "spec.kubernetesApiAccess", "spec.nodePortAccess", "spec.sshAccess"];
const EKS: &[&str] = &[
    "access_config",
    "vpc_config.endpoint_private_access",
    "vpc_config.endpoint_public_access",
    "vpc_config.public_access_cidrs",
];
const EKS_IN_A_STACK: &[&str] = &[
    "AccessConfig",
    "ResourcesVpcConfig.EndpointPrivateAccess",
    "ResourcesVpcConfig.EndpointPublicAccess",
    "ResourcesVpcConfig.PublicAccessCidrs",
];
const EKSCTL: &[&str] = &["accessConfig", "iamIdentityMappings", "vpc.clusterEndpoints", "vpc.publicAccessCIDRs"];
const GKE: &[&str] = &[
    "control_plane_endpoints_config",
    "master_authorized_networks_config",
    "private_cluster_config.enable_private_endpoint",
];
const AWS_AUTH: &[&str] = &["data.mapAccounts", "data.mapRoles", "data.mapUsers"];
/// Of an access entry and of its policy, with what a state adds.
const ACCESS_ENTRY: &[&str] = &[
    "access_entry_arn",
    "access_scope",
    "associated_at",
    "cluster_name",
    "created_at",
    "kubernetes_groups",
    "modified_at",
    "policy_arn",
    "principal_arn",
    "region",
    "type",
    "user_name",
];
const ACCESS_ENTRY_IN_A_STACK: &[&str] =
    &["AccessPolicies", "ClusterName", "KubernetesGroups", "PrincipalArn", "Type", "Username"];

/// The clusters that say both which addresses and which identities get in.
const WITH_IDENTITIES: &[&str] = &[
    "AWS::EKS::Cluster",
    "Cluster.kops",
    "Cluster.kops.k8s.io",
    "ClusterConfig.eksctl.io",
    "aws_eks_cluster",
    "azurerm_kubernetes_cluster",
];

/// A kind, a block of it that is judged, and the keys there that are understood. Any other is not modelled.
const UNDERSTOOD: &[(&str, &[&str], &[&str])] = &[
    ("aws_eks_access_entry", &[], ACCESS_ENTRY),
    ("aws_eks_access_policy_association", &[], ACCESS_ENTRY),
    ("AWS::EKS::AccessEntry", &[], ACCESS_ENTRY_IN_A_STACK),
    ("aws_eks_cluster", &["access_config"], &["authentication_mode", "bootstrap_cluster_creator_admin_permissions"]),
    ("AWS::EKS::Cluster", &["AccessConfig"], &["AuthenticationMode", "BootstrapClusterCreatorAdminPermissions"]),
    (
        "ClusterConfig.eksctl.io",
        &["accessConfig"],
        &["accessEntries", "authenticationMode", "bootstrapClusterCreatorAdminPermissions"],
    ),
    ("ClusterConfig.eksctl.io", &["vpc", "clusterEndpoints"], &["privateAccess", "publicAccess"]),
    ("Cluster.kops*", &["spec", "authorization"], &["alwaysAllow", "rbac"]),
    ("google_container_cluster", &["master_authorized_networks_config"], &["cidr_blocks"]),
    ("google_container_cluster", &["control_plane_endpoints_config"], &["dns_endpoint_config", "ip_endpoints_config"]),
    (
        "google_container_cluster",
        &["control_plane_endpoints_config", "dns_endpoint_config"],
        &["allow_external_traffic", "endpoint"],
    ),
    ("azurerm_kubernetes_automatic_cluster", &["api_server_access"], &["authorized_ip_ranges"]),
];

/// A Kubernetes kind is `Kind.group`. A `*` at either end stands for any text. The first row that fits counts.
const KINDS: &[(&[&str], Treatment)] = &[
    (&["*.rbac.authorization.k8s.io"], Whole(Rbac)),
    (&["Service", "Ingress.networking.k8s.io", "Ingress.extensions"], Fields(Workload, BALANCER)),
    (&["IngressClass.networking.k8s.io", "*.aga.k8s.aws"], Whole(Workload)),
    (&["ReferenceGrant.*", "*.gatekeeper.sh", "*.kyverno.io"], Whole(Other)),
    (&["IngressClassParams.elbv2.k8s.aws"], Whole(Workload)),
    (&["*.elbv2.k8s.aws", "*.gateway.k8s.aws", "*.gateway.networking.k8s.io"], Fields(Workload, &["spec.parentRefs"])),
    (&["Cluster.kops.k8s.io", "Cluster.kops"], Fields(Network, KOPS)),
    (&["HostedCluster.hypershift.openshift.io"], Fields(Network, &["spec.networking.apiServer", "spec.services"])),
    (&["azurerm_kubernetes_cluster"], Fields(Network, AKS)),
    (&["azurerm_kubernetes_automatic_cluster"], Fields(Network, &["api_server_access"])),
    (&["google_container_cluster"], Fields(Network, GKE)),
    (&["aws_eks_cluster"], Fields(Network, EKS)),
    (&["AWS::EKS::Cluster"], Fields(Network, EKS_IN_A_STACK)),
    (&["ClusterConfig.eksctl.io"], Fields(Network, EKSCTL)),
    (&["aws_eks_access_entry", "aws_eks_access_policy_association"], Only(Identity, ACCESS_ENTRY)),
    (&["AWS::EKS::AccessEntry"], Only(Identity, ACCESS_ENTRY_IN_A_STACK)),
    (&["helm_release"], Only(Pointer, HELM_RELEASE)),
    (&["*.image.toolkit.fluxcd.io", "Alert.notification.*", "Provider.notification.*"], Inert),
    (&["Workspace.tf.*", "Workspace.opentofu.*"], Whole(Pointer)),
    (&["*.fluxcd.io", "Application.argoproj.io", "ApplicationSet.argoproj.io"], Whole(Pointer)),
    (&["HelmChart*", "*.addons.cluster.x-k8s.io", "*.fleet.cattle.io", "*.pkg.crossplane.io"], Whole(Pointer)),
    (&["Subscription.operators.coreos.com", "CatalogSource.operators.coreos.com"], Whole(Pointer)),
    (&["aws_eks_addon", "AWS::EKS::Addon"], Whole(Pointer)),
    (&["*.authorization.openshift.io", "OperatorGroup.operators.coreos.com", "AppProject.argoproj.io"], Whole(Other)),
    (&["provider"], Fields(Other, &["allowed_account_ids", "config_context", "config_path", "host", "profile"])),
    (&["CustomResourceDefinition.apiextensions.k8s.io", "Secret", "aws_subnet", "aws_ec2_tag"], Setting),
    (
        &["data.aws_eks_cluster", "data.aws_iam_session_context", "data.terraform_remote_state", "data.tfe_outputs"],
        Setting,
    ),
    (&["ConfigMap", "ServiceAccount", "Namespace", "Deployment.*", "InstanceGroup.kops*"], Context),
    (&["aws_autoscaling_group", "aws_autoscaling_group_tag", "AWS::AutoScaling::AutoScalingGroup"], Context),
    (&["aws_eks_fargate_profile", "aws_eks_node_group", "AWS::EKS::Nodegroup", "aws_launch_template"], Context),
    (&["aws_route53_zone"], Context),
    (&["data.aws_route53_zone"], Setting),
    (&["data.*", "ephemeral.*", "random_*", "time_*", "tls_*", "local_*", "archive_*"], Inert),
    (&["aws_vpc", "aws_vpc_ipv4_cidr_block_association", "aws_route53_record", "aws_default_vpc"], Inert),
    (&["AWS::EC2::VPC", "AWS::EC2::Subnet", "AWS::Route53::RecordSet", "google_dns_record_set"], Inert),
    (&["HorizontalPodAutoscaler.*", "LimitRange", "PodDisruptionBudget.*", "PriorityClass.*", "ResourceQuota"], Inert),
    (&["PersistentVolumeClaim", "StorageClass.*", "*.monitoring.coreos.com"], Inert),
    (&["PodMonitor.*", "PrometheusRule.*", "ServiceMonitor.*"], Inert),
];

/// The kinds of IAM principal that carry tags.
pub const PRINCIPALS: &[&str] = &["AWS::IAM::Role", "AWS::IAM::User", "aws_iam_role", "aws_iam_user"];

/// Keys that a reader of roles and policies passes over, although they decide whom those apply to.
const NOT_READ_AS_IAM: &[&str] = &[
    "CustomerManagedPolicyReferences",
    "DisableSessionTags",
    "LoginProfile",
    "TargetIds",
    "disableSessionTags",
    "disable_session_tags",
    "subjectPattern",
];

/// Kinds that let everyone in when they have no policy.
const OPEN_WITHOUT_POLICY: &[&str] = &["aws_vpc_endpoint", "aws_vpc_endpoint_policy"];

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
    match pattern.as_bytes() {
        [b'*', end @ ..] => text.as_bytes().ends_with(end),
        [start @ .., b'*'] => text.as_bytes().starts_with(start),
        _ => pattern == text,
    }
}

fn treatment(kind: &str) -> Option<Treatment> {
    if crate::stores::takes_part(kind) {
        return Some(if kind.starts_with("data.") || kind == crate::stores::EXPORT { Setting } else { Context });
    }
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

/// Whether the table, or a kind's own name, says that it bears on access.
pub(crate) fn is_about_access(kind: &str) -> bool {
    // A group's name says what its makers do, and not what each of its kinds does.
    matches!(treatment(kind), Some(Whole(Other)))
        || name_bears_on_access(if kind.contains('_') { kind } else { kind.split('.').next().unwrap_or(kind) })
}

/// The facets of an item. `None` for one that is inert: nothing needs to keep it.
pub(crate) fn facets(kind: &str, body: &Node, iam: ReadAsIam) -> Option<Vec<Facet>> {
    let mut facets = listed_facets(kind, body, iam);
    let mut passed_over = Vec::new();
    if facets.iter().flatten().any(|(aspect, _)| *aspect == Aspect::Iam) {
        let is_on = |it: &&Node| !matches!(it.value, Value::Null | Value::Bool(false));
        passed_over.extend(values_of(body, NOT_READ_AS_IAM).into_iter().filter(is_on).map(Node::digest));
        passed_over.extend(OPEN_WITHOUT_POLICY.contains(&kind).then(|| Some(Digest::of(["policy"]))));
    }
    if kind == "Secret" && body.get("type").and_then(Node::as_str) == Some("kubernetes.io/service-account-token") {
        passed_over.push(selected(body, &["metadata"]));
    }
    passed_over.extend(not_understood(kind, body));
    if WITH_IDENTITIES.contains(&kind) {
        facets.get_or_insert_default().push((Identity, whole(body)));
    }
    if !passed_over.is_empty() {
        facets.get_or_insert_default().push((Other, digest_of_all(passed_over)));
    }
    if let Some(account) = service_account(body) {
        let namespace = body.at(&["metadata", "namespace"]).map(Node::digest);
        facets
            .get_or_insert_default()
            .push((Aspect::Account, digest_of_all(namespace.into_iter().chain([account.digest()]))));
    }
    facets
}

/// The digest of each key of a judged block that no judge reads.
fn not_understood(kind: &str, body: &Node) -> Vec<Option<Digest>> {
    let mut digests = Vec::new();
    for (_, path, keys) in UNDERSTOOD.iter().filter(|(pattern, ..)| fits(pattern, kind)) {
        let block = path.iter().try_fold(body, |node, key| node.get(key).map(first));
        for Entry { key, value } in block.and_then(Node::as_map).unwrap_or_default() {
            let key = key.as_str().unwrap_or_default();
            if !keys.contains(&key) && !is_description(key) && value.value != Value::Null {
                digests.push(digest_of(vec![(key.to_owned(), value)]));
            }
        }
    }
    digests
}

/// Whether it is, or writes, the ConfigMap in which EKS looks principals up.
fn is_aws_auth(kind: &str, body: &Node) -> bool {
    let field = |key| first(body.get("metadata")?).get(key);
    ["ConfigMap", "kubernetes_config_map_v1_data"].contains(&kind)
        && field("name").and_then(Node::as_str) == Some("aws-auth")
        && field("namespace").and_then(Node::as_str).is_none_or(|namespace| namespace == "kube-system")
}

/// Where the kinds that run pods have their specification.
const POD_ACCOUNTS: &[&str] = &[
    "spec.serviceAccountName",
    "spec.template.spec.serviceAccountName",
    "spec.jobTemplate.spec.template.spec.serviceAccountName",
];

/// The ServiceAccount that the pods of a built-in kind run as.
pub(crate) fn service_account(body: &Node) -> Option<&Node> {
    let version = body.get("apiVersion")?.as_str()?;
    let paths = POD_ACCOUNTS.iter().filter(|_| ["apps/v1", "batch/v1", "v1"].contains(&version));
    paths.into_iter().find_map(|path| body.at(&Vec::from_iter(path.split('.'))))
}

/// The value of each of some keys, however deep.
fn values_of<'a>(node: &'a Node, keys: &[&str]) -> Vec<&'a Node> {
    let own = |entry: &'a Entry| match entry.key.as_str().is_some_and(|key| keys.contains(&key)) {
        true => vec![&entry.value],
        false => values_of(&entry.value, keys),
    };
    let items = node.as_list().into_iter().flatten().flat_map(|item| values_of(item, keys));
    items.chain(node.as_map().into_iter().flatten().flat_map(own)).collect()
}

fn listed_facets(kind: &str, body: &Node, iam: ReadAsIam) -> Option<Vec<Facet>> {
    let read = match iam {
        ReadAsIam::Whole => return Some(vec![(Aspect::Iam, whole(body))]),
        ReadAsIam::Fields(paths) => paths,
        ReadAsIam::Nothing => &[],
    };
    let mut facets = Vec::from_iter((!read.is_empty()).then(|| (Aspect::Iam, whole(body))));
    let listed = if is_aws_auth(kind, body) { Some(Fields(Identity, AWS_AUTH)) } else { treatment(kind) };
    let covered = match listed {
        Some(Inert) if facets.is_empty() => return None,
        Some(Inert | Setting) => return Some(facets),
        Some(Whole(aspect)) => {
            facets.push((
                aspect,
                if aspect == Rbac || aspect == Workload { whole(body) } else { unlabelled(kind, body) },
            ));
            return Some(facets);
        }
        Some(Only(aspect, paths)) => return Some(vec![(aspect, selected(body, paths))]),
        Some(Fields(aspect, paths)) => {
            facets.push((aspect, if aspect == Workload { whole(body) } else { selected(body, paths) }));
            paths
        }
        None if read.is_empty() && is_about_access(kind) => return Some(vec![(Other, unlabelled(kind, body))]),
        None | Some(Context) => &[],
    };
    let covered = [covered, read, if service_account(body).is_some() { POD_ACCOUNTS } else { &[] }].concat();
    let is_covered = |path: &str| covered.iter().any(|pattern| fits(pattern, path));
    let scan = Scan::beside(body, &is_covered);
    let rest =
        Vec::from_iter(scan.fields.iter().filter_map(|(path, value)| Some((path, without(value, path, &covered)?))));
    if scan.has_pointer && listed.is_none() {
        facets.push((Pointer, whole(body)));
    } else if !rest.is_empty() {
        // The same fields on another object, or in another namespace, are another grant.
        let identity = ["name", "namespace"].map(|key| Some((key.to_owned(), first(body.get("metadata")?).get(key)?)));
        facets.push((
            Other,
            digest_of(
                rest.iter()
                    .map(|(path, value)| ((*path).clone(), value))
                    .chain(identity.into_iter().flatten())
                    .collect(),
            ),
        ));
    }
    (listed.is_some() || !facets.is_empty()).then_some(facets)
}

/// What is left of a node, if anything, when the fields at some dotted paths are taken out.
pub(crate) fn without(node: &Node, path: &str, paths: &[&str]) -> Option<Node> {
    let value = match &node.value {
        _ if paths.iter().any(|pattern| fits(pattern, path)) => return None,
        Value::List(items) => Value::List(items.iter().filter_map(|item| without(item, path, paths)).collect()),
        Value::Map(entries) if !entries.is_empty() => {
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

/// Of all that a judge could look up in an item.
pub(crate) fn of_item(kind: &str, body: &Node) -> Option<Digest> {
    match treatment(kind) {
        // A subnet's tags are what is looked up, and a policy may ask for a principal's.
        Some(Setting) => body.digest(),
        None if PRINCIPALS.contains(&kind) => body.digest(),
        Some(Whole(Pointer)) => digest_of_all([all_but(body, SCHEDULING), enforced_labels(body)]),
        _ => digest_of_all([whole(body), enforced_labels(body)]),
    }
}

/// Of all that an item does, without the labels and annotations that only describe it.
fn unlabelled(kind: &str, body: &Node) -> Option<Digest> {
    let scheduling = if matches!(treatment(kind), Some(Whole(Pointer))) { SCHEDULING } else { &[] };
    let own = all_but(body, &[scheduling, &["annotations", "labels"]].concat());
    let annotations = body.at(&["metadata", "annotations"]).map(|all| digest_of(Scan::of(all).fields));
    digest_of_all([own, enforced_labels(body)].into_iter().chain(annotations.filter(|it| *it != digest_of(Vec::new()))))
}
