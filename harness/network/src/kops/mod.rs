//! The firewall that kOps builds for a cluster, on GCE and on AWS.

pub mod aws;
pub mod gce;
mod spec;

use seatrial_source::{InputError, Node};

use crate::cidr::Cidr;
use crate::mend::bad_entry;
use crate::read::{self, Entry, Read};
use crate::{Exposure, Fault, Source, Target, Validator, Weight};
use spec::Spec;

/// The ingress rules that the cloud would hold.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Firewall {
    Gce(Vec<gce::Rule>),
    Aws(Vec<aws::Rule>),
    /// Another cloud, or settings that are not known.
    Unknown,
}

/// A kOps cluster: its rules, and who they let in.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cluster {
    pub firewall: Firewall,
    pub exposure: Exposure,
}

/// The clusters among some objects, each with the InstanceGroups that belong to it.
///
/// # Errors
/// Where a setting has the wrong type, or a value that kOps does not know.
pub fn clusters(objects: &[&Node]) -> Result<Vec<Cluster>, InputError> {
    let of_kind = |kind: &str| -> Vec<&Node> {
        let is_kops = |node: &Node| read::text(node, "apiVersion").is_ok_and(|text| spec::version(text).is_some());
        let is_kind = |node: &Node| read::text(node, "kind").is_ok_and(|text| text == kind);
        objects.iter().copied().filter(|node| is_kops(node) && is_kind(node)).collect()
    };
    let (all, groups) = (of_kind("Cluster"), of_kind("InstanceGroup"));
    let build = |node: &Node| {
        let is_member = |group: &&Node| {
            let own = affinity(group, node);
            own.is_some() && all.iter().all(|other| affinity(group, other) <= own)
        };
        let groups = Vec::from_iter(groups.iter().copied().filter(is_member));
        let object = format!("Cluster {}", read::text(node, "metadata.name").unwrap_or_default());
        cluster(object.clone(), node, &groups).or_else(|unreadable| {
            let exposure = Exposure::unknown(object, &node.span, Target::ALL, vec![unreadable.into_fault()?]);
            Ok(Cluster { firewall: Firewall::Unknown, exposure })
        })
    };
    all.iter().copied().map(build).collect()
}

/// How much of its file's path a group shares with a cluster that it may belong to. Two copies of a cluster, say in a
/// folder for each environment, must not take each other's groups.
fn affinity(group: &Node, cluster: &Node) -> Option<usize> {
    let owner = group.at(&["metadata", "labels", "kops.k8s.io/cluster"]).and_then(Node::as_str);
    let [ours, theirs] = [group, cluster].map(|node| node.span.file().name().split(['/', '\\']));
    let is_possible = owner.is_none() || owner == read::text(cluster, "metadata.name").ok();
    is_possible.then(|| ours.zip(theirs).take_while(|(a, b)| a == b).count())
}

fn cluster(object: String, node: &Node, groups: &[&Node]) -> Read<Cluster> {
    let spec = Spec::read(node, groups)?;
    let mut faults = list_faults(&spec, node);
    let (firewall, openings) = match spec.cloud {
        "gce" => gce::build(&spec),
        "aws" => aws::build(&spec, &mut faults),
        other => {
            let message = format!("kOps' firewall on `{other}` is not modelled");
            let fault =
                Fault::new("unknown-exposure", Weight::Unknown, read::place(node, "spec.cloudProvider"), message);
            faults
                .insert(0, fault.note("only `aws` and `gce` are; the entries of the lists were checked all the same"));
            let exposure = Exposure::unknown(object, &node.span, Target::ALL, faults);
            return Ok(Cluster { firewall: Firewall::Unknown, exposure });
        }
    };
    Ok(Cluster { firewall, exposure: Exposure::new(object, &node.span, Target::ALL, openings, faults) })
}

fn list_faults(spec: &Spec, node: &Node) -> Vec<Fault> {
    let mut faults = read::misplaced(node, &["kubernetesApiAccess", "spec.api.access"], spec.api_path);
    faults.extend(read::misplaced(node, &["sshAccess"], "spec.sshAccess"));
    faults.extend(read::misplaced(node, &["nodePortAccess"], "spec.nodePortAccess"));

    for (list, path, what) in [(&spec.api, spec.api_path, "reaches the API"), (&spec.ssh, "spec.sshAccess", "has SSH")]
    {
        if list.is_empty() {
            let message = format!("`{path}` is empty, so nobody outside the cluster {what}");
            let fault = Fault::new("empty-allow-list", Weight::Warning, read::place(node, path), message);
            faults.push(fault.help("list the ranges that need it, unless that is meant"));
        }
    }
    for (list, path) in
        [(&spec.api, "kubernetesAPIAccess"), (&spec.ssh, "sshAccess"), (&spec.node_port, "nodePortAccess")]
    {
        for (index, Entry { text, span }) in list.iter().enumerate() {
            if let Some(reason) = refusal(text, spec.cloud) {
                let fault = bad_entry("invalid-cidr", Weight::Invalid, text, span, format!("kOps refuses `{text}`"));
                faults.push(fault.note(format!("spec.{path}[{index}]: Invalid value: {text:?}: {reason}")));
            } else if Cidr::parse(text).is_some_and(Cidr::is_ipv4_mapped) {
                let message =
                    format!("kOps validates `{text}`, and then puts it in a rule of the wrong address family");
                faults.push(bad_entry("cidr-refused-later", Weight::Error, text, span, message));
            }
        }
    }
    if spec.assumes_groups {
        let message = "the InstanceGroups of the control plane or of the nodes were not given";
        let fault = Fault::new("instance-groups-assumed", Weight::Note, read::place(node, "kind"), message)
            .note("plain ones were assumed; the real ones may add a bastion, a load balancer or security groups");
        faults.push(fault.help("add the output of `kops get instancegroups -o yaml`"));
    }
    faults
}

fn refusal(text: &str, cloud: &str) -> Option<String> {
    if text.starts_with("pl-") {
        return (cloud != "aws").then(|| "Prefix List ID only supported for AWS".to_owned());
    }
    Validator::Kops.refusal(text)
}

/// Who an entry lets in.
fn source(text: &str, cloud: &str) -> Source {
    match Cidr::parse(text) {
        _ if refusal(text, cloud).is_some() => Source::Unknown(format!("kOps refuses `{text}`")),
        Some(cidr) if cidr.is_ipv4_mapped() => Source::Unknown(format!("kOps cannot apply `{text}`")),
        Some(cidr) => Source::Range(cidr.range()),
        None => Source::Named(text.to_owned()),
    }
}
