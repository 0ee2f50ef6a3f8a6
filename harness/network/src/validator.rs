//! The layers that check a CIDR, side by side. They disagree, so a value can pass one and break the next.

use std::net::IpAddr;

use crate::cidr::Cidr;
use crate::service::ApiServer;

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
