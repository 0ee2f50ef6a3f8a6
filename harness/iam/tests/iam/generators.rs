//! Small policies and requests over a universe that can be listed in full.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use seatrial_iam::{PolicyKind, PolicySet, Request};
use serde_json::{Map, Value, json};

use crate::support::{document, filled, request_in, value};

/// `PROPTEST_CASES` raises the number.
pub(crate) fn config(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|text| text.parse().ok()).unwrap_or(cases);
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// The patterns and conditions that policies are made of, and a request of each class that they tell apart.
pub(crate) struct Universe {
    action_patterns: &'static [&'static str],
    resource_patterns: &'static [&'static str],
    /// Operator, key, values.
    conditions: &'static [(&'static str, &'static str, &'static str)],
    actions: &'static [&'static str],
    resources: &'static [&'static str],
    /// Each key, and all that it can hold beside being absent.
    keys: &'static [(&'static str, &'static str)],
}

pub(crate) const WILDCARDS: Universe = Universe {
    action_patterns: &["*", "s:*", "s:a*", "s:*b", "s:AB", "s:a?"],
    resource_patterns: &["*", "arn:p:s:*:1:*", "arn:p:s:r:1:a*", "arn:p:s:*:1:*b"],
    conditions: &[("Null", "k:s", "true"), ("StringLike", "k:s", "'a*'"), ("StringNotEquals", "k:s", "'a'")],
    actions: &["t:x", "s:x", "s:ab", "s:ax", "s:axb", "s:axx", "s:xb"],
    resources: &["*", "arn:p:s:r:1:ab", "arn:p:s:r:1:a", "arn:p:s:r:1:b", "arn:p:s:r:1:x"],
    keys: &[("k:s", "['a', 'ax', 'x']")],
};

pub(crate) const OPERATORS: Universe = Universe {
    action_patterns: &["*"],
    resource_patterns: &["*"],
    conditions: &[
        ("NumericLessThan", "k:n", "5"),
        ("NumericGreaterThanEqualsIfExists", "k:n", "3"),
        ("NumericNotEquals", "k:n", "[3, 5]"),
        ("IpAddress", "k:i", "'10.0.0.0/8'"),
        ("NotIpAddress", "k:i", "['10.0.0.0/9', '10.128.0.0/9']"),
        ("IpAddressIfExists", "k:i", "'10.0.0.0/9'"),
        ("Bool", "k:b", "true"),
        ("BoolIfExists", "k:b", "false"),
        ("StringEqualsIgnoreCase", "k:s", "'a'"),
        ("StringNotEquals", "k:s", "'A'"),
    ],
    actions: &["s:x"],
    resources: &["*"],
    keys: &[
        ("k:n", "['2', '3', '4', '5', '6']"),
        ("k:i", "['10.0.0.1', '10.200.0.1', '11.0.0.1']"),
        ("k:b", "['true', 'false']"),
        ("k:s", "['a', 'A', 'x']"),
    ],
};

pub(crate) const SETS: Universe = Universe {
    action_patterns: &["*", "s:a"],
    resource_patterns: &["*"],
    conditions: &[
        ("ForAllValues:StringEquals", "k:m", "['a', 'b']"),
        ("ForAllValues:StringNotEquals", "k:m", "'a'"),
        ("ForAllValues:StringLike", "k:m", "'a*'"),
        ("ForAnyValue:StringEquals", "k:m", "'b'"),
        ("ForAnyValue:StringNotEquals", "k:m", "['a', 'b']"),
        ("ForAnyValue:StringLike", "k:m", "'a*'"),
    ],
    actions: &["s:a", "s:x"],
    resources: &["*"],
    keys: &[(
        "k:m",
        "[['a'], ['b'], ['ax'], ['x'], ['a', 'b'], ['a', 'ax'], ['a', 'x'], ['b', 'ax'], ['b', 'x'], ['ax', 'x'], \
         ['a', 'b', 'ax'], ['a', 'b', 'x'], ['a', 'ax', 'x'], ['b', 'ax', 'x'], ['a', 'b', 'ax', 'x']]",
    )],
};

pub(crate) const VARIABLES: Universe = Universe {
    action_patterns: &["*"],
    resource_patterns: &["*", "arn:p:s:::*", "arn:p:s:::${k:v}", "arn:p:s:::a"],
    conditions: &[
        ("StringEquals", "k:s", "'${k:v}'"),
        ("StringNotEquals", "k:s", "'${k:v}'"),
        ("StringEquals", "k:v", "'a'"),
        ("Null", "k:v", "false"),
        ("Null", "k:s", "true"),
    ],
    actions: &["s:x"],
    resources: &["*", "arn:p:s:::a", "arn:p:s:::x", "arn:p:s:::y"],
    keys: &[("k:v", "['a', 'x']"), ("k:s", "['a', 'x', 'y']")],
};

impl Universe {
    pub(crate) fn statement(&self) -> impl Strategy<Value = Value> + use<> {
        let element =
            |patterns: &'static [&str]| (prop::bool::weighted(0.2), prop::collection::vec(select(patterns), 1..3));
        let parts = (prop::bool::weighted(0.25), element(self.action_patterns), element(self.resource_patterns));
        (parts, subsequence(self.conditions, 0..3)).prop_map(|((denies, action, resource), conditions)| {
            let mut statement = json!({ "Effect": if denies { "Deny" } else { "Allow" }, "Condition": {} });
            for (name, (negated, patterns)) in [("Action", action), ("Resource", resource)] {
                let not = if negated && !patterns.contains(&"*") { "Not" } else { "" };
                statement[format!("{not}{name}")] = patterns.into();
            }
            for (operator, key, values) in conditions {
                statement["Condition"][operator][key] = value(values);
            }
            statement
        })
    }

    pub(crate) fn statements(&self) -> impl Strategy<Value = Vec<Value>> + use<> {
        prop::collection::vec(self.statement(), 1..5)
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        let mut contexts = vec![Map::new()];
        for (key, values) in self.keys {
            let with = |context: &Map<_, _>, held: &Value| {
                context.clone().into_iter().chain([((*key).to_owned(), held.clone())]).collect()
            };
            let values = value(values);
            let more =
                contexts.iter().flat_map(|context| values.as_array().unwrap().iter().map(|held| with(context, held)));
            contexts.extend(more.collect::<Vec<_>>());
        }
        // Where a pattern tells regions apart, each resource comes in two.
        let elsewhere = self.resources.iter().filter(|arn| arn.contains(":r:")).map(|arn| arn.replace(":r:", ":q:"));
        let resources: Vec<String> = self.resources.iter().map(|arn| (*arn).to_owned()).chain(elsewhere).collect();
        let mut requests = Vec::new();
        for context in contexts.into_iter().map(Value::Object) {
            for action in self.actions {
                requests.extend(resources.iter().map(|resource| request_in(action, resource, &context)));
            }
        }
        requests
    }
}

pub(crate) fn set_of(statements: &[Value]) -> PolicySet {
    document(&filled(statements.into(), PolicyKind::Identity))
}
