//! Who can reach the API of each AKS cluster, from source, a plan or a state.

use seatrial_inputs::{Inputs, Item};
use seatrial_network::Exposure;
use seatrial_source::{Node, Value};

use crate::statements::listed;

pub(super) const KIND: &str = "azurerm_kubernetes_cluster";

/// One for each cluster.
pub fn exposures(inputs: &Inputs) -> Vec<Exposure> {
    inputs.items_of(KIND).map(exposure).collect()
}

fn exposure(cluster: &Item) -> Exposure {
    let body = &*cluster.body;
    let profile = body.get("api_server_access_profile").and_then(|blocks| listed(blocks).first());
    let within = |name| {
        profile.and_then(|profile| if profile.as_unknown().is_some() { Some(profile) } else { profile.get(name) })
    };
    let ranges = within("authorized_ip_ranges").or(body.get("api_server_authorized_ip_ranges"));
    // In Terraform 0.11, `["${var.list}"]` was that list.
    let ranges =
        ranges.map(|list| Node::new(Value::List(list.flattened().into_iter().cloned().collect()), list.span.clone()));
    let is_on =
        |value: Option<&Node>| value.is_some_and(|it| it.value == Value::Bool(true) || it.as_str() == Some("true"));
    let private = body.get("private_cluster_enabled").or(body.get("private_link_enabled"));
    let in_vnet = is_on(within("virtual_network_integration_enabled").or(within("vnet_integration_enabled")));
    let mut exposure =
        seatrial_network::aks::exposure(&cluster.name, &cluster.span, ranges.as_ref(), is_on(private), in_vnet);
    if let Some(why) = private.and_then(Node::as_unknown) {
        exposure.doubt(&format!("the cluster may be private: {}", why.reason));
    }
    exposure
}
