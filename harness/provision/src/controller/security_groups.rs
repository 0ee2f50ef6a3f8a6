//! Which security groups a load balancer gets, and the backend group that all of them share.

use std::collections::BTreeSet;

use super::Controller;
use super::failure::{Context, Outcome, invalid};
use super::model::{CLUSTER_TAG, MANAGED_GROUP, StackId, generated_name};
use super::release::Behaviour;
use crate::port::Pairs;
use crate::port::ec2::{
    AuthorizeSecurityGroupIngress, CreateSecurityGroup, DeleteSecurityGroup, DescribeSecurityGroups, Filter,
    Permission, RevokeSecurityGroupIngress, SecurityGroup, TagSpecification,
};

/// The shared backend group, once this process has seen it, and the stacks that use it.
#[derive(Default)]
pub(super) struct BackendGroup {
    id: Option<String>,
    users: BTreeSet<StackId>,
}

/// A load balancer's groups.
#[derive(Default)]
pub(super) struct Groups {
    pub(super) all: Vec<String>,
    /// The one that the nodes admit, if the controller manages their rules.
    pub(super) backend: Option<String>,
    pub(super) shared: bool,
}

impl Controller {
    /// The user's own groups, or else the managed one; and the backend group where it applies.
    pub(super) async fn choose_groups(
        &mut self,
        stack: &StackId,
        own: &[String],
        manage: Option<bool>,
    ) -> Outcome<Groups> {
        let shared = self.settings.on("enable-backend-security-group");
        let mut all = vec![MANAGED_GROUP.to_owned()];
        if own.is_empty() && !shared {
            return Ok(Groups { backend: all.first().cloned(), all, shared });
        }
        if !own.is_empty() {
            all = self.named_groups(own).await?;
            if !manage.unwrap_or(self.settings.on("enable-manage-backend-security-group-rules")) {
                return Ok(Groups { all, ..Default::default() });
            }
            if !shared {
                return invalid!(
                    "backendSG feature is required to manage worker node SG rules when frontendSG manually specified"
                );
            }
        }
        let backend = self.allocate_backend_group(stack).await?;
        all.push(backend.clone());
        Ok(Groups { all, backend: Some(backend), shared })
    }

    async fn named_groups(&self, wanted: &[String]) -> Outcome<Vec<String>> {
        let (ids, names): (Vec<_>, Vec<_>) = wanted.iter().cloned().partition(|name| name.starts_with("sg-"));
        let mut found = Vec::new();
        if !ids.is_empty() {
            found = self.groups_by_id(ids).await?;
        }
        if !names.is_empty() {
            found.extend(self.groups_in_vpc(vec![Filter::new("tag:Name", names)]).await?);
        }
        if found.len() != wanted.len() {
            return invalid!("couldn't find all securityGroups, nameOrIDs: [{}]", wanted.join(" "));
        }
        Ok(found.into_iter().map(|group| group.id).collect())
    }

    pub(super) async fn groups_by_id(&self, group_ids: Vec<String>) -> Outcome<Vec<SecurityGroup>> {
        Ok(self.aws.ec2.describe_security_groups(DescribeSecurityGroups { group_ids, ..Default::default() }).await?)
    }

    pub(super) async fn groups_in_vpc(&self, mut filters: Vec<Filter>) -> Outcome<Vec<SecurityGroup>> {
        filters.push(self.vpc_filter());
        Ok(self.aws.ec2.describe_security_groups(DescribeSecurityGroups { filters, ..Default::default() }).await?)
    }

    pub(super) async fn groups_tagged(&self, tags: &Pairs) -> Outcome<Vec<SecurityGroup>> {
        self.groups_in_vpc(tags.iter().map(|(key, value)| Filter::new(format!("tag:{key}"), [value])).collect()).await
    }

    pub(super) async fn create_group(&self, name: &str, description: &str, tags: Pairs) -> Outcome<String> {
        let request = CreateSecurityGroup {
            group_name: name.into(),
            description: description.into(),
            vpc_id: self.settings.vpc_id.clone(),
            tag_specifications: vec![TagSpecification { resource_type: "security-group".into(), tags }],
            ..Default::default()
        };
        Ok(self.aws.ec2.create_security_group(request).await?)
    }

    pub(super) async fn delete_group(&self, id: &str) -> Outcome<()> {
        let request = DeleteSecurityGroup { group_id: id.into() };
        self.aws.ec2.delete_security_group(request).await.context("failed to delete securityGroup")
    }

    /// Adds the rules that a group lacks, and removes those of its others that `revocable` takes.
    pub(super) async fn reconcile_ingress(
        &self,
        group: &SecurityGroup,
        wanted: &[Permission],
        revocable: impl Fn(&Permission) -> bool,
    ) -> Outcome<()> {
        let among = |rules: &[Permission], rule: &Permission| {
            rules.iter().any(|other| {
                (&other.ip_protocol, other.from_port, other.to_port, &other.source)
                    == (&rule.ip_protocol, rule.from_port, rule.to_port, &rule.source)
            })
        };
        let missing: BTreeSet<_> = wanted.iter().filter(|rule| !among(&group.ingress, rule)).cloned().collect();
        let extra: Vec<_> =
            group.ingress.iter().filter(|rule| !among(wanted, rule) && revocable(rule)).cloned().collect();
        let revoke = async || {
            if extra.is_empty() {
                return Ok(());
            }
            let request = RevokeSecurityGroupIngress { group_id: group.id.clone(), ip_permissions: extra.clone() };
            self.aws.ec2.revoke_security_group_ingress(request).await
        };
        let authorize_first = self.settings.has(Behaviour::AuthorizesBeforeRevoking);
        if !authorize_first {
            revoke().await?;
        }
        if !missing.is_empty() {
            let ip_permissions = missing.into_iter().collect();
            let request = AuthorizeSecurityGroupIngress { group_id: group.id.clone(), ip_permissions };
            self.aws.ec2.authorize_security_group_ingress(request).await?;
        }
        if authorize_first {
            revoke().await?;
        }
        Ok(())
    }

    async fn allocate_backend_group(&mut self, stack: &StackId) -> Outcome<String> {
        if let Some(id) = self.settings.given("backend-security-group") {
            return Ok(id.into());
        }
        self.backend_group.users.insert(stack.clone());
        if let Some(id) = &self.backend_group.id {
            return Ok(id.clone());
        }
        let cluster = self.settings.cluster_name.as_str();
        let mut tags: Pairs = [(CLUSTER_TAG, cluster), ("elbv2.k8s.aws/resource", "backend-sg")].into_iter().collect();
        let existing = self.groups_tagged(&tags).await?.into_iter().next();
        if self.settings.has(Behaviour::PutsDefaultTagsOnBackendGroup) {
            tags.extend(self.settings.default_tags.0.clone());
        }
        let Some(group) = existing else {
            let name = generated_name(&["traffic", cluster], 232, &[cluster]);
            let id = self.create_group(&name, "[k8s] Shared Backend SecurityGroup for LoadBalancer", tags).await?;
            return Ok(self.backend_group.id.insert(id).clone());
        };
        // It is remembered first, so a refusal to retag it fails one pass only.
        self.backend_group.id = Some(group.id.clone());
        if self.settings.has(Behaviour::RetagsBackendGroup) {
            self.retag_group(&group, &tags).await?;
        }
        Ok(group.id)
    }

    /// Deletes the backend group once no stack uses it. One that this process has yet to reconcile may.
    pub(super) async fn release_backend_group(&mut self, stack: &StackId) -> Outcome<()> {
        self.backend_group.users.remove(stack);
        let unseen = self.waiting.iter().any(|other| other != stack && !self.stacks.contains_key(other));
        if let (Some(id), true) = (&self.backend_group.id, self.backend_group.users.is_empty() && !unseen) {
            self.delete_group(id).await?;
            self.backend_group.id = None;
        }
        Ok(())
    }
}
