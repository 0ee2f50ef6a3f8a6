//! The pass over one Ingress group or Service: finalizers, build, deploy, status.

use serde_json::{Value, json};

use super::events::{Shown, Stop};
use super::ingress::Group;
use super::model::{Stack, StackId};
use super::object::{Fields, Services, asks_the_same, finalizers};
use super::service::{self, handles_service};
use super::{Controller, ingress};
use crate::port::PortError;
use crate::port::cluster::{Kind, Object};

/// The objects that a pass is made from.
pub(super) struct Inputs(pub(super) Vec<Object>);

impl Inputs {
    fn same_as(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(|(old, new)| asks_the_same(old, new))
    }
}

pub(super) const BUILD: (&str, &str) = ("FailedBuildModel", "Failed build model due to ");
const DEPLOY: (&str, &str) = ("FailedDeployModel", "Failed deploy model due to ");

impl Controller {
    pub(super) async fn reconcile_stacks(&mut self) -> Result<(), PortError> {
        let all_services = self.watched(Kind::SERVICE).await?;
        let services: Services =
            all_services.iter().map(|service| ((service.namespace(), service.name()), service)).collect();
        let groups = self.load_groups().await?;
        let finalizing = |service: &Value| finalizers(service).any(|held| held == service::FINALIZER);
        let balanced: Vec<_> = (all_services.iter())
            .filter(|service| {
                self.settings.gate("EnableServiceController") && finalizing(service)
                    || handles_service(&self.settings, service)
            })
            .collect();
        let held_groups = groups.iter().filter(|group| group.holds_finalizer()).map(|group| group.id.clone());
        let held_services =
            balanced.iter().filter(|service| finalizing(service)).map(|service| service::stack_id(service));
        let catalog = self.load_catalog(&all_services).await?;
        self.waiting = held_groups.chain(held_services).chain(self.held_gateways(&catalog)).collect();

        for group in &groups {
            let inputs = Inputs(group.inputs(&services));
            if self.is_due(&group.id, &inputs) {
                let members: Vec<&Value> = group.members.iter().map(|member| &*member.ingress).collect();
                let outcome = self.reconcile_group(group, &services).await;
                self.conclude(&group.id, inputs, outcome, &members)?;
            }
        }
        for service in balanced {
            let (id, inputs) = (service::stack_id(service), Inputs(vec![service.clone()]));
            if self.is_due(&id, &inputs) {
                let outcome = self.reconcile_service(&id, service).await;
                self.conclude(&id, inputs, outcome, &[service])?;
            }
        }
        self.reconcile_gateways(&catalog).await
    }

    pub(super) fn is_due(&self, id: &StackId, inputs: &Inputs) -> bool {
        !matches!(self.stacks.get(id), Some(Some(last)) if last.same_as(inputs))
    }

    pub(super) fn conclude(
        &mut self,
        id: &StackId,
        inputs: Inputs,
        outcome: Result<(), Stop>,
        on: &[&Value],
    ) -> Result<(), PortError> {
        let done = outcome.is_ok();
        if let (Err(stop), Some(first)) = (outcome, inputs.0.first()) {
            self.report(stop, on, first)?;
        }
        self.stacks.insert(id.clone(), done.then_some(inputs));
        Ok(())
    }

    async fn reconcile_group(&mut self, group: &Group, services: &Services<'_>) -> Result<(), Stop> {
        let finalizer = group.finalizer();
        for member in &group.members {
            self.add_finalizer(&member.ingress, &finalizer).await?;
        }
        let stack = ingress::build(self, group, services).await.shown_as(BUILD.0, BUILD.1)?;
        let hostname = self.deploy_and_release(&group.id, stack).await?;
        for member in &group.members {
            self.publish_address(&member.ingress, hostname.as_deref()).await?;
        }
        for former in &group.former_members {
            self.remove_finalizer(former, &finalizer).await?;
        }
        group.members.iter().for_each(|member| self.emit_success(&member.ingress));
        Ok(())
    }

    async fn reconcile_service(&mut self, id: &StackId, service: &Value) -> Result<(), Stop> {
        let stack = service::build(self, id, service).await.shown_as(BUILD.0, BUILD.1)?;
        let wanted = stack.load_balancer.is_some();
        if wanted {
            self.add_finalizer(service, service::FINALIZER).await?;
        }
        let hostname = self.deploy_and_release(id, stack).await?;
        self.publish_address(service, hostname.as_deref()).await?;
        if !wanted {
            return self.remove_finalizer(service, service::FINALIZER).await;
        }
        self.emit_success(service);
        Ok(())
    }

    pub(super) async fn deploy_and_release(&mut self, id: &StackId, stack: Stack) -> Result<Option<String>, Stop> {
        let uses_backend_group = stack.uses_backend_group;
        let hostname = self.deploy(id, stack).await.shown_as(DEPLOY.0, DEPLOY.1)?;
        if !uses_backend_group {
            self.release_backend_group(id).await.logged()?;
        }
        Ok(hostname)
    }

    async fn publish_address(&self, object: &Value, hostname: Option<&str>) -> Result<(), Stop> {
        if object["status"]["loadBalancer"]["ingress"][0]["hostname"].as_str() == hostname {
            return Ok(());
        }
        let patch =
            json!({"status": {"loadBalancer": {"ingress": hostname.map(|hostname| [json!({"hostname": hostname})])}}});
        let written = self.cluster.patch_status(Kind::of(object), object.namespace(), object.name(), patch).await;
        written.shown_as("FailedUpdateStatus", "Failed update status due to ")
    }
}
