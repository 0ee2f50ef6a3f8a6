use futures::executor::block_on;
use rstest::rstest;
use seatrial_provision::embedded;
use seatrial_provision::port::ec2::*;
use seatrial_provision::port::elbv2::*;
use seatrial_provision::port::{Aws, Location, Pairs, Result, acm, iam, tagging, waf};
use seatrial_provision::surroundings::{self, Plan, Surroundings};
use serde_json::json;

struct Account {
    aws: Aws,
    around: Surroundings,
}

fn code<T: std::fmt::Debug>(answer: impl Future<Output = Result<T>>) -> String {
    block_on(answer).unwrap_err().code().unwrap().to_owned()
}

fn ok<T>(answer: impl Future<Output = Result<T>>) -> T {
    block_on(answer).unwrap()
}

fn forward(group: &TargetGroup) -> Vec<Action> {
    let target_groups = vec![WeightedTargetGroup { target_group_arn: group.arn.clone(), weight: None }];
    vec![Action::Forward { forward_config: Forward { target_groups } }]
}

fn listening(balancer: &LoadBalancer, protocol: &str, group: &TargetGroup) -> CreateListener {
    let settings =
        ListenerSettings { port: 80, protocol: protocol.into(), default_actions: forward(group), ..Default::default() };
    CreateListener { load_balancer_arn: balancer.arn.clone(), settings, tags: Pairs::default() }
}

fn rule(listener: &Listener, priority: i32, paths: usize, group: &TargetGroup) -> CreateRule {
    let values = (0..paths).map(|n| format!("/{n}")).collect();
    let conditions = vec![Condition { field: "path-pattern".into(), values, ..Default::default() }];
    let settings = RuleSettings { conditions, actions: forward(group), transforms: Vec::new() };
    CreateRule { listener_arn: listener.arn.clone(), priority, settings, tags: Pairs::default() }
}

fn from(source: Source) -> Vec<Permission> {
    vec![Permission { ip_protocol: "tcp".into(), from_port: 80, to_port: 80, source, description: String::new() }]
}

impl Account {
    fn new() -> Self {
        let aws = embedded::account(Location::default());
        let around = ok(surroundings::build(&aws, &*embedded::cluster(), &Plan::default()));
        Self { aws, around }
    }

    fn alb(&self, name: &str) -> CreateLoadBalancer {
        let mapping = |id: &String| SubnetMapping { subnet_id: id.clone(), ..Default::default() };
        let subnet_mappings = self.around.public_subnets.iter().map(mapping).collect();
        CreateLoadBalancer { name: name.into(), subnet_mappings, ..Default::default() }
    }

    fn balancer(&self, name: &str) -> LoadBalancer {
        ok(self.aws.elbv2.create_load_balancer(self.alb(name)))
    }

    fn group(&self, protocol: &str, target_type: &str) -> TargetGroup {
        ok(self.aws.elbv2.create_target_group(CreateTargetGroup {
            name: format!("{protocol}-{target_type}"),
            vpc_id: self.around.vpc_id.clone(),
            target_type: target_type.into(),
            protocol: protocol.into(),
            port: 80,
            ..Default::default()
        }))
    }
}

#[rstest]
#[case::one_subnet(|it: &mut CreateLoadBalancer, _: &Surroundings| it.subnet_mappings.truncate(1), "ValidationError")]
#[case::long_name(|it: &mut CreateLoadBalancer, _: &Surroundings| it.name = "n".repeat(33), "ValidationError")]
#[case::underscore(|it: &mut CreateLoadBalancer, _: &Surroundings| it.name = "a_b".into(), "ValidationError")]
#[case::taken_name(|it: &mut CreateLoadBalancer, _: &Surroundings| it.scheme = "internal".into(), "DuplicateLoadBalancerName")]
#[case::no_subnet(|it: &mut CreateLoadBalancer, _: &Surroundings| it.subnet_mappings[0].subnet_id = "subnet-1".into(), "SubnetNotFound")]
#[case::no_group(|it: &mut CreateLoadBalancer, _: &Surroundings| it.security_groups.push("sg-1".into()), "InvalidSecurityGroup")]
#[case::one_zone(
    |it: &mut CreateLoadBalancer, around: &Surroundings| it.subnet_mappings[1].subnet_id = around.private_subnets[0].clone(),
    "InvalidConfigurationRequest"
)]
fn a_bad_load_balancer_is_refused(#[case] spoil: fn(&mut CreateLoadBalancer, &Surroundings), #[case] expected: &str) {
    let account = Account::new();
    assert_eq!(account.balancer("web"), account.balancer("web"), "the same request is idempotent");
    let mut request = account.alb("web");
    spoil(&mut request, &account.around);
    assert_eq!(code(account.aws.elbv2.create_load_balancer(request)), expected);
}

#[test]
fn a_bad_listener_is_refused() {
    let account = Account::new();
    let (elb, balancer, group) = (&account.aws.elbv2, account.balancer("web"), account.group("HTTP", "ip"));
    let mut https = listening(&balancer, "HTTPS", &group);
    assert_eq!(code(elb.create_listener(https.clone())), "ValidationError");
    https.settings.certificates.push(Certificate { certificate_arn: "arn:aws:acm:::certificate/a".into() });
    assert_eq!(code(elb.create_listener(https.clone())), "CertificateNotFound");
    let wanted_arn = Some("arn:aws:acm:::certificate/a".into());
    ok(account.aws.acm.import_certificate(acm::ImportCertificate { wanted_arn, ..Default::default() }));
    assert_eq!(ok(elb.create_listener(https)).settings.ssl_policy.as_deref(), Some("ELBSecurityPolicy-2016-08"));

    assert_eq!(code(elb.create_listener(listening(&balancer, "HTTP", &group))), "DuplicateListener");
    let other = account.balancer("other");
    assert_eq!(code(elb.create_listener(listening(&other, "HTTP", &group))), "TargetGroupAssociationLimit");
    assert_eq!(
        code(elb.create_listener(listening(&other, "HTTP", &account.group("TCP", "ip")))),
        "IncompatibleProtocols"
    );
}

#[test]
fn priorities_are_unique_and_can_be_swapped() {
    let account = Account::new();
    let (elb, group) = (&account.aws.elbv2, account.group("HTTP", "ip"));
    let listener = ok(elb.create_listener(listening(&account.balancer("web"), "HTTP", &group)));
    let [first, second] = [1, 2].map(|priority| ok(elb.create_rule(rule(&listener, priority, 5, &group))).arn);
    assert_eq!(code(elb.create_rule(rule(&listener, 2, 1, &group))), "PriorityInUse");
    assert_eq!(code(elb.create_rule(rule(&listener, 3, 6, &group))), "ValidationError");

    let to = |arn: &str, priority| RulePriority { rule_arn: arn.into(), priority };
    assert_eq!(
        code(elb.set_rule_priorities(SetRulePriorities { rule_priorities: vec![to(&first, 2)] })),
        "PriorityInUse"
    );
    ok(elb.set_rule_priorities(SetRulePriorities { rule_priorities: vec![to(&first, 2), to(&second, 1)] }));
    let rules = ok(elb.describe_rules(DescribeRules { listener_arn: listener.arn }));
    assert_eq!(rules.into_iter().map(|rule| rule.arn).collect::<Vec<_>>(), [second, first]);
}

#[test]
fn what_is_in_use_or_protected_cannot_be_deleted() {
    let account = Account::new();
    let Aws { elbv2: elb, ec2, .. } = &account.aws;
    let group_id = ok(account.around.add_security_group(&account.aws, "sg-0abc"));
    assert_eq!(group_id, "sg-0abc");
    let request = CreateLoadBalancer { security_groups: vec![group_id.clone()], ..account.alb("web") };
    let (balancer, group) = (ok(elb.create_load_balancer(request)), account.group("HTTP", "ip"));
    let listener = ok(elb.create_listener(listening(&balancer, "HTTP", &group)));
    let rule = ok(elb.create_rule(rule(&listener, 1, 1, &group)));
    let protect = |on: &str| ModifyLoadBalancerAttributes {
        load_balancer_arn: balancer.arn.clone(),
        attributes: Pairs::from_iter([("deletion_protection.enabled", on)]),
    };
    let delete_balancer = || elb.delete_load_balancer(DeleteLoadBalancer { load_balancer_arn: balancer.arn.clone() });
    let delete_targets = || elb.delete_target_group(DeleteTargetGroup { target_group_arn: group.arn.clone() });
    let delete_group = || ec2.delete_security_group(DeleteSecurityGroup { group_id: group_id.clone() });

    ok(elb.modify_load_balancer_attributes(protect("true")));
    assert_eq!(code(delete_balancer()), "OperationNotPermitted");
    assert_eq!(code(delete_targets()), "ResourceInUse");
    assert_eq!(code(delete_group()), "DependencyViolation");
    ok(elb.modify_load_balancer_attributes(protect("false")));
    ok(delete_balancer());
    assert_eq!(code(elb.describe_tags(DescribeTags { resource_arns: vec![rule.arn] })), "RuleNotFound");
    ok(delete_targets());

    let (node, ip_permissions) =
        (account.around.node_security_group.clone(), from(Source::SecurityGroup(group_id.clone())));
    let authorize = AuthorizeSecurityGroupIngress { group_id: node.clone(), ip_permissions: ip_permissions.clone() };
    ok(ec2.authorize_security_group_ingress(authorize.clone()));
    assert_eq!(code(ec2.authorize_security_group_ingress(authorize)), "InvalidPermission.Duplicate");
    assert_eq!(code(delete_group()), "DependencyViolation");
    let revoke = RevokeSecurityGroupIngress { group_id: node, ip_permissions };
    ok(ec2.revoke_security_group_ingress(revoke.clone()));
    assert_eq!(code(ec2.revoke_security_group_ingress(revoke)), "InvalidPermission.NotFound");
    ok(delete_group());
    assert_eq!(code(delete_group()), "InvalidGroup.NotFound");
}

#[rstest]
#[case("TCP", "instance", Some("true"))]
#[case("TCP", "ip", Some("false"))]
#[case("UDP", "ip", Some("true"))]
#[case("HTTP", "ip", None)]
fn client_addresses_are_preserved_by_default_where_aws_does(
    #[case] protocol: &str,
    #[case] target_type: &str,
    #[case] expected: Option<&str>,
) {
    let account = Account::new();
    let request = DescribeTargetGroupAttributes { target_group_arn: account.group(protocol, target_type).arn };
    let attributes = ok(account.aws.elbv2.describe_target_group_attributes(request));
    assert_eq!(attributes.get("preserve_client_ip.enabled").map(String::as_str), expected);
}

#[test]
fn the_surroundings_are_found_as_the_controller_looks_for_them() {
    let Account { aws, mut around } = Account::new();
    let filters = vec![Filter::new("tag:kubernetes.io/role/elb", ["", "1"])];
    let public = ok(aws.ec2.describe_subnets(DescribeSubnets { filters, ..Default::default() }));
    assert_eq!(public.iter().map(|subnet| &*subnet.availability_zone_id).collect::<Vec<_>>(), ["use1-az1", "use1-az2"]);
    let tables = ok(aws.ec2.describe_route_tables(DescribeRouteTables::default()));
    let way_out = tables.iter().find(|table| table.gateway_ids.iter().any(|id| id.starts_with("igw-"))).unwrap();
    assert_eq!((way_out.main, &way_out.subnet_ids[..]), (false, &around.public_subnets[..]));

    let subnet_ids = ["subnet-1", "edge"].map(|name| ok(around.add_subnet(&aws, name, true))).to_vec();
    assert_eq!(subnet_ids[0], "subnet-1");
    let added = ok(aws.ec2.describe_subnets(DescribeSubnets { subnet_ids, ..Default::default() }));
    assert_ne!(added[0].availability_zone, added[1].availability_zone);

    let cluster = embedded::cluster();
    let service = json!({"metadata": {"name": "web"}, "spec": {"selector": {"app": "web"}}});
    let first = ok(around.add_pod(&aws, &*cluster, &service));
    assert_ne!(ok(around.replace_pod(&aws, &*cluster, &service)), first);
    let pods = ok(cluster.list(seatrial_provision::port::cluster::Kind::POD, None));
    assert_eq!(pods.len(), 1);
    let filters = vec![Filter::new("addresses.private-ip-address", pods[0]["status"]["podIP"].as_str())];
    let interfaces = ok(aws.ec2.describe_network_interfaces(DescribeNetworkInterfaces { filters }));
    assert_eq!(interfaces[0].security_groups, [around.node_security_group]);
}

#[test]
fn protection_needs_its_web_acl_or_subscription() {
    let account = Account::new();
    let Aws { wafv2, shield, .. } = &account.aws;
    let resource_arn = account.balancer("web").arn;
    let associate = |arn: &str| waf::AssociateWebACL {
        resource_arn: resource_arn.clone(),
        web_acl_arn: Some(arn.into()),
        web_acl_id: None,
    };
    assert_eq!(code(wafv2.associate_web_acl(associate("arn:missing"))), "WAFNonexistentItemException");
    let acl = ok(wafv2.create_web_acl(waf::CreateWebACL { name: "edge".into(), wanted_arn: None }));
    ok(wafv2.associate_web_acl(associate(&acl)));
    assert_eq!(
        ok(wafv2.get_web_acl_for_resource(waf::GetWebACLForResource { resource_arn: resource_arn.clone() })),
        Some(acl)
    );

    let protect = waf::CreateProtection { name: "web".into(), resource_arn };
    assert_eq!(code(shield.create_protection(protect.clone())), "ResourceNotFoundException");
    ok(shield.create_subscription(waf::CreateSubscription {}));
    ok(shield.create_protection(protect));
}

#[test]
fn resources_are_found_by_all_of_their_tags() {
    let account = Account::new();
    let [web, _] = ["web", "other"].map(|name| account.balancer(name).arn);
    let tags = Pairs::from_iter([("a", "1"), ("b", "2")]);
    ok(account.aws.elbv2.add_tags(AddTags { resource_arns: vec![web.clone()], tags: tags.clone() }));
    let find = |tags| {
        let request = tagging::GetResources { resource_type: "elasticloadbalancing:loadbalancer".into(), tags };
        ok(account.aws.tagging.get_resources(request)).into_keys().collect::<Vec<_>>()
    };
    assert_eq!(find(tags), [web]);
    assert!(find(Pairs::from_iter([("a", "1"), ("b", "3")])).is_empty());
}

#[test]
fn a_policy_over_the_quota_is_refused() {
    let aws = embedded::account(Location::default());
    let create = |padding: &str| {
        let policy_document = format!(r#"{{"Statement": [], "Id": "{}"}}"#, padding.repeat(6144));
        aws.iam.create_policy(iam::CreatePolicy { policy_name: "big".into(), policy_document })
    };
    assert_eq!(code(create("x")), "LimitExceeded");
    assert_eq!(ok(create(" ")), "arn:aws:iam::123456789012:policy/big");
}
