mod on_aws;
mod on_gce;

use seatrial_network::Target::{Api, CiliumEtcd, KopsController, NodePort, Ssh};
use seatrial_network::kops::{Cluster, Firewall, aws, clusters, gce};
use seatrial_source::{File, InputError, parse_yaml};
use serde_json::Value;

use crate::support::{answer, documents, quoted, verdicts, ways, with_unknowns};

pub(crate) const LISTS: &str = "sshAccess: [192.0.2.0/24], kubernetesApiAccess: [198.51.100.0/24]";
const SUBNETS: &str =
    "subnets: [{name: in, type: Private, cidr: 10.1.0.0/24}, {name: out, type: Utility, cidr: 10.2.0.0/24}]";
const PLAIN: &[&str] = &["role: Master", "role: Node"];
const BASTION: &[&str] = &["role: Master", "role: Node", "role: Bastion"];

fn read(text: &str) -> Result<Vec<Cluster>, InputError> {
    let nodes: Vec<_> = documents(text).into_iter().map(with_unknowns).collect();
    clusters(&Vec::from_iter(&nodes))
}

fn manifest(version: &str, spec: &str, groups: &[&str]) -> String {
    let head = format!("apiVersion: kops.k8s.io/{version}");
    let groups = groups.iter().map(|group| format!("---\n{head}\nkind: InstanceGroup\nspec: {{{group}}}\n"));
    format!("{head}\nkind: Cluster\nmetadata: {{name: a.test}}\nspec: {{{spec}}}\n{}", String::from_iter(groups))
}

fn with_groups(cloud: &str, spec: &str, groups: &[&str]) -> Cluster {
    read(&manifest("v1alpha2", &format!("cloudProvider: {cloud}, {spec}"), groups)).unwrap().remove(0)
}

pub(crate) fn cluster(cloud: &str, spec: &str) -> Cluster {
    with_groups(cloud, spec, PLAIN)
}

fn on_gce(cluster: &Cluster) -> &[gce::Rule] {
    if let Firewall::Gce(rules) = &cluster.firewall { rules } else { panic!("not on GCE") }
}

fn on_aws(cluster: &Cluster) -> &[aws::Rule] {
    if let Firewall::Aws(rules) = &cluster.firewall { rules } else { panic!("not on AWS") }
}

fn gce_rule<'a>(cluster: &'a Cluster, id: &str) -> Option<&'a gce::Rule> {
    on_gce(cluster).iter().find(|rule| rule.id == id)
}

fn aws_names(cluster: &Cluster) -> Vec<&str> {
    on_aws(cluster).iter().map(|rule| rule.name.as_str()).collect()
}

#[test]
#[ignore = "needs SEATRIAL_CORPUS"]
fn the_rules_equal_those_that_kops_writes() {
    let root = seatrial_testkit::corpus("kops");
    let cases = std::fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let (mut compared, mut external_rules) = (0, 0);
    for case in cases {
        let text = |name| std::fs::read_to_string(case.join(name)).unwrap();
        let expected: Value = serde_json::from_str(&text("expected.json")).unwrap();
        let cluster = read(&text("cluster.yaml")).unwrap().remove(0);
        let ours: Vec<(Value, bool)> = match &cluster.firewall {
            Firewall::Gce(rules) => rules.iter().map(|rule| (rule.to_json(), rule.external)).collect(),
            _ => on_aws(&cluster)
                .iter()
                .map(|rule| (rule.to_json(), !matches!(rule.source, aws::Peer::SecurityGroup(_))))
                .collect(),
        };
        let mut theirs = Vec::new();
        for mut rule in expected["rules"].as_array().unwrap().clone() {
            let fields = rule.as_object_mut().unwrap();
            fields.remove("id");
            let is_external = match fields.remove("builder") {
                Some(builder) => builder != "firewall",
                None => rule["source_security_group"].is_null(),
            };
            // Of kOps' rules between its own groups, those of a load balancer or a bastion are modelled.
            let name = rule["name"].as_str().unwrap();
            if is_external
                || ["elb-", "-elb", "from-bastion-", "-cp", "node-to-master-", "lb-health"]
                    .iter()
                    .any(|part| name.contains(part))
            {
                assert!(ours.contains(&(rule.clone(), is_external)), "{}: missing {rule}", case.display());
            }
            external_rules += usize::from(is_external);
            theirs.push((rule, is_external));
        }
        for rule in &ours {
            assert!(theirs.contains(rule), "{}: extra {rule:?}", case.display());
            assert_eq!(ours.iter().filter(|other| *other == rule).count(), 1, "{rule:?}");
        }
        let is_mild = |verdict: &String| verdict.starts_with("Warning") || verdict.starts_with("Note");
        assert!(verdicts(&cluster.exposure.faults).iter().all(is_mild), "{:?}", cluster.exposure.faults);
        compared += 1;
    }
    assert_eq!((compared, external_rules), (24, 180));
}

#[test]
fn the_api_list_also_opens_the_controller_and_ciliums_etcd_on_gce_alone() {
    let spec = |networking: &str, etcd: &str| {
        format!(
            "{LISTS}, api: {{loadBalancer: {{}}}}, topology: {{dns: {{type: None}}}}, networking: {{{networking}}}, etcdClusters: [{{name: {etcd}}}]"
        )
    };
    let both = spec("cilium: {etcdManaged: true}", "cilium");
    let (gce, aws) = (cluster("gce", &both), cluster("aws", &both));
    assert_eq!(
        ways(&gce.exposure)[3..],
        ["198.51.100.0/24 kops-controller tcp/3988", "198.51.100.0/24 cilium-etcd tcp/4003"]
    );
    assert_eq!(answer(&aws.exposure, "198.51.100.1", KopsController), "blocked");
    assert!(aws_names(&aws).ends_with(&[
        "kops-controller-elb-to-cp",
        "etcd-cilium-elb-to-cp",
        "icmp-pmtu-cp-to-elb",
        "node-to-elb"
    ]));
    assert!(
        !aws_names(&cluster("aws", &spec("cilium: {etcdManaged: false}", "main"))).contains(&"etcd-cilium-elb-to-cp")
    );
    for partly in [spec("cilium: {}", "main"), spec("calico: {}", "cilium")] {
        assert_eq!(answer(&cluster("gce", &partly).exposure, "198.51.100.1", CiliumEtcd), "blocked");
    }
    let calico = cluster("gce", &spec("calico: {}", "main"));
    assert_eq!(gce_rule(&calico, "node-to-master").unwrap().allow[9..], ["ipip", "tcp:179"]);
}

#[test]
fn a_private_subnet_brings_a_load_balancer_unless_dns_is_asked_for() {
    for (api, groups, wanted) in [
        ("{}", ["role: Master, subnets: [in]", "role: Node"], true),
        ("{dns: {}}", ["role: Master, subnets: [in]", "role: Node"], false),
        ("{}", ["role: Master, subnets: [out]", "role: Node, subnets: [in]"], false),
        ("{}", ["role: Master, subnets: [in]", "role: APIServer, subnets: [out]"], false),
        ("{}", ["role: Master, subnets: [out]", "role: APIServer, subnets: [in]"], true),
    ] {
        let cluster = with_groups("gce", &format!("{SUBNETS}, api: {api}"), &groups);
        assert_eq!(gce_rule(&cluster, "https-api").is_some(), wanted, "{api} {groups:?}");
        assert_eq!(gce_rule(&cluster, "kubernetes-master-https").is_some(), !wanted);
    }
}

#[test]
fn an_internal_load_balancer_keeps_the_internet_out_unless_a_vm_is_public() {
    for (cloud, kind, subnets, is_open) in [
        ("aws", "Internal", "out", false),
        ("aws", "Public", "in", true),
        ("gce", "Internal", "in", false),
        ("gce", "Internal", "in, out", true),
        ("gce", "Internal", "", true),
        ("gce", "Public", "in", true),
    ] {
        let spec = format!(
            "{SUBNETS}, sshAccess: [10.0.0.0/8], kubernetesApiAccess: [0.0.0.0/0], api: {{loadBalancer: {{type: {kind}}}}}"
        );
        let exposure =
            with_groups(cloud, &spec, &[&format!("role: Master, subnets: [{subnets}]"), "role: Node"]).exposure;
        assert_eq!(answer(&exposure, "203.0.113.9", Api) != "blocked", is_open, "{cloud} {kind} {subnets}");
        assert_ne!(answer(&exposure, "10.9.9.9", Api), "blocked");
        assert_eq!(answer(&exposure, "fd00::1", Api), "blocked");
        assert_eq!(
            verdicts(&exposure.faults),
            [if is_open { "Warning api-open-to-world" } else { "Note api-open-to-world" }]
        );
    }
    let listed = cluster("aws", &format!("{LISTS}, api: {{loadBalancer: {{type: Internal}}}}"));
    assert_ne!(answer(&listed.exposure, "198.51.100.1", Api), "blocked");
}

#[test]
fn a_faulty_entry_is_reported_in_kops_words_and_is_never_taken_to_apply() {
    for (entry, verdict, note) in [
        (
            "192.0.2.1/24",
            "Invalid invalid-cidr",
            "spec.nodePortAccess[1]: Invalid value: \"192.0.2.1/24\": Network contains bits",
        ),
        ("pl-1", "Invalid invalid-cidr", "Prefix List ID only supported for AWS"),
        ("::ffff:192.0.2.0/120", "Error cidr-refused-later", ""),
    ] {
        let exposure = cluster("gce", &format!("{LISTS}, nodePortAccess: [10.0.0.0/8, '{entry}']")).exposure;
        assert_eq!(verdicts(&exposure.faults), [verdict]);
        assert!(exposure.faults[0].note.clone().unwrap_or_default().contains(note), "{:?}", exposure.faults);
        assert_eq!(answer(&exposure, "192.0.2.1", NodePort), "unknown: unknown");
    }
}

#[test]
fn the_world_is_found_however_it_is_written() {
    for (list, whom, widest) in [
        ("'::/0', 10.0.0.0/8, 0.0.0.0/0", "every address", "0.0.0.0/0"),
        ("'::/1', 192.0.0.0/2, 0.0.0.0/1, 128.0.0.0/2", "every IPv4 address", "0.0.0.0/1"),
        ("'::/0'", "every IPv6 address", "'::/0'"),
    ] {
        let faults = cluster("gce", &format!("kubernetesApiAccess: [10.0.0.0/8], sshAccess: [{list}]")).exposure.faults;
        assert_eq!(verdicts(&faults), ["Warning ssh-open-to-world"]);
        assert_eq!((faults[0].message.clone(), quoted(&faults[0])), (format!("SSH is open to {whom}"), widest));
    }
}

#[test]
fn both_api_versions_give_the_same_rules() {
    let common =
        "sshAccess: [192.0.2.0/24], kubeAPIServer: {serviceNodePortRange: 28000+99}, nodePortAccess: [10.0.0.0/8]";
    for cloud in ["gce", "aws"] {
        let old = format!(
            "{common}, {SUBNETS}, kubernetesApiAccess: [198.51.100.0/24], podCIDR: 10.4.0.0/14, networking: {{gce: {{}}}}, \
             topology: {{dns: {{type: None}}, bastion: {{loadBalancer: {{type: Internal}}}}}}"
        );
        let new = format!(
            "{common}, cloudProvider: {{{cloud}: {{}}}}, api: {{access: [198.51.100.0/24]}}, networking: {{{SUBNETS}, gcp: {{}}, \
             podCIDR: 10.4.0.0/14, topology: {{dns: None, bastion: {{loadBalancer: {{type: Internal}}}}}}}}"
        );
        let old = with_groups(cloud, &old, &["role: Master, subnets: [in]", "role: Node", "role: Bastion"]);
        let new =
            read(&manifest("v1alpha3", &new, &["role: ControlPlane, subnets: [in]", "role: Node", "role: Bastion"]))
                .unwrap()
                .remove(0);
        assert_eq!(old.firewall, new.firewall);
        assert!(new.exposure.faults.is_empty() && ways(&new.exposure).iter().any(|way| way.ends_with("/28000-28099")));
    }
}

#[test]
fn a_list_in_the_wrong_place_is_reported() {
    for stray in [
        "api: {access: [10.0.0.0/8]}",
        "kubernetesAPIAccess: [10.0.0.0/8]",
        "nodePortsAcess: [10.0.0.0/8]",
        "topology: {sshAccess: [10.0.0.0/8]}",
    ] {
        assert_eq!(
            verdicts(&cluster("aws", &format!("{LISTS}, {stray}")).exposure.faults),
            ["Error ignored-allow-list"],
            "{stray}"
        );
    }
    assert!(cluster("aws", &format!("{LISTS}, api: {{access: []}}, nodePortAccess: null")).exposure.faults.is_empty());
}

#[test]
fn groups_go_to_the_cluster_that_they_name() {
    let bastion = "apiVersion: kops/v1alpha2\nkind: InstanceGroup\nmetadata: {labels: {kops.k8s.io/cluster: b.test}}\nspec: {role: Bastion}";
    let first = manifest("v1alpha2", &format!("cloudProvider: gce, {LISTS}"), &[]);
    let foreign = "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster";
    let both = read(&[&first, &first.replace("a.test", "b.test"), bastion, foreign].join("\n---\n")).unwrap();
    assert_eq!(
        Vec::from_iter(both.iter().map(|one| gce_rule(one, "ssh-external-to-bastion").is_some())),
        [false, true]
    );
    assert_eq!(verdicts(&both[0].exposure.faults), ["Note instance-groups-assumed"]);
}

#[test]
fn of_two_clusters_with_one_name_a_group_goes_to_the_nearer() {
    let cluster = manifest("v1alpha2", "cloudProvider: gce", &[]);
    let bastion = "apiVersion: kops/v1alpha2\nkind: InstanceGroup\nspec: {role: Bastion}";
    let files = [
        ("env/dev/cluster.yaml", cluster.as_str()),
        ("env/prod/cluster.yaml", &cluster),
        ("env/prod/groups/ssh.yaml", bastion),
    ];
    let nodes = files.map(|(name, text)| parse_yaml(&File::new(name, text)).unwrap().remove(0));
    let both = clusters(&nodes.each_ref()).unwrap();
    assert_eq!(
        Vec::from_iter(both.iter().map(|one| gce_rule(one, "ssh-external-to-bastion").is_some())),
        [false, true]
    );
}

#[test]
fn what_is_unknown_or_not_modelled_cannot_be_told() {
    for (cloud, spec) in
        [("openstack", LISTS), ("aws", "sshAccess: ['?']"), ("gce", "api: '?'"), ("gce", "api: {dns: '?'}")]
    {
        let cluster = cluster(cloud, spec);
        assert_eq!(cluster.firewall, Firewall::Unknown);
        assert_eq!(verdicts(&cluster.exposure.faults), ["Unknown unknown-exposure"]);
        assert_eq!(answer(&cluster.exposure, "192.0.2.1", Ssh), "unknown: unknown");
        assert!(ways(&cluster.exposure).contains(&"unknown nodeport tcp/0-65535".to_owned()));
    }
}

#[test]
fn malformed_settings_are_bad_input() {
    let range = |text| {
        format!("cloudProvider: aws, nodePortAccess: [10.0.0.0/8], kubeAPIServer: {{serviceNodePortRange: '{text}'}}")
    };
    for (version, spec, message) in [
        ("v1alpha1", "cloudProvider: aws", "v1alpha2 or v1alpha3"),
        ("v1alpha2", "", "one cloud"),
        ("v1alpha3", "cloudProvider: aws", "{aws: {}}"),
        ("v1alpha2", "cloudProvider: {aws: {}}", "must be a string, not an object"),
        ("v1alpha2", "cloudProvider: aws, sshAccess: 10.0.0.0/8", "`spec.sshAccess` must be a list, not a string"),
        ("v1alpha2", "cloudProvider: aws, sshAccess: [10]", "not a number"),
        ("v1alpha2", "cloudProvider: aws, api: []", "must be an object"),
        (
            "v1alpha2",
            "cloudProvider: aws, api: {loadBalancer: {type: public}}",
            "one of Public, Internal, not `public`",
        ),
        ("v1alpha2", &range("9-8"), "no range of ports"),
        ("v1alpha2", &range("65535+1"), "no range of ports"),
    ] {
        let error = read(&manifest(version, spec, PLAIN)).unwrap_err();
        assert!(error.message.contains(message) && error.span.is_some(), "{spec}: {error}");
    }
    assert!(
        read(&manifest("v1alpha2", "cloudProvider: aws", &["role: Worker"])).unwrap_err().message.contains("`Worker`")
    );
    let one_port = read(&manifest("v1alpha2", &range("30080"), PLAIN)).unwrap().remove(0);
    assert_eq!(ways(&one_port.exposure), ["10.0.0.0/8 nodeport tcp/30080", "10.0.0.0/8 nodeport udp/30080"]);
}
