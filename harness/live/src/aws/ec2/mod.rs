//! EC2.

mod query;
mod read;

use std::sync::Arc;

use seatrial_provision::port::ec2::*;
use seatrial_provision::port::{Location, Result};

use self::query::{Client, Query};
use super::ledger::Created;
use super::{Endpoint, Ledger};

/// An emulator boots nothing, so any id will do.
const IMAGE: &str = "ami-0123456789abcdef0";

pub(super) struct Port {
    client: Client,
    ledger: Arc<Ledger>,
}

impl Port {
    pub(super) fn new(endpoint: &Endpoint, location: &Location, ledger: &Arc<Ledger>) -> Self {
        Self { client: Client { endpoint: endpoint.clone(), location: location.clone() }, ledger: ledger.clone() }
    }

    /// Gives the id that stands at `path` in the answer.
    async fn create(&self, query: Query, path: &str, created: fn(String) -> Created) -> Result<String> {
        let id = self.client.call(query, |root| read::optional(root, path)).await?;
        self.ledger.note(created(id.clone()));
        Ok(id)
    }

    pub(super) async fn undo(&self, created: &Created) -> Result<()> {
        let query = match created {
            Created::Instance(id) => Query::new("TerminateInstances").with("InstanceId.1", id),
            Created::NetworkInterface(id) => Query::new("DeleteNetworkInterface").with("NetworkInterfaceId", id),
            Created::SecurityGroupRules(id) => {
                let groups = self
                    .describe_security_groups(DescribeSecurityGroups { group_ids: vec![id.clone()], filters: vec![] });
                let mut rules: Vec<_> = groups.await?.into_iter().flat_map(|group| group.ingress).collect();
                rules.retain(|rule| matches!(rule.source, Source::SecurityGroup(_)));
                if rules.is_empty() {
                    return Ok(());
                }
                Query::new("RevokeSecurityGroupIngress").with("GroupId", id).permissions(&rules)
            }
            Created::SecurityGroup(id) => Query::new("DeleteSecurityGroup").with("GroupId", id),
            Created::RouteTableAssociation(id) => Query::new("DisassociateRouteTable").with("AssociationId", id),
            Created::RouteTable(id) => Query::new("DeleteRouteTable").with("RouteTableId", id),
            Created::GatewayAttachment { gateway, vpc } => {
                Query::new("DetachInternetGateway").with("InternetGatewayId", gateway).with("VpcId", vpc)
            }
            Created::Gateway(id) => Query::new("DeleteInternetGateway").with("InternetGatewayId", id),
            Created::Subnet(id) => Query::new("DeleteSubnet").with("SubnetId", id),
            Created::Vpc(id) => Query::new("DeleteVpc").with("VpcId", id),
            _ => return Ok(()),
        };
        self.client.send(query).await
    }
}

#[async_trait::async_trait]
impl Ec2 for Port {
    async fn describe_vpcs(&self, request: DescribeVpcs) -> Result<Vec<Vpc>> {
        let query = Query::new("DescribeVpcs").list("VpcId", &request.vpc_ids).filters(&request.filters);
        self.client.describe(query, "vpcSet", read::vpc).await
    }

    async fn describe_subnets(&self, request: DescribeSubnets) -> Result<Vec<Subnet>> {
        let query = Query::new("DescribeSubnets").list("SubnetId", &request.subnet_ids).filters(&request.filters);
        self.client.describe(query, "subnetSet", read::subnet).await
    }

    async fn describe_route_tables(&self, request: DescribeRouteTables) -> Result<Vec<RouteTable>> {
        let query = Query::new("DescribeRouteTables").filters(&request.filters);
        self.client.describe(query, "routeTableSet", read::route_table).await
    }

    async fn describe_availability_zones(&self, request: DescribeAvailabilityZones) -> Result<Vec<AvailabilityZone>> {
        let query = Query::new("DescribeAvailabilityZones").list("ZoneId", &request.zone_ids);
        self.client.describe(query, "availabilityZoneInfo", read::availability_zone).await
    }

    async fn describe_instances(&self, request: DescribeInstances) -> Result<Vec<Instance>> {
        let query = Query::new("DescribeInstances").list("InstanceId", &request.instance_ids);
        Ok(self.client.describe(query, "reservationSet", read::instances).await?.concat())
    }

    async fn describe_network_interfaces(&self, request: DescribeNetworkInterfaces) -> Result<Vec<NetworkInterface>> {
        // Both emulators match this filter against the primary address only, and a pod has a secondary one.
        let (by_address, others): (Vec<_>, Vec<_>) =
            request.filters.into_iter().partition(|filter| filter.name == "addresses.private-ip-address");
        let query = Query::new("DescribeNetworkInterfaces").filters(&others);
        let mut found = self.client.describe(query, "networkInterfaceSet", read::network_interface).await?;
        for filter in by_address {
            found.retain(|interface| interface.private_ip_addresses.iter().any(|one| filter.values.contains(one)));
        }
        Ok(found)
    }

    async fn describe_security_groups(&self, request: DescribeSecurityGroups) -> Result<Vec<SecurityGroup>> {
        let query = Query::new("DescribeSecurityGroups").list("GroupId", &request.group_ids).filters(&request.filters);
        self.client.describe(query, "securityGroupInfo", read::security_group).await
    }

    async fn create_security_group(&self, request: CreateSecurityGroup) -> Result<String> {
        let query = Query::new("CreateSecurityGroup")
            .with("GroupName", request.group_name)
            .with("GroupDescription", request.description)
            .with("VpcId", request.vpc_id)
            .tag_specifications(&request.tag_specifications);
        let id = self.create(query, "groupId", Created::SecurityGroup).await?;
        self.ledger.note(Created::SecurityGroupRules(id.clone()));
        Ok(id)
    }

    async fn delete_security_group(&self, request: DeleteSecurityGroup) -> Result<()> {
        self.client.send(Query::new("DeleteSecurityGroup").with("GroupId", &request.group_id)).await?;
        self.ledger.forget(&Created::SecurityGroupRules(request.group_id.clone()));
        self.ledger.forget(&Created::SecurityGroup(request.group_id));
        Ok(())
    }

    async fn authorize_security_group_ingress(&self, request: AuthorizeSecurityGroupIngress) -> Result<()> {
        let query = Query::new("AuthorizeSecurityGroupIngress").with("GroupId", request.group_id);
        self.client.send(query.permissions(&request.ip_permissions)).await
    }

    async fn revoke_security_group_ingress(&self, request: RevokeSecurityGroupIngress) -> Result<()> {
        let query = Query::new("RevokeSecurityGroupIngress").with("GroupId", request.group_id);
        self.client.send(query.permissions(&request.ip_permissions)).await
    }

    async fn create_tags(&self, request: CreateTags) -> Result<()> {
        self.client
            .send(Query::new("CreateTags").list("ResourceId", &request.resources).tags("Tag", &request.tags))
            .await
    }

    async fn delete_tags(&self, request: DeleteTags) -> Result<()> {
        self.client
            .send(Query::new("DeleteTags").list("ResourceId", &request.resources).tags("Tag", &request.tags))
            .await
    }

    async fn create_vpc(&self, request: CreateVpc) -> Result<String> {
        let query = Query::new("CreateVpc").with("CidrBlock", request.cidr_block);
        let query = query.with("AmazonProvidedIpv6CidrBlock", request.amazon_provided_ipv6_cidr_block);
        self.create(query, "vpc/vpcId", Created::Vpc).await
    }

    async fn create_subnet(&self, request: CreateSubnet) -> Result<String> {
        let query = Query::new("CreateSubnet")
            .with("VpcId", request.vpc_id)
            .with("AvailabilityZone", request.availability_zone)
            .with("CidrBlock", request.cidr_block)
            .optional("Ipv6CidrBlock", request.ipv6_cidr_block)
            .tag_specifications(&request.tag_specifications);
        self.create(query, "subnet/subnetId", Created::Subnet).await
    }

    async fn create_internet_gateway(&self, _: CreateInternetGateway) -> Result<String> {
        self.create(Query::new("CreateInternetGateway"), "internetGateway/internetGatewayId", Created::Gateway).await
    }

    async fn attach_internet_gateway(&self, request: AttachInternetGateway) -> Result<()> {
        let AttachInternetGateway { internet_gateway_id: gateway, vpc_id: vpc } = request;
        self.client
            .send(Query::new("AttachInternetGateway").with("InternetGatewayId", &gateway).with("VpcId", &vpc))
            .await?;
        self.ledger.note(Created::GatewayAttachment { gateway, vpc });
        Ok(())
    }

    async fn create_route_table(&self, request: CreateRouteTable) -> Result<String> {
        let query = Query::new("CreateRouteTable").with("VpcId", request.vpc_id);
        self.create(query, "routeTable/routeTableId", Created::RouteTable).await
    }

    async fn create_route(&self, request: CreateRoute) -> Result<()> {
        let query = Query::new("CreateRoute")
            .with("RouteTableId", request.route_table_id)
            .with("DestinationCidrBlock", request.destination_cidr_block)
            .with("GatewayId", request.gateway_id);
        self.client.send(query).await
    }

    async fn associate_route_table(&self, request: AssociateRouteTable) -> Result<()> {
        let query = Query::new("AssociateRouteTable").with("RouteTableId", request.route_table_id);
        self.create(query.with("SubnetId", request.subnet_id), "associationId", Created::RouteTableAssociation)
            .await
            .map(drop)
    }

    async fn run_instances(&self, request: RunInstances) -> Result<Instance> {
        let query = Query::new("RunInstances")
            .with("ImageId", IMAGE)
            .with("MinCount", 1)
            .with("MaxCount", 1)
            .with("SubnetId", request.subnet_id)
            .list("SecurityGroupId", &request.security_group_ids);
        let instance = self.client.call(query, |root| read::instances(root).pop()).await?;
        self.ledger.note(Created::Instance(instance.id.clone()));
        instance.network_interfaces.iter().for_each(|one| self.ledger.note(Created::NetworkInterface(one.id.clone())));
        Ok(instance)
    }

    async fn assign_private_ip_addresses(&self, request: AssignPrivateIpAddresses) -> Result<()> {
        let query = Query::new("AssignPrivateIpAddresses").with("NetworkInterfaceId", request.network_interface_id);
        self.client.send(query.list("PrivateIpAddress", &request.private_ip_addresses)).await
    }
}
