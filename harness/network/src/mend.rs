//! What to write in place of a faulty entry.

use seatrial_source::Span;

use crate::cidr::Cidr;
use crate::{Fault, Weight};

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
