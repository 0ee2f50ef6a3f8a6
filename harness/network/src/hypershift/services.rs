//! The Services that the control plane operator keeps for the API.

use serde_json::{Value, json};

use super::Hosted;

const API: &str = "kube-apiserver";
pub(super) const ROUTER: &str = "router";
pub(super) const PRIVATE_ROUTER: &str = "private-router";
pub(super) const PRIVATE_API: &str = "kube-apiserver-private";
pub(super) const RANGES: &str = "loadBalancerSourceRanges";
const AZURE_INTERNAL: (&str, &str) = ("azure-load-balancer-internal", "true");
const AWS_INTERNAL: (&str, &str) = ("aws-load-balancer-internal", "true");
const NLB: (&str, &str) = ("aws-load-balancer-type", "nlb");
const CROSS_ZONE: [(&str, &str); 2] = [
    ("aws-load-balancer-cross-zone-load-balancing-enabled", "true"),
    ("aws-load-balancer-attributes", "load_balancing.cross_zone.enabled=true"),
];

/// One pass of the operator.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Services {
    /// In order, the API's own Service first. The pass ends at the first that the API server refuses.
    pub write: Vec<Value>,
    /// The names of existing Services that are no longer wanted.
    pub delete: Vec<String>,
}

impl Hosted<'_> {
    /// What the operator does, given the Services that exist in the control plane's namespace.
    ///
    /// # Errors
    /// With the operator's own words, for a strategy that cannot publish the API.
    pub fn services(&self, existing: &[Value]) -> Result<Services, String> {
        let stored = |name: &str| existing.iter().find(|service| service["metadata"]["name"] == name);
        let is_load_balancer = self.strategy.kind == "LoadBalancer";
        let on_azure = self.platform == "Azure" || self.is_managed_from_azure;
        let beside = !self.is_v1alpha1 && is_load_balancer && self.is_public && on_azure;
        let (name, port) = if beside { ("kube-apiserverlb", 7443) } else { (API, self.service_port()) };

        let mut write = vec![self.api_service(name, port, stored(name))?];
        if beside && matches!(self.platform, "Azure" | "KubeVirt") {
            write.push(self.service(API, "ClusterIP", 6443));
        }
        if self.is_private && (self.is_v1alpha1 || is_load_balancer) {
            write.push(self.private_api_service());
        }
        if !self.is_v1alpha1 {
            write.extend(self.routers());
        }
        let is_wanted = |name: &str| write.iter().any(|service| service["metadata"]["name"] == name);
        let delete = [ROUTER, PRIVATE_ROUTER].into_iter().filter(|name| stored(name).is_some() && !is_wanted(name));
        Ok(Services { delete: delete.map(str::to_owned).collect(), write })
    }

    fn service_port(&self) -> u16 {
        match self.platform {
            _ if self.is_v1alpha1 => self.port,
            "IBMCloud" => 2040,
            _ => 6443,
        }
    }

    fn api_service(&self, name: &str, port: u16, stored: Option<&Value>) -> Result<Value, String> {
        let stored = stored.map_or(&Value::Null, |service| &service["spec"]);
        let kind = match self.strategy.kind {
            "LoadBalancer" if self.is_public => "LoadBalancer",
            "NodePort" => "NodePort",
            "Route" if self.platform == "IBMCloud" && stored["type"] == "NodePort" => "NodePort",
            "LoadBalancer" | "Route" => "ClusterIP",
            other => return Err(format!("invalid publishing strategy for Kube API server service: {other}")),
        };
        let mut service = self.service(name, kind, port);
        let is_load_balancer = kind == "LoadBalancer";
        if let Some(node_port) = self.strategy.node_port.filter(|_| kind == "NodePort") {
            service["spec"]["ports"][0]["nodePort"] = json!(node_port);
        }
        if self.is_v1alpha1 || (is_load_balancer && self.platform == "AWS") {
            annotate(&mut service, &[NLB]);
        }
        if is_load_balancer && !self.strategy.hostname.is_empty() {
            service["metadata"]["annotations"]["external-dns.alpha.kubernetes.io/hostname"] =
                json!(self.strategy.hostname);
        }
        if is_load_balancer && self.is_private && !self.is_v1alpha1 {
            annotate(&mut service, &CROSS_ZONE);
        }
        // In 2022 the list was assigned whatever the type. Today it is not, and so it is not cleared either.
        if self.is_v1alpha1 || (is_load_balancer && !self.is_aro) {
            self.filter(&mut service);
        } else if let Some(ranges) = stored.get(RANGES) {
            service["spec"][RANGES] = ranges.clone();
        }
        Ok(service)
    }

    fn private_api_service(&self) -> Value {
        if self.platform == "Azure" {
            let mut service = self.service(PRIVATE_API, "LoadBalancer", 7443);
            annotate(&mut service, &[AZURE_INTERNAL]);
            return service;
        }
        let mut service = self.service(PRIVATE_API, "LoadBalancer", 6443);
        annotate(&mut service, &[NLB, AWS_INTERNAL]);
        if !self.is_v1alpha1 {
            annotate(&mut service, &CROSS_ZONE);
        }
        service
    }

    fn routers(&self) -> Vec<Value> {
        let router = |name, kind| {
            let port = json!({"name": "https", "protocol": "TCP", "port": 443, "targetPort": "https"});
            self.manifest(name, kind, json!({"app": PRIVATE_ROUTER}), port)
        };
        if self.is_swift || (self.is_aro && self.is_public) {
            return Vec::from_iter(self.is_private.then(|| router(PRIVATE_ROUTER, "ClusterIP")));
        }
        let mut routers = Vec::new();
        if self.is_private {
            let mut private = router(PRIVATE_ROUTER, "LoadBalancer");
            match self.platform {
                "AWS" => annotate(&mut private, &[NLB, AWS_INTERNAL, CROSS_ZONE[0], CROSS_ZONE[1]]),
                "GCP" => private["metadata"]["annotations"]["networking.gke.io/load-balancer-type"] = json!("Internal"),
                _ if self.is_aro => {}
                _ => annotate(&mut private, &[AZURE_INTERNAL]),
            }
            routers.push(private);
        }
        let has_own_route = self.strategy.kind == "Route" && !self.strategy.hostname.is_empty();
        if self.is_public && has_own_route && self.platform != "IBMCloud" {
            let mut public = router(ROUTER, "LoadBalancer");
            if self.platform == "AWS" {
                annotate(&mut public, &[NLB, ("aws-load-balancer-scheme", "internet-facing")]);
                annotate(&mut public, if self.is_private { &CROSS_ZONE } else { &[] });
            }
            self.filter(&mut public);
            routers.push(public);
        }
        routers
    }

    fn service(&self, name: &str, kind: &str, port: u16) -> Value {
        let component = "hypershift.openshift.io/control-plane-component";
        let target = if self.is_v1alpha1 { json!(port) } else { json!("client") };
        let port = json!({"protocol": "TCP", "port": port, "targetPort": target});
        self.manifest(name, kind, json!({"app": API, component: API}), port)
    }

    fn manifest(&self, name: &str, kind: &str, selector: Value, port: Value) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": {"name": name, "namespace": self.namespace},
            "spec": {"type": kind, "selector": selector, "ports": [port]},
        })
    }

    /// Entries are not trimmed, sorted or masked, and an empty list clears the field.
    fn filter(&self, service: &mut Value) {
        if !self.list.is_empty() {
            service["spec"][RANGES] = self.list.iter().map(|entry| entry.text).collect();
        }
    }
}

fn annotate(service: &mut Value, annotations: &[(&str, &str)]) {
    for (name, value) in annotations {
        service["metadata"]["annotations"][format!("service.beta.kubernetes.io/{name}")] = json!(value);
    }
}
