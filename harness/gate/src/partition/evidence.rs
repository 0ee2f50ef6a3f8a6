//! What an entry point declares that no other of the same environment can declare otherwise.

use std::collections::HashSet;
use std::path::Path;

use seatrial_inputs::{Aspect, EntryPoint, Inputs, Item};
use seatrial_source::{Digest, Node};

/// Two entry points that give one name different values are apart. A value of `None` differs from every other.
pub(super) type Declaration = (String, Option<Digest>);

/// Kinds beside RBAC and workloads of which one cluster has one of a name.
const OBJECTS: &[&str] =
    &["Application.argoproj.io", "Deployment.apps", "HelmRelease.helm.toolkit.fluxcd.io", "ServiceAccount"];

pub(super) fn declarations(entry: &EntryPoint, included: &HashSet<&Path>) -> Vec<Declaration> {
    let inputs = entry.inputs();
    let mut all = Vec::from_iter(inputs.items.iter().filter_map(|item| object(item)));
    let roles = inputs.roles.iter().filter(|role| role.has_known_name() && !role.is_only_named);
    all.extend(roles.map(|role| (format!("role {}", role.name), None)));
    let clusters = Vec::from_iter(clusters(inputs).map(|name| name.and_then(Node::digest)));
    all.extend((!clusters.is_empty()).then(|| ("cluster".to_owned(), seatrial_inputs::digest_of_all(clusters))));
    // The variable files of one root module, and the overlays of one base, are variants.
    if !inputs.roots.is_empty() || entry.variable_file.is_some() {
        all.push((format!("root {}", entry.place.display()), None));
    }
    let folder = entry.place.parent().unwrap_or(&entry.place);
    for kustomization in inputs.items_of(Item::KUSTOMIZATION).filter(|_| !included.contains(folder)) {
        let listed =
            ["resources", "bases"].into_iter().filter_map(|key| kustomization.body.get(key)?.as_list()).flatten();
        let bases = listed.filter_map(Node::as_str).filter(|path| path.starts_with(".."));
        all.extend(bases.map(|base| (format!("base {}", seatrial_source::fold(&folder.join(base)).display()), None)));
    }
    all
}

fn object(item: &Item) -> Option<Declaration> {
    if item.kind == "helm_release" {
        let name = format!("release {}/{}", item.text(&["namespace"]).unwrap_or_default(), item.text(&["name"])?);
        return Some((name, item.digest));
    }
    let is_single = item.has(Aspect::Rbac) || item.has(Aspect::Workload) || OBJECTS.contains(&item.kind.as_str());
    let is_iam = item.has(Aspect::Iam) && item.kind.contains('.');
    let is_named = item.text(&["metadata", "name"]).is_some()
        && item.body.at(&["metadata", "namespace"]).is_none_or(|namespace| namespace.as_unknown().is_none());
    ((is_single || is_iam) && is_named).then(|| (item.name.clone(), item.digest))
}

/// The name of each cluster that it makes, where it has one.
pub(crate) fn clusters(inputs: &Inputs) -> impl Iterator<Item = Option<&Node>> {
    inputs.items.iter().filter_map(|item| match item.kind.as_str() {
        "aws_eks_cluster" | "azurerm_kubernetes_cluster" | "google_container_cluster" => Some(item.body.get("name")),
        "AWS::EKS::Cluster" => Some(item.body.get("Name")),
        "ClusterConfig.eksctl.io" | "Cluster.kops.k8s.io" => Some(item.body.at(&["metadata", "name"])),
        Item::MODULE if item.unread.is_some() && item.text(&["source"])?.ends_with("terraform-aws-modules/eks/aws") => {
            Some(item.body.at(&["arguments", "cluster_name"]).or(item.body.at(&["arguments", "name"])))
        }
        _ => None,
    })
}

/// The clusters that it says by name that it is for.
pub(super) fn users_of(inputs: &Inputs) -> Vec<&str> {
    let named = inputs.items.iter().filter_map(|item| match item.kind.as_str() {
        "data.aws_eks_cluster" => item.text(&["name"]),
        "InstanceGroup.kops.k8s.io" => item.text(&["metadata", "labels", "kops.k8s.io/cluster"]),
        _ => item.text(&["cluster_name"]).or_else(|| item.text(&["spec", "values", "clusterName"])),
    });
    named.collect()
}
