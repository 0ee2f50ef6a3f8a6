//! Against what real servers were seen to hold and to answer.

use rstest::rstest;
use seatrial_rbac::{Authorizer, Object, Rejection, User, Version, Write, compare};
use seatrial_source::{File, Node};
use seatrial_testkit::corpus;
use serde_json::{Value, json};

use crate::read;

#[test]
#[ignore = "needs SEATRIAL_CORPUS"]
fn observed_requests_get_the_same_outcome_and_text() {
    let path = corpus("rbac/kubernetes/1.34.3/observed-requests.json");
    let scenarios: Vec<Value> = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut compared = 0;
    for scenario in &scenarios {
        let mut cluster = Authorizer::new(Version::default());
        let objects = scenario["objects"].as_array().unwrap();
        objects.iter().for_each(|object| cluster.insert(Object::from_json(object, "").unwrap().unwrap()).unwrap());
        for seen in scenario["requests"].as_array().unwrap() {
            let status = seen["status"].as_u64().unwrap();
            let is_rbac_write = seen["path"].as_str().unwrap().starts_with("/apis/rbac.");
            // Any other 404 comes from storage, after the request was authorized.
            let is_refusal = matches!(status, 401 | 403 | 422) || (status == 404 && is_rbac_write);
            let expected = is_refusal.then(|| (status, seen["message"].as_str().unwrap().to_owned()));
            assert_eq!(simulate(cluster.clone(), objects, seen), expected, "{}: {seen}", scenario["title"]);
            compared += 1;
        }
    }
    assert_eq!(compared, 63);
}

fn simulate(mut cluster: Authorizer, objects: &[Value], seen: &Value) -> Option<(u64, String)> {
    let text = |key: &str| seen[key].as_str().unwrap_or_default();
    let user = match text("user") {
        "invalid-token" => None,
        "root" => Some(User::authenticated("root", ["system:masters"])),
        name => Some(User::authenticated(name, None::<String>)),
    };
    let request = crate::http::from_http(text("method"), text("path"));
    let mut body = seen["body"].clone();
    let how = match (text("content_type"), request.verb.as_str()) {
        ("application/apply-patch+yaml", _) => Some(Write::ApplyNew),
        ("application/merge-patch+json", _) => {
            body = objects.iter().find(|object| object["kind"] == "RoleBinding").unwrap().clone();
            body["roleRef"]["name"] = seen["body"]["roleRef"]["name"].clone();
            Some(Write::Patch)
        }
        (_, "create") if request.subresource.is_empty() && body["kind"].is_string() => Some(Write::Create),
        _ => None,
    };
    let node = Node::from_json(&body, &File::new("", "").span(0..0));
    let outcome = match (user, how) {
        (None, _) => Err(seatrial_rbac::Refusal::unauthorized().into()),
        (Some(user), Some(how)) => cluster.write(&user, &node, &request.namespace, how),
        (Some(user), None) => cluster.authorize(&user, &request),
    };
    outcome.err().map(|rejection| match rejection {
        Rejection::Refused(refusal) => (refusal.status.into(), refusal.message),
        Rejection::Unknown(doubt) => panic!("{}", doubt.reason),
    })
}

fn items(path: &std::path::Path) -> Vec<Node> {
    read(path)
        .into_iter()
        .flat_map(|node| node.get("items").and_then(Node::as_list).map_or(vec![node.clone()], <[Node]>::to_vec))
        .collect()
}

#[rstest]
#[ignore = "needs SEATRIAL_CORPUS"]
fn admin_edit_and_view_aggregate_as_on_a_server(#[values("1.29.4", "1.34.3")] version: &str) {
    let path = corpus(&format!("rbac/kubernetes/{version}/aggregated-expected.yaml"));
    let fresh = Authorizer::new(version.parse().unwrap());
    let (mut settled, mut emptied) = (fresh.clone(), fresh.clone());
    let roles = items(&path);
    assert_eq!(roles.len(), 3);
    for role in roles {
        let mut role = role.to_json().unwrap();
        role["aggregationRule"] = Value::Null;
        settled.insert(Object::from_json(&role, "").unwrap().unwrap()).unwrap();
        role["rules"] = json!([]);
        emptied.insert(Object::from_json(&role, "").unwrap().unwrap()).unwrap();
    }
    let changes = compare(&fresh, &settled);
    assert!(changes.gained.is_empty() && changes.lost.is_empty() && changes.doubts.is_empty(), "{changes:#?}");
    assert!(compare(&fresh, &emptied).lost.len() > 100, "the comparison sees these roles");
}

#[rstest]
#[ignore = "needs SEATRIAL_CORPUS"]
fn the_bootstrap_policy_is_what_a_server_holds(#[values("1.29.4", "1.34.3")] version: &str) {
    let folder = corpus(&format!("rbac/kubernetes/{version}"));
    let files = ["cluster-roles", "cluster-role-bindings", "namespace-roles", "namespace-role-bindings"];
    let nodes: Vec<Node> = files.iter().flat_map(|name| items(&folder.join(format!("{name}.yaml")))).collect();
    let loaded = Authorizer::load(version.parse().unwrap(), &nodes, None).unwrap();
    assert!(loaded.objects.len() > 100 && loaded.refused.is_empty());
    assert_eq!(loaded.lints(), []);
    let changes = compare(&Authorizer::new(version.parse().unwrap()), &loaded.authorizer);
    assert!(changes.gained.is_empty() && changes.lost.is_empty() && changes.doubts.is_empty(), "{changes:#?}");
}

/// Each changed resource once, and the number of single rights.
fn project(name: &str, old: &str, new: &str) -> [(Vec<String>, usize); 2] {
    let folder = corpus(&format!("rbac/{name}"));
    let side =
        |version| Authorizer::load(Version::default(), &read(&folder.join(format!("{version}.yaml"))), None).unwrap();
    let (old, new) = (side(old), side(new));
    assert!(old.refused.is_empty() && new.refused.is_empty() && !new.objects.is_empty());
    let changes = compare(&old.authorizer, &new.authorizer);
    assert_eq!(changes.doubts, []);
    [changes.gained, changes.lost].map(|changes| {
        let targets: std::collections::BTreeSet<_> = changes.iter().map(|change| change.target.clone()).collect();
        (targets.into_iter().collect(), changes.iter().map(|change| change.verbs.len()).sum())
    })
}

#[rstest]
#[case("cert-manager", "v1.20.0", "v1.21.0",
    &["clusterissuers.cert-manager.io/finalizers", "issuers.cert-manager.io/finalizers"],
    &["challenges.acme.cert-manager.io", "orders.acme.cert-manager.io", "serviceaccounts/token"])]
#[case("ingress-nginx", "v1.2.1", "v1.3.0", &["leases.coordination.k8s.io"], &[])]
#[case("ingress-nginx", "v1.14.0", "v1.15.0", &[], &[])]
#[case("external-dns", "chart-1.17.0", "chart-1.18.0", &["endpointslices.discovery.k8s.io"], &["endpoints"])]
#[case("external-dns", "v0.21.0", "v0.22.0", &[], &[])]
#[case("argo-cd", "v3.4.0", "v3.5.0", &[], &[])]
#[case("aws-load-balancer-controller", "v3.4.0", "v3.5.0", &[], &[])]
#[ignore = "needs SEATRIAL_CORPUS"]
fn finds_what_a_release_changed(
    #[case] name: &str,
    #[case] old: &str,
    #[case] new: &str,
    #[case] gains: &[&str],
    #[case] losses: &[&str],
) {
    let [(gained, _), (lost, _)] = project(name, old, new);
    assert_eq!(gained, gains);
    assert_eq!(lost, losses);
}

#[test]
#[ignore = "needs SEATRIAL_CORPUS"]
fn karpenter_gains_fifteen_rights() {
    let [(gained, count), (lost, _)] = project("karpenter", "v1.13.0", "v1.14.0");
    assert_eq!((count, lost.len()), (15, 0), "{gained:?}");
    assert!(
        gained.contains(&"podtemplates".to_owned())
            && gained.iter().any(|target| target.starts_with("capacitybuffers."))
    );
}
