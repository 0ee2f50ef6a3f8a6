//! Over random policies: a comparison misses nothing, and an unknown hides no definite answer.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use seatrial_rbac::{Decision, Request, User, compare};

use crate::load;

fn list(values: &'static [&'static str], least: usize) -> impl Strategy<Value = String> {
    subsequence(values, least..=2).prop_map(|values| format!("{values:?}"))
}

fn policy() -> impl Strategy<Value = String> {
    let rule = (
        list(&["get", "list", "*"], 1),
        list(&["", "apps", "*"], 1),
        list(&["pods", "pods/log", "*/log", "*"], 1),
        list(&["x", ""], 0),
    )
        .prop_map(|(verbs, groups, resources, names)| {
            format!("{{verbs: {verbs}, apiGroups: {groups}, resources: {resources}, resourceNames: {names}}}")
        });
    let subjects = &["User, name: \"alice\"", "Group, name: \"system:authenticated\"", "Group, name: \"dev\""];
    let grant = (prop::collection::vec(rule, 0..3), select(&["RoleBinding", "ClusterRoleBinding"]), select(subjects));
    prop::collection::vec(grant, 1..3).prop_map(|grants| {
        let lines = grants.iter().enumerate().map(|(index, (rules, kind, subject))| {
            format!(
                "{{kind: ClusterRole, metadata: {{name: r{index}}}, rules: [{}]}}
                 {{kind: {kind}, metadata: {{name: b{index}, namespace: \"a\"}}, roleRef: {{kind: ClusterRole, name: \"r{index}\"}}, subjects: [{{kind: {subject}}}]}}\n",
                rules.join(", ")
            )
        });
        lines.collect()
    })
}

/// Every value that the policies use, and one more of each kind.
fn every_request() -> Vec<(User, Request)> {
    let mut requests = vec![Request::default()];
    let mut vary = |values: &[&str], set: fn(&mut Request, String)| {
        let varied = requests.iter().flat_map(|request| values.iter().map(move |value| (request.clone(), value)));
        requests = varied
            .map(|(mut request, value)| {
                set(&mut request, (*value).into());
                request
            })
            .collect();
    };
    vary(&["get", "list", "other"], |request, value| request.verb = value);
    vary(&["", "apps", "other"], |request, value| request.group = value);
    vary(&["pods", "other"], |request, value| request.resource = value);
    vary(&["", "log"], |request, value| request.subresource = value);
    vary(&["", "x", "other"], |request, value| request.name = value);
    vary(&["", "a"], |request, value| request.namespace = value);
    let users = [
        User::authenticated("alice", None::<String>),
        User::authenticated("bob", ["dev"]),
        User::authenticated("carol", None::<String>),
    ];
    users.iter().flat_map(|user| requests.iter().map(|request| (user.clone(), request.clone()))).collect()
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_comparison_agrees_with_asking_everything(old in policy(), new in policy(), keep_old: bool) {
        let new = if keep_old { old.clone() + &new.replace(": r", ": s").replace(": \"r", ": \"s").replace(": b", ": c") } else { new };
        let (old, new) = (load(&old).authorizer, load(&new).authorizer);
        let changes = compare(&old, &new);
        prop_assert!(changes.doubts.is_empty(), "{:?}", changes.doubts);
        for (found, has, lacks) in [(&changes.gained, &new, &old), (&changes.lost, &old, &new)] {
            let differs = |user: &User, request: &Request| has.decide(user, request) == Decision::Allow && lacks.decide(user, request) == Decision::Deny;
            prop_assert_eq!(!found.is_empty(), every_request().iter().any(|(user, request)| differs(user, request)));
            prop_assert!(found.iter().all(|change| differs(change.user.as_ref().unwrap(), &change.witness)));
        }
    }

    #[test]
    fn filling_in_an_unknown_never_flips_an_answer(policy in policy(), place: prop::sample::Index) {
        let mut pieces: Vec<&str> = policy.split('"').collect();
        let hidden = place.index(pieces.len() / 2) * 2 + 1;
        pieces[hidden] = "?";
        let (partial, whole) = (load(&pieces.join("\"")).authorizer, load(&policy).authorizer);
        for (user, request) in every_request() {
            let answer = partial.decide(&user, &request);
            prop_assert!(answer == Decision::Unknown || answer == whole.decide(&user, &request), "{user:?} {request}");
        }
    }
}
