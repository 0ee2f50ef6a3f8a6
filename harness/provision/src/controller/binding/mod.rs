//! Reconciles TargetGroupBindings: registers targets, and opens their security groups.

mod endpoints;
mod networking;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Controller;
use super::events::{Shown, Stop};
use super::failure::Outcome;
use super::model::generated_name;
use super::object::{Fields, finalizers, is_deleted};
use super::release::Behaviour;
use crate::port::PortError;
use crate::port::cluster::Kind;
use crate::port::ec2::DescribeVpcs;
use crate::port::elbv2::{DeregisterTargets, DescribeTargetHealth, RegisterTargets, Target};
use endpoints::Endpoint;

const FINALIZER: &str = "elbv2.k8s.aws/resources";
const CHECKPOINT: &str = "elbv2.k8s.aws/checkpoint";

/// What a process remembers of the bindings, each by `namespace/name`.
#[derive(Default)]
pub(super) struct Bindings {
    /// A digest of what each was last reconciled with.
    done: BTreeMap<String, String>,
    /// Those that had their pass in this round.
    tried: BTreeSet<String>,
    /// The targets that this cluster put in a target group that it shares with others.
    registered: BTreeMap<String, Vec<Target>>,
    networking: networking::Networking,
}

impl Bindings {
    pub(super) fn begin(&mut self) {
        self.tried.clear();
    }
}

/// A binding with what its webhook would have filled in.
struct Bound<'a> {
    object: &'a Value,
    key: String,
    arn: String,
    by_ip: bool,
}

impl Controller {
    pub(super) async fn reconcile_bindings(&mut self) -> Result<(), PortError> {
        for binding in self.watched(Kind::TARGET_GROUP_BINDING).await? {
            if !self.bindings.tried.contains(&binding.key()) {
                self.reconcile_binding(&binding).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn reconcile_binding(&mut self, binding: &Value) -> Result<(), PortError> {
        self.bindings.tried.insert(binding.key());
        match self.bind(binding).await {
            Ok(()) => Ok(()),
            Err(stop) => self.report(stop, &[binding], binding),
        }
    }

    fn failed<T>(&self, outcome: Outcome<T>) -> Result<T, Stop> {
        match self.settings.has(Behaviour::ReportsBindingFailures) {
            true => outcome.shown_as("FailedReconcile", "Failed reconcile due to "),
            false => outcome.logged(),
        }
    }

    async fn bind(&mut self, object: &Value) -> Result<(), Stop> {
        let spec = &object["spec"];
        let (arn, target_type) = match (spec["targetGroupARN"].as_str(), spec["targetType"].as_str()) {
            (Some(arn), Some(target_type)) => (arn.to_owned(), target_type.to_owned()),
            _ => self.failed(self.bound_target_group(object).await.map(|group| (group.arn, group.target_type)))?,
        };
        let binding = Bound { object, key: object.key(), arn, by_ip: target_type == "ip" };
        if is_deleted(object) {
            if finalizers(object).any(|held| held == FINALIZER) {
                self.clean_up(&binding).await.shown_as("FailedCleanup", "Failed cleanup due to ")?;
                self.remove_finalizer(object, FINALIZER).await?;
            }
            return Ok(());
        }
        self.add_finalizer(object, FINALIZER).await?;
        let endpoints = match self.failed(self.endpoints(&binding).await)? {
            Ok(endpoints) => endpoints,
            Err(missing) => {
                self.emit(object, "BackendNotFound", missing);
                let cleaned = self.clean_up(&binding).await;
                return self.failed(cleaned);
            }
        };
        let targets: String =
            endpoints.iter().map(|Endpoint { target, .. }| format!("{}:{} ", target.id, target.port)).collect();
        let digest = generated_name(&[], 0, &[object["metadata"]["uid"].text(), &spec.to_string(), &targets]);
        let checkpoints = self.settings.has(Behaviour::SkipsUnchangedBindings);
        if self.bindings.done.get(&binding.key) == Some(&digest)
            || checkpoints && object["metadata"]["annotations"][CHECKPOINT] == digest.as_str()
        {
            return Ok(());
        }
        self.bindings.done.remove(&binding.key);
        let registered = self.register(&binding, &endpoints).await;
        if self.failed(registered)? {
            if checkpoints {
                let patch = json!({"metadata": {"annotations": {CHECKPOINT: digest}}});
                let written =
                    self.cluster.patch(Kind::TARGET_GROUP_BINDING, object.namespace(), object.name(), patch).await;
                self.failed(written.map_err(Into::into))?;
            }
            self.bindings.done.insert(binding.key, digest);
            self.emit_success(object);
        }
        Ok(())
    }

    /// Gives whether the security groups are in order too.
    async fn register(&mut self, binding: &Bound<'_>, endpoints: &[Endpoint]) -> Outcome<bool> {
        let current = self.targets(binding).await?;
        let mut opened = true;
        if let Err(failure) = self.open_for(binding, endpoints).await {
            if !(binding.by_ip && self.settings.has(Behaviour::RegistersPodsDespiteNetworkFailure)) {
                return Err(failure);
            }
            self.emit(binding.object, "FailedNetworkReconcile", failure.text(self.settings.release)?);
            opened = false;
        }
        let wanted: Vec<_> = endpoints.iter().map(|endpoint| endpoint.target.clone()).collect();
        let targets: Vec<_> = wanted.iter().filter(|target| !current.contains(target)).cloned().collect();
        self.deregister(binding, current.into_iter().filter(|target| !wanted.contains(target)).collect()).await?;
        if !targets.is_empty() {
            if binding.by_ip && self.settings.has(Behaviour::DescribesVpcForIpTargets) {
                self.aws
                    .ec2
                    .describe_vpcs(DescribeVpcs { vpc_ids: vec![self.settings.vpc_id.clone()], ..Default::default() })
                    .await?;
            }
            self.aws.elbv2.register_targets(RegisterTargets { target_group_arn: binding.arn.clone(), targets }).await?;
        }
        self.bindings.registered.insert(binding.key.clone(), wanted);
        Ok(opened)
    }

    async fn targets(&self, binding: &Bound<'_>) -> Outcome<Vec<Target>> {
        Ok(self
            .aws
            .elbv2
            .describe_target_health(DescribeTargetHealth { target_group_arn: binding.arn.clone() })
            .await?)
    }

    async fn deregister(&self, binding: &Bound<'_>, mut targets: Vec<Target>) -> Outcome<()> {
        // The real controller keeps this list in a ConfigMap. After a restart, every target counts as this cluster's.
        if let Some(own) = self
            .bindings
            .registered
            .get(&binding.key)
            .filter(|_| binding.object["spec"]["multiClusterTargetGroup"] == true)
        {
            targets.retain(|target| own.contains(target));
        }
        if !targets.is_empty() {
            self.aws
                .elbv2
                .deregister_targets(DeregisterTargets { target_group_arn: binding.arn.clone(), targets })
                .await?;
        }
        Ok(())
    }

    async fn clean_up(&mut self, binding: &Bound<'_>) -> Outcome<()> {
        self.bindings.done.remove(&binding.key);
        match self.targets(binding).await {
            Err(failure) if failure.code() == Some("TargetGroupNotFound") => {}
            targets => self.deregister(binding, targets?).await?,
        }
        self.open_for(binding, &[]).await
    }
}
