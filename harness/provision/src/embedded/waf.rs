//! Web ACLs and Shield protections.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Operation;
use super::ids::Ids;
use crate::port::elbv2::{DescribeLoadBalancers, Elbv2};
use crate::port::waf::{self, *};
use crate::port::{Location, Result, Service};

const NO_SUCH_ITEM: &str = "WAFNonexistentItemException";
const NOT_IN_WAF: &str = "AWS WAF couldn’t perform the operation because your resource doesn’t exist.";
const NOT_IN_CLASSIC: &str = "The referenced item does not exist.";

/// Only an Application Load Balancer that exists can be protected.
async fn require_alb(elbv2: &dyn Elbv2, op: Operation, arn: &str, code: &str, message: &str) -> Result<()> {
    let request = DescribeLoadBalancers { load_balancer_arns: vec![arn.to_owned()] };
    let found = elbv2.describe_load_balancers(request).await.map_err(|error| op.reword(error, code, message))?;
    if found.iter().any(|found| found.r#type == "application") { Ok(()) } else { Err(op.refuse(code, message)) }
}

pub(super) struct Wafv2 {
    location: Arc<Location>,
    elbv2: Arc<dyn Elbv2>,
    state: Mutex<WebAcls>,
}

#[derive(Default)]
struct WebAcls {
    ids: Ids,
    by_name: BTreeMap<String, String>,
    by_resource: BTreeMap<String, String>,
}

impl Wafv2 {
    pub(super) fn new(location: &Arc<Location>, elbv2: &Arc<dyn Elbv2>) -> Self {
        Self { location: location.clone(), elbv2: elbv2.clone(), state: Mutex::default() }
    }
}

#[async_trait::async_trait]
impl waf::Wafv2 for Wafv2 {
    async fn get_web_acl_for_resource(&self, request: GetWebACLForResource) -> Result<Option<String>> {
        Ok(self.state.lock().by_resource.get(&request.resource_arn).cloned())
    }

    async fn associate_web_acl(&self, request: AssociateWebACL) -> Result<()> {
        let op = Operation(Service::Wafv2, "AssociateWebACL");
        require_alb(&*self.elbv2, op, &request.resource_arn, NO_SUCH_ITEM, NOT_IN_WAF).await?;
        let mut state = self.state.lock();
        let known = request.web_acl_arn.filter(|arn| state.by_name.values().any(|known| known == arn));
        state.by_resource.insert(request.resource_arn, known.ok_or_else(|| op.refuse(NO_SUCH_ITEM, NOT_IN_WAF))?);
        Ok(())
    }

    async fn disassociate_web_acl(&self, request: DisassociateWebACL) -> Result<()> {
        self.state.lock().by_resource.remove(&request.resource_arn);
        Ok(())
    }

    async fn list_web_acls(&self, _: ListWebACLs) -> Result<BTreeMap<String, String>> {
        Ok(self.state.lock().by_name.clone())
    }

    async fn get_web_acl(&self, request: GetWebACL) -> Result<String> {
        let arn = self.state.lock().by_name.get(&request.name).cloned();
        arn.ok_or_else(|| Operation(Service::Wafv2, "GetWebACL").refuse(NO_SUCH_ITEM, NOT_IN_WAF))
    }

    async fn create_web_acl(&self, request: CreateWebACL) -> Result<String> {
        let mut state = self.state.lock();
        if state.by_name.contains_key(&request.name) {
            return Err(Operation(Service::Wafv2, "CreateWebACL").refuse(
                "WAFDuplicateItemException",
                "AWS WAF couldn’t perform the operation because some resource in your request is a duplicate of an \
                 existing one.",
            ));
        }
        let arn = request.wanted_arn.unwrap_or_else(|| {
            self.location.arn("wafv2", &format!("regional/webacl/{}/{}", request.name, state.ids.uuid()))
        });
        state.by_name.insert(request.name, arn.clone());
        Ok(arn)
    }
}

/// Classic web ACLs can no longer be created, so any id is taken to name one.
pub(super) struct WafRegional {
    elbv2: Arc<dyn Elbv2>,
    by_resource: Mutex<BTreeMap<String, String>>,
}

impl WafRegional {
    pub(super) fn new(elbv2: &Arc<dyn Elbv2>) -> Self {
        Self { elbv2: elbv2.clone(), by_resource: Mutex::default() }
    }
}

#[async_trait::async_trait]
impl waf::WafRegional for WafRegional {
    async fn get_web_acl_for_resource(&self, request: GetWebACLForResource) -> Result<Option<String>> {
        Ok(self.by_resource.lock().get(&request.resource_arn).cloned())
    }

    async fn associate_web_acl(&self, request: AssociateWebACL) -> Result<()> {
        let op = Operation(Service::WafRegional, "AssociateWebACL");
        require_alb(&*self.elbv2, op, &request.resource_arn, NO_SUCH_ITEM, NOT_IN_CLASSIC).await?;
        let id = request.web_acl_id.ok_or_else(|| op.refuse(NO_SUCH_ITEM, NOT_IN_CLASSIC))?;
        self.by_resource.lock().insert(request.resource_arn, id);
        Ok(())
    }

    async fn disassociate_web_acl(&self, request: DisassociateWebACL) -> Result<()> {
        self.by_resource.lock().remove(&request.resource_arn);
        Ok(())
    }
}

pub(super) struct Shield {
    elbv2: Arc<dyn Elbv2>,
    state: Mutex<Protections>,
}

#[derive(Default)]
struct Protections {
    ids: Ids,
    subscribed: bool,
    by_resource: BTreeMap<String, Protection>,
}

impl Shield {
    pub(super) fn new(elbv2: &Arc<dyn Elbv2>) -> Self {
        Self { elbv2: elbv2.clone(), state: Mutex::default() }
    }
}

#[async_trait::async_trait]
impl waf::Shield for Shield {
    async fn get_subscription_state(&self, _: GetSubscriptionState) -> Result<bool> {
        Ok(self.state.lock().subscribed)
    }

    async fn create_subscription(&self, _: CreateSubscription) -> Result<()> {
        if std::mem::replace(&mut self.state.lock().subscribed, true) {
            return Err(Operation(Service::Shield, "CreateSubscription")
                .refuse("ResourceAlreadyExistsException", "The subscription already exists."));
        }
        Ok(())
    }

    async fn describe_protection(&self, request: DescribeProtection) -> Result<Option<Protection>> {
        Ok(self.state.lock().by_resource.get(&request.resource_arn).cloned())
    }

    async fn create_protection(&self, request: CreateProtection) -> Result<()> {
        let op = Operation(Service::Shield, "CreateProtection");
        let arn = request.resource_arn;
        require_alb(&*self.elbv2, op, &arn, "InvalidResourceException", "Unrecognized resource.").await?;
        let mut state = self.state.lock();
        if !state.subscribed {
            return Err(op.refuse("ResourceNotFoundException", "The subscription does not exist."));
        }
        if state.by_resource.contains_key(&arn) {
            return Err(op.refuse("ResourceAlreadyExistsException", "The referenced protection already exists."));
        }
        let protection = Protection { id: state.ids.uuid(), name: request.name };
        state.by_resource.insert(arn, protection);
        Ok(())
    }

    async fn delete_protection(&self, request: DeleteProtection) -> Result<()> {
        let mut state = self.state.lock();
        let before = state.by_resource.len();
        state.by_resource.retain(|_, protection| protection.id != request.protection_id);
        if state.by_resource.len() == before {
            return Err(Operation(Service::Shield, "DeleteProtection")
                .refuse("ResourceNotFoundException", "The referenced protection does not exist."));
        }
        Ok(())
    }
}
