//! What AWS is asked for each operation.

use rstest::rstest;
use seatrial_provision::guard::Check;
use serde_json::{Value, json};

use crate::account::Account;

/// Class, action, resource, then `+` and the request's tags, `=` and the resource's kind, `?` if foreign, and the keys.
fn line(check: &Check) -> String {
    let mut parts = vec![check.class.name().to_owned(), check.action.to_string(), check.resource.clone()];
    parts.extend(check.request_tags.iter().map(|(key, value)| format!("+{key}:{value}")));
    parts.extend(check.resource_tags.get("Kind").map(|kind| format!("={kind}")));
    parts.extend(check.foreign.then(|| "?".to_owned()));
    parts.extend(check.context.iter().map(|(key, values)| format!("{key}={}", values.join(","))));
    parts.join(" ")
}

fn tags() -> Value {
    json!([{"Key": "team", "Value": "shop"}])
}

fn cognito() -> Value {
    json!([{"Type": "forward"}, {"AuthenticateCognitoConfig": {"UserPoolArn": "arn:aws:cognito-idp:r:a:userpool/p"}}])
}

#[rstest]
#[case("elb:DescribeRules", json!({"ListenerArn": "<listener>"}), "own elb:DescribeRules *")]
#[case("elb:DeleteRule", json!({"RuleArn": "<rule>"}), "own elb:DeleteRule <rule> =rule")]
#[case("elb:DeleteRule", json!({"RuleArn": "<rule>0"}), "own elb:DeleteRule <rule>0")]
#[case(
    "elb:CreateLoadBalancer",
    json!({"Name": "new", "Scheme": "internal", "SubnetMappings": [{"SubnetId": "<subnet>"}], "Subnets": ["subnet-2"],
           "SecurityGroups": ["<group>"], "Tags": tags()}),
    "own elb:CreateLoadBalancer elb:loadbalancer/app/new/* +team:shop elb:Scheme=internal elb:Subnet=subnet-2,<subnet> \
       elb:SecurityGroup=<group> aws:TagKeys=team
     tag-on-create elb:AddTags elb:loadbalancer/app/new/* +team:shop elb:CreateAction=CreateLoadBalancer aws:TagKeys=team
     documented ec2:DescribeAccountAttributes *
     documented ec2:DescribeInternetGateways *
     documented ec2:DescribeSecurityGroups *
     documented ec2:DescribeSubnets *
     documented ec2:DescribeVpcs *
     documented iam:CreateServiceLinkedRole \
       iam::123456789012:role/aws-service-role/elb.amazonaws.com/AWSServiceRoleForElasticLoadBalancing \
       iam:AWSServiceName=elb.amazonaws.com
     some-accounts ec2:GetSecurityGroupsForVpc ec2:vpc/<vpc> =vpc ec2:VpcID=<vpc>"
)]
#[case(
    "elb:CreateTargetGroup",
    json!({"Name": "new", "Tags": tags()}),
    "own elb:CreateTargetGroup elb:targetgroup/new/* +team:shop aws:TagKeys=team
     tag-on-create elb:AddTags elb:targetgroup/new/* +team:shop elb:CreateAction=CreateTargetGroup aws:TagKeys=team
     documented ec2:DescribeInternetGateways *
     documented ec2:DescribeVpcs *"
)]
#[case("elb:CreateTrustStore", json!({"Name": "new"}), "own elb:CreateTrustStore elb:truststore/new/*")]
#[case(
    "elb:CreateListener",
    json!({"LoadBalancerArn": "arn:aws:elasticloadbalancing:r:a:loadbalancer/net/n/1", "Protocol": "TLS", "SslPolicy": "P",
           "Certificates": [{"CertificateArn": "<certificate>"}], "Tags": tags()}),
    "own elb:CreateListener elb:r:a:loadbalancer/net/n/1 +team:shop elb:ListenerProtocol=TLS elb:SecurityPolicy=P aws:TagKeys=team
     tag-on-create elb:AddTags elb:r:a:listener/net/n/1/* +team:shop elb:CreateAction=CreateListener aws:TagKeys=team"
)]
#[case(
    "elb:ModifyListener",
    json!({"ListenerArn": "<listener>", "DefaultActions": cognito(), "SslPolicy": null,
           "Certificates": [{"CertificateArn": "arn:aws:iam::a:server-certificate/c"}]}),
    "own elb:ModifyListener <listener> =listener
     unverified iam:GetServerCertificate *
     unverified iam:ListServerCertificates *
     unverified cognito-idp:DescribeUserPoolClient cognito-idp:r:a:userpool/p ?"
)]
#[case("elb:CreateRule", json!({"ListenerArn": "<listener>", "Tags": []}), "own elb:CreateRule <listener> =listener")]
#[case(
    "elb:CreateRule",
    json!({"ListenerArn": "arn:aws:elasticloadbalancing:r:a:listener/app/n/1/2", "Actions": cognito(), "Tags": tags()}),
    "own elb:CreateRule elb:r:a:listener/app/n/1/2 +team:shop aws:TagKeys=team
     tag-on-create elb:AddTags elb:r:a:listener-rule/app/n/1/2/* +team:shop elb:CreateAction=CreateRule aws:TagKeys=team
     unverified cognito-idp:DescribeUserPoolClient cognito-idp:r:a:userpool/p ?"
)]
#[case(
    "elb:SetRulePriorities",
    json!({"RulePriorities": [{"RuleArn": "<rule>"}, {"RuleArn": "<rule>0"}]}),
    "own elb:SetRulePriorities <rule> =rule
     own elb:SetRulePriorities <rule>0"
)]
#[case(
    "elb:AddTags",
    json!({"ResourceArns": ["<balancer>", "<targets>"], "Tags": tags()}),
    "own elb:AddTags <balancer> +team:shop =balancer aws:TagKeys=team
     own elb:AddTags <targets> +team:shop =targets aws:TagKeys=team"
)]
#[case("elb:RemoveTags", json!({"ResourceArns": ["<rule>"], "TagKeys": ["a", "b"]}), "own elb:RemoveTags <rule> =rule aws:TagKeys=a,b")]
#[case(
    "elb:RegisterTargets",
    json!({"TargetGroupArn": "<targets>", "Targets": [{"Id": "2001:db8:1:2:3:4:5:6"}]}),
    "own elb:RegisterTargets <targets> =targets
     documented ec2:DescribeInstances *
     documented ec2:DescribeInternetGateways *
     documented ec2:DescribeSubnets *
     documented ec2:DescribeVpcs *
     unverified ec2:DescribeVpcPeeringConnections *"
)]
#[case(
    "ec2:CreateSecurityGroup",
    json!({"VpcId": "<vpc>", "TagSpecifications": [{"Tags": tags()}]}),
    "own ec2:CreateSecurityGroup ec2:security-group/* +team:shop aws:TagKeys=team
     own ec2:CreateSecurityGroup ec2:vpc/<vpc> =vpc ec2:VpcID=<vpc>
     tag-on-create ec2:CreateTags ec2:security-group/* +team:shop ec2:CreateAction=CreateSecurityGroup aws:TagKeys=team"
)]
#[case(
    "ec2:CreateSecurityGroup",
    json!({}),
    "own ec2:CreateSecurityGroup ec2:security-group/*
     own ec2:CreateSecurityGroup ec2:vpc/* ?"
)]
#[case(
    "ec2:AuthorizeSecurityGroupIngress",
    json!({"GroupId": "<group>", "TagSpecifications": [{"Tags": tags()}]}),
    "own ec2:AuthorizeSecurityGroupIngress ec2:security-group/<group> =group ec2:SecurityGroupID=<group> ec2:Vpc=ec2:vpc/<vpc>
     tag-on-create ec2:CreateTags ec2:security-group-rule/* +team:shop ec2:CreateAction=AuthorizeSecurityGroupIngress aws:TagKeys=team"
)]
#[case(
    "ec2:DeleteTags",
    json!({"Resources": ["<subnet>"], "Tags": tags()}),
    "own ec2:DeleteTags ec2:subnet/<subnet> +team:shop ec2:SubnetID=<subnet> ec2:Vpc=ec2:vpc/<vpc> aws:TagKeys=team"
)]
#[case("acm:DescribeCertificate", json!({"CertificateArn": "<certificate>"}), "own acm:DescribeCertificate <certificate> =certificate")]
#[case(
    "wafv2:AssociateWebACL",
    json!({"WebACLArn": "arn:aws:wafv2:r:a:regional/webacl/w/1", "ResourceArn": "<balancer>"}),
    "own wafv2:AssociateWebACL wafv2:r:a:regional/webacl/w/1 ?
     own wafv2:AssociateWebACL <balancer> =balancer
     unverified elb:SetWebAcl *
     unverified wafv2:GetWebACL wafv2:r:a:regional/webacl/w/1 ?"
)]
#[case("wafv2:GetWebACLForResource", json!({"ResourceArn": "arn:aws:appsync:r:a:apis/1"}), "own wafv2:GetWebACLForResource appsync:r:a:apis/1 ?")]
#[case("wafv2:GetWebACL", json!({"Name": "w"}), "own wafv2:GetWebACL wafv2:regional/webacl/w/* ?")]
#[case("waf-regional:GetWebACL", json!({"WebACLId": "1"}), "own waf-regional:GetWebACL waf-regional:webacl/1 ?")]
#[case("shield:DeleteProtection", json!({"ProtectionId": "1"}), "own shield:DeleteProtection shield::123456789012:protection/1")]
#[case("shield:CreateProtection", json!({"Tags": tags()}), "own shield:CreateProtection * +team:shop aws:TagKeys=team")]
fn aws_checks(#[case] action: &str, #[case] params: Value, #[case] expected: &str) {
    let account = Account::new();
    let (recorded, answer) = account.call(&account.guard(|_| {}), action, &params);
    let checks: Vec<String> = recorded.checks.iter().map(|check| account.shorten(&line(check))).collect();
    assert_eq!(checks, expected.lines().map(str::trim).collect::<Vec<_>>());
    assert_eq!(answer, Ok(()));
}

#[rstest]
#[case(json!({"Type": "network", "SubnetMappings": [{"AllocationId": "eipalloc-1"}]}), "net", "documented ec2:DescribeAddresses *")]
#[case(json!({"CustomerOwnedIpv4Pool": "pool"}), "app", "unverified ec2:GetCoipPoolUsage *")]
#[case(json!({"IpamPools": {"Ipv4IpamPoolId": "pool"}}), "app", "unverified ec2:DescribeIpamPools *")]
#[case(json!({"Type": "gateway"}), "gwy", "some-accounts ec2:GetSecurityGroupsForVpc ec2:vpc/* ?")]
fn a_load_balancer_s_options_add_checks(#[case] params: Value, #[case] kind: &str, #[case] expected: &str) {
    let account = Account::new();
    let (recorded, _) = account.call(&account.guard(|_| {}), "elb:CreateLoadBalancer", &params);
    let checks: Vec<String> = recorded.checks.iter().map(|check| account.shorten(&line(check))).collect();
    assert_eq!(checks[0], format!("own elb:CreateLoadBalancer elb:loadbalancer/{kind}/*/*"));
    assert!(checks.iter().any(|check| check == expected), "{checks:#?}");
}
