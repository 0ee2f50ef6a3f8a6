//! What holds for generated workloads, in every release.

use std::sync::Arc;

use futures::executor::block_on;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use seatrial_gate::controller::{Release, least, trace};
use seatrial_provision::controller::{Controller, Event, Fields, Settings};
use seatrial_provision::port::cluster::Kind;
use seatrial_provision::port::{Aws, Location};
use seatrial_provision::{embedded, surroundings};
use seatrial_report::Severity;
use serde_json::{Value, json};

use super::{checked, controller, inputs, policy};

const INGRESS: &[(&str, &str)] = &[
    ("scheme", "internet-facing"),
    ("target-type", "ip"),
    ("group.name", "shared"),
    ("tags", "team=shop"),
    ("inbound-cidrs", "198.51.100.0/24, 203.0.113.7/24"),
    ("listen-ports", r#"[{"HTTP": 80}, {"HTTP": 8080}]"#),
    ("backend-protocol", "HTTPS"),
    ("healthcheck-port", "9000"),
    ("load-balancer-attributes", "idle_timeout.timeout_seconds=90"),
    ("target-group-attributes", "deregistration_delay.timeout_seconds=5"),
];

/// These name something in the account, which only `check` and `trace` take to exist.
const NAMING: &[(&str, &str)] = &[
    ("listen-ports", r#"[{"HTTP": 80}, {"HTTPS": 443}]"#),
    ("wafv2-acl-arn", "arn:aws:wafv2:us-east-1:123456789012:regional/webacl/shop/1"),
    ("shield-advanced-protection", "true"),
    ("subnets", "subnet-1,subnet-2"),
];

const SERVICE: &[(&str, &str)] = &[
    ("internal", "true"),
    ("proxy-protocol", "*"),
    ("additional-resource-tags", "team=edge"),
    ("cross-zone-load-balancing-enabled", "true"),
    ("healthcheck-protocol", "HTTP"),
];

fn service(name: &str, kind: &str, annotations: Value, ports: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "annotations": annotations});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"type": kind, "selector": {"app": name}, "ports": ports}})
}

fn annotations(prefix: &str, pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(name, value)| (format!("{prefix}{name}"), *value)).collect()
}

/// One or two Ingresses with up to three paths over two Services, and perhaps an NLB.
fn workloads(naming: &'static [(&'static str, &'static str)]) -> impl Strategy<Value = Vec<Value>> {
    let paths = prop::collection::vec((0..2usize, select(&["Prefix", "Exact", "ImplementationSpecific"][..])), 1..4);
    let balancer = prop::option::of((subsequence(SERVICE, 0..=3), select(&["TCP", "UDP"][..])));
    (subsequence(INGRESS, 0..=5), subsequence(naming, 0..=naming.len()), prop::collection::vec(paths, 1..3), balancer).prop_map(
        |(own, named, ingresses, balancer)| {
            let backend = |index| service(&format!("app-{index}"), "NodePort", json!({}), json!([{"port": 80, "targetPort": 8080 + index}]));
            let mut objects: Vec<_> = (0..2).map(backend).collect();
            for (index, paths) in ingresses.into_iter().enumerate() {
                let path = |(number, (backend, kind))| {
                    json!({"path": format!("/p{number}"), "pathType": kind, "backend": {"service": {"name": format!("app-{backend}"), "port": {"number": 80}}}})
                };
                let rule = json!({"host": format!("web-{index}.example.com"), "http": {"paths": paths.into_iter().enumerate().map(path).collect::<Value>()}});
                let annotations = annotations("alb.ingress.kubernetes.io/", &[&own[..], &named].concat());
                let metadata = json!({"name": format!("web-{index}"), "namespace": "shop", "annotations": annotations});
                let spec = json!({"ingressClassName": "alb", "rules": [rule]});
                objects.push(json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": spec}));
            }
            objects.extend(balancer.map(|(own, protocol)| {
                let annotations = annotations("service.beta.kubernetes.io/aws-load-balancer-", &[&own[..], &[("type", "nlb-ip")]].concat());
                service("edge", "LoadBalancer", annotations, json!([{"port": 53, "protocol": protocol}]))
            }));
            objects
        },
    )
}

fn release() -> impl Strategy<Value = String> {
    select(Release::all().map(|release| release.to_string()).collect::<Vec<_>>())
}

fn written(objects: &[Value]) -> seatrial_inputs::Repository {
    inputs(&objects.iter().map(|object| format!("---\n{object}\n")).collect::<String>())
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// All that the controller can leave in an account.
async fn contents(aws: &Aws) -> String {
    let balancers = aws.elbv2.describe_load_balancers(Default::default()).await.unwrap();
    let target_groups = aws.elbv2.describe_target_groups(Default::default()).await.unwrap();
    format!("{balancers:?} {target_groups:?} {:?}", aws.ec2.describe_security_groups(Default::default()).await.unwrap())
}

async fn create_and_delete(release: &str, objects: Vec<Value>) {
    let (aws, cluster) = (embedded::account(Location::default()), embedded::cluster());
    let mut around = surroundings::build(&aws, &*cluster, &Default::default()).await.unwrap();
    let settings = Settings::new(release.parse().unwrap(), "demo", &around.vpc_id, &[]).unwrap();
    let mut controller = Controller::start(settings, aws.clone(), Arc::clone(&cluster));
    let before = contents(&aws).await;
    for object in &objects {
        around.add_pod(&aws, &*cluster, &cluster.apply(object.clone()).await.unwrap()).await.unwrap();
    }
    assert_eq!(controller.settle().await.unwrap().into_iter().find(Event::is_warning), None);
    assert_ne!(contents(&aws).await, before);
    for object in &objects {
        cluster.delete(Kind::of(object), object.namespace(), object.name()).await.unwrap();
    }
    controller.settle().await.unwrap();
    assert_eq!(contents(&aws).await, before);
    for kind in [Kind::INGRESS, Kind::SERVICE, Kind::TARGET_GROUP_BINDING] {
        assert_eq!(cluster.list(kind, None).await.unwrap(), []);
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_second_pass_writes_nothing(release in release(), objects in workloads(NAMING)) {
        let steps = trace(&[written(&objects).merged(), written(&objects).merged()], &controller(&release)).unwrap().steps;
        assert!(!steps.iter().flat_map(|step| &step.events).any(Event::is_warning) && !steps[1].calls.is_empty());
        let reads = |action: &str| [":Describe", ":Get", ":List"].iter().any(|verb| action.contains(verb));
        assert_eq!(steps[1].calls.iter().map(|call| &call.action).find(|action| !reads(action)), None);
    }

    #[test]
    fn delete_leaves_nothing(release in release(), objects in workloads(&[])) {
        block_on(create_and_delete(&release, objects));
    }
}

/// Checks the least policy, and then without each of the actions that `taken` picks by number.
fn least_is_least(release: &str, inputs: &seatrial_inputs::Repository, taken: impl Fn(usize) -> bool) {
    let mut options = controller(release);
    options.subnets = None;
    options.cluster_name = Some("shop".into());
    let least = least(&inputs.merged(), &options).unwrap().policy;
    let is_clean = |document: &Value| {
        let mut options = options.clone();
        options.policies = policy(&document.to_string());
        checked(inputs, options).findings.iter().all(|finding| finding.severity == Severity::Note)
    };
    assert!(is_clean(&least), "{least:#}");
    let statements = least["Statement"].items().iter().enumerate();
    let actions = statements.flat_map(|(index, statement)| {
        (0..statement["Action"].items().len().max(1)).map(move |position| (index, position))
    });
    for (_, (index, position)) in actions.enumerate().filter(|(number, _)| taken(*number)) {
        let mut smaller = least.clone();
        match smaller["Statement"][index]["Action"].as_array_mut() {
            Some(actions) => drop(actions.remove(position)),
            None => drop(smaller["Statement"].as_array_mut().unwrap().remove(index)),
        }
        assert!(!is_clean(&smaller), "action {position} of {} is not needed", least["Statement"][index]);
    }
}

#[test]
fn the_least_policy_of_a_plain_ingress_needs_every_action() {
    least_is_least("3.5.0", &inputs(&super::ingress(&[])), |_| true);
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn the_least_policy_passes_and_has_no_action_to_spare(release in release(), objects in workloads(NAMING), first in 0..16usize) {
        least_is_least(&release, &written(&objects), |number| number % 16 == first);
    }
}
