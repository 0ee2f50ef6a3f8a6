//! Policies and questions drawn from a few names, so that they often meet.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use seatrial_provision::port::cluster::User;
use seatrial_rbac::GROUP;
use serde_json::{Value, json};

pub(crate) const NAMESPACES: [&str; 2] = ["a", "b"];
const USERS: [&str; 8] = [
    "alice",
    "Alice",
    "bob",
    "<b&b>",
    "dev",
    "system:anonymous",
    "system:serviceaccount:a:s",
    "system:serviceaccount:b:s",
];
const GROUPS: [&str; 7] = [
    "dev",
    "ops",
    "*",
    "system:authenticated",
    "system:unauthenticated",
    "system:serviceaccounts",
    "system:serviceaccounts:a",
];
const VERBS: [&str; 10] = ["get", "get", "list", "list", "create", "patch", "delete", "bind", "escalate", "*"];
const API_GROUPS: [&str; 6] = ["", "", "", "apps", GROUP, "*"];
const RESOURCES: [&str; 13] = [
    "pods",
    "pods",
    "pods/log",
    "pods/*",
    "*/scale",
    "*/*",
    "*",
    "secrets",
    "nodes",
    "deployments",
    "deployments/scale",
    "roles",
    "clusterroles",
];
const NAMES: [&str; 5] = ["x", "y", "", "*", "role-0"];
const URLS: [&str; 7] = ["/foo", "/foo/*", "/foo*", "/foo**", "/f*o", "/metrics", "*"];
const PATHS: [&str; 9] = ["/foo", "/foo/", "/foo/a/b", "/foobar", "/fo", "/f*o", "/metrics", "/version", "/api"];
const CLUSTER_ROLES: [&str; 12] = [
    "role-0", "role-1", "role-2", "role-3", "role-4", "role-5", "whole-0", "whole-1", "view", "edit", "admin",
    "missing",
];

pub(crate) struct Random(StdRng);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub(crate) fn pick<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.0.random_range(0..values.len())]
    }

    fn several<T>(&mut self, least: usize, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.0.random_range(least..=most)).map(|_| make(self)).collect()
    }

    fn some(&mut self, least: usize, most: usize, values: &[&'static str]) -> Vec<&'static str> {
        self.several(least, most, |random| random.pick(values))
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.0.random_ratio(1, count)
    }

    pub(crate) fn policy(&mut self) -> Vec<Value> {
        let mut objects = Vec::new();
        for name in &CLUSTER_ROLES[..6] {
            let mut role = self.role("ClusterRole", "", name);
            role["metadata"]["labels"] = json!({"team": self.pick(&["red", "blue"]), "tier": "part"});
            if self.one_in(3) {
                role["metadata"]["labels"][format!("{GROUP}/aggregate-to-{}", self.pick(&["view", "edit", "admin"]))] =
                    "true".into();
            }
            objects.push(role);
        }
        // The second may select the first, and neither itself, so there is no cycle.
        for (name, tiers) in [("whole-0", &["part"][..]), ("whole-1", &["part", "whole-0"])] {
            let selectors = self.several(1, 2, |random| random.selector(tiers));
            let mut role =
                object("ClusterRole", "", name, json!({"aggregationRule": {"clusterRoleSelectors": selectors}}));
            role["metadata"]["labels"] = json!({"tier": name});
            objects.push(role);
        }
        for namespace in NAMESPACES {
            objects.extend(["role-0", "role-1"].map(|name| self.role("Role", namespace, name)));
            objects.extend((0..5).map(|index| self.binding("RoleBinding", namespace, &format!("binding-{index}"))));
        }
        objects.extend((0..5).map(|index| self.binding("ClusterRoleBinding", "", &format!("binding-{index}"))));
        let writes = json!([{"verbs": ["create", "patch"], "apiGroups": [GROUP], "resources": ["*"]}]);
        let writers = json!({"roleRef": {"kind": "ClusterRole", "name": "writer"}, "subjects": [{"kind": "Group", "name": "writers"}]});
        objects.push(object("ClusterRole", "", "writer", json!({"rules": writes})));
        objects.push(object("ClusterRoleBinding", "", "writer", writers));
        objects
    }

    fn selector(&mut self, tiers: &[&str]) -> Value {
        let tier = json!({"key": "tier", "operator": "In", "values": [self.pick(tiers)]});
        let operator = self.pick(&["In", "NotIn", "Exists", "DoesNotExist"]);
        let values = if operator.ends_with("In") { self.some(1, 1, &["red", "blue"]) } else { Vec::new() };
        if self.one_in(3) {
            return json!({"matchLabels": {"team": "red"}, "matchExpressions": [tier]});
        }
        json!({"matchExpressions": [tier, {"key": "team", "operator": operator, "values": values}]})
    }

    fn role(&mut self, kind: &str, namespace: &str, name: &str) -> Value {
        let rules = self.several(1, 3, |random| {
            let verbs = random.some(1, 3, &VERBS);
            if namespace.is_empty() && random.one_in(5) {
                return json!({"verbs": verbs, "nonResourceURLs": random.some(1, 2, &URLS)});
            }
            let names = if random.one_in(3) { random.some(1, 2, &NAMES) } else { Vec::new() };
            let (groups, resources) = (random.some(1, 2, &API_GROUPS), random.some(1, 3, &RESOURCES));
            json!({"verbs": verbs, "apiGroups": groups, "resources": resources, "resourceNames": names})
        });
        object(kind, namespace, name, json!({"rules": rules}))
    }

    fn binding(&mut self, kind: &str, namespace: &str, name: &str) -> Value {
        let role = if !namespace.is_empty() && self.one_in(3) {
            json!({"kind": "Role", "name": self.pick(&["role-0", "role-1", "role-2"])})
        } else {
            json!({"kind": "ClusterRole", "name": self.pick(&CLUSTER_ROLES)})
        };
        let subjects = self.several(1, 3, |random| match random.pick(&["User", "Group", "ServiceAccount"]) {
            "User" => json!({"kind": "User", "name": random.pick(&USERS)}),
            "Group" => json!({"kind": "Group", "name": random.pick(&GROUPS)}),
            _ if !namespace.is_empty() && random.one_in(2) => json!({"kind": "ServiceAccount", "name": "s"}),
            _ => json!({"kind": "ServiceAccount", "name": "s", "namespace": random.pick(&NAMESPACES)}),
        });
        object(kind, namespace, name, json!({"roleRef": role, "subjects": subjects}))
    }

    pub(crate) fn review(&mut self) -> Value {
        let mut spec = json!({"user": self.pick(&USERS), "groups": self.some(0, 4, &GROUPS)});
        if self.one_in(50) {
            spec["groups"] = json!(["system:masters"]);
        } else if self.one_in(25) {
            spec["user"] =
                self.pick(&["system:kube-scheduler", "system:serviceaccount:kube-system:deployment-controller"]).into();
        }
        if self.one_in(6) {
            spec["nonResourceAttributes"] = json!({"verb": self.pick(&VERBS), "path": self.pick(&PATHS)});
            return spec;
        }
        let target = self.pick(&RESOURCES);
        let (resource, subresource) = target.split_once('/').unwrap_or((target, ""));
        spec["resourceAttributes"] = json!({
            "verb": self.pick(&VERBS), "group": self.pick(&API_GROUPS), "resource": resource, "subresource": subresource,
            "name": self.pick(&NAMES), "namespace": self.pick(&["a", "a", "b", "b", "c", ""]),
        });
        spec
    }

    pub(crate) fn caller(&mut self) -> User {
        User { name: self.pick(&USERS).into(), groups: self.some(0, 1, &GROUPS).into_iter().map(Into::into).collect() }
    }

    pub(crate) fn writer(&mut self) -> User {
        let mut user = self.caller();
        match self.pick(&["writers", "writers", "writers", "writers", "system:masters", ""]) {
            "" => {}
            group => user.groups.push(group.into()),
        }
        user
    }

    /// A role or a binding to write, with one or two faults in a third of them.
    pub(crate) fn attempt(&mut self, name: &str) -> Value {
        let kind = self.pick(&["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"]);
        let namespace = if kind.starts_with("Cluster") { "" } else { self.pick(&NAMESPACES) };
        let is_binding = kind.ends_with("Binding");
        let mut object =
            if is_binding { self.binding(kind, namespace, name) } else { self.role(kind, namespace, name) };
        if kind == "ClusterRole" && self.one_in(4) {
            object["rules"] = json!([]);
            object["aggregationRule"] =
                json!({"clusterRoleSelectors": self.several(0, 1, |_| json!({"matchLabels": {"no": "match"}}))});
            return object;
        }
        for _ in 0..self.pick(&[0, 0, 0, 0, 1, 2]) {
            let (part, field, value) = if is_binding {
                self.pick(&[
                    ("/roleRef", "kind", "Role"),
                    ("/roleRef", "kind", "Group"),
                    ("/roleRef", "apiGroup", "example.com"),
                    ("/roleRef", "name", ""),
                    ("/roleRef", "name", "a/b"),
                    ("/subjects/0", "kind", "user"),
                    ("/subjects/0", "kind", "ServiceAccount"),
                    ("/subjects/0", "name", ""),
                    ("/subjects/0", "namespace", ""),
                    ("/subjects/0", "apiGroup", "v1"),
                ])
            } else {
                ("/rules/0", self.pick(&["verbs", "apiGroups", "resources", "nonResourceURLs"]), "")
            };
            object.pointer_mut(part).unwrap()[field] = match field {
                "nonResourceURLs" => json!(["/x"]),
                _ if is_binding => value.into(),
                _ => json!([]),
            };
        }
        object
    }
}

fn object(kind: &str, namespace: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = format!("{GROUP}/v1").into();
    fields["kind"] = kind.into();
    fields["metadata"] =
        if namespace.is_empty() { json!({"name": name}) } else { json!({"name": name, "namespace": namespace}) };
    fields
}
