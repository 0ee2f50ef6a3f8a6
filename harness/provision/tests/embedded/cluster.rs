use futures::executor::block_on;
use rstest::rstest;
use seatrial_provision::embedded;
use seatrial_provision::port::cluster::{Claims, Kind};
use serde_json::{Value, json};

fn service(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": "shop"}, "spec": spec})
}

#[test]
fn applying_again_keeps_what_the_server_and_the_controller_set() {
    block_on(async {
        let cluster = embedded::cluster();
        let web = |port: u16| service("web", json!({"type": "LoadBalancer", "ports": [{"port": port}]}));
        let first = cluster.apply(web(80)).await.unwrap();
        assert_eq!(
            first["spec"]["ports"][0],
            json!({"port": 80, "protocol": "TCP", "targetPort": 80, "nodePort": 31713})
        );
        assert_eq!(cluster.apply(web(80)).await.unwrap(), first);

        cluster.patch(Kind::SERVICE, "shop", "web", json!({"metadata": {"finalizers": ["mine"]}})).await.unwrap();
        cluster.patch_status(Kind::SERVICE, "shop", "web", json!({"status": {"loadBalancer": {}}})).await.unwrap();
        let second = cluster.apply(web(81)).await.unwrap();
        assert_eq!(second["metadata"]["uid"], first["metadata"]["uid"]);
        assert_eq!(second["metadata"]["generation"], 2);
        assert_eq!(second["metadata"]["finalizers"], json!(["mine"]));
        assert_eq!(second["status"], json!({"loadBalancer": {}}));
        assert_eq!(second["spec"]["ports"][0]["nodePort"], 31713);

        cluster.delete(Kind::SERVICE, "shop", "web").await.unwrap();
        let held = cluster.get(Kind::SERVICE, "shop", "web").await.unwrap().unwrap();
        assert!(held["metadata"]["deletionTimestamp"].is_string());
        cluster.patch(Kind::SERVICE, "shop", "web", json!({"metadata": {"finalizers": null}})).await.unwrap();
        assert_eq!(cluster.get(Kind::SERVICE, "shop", "web").await.unwrap(), None);
        assert_ne!(cluster.apply(web(80)).await.unwrap()["metadata"]["uid"], first["metadata"]["uid"]);
    });
}

#[rstest]
#[case::name_taken(service("web", json!({})), "AlreadyExists")]
#[case::port_taken(service("b", json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]})), "Invalid")]
#[case::port_out_of_range(service("b", json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 80}]})), "Invalid")]
#[case::ranges_without_a_balancer(service("b", json!({"loadBalancerSourceRanges": ["192.0.2.0/24"]})), "Invalid")]
#[case::no_range(service("b", json!({"type": "LoadBalancer", "loadBalancerSourceRanges": ["192.0.2.1"]})), "Invalid")]
#[case::spec_is_text(service("b", json!("spec")), "BadRequest")]
#[case::port_is_a_number(service("b", json!({"ports": [80]})), "BadRequest")]
#[case::no_name(json!({"apiVersion": "v1", "kind": "Service", "metadata": []}), "Invalid")]
#[case::no_object(json!(7), "BadRequest")]
#[case::unquoted(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "annotations": {"a": 1}}}), "BadRequest")]
fn refuses(#[case] object: Value, #[case] reason: &str) {
    let cluster = embedded::cluster();
    block_on(cluster.create(service("web", json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}))))
        .unwrap();
    assert_eq!(block_on(cluster.create(object)).unwrap_err().code(), Some(reason));
}

#[test]
fn lists_by_namespace_then_name_and_gives_tokens() {
    block_on(async {
        let cluster = embedded::cluster();
        for (namespace, name) in [("a-b", "a"), ("a", "z"), ("a", "b")] {
            let metadata = json!({"name": name, "namespace": namespace});
            cluster.create(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})).await.unwrap();
        }
        for (namespace, expected) in [(None, vec!["b", "z", "a"]), (Some("a"), vec!["b", "z"])] {
            let listed = cluster.list(Kind::SERVICE_ACCOUNT, namespace).await.unwrap();
            assert_eq!(listed.iter().map(|it| it["metadata"]["name"].as_str().unwrap()).collect::<Vec<_>>(), expected);
        }
        let claims = Claims::of(&cluster.token("a", "b", "sts.amazonaws.com").await.unwrap()).unwrap();
        assert_eq!((&*claims.sub, &*claims.aud[0]), ("system:serviceaccount:a:b", "sts.amazonaws.com"));
        assert_eq!(
            cluster.token("a", "nobody", "any").await.unwrap_err().to_string(),
            "NotFound: serviceaccounts \"nobody\" not found"
        );
    });
}
