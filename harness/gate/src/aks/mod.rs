//! Who Terraform's Kubernetes providers are on an AKS cluster, and whether they may do what the source asks.

mod arguments;
mod assignments;
mod cluster;
mod credential;
mod helm;
mod identity;
mod play;
mod server;
mod subjects;

use std::collections::{BTreeMap, BTreeSet};

use seatrial_inputs::{Inputs, Object};
use seatrial_network::{Exposure, Source};
use seatrial_rbac::User;
use seatrial_rbac::aks::Directory;
use seatrial_report::{Finding, Severity, Table};
use seatrial_source::{InputError, Node, Span};
use seatrial_terraform::{Configuration, Resource, Value};

use self::cluster::{Declared, Reading};
use self::play::{Client, Played, Stage, Work};
use crate::{CheckOptions, Judged};

pub(crate) fn check(inputs: &Inputs, options: &CheckOptions, judged: &mut Judged) -> Result<(), Vec<InputError>> {
    let works: Vec<Vec<Work>> =
        inputs.terraform.iter().map(|it| it.resources().iter().filter_map(Work::new).collect()).collect();
    let manifests = Vec::from_iter(plain_objects(inputs).into_iter().map(|object| &object.node));
    let mut table = Table::new("Who Terraform is", ["provider", "cluster", "credential", "acts as"]);
    for (configuration, own) in inputs.terraform.iter().zip(&works) {
        let declared: Vec<_> = clusters(configuration).map(|it| Declared::new(configuration, it)).collect();
        for cluster in &declared {
            judged.subject(&cluster.resource.address);
            judged.extend(arguments::check(cluster));
        }
        for (target, clients) in by_cluster(configuration, own, &declared, options, judged) {
            let cluster = target.map(|it| cluster::find(configuration, it, &inputs.terraform));
            // What the cluster's own root module creates is there before another one reads it.
            let is_home = |other: &Configuration| {
                cluster
                    .as_ref()
                    .is_some_and(|it| std::ptr::eq(it.configuration, other) && !std::ptr::eq(configuration, other))
            };
            let earlier = inputs.terraform.iter().zip(&works).filter(|(other, _)| is_home(other));
            let earlier = earlier.flat_map(|(_, works)| works).filter(|work| !work.resource.is_data);
            let existing = manifests.iter().copied().chain(earlier.filter_map(|work| work.manifest.as_ref())).collect();
            let version = crate::rbac::version(options)?;
            let stage = Stage { configuration, cluster: cluster.as_ref(), target, clients, existing, options, version };
            stage
                .clients
                .iter()
                .flat_map(|client| &client.works)
                .for_each(|work| judged.subject(&work.resource.address));
            let played = settle(&stage);
            played.rows.into_iter().for_each(|row| table.row(row));
            judged.extend(played.findings);
            judged.extend(subjects::check(&stage));
        }
    }
    if !table.rows.is_empty() {
        judged.table(table);
    }
    Ok(())
}

/// The objects that Terraform does not make.
pub(crate) fn plain_objects(inputs: &Inputs) -> Vec<&Object> {
    let place = |span: &Span| (span.file().name().to_owned(), span.range().start);
    let resources = inputs.terraform.iter().flat_map(Configuration::resources);
    let made: BTreeSet<_> = resources.filter_map(Resource::manifest).map(|object| place(&object.span)).collect();
    inputs.objects.iter().filter(|object| !made.contains(&place(object.span()))).collect()
}

/// What a user holds on the AKS clusters among the inputs, apart from bindings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    Nothing,
    /// It is in an admin group of every one.
    Administrator,
    Unknown,
}

pub(crate) fn standing(inputs: &Inputs, user: &User) -> Standing {
    let mut each = inputs.terraform.iter().flat_map(|configuration| {
        let clusters = configuration.resources().iter().filter(|resource| resource.kind == cluster::KIND);
        clusters.map(|resource| {
            let declared = Declared::new(configuration, resource);
            let admins =
                declared.directory_block().map(|block| block.all("admin_group_object_ids")).unwrap_or_default();
            if admins.iter().filter_map(|group| group.as_str()).any(|id| user.groups.iter().any(|own| own == id)) {
                return Standing::Administrator;
            }
            let is_bound =
                |it: &Reading| it.cluster.rbac && it.cluster.directory != Directory::None && !it.has_azure_rbac();
            let is_sure = admins.iter().all(|group| group.is_known()) && declared.possible().all(is_bound);
            if is_sure { Standing::Nothing } else { Standing::Unknown }
        })
    });
    let first = each.next().unwrap_or(Standing::Nothing);
    if each.all(|other| other == first) { first } else { Standing::Unknown }
}

/// Who can reach the API of each cluster.
pub fn exposures(inputs: &Inputs) -> Vec<Exposure> {
    let exposure = |cluster: &Resource| {
        let profile = cluster.body.all("api_server_access_profile").first().copied();
        let within = |name| profile.and_then(|profile| profile.get(name));
        let listed = match (profile, cluster.body.get("api_server_authorized_ip_ranges")) {
            (Some(profile), older) => profile.get("authorized_ip_ranges").or(older),
            (None, older) => older,
        };
        let is_on = |value: Option<&Value>| value.and_then(Value::as_bool) == Some(true);
        let private = cluster.body.get("private_cluster_enabled").or(cluster.body.get("private_link_enabled"));
        let in_vnet = is_on(within("virtual_network_integration_enabled").or(within("vnet_integration_enabled")));
        // In 0.11, `["${var.list}"]` was that list.
        let ranges = listed.map(|list| {
            let items = list.flattened().into_iter().map(Value::to_node).collect();
            Node::new(seatrial_source::Value::List(items), list.span().clone())
        });
        let (address, span) = (&cluster.address, &cluster.span);
        let mut exposure = seatrial_network::aks::exposure(address, span, ranges.as_ref(), is_on(private), in_vnet);
        if let Some(why) = private.and_then(Value::why_unknown) {
            for way in &mut exposure.openings {
                way.source = Source::Unknown(format!("the cluster may be private, or open to {}: {why}", way.source));
            }
        }
        exposure
    };
    inputs.terraform.iter().flat_map(clusters).map(exposure).collect()
}

fn clusters(configuration: &Configuration) -> impl Iterator<Item = &Resource> {
    configuration.resources().iter().filter(|resource| resource.kind == cluster::KIND && !resource.is_data)
}

/// The providers, by the cluster resource or data source that each points at.
fn by_cluster<'a>(
    configuration: &'a Configuration,
    works: &'a [Work<'a>],
    declared: &[Declared<'a>],
    options: &CheckOptions,
    judged: &mut Judged,
) -> Vec<(Option<&'a Resource>, Vec<Client<'a>>)> {
    let mut targets = BTreeMap::<_, (_, Vec<_>)>::new();
    for client in Client::gather(works) {
        let target = match (client.settings.cluster(configuration), declared) {
            (None, [only]) if client.settings.uses_kubelogin() => Some(only.resource),
            (target, _) => target,
        };
        let may_be_aks = !declared.is_empty() || client.settings.uses_kubelogin();
        if target.is_none() && !may_be_aks && options.as_user.is_none() {
            let message = "this provider does not point at an AKS cluster, so its rights are not judged";
            let finding = Finding::new("aks-other-cluster", Severity::Note, message).object(client.name());
            judged.push(finding.at(client.span(), "").help("give its identity with `--as` and `--as-group`"));
            continue;
        }
        targets.entry(target.map(|it| &it.address)).or_insert((target, Vec::new())).1.push(client);
    }
    targets.into_values().collect()
}

/// Plays the stage on each cluster that the files leave possible. It is definite only where they all agree.
fn settle(stage: &Stage) -> Played {
    let Some(cluster) = stage.cluster else { return stage.play(None) };
    let mut all: Vec<_> = cluster.possible().map(|reading| stage.play(Some(reading))).collect();
    let worst =
        |played: &Played| played.findings.iter().map(|finding| finding.severity).max().max(Some(Severity::Warning));
    let agree = all.windows(2).all(|pair| worst(&pair[0]) == worst(&pair[1]));
    let failing = all.iter().flat_map(|played| &played.findings).max_by_key(|finding| finding.severity).cloned();
    all.truncate(1);
    let mut played = all.pop().unwrap_or_default();
    if let Some(failing) = failing.filter(|_| !agree) {
        let message = "cannot tell whether Terraform's credential works on this cluster";
        let mut finding =
            Finding::new("aks-unknown-cluster", Severity::Unknown, message).object(&cluster.resource.address);
        finding = finding.at(&cluster.resource.span, "").note(format!("it may be that {}", failing.message));
        played.findings = vec![cluster.explain(finding)];
        played.rows.iter_mut().for_each(|row| row[3] = "unknown".into());
    }
    played
}

/// Where an argument is named, or else its block.
fn argument_span(block: &Value, name: &str) -> Span {
    block.name_span(name).unwrap_or(block.span()).clone()
}
