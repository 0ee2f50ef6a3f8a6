//! A GKE cluster's authorized networks, and its endpoints.

use seatrial_source::{Node, Span};

use crate::cidr::Cidr;
use crate::listed::{self, Switch};
use crate::mend::bad_entry;
use crate::{Exposure, Fault, Opening, Source, Target, Weight};

const SETTING: &str = "master_authorized_networks_config";
/// The guide's limit. The API's reference says 50.
const MOST_RANGES: usize = 100;
const NOT_PUBLIC: [&str; 6] =
    ["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15", "240.0.0.0/4"];

/// The settings of one cluster.
#[derive(Debug, Clone)]
pub struct Endpoints<'a> {
    /// Absent without the block. With it, even an empty list filters.
    pub list: Option<Vec<&'a Node>>,
    /// `enable_private_endpoint`, which turns the public endpoint off.
    pub is_private: Switch<'a>,
    /// Whether any customer's Compute Engine address gets in.
    pub admits_google: Switch<'a>,
    pub has_ip_endpoints: Switch<'a>,
    /// Whether the DNS endpoint, which no list guards, takes outside traffic.
    pub has_open_dns: Switch<'a>,
}

/// Who reaches the API of the cluster `object`.
pub fn exposure(object: &str, span: &Span, endpoints: &Endpoints<'_>) -> Exposure {
    let door = Opening::new(Target::Api, "control plane", 443, span);
    let mut faults = Vec::new();
    let mut ways = match &endpoints.list {
        Some(list) => listed::openings(&door, SETTING, list, &mut faults),
        None => vec![door.to(Source::Range(crate::address_set::WORLD[0]), &format!("no {SETTING}"), span)],
    };
    let named = |name: &str, rule| door.to(Source::Named(name.to_owned()), rule, span);
    let mut inner =
        Vec::from_iter(ways.iter().cloned().chain([named("the cluster's own subnet", "enable_private_endpoint")]));
    inner.iter_mut().for_each(|way| way.internal = true);
    let google = named("Google Cloud's public addresses", "gcp_public_cidrs_access_enabled");
    ways.extend(listed::when(endpoints.admits_google, vec![google]));
    let ways =
        [listed::when(endpoints.is_private.map(|it| !it), ways), listed::when(endpoints.is_private, inner)].concat();
    let dns = Opening { at: "DNS endpoint", ..door.clone() }.to_all("allow_external_traffic");
    let openings =
        [listed::when(endpoints.has_ip_endpoints, ways), listed::when(endpoints.has_open_dns, dns.into())].concat();
    if endpoints.has_ip_endpoints == Ok(false) {
        faults.clear();
    } else {
        faults.extend(refusals(span, endpoints));
    }
    Exposure::new(object.to_owned(), span, &[Target::Api], openings, faults)
}

fn refusals(span: &Span, endpoints: &Endpoints<'_>) -> Vec<Fault> {
    let is_private = endpoints.is_private == Ok(true);
    let refused = |why: &str| Fault::new("invalid-endpoint", Weight::Invalid, span, format!("GKE refuses it: {why}"));
    let Some(list) = &endpoints.list else {
        let fault = || {
            refused(&format!("`enable_private_endpoint` needs `{SETTING}`")).help("add the block, which may be empty")
        };
        return Vec::from_iter(is_private.then(fault));
    };
    let entry = |entry: &&Node| {
        let text = entry.as_str()?;
        match Cidr::parse(text) {
            None => {
                Some(bad_entry("invalid-cidr", Weight::Invalid, text, &entry.span, format!("GKE refuses `{text}`")))
            }
            Some(cidr) if is_private && !listed::lies_in(cidr.range(), &NOT_PUBLIC) => {
                let message = format!(
                    "GKE refuses `{text}`: it is not a reserved network, and the cluster has only a private endpoint"
                );
                let fault = Fault::new("invalid-cidr", Weight::Invalid, &entry.span, message);
                Some(fault.help("list the client's private address, or set `enable_private_endpoint = false`"))
            }
            Some(_) => None,
        }
    };
    let mut faults = Vec::from_iter(list.iter().filter_map(entry).chain(listed::too_long("GKE", list, MOST_RANGES)));
    if is_private && endpoints.admits_google == Ok(true) {
        faults.push(refused("`gcp_public_cidrs_access_enabled` needs a public endpoint").help("set it to `false`"));
    }
    faults
}
