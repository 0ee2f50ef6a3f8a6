//! Attaches web ACLs and Shield protection.

use crate::controller::Controller;
use crate::controller::failure::{Context, Outcome};
use crate::controller::model::Protection;
use crate::controller::release::Behaviour;
use crate::port::PortError;
use crate::port::waf::{
    AssociateWebACL, CreateProtection, DeleteProtection, DescribeProtection, DisassociateWebACL, GetSubscriptionState,
    GetWebACLForResource,
};

/// A protection by any other name is not the controller's to delete.
const PROTECTION: &str = "managed by aws-load-balancer-controller";

/// The isolated regions lack it too.
const WITHOUT_WAF_CLASSIC: [&str; 6] =
    ["ap-east-2", "ap-southeast-5", "ap-southeast-6", "ap-southeast-7", "ca-west-1", "mx-central-1"];

impl Controller {
    /// A refusal is survived: the account is taken to have no subscription.
    pub(super) async fn is_subscribed_to_shield(&mut self) -> Outcome<bool> {
        if self.settings.on("enable-shield") && self.shield_subscribed.is_none() {
            match self.aws.shield.get_subscription_state(GetSubscriptionState {}).await {
                Ok(active) => self.shield_subscribed = Some(active),
                Err(PortError::Refused(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(self.shield_subscribed == Some(true))
    }

    pub(super) async fn protect(&self, balancer: &str, wanted: &Protection, subscribed: bool) -> Outcome<()> {
        if let Some(acl) = wanted.web_acl.as_ref().filter(|_| self.settings.on("enable-wafv2")) {
            self.associate(balancer, acl, false).await?;
        }
        if let Some(acl) = wanted.classic_web_acl.as_ref().filter(|_| self.calls_waf_classic()) {
            self.associate(balancer, acl, true).await?;
        }
        match wanted.shield {
            Some(enabled) if subscribed => self.shield(balancer, enabled).await,
            _ => Ok(()),
        }
    }

    fn calls_waf_classic(&self) -> bool {
        let region = self.aws.location.region.as_str();
        let is_served = !WITHOUT_WAF_CLASSIC.contains(&region) && !region.contains("-iso");
        self.settings.on("enable-waf") && (is_served || self.settings.has(Behaviour::CallsWafClassicEverywhere))
    }

    async fn associate(&self, balancer: &str, acl: &str, classic: bool) -> Outcome<()> {
        let (waf, old) = (&self.aws.wafv2, &self.aws.waf_regional);
        let failed = |verb| {
            format!(
                "failed to {verb} {} webACL association on LoadBalancer",
                if classic { "WAFClassic" } else { "WAFv2" }
            )
        };
        let request = GetWebACLForResource { resource_arn: balancer.into() };
        let current =
            if classic { old.get_web_acl_for_resource(request) } else { waf.get_web_acl_for_resource(request) };
        let current = current.await.context(failed("get"))?;
        if current.as_deref().unwrap_or_default() == acl {
            return Ok(());
        }
        if acl.is_empty() {
            let request = DisassociateWebACL { resource_arn: balancer.into() };
            return if classic { old.disassociate_web_acl(request) } else { waf.disassociate_web_acl(request) }
                .await
                .context(failed("delete"));
        }
        let (web_acl_id, web_acl_arn) = (classic.then(|| acl.into()), (!classic).then(|| acl.into()));
        let request = AssociateWebACL { resource_arn: balancer.into(), web_acl_arn, web_acl_id };
        let associated = if classic { old.associate_web_acl(request) } else { waf.associate_web_acl(request) };
        associated.await.context(failed(if current.is_some() { "update" } else { "create" }))
    }

    async fn shield(&self, balancer: &str, enabled: bool) -> Outcome<()> {
        let shield = &self.aws.shield;
        let failed = |verb| format!("failed to {verb} shield protection on LoadBalancer");
        match shield
            .describe_protection(DescribeProtection { resource_arn: balancer.into() })
            .await
            .context(failed("get"))?
        {
            None if enabled => shield
                .create_protection(CreateProtection { name: PROTECTION.into(), resource_arn: balancer.into() })
                .await
                .context(failed("create")),
            Some(found) if !enabled && found.name == PROTECTION => {
                shield.delete_protection(DeleteProtection { protection_id: found.id }).await.context(failed("delete"))
            }
            _ => Ok(()),
        }
    }
}
