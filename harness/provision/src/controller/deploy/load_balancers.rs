//! Creates, changes and replaces the load balancer.

use std::collections::BTreeSet;

use super::{Deployment, changed};
use crate::controller::failure::Outcome;
use crate::controller::model::LoadBalancerModel;
use crate::controller::release::Behaviour;
use crate::port::elbv2::{
    CreateLoadBalancer, DeleteLoadBalancer, DescribeCapacityReservation, DescribeLoadBalancerAttributes,
    DescribeLoadBalancers, LoadBalancer, ModifyCapacityReservation, ModifyIpPools, ModifyLoadBalancerAttributes,
    SetIpAddressType, SetSecurityGroups, SetSubnets, SubnetMapping,
};
use crate::port::{Pairs, PortError};

const RESOURCE: &str = "LoadBalancer";

pub(super) struct Deployed {
    pub(super) balancer: LoadBalancer,
    is_new: bool,
}

impl Deployment<'_> {
    pub(super) async fn load_balancer(&self, model: Option<&LoadBalancerModel>) -> Outcome<Option<Deployed>> {
        let mut kept = None;
        // The old one goes first, since the new one may want its name.
        for (found, tags) in self.controller.find_load_balancers(self.id).await? {
            match model {
                Some(model) if (&found.r#type, &found.scheme) == (&model.request.r#type, &model.request.scheme) => {
                    kept = Some((found, tags));
                }
                _ => self.delete_load_balancer(&found.arn).await?,
            }
        }
        let Some(model) = model else { return Ok(None) };
        let tags = self.tags(RESOURCE, &model.request.tags);
        if let Some((balancer, current)) = kept {
            self.update(model, &balancer, &tags, &current).await?;
            return Ok(Some(Deployed { balancer, is_new: false }));
        }
        let balancer = self
            .controller
            .aws
            .elbv2
            .create_load_balancer(CreateLoadBalancer { tags, ..model.request.clone() })
            .await?;
        self.set_attributes(model, &balancer).await?;
        if model.private_link_rules.is_some() {
            self.set_security_groups(model, &balancer).await?;
        }
        Ok(Some(Deployed { balancer, is_new: true }))
    }

    async fn delete_load_balancer(&self, arn: &str) -> Outcome<()> {
        let elbv2 = &self.controller.aws.elbv2;
        let request = DeleteLoadBalancer { load_balancer_arn: arn.into() };
        match elbv2.delete_load_balancer(request.clone()).await {
            Err(error)
                if error.code() == Some("OperationNotPermitted")
                    && self.controller.settings.has(Behaviour::HonoursDeletionProtection) =>
            {
                let attributes = [("deletion_protection.enabled", "false")].into_iter().collect();
                match elbv2
                    .modify_load_balancer_attributes(ModifyLoadBalancerAttributes {
                        load_balancer_arn: arn.into(),
                        attributes,
                    })
                    .await
                {
                    Ok(()) | Err(PortError::Refused(_)) => Ok(elbv2.delete_load_balancer(request).await?),
                    Err(error) => Err(error.into()),
                }
            }
            outcome => Ok(outcome?),
        }
    }

    async fn update(
        &self,
        model: &LoadBalancerModel,
        found: &LoadBalancer,
        tags: &Pairs,
        current: &Pairs,
    ) -> Outcome<()> {
        let (elbv2, wanted) = (&self.controller.aws.elbv2, &model.request);
        let arn = || found.arn.clone();
        let pools = ModifyIpPools { load_balancer_arn: arn(), ipam_pools: wanted.ipam_pools.clone() };
        if wanted.ipam_pools.is_none() && found.ipam_pools.is_some() {
            elbv2.modify_ip_pools(pools.clone()).await?;
        }
        self.controller.retag(&found.arn, tags, current).await?;
        self.set_security_groups(model, found).await?;
        let ids = |mappings: &[SubnetMapping]| {
            mappings.iter().map(|mapping| mapping.subnet_id.clone()).collect::<BTreeSet<_>>()
        };
        let gains_addresses = found.ip_address_type != wanted.ip_address_type
            && wanted.subnet_mappings.iter().any(|mapping| mapping.ipv6_address.is_some());
        if ids(&wanted.subnet_mappings) != ids(&found.subnet_mappings) || gains_addresses {
            elbv2
                .set_subnets(SetSubnets { load_balancer_arn: arn(), subnet_mappings: wanted.subnet_mappings.clone() })
                .await?;
        }
        if wanted.ip_address_type != found.ip_address_type {
            let ip_address_type = wanted.ip_address_type.clone();
            elbv2.set_ip_address_type(SetIpAddressType { load_balancer_arn: arn(), ip_address_type }).await?;
        }
        self.set_attributes(model, found).await?;
        if wanted.ipam_pools.is_some() && wanted.ipam_pools != found.ipam_pools {
            elbv2.modify_ip_pools(pools).await?;
        }
        Ok(())
    }

    async fn set_security_groups(&self, model: &LoadBalancerModel, found: &LoadBalancer) -> Outcome<()> {
        let wanted = &model.request.security_groups;
        let rules = (model.private_link_rules.clone())
            .filter(|rules| Some(rules) != found.enforce_security_group_inbound_rules_on_private_link_traffic.as_ref());
        if rules.is_some() || BTreeSet::from_iter(wanted) != BTreeSet::from_iter(&found.security_groups) {
            let request = SetSecurityGroups {
                load_balancer_arn: found.arn.clone(),
                security_groups: wanted.clone(),
                enforce_security_group_inbound_rules_on_private_link_traffic: rules,
            };
            self.controller.aws.elbv2.set_security_groups(request).await?;
        }
        Ok(())
    }

    async fn set_attributes(&self, model: &LoadBalancerModel, found: &LoadBalancer) -> Outcome<()> {
        let (elbv2, arn) = (&self.controller.aws.elbv2, || found.arn.clone());
        let current = elbv2
            .describe_load_balancer_attributes(DescribeLoadBalancerAttributes { load_balancer_arn: arn() })
            .await?;
        if let Some(attributes) = changed(&model.attributes, &current) {
            elbv2
                .modify_load_balancer_attributes(ModifyLoadBalancerAttributes { load_balancer_arn: arn(), attributes })
                .await?;
        }
        Ok(())
    }

    pub(super) async fn reserve_capacity(&self, model: &LoadBalancerModel, deployed: &Deployed) -> Outcome<()> {
        if !self.controller.settings.gate("LBCapacityReservation") || deployed.is_new && model.capacity.is_none() {
            return Ok(());
        }
        let (elbv2, arn) = (&self.controller.aws.elbv2, || deployed.balancer.arn.clone());
        // The real controller asks whether the load balancer is still provisioning.
        elbv2.describe_load_balancers(DescribeLoadBalancers { load_balancer_arns: vec![arn()] }).await?;
        if let Some(capacity_units) = model.capacity
            && elbv2.describe_capacity_reservation(DescribeCapacityReservation { load_balancer_arn: arn() }).await?
                != capacity_units
        {
            elbv2
                .modify_capacity_reservation(ModifyCapacityReservation { load_balancer_arn: arn(), capacity_units })
                .await?;
        }
        Ok(())
    }
}
