//! An AKS cluster's authorized IP ranges.

use seatrial_source::{Node, Span, Value};

use crate::cidr::Cidr;
use crate::identity::Identity;
use crate::mend::bad_entry;
use crate::{Exposure, Fault, Opening, Source, Target, Validator, Weight};

const SETTING: &str = "authorized_ip_ranges";

/// Who reaches the API of the cluster `object`, given its list, which may be absent, null or unknown.
pub fn exposure(object: &str, span: &Span, ranges: Option<&Node>, private: bool, vnet_integration: bool) -> Exposure {
    let ranges = ranges.filter(|node| node.value != Value::Null);
    let entries = ranges.map_or(&[][..], |node| node.as_list().unwrap_or(std::slice::from_ref(node)));
    let place = ranges.map_or(span, |node| &node.span);
    let door = Opening::new(Target::Api, "API server", 443, place);
    let mut faults = Vec::new();
    let way = |entry: &Node| {
        let identity = entry.as_unknown().and_then(Identity::of);
        Some(Opening { identity, ..door.to(source(entry, &mut faults)?, SETTING, &entry.span) })
    };
    let mut openings: Vec<Opening> = entries.iter().filter_map(way).collect();

    let (known, most) = (entries.iter().filter_map(Node::as_str).count(), if vnet_integration { 2000 } else { 200 });
    if known > most {
        let message = format!("AKS takes at most {most} authorized IP ranges");
        let fault = Fault::new("invalid-allow-list", Weight::Invalid, place, message);
        faults.push(fault.note(format!("the list has {known}")).help("merge neighbouring ranges"));
    }
    if private {
        if known > 0 {
            let message = "authorized IP ranges do not apply to a private cluster";
            let fault = Fault::new("ignored-allow-list", Weight::Error, place, message);
            faults.push(fault.help("remove the list, and filter with the network's own security groups"));
        }
        openings = vec![Opening { internal: true, ..door.to(Source::PrivateNetwork, "private_cluster_enabled", span) }];
    } else if entries.is_empty() {
        openings.extend(door.to_all(&format!("no {SETTING}")));
    }
    Exposure::new(object.to_owned(), span, &[Target::Api], openings, faults)
}

/// Nothing for `0.0.0.0/32`, which stands for the cluster's own outbound address.
fn source(entry: &Node, faults: &mut Vec<Fault>) -> Option<Source> {
    if let Some(unknown) = entry.as_unknown() {
        let message = format!("the authorized IP ranges were not all checked: {}", unknown.reason);
        faults.push(Fault::new("unknown-exposure", Weight::Warning, &entry.span, message).help("check a plan instead"));
        return Some(Source::unknown(unknown));
    }
    let text = entry.as_str().unwrap_or(entry.kind());
    let cidr = Cidr::parse(text).or_else(|| Cidr::parse(&format!("{text}/32")));
    let fault = match (Validator::Aks.refusal(text), cidr) {
        (None, Some(cidr)) => return (text != "0.0.0.0/32").then(|| Source::Range(cidr.range())),
        (None, None) => {
            let message = format!("the azurerm provider accepts `{text}`, but it is no range of addresses");
            bad_entry("cidr-refused-later", Weight::Error, text, &entry.span, message)
        }
        (Some(reason), _) => {
            let message = format!("the azurerm provider refuses `{text}`");
            bad_entry("invalid-cidr", Weight::Invalid, text, &entry.span, message).note(format!("an entry {reason}"))
        }
    };
    let source = Source::Unknown(fault.message.clone());
    faults.push(fault);
    Some(source)
}
