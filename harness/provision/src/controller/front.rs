//! What the load balancers would show to clients, read from the models that a pass deploys.

use super::failure::Failure;
use super::model::{ListenerModel, Stack};
use super::object::{Fields, Services};
use super::service::{self, handles_service};
use super::{Controller, ingress};
use crate::port::PortError;
use crate::port::cluster::Kind;
use crate::port::ec2::Source;
use crate::port::elbv2::{Action, Condition, MutualAuthentication};

/// One load balancer, as a client meets it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Front {
    /// `namespace/name`, or the name of an Ingress group.
    pub name: String,
    /// Whether it is an ALB.
    pub is_application: bool,
    pub is_public: bool,
    pub is_dual_stack: bool,
    pub web_acls: Vec<String>,
    pub listeners: Vec<Listener>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Listener {
    pub port: i32,
    /// `tcp` or `udp`. A listener for both is there twice.
    pub protocol: &'static str,
    /// Who may connect. A security group is one of the user's own, whose rules decide.
    pub clients: Vec<Source>,
    pub mutual_authentication: Option<MutualAuthentication>,
    /// By priority. The last holds the default actions.
    pub rules: Vec<Rule>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Rule {
    /// What it comes from, such as `Ingress shop/web`. The default actions have nothing.
    pub owner: Option<String>,
    /// Whether its authentication lets a request pass that has no session.
    pub admits_strangers: bool,
    pub conditions: Vec<Condition>,
    pub actions: Vec<Action>,
    /// What it forwards to: `namespace/service:port`, or a target group's ARN.
    pub backends: Vec<String>,
}

impl Controller {
    /// The load balancer of each Ingress group, Gateway and Service, or why its model cannot be built. Nothing is deployed.
    ///
    /// # Errors
    /// When a back end fails.
    pub async fn fronts(&mut self) -> Result<Vec<Result<Front, String>>, PortError> {
        let all = self.watched(Kind::SERVICE).await?;
        let services: Services = all.iter().map(|service| ((service.namespace(), service.name()), service)).collect();
        let mut built = Vec::new();
        for group in self.load_groups().await? {
            built.push((group.id.name.clone(), ingress::build(self, &group, &services).await));
        }
        let catalog = self.load_catalog(&all).await?;
        for served in self.gateways(&catalog) {
            built.push((served.0.key(), self.build_gateway(&catalog, served).await));
        }
        for service in &all {
            if handles_service(&self.settings, service) {
                built.push((service.key(), service::build(self, &service::stack_id(service), service).await));
            }
        }
        let words = |failure: Failure| failure.text(self.settings.release);
        let mut fronts = Vec::new();
        for (name, outcome) in built {
            match outcome {
                Ok(stack) => fronts.extend(front(name, &stack).map(Ok)),
                Err(failure) => fronts.push(Err(words(failure)?)),
            }
        }
        Ok(fronts)
    }
}

fn front(name: String, stack: &Stack) -> Option<Front> {
    let balancer = stack.load_balancer.as_ref()?;
    let acls = [&balancer.protection.web_acl, &balancer.protection.classic_web_acl].into_iter().flatten();
    Some(Front {
        name,
        is_application: balancer.request.r#type == "application",
        is_public: balancer.request.scheme == "internet-facing",
        is_dual_stack: balancer.request.ip_address_type != "ipv4",
        web_acls: acls.filter(|acl| !acl.is_empty()).cloned().collect(),
        listeners: balancer.listeners.iter().flat_map(|model| listeners(stack, model)).collect(),
    })
}

fn listeners(stack: &Stack, model: &ListenerModel) -> Vec<Listener> {
    let rule = |owner, conditions: &[Condition], actions: &[Action]| {
        let backend = |id: &String| match stack.target_groups.iter().find(|group| group.id == *id) {
            Some(group) => format!("{}/{}:{}", group.binding.namespace, group.binding.service, group.binding.port),
            None => id.clone(),
        };
        let backends = targets(actions).map(backend).collect();
        Rule { owner, admits_strangers: false, conditions: conditions.to_vec(), actions: actions.to_vec(), backends }
    };
    let written = model.rules.iter().map(|it| Rule {
        admits_strangers: it.admits_strangers,
        ..rule(Some(it.owner.clone()), &it.settings.conditions, &it.settings.actions)
    });
    let rules = Vec::from_iter(written.chain([rule(None, &[], &model.settings.default_actions)]));
    let protocols: &[&str] = match model.settings.protocol.as_str() {
        "UDP" => &["udp"],
        "TCP_UDP" => &["tcp", "udp"],
        _ => &["tcp"],
    };
    let listener = |protocol: &&'static str| Listener {
        port: model.settings.port,
        protocol,
        clients: clients(stack, model, protocol),
        mutual_authentication: model.settings.mutual_authentication.clone(),
        rules: rules.clone(),
    };
    protocols.iter().map(listener).collect()
}

fn targets(actions: &[Action]) -> impl Iterator<Item = &String> {
    let forwards = actions.iter().filter_map(|action| match action {
        Action::Forward { forward_config } => Some(&forward_config.target_groups),
        _ => None,
    });
    forwards.flatten().map(|group| &group.target_group_arn)
}

fn clients(stack: &Stack, listener: &ListenerModel, protocol: &str) -> Vec<Source> {
    if let Some(group) = &stack.security_group {
        let rules =
            group.ingress.iter().filter(|it| it.ip_protocol == protocol && it.from_port == listener.settings.port);
        return rules.map(|rule| rule.source.clone()).collect();
    }
    if !stack.own_groups.is_empty() {
        return stack.own_groups.iter().cloned().map(Source::SecurityGroup).collect();
    }
    // With no group at all, only the rules of the targets can keep a client out.
    let ranges = Vec::from_iter(stack.source_ranges.iter().cloned().map(Source::Cidr));
    let is_enforced = targets(&listener.settings.default_actions).all(|id| {
        let binding = stack.target_groups.iter().find(|group| group.id == *id).map(|group| &group.binding);
        binding.and_then(|it| it.networking.as_ref()?.first()).is_some_and(|opening| opening.from == ranges)
    });
    if is_enforced && !ranges.is_empty() {
        ranges
    } else {
        ["0.0.0.0/0", "::/0"].map(|it| Source::Cidr(it.into())).into()
    }
}
