//! How a Describe call selects: by ids, all of which must exist, and by filters.

use std::collections::BTreeMap;

use crate::embedded::Operation;
use crate::port::ec2::{Filter, NetworkInterface, RouteTable, SecurityGroup, Source, Subnet, Vpc};
use crate::port::{Pairs, PortError, Result};

/// Something that EC2 describes.
pub(super) trait Described: Clone {
    /// The error code, and the words before the id, when there is no such thing.
    const MISSING: (&'static str, &'static str);

    /// Whether any of its values under this name is wanted; `None` if it has no such filter.
    fn has(&self, name: &str, wanted: &dyn Fn(&str) -> bool) -> Option<bool>;

    fn missing(op: Operation, id: &str) -> PortError {
        op.refuse(Self::MISSING.0, format!("The {} '{id}' does not exist", Self::MISSING.1))
    }
}

pub(super) fn find<'a, T: Described>(op: Operation, all: &'a BTreeMap<String, T>, id: &str) -> Result<&'a T> {
    all.get(id).ok_or_else(|| T::missing(op, id))
}

pub(super) fn find_mut<'a, T: Described>(
    op: Operation,
    all: &'a mut BTreeMap<String, T>,
    id: &str,
) -> Result<&'a mut T> {
    all.get_mut(id).ok_or_else(|| T::missing(op, id))
}

pub(super) fn select<T: Described>(
    op: Operation,
    all: &BTreeMap<String, T>,
    ids: &[String],
    filters: &[Filter],
) -> Result<Vec<T>> {
    for id in ids {
        find(op, all, id)?;
    }
    let mut selected = Vec::new();
    for (id, item) in all {
        if (ids.is_empty() || ids.contains(id)) && passes(op, item, filters)? {
            selected.push(item.clone());
        }
    }
    Ok(selected)
}

fn passes(op: Operation, item: &impl Described, filters: &[Filter]) -> Result<bool> {
    for Filter { name, values } in filters {
        let wanted = |value: &str| values.iter().any(|pattern| matches(pattern.as_bytes(), value.as_bytes()));
        let invalid = || op.refuse("InvalidParameterValue", format!("The filter '{name}' is invalid"));
        if !item.has(name, &wanted).ok_or_else(invalid)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A filter's value may hold `*` and `?`.
fn matches(pattern: &[u8], value: &[u8]) -> bool {
    let (mut p, mut v, mut star) = (0, 0, None);
    while v < value.len() {
        match (pattern.get(p), star) {
            (Some(b'*'), _) => (p, star) = (p + 1, Some((p + 1, v))),
            (Some(&byte), _) if byte == b'?' || byte == value[v] => (p, v) = (p + 1, v + 1),
            (_, Some((after, from))) => (p, v, star) = (after, from + 1, Some((after, from + 1))),
            (_, None) => return false,
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}

fn has_tag(tags: &Pairs, name: &str, wanted: &dyn Fn(&str) -> bool) -> Option<bool> {
    match name {
        "tag-key" => Some(tags.keys().any(|key| wanted(key))),
        _ => Some(tags.get(name.strip_prefix("tag:")?).is_some_and(|value| wanted(value))),
    }
}

impl Described for Vpc {
    const MISSING: (&'static str, &'static str) = ("InvalidVpcID.NotFound", "vpc ID");

    fn has(&self, name: &str, wanted: &dyn Fn(&str) -> bool) -> Option<bool> {
        match name {
            "vpc-id" => Some(wanted(&self.id)),
            _ => has_tag(&self.tags, name, wanted),
        }
    }
}

impl Described for Subnet {
    const MISSING: (&'static str, &'static str) = ("InvalidSubnetID.NotFound", "subnet ID");

    fn has(&self, name: &str, wanted: &dyn Fn(&str) -> bool) -> Option<bool> {
        match name {
            "vpc-id" => Some(wanted(&self.vpc_id)),
            "subnet-id" => Some(wanted(&self.id)),
            "availability-zone" => Some(wanted(&self.availability_zone)),
            _ => has_tag(&self.tags, name, wanted),
        }
    }
}

/// With the id of its VPC.
impl Described for (String, RouteTable) {
    const MISSING: (&'static str, &'static str) = ("InvalidRouteTableID.NotFound", "routeTable ID");

    fn has(&self, name: &str, wanted: &dyn Fn(&str) -> bool) -> Option<bool> {
        match name {
            "vpc-id" => Some(wanted(&self.0)),
            "association.main" => Some(wanted(if self.1.main { "true" } else { "false" })),
            "association.subnet-id" => Some(self.1.subnet_ids.iter().any(|id| wanted(id))),
            _ => None,
        }
    }
}

/// With the id of its VPC.
impl Described for (String, NetworkInterface) {
    const MISSING: (&'static str, &'static str) = ("InvalidNetworkInterfaceID.NotFound", "networkInterface ID");

    fn has(&self, name: &str, wanted: &dyn Fn(&str) -> bool) -> Option<bool> {
        match name {
            "vpc-id" => Some(wanted(&self.0)),
            "network-interface-id" => Some(wanted(&self.1.id)),
            "group-id" => Some(self.1.security_groups.iter().any(|id| wanted(id))),
            "addresses.private-ip-address" | "private-ip-address" | "ipv6-addresses.ipv6-address" => {
                Some(self.1.private_ip_addresses.iter().any(|address| wanted(address)))
            }
            _ => None,
        }
    }
}

impl Described for SecurityGroup {
    const MISSING: (&'static str, &'static str) = ("InvalidGroup.NotFound", "security group");

    fn has(&self, name: &str, wanted: &dyn Fn(&str) -> bool) -> Option<bool> {
        match name {
            "vpc-id" => Some(wanted(&self.vpc_id)),
            "group-id" => Some(wanted(&self.id)),
            "group-name" => Some(wanted(&self.name)),
            "ip-permission.group-id" => {
                Some(self.ingress.iter().any(|rule| matches!(&rule.source, Source::SecurityGroup(id) if wanted(id))))
            }
            _ => has_tag(&self.tags, name, wanted),
        }
    }
}

#[cfg(test)]
mod tests {
    #[rstest::rstest]
    #[case("", "", true)]
    #[case("", "1", false)]
    #[case("public-*", "public-a", true)]
    #[case("*-a", "public-a-b", false)]
    #[case("p*c-?", "public-c-a", true)]
    #[case("public", "public-a", false)]
    fn wildcards(#[case] pattern: &str, #[case] value: &str, #[case] expected: bool) {
        assert_eq!(super::matches(pattern.as_bytes(), value.as_bytes()), expected);
    }
}
