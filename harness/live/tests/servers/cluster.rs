//! The cluster port on kube-apiserver.

use std::sync::Arc;

use seatrial_live::Servers;
use seatrial_provision::port::PortError;
use seatrial_provision::port::cluster::{Claims, Cluster, Kind, User};
use serde_json::{Value, json};

use crate::start;

const RBAC: &str = "rbac.authorization.k8s.io/v1";
const CLUSTER_ROLE: Kind = Kind::new(RBAC, "ClusterRole");
const WIDGET: Kind = Kind::new("example.com/v1", "Widget");

fn object(kind: Kind<'_>, namespace: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = kind.api_version.into();
    fields["kind"] = kind.kind.into();
    fields["metadata"]["name"] = name.into();
    if !namespace.is_empty() {
        fields["metadata"]["namespace"] = namespace.into();
    }
    fields
}

fn ann(cluster: &Arc<dyn Cluster>) -> Arc<dyn Cluster> {
    cluster.acting_as(&User { name: "ann".into(), groups: vec![] }).unwrap()
}

/// Uses fixed names for everything that a scenario may leave behind, and fails if any of it is there already.
async fn scenario(cluster: &Arc<dyn Cluster>) {
    for kind in [Kind::CONFIG_MAP, Kind::SERVICE, Kind::NAMESPACE, Kind::INGRESS_CLASS, WIDGET] {
        assert_eq!(cluster.list(kind, None).await.unwrap(), [], "{}", kind.kind);
    }
    assert_eq!(cluster.get(Kind::NAMESPACE, "", "shop").await.unwrap(), None);
    assert_eq!(ann(cluster).list(Kind::CONFIG_MAP, Some("shop")).await.unwrap_err().code(), Some("Forbidden"));

    let definition = json!({ "spec": {
        "group": "example.com", "scope": "Namespaced", "names": { "kind": "Widget", "plural": "widgets" },
        "versions": [{ "name": "v1", "served": true, "storage": true, "schema": { "openAPIV3Schema": { "type": "object" } } }],
    }});
    let binding = json!({
        "roleRef": { "kind": "ClusterRole", "name": "view" },
        "subjects": [{ "kind": "Group", "name": "system:authenticated" }],
    });
    let held = json!({ "metadata": { "finalizers": ["example.com/hold"] }, "data": { "colour": "red" } });
    for created in [
        object(Kind::NAMESPACE, "", "shop", json!({})),
        object(Kind::CONFIG_MAP, "shop", "web", held),
        object(
            Kind::POD,
            "shop",
            "web",
            json!({ "spec": { "nodeName": "n", "containers": [{ "name": "c", "image": "i" }] } }),
        ),
        object(Kind::INGRESS_CLASS, "", "alb", json!({ "spec": { "controller": "ingress.k8s.aws/alb" } })),
        object(Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition"), "", "widgets.example.com", definition),
        object(WIDGET, "shop", "web", json!({})),
        object(Kind::new(RBAC, "ClusterRoleBinding"), "", "everyone", binding),
        object(Kind::new("v1", "ServiceAccount"), "kube-system", "controller", json!({})),
    ] {
        cluster.create(created).await.unwrap();
    }

    let seen = ann(cluster).list(Kind::CONFIG_MAP, Some("shop")).await.unwrap();
    let seen: Vec<_> = seen
        .iter()
        .map(|map| json!([map["kind"], map["metadata"]["namespace"], map["metadata"]["labels"], map["data"]]))
        .collect();
    assert_eq!(seen, [json!(["ConfigMap", "shop", null, { "colour": "red" }])]);
    let token = cluster.token("kube-system", "controller", "sts.amazonaws.com").await.unwrap();
    assert_eq!(Claims::of(&token).unwrap().sub, "system:serviceaccount:kube-system:controller");
}

fn aggregated_role() -> Value {
    let fields = json!({
        "metadata": { "labels": { "rbac.authorization.k8s.io/aggregate-to-view": "true" } },
        "rules": [{ "apiGroups": [""], "resources": ["secrets"], "verbs": ["list"] }],
    });
    object(CLUSTER_ROLE, "", "secrets", fields)
}

#[tokio::test]
async fn scenarios_do_not_see_each_other_on_a_cluster_of_our_own() {
    let servers = start("embedded", "apiserver").await;
    for _ in 0..2 {
        let cluster = servers.cluster().await.unwrap();
        scenario(&cluster).await;
        assert_eq!(ann(&cluster).list(Kind::SECRET, None).await.unwrap_err().code(), Some("Forbidden"));
        cluster.apply(aggregated_role()).await.unwrap();
        assert_eq!(ann(&cluster).list(Kind::SECRET, None).await.unwrap(), []);
        // What the server came with is put back too.
        assert!(cluster.get(CLUSTER_ROLE, "", "system:basic-user").await.unwrap().is_some());
        cluster.delete(CLUSTER_ROLE, "", "system:basic-user").await.unwrap();
        servers.finish().await.unwrap();
    }
    assert!(servers.serving_kubernetes().calls > 0);
    servers.stop().await.unwrap();
}

#[tokio::test]
async fn a_handed_cluster_is_left_as_it_was() {
    let owner = start("embedded", "apiserver").await;
    let theirs = owner.cluster().await.unwrap();
    let map =
        theirs.create(object(Kind::CONFIG_MAP, "shop", "web", json!({ "data": { "colour": "blue" } }))).await.unwrap();
    let bindings = async || theirs.list(Kind::new(RBAC, "ClusterRoleBinding"), None).await.unwrap();
    let before = bindings().await;

    let guest = start("embedded", &format!("kubeconfig:{}", owner.kubeconfig().unwrap().display())).await;
    for _ in 0..2 {
        let cluster = guest.cluster().await.unwrap();
        scenario(&cluster).await;
        // The scenario let everyone view everything, but that is nobody on the real cluster.
        assert_eq!(ann(&theirs).list(Kind::CONFIG_MAP, Some("shop")).await.unwrap_err().code(), Some("Forbidden"));
        assert!(matches!(cluster.apply(aggregated_role()).await, Err(PortError::Unsupported(_))));
        assert!(matches!(cluster.delete(CLUSTER_ROLE, "", "view").await, Err(PortError::Unsupported(_))));
    }
    guest.stop().await.unwrap();

    assert_eq!(theirs.get(Kind::CONFIG_MAP, "shop", "web").await.unwrap(), Some(map));
    assert_eq!(theirs.get(Kind::INGRESS_CLASS, "", "alb").await.unwrap(), None);
    assert_eq!(bindings().await, before);
    let namespaces = all_namespaces(&owner).await;
    // One is the owner's own.
    assert_eq!(namespaces.iter().filter(|name| name.starts_with("seatrial-")).count(), 1, "{namespaces:?}");
    owner.stop().await.unwrap();
}

/// Through a client of its own, since the port lists only what its scenario wrote.
async fn all_namespaces(owner: &Servers) -> Vec<String> {
    let file = kube::config::Kubeconfig::read_from(owner.kubeconfig().unwrap()).unwrap();
    let config = kube::Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
    let namespaces = kube::Api::<k8s_openapi::api::core::v1::Namespace>::all(config.try_into().unwrap());
    namespaces.list(&Default::default()).await.unwrap().into_iter().filter_map(|one| one.metadata.name).collect()
}
