//! What an API server does to a Service: defaults, validation, and the allocation of node ports and addresses.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use seatrial_network::service::ApiServer;
use serde_json::{Map, Value};

use super::object::{bad_request, name};
use crate::port::{PortError, Result};

const FIRST_NODE_PORT: u64 = 30000;
const NODE_PORTS: u64 = 2768;
/// A real server picks at random. Starting here keeps clear of the round numbers that manifests ask for.
const FIRST_PICK: u64 = 1713;
const CLUSTER_IPS: Ipv4Addr = Ipv4Addr::new(10, 96, 0, 10);

#[derive(Default)]
pub(super) struct Allocator {
    taken: BTreeSet<u64>,
    picks: u64,
    addresses: u32,
}

fn ports(service: &Value) -> impl Iterator<Item = &Value> {
    service["spec"]["ports"].as_array().into_iter().flatten()
}

fn node_ports(service: &Value) -> impl Iterator<Item = u64> {
    let all = ports(service).map(|port| &port["nodePort"]).chain([&service["spec"]["healthCheckNodePort"]]);
    all.filter_map(Value::as_u64).filter(|&port| port != 0)
}

fn is_unset(value: Option<&Value>) -> bool {
    value.is_none_or(|value| value.is_null() || value == "" || value == 0)
}

fn default(fields: &mut Map<String, Value>, field: &str, value: impl Into<Value>) {
    if is_unset(fields.get(field)) {
        fields.insert(field.into(), value.into());
    }
}

fn invalid(service: &str, fault: &str) -> PortError {
    PortError::kubernetes(422, "Invalid", format!("Service \"{service}\" is invalid: {fault}"))
}

impl Allocator {
    pub(super) fn admit(&mut self, old: Option<&Value>, new: &mut Value) -> Result<()> {
        let service = name(new).to_owned();
        if !new["spec"].is_object() || !ports(new).all(Value::is_object) {
            return Err(bad_request("Service in version \"v1\" cannot be handled as a Service: malformed spec"));
        }
        fill_defaults(new);
        if let Some(message) = ApiServer::default().validate(new).message(&service) {
            return Err(PortError::kubernetes(422, "Invalid", message));
        }
        let own: BTreeSet<u64> = old.into_iter().flat_map(node_ports).collect();
        for (index, port) in ports(new).enumerate().filter(|(_, port)| !is_unset(port.get("nodePort"))) {
            let port = &port["nodePort"];
            let fault =
                match port.as_u64().filter(|port| (FIRST_NODE_PORT..FIRST_NODE_PORT + NODE_PORTS).contains(port)) {
                    None => "provided port is not in the valid range. The range of valid ports is 30000-32767",
                    Some(port) if self.taken.contains(&port) && !own.contains(&port) => {
                        "provided port is already allocated"
                    }
                    Some(_) => continue,
                };
            return Err(invalid(&service, &format!("spec.ports[{index}].nodePort: Invalid value: {port}: {fault}")));
        }
        self.allocate(old.unwrap_or(&Value::Null), new)?;
        self.taken.retain(|port| !own.contains(port));
        self.taken.extend(node_ports(new));
        Ok(())
    }

    pub(super) fn release(&mut self, service: &Value) {
        for port in node_ports(service) {
            self.taken.remove(&port);
        }
    }

    /// Fills what is unset from the old object, or else afresh.
    fn allocate(&mut self, old: &Value, new: &mut Value) -> Result<()> {
        let stated: BTreeSet<u64> = node_ports(new).collect();
        let Some(spec) = new["spec"].as_object_mut() else { return Ok(()) };
        let is = |field: &str, value: &str| spec.get(field).is_some_and(|it| it == value);
        let (balanced, external_name) = (is("type", "LoadBalancer"), is("type", "ExternalName"));
        let local = is("externalTrafficPolicy", "Local");
        let needs_ports = is("type", "NodePort")
            || balanced && spec.get("allocateLoadBalancerNodePorts").is_some_and(|it| it == true);

        if !external_name && is_unset(spec.get("clusterIP")) {
            let address = old["spec"]["clusterIP"].as_str().map(str::to_owned).unwrap_or_else(|| {
                self.addresses += 1;
                Ipv4Addr::from_bits(CLUSTER_IPS.to_bits() + self.addresses).to_string()
            });
            spec.insert("clusterIP".into(), address.into());
        }
        if balanced && local && is_unset(spec.get("healthCheckNodePort")) {
            spec.insert("healthCheckNodePort".into(), self.pick(&old["spec"]["healthCheckNodePort"], &stated)?.into());
        }
        let all = spec.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten();
        for port in all.filter(|port| needs_ports && is_unset(port.get("nodePort"))) {
            let before = ports(old).find(|before| before["name"] == port["name"]);
            port["nodePort"] = self.pick(before.map_or(&Value::Null, |before| &before["nodePort"]), &stated)?.into();
        }
        Ok(())
    }

    fn pick(&mut self, before: &Value, stated: &BTreeSet<u64>) -> Result<u64> {
        if let Some(port) = before.as_u64().filter(|port| !stated.contains(port)) {
            return Ok(port);
        }
        for _ in 0..NODE_PORTS {
            let port = FIRST_NODE_PORT + (FIRST_PICK + self.picks) % NODE_PORTS;
            self.picks += 1;
            if !self.taken.contains(&port) && !stated.contains(&port) {
                return Ok(port);
            }
        }
        let message = "Internal error occurred: failed to allocate a nodePort: range is full";
        Err(PortError::kubernetes(500, "InternalError", message))
    }
}

fn fill_defaults(service: &mut Value) {
    let Some(spec) = service["spec"].as_object_mut() else { return };
    default(spec, "type", "ClusterIP");
    default(spec, "sessionAffinity", "None");
    let is = |kind: &str| spec.get("type").is_some_and(|it| it == kind);
    let (balanced, node_port) = (is("LoadBalancer"), is("NodePort"));
    if balanced || node_port {
        default(spec, "externalTrafficPolicy", "Cluster");
    }
    if balanced {
        default(spec, "allocateLoadBalancerNodePorts", true);
    }
    for port in spec.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten().flat_map(Value::as_object_mut)
    {
        default(port, "protocol", "TCP");
        if let Some(number) = port.get("port").cloned() {
            default(port, "targetPort", number);
        }
    }
}
