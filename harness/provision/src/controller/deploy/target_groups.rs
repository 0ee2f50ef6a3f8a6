//! Creates, changes and replaces target groups.

use super::{Deployment, Resolved, changed};
use crate::controller::failure::{Context, Outcome};
use crate::controller::model::TargetGroupModel;
use crate::port::Pairs;
use crate::port::elbv2::{
    CreateTargetGroup, DeleteTargetGroup, DescribeTargetGroupAttributes, HealthCheck, ModifyTargetGroup,
    ModifyTargetGroupAttributes, TargetGroup,
};

impl Deployment<'_> {
    /// Gives the ARNs of those that are no longer wanted. They go last, when nothing forwards to them.
    pub(super) async fn target_groups(
        &self,
        wanted: &[TargetGroupModel],
        resolved: &mut Resolved,
    ) -> Outcome<Vec<String>> {
        let elbv2 = &self.controller.aws.elbv2;
        let mut existing = self.controller.find_target_groups(self.id).await?;
        let resource_tag = self.id.resource_tag();
        let mut pairs: Vec<_> = (wanted.iter())
            .map(|model| {
                let fits = |(found, tags): &(TargetGroup, Pairs)| {
                    tags.get(&resource_tag) == Some(&model.id) && self.fits(found, &model.request)
                };
                (model, existing.iter().position(fits).map(|index| existing.remove(index)))
            })
            .collect();
        pairs.sort_by_key(|(_, found)| found.is_some());
        for (model, found) in pairs {
            let tags = self.tags(&model.id, &model.request.tags);
            let arn = match found {
                None => elbv2.create_target_group(CreateTargetGroup { tags, ..model.request.clone() }).await?.arn,
                Some((found, current)) => {
                    self.controller.retag(&found.arn, &tags, &current).await?;
                    let health_check = &model.request.health_check;
                    if drifted(health_check, &found.health_check) {
                        let request = ModifyTargetGroup {
                            target_group_arn: found.arn.clone(),
                            health_check: health_check.clone(),
                        };
                        elbv2.modify_target_group(request).await?;
                    }
                    found.arn
                }
            };
            let current = elbv2
                .describe_target_group_attributes(DescribeTargetGroupAttributes { target_group_arn: arn.clone() })
                .await?;
            if let Some(attributes) = changed(&model.attributes, &current) {
                elbv2
                    .modify_target_group_attributes(ModifyTargetGroupAttributes {
                        target_group_arn: arn.clone(),
                        attributes,
                    })
                    .await?;
            }
            resolved.0.insert(model.id.clone(), arn);
        }
        Ok(existing.into_iter().map(|(found, _)| found.arn).collect())
    }

    pub(super) async fn delete_target_group(&self, target_group_arn: String) -> Outcome<()> {
        self.controller
            .aws
            .elbv2
            .delete_target_group(DeleteTargetGroup { target_group_arn })
            .await
            .context("failed to delete targetGroup")
    }

    /// Whether a target group can be changed into the wanted one.
    fn fits(&self, found: &TargetGroup, wanted: &CreateTargetGroup) -> bool {
        let (held, asked) = (&found.health_check, &wanted.health_check);
        let frozen =
            !wanted.protocol.starts_with("HTTP") && !self.controller.settings.gate("NLBHealthCheckAdvancedConfig");
        found.target_type == wanted.target_type
            && found.protocol == wanted.protocol
            && !differs(&wanted.protocol_version, &found.protocol_version)
            && found.target_control_port == wanted.target_control_port
            && !(frozen
                && (held.health_check_protocol != asked.health_check_protocol
                    || held.health_check_interval_seconds != asked.health_check_interval_seconds))
    }
}

/// What is not stated is not compared.
fn differs<T: PartialEq>(wanted: &Option<T>, current: &Option<T>) -> bool {
    wanted.is_some() && wanted != current
}

fn drifted(wanted: &HealthCheck, current: &HealthCheck) -> bool {
    wanted.health_check_protocol != current.health_check_protocol
        || wanted.health_check_port != current.health_check_port
        || wanted.health_check_interval_seconds != current.health_check_interval_seconds
        || wanted.healthy_threshold_count != current.healthy_threshold_count
        || wanted.unhealthy_threshold_count != current.unhealthy_threshold_count
        || differs(&wanted.health_check_path, &current.health_check_path)
        || differs(&wanted.health_check_timeout_seconds, &current.health_check_timeout_seconds)
        || differs(&wanted.matcher, &current.matcher)
}
