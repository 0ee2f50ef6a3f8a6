//! Sorts manifests into workloads: an Ingress group, a Service, a Gateway or a binding, each with what it refers to.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use seatrial_provision::controller::{Fields, Membership, Settings, claim_service, handles_service, membership};
use seatrial_provision::port::cluster::Object;
use seatrial_report::Finding;

use super::gateways;
use super::manifests::Manifest;
use super::not_taken::{ingress_not_taken, left_alone};
use super::supports::{Copies, classes};
use super::workloads::Workload;

/// The controller's workloads, and findings on what it would not take. With `admitted`, new Services pass its webhook.
pub(super) fn sort<'a>(
    settings: &Settings,
    manifests: &[Manifest<'a>],
    admitted: bool,
) -> (Vec<Workload<'a>>, Vec<Finding>) {
    let classes = classes(settings, manifests);
    let names: BTreeSet<_> = classes.iter().map(|class| (class.kind(), class.json.name())).collect();
    let names: Vec<_> = names.into_iter().filter(|(kind, _)| kind.starts_with("IngressClass")).collect();
    let (class_copies, copies) = (Copies::of(&classes), Copies::of(manifests));
    let (mut groups, mut findings) = (Vec::<Vec<Manifest>>::new(), Vec::new());
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for manifest in manifests {
        let watched = settings.given("watch-namespace").is_none_or(|namespace| namespace == manifest.json.namespace());
        match manifest.kind() {
            "Ingress" | "Service" | "TargetGroupBinding" if !watched => {
                findings.extend(left_alone(manifest, "is outside the namespace that the controller watches"));
            }
            "Ingress" => {
                let known = class_copies.classes(&names, manifest, &mut findings);
                let known: Vec<Object> = known.into_iter().map(|class| class.json).collect();
                match membership(settings, &manifest.json, &known) {
                    Membership::Stack(name, _) => {
                        // A second copy of one Ingress is simulated by itself.
                        let namesakes = by_name.entry(name).or_default();
                        let lacks = |index: &&usize| {
                            !groups[**index]
                                .iter()
                                .any(|other| other.is("Ingress", manifest.json.namespace(), manifest.json.name()))
                        };
                        match namesakes.iter().find(lacks) {
                            Some(&index) => groups[index].push(manifest.clone()),
                            None => {
                                namesakes.push(groups.len());
                                groups.push(vec![manifest.clone()]);
                            }
                        }
                    }
                    other => findings.extend(ingress_not_taken(settings, manifest, other, &known)),
                }
            }
            "Service" => {
                let mut service = manifest.clone();
                if admitted && manifest.json["spec"]["type"] == "LoadBalancer" {
                    claim_service(settings, Arc::make_mut(&mut service.json));
                }
                match handles_service(settings, &service.json) {
                    true => groups.push(vec![service]),
                    false if service.json["spec"]["type"] == "LoadBalancer" => {
                        findings.extend(left_alone(manifest, "is not one that this controller takes"))
                    }
                    false => {}
                }
            }
            "TargetGroupBinding" => groups.push(vec![manifest.clone()]),
            _ => {}
        }
    }
    let mut workloads = Vec::new();
    for members in groups {
        let mut supports: Vec<Manifest> = Vec::new();
        for ingress in members.iter().filter(|member| member.kind() == "Ingress") {
            let mut own = class_copies.classes(&names, ingress, &mut Vec::new());
            own.retain(|class| !supports.iter().any(|held| held.is(class.kind(), "", class.json.name())));
            supports.extend(own);
        }
        supports.extend(copies.backends(&members, &mut findings));
        workloads.push(Workload { members, supports, is_guessed: false });
    }
    workloads.extend(gateways::workloads(settings, manifests, &copies, &mut findings));
    let mut said = BTreeSet::new();
    findings.retain(|it| {
        !["which-copy", "missing-object"].contains(&it.rule) || said.insert((it.object.clone(), it.message.clone()))
    });
    (workloads, findings)
}
