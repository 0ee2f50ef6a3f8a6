//! EC2's XML answers.

use roxmltree::Node;
use seatrial_provision::port::Pairs;
use seatrial_provision::port::ec2::*;

pub(super) fn child<'a, 'input>(node: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    node.children().find(|child| child.tag_name().name() == name)
}

/// The `item`s of a set.
pub(super) fn list<'a, 'input>(
    node: Node<'a, 'input>,
    set: &str,
) -> impl Iterator<Item = Node<'a, 'input>> + use<'a, 'input> {
    child(node, set).into_iter().flat_map(|set| set.children()).filter(Node::is_element)
}

/// The text at a path such as `vpc/vpcId`, unless it is empty.
pub(super) fn optional(node: Node<'_, '_>, path: &str) -> Option<String> {
    path.split('/').try_fold(node, child)?.text().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn text(node: Node<'_, '_>, path: &str) -> String {
    optional(node, path).unwrap_or_default()
}

fn number(node: Node<'_, '_>, path: &str) -> i32 {
    text(node, path).trim().parse().unwrap_or_default()
}

fn each(node: Node<'_, '_>, set: &str, path: &str) -> Vec<String> {
    list(node, set).filter_map(|item| optional(item, path)).collect()
}

fn tags(node: Node<'_, '_>) -> Pairs {
    list(node, "tagSet").map(|tag| (text(tag, "key"), text(tag, "value"))).collect()
}

pub(super) fn vpc(node: Node<'_, '_>) -> Vpc {
    Vpc {
        id: text(node, "vpcId"),
        cidr_blocks: each(node, "cidrBlockAssociationSet", "cidrBlock"),
        ipv6_cidr_blocks: each(node, "ipv6CidrBlockAssociationSet", "ipv6CidrBlock"),
        tags: tags(node),
    }
}

pub(super) fn subnet(node: Node<'_, '_>) -> Subnet {
    Subnet {
        id: text(node, "subnetId"),
        vpc_id: text(node, "vpcId"),
        availability_zone: text(node, "availabilityZone"),
        availability_zone_id: text(node, "availabilityZoneId"),
        cidr_block: text(node, "cidrBlock"),
        ipv6_cidr_blocks: each(node, "ipv6CidrBlockAssociationSet", "ipv6CidrBlock"),
        available_ip_address_count: number(node, "availableIpAddressCount"),
        tags: tags(node),
    }
}

pub(super) fn route_table(node: Node<'_, '_>) -> RouteTable {
    RouteTable {
        id: text(node, "routeTableId"),
        main: each(node, "associationSet", "main").iter().any(|main| main == "true"),
        subnet_ids: each(node, "associationSet", "subnetId"),
        gateway_ids: each(node, "routeSet", "gatewayId"),
    }
}

pub(super) fn availability_zone(node: Node<'_, '_>) -> AvailabilityZone {
    AvailabilityZone { name: text(node, "zoneName"), id: text(node, "zoneId"), zone_type: text(node, "zoneType") }
}

/// The instances of a reservation.
pub(super) fn instances(node: Node<'_, '_>) -> Vec<Instance> {
    let instance = |node| Instance {
        id: text(node, "instanceId"),
        private_ip_address: text(node, "privateIpAddress"),
        network_interfaces: list(node, "networkInterfaceSet").map(network_interface).collect(),
    };
    list(node, "instancesSet").map(instance).collect()
}

pub(super) fn network_interface(node: Node<'_, '_>) -> NetworkInterface {
    NetworkInterface {
        id: text(node, "networkInterfaceId"),
        private_ip_addresses: each(node, "privateIpAddressesSet", "privateIpAddress"),
        security_groups: each(node, "groupSet", "groupId"),
    }
}

pub(super) fn security_group(node: Node<'_, '_>) -> SecurityGroup {
    SecurityGroup {
        id: text(node, "groupId"),
        name: text(node, "groupName"),
        vpc_id: text(node, "vpcId"),
        ingress: list(node, "ipPermissions").flat_map(permissions).collect(),
        tags: tags(node),
    }
}

/// EC2 groups the sources of one protocol and port range; the port has one rule for each.
fn permissions(node: Node<'_, '_>) -> Vec<Permission> {
    let of = |set, field, source: fn(String) -> Source| {
        list(node, set).map(move |item| Permission {
            ip_protocol: text(node, "ipProtocol"),
            from_port: number(node, "fromPort"),
            to_port: number(node, "toPort"),
            source: source(text(item, field)),
            description: text(item, "description"),
        })
    };
    of("ipRanges", "cidrIp", Source::Cidr)
        .chain(of("ipv6Ranges", "cidrIpv6", Source::Cidr))
        .chain(of("prefixListIds", "prefixListId", Source::PrefixList))
        .chain(of("groups", "groupId", Source::SecurityGroup))
        .collect()
}
