//! The controller's role. It is created through the IAM port, and the guard enforces what is read back from there.

use cucumber::gherkin::Step;
use cucumber::{given, when};
use seatrial_iam::trust::{self, Mechanism, ServiceAccount};
use seatrial_iam::{Decision, Policy, PolicyKind, PolicySet};
use seatrial_inputs::Inputs;
use seatrial_provision::guard::web_identity_refusal;
use seatrial_provision::port::cluster::Claims;
use seatrial_provision::port::iam::{self, role_name};
use seatrial_provision::port::{Aws, Location, PortError, Service};
use serde_json::{Value, json};

use super::objects;
use crate::{StepError, StepResult, World, ensure};

const AUDIENCE: &str = "sts.amazonaws.com";
const SESSION: &str = "seatrial";

/// The role as the steps describe it.
#[derive(Default)]
pub(super) struct Role {
    pub(super) policies: Vec<Value>,
    pub(super) boundary: Option<Value>,
    pub(super) scp: Option<Value>,
    /// Without one, the role trusts the controller's ServiceAccount.
    pub(super) trust: Option<Value>,
    pod_identity: bool,
    /// The ARN of the role as last created, and how many of the policies are attached to it.
    created: Option<(String, usize)>,
    /// IAM's names are taken once used, so each gets a number.
    names_used: usize,
}

/// The identity policies in a file or a doc string, in any input form.
pub(super) fn documents(inputs: &Inputs) -> Result<Vec<Value>, StepError> {
    inputs.policies_as(PolicyKind::Identity)?;
    ensure!(inputs.unread().is_empty() && inputs.roles.len() < 2, "expected the policies of one role, all readable");
    let policies = inputs.policies.iter().chain(inputs.roles.iter().flat_map(|role| &role.policies));
    Ok(policies.map(|policy| policy.document().to_json()).collect::<Result<_, _>>()?)
}

fn stated(world: &World, step: &Step, kind: PolicyKind) -> Result<Value, StepError> {
    let node = seatrial_source::parse_json(&world.docstring(step)?)?;
    Policy::parse(&node, kind)?;
    Ok(node.to_json()?)
}

/// An IRSA trust policy. `{{issuer}}` stands for the cluster's OIDC issuer.
fn trusting(namespace: &str, name: &str) -> Value {
    json!({"Version": "2012-10-17", "Statement": [{
        "Effect": "Allow",
        "Principal": {"Federated": format!("arn:aws:iam::{}:oidc-provider/{{{{issuer}}}}", Location::default().account)},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {"StringEquals": {
            "{{issuer}}:aud": AUDIENCE,
            "{{issuer}}:sub": format!("system:serviceaccount:{namespace}:{name}"),
        }},
    }]})
}

/// The role, for a change that the port cannot make in place. A new role replaces it, and the controller restarts.
pub(super) fn replaced(world: &mut World) -> &mut Role {
    world.provisioning.controller.stop();
    world.provisioning.role.created = None;
    &mut world.provisioning.role
}

#[given(expr = "the controller's role also has the policy {string}")]
#[when(expr = "the controller's role gains the policy {string}")]
fn another_policy(world: &mut World, path: String) -> StepResult {
    let documents = documents(&world.inputs(&[&path])?)?;
    world.provisioning.role.policies.extend(documents);
    Ok(())
}

#[given("the controller's role also has the policy:")]
#[when("the controller's role gains the policy:")]
fn another_stated_policy(world: &mut World, step: &Step) -> StepResult {
    let document = stated(world, step, PolicyKind::Identity)?;
    world.provisioning.role.policies.push(document);
    Ok(())
}

#[given(expr = "the controller's role may also call {string}")]
#[when(expr = "the controller's role is granted {string}")]
fn another_action(world: &mut World, actions: String) {
    let statement = json!({"Effect": "Allow", "Action": super::list(&actions), "Resource": "*"});
    world.provisioning.role.policies.push(json!({"Version": "2012-10-17", "Statement": [statement]}));
}

/// Takes statements, or parts of them, out of the role's policies. `keep` may edit a statement.
fn cut(world: &mut World, what: &str, keep: impl Fn(&mut Value) -> bool) -> StepResult {
    let policies = &mut replaced(world).policies;
    let before = policies.clone();
    policies.retain_mut(|policy| match policy.get_mut("Statement") {
        Some(Value::Array(statements)) => {
            statements.retain_mut(&keep);
            !statements.is_empty()
        }
        statement => statement.is_none_or(&keep),
    });
    ensure!(*policies != before, "the role's policies do not list `{what}`, so it cannot be taken out");
    Ok(())
}

#[given(expr = "the controller's policy lacks {string}")]
fn without_actions(world: &mut World, actions: String) -> StepResult {
    super::list(&actions).iter().try_for_each(|action| {
        let is_other = |listed: &Value| !listed.as_str().is_some_and(|listed| listed.eq_ignore_ascii_case(action));
        cut(world, action, |statement| match statement.get_mut("Action") {
            Some(Value::Array(listed)) => {
                listed.retain(is_other);
                !listed.is_empty()
            }
            listed => listed.is_none_or(|listed| is_other(listed)),
        })
    })
}

#[given(expr = "the controller's policy lacks the statement {string}")]
fn without_statement(world: &mut World, sid: String) -> StepResult {
    cut(world, &sid, |statement| statement.get("Sid").is_none_or(|own| *own != *sid))
}

#[given("the controller's role has the permissions boundary:")]
fn boundary(world: &mut World, step: &Step) -> StepResult {
    replaced(world).boundary = Some(stated(world, step, PolicyKind::Boundary)?);
    Ok(())
}

#[given("the account is under the service control policy:")]
fn scp(world: &mut World, step: &Step) -> StepResult {
    world.provisioning.role.scp = Some(stated(world, step, PolicyKind::Scp)?);
    Ok(())
}

#[given(expr = "the controller's role trusts the ServiceAccount {string}")]
fn trusts(world: &mut World, account: String) -> StepResult {
    let (namespace, name) = objects::namespaced(&account)?;
    replaced(world).trust = Some(trusting(namespace, name));
    Ok(())
}

#[given("the controller's role has the trust policy:")]
fn trust_policy(world: &mut World, step: &Step) -> StepResult {
    replaced(world).trust = Some(stated(world, step, PolicyKind::Trust)?);
    Ok(())
}

#[given("the controller gets its credentials through EKS Pod Identity")]
fn pod_identity(world: &mut World) {
    replaced(world).pod_identity = true;
}

/// The account of AWS's examples stands for the back end's own.
fn localized(document: &Value, aws: &Aws) -> String {
    document.to_string().replace(&Location::default().account, &aws.location.account)
}

impl Role {
    fn next_name(&mut self) -> String {
        self.names_used += 1;
        format!("load-balancer-controller-{}", self.names_used)
    }

    async fn create_policy(&mut self, aws: &Aws, policy_document: String) -> Result<String, PortError> {
        aws.iam.create_policy(iam::CreatePolicy { policy_name: self.next_name(), policy_document }).await
    }

    async fn create(&mut self, aws: &Aws, assume_role_policy_document: String) -> Result<String, PortError> {
        let permissions_boundary = match self.boundary.as_ref().map(|boundary| localized(boundary, aws)) {
            Some(boundary) => Some(self.create_policy(aws, boundary).await?),
            None => None,
        };
        let request =
            iam::CreateRole { role_name: self.next_name(), assume_role_policy_document, permissions_boundary };
        Ok(aws.iam.create_role(request).await?.arn)
    }

    /// Attaches the policies that are new, and reads back all that binds the role.
    pub(super) async fn bind(&mut self, aws: &Aws) -> Result<PolicySet, StepError> {
        let (arn, attached) = self.created.clone().ok_or_else(|| StepError::failed("the role was not created"))?;
        let name = || role_name(&arn).to_owned();
        for document in self.policies.iter().skip(attached).map(|it| localized(it, aws)).collect::<Vec<_>>() {
            let policy_arn = self.create_policy(aws, document).await?;
            aws.iam.attach_role_policy(iam::AttachRolePolicy { role_name: name(), policy_arn }).await?;
        }
        self.created = Some((arn.clone(), self.policies.len()));

        let mut set = PolicySet::default();
        for policy in aws.iam.list_attached_role_policies(iam::ListAttachedRolePolicies { role_name: name() }).await? {
            set.identity.push(read(aws, policy, PolicyKind::Identity).await?);
        }
        if let Some(boundary) = aws.iam.get_role(iam::GetRole { role_name: name() }).await?.permissions_boundary {
            set.boundary = Some(read(aws, boundary, PolicyKind::Boundary).await?);
        }
        // Organizations has no port.
        if let Some(scp) = &self.scp {
            set.scps.push(vec![Policy::from_json("the service control policy", localized(scp, aws), PolicyKind::Scp)?]);
        }
        Ok(set)
    }
}

async fn read(aws: &Aws, policy_arn: String, kind: PolicyKind) -> Result<Policy, StepError> {
    let text = aws.iam.get_policy_version(iam::GetPolicyVersion { policy_arn: policy_arn.clone() }).await?;
    Ok(Policy::from_json(policy_arn, text, kind)?)
}

/// Creates the role if need be, and assumes it as the controller's pod would. Gives its ARN, and STS's refusal if any.
pub(super) async fn assume(world: &mut World) -> Result<(String, Option<PortError>), StepError> {
    let (aws, cluster) = (world.backends.aws().await?, world.backends.cluster().await?);
    let (namespace, name) = world.provisioning.controller.service_account();
    objects::ensure_exists(&*cluster, "Namespace", "", &namespace).await?;
    objects::ensure_exists(&*cluster, "ServiceAccount", &namespace, &name).await?;
    let token = cluster.token(&namespace, &name, AUDIENCE).await?;
    let claims = Claims::of(&token).ok_or_else(|| StepError::failed("the cluster's token is not a JSON Web Token"))?;
    let issuer = claims.iss.trim_start_matches("https://");

    let role = &mut world.provisioning.role;
    let role_arn = match role.created.clone() {
        Some((arn, _)) => arn,
        None => {
            let trust = role.trust.clone().unwrap_or_else(|| trusting(&namespace, &name));
            let arn = role.create(&aws, localized(&trust, &aws).replace("{{issuer}}", issuer)).await?;
            role.created.insert((arn, 0)).0.clone()
        }
    };

    // No emulator judges trust, so it is judged here, between what IAM holds and what the token says.
    let held = aws.iam.get_role(iam::GetRole { role_name: role_name(&role_arn).into() }).await?;
    let trust = Policy::from_json("the trust policy", held.assume_role_policy_document, PolicyKind::Trust)?;
    let subject = claims.sub.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
    let (namespace, name) = subject.ok_or_else(|| StepError::failed("the token is not a ServiceAccount's"))?;
    let mut account = ServiceAccount::new(namespace, name);
    account.mechanism = Some(if role.pod_identity { Mechanism::PodIdentity } else { Mechanism::Irsa });
    account.issuer = Some(issuer.into());
    account.cluster_name = Some(world.provisioning.plan.cluster_name.clone());
    let assumption = trust::check(&trust, &account);

    let (role_session_name, pod_identity) = (SESSION.to_owned(), world.provisioning.role.pod_identity);
    let refusal = match assumption.decision {
        Decision::Unknown => return Err(StepError::unsupported("cannot tell whether the role can be assumed")),
        Decision::Allow if pod_identity => {
            aws.sts.assume_role(iam::AssumeRole { role_arn: role_arn.clone(), role_session_name }).await?;
            None
        }
        Decision::Allow => {
            let request = iam::AssumeRoleWithWebIdentity {
                role_arn: role_arn.clone(),
                role_session_name,
                web_identity_token: token,
            };
            aws.sts.assume_role_with_web_identity(request).await?;
            None
        }
        _ if pod_identity => {
            let message = format!("EKS Pod Identity is not authorized to perform {} on {role_arn}", assumption.action);
            Some(PortError::aws(Service::Sts, "AssumeRole", 400, "AccessDeniedException", message))
        }
        _ => Some(web_identity_refusal()),
    };
    Ok((role_arn, refusal))
}
