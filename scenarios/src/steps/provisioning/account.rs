//! What the account holds before the controller starts. `{{name}}` in a manifest stands for the id or ARN of each.

use cucumber::given;
use seatrial_provision::port::{Pairs, acm, ec2, elbv2, waf};
use seatrial_provision::surroundings::{self, Surroundings};

use super::{State, key_value, list};
use crate::{StepError, StepResult, World, ensure};

/// The VPC and the node, built at first use.
pub(super) async fn around(world: &mut World) -> Result<&mut Surroundings, StepError> {
    let around = match world.provisioning.around.take() {
        Some(around) => around,
        None => {
            let (aws, cluster) = (world.backends.aws().await?, world.backends.cluster().await?);
            let around = surroundings::build(&aws, &*cluster, &world.provisioning.plan).await?;
            let names = ["public-a", "public-b", "private-a", "private-b", "vpc", "nodes"].map(String::from);
            let subnets = around.public_subnets.iter().chain(&around.private_subnets);
            let ids = subnets.chain([&around.vpc_id, &around.node_security_group]).cloned();
            world.provisioning.names.extend(names.into_iter().zip(ids));
            around
        }
    };
    Ok(world.provisioning.around.insert(around))
}

impl State {
    /// Replaces each `{{name}}`, since a server chooses its own ids.
    pub(super) fn fill(&self, text: &str) -> String {
        self.names.iter().fold(text.to_owned(), |text, (name, id)| text.replace(&format!("{{{{{name}}}}}"), id))
    }

    /// What the scenario calls an id.
    pub(super) fn name_of<'a>(&'a self, id: &'a str) -> &'a str {
        self.names.iter().find(|(_, known)| *known == id).map_or(id, |(name, _)| name)
    }

    fn before_the_vpc(&mut self) -> Result<&mut Self, StepError> {
        ensure!(self.around.is_none(), "the VPC exists already; put this step first");
        Ok(self)
    }

    fn tag_subnets(&mut self, tagged: bool) -> StepResult {
        self.before_the_vpc()?.plan.tagged_subnets = tagged;
        self.subnets_stated = true;
        Ok(())
    }
}

#[given("a VPC whose subnets carry role tags")]
fn tagged_subnets(world: &mut World) -> StepResult {
    world.provisioning.tag_subnets(true)
}

#[given("a VPC whose subnets carry no role tag")]
fn untagged_subnets(world: &mut World) -> StepResult {
    world.provisioning.tag_subnets(false)
}

#[given(expr = "the nodes' security group is tagged {string}")]
fn node_group_tag(world: &mut World, tag: String) -> StepResult {
    let (key, value) = key_value(&tag)?;
    world.provisioning.before_the_vpc()?.plan.node_group_tags.insert(key.into(), value.into());
    Ok(())
}

#[given(expr = "a security group named {string}")]
async fn security_group(world: &mut World, name: String) -> StepResult {
    let aws = world.backends.aws().await?;
    let id = around(world).await?.add_security_group(&aws, &name).await?;
    world.provisioning.names.insert(name, id);
    Ok(())
}

#[given(expr = "the subnet {string} is tagged {string}")]
async fn subnet_tag(world: &mut World, name: String, tag: String) -> StepResult {
    around(world).await?;
    let id = world.provisioning.names.get(&name).cloned().unwrap_or(name);
    let request = ec2::CreateTags { resources: vec![id], tags: Pairs::from_iter([key_value(&tag)?]) };
    Ok(world.backends.aws().await?.ec2.create_tags(request).await?)
}

#[given(expr = "a certificate {string} for {string}")]
async fn certificate(world: &mut World, name: String, hosts: String) -> StepResult {
    import(world, name, &hosts, Pairs::default()).await
}

#[given(expr = "a certificate {string} for {string}, tagged {string}")]
async fn tagged_certificate(world: &mut World, name: String, hosts: String, tag: String) -> StepResult {
    import(world, name, &hosts, Pairs::from_iter([key_value(&tag)?])).await
}

async fn import(world: &mut World, name: String, hosts: &str, tags: Pairs) -> StepResult {
    let request = acm::ImportCertificate { subject_alternative_names: list(hosts), tags, wanted_arn: None };
    let arn = world.backends.aws().await?.acm.import_certificate(request).await?;
    world.provisioning.names.insert(name, arn);
    Ok(())
}

#[given(expr = "a target group named {string} for {word} targets")]
async fn target_group(world: &mut World, name: String, target_type: String) -> StepResult {
    let request = elbv2::CreateTargetGroup {
        name: name.clone(),
        vpc_id: around(world).await?.vpc_id.clone(),
        target_type,
        protocol: "HTTP".into(),
        port: 80,
        health_check: elbv2::HealthCheck {
            health_check_protocol: "HTTP".into(),
            health_check_port: "traffic-port".into(),
            health_check_interval_seconds: 30,
            healthy_threshold_count: 5,
            unhealthy_threshold_count: 2,
            ..Default::default()
        },
        ..Default::default()
    };
    let group = world.backends.aws().await?.elbv2.create_target_group(request).await?;
    world.provisioning.names.insert(name, group.arn);
    Ok(())
}

#[given(expr = "a web ACL named {string}")]
async fn web_acl(world: &mut World, name: String) -> StepResult {
    let request = waf::CreateWebACL { name: name.clone(), wanted_arn: None };
    let arn = world.backends.aws().await?.wafv2.create_web_acl(request).await?;
    world.provisioning.names.insert(name, arn);
    Ok(())
}

#[given("the account subscribes to Shield Advanced")]
async fn shield(world: &mut World) -> StepResult {
    Ok(world.backends.aws().await?.shield.create_subscription(waf::CreateSubscription {}).await?)
}
