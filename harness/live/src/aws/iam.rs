//! IAM and STS.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use seatrial_provision::port::iam::*;
use seatrial_provision::port::{Location, Result, Service};

use super::ledger::Created;
use super::{Endpoint, Ledger};

pub(super) struct IamPort {
    client: aws_sdk_iam::Client,
    ledger: Arc<Ledger>,
}

impl IamPort {
    pub(super) fn new(endpoint: &Endpoint, location: &Location, ledger: &Arc<Ledger>) -> Self {
        Self { client: aws_sdk_iam::Client::new(&endpoint.config(Service::Iam, location)), ledger: ledger.clone() }
    }

    pub(super) async fn undo(&self, created: &Created) -> Result<()> {
        match created {
            Created::PolicyAttachment { role, policy } => {
                send!(Iam, DetachRolePolicy, self.client.detach_role_policy().role_name(role).policy_arn(policy))
                    .map(drop)
            }
            Created::Role(name) => send!(Iam, DeleteRole, self.client.delete_role().role_name(name)).map(drop),
            Created::Policy(arn) => send!(Iam, DeletePolicy, self.client.delete_policy().policy_arn(arn)).map(drop),
            _ => Ok(()),
        }
    }
}

#[async_trait::async_trait]
impl Iam for IamPort {
    async fn create_role(&self, request: CreateRole) -> Result<Role> {
        let call = self.client.create_role().role_name(&request.role_name);
        let call = call.assume_role_policy_document(request.assume_role_policy_document);
        let answer = send!(Iam, CreateRole, call.set_permissions_boundary(request.permissions_boundary))?;
        self.ledger.note(Created::Role(request.role_name));
        Ok(answer.role.map(role).unwrap_or_default())
    }

    async fn get_role(&self, request: GetRole) -> Result<Role> {
        Ok(send!(Iam, GetRole, self.client.get_role().role_name(request.role_name))?.role.map(role).unwrap_or_default())
    }

    async fn create_policy(&self, request: CreatePolicy) -> Result<String> {
        let call =
            self.client.create_policy().policy_name(request.policy_name).policy_document(request.policy_document);
        let arn = send!(Iam, CreatePolicy, call)?.policy.and_then(|policy| policy.arn).unwrap_or_default();
        self.ledger.note(Created::Policy(arn.clone()));
        Ok(arn)
    }

    async fn attach_role_policy(&self, request: AttachRolePolicy) -> Result<()> {
        let AttachRolePolicy { role_name: role, policy_arn: policy } = request;
        send!(Iam, AttachRolePolicy, self.client.attach_role_policy().role_name(&role).policy_arn(&policy))?;
        self.ledger.note(Created::PolicyAttachment { role, policy });
        Ok(())
    }

    async fn list_attached_role_policies(&self, request: ListAttachedRolePolicies) -> Result<Vec<String>> {
        let call = self.client.list_attached_role_policies().role_name(request.role_name);
        let policies =
            send!(pages Iam, ListAttachedRolePolicies, call)?.into_iter().filter_map(|page| page.attached_policies);
        Ok(policies.flatten().filter_map(|policy| policy.policy_arn).collect())
    }

    async fn get_policy_version(&self, request: GetPolicyVersion) -> Result<String> {
        let policy = send!(Iam, GetPolicy, self.client.get_policy().policy_arn(&request.policy_arn))?.policy;
        let call = self.client.get_policy_version().policy_arn(request.policy_arn);
        let call = call.set_version_id(policy.and_then(|policy| policy.default_version_id));
        Ok(document(send!(Iam, GetPolicyVersion, call)?.policy_version.and_then(|version| version.document)))
    }
}

fn role(role: aws_sdk_iam::types::Role) -> Role {
    Role {
        arn: role.arn,
        assume_role_policy_document: document(role.assume_role_policy_document),
        permissions_boundary: role.permissions_boundary.and_then(|boundary| boundary.permissions_boundary_arn),
    }
}

/// AWS percent-encodes a document. An emulator may not, and then a `%` in it is the author's.
fn document(text: Option<String>) -> String {
    let text = text.unwrap_or_default();
    if text.contains('{') { text } else { percent_decode_str(&text).decode_utf8_lossy().into_owned() }
}

pub(super) struct StsPort(aws_sdk_sts::Client);

impl StsPort {
    pub(super) fn new(endpoint: &Endpoint, location: &Location) -> Self {
        Self(aws_sdk_sts::Client::new(&endpoint.config(Service::Sts, location)))
    }

    pub(super) async fn account(&self) -> Result<String> {
        Ok(send!(Sts, GetCallerIdentity, self.0.get_caller_identity())?.account.unwrap_or_default())
    }
}

#[async_trait::async_trait]
impl Sts for StsPort {
    async fn assume_role_with_web_identity(&self, request: AssumeRoleWithWebIdentity) -> Result<String> {
        let call = self.0.assume_role_with_web_identity().role_arn(request.role_arn);
        let call = call.role_session_name(request.role_session_name).web_identity_token(request.web_identity_token);
        Ok(send!(Sts, AssumeRoleWithWebIdentity, call)?.assumed_role_user.map(|user| user.arn).unwrap_or_default())
    }

    async fn assume_role(&self, request: AssumeRole) -> Result<String> {
        let call = self.0.assume_role().role_arn(request.role_arn).role_session_name(request.role_session_name);
        Ok(send!(Sts, AssumeRole, call)?.assumed_role_user.map(|user| user.arn).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_document_is_decoded_only_if_it_was_encoded() {
        let plain = r#"{"Resource":"a%20b"}"#;
        assert_eq!(super::document(Some(plain.into())), plain);
        assert_eq!(super::document(Some("%7B%22Resource%22%3A%22a%2520b%22%7D".into())), plain);
    }
}
