//! Waits for what an API server does in the background, so that a step sees what the step before it wrote.

use std::collections::BTreeSet;

use seatrial_provision::port::Result;
use seatrial_provision::port::cluster::Kind;
use serde_json::{Value, json};

use super::api::{Api, items, text};
use super::ledger::Ledger;
use crate::wait::until;

pub(super) const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// Until the kinds of a CustomResourceDefinition are served.
pub(super) async fn definition(api: &Api, definition: &Value) -> Result<()> {
    let spec = &definition["spec"];
    for version in items(&spec["versions"]).filter(|version| version["served"] == true) {
        let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
        let kind = Kind::new(&api_version, text(&spec["names"]["kind"]));
        until(&format!("the server to serve {} in {api_version}", kind.kind), || async move {
            api.forget_discovery();
            let Some(resource) = api.resource(kind).await? else { return Ok(false) };
            Ok(api.get(&format!("{}?limit=1", resource.collection(None))).await?.is_some())
        })
        .await?;
    }
    Ok(())
}

/// Until every aggregated ClusterRole holds the rules of its parts, and no others.
pub(super) async fn aggregation(api: &Api) -> Result<()> {
    until("kube-controller-manager to aggregate the ClusterRoles", || async move {
        let roles = api.list(&format!("/apis/{RBAC}/clusterroles")).await?;
        let rules = |role: &Value| items(&role["rules"]).map(Value::to_string).collect::<BTreeSet<_>>();
        Ok(roles.iter().filter(|role| role["aggregationRule"].is_object()).all(|role| {
            let selectors = &role["aggregationRule"]["clusterRoleSelectors"];
            let parts = roles.iter().filter(|part| part["metadata"]["name"] != role["metadata"]["name"]);
            let parts = parts.filter(|part| items(selectors).any(|one| selects(one, &part["metadata"]["labels"])));
            parts.flat_map(rules).collect::<BTreeSet<_>>() == rules(role)
        }))
    })
    .await
}

fn selects(selector: &Value, labels: &Value) -> bool {
    selector["matchLabels"].as_object().into_iter().flatten().all(|(key, value)| labels[key] == *value)
        && items(&selector["matchExpressions"]).all(|expression| {
            let label = &labels[text(&expression["key"])];
            let listed = items(&expression["values"]).any(|value| value == label);
            match text(&expression["operator"]) {
                "In" => listed,
                "NotIn" => !listed,
                "Exists" => !label.is_null(),
                _ => label.is_null(),
            }
        })
}

/// Until the authorizer has seen every RBAC write so far. It watches each of the four kinds in order, so once it
/// honours a new object of each, it has seen all before them. `name` must be new, and `namespace` must exist.
pub(super) async fn authorizer(api: &Api, ledger: &Ledger, namespace: &str, name: &str) -> Result<()> {
    let mut markers = Vec::new();
    for (role, place, verb) in
        [("ClusterRole", String::new(), "get"), ("Role", format!("/namespaces/{namespace}"), "list")]
    {
        let rules = json!([{ "apiGroups": [name], "resources": ["markers"], "verbs": [verb] }]);
        let binding = json!({
            "metadata": { "name": name },
            "roleRef": { "kind": role, "name": name },
            "subjects": [{ "kind": "User", "name": name }],
        });
        for (suffix, object) in [("s", json!({ "metadata": { "name": name }, "rules": rules })), ("bindings", binding)]
        {
            let collection = format!("/apis/{RBAC}{place}/{}{suffix}", role.to_lowercase());
            let path = format!("{collection}/{name}");
            ledger.note(&path, None);
            api.post(&collection, &object).await?;
            markers.push(path);
        }
        let attributes = json!({ "group": name, "resource": "markers", "verb": verb, "namespace": namespace });
        let review = &json!({ "spec": { "user": name, "resourceAttributes": attributes } });
        until("the authorizer to see new roles and bindings", || async move {
            Ok(api.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", review).await?["status"]["allowed"]
                == true)
        })
        .await?;
    }
    for path in markers {
        api.delete(&path).await?;
        ledger.forget(&path);
    }
    Ok(())
}
