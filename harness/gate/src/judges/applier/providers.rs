//! Who Terraform's Kubernetes providers are on their cluster, and whether they may do what the source asks.

use std::collections::BTreeMap;

use seatrial_inputs::{Inputs, Object};
use seatrial_rbac::User;
use seatrial_rbac::aks::Directory;
use seatrial_report::{Finding, Severity, Table};
use seatrial_source::InputError;
use seatrial_terraform::{Configuration, Resource};

use super::cluster::{self, Declared, Reading, clusters};
use super::simulation::{Client, Simulated, Stage, Work};
use super::{arguments, eks, subjects};
use crate::judgement::Judgement;
use crate::options::CheckOptions;

pub(super) fn check(inputs: &Inputs, options: &CheckOptions, judged: &mut Judgement) -> Result<(), Vec<InputError>> {
    let configurations = Vec::from_iter(inputs.configurations());
    let works: Vec<Vec<Work>> =
        configurations.iter().copied().map(|it| it.resources().iter().filter_map(Work::new).collect()).collect();
    let manifests = Vec::from_iter(plain_objects(inputs).into_iter().map(|object| &*object.node));
    let on_eks = if configurations.is_empty() { Vec::new() } else { crate::identities::clusters(inputs) };
    let mut table = Table::new("Who Terraform is", ["provider", "cluster", "credential", "acts as"]).aside();
    for (configuration, own) in configurations.iter().copied().zip(&works) {
        let declared: Vec<_> = clusters(configuration).map(|it| Declared::new(configuration, it)).collect();
        for cluster in &declared {
            judged.subject(&cluster.resource.address);
            judged.extend(arguments::check(cluster));
        }
        let mut clients = Client::gather(own);
        let root =
            inputs.roots.iter().find(|it| it.configuration.as_ref().is_some_and(|it| std::ptr::eq(it, configuration)));
        if let Some(root) = root {
            let version = crate::authorization::version(options).unwrap_or_default();
            let stage = eks::Stage { inputs, configuration, place: &root.place, clusters: &on_eks, options, version };
            clients.retain(|client| {
                let Some(simulated) = stage.simulate(client) else { return true };
                if simulated.findings.iter().all(|finding| finding.severity != Severity::Note) {
                    client.works.iter().for_each(|work| judged.subject(&work.resource.address));
                    simulated.rows.into_iter().for_each(|row| table.row(row));
                }
                judged.extend(simulated.findings);
                false
            });
        }
        for (target, clients) in by_cluster(configuration, clients, &declared, options, judged) {
            let cluster = target.map(|it| cluster::find(configuration, it, &configurations));
            // What the cluster's own root module creates is there before another one reads it.
            let is_home = |other: &Configuration| {
                cluster
                    .as_ref()
                    .is_some_and(|it| std::ptr::eq(it.configuration, other) && !std::ptr::eq(configuration, other))
            };
            let earlier = configurations.iter().copied().zip(&works).filter(|(other, _)| is_home(other));
            let earlier = earlier.flat_map(|(_, works)| works).filter(|work| !work.resource.is_data);
            let existing = manifests.iter().copied().chain(earlier.filter_map(|work| work.manifest.as_ref())).collect();
            let version = crate::authorization::version(options)?;
            let stage = Stage { configuration, cluster: cluster.as_ref(), target, clients, existing, options, version };
            stage
                .clients
                .iter()
                .flat_map(|client| &client.works)
                .for_each(|work| judged.subject(&work.resource.address));
            let simulated = settle(&stage);
            simulated.rows.into_iter().for_each(|row| table.row(row));
            judged.extend(simulated.findings);
            judged.extend(subjects::check(&stage));
        }
    }
    if !table.rows.is_empty() {
        judged.tables.push(table);
    }
    Ok(())
}

/// The objects that Terraform does not make.
pub(super) fn plain_objects(inputs: &Inputs) -> Vec<&Object> {
    inputs.objects.iter().filter(|object| !object.place.ends_with("*.tf")).collect()
}

/// What a user holds on the AKS clusters among the inputs, apart from bindings.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AdminStatus {
    Nothing,
    /// It is in an admin group of every one.
    Administrator,
    Unknown,
}

pub(super) fn admin_status(inputs: &Inputs, user: &User) -> AdminStatus {
    let mut each = inputs.configurations().flat_map(|configuration| {
        let clusters = configuration.resources().iter().filter(|resource| resource.kind == cluster::KIND);
        clusters.map(|resource| {
            let declared = Declared::new(configuration, resource);
            let admins =
                declared.directory_block().map(|block| block.all("admin_group_object_ids")).unwrap_or_default();
            if admins.iter().filter_map(|group| group.as_str()).any(|id| user.groups.iter().any(|own| own == id)) {
                return AdminStatus::Administrator;
            }
            let is_bound =
                |it: &Reading| it.cluster.rbac && it.cluster.directory != Directory::None && !it.has_azure_rbac();
            let is_sure = admins.iter().all(|group| group.is_known()) && declared.possible().all(is_bound);
            if is_sure { AdminStatus::Nothing } else { AdminStatus::Unknown }
        })
    });
    let first = each.next().unwrap_or(AdminStatus::Nothing);
    if each.all(|other| other == first) { first } else { AdminStatus::Unknown }
}

/// The providers, by the cluster resource or data source that each points at.
fn by_cluster<'a>(
    configuration: &'a Configuration,
    clients: Vec<Client<'a>>,
    declared: &[Declared<'a>],
    options: &CheckOptions,
    judged: &mut Judgement,
) -> Vec<(Option<&'a Resource>, Vec<Client<'a>>)> {
    let mut targets = BTreeMap::<_, (_, Vec<_>)>::new();
    for client in clients {
        let target = match (client.settings.cluster(configuration), declared) {
            (None, [only]) if client.settings.uses_kubelogin() => Some(only.resource),
            (target, _) => target,
        };
        let may_be_aks = !declared.is_empty() || client.settings.uses_kubelogin();
        if target.is_none() && !may_be_aks && options.as_user.is_none() {
            let message = "this provider does not point at an AKS or EKS cluster, so its rights are not judged";
            let finding = Finding::new("aks-other-cluster", Severity::Note, message).object(client.name());
            judged.push(finding.at(client.span(), "").help("give its identity with `--as` and `--as-group`"));
            continue;
        }
        targets.entry(target.map(|it| &it.address)).or_insert((target, Vec::new())).1.push(client);
    }
    targets.into_values().collect()
}

/// Simulates the stage on each cluster that the files leave possible. It is definite only where they all agree.
fn settle(stage: &Stage) -> Simulated {
    let Some(cluster) = stage.cluster else { return stage.simulate(None) };
    let mut all: Vec<_> = cluster.possible().map(|reading| stage.simulate(Some(reading))).collect();
    let worst = |simulated: &Simulated| {
        simulated.findings.iter().map(|finding| finding.severity).max().max(Some(Severity::Warning))
    };
    let agree = all.windows(2).all(|pair| worst(&pair[0]) == worst(&pair[1]));
    let failing = all.iter().flat_map(|simulated| &simulated.findings).max_by_key(|finding| finding.severity).cloned();
    all.truncate(1);
    let mut simulated = all.pop().unwrap_or_default();
    if let Some(failing) = failing.filter(|_| !agree) {
        let message = "cannot tell whether Terraform's credential works on this cluster";
        let mut finding =
            Finding::new("aks-unknown-cluster", Severity::Unknown, message).object(&cluster.resource.address);
        finding = finding.at(&cluster.resource.span, "").note(format!("it may be that {}", failing.message));
        simulated.findings = vec![cluster.explain(finding)];
        simulated.rows.iter_mut().for_each(|row| row[3] = "unknown".into());
    }
    simulated
}
