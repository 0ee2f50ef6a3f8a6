//! What holds for all policies.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use rstest::rstest;
use seatrial_iam::{Decision, PolicySet, Request, beyond, compare};
use serde_json::Value;

use crate::generators::{OPERATORS, SETS, Universe, VARIABLES, WILDCARDS, config, set_of};
use crate::support::request;

static REQUESTS: LazyLock<Vec<Request>> = LazyLock::new(|| WILDCARDS.requests());

/// A definite answer stays, though an implicit denial may turn out to be explicit.
fn refines(vague: Decision, exact: Decision) -> bool {
    vague == Decision::Unknown || vague == exact || (vague, exact) == (Decision::ImplicitDeny, Decision::ExplicitDeny)
}

/// The pointers to every node below this one.
fn places(node: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match node {
        Value::Array(items) => {
            items.iter().enumerate().map(|(number, item)| (format!("{at}/{number}"), item)).collect()
        }
        Value::Object(pairs) => pairs.iter().map(|(key, item)| (format!("{at}/{key}"), item)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(at, child)| places(child, &at).into_iter().chain([at])).collect()
}

/// With one node unknown, or the end of one string.
fn blurred(statements: &[Value], place: Index, kept: Index) -> PolicySet {
    let mut tree = Value::from(statements);
    let places = places(&tree, "");
    let node = tree.pointer_mut(&places[place.index(places.len())]).unwrap();
    *node = format!("{}…", node.as_str().map_or("", |text| &text[..kept.index(text.len())])).into();
    set_of(tree.as_array().unwrap())
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn the_order_of_statements_is_irrelevant(
        (listed, shuffled) in WILDCARDS.statements().prop_flat_map(|own| (Just(own.clone()), Just(own).prop_shuffle())),
    ) {
        let (listed, shuffled) = (set_of(&listed), set_of(&shuffled));
        prop_assert!(REQUESTS.iter().all(|request| listed.decide(request) == shuffled.decide(request)));
    }

    #[test]
    fn a_deny_never_adds_access(statements in WILDCARDS.statements(), mut deny in WILDCARDS.statement()) {
        deny["Effect"] = "Deny".into();
        let (without, with) = (set_of(&statements), set_of(&[statements, vec![deny]].concat()));
        prop_assert!(REQUESTS.iter().all(|own| with.decide(own).is_denied() || without.decide(own) == Decision::Allow));
    }

    #[test]
    fn filling_in_a_policy_flips_no_answer(statements in WILDCARDS.statements(), place: Index, kept: Index) {
        let (vague, exact) = (blurred(&statements, place, kept), set_of(&statements));
        prop_assert!(REQUESTS.iter().all(|request| refines(vague.decide(request), exact.decide(request))));
    }

    #[test]
    fn filling_in_a_request_flips_no_answer(statements in WILDCARDS.statements()) {
        let set = set_of(&statements);
        let exact = set.decide(&request("s:ab", "arn:p:s:r:1:ab", "'k:s': 'ax'"));
        for resource in ["arn:p:s:r:1:ab", "arn:p:s:…:1:ab", "arn:p:s:r:1:…b", "arn:p:s:r:1:ab…", "arn:…:…:r:1:…"] {
            for held in ["ax", "…", "a…", "…x"] {
                let vague = request("s:ab", resource, &format!("'k:s': '{held}'"));
                prop_assert!(refines(set.decide(&vague), exact));
            }
        }
    }

    #[test]
    fn filling_in_a_policy_flips_no_comparison(
        old in WILDCARDS.statements(), new in WILDCARDS.statements(), place: Index, kept: Index,
    ) {
        let (vague, exact) = (compare(&set_of(&old), &blurred(&new, place, kept)), compare(&set_of(&old), &set_of(&new)));
        for (vague, exact) in [(vague.gained, exact.gained), (vague.lost, exact.lost)] {
            prop_assert!(vague.exists().is_none() || vague.exists() == exact.exists());
        }
    }
}

/// The sides share statements, since two policies drawn apart are nearly always incomparable.
#[rstest]
#[case::wildcards(&WILDCARDS)]
#[case::operators(&OPERATORS)]
#[case::sets(&SETS)]
#[case::variables(&VARIABLES)]
fn comparison_agrees_with_brute_force(#[case] universe: &Universe) {
    let requests = universe.requests();
    let limit = || prop::option::weighted(0.2, universe.statements());
    let sides = (universe.statements(), [universe.statement(), universe.statement()], [limit(), limit(), limit()]);
    let outcome = TestRunner::new(config(48)).run(&sides, |(shared, own, [old_limit, new_limit, third])| {
        let side = |own: &Value, limit: Option<Vec<Value>>| PolicySet {
            boundary: limit.and_then(|limit| set_of(&limit).identity.pop()),
            ..set_of(&[&shared[..], std::slice::from_ref(own)].concat())
        };
        let (old, new, third) =
            (side(&own[0], old_limit), side(&own[1], new_limit), set_of(&third.unwrap_or_default()));
        for (has, others) in [(&new, &[&old, &third][..]), (&old, &[&new])] {
            let shows = |request: &Request| {
                has.decide(request) == Decision::Allow && others.iter().all(|other| other.decide(request).is_denied())
            };
            let excess = beyond(has, others);
            prop_assert_eq!(excess.exists(), Some(requests.iter().any(shows)), "{:?}", excess);
            prop_assert!(excess.differences.iter().all(|difference| shows(&difference.witness)));
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
