//! EC2.

mod filter;
mod groups;
mod network;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::Operation;
use super::ids::Ids;
use crate::port::ec2::{self, *};
use crate::port::elbv2::{DescribeLoadBalancers, Elbv2};
use crate::port::{Location, Pairs, Result, Service};
use filter::{find, find_mut, select};

pub(super) struct Ec2 {
    location: Arc<Location>,
    /// Weak, because ELBv2 holds this service.
    elbv2: OnceLock<Weak<dyn Elbv2>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    ids: Ids,
    vpcs: BTreeMap<String, Vpc>,
    subnets: BTreeMap<String, Subnet>,
    /// The VPC that each is attached to.
    internet_gateways: BTreeMap<String, Option<String>>,
    route_tables: BTreeMap<String, (String, RouteTable)>,
    interfaces: BTreeMap<String, (String, NetworkInterface)>,
    /// The id of each one's interface.
    instances: BTreeMap<String, String>,
    groups: BTreeMap<String, SecurityGroup>,
}

fn op(name: &'static str) -> Operation {
    Operation(Service::Ec2, name)
}

impl Ec2 {
    pub(super) fn new(location: &Arc<Location>) -> Self {
        Self { location: location.clone(), elbv2: OnceLock::new(), state: Mutex::default() }
    }

    /// Lets it ask whether a load balancer uses a security group.
    pub(super) fn see(&self, elbv2: &Arc<dyn Elbv2>) {
        self.elbv2.get_or_init(|| Arc::downgrade(elbv2));
    }
}

impl State {
    fn tags(&mut self, op: Operation, id: &str) -> Result<&mut Pairs> {
        match id.split_once('-') {
            Some(("sg", _)) => Ok(&mut find_mut(op, &mut self.groups, id)?.tags),
            Some(("subnet", _)) => Ok(&mut find_mut(op, &mut self.subnets, id)?.tags),
            Some(("vpc", _)) => Ok(&mut find_mut(op, &mut self.vpcs, id)?.tags),
            _ => Err(op.refuse("InvalidID", format!("The ID '{id}' is not valid"))),
        }
    }

    fn instance(&self, op: Operation, id: &str) -> Result<Instance> {
        let missing = || op.refuse("InvalidInstanceID.NotFound", format!("The instance ID '{id}' does not exist"));
        let (_, interface) = find(op, &self.interfaces, self.instances.get(id).ok_or_else(missing)?)?;
        Ok(Instance {
            id: id.to_owned(),
            private_ip_address: interface.private_ip_addresses.first().cloned().unwrap_or_default(),
            network_interfaces: vec![interface.clone()],
        })
    }
}

fn check_tags(op: Operation, tags: &Pairs) -> Result<()> {
    if tags.keys().any(|key| key.starts_with("aws:")) {
        return Err(op.refuse("InvalidParameterValue", "Tag keys starting with 'aws:' are reserved for internal use"));
    }
    if tags.len() > 50 {
        return Err(op.refuse("TagLimitExceeded", "The maximum number of Tags for a resource has been reached."));
    }
    Ok(())
}

fn requested_tags(op: Operation, specifications: Vec<TagSpecification>) -> Result<Pairs> {
    let tags = specifications.into_iter().next().map(|specification| specification.tags).unwrap_or_default();
    check_tags(op, &tags)?;
    Ok(tags)
}

#[async_trait::async_trait]
impl ec2::Ec2 for Ec2 {
    async fn describe_vpcs(&self, request: DescribeVpcs) -> Result<Vec<Vpc>> {
        select(op("DescribeVpcs"), &self.state.lock().vpcs, &request.vpc_ids, &request.filters)
    }

    async fn describe_subnets(&self, request: DescribeSubnets) -> Result<Vec<Subnet>> {
        select(op("DescribeSubnets"), &self.state.lock().subnets, &request.subnet_ids, &request.filters)
    }

    async fn describe_route_tables(&self, request: DescribeRouteTables) -> Result<Vec<RouteTable>> {
        let found = select(op("DescribeRouteTables"), &self.state.lock().route_tables, &[], &request.filters)?;
        Ok(found.into_iter().map(|(_, table)| table).collect())
    }

    async fn describe_availability_zones(&self, request: DescribeAvailabilityZones) -> Result<Vec<AvailabilityZone>> {
        network::zones(&self.location.region, &request.zone_ids)
    }

    async fn describe_instances(&self, request: DescribeInstances) -> Result<Vec<Instance>> {
        let state = self.state.lock();
        let describe = |id: &String| state.instance(op("DescribeInstances"), id);
        match &request.instance_ids[..] {
            [] => state.instances.keys().map(describe).collect(),
            ids => ids.iter().map(describe).collect(),
        }
    }

    async fn describe_network_interfaces(&self, request: DescribeNetworkInterfaces) -> Result<Vec<NetworkInterface>> {
        let found = select(op("DescribeNetworkInterfaces"), &self.state.lock().interfaces, &[], &request.filters)?;
        Ok(found.into_iter().map(|(_, interface)| interface).collect())
    }

    async fn describe_security_groups(&self, request: DescribeSecurityGroups) -> Result<Vec<SecurityGroup>> {
        select(op("DescribeSecurityGroups"), &self.state.lock().groups, &request.group_ids, &request.filters)
    }

    async fn create_security_group(&self, request: CreateSecurityGroup) -> Result<String> {
        self.state.lock().create_group(request)
    }

    async fn delete_security_group(&self, request: DeleteSecurityGroup) -> Result<()> {
        let balancers = match self.elbv2.get().and_then(Weak::upgrade) {
            Some(elbv2) => elbv2.describe_load_balancers(DescribeLoadBalancers::default()).await?,
            None => Vec::new(),
        };
        let on_a_balancer = balancers.iter().any(|balancer| balancer.security_groups.contains(&request.group_id));
        self.state.lock().delete_group(&request.group_id, on_a_balancer)
    }

    async fn authorize_security_group_ingress(&self, request: AuthorizeSecurityGroupIngress) -> Result<()> {
        self.state.lock().authorize(request)
    }

    async fn revoke_security_group_ingress(&self, request: RevokeSecurityGroupIngress) -> Result<()> {
        self.state.lock().revoke(&request)
    }

    async fn create_tags(&self, request: CreateTags) -> Result<()> {
        check_tags(op("CreateTags"), &request.tags)?;
        let mut state = self.state.lock();
        for id in &request.resources {
            state.tags(op("CreateTags"), id)?.extend(request.tags.0.clone());
        }
        Ok(())
    }

    async fn delete_tags(&self, request: DeleteTags) -> Result<()> {
        let mut state = self.state.lock();
        for id in &request.resources {
            state.tags(op("DeleteTags"), id)?.retain(|key, value| request.tags.get(key) != Some(value));
        }
        Ok(())
    }

    async fn create_vpc(&self, request: CreateVpc) -> Result<String> {
        self.state.lock().create_vpc(request)
    }

    async fn create_subnet(&self, request: CreateSubnet) -> Result<String> {
        self.state.lock().create_subnet(&self.location.region, request)
    }

    async fn create_internet_gateway(&self, _: CreateInternetGateway) -> Result<String> {
        let mut state = self.state.lock();
        let id = state.ids.ec2("igw");
        state.internet_gateways.insert(id.clone(), None);
        Ok(id)
    }

    async fn attach_internet_gateway(&self, request: AttachInternetGateway) -> Result<()> {
        self.state.lock().attach_gateway(request)
    }

    async fn create_route_table(&self, request: CreateRouteTable) -> Result<String> {
        let mut state = self.state.lock();
        find(op("CreateRouteTable"), &state.vpcs, &request.vpc_id)?;
        Ok(state.add_route_table(request.vpc_id, false))
    }

    async fn create_route(&self, request: CreateRoute) -> Result<()> {
        self.state.lock().create_route(request)
    }

    async fn associate_route_table(&self, request: AssociateRouteTable) -> Result<()> {
        self.state.lock().associate(request)
    }

    async fn run_instances(&self, request: RunInstances) -> Result<Instance> {
        self.state.lock().run_instance(request)
    }

    async fn assign_private_ip_addresses(&self, request: AssignPrivateIpAddresses) -> Result<()> {
        let op = op("AssignPrivateIpAddresses");
        let mut state = self.state.lock();
        let (_, interface) = find_mut(op, &mut state.interfaces, &request.network_interface_id)?;
        let addresses = &mut interface.private_ip_addresses;
        if let Some(taken) = request.private_ip_addresses.iter().find(|address| addresses.contains(address)) {
            return Err(op.refuse("InvalidParameterValue", format!("[{taken}] assigned, but move is not allowed.")));
        }
        addresses.extend(request.private_ip_addresses);
        Ok(())
    }
}
