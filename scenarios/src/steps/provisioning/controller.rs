//! Which controller runs, and running it.

use std::sync::Arc;

use cucumber::{given, when};
use seatrial_provision::controller::{Controller, Release, Settings};
use seatrial_provision::guard::{Class, Guard, GuardSettings, Policies};
use seatrial_provision::port::cluster::User;

use super::{account, objects, role, shown};
use crate::{StepError, StepResult, World};

#[derive(Default)]
pub(super) struct Setup {
    release: Option<String>,
    pub(super) flags: Vec<String>,
    /// Implied checks that this account makes, beyond the usual.
    enforced: Vec<Class>,
    /// The ServiceAccount whose rights it has in the cluster. Without one it is an administrator.
    acts_as: Option<(String, String)>,
    running: Option<(Controller, Arc<Guard>)>,
}

impl Setup {
    pub(super) fn stop(&mut self) {
        self.running = None;
    }

    pub(super) fn release(&self) -> Result<&str, StepError> {
        let help = "no controller runs; begin with `Given load balancer controller 2.13.4 runs with the policy \"…\"`";
        self.release.as_deref().ok_or_else(|| StepError::failed(help))
    }

    pub(super) fn service_account(&self) -> (String, String) {
        self.acts_as.clone().unwrap_or_else(|| ("kube-system".into(), "aws-load-balancer-controller".into()))
    }
}

/// The setup, for a change that takes a restart.
fn changed(world: &mut World) -> &mut Setup {
    world.provisioning.controller.stop();
    &mut world.provisioning.controller
}

#[given(expr = "load balancer controller {word} runs with the policy {string}")]
fn runs(world: &mut World, release: String, policy: String) -> StepResult {
    role::replaced(world).policies = role::documents(&world.inputs(&[&policy])?)?;
    changed(world).release = Some(release);
    Ok(())
}

#[given(expr = "the controller has the flags {string}")]
fn add_flags(world: &mut World, flags: String) {
    changed(world).flags.extend(flags.split_whitespace().map(str::to_owned));
}

#[given(expr = "the controller acts as the ServiceAccount {string}")]
fn acts_as(world: &mut World, account: String) -> StepResult {
    let (namespace, name) = objects::namespaced(&account)?;
    role::replaced(world);
    changed(world).acts_as = Some((namespace.into(), name.into()));
    Ok(())
}

#[given(expr = "AWS also enforces the {string} checks")]
fn enforces(world: &mut World, name: String) -> StepResult {
    let unknown = || StepError::failed(format!("the classes of check are {}", shown(Class::ALL.map(Class::name))));
    changed(world).enforced.push(Class::ALL.into_iter().find(|class| class.name() == name).ok_or_else(unknown)?);
    Ok(())
}

#[when("the controller tries again")]
async fn tries_again(world: &mut World) -> StepResult {
    settle(world).await
}

#[when("the controller restarts")]
async fn restarts(world: &mut World) -> StepResult {
    changed(world);
    settle(world).await
}

#[when(expr = "the controller is upgraded to {word}")]
async fn upgraded(world: &mut World, release: String) -> StepResult {
    changed(world).release = Some(release);
    settle(world).await
}

#[when(expr = "the controller restarts with the flags {string}")]
async fn restarts_with(world: &mut World, new: String) -> StepResult {
    changed(world).flags.clear();
    add_flags(world, new);
    settle(world).await
}

pub(super) async fn settings(world: &mut World) -> Result<Settings, StepError> {
    let release = world.provisioning.controller.release()?.parse::<Release>();
    let release = release.map_err(|error| StepError::failed(error.to_string()))?;
    let vpc_id = account::around(world).await?.vpc_id.clone();
    let state = &world.provisioning;
    let flags: Vec<String> = state.controller.flags.iter().map(|flag| state.fill(flag)).collect();
    Settings::new(release, &state.plan.cluster_name, &vpc_id, &flags).map_err(StepError::failed)
}

async fn start(world: &mut World) -> Result<(Controller, Arc<Guard>), StepError> {
    let settings = settings(world).await?;
    let (aws, mut cluster) = (world.backends.aws().await?, world.backends.cluster().await?);
    let mut guard = GuardSettings::default();
    let (role_arn, refusal) = role::assume(world).await?;
    (guard.role_arn, guard.unassumable) = (Some(role_arn), refusal);

    let state = &world.provisioning;
    guard.enforced.extend(&state.controller.enforced);
    let guard = Guard::new(guard, aws.clone());
    if let Some((namespace, name)) = &state.controller.acts_as {
        cluster =
            cluster.acting_as(&User { name: format!("system:serviceaccount:{namespace}:{name}"), groups: vec![] })?;
    }
    Ok((Controller::start(settings, guard.protect(&aws), cluster), guard))
}

/// Lets the controller reconcile until nothing moves, and keeps the calls and the events of that time.
pub(crate) async fn settle(world: &mut World) -> StepResult {
    let running = match world.provisioning.controller.running.take() {
        Some(running) => running,
        None => start(world).await?,
    };
    let policies = world.provisioning.role.bind(&world.backends.aws().await?).await?;
    let (controller, guard) = world.provisioning.controller.running.insert(running);
    guard.set_policies(Some(Policies::new(policies)));
    controller.settle().await?;
    let remarks = controller.take_remarks();
    (world.provisioning.record, world.provisioning.has_run) = (guard.take_record(), true);
    world.backends.log(&world.provisioning.record);
    let (settings, cluster) = (settings(world).await?, world.backends.cluster().await?);
    world.provisioning.unmodelled.update(&settings, &*cluster, remarks).await?;
    objects::read_events(world).await
}
