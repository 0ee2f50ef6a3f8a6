//! CIDR text, read as leniently as any layer reads it.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::{IpNet, Ipv4Net};

/// A CIDR that Kubernetes' lenient parser accepts, and what a stricter one would hold against it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cidr {
    /// With the host bits that were written.
    pub(crate) net: IpNet,
    /// Zero padding is read as decimal, never as octal.
    pub(crate) padded_address: bool,
    pub(crate) padded_prefix: bool,
}

impl Cidr {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        let net = IpNet::new(lenient_address(address)?, decimal(prefix)?).ok()?;
        let padded_prefix = prefix != net.prefix_len().to_string();
        Some(Self { net, padded_address: address.parse::<IpAddr>().is_err(), padded_prefix })
    }

    pub(crate) fn is_padded(self) -> bool {
        self.padded_address || self.padded_prefix
    }

    pub(crate) fn has_host_bits(self) -> bool {
        self.net != self.net.trunc()
    }

    pub(crate) fn is_ipv4_mapped(self) -> bool {
        self.net.addr().to_canonical() != self.net.addr()
    }

    /// The range that takes effect: without host bits, and as IPv4 if it is IPv4-mapped.
    pub(crate) fn range(self) -> IpNet {
        let net = self.net.trunc();
        match (net.addr().to_canonical(), net.prefix_len().checked_sub(96)) {
            (IpAddr::V4(address), Some(length)) => Ipv4Net::new(address, length).map_or(net, IpNet::V4),
            _ => net,
        }
    }
}

fn decimal(text: &str) -> Option<u8> {
    // `parse` alone would take a sign.
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn lenient_ipv4(text: &str) -> Option<Ipv4Addr> {
    let octets: Vec<u8> = text.split('.').map(decimal).collect::<Option<_>>()?;
    <[u8; 4]>::try_from(octets).ok().map(Ipv4Addr::from)
}

fn lenient_address(text: &str) -> Option<IpAddr> {
    if !text.contains(':') {
        return lenient_ipv4(text).map(IpAddr::V4);
    }
    let unpadded = |group: &str| match group {
        "" => Some(String::new()),
        _ if group.contains('.') => lenient_ipv4(group).map(|tail| tail.to_string()),
        _ if group.starts_with('+') => None,
        _ => u16::from_str_radix(group, 16).ok().map(|number| format!("{number:x}")),
    };
    text.split(':').map(unpadded).collect::<Option<Vec<_>>>()?.join(":").parse().ok()
}
