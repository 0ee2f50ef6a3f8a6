//! An EKS cluster's public and private endpoints.

use seatrial_source::{Node, Span};

use crate::address_set::WORLD;
use crate::cidr::Cidr;
use crate::listed::{self, Switch};
use crate::mend::bad_entry;
use crate::{AddressSet, Exposure, Fault, Opening, Source, Target, Weight};

const MOST_RANGES: usize = 40;
/// Reports show that EKS refuses documentation ranges, but its whole list is not published.
const RESERVED: [&str; 4] = ["100.64.0.0/10", "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"];
const PRIVATE: [&str; 3] = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

/// The settings of one cluster, however they are spelt.
#[derive(Debug, Clone)]
pub struct Endpoints<'a> {
    pub public: Switch<'a>,
    pub private: Switch<'a>,
    /// Whether the public endpoint is left to a default, so that its being off may be an oversight.
    pub is_public_unsaid: bool,
    /// What the list is called, and its entries.
    pub setting: String,
    pub list: Vec<&'a Node>,
    pub is_ipv6: Switch<'a>,
    /// The provider checks more than EKS does.
    pub is_terraform: bool,
}

impl Endpoints<'_> {
    /// Whether its nodes must come through a list of which every entry is known, and which keeps someone out.
    pub fn filters_nodes(&self) -> bool {
        let is_known = self.list.iter().all(|entry| entry.as_str().is_some());
        (self.public, self.private) == (Ok(true), Ok(false)) && is_known && self.narrows()
    }

    fn narrows(&self) -> bool {
        let ranges = AddressSet::from_iter(self.list.iter().filter_map(|it| Some(Cidr::parse(it.as_str()?)?.range())));
        !ranges.ranges().is_empty() && !ranges.ranges().contains(&WORLD[0])
    }

    fn fault(&self, text: &str, span: &Span) -> Option<Fault> {
        let refused = |why: &str| bad_entry("invalid-cidr", Weight::Invalid, text, span, format!("{why} `{text}`"));
        let Some(cidr) = Cidr::parse(text) else { return Some(refused("EKS refuses")) };
        let words = "The following CIDRs are not allowed in publicAccessCidrs";
        Some(match cidr.range() {
            _ if self.is_terraform && cidr.has_host_bits() => refused("the aws provider refuses"),
            range if range.addr().is_ipv6() && self.is_ipv6 == Ok(false) => refused("a cluster without IPv6 refuses"),
            range if listed::lies_in(range, &PRIVATE) => {
                let fault = Fault::new(
                    "invalid-cidr",
                    Weight::Invalid,
                    span,
                    format!("EKS refuses the private range `{text}`"),
                );
                fault
                    .note(words)
                    .help("the list guards the public endpoint; for private clients, turn the private one on")
            }
            range if listed::lies_in(range, &RESERVED) => {
                let message = format!("`{text}` is a reserved range, which EKS may refuse");
                Fault::new("cidr-reserved", Weight::Warning, span, message)
                    .note(words)
                    .help("list the clients' own addresses")
            }
            _ => return None,
        })
    }
}

/// Who reaches the API of the cluster `object`.
pub fn exposure(object: &str, span: &Span, endpoints: &Endpoints<'_>) -> Exposure {
    let Endpoints { public, private, setting, list, .. } = endpoints;
    let place = list.first().map_or(span, |entry| &entry.span);
    let door = Opening::new(Target::Api, "public endpoint", 443, span);
    let mut faults = Vec::new();
    let mut ways = listed::openings(&door, setting, list, &mut faults);
    if list.is_empty() {
        let families = WORLD.into_iter().take(if endpoints.is_ipv6 == Ok(true) { 2 } else { 1 });
        ways.extend(families.map(|all| door.to(Source::Range(all), &format!("no {setting}"), span)));
    }
    if *public == Ok(false) {
        faults.clear();
        if endpoints.narrows() {
            let weight = if endpoints.is_public_unsaid { Weight::Error } else { Weight::Warning };
            let message =
                format!("`{setting}` does nothing: the public endpoint is off, so those ranges cannot connect");
            faults.push(
                Fault::new("ignored-allow-list", weight, place, message)
                    .help("turn the public endpoint on, or remove the list"),
            );
        }
    } else {
        faults.extend(list.iter().filter_map(|entry| endpoints.fault(entry.as_str()?, &entry.span)));
        faults.extend(listed::too_long("EKS", list, MOST_RANGES));
    }
    if (*public, *private) == (Ok(false), Ok(false)) {
        let message = "EKS refuses it: Private and public endpoint access cannot be false";
        faults.push(Fault::new("invalid-endpoint", Weight::Invalid, span, message).help("turn one of the two on"));
    }
    let inner = Opening {
        at: "private endpoint",
        internal: true,
        ..door.to(Source::PrivateNetwork, "the cluster's security groups", span)
    };
    let openings = [listed::when(*public, ways), listed::when(*private, vec![inner])].concat();
    Exposure::new(object.to_owned(), span, &[Target::Api], openings, faults)
}
