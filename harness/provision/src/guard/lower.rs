//! From a row of the table and a call's parameters to the requests that AWS would put to IAM.

use std::collections::BTreeSet;

use seatrial_iam::Decision;
use serde_json::Value;

use super::context::TAG_KEYS;
use super::table::{New, On, Row, Tags};
use super::{Check, Class, refusal};
use crate::port::{Aws, Call, Pairs, PortError, Result, Service, acm, ec2, elbv2};

const ELB_PRINCIPAL: &str = "elasticloadbalancing.amazonaws.com";

/// A check that is not yet decided.
pub(super) struct Asked {
    action: &'static str,
    class: Class,
    resource: Resource,
    request_tags: Pairs,
}

#[derive(Default)]
struct Resource {
    arn: String,
    /// What the call names it by, if not its ARN.
    id: String,
    /// Absent if no port reads them.
    tags: Option<Pairs>,
    context: Vec<(&'static str, Vec<String>)>,
}

impl Asked {
    fn new(action: &'static str, class: Class, resource: Resource) -> Self {
        Self { action, class, resource, request_tags: Pairs::default() }
    }

    fn with_tags(mut self, tags: &RequestTags) -> Self {
        self.request_tags = tags.pairs.clone();
        self.resource.add(TAG_KEYS, tags.keys.clone());
        self
    }

    pub(super) fn into_check(self, foreign: &BTreeSet<String>) -> Check {
        let Resource { arn, id, tags, context } = self.resource;
        Check {
            action: self.action.into(),
            class: self.class,
            foreign: tags.is_none() || foreign.contains(&arn) || foreign.contains(&id),
            resource: arn,
            request_tags: self.request_tags,
            resource_tags: tags.unwrap_or_default(),
            context,
            decision: Decision::Unknown,
            explanation: None,
        }
    }
}

impl Resource {
    fn untagged(arn: impl Into<String>) -> Self {
        Self { arn: arn.into(), tags: Some(Pairs::default()), ..Self::default() }
    }

    fn outside(arn: impl Into<String>) -> Self {
        Self { arn: arn.into(), ..Self::default() }
    }

    /// A key without values is absent.
    fn add(&mut self, key: &'static str, values: Vec<String>) {
        match self.context.iter_mut().find(|(known, _)| *known == key) {
            Some((_, known)) => known.extend(values),
            None if values.is_empty() => {}
            None => self.context.push((key, values)),
        }
    }
}

#[derive(Default)]
struct RequestTags {
    pairs: Pairs,
    keys: Vec<String>,
}

impl RequestTags {
    fn read(tags: Tags, params: &Value) -> Self {
        match tags {
            Tags::None => Self::default(),
            Tags::Keys(path) => Self { pairs: Pairs::default(), keys: owned(params, path) },
            Tags::Pairs(path) | Tags::OnCreate(path, _) => {
                let tags = at(params, path).into_iter().filter_map(|tag| Some((tag["Key"].as_str()?, &tag["Value"])));
                let pairs: Pairs = tags.map(|(key, value)| (key, value.as_str().unwrap_or_default())).collect();
                Self { keys: pairs.keys().cloned().collect(), pairs }
            }
        }
    }
}

/// The call's own checks, then the implied ones.
pub(super) async fn lower(row: &'static Row, call: &Call<'_>, aws: &Aws) -> Result<Vec<Asked>> {
    if row.on == [On::Nothing] && row.tags == Tags::None {
        return Ok(vec![Asked::new(row.action, Class::Own, Resource::untagged("*"))]);
    }
    let params = &call.params();
    let tags = RequestTags::read(row.tags, params);
    let mut asked = Vec::new();
    for &on in row.on {
        let resources = resources(on, params, aws).await?;
        if resources.is_empty() {
            return Err(refusal::unmapped(call, "it does not name its resource by ARN or id"));
        }
        for mut resource in resources {
            for (key, path) in row.keys {
                resource.add(key, owned(params, path));
            }
            let own = Asked::new(row.action, Class::Own, resource);
            // EC2 shows the tags of what is being created only to the check on that resource.
            let unseen =
                call.service == Service::Ec2 && matches!(row.tags, Tags::OnCreate(_, new) if on != On::New(new));
            asked.push(if unseen { own } else { own.with_tags(&tags) });
        }
    }
    if let Tags::OnCreate(_, new) = row.tags
        && !tags.keys.is_empty()
    {
        let (action, key) = match call.service {
            Service::Ec2 => ("ec2:CreateTags", "ec2:CreateAction"),
            _ => ("elasticloadbalancing:AddTags", "elasticloadbalancing:CreateAction"),
        };
        let mut resource = Resource::untagged(new_arn(new, params, aws));
        resource.add(key, vec![call.operation.to_owned()]);
        asked.push(Asked::new(action, Class::TagOnCreate, resource).with_tags(&tags));
    }
    for implied in row.implied {
        if implied.when.is_none_or(|(path, test)| strings(params, path).any(test)) {
            let resources = resources(implied.on, params, aws).await?;
            asked.extend(resources.into_iter().map(|resource| Asked::new(implied.action, implied.class, resource)));
        }
    }
    Ok(asked)
}

async fn resources(on: On, params: &Value, aws: &Aws) -> Result<Vec<Resource>> {
    let location = &aws.location;
    let global =
        |service: &str, rest: &str| format!("arn:{}:{service}::{}:{rest}", location.partition(), location.account);
    Ok(match on {
        On::Nothing => vec![Resource::untagged("*")],
        On::New(new) => vec![Resource::untagged(new_arn(new, params, aws))],
        On::Named(path) => {
            let mut found = Vec::new();
            for name in strings(params, path) {
                found.push(look_up(name, aws).await?);
            }
            found
        }
        On::Outside(path) => strings(params, path).map(Resource::outside).collect(),
        On::ClassicWebAcl => {
            let arn = |id| location.arn("waf-regional", &format!("webacl/{id}"));
            strings(params, "WebACLId").map(arn).map(Resource::outside).collect()
        }
        On::WebAcl => {
            let by_name = || format!("regional/webacl/{}/{}", first(params, "Name"), first(params, "Id"));
            let arn = params["ARN"].as_str().map_or_else(|| location.arn("wafv2", &by_name()), str::to_owned);
            vec![Resource::outside(arn)]
        }
        On::Protection => {
            vec![Resource::untagged(global("shield", &format!("protection/{}", first(params, "ProtectionId"))))]
        }
        On::VpcOfNewGroup => vec![vpc(params["VpcId"].as_str(), aws).await?],
        On::VpcOfSubnets => {
            let subnet_ids = strings(params, "SubnetMappings.SubnetId").chain(strings(params, "Subnets"));
            let subnet = match subnet_ids.take(1).map(str::to_owned).collect::<Vec<_>>() {
                none if none.is_empty() => None,
                subnet_ids => {
                    one(aws.ec2.describe_subnets(ec2::DescribeSubnets { subnet_ids, filters: vec![] }).await)?
                }
            };
            vec![vpc(subnet.as_ref().map(|subnet| &*subnet.vpc_id), aws).await?]
        }
        On::ServiceLinkedRole => {
            let path = format!("role/aws-service-role/{ELB_PRINCIPAL}/AWSServiceRoleForElasticLoadBalancing");
            let mut role = Resource::untagged(global("iam", &path));
            role.add("iam:AWSServiceName", vec![ELB_PRINCIPAL.into()]);
            vec![role]
        }
    })
}

/// AWS has not yet chosen its id, and checks against a literal `*`.
fn new_arn(new: New, params: &Value, aws: &Aws) -> String {
    let elb = |kind: &str| aws.location.arn("elasticloadbalancing", &format!("{kind}/{}/*", first(params, "Name")));
    let under = |parent: &str, from: &str, to: &str| first(params, parent).replacen(from, to, 1) + "/*";
    match new {
        New::LoadBalancer => match first(params, "Type") {
            "network" => elb("loadbalancer/net"),
            "gateway" => elb("loadbalancer/gwy"),
            _ => elb("loadbalancer/app"),
        },
        New::TargetGroup => elb("targetgroup"),
        New::TrustStore => elb("truststore"),
        New::Listener => under("LoadBalancerArn", ":loadbalancer/", ":listener/"),
        New::Rule => under("ListenerArn", ":listener/", ":listener-rule/"),
        New::SecurityGroup => aws.location.arn("ec2", "security-group/*"),
        New::SecurityGroupRule => aws.location.arn("ec2", "security-group-rule/*"),
    }
}

/// A VPC that the call does not name could be any.
async fn vpc(id: Option<&str>, aws: &Aws) -> Result<Resource> {
    match id {
        Some(id) => look_up(id, aws).await,
        None => Ok(Resource::outside(aws.location.arn("ec2", "vpc/*"))),
    }
}

/// Something that does not exist has no tags: IAM is asked before the service finds it missing.
async fn look_up(name: &str, aws: &Aws) -> Result<Resource> {
    let tags = match name.split(':').nth(2) {
        None => return look_up_in_ec2(name, aws).await,
        Some("elasticloadbalancing") => {
            let tags = aws.elbv2.describe_tags(elbv2::DescribeTags { resource_arns: vec![name.into()] }).await;
            one(tags.map(|tags| tags.into_values()))?
        }
        Some("acm") => {
            let tags = aws.acm.list_tags_for_certificate(acm::ListTagsForCertificate { certificate_arn: name.into() });
            one(tags.await.map(Some))?
        }
        Some(_) => return Ok(Resource::outside(name)),
    };
    Ok(Resource { tags: Some(tags.unwrap_or_default()), ..Resource::outside(name) })
}

async fn look_up_in_ec2(id: &str, aws: &Aws) -> Result<Resource> {
    let (ids, filters) = (vec![id.to_owned()], Vec::new());
    let (kind, key, found) = match id.split_once('-') {
        Some(("sg", _)) => {
            let found = aws.ec2.describe_security_groups(ec2::DescribeSecurityGroups { group_ids: ids, filters }).await;
            ("security-group", "ec2:SecurityGroupID", one(found)?.map(|group| (group.tags, Some(group.vpc_id))))
        }
        Some(("subnet", _)) => {
            let found = aws.ec2.describe_subnets(ec2::DescribeSubnets { subnet_ids: ids, filters }).await;
            ("subnet", "ec2:SubnetID", one(found)?.map(|subnet| (subnet.tags, Some(subnet.vpc_id))))
        }
        Some(("vpc", _)) => {
            let found = aws.ec2.describe_vpcs(ec2::DescribeVpcs { vpc_ids: ids, filters }).await;
            ("vpc", "ec2:VpcID", one(found)?.map(|vpc| (vpc.tags, None)))
        }
        _ => return Err(PortError::Unsupported(format!("seatrial does not know the ARN and the tags of `{id}`"))),
    };
    let (tags, vpc_id) = found.unwrap_or_default();
    let arn = aws.location.arn("ec2", &format!("{kind}/{id}"));
    let mut resource = Resource { arn, id: id.into(), tags: Some(tags), context: vec![(key, vec![id.into()])] };
    resource.add("ec2:Vpc", vpc_id.iter().map(|id| aws.location.arn("ec2", &format!("vpc/{id}"))).collect());
    Ok(resource)
}

/// The first thing found. Only a client error says that there is none: any other failure leaves it open.
fn one<T>(answer: Result<impl IntoIterator<Item = T>>) -> Result<Option<T>> {
    match answer {
        Ok(found) => Ok(found.into_iter().next()),
        Err(PortError::Refused(refusal)) if matches!(refusal.status, 400 | 404) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The values at a path, with lists flattened.
fn at<'a>(params: &'a Value, path: &str) -> Vec<&'a Value> {
    let items = |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    path.split('.')
        .fold(vec![params], |values, name| values.iter().filter_map(|it| it.get(name)).flat_map(items).collect())
}

fn strings<'a>(params: &'a Value, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    at(params, path).into_iter().filter_map(Value::as_str)
}

fn owned(params: &Value, path: &str) -> Vec<String> {
    strings(params, path).map(str::to_owned).collect()
}

/// A parameter that is part of an ARN.
fn first<'a>(params: &'a Value, name: &str) -> &'a str {
    params[name].as_str().unwrap_or("*")
}
