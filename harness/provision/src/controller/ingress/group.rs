//! Which Ingresses are the controller's, and which share a load balancer.

use std::collections::BTreeMap;

use serde_json::Value;

use super::backend_services;
use crate::controller::annotations::Annotations;
use crate::controller::model::StackId;
use crate::controller::object::{Fields, Services, finalizers, is_deleted, selects};
use crate::controller::release::Behaviour;
use crate::controller::vocabulary::{CLASS_PARAMS, INGRESS};
use crate::controller::{Controller, Settings};
use crate::port::PortError;
use crate::port::cluster::{Kind, Object};

const PREFIX: &str = "ingress.k8s.aws";
const LONE_FINALIZER: &str = "ingress.k8s.aws/resources";
const GROUP_FINALIZER: &str = "group.ingress.k8s.aws/";

/// The Ingresses behind one load balancer.
pub(in crate::controller) struct Group {
    pub(in crate::controller) id: StackId,
    pub(in crate::controller) members: Vec<Member>,
    /// Those that were deleted or have left, and still hold the group's finalizer.
    pub(in crate::controller) former_members: Vec<Object>,
}

pub(in crate::controller) struct Member {
    pub(in crate::controller) ingress: Object,
    pub(super) params: Option<Object>,
}

/// Where an Ingress belongs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Membership {
    /// It is another controller's, or nobody's.
    Foreign,
    /// It names an IngressClass or IngressClassParams that is not there, by kind and name.
    Missing(&'static str, String),
    /// It is meant for this controller, which refuses it for this reason.
    Invalid(String),
    /// `namespace/name` for an Ingress on its own, or the name of its group; and its IngressClassParams.
    Stack(String, Option<Object>),
}

/// Classifies an Ingress, given the cluster's IngressClasses, IngressClassParams and Namespaces.
pub fn membership(settings: &Settings, ingress: &Value, surroundings: &[Object]) -> Membership {
    let params = match class_params(settings, ingress, surroundings) {
        Ok(params) => params,
        Err(membership) => return membership,
    };
    let by_class = params.as_deref().and_then(|params| params["spec"]["group"]["name"].as_str());
    let Some(name) = by_class.or(Annotations::of(ingress, &INGRESS, settings.release).text("group.name")) else {
        return Membership::Stack(ingress.key(), params);
    };
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if !(name.starts_with(plain) && name.ends_with(plain) && name.chars().all(|c| plain(c) || "-.".contains(c))) {
        return Membership::Invalid(
            "invalid ingress group: groupName must consist of lower case alphanumeric characters, '-' or '.', and must \
             start and end with an alphanumeric character"
                .into(),
        );
    }
    if name.len() > 63 {
        return Membership::Invalid("invalid ingress group: groupName must be no more than 63 characters".into());
    }
    Membership::Stack(name.into(), params)
}

fn class_params(settings: &Settings, ingress: &Value, surroundings: &[Object]) -> Result<Option<Object>, Membership> {
    let find = |kind: &'static str, name: &str| {
        let found = surroundings.iter().find(|object| object["kind"] == kind && object.name() == name);
        found.ok_or_else(|| Membership::Missing(kind, name.into()))
    };
    let ours = |ours: bool| if ours { Ok(None) } else { Err(Membership::Foreign) };
    if let Some(class) = ingress["metadata"]["annotations"]["kubernetes.io/ingress.class"].as_str() {
        return ours(class == settings.ingress_class() || class == "alb" && settings.ingress_class().is_empty());
    }
    let named = ingress["spec"]["ingressClassName"].as_str().filter(|_| settings.has(Behaviour::ReadsIngressClass));
    let class = match named {
        Some(name) => find("IngressClass", name)?,
        None => match default_class(settings, surroundings)? {
            Some(class) => class,
            None => return ours(settings.ingress_class().is_empty()),
        },
    };
    let reference = &class["spec"]["parameters"];
    let knows_params = CLASS_PARAMS.words().any(|word| settings.release >= word.since);
    if class["spec"]["controller"] != "ingress.k8s.aws/alb" || reference.is_null() || !knows_params {
        return ours(class["spec"]["controller"] == "ingress.k8s.aws/alb");
    }
    if reference["apiGroup"] != "elbv2.k8s.aws" || reference["kind"] != "IngressClassParams" {
        let name = class.name();
        return Err(Membership::Invalid(format!(
            "invalid ingress class: IngressClass {name} references unknown parameters"
        )));
    }
    let params = find("IngressClassParams", reference["name"].text())?;
    let selector = &params["spec"]["namespaceSelector"];
    if !selector.is_null() && !selects(selector, &find("Namespace", ingress.namespace())?["metadata"]["labels"]) {
        let name = params.name();
        return Err(Membership::Invalid(format!(
            "invalid ingress class: namespaceSelector of IngressClassParams {name} mismatch"
        )));
    }
    Ok(Some(params.clone()))
}

fn default_class<'a>(settings: &Settings, surroundings: &'a [Object]) -> Result<Option<&'a Object>, Membership> {
    let mut defaults = surroundings.iter().filter(|class| {
        settings.has(Behaviour::ReadsDefaultIngressClass)
            && class["metadata"]["annotations"]["ingressclass.kubernetes.io/is-default-class"] == "true"
    });
    match (defaults.next(), defaults.next()) {
        (_, Some(_)) => Err(Membership::Invalid("multiple default IngressClasses found".into())),
        (class, None) => Ok(class),
    }
}

impl Group {
    pub(super) fn is_named(&self) -> bool {
        !self.id.name.contains('/')
    }

    pub(in crate::controller) fn finalizer(&self) -> String {
        if self.is_named() { format!("{GROUP_FINALIZER}{}", self.id.name) } else { LONE_FINALIZER.into() }
    }

    pub(in crate::controller) fn holds_finalizer(&self) -> bool {
        let finalizer = self.finalizer();
        !self.former_members.is_empty()
            || self.members.iter().any(|member| finalizers(&member.ingress).any(|held| held == finalizer))
    }

    /// Every object whose change calls for a new pass.
    pub(in crate::controller) fn inputs(&self, services: &Services) -> Vec<Object> {
        let mut inputs = self.former_members.clone();
        for Member { ingress, params } in &self.members {
            inputs.push(ingress.clone());
            inputs.extend(params.clone());
            let backends = backend_services(ingress);
            inputs.extend(backends.iter().filter_map(|(name, _)| {
                services.get(&(ingress.namespace(), name.as_str())).map(|found| (*found).clone())
            }));
        }
        inputs
    }
}

impl Controller {
    pub(in crate::controller) async fn load_groups(&mut self) -> Result<Vec<Group>, PortError> {
        let ingresses = self.watched(Kind::INGRESS).await?;
        if ingresses.is_empty() {
            return Ok(Vec::new());
        }
        let mut surroundings = self.cluster.list(Kind::INGRESS_CLASS, None).await?;
        if surroundings.iter().any(|class| !class["spec"]["parameters"].is_null()) {
            surroundings.extend(self.cluster.list(Kind::INGRESS_CLASS_PARAMS, None).await?);
            surroundings.extend(self.cluster.list(Kind::NAMESPACE, None).await?);
        }
        let mut groups: BTreeMap<String, (Vec<Member>, Vec<Object>)> = BTreeMap::new();
        for ingress in ingresses {
            let found = if is_deleted(&ingress) {
                Membership::Foreign
            } else {
                membership(&self.settings, &ingress, &surroundings)
            };
            let mut current = None;
            match found {
                Membership::Foreign => {}
                Membership::Stack(name, params) => {
                    groups.entry(name.clone()).or_default().0.push(Member { ingress: ingress.clone(), params });
                    current = Some(name);
                }
                Membership::Invalid(why) => {
                    self.emit(&ingress, "FailedLoadGroupID", format!("failed load groupID due to {why}"))
                }
                Membership::Missing(kind, name) => {
                    let why = format!("failed load groupID due to invalid ingress class: {kind} \"{name}\" not found");
                    self.emit(&ingress, "FailedLoadGroupID", why);
                    // Its load balancer stays until the class is back.
                    continue;
                }
            }
            let held = finalizers(&ingress).filter_map(|finalizer| match finalizer {
                LONE_FINALIZER => Some(ingress.key()),
                other => other.strip_prefix(GROUP_FINALIZER).map(Into::into),
            });
            for name in held.filter(|name| Some(name) != current.as_ref()) {
                groups.entry(name).or_default().1.push(ingress.clone());
            }
        }
        let group =
            |(name, (members, former_members))| Group { id: StackId { prefix: PREFIX, name }, members, former_members };
        Ok(groups.into_iter().map(group).collect())
    }
}
