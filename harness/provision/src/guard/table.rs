//! What AWS checks for each operation. Resources and keys follow the Service Authorization Reference; the implied
//! checks follow the ELB user guide and public reports.
//!
//! A path names parameters, with a dot for each level, and runs through lists.

use super::Class;
use crate::port::Service;

pub(super) struct Row {
    service: Service,
    operation: &'static str,
    pub(super) action: &'static str,
    /// Each resource is a check of its own.
    pub(super) on: &'static [On],
    pub(super) tags: Tags,
    /// Service keys, and the paths of their values.
    pub(super) keys: &'static [(&'static str, &'static str)],
    pub(super) implied: &'static [Implied],
}

/// The resource of a check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum On {
    /// Only `"Resource": "*"` matches.
    Nothing,
    /// ARNs, or EC2's ids, of things that exist.
    Named(&'static str),
    /// ARNs of things whose tags no port reads.
    Outside(&'static str),
    /// As `Outside`, by the id of a WAF Classic web ACL.
    ClassicWebAcl,
    /// As `Outside`, by the name and id of a web ACL.
    WebAcl,
    /// By its id, or else any.
    Protection,
    /// The VPC in which a security group is created. It does not see the request's tags.
    VpcOfNewGroup,
    /// The VPC of a new load balancer's subnets.
    VpcOfSubnets,
    ServiceLinkedRole,
    New(New),
}

/// Something that the call creates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum New {
    LoadBalancer,
    TargetGroup,
    Listener,
    Rule,
    TrustStore,
    SecurityGroup,
    SecurityGroupRule,
}

/// Where the request's tags are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tags {
    None,
    Pairs(&'static str),
    Keys(&'static str),
    /// They go on something new, which takes the service's tagging action too.
    OnCreate(&'static str, New),
}

pub(super) struct Implied {
    pub(super) class: Class,
    pub(super) action: &'static str,
    pub(super) on: On,
    /// Only if a value at the path passes the test.
    pub(super) when: Option<(&'static str, Test)>,
}

type Test = fn(&str) -> bool;

const GIVEN: Test = |_| true;
const IPV6: Test = |id| id.parse::<std::net::Ipv6Addr>().is_ok();
const IN_IAM: Test = |arn| arn.contains(":server-certificate/");

pub(super) fn find(service: Service, operation: &str) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.service == service && row.operation == operation)
}

impl Row {
    const fn on(self, on: &'static [On]) -> Self {
        Self { on, ..self }
    }

    const fn tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    const fn keys(self, keys: &'static [(&'static str, &'static str)]) -> Self {
        Self { keys, ..self }
    }

    const fn implies(self, implied: &'static [Implied]) -> Self {
        Self { implied, ..self }
    }
}

impl Implied {
    const fn on(self, on: On) -> Self {
        Self { on, ..self }
    }

    const fn when(self, path: &'static str, test: Test) -> Self {
        Self { when: Some((path, test)), ..self }
    }
}

const fn implied(class: Class, action: &'static str) -> Implied {
    Implied { class, action, on: On::Nothing, when: None }
}

const fn documented(action: &'static str) -> Implied {
    implied(Class::Documented, action)
}

const fn unverified(action: &'static str) -> Implied {
    implied(Class::Unverified, action)
}

/// Expands to the rows of each service. An operation with nothing after it is judged by its name alone.
macro_rules! rows {
    ($($service:ident $prefix:literal { $($operation:ident $(.$set:ident($value:expr))*,)* })*) => {
        &[$($(Row {
            service: Service::$service,
            operation: stringify!($operation),
            action: concat!($prefix, ":", stringify!($operation)),
            on: &[On::Nothing],
            tags: Tags::None,
            keys: &[],
            implied: &[],
        }$(.$set($value))*,)*)*]
    };
}

const BALANCER: &[On] = &[On::Named("LoadBalancerArn")];
const TARGET_GROUP: &[On] = &[On::Named("TargetGroupArn")];
const LISTENER: &[On] = &[On::Named("ListenerArn")];
const RULE: &[On] = &[On::Named("RuleArn")];
const GROUP: &[On] = &[On::Named("GroupId")];
const CERTIFICATE: &[On] = &[On::Named("CertificateArn")];
const PROTECTED: On = On::Named("ResourceArn");

const SUBNETS: (&str, &str) = ("elasticloadbalancing:Subnet", "Subnets");
const MAPPED_SUBNETS: (&str, &str) = ("elasticloadbalancing:Subnet", "SubnetMappings.SubnetId");
const GROUPS: (&str, &str) = ("elasticloadbalancing:SecurityGroup", "SecurityGroups");
const LISTENER_KEYS: &[(&str, &str)] =
    &[("elasticloadbalancing:ListenerProtocol", "Protocol"), ("elasticloadbalancing:SecurityPolicy", "SslPolicy")];

const CREATE_LOAD_BALANCER: &[Implied] = &[
    documented("ec2:DescribeAccountAttributes"),
    // Roles without it create load balancers, so it counts only with Elastic IPs.
    documented("ec2:DescribeAddresses").when("SubnetMappings.AllocationId", GIVEN),
    documented("ec2:DescribeInternetGateways"),
    documented("ec2:DescribeSecurityGroups"),
    documented("ec2:DescribeSubnets"),
    documented("ec2:DescribeVpcs"),
    documented("iam:CreateServiceLinkedRole").on(On::ServiceLinkedRole),
    implied(Class::SomeAccounts, "ec2:GetSecurityGroupsForVpc").on(On::VpcOfSubnets),
    unverified("ec2:DescribeCoipPools").when("CustomerOwnedIpv4Pool", GIVEN),
    unverified("ec2:GetCoipPoolUsage").when("CustomerOwnedIpv4Pool", GIVEN),
    IPAM_POOLS,
];
const IPAM_POOLS: Implied = unverified("ec2:DescribeIpamPools").when("IpamPools.Ipv4IpamPoolId", GIVEN);
const CREATE_TARGET_GROUP: &[Implied] = &[documented("ec2:DescribeInternetGateways"), documented("ec2:DescribeVpcs")];
const REGISTER_TARGETS: &[Implied] = &[
    documented("ec2:DescribeInstances"),
    documented("ec2:DescribeInternetGateways"),
    documented("ec2:DescribeSubnets"),
    documented("ec2:DescribeVpcs"),
    unverified("ec2:DescribeVpcPeeringConnections").when("Targets.Id", IPV6),
];
const READS_SUBNETS: &[Implied] = &[documented("ec2:DescribeSubnets")];
const USER_POOL: &str = "cognito-idp:DescribeUserPoolClient";
const WRITES_LISTENER: &[Implied] = &[
    unverified("iam:GetServerCertificate").when("Certificates.CertificateArn", IN_IAM),
    unverified("iam:ListServerCertificates").when("Certificates.CertificateArn", IN_IAM),
    unverified(USER_POOL).on(On::Outside("DefaultActions.AuthenticateCognitoConfig.UserPoolArn")),
];
const WRITES_RULE: &[Implied] =
    &[unverified(USER_POOL).on(On::Outside("Actions.AuthenticateCognitoConfig.UserPoolArn"))];
const SET_WEB_ACL: Implied = unverified("elasticloadbalancing:SetWebAcl");

static ROWS: &[Row] = rows! {
    Elbv2 "elasticloadbalancing" {
        DescribeTags,
        DescribeLoadBalancers,
        DescribeLoadBalancerAttributes,
        DescribeTargetGroups,
        DescribeTargetGroupAttributes,
        DescribeTargetHealth,
        DescribeListeners,
        DescribeListenerAttributes,
        DescribeListenerCertificates,
        DescribeRules,
        DescribeCapacityReservation,
        DescribeTrustStores,
        DescribeAccountLimits,
        DescribeSSLPolicies,

        CreateLoadBalancer
            .on(&[On::New(New::LoadBalancer)])
            .tags(Tags::OnCreate("Tags", New::LoadBalancer))
            .keys(&[("elasticloadbalancing:Scheme", "Scheme"), SUBNETS, MAPPED_SUBNETS, GROUPS])
            .implies(CREATE_LOAD_BALANCER),
        DeleteLoadBalancer.on(BALANCER),
        ModifyLoadBalancerAttributes.on(BALANCER),
        ModifyCapacityReservation.on(BALANCER),
        ModifyIpPools.on(BALANCER).implies(&[IPAM_POOLS]),
        SetSecurityGroups.on(BALANCER).keys(&[GROUPS]),
        SetSubnets.on(BALANCER).keys(&[SUBNETS, MAPPED_SUBNETS]).implies(READS_SUBNETS),
        SetIpAddressType.on(BALANCER).implies(READS_SUBNETS),

        CreateTargetGroup
            .on(&[On::New(New::TargetGroup)])
            .tags(Tags::OnCreate("Tags", New::TargetGroup))
            .implies(CREATE_TARGET_GROUP),
        DeleteTargetGroup.on(TARGET_GROUP),
        ModifyTargetGroup.on(TARGET_GROUP),
        ModifyTargetGroupAttributes.on(TARGET_GROUP),
        RegisterTargets.on(TARGET_GROUP).implies(REGISTER_TARGETS),
        DeregisterTargets.on(TARGET_GROUP),

        CreateListener
            .on(BALANCER)
            .tags(Tags::OnCreate("Tags", New::Listener))
            .keys(LISTENER_KEYS)
            .implies(WRITES_LISTENER),
        DeleteListener.on(LISTENER),
        ModifyListener.on(LISTENER).keys(LISTENER_KEYS).implies(WRITES_LISTENER),
        ModifyListenerAttributes.on(LISTENER),
        AddListenerCertificates.on(LISTENER).implies(WRITES_LISTENER),
        RemoveListenerCertificates.on(LISTENER),

        CreateRule.on(LISTENER).tags(Tags::OnCreate("Tags", New::Rule)).implies(WRITES_RULE),
        DeleteRule.on(RULE),
        ModifyRule.on(RULE).implies(WRITES_RULE),
        SetRulePriorities.on(&[On::Named("RulePriorities.RuleArn")]),

        CreateTrustStore.on(&[On::New(New::TrustStore)]).tags(Tags::OnCreate("Tags", New::TrustStore)),
        AddTags.on(&[On::Named("ResourceArns")]).tags(Tags::Pairs("Tags")),
        RemoveTags.on(&[On::Named("ResourceArns")]).tags(Tags::Keys("TagKeys")),
    }
    Ec2 "ec2" {
        DescribeSecurityGroups,
        DescribeSubnets,
        DescribeAvailabilityZones,
        DescribeInstances,
        DescribeNetworkInterfaces,
        DescribeRouteTables,
        DescribeVpcs,
        DescribeAccountAttributes,
        DescribeAddresses,
        DescribeInternetGateways,
        DescribeRegions,
        DescribeSecurityGroupRules,
        DescribeTags,
        DescribeVpcPeeringConnections,
        GetSecurityGroupsForVpc.on(&[On::Named("VpcId")]),

        CreateSecurityGroup
            .on(&[On::New(New::SecurityGroup), On::VpcOfNewGroup])
            .tags(Tags::OnCreate("TagSpecifications.Tags", New::SecurityGroup)),
        DeleteSecurityGroup.on(GROUP),
        AuthorizeSecurityGroupIngress.on(GROUP).tags(Tags::OnCreate("TagSpecifications.Tags", New::SecurityGroupRule)),
        RevokeSecurityGroupIngress.on(GROUP),
        CreateTags.on(&[On::Named("Resources")]).tags(Tags::Pairs("Tags")),
        DeleteTags.on(&[On::Named("Resources")]).tags(Tags::Pairs("Tags")),
    }
    Acm "acm" {
        ListCertificates,
        DescribeCertificate.on(CERTIFICATE),
        ListTagsForCertificate.on(CERTIFICATE),
        RequestCertificate
            .tags(Tags::Pairs("Tags"))
            .implies(&[unverified("acm:AddTagsToCertificate").when("Tags.Key", GIVEN)]),
        AddTagsToCertificate.on(CERTIFICATE).tags(Tags::Pairs("Tags")),
        DeleteCertificate.on(CERTIFICATE),
    }
    Wafv2 "wafv2" {
        ListWebACLs,
        GetWebACL.on(&[On::WebAcl]),
        GetWebACLForResource.on(&[PROTECTED]),
        AssociateWebACL
            .on(&[On::Outside("WebACLArn"), PROTECTED])
            .implies(&[SET_WEB_ACL, unverified("wafv2:GetWebACL").on(On::Outside("WebACLArn"))]),
        DisassociateWebACL.on(&[PROTECTED]).implies(&[SET_WEB_ACL]),
    }
    WafRegional "waf-regional" {
        GetWebACL.on(&[On::ClassicWebAcl]),
        GetWebACLForResource.on(&[PROTECTED]),
        AssociateWebACL
            .on(&[On::ClassicWebAcl, PROTECTED])
            .implies(&[SET_WEB_ACL, unverified("waf-regional:GetWebACL").on(On::ClassicWebAcl)]),
        DisassociateWebACL.on(&[PROTECTED]).implies(&[SET_WEB_ACL]),
    }
    Shield "shield" {
        GetSubscriptionState,
        CreateProtection.tags(Tags::Pairs("Tags")),
        DescribeProtection.on(&[On::Protection]),
        DeleteProtection.on(&[On::Protection]),
    }
    Tagging "tag" {
        GetResources,
    }
    Sts "sts" {
        // It needs no permission.
        GetCallerIdentity.on(&[]),
        AssumeRole.on(&[On::Outside("RoleArn")]),
    }
};
