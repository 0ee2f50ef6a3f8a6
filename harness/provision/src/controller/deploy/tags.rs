//! Finds a stack's resources by their tags, and keeps those tags.

use std::collections::BTreeMap;

use super::changed;
use crate::controller::Controller;
use crate::controller::failure::Outcome;
use crate::controller::model::StackId;
use crate::controller::release::Behaviour;
use crate::port::Pairs;
use crate::port::ec2::{CreateTags, DeleteTags, SecurityGroup};
use crate::port::elbv2::{
    AddTags, DescribeLoadBalancers, DescribeTags, DescribeTargetGroups, LoadBalancer, RemoveTags, TargetGroup,
};
use crate::port::tagging::GetResources;

impl Controller {
    pub(in crate::controller) async fn find_load_balancers(&self, id: &StackId) -> Outcome<Vec<(LoadBalancer, Pairs)>> {
        let describe = async |load_balancer_arns| {
            self.aws.elbv2.describe_load_balancers(DescribeLoadBalancers { load_balancer_arns }).await
        };
        self.find(id, "loadbalancer", describe, |found| (&found.arn, &found.vpc_id)).await
    }

    pub(super) async fn find_target_groups(&self, id: &StackId) -> Outcome<Vec<(TargetGroup, Pairs)>> {
        let describe = async |target_group_arns| {
            self.aws
                .elbv2
                .describe_target_groups(DescribeTargetGroups { target_group_arns, ..Default::default() })
                .await
        };
        self.find(id, "targetgroup", describe, |found| (&found.arn, &found.vpc_id)).await
    }

    /// Asks the tagging API, or else reads the tags of everything of that type in the VPC.
    async fn find<T>(
        &self,
        id: &StackId,
        kind: &str,
        describe: impl AsyncFn(Vec<String>) -> crate::port::Result<Vec<T>>,
        arn_and_vpc: impl Fn(&T) -> (&String, &String),
    ) -> Outcome<Vec<(T, Pairs)>> {
        let wanted = id.tags(&self.settings.cluster_name);
        let (all, mut tags) = if self.settings.gate("EnableRGTAPI") {
            let request = GetResources { resource_type: format!("elasticloadbalancing:{kind}"), tags: wanted.clone() };
            let tags = self.aws.tagging.get_resources(request).await?;
            (if tags.is_empty() { Vec::new() } else { describe(tags.keys().cloned().collect()).await? }, tags)
        } else {
            let mut all = describe(Vec::new()).await?;
            all.retain(|found| *arn_and_vpc(found).1 == self.settings.vpc_id);
            let tags = self.read_tags(all.iter().map(|found| arn_and_vpc(found).0.clone()).collect()).await?;
            (all, tags)
        };
        let tagged = all.into_iter().filter_map(|found| tags.remove(arn_and_vpc(&found).0).map(|tags| (found, tags)));
        Ok(tagged.filter(|(_, tags)| changed(&wanted, tags).is_none()).collect())
    }

    pub(super) async fn read_tags(&self, resource_arns: Vec<String>) -> Outcome<BTreeMap<String, Pairs>> {
        if resource_arns.is_empty() {
            return Ok(BTreeMap::new());
        }
        Ok(self.aws.elbv2.describe_tags(DescribeTags { resource_arns }).await?)
    }

    /// Sends only the keys that changed, which upstream's `Null` conditions rely on.
    pub(super) async fn retag(&self, arn: &str, wanted: &Pairs, current: &Pairs) -> Outcome<()> {
        if let Some(tags) = changed(wanted, current) {
            self.aws.elbv2.add_tags(AddTags { resource_arns: vec![arn.into()], tags }).await?;
        }
        if let Some(extra) = self.extra_tags(wanted, current) {
            let tag_keys = extra.0.into_keys().collect();
            self.aws.elbv2.remove_tags(RemoveTags { resource_arns: vec![arn.into()], tag_keys }).await?;
        }
        Ok(())
    }

    pub(in crate::controller) async fn retag_group(&self, group: &SecurityGroup, wanted: &Pairs) -> Outcome<()> {
        if let Some(tags) = changed(wanted, &group.tags) {
            self.aws.ec2.create_tags(CreateTags { resources: vec![group.id.clone()], tags }).await?;
        }
        if let Some(tags) = self.extra_tags(wanted, &group.tags) {
            self.aws.ec2.delete_tags(DeleteTags { resources: vec![group.id.clone()], tags }).await?;
        }
        Ok(())
    }

    fn extra_tags(&self, wanted: &Pairs, current: &Pairs) -> Option<Pairs> {
        let kept = |key: &String| {
            wanted.contains_key(key)
                || self.settings.external_tags.contains(key)
                || key.starts_with("aws:") && self.settings.has(Behaviour::LeavesAwsTagsAlone)
        };
        let extra: Pairs = current.iter().filter(|(key, _)| !kept(key)).collect();
        (!extra.is_empty()).then_some(extra)
    }
}
