//! The tagging API, as a view of ELBv2.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::port::elbv2::{DescribeLoadBalancers, DescribeTags, DescribeTargetGroups, Elbv2};
use crate::port::tagging::{self, GetResources};
use crate::port::{Pairs, PortError, Result};

pub(super) struct Tagging(pub(super) Arc<dyn Elbv2>);

#[async_trait::async_trait]
impl tagging::Tagging for Tagging {
    async fn get_resources(&self, request: GetResources) -> Result<BTreeMap<String, Pairs>> {
        let resource_arns: Vec<String> = match &*request.resource_type {
            "elasticloadbalancing:loadbalancer" => {
                let all = self.0.describe_load_balancers(DescribeLoadBalancers::default()).await?;
                all.into_iter().map(|balancer| balancer.arn).collect()
            }
            "elasticloadbalancing:targetgroup" => {
                let all = self.0.describe_target_groups(DescribeTargetGroups::default()).await?;
                all.into_iter().map(|group| group.arn).collect()
            }
            other => return Err(PortError::Unsupported(format!("the embedded tagging API cannot list `{other}`"))),
        };
        let mut found = self.0.describe_tags(DescribeTags { resource_arns }).await?;
        found.retain(|_, tags| request.tags.iter().all(|(key, value)| tags.get(key) == Some(value)));
        Ok(found)
    }
}
