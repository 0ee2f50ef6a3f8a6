//! HyperShift's two operators, simulated against the cluster port.

use std::collections::BTreeMap;

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use seatrial_network::hypershift::Hosted;
use seatrial_provision::port::PortError;
use seatrial_provision::port::cluster::{Kind, Object};
use seatrial_source::{File, Node};
use serde_json::{Value, json};

use super::{docstring, documents, rows, same_rows};
use crate::{StepError, StepResult, World, ensure};

#[derive(Default)]
pub(super) struct State {
    /// As the API server holds it after the last pass.
    control_plane: Option<Object>,
    /// The load balancer class and scheme that a webhook gives a Service, by its name.
    claimed: BTreeMap<String, (String, String)>,
}

#[given(expr = "the management cluster serves {string}")]
async fn serves(world: &mut World, path: String) -> StepResult {
    let cluster = world.backends.cluster().await?;
    for definition in documents(&world.file(&path)?)? {
        cluster.create(definition).await?;
    }
    Ok(())
}

#[given(expr = "the management cluster gives the Service {string} the class {string} and the scheme {string}")]
fn claim(world: &mut World, name: String, class: String, scheme: String) {
    world.network.hypershift.claimed.insert(name, (class, scheme));
}

#[given(regex = r"^a (v1alpha1|v1beta1) HostedCluster whose spec has:$")]
fn hosted_cluster(world: &mut World, version: String, step: &Step) -> StepResult {
    world.network.manifests = vec![json!({
        "apiVersion": format!("hypershift.openshift.io/{version}"),
        "kind": "HostedCluster",
        "metadata": {"name": "shop", "namespace": "clusters"},
        "spec": docstring(world, step)?,
    })];
    Ok(())
}

fn tree(object: &Value) -> Node {
    Node::from_json(object, &File::new("the stored object", "").span(0..0))
}

/// One pass of each operator. Each works from what the API server gives back. A refusal ends it, with its message.
async fn reconcile(world: &mut World) -> Result<Option<String>, StepError> {
    let refusal = |error| match error {
        PortError::Refused(refusal) if refusal.status == 422 => Ok(Some(refusal.message)),
        other => Err(StepError::from(other)),
    };
    let cluster = world.backends.cluster().await?;
    let stored = match cluster.apply(world.network.cluster()?.clone()).await {
        Ok(stored) => tree(&stored),
        Err(error) => return refusal(error),
    };
    let state = &mut world.network.hypershift;
    let control_plane = cluster.apply(Hosted::new(&stored)?.control_plane(state.control_plane.as_deref())).await?;
    let stored = tree(state.control_plane.insert(control_plane));
    let hosted = Hosted::new(&stored)?;

    let existing = cluster.list(Kind::SERVICE, Some(hosted.namespace())).await?;
    let services = match hosted.services(&Vec::from_iter(existing.iter().map(|service| Value::clone(service)))) {
        Ok(services) => services,
        Err(message) => return Ok(Some(message)),
    };
    for mut service in services.write {
        let name = service["metadata"]["name"].as_str().unwrap_or_default();
        if let Some((class, scheme)) = world.network.hypershift.claimed.get(name).cloned() {
            service["spec"]["loadBalancerClass"] = json!(class);
            service["metadata"]["annotations"]["service.beta.kubernetes.io/aws-load-balancer-scheme"] = json!(scheme);
            crate::steps::provisioning::apply(world, vec![service]).await?;
        } else if let Err(error) = cluster.apply(service).await {
            return refusal(error);
        }
    }
    for name in services.delete {
        cluster.delete(Kind::SERVICE, hosted.namespace(), &name).await?;
    }
    Ok(None)
}

#[when("HyperShift reconciles it")]
async fn reconciles(world: &mut World) -> StepResult {
    reconcile(world).await?.map_or(Ok(()), |message| Err(StepError::failed(message)))
}

#[then(expr = "HyperShift fails to reconcile it, with {string}")]
async fn fails(world: &mut World, text: String) -> StepResult {
    let message = reconcile(world).await?.ok_or_else(|| StepError::failed("it reconciles"))?;
    ensure!(message.contains(&text), "it fails with: {message}");
    Ok(())
}

fn control_plane(world: &World) -> Result<Object, StepError> {
    world.network.hypershift.control_plane.clone().ok_or_else(|| StepError::failed("HyperShift has not reconciled"))
}

async fn services(world: &mut World) -> Result<Vec<Object>, StepError> {
    let control_plane = control_plane(world)?;
    Ok(world.backends.cluster().await?.list(Kind::SERVICE, control_plane["metadata"]["namespace"].as_str()).await?)
}

/// A string, a number or a list, as it would be written in a table.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => Vec::from_iter(items.iter().map(cell)).join(", "),
        other => other.to_string(),
    }
}

#[then(expr = "the HostedControlPlane has in {word}: {}")]
fn control_plane_has(world: &mut World, path: String, expected: String) -> StepResult {
    let control_plane = control_plane(world)?;
    let mut value = &*control_plane;
    for key in path.split('.') {
        let keys = value.as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str));
        if let Some(meant) = seatrial_gate::slip_for(key, keys) {
            return Err(StepError::failed(format!("it has no field `{key}`\ndid you mean `{meant}`?")));
        }
        value = &value[key];
    }
    let found = cell(value);
    ensure!(found == expected, "it has: {found}");
    Ok(())
}

#[then("the control plane has exactly these Services:")]
async fn has_services(world: &mut World, step: &Step) -> StepResult {
    let row = |service: &Object| {
        let (name, spec) = (&service["metadata"]["name"], &service["spec"]);
        [name, &spec["type"], &spec["ports"][0]["port"], &spec["loadBalancerSourceRanges"]].map(cell).to_vec()
    };
    let found = services(world).await?.iter().map(row).collect();
    same_rows("the Services", found, rows(step, &["name", "type", "port", "source ranges"])?)
}

#[then(regex = r"^the control plane's Services with source ranges are: (.+)$")]
async fn filtered_services(world: &mut World, expected: String) -> StepResult {
    let all = services(world).await?;
    let filtered = all.iter().filter(|service| service["spec"]["loadBalancerSourceRanges"].get(0).is_some());
    let found = cell(&filtered.map(|service| service["metadata"]["name"].clone()).collect());
    ensure!(found == expected, "they are: {found}");
    Ok(())
}

#[then(expr = "the control plane's Service {string} has exactly these annotations:")]
async fn has_annotations(world: &mut World, name: String, step: &Step) -> StepResult {
    let service = services(world).await?.into_iter().find(|service| service["metadata"]["name"] == *name);
    let service = service.ok_or_else(|| StepError::failed("there is no such Service"))?;
    let annotations = service["metadata"]["annotations"].as_object().into_iter().flatten();
    let found = annotations.map(|(key, value)| vec![key.clone(), cell(value)]).collect();
    same_rows("the annotations", found, rows(step, &["annotation", "value"])?)
}
