//! Which keys a request has, which it lacks, and which cannot be known.

use rstest::rstest;
use seatrial_iam::Decision::{self, Allow, ImplicitDeny, Unknown};
use seatrial_iam::{Policy, PolicyKind, PolicySet};
use seatrial_provision::guard::{GuardSettings, Policies};
use serde_json::{Value, json};

use crate::account::{Account, policies};

const ROLE: &str = "arn:aws:iam::123456789012:role/path/lbc";
const ABSENT: &str = "(absent)";
const UNKNOWN: &str = "(unknown)";

/// A call, and which of its checks to look at.
type Probe = (&'static str, Value, usize);

fn read() -> Probe {
    ("ec2:DescribeSubnets", json!({}), 0)
}

fn on_group(group: &str) -> Probe {
    ("ec2:DeleteSecurityGroup", json!({"GroupId": group}), 0)
}

fn on_rule() -> Probe {
    ("elb:DeleteRule", json!({"RuleArn": "<rule>"}), 0)
}

fn tagging(tags: Value) -> Probe {
    ("elb:AddTags", json!({"ResourceArns": ["<rule>"], "Tags": tags}), 0)
}

fn creating(action: &'static str, check: usize) -> Probe {
    let tags = json!([{"Key": "Team", "Value": "shop"}]);
    (action, json!({"Name": "new", "VpcId": "<vpc>", "Tags": tags, "TagSpecifications": [{"Tags": tags}]}), check)
}

fn decide(probe: &Probe, resource: &str, condition: Value, set: impl FnOnce(&mut GuardSettings)) -> Decision {
    let account = Account::new();
    let statement = json!({"Effect": "Allow", "Action": "*", "Resource": resource, "Condition": condition});
    let guard = account.guard(|settings| {
        settings.policies = Some(policies(serde_json::from_str(&account.fill(&statement.to_string())).unwrap()));
        settings.role_arn = Some(ROLE.into());
        settings.foreign = ["<nodes>", "<certificate>"].map(|name| account.fill(name)).into();
        set(settings);
    });
    account.call(&guard, probe.0, &probe.1).0.checks[probe.2].decision
}

#[rstest]
#[case(read(), "aws:RequestedRegion", "us-east-1")]
#[case(("shield:GetSubscriptionState", json!({}), 0), "aws:RequestedRegion", UNKNOWN)]
#[case(read(), "ec2:Region", "us-east-1")]
#[case(on_rule(), "ec2:Region", ABSENT)]
#[case(read(), "aws:PrincipalAccount", "123456789012")]
#[case(read(), "aws:PrincipalArn", ROLE)]
#[case(read(), "aws:PrincipalType", "AssumedRole")]
#[case(read(), "aws:PrincipalIsAWSService", "false")]
#[case(read(), "aws:SecureTransport", "true")]
#[case(read(), "aws:ViaAWSService", "false")]
#[case(read(), "aws:CalledViaFirst", ABSENT)]
#[case(creating("elb:CreateTargetGroup", 2), "aws:ViaAWSService", UNKNOWN)]
#[case(creating("elb:CreateTargetGroup", 2), "aws:CalledVia", UNKNOWN)]
#[case(read(), "aws:ResourceAccount", UNKNOWN)]
#[case(on_rule(), "aws:ResourceAccount", "123456789012")]
#[case(read(), "aws:SourceVpc", UNKNOWN)]
#[case(read(), "aws:PrincipalTag/team", UNKNOWN)]
#[case(read(), "aws:PrincipalOrgID", UNKNOWN)]
#[case(read(), "aws:CurrentTime", UNKNOWN)]
#[case(read(), "ec2:SourceInstanceARN", UNKNOWN)]
#[case(read(), "oidc.eks.us-east-1.amazonaws.com/id/1:sub", UNKNOWN)]
#[case(read(), "aws:SourceArn", ABSENT)]
#[case(read(), "aws:TagKeys", ABSENT)]
#[case(read(), "aws:RequestTag/team", ABSENT)]
#[case(read(), "aws:ResourceTag/team", ABSENT)]
#[case(read(), "ec2:CreateAction", ABSENT)]
#[case(read(), "acm:DomainNames", ABSENT)]
#[case(("acm:RequestCertificate", json!({}), 0), "acm:DomainNames", UNKNOWN)]
#[case(on_rule(), "aws:ResourceTag/kind", "rule")]
#[case(on_rule(), "elasticloadbalancing:ResourceTag/Kind", "rule")]
#[case(on_rule(), "ec2:ResourceTag/Kind", ABSENT)]
#[case(on_group("<group>"), "ec2:ResourceTag/Kind", "group")]
#[case(on_group("<group>"), "aws:ResourceTag/team", ABSENT)]
#[case(on_group("<group>"), "ec2:Vpc", "arn:aws:ec2:us-east-1:123456789012:vpc/<vpc>")]
#[case(on_group("<group>"), "ec2:Tenancy", ABSENT)]
#[case(on_group("<group>"), "ec2:AvailabilityZone", ABSENT)]
#[case(("ec2:CreateTags", json!({"Resources": ["<subnet>"]}), 0), "ec2:AvailabilityZone", UNKNOWN)]
#[case(on_group("<nodes>"), "aws:ResourceTag/kubernetes.io/cluster/demo", "owned")]
#[case(on_group("<nodes>"), "aws:ResourceTag/team", UNKNOWN)]
#[case(on_group("<nodes>"), "aws:ResourceTag/elbv2.k8s.aws/cluster", ABSENT)]
#[case(("acm:DescribeCertificate", json!({"CertificateArn": "<certificate>"}), 0), "aws:ResourceTag/team", UNKNOWN)]
#[case(creating("elb:CreateTargetGroup", 1), "aws:RequestTag/team", "shop")]
#[case(creating("elb:CreateTargetGroup", 1), "aws:ResourceTag/team", UNKNOWN)]
#[case(creating("elb:CreateTargetGroup", 1), "aws:ResourceTag/other", ABSENT)]
#[case(creating("elb:CreateTargetGroup", 1), "elasticloadbalancing:CreateAction", "CreateTargetGroup")]
#[case(creating("ec2:CreateSecurityGroup", 2), "aws:ResourceTag/team", ABSENT)]
#[case(creating("ec2:CreateSecurityGroup", 1), "ec2:Tenancy", UNKNOWN)]
#[case(tagging(json!([{"Key": "a", "Value": "1"}])), "aws:ResourceTag/a", ABSENT)]
#[case(tagging(json!([{"Key": "É", "Value": "1"}])), "aws:RequestTag/é", "1")]
#[case(tagging(json!([{"Key": "É", "Value": "1"}])), "aws:RequestTag/e", ABSENT)]
#[case(tagging(json!([{"Key": "a", "Value": "1"}, {"Key": "A", "Value": "1"}])), "aws:RequestTag/a", "1")]
#[case(tagging(json!([{"Key": "a", "Value": "1"}, {"Key": "A", "Value": "2"}])), "aws:RequestTag/a", UNKNOWN)]
fn a_key_holds(#[case] probe: Probe, #[case] key: &str, #[case] expected: &str) {
    let equal = decide(&probe, "*", json!({"StringEquals": {key: expected}}), |_| {});
    let absent = decide(&probe, "*", json!({"Null": {key: "true"}}), |_| {});
    match expected {
        ABSENT => assert_eq!((equal, absent), (ImplicitDeny, Allow)),
        UNKNOWN => assert_eq!((equal, absent), (Unknown, Unknown)),
        _ => assert_eq!((equal, absent), (Allow, ImplicitDeny)),
    }
}

#[test]
fn tag_keys_are_a_set_even_when_there_is_one() {
    let probe = tagging(json!([{"Key": "a", "Value": "1"}, {"Key": "b", "Value": "2"}]));
    let all_in = |keys: Value| decide(&probe, "*", json!({"ForAllValues:StringEquals": {"aws:TagKeys": keys}}), |_| {});
    assert_eq!((all_in(json!(["a", "b"])), all_in(json!(["a"]))), (Allow, ImplicitDeny));
    // Only a key with a single value can stand in a variable.
    let probe = tagging(json!([{"Key": "a", "Value": "a"}]));
    assert_ne!(decide(&probe, "*", json!({"StringEquals": {"aws:RequestTag/a": "${aws:TagKeys}"}}), |_| {}), Allow);
    let same = json!({"StringEquals": {"ec2:SecurityGroupID": "${ec2:SecurityGroupID}"}});
    assert_eq!(decide(&on_group("<group>"), "*", same, |_| {}), Allow);
}

#[test]
fn a_role_that_is_not_named_is_unknown() {
    let condition = json!({"ArnEquals": {"aws:PrincipalArn": ROLE}});
    assert_eq!(decide(&read(), "*", condition, |settings| settings.role_arn = None), Unknown);
}

fn on_targets(name: &str) -> Probe {
    let arn = format!("arn:aws:elasticloadbalancing:us-east-1:123456789012:{name}");
    ("elb:DeleteTargetGroup", json!({"TargetGroupArn": arn}), 0)
}

#[rstest]
#[case(on_rule(), "<rule>", Unknown)]
#[case(on_rule(), "arn:aws:elasticloadbalancing:*:*:listener-rule/app/web/*/*/*", Allow)]
#[case(on_targets("targetgroup/k8s-shop-web-0123456789/1"), "arn:aws:*:*:*:targetgroup/k8s-shop-web-*/1", Allow)]
#[case(on_targets("targetgroup/k8s-shop-web-0123456789/1"), "arn:aws:*:*:*:targetgroup/k8s-shop-web-0*", Unknown)]
#[case(on_targets("targetgroup/k8s-shop-web-0123456789/1"), "arn:aws:*:*:*:targetgroup/*9/1", Unknown)]
#[case(on_targets("loadbalancer/net/k8s-shop-0123456789/1"), "arn:aws:*:*:*:*/k8s-shop-0123456789/*", Unknown)]
#[case(on_targets("loadbalancer/app/k8s-shop-0123456789/1"), "arn:aws:*:*:*:*/k8s-shop-0123456789/*", Allow)]
#[case(on_targets("targetgroup/k8s-shop-production/1"), "arn:aws:*:*:*:*/k8s-shop-production/*", Allow)]
#[case(on_targets("targetgroup/k8s-shop-01/1"), "arn:aws:*:*:*:*/k8s-shop-01/*", Allow)]
fn made_up_names_can_be_opaque(#[case] probe: Probe, #[case] resource: &str, #[case] expected: Decision) {
    let always = || json!({"Bool": {"aws:SecureTransport": "true"}});
    assert_eq!(decide(&probe, resource, always(), |_| {}), Allow);
    assert_eq!(decide(&probe, resource, always(), |settings| settings.opaque_names = true), expected);
}

#[test]
fn the_name_of_a_foreign_target_group_is_known_and_a_made_up_vpc_is_not() {
    let probe = on_targets("targetgroup/k8s-shop-web-0123456789/1");
    let arn = probe.1["TargetGroupArn"].as_str().unwrap();
    let decision = decide(&probe, arn, json!({"Bool": {"aws:SecureTransport": "true"}}), |settings| {
        settings.opaque_names = true;
        settings.foreign.insert(arn.into());
    });
    assert_eq!(decision, Allow);
    let in_vpc = json!({"ArnEquals": {"ec2:Vpc": "arn:aws:ec2:*:*:vpc/vpc-123"}});
    assert_eq!(decide(&on_group("<group>"), "*", in_vpc, |settings| settings.opaque_names = true), Unknown);
}

/// As when Terraform puts a variable into a condition's key.
#[rstest]
#[case("aws:ResourceTag/Kind", "false", Allow)]
#[case("aws:RequestTag/elbv2.k8s.aws/cluster", "true", Allow)]
#[case("ec2:SecurityGroupID", "false", Allow)]
#[case("aws:RequestedRegion", "true", ImplicitDeny)]
#[case("aws:SourceVpc", "true", Unknown)]
fn beside_a_key_that_is_partly_unknown_no_key_is_wrongly_absent(
    #[case] key: &str,
    #[case] absent: &str,
    #[case] expected: Decision,
) {
    use seatrial_source::{File, Node, Part, Unknown, Value};

    fn blur(node: &mut Node) {
        match &mut node.value {
            Value::String(text) if text == "blurred" => {
                let parts = vec![Part::Text("aws:ResourceTag/".into()), Part::Hole];
                node.value = Value::Unknown(Unknown::string("a variable", parts));
            }
            Value::List(items) => items.iter_mut().for_each(blur),
            Value::Map(entries) => entries.iter_mut().flat_map(|it| [&mut it.key, &mut it.value]).for_each(blur),
            _ => {}
        }
    }
    let statement = |action: &str, key: &str, value: &str| json!({"Effect": "Allow", "Action": action, "Resource": "*", "Condition": {"Null": {key: value}}});
    let document = json!({"Statement": [statement("acm:*", "blurred", "true"), statement("ec2:*", key, absent)]});
    let mut node = Node::from_json(&document, &File::new("main.tf", "").span(0..0));
    blur(&mut node);
    let set = PolicySet::from(Policy::parse(&node, PolicyKind::Identity).unwrap());
    assert_eq!(set.keys(), None);

    let (account, probe) = (Account::new(), on_group("<group>"));
    let guard = account.guard(|settings| settings.policies = Some(Policies::new(set)));
    assert_eq!(account.call(&guard, probe.0, &probe.1).0.checks[0].decision, expected);
}
