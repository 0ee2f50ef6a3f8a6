//! What an Ingress's backends ask for, directly or through an `actions.` annotation.

use serde::Deserialize;
use serde_json::Value;

use crate::controller::annotations::Annotations;
use crate::controller::object::Fields;
use crate::controller::release::Release;
use crate::controller::vocabulary::INGRESS;

/// The port name that sends a backend to its annotation.
pub(super) const USE_ANNOTATION: &str = "use-annotation";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Wanted {
    pub(super) r#type: String,
    #[serde(flatten)]
    pub(super) target: Target,
    pub(super) forwardconfig: Option<Forward>,
    pub(super) redirectconfig: Option<Redirect>,
    pub(super) fixedresponseconfig: Option<FixedResponse>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Forward {
    pub(super) targetgroups: Vec<Target>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Target {
    pub(super) targetgrouparn: Option<String>,
    pub(super) targetgroupname: Option<String>,
    pub(super) servicename: Option<String>,
    pub(super) serviceport: Value,
    pub(super) weight: Option<i32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Redirect {
    pub(super) protocol: Option<String>,
    pub(super) host: Option<String>,
    pub(super) port: Option<String>,
    pub(super) path: Option<String>,
    pub(super) query: Option<String>,
    pub(super) statuscode: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct FixedResponse {
    pub(super) statuscode: String,
    pub(super) contenttype: Option<String>,
    pub(super) messagebody: Option<String>,
}

impl Wanted {
    /// Where a forward action goes. A port written as `"80"` is a number.
    pub(super) fn targets(self) -> Vec<Target> {
        let short = self.target.targetgrouparn.is_some() || self.target.targetgroupname.is_some();
        let mut targets = if short { vec![self.target] } else { self.forwardconfig.unwrap_or_default().targetgroups };
        for target in &mut targets {
            if let Ok(number) = target.serviceport.text().parse::<i32>() {
                target.serviceport = number.into();
            }
        }
        targets
    }
}

impl Target {
    /// The `service` of an Ingress's backend.
    pub(super) fn of(service: &Value) -> Self {
        let port = &service["port"];
        let serviceport = if port["name"].text().is_empty() { &port["number"] } else { &port["name"] }.clone();
        Self { servicename: Some(service["name"].text().into()), serviceport, ..Default::default() }
    }
}

/// The Services that an Ingress forwards to, each with a port's name or number.
pub fn backend_services(ingress: &Value) -> Vec<(String, Value)> {
    let spec = &ingress["spec"];
    let paths = spec["rules"].items().iter().flat_map(|rule| rule["http"]["paths"].items());
    let backends = paths
        .map(|path| &path["backend"])
        .chain([&spec["defaultBackend"]])
        .filter_map(|backend| backend.get("service"));
    let targets = backends.flat_map(|service| match service["port"]["name"].text() {
        USE_ANNOTATION => {
            let annotations = Annotations::of(ingress, &INGRESS, Release::NEWEST);
            let wanted = annotations.json::<Wanted>(&format!("actions.{}", service["name"].text()));
            wanted.ok().flatten().map(Wanted::targets).unwrap_or_default()
        }
        _ => vec![Target::of(service)],
    });
    let mut services = Vec::new();
    for found in targets.filter_map(|target| Some((target.servicename?, target.serviceport))) {
        if !services.contains(&found) {
            services.push(found);
        }
    }
    services
}
