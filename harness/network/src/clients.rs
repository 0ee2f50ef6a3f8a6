//! Who a controller's load balancer lets in, also where a part of its lists is not known.

use std::net::Ipv4Addr;

use ipnet::IpNet;
use seatrial_source::{Node, Part, Span, Unknown};

use crate::address_set::WORLD;
use crate::cidr::Cidr;
use crate::identity::{self, Identity};
use crate::{AddressSet, Opening, Source, Target};

/// Marks are addresses from the start of the reserved 240.0.0.0/4.
const FIRST_MARK: u32 = 0xF000_0000;

/// Stand-ins for unknown entries, which a controller can be simulated with and which are known again in what it builds.
#[derive(Debug, Default)]
pub struct Marks(Vec<Unknown>);

/// A listener, as far as it bears on who gets in.
#[derive(Debug, Clone, Copy)]
pub struct Door<'a> {
    pub protocol: &'static str,
    pub port: u16,
    pub is_public: bool,
    pub is_dual_stack: bool,
    /// A rule's own `source-ip` conditions, each of which a client must meet.
    pub conditions: &'a [&'a [String]],
    pub span: &'a Span,
}

impl Marks {
    /// A list with commas, with a mark for each unknown entry. Equal unknowns get one mark.
    pub fn list(&mut self, list: &Node) -> Option<String> {
        let entries = identity::split(list.as_unknown()?).into_iter().map(|entry| match &entry.parts[..] {
            [Part::Text(text)] => text.clone(),
            _ => self.mark(entry),
        });
        Some(Vec::from_iter(entries).join(","))
    }

    fn mark(&mut self, entry: Unknown) -> String {
        let known = self.0.iter().position(|other| other.id().is_some() && other.id() == entry.id());
        let index = known.unwrap_or(self.0.len());
        self.0.extend(known.is_none().then_some(entry));
        format!("{}/32", Ipv4Addr::from(FIRST_MARK.saturating_add(u32::try_from(index).unwrap_or(u32::MAX))))
    }

    fn marked(&self, text: &str) -> Option<&Unknown> {
        let address: Ipv4Addr = text.strip_suffix("/32")?.parse().ok()?;
        self.0.get(usize::try_from(u32::from(address).checked_sub(FIRST_MARK)?).ok()?)
    }

    /// The way in for a range, a prefix list or a security group. `rule` is what holds it.
    pub fn opening(&self, client: &str, rule: &str, door: Door<'_>) -> Opening {
        let (source, identity) = match (self.marked(client), Cidr::parse(client)) {
            (Some(unknown), _) => (Source::unknown(unknown), Identity::of(unknown)),
            (None, Some(cidr)) => (Source::Range(cidr.range()), None),
            (None, None) => (Source::Named(client.to_owned()), None),
        };
        let families = AddressSet::from_iter(WORLD.into_iter().take(if door.is_dual_stack { 2 } else { 1 }));
        // AWS refuses a value that is no range, and until then it is taken to keep nobody out.
        let ranges = |text: &String| Cidr::parse(text.trim()).map_or(WORLD.to_vec(), |cidr| vec![cidr.range()]);
        let conditions = door.conditions.iter().map(|values| values.iter().flat_map(ranges).collect::<Vec<IpNet>>());
        let within = conditions.fold(families, |within, ranges| within.and(&AddressSet::from_iter(ranges)));
        let plain = Opening::new(Target::LoadBalancer, "load balancer", door.port, door.span);
        Opening {
            protocols: door.protocol,
            internal: !door.is_public,
            identity,
            within: Some(within),
            ..plain.to(source, rule, door.span)
        }
    }
}
