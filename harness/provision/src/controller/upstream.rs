//! What upstream's own IAM policy grants in each release.

use serde_json::{Value, json};

use super::release::{Release, v};

/// The resources and conditions under which some actions are granted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Anything,
    ServiceLinkedRole,
    GroupOnCreate,
    OwnGroup,
    Owned,
    CreatedAsOwned,
    OwnBalancersOfAnyType,
    OwnBalancers,
    BalancersOnCreate,
    ListenersAndRules,
    TargetGroups,
}
use Scope::*;

const FIRST: Release = Release::OLDEST;
const OPEN: Release = v(u16::MAX, 0, 0);

/// Scope, first release, first release without it, service, actions, and what they are for.
type Row = (Scope, Release, Release, &'static str, &'static str, &'static str);

const ELB: &str = "elasticloadbalancing";

#[rustfmt::skip]
const GRANTS: &[Row] = &[
    (Anything, FIRST, v(2, 3, 0), "iam", "CreateServiceLinkedRole", "for the account's first load balancer"),
    (ServiceLinkedRole, v(2, 3, 0), OPEN, "iam", "CreateServiceLinkedRole", "for the account's first load balancer"),
    (Anything, FIRST, OPEN, "ec2", "DescribeAccountAttributes DescribeAddresses DescribeInternetGateways", "which AWS checks when a load balancer is created"),
    (Anything, FIRST, OPEN, "ec2", "DescribeVpcs DescribeSubnets DescribeSecurityGroups DescribeTags", "to read the network"),
    (Anything, FIRST, OPEN, "ec2", "DescribeInstances DescribeNetworkInterfaces", "to find the security groups of nodes and pods"),
    (Anything, v(2, 1, 2), OPEN, "ec2", "GetCoipPoolUsage DescribeCoipPools", "for customer-owned address pools on Outposts"),
    (Anything, v(2, 2, 0), OPEN, "ec2", "DescribeAvailabilityZones", "to tell Local Zones from ordinary ones"),
    (Anything, v(2, 3, 0), OPEN, "ec2", "DescribeVpcPeeringConnections", "to register IPv6 targets"),
    (Anything, v(2, 10, 0), OPEN, "ec2", "GetSecurityGroupsForVpc", "which AWS checks in some accounts when a load balancer is created"),
    (Anything, v(2, 12, 0), OPEN, "ec2", "DescribeIpamPools", "to take addresses from an IPAM pool"),
    (Anything, v(2, 13, 0), OPEN, "ec2", "DescribeRouteTables", "to find subnets without role tags"),
    (Anything, FIRST, OPEN, ELB, "DescribeLoadBalancers DescribeLoadBalancerAttributes DescribeListeners DescribeListenerCertificates", "to read what exists"),
    (Anything, FIRST, OPEN, ELB, "DescribeSSLPolicies DescribeRules DescribeTargetGroups DescribeTargetGroupAttributes DescribeTargetHealth DescribeTags", "to read what exists"),
    (Anything, v(2, 7, 0), OPEN, ELB, "DescribeTrustStores", "to find a trust store by name, for mutual TLS"),
    (Anything, v(2, 9, 0), OPEN, ELB, "DescribeListenerAttributes", "to read each listener's attributes"),
    (Anything, v(2, 11, 0), OPEN, ELB, "DescribeCapacityReservation", "to reserve capacity"),
    (Anything, FIRST, OPEN, "cognito-idp", "DescribeUserPoolClient", "to authenticate with Cognito"),
    (Anything, FIRST, OPEN, "acm", "ListCertificates DescribeCertificate", "to discover certificates"),
    (Anything, FIRST, OPEN, "iam", "ListServerCertificates GetServerCertificate", "to use IAM server certificates"),
    (Anything, FIRST, OPEN, "waf-regional", "GetWebACL GetWebACLForResource AssociateWebACL DisassociateWebACL", "to attach a classic web ACL"),
    (Anything, FIRST, OPEN, "wafv2", "GetWebACL GetWebACLForResource AssociateWebACL DisassociateWebACL", "to attach a web ACL"),
    (Anything, FIRST, OPEN, ELB, "SetWebAcl", "to attach a web ACL"),
    (Anything, FIRST, OPEN, "shield", "GetSubscriptionState DescribeProtection CreateProtection DeleteProtection", "for Shield Advanced"),
    (Anything, FIRST, OPEN, "ec2", "CreateSecurityGroup AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress", "to let traffic reach load balancers and nodes"),
    (GroupOnCreate, FIRST, OPEN, "ec2", "CreateTags", "to tag a security group"),
    (OwnGroup, FIRST, OPEN, "ec2", "CreateTags DeleteTags", "to tag a security group"),
    (Owned, FIRST, OPEN, "ec2", "DeleteSecurityGroup", "to delete its own security groups"),
    (CreatedAsOwned, FIRST, OPEN, ELB, "CreateLoadBalancer CreateTargetGroup", "to create load balancers and target groups"),
    (Anything, FIRST, OPEN, ELB, "CreateListener DeleteListener ModifyListener AddListenerCertificates RemoveListenerCertificates", "to keep listeners"),
    (Anything, FIRST, OPEN, ELB, "CreateRule DeleteRule ModifyRule", "to keep listener rules"),
    (Anything, v(2, 12, 0), OPEN, ELB, "SetRulePriorities", "to reorder listener rules"),
    (OwnBalancersOfAnyType, FIRST, v(2, 0, 1), ELB, "AddTags RemoveTags", "to change tags"),
    (OwnBalancers, v(2, 0, 1), OPEN, ELB, "AddTags RemoveTags", "to change tags"),
    (ListenersAndRules, v(2, 2, 0), OPEN, ELB, "AddTags RemoveTags", "to tag listeners and rules"),
    (BalancersOnCreate, v(2, 4, 7), OPEN, ELB, "AddTags", "to tag what it creates"),
    (Owned, FIRST, OPEN, ELB, "ModifyLoadBalancerAttributes SetIpAddressType SetSecurityGroups SetSubnets DeleteLoadBalancer", "to change or delete its own load balancers"),
    (Owned, FIRST, OPEN, ELB, "ModifyTargetGroup ModifyTargetGroupAttributes DeleteTargetGroup", "to change or delete its own target groups"),
    (Owned, v(2, 9, 0), OPEN, ELB, "ModifyListenerAttributes", "to set listener attributes"),
    (Owned, v(2, 11, 0), OPEN, ELB, "ModifyCapacityReservation", "to reserve capacity"),
    (Owned, v(2, 12, 0), OPEN, ELB, "ModifyIpPools", "to take addresses from an IPAM pool"),
    (Owned, FIRST, v(2, 0, 1), ELB, "RegisterTargets DeregisterTargets", "to register targets"),
    (TargetGroups, v(2, 0, 1), OPEN, ELB, "RegisterTargets DeregisterTargets", "to register targets"),
];

/// One action in upstream's policy.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grant {
    pub action: String,
    /// The release whose policy first had it in this form.
    pub since: Release,
    /// A clause: "to find subnets without role tags".
    pub purpose: &'static str,
}

fn rows(release: Release) -> impl Iterator<Item = &'static Row> {
    GRANTS.iter().filter(move |(_, since, until, ..)| (*since..*until).contains(&release))
}

fn actions(&(_, _, _, service, names, _): &Row) -> impl Iterator<Item = String> {
    names.split(' ').map(move |name| format!("{service}:{name}"))
}

/// The actions in a release's policy. One that is granted in two forms comes twice.
pub fn upstream_grants(release: Release) -> impl Iterator<Item = Grant> {
    rows(release).flat_map(|row| actions(row).map(|action| Grant { action, since: row.1, purpose: row.5 }))
}

/// A policy document that grants exactly what upstream's does for a release, in a partition.
pub fn upstream_policy(release: Release, partition: &str) -> Value {
    let mut statements: Vec<(Scope, Vec<String>)> = Vec::new();
    for row in rows(release) {
        match statements.iter_mut().find(|(scope, _)| *scope == row.0) {
            Some((_, held)) => held.extend(actions(row)),
            None => statements.push((row.0, actions(row).collect())),
        }
    }
    let statements: Vec<_> =
        statements.into_iter().map(|(scope, actions)| statement(scope, &actions, partition)).collect();
    json!({"Version": "2012-10-17", "Statement": statements})
}

fn statement(scope: Scope, actions: &[String], partition: &str) -> Value {
    const REQUEST: &str = "aws:RequestTag/elbv2.k8s.aws/cluster";
    const RESOURCE: &str = "aws:ResourceTag/elbv2.k8s.aws/cluster";
    let arns = |service: &str, paths: &str| -> Value {
        paths.split(' ').map(|path| format!("arn:{partition}:{service}:*:*:{path}")).collect()
    };
    let groups = || arns("ec2", "security-group/*");
    let balancers = || arns(ELB, "targetgroup/*/* loadbalancer/net/*/* loadbalancer/app/*/*");
    let retagging = || json!({"Null": {REQUEST: "true", RESOURCE: "false"}});
    let (resource, condition) = match scope {
        Anything => (json!("*"), Value::Null),
        ServiceLinkedRole => {
            (json!("*"), json!({"StringEquals": {"iam:AWSServiceName": "elasticloadbalancing.amazonaws.com"}}))
        }
        GroupOnCreate => {
            (groups(), json!({"StringEquals": {"ec2:CreateAction": "CreateSecurityGroup"}, "Null": {REQUEST: "false"}}))
        }
        OwnGroup => (groups(), retagging()),
        Owned => (json!("*"), json!({"Null": {RESOURCE: "false"}})),
        CreatedAsOwned => (json!("*"), json!({"Null": {REQUEST: "false"}})),
        OwnBalancersOfAnyType => (arns(ELB, "loadbalancer/* targetgroup/*"), retagging()),
        OwnBalancers => (balancers(), retagging()),
        BalancersOnCreate => {
            let creating = json!({"elasticloadbalancing:CreateAction": ["CreateTargetGroup", "CreateLoadBalancer"]});
            (balancers(), json!({"StringEquals": creating, "Null": {REQUEST: "false"}}))
        }
        ListenersAndRules => {
            let paths = "listener/net/*/*/* listener/app/*/*/* listener-rule/net/*/*/* listener-rule/app/*/*/*";
            (arns(ELB, paths), Value::Null)
        }
        TargetGroups => (arns(ELB, "targetgroup/*/*"), Value::Null),
    };
    let mut statement = json!({"Effect": "Allow", "Action": actions, "Resource": resource});
    if !condition.is_null() {
        statement["Condition"] = condition;
    }
    statement
}
