//! An account with one of everything, and a short way to put a call to a guard in front of it.

use std::sync::Arc;

use futures::executor::block_on;
use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_provision::embedded;
use seatrial_provision::guard::{Guard, GuardSettings, Policies, Recorded};
use seatrial_provision::port::elbv2::*;
use seatrial_provision::port::{Aws, Call, Location, Pairs, Result, Service, acm, ec2};
use seatrial_provision::surroundings::{self, Plan};
use serde_json::{Value, json};

pub(crate) struct Account {
    pub(crate) aws: Aws,
    /// What each placeholder stands for.
    pub(crate) names: Vec<(&'static str, String)>,
}

pub(crate) fn policies(statements: Value) -> Policies {
    from_text(&json!({"Version": "2012-10-17", "Statement": statements}).to_string())
}

pub(crate) fn from_text(text: &str) -> Policies {
    Policies::new(PolicySet::from(Policy::from_json("policy.json", text, PolicyKind::Identity).unwrap()))
}

pub(crate) fn service(action: &str) -> (Service, &str) {
    use Service::*;
    let (prefix, operation) = action.split_once(':').unwrap();
    let prefix = if prefix == "elb" { "elasticloadbalancing" } else { prefix };
    let all = [Elbv2, Ec2, Acm, Wafv2, WafRegional, Shield, Iam, Sts];
    (all.into_iter().find(|service| service.prefix() == prefix).unwrap(), operation)
}

impl Account {
    pub(crate) fn new() -> Self {
        block_on(Self::build()).unwrap()
    }

    async fn build() -> Result<Self> {
        let aws = embedded::account(Location::default());
        let around = surroundings::build(&aws, &*embedded::cluster(), &Plan::default()).await?;
        let tags = |kind: &str| Pairs::from_iter([("elbv2.k8s.aws/cluster", "demo"), ("Kind", kind)]);
        let vpc_id = around.vpc_id.clone();
        aws.ec2
            .create_tags(ec2::CreateTags { resources: vec![vpc_id.clone()], tags: Pairs::from_iter([("Kind", "vpc")]) })
            .await?;
        let group = around.add_security_group(&aws, "managed").await?;
        aws.ec2.create_tags(ec2::CreateTags { resources: vec![group.clone()], tags: tags("group") }).await?;
        let subnet_mappings =
            around.public_subnets.clone().map(|subnet_id| SubnetMapping { subnet_id, ..Default::default() });
        let balancer = CreateLoadBalancer {
            name: "web".into(),
            subnet_mappings: subnet_mappings.to_vec(),
            tags: tags("balancer"),
            ..Default::default()
        };
        let balancer = aws.elbv2.create_load_balancer(balancer).await?.arn;
        let targets =
            CreateTargetGroup { name: "web".into(), vpc_id, port: 80, tags: tags("targets"), ..Default::default() };
        let targets = aws.elbv2.create_target_group(targets).await?.arn;
        let actions = vec![Action::FixedResponse { fixed_response_config: FixedResponse::default() }];
        let settings = ListenerSettings {
            port: 80,
            protocol: "HTTP".into(),
            default_actions: actions.clone(),
            ..Default::default()
        };
        let listener = CreateListener { load_balancer_arn: balancer.clone(), settings, tags: tags("listener") };
        let listener = aws.elbv2.create_listener(listener).await?.arn;
        let conditions = vec![Condition { values: vec!["/".into()], ..Default::default() }];
        let settings = RuleSettings { conditions, actions, ..Default::default() };
        let rule = CreateRule { listener_arn: listener.clone(), priority: 1, settings, tags: tags("rule") };
        let rule = aws.elbv2.create_rule(rule).await?.arn;
        let certificate =
            acm::ImportCertificate { tags: Pairs::from_iter([("Kind", "certificate")]), ..Default::default() };
        let certificate = aws.acm.import_certificate(certificate).await?;
        // Longer names first, because a rule's ARN ends as its listener's would with an id more.
        let names = vec![
            ("<rule>", rule),
            ("<listener>", listener),
            ("<balancer>", balancer),
            ("<targets>", targets),
            ("<certificate>", certificate),
            ("<group>", group),
            ("<nodes>", around.node_security_group),
            ("<subnet>", around.public_subnets[0].clone()),
            ("<vpc>", around.vpc_id),
        ];
        Ok(Self { aws, names })
    }

    pub(crate) fn fill(&self, text: &str) -> String {
        self.names.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }

    pub(crate) fn shorten(&self, text: &str) -> String {
        let text = self.names.iter().fold(text.to_owned(), |text, (name, value)| text.replace(value, name));
        text.replace("elasticloadbalancing", "elb").replace(":us-east-1:123456789012:", ":").replace("arn:aws:", "")
    }

    pub(crate) fn guard(&self, set: impl FnOnce(&mut GuardSettings)) -> Arc<Guard> {
        let mut settings = GuardSettings::default();
        set(&mut settings);
        Guard::new(settings, self.aws.clone())
    }

    pub(crate) fn call(&self, guard: &Guard, action: &str, params: &Value) -> (Recorded, Result<()>) {
        let (service, operation) = service(action);
        let params = || serde_json::from_str(&self.fill(&params.to_string())).unwrap();
        block_on(guard.examine(&Call::new(service, operation, &params)))
    }
}
