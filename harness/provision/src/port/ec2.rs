//! EC2: networks, instances and security groups.

use super::Pairs;

port! {
    /// What the controller calls, then what sets up its surroundings.
    Ec2 {
        fn describe_vpcs(DescribeVpcs) -> Vec<Vpc>;
        fn describe_subnets(DescribeSubnets) -> Vec<Subnet>;
        fn describe_route_tables(DescribeRouteTables) -> Vec<RouteTable>;
        fn describe_availability_zones(DescribeAvailabilityZones) -> Vec<AvailabilityZone>;
        fn describe_instances(DescribeInstances) -> Vec<Instance>;
        fn describe_network_interfaces(DescribeNetworkInterfaces) -> Vec<NetworkInterface>;
        fn describe_security_groups(DescribeSecurityGroups) -> Vec<SecurityGroup>;
        /// Gives the id.
        fn create_security_group(CreateSecurityGroup) -> String;
        fn delete_security_group(DeleteSecurityGroup) -> ();
        fn authorize_security_group_ingress(AuthorizeSecurityGroupIngress) -> ();
        fn revoke_security_group_ingress(RevokeSecurityGroupIngress) -> ();
        fn create_tags(CreateTags) -> ();
        fn delete_tags(DeleteTags) -> ();

        /// Gives the id, as do the other calls that create something.
        fn create_vpc(CreateVpc) -> String;
        fn create_subnet(CreateSubnet) -> String;
        fn create_internet_gateway(CreateInternetGateway) -> String;
        fn attach_internet_gateway(AttachInternetGateway) -> ();
        fn create_route_table(CreateRouteTable) -> String;
        fn create_route(CreateRoute) -> ();
        fn associate_route_table(AssociateRouteTable) -> ();
        /// Starts one instance, with one interface.
        fn run_instances(RunInstances) -> Instance;
        fn assign_private_ip_addresses(AssignPrivateIpAddresses) -> ();
    }
}

shapes! {
    /// Every filter must match, each by any one of its values.
    Filter { name: String, values: Vec<String> }
    Vpc { id: String, cidr_blocks: Vec<String>, ipv6_cidr_blocks: Vec<String>, tags: Pairs }
    Subnet {
        id: String,
        vpc_id: String,
        availability_zone: String,
        availability_zone_id: String,
        cidr_block: String,
        ipv6_cidr_blocks: Vec<String>,
        available_ip_address_count: i32,
        tags: Pairs,
    }
    RouteTable { id: String, main: bool, subnet_ids: Vec<String>, gateway_ids: Vec<String> }
    AvailabilityZone { name: String, id: String, zone_type: String }
    Instance { id: String, private_ip_address: String, network_interfaces: Vec<NetworkInterface> }
    NetworkInterface { id: String, private_ip_addresses: Vec<String>, security_groups: Vec<String> }
    SecurityGroup { id: String, name: String, vpc_id: String, ingress: Vec<Permission>, tags: Pairs }

    DescribeVpcs { vpc_ids: Vec<String>, filters: Vec<Filter> }
    DescribeSubnets { subnet_ids: Vec<String>, filters: Vec<Filter> }
    DescribeRouteTables { filters: Vec<Filter> }
    DescribeAvailabilityZones { zone_ids: Vec<String> }
    DescribeInstances { instance_ids: Vec<String> }
    DescribeNetworkInterfaces { filters: Vec<Filter> }
    DescribeSecurityGroups { group_ids: Vec<String>, filters: Vec<Filter> }

    TagSpecification { resource_type: String, tags: Pairs }
    CreateSecurityGroup {
        group_name: String,
        description: String,
        vpc_id: String,
        tag_specifications: Vec<TagSpecification>,
        /// The id that a manifest names. The embedded account takes it; a server chooses its own.
        #[serde(skip)]
        wanted_id: Option<String>,
    }
    DeleteSecurityGroup { group_id: String }
    AuthorizeSecurityGroupIngress { group_id: String, ip_permissions: Vec<Permission> }
    RevokeSecurityGroupIngress { group_id: String, ip_permissions: Vec<Permission> }
    CreateTags { resources: Vec<String>, tags: Pairs }
    DeleteTags { resources: Vec<String>, tags: Pairs }

    CreateVpc { cidr_block: String, amazon_provided_ipv6_cidr_block: bool, #[serde(skip)] wanted_id: Option<String> }
    CreateSubnet {
        vpc_id: String,
        availability_zone: String,
        cidr_block: String,
        ipv6_cidr_block: Option<String>,
        tag_specifications: Vec<TagSpecification>,
        #[serde(skip)]
        wanted_id: Option<String>,
    }
    CreateInternetGateway {}
    AttachInternetGateway { internet_gateway_id: String, vpc_id: String }
    CreateRouteTable { vpc_id: String }
    CreateRoute { route_table_id: String, destination_cidr_block: String, gateway_id: String }
    AssociateRouteTable { route_table_id: String, subnet_id: String }
    RunInstances { subnet_id: String, security_group_ids: Vec<String> }
    AssignPrivateIpAddresses { network_interface_id: String, private_ip_addresses: Vec<String> }
}

impl Filter {
    /// A filter on one name.
    pub fn new<V: Into<String>>(name: impl Into<String>, values: impl IntoIterator<Item = V>) -> Self {
        Self { name: name.into(), values: values.into_iter().map(Into::into).collect() }
    }
}

/// One inbound rule, with exactly one source.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Permission {
    /// `tcp`, `udp`, `icmp`, `icmpv6`, or `-1` for all.
    pub ip_protocol: String,
    pub from_port: i32,
    pub to_port: i32,
    pub source: Source,
    /// Not part of a rule's identity.
    pub description: String,
}

/// Who a rule lets in.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub enum Source {
    /// IPv4 or IPv6.
    Cidr(String),
    PrefixList(String),
    SecurityGroup(String),
}
