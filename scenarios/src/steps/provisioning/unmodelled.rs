//! What the real controller acts on and the reference controller does not, so that the record lacks its calls.

use std::collections::BTreeSet;

use seatrial_provision::controller::{Membership, Remark, RemarkKind, Settings, membership, review};
use seatrial_provision::port::PortError;
use seatrial_provision::port::cluster::{Cluster, GATEWAY_KINDS, GATEWAY_SETTINGS, Kind};

use crate::{StepError, StepResult};

#[derive(Default)]
pub(super) struct Unmodelled {
    now: BTreeSet<String>,
    /// Of the run before, since undoing a setting takes calls too.
    before: BTreeSet<String>,
}

impl Unmodelled {
    /// After a run. `remarks` are the controller's own.
    pub(super) async fn update(
        &mut self,
        settings: &Settings,
        cluster: &dyn Cluster,
        mut remarks: Vec<Remark>,
    ) -> StepResult {
        let params = Kind::new(Kind::TARGET_GROUP_BINDING.api_version, "IngressClassParams");
        let kinds = [Kind::INGRESS, Kind::INGRESS_CLASS, params, Kind::SERVICE, Kind::TARGET_GROUP_BINDING];
        let configurations = GATEWAY_KINDS.into_iter().filter(|kind| kind.api_version.starts_with(GATEWAY_SETTINGS));
        let mut objects = Vec::new();
        for kind in kinds.into_iter().chain(configurations) {
            match cluster.list(kind, None).await {
                Ok(own) => objects.extend(own),
                // The cluster does not serve this kind.
                Err(PortError::Refused(_) | PortError::Unsupported(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        for object in &objects {
            if object["kind"] != "Ingress" || !matches!(membership(settings, object, &objects), Membership::Foreign) {
                remarks.extend(review(settings, object));
            }
        }
        let remarks = remarks.into_iter().filter(|remark| remark.kind == RemarkKind::Unmodelled);
        let remarks = remarks.map(|it| format!("in the {} `{}`, {}", it.object_kind, it.name, it.message));
        let flags = settings.unknown().iter().map(|flag| format!("no modelled release has the argument `{flag}`"));
        let release = Some(settings.release()).filter(|it| !it.is_known());
        let release = release.map(|release| format!("release {release} is not modelled"));
        self.before = std::mem::replace(&mut self.now, remarks.chain(flags).chain(release).collect());
        Ok(())
    }

    /// Ends a step whose result a call that is not in the record could change.
    pub(super) fn rule_out(&self) -> StepResult {
        let reasons = String::from_iter(self.now.union(&self.before).map(|reason| format!("\n{reason}")));
        match reasons.is_empty() {
            true => Ok(()),
            false => Err(StepError::undecided(format!("the real controller may make other calls{reasons}"))),
        }
    }
}
