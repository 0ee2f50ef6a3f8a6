//! The layers that check a CIDR, side by side. They disagree, so a value can pass one and break the next.

use std::net::IpAddr;

use seatrial_source::Span;

use crate::cidr::Cidr;
use crate::service::ApiServer;
use crate::{Fault, Weight};

/// A layer that checks one entry of an allow list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validator {
    /// The pattern of `v1alpha1`: exactly the canonical IPv4 CIDRs, host bits included.
    HyperShiftV1alpha1,
    /// The rule of `v1beta1`, which looks only at the shape.
    HyperShiftV1beta1,
    Service(ApiServer),
    Kops,
    /// The azurerm provider's check of authorized IP ranges.
    Aks,
}

impl Validator {
    /// Why the layer refuses a value, if it does.
    pub fn refusal(self, text: &str) -> Option<String> {
        let (accepted, reason) = match self {
            Self::HyperShiftV1alpha1 => (
                Cidr::parse(text).is_some_and(|cidr| cidr.net.addr().is_ipv4() && !cidr.is_padded()),
                "should match the pattern of an IPv4 CIDR",
            ),
            Self::HyperShiftV1beta1 => (
                text.len() <= 43 && has_cidr_shape(text),
                "cidr must be a valid IPv4 or IPv6 CIDR notation (e.g., 192.168.1.0/24 or 2001:db8::/64)",
            ),
            Self::Aks => {
                let (address, prefix) = text.split_once('/').unwrap_or((text, "32"));
                let accepted = has_ipv4_shape(address) && (0..=32).any(|length| length.to_string() == prefix);
                (accepted, "must be an IPv4 address, with or without a prefix length of 0 to 32")
            }
            Self::Service(server) => return server.refusal(text).map(str::to_owned),
            Self::Kops => return kops_refusal(text),
        };
        (!accepted).then(|| reason.to_owned())
    }
}

fn kops_refusal(text: &str) -> Option<String> {
    match (Cidr::parse(text).filter(|cidr| !cidr.padded_address), text.parse::<IpAddr>()) {
        (Some(cidr), _) => cidr
            .has_host_bits()
            .then(|| format!("Network contains bits outside prefix (did you mean \"{}\")", cidr.range())),
        (None, Ok(address)) => {
            let length = if address.is_ipv4() { 32 } else { 64 };
            Some(format!("Could not be parsed as a CIDR (did you mean \"{text}/{length}\")"))
        }
        (None, Err(_)) => Some("Could not be parsed as a CIDR".to_owned()),
    }
}

fn is_digits(text: &str, most: usize) -> bool {
    (1..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_ipv4_shape(address: &str) -> bool {
    address.split('.').count() == 4 && address.split('.').all(|octet| is_digits(octet, 3))
}

fn has_cidr_shape(text: &str) -> bool {
    let Some((address, prefix)) = text.split_once('/') else { return false };
    let is_group = |group: &str| group.len() <= 4 && group.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_ipv6_shape = (3..=8).contains(&address.split(':').count()) && address.split(':').all(is_group);
    (has_ipv4_shape(address) && is_digits(prefix, 2)) || (has_ipv6_shape && is_digits(prefix, 3))
}

/// The canonical range that a faulty entry was probably meant to be.
pub fn probably_meant(text: &str) -> Option<String> {
    let compact: String = text.split_whitespace().collect();
    let compact = compact.trim_end_matches(',');
    let (address, prefix) = compact.split_once('/').unwrap_or((compact, ""));
    let host = if address.contains(':') { 128 } else { 32 };
    let length = match (prefix.parse::<u8>(), prefix.parse()) {
        (Ok(length), _) => length.min(host),
        (_, Ok(mask)) => ipnet::ip_mask_to_prefix(mask).ok()?,
        _ if prefix.is_empty() => host,
        _ => return None,
    };
    let meant = Cidr::parse(&format!("{address}/{length}"))?.range().to_string();
    (meant != text).then_some(meant)
}

/// A fault for an entry that a layer refuses, with what to write instead.
pub(crate) fn bad_entry(rule: &'static str, weight: Weight, text: &str, span: &Span, message: String) -> Fault {
    let help = match (probably_meant(text), Cidr::parse(text.trim())) {
        (Some(meant), Some(cidr)) if cidr.has_host_bits() => {
            let host = ipnet::IpNet::from(cidr.net.addr().to_canonical());
            format!("write `{meant}`, or `{host}` for that one address")
        }
        (Some(meant), _) => format!("write `{meant}`"),
        (None, _) if text.contains(',') => "give each range an entry of its own".to_owned(),
        (None, Some(_)) => "only IPv4 ranges can be listed here".to_owned(),
        (None, None) => "write a range such as `192.0.2.0/24`".to_owned(),
    };
    Fault::new(rule, weight, span, message).help(help)
}
