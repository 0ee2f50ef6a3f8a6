use super::*;

#[test]
fn a_bastion_on_aws_lets_in_the_subnets_of_its_load_balancer() {
    let with = |kind| {
        with_groups(
            "aws",
            &format!("{LISTS}, {SUBNETS}, topology: {{bastion: {{loadBalancer: {{type: {kind}}}}}}}"),
            BASTION,
        )
    };
    assert_eq!(ways(&with("Public").exposure)[..2], ["10.2.0.0/24 ssh tcp/22 internal", "192.0.2.0/24 ssh tcp/22"]);
    assert_eq!(
        ways(&with("Internal").exposure)[..2],
        ["10.1.0.0/24 ssh tcp/22 internal", "192.0.2.0/24 ssh tcp/22 internal"]
    );
    assert!(aws_names(&with("Public")).contains(&"from-bastion-a-test-ingress-tcp-22to22-nodes-a-test"));

    let unassigned = with_groups("aws", "subnets: [{name: out, type: Public}]", BASTION);
    assert_eq!(ways(&unassigned.exposure), ["subnet out ssh tcp/22 internal"]);
}

#[test]
fn what_is_kept_elsewhere_is_never_taken_for_closed() {
    let spec = "sshAccess: [pl-1, 192.0.2.0/24], api: {loadBalancer: {additionalSecurityGroups: [sg-lb]}}";
    let exposure = cluster("aws", spec).exposure;
    assert_eq!(answer(&exposure, "203.0.113.9", Ssh), "unknown: pl-1");
    assert_eq!(answer(&exposure, "192.0.2.9", Ssh), "from-192-0-2-0--24-ingress-tcp-22to22-masters-a-test");
    assert_eq!(answer(&exposure, "203.0.113.9", Api), "unknown: sg-lb");
    assert_eq!(answer(&exposure, "203.0.113.9", NodePort), "blocked");

    let groups = ["Master", "Node", "Bastion"].map(|role| format!("role: {role}, securityGroupOverride: sg-{role}"));
    assert_eq!(
        ways(&with_groups("aws", "", &groups.each_ref().map(String::as_str)).exposure),
        [
            "sg-Master ssh tcp/22",
            "sg-Master api tcp/443",
            "sg-Node ssh tcp/22",
            "sg-Node nodeport tcp/30000-32767",
            "sg-Bastion ssh tcp/22"
        ]
    );
}

#[test]
fn the_api_load_balancers_additional_groups_are_on_the_control_plane_too() {
    assert_eq!(
        ways(&cluster("aws", "api: {loadBalancer: {additionalSecurityGroups: [sg-lb]}}").exposure),
        ["sg-lb api tcp/443", "sg-lb ssh tcp/22", "sg-lb api tcp/443"]
    );
}

#[test]
fn direct_apply_prunes_only_some_ports_of_its_own_groups() {
    let spec = format!("{LISTS}, nodePortAccess: [10.0.0.0/8], api: {{loadBalancer: {{}}}}");
    let cluster = with_groups("aws", &spec, &["role: Master", "role: Node", "role: Node, securityGroupOverride: sg-1"]);
    let lingering = cluster.exposure.openings.iter().filter(|way| way.lingers.is_some());
    assert_eq!(
        Vec::from_iter(lingering.map(|way| way.rule.as_str())),
        [
            "from-192-0-2-0--24-ingress-tcp-22to22-sg-1-Node",
            "nodeport-tcp-external-to-node-10-0-0-0--8",
            "nodeport-tcp-external-to-node-10-0-0-0--8-sg-1",
            "nodeport-udp-external-to-node-10-0-0-0--8",
            "nodeport-udp-external-to-node-10-0-0-0--8-sg-1",
        ]
    );
    let bastion = with_groups("aws", LISTS, BASTION);
    assert!(on_aws(&bastion).iter().all(|rule| rule.pruned || rule.protocol == "icmp"));
}

#[test]
fn rules_whose_names_collide_stop_kops_on_aws() {
    for (list, groups, help) in [
        ("pl-1, pl-2", PLAIN, "one prefix list"),
        ("192.0.2.0/24, 192.0.2.0/24", PLAIN, "list it once"),
        ("10.2.0.0/24", BASTION, "list it once"),
    ] {
        let spec = format!("{SUBNETS}, kubernetesApiAccess: [10.0.0.0/8], sshAccess: [{list}]");
        let faults = with_groups("aws", &spec, groups).exposure.faults;
        assert_eq!(verdicts(&faults), ["Invalid duplicate-rule"], "{list}");
        assert!(faults[0].help.as_ref().unwrap().contains(help) && list.ends_with(quoted(&faults[0])));
    }
    assert!(cluster("gce", &LISTS.replace("[192", "[192.0.2.0/24, 192")).exposure.faults.is_empty());
    assert!(cluster("aws", &format!("{LISTS}, nodePortAccess: [pl-1, pl-2]")).exposure.faults.is_empty());
}

#[test]
fn a_load_balancer_gets_a_rule_for_each_entry_and_port() {
    let spec = "kubernetesApiAccess: [192.0.2.0/24, '2001:db8::/32', pl-1], topology: {dns: {type: None}}, \
                api: {loadBalancer: {sslCertificate: arn, securityGroupOverride: sg-lb}}";
    let cluster = with_groups("aws", spec, &["role: Master, securityGroupOverride: sg-m", "role: Node", "role: Node"]);
    let line = |rule: &aws::Rule| {
        let json = rule.to_json();
        let fields = json
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, value)| !value.is_null() && **value != Value::Array(Vec::new()));
        let words =
            fields.map(|(key, value)| if value.is_array() { format!("{key}={}", value[0]) } else { value.to_string() });
        Vec::from_iter(words).join(" ").replace('"', "")
    };
    assert_eq!(
        Vec::from_iter(on_aws(&cluster).iter().map(line)),
        [
            "from-192-0-2-0--24-ingress-tcp-443to443-api-elb-a-test sg-lb tcp 443 443 cidr_blocks=192.0.2.0/24",
            "from-2001_db8__--32-ingress-tcp-443to443-api-elb-a-test sg-lb tcp 443 443 ipv6_cidr_blocks=2001:db8::/32",
            "from-0-0-0-0--0-ingress-tcp-443to443-api-elb-a-test sg-lb tcp 443 443 prefix_list_ids=pl-1",
            "from-192-0-2-0--24-ingress-tcp-8443to8443-api-elb-a-test sg-lb tcp 8443 8443 cidr_blocks=192.0.2.0/24",
            "from-2001_db8__--32-ingress-tcp-8443to8443-api-elb-a-test sg-lb tcp 8443 8443 ipv6_cidr_blocks=2001:db8::/32",
            "from-0-0-0-0--0-ingress-tcp-8443to8443-api-elb-a-test sg-lb tcp 8443 8443 prefix_list_ids=pl-1",
            "icmp-pmtu-api-elb-192-0-2-0--24 sg-lb icmp 3 4 cidr_blocks=192.0.2.0/24",
            "icmpv6-pmtu-api-elb-2001_db8__--32 sg-lb icmpv6 -1 -1 ipv6_cidr_blocks=2001:db8::/32",
            "icmp-pmtu-api-elb-pl-1 sg-lb icmp 3 4 prefix_list_ids=pl-1",
            "icmpv6-pmtu-api-elb-pl-1 sg-lb icmpv6 -1 -1 prefix_list_ids=pl-1",
            "https-elb-to-master-sg-m sg-m tcp 443 443 sg-lb",
            "icmp-pmtu-elb-to-cp-sg-m sg-m icmp 3 4 sg-lb",
            "tcp-api-cp-sg-m sg-m tcp 8443 8443 sg-lb",
            "kops-controller-elb-to-cp-sg-m sg-m tcp 3988 3988 sg-lb",
            "icmp-pmtu-cp-sg-m-to-elb sg-lb icmp 3 4 sg-m",
            "node-to-elb sg-lb -1 0 0 nodes.a.test",
        ]
    );
}

#[test]
fn nodes_are_assumed_when_only_the_control_plane_is_given() {
    let cluster = with_groups("aws", LISTS, &["role: Master"]);
    assert!(aws_names(&cluster).contains(&"from-192-0-2-0--24-ingress-tcp-22to22-nodes-a-test"));
}
