use super::*;

#[test]
fn a_long_name_is_cut_and_hashed_on_gce() {
    let long = "minimal-gce-with-a-very-very-very-very-very-long-name.example.com";
    let named = |name: &str| {
        read(&manifest("v1alpha2", "cloudProvider: gce", PLAIN).replace("a.test", name)).unwrap().remove(0)
    };
    let cluster = named(long);
    let rule = gce_rule(&cluster, "ssh-external-to-node").unwrap();
    assert_eq!(rule.name, "ssh-external-to-node-minimal-gce-with-a-very-very-very-v-96dqvi");
    assert_eq!(rule.target_tags, ["minimal-gce-with-a-very-very-very-very--96dqvi-k8s-io-role-node"]);
    assert!(gce_rule(&named(&"x".repeat(42)), "ssh-external-to-node").unwrap().name.ends_with("xxxxxxx"));
    assert!(on_gce(&named(&"é".repeat(40))).iter().all(|rule| rule.name.len() <= 63));
}

#[test]
fn a_disabled_rule_names_the_world_and_opens_nothing() {
    let cluster = cluster("gce", "sshAccess: ['2001:db8::/32']");
    let [v4, v6] =
        ["ssh-external-to-node", "ssh-external-to-node-ipv6"].map(|id| gce_rule(&cluster, id).unwrap().to_json());
    assert_eq!(
        v4.to_string(),
        r#"{"name":"ssh-external-to-node-a-test","disabled":true,"source_ranges":["0.0.0.0/0"],"source_tags":[],"target_tags":["a-test-k8s-io-role-node"],"allow":[{"protocol":"tcp","ports":["22"]}]}"#
    );
    assert_eq!((&v6["disabled"], &v6["source_ranges"][0]), (&false.into(), &"2001:db8::/32".into()));
    assert_eq!(ways(&cluster.exposure), ["2001:db8::/32 ssh tcp/22"; 2]);
    assert_eq!(verdicts(&cluster.exposure.faults), ["Warning empty-allow-list"]);
    assert_eq!(cluster.exposure.object, "Cluster a.test");
}

#[test]
fn a_bastion_on_gce_is_the_only_way_to_ssh() {
    let cluster =
        with_groups("gce", LISTS, &["role: Master", "role: APIServer", "role: Node", "role: Bastion", "role: Etcd"]);
    assert_eq!(answer(&cluster.exposure, "192.0.2.9", Ssh), "ssh-external-to-bastion-a-test");
    assert!(gce_rule(&cluster, "ssh-external-to-master").is_none());
    let onward = gce_rule(&cluster, "bastion-to-master-ssh-ipv6").unwrap();
    assert_eq!(onward.source_tags, ["a-test-k8s-io-role-bastion"]);
    assert_eq!(
        onward.target_tags,
        ["control-plane", "apiserver", "master"].map(|role| format!("a-test-k8s-io-role-{role}"))
    );
    assert!(onward.external && !onward.disabled && onward.source_ranges.is_empty());
}

#[test]
fn pods_reach_the_api_with_ip_alias() {
    for networking in ["gce: {}", "kindnet: {}"] {
        let cluster = cluster("gce", &format!("{LISTS}, networking: {{{networking}}}, podCIDR: 10.4.0.0/14"));
        assert_eq!(gce_rule(&cluster, "pod-cidrs-to-https-api").unwrap().source_ranges, ["10.4.0.0/14"]);
        assert_eq!(answer(&cluster.exposure, "10.5.0.1", Api), "pod-cidrs-to-https-api-a-test");
    }
    let unassigned = cluster("gce", &format!("{LISTS}, networking: {{gce: {{}}}}"));
    assert!(gce_rule(&unassigned, "pod-cidrs-to-https-api").is_none());
    assert_eq!(answer(&unassigned.exposure, "10.5.0.1", Api), "unknown: the pod range");
    assert_eq!(answer(&unassigned.exposure, "203.0.113.9", Api), "blocked");
    assert_eq!(answer(&cluster("gce", "podCIDR: 10.4.0.0/14").exposure, "10.5.0.1", Api), "blocked");
}

#[test]
fn the_rules_that_hold_the_cluster_together_are_not_external() {
    let cluster = cluster("gce", "api: {loadBalancer: {}}, networking: {cilium: {}}");
    let (health, nodes) =
        (gce_rule(&cluster, "lb-health-checks").unwrap(), gce_rule(&cluster, "node-to-master").unwrap());
    assert!(!health.external && !nodes.external);
    assert_eq!(
        (health.source_ranges.len(), health.to_json()["allow"].to_string()),
        (4, r#"[{"protocol":"tcp","ports":[]}]"#.into())
    );
    assert_eq!(nodes.source_tags, ["a-test-k8s-io-role-node"]);
    assert_eq!((nodes.allow[0].as_str(), &nodes.allow[9..]), ("tcp:443", &["udp:8472".to_owned()][..]));
}

#[test]
fn node_ports_are_opened_for_tcp_and_udp() {
    let cluster = cluster("gce", "nodePortAccess: [192.0.2.0/24]");
    assert_eq!(gce_rule(&cluster, "nodeport-external-to-node").unwrap().allow, ["tcp:30000-32767", "udp:30000-32767"]);
}
