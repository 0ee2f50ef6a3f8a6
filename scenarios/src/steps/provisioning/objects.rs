//! Changing the cluster's objects, and reading back what the controller made of them. Each change lets it settle.

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use seatrial_inputs::Inputs;
use seatrial_provision::controller::{claim_service, to_current_version};
use seatrial_provision::port::cluster::{Cluster, GATEWAY_KINDS, Kind, Object};
use seatrial_source::File;
use serde_json::{Map, Value, json};

use super::{account, controller, key_value, list, settle, shown};
use crate::{StepError, StepResult, World, ensure};

/// An event, as read from the cluster.
pub(super) struct Reported {
    kind: String,
    /// `namespace/name`.
    object: String,
    reason: String,
    message: String,
}

pub(super) fn namespaced(text: &str) -> Result<(&str, &str), StepError> {
    text.split_once('/').ok_or_else(|| StepError::failed(format!("`{text}` is not NAMESPACE/NAME")))
}

fn kind(name: &str) -> Result<Kind<'static>, StepError> {
    let kinds = [&[Kind::INGRESS, Kind::SERVICE, Kind::TARGET_GROUP_BINDING][..], &GATEWAY_KINDS].concat();
    let unknown = || StepError::failed(format!("expected one of {}", shown(kinds.iter().map(|kind| kind.kind))));
    kinds.iter().copied().find(|kind| kind.kind == name).ok_or_else(unknown)
}

async fn find(world: &mut World, of: &str, object: &str) -> Result<Option<Object>, StepError> {
    let (namespace, name) = namespaced(object)?;
    Ok(world.backends.cluster().await?.get(kind(of)?, namespace, name).await?)
}

pub(super) async fn get(world: &mut World, of: &str, object: &str) -> Result<Object, StepError> {
    find(world, of, object).await?.ok_or_else(|| StepError::failed(format!("there is no {of} `{object}`")))
}

/// For a kind of the core group that needs nothing but a name.
pub(super) async fn ensure_exists(cluster: &dyn Cluster, kind: &str, namespace: &str, name: &str) -> StepResult {
    if cluster.get(Kind::new("v1", kind), namespace, name).await?.is_none() {
        let metadata =
            if namespace.is_empty() { json!({"name": name}) } else { json!({"name": name, "namespace": namespace}) };
        cluster.create(json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})).await?;
    }
    Ok(())
}

/// The objects in a file, before any `{{name}}` is filled in.
pub(super) fn parse(file: &File) -> Result<Vec<Value>, StepError> {
    let inputs = Inputs::from_texts([(file.name(), file.text())])?;
    ensure!(!inputs.objects.is_empty(), "{} holds no Kubernetes object", file.name());
    Ok(inputs.objects.iter().map(|object| object.node.to_json()).collect::<Result<_, _>>()?)
}

/// A key without a slash takes the controller's prefix for that kind. An empty value removes the annotation.
fn annotations<'a>(kind: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Map<String, Value> {
    let prefix =
        if kind == "Service" { "service.beta.kubernetes.io/aws-load-balancer-" } else { "alb.ingress.kubernetes.io/" };
    let key = |key: &str| if key.contains('/') { key.to_owned() } else { format!("{prefix}{key}") };
    pairs.into_iter().map(|(name, value)| (key(name), json!((!value.is_empty()).then_some(value)))).collect()
}

pub(super) fn rows(step: &Step) -> Result<Vec<(&str, &str)>, StepError> {
    let rows = step.table.iter().flat_map(|table| &table.rows);
    let pairs = rows.map(|row| if let [key, value] = &row[..] { Some((&**key, &**value)) } else { None });
    let pairs = pairs.collect::<Option<Vec<_>>>().filter(|pairs| !pairs.is_empty());
    pairs.ok_or_else(|| StepError::failed("this step needs a table with a key and a value in each row"))
}

/// The objects in a file, with annotations set on the first.
pub(super) fn annotated(world: &World, path: &str, pairs: Vec<(&str, &str)>) -> Result<Vec<Value>, StepError> {
    let mut objects = parse(&world.file(path)?)?;
    if let Some(first) = objects.first_mut() {
        let mut all = first["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
        all.extend(annotations(Kind::of(first).kind, pairs));
        all.retain(|_, value| !value.is_null());
        if let Some(metadata) = first.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.insert("annotations".into(), all.into());
        }
    }
    Ok(objects)
}

fn filled(world: &World, value: &Value) -> Result<Value, StepError> {
    serde_json::from_str(&world.provisioning.fill(&value.to_string()))
        .map_err(|error| StepError::failed(error.to_string()))
}

/// Applies objects in their namespaces, gives each Service a pod, and lets the controller settle.
pub(crate) async fn apply(world: &mut World, objects: Vec<Value>) -> StepResult {
    let (aws, cluster) = (world.backends.aws().await?, world.backends.cluster().await?);
    let settings = controller::settings(world).await?;
    for object in objects {
        let mut object = filled(world, &object)?;
        to_current_version(&mut object);
        if Kind::of(&object) == Kind::SERVICE {
            // No back end calls the controller's webhook.
            claim_service(&settings, &mut object);
        }
        if let Some(namespace) = object["metadata"]["namespace"].as_str() {
            ensure_exists(&*cluster, "Namespace", "", namespace).await?;
        }
        let stored = cluster.apply(object).await?;
        if Kind::of(&stored) == Kind::SERVICE {
            account::around(world).await?.add_pod(&aws, &*cluster, &stored).await?;
        }
    }
    settle(world).await
}

#[given(expr = "I have applied {string}")]
#[when(expr = "I apply {string}")]
async fn apply_file(world: &mut World, path: String) -> StepResult {
    apply(world, parse(&world.file(&path)?)?).await
}

#[given("I have applied:")]
#[when("I apply:")]
async fn apply_text(world: &mut World, step: &Step) -> StepResult {
    apply(world, parse(&world.docstring(step)?)?).await
}

#[given(expr = "I have applied {string} with the annotation {string}")]
#[when(expr = "I apply {string} with the annotation {string}")]
async fn apply_with_annotation(world: &mut World, path: String, annotation: String) -> StepResult {
    apply(world, annotated(world, &path, vec![key_value(&annotation)?])?).await
}

#[given(expr = "I have applied {string} with the annotations:")]
#[when(expr = "I apply {string} with the annotations:")]
async fn apply_with_annotations(world: &mut World, path: String, step: &Step) -> StepResult {
    apply(world, annotated(world, &path, rows(step)?)?).await
}

async fn patch(world: &mut World, of: &str, object: &str, patch: &Value) -> StepResult {
    let (namespace, name) = namespaced(object)?;
    world.backends.cluster().await?.patch(kind(of)?, namespace, name, filled(world, patch)?).await?;
    settle(world).await
}

#[when(expr = "I annotate the {word} {string} with {string}")]
async fn annotate(world: &mut World, of: String, object: String, annotation: String) -> StepResult {
    let annotations = annotations(&of, [key_value(&annotation)?]);
    patch(world, &of, &object, &json!({"metadata": {"annotations": annotations}})).await
}

#[when(expr = "I patch the {word} {string} with:")]
async fn patch_text(world: &mut World, of: String, object: String, step: &Step) -> StepResult {
    let [document] = &seatrial_source::parse_yaml(&world.docstring(step)?)?[..] else {
        return Err(StepError::failed("a patch is one YAML document"));
    };
    patch(world, &of, &object, &document.to_json()?).await
}

/// Each path is like the first that its first rule has now.
#[when(expr = "I set the paths of the Ingress {string} to {string}")]
async fn set_paths(world: &mut World, object: String, paths: String) -> StepResult {
    let mut rules = get(world, "Ingress", &object).await?["spec"]["rules"].clone();
    let missing = || StepError::failed(format!("the Ingress `{object}` has no path to begin from"));
    let current = rules.pointer_mut("/0/http/paths").ok_or_else(missing)?;
    let first = current[0].as_object().ok_or_else(missing)?.clone();
    let like_first =
        |path: String| first.clone().into_iter().chain([("path".to_owned(), path.into())]).collect::<Value>();
    *current = list(&paths).into_iter().map(like_first).collect();
    patch(world, "Ingress", &object, &json!({"spec": {"rules": rules}})).await
}

#[when(expr = "I delete the {word} {string}")]
async fn delete(world: &mut World, of: String, object: String) -> StepResult {
    get(world, &of, &object).await?;
    let (namespace, name) = namespaced(&object)?;
    world.backends.cluster().await?.delete(kind(&of)?, namespace, name).await?;
    world.provisioning.deleted.insert((of, object));
    settle(world).await
}

#[when(expr = "the pod of the Service {string} is replaced")]
async fn replace_pod(world: &mut World, object: String) -> StepResult {
    let (aws, cluster) = (world.backends.aws().await?, world.backends.cluster().await?);
    let service = get(world, "Service", &object).await?;
    account::around(world).await?.replace_pod(&aws, &*cluster, &service).await?;
    settle(world).await
}

/// Keeps the events that are new since they were last read.
pub(super) async fn read_events(world: &mut World) -> StepResult {
    let events = world.backends.cluster().await?.list(Kind::EVENT, None).await?;
    let state = &mut world.provisioning;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let version = |event: &Value| text(&event["metadata"]["uid"]) + &text(&event["metadata"]["resourceVersion"]);
    let new = events.iter().filter(|event| state.seen_events.insert(version(event)));
    let reported = new.map(|event| {
        let about = &event["involvedObject"];
        Reported {
            kind: text(&about["kind"]),
            object: format!("{}/{}", text(&about["namespace"]), text(&about["name"])),
            reason: text(&event["reason"]),
            message: text(&event["message"]),
        }
    });
    state.events = reported.collect();
    Ok(())
}

/// One of the events must be as expected, and none may report another failure. `nothing` expects no event.
fn expect_event<'a>(events: impl Iterator<Item = &'a Reported>, reason: &str, saying: &str) -> StepResult {
    let events: Vec<&Reported> = events.collect();
    let expected = events.iter().any(|event| event.reason == reason && event.message.contains(saying));
    let other_failure = events.iter().any(|event| event.reason != reason && event.reason != "SuccessfullyReconciled");
    let lines: String = events.iter().map(|event| format!("\n{}: {}", event.reason, event.message)).collect();
    ensure!(
        if reason == "nothing" { events.is_empty() } else { expected && !other_failure },
        "since the last change it reported {}{lines}",
        shown(events.iter().map(|event| &event.reason))
    );
    Ok(())
}

#[then(expr = "the {word} {string} reports {word}")]
async fn reports(world: &mut World, of: String, object: String, reason: String) -> StepResult {
    reports_saying(world, of, object, reason, String::new()).await
}

#[then(expr = "the {word} {string} reports {word} saying {string}")]
async fn reports_saying(world: &mut World, of: String, object: String, reason: String, text: String) -> StepResult {
    if reason == "nothing" {
        get(world, &of, &object).await?;
    }
    let events = world.provisioning.events.iter().filter(|event| event.kind == of && event.object == object);
    expect_event(events, &reason, &text)?;
    // A call that was not made may be the one that is denied.
    if reason == "SuccessfullyReconciled" { world.provisioning.unmodelled.rule_out() } else { Ok(()) }
}

/// The controller chooses their names.
#[then(expr = "the bindings report {word}")]
fn bindings_report(world: &mut World, reason: String) -> StepResult {
    let events = &world.provisioning.after_a_run()?.events;
    expect_event(events.iter().filter(|event| event.kind == "TargetGroupBinding"), &reason, "")
}

/// The host name in its status.
pub(super) async fn address(world: &mut World, of: &str, object: &str) -> Result<Option<String>, StepError> {
    let path = if of == "Gateway" { "/status/addresses/0/value" } else { "/status/loadBalancer/ingress/0/hostname" };
    Ok(get(world, of, object).await?.pointer(path).and_then(Value::as_str).map(str::to_owned))
}

#[then(expr = "the {word} {string} has no address")]
async fn no_address(world: &mut World, of: String, object: String) -> StepResult {
    let address = address(world, &of, &object).await?;
    ensure!(address.is_none(), "it has the address {}", shown(address));
    Ok(())
}

#[then(expr = "the {word} {string} is gone")]
async fn gone(world: &mut World, of: String, object: String) -> StepResult {
    let Some(found) = find(world, &of, &object).await? else {
        ensure!(
            world.provisioning.deleted.contains(&(of.clone(), object.clone())),
            "no step deleted a {of} `{object}`"
        );
        return Ok(());
    };
    Err(StepError::failed(format!("it is still there, with the finalizers {}", found["metadata"]["finalizers"])))
}

#[then(expr = "the {word} {string} is held by its finalizer")]
async fn held(world: &mut World, of: String, object: String) -> StepResult {
    ensure!(get(world, &of, &object).await?["metadata"]["deletionTimestamp"].is_string(), "it is not being deleted");
    Ok(())
}
