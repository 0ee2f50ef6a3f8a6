//! Decisions a second with 10,000 bindings, beside the same requests with 100.
//!
//! `cargo bench -p seatrial-rbac`

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use seatrial_rbac::{Authorizer, Decision, GROUP, Object, Request, User, Version};
use serde_json::{Value, json};

const ROLES: usize = 200;
const REQUESTS: usize = 20_000;
const ROUNDS: usize = 25;
const VERBS: [&str; 6] = ["get", "list", "watch", "create", "update", "delete"];
const RESOURCES: [&str; 7] = ["pods", "pods/log", "secrets", "configmaps", "services", "events", "endpoints"];

fn main() -> Result<(), Box<dyn Error>> {
    let few = measure(100)?;
    let many = measure(10_000)?;
    println!("100 times the bindings cost {:.2} times as much a decision", few / many);
    Ok(())
}

/// One binding in ten is cluster-wide, and one in four is to an aggregated role. Each names a user, a ServiceAccount
/// and one of 100 groups.
fn cluster(bindings: usize) -> Result<Authorizer, Box<dyn Error>> {
    let api_version = format!("{GROUP}/v1");
    let roles = (0..ROLES).map(|role| {
        let rule = |at: usize| json!({"verbs": VERBS[at % 6..], "apiGroups": [""], "resources": [RESOURCES[at % 7]]});
        let rules: Vec<Value> = (role..role + 4).map(rule).collect();
        json!({"apiVersion": api_version, "kind": "ClusterRole", "metadata": {"name": format!("role-{role}")}, "rules": rules})
    });
    let bindings = (0..bindings).map(|at| {
        let role =
            if at % 4 == 0 { ["view", "edit", "admin"][at % 3].to_owned() } else { format!("role-{}", at % ROLES) };
        json!({
            "apiVersion": api_version,
            "kind": if at % 10 == 0 { "ClusterRoleBinding" } else { "RoleBinding" },
            "metadata": {"name": format!("binding-{at}"), "namespace": format!("team-{}", at % 499)},
            "roleRef": {"kind": "ClusterRole", "name": role},
            "subjects": [
                {"kind": "User", "name": format!("user-{}", at % 2003)},
                {"kind": "Group", "name": format!("group-{}", at % 101 % 100)},
                {"kind": "ServiceAccount", "name": format!("app-{at}"), "namespace": format!("team-{}", at % 499)},
            ],
        })
    });
    let mut cluster = Authorizer::new(Version::default());
    for json in roles.chain(bindings) {
        let object = Object::from_json(&json, "").ok().flatten().ok_or("an object was not read")?;
        cluster.insert(object).map_err(|refusal| refusal.message)?;
    }
    Ok(cluster)
}

fn measure(bindings: usize) -> Result<f64, Box<dyn Error>> {
    let cluster = cluster(bindings)?;
    let requests: Vec<(User, Request)> = (0..REQUESTS)
        .map(|at| {
            let namespace = format!("team-{}", at % 10_000 % 499);
            let user = match at % 2 {
                0 => User::authenticated(format!("user-{}", at * 7 % 2003), [format!("group-{}", at / 2 % 100)]),
                _ => User::service_account(&namespace, &format!("app-{}", at % 10_000)),
            };
            (user, Request::resource(VERBS[at / 2 % 6], "", RESOURCES[at / 12 % 7]).in_namespace(&namespace).named("x"))
        })
        .collect();
    let round = || {
        let start = Instant::now();
        let allowed =
            requests.iter().filter(|(user, request)| black_box(&cluster).decide(user, request) == Decision::Allow);
        (allowed.count(), start.elapsed())
    };
    let mut rounds: Vec<_> = (0..ROUNDS).map(|_| round()).collect();
    rounds.sort();
    let (allowed, median) = rounds[ROUNDS / 2];
    let rate = REQUESTS as f64 / median.as_secs_f64();
    println!("{bindings:>6} bindings: {rate:>9.0} decisions a second ({}% allowed)", allowed * 100 / REQUESTS);
    Ok(rate)
}
