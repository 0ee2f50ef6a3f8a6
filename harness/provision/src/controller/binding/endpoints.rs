//! The nodes or pods behind a binding.

use serde_json::Value;

use super::Bound;
use crate::controller::Controller;
use crate::controller::failure::{Outcome, invalid};
use crate::controller::object::{Fields, has_labels, is_deleted, port_text, selects, service_port, target_port};
use crate::port::cluster::{Kind, Object};
use crate::port::elbv2::Target;

pub(super) struct Endpoint {
    pub(super) target: Target,
    /// The EC2 instance that it runs on. A pod on Fargate has none.
    pub(super) instance: Option<String>,
    pub(super) pod: Option<Object>,
}

/// Nodes with one of these labels take no traffic.
const EXCLUDED: [&str; 3] = [
    "node-role.kubernetes.io/master",
    "node.kubernetes.io/exclude-from-external-load-balancers",
    "alpha.service-controller.kubernetes.io/exclude-balancer",
];

impl Controller {
    /// The endpoints, or the words for a backend that is not there.
    pub(super) async fn endpoints(&self, binding: &Bound<'_>) -> Outcome<Result<Vec<Endpoint>, String>> {
        let (namespace, reference) = (binding.object.namespace(), &binding.object["spec"]["serviceRef"]);
        let name = reference["name"].text();
        let Some(service) = self.cluster.get(Kind::SERVICE, namespace, name).await? else {
            return Ok(Err(format!("backend not found: Service \"{name}\" not found")));
        };
        let Ok(port) = service_port(&service, &reference["port"]) else {
            let port = port_text(&reference["port"]);
            return Ok(Err(format!("backend not found: unable to find port {port} on service {namespace}/{name}")));
        };
        let nodes = self.cluster.list(Kind::NODE, None).await?;
        if binding.by_ip {
            return self.pod_endpoints(&service, port, &nodes).await.map(Ok);
        }
        if port["nodePort"].number() == 0 {
            return invalid!("service type must be either 'NodePort' or 'LoadBalancer': {namespace}/{name}");
        }
        let serves = |node: &&Object| {
            let labels = &node["metadata"]["labels"];
            selects(&binding.object["spec"]["nodeSelector"], labels)
                && EXCLUDED.iter().all(|label| labels[label].is_null())
        };
        let endpoint = |id: String| Endpoint {
            target: Target { id: id.clone(), port: port["nodePort"].number() },
            instance: Some(id),
            pod: None,
        };
        Ok(Ok(nodes.iter().filter(serves).filter_map(|node| instance_id(node)).map(endpoint).collect()))
    }

    async fn pod_endpoints(&self, service: &Value, port: &Value, nodes: &[Object]) -> Outcome<Vec<Endpoint>> {
        let selector = &service["spec"]["selector"];
        if selector.as_object().is_none_or(serde_json::Map::is_empty) {
            return Ok(Vec::new());
        }
        let endpoint = |pod: Object| {
            let target =
                Target { id: pod["status"]["podIP"].as_str()?.into(), port: container_port(&pod, target_port(port))? };
            let node = nodes.iter().find(|node| node.name() == pod["spec"]["nodeName"].text());
            Some(Endpoint { target, instance: node.and_then(|node| instance_id(node)), pod: Some(pod) })
        };
        let pods = self.cluster.list(Kind::POD, Some(service.namespace())).await?.into_iter();
        Ok(pods
            .filter(|pod| !is_deleted(pod) && has_labels(selector, &pod["metadata"]["labels"]))
            .filter_map(endpoint)
            .collect())
    }
}

fn instance_id(node: &Value) -> Option<String> {
    node["spec"]["providerID"].text().rsplit('/').next().filter(|id| id.starts_with("i-")).map(Into::into)
}

/// The number behind a port's number or name.
pub(super) fn container_port(pod: &Value, port: &Value) -> Option<i32> {
    if !port.is_string() {
        return Some(port.number());
    }
    let mut ports = pod["spec"]["containers"].items().iter().flat_map(|container| container["ports"].items());
    ports.find(|entry| entry["name"] == *port).map(|entry| entry["containerPort"].number())
}
