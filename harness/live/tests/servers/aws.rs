//! The AWS ports on moto, beside the embedded account.

use seatrial_provision::embedded;
use seatrial_provision::port::acm::{DescribeCertificate, ImportCertificate, ListCertificates};
use seatrial_provision::port::ec2::*;
use seatrial_provision::port::elbv2::*;
use seatrial_provision::port::iam::*;
use seatrial_provision::port::{Aws, Location, Pairs, PortError, Service};
use seatrial_provision::surroundings::{self, Plan, Surroundings};

use crate::start;

fn strings<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(String::from).into()
}

async fn security_group_rules_read_back(aws: &Aws, built: &Surroundings) {
    let group_id = built.add_security_group(aws, "front").await.unwrap();
    let rule = |source| Permission {
        ip_protocol: "tcp".into(),
        from_port: 80,
        to_port: 81,
        source,
        description: "a=b & c".into(),
    };
    let mut rules = vec![
        rule(Source::Cidr("10.1.0.0/16".into())),
        rule(Source::Cidr("::/0".into())),
        rule(Source::SecurityGroup(built.node_security_group.clone())),
    ];
    let authorize = AuthorizeSecurityGroupIngress { group_id: group_id.clone(), ip_permissions: rules.clone() };
    aws.ec2.authorize_security_group_ingress(authorize.clone()).await.unwrap();
    let again = aws.ec2.authorize_security_group_ingress(authorize).await.unwrap_err();
    assert_eq!(again.code(), Some("InvalidPermission.Duplicate"));
    let revoke = RevokeSecurityGroupIngress { group_id: group_id.clone(), ip_permissions: vec![rules.remove(0)] };
    aws.ec2.revoke_security_group_ingress(revoke).await.unwrap();

    let filters = vec![Filter::new("tag:Name", ["front"]), Filter::new("vpc-id", [&built.vpc_id])];
    let mut group = aws
        .ec2
        .describe_security_groups(DescribeSecurityGroups { group_ids: vec![], filters })
        .await
        .unwrap()
        .remove(0);
    group.ingress.sort();
    assert_eq!((group.id, group.ingress), (group_id, rules));
}

async fn rules_read_back_and_swap(aws: &Aws, built: &Surroundings) {
    let mapping = |id: &String| SubnetMapping { subnet_id: id.clone(), ..SubnetMapping::default() };
    let create = CreateLoadBalancer {
        name: "web".into(),
        r#type: "application".into(),
        scheme: "internet-facing".into(),
        ip_address_type: "ipv4".into(),
        subnet_mappings: built.public_subnets.iter().map(mapping).collect(),
        security_groups: vec![built.node_security_group.clone()],
        ..CreateLoadBalancer::default()
    };
    let load_balancer_arn = aws.elbv2.create_load_balancer(create).await.unwrap().arn;
    let fixed_response_config =
        FixedResponse { status_code: "404".into(), content_type: Some("text/plain".into()), message_body: None };
    let default_actions = vec![Action::FixedResponse { fixed_response_config }];
    let settings =
        ListenerSettings { port: 80, protocol: "HTTP".into(), default_actions, ..ListenerSettings::default() };
    let create = CreateListener {
        load_balancer_arn: load_balancer_arn.clone(),
        settings: settings.clone(),
        tags: Pairs::default(),
    };
    let listener_arn = aws.elbv2.create_listener(create).await.unwrap().arn;
    assert_eq!(
        aws.elbv2.describe_listeners(DescribeListeners { load_balancer_arn }).await.unwrap()[0].settings,
        settings
    );

    // More than one call of DescribeTags takes.
    let mut created = Vec::new();
    for priority in 1..=21 {
        let condition = |field: &str, value: &str| Condition {
            field: field.into(),
            values: strings([value]),
            ..Condition::default()
        };
        let redirect_config =
            Redirect { port: Some("443".into()), status_code: "HTTP_301".into(), ..Redirect::default() };
        let settings = RuleSettings {
            conditions: vec![condition("path-pattern", &format!("/{priority}")), condition("query-string", "a=b")],
            actions: vec![Action::Redirect { redirect_config }],
            transforms: vec![],
        };
        let tags = Pairs::from_iter([("number", priority.to_string())]);
        let create = CreateRule { listener_arn: listener_arn.clone(), priority, settings: settings.clone(), tags };
        created.push(Rule { arn: aws.elbv2.create_rule(create).await.unwrap().arn, priority, settings });
    }
    let tags = aws
        .elbv2
        .describe_tags(DescribeTags { resource_arns: created.iter().map(|rule| rule.arn.clone()).collect() })
        .await
        .unwrap();
    assert!(created.iter().all(|rule| tags[&rule.arn]["number"] == rule.priority.to_string()));

    let to = |rule: &Rule, priority| RulePriority { rule_arn: rule.arn.clone(), priority };
    let clash = aws.elbv2.set_rule_priorities(SetRulePriorities { rule_priorities: vec![to(&created[0], 3)] }).await;
    assert_eq!(clash.unwrap_err().code(), Some("PriorityInUse"));
    let rule_priorities = vec![to(&created[0], 2), to(&created[1], 1)];
    aws.elbv2.set_rule_priorities(SetRulePriorities { rule_priorities }).await.unwrap();
    (created[0].priority, created[1].priority) = (2, 1);
    created.swap(0, 1);
    assert_eq!(aws.elbv2.describe_rules(DescribeRules { listener_arn }).await.unwrap(), created);
}

async fn a_network_load_balancer_has_net_in_its_arn(aws: &Aws, built: &Surroundings) {
    let subnet_mappings =
        vec![SubnetMapping { subnet_id: built.public_subnets[0].clone(), ..SubnetMapping::default() }];
    let create = CreateLoadBalancer {
        name: "tcp".into(),
        r#type: "network".into(),
        scheme: "internal".into(),
        ip_address_type: "ipv4".into(),
        subnet_mappings,
        ..CreateLoadBalancer::default()
    };
    let arn = aws.elbv2.create_load_balancer(create).await.unwrap().arn;
    assert!(arn.contains(":loadbalancer/net/tcp/"), "{arn}");
    let found =
        aws.elbv2.describe_load_balancers(DescribeLoadBalancers { load_balancer_arns: vec![arn.clone()] }).await;
    assert_eq!(found.unwrap()[0].arn, arn);
}

async fn an_interface_is_found_by_a_secondary_address(aws: &Aws, built: &Surroundings) {
    let instances =
        aws.ec2.describe_instances(DescribeInstances { instance_ids: vec![built.instance_id.clone()] }).await;
    let interface = instances.unwrap().remove(0).network_interfaces.remove(0);
    let address = if interface.private_ip_addresses == ["10.0.32.77"] { "10.0.32.78" } else { "10.0.32.77" };
    let find = || {
        aws.ec2.describe_network_interfaces(DescribeNetworkInterfaces {
            filters: vec![Filter::new("addresses.private-ip-address", [address])],
        })
    };
    assert_eq!(find().await.unwrap(), []);
    let assign =
        AssignPrivateIpAddresses { network_interface_id: interface.id, private_ip_addresses: strings([address]) };
    aws.ec2.assign_private_ip_addresses(assign).await.unwrap();
    assert_eq!(find().await.unwrap()[0].security_groups, [built.node_security_group.as_str()]);
}

async fn a_role_reads_back(aws: &Aws) {
    let trust = r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"}]}"#;
    let document = r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::a/b%20c+d"}]}"#;
    let role_name = String::from("controller");
    let policy_arn = aws
        .iam
        .create_policy(CreatePolicy { policy_name: "own".into(), policy_document: document.into() })
        .await
        .unwrap();
    let create = CreateRole {
        role_name: role_name.clone(),
        assume_role_policy_document: trust.into(),
        permissions_boundary: Some(policy_arn.clone()),
    };
    aws.iam.create_role(create).await.unwrap();
    aws.iam
        .attach_role_policy(AttachRolePolicy { role_name: role_name.clone(), policy_arn: policy_arn.clone() })
        .await
        .unwrap();

    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    let role = aws.iam.get_role(GetRole { role_name: role_name.clone() }).await.unwrap();
    assert_eq!(role.arn, "arn:aws:iam::123456789012:role/controller");
    assert_eq!(
        (json(&role.assume_role_policy_document), role.permissions_boundary),
        (json(trust), Some(policy_arn.clone()))
    );
    assert_eq!(
        aws.iam.list_attached_role_policies(ListAttachedRolePolicies { role_name }).await.unwrap(),
        [policy_arn.as_str()]
    );
    assert_eq!(json(&aws.iam.get_policy_version(GetPolicyVersion { policy_arn }).await.unwrap()), json(document));
}

async fn a_certificate_reads_back(aws: &Aws) {
    let names = strings(["*.example.com", "app.example.com"]);
    let import = ImportCertificate { subject_alternative_names: names.clone(), ..ImportCertificate::default() };
    let certificate_arn = aws.acm.import_certificate(import).await.unwrap();
    let issued =
        aws.acm.list_certificates(ListCertificates { certificate_statuses: strings(["ISSUED"]) }).await.unwrap();
    assert_eq!(issued, [certificate_arn.as_str()]);
    let mut found =
        aws.acm.describe_certificate(DescribeCertificate { certificate_arn }).await.unwrap().subject_alternative_names;
    found.sort();
    assert_eq!(found, names);
}

/// Fails if it has run in this account before.
async fn scenario(aws: &Aws) {
    let built = surroundings::build(aws, &*embedded::cluster(), &Plan::default()).await.unwrap();
    security_group_rules_read_back(aws, &built).await;
    rules_read_back_and_swap(aws, &built).await;
    a_network_load_balancer_has_net_in_its_arn(aws, &built).await;
    an_interface_is_found_by_a_secondary_address(aws, &built).await;
    a_role_reads_back(aws).await;
    a_certificate_reads_back(aws).await;
}

async fn inventory(aws: &Aws) -> (Vec<Vpc>, Vec<SecurityGroup>, Vec<NetworkInterface>, Vec<LoadBalancer>) {
    (
        aws.ec2.describe_vpcs(Default::default()).await.unwrap(),
        aws.ec2.describe_security_groups(Default::default()).await.unwrap(),
        aws.ec2.describe_network_interfaces(Default::default()).await.unwrap(),
        aws.elbv2.describe_load_balancers(Default::default()).await.unwrap(),
    )
}

#[tokio::test]
async fn the_embedded_account_answers_as_expected_of_a_server() {
    scenario(&embedded::account(Location::default())).await;
}

#[tokio::test]
async fn a_server_that_the_user_started_is_left_as_it_was() {
    let owner = start("moto", "embedded").await;
    let theirs = owner.aws().await.unwrap();
    theirs.ec2.create_vpc(CreateVpc { cidr_block: "10.9.0.0/16".into(), ..CreateVpc::default() }).await.unwrap();
    let before = inventory(&theirs).await;

    let guest = start(owner.endpoint().unwrap().url(), "embedded").await;
    for _ in 0..2 {
        scenario(&guest.aws().await.unwrap()).await;
    }
    guest.stop().await.unwrap();
    assert_eq!(inventory(&theirs).await, before);

    let counted = guest.serving(Service::Elbv2).calls;
    guest.aws().await.unwrap().elbv2.describe_load_balancers(Default::default()).await.unwrap();
    assert_eq!(guest.serving(Service::Elbv2).calls, counted + 1);

    owner.stop().await.unwrap();
    assert!(matches!(theirs.ec2.describe_vpcs(Default::default()).await, Err(PortError::Transport(_))));
    assert!(matches!(theirs.elbv2.describe_load_balancers(Default::default()).await, Err(PortError::Transport(_))));
}
