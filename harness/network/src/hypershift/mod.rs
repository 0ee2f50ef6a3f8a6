//! HyperShift's `allowedCIDRBlocks`, from the HostedCluster to the Services that should enforce it.
//!
//! A `v1alpha1` object gets the behaviour of the commit that added the field in 2022, with its faults. A `v1beta1`
//! object gets today's.

mod exposure;
mod services;

use seatrial_source::{InputError, Node, Value as Tree};
use serde_json::{Value, json};

pub use exposure::{Cluster, clusters, update_fault};
pub use services::Services;

use crate::read::{Entry, Read, Unreadable, choice, entries, field, items, malformed, place, text};

const LIST: &str = "spec.networking.apiServer.allowedCIDRBlocks";
const MANAGEMENT_PLATFORM: &str = "hypershift.openshift.io/management-platform";
const PLATFORMS: &[&str] = &["AWS", "Azure", "GCP", "IBMCloud", "KubeVirt", "Agent", "PowerVS", "OpenStack", "None"];

/// The settings of a HostedCluster or a HostedControlPlane that decide who reaches its API.
#[derive(Debug, Clone)]
pub struct Hosted<'a> {
    node: &'a Node,
    name: &'a str,
    /// Where the control plane runs.
    namespace: String,
    is_v1alpha1: bool,
    platform: &'a str,
    is_public: bool,
    is_private: bool,
    /// Azure Red Hat OpenShift, where a shared HAProxy checks the source.
    is_aro: bool,
    is_swift: bool,
    is_managed_from_azure: bool,
    strategy: Strategy<'a>,
    port: u16,
    list_path: &'static str,
    list: Vec<Entry<'a>>,
}

/// How the API is published.
#[derive(Debug, Clone)]
struct Strategy<'a> {
    node: &'a Node,
    kind: &'a str,
    hostname: &'a str,
    node_port: Option<u16>,
}

impl<'a> Hosted<'a> {
    /// Reads a HostedCluster or a HostedControlPlane.
    ///
    /// # Errors
    /// Where a setting is malformed or unknown.
    pub fn new(node: &'a Node) -> Result<Self, InputError> {
        Self::read(node).map_err(|unreadable| match unreadable {
            Unreadable::Malformed(error) => error,
            Unreadable::Unknown(fault) => InputError::at(&fault.span, fault.message),
        })
    }

    fn read(node: &'a Node) -> Read<Self> {
        let versions = ["hypershift.openshift.io/v1alpha1", "hypershift.openshift.io/v1beta1"];
        let is_v1alpha1 = choice(node, "apiVersion", &versions)? == versions[0];
        let is_control_plane = text(node, "kind")? == "HostedControlPlane";
        let (list_path, port_path) = match is_v1alpha1 && is_control_plane {
            true => ("spec.apiAllowedCIDRBlocks", "spec.apiPort"),
            false => (LIST, "spec.networking.apiServer.port"),
        };

        let name = text(node, "metadata.name")?;
        if name.is_empty() {
            return Err(malformed(place(node, "metadata"), "a hosted cluster needs `metadata.name`".to_owned()));
        }
        let namespace = Some(text(node, "metadata.namespace")?).filter(|text| !text.is_empty()).unwrap_or("default");
        let platform = choice(node, "spec.platform.type", PLATFORMS)?;
        let is_azure = platform == "Azure" && !is_v1alpha1;
        let is_swift = is_azure && text(node, "spec.platform.azure.private.type")? == "Swift";
        let authentication = "spec.platform.azure.azureAuthenticationConfig.azureAuthenticationConfigType";
        let access = |path, default| {
            let chosen = choice(node, path, &["Public", "PublicAndPrivate", "Private"])?;
            Ok(if chosen.is_empty() { default } else { chosen })
        };
        let access = match platform {
            "AWS" => access("spec.platform.aws.endpointAccess", "Public")?,
            "GCP" => access("spec.platform.gcp.endpointAccess", "Private")?,
            _ if is_azure => {
                access("spec.platform.azure.topology", if is_swift { "PublicAndPrivate" } else { "Public" })?
            }
            _ => "Public",
        };
        let management = node.at(&["metadata", "annotations", MANAGEMENT_PLATFORM]).and_then(Node::as_str);
        Ok(Self {
            node,
            name,
            namespace: match is_control_plane {
                true => namespace.to_owned(),
                false => format!("{namespace}-{}", name.replace('.', "-")),
            },
            is_v1alpha1,
            platform,
            is_public: access != "Private",
            is_private: access != "Public",
            is_aro: is_azure && text(node, authentication)? == "ManagedIdentities",
            is_swift,
            is_managed_from_azure: management == Some("Azure"),
            strategy: Strategy::read(node)?,
            port: port(node, port_path)?.unwrap_or(6443),
            list_path,
            list: entries(node, list_path)?,
        })
    }

    /// The namespace of the control plane and its Services.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The HostedControlPlane that the operator writes over the one that exists, with the fields that bear on access.
    pub fn control_plane(&self, existing: Option<&Value>) -> Value {
        let copy =
            |path: &[&str]| self.node.at(path).and_then(|node| node.to_json().ok()).filter(|json| !json.is_null());
        let mut control_plane = json!({
            "apiVersion": copy(&["apiVersion"]),
            "kind": "HostedControlPlane",
            "metadata": {"name": self.name, "namespace": self.namespace},
            "spec": {},
        });
        if self.is_managed_from_azure {
            control_plane["metadata"]["annotations"] = json!({MANAGEMENT_PLATFORM: "Azure"});
        }
        let mut fields = vec![("platform", copy(&["spec", "platform"])), ("services", copy(&["spec", "services"]))];
        if self.is_v1alpha1 {
            let api_server = copy(&["spec", "networking", "apiServer"]);
            for (to, from) in [("apiAllowedCIDRBlocks", "allowedCIDRBlocks"), ("apiPort", "port")] {
                // The fault of 2022: without an `apiServer` block nothing is copied, so the old values stay.
                let value = api_server.as_ref().map_or_else(|| existing?["spec"].get(to), |block| block.get(from));
                fields.push((to, value.cloned()));
            }
        } else {
            fields.push(("networking", copy(&["spec", "networking"])));
        }
        for (key, value) in fields.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            control_plane["spec"][key] = value;
        }
        control_plane
    }
}

impl<'a> Strategy<'a> {
    fn read(hosted: &'a Node) -> Read<Self> {
        for service in items(hosted, "spec.services")? {
            if text(service, "service")? == "APIServer"
                && let Some(node) = field(service, "servicePublishingStrategy")?
            {
                let kind = text(node, "type")?;
                let hostname = text(node, if kind == "Route" { "route.hostname" } else { "loadBalancer.hostname" })?;
                return Ok(Self {
                    node,
                    kind,
                    hostname,
                    node_port: port(node, "nodePort.port")?.filter(|&port| port != 0),
                });
            }
        }
        let message = "`spec.services` has no `servicePublishingStrategy` for the service `APIServer`";
        Err(malformed(place(hosted, "spec.services"), message.to_owned()))
    }
}

fn port(node: &Node, path: &str) -> Read<Option<u16>> {
    let parse = |node: &Node| {
        let port = if let Tree::Number(digits) = &node.value { digits.parse().ok() } else { None };
        port.ok_or_else(|| malformed(&node.span, format!("`{path}` must be a port number")))
    };
    field(node, path)?.map(parse).transpose()
}
