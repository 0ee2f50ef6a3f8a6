//! Roles, their policies, and sessions. Like an emulator's, this STS does not judge trust: the guard does.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Operation;
use crate::port::cluster::Claims;
use crate::port::iam::{self, *};
use crate::port::{Location, Result, Service};

/// Characters in a customer managed policy, whitespace aside.
const POLICY_SIZE: usize = 6144;

pub(super) struct Iam {
    location: Arc<Location>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By name, with the ARNs of the attached policies.
    roles: BTreeMap<String, (Role, Vec<String>)>,
    /// By ARN.
    policies: BTreeMap<String, String>,
}

impl Iam {
    pub(super) fn new(location: &Arc<Location>) -> Self {
        Self { location: location.clone(), state: Mutex::default() }
    }

    fn arn(&self, kind: &str, name: &str) -> String {
        format!("arn:{}:iam::{}:{kind}/{name}", self.location.partition(), self.location.account)
    }
}

impl State {
    fn role(&mut self, op: Operation, name: &str) -> Result<&mut (Role, Vec<String>)> {
        let missing = || op.refuse_with(404, "NoSuchEntity", format!("The role with name {name} cannot be found."));
        self.roles.get_mut(name).ok_or_else(missing)
    }

    fn policy(&self, op: Operation, arn: &str) -> Result<&String> {
        let missing =
            || op.refuse_with(404, "NoSuchEntity", format!("Policy {arn} does not exist or is not attachable."));
        self.policies.get(arn).ok_or_else(missing)
    }
}

fn require_document(op: Operation, document: &str) -> Result<()> {
    match serde_json::from_str::<serde_json::Value>(document) {
        Ok(document) if document.get("Statement").is_some() => Ok(()),
        _ => Err(op.refuse("MalformedPolicyDocument", "Syntax errors in policy.")),
    }
}

#[async_trait::async_trait]
impl iam::Iam for Iam {
    async fn create_role(&self, request: CreateRole) -> Result<Role> {
        let op = Operation(Service::Iam, "CreateRole");
        require_document(op, &request.assume_role_policy_document)?;
        let mut state = self.state.lock();
        let name = request.role_name;
        if state.roles.contains_key(&name) {
            return Err(op.refuse_with(409, "EntityAlreadyExists", format!("Role with name {name} already exists.")));
        }
        if let Some(boundary) = &request.permissions_boundary {
            state.policy(op, boundary)?;
        }
        let role = Role {
            arn: self.arn("role", &name),
            assume_role_policy_document: request.assume_role_policy_document,
            permissions_boundary: request.permissions_boundary,
        };
        state.roles.insert(name, (role.clone(), Vec::new()));
        Ok(role)
    }

    async fn get_role(&self, request: GetRole) -> Result<Role> {
        Ok(self.state.lock().role(Operation(Service::Iam, "GetRole"), &request.role_name)?.0.clone())
    }

    async fn create_policy(&self, request: CreatePolicy) -> Result<String> {
        let op = Operation(Service::Iam, "CreatePolicy");
        require_document(op, &request.policy_document)?;
        if request.policy_document.chars().filter(|c| !c.is_whitespace()).count() > POLICY_SIZE {
            let message = format!("Cannot exceed quota for PolicySize: {POLICY_SIZE}");
            return Err(op.refuse_with(409, "LimitExceeded", message));
        }
        let arn = self.arn("policy", &request.policy_name);
        let mut state = self.state.lock();
        if state.policies.contains_key(&arn) {
            let message =
                format!("A policy called {} already exists. Duplicate names are not allowed.", request.policy_name);
            return Err(op.refuse_with(409, "EntityAlreadyExists", message));
        }
        state.policies.insert(arn.clone(), request.policy_document);
        Ok(arn)
    }

    async fn attach_role_policy(&self, request: AttachRolePolicy) -> Result<()> {
        let op = Operation(Service::Iam, "AttachRolePolicy");
        let mut state = self.state.lock();
        state.policy(op, &request.policy_arn)?;
        let (_, attached) = state.role(op, &request.role_name)?;
        if !attached.contains(&request.policy_arn) {
            attached.push(request.policy_arn);
        }
        Ok(())
    }

    async fn list_attached_role_policies(&self, request: ListAttachedRolePolicies) -> Result<Vec<String>> {
        let op = Operation(Service::Iam, "ListAttachedRolePolicies");
        Ok(self.state.lock().role(op, &request.role_name)?.1.clone())
    }

    async fn get_policy_version(&self, request: GetPolicyVersion) -> Result<String> {
        self.state.lock().policy(Operation(Service::Iam, "GetPolicyVersion"), &request.policy_arn).cloned()
    }
}

pub(super) struct Sts {
    location: Arc<Location>,
    iam: Arc<dyn iam::Iam>,
}

impl Sts {
    pub(super) fn new(location: &Arc<Location>, iam: &Arc<dyn iam::Iam>) -> Self {
        Self { location: location.clone(), iam: iam.clone() }
    }

    fn session(&self, op: Operation, role_arn: &str, session: &str) -> Result<String> {
        match role_arn.split(':').collect::<Vec<_>>()[..] {
            ["arn", _, "iam", "", account, resource] if resource.starts_with("role/") => {
                let partition = self.location.partition();
                Ok(format!("arn:{partition}:sts::{account}:assumed-role/{}/{session}", role_name(resource)))
            }
            _ => Err(op.refuse("ValidationError", format!("{role_arn} is invalid"))),
        }
    }
}

#[async_trait::async_trait]
impl iam::Sts for Sts {
    async fn assume_role_with_web_identity(&self, request: AssumeRoleWithWebIdentity) -> Result<String> {
        let op = Operation(Service::Sts, "AssumeRoleWithWebIdentity");
        if Claims::of(&request.web_identity_token).is_none() {
            return Err(op.refuse("InvalidIdentityToken", "The ID Token provided is not a valid JWT."));
        }
        let session = self.session(op, &request.role_arn, &request.role_session_name)?;
        match self.iam.get_role(GetRole { role_name: role_name(&request.role_arn).into() }).await {
            Ok(_) => Ok(session),
            Err(error) if error.code().is_none() => Err(error),
            Err(_) => {
                Err(op.refuse_with(403, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity"))
            }
        }
    }

    /// The role may be another account's, so it is not looked up.
    async fn assume_role(&self, request: AssumeRole) -> Result<String> {
        self.session(Operation(Service::Sts, "AssumeRole"), &request.role_arn, &request.role_session_name)
    }
}
