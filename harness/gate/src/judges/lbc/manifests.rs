//! The objects that the controller reads, as plain JSON that still knows where it was written.

use std::sync::Arc;

use seatrial_inputs::{Inputs, Object};
use seatrial_provision::controller::{Fields, Remark, RemarkKind, Settings, to_current_version};
use seatrial_provision::port::Location;
use seatrial_provision::port::cluster::{GATEWAY_API, GATEWAY_SETTINGS, Kind};
use seatrial_report::{Finding, Severity};
use seatrial_source::{Node, Span};
use serde_json::Value;

use super::stand_ins;
use crate::symbols::mentions;

#[derive(Clone)]
pub(super) struct Manifest<'a> {
    pub(super) json: Arc<Value>,
    /// Absent for an object that the inputs only name.
    pub(super) source: Option<&'a Object>,
}

impl<'a> Manifest<'a> {
    pub(super) fn made_up(json: Value) -> Self {
        Self { json: Arc::new(json), source: None }
    }

    pub(super) fn kind(&self) -> &str {
        self.json["kind"].text()
    }

    pub(super) fn is(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.kind() == kind && self.json.name() == name && self.json.namespace() == namespace
    }

    /// `Ingress shop/web`.
    pub(super) fn title(&self) -> String {
        match self.json.namespace() {
            "" => format!("{} {}", self.kind(), self.json.name()),
            _ => format!("{} {}", self.kind(), self.json.key()),
        }
    }

    /// The key at a path, with its value if that is short.
    pub(super) fn field(&self, path: &[&str]) -> Option<Span> {
        let (last, parents) = path.split_last()?;
        let item = |node: &'a Node, index: &str| node.as_list()?.get(index.parse::<usize>().ok()?);
        let parent =
            parents.iter().try_fold(&*self.source?.node, |node, key| node.get(key).or_else(|| item(node, key)))?;
        let Some(entry) = parent.entry(last) else {
            // An entry of a list is shown by its name.
            return item(parent, last).map(|item| item.get("name").unwrap_or(item).span.clone());
        };
        let whole = entry.key.span.to(&entry.value.span);
        let one_line = entry.value.as_str().is_some() && !whole.file().text()[whole.range()].contains('\n');
        Some(if one_line { whole } else { entry.key.span.clone() })
    }

    /// That field, or else the object's name.
    pub(super) fn place(&self, path: &[&str]) -> Option<Span> {
        self.field(path).or_else(|| self.field(&["metadata", "name"])).or_else(|| Some(self.source?.span().clone()))
    }

    /// Makes a finding be about this object.
    pub(super) fn about(&self, finding: Finding, path: &[&str]) -> Finding {
        let finding = finding.object(self.title());
        match self.place(path) {
            Some(span) => finding.at(&span, ""),
            None => finding,
        }
    }

    pub(super) fn remark(&self, remark: &Remark) -> Finding {
        let path: Vec<_> = remark.path.iter().map(String::as_str).collect();
        let finding = |rule, severity| {
            let finding = Finding::new(rule, severity, &remark.message);
            // One field of these may be at fault in several ways, and an index says nothing.
            let is_gateways = self.json["apiVersion"].text().starts_with("gateway.");
            if is_gateways { finding } else { finding.key(path.last().copied().unwrap_or_default()) }
        };
        let finding = match remark.kind {
            RemarkKind::IgnoredSetting => finding("ignored-setting", Severity::Warning),
            RemarkKind::IgnoredAllowList => finding("ignored-allow-list", Severity::Error)
                .note("the controller would report success, and the list would keep nobody out")
                .help("mend what the message names, or remove the list and enforce it elsewhere"),
            RemarkKind::NotServed => finding("not-served", Severity::Error)
                .note("the Gateway would report success; only a status would show this"),
            RemarkKind::LoggedFailure => {
                finding("reconcile-failed", Severity::Error).note("no event would show it, only the controller's log")
            }
            _ => finding("unmodelled", Severity::Unknown).note("the calls that it causes were not judged"),
        };
        self.about(finding, &path)
    }
}

/// The objects of the kinds that the controller reads, and a finding for each that is not wholly known.
pub(super) fn read<'a>(
    objects: impl IntoIterator<Item = &'a Object>,
    settings: &Settings,
    location: &Location,
) -> (Vec<Manifest<'a>>, Vec<Finding>) {
    // A chart's output often names no namespace, and is then installed where the controller looks.
    let default_namespace = settings.given("watch-namespace").unwrap_or("default");
    let (mut manifests, mut unknown) = (Vec::new(), Vec::new());
    let objects = Vec::from_iter(objects);
    let are_others = has_only_other_gateways(&objects);
    for object in objects {
        let namespaced = match (object.group(), object.kind()) {
            ("networking.k8s.io" | "extensions", "Ingress")
            | ("", "Service")
            | ("elbv2.k8s.aws", "TargetGroupBinding") => true,
            ("networking.k8s.io", "IngressClass") | ("elbv2.k8s.aws", "IngressClassParams") | ("", "Namespace") => {
                false
            }
            (group, kind) if Kind::of_gateways(group, kind).is_some() => kind != "GatewayClass",
            _ => continue,
        };
        let filled = stand_ins::filled(&object.node, settings, location);
        match to_json(object, filled.as_ref().unwrap_or(&object.node), namespaced.then_some(default_namespace)) {
            Ok(json) => manifests.push(Manifest { json: Arc::new(json), source: Some(object) }),
            // Only a load balancer or a backend is ever read, and a backend that is left out is taken to exist.
            Err(_) if object.kind() == "Namespace" || is_only_a_backend(object) => {}
            Err(_) if are_others && object.group() == GATEWAY_API => {
                manifests.extend((object.kind() == "Gateway").then(|| outline(object, default_namespace)));
            }
            Err(finding) => unknown.push(finding.object(object.to_string())),
        }
    }
    (manifests, unknown)
}

fn class_name(gateway: &Object) -> &str {
    gateway.node.at(&["spec", "gatewayClassName"]).and_then(Node::as_str).unwrap_or_default()
}

/// Whether there are Gateways, and each has a class among these objects that names another controller.
fn has_only_other_gateways(objects: &[&Object]) -> bool {
    let of_kind = |kind| objects.iter().filter(move |object| object.is(GATEWAY_API, kind));
    let is_others = |class: &Object| {
        let controller = class.node.at(&["spec", "controllerName"]).and_then(Node::as_str);
        controller.is_some_and(|name| !name.starts_with(GATEWAY_SETTINGS))
    };
    let has_such_class =
        |gateway: &&Object| of_kind("GatewayClass").any(|it| it.name() == class_name(gateway) && is_others(it));
    of_kind("Gateway").next().is_some() && of_kind("Gateway").all(has_such_class)
}

/// Enough of a Gateway to tell whose it is.
fn outline<'a>(gateway: &'a Object, default_namespace: &str) -> Manifest<'a> {
    let metadata =
        serde_json::json!({"name": gateway.name(), "namespace": gateway.namespace().unwrap_or(default_namespace)});
    let json =
        serde_json::json!({"kind": "Gateway", "metadata": metadata, "spec": {"gatewayClassName": class_name(gateway)}});
    Manifest { json: Arc::new(json), source: Some(gateway) }
}

fn is_only_a_backend(object: &Object) -> bool {
    let kind = object.node.at(&["spec", "type"]);
    object.kind() == "Service"
        && kind.is_none_or(|kind| kind.as_str().is_some_and(|kind| kind != "LoadBalancer"))
        && !object.node.at(&["metadata", "annotations"]).is_some_and(|it| mentions(it, "alb.ingress."))
}

/// As it would be sent to a server: without what a server filled in when it was last there.
fn to_json(object: &Object, node: &Node, default_namespace: Option<&str>) -> Result<Value, Box<Finding>> {
    let json = |path: &[&str]| {
        let read = node.at(path).map_or(Ok(Value::Null), Node::to_json);
        read.map_err(|error| Box::new(Finding::from_input_error("unknown-value", Severity::Unknown, &error)))
    };
    let mut metadata = serde_json::Map::new();
    for key in ["name", "labels", "annotations"] {
        metadata.extend(Some((key.to_owned(), json(&["metadata", key])?)).filter(|(_, value)| !value.is_null()));
    }
    if let Some(default) = default_namespace {
        let namespace = json(&["metadata", "namespace"])?;
        metadata.insert("namespace".into(), if namespace.text().is_empty() { default.into() } else { namespace });
    }
    let mut value = serde_json::json!({"apiVersion": object.api_version(), "kind": object.kind()});
    value["metadata"] = metadata.into();
    // What is edited later must be an object, whatever was written.
    value["spec"] = Some(json(&["spec"])?).filter(Value::is_object).unwrap_or_else(|| serde_json::json!({}));
    to_current_version(&mut value);
    Ok(value)
}

/// The controller's objects that the model does not simulate: Global Accelerator, and kinds of later releases.
pub(super) fn unmodelled(inputs: &Inputs) -> Vec<Finding> {
    let ours = |object: &&Object| match object.group() {
        GATEWAY_SETTINGS => Kind::of_gateways(GATEWAY_SETTINGS, object.kind()).is_none(),
        group => group == "aga.k8s.aws",
    };
    let finding = |object: &Object| {
        Finding::new(
            "unmodelled",
            Severity::Unknown,
            format!("the kind `{}` of `{}` is not modelled", object.kind(), object.group()),
        )
        .at(&object.node.get("kind").unwrap_or(&object.node).span, "")
        .note("the calls that it causes were not judged")
        .object(object.to_string())
    };
    inputs.objects.iter().filter(ours).map(finding).collect()
}
