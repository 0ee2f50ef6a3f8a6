//! Kubernetes' validation of a Service's source ranges, in the API server's own words.

use seatrial_source::{Node, Span};
use serde_json::Value;

use crate::cidr::Cidr;
use crate::mend::bad_entry;
use crate::read::{self, Entry};
use crate::{AddressSet, Fault, Weight};

/// The older way to give source ranges. A non-empty field wins over it.
pub const SOURCE_RANGES_ANNOTATION: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

const FIELD: &str = "spec.LoadBalancerSourceRanges";

/// An API server's release, and whether its gate `StrictIPCIDRValidation` is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ApiServer {
    minor: u32,
    strict: bool,
}

impl Default for ApiServer {
    /// 1.34, the newest release whose answers were recorded.
    fn default() -> Self {
        Self::release(34)
    }
}

impl ApiServer {
    /// Kubernetes 1.`minor` with its default gates.
    pub fn release(minor: u32) -> Self {
        Self { minor, strict: minor >= 36 }
    }

    /// The same release with `StrictIPCIDRValidation` on.
    #[must_use]
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// What this server says of the source ranges of a Service that is created.
    pub fn validate(self, service: &Value) -> Validation {
        let field = service["spec"]["loadBalancerSourceRanges"].as_array().map_or(&[][..], Vec::as_slice);
        let field: Vec<&str> = field.iter().map(|entry| entry.as_str().unwrap_or_default()).collect();
        let annotation = service["metadata"]["annotations"][SOURCE_RANGES_ANNOTATION].as_str();
        let (path, shown, entries) = match annotation {
            _ if !field.is_empty() => (FIELD.to_owned(), format!("[{}]", field.join(" ")), field.clone()),
            Some(text) => (format!("metadata.annotations[{SOURCE_RANGES_ANNOTATION}]"), text.to_owned(), split(text)),
            None => return Validation::default(),
        };

        let mut errors = Vec::new();
        if service["spec"]["type"] != "LoadBalancer" {
            errors.push(format!("{path}: Forbidden: may only be used when `type` is 'LoadBalancer'"));
        }
        for (index, entry) in entries.iter().enumerate() {
            let Some(reason) = self.refusal(entry) else { continue };
            if self.minor < 30 {
                let reason = "must be a list of IP ranges. For example, 10.240.0.0/24,10.250.0.0/24 ";
                errors.push(format!("{path}: Invalid value: {shown:?}: {reason}"));
                break;
            }
            let index = if field.is_empty() { String::new() } else { format!("[{index}]") };
            errors.push(format!("{path}{index}: Invalid value: {:?}: {reason}", entry.trim()));
        }

        let mut warnings = Vec::new();
        for (index, entry) in field.iter().enumerate().filter(|_| errors.is_empty()) {
            let texts = if self.minor < 33 { Vec::from_iter(early_warning(entry)) } else { entry_warnings(entry) };
            warnings.extend(texts.iter().map(|text| format!("spec.loadBalancerSourceRanges[{index}]: {text}")));
        }
        Validation { errors, warnings }
    }

    /// What is wrong with the source ranges of a Service; nothing at all if it has none.
    pub fn faults(self, service: &Node) -> Option<Vec<Fault>> {
        const PATH: &str = "spec.loadBalancerSourceRanges";
        let annotation = service.at(&["metadata", "annotations"]).and_then(|all| all.entry(SOURCE_RANGES_ANNOTATION));
        let annotated = annotation.and_then(|pair| {
            let entries = split(pair.value.as_str()?).into_iter().map(|text| Entry { text, span: &pair.value.span });
            Some((&pair.key.span, entries.collect::<Vec<_>>()))
        });
        let (listed, kind) =
            match read::entries(service, PATH).and_then(|list| Ok((list, read::text(service, "spec.type")?))) {
                Ok(settings) => settings,
                Err(unreadable) => {
                    let invalid = |error: seatrial_source::InputError| {
                        Fault::new(
                            "invalid-service",
                            Weight::Invalid,
                            error.span.as_ref().unwrap_or(&service.span),
                            error.message,
                        )
                    };
                    let is_set = service.get("spec")?.entry("loadBalancerSourceRanges").is_some();
                    return is_set.then(|| vec![unreadable.into_fault().unwrap_or_else(invalid)]);
                }
            };
        let mut faults = read::misplaced(service, &["loadBalancerSourceRanges"], PATH);
        let (place, entries) = match &annotated {
            _ if !listed.is_empty() => (read::place(service, PATH), &listed),
            Some((place, entries)) => (*place, entries),
            None => return Some(faults).filter(|faults| !faults.is_empty()),
        };
        if kind != "LoadBalancer" {
            let message = "Kubernetes refuses source ranges on a Service that is no load balancer";
            let fault = Fault::new("invalid-service", Weight::Invalid, place, message);
            faults.push(
                fault
                    .note("Forbidden: may only be used when `type` is 'LoadBalancer'")
                    .help("remove them, or set that type"),
            );
        }
        faults.extend(entries.iter().filter_map(|entry| self.entry_fault(entry.text.trim(), entry.span, None)));

        let set = |list: &[Entry]| {
            AddressSet::from_iter(list.iter().filter_map(|entry| Some(Cidr::parse(entry.text.trim())?.range())))
        };
        if let Some((place, _)) =
            annotated.as_ref().filter(|(_, other)| !other.is_empty() && set(other) != set(entries))
        {
            let message = format!("the annotation's ranges are ignored, because `{PATH}` is set and lists others");
            faults.push(
                Fault::new("ignored-allow-list", Weight::Error, place, message).help("keep one list, in the field"),
            );
        }
        Some(faults)
    }

    /// A fault for an entry that this server refuses, or that a strict one will, after an earlier layer accepted it.
    pub(crate) fn entry_fault(self, text: &str, span: &Span, earlier: Option<&str>) -> Option<Fault> {
        let reason = self.strict().refusal(text)?;
        let (rule, weight, message) = match (self.refusal(text), earlier) {
            (Some(_), None) => ("invalid-cidr", Weight::Invalid, format!("Kubernetes refuses `{text}`")),
            (Some(_), Some(earlier)) => {
                let message = format!("{earlier} accepts `{text}`, but Kubernetes refuses it on the Service");
                ("cidr-refused-later", Weight::Error, message)
            }
            (None, _) => {
                let message = format!("Kubernetes refuses `{text}` on a Service once `StrictIPCIDRValidation` is on");
                ("cidr-refused-when-strict", Weight::Warning, message)
            }
        };
        Some(bad_entry(rule, weight, text, span, message).note(format!("Invalid value: {text:?}: {reason}")))
    }

    /// Why one entry is refused.
    pub(crate) fn refusal(self, entry: &str) -> Option<&'static str> {
        match Cidr::parse(entry.trim()) {
            None => Some("must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"),
            Some(_) if !self.strict => None,
            Some(cidr) if cidr.is_padded() => Some("must not have leading 0s in IP or prefix length"),
            Some(cidr) if cidr.is_ipv4_mapped() => Some("must not have an IPv4-mapped IPv6 address"),
            Some(cidr) => cidr.has_host_bits().then_some("must not have bits set beyond the prefix length"),
        }
    }
}

/// The answer to a write.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Validation {
    /// Each is `path: reason`. With any, the write gets 422.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

impl Validation {
    /// The message of the 422 for the Service of this name, if it is refused.
    pub fn message(&self, name: &str) -> Option<String> {
        match self.errors.as_slice() {
            [] => None,
            [only] => Some(format!("Service {name:?} is invalid: {only}")),
            several => Some(format!("Service {name:?} is invalid: [{}]", several.join(", "))),
        }
    }
}

/// The entries of the annotation.
fn split(annotation: &str) -> Vec<&str> {
    if annotation.trim().is_empty() { Vec::new() } else { annotation.split(',').collect() }
}

/// From 1.33.
fn entry_warnings(entry: &str) -> Vec<String> {
    let Some(cidr) = Cidr::parse(entry) else { return Vec::new() };
    let range = cidr.range();
    let mut warnings = Vec::new();
    if cidr.has_host_bits() {
        let host = format!("{}/{}", cidr.net.addr().to_canonical(), cidr.net.max_prefix_len());
        warnings
            .push(format!("CIDR value {entry:?} is ambiguous in this context (should be \"{range}\" or {host:?}?)"));
    }
    if cidr.is_padded() || cidr.is_ipv4_mapped() {
        let future = "will be considered invalid in a future Kubernetes release";
        warnings.push(format!("non-standard CIDR value {entry:?} {future}: use \"{range}\""));
    }
    if warnings.is_empty() && range.to_string() != entry {
        warnings.push(format!("IPv6 CIDR value {entry:?} should be in RFC 5952 canonical format (\"{range}\")"));
    }
    warnings
}

/// Before 1.33, a warning quotes the error of Go's `netip.ParsePrefix`.
fn early_warning(entry: &str) -> Option<String> {
    let cidr = Cidr::parse(entry.trim())?;
    let (address, prefix) = entry.split_once('/')?;
    let is_ipv6 = address.contains(':');
    let cause = if address.trim() != address {
        let what =
            if is_ipv6 { "each colon-separated field must have at least one digit" } else { "unexpected character" };
        format!("ParseAddr({address:?}): {what} (at {address:?})")
    } else if cidr.padded_address && address.contains('.') {
        format!("ParseAddr({address:?}): IPv4 field has octet with leading zero")
    } else if prefix.trim() != prefix {
        format!("bad bits after slash: {prefix:?}")
    } else {
        let canonical = cidr.net.to_string();
        return (is_ipv6 && canonical != entry).then(|| {
            let harm = "which may cause controller apply-loops";
            format!("IPv6 prefix {entry:?} is not in RFC 5952 canonical format ({canonical:?}), {harm}")
        });
    };
    let future = "will be invalid in a future Kubernetes release";
    Some(format!("IP prefix was accepted, but {future}: netip.ParsePrefix({entry:?}): {cause}"))
}
