//! Makes the calls that bring an account to a stack's model, in the real controller's order.

mod bindings;
mod listeners;
mod load_balancers;
mod protection;
mod rules;
mod tags;
mod target_groups;

use std::collections::BTreeMap;

use super::Controller;
use super::failure::Outcome;
use super::model::{MANAGED_GROUP, ManagedGroup, Stack, StackId};
use crate::port::Pairs;
use crate::port::ec2::SecurityGroup;
use crate::port::elbv2::Action;

/// One deployment of one stack.
struct Deployment<'a> {
    controller: &'a Controller,
    id: &'a StackId,
}

/// The id or ARN that each name in the model turned out to have.
#[derive(Default)]
struct Resolved(BTreeMap<String, String>);

impl Resolved {
    fn resolve(&self, name: &mut String) {
        if let Some(id) = self.0.get(name) {
            name.clone_from(id);
        }
    }

    fn resolve_actions(&self, actions: &mut [Action]) {
        for action in actions {
            if let Action::Forward { forward_config } = action {
                forward_config.target_groups.iter_mut().for_each(|group| self.resolve(&mut group.target_group_arn));
            }
        }
    }
}

impl Controller {
    /// Gives the load balancer's host name, if the stack has one.
    pub(super) async fn deploy(&mut self, id: &StackId, stack: Stack) -> Outcome<Option<String>> {
        let subscribed = self.is_subscribed_to_shield().await?;
        let deployment = Deployment { controller: self, id };
        let mut resolved = Resolved::default();
        let stale_groups = deployment.security_group(stack.security_group, &mut resolved).await?;
        if self.settings.gate("EnableCertificateManagement") {
            self.issued_certificates().await?;
        }
        let stale_target_groups = deployment.target_groups(&stack.target_groups, &mut resolved).await?;
        let mut model = stack.load_balancer;
        let mut listeners = Vec::new();
        if let Some(model) = &mut model {
            model.request.security_groups.iter_mut().for_each(|group| resolved.resolve(group));
            listeners = std::mem::take(&mut model.listeners);
        }
        let deployed = deployment.load_balancer(model.as_ref()).await?;
        if let Some(deployed) = &deployed {
            deployment.listeners(&deployed.balancer.arn, listeners, &resolved).await?;
        }
        let stale_bindings = self.apply_bindings(id, &stack.target_groups, &resolved).await?;
        let both = model.as_ref().zip(deployed.as_ref());
        if let Some((model, deployed)) = both {
            self.protect(&deployed.balancer.arn, &model.protection, subscribed).await?;
        }

        self.delete_bindings(stale_bindings).await?;
        let deployment = Deployment { controller: self, id };
        if let Some((model, deployed)) = both {
            deployment.reserve_capacity(model, deployed).await?;
        }
        for arn in stale_target_groups {
            deployment.delete_target_group(arn).await?;
        }
        for group in stale_groups {
            self.delete_group(&group.id).await?;
        }
        Ok(deployed.map(|deployed| deployed.balancer.dns_name.to_lowercase()))
    }
}

impl Deployment<'_> {
    /// The users' tags under the tracking tags.
    fn tags(&self, resource: &str, own: &Pairs) -> Pairs {
        let mut tags = own.clone();
        tags.extend(self.id.tags(&self.controller.settings.cluster_name).0);
        tags.insert(self.id.resource_tag(), resource.into());
        tags
    }

    /// Gives the stack's groups that are no longer wanted.
    async fn security_group(
        &self,
        wanted: Option<ManagedGroup>,
        resolved: &mut Resolved,
    ) -> Outcome<Vec<SecurityGroup>> {
        let controller = self.controller;
        let mut existing = controller.groups_tagged(&self.id.tags(&controller.settings.cluster_name)).await?;
        let Some(wanted) = wanted else { return Ok(existing) };
        let tags = self.tags(MANAGED_GROUP, &wanted.tags);
        let group = match existing.pop() {
            Some(group) => {
                controller.retag_group(&group, &tags).await?;
                group
            }
            None => {
                let id =
                    controller.create_group(&wanted.name, "[k8s] Managed SecurityGroup for LoadBalancer", tags).await?;
                SecurityGroup { id, ..Default::default() }
            }
        };
        controller.reconcile_ingress(&group, &wanted.ingress, |_| true).await?;
        resolved.0.insert(MANAGED_GROUP.into(), group.id);
        Ok(existing)
    }
}

/// The wanted pairs that are missing or differ, if there is any. Keys that are not wanted are never compared.
fn changed(wanted: &Pairs, current: &Pairs) -> Option<Pairs> {
    let changed: Pairs = wanted.iter().filter(|(key, value)| current.get(*key) != Some(value)).collect();
    (!changed.is_empty()).then_some(changed)
}
