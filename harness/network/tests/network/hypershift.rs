use seatrial_network::hypershift::{Hosted, clusters, update_fault};
use seatrial_network::service::ApiServer;
use seatrial_network::{Exposure, Target};
use seatrial_source::Node;
use serde_json::{Value, json};

use crate::support::{answer, quoted, verdicts, ways, with_unknowns, yaml};

const LIST: &str = "apiServer: {allowedCIDRBlocks: [198.51.100.0/24]}";
const LB: &str = "type: LoadBalancer";
const ROUTE: &str = "type: Route, route: {hostname: api.example.com}";
const ARO: &str = "azureAuthenticationConfig: {azureAuthenticationConfigType: ManagedIdentities}";

fn aws(access: &str) -> String {
    format!("type: AWS, aws: {{endpointAccess: {access}}}")
}

fn azure(settings: &str) -> String {
    format!("type: Azure, azure: {{{settings}}}")
}

fn text(version: &str, platform: &str, strategy: &str, networking: &str) -> String {
    format!(
        "apiVersion: hypershift.openshift.io/{version}\nkind: HostedCluster\nmetadata: {{name: a.b, namespace: clusters}}\n\
         spec:\n  platform: {{{platform}}}\n  networking: {{{networking}}}\n  services:\n  \
         - {{service: OAuthServer, servicePublishingStrategy: {{type: Route}}}}\n  \
         - {{service: APIServer, servicePublishingStrategy: {{{strategy}}}}}\n"
    )
}

fn hosted(version: &str, platform: &str, strategy: &str, networking: &str) -> Node {
    with_unknowns(yaml(&text(version, platform, strategy, networking)))
}

fn judged(node: &Node) -> (Vec<Value>, Exposure) {
    let cluster = clusters(&[node], ApiServer::default()).unwrap().remove(0);
    (cluster.services, cluster.exposure)
}

/// Each as `name type port`, with `*` if it has source ranges.
fn outline(services: &[Value]) -> String {
    let words = services.iter().map(|service| {
        let (spec, name) = (&service["spec"], &service["metadata"]["name"]);
        format!(
            "{name} {} {}{}",
            spec["type"],
            spec["ports"][0]["port"],
            spec.get("loadBalancerSourceRanges").map_or("", |_| "*")
        )
    });
    Vec::from_iter(words).join(", ").replace('"', "").replace("kube-apiserver", "api").replace("LoadBalancer", "LB")
}

#[test]
fn the_list_goes_to_the_public_service_and_never_to_the_private_one() {
    let strategy = "type: LoadBalancer, loadBalancer: {hostname: api.example.com}";
    let node = hosted(
        "v1alpha1",
        &aws("PublicAndPrivate"),
        strategy,
        "apiServer: {port: 1234, allowedCIDRBlocks: [192.0.2.4/24]}",
    );
    let (services, exposure) = judged(&node);
    let selector =
        json!({"app": "kube-apiserver", "hypershift.openshift.io/control-plane-component": "kube-apiserver"});
    let nlb = "service.beta.kubernetes.io/aws-load-balancer-type";
    assert_eq!(
        json!(services),
        json!([
            {
                "apiVersion": "v1", "kind": "Service",
                "metadata": {"name": "kube-apiserver", "namespace": "clusters-a-b", "annotations": {
                    nlb: "nlb", "external-dns.alpha.kubernetes.io/hostname": "api.example.com",
                }},
                "spec": {
                    "type": "LoadBalancer", "selector": selector, "loadBalancerSourceRanges": ["192.0.2.4/24"],
                    "ports": [{"protocol": "TCP", "port": 1234, "targetPort": 1234}],
                },
            },
            {
                "apiVersion": "v1", "kind": "Service",
                "metadata": {"name": "kube-apiserver-private", "namespace": "clusters-a-b", "annotations": {
                    nlb: "nlb", "service.beta.kubernetes.io/aws-load-balancer-internal": "true",
                }},
                "spec": {"type": "LoadBalancer", "selector": selector, "ports": [{"protocol": "TCP", "port": 6443, "targetPort": 6443}]},
            },
        ])
    );
    assert_eq!(ways(&exposure), ["192.0.2.0/24 api tcp/1234", "private network api tcp/6443 internal"]);
    assert_eq!(verdicts(&exposure.faults), ["Warning cidr-refused-when-strict"]);
    assert_eq!(exposure.object, "HostedCluster clusters/a.b");
    assert_eq!(answer(&exposure, "10.0.0.1", Target::Api), "Service kube-apiserver-private");
}

#[test]
fn today_each_platform_access_and_strategy_has_its_services() {
    let gcp = |access: &str| format!("type: GCP, gcp: {{endpointAccess: {access}}}");
    let private = "api-private LB 6443, private-router LB 443";
    // The last column is what lets in a client that is not listed.
    for (platform, strategy, expected, stranger) in [
        ("type: AWS", LB, "api LB 6443*", "blocked"),
        (&aws("PublicAndPrivate"), LB, &format!("api LB 6443*, {private}"), "blocked"),
        (&aws("Private"), LB, &format!("api ClusterIP 6443, {private}"), "blocked, ignored"),
        (&aws("Public"), ROUTE, "api ClusterIP 6443, router LB 443*", "blocked"),
        (&aws("PublicAndPrivate"), ROUTE, "api ClusterIP 6443, private-router LB 443, router LB 443*", "blocked"),
        (&aws("Private"), ROUTE, "api ClusterIP 6443, private-router LB 443", "blocked, ignored"),
        (&aws("Public"), "type: LoadBalancer, loadBalancer: {hostname: x}", "api LB 6443*", "blocked"),
        (&gcp("PublicAndPrivate"), LB, &format!("api LB 6443*, {private}"), "blocked"),
        ("type: GCP", ROUTE, "api ClusterIP 6443, private-router LB 443", "blocked, ignored"),
        ("type: IBMCloud", LB, "api LB 2040*", "blocked"),
        ("type: IBMCloud", ROUTE, "api ClusterIP 2040", "Route kube-apiserver, ignored"),
        ("type: KubeVirt", ROUTE, "api ClusterIP 6443, router LB 443*", "blocked"),
        ("type: Agent", "type: NodePort", "api NodePort 6443", "Service kube-apiserver, ignored"),
        ("type: Azure", LB, "apilb LB 7443*, api ClusterIP 6443", "blocked"),
        (
            &azure("topology: Private"),
            LB,
            "api ClusterIP 6443, api-private LB 7443, private-router LB 443",
            "blocked, ignored",
        ),
        (&azure(ARO), ROUTE, "api ClusterIP 6443", "blocked"),
        (&azure(ARO), LB, "apilb LB 7443, api ClusterIP 6443", "Service kube-apiserverlb, ignored"),
        (
            &azure(&format!("{ARO}, topology: Private")),
            ROUTE,
            "api ClusterIP 6443, private-router LB 443",
            "blocked, ignored",
        ),
        (
            &azure("private: {type: Swift}"),
            ROUTE,
            "api ClusterIP 6443, private-router ClusterIP 443",
            "Route kube-apiserver, ignored",
        ),
    ] {
        let (services, exposure) = judged(&hosted("v1beta1", platform, strategy, LIST));
        assert_eq!(outline(&services), expected, "{platform} {strategy}");
        let faults = verdicts(&exposure.faults);
        let ignored = if faults.contains(&"Error ignored-allow-list".to_owned()) { ", ignored" } else { "" };
        assert_eq!(answer(&exposure, "203.0.113.9", Target::Api) + ignored, stranger, "{platform} {strategy}");
        if stranger == "blocked" {
            assert!(
                faults.is_empty() && answer(&exposure, "198.51.100.9", Target::Api) != "blocked",
                "{platform} {strategy}"
            );
        }

        let (_, unlisted) = judged(&hosted("v1beta1", platform, strategy, ""));
        let is_private = stranger == "blocked, ignored";
        assert_eq!(verdicts(&unlisted.faults), Vec::from_iter((!is_private).then_some("Warning api-open-to-world")));
    }
}

#[test]
fn each_service_carries_its_clouds_annotations() {
    let (kind, inner, zones) = ("aws-type", "aws-internal", "aws-cross-zone-load-balancing-enabled aws-attributes");
    for (version, platform, strategy, expected) in [
        ("v1beta1", aws("Public"), LB, kind.into()),
        (
            "v1beta1",
            aws("PublicAndPrivate"),
            LB,
            format!("{kind} {zones}; {kind} {inner} {zones}; {kind} {inner} {zones}"),
        ),
        ("v1beta1", aws("Public"), ROUTE, format!("; {kind} aws-scheme")),
        ("v1beta1", aws("PublicAndPrivate"), ROUTE, format!("; {kind} {inner} {zones}; {kind} aws-scheme {zones}")),
        ("v1beta1", "type: GCP".into(), ROUTE, "; networking.gke.io/type".into()),
        ("v1beta1", azure("topology: Private"), LB, "; azure-internal; azure-internal".into()),
        ("v1beta1", azure(&format!("{ARO}, topology: Private")), ROUTE, "; ".into()),
        ("v1beta1", "type: None".into(), LB, String::new()),
        ("v1alpha1", azure("topology: Private"), LB, kind.into()),
        ("v1alpha1", aws("PublicAndPrivate"), ROUTE, format!("{kind}; {kind} {inner}")),
    ] {
        let (services, _) = judged(&hosted(version, &platform, strategy, ""));
        let names = |service: &Value| {
            let all = service["metadata"]["annotations"].as_object().into_iter().flat_map(|all| all.keys().cloned());
            Vec::from_iter(all).join(" ").replace("service.beta.kubernetes.io/", "").replace("load-balancer-", "")
        };
        assert_eq!(Vec::from_iter(services.iter().map(names)).join("; "), expected, "{version} {platform} {strategy}");
    }
}

#[test]
fn a_management_cluster_on_azure_moves_the_load_balancer() {
    let on_azure = |platform| {
        let annotation = "annotations: {hypershift.openshift.io/management-platform: Azure}, name:";
        let node = yaml(&text("v1beta1", platform, LB, LIST).replace("name:", annotation));
        let control_plane = Hosted::new(&node).unwrap().control_plane(None);
        outline(&judged(&yaml(&control_plane.to_string())).0)
    };
    assert_eq!(on_azure("type: KubeVirt"), "apilb LB 7443*, api ClusterIP 6443");
    assert_eq!(on_azure("type: None"), "apilb LB 7443*");
}

#[test]
fn today_a_public_route_needs_a_hostname() {
    let (services, exposure) = judged(&hosted("v1beta1", "type: AWS", "type: Route", LIST));
    assert_eq!(outline(&services), "api ClusterIP 6443");
    assert_eq!(verdicts(&exposure.faults), ["Warning invalid-strategy", "Error ignored-allow-list"]);
    assert_eq!(answer(&exposure, "203.0.113.9", Target::Api), "unknown: unknown");
    let (_, earlier) = judged(&hosted("v1alpha1", "type: AWS", "type: Route", ""));
    assert_eq!(answer(&earlier, "203.0.113.9", Target::Api), "Route kube-apiserver");
}

#[test]
fn a_node_port_is_where_the_api_is_open() {
    for (port, open) in [(30443, "30443"), (0, "30000-32767")] {
        let (services, exposure) =
            judged(&hosted("v1beta1", "type: None", &format!("type: NodePort, nodePort: {{port: {port}}}"), ""));
        assert_eq!(services[0]["spec"]["ports"][0]["nodePort"].as_u64().unwrap_or(0), port);
        assert_eq!(ways(&exposure)[0], format!("0.0.0.0/0 api tcp/{open}"));
    }
}

#[test]
fn in_2022_a_list_breaks_a_service_that_is_no_load_balancer() {
    for (access, strategy) in [("Public", "type: NodePort"), ("Public", ROUTE), ("Private", LB)] {
        let (_, exposure) = judged(&hosted("v1alpha1", &aws(access), strategy, LIST));
        assert_eq!(verdicts(&exposure.faults), ["Error invalid-service"]);
        assert!(exposure.faults[0].note.as_ref().unwrap().ends_with("may only be used when `type` is 'LoadBalancer'"));
        assert_eq!((quoted(&exposure.faults[0]), ways(&exposure).len()), ("allowedCIDRBlocks", 1));
        assert_eq!(answer(&exposure, "198.51.100.1", Target::Api), "unknown: unknown");
    }
}

#[test]
fn each_layer_has_its_say_on_the_list() {
    let many = |count: usize| Vec::from_iter((0..count).map(|n| format!("10.{}.{}.0/24", n / 256, n % 256))).join(", ");
    for (version, platform, list, expected) in [
        ("v1alpha1", "type: AWS", "'2001:db8::/32'", &["Invalid invalid-cidr"][..]),
        ("v1alpha1", "type: AWS", &format!("10.0.0.0/24, {}", many(501)), &[]),
        ("v1beta1", "type: AWS", &many(500), &[]),
        ("v1beta1", "type: AWS", &many(501), &["Invalid invalid-allow-list"]),
        ("v1beta1", "type: AWS", "10.0.0.0/8, 10.0.0.0/8", &["Invalid invalid-allow-list"]),
        ("v1beta1", "type: AWS", "10.0.0.1", &["Invalid invalid-cidr"]),
        (
            "v1beta1",
            "type: AWS",
            "010.0.0.0/8, 10.0.0.0/33",
            &["Error cidr-refused-later", "Warning cidr-refused-when-strict"],
        ),
        ("v1beta1", &azure(ARO), "010.0.0.0/8, 10.0.0.0/33", &["Error cidr-refused-later"]),
        ("v1beta1", "type: AWS", "'?'", &["Unknown unknown-exposure"]),
    ] {
        let strategy = if version == "v1beta1" { ROUTE } else { LB };
        let (_, exposure) =
            judged(&hosted(version, platform, strategy, &format!("apiServer: {{allowedCIDRBlocks: [{list}]}}")));
        assert_eq!(verdicts(&exposure.faults), expected, "{version} {list}");
        assert_eq!(answer(&exposure, "203.0.113.9", Target::Api) == "blocked", expected.is_empty());
    }
    let (_, stray) = judged(&hosted("v1beta1", "type: AWS", LB, "allowedCidrBlocks: [10.0.0.0/8]"));
    assert_eq!(verdicts(&stray.faults), ["Error ignored-allow-list", "Warning api-open-to-world"]);
    let (_, s3) = judged(&hosted("v1beta1", "type: AWS", "type: S3", LIST));
    assert_eq!(s3.faults[0].note.as_deref(), Some("invalid publishing strategy for Kube API server service: S3"));
}

#[test]
fn the_control_plane_holds_the_list_where_its_version_keeps_it() {
    let settings = "apiServer: {port: 7000, allowedCIDRBlocks: [198.51.100.0/24]}";
    for (version, pointer) in
        [("v1alpha1", "/spec/apiAllowedCIDRBlocks"), ("v1beta1", "/spec/networking/apiServer/allowedCIDRBlocks")]
    {
        let node = hosted(version, &aws("PublicAndPrivate"), LB, settings);
        let cluster = Hosted::new(&node).unwrap();
        let control_plane = cluster.control_plane(None);
        assert_eq!(
            (cluster.namespace(), control_plane.pointer(pointer)),
            ("clusters-a-b", Some(&json!(["198.51.100.0/24"])))
        );
        assert_eq!(judged(&yaml(&control_plane.to_string())).0, judged(&node).0);

        for (networking, stays) in [("apiServer: {}", false), ("apiServer: null", version == "v1alpha1")] {
            let next =
                Hosted::new(&hosted(version, "type: AWS", LB, networking)).unwrap().control_plane(Some(&control_plane));
            assert_eq!(next.pointer(pointer).is_some(), stays, "{version} {networking}");
        }
    }
}

#[test]
fn a_pass_starts_from_the_services_that_exist() {
    let after = |platform: &str, from: &str, to: &str| {
        let (existing, _) = judged(&hosted("v1beta1", platform, from, LIST));
        let pass = Hosted::new(&hosted("v1beta1", platform, to, "")).unwrap().services(&existing).unwrap();
        format!("{} {:?}", outline(&pass.write), pass.delete)
    };
    assert_eq!(after("type: AWS", ROUTE, ROUTE), "api ClusterIP 6443, router LB 443 []");
    assert_eq!(after("type: AWS", ROUTE, LB), "api LB 6443 [\"router\"]");
    assert_eq!(after("type: IBMCloud", "type: NodePort", ROUTE), "api NodePort 2040 []");
    assert_eq!(after("type: IBMCloud", ROUTE, ROUTE), "api ClusterIP 2040 []");
    assert_eq!(after("type: None", "type: NodePort", "type: Route"), "api ClusterIP 6443 []");
}

#[test]
fn some_updates_do_not_take_effect() {
    for (version, before, access, after, expected) in [
        ("v1alpha1", LIST, "Public", "", Some("stays in force")),
        ("v1alpha1", LIST, "Public", "apiServer: {allowedCIDRBlocks: []}", None),
        ("v1alpha1", LIST, "Private", LIST, None),
        ("v1beta1", LIST, "Public", "", None),
        ("v1beta1", LIST, "Public", LIST, None),
        ("v1beta1", LIST, "Private", "", Some("should stall")),
        ("v1beta1", "", "Private", "", None),
    ] {
        let nodes = [&hosted(version, &aws("Public"), LB, before), &hosted(version, &aws(access), LB, after)];
        let sides = clusters(&nodes, ApiServer::default()).unwrap();
        let message = update_fault(&sides[0], &sides[1]).map(|fault| fault.message);
        assert_eq!(message.is_some(), expected.is_some(), "{version} {access} {after}");
        assert!(message.unwrap_or_default().contains(expected.unwrap_or_default()));
    }
}

#[test]
fn malformed_settings_are_bad_input_and_other_objects_are_passed_over() {
    let good = text("v1beta1", "type: AWS", LB, LIST);
    for (from, to, message) in [
        ("v1beta1", "v2", "`apiVersion` must be one of"),
        ("name: a.b, ", "", "needs `metadata.name`"),
        ("type: AWS", "type: aws", "`spec.platform.type` must be one of"),
        ("APIServer", "Ignition", "no `servicePublishingStrategy`"),
        ("apiServer: {", "apiServer: {port: 70000, ", "must be a port number"),
    ] {
        let node = yaml(&good.replace(from, to));
        assert!(clusters(&[&node], ApiServer::default()).unwrap_err().message.contains(message), "{to}");
        assert!(Hosted::new(&node).unwrap_err().message.contains(message));
    }
    let others = [yaml(&good.replace("HostedCluster", "NodePool")), yaml(&good.replace("hypershift.", "other."))];
    assert!(clusters(&others.each_ref(), ApiServer::default()).unwrap().is_empty());
    assert_eq!(Hosted::new(&yaml(&good.replace(", namespace: clusters", ""))).unwrap().namespace(), "default-a-b");
}
